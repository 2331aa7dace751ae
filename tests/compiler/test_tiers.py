"""Each tier on its own, and on other processors."""

import mpmath
import numpy as np
import pytest
import sympy
from sympy import Sum, binomial, exp, gamma, log, sqrt

from numeric.compiler.jit import Target, host
from numeric.compiler.symbolic.lower import lower
from numeric.graph import walk
from numeric.rewriting.stable import in_log_space, stabilise

SYMBOLS = x, y, n = sympy.symbols("x y n")
j = sympy.Symbol("j")
random = np.random.default_rng(0)
COLUMNS = [random.uniform(0.02, 0.98, 16), random.uniform(0.5, 20, 16), random.integers(1, 30, 16)]

ORDINARY = [
    sympy.tan(x) + sympy.asin(x) + sympy.acos(x / y / 2) + sympy.atan2(y, x - 0.5),
    sympy.sinh(y) * sympy.tanh(-x) * sympy.asinh(-y) * sympy.acosh(1 + y) * sympy.atanh(x),
    log((1 + sympy.erf(y - 5)) / 2) * (sympy.erf(y + x) - sympy.erf(y)),
    sympy.erfinv(2 * x - 1) * sympy.LambertW(y),
    sympy.digamma(y + 2) * sympy.polygamma(2, x) * sympy.loggamma(y + 3),
    sympy.uppergamma(y, n) / sympy.lowergamma(y, n),
    sympy.betainc_regularized(y, n, 0, x),
    sympy.besseli(x, y) * sympy.hyper([x, 2], [y], x / 2),
    sympy.floor(n / 3) + sympy.Mod(n, 4) + sympy.ceiling(y) + sympy.Min(x, y, n),
    Sum(binomial(2 * n, j) * x**j * (1 - x) ** (2 * n - j), (j, n + 1, 2 * n)),
    Sum(binomial(20, j) * x**j * (1 - x) ** (20 - j), (j, 11, 20)),
    (-1) ** n * y**x * exp(-y) / gamma(y),
    sympy.Max(0, x - 0.5) * y + (x - 1) ** n,
    sympy.Max(0, x - 0.5) * y,
    (n + 9000) * log(y + 9000) - y - 9000 - sympy.loggamma(n + 9001),
    41 * log(x) + 62 * log(y + 2) - 7 * log(n + 1),
]


def by_mpmath(expr):
    def betainc_regularized(*args):
        return mpmath.betainc(*args, regularized=True)

    function = sympy.lambdify(
        SYMBOLS, expr, [{"betainc_regularized": betainc_regularized}, "mpmath"]
    )
    with mpmath.workdps(300 if expr.has(sympy.erf) else 30):
        return [float(function(mpmath.mpf(a), mpmath.mpf(b), int(c))) for a, b, c in zip(*COLUMNS)]


@pytest.mark.parametrize("expr", ORDINARY, ids=lambda expr: str(expr)[:40])
def test_each_tier_settles_ordinary_points_by_itself(expr, run_tier):
    expected = np.array(by_mpmath(expr))
    for tier, least_share, tolerance in [(1, 0.8, 1e-12), (2, 1, 3e-16)]:
        values, is_vouched = run_tier(tier, SYMBOLS, expr, COLUMNS)
        assert is_vouched.mean() >= least_share
        np.testing.assert_allclose(values[is_vouched], expected[is_vouched], rtol=tolerance)


def test_a_tier_does_not_vouch_for_what_it_has_lost(run_tier):
    columns = [[1.0, 1e12, 1e40]]
    assert run_tier(1, [x], sqrt(x + 1) - sqrt(x), columns)[1].tolist() == [True, False, False]
    assert run_tier(2, [x], sqrt(x + 1) - sqrt(x), columns)[1].tolist() == [True, True, False]


