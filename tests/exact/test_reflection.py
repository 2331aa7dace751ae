import mpmath
import pytest
import sympy

from numeric.exact import Evaluator


@pytest.mark.parametrize("order", [1, 2, 5])
@pytest.mark.parametrize("point", [-100.3, -1000000.25, -1e12 - 0.75])
def test_polygamma_far_to_the_left_obeys_the_reflection_formula(order, point):
    x = sympy.Symbol("x")
    with mpmath.workdps(60):
        wave = mpmath.diff(lambda t: mpmath.cot(mpmath.pi * t), point, order)
        expected = (-1) ** order * mpmath.psi(order, 1 - mpmath.mpf(point)) - mpmath.pi * wave
    got = Evaluator(sympy.polygamma(order, x), [x]).double(point)
    assert got == pytest.approx(float(expected), rel=1e-15)
