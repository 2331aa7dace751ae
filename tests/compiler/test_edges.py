"""Zeros, infinities and points outside the domain, against NumPy."""

import itertools
import math

import numpy as np
import pytest
import sympy
from numpy.testing import assert_allclose, assert_array_equal
from sympy import IndexedBase, Piecewise, Sum, cos, erfc, exp, log, pi, sin, sqrt

from numeric import lambdify
from numeric.compiler.reference import Reference

x, y, a, b, i, n = sympy.symbols("x y a b i n")
EDGES = [0.0, 1.0, 2.0, 0.25, math.inf, math.nan]
SIGNED = [*EDGES, -0.0, -1.0, -2.0, -math.inf]
CASES = [
    (x / y, SIGNED),
    (1 / (1 + (x / y) ** 1.5), EDGES),
    (erfc(1 / sqrt(x)) + y, EDGES),
    (x * log(y), EDGES),
    ((x + 3) * log(y), SIGNED),
    (exp(-1 / x**2) * sympy.tanh(y), SIGNED),
    (sympy.atan(x / (y - 1)), SIGNED),
    (exp(x) - exp(y), SIGNED),
    (sympy.asin(x) + sympy.asinh(y), SIGNED),
    (sympy.Max(x, 1 / y), SIGNED),
    (Piecewise((x * log(x), x > 0), (0, True)) + 1 / (1 + exp(-y)), [0.0, 2.0, -1.0, math.inf]),
]


def by_numpy(expr, values):
    columns = np.array(list(itertools.product(values, values))).T.copy()
    with np.errstate(all="ignore"):
        return columns, sympy.lambdify([x, y], expr, ["scipy", "numpy"])(*columns)


@pytest.mark.parametrize(("expr", "values"), CASES, ids=lambda case: str(case)[:30])
def test_edge_values_are_numpy_s_and_stay_in_machine_code(expr, values, no_reference):
    columns, expected = by_numpy(expr, values)
    function = lambdify([x, y], expr)
    assert_allclose(function(*columns), expected, rtol=1e-12)
    assert_allclose([function(*at) for at in columns.T.tolist()], expected, rtol=1e-12)


@pytest.mark.parametrize(("expr", "values"), CASES, ids=lambda case: str(case)[:30])
def test_the_reference_evaluator_has_the_same_edge_values(expr, values):
    columns, expected = by_numpy(expr, values)
    reference = Reference(expr, ["x", "y"], None)
    found = [reference.at(at, np.dtype(float)) for at in columns.T.tolist()]
    assert_allclose(found, expected, rtol=1e-12)


def test_the_zeros_of_a_wave_are_exact(no_reference):
    quarters = np.arange(-40, 40) / 4
    waves = lambdify(x, (sin(2 * pi * x), cos(2 * pi * x), sin(pi * x / 180)))
    assert_allclose(waves(quarters)[:2], [[0, 1, 0, -1] * 20, [1, 0, -1, 0] * 20], rtol=1e-12)
    assert_array_equal(waves(np.arange(20) * 180.0)[2], 0)
    assert waves(0.5 + 2.0**-40)[0] == pytest.approx(-2 * math.pi * 2.0**-40, rel=1e-12, abs=0)


def test_a_dose_of_zero_is_an_ordinary_row_of_a_sum(no_reference):
    dose, doses = IndexedBase("d"), np.tile([0.0, 1, 2, 4], 200)
    terms = [1 / (1 + (a / dose[i]) ** b), log(dose[i]), log(dose[i] - a) + sqrt(-b * dose[i])]
    sums = lambdify([dose, n, a, b], [Sum(term, (i, 0, n - 1)) for term in terms])
    assert_allclose(sums(doses, 800, 2, 2), [200 * 1.5, -math.inf, math.nan], rtol=1e-12)


def test_a_zeroth_power_of_what_is_undefined_is_undefined():
    power = lambdify(x, sympy.Pow(x, 0, evaluate=False))
    np.testing.assert_equal(power([np.nan, 0, 3]), [np.nan, 1, 1])
    sums = [sympy.Sum(sympy.gamma(x) ** i, (i, 0, last)) for last in (0, n)]
    for expr in sums:
        np.testing.assert_equal(lambdify([x, n], expr)([np.nan, 0, 3], 0), [np.nan, np.nan, 1])


def test_a_term_that_cancels_after_its_divisor_must_still_be_a_number():
    term = (log(y) + log(y) * exp(x)) / (1 + exp(x)) - log(y) + x
    assert_allclose(lambdify([x, y], term)(1.0, [2, 0, math.nan]), [1, math.nan, math.nan])


def test_the_reference_evaluator_tells_the_zeros_of_one_array_apart():
    t = sympy.Symbol("t")
    assert lambdify(t, sympy.elliptic_e(t) / t)([0.0, -0.0]).tolist() == [math.inf, -math.inf]
