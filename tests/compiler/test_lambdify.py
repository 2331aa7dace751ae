"""`numeric.lambdify` as a user calls it."""

import gc
import inspect
import json
import math
import pickle
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path

import mpmath
import numpy as np
import pandas as pd
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from numpy.testing import assert_allclose, assert_array_equal
from sympy import Matrix, Piecewise, Sum, binomial, exp, log, oo, sqrt

from numeric import NumericError, lambdify
from numeric.compiler.driver import BLOCK

x, y, j, k, m, n, N = sympy.symbols("x y j k m n N")
CASES = [json.loads(line) for line in (Path(__file__).parent / "accuracy.jsonl").open()]
difference = lambdify([x, y], x - 2 * y)


def close(found, expected):
    assert_allclose(np.asarray(found, complex), np.asarray(expected, complex), rtol=1e-12, atol=0)


def twice(function, *args):
    """The first call compiles; later ones go in by the C entry. Both must agree."""
    first = function(*args)
    np.testing.assert_equal(function(*args), first)
    return first


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_formulas_that_defeat_floating_point_come_out_right(case):
    symbols = {name: sympy.Symbol(name) for name in case["args"]}
    function = lambdify(list(symbols.values()), sympy.sympify(case["expr"], symbols))
    expected = [float(Fraction(value)) for value in case["values"]]
    close(function(*map(np.array, zip(*case["points"]))), expected)
    close([function(*point) for point in case["points"]], expected)


def test_the_tank_pmf_is_right_where_its_binomials_overflow(no_reference):
    pmf = lambdify([m, k, N], binomial(m - 1, k - 1) / binomial(N, k))
    close(twice(pmf, 9000, 200, 10000), math.comb(8999, 199) / math.comb(10000, 200))
    assert_array_equal(pmf(np.arange(1, 200), 200, 10000), 0)


def test_constants_may_have_thousands_of_digits():
    long = sympy.factorial(2000)
    logarithm = math.lgamma(2001)
    close(lambdify(x, x - log(long))(1), 1 - logarithm)
    with mpmath.workdps(30):
        poisson = mpmath.mpf(1990) ** 2000 * mpmath.exp(-1990) / mpmath.factorial(2000)
    close(lambdify(x, x**2000 * exp(-x) / long)(1990), poisson)


def test_small_factorials_binomials_and_powers_of_two_are_exact():
    function = lambdify([n], (sympy.factorial(n), binomial(20, n), 2**n))
    found = np.transpose(function(np.arange(19))).tolist()
    assert [(a, c) for a, _, c in found] == [(math.factorial(i), 2**i) for i in range(19)]
    assert lambdify([n, k], binomial(n, k))(12, 5) == 792


def test_scalars_give_a_float_whatever_their_type():
    for one in (1, 1.0, True, np.float32(1), np.int8(1), np.int64(1), np.array(1.0), Fraction(1)):
        result = twice(difference, one, sympy.Integer(3) if one is True else 3)
        assert (type(result), result) == (float, -5)


@given(st.data())
def test_arrays_of_any_layout_and_type_broadcast(data):
    shapes = data.draw(arrays.mutually_broadcastable_shapes(num_shapes=2, min_side=0, max_side=11))

    def array(shape):
        kind = data.draw(st.sampled_from(["f8", "f8", "i8", "f4", "u1", ">f8", "O"]))
        step = data.draw(st.sampled_from([1, 1, 2]))
        values = (np.arange(step * math.prod(shape)) % 100).astype(kind)[::step].reshape(shape)
        return np.array(values, order="F") if data.draw(st.booleans()) else values

    a, b = map(array, shapes.input_shapes)
    result = difference(a, b)
    assert np.shape(result) == shapes.result_shape
    assert_array_equal(result, a.astype(float) - 2 * b.astype(float))


@pytest.mark.parametrize("size", [1, 7, 8, 9, 63, 65, BLOCK - 1, BLOCK + 1, BLOCK + 8, 2**19 + 3])
def test_elements_that_need_more_precision_are_found_at_any_place(size, no_reference):
    t = np.where(np.random.default_rng(size).random(size) < 0.3, 1e14, 3.0)
    t[[0, -1]] = 1e14
    function = lambdify(x, sqrt(x + 1) - sqrt(x))
    close(twice(function, t), 1 / (np.sqrt(t + 1) + np.sqrt(t)))


def test_large_strided_and_broadcast_arrays_take_little_more_memory_than_the_result():
    column, row = np.arange(4000, dtype=np.int32)[::2, None], np.linspace(0, 1, 1000)
    difference(column[:200], row)
    tracemalloc.start()
    result = difference(column, row)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_array_equal(result, column - 2 * row)
    assert peak < 1.5 * result.nbytes


