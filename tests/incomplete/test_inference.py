"""What the fit of incomplete data shares with every likelihood fit."""

from math import exp, log

import numpy as np
import pytest
from scipy.stats import poisson

import derive
from derive import Model, incomplete_data

HOUSEHOLDS = {1: 32, 2: 16, 3: 6, 4: 1}


@pytest.fixture(scope="module")
def truncated():
    model = Model("Cholera", "X ~ Poisson(m)")
    incomplete_data(model, observed="X", given="X >= 1")
    return model


def test_criteria_tests_and_sandwich_match_their_closed_forms(truncated):
    fit = derive.fit(truncated, HOUSEHOLDS)
    m, x = fit.estimate["m"], np.repeat([*HOUSEHOLDS], [*HOUSEHOLDS.values()])
    height = (poisson.logpmf(x, m) - log(1 - exp(-m))).sum()

    def scores(m):
        return x / m - 1 / (1 - exp(-m))

    def information(m):
        return (x / m**2 - exp(-m) / (1 - exp(-m)) ** 2).sum()

    assert (fit.aic, fit.bic) == pytest.approx((2 - 2 * height, log(55) - 2 * height))
    assert fit.wald_test(m=2).statistic == pytest.approx((m - 2) ** 2 * information(m))
    assert fit.score_test(m=2).statistic == pytest.approx(scores(2).sum() ** 2 / information(2))
    sandwich = (scores(m) ** 2).sum() ** 0.5 / information(m)
    assert fit.sandwich_standard_error["m"] == pytest.approx(sandwich)
    unseen = fit.of("exp(-m)")
    assert unseen.estimate == pytest.approx(exp(-m))
    assert unseen.standard_error == pytest.approx(exp(-m) / information(m) ** 0.5)


def test_both_kinds_of_fit_agree_on_a_model_that_is_both(truncated):
    x = np.repeat([*HOUSEHOLDS], [*HOUSEHOLDS.values()])
    asked = {"of": "log(m)", "sandwich": True, "profile": True, "test": {"m": 2}}
    fits = [
        derive.fit(truncated, HOUSEHOLDS, **asked),
        derive.fit("x[i] ~ Poisson(m)", {"x": x}, truncated="x[i] >= 1", **asked),
    ]

    def numbers(fit):
        data = fit.as_json()
        tests = [data["test"]["statistic"], fit.wald_test(m=2).statistic]
        errors = [data["sandwich_standard_error"]["m"], data["of"]["log(m)"]["standard_error"]]
        return [data["aic"], *data["interval"]["m"], *tests, *errors, fit.score_test(m=2).statistic]

    assert numbers(fits[0]) == pytest.approx(numbers(fits[1]))
    assert all("Delta method" in str(fit) and "AIC" in str(fit) for fit in fits)


def test_a_function_may_name_the_parameter_that_a_constraint_removed():
    fit = derive.fit(derive.load("abo"), {"A": 186, "B": 38, "AB": 13, "O": 284})

    assert fit.of("r").estimate == pytest.approx(1 - sum(fit.estimate.values()))
    assert fit.of("r").standard_error == pytest.approx(fit.covariance.sum() ** 0.5)
    with pytest.raises(derive.InputError, match="z is not a free parameter"):
        fit.of("z")
