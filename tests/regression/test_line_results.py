"""What `show` derives from a model in one line, against textbook formulas and enumeration."""

from functools import cache

import numpy as np
import pytest
import sympy
from scipy.special import expit

import derive
from derive.theory.likelihood import logarithms

load = cache(derive.load)
RATE, POISSON = "y[i] ~ Poisson(r*t[i])", "x[i] ~ Poisson(mu)"
NORMAL, GAMMA = "x[i] ~ Normal(mean=mu, sd=s)", "x[i] ~ Gamma(shape=a, rate=b)"
LOGISTIC = "y[i] ~ Bernoulli(expit(Sum(x[i, k]*beta[k], (k, 1, p))))"
DATA = {"x": np.array([1.0, 4, 2, 5]), "n": 4}


def value(result, **point):
    return result.function(*(point[x.name] for x in result.symbols))


@pytest.mark.parametrize(
    ("line", "name", "point", "expected"),
    [
        (RATE, "score_r", {"r": 0.5, "n": 3, "t": [1, 2, 4], "y": [1, 0, 5]}, 6 / 0.5 - 7),
        (RATE, "estimate_r", {"n": 3, "t": [1, 2, 4], "y": [1, 0, 5]}, 6 / 7),
        (POISSON, "score_test", DATA | {"mu_0": 2}, 2),
        (POISSON, "wald_test", DATA | {"mu_0": 2}, 4 / 3),
        (POISSON, "lr_test", DATA | {"mu_0": 2}, 8 * (3 * np.log(1.5) - 1)),
        (NORMAL, "estimate_s", DATA, DATA["x"].std()),
        (NORMAL, "cramer_rao_s", {"n": 4, "s": 3}, 9 / 8),
        (GAMMA, "profile_b", DATA | {"a": 6}, 2),
        (GAMMA, "information", {"n": 4, "a": 1, "b": 2}, [[4 * np.pi**2 / 6, -2], [-2, 1]]),
    ],
)
def test_a_result_is_the_textbook_one(line, name, point, expected):
    result = load(line)[name]

    assert result.verdict.status == "proved"
    assert value(result, **point) == pytest.approx(np.array(expected))


def test_a_matrix_of_covariates_gives_the_entries_of_the_score_and_the_information():
    x, y, beta = np.array([[1, 0.5], [1, -1], [1, 2]]), np.array([1, 0, 0]), np.array([0.2, -0.4])
    point, mean = {"x": x, "y": y, "beta": beta, "n": 3, "p": 2, "j": 2, "l": 1}, expit(x @ beta)

    assert value(load(LOGISTIC)["score_beta"], **point) == pytest.approx((y - mean) @ x[:, 1])
    information = value(load(LOGISTIC)["observed_information"], **point)
    assert information == pytest.approx(mean * (1 - mean) @ x[:, 1])
    assert load(LOGISTIC)["irls_beta"].verdict.status == "proved"


def test_censored_rows_count_by_their_survival():
    model = load("t[i] ~ Weibull(shape=k, scale=s)", status="d")
    t, d = np.array([1.0, 2, 4]), np.array([1, 0, 1])
    point, z = {"k": 1.5, "s": 2, "n": 3, "t": t, "d": d}, (t / 2) ** 1.5

    assert value(model["loglik"], **point) == pytest.approx(d @ np.log(1.5 * z / t) - z.sum())
    assert value(model["score_s"], **point) == pytest.approx(0.75 * (z - d).sum())
    assert value(model["profile_s"], **point) == pytest.approx(((t**1.5).sum() / 2) ** (2 / 3))


def test_levels_count_from_one_in_a_results_function():
    loglik = derive.load("y[i] ~ Poisson(exp(a[g[i]]))")["loglik"].function

    assert loglik(a=[0, 1], g=[1, 2, 2], n=3, y=[0, 0, 1]) == pytest.approx(-2 * np.e)


def test_a_fit_derives_no_results_until_they_are_asked_for():
    model = derive.load("y[i] ~ Poisson(exp(a + b*x[i]))")
    derive.fit(model, {"y": [1, 0, 4], "x": [0, 1, 2]})
    assert not model._results

    assert "score_b" in model
    assert "observed_information" not in model._results
    assert model.parameters == ("a", "b")


def test_a_wrong_derivative_is_not_proved(monkeypatch):
    right = logarithms.derivative
    monkeypatch.setattr(logarithms, "derivative", lambda f, x: right(f, x) + sympy.Rational(1, 9))

    assert derive.load("y[i] ~ Poisson(exp(a + b*x[i]))")["score_a"].verdict.status == "undecided"


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("line", "options"),
    [
        ("y[i] ~ Normal(mean=a + b*x[i], sd=s)", {}),
        ("y[i] ~ Binomial(n[i], Phi(a + b*x[i]))", {}),
        ("y[i] ~ NegativeBinomial(size=k, mean=exp(b[0] + b[1]*x[i]))", {}),
        ("v[i] ~ Normal(mean=V*c[i]/(K + c[i]), sd=s)", {"assume": "K > 0, c[i] > 0"}),
        ("t[i] ~ Weibull(shape=k, scale=exp(a[arm[i]]))", {"status": "d"}),
        ("t[i] ~ LogNormal(meanlog=a + b*x[i], sdlog=s)", {"status": "d"}),
        ("y[i] ~ Poisson(m)", {"truncated": "y[i] > 0"}),
        ("X ~ Pareto(shape=a, scale=m)", {}),
    ],
)
def test_every_step_is_proved(line, options):
    model = derive.load(line, **options)

    assert {result.verdict.status for result in model.results.values()} == {"proved"}