def test_integers_beyond_2_to_the_53_are_not_rounded():
    gap = lambdify([m, n], m - n)
    for big in (2**53 + 1, 2**63 - 1, 2**64 - 1, 10**30 + 1):
        assert twice(gap, big, big - 1) == 1
        assert_array_equal(twice(gap, np.array([big] * 40), big - 1), 1)
        assert_array_equal(gap([big, 0.5], [big - 1, -0.5]), 1)


def test_arguments_may_be_given_by_name():
    rate = sympy.Symbol("lambda")
    function = lambdify([x, rate], x / rate)
    assert function(lambda_=4, x=1) == function(1, **{"lambda": 4}) == function(1, 4) == 0.25
    assert str(inspect.signature(function)) == "(x, lambda_)"
    assert "x/lambda" in function.__doc__
    for args, keywords in [((1,), {}), ((1, 2, 3), {}), ((1, 2), {"x": 1}), ((1,), {"mu": 2})]:
        with pytest.raises(TypeError):
            function(*args, **keywords)


def test_arguments_may_be_nested_or_stand_for_other_objects():
    assert lambdify([(x, y), n], x * y + n)([2, 3], 4) == 10
    g = sympy.Function("g")(x)
    assert lambdify([g, g.diff(x)], g - g.diff(x) ** 2)(1, 3) == -8
    A = sympy.MatrixSymbol("A", 2, 2)
    assert_array_equal(lambdify(A, A * A.T)(np.array([[1, 2], [3, 4]])), [[5, 11], [11, 25]])
    assert lambdify(A, sympy.Trace(A) + sympy.Determinant(A))([[1, 2], [3, 4]]) == 3
    twin = sympy.Dummy("x")
    assert lambdify([x, twin], x - twin)(5, 3) == 2
    assert lambdify(x, Sum(x * twin, (twin, 1, 3)))(10) == 60


def test_results_are_nested_as_the_formulas_are():
    assert twice(lambdify([x, y], (x + y, 2)), 1, 2) == (3, 2)
    assert twice(lambdify([x, y], [x, (y, {"sum": x + y})]), 1, 2) == [1, (2, {"sum": 3})]
    assert twice(lambdify([x, y], x < y), 1, 2) is True
    t = np.arange(10.0)
    assert_array_equal(twice(lambdify(x, (2 * x, 7)), t), [2 * t, 0 * t + 7])
    matrix = lambdify(x, Matrix([[x, 1, 2], [3, 4, x**2]]))
    assert_array_equal(twice(matrix, 5), [[5, 1, 2], [3, 4, 25]])
    assert_array_equal(twice(matrix, t)[..., 5], matrix(5))


def test_a_series_keeps_its_index_and_a_masked_array_its_mask():
    a, b = pd.Series([1.0, 2.0], ["u", "v"]), pd.Series([10, 20], ["v", "u"])
    pd.testing.assert_series_equal(difference(a, 1), a - 2)
    pd.testing.assert_series_equal(difference(a, b), a - 2 * b)
    assert difference(np.ma.array([1, 2], mask=[False, True]), 1).tolist() == [-1, None]


@pytest.mark.parametrize(
    ("expr", "at", "expected"),
    [
        (sqrt(x + 1) * sqrt(x + 1 + y) - x - 1, 2.0, 0.0),
        (1 / x, 0.0, math.inf),
        (sympy.sin(x) / x, 0.0, math.nan),
        ((x**2 + x) / x / (x + 2), 0.0, math.nan),
        (sympy.gamma(x + 1) / sympy.gamma(x), -1.0, math.nan),
        (1 / sympy.gamma(x), -2.0, 0.0),
        (x**y, 0.0, 1.0),
        (log(x), 0.0, -math.inf),
        (log(x), -1.0, math.nan),
        (log(x) - log(2 * x + y), -1.0, -math.log(2)),
        (sympy.atan2(0, x), 0.0, 0.0),
        (log(1 - sympy.erf(x)), 2000.0, float(mpmath.log(mpmath.erfc(2000)))),
        (log(binomial(y, x) * sympy.factorial(x)), -2.0, math.nan),
        (binomial(x, y), math.inf, 1.0),
        (exp(x), 800.0, math.inf),
        (exp(x), -800.0, 0.0),
        (exp(-x), math.inf, 0.0),
        (sympy.Max(x, 1), math.nan, math.nan),
        (Piecewise((log(x), x > 0), (-oo, True)), -1.0, -math.inf),
        (Piecewise((x, x > 0)), -1.0, math.nan),
        (Sum(1 / j, (j, 1, x)), 0.0, 0.0),
        (Sum(x**j, (j, 0, oo)), 2.0, math.nan),
    ],
    ids=str,
)
def test_edges_have_the_documented_values_in_every_tier(expr, at, expected):
    function = lambdify([x, y], expr)
    assert_allclose(function(at, 0.0), expected, rtol=1e-12)
    assert_allclose(function(np.full(40, at), 0.0), expected, rtol=1e-12)


