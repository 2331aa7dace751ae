"""Sums over data, against exact rational arithmetic and mpmath."""

import math
from fractions import Fraction

import mpmath
import numpy as np
import pandas as pd
import pytest
import sympy
from numpy.testing import assert_allclose, assert_array_equal
from sympy import IndexedBase, Piecewise, Sum, exp, log

from numeric import NumericError, lambdify
from numeric.compiler.data import passes
from numeric.compiler.data.block import ROWS
from numeric.compiler.data.loop import PIECE
from numeric.compiler.data.weights import Weights

X, x, y, g, a, b = map(IndexedBase, "Xxygab")
i, j, k, n, p = sympy.symbols("i j k n p", integer=True)
mu = sympy.Symbol("mu")
EACH = (i, 0, n - 1)
random = np.random.default_rng(0)
pytestmark = pytest.mark.usefixtures("no_reference")
moments = lambdify([x, n, mu], [Sum(x[i] - mu, EACH), Sum((x[i] - mu) ** 2, EACH) / 2])


def close(found, expected):
    assert_allclose(np.array(found, float), np.array(expected, float), rtol=1e-12, atol=0)


def exact_moments(values, centre):
    gaps = [Fraction(v) - Fraction(centre) for v in np.asarray(values).tolist()]
    return [sum(gaps), sum(gap**2 for gap in gaps) / 2]


def logistic(design, outcomes, coefficients):
    """The value, gradient and Hessian, in mpmath."""
    with mpmath.workdps(60):
        rows, size = [[*map(mpmath.mpf, row)] for row in design.tolist()], len(coefficients)
        etas = [mpmath.fdot(row, coefficients.tolist()) for row in rows]
        cases = [(r, int(v), e, 1 / (1 + mpmath.exp(-e))) for r, v, e in zip(rows, outcomes, etas)]
        return [
            sum(mpmath.log(q if v else 1 - q) for _, v, _, q in cases),
            *(sum(r[s] * (v - q) for r, v, _, q in cases) for s in range(size)),
            *(
                sum(r[s] * r[t] * q * (q - 1) for r, _, _, q in cases)
                for s in range(size)
                for t in range(size)
            ),
        ]


@pytest.mark.parametrize("size", [0, 1, 7, 33, ROWS, ROWS + 1, 3 * ROWS - 1])
def test_a_sum_that_cancels_is_right_at_any_length(size):
    values = random.normal(size=size)
    centre = values.mean() + 1e-9 if size else 0.5
    close(moments(values, size, centre), exact_moments(values, centre))


@pytest.mark.parametrize("kind", ["f8", "f4", "i8", "i4", "i1", "u2", "?", ">f8"])
def test_data_of_any_type_and_layout_are_read(kind):
    values = random.uniform(0, 100, 300).astype(kind)
    for view in (values, values[::-3], pd.Series(values.tolist()), values.tolist()):
        close(moments(view, len(view), 0.25), exact_moments(view, 0.25))


def test_whole_numbers_that_cancel_give_exactly_zero():
    assert moments(np.arange(1001), 1001, 500)[0] == 0


def test_a_regression_on_a_design_matrix_has_its_value_gradient_and_hessian():
    term = y[i] * (eta := Sum(X[i, k] * b[k], (k, 0, p - 1))) - log(1 + exp(eta))
    score = [term.diff(b[s]) for s in range(3)]
    terms = [term, *score, *(d.diff(b[t]) for d in score for t in range(3))]
    formulas = [Sum(t, EACH) for t in terms]
    design, outcomes, at = random.normal(size=(400, 3)), random.integers(0, 2, 400), np.zeros(3)
    function = lambdify([b, X, y, n, p], formulas)
    for _ in range(7):  # Newton's method, so that the gradient comes to cancel
        found = function(at, design, outcomes, 400, 3)
        close(found, expected := logistic(design, outcomes, at))
        at, last = at - np.linalg.solve(np.reshape(found[4:], (3, 3)), found[1:4]), at
    values, errors = lambdify([b, X, y, n, p], formulas, bounds=True)(
        last, design, outcomes, 400, 3
    )
    assert all(abs(v - exact) <= e < 1e-11 for v, exact, e in zip(values, expected, errors))


def test_groups_lags_the_row_number_and_a_mean_within_a_sum():
    values, groups, levels = random.integers(-9, 9, 500), random.integers(0, 4, 500), [1, 5, 2, 7]
    mean = Sum(x[j], (j, 0, n - 1)) / n
    formulas = [
        Sum((x[i] - a[g[i]]) ** 2, EACH),
        Sum(x[i] * x[i - 1], (i, 1, n - 1)),
        Sum(i * x[i], EACH) + x[-1],
        Sum((x[i] - mean) ** 2, EACH) / (n - 1),
        Sum(Sum(x[j], (j, 0, i)) ** 2, EACH),
        Sum(Piecewise((log(x[i]), x[i] > 0), (0, True)), EACH),
    ]
    expected = [
        ((values - np.array(levels)[groups]) ** 2).sum(),
        values[1:] @ values[:-1],
        np.arange(500) @ values + values[-1],
        values.var(ddof=1),
        (values.cumsum() ** 2).sum(),
        math.log(math.prod(values[values > 0].tolist())),
    ]
    close(lambdify([x, a, g, n], formulas)(values, levels, groups, 500), expected)


def test_matrices_are_summed_along_either_axis_and_the_diagonal():
    square = random.integers(1, 9, (150, 150))
    formulas = [Sum(X[i, i], EACH), Sum(X[i, k] * X[k, i], (k, 0, n - 1), EACH), Sum(X[j, i], EACH)]
    found = lambdify([X, n, j], formulas)(square, 150, [0, 5])
    close(found, [[square.trace()] * 2, [(square @ square).trace()] * 2, square[[0, 5]].sum(1)])


