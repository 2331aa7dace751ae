from fractions import Fraction
from functools import cache
from itertools import combinations, product
from math import comb

import mpmath
import pytest
import sympy

import derive


@cache
def tanks(replacement=False):
    return derive.load("german-tank", replacement=replacement)


def exactly(result, **values):
    return result.expr.subs({sympy.Symbol(x): v for x, v in values.items()}).doit()


def moments(values):
    mean = Fraction(sum(values), len(values))
    return mean, sum((x - mean) ** 2 for x in values) / len(values)


@pytest.mark.parametrize("replacement", [False, True])
@pytest.mark.parametrize(("N", "k"), [(10, 3), (5, 1), (4, 4)])
def test_every_result_matches_enumeration(replacement, N, k):
    model, numbers = tanks(replacement), range(1, N + 1)
    maxima = [*map(max, product(numbers, repeat=k) if replacement else combinations(numbers, k))]
    estimate = {m: Fraction(str(exactly(model["unbiased_estimator"], m=m, k=k))) for m in {*maxima}}
    mean, variance = moments(maxima)
    centre, spread = moments([estimate[m] for m in maxima])

    assert centre == N
    assert (exactly(model["mean_maximum"], N=N, k=k)) == mean
    assert model["mean_maximum"].function(N, k) == pytest.approx(mean, rel=1e-12)
    assert model["variance_maximum"].function(N, k) == pytest.approx(variance, rel=1e-12)
    assert model["variance_estimator"].function(N, k) == pytest.approx(spread, rel=1e-12)
    for m in {*maxima}:
        share, below = maxima.count(m) / len(maxima), sum(x <= m for x in maxima) / len(maxima)
        assert model["pmf_maximum"].function(N, k, m) == pytest.approx(share, rel=1e-12)
        assert model["lower_tail"].function(N, k, m) == pytest.approx(below, rel=1e-12)


def test_the_pmf_is_right_where_its_binomials_overflow():
    expected = mpmath.binomial(8999, 199) / mpmath.binomial(10000, 200)

    assert tanks()["pmf_maximum"].function(10000, 200, 9000) == pytest.approx(expected, rel=1e-12)


def test_the_mean_is_worked_step_by_step_to_its_closed_form():
    result = tanks()["mean_maximum"]

    assert len(result.steps) == 4
    assert result.formula == "k*(N + 1)/(k + 1)"


def test_the_estimator_is_not_the_mean_of_the_maximum():
    verdict = tanks().verify("E[M]", "N(1 + 1/k) - 1")
    N, k = (int(verdict.counterexample[name]) for name in "Nk")

    assert verdict.status == "refuted"
    assert verdict.left == moments([*map(max, combinations(range(1, N + 1), k))])[0]


@pytest.mark.parametrize(
    ("replacement", "estimate", "bound", "posterior"),
    [(False, 74, 125, 88.5), (True, 62675701 / 842639, 126, 89.25630133476298)],
)
def test_four_serial_numbers_give_the_known_estimates(replacement, estimate, bound, posterior):
    fit = derive.fit(tanks(replacement), [19, 40, 42, 60])

    assert fit.estimate["N"] == pytest.approx(estimate, rel=1e-12)
    assert fit.upper_bound == bound
    assert fit.posterior_mean == pytest.approx(posterior, rel=1e-12)


def test_the_standard_error_with_replacement_nears_that_of_a_continuous_range():
    fit = derive.fit(tanks(True), [19, 4000, 42000, 500000])

    assert fit.standard_error["N"] == pytest.approx(625000 / (4 * 6) ** 0.5, rel=1e-5)


def test_the_bound_excludes_a_tail_of_exactly_alpha():
    assert derive.fit(tanks(), [3]).upper_bound == 59


def test_the_bound_is_exact_for_large_serial_numbers():
    m = 10**9
    bound = derive.fit(tanks(), [5, 77, m]).upper_bound

    assert comb(bound, 3) < 20 * comb(m, 3) <= comb(bound + 1, 3)