@pytest.mark.parametrize(
    "expr", [sqrt(4 + x * y) - 2, 6 - 2 * sqrt(9 - x), 3 / sqrt(4 - x) - sympy.S(3) / 2]
)
def test_a_root_less_its_value_at_zero_stays_in_the_first_tier(expr, run_tier):
    points = [1e-9, -1e-15, 0.7]
    values, is_vouched = run_tier(1, [x, y], expr, [points, [1.0] * 3])
    expected = [float(expr.subs({x: sympy.Rational(at), y: 1}).evalf(30)) for at in points]

    assert is_vouched.all()
    np.testing.assert_allclose(values, expected, rtol=1e-12)


def test_a_base_with_a_minus_sign_may_have_either_sign_in_the_first_tier(run_tier):
    bases, powers = np.array([0.3, 2.0, -1.5]), np.array([2.5, 0.7, 3.0])
    for expr, expected in [((-x) ** y, bases), (sympy.tanh(-x) ** y, np.tanh(bases))]:
        values, is_vouched = run_tier(1, [x, y], expr, [-bases, powers])

        assert is_vouched.all()
        np.testing.assert_allclose(values, expected**powers, rtol=1e-12)


def test_a_product_with_a_zero_is_settled_by_each_tier(run_tier):
    expr = x * sympy.sin(y) * sympy.Piecewise((exp(y), y > 1), (0, True))
    for tier in (1, 2):
        values, is_vouched = run_tier(tier, [x, y], expr, [[0.0, 2.0], [np.pi, 0.5]])
        assert is_vouched.all() and not values.any()


def test_a_long_formula_flags_the_right_lanes_of_narrow_vectors(run_tier):
    expr = sum(sympy.Abs(x + k) for k in range(100)) - y
    ys = np.where(np.arange(16) % 3, 0.0, 5000.0)
    target = Target(host().triple, "generic")
    values, is_vouched = run_tier(1, [x, y], expr, [np.full(16, 0.5), ys], target)

    assert is_vouched.tolist() == (ys == 0).tolist()
    assert (values[is_vouched] == 5000).all()


MIXED = binomial(n + 40, n) * x**y * sympy.erfc(x) * log(1 + exp(-y)) + Sum(x**j, (j, 0, n))
OLDER = {
    "avx2": Target(host().triple, "haswell", "+avx2,+fma"),
    "avx": Target(host().triple, "sandybridge", "+avx"),
    "sse2": Target(host().triple, "x86-64", "+sse2"),
}


@pytest.mark.parametrize("feature", OLDER)
def test_older_x86_processors_get_the_same_answers(feature, run_tier):
    if not set(OLDER[feature].features.split(",")) <= set(host().features.split(",")):
        pytest.skip(f"this processor cannot run {feature} code")
    for tier, tolerance in [(1, 1e-12), (2, 3e-16)]:
        values, is_vouched = run_tier(tier, SYMBOLS, MIXED, COLUMNS, OLDER[feature])
        assert is_vouched.all()
        np.testing.assert_allclose(values, by_mpmath(MIXED), rtol=tolerance)


def test_the_stable_forms_are_the_ones_a_person_would_write():
    def operations(roots):
        return {y.op for y in walk(roots)} - {"input", "const", "add", "mul", "powi"}

    assert operations(stabilise(lower([log(1 + x), exp(x) - 1]))) == {"log1p", "expm1"}
    assert operations(stabilise(lower([1 - sympy.erf(x)]))) == {"erfc"}
    poisson = lower([x**n * exp(-x) / sympy.factorial(n)])
    assert operations(in_log_space(poisson)) == {"exp", "log", "lgamma"}


@pytest.mark.parametrize("expr", [(1 - x**y) ** (y - 1), (-log(x)) ** (y / 3), (1 - exp(-x)) ** y])
def test_a_positive_base_with_a_minus_sign_stays_in_the_first_tier(expr, run_tier):
    values, is_vouched = run_tier(1, SYMBOLS, expr, COLUMNS)

    assert is_vouched.all()
    np.testing.assert_allclose(values, by_mpmath(expr), rtol=1e-12)
