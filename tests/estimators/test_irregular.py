"""Likelihoods for which the usual formulas would give a wrong number."""

import math

import pytest

import derive
from derive import InputError, Model


@pytest.mark.parametrize(
    ("assume", "options"),
    [
        ("m > 0, X ~ Normal(mean=m, sd=1)", {}),  # the estimate is Max(xbar, 0)
        ("X ~ Exponential(scale=m)", {"truncated": "x[i] > 1"}),
    ],
)
def test_the_bias_is_not_that_of_another_estimator_or_sample(assume, options):
    model = Model("Sample", assume)
    derive.maximum_likelihood(model, "X", **options)

    assert "estimate_m" in model and "bias_m" not in model


@pytest.mark.parametrize(
    ("assume", "law", "message"),
    [
        ("m + q = 1, 0 < m < 1", {"pmf": "m*q^x", "support": "x >= 0"}, "cannot keep to"),
        ("r = 1 - m, q = r, 0 < m < 1", {"pmf": "m*q^x", "support": "x >= 0"}, "cannot keep to"),
        ("m real", {"density": "exp(-sqrt((x - m)^2))/2"}, "kink"),
        ("m >= 5", {"density": "1/m", "support": "0 < x < m"}, "no other bound"),
    ],
)
def test_a_likelihood_that_calculus_would_get_wrong_is_refused(assume, law, message):
    model = Model("Sample", assume)
    model.variable("X", **law)

    with pytest.raises(InputError, match=message):
        derive.maximum_likelihood(model, "X", parameters="m")


def test_an_end_of_the_support_may_not_enter_a_predictor():
    with pytest.raises(InputError, match="ends at s"):
        derive.load("y[i] ~ Pareto(shape=exp(s*x[i]), scale=s)")


@pytest.mark.parametrize(
    ("line", "assume", "message"),
    [
        ("y[i] ~ Uniform(0, t)", "t < 3", "< 3"),
        ("y[i] ~ Normal(mean=m, sd=1)", "m integer", "whole"),
    ],
)
def test_an_estimate_never_breaks_an_assumption(line, assume, message):
    with pytest.raises(InputError, match=message):
        derive.fit(line, {"y": [1.5, 2.0, 4.0]}, assume=assume)


def test_the_top_of_a_range_needs_a_fixed_bottom():
    model = Model("Window", "n positive integer, t > 0")
    model.variable("M", density="2/t", support="t/2 < m < t")

    with pytest.raises(InputError, match="free of t"):
        derive.upper_end(model, maximum="M", end="t", size="n")


@pytest.mark.sweep
def test_a_survey_keeps_to_the_assumed_range():
    model = Model("Rare trait", "0 <= s <= 1/2")
    model.variable("R", weights={1: "1/4 + s/2", 0: "3/4 - s/2"})
    derive.survey(model, yes="R = 1", prevalence="s")

    fit = derive.fit(model, {"yes": 70, "no": 30})
    assert (fit.estimate["s"], fit.unbiased) == (0.5, pytest.approx(0.9))


@pytest.mark.sweep
def test_a_censored_value_is_truncated_too():
    model = Model("Lives", "T ~ Exponential(rate=r)")
    derive.incomplete_data(model, {"failed": "T = t", "censored": "T > t"}, given="T < 3")

    one, three = math.exp(-1), math.exp(-3)
    slope = (3 * three - one) / (one - three) - 3 * three / (1 - three)
    assert model["score_censored"].function(r=1, t=1) == pytest.approx(slope)


@pytest.mark.parametrize(
    ("assume", "events", "fault"),
    [
        ("X ~ Poisson(m)", ["X = x", "X = 1", "X <= 1"], "several"),
        ("Z ~ Bernoulli(w), X ~ Poisson(m)", ["(Z = 1) & (X = x)"], "none"),
        (
            "Z ~ Bernoulli(1/2), X ~ Bernoulli(w)",
            ["(X = 1) & (Z = 1)", "(X = 0) | (Z = 1)"],
            "none",
        ),
    ],
)
def test_observed_events_must_divide_the_outcomes(assume, events, fault):
    with pytest.raises(InputError, match=f"fall in {fault}"):
        derive.incomplete_data(Model("Counts", assume), dict(zip("abc", events)))


