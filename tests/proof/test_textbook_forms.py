import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from derive import Assumptions
from derive.notation import plain, read, to_sympy
from derive.proof.search.textbook import textbook
from numeric.held import release

PARTS = (
    "a; b; 2; 1/3; p; 1 - p; a - b; a + b; exp(a); exp(-a*b); exp(-2*a); log(a); log(b); log(p); "
    "log(1/(1 - p) - 1); log(gamma(a + 1)); polygamma(0, a); a^p; b^-p; sqrt(a); a^2 - 2*a*b + b^2"
)
formulas = st.recursive(
    st.sampled_from(PARTS.split("; ")),
    lambda part: (
        st.builds("({}){}({})".format, part, st.sampled_from("+-**"), part)
        | st.builds("({})/(1 + {})".format, part, st.sampled_from(["a", "exp(a)", "exp(-b)"]))
    ),
    max_leaves=8,
)


@pytest.mark.parametrize(
    ("found", "assume", "written"),
    [
        ("(exp(t*lambda) - 1)*exp(-t*lambda)", "", "1 - exp(-lambda*t)"),
        ("-p/(p - 1)", "0 < p < 1", "p/(1 - p)"),
        ("-p/(p - 1)", "p > 1", "-p/(p - 1)"),
        ("log(1/gamma(c))", "c > 0", "-log(gamma(c))"),
        ("log(1/c)", "c < 0", "log(1/c)"),
        ("s/s^(k+1)", "s > 0", "s^(-k)"),
        ("mu^2 - 2*x*mu + x^2", "", "(x - mu)^2"),
        ("b^a/(b - t)^a", "b > 0, t < b", "(b/(b - t))^a"),
        ("b^a/c^a", "", "b^a/c^a"),
        ("a*log(a) - a*log(b) - a + b", "a > 0, b > 0", "a*log(a/b) - a + b"),
        ("log(a) - log(b)", "a > 0, b < 0", "log(a) - log(b)"),
        ("-m*log(c/r)", "0 < c < r", "m*log(r/c)"),
        ("log(gamma(a + 1)) - log(a)", "a > 0", "log(gamma(a))"),
        ("(3*exp(t) - 2)*exp(-3*t)", "", "3*exp(-2*t) - 2*exp(-3*t)"),
        ("m*exp(m)/(exp(m) - 1)", "m > 0", "m/(1 - exp(-m))"),
        ("1/((1 - b*t)*(b*t + 1))", "", "1/(1 - b^2*t^2)"),
        ("n^2/12 - 1/12", "", "(n^2 - 1)/12"),
        ("a^2 - 2*a*b + b^2 + v", "", "v + (a - b)^2"),
    ],
)
def test_a_form_suits_the_assumptions(found, assume, written):
    assert plain(textbook(to_sympy(read(found)), Assumptions(assume))) == written


@settings(max_examples=100)
@given(formulas)
def test_a_form_has_the_value_that_it_was_given(text):
    found, point = to_sympy(read(text)), {"a": 1.3, "b": 0.7, "p": 0.2}
    written = textbook(found, Assumptions("a > 0, b > 0, 0 < p < 1"))

    before, after = (float(release(x).subs(point)) for x in (found, written))
    assert after == pytest.approx(before, abs=1e-9)
