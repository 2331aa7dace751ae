"""What programs written for `sympy.lambdify` do, and the calls that solvers make."""

import math
import signal

import flint
import mpmath
import numpy as np
import pytest
import sympy
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate, special
from sympy import Derivative, I, IndexedBase, MatrixSymbol, Sum, exp, sin
from sympy.codegen import cfunctions, numpy_nodes, scipy_nodes
from sympy.utilities.lambdify import implemented_function

from numeric import NumericError, SlowEvaluationWarning, held, lambdify, statistical
from numeric.compiler import engine, reference
from numeric.compiler.calling import python_api
from numeric.compiler.formulas import Formulas

x, y, z, t, i, n = sympy.symbols("x y z t i n")
q = sympy.Function("q")(t)
random = np.random.default_rng(0)


def close(found, expected):
    assert np.shape(found) == np.shape(expected)
    assert_allclose(found, expected, rtol=1e-12, atol=0)


def test_an_argument_that_is_a_function_is_not_taken_for_a_constant():
    assert lambdify([t, q, q.diff(t)], Derivative(q**2, t))(0, 2, 3) == 12
    assert lambdify([q, q.diff(t, 2)], Derivative(q**2, q) + q.diff(t, 2))(2, 3) == 7
    for expr in (q.diff(t) + q, Derivative(q**2, t), sympy.Integral(q, (t, 0, 1))):
        with pytest.raises(NumericError, match="does not determine"):
            lambdify([t, q], expr)


def test_unused_data_do_not_broadcast():
    X, Y = IndexedBase("X"), IndexedBase("Y")
    assert lambdify([X, Y, n], Sum(X[i], (i, 0, n - 1)))([1, 2, 3], [1, 2, 3], 3) == 6


def test_each_part_of_a_complex_result_is_accurate():
    close(lambdify(x, sympy.asin(x))(0.5 + 1e-30j).imag, 1e-30 / math.sqrt(0.75))
    gain = lambdify(x, abs(1 / (1 + I * x)))(1.0)
    assert type(gain) is float and gain == pytest.approx(0.5**0.5, rel=1e-12)
    assert lambdify(x, sympy.sqrt(x), "cmath")(-4) == 2j


@pytest.mark.parametrize(
    ("expr", "at", "expected"),
    [
        (sympy.jn(2, x), -1.5, special.spherical_jn(2, 1.5)),
        (sympy.jn(0, x), 0, 1),
        (sympy.yn(2, x), 1.5, special.spherical_yn(2, 1.5)),
        (sympy.yn(2, x), -1.5, -special.spherical_yn(2, 1.5)),
        (sympy.assoc_legendre(x, 3, 0.25), 5, special.lpmv(3, 5, 0.25)),
        (sympy.assoc_legendre(x, -1, 0.25), 2, special.lpmv(-1, 2, 0.25)),
        (sympy.SingularityFunction(x, 1, 2), [0, 4], [0, 9]),
        (sympy.SingularityFunction(x, 1, 0), [0, 1], [0, 1]),
        (scipy_nodes.cosm1(x), 1e-10, -5e-21),
        (cfunctions.log1p(x) + cfunctions.expm1(x), 1e-20, 2e-20),
        (numpy_nodes.minimum(x, 2), [1, 3], [1, 2]),
        (numpy_nodes.amax(x), [1, 3], 3),
        (sympy.Piecewise((7, cfunctions.isnan(x)), (x, True)), [math.nan, 1], [7, 1]),
    ],
    ids=lambda part: str(part)[:30],
)
def test_functions_that_sympy_prints_for_scipy_are_taken(expr, at, expected):
    assert_allclose(lambdify(x, expr)(at), expected, rtol=1e-12)


def test_held_and_statistical_functions_are_compiled(no_reference):
    plain = Sum(sympy.Piecewise((sin(i * x), i > 1), (sympy.zeta(3), True)), (i, 1, n))
    close(lambdify([x, n], held.hold(plain))(0.5, 2), math.sin(1) + special.zeta(3))
    tails, chances = np.array([-37.0, -9, 0.3, 9]), np.array([1e-300, 0.3, 0.5 + 1e-9, 1 - 1e-15])
    close(lambdify(x, statistical.Phi(x))(tails), special.ndtr(tails))
    close(lambdify(x, sympy.log(statistical.Phi(x)))(tails), special.log_ndtr(tails))
    close(lambdify(x, statistical.expit(x))(tails * 19), special.expit(tails * 19))
    close(lambdify(x, statistical.Phi_inv(x))(chances), special.ndtri(chances))
    close(lambdify(x, statistical.logit(x))(chances), special.logit(chances))


def test_constants_and_python_functions_are_taken_from_modules():
    assert lambdify([x, y, z], sympy.ITE(x, y, z))(True, 5, 3) == 5
    assert lambdify(x, sympy.pi * x + y, {"pi": 3.25, "y": 1})(2) == 7.5
    table = implemented_function("table", lambda at: np.interp(at, [0, 4], [0, 8]))
    close(lambdify(x, table(sin(x) + 1) * x, [{"sin": abs}, "numpy"])([-1.0, 2.0]), [-4.0, 12.0])


