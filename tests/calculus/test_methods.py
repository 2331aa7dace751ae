import mpmath
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Integral, Limit, Rational, S, cos, exp, log, oo, pi, sin, sqrt

from derive.proof import Assumptions, closed_form, verify
from derive.proof.kernel import prover
from derive.proof.kernel.calculus.convergence import has_no_value
from derive.proof.kernel.calculus.fundamental import increment
from derive.proof.kernel.calculus.limits import limit
from derive.proof.kernel.calculus.recurrences import reduce_special
from derive.proof.kernel.calculus.terms import IntegrationRange, total
from derive.proof.kernel.calculus.trigonometric import linearised

x, t, a, b = sp.symbols("x t a b")
NOTHING = Assumptions()
small = st.integers(-3, 3)


def form(lo, hi):
    return IntegrationRange(x, S(lo), S(hi), NOTHING)


def test_antiderivative_is_accepted_only_if_it_differentiates_back():
    assert increment(x**3 / 3, x**2, form(0, 3)).value == 9
    assert increment(x**3 / 2, x**2, form(0, 3)) is None


def test_antiderivative_with_a_jump_in_the_range_is_rejected():
    jumps_at_zero, f = -sp.atan(1 / x), 1 / (1 + x**2)

    assert increment(jumps_at_zero, f, form(0, 1)).value == pi / 4
    assert increment(jumps_at_zero, f, form(-1, 1)) is None


FACTORS = [
    *(sqrt(x**2), sqrt(1 - x), log(x**2), log(-x), (x**3) ** Rational(1, 3), 1 / (x**2 - 1)),
    *(sqrt(x * (x - 1)), (-2) ** x, exp(sp.I * x), sin(2 * x + 1), cos(x) ** 2, sp.tanh(x)),
    *(log(exp(4 * sp.I * x)), sqrt(exp(-x) - exp(-2 * x)), (1 - x) ** 2, log(1 / (1 - x))),
]


@settings(max_examples=60, deadline=None)
@given(st.lists(st.sampled_from(FACTORS), min_size=1, max_size=3), small, st.integers(1, 3))
def test_normal_form_keeps_the_principal_value(factors, lo, width):
    f, span = sp.Mul(*factors), form(lo, lo + width)
    point = {x: lo + Rational(3, 7) * width}

    normal = total(linearised(span.terms(f), span))

    assert complex(normal.subs(point)) == pytest.approx(complex(f.subs(point)))


@settings(max_examples=15, deadline=None)
@given(st.lists(small, min_size=1, max_size=4), small, st.integers(1, 2), st.integers(0, 2))
def test_rational_function_integrates_to_its_quadrature(top, centre, j, k):
    f = sp.Poly(top, x).as_expr() / (((x - centre) ** 2 + 2) ** j * (x + 2) ** k)

    value = prover.evaluate(Integral(f, (x, -1, 2)), NOTHING).value

    assert not value.has(Integral)
    assert float(value) == pytest.approx(mpmath.quad(sp.lambdify(x, f), [-1, 0, 2]), abs=1e-10)


@pytest.mark.parametrize("f", [exp(sin(x)), log(cos(x) + x), sqrt(1 + sp.atan(x)), sp.gamma(1 + x)])
@pytest.mark.parametrize("order", [1, 3])
def test_limit_finds_the_next_taylor_coefficient(f, order):
    known = sum(f.diff(x, k).subs(x, 0) * x**k / sp.factorial(k) for k in range(order))
    expected = mpmath.taylor(sp.lambdify(x, f, "mpmath"), 0, order)[order]

    assert float(limit((f - known) / x**order, x, S.Zero, 1, NOTHING)) == pytest.approx(expected)


@pytest.mark.parametrize(
    "expr",
    [
        sp.lowergamma(a + 2, t) - sp.uppergamma(a, t),
        sp.betainc(a + 1, b + 2, 0, t) - sp.betainc(b, a, 0, 1 - t),
        sp.betainc(Rational(5, 2), Rational(3, 2), 0, t) + sp.betainc_regularized(3, b, t / 2, t),
        sp.besselk(Rational(-5, 2), t) + sp.besseli(3, t) + sp.besselk(a + 2, t) / sp.besselk(a, t),
    ],
)
def test_recurrences_keep_the_value(expr):
    reduced = reduce_special(expr, Assumptions("a > 0, b > 0, 0 < t < 1"))
    before, after = (float(e.subs({a: 0.7, b: 1.9, t: 0.3})) for e in (expr, reduced))

    assert reduced != expr
    assert after == pytest.approx(before)


def test_divergence_is_shown_only_where_there_is_no_value():
    assert has_no_value(Integral(x / (1 + x**2), (x, -oo, oo)), NOTHING)
    assert has_no_value(Integral(1 / x, (x, -1, 2)), NOTHING)
    assert has_no_value(Limit(sp.Abs(x) / x, x, 0, "+-"), NOTHING)
    assert not has_no_value(Integral(1 / (x * log(x) ** 2), (x, 2, oo)), NOTHING)
    assert not has_no_value(Integral(sin(x) / x, (x, 0, oo)), NOTHING)
    assert not has_no_value(Limit(sp.Abs(x), x, 0, "+-"), NOTHING)


def test_function_that_is_only_named_is_taken_to_be_smooth():
    f = sp.Function("f")

    assert verify(sp.Derivative(Integral(f(x), (x, 0, t)), t), f(t)).status == "proved"
    assert verify(sp.Derivative(x * f(x), x), f(x) + x * f(x).diff(x)).status == "proved"
    assert verify(sp.Derivative(x * f(x), x), f(x)).status != "proved"


def test_closed_form_names_its_substitution_and_rule():
    value, verdict = closed_form("Integral(exp(-x^a), (x, 0, oo))", "a > 0")

    assert value in (sp.gamma(1 / a) / a, sp.gamma(1 + 1 / a))
    assert [step.reason for step in verdict.steps][:2] == ["Substitute u = x^a", "Gamma integral"]
