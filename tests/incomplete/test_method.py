"""Models that the method was not written for, against likelihoods that are typed out here."""

from math import comb, exp, factorial, log, pi

import mpmath
import numpy as np
import pytest
import sympy

import derive
from derive import InputError, Model, incomplete_data, report
from derive.model.exhibits import Plot
from derive.theory.incomplete.checking import check_equal

POISSON = {"pmf": "exp(-lambda) * lambda^x / x!", "support": "x >= 0"}


def poisson(x, mean):
    return exp(-mean) * mean**x / factorial(x)


def zero_inflated():
    model = Model("Zero-inflated", "0 < w < 1, lambda > 0")
    model.variable("Z", weights={0: "w", 1: "1 - w"})
    model.variable("X", **POISSON)
    incomplete_data(model, "Z*X")
    data = {0: 60, 1: 20, 2: 25, 3: 15, 5: 4}
    return (
        model,
        data,
        lambda w, m: sum(n * log(w * (x == 0) + (1 - w) * poisson(x, m)) for x, n in data.items()),
    )


def ascertained():
    model = Model("Sibships", "0 < p < 1")
    model.variable("X", pmf="binomial(4, x) * p^x * (1 - p)^(4 - x)", support="0 <= x <= 4")
    incomplete_data(model, "X", given="X > 0")
    data = {1: 40, 2: 25, 3: 6}
    return (
        model,
        data,
        lambda p: sum(
            n * log(comb(4, x) * p**x * (1 - p) ** (4 - x) / (1 - (1 - p) ** 4))
            for x, n in data.items()
        ),
    )


def interval_censored():
    model = Model("Inspections", "mu > 0")
    model.variable("T", density="exp(-t/mu)/mu", support="t > 0")
    incomplete_data(model, {"between": "l < T <= u"})
    data = {"last seen": [0, 2, 2, 5], "found": [1, 4, 3.5, 9]}
    return (
        model,
        data,
        lambda mu: sum(log(exp(-l / mu) - exp(-u / mu)) for l, u in zip(*data.values())),
    )


def two_loci():
    """A curved family whose M step is numeric, with two observed variables."""
    model = Model("Two loci", "0 < r < 1/2")
    gametes = {(1, 1): "(1 - r)/2", (0, 0): "(1 - r)/2", (1, 0): "r/2", (0, 1): "r/2"}
    model.variable("A1, B1", weights=gametes)
    model.variable("A2, B2", weights=gametes)
    model.define("A", "Max(A1, A2)")
    model.define("B", "Max(B1, B2)")
    incomplete_data(model, "A, B")
    data = {"B": [1, 0, 1, 0], "A": [1, 1, 0, 0], "n": [125, 18, 20, 34]}
    return (
        model,
        data,
        lambda r: np.log(np.array([2 + (h := (1 - r) ** 2), 1 - h, 1 - h, h]) / 4) @ data["n"],
    )


def normal_mixture():
    model = Model("Two groups", "0 < w < 1, u real, v real")
    model.variable("Z", weights={1: "w", 0: "1 - w"})
    model.variable("X", density="exp(-(x - Z*u - (1 - Z)*v)^2/2)/sqrt(2*pi)")
    incomplete_data(model, "X")
    x = np.random.default_rng(0).normal(np.repeat([500, 503], [120, 200]))
    return (
        model,
        x,
        lambda w, u, v: np.log(
            (w * np.exp(-((x - u) ** 2) / 2) + (1 - w) * np.exp(-((x - v) ** 2) / 2))
            / (2 * pi) ** 0.5
        ).sum(),
    )


def gamma():
    model = Model("Gamma", "k > 0, b > 0")
    model.variable("X", density="b^k * x^(k - 1) * exp(-b*x) / gamma(k)", support="x > 0")
    incomplete_data(model, "X")
    x = np.random.default_rng(0).gamma(3, 2, 50)
    return (
        model,
        x,
        lambda k, b: (k * log(b) + (k - 1) * np.log(x) - b * x - float(mpmath.loggamma(k))).sum(),
    )


@pytest.mark.parametrize(
    "case", [zero_inflated, ascertained, interval_censored, two_loci, normal_mixture, gamma]
)
@pytest.mark.sampled
def test_a_new_model_is_proved_and_fitted(case):
    model, data, height = case()
    fit = derive.fit(model, data)
    x, steps = fit.peak.point, np.diag(list(fit.standard_error.values())) * 1e-3
    slopes = [height(*(x + h)) - height(*(x - h)) for h in steps]
    bends = [
        [
            (
                height(*(x + g - h))
                + height(*(x - g + h))
                - height(*(x + g + h))
                - height(*(x - g - h))
            )
            / 4
            for g in steps
        ]
        for h in steps
    ]

    assert {result.verdict.status for result in model.results.values()} == {"proved"}
    assert fit.log_likelihood == pytest.approx(height(*x), rel=1e-11)
    assert np.abs(slopes).max() < 1e-7
    assert np.array(bends) == pytest.approx(steps @ fit.peak.information @ steps, rel=1e-3)
    assert fit.em_trace[-1] == pytest.approx(x, rel=1e-9)
    assert fit.measured_em_rate == pytest.approx(fit.em_rate[0], abs=1e-3)