@pytest.mark.sweep
@pytest.mark.parametrize("seen", ["y[i] > c[i]", "y[i] >= c[i]", "y[i] > sqrt(2)"])
def test_counts_are_truncated_at_a_whole_number(seen):
    data = {"y": [2, 3, 4], "c": [1.5] * 3}  # less 2, these are geometric with the mean 1
    fit = derive.fit("y[i] ~ Geometric(p, start=0)", data, truncated=seen)

    assert fit.estimate["p"] == pytest.approx(0.5)


@pytest.mark.sweep
def test_an_estimate_is_nan_where_the_data_put_it_out_of_range():
    model = derive.load("y[i] ~ Normal(mean=b*x[i], sd=1)", assume="b >= 0")
    slope = model["estimate_b"].function

    assert slope(n=2, x=[1, 2], y=[2, 4]) == pytest.approx(2)
    assert math.isnan(slope(n=2, x=[1, 2], y=[-2, -4]))


def test_a_random_point_of_censoring_is_not_ignored():
    model = Model("Lives", "Z ~ Bernoulli(w), X ~ Exponential(rate=r)")

    with pytest.raises(InputError, match="as events"):
        derive.incomplete_data(model, "Min(X, 1 + Z)")


def test_the_m_step_is_nan_outside_a_range_that_the_author_narrows():
    model = Model("Pairs", "1/2 < p < 1, X ~ Binomial(2, p)")
    derive.incomplete_data(model, {"none": "X = 0", "some": "X > 0"})
    step = model["m_step"].function

    assert step(n_none=0, n_some=5, p=0.75) == pytest.approx(0.8)
    assert math.isnan(step(n_none=9, n_some=1, p=0.75))


@pytest.mark.parametrize("assume, yes", [("0 < s < 1", 22), ("1/5 <= s <= 1/2", 45)])
def test_a_survey_interval_is_the_exact_one_cut_to_the_assumed_range(assume, yes):
    model = Model("Two decks", assume)
    model.variable("R", weights={1: "1/5 + s/2", 0: "4/5 - s/2"})
    derive.survey(model, yes="R = 1", prevalence="s")
    expected = {22: (0, 0.2278393), 45: (0.3006405, 0.5)}[yes]  # 2*binom.test(yes, 100) - 2/5 in R
    interval = derive.fit(model, {"yes": yes, "no": 100 - yes}).interval["s"]
    assert interval == pytest.approx(expected, abs=1e-6)


def test_the_top_of_a_range_keeps_to_its_assumed_bounds():
    model = Model("Tanks", "k positive integer, N integer, k <= N, 70 < N < 100")
    model.variable("M", pmf="binomial(m-1, k-1)/binomial(N, k)", support="k <= m <= N")
    derive.upper_end(model, "M", "N", "k", distinct=True)
    fit = derive.fit(model, [19, 40, 42, 60])
    weights = {N: 1 / math.comb(N, 4) for N in range(71, 100)}
    mean = sum(N * w for N, w in weights.items()) / sum(weights.values())
    assert (fit.likeliest, fit.upper_bound, fit.posterior_mean) == (71, 99, pytest.approx(mean))
    with pytest.raises(InputError, match="at most 99"):
        derive.fit(model, [19, 40, 42, 160])


def test_the_best_integer_is_not_sought_past_a_bound_that_solve_is_given():
    search = derive.BestInteger(Model("Mode", "mu > 0"), "mu^k/k!", over="k", first=0)
    with pytest.raises(InputError, match="k <= 5"):
        search.solve("mode", "k <= 5")


def test_a_score_test_needs_the_other_parameters_inside_their_range():
    model = derive.load("y[i] ~ Poisson(exp(a + b*x[i]))", assume="b >= 0")
    fit = derive.fit(model, {"x": [0, 0, 1, 1], "y": [1, 2, 3, 4]})
    assert fit.score_test(a=0).statistic == pytest.approx(0.5)  # (3 - 2)^2/2
    with pytest.raises(InputError, match="another parameter"):
        fit.score_test(a=2)


def test_a_survey_keeps_to_a_symbolic_range_and_refuses_a_percentage():
    def surveyed(assume, chance):
        model = Model("Survey", assume)
        model.variable("R", weights={1: chance, 0: f"1 - ({chance})"})
        derive.survey(model, yes="R = 1", prevalence="s")
        return model["maximum_likelihood"]

    assert surveyed("0 <= s <= c, c <= 1", "1/5 + s/2").function(c=0.25, n=100, y=45) == 0.25
    with pytest.raises(InputError, match="between 0 and 1"):
        surveyed("0 <= s <= 100", "1/5 + s/200")
