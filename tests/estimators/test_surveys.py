from functools import cache
from math import comb, log

import pytest

import derive


@cache
def design(name="coins"):
    return derive.load("randomised-response", design=name)


def pmf(n, y, chance):
    return comb(n, y) * chance**y * (1 - chance) ** (n - y)


@pytest.mark.parametrize(
    ("name", "variance", "odds"),
    [("coins", 24 / 25, 3), ("warner", 609 / 400, 7 / 3), ("unrelated", 8151 / 19600, 31 / 3)],
)
def test_each_design_has_its_known_variance_and_privacy(name, variance, odds):
    model = design(name)

    assert model["variance_estimator"].function(1, 0.3) == pytest.approx(variance, rel=1e-12)
    assert float(model["privacy"].expr) == pytest.approx(log(odds), rel=1e-12)
    assert model["bias_estimator"].expr == 0


def test_clipping_biases_the_estimate():
    assert design()["mean_maximum_likelihood"].function(10, 0.3) == pytest.approx(0.325623808)


def test_the_sample_size_is_the_least_that_is_enough():
    n = design()["sample_size"].function(0.013, 0.3)

    assert 0.96 / n <= 0.013**2 < 0.96 / (n - 1)


def test_the_interval_ends_where_each_tail_is_two_and_a_half_percent():
    fit = derive.fit(design(), {"Yes": 90, "No": 110})
    low, high = (1 / 4 + end / 2 for end in fit.interval["pi"])

    assert fit.estimate["pi"] == pytest.approx(0.4)
    assert fit.standard_error["pi"] == pytest.approx((4 * 0.45 * 0.55 / 200) ** 0.5)
    assert sum(pmf(200, y, low) for y in range(90, 201)) == pytest.approx(0.025)
    assert sum(pmf(200, y, high) for y in range(91)) == pytest.approx(0.025)


def test_a_mirrored_design_gives_the_mirrored_interval():
    answers = ["yes"] * 45 + ["no"] * 55
    low, high = derive.fit(design("warner"), answers).interval["pi"]
    mirrored = derive.load("randomised-response", design="warner", t="3/10")

    assert derive.fit(mirrored, answers).interval["pi"] == pytest.approx((1 - high, 1 - low))


def test_too_few_yeses_give_zero_and_no_standard_error():
    fit = derive.fit(design(), [0] * 9 + [1])

    assert (fit.estimate, fit.standard_error) == ({"pi": 0}, {"pi": None})
    assert fit.unbiased == pytest.approx(-0.3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"design": "warner", "t": "1/2"}, "identifies nothing"),
        ({"design": "warner", "t": "3/2"}, r"\[0, 1\]"),
        ({"design": "forced", "t": "0.9"}, "at most 1"),
        ({"design": "warnre"}, "warner"),
    ],
)
def test_an_impossible_design_is_refused(options, message):
    with pytest.raises(derive.InputError, match=message):
        derive.load("randomised-response", **options)


def test_the_method_works_on_a_tree_of_ones_own():
    model = derive.Model("Two decks", assume="0 <= share <= 1")
    model.variable("T", weights={1: "share", 0: "1 - share"})
    model.variable("Red", weights={1: "1/5 + T/2", 0: "4/5 - T/2"})
    derive.survey(model, yes="Red = 1", prevalence="share")

    assert derive.fit(model, {"yes": 45, "no": 55}).estimate["share"] == pytest.approx(0.5)
    assert float(model["privacy"].expr) == pytest.approx(log(3.5))


def test_a_survey_leaves_the_names_of_the_model_alone():
    model = derive.Model("Warner", "0 <= lambda <= 1")
    model.variable("Y", weights={1: "lambda", 0: "1 - lambda"})
    model.variable("n", weights={1: "7/10", 0: "3/10"})
    derive.survey(model, yes="Y = n", prevalence="lambda")

    assert derive.fit(model, {"yes": 40, "no": 60}).estimate["lambda"] == pytest.approx(0.25)
