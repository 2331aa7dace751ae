from itertools import product

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Abs, Min, Mul, Sum, binomial, factorial, harmonic, rf, symbols

from derive import verify
from derive.notation import read, to_sympy
from derive.proof import Assumptions, closed_form
from derive.proof.kernel import prover
from numeric.held import release

k, m, n = symbols("k m n")
NATURAL = "n nonnegative integer"
TANKS = "k positive integer, N integer, k <= N"


@pytest.mark.parametrize(
    ("total", "assume", "expected"),
    [
        ("Sum(m*binomial(m-1,k-1)/binomial(N,k),(m,k,N))", TANKS, "k*(N+1)/(k+1)"),
        ("Sum((m^(k+1)-(m-1)^(k+1))/N^k,(m,1,N))", TANKS, "N"),
        ("Sum(binomial(n,k)^2,(k,0,n))", NATURAL, "binomial(2*n,n)"),
        ("Sum((-1)^k*binomial(2*n,k)^3,(k,0,2*n))", NATURAL, "(-1)^n*(3*n)!/n!^3"),
        ("Sum(binomial(a,k)*binomial(b,n-k),(k,0,n))", NATURAL, "binomial(a+b,n)"),
        ("Sum((-1)^k*binomial(n,k),(k,0,n))", NATURAL, "Piecewise((1,Eq(n,0)),(0,True))"),
        ("Sum(binomial(n,k)*fibonacci(k),(k,0,n))", NATURAL, "fibonacci(2*n)"),
        ("Sum(k*p*(1-p)^(k-1),(k,1,oo))", "0 < p < 1", "1/p"),
        ("Sum((-1)^k*x^(2*k+1)/(2*k+1)!,(k,0,oo))", "", "sin(x)"),
        ("Sum(x^j/(j!*(j+a)),(j,0,oo))", "a > 0", "hyper((a,),(a+1,),x)/a"),
        ("Product(1+1/k,(k,1,n))", NATURAL, "n+1"),
    ],
)
def test_closed_form_is_as_a_textbook_prints_it(total, assume, expected):
    value, verdict = closed_form(total, assume)
    assert value == release(to_sympy(read(expected)))
    assert (verdict.status, verdict.conditions) == ("proved", [])


def test_a_huge_limit_gives_a_small_closed_form_or_none():
    assert closed_form("Sum(1/(k*(k+1)),(k,1,10^9))")[0] == sympy.Rational(10**9, 10**9 + 1)
    for total in "Sum(1/k,(k,1,10^9))", "Product(k,(k,1,10^9))", "Sum(1/k^2,(k,10^9,oo))":
        assert closed_form(total)[1].status == "undecided"


def test_a_divisor_that_may_be_zero_is_a_condition():
    assert closed_form("Sum(x^k,(k,0,n))", NATURAL)[1].conditions == ["x != 1"]


def test_a_proof_shows_its_recurrence_and_certificate():
    verdict = verify("Sum(binomial(n,k),(k,0,n)) = 2^n", assume=NATURAL)
    lines = verdict.explain()
    assert "D(n + 1) - 2*D(n) = 0" in lines
    certificate = next(step.right for step in verdict.steps if "telescopes" in step.reason)
    G = [certificate.subs({n: 5, k: i}) for i in range(1, 6)]
    steps = [binomial(6, i) - 2 * binomial(5, i) for i in range(1, 5)]
    assert [after - before for before, after in zip(G, G[1:])] == steps


offsets = st.integers(-1, 2)


def near(*forms):
    return st.builds(lambda x, c: x + c, st.sampled_from(forms), offsets)


tops, bottoms = near(n, m, k, n + k, n - k, -n, 2 * k), near(k, n - k, m, k - m)
factors = st.one_of(
    st.builds(binomial, tops, bottoms),
    st.builds(lambda x: rf(x, k) / factorial(k), tops),
    st.builds(lambda x: 1 / x, near(k + 2, k + m + 2)),
    st.sampled_from([(-1) ** k, 2**k, k, n - 2 * k, harmonic(k), Abs(k - m), Min(k, m)]),
)


@settings(max_examples=40)
@given(st.lists(factors, min_size=1, max_size=2), st.integers(0, 1), near(n))
def test_a_closed_form_agrees_with_adding_the_terms(parts, low, high):
    facts = Assumptions(f"{NATURAL}, m nonnegative integer")
    term = Mul(*parts)
    value = prover.evaluate(Sum(term, (k, low, high)), facts).value
    for point in ({m: i, n: j} for i, j in product(range(3), range(4))):
        if not value.has(Sum):
            terms = (term.subs({**point, k: i}) for i in range(low, high.subs(point) + 1))
            assert value.subs(point) == sympy.Add(*terms), point