def test_the_reciprocal_of_infinity_is_not_positive(monkeypatch):
    monkeypatch.setattr("numeric.compiler.engine.PATIENCE", 0)
    function = lambdify([x, y], [y ** (1 / x), Piecewise((1, 1 / x > y), (2, True))])

    assert_array_equal(function(np.array([np.inf, -np.inf]), 0.0), [[1, 1], [2, 2]])


def test_pandas_rounds_no_integer_and_mixes_up_no_label():
    big = 2**53
    gap = lambdify([m, n], m - n)
    assert_array_equal(gap(pd.Series([big + 1, None], dtype="Int64"), big), [1, math.nan])
    assert_array_equal(gap(pd.DataFrame({"a": [big + 1], "b": [0.5]}), big), [[1, 0.5 - big]])
    shifted = gap(pd.Series([big + 1, 5], [0, 1]), pd.Series([big, 1], [0, 2]))
    assert_array_equal(shifted, [1, math.nan, math.nan])
    assert_array_equal(gap(np.ma.array([1, 2], mask=[0, 1]), pd.Series([1, 1])), [0, math.nan])
    assert gap(np.array([2**63 + 5, 3], ">u8"), 2**63)[0] == 5
    with pytest.raises(NumericError, match="align"):
        gap(pd.Series([1, 2, 3], [0, 0, 1]), pd.Series([1, 2, 3], [1, 0, 0]))


def test_missing_data_make_a_sum_nan_at_once(no_reference):
    data = sympy.IndexedBase("d")
    squares = lambdify([data, n, x], Sum((data[j] - x) ** 2, (j, 0, n - 1)))
    for values in ([1, 3, math.nan], np.ma.array([1, 3, -999], mask=[0, 0, 1])):
        assert_array_equal(squares(values, [2, 3], 1), [4, math.nan])


def test_a_nan_counts_only_in_the_case_that_holds(run_tier):
    cases = Piecewise((x, y > 0), (log(-y), True))
    values, is_vouched = run_tier(2, [x, y], cases, [[math.nan] * 3, [1.0, -1.0, 0.0]])
    assert_array_equal(values[:2], [math.nan, 0])
    assert is_vouched.tolist() == [True, True, False]  # log 0 is the reference's to settle
    undecided = Piecewise((x, sympy.sin(y) > 0), (sympy.Mod(1, sympy.sin(y)), True))
    assert not run_tier(2, [x, y], undecided, [[math.nan] * 2, [1e60, -1e60]])[1].any()


def test_nested_loops_share_one_limit_on_their_length(run_tier):
    double = Sum(Sum(1 / (j + k), (j, 1, n)), (k, 1, n))
    assert run_tier(1, [n], double, [[3, 10**6]])[1].tolist() == [True, False]


def test_bad_elements_neither_spoil_nor_slow_the_rest(no_reference):
    t = np.tile([4.0, -1.0, math.nan, 9.0], 1000)
    root, shifted = lambdify(x, (3 * sqrt(x) + 1, x + 1))(t)
    assert_array_equal(root, np.tile([7, math.nan, math.nan, 10], 1000))
    assert_array_equal(shifted, t + 1)


def test_sums_and_products_take_their_limits_from_each_element(no_reference):
    counts = np.arange(20)
    close(lambdify(n, Sum(j**2, (j, 1, n)))(counts), counts * (counts + 1) * (2 * counts + 1) / 6)
    close(lambdify(n, sympy.Product(1 + 1 / j, (j, 1, n)))(counts), counts + 1)
    close(
        lambdify(n, Sum(Sum(k, (k, 1, j)), (j, 1, n)))(counts),
        [math.comb(c + 2, 3) for c in counts],
    )
    tail = lambdify([n, x], Sum(exp(-x) * x**j / sympy.factorial(j), (j, n, oo)))
    close(
        tail(counts + 1, 3.0), [mpmath.gammainc(int(c) + 1, 0, 3, regularized=True) for c in counts]
    )


def test_sums_over_data_are_compiled(no_reference):
    data, values = sympy.IndexedBase("d"), np.arange(1000)
    squares = lambdify([data, n, x], Sum((data[j] - x) ** 2, (j, 0, n - 1)))
    close(squares(values, 1000, [0.5, 7]), [((values - c) ** 2).sum() for c in (0.5, 7)])


def test_an_index_outside_the_data_reads_nothing():
    data = sympy.IndexedBase("d")
    assert_array_equal(lambdify([data, n], data[n])([1.0, 2.0], [1, 10**9]), [2, math.nan])


