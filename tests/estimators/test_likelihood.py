from functools import cache

import numpy as np
import pytest

import derive
from derive.report import render


@cache
def family(name):
    return derive.load("normal-mle", family=name)


@pytest.mark.parametrize(
    ("name", "result", "textbook"),
    [
        ("normal", "estimate_mu", "xbar"),
        ("normal", "estimate_v", "S_xx/n"),
        ("normal", "information", "Matrix([[n/v, 0], [0, n/(2v^2)]])"),
        ("normal", "bias_v", "-v/n"),
        ("poisson", "information", "n/mu"),
        ("poisson", "bias_mu", "0"),
        ("exponential", "estimate_r", "1/xbar"),
        ("exponential", "bias_r", "r/(n - 1)"),
        ("binomial", "estimate_p", "xbar/m"),
        ("binomial", "information", "n*m/(p*(1 - p))"),
    ],
)
def test_the_results_are_the_textbook_ones(name, result, textbook):
    derived = family(name)[result]

    derive.assert_equal(derived.expr, textbook)
    assert derived.verdict.status in ("proved", "cited")


def test_the_log_likelihood_is_the_sum_of_the_log_densities():
    x, mu, v = np.array([1.5, -0.25, 4.0]), 0.7, 2.0
    ell = family("normal")["log_likelihood"].function
    direct = np.log(np.exp(-((x - mu) ** 2) / (2 * v)) / np.sqrt(2 * np.pi * v)).sum()

    assert ell(S_xx=3 * x.var(), mu=mu, n=3, v=v, xbar=x.mean()) == pytest.approx(direct)


def test_a_fit_gives_the_mean_and_the_variance_with_their_errors():
    x = np.array([4.1, 5.3, 3.8, 6.0, 5.5])
    fit = derive.fit(family("normal"), x)

    assert fit.estimate == pytest.approx({"mu": x.mean(), "v": x.var()})
    assert fit.standard_error == pytest.approx({"mu": x.std() / 5**0.5, "v": x.var() * 0.4**0.5})


def test_a_fit_on_the_edge_has_no_standard_error():
    assert derive.fit(family("poisson"), [0, 0, 0]).standard_error == {"mu": None}


def test_a_value_outside_the_support_is_refused_by_its_row():
    with pytest.raises(derive.InputError, match="row 2: -1 is outside"):
        derive.fit(family("poisson"), [3, -1, 2])


def test_the_method_works_on_a_pareto_sample():
    model = derive.Model("Pareto", assume="a > 0")
    model.variable("X", density="a*x^(-a - 1)", support="x > 1")
    derive.maximum_likelihood(model, "X", "a")
    x = np.array([1.2, 3.4, 1.1, 2.0])

    derive.assert_equal(model["bias_a"].expr, "a/(n - 1)")
    assert derive.fit(model, x).estimate["a"] == pytest.approx(1 / np.log(x).mean())


def test_a_law_of_the_users_own_takes_covariates_and_censoring():
    model = derive.Model("Lomax", assume="a > 0, z[i] > 0")
    model.variable("T", density="a*z[i]*(1 + t)^(-a*z[i] - 1)", support="t > 0")
    derive.maximum_likelihood(model, "T", status="d")
    t, z, d = np.array([[0.3, 2.0, 1.1, 4.0], [1, 2, 1, 3], [1, 0, 1, 1]])
    expected = d.sum() / (z * np.log1p(t)).sum()

    assert derive.fit(model, {"t": t, "z": z, "d": d}).estimate["a"] == pytest.approx(expected)
    assert model["estimate_a"].function(d=d, n=4, t=t, z=z) == pytest.approx(expected)


def test_the_method_claims_none_of_the_users_names():
    model = derive.Model("Counts", assume="n = 10, 0 < ell < 1, X ~ Binomial(n, ell)")
    derive.maximum_likelihood(model, "X", "ell")

    assert derive.fit(model, [2, 5]).estimate == pytest.approx({"ell": 0.35})
    assert {result.verdict.status for result in model.results.values()} == {"proved"}


@pytest.mark.parametrize(
    ("density", "support", "message"),
    [("1/a", "a < x < 2a", "support of x ends at"), ("exp(-Abs(x - a))/2", "", "kink")],
)
def test_a_law_that_the_method_does_not_cover_is_refused(density, support, message):
    model = derive.Model("Irregular", assume="a > 0")
    model.variable("X", density=density, support=support)

    with pytest.raises(derive.InputError, match=message):
        derive.maximum_likelihood(model, "X", "a")


def test_a_rayleigh_sample_is_solved_in_its_sum_of_squares():
    model = derive.Model("Rayleigh", assume="R ~ Rayleigh(scale=sigma)")
    derive.maximum_likelihood(model, "R")
    page, r = render(model, "text"), np.array([0.5, 2.0, 1.2])

    for line in ("2n*sigma^2 = T", "sigmahat = sqrt(T/(2n))", "3*E[R^2]/sigma^4"):
        assert line in page
    assert page.count("T > 0 ") + page.count("T > 0,") == 2  # supposed once, and 8n^2/T > 0
    assert "where T > 0" in render(model["estimate_sigma"], "text")
    assert model["estimate_sigma"].function(T=r @ r, n=3) == pytest.approx((r @ r / 6) ** 0.5)
    assert {result.verdict.status for result in model.results.values()} == {"proved"}


def test_a_canonical_link_is_written_in_the_mean_and_keeps_its_digits():
    model = derive.load("y[i] ~ Bernoulli(expit(b*x[i]))")
    information = model["observed_information"].function(b=50.0, n=1, x=[1.0])

    assert "Sum(x[i]*(y[i] - mu(i)), (i, 1, n))" in render(model, "text")
    assert information == pytest.approx(np.exp(-50), rel=1e-12, abs=0)
    assert "expit(-b*x[i])" in model["observed_information"].formula  # 1 - expit would cancel


def test_the_sample_size_is_the_one_that_a_definition_sums_to():
    model = derive.Model("Counts", "X[i] ~ Poisson(mu), n positive integer")
    model.define("total", "Sum(X[i], (i, 1, n))")
    derive.maximum_likelihood(model, "X", parameters="mu")

    assert model["cramer_rao_mu"].formula == "mu/n"