@pytest.mark.parametrize("state", [(x, y), IndexedBase("u")])
def test_an_ode_is_called_without_python_code(state, monkeypatch):
    slope = lambdify([t, state], [state[1], t - state[0]])
    assert slope(1.0, np.array([3.0, 4.0])) == [4, -2]
    assert_array_equal(slope(1.0, np.array([[3.0, 5], [4, 6]])), [[4, 6], [-2, -4]])
    if isinstance(state, tuple):
        with pytest.raises(NumericError, match="Expected 2"):
            slope(1.0, np.zeros(3))
    monkeypatch.setattr(Formulas, "_fill", None)
    for given in ([5, 7.0], (5.0, 7), np.array([5.0, 0, 7])[::2]):
        assert slope(2, given) == [7, -3]


def test_a_result_may_be_written_in_place():
    gap, at = lambdify(x, sympy.sqrt(x + 1) - sympy.sqrt(x)), np.tile([1e14, 3.0], 10)
    expected, out = 1 / (np.sqrt(at + 1) + np.sqrt(at)), np.empty(20)
    assert gap(at, out=out) is out
    close(out, expected)
    close(gap(at, out=at), expected)
    close(lambdify(x, [x, 2 * x])(3, out=np.empty(2)), [3, 6])
    for wrong in (np.empty(3), np.empty(20, np.float32)):
        with pytest.raises(NumericError, match="out"):
            gap(at, out=wrong)


def test_a_c_function_serves_quad_and_reaches_every_tier():
    bell = lambdify([x, y], exp(-y * x**2))
    close(integrate.quad(bell.low_level_callable, -9, 9, args=(2,))[0], math.sqrt(math.pi / 2))
    gap = lambdify(x, sympy.sqrt(x + 1) - sympy.sqrt(x)).ctypes
    close([gap(at) for at in (3, 1e14, 1e14, 1e80)], [2 - 3**0.5, 5e-8, 5e-8, 5e-41])
    close(lambdify(x, sympy.zeta(x)).ctypes(2), math.pi**2 / 6)
    with pytest.raises(NumericError, match="one real formula"):
        _ = lambdify(x, [x, x]).ctypes


def exactly(matrix):
    return sympy.Matrix(matrix.tolist()).applyfunc(sympy.Rational)


@pytest.mark.parametrize(
    "matrix", [random.normal(size=(6, 6)), 1 / (np.add.outer(*[range(6)] * 2) + 1)]
)
def test_matrix_algebra_is_accurate_however_ill_conditioned(matrix):
    A, v, vector = MatrixSymbol("A", 6, 6), MatrixSymbol("v", 6, 1), random.normal(size=(6, 1))
    a, b = exactly(matrix), exactly(vector)
    solution = a.LUsolve(b)
    formulas = [
        A.inv() * v,
        x * A.T * A - A / 3,
        sympy.Trace(v.T * A.inv() * v),
        sympy.Determinant(A),
    ]
    expected = [solution, 2 * a.T * a - a / 3, b.dot(solution), a.det()]
    for found, exact in zip(lambdify([A, v, x], formulas)(matrix, vector, 2), expected):
        close(found, np.array(exact, float))
    close(lambdify([A, v], A.inv() * v)(matrix, vector), np.array(solution, float))


def test_matrices_stack_on_the_first_axis_and_may_be_large():
    A, v = MatrixSymbol("A", n, n), MatrixSymbol("v", n, 1)
    stack, vector = random.integers(-9, 9, (3, 50, 50)), random.integers(-9, 9, 50)
    close(lambdify([A, v], A * v)(stack, vector), stack @ vector)
    assert np.isnan(lambdify(A, A.inv())(np.ones((2, 2)))).all()
    B = MatrixSymbol("B", 2, 2)
    close(lambdify([B, x], exp(x) * B.T)(stack[:, :2, :2], 0), stack[:, :2, :2].swapaxes(1, 2))
    with pytest.raises(NumericError, match="shape"):
        lambdify([A, v], A * v)(stack, vector[1:])


@pytest.mark.parametrize("size", [1, 3, 9])
def test_scalar_functions_of_matrices_run_as_matrix_operations(size, monkeypatch):
    monkeypatch.setattr("numeric.compiler.matrices.formulas.by_arb", None)
    A, v = MatrixSymbol("A", size, size), MatrixSymbol("v", size, 1)
    root, vector = random.normal(size=(size, 2 * size)), random.normal(size=(size, 1))
    density = sympy.log(sympy.Determinant(A)) + sympy.sqrt(sympy.Trace(v.T * A.inv() * v))
    density += (v.T * A * v)[0, 0] / 999
    layer = exp(x) * (A**3 * v / 999).applyfunc(sympy.atan)
    f = lambdify([A, v, x], [density, layer, sympy.HadamardProduct(v, v) / sympy.Trace(A)])
    with mpmath.workdps(60):
        a, b = (mpmath.matrix(y.tolist()) for y in (root @ root.T, vector))
        value = mpmath.log(mpmath.det(a)) + mpmath.sqrt((b.T * mpmath.lu_solve(a, b))[0])
        value += (b.T * a * b)[0] / 999
        column = (a * (a * (a * b)) / 999).apply(mpmath.atan) * mpmath.exp(0.5)
    for _ in range(2):  # the second call goes by the C entry
        found = f(root @ root.T, vector, 0.5)
        close(found[0], float(value))
        close(found[1], np.array(column.tolist(), float))
        close(found[2], vector**2 / (root**2).sum())


