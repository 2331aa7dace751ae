"""Bessel functions and their kin against Arb: each tier alone, and then the whole."""

import math

import mpmath
import numpy as np
import pytest
import sympy
from scipy import special
from sympy import S

import numeric
from numeric.compiler.double_double import wide
from numeric.compiler.float64 import bounded
from numeric.exact import Evaluator

SYMBOLS = x, n, a = sympy.symbols("x n a")
SIZE = 160
EVERYWHERE = """airyai airybi airyaiprime airybiprime Ei Si Ci Shi Chi li erfi fresnels fresnelc
    zeta acot asec acsc acoth asech acsch"""
CYLINDERS = sympy.besselj, sympy.bessely, sympy.besselk
QUICK = [sympy.besselj(0, x), sympy.besselk(a, x), sympy.Ei(x), sympy.legendre(n, x / 8)]
OTHERS = [
    *(getattr(sympy, name)(x) for name in EVERYWHERE.split() if name != "Ei"),
    *(f(order, x) for f in CYLINDERS for order in (1, 7, S(-7) / 3, S(5) / 2, n - 3)),
    *(f(a - 2, x) for f in (sympy.besselj, sympy.besseli)),
    *(f(8 * a - 12, x) for f in CYLINDERS),
    *(sympy.besselj(S(61) / 2, x), sympy.besseli(S(-7) / 3, x), sympy.besseli(n - 9, x)),
    *(sympy.expint(order, x) for order in (1, 3, n, a)),
    *(f(n, x / 8) for f in (sympy.chebyshevt, sympy.chebyshevu, sympy.hermite_prob)),
    *(sympy.hermite(5 * n, x), sympy.laguerre(n, x), sympy.assoc_laguerre(n, a, x)),
    *(sympy.gegenbauer(n, a, x / 8), sympy.jacobi(n, a, S(1) / 3, x / 8), sympy.zeta(x, a)),
]


def points():
    draw = np.random.default_rng(0)
    sizes = [draw.uniform(0, 8, SIZE), draw.uniform(0, 45, SIZE), 10 ** draw.uniform(-9, 3, SIZE)]
    xs = np.choose(np.arange(SIZE) % 3, sizes) * draw.choice([1, 1, -1], SIZE)
    awkward = [
        0,
        1,
        -1,
        2,
        -2,
        4,
        8,
        -8,
        20,
        26,
        -3.5,
        2.25,
        1e-200,
        4e5,
        1e12,
        0.3725074107813666,
    ]
    awkward += [*special.jn_zeros(0, 3), *special.yn_zeros(1, 2), *special.ai_zeros(2)[0]]
    xs[-len(awkward) :] = awkward
    orders = np.where(
        draw.random(SIZE) < 0.3, draw.integers(1, 20, SIZE) / 2, draw.random(SIZE) * 9
    )
    return [xs, draw.integers(0, 25, SIZE), orders]


def misses(found, expected, tolerance):
    is_close = np.isclose(found, expected, rtol=tolerance, atol=1e-307, equal_nan=True)
    return ~is_close


@pytest.mark.parametrize(
    "expr", [*QUICK, *(pytest.param(expr, marks=pytest.mark.sweep) for expr in OTHERS)], ids=str
)
def test_each_tier_keeps_a_tight_bound_and_settles_most_points(expr, run_tier, monkeypatch):
    columns, evaluator = points(), Evaluator(expr, ["x", "n", "a"])
    rows = list(zip(*(column.tolist() for column in columns)))
    values = [evaluator.rounded(*at) for at in rows]
    expected, is_decided = np.array([*map(float, values)]), [v.status != "unknown" for v in values]
    if expr.has(sympy.bessely, sympy.besselk):  # the reference drops a tiny imaginary part
        expected[columns[0] < 0] = math.nan
    monkeypatch.setattr(bounded, "TOLERANCE", 3e-14)
    monkeypatch.setattr(wide, "TOLERANCE", 1e-17)
    for tier, tolerance, share in (1, 3e-14, 0.25), (2, 5e-16, 0.85):
        found, is_vouched = run_tier(tier, SYMBOLS, expr, columns)
        wrong = np.flatnonzero(is_vouched & is_decided & misses(found, expected, tolerance))
        assert not [(tier, rows[i], found[i], expected[i]) for i in wrong]
        assert is_vouched[np.isfinite(expected)].mean() > share, tier


def test_values_at_roots_and_off_the_domain_agree_with_the_tables():
    j0 = numeric.lambdify(x, sympy.besselj(0, x))
    assert j0(2.404825557695773) == pytest.approx(-6.108765259736730e-17, rel=1e-12, abs=0)
    assert (j0(0.0), j0(-1.0)) == pytest.approx((1, special.j0(1)), rel=1e-12)
    zeta = numeric.lambdify(x, sympy.zeta(x))([-2, -1, 0, 1, 2])
    assert not misses(zeta, [0, -1 / 12, -1 / 2, math.nan, math.pi**2 / 6], 1e-12).any()


@pytest.mark.parametrize(
    "at",
    [
        *((1, 0, 0, 0.998), (3, 0, 0, 1e-30), (150, 0, 0, 0.5), (2, -150.5, 0, 0.5)),
        *((0, 0, 0.1, 0.7), (-1, -2, 0.9, 0.3), (0, 2, 0.3, 1), (-0.1, 1e-30, 0.2, 0.4)),
    ],
)
def test_an_incomplete_beta_function_is_its_integral_whatever_the_signs_of_its_parameters(at):
    b, y = sympy.symbols("b y")
    found = numeric.lambdify([a, b, y, x], sympy.betainc(a * sympy.sin(1), b, y, x))(*at)
    with mpmath.workdps(60):
        expected = float(mpmath.betainc(at[0] * mpmath.sin(1) + 1e-25, *at[1:]))
    assert found == pytest.approx(expected, rel=1e-12, abs=0)


def test_an_incomplete_beta_function_whose_integral_diverges_is_nan():
    assert np.isnan(numeric.lambdify([a, n], sympy.betainc(a, n, 0, 1))([2, -0.5], [0, 2])).all()


def test_the_check_catches_scipy_at_a_root():
    assert misses(special.j0(2.404825557695773), -6.108765259736730e-17, 1e-12)
