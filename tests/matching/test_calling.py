import ctypes
import ctypes.util
import math

import numpy as np
import pytest
from scipy import special, stats

from derive import InputError, Model, assert_matches

NORMAL = "exp(-(x - mu)^2/(2*sigma^2))/(sigma*sqrt(2*pi))"
MEAN = "Sum(x[i], (i, 1, n))/n"


def test_arguments_go_by_name_whatever_their_kind():
    def scaled(x, /, unused=None, *, lambda_, power=2):
        return lambda_ * x**power

    assert_matches(scaled, "lambda*x^2")
    assert_matches(lambda t: t * t, "x^2")
    assert_matches(lambda x, y: x, "x", "y > 0")


def test_given_renames_in_either_direction():
    assert_matches(stats.norm.pdf, NORMAL, "sigma > 0", given={"mu": "loc", "sigma": "scale"})
    assert_matches(lambda x, s: x / s, "x/sigma", given={"s": "sigma"})


def test_a_function_without_names_takes_its_arguments_in_order():
    assert_matches(special.xlogy, "a*log(b)", "b > 0")
    assert_matches(special.xlogy, "k*log(b)", "b > 0", given=["k", "b"])
    with pytest.raises(AssertionError, match="alphabetical order"):
        assert_matches(special.xlogy, "k*log(b)", "b, k positive")


def test_a_c_function_needs_its_types():
    atan2 = ctypes.CDLL(ctypes.util.find_library("m")).atan2
    with pytest.raises(InputError, match="argtypes"):
        assert_matches(atan2, "atan(y/x)", "x > 0", given=["y", "x"])

    atan2.argtypes, atan2.restype = [ctypes.c_double] * 2, ctypes.c_double
    assert_matches(atan2, "atan(y/x)", "x > 0", given=["y", "x"])


def test_a_c_function_gets_a_pointer_and_a_length():
    prototype = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_int, ctypes.POINTER(ctypes.c_double))
    assert_matches(prototype(lambda n, x: math.fsum(x[:n]) / n), MEAN)

    total = prototype(lambda n, x: math.fsum(x[:n]))
    with pytest.raises(AssertionError) as caught:
        assert_matches(total, MEAN)
    line = str(caught.value).partition("To reproduce:\n")[2].splitlines()[0].strip()
    assert eval(line, {"function": total, "ctypes": ctypes}) == 2 * float(line.split()[-1])


def test_a_function_may_need_arrays_and_change_them():
    def relu(x):
        x[x < 0] = 0
        return x

    def mean(x):
        x /= len(x)
        return x.sum()

    assert_matches(relu, "Max(x, 0)")
    assert_matches(mean, MEAN)


def test_data_have_the_length_and_the_entries_that_are_assumed():
    seen = []

    def total(x, y):
        seen.append((x, y))
        return x[y == 1].sum()

    formula = "Sum(Piecewise((x[i], y[i] = 1), (0, True)), (i, 0, n - 1))"
    assert_matches(total, formula, "n >= 3, 20 < x[i] < 30, y[i] integer, 0 <= y[i] <= 1")

    assert len({len(x) for x, _ in seen}) > 3
    assert all(len(x) == len(y) >= 3 and 20 < x.min() <= x.max() < 30 for x, y in seen)
    assert {entry for _, y in seen for entry in y.tolist()} == {0, 1}


def test_data_may_be_a_matrix():
    formula = "Sum(Sum(X[i, k]*b[k], (k, 1, p)), (i, 1, n))"
    assert_matches(lambda X, b: (X @ b).sum(), formula, "n <= 3, p <= 3")


def test_a_matrix_is_compared_entry_by_entry():
    formula = "Matrix([[1, x], [0, x^2]])"

    assert_matches(lambda x: np.array([[1, x], [0, x * x]]), formula)
    with pytest.raises(AssertionError, match=r"in entry \[0, 1\]"):
        assert_matches(lambda x: np.array([[1, 0], [x, x * x]]), formula)
    with pytest.raises(AssertionError, match=r"shape \(4,\), but"):
        assert_matches(lambda x: [1, x, 0, x * x], formula)
    with pytest.raises(AssertionError, match=r"\(x=.*\) returns None"):
        assert_matches(lambda x: None, formula)


def test_a_result_brings_its_model_s_assumptions():
    model = Model("Coin", assume="0 < p < 1, q = 1 - p")
    odds = model.derive("odds", "log(p/q)")
    spread = model.derive("spread", "sqrt(p*q)")

    assert_matches(lambda p: special.logit(p), odds)
    assert_matches(lambda q: (-special.logit(q), math.sqrt(q * (1 - q))), [odds, spread])
    with pytest.raises(AssertionError, match="wrong formula"):
        assert_matches(lambda p, q: p * q, spread)
    with pytest.raises(InputError, match="pp is not a symbol of odds"):
        assert_matches(lambda p: p, odds, "pp < 1/2")
    with pytest.raises(InputError, match="one result"):
        assert_matches(lambda p: p, model)


def test_single_precision_is_named_and_must_be_asked_for():
    def single(x):
        return np.exp(np.float32(x))

    with pytest.raises(AssertionError, match="jax_enable_x64"):
        assert_matches(single, "exp(x)")
    assert_matches(single, "exp(x)", rtol=1e-4)
    with pytest.raises(AssertionError, match="wrong formula"):
        assert_matches(single, "exp(x) + 1/100", rtol=1e-4)


@pytest.mark.sweep
def test_a_jax_gradient_matches_the_derivative():
    jax = pytest.importorskip("jax")
    slope = jax.jit(jax.grad(lambda x, s: jax.numpy.exp(-x * x / s)))

    with jax.enable_x64(True):
        assert_matches(slope, "Derivative(exp(-x^2/s), x)", "s > 0")
    with jax.enable_x64(False), pytest.raises(AssertionError, match="float32"):
        assert_matches(slope, "Derivative(exp(-x^2/s), x)", "s > 0")


@pytest.mark.parametrize(
    ("arguments", "options", "advice"),
    [
        (("x", math.sin), {}, "function first"),
        ((lambda x, s: x, "x/sigma"), {}, 'given={"sigma": "s"}'),
        ((lambda x: x, "x/sigma"), {}, "The formula has sigma"),
        ((lambda x, s: x, "x/sigma"), {"given": {"sigm": "s"}}, "Did you mean sigma"),
        ((lambda x, s: x, "x/sigma"), {"given": {"sigma": "t"}}, "not a parameter"),
        ((np.sin, "x*y"), {}, "takes 1 argument"),
        ((math.log, "log(x)", "x < 0"), {}, "nothing was tested"),
        ((math.log, "f(x)", "f function"), {}, "no formula"),
        ((math.sin, "sin(x)"), {"rtol": math.nan}, "rtol must be"),
    ],
)
def test_a_test_that_cannot_be_run_says_why(arguments, options, advice):
    with pytest.raises(InputError, match=advice):
        assert_matches(*arguments, **options)