def test_threads_share_the_rows(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    monkeypatch.setattr(passes, "THREADS_FROM", 1)
    values = random.normal(size=20001)
    close(moments(values, 20001, values.mean() + 1e-7), exact_moments(values, values.mean() + 1e-7))


def test_a_row_out_of_range_spoils_only_the_sums_that_read_it():
    function = lambdify([x, y, n], (Sum(log(x[i]), EACH), Sum(y[i], EACH)))
    values = np.ones(1000)
    for odd, expected in [(1e300, math.log(1e300)), (math.nan, math.nan), (-1, math.nan)]:
        values[700] = odd
        close(function(values, np.ones(1000), 1000), [expected, 1000])


def test_entries_with_literal_indices_are_taken_as_numpy_takes_them():
    assert_array_equal(lambdify(X, X[0] * X[-1])([[1, 2], [0, 0], [3, 4]]), [3, 8])
    with pytest.raises(NumericError, match="1 index"):
        moments(np.ones((3, 2)), 3, 0)


def test_a_power_of_zero_does_not_hide_a_nan():
    function = lambdify([mu, n], Sum(0**j * mu, (j, 1, n)))
    assert math.isnan(function(math.nan, 3))


LIKELIHOODS = {
    "logit": lambda eta: y[i] * log(q := 1 / (1 + exp(-eta))) + (1 - y[i]) * log(1 - q),
    "probit": lambda eta: y[i] * log(q := (1 + sympy.erf(eta)) / 2) + (1 - y[i]) * log(1 - q),
    "poisson": lambda eta: y[i] * eta - exp(eta) - sympy.loggamma(y[i] + 1),
    "gamma": lambda eta: (
        b[1] * (log(b[1] * (y[i] + 1)) - b[0] - (y[i] + 1) * exp(-b[0])) - sympy.loggamma(b[1])
    ),
}


@pytest.mark.parametrize(
    "name",
    [
        *list(LIKELIHOODS)[:1],
        *(pytest.param(x, marks=pytest.mark.sweep) for x in list(LIKELIHOODS)[1:]),
    ],
)
def test_a_score_at_its_root_stays_in_the_quick_tiers(name, monkeypatch):
    monkeypatch.setattr(Weights, "second_tier", None)
    term = LIKELIHOODS[name](b[0] + b[1] * x[i])
    terms = [term.diff(b[s]) for s in range(2)]
    terms += [d.diff(b[t]) for d in terms for t in range(2)]
    function = lambdify([b, x, y, n], [Sum(t, EACH) for t in terms])
    xs, ys, at = (
        np.sin(np.arange(40)),
        np.arange(40) % 2,
        np.array([0.3, 5 if name == "gamma" else 0]),
    )
    for _ in range(8):
        found = function(last := at, xs, ys, 40)
        at = at - np.linalg.solve(np.reshape(found[2:], (2, 2)), found[:2])
    exact = sympy.lambdify([b[0], b[1], x[i], y[i]], terms, "mpmath")
    with mpmath.workdps(60):
        rows = [exact(*map(mpmath.mpf, (*last, u, int(v)))) for u, v in zip(xs, ys)]
        close(found, [*map(mpmath.fsum, zip(*rows))])
    assert max(map(abs, found[:2])) < 1e-12


def test_what_cancels_in_a_term_must_still_be_a_number():
    odds = exp(x[i])
    term = (y[i] + y[i] * odds) / (1 + odds) + odds / (1 + odds) - y[i] + (odds**2 - 1) / (odds - 1)
    function = lambdify([x, y, n], Sum(term, EACH))
    close(function([1, 200], [2, 3], 2), math.e / (1 + math.e) + math.e + 3 + math.exp(200))
    assert math.isnan(function([1, 2], [2, math.nan], 2))
    assert math.isnan(function([1, 0], [2, 3], 2))


def test_a_sum_that_cancels_a_little_is_found_again_for_some_rows_only(monkeypatch):
    values = random.integers(-(2**40), 2**40, 4 * PIECE) / 2**40
    opened, reopen = [], passes.Summation.reopen

    def watched(self, *args):
        found = reopen(self, *args)
        opened.append(sum(word < 0 for word in self._subtotals[3::4]))
        return found

    monkeypatch.setattr(passes.Summation, "reopen", watched)
    total = math.fsum(values)
    centre = (total - 6) / len(values)
    close(moments(values, len(values), centre)[0], Fraction(total) - len(values) * Fraction(centre))
    assert 0 < opened[0] < 4


def test_data_that_change_between_calls_are_read_afresh():
    for kind in ("f8", "u2"):
        values = np.arange(6).astype(kind)
        assert moments(values, 6, 0.0)[0] == 15
        values[0] = 7
        assert moments(values, 6, 0.0)[0] == 22
        assert moments(values[::2], 3, 0.0)[0] == 13
        assert moments(values, 3, 0.0)[0] == 10


@pytest.mark.sweep
def test_a_row_far_in_the_tail_of_a_probit_model_stays_in_machine_code():
    term = LIKELIHOODS["probit"](mu * x[i])
    terms, rows = [term, term.diff(mu), term.diff(mu, 2)], [(1, 1), (13, 0), (-30, 1), (30, 1)]
    found = lambdify([mu, x, y], [Sum(t, (i, 0, 3)) for t in terms])(1.0, *zip(*rows))
    exact = sympy.lambdify([mu, x[i], y[i]], terms, "mpmath")
    with mpmath.workdps(900):
        close(found, [*map(mpmath.fsum, zip(*(exact(*map(mpmath.mpf, (1, *r))) for r in rows)))])