def test_what_is_not_compiled_is_still_right():
    close(lambdify(x, (sympy.zeta(x), x))([2, 4]), [[math.pi**2 / 6, math.pi**4 / 90], [2, 4]])
    close(lambdify(x, sympy.Integral(exp(-(y**2)), (y, 0, x)))(1), math.erf(1) * math.pi**0.5 / 2)
    close(lambdify(x, exp(sympy.I * x))([1.0]), [complex(math.cos(1), math.sin(1))])
    assert lambdify(x, sqrt(x))(-4 + 0j) == 2j


def test_digits_gives_mpmath_numbers():
    with mpmath.workdps(70):
        found = lambdify(x, exp(x) - 1, digits=50)(Fraction(1, 10**30))
        assert abs(found / mpmath.expm1(mpmath.mpf(10) ** -30) - 1) < 1e-50


def test_an_absolute_tolerance_spares_a_cancelled_value_the_reference(no_reference):
    nothing = sympy.sin(x) ** 2 + sympy.cos(x) ** 2 - 1
    assert np.all(abs(lambdify(x, nothing, absolute=1e-14)(np.linspace(0, 3, 50))) <= 1e-14)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: lambdify(x, x + y), "y"),
        (lambda: lambdify(x, "x + 1"), "never evaluated"),
        (lambda: lambdify([x, x], x), "twice"),
        (lambda: lambdify({x, y}, x), "order"),
        (lambda: lambdify(x, sympy.Function("g")(x)), "g"),
        (lambda: lambdify(n, Sum(exp(j), (j, 0, n)), [{"exp": math.exp}]), "Python code"),
        (lambda: lambdify(x, x, digits=0), "digits"),
        (lambda: difference([1, 2], [1, 2, 3]), "broadcast"),
        (lambda: difference("1", 2), "numbers"),
        (lambda: difference(None, 2), "number"),
    ],
)
def test_bad_input_is_explained(make, message):
    with pytest.raises(NumericError, match=message):
        make()


def test_a_function_pickles_and_outlives_its_neighbours():
    copy = pickle.loads(pickle.dumps(lambdify([x, y], (x * y, exp(x)))))
    assert twice(copy, 0, 3) == (0, 1)
    twice(lambdify(x, x + 5), 1)
    gc.collect()
    assert copy(0, 4) == (0, 1)


def test_calls_leak_no_references():
    pair, t, number = lambdify([x, y], (x + y, log(x))), np.arange(20.0), 1e300

    def calls():
        return pair(t + 1, t), pair(t, number), pair(number, 2), pair(t, t[::-1]), pair(t + 1, y=t)

    calls(), calls()
    before = [sys.getrefcount(held) for held in (pair, t, number)]
    results = calls()
    assert [sys.getrefcount(held) for held in (pair, t, number)] == before
    assert sys.getrefcount(results[0][0]) <= 3


def test_threads_may_share_a_function_from_its_first_call():
    function, t = lambdify(x, log(x) / (x - 1)), 1 + np.arange(1, 5000) * 2.0**-40
    with ThreadPoolExecutor(4) as pool:
        for result in pool.map(function, [t] * 8):
            close(result, np.log1p(t - 1) / (t - 1))


def test_the_gil_is_released_during_an_array_call():
    function, t = lambdify(x, sympy.loggamma(x + 3)), np.linspace(1, 2, 10**5)
    twice(function, t)
    go, ran = threading.Event(), []
    thread = threading.Thread(target=lambda: (go.wait(), ran.append(True)))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # so that the other thread runs only if it is let
    try:
        thread.start()
        go.set()
        assert any(function(t) is None or ran for _ in range(5000))
    finally:
        sys.setswitchinterval(interval)
        thread.join()


def test_a_function_maps_over_a_dask_cluster():
    import dask.array
    from distributed import Client

    softplus, t = lambdify(x, log(1 + exp(x))), np.linspace(-800, 800, 4000)
    with Client(n_workers=1, threads_per_worker=2, dashboard_address=None, host="127.0.0.1"):
        result = dask.array.from_array(t, chunks=1000).map_blocks(softplus, dtype=float).compute()
    assert_allclose(result, np.logaddexp(0, t), rtol=1e-12, atol=1e-320)


def test_long_and_deep_formulas_compile(no_reference):
    nested, expected = x, 0.5
    for i in range(2, 120):
        nested, expected = (nested + i) * y, (expected + i) * 0.25
    close(lambdify([x, y], nested)(0.5, 0.25), expected)
    steps = Piecewise(*((i * x, x < i) for i in range(1, 40)), (0, True))
    t = np.arange(0.5, 42)
    close(lambdify(x, steps)(t), np.ceil(t) * t * (t < 39))
