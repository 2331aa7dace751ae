"""Strict inequalities that fail only where their sides meet, and claims that fail on some data."""

import pytest
from sympy import E, log, pi, sqrt

from derive import verify


@pytest.mark.parametrize(
    ("claim", "assume", "point"),
    [
        ("log(x) < x/E", "x > 0", {"x": E}),
        ("x*log(x) > -1/E", "x > 0", {"x": 1 / E}),
        ("(x^2 - 2)^2 > 0", "x > 0", {"x": sqrt(2)}),
        ("exp(x) != 3", "", {"x": log(3)}),
        ("(x - E)^2 + (y - pi)^2 > 0", "", {"x": E, "y": pi}),
    ],
)
def test_a_strict_inequality_is_refuted_where_its_sides_meet(claim, assume, point):
    assert verify(claim, assume=assume).counterexample == point


def test_a_meeting_point_with_no_closed_form_denies_tested():
    verdict = verify("cos(x) != x")

    assert verdict.status == "undecided" and "seem to be equal" in verdict.reason


@pytest.mark.parametrize(
    ("claim", "assume"),
    [
        ("gamma(x) > 0.8856", "x > 0"),  # the minimum is 0.885603
        ("besselj(0, x) < 1", "x > 0"),  # the sides meet only in the limit
        ("besselj(0, x - E) < 1", "x != E"),
    ],
)
def test_a_near_miss_is_still_tested(claim, assume):
    assert verify(claim, assume=assume).status == "tested"


def test_data_are_tried_with_every_entry_negative():
    claim = "sqrt(Product(x[i], (i, 1, n))) = Product(sqrt(x[i]), (i, 1, n))"

    assert verify(claim, assume="n nonnegative integer").status == "refuted"