def test_an_untidy_file_gives_the_clean_result(tmp_path):
    path = tmp_path / "tanks.csv"
    path.write_text("Captured in 1943\n\nNo.;Serial;Place\n1;19;a\n2;40;b\n\n3;42;c\n4;60;d\n")

    assert derive.fit(tanks(), path).estimate == {"N": 74}


@pytest.mark.parametrize(
    ("serials", "message"),
    [([4, 9, 4], "row 3: 4 was seen already"), ([4, 0], "start at 1"), ([4, 2.5], "whole")],
)
def test_impossible_serial_numbers_are_refused(serials, message):
    with pytest.raises(derive.InputError, match=message):
        derive.fit(tanks(), serials)


def test_the_method_works_for_numbers_drawn_in_proportion_to_their_size():
    model = derive.Model("Size bias", assume="N positive integer, k positive integer")
    model.variable("M", pmf="(m^(2k) - (m-1)^(2k))/N^(2k)", support="1 <= m <= N")
    derive.upper_end(model, maximum="M", end="N", size="k", distinct=False)
    estimate = model["unbiased_estimator"].function

    assert sum(estimate(1, m) * (2 * m - 1) / 49 for m in range(1, 8)) == pytest.approx(7)


def test_bias_and_variance_of_a_biased_estimator():
    model = derive.Model("Laplace's rule", assume="n positive integer, 0 < p < 1")
    model.variable("Y", pmf="binomial(n, y)*p^y*(1-p)^(n-y)", support="0 <= y <= n")
    bias, variance = derive.bias_and_variance(model, "rule", "(Y + 1)/(n + 2)", "p")

    derive.assert_equal(bias.expr, "(1 - 2p)/(n + 2)", assume="n > 0")
    derive.assert_equal(variance.expr, "n*p*(1 - p)/(n + 2)^2", assume="n > 0")


def sample_maximum(law, maximum="Max(X[i], (i, 1, n))"):
    model = derive.Model("Sample", f"X[i] ~ {law}")
    model.define("M", maximum)
    derive.upper_end(model, maximum="M", end="theta", size="n")
    return model


def test_a_maximum_that_is_defined_from_a_sample():
    model = sample_maximum("Uniform(0, theta)")
    fit = derive.fit(model, [0.2, 1.5, 0.9, 0.4])

    assert {result.verdict.status for result in model.results.values()} == {"proved"}
    assert fit.estimate["theta"] == pytest.approx(1.5 * 5 / 4)
    assert fit.upper_bound == pytest.approx(1.5 / 0.05**0.25)


def test_the_maximum_of_a_discrete_sample():
    fit = derive.fit(sample_maximum("DiscreteUniform(1, theta)"), [2, 15, 9, 4])

    assert fit.estimate["theta"] == pytest.approx((15**5 - 14**5) / (15**4 - 14**4))


@pytest.mark.parametrize(
    ("law", "maximum", "message"),
    [
        ("Uniform(0, theta)", "Min(X[i], (i, 1, n))", "Define M as Max"),
        ("Uniform(0, theta)", "Max(X[i], (i, 1, 2*n))", "Define M as Max"),
        ("Exponential(rate=theta)", "Max(X[i], (i, 1, n))", "ends at oo, not theta"),
    ],
)
def test_another_statistic_is_not_taken_for_the_maximum(law, maximum, message):
    with pytest.raises(derive.InputError, match=message):
        sample_maximum(law, maximum)


def test_the_end_of_a_continuous_uniform():
    model = derive.Model("Uniform", "theta > 0, n positive integer")
    model.variable("M", density="n*m^(n - 1)/theta^n", support="0 < m < theta")
    derive.upper_end(model, maximum="M", end="theta", size="n")
    fit = derive.fit(model, [0.2, 1.5, 0.9, 0.4])

    assert {result.verdict.status for result in model.results.values()} == {"proved"}
    assert model["variance_estimator"].function(n=4, theta=2) == pytest.approx(4 / 24)
    assert fit.estimate["theta"] == pytest.approx(1.5 * 5 / 4)
    assert fit.upper_bound == pytest.approx(1.5 / 0.05**0.25)
    assert fit.posterior_mean == pytest.approx(1.5 * 3 / 2)