def value(result, **point):
    return result.function(
        **{x.name.replace("lambda", "lambda_"): point[x.name] for x in result.symbols}
    )


def test_losses_in_closed_form(load):
    assert value(load("remission")["information_loss"], mu=2, t=3) == pytest.approx(exp(-1.5))
    assert value(load("cholera")["information_loss"], **{"lambda": 2}) == pytest.approx(
        2 / (exp(2) - 1)
    )
    assert [load(name)["sufficient_dimension"].expr for name in ("cholera", "kicks", "moth")] == [
        1,
        2,
        2,
    ]


def test_derived_matrices_agree_with_the_fit_of_a_saturated_model(load):
    model, counts = load("moth"), {"n_C": 85, "n_I": 196, "n_T": 341}
    point = {"p": 1 - (537 / 622) ** 0.5, "q": 0.1887365181088489, "s": 0.001, **counts}
    covariance = [
        [5.492602433804448e-5, -1.115686436203502e-5],
        [-1.115686436203502e-5, 1.489666789623844e-4],
    ]

    assert value(model["observed_information"], **point) == pytest.approx(np.linalg.inv(covariance))
    assert 622 * value(model["fisher_information"], **point) == pytest.approx(
        np.linalg.inv(covariance)
    )
    assert value(model["em_rate"], **point) == pytest.approx(0.1758729000177465)
    assert value(model["em_rate_2"], **point) == pytest.approx(0.03671898365818622)
    assert value(model["m_step_q"], **point) == pytest.approx(point["q"])
    assert value(model["sample_size_p"], **point) == 34164


@pytest.mark.parametrize("name", ["linkage", "abo", "cholera", "remission"])
def test_every_result_has_a_formula_and_every_plot_has_points(load, name):
    model = load(name)
    assert all(result["formula"] for result in report.summary(model, {})["results"].values())
    for plot in (item for item in model.items if isinstance(item, Plot)):
        assert all(0 <= y <= 1 for curve in plot.curves() for y in curve.ys)


def test_a_false_identity_is_refuted_and_a_pole_is_not_overlooked():
    a, b = sympy.symbols("a b")
    facts, slope = derive.Assumptions("0 < a < 1/2, 2a + 4b = 1"), sympy.Derivative(sympy.log(b), a)

    assert check_equal(slope, -1 / (2 * b), facts).status == "proved"
    assert check_equal(slope, 1 / (2 * b), facts).status == "refuted"
    assert check_equal((a**2 - b**2) / (a - b), a + b, facts).conditions


def test_a_product_of_two_chances_identifies_neither():
    model = Model("Both", "0 < p < 1, 0 < q < 1")
    model.variable("A", weights={1: "p", 0: "1 - p"})
    model.variable("B", weights={1: "q", 0: "1 - q"})
    incomplete_data(model, "A*B")

    assert model["sufficient_dimension"].expr == 1
    with pytest.raises(InputError, match="cannot identify p and q"):
        derive.fit(model, {0: 70, 1: 30})


@pytest.mark.parametrize(
    ("law", "arguments", "message"),
    [
        (POISSON, {"observed": {0: "X = 0", "2+": "X >= 2"}}, "exactly one of the observed"),
        (POISSON, {"observed": {0: "X = 0", 1: "X < 0"}}, "cannot happen"),
        (POISSON, {"observed": "Y"}, "not a random variable"),
        (POISSON, {"observed": "Mod(X, 2)"}, "as events"),
        (POISSON, {"observed": "X", "statistic": "X^2"}, "depends on more than"),
        (POISSON, {"observed": "X", "null": {"lambda": -1}}, "outside the model"),
        (
            {"density": "lambda/(lambda + x)^2", "support": "x > 0"},
            {"observed": "X"},
            "not an exponential",
        ),
        (
            {"density": "1/lambda", "support": "0 < x < lambda"},
            {"observed": "X"},
            "support of X depends",
        ),
    ],
)
def test_what_the_method_cannot_take_is_refused(law, arguments, message):
    model = Model("Refused", "lambda > 0")
    model.variable("X", **law)
    with pytest.raises(InputError, match=message):
        incomplete_data(model, **arguments)
