"""What may be called refuted or tested, and the second opinion on proofs."""

import pytest

import derive
from derive.proof.claims.claim import claims_in
from derive.proof.reading import read_sides
from derive.proof.refutation import second_opinion

TRUE = [
    ("Sum(k^2, (k, 1, n))", "n*(n + 1)*(2n + 1)/6", "n positive integer"),
    ("Sum(k*p*(1-p)^(k-1), (k, 1, oo))", "1/p", "0 < p < 1"),
    ("Sum(cos(k*x)/k^2, (k, 1, oo))", "pi^2/6 - pi*x/2 + x^2/4", "0 <= x <= 2pi"),
    ("Integral(x^(a-1)*exp(-b*x), (x, 0, oo))", "gamma(a)/b^a", "a > 0, b > 0"),
    ("Integral(x^n, (x, -1, 1))", "(1 + (-1)^n)/(n + 1)", "n nonnegative integer"),
    ("Integral(x*y, (x, 0, y), (y, 0, t))", "t^4/8", "t > 0"),
    ("Limit((1 + x/n)^n, n, oo)", "exp(x)", ""),
    ("Limit(Sum(1/k, (k, n + 1, 2*n)), n, oo)", "log(2)", ""),
    (
        "Derivative(Sum((x[i] - m)^2, (i, 1, n)), m)",
        "2*Sum(m - x[i], (i, 1, n))",
        "n integer, n > 0",
    ),
]


def opinion(left, right, assume):
    sides, facts = read_sides([left, right], assume)
    return second_opinion(claims_in(sides)[0], facts)


@pytest.mark.parametrize(("left", "right", "assume"), TRUE)
def test_the_second_opinion_objects_to_a_doubled_side_and_not_to_the_truth(left, right, assume):
    assert opinion(left, right, assume) is None
    assert opinion(left, f"2*({right})", assume).status in ("refuted", "undecided")


@pytest.mark.parametrize(
    "claim",
    [
        "Sum((-1)^floor(sqrt(k))/k, (k, 1, oo)) < 0",
        "Limit(erf(LambertW(x) - 10^4), x, oo) = 1",
        "Limit(Sum(erfc(k - 300), (k, 1, n))/n, n, oo) = 0",
        "Sum(KroneckerDelta(Mod(k, 997), 0)/2^(k/997), (k, 1, oo)) = 1",
        "Sum(1 + 3*(-1)^k, (k, 1, oo)) = oo",
        "atan(Sum(1 + 3*(-1)^k, (k, 1, oo))) = pi/2",
        "Limit(sin(pi*n), n, oo) = 0",
        "sign(Abs(acos(1 - exp(-900)))) = 1",
    ],
)
def test_a_true_claim_that_misleads_estimates_is_not_refuted(claim):
    assert derive.verify(claim).status != "refuted"


@pytest.mark.parametrize(
    "claim",
    [
        "Sum(1/(k^3 + k + 1), (k, 1, oo)) = 1/2",
        "Sum(KroneckerDelta(Mod(k, 97), 0)/2^(k/97), (k, 1, oo)) = 2",
        "Integral(exp(-x^3 - x)/sqrt(x), (x, 0, oo)) = 1",
        "Integral(sin(x), (x, 0, oo)) = 1",
        "Limit(sin(1/x), x, 0) = 0",
        "Limit((-1)^n*n/(n + 1), n, oo) = 1",
    ],
)
def test_a_false_claim_with_no_closed_form_is_refuted_by_bounds(claim):
    assert derive.verify(claim).status == "refuted"


def test_an_estimate_that_disagrees_says_where_and_refutes_nothing():
    verdict = derive.verify("Limit(Sum(1/(1 + exp(300 - k)), (k, 1, n))/n + a, n, oo) = 1 + a")

    assert verdict.status == "undecided"
    assert "appears to fail" in verdict.reason
    assert "at a = " in verdict.reason


def test_an_inequality_is_not_tested_where_a_side_is_not_real():
    verdict = derive.verify("log(x) <= x - 1")

    assert verdict.status == "undecided"
    assert "not real" in verdict.reason