@pytest.mark.parametrize("size", [13, pytest.param(67, marks=pytest.mark.sweep)])
def test_larger_products_and_solves_are_accurate_without_arb(size, monkeypatch):
    monkeypatch.setattr("numeric.compiler.matrices.formulas.by_arb", None)
    A, B, C = (MatrixSymbol(name, size, size) for name in "ABC")
    v = MatrixSymbol("v", size, 1)
    f = lambdify([A, B, C, v], [A * B - C, A * v, A.inv() * v, (A + B).inv() * B, A.T * A])
    plain, other = np.random.default_rng(0).normal(size=(2, size, size))
    left, _, right = np.linalg.svd(plain)
    scales = np.geomspace(1, 1e-9, size)
    triangle = np.triu(plain / 4, 1) + np.eye(size)
    for matrix in plain, left * scales @ right, plain * scales, triangle:
        values = matrix, other, (matrix @ other).astype("f4"), other[:, :1].copy()
        with flint.ctx.workprec(1200):
            a, b, c, u = (flint.arb_mat(y.tolist()) for y in values)
            expected = a * b - c, a * u, a.solve(u), (a + b).solve(b), a.transpose() * a
        for found, exact in zip(f(*values), expected):
            close(found, np.array(exact.tolist(), float))


def test_determinants_that_machine_code_leaves_are_found_by_arb():
    A = MatrixSymbol("A", n, n)
    f = lambdify(A, sympy.log(sympy.Determinant(A)))
    close(f(np.diag([1e200, 1e300, 1e100])), 600 * math.log(10))
    close(f(np.diag([1j, 2, 3])), math.log(6) + math.pi / 2 * 1j)
    close(f(np.diag([1 + 2.0**-40, 1, 1])), math.log1p(2.0**-40))
    assert f(np.eye(3)) == 0 and f(np.arange(9.0).reshape(3, 3)) == -math.inf
    assert np.isnan([f(-np.eye(3)), f(np.diag([1, 1, math.nan]))]).all()


def test_a_shared_subformula_is_compiled_once(no_reference):
    value, expected = x, mpmath.mpf(0.5)
    for _ in range(40):  # a tree of 2^40 nodes
        value = sympy.Add(
            sin(value, evaluate=False), sympy.atan(value, evaluate=False), evaluate=False
        )
        expected = mpmath.sin(expected) + mpmath.atan(expected)
    close(lambdify(x, value)(0.5), float(expected))


def test_a_slow_call_warns_once_and_names_the_cause(monkeypatch):
    monkeypatch.setattr(reference, "WARN_AFTER", 0.0)
    with pytest.warns(SlowEvaluationWarning, match="totient has no compiled form") as caught:
        lambdify(x, sympy.totient(x))([1, 2, 3])
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize("size", [8000, 2**19])
def test_ctrl_c_stops_a_long_compiled_sum(size, monkeypatch):
    monkeypatch.setattr(engine, "threads", lambda: 2)
    function, at = lambdify([x, n], Sum(sin(i * x) ** 2, (i, 1, n))), np.full(size, 1e-3)
    function(at[:9], 3)
    before = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)
            function(at, 10**7)  # some minutes of work at least
    finally:
        signal.signal(signal.SIGVTALRM, before)
    close(function(at[:9], 1), np.full(9, math.sin(1e-3) ** 2))


def test_under_another_numpy_abi_calls_go_through_python(monkeypatch):
    assert python_api.numpy_api.__wrapped__()
    monkeypatch.setattr(python_api, "NUMPY_ABI", 0x03000000)
    monkeypatch.setattr(engine, "numpy_api", python_api.numpy_api.__wrapped__)
    double = lambdify(x, 2 * x)
    close([double(np.arange(9)), double([1.0] * 9)], [np.arange(9) * 2, [2] * 9])
    assert not python_api.hook(double).vectorcall


def test_many_outputs_with_repeats_are_each_right_in_both_tiers():
    x, y = sympy.symbols("x y")
    entries = [0, x, (x + 1) ** 2 - y, *(k * x - y for k in range(20))] * 2
    xs, ys = np.linspace(0, 2, 21), np.resize([1 + 2.0**-30, np.nan, 3], 21)
    xs[0] = 2.0**-31
    found = lambdify([x, y], entries)(xs, ys)
    expected = [0 * xs, xs, (xs + 1) ** 2 - ys, *(k * xs - ys for k in range(20))]
    expected[2][0] = 2.0**-62

    np.testing.assert_allclose(found, expected * 2, rtol=1e-12, atol=1e-15)
    assert found[2][0] == found[25][0] == 2.0**-62
