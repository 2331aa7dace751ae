"""Complex values: each part is accurate, by machine code."""

import mpmath
import numpy as np
import pytest
import sympy
from sympy import I, IndexedBase, Sum, exp, log, sqrt

from numeric import lambdify

z, w, x, i = sympy.symbols("z w x i")
NAMES = """exp log sqrt sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh acot asech gamma
    loggamma"""
FUNCTIONS = ["log", *(pytest.param(name, marks=pytest.mark.sweep) for name in NAMES.split())]


def assert_parts_close(found, expected):
    found, expected = (np.array(y, complex).reshape(-1).view(float) for y in (found, expected))
    np.testing.assert_allclose(found, expected, rtol=1e-12, atol=1e-300)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions_agree_with_mpmath_on_and_beside_their_cuts(name, no_reference):
    draw = np.random.default_rng(0)
    plain = draw.normal(size=60) * 3
    small = plain[::-1] * 10 ** draw.uniform(-40, 0, 60)
    points = [*(plain + 1j * small), *(plain + 1j * plain[::-1])]
    if "gamma" not in name:
        points += [*(small + 1j * plain), *np.exp(1j * plain), 2, -2, 0.5, -0.5, 2j, -2j, 0.5j]
    points = [abs(at.real) + 1j * at.imag for at in points] if name == "loggamma" else points
    with mpmath.workdps(150):
        expected = [complex(getattr(mpmath, name)(mpmath.mpc(at))) for at in points]
    assert_parts_close(lambdify(z, getattr(sympy, name)(z))(np.array(points)), expected)


def test_a_complex_step_gives_the_derivative(no_reference):
    expr = exp(x) * sympy.erf(x) / sqrt(sympy.sin(x) ** 3 + sympy.cos(x) ** 3) + x**x
    f, at = lambdify(x, expr), np.linspace(0.1, 1.5, 9)
    slopes = [float(expr.diff(x).subs(x, value).n(30)) for value in at]
    for step in (1e-20, 1e-200):
        assert_parts_close(f(at + step * 1j).imag / step, slopes)
    assert_parts_close([f(complex(value, 1e-20)).imag * 1e20 for value in at], slopes)


def test_a_complex_step_goes_through_a_sum_over_data(no_reference):
    y, data = IndexedBase("y"), np.linspace(0, 3, 2500)
    f = lambdify([x, y], Sum(log(1 + exp(x * y[i])), (i, 0, len(data) - 1)))
    assert_parts_close(f(0.5 + 1e-30j, data).imag * 1e30, data @ (1 / (1 + np.exp(-data / 2))))


def test_complex_arguments_broadcast_with_real_ones(no_reference):
    a, b = np.arange(1, 20001).reshape(2, -1) * (1 + 2j), np.array([[1], [2]])
    product, root = lambdify([z, w], [z * w + I, sqrt(-w)])(a.astype(np.complex64), b)
    assert_parts_close([product, root], [a * b + 1j, 0 * a + 1j * b**0.5])


def test_real_functions_of_complex_steps_give_floats(no_reference):
    gain = 1 / (1 + I * x)
    found = lambdify(x, [abs(gain), sympy.arg(gain), sympy.re(gain), sympy.im(gain)])(np.ones(3))
    assert found[0].dtype == float
    assert_parts_close(np.array(found)[:, 0], [0.5**0.5, -np.pi / 4, 0.5, -0.5])


def test_what_has_no_complex_form_is_still_right():
    assert_parts_close(lambdify(z, sympy.besselj(0, z))([1j, 1]), [np.i0(1), mpmath.j0(1)])
    assert_parts_close(lambdify(x, I * sympy.Ci(x))(-1.0), 1j * mpmath.ci(-1))
    assert np.isnan(lambdify(z, 1 / z)(0j)) and np.isnan(lambdify(x, sympy.re(I / x))(0.0))
