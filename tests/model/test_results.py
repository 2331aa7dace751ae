"""What a result offers beside its verdict."""

import math

import numpy as np
import pytest

from derive import InputError, Model, load

nan = math.nan


@pytest.mark.parametrize(
    ("assume", "formula", "arguments", "expected"),
    [
        ("0 < p < 1", "1/p", [[0.5, 0, 1, 2]], [2, nan, nan, nan]),
        ("n positive integer", "n^2", [[2, 2.5, 0]], [4, nan, nan]),
        ("0 < a, 0 < b, 2a + 4b = 1", "a + 4b", [[0.25, 0.75]], [0.75, nan]),
        ("0 < x < y < 1", "2x", [[0.25, -1, 2]], [0.5, nan, nan]),
        ("x != 0, x < y", "x + y", [[1, 0, 3], 2], [3, nan, nan]),
        ("n positive integer, x[i] > 0", "Sum(x[i], (i, 1, n))", [2, [1, 2]], 3),
        ("n positive integer, x[i] > 0", "Sum(x[i], (i, 1, n))", [2, [1, -2]], nan),
        ("x > 0", "Matrix([[x], [1]])", [-1], [[nan], [nan]]),
    ],
)
def test_a_function_is_nan_outside_the_assumptions(assume, formula, arguments, expected):
    function = Model("Range", assume).derive("result", formula).function

    np.testing.assert_array_equal(function(*arguments), expected)


def test_a_function_is_nan_where_a_condition_fails():
    result = Model("Ratio").derive("ratio", "(1 - r^2)/(1 - r)").factor()

    np.testing.assert_array_equal(result.function([2, 1]), [3, nan])


def test_more_tanks_cannot_be_seen_than_there_are():
    variance = load("german-tank")["variance_maximum"].function

    assert math.isnan(variance(N=3, k=10))
    assert variance(N=3, k=2) == pytest.approx(2 / 9)  # the maximum is 2 once, and 3 twice


def test_each_side_of_an_equation_is_put_in_closed_form():
    model = Model("Moments", assume="r > 0, m > 0")
    model.variable("T", density="r exp(-r t)", support="t > 0")

    estimate = model.derive("moments", "E[T] = m").closed_form().solve_for("r")

    assert (estimate.formula, estimate.verdict.status) == ("r = 1/m", "proved")


def test_an_equation_of_matrices_is_not_solved_as_one_of_numbers():
    equation = Model("System").derive("system", "Matrix([[x], [y]]) = Matrix([[1], [2]])")

    with pytest.raises(InputError, match="not matrices"):
        equation.solve_for("x")


def test_a_timeout_covers_the_enumeration_of_outcomes():
    model, names = Model("Dice"), [f"D{i}" for i in range(6)]
    model.variable(", ".join(names), weights=dict.fromkeys(range(1, 7), "1/6"))

    assert "time ran out" in model.verify(f"E[{'*'.join(names)}]", "(7/2)^6", timeout=0.01).reason
    with pytest.raises(InputError, match="timeout"):
        model.verify("1 = 1", timeout=0)


def test_too_many_dice_are_refused():
    with pytest.raises(InputError, match="from 1 to 14"):
        load("shaved-dice", dice=20)
