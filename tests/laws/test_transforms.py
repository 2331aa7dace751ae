"""Each rule that finds a law, against a simulation that shares no code with it."""

# ruff: noqa: E501  (a row of a table is one line)
import json
import math
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import sympy
from scipy import integrate

import derive
from derive import Model
from derive.proof.kernel.axioms import Axiom
from derive.report import render

DRAWS = 40_000
MEAN = "Sum(X[j], (j, 1, n))/n"
SQUARES = f"Sum((X[i] - {MEAN})^2, (i, 1, n))"
LEAST, MOST = "Min(X[i], (i, 1, n))", "Max(X[i], (i, 1, n))"
N = 5  # the value of n in each simulation
X = np.arange(1.0, N + 1)  # and the data x[i]


def one(name, *parameters):
    return lambda rng: getattr(rng, name)(*parameters, DRAWS)


def sample(name, *parameters):
    return lambda rng: getattr(rng, name)(*parameters, (DRAWS, N))


def residual_squares(y):
    return ((y - np.outer(y @ X / (X @ X), X)) ** 2).sum(1)


NORMAL, UNIFORM, WAIT = one("normal", 0, 1), one("uniform", 0, 1), one("exponential", 1)
SLOPE = "Sum(x[j]*Y[j], (j, 1, n))/Sum(x[j]^2, (j, 1, n))"

# fmt: off
RULES = [
    (Axiom.CHANGE_OF_VARIABLE, "X^2", "X ~ Uniform(-1, 2)", np.square, one("uniform", -1, 2)),
    (Axiom.CHANGE_OF_VARIABLE, "X^-3", "X ~ Uniform(-1, 2)", lambda x: x**-3, one("uniform", -1, 2)),
    (Axiom.CHANGE_OF_VARIABLE, "X*(1 - X)", "X ~ Exponential(rate=1)", lambda x: x * (1 - x), WAIT),
    (Axiom.CHANGE_OF_VARIABLE, "X/(1 - X)", "X ~ Exponential(rate=1)", lambda x: x / (1 - x), WAIT),
    (Axiom.CHANGE_OF_VARIABLE, "cos(pi*X)", "X ~ Beta(2, 1)", lambda x: np.cos(np.pi * x), one("beta", 2, 1)),
    (Axiom.CHANGE_OF_VARIABLE, "sin(3*pi*X/2)", "X ~ Beta(2, 1)", lambda x: np.sin(1.5 * np.pi * x), one("beta", 2, 1)),
    (Axiom.CHANGE_OF_VARIABLE, "tan(pi*X)", "X ~ Beta(2, 1)", lambda x: np.tan(np.pi * x), one("beta", 2, 1)),
    (Axiom.CHANGE_OF_VARIABLE, "(1/2)^Abs(X - 1)", "X ~ Normal(0, 1)", lambda x: 0.5 ** abs(x - 1), NORMAL),
    (Axiom.CHANGE_OF_VARIABLE, "atan(sinh(X))", "X ~ Exponential(rate=1)", lambda x: np.arctan(np.sinh(x)), WAIT),
    (Axiom.CHANGE_OF_VARIABLE, "asin(tanh(X))", "X ~ Normal(0, 1)", lambda x: np.arcsin(np.tanh(x)), NORMAL),
    (Axiom.CONVOLUTION, "X - 2*Y", "X ~ Exponential(rate=1), Y ~ Uniform(0, 1)", lambda x, y: x - 2 * y, WAIT, UNIFORM),
    (Axiom.JACOBIAN, "X/Y", "X ~ Uniform(0, 1), Y ~ Uniform(-1, 2)", np.divide, UNIFORM, one("uniform", -1, 2)),
    (Axiom.JACOBIAN, "Max(X, Y) - Min(X, Y)", "X, Y ~ Uniform(0, 1)", lambda x, y: abs(x - y), UNIFORM, UNIFORM),
    (Axiom.GENERATING_FUNCTION, "Sum(x[i]*X[i], (i, 1, n))", "X[i] ~ Normal(mean=1, sd=2), x[i] > 0", lambda x: x @ X, sample("normal", 1, 2)),
    (Axiom.GENERATING_FUNCTION, "1 - 2*X + Y", "X, Y ~ Cauchy(location=1, scale=1)", lambda x, y: -2 * x + y, one("standard_cauchy"), one("standard_cauchy")),
    (Axiom.GENERATING_FUNCTION, "Sum(log(X[i]), (i, 1, n))", "X[i] ~ Uniform(0, 2)", lambda x: np.log(x).sum(1), sample("uniform", 0, 2)),
    (Axiom.GENERATING_FUNCTION, MEAN, "X[i] ~ InverseGaussian(mean=2, shape=3)", lambda x: x.mean(1), sample("wald", 2, 3)),
    (Axiom.GENERATING_FUNCTION, "Sum(X[i], (i, 1, n))", "X[i] ~ Geometric(1/3, start=1)", lambda x: x.sum(1), sample("geometric", 1 / 3)),
    (Axiom.GENERATING_FUNCTION, "Sum(X[i], (i, 1, n))", "X[i] ~ Poisson(i)", lambda x: x.sum(1), sample("poisson", X)),
    (Axiom.GENERATING_FUNCTION, "Sum(Piecewise((1, X[i] > 1), (0, True)), (i, 1, n))", "X[i] ~ Exponential(rate=1)", lambda x: (x > 1).sum(1), sample("exponential", 1)),
    (Axiom.IRWIN_HALL, "Sum(X[i], (i, 1, n))", "X[i] ~ Uniform(1, 3)", lambda x: x.sum(1), sample("uniform", 1, 3)),
    (Axiom.EXTREME, "Max(X, Y)", "X ~ Uniform(0, 1), Y ~ Normal(0, 1)", np.maximum, UNIFORM, NORMAL),
    (Axiom.EXTREME, MOST, "X[i] ~ Geometric(1/3, start=1)", lambda x: x.max(1), sample("geometric", 1 / 3)),
    (Axiom.EXTREME, LEAST, "X[i] ~ Exponential(rate=i)", lambda x: x.min(1), sample("exponential", 1 / X)),
    (Axiom.ORDER_STATISTIC, "OrderStatistic(2, X[i], (i, 1, n))", "X[i] ~ Beta(2, 1)", lambda x: np.sort(x)[:, 1], sample("beta", 2, 1)),
    (Axiom.ORDER_STATISTIC, f"{MOST} + {LEAST}", "X[i] ~ Uniform(0, 1)", lambda x: x.max(1) + x.min(1), sample("uniform", 0, 1)),
    (Axiom.RENYI, f"Sum(X[i] - {LEAST}, (i, 1, n))", "X[i] ~ Exponential(scale=2)", lambda x: x.sum(1) - N * x.min(1), sample("exponential", 2)),
    (Axiom.NORMAL_SAMPLE, f"({MEAN} - 1)/sqrt({SQUARES})", "X[i] ~ Normal(mean=1, sd=2)", lambda x: (x.mean(1) - 1) / np.sqrt(N * x.var(1)), sample("normal", 1, 2)),
    (Axiom.UNCORRELATED_NORMALS, "(X + Y)/(X - Y)", "X, Y ~ Normal(0, 1)", lambda x, y: (x + y) / (x - y), NORMAL, NORMAL),
    (Axiom.COCHRAN, "X^2 + Y^2 + Z^2 - X*Y - Y*Z - X*Z", "X, Y, Z ~ Normal(mean=1, sd=2)", lambda x, y, z: x * (x - y) + y * (y - z) + z * (z - x), *[one("normal", 1, 2)] * 3),
    (Axiom.COCHRAN, f"Sum((Y[i] - x[i]*{SLOPE})^2, (i, 1, n))", "Y[i] ~ Normal(mean=3*x[i], sd=2), x[i] > 0", residual_squares, sample("normal", 3 * X, 2)),
    (Axiom.STUDENT, "X/sqrt(Y)", "X ~ Normal(mean=0, sd=2), Y ~ Gamma(shape=2, scale=3)", lambda x, y: x / np.sqrt(y), one("normal", 0, 2), one("gamma", 2, 3)),
    (Axiom.F_RATIO, "X/Y", "X ~ Gamma(shape=3, rate=1), Y ~ Gamma(shape=2, scale=3)", np.divide, one("gamma", 3, 1), one("gamma", 2, 3)),
    (Axiom.POLAR, "3*sqrt(X)*sin(2*pi*Y)", "X ~ Exponential(rate=1), Y ~ Uniform(0, 1)", lambda x, y: 3 * np.sqrt(x) * np.sin(2 * np.pi * y), WAIT, UNIFORM),
]
# fmt: on


def at_the_sample(expr):
    expr = expr.subs("n", N).replace(lambda e: isinstance(e, sympy.Sum), lambda e: e.doit())
    return expr.replace(lambda e: isinstance(e, sympy.Indexed), lambda e: e.indices[0])


def largest_gap(result, values):
    """How far the law's probabilities between some quantiles are from the shares drawn."""
    density = sympy.lambdify(result.letter, at_the_sample(result.expr), ["scipy", {"Phi": Phi}])
    low, high = (float(at_the_sample(end)) for end in result.support)
    assert low <= values.min() and values.max() <= high
    if values.dtype.kind == "i":
        return max(abs(density(k) - np.mean(values == k)) for k in map(int, np.unique(values)))
    cuts = np.quantile(values, [0.05, 0.2, 0.4, 0.6, 0.8, 0.95])
    with np.errstate(all="ignore"):  # NumPy computes each piece at every point
        masses = [
            integrate.quad(lambda z: density(np.float64(z)), a, b, epsabs=1e-4)[0]
            for a, b in pairwise(cuts)
        ]
    return np.abs(np.array(masses) - [0.15, 0.2, 0.2, 0.2, 0.15]).max()


def Phi(z):
    return math.erfc(-z / math.sqrt(2)) / 2


@pytest.mark.parametrize("case", RULES, ids=lambda case: f"{case[0].name}-{case[1][:30]}")
def test_a_rule_is_shown_and_agrees_with_a_simulation(case):
    rule, quantity, assume, function, *samplers = case
    result = Model("Law", f"{assume}, n integer, n >= 2").law("law", quantity)
    rng = np.random.default_rng(0)

    assert result.verdict.status == "proved"
    assert any(rule.value in step.reason for step in result.verdict.steps)
    assert largest_gap(result, function(*(draw(rng) for draw in samplers))) < 0.008


def test_the_simulation_tells_one_degree_of_freedom_from_the_next():
    result = Model("Law", "X[i] ~ Normal(0, 1), n integer, n >= 2").law("law", SQUARES)

    assert largest_gap(result, np.random.default_rng(0).chisquare(N, DRAWS)) > 0.02


# fmt: off
MISUSES = [
    ("X/sqrt((X^2 + Y^2)/2) ~ StudentT(2)", "X, Y ~ Normal(0, 1)"),
    ("X/sqrt(Y/3) ~ StudentT(3)", "X ~ Normal(mean=1, sd=1), Y ~ ChiSquared(3)"),
    ("(X + Y)/(X - Y) ~ Cauchy(location=0, scale=1)", "X ~ Normal(0, 1), Y ~ Normal(mean=0, sd=2)"),
    ("X^2 + X*Y + Y^2 ~ ChiSquared(2)", "X, Y ~ Normal(0, 1)"),
    ("X + Y ~ Normal(mean=0, variance=3)", "X ~ Normal(0, 1), Y ~ Normal(mean=X, sd=1)"),
    ("Sum(X[i], (i, 1, n)) + X[1] ~ Normal(mean=0, variance=n + 1)", "X[i] ~ Normal(0, 1)"),
    ("Sum(X[i] + X[i + 1], (i, 1, n)) ~ Normal(mean=0, variance=2*n)", "X[i] ~ Normal(0, 1)"),
    ("Sum(X[i] + Z, (i, 1, n)) ~ Normal(mean=0, variance=2*n)", "X[i] ~ Normal(0, 1), Z ~ Normal(0, 1)"),
    ("Sum(X[i], (i, 1, n)) ~ Gamma(shape=n, rate=1)", "X[i] ~ Exponential(rate=i)"),
    (f"{SQUARES} ~ ChiSquared(n - 1)", "X[i] ~ Normal(mean=i, sd=1), n integer, n >= 2"),
    (f"{MOST} ~ Beta(n, 1)", "X[i] ~ Uniform(0, 1/i)"),
    ("B*X ~ Normal(0, 1)", "B ~ Bernoulli(1/2), X ~ Normal(0, 1)"),
    ("sqrt(X)*cos(pi*U/2) ~ Normal(0, 1)", "X ~ ChiSquared(2), U ~ Uniform(0, 1)"),
    ("Density(sqrt(X), y) = 2*y*phi(y^2)", "X ~ Normal(0, 1), y > 0"),
]
# fmt: on


@pytest.mark.sweep
@pytest.mark.parametrize(("claim", "assume"), MISUSES)
def test_a_rule_is_not_used_without_its_conditions(claim, assume):
    assert derive.verify(claim, assume=assume, timeout=1).status in ("refuted", "undecided")


CLAIMS = Path(__file__).with_name("transforms.jsonl").read_text().splitlines()


@pytest.mark.sweep
@pytest.mark.parametrize("case", list(map(json.loads, CLAIMS)), ids=lambda case: case["claim"][:60])
def test_a_model_labelled_exercise_is_decided(case):
    verdict = derive.verify(case["claim"], assume=case["assume"])

    assert verdict.status == ("proved" if case["true"] else "refuted")


def test_a_document_shows_the_theorems_and_the_generating_function():
    model = Model("Student", "X[i] ~ Normal(mean=mu, sd=s), n integer, n >= 2")
    model.law("t", f"({MEAN} - mu)/sqrt({SQUARES}/(n*(n - 1)))")
    text = " ".join(render(model, "text").split())

    for part in ("Fisher's theorem", "Q ~ ChiSquared(n - 1)", "generating function", "StudentT"):
        assert part in text


def values(model, **point):
    return {name: float(result.expr.subs(point)) for name, result in model.results.items()}


def test_two_exponentials():
    model = Model("Waits", "X ~ Exponential(rate=a), Y ~ Exponential(rate=b), a != b")
    model.law("total", "X + Y")
    model.law("ratio", "X/Y")
    model.derive("cdf", "Pr(X + Y <= z)", assume="z > 0").closed_form()
    model.derive("tail", "Pr(Min(X, Y) > z)", assume="z > 0").closed_form()

    assert values(model, a=1, b=2.5, z=0.8) == pytest.approx(
        {"total": 0.5233228015, "ratio": 0.2295684114, "cdf": 0.3413419153, "tail": 0.0608100626}
    )


def test_the_kth_smallest_uniform():
    model = Model("Ranks", "X[i] ~ Uniform(0, 1), n integer, k integer, 1 <= k <= n")
    model.law("density", "OrderStatistic(k, X[i], (i, 1, n))", at="x")
    model.derive("mean", "E[OrderStatistic(k, X[i], (i, 1, n))]").closed_form()
    model.derive("variance", "Var[OrderStatistic(k, X[i], (i, 1, n))]").closed_form()

    assert values(model, n=7, k=3, x=0.4) == pytest.approx(
        {"density": 2.17728, "mean": 0.375, "variance": 0.0260416667}
    )


def test_estimates_of_a_normal_variance():
    model = Model("Spread", "X[i] ~ Normal(mean=mu, variance=v), n integer, n >= 2")
    model.derive("mse", f"E[({SQUARES}/n - v)^2]").closed_form()
    model.derive("variance", f"Var[{SQUARES}/(n - 1)]").closed_form()

    assert values(model, n=6, v=2) == pytest.approx({"mse": 11 / 9, "variance": 1.6})


@pytest.mark.parametrize(("value", "wrong"), [("t", "proved"), ("1/2", "refuted")])
@pytest.mark.sweep
def test_no_variable_stands_for_a_statistic_that_mentions_a_bound_one(value, wrong):
    """The range of two unit exponentials has mean 1, so the integral of t times it has mean 1/2."""
    spread = "Max(t*X[i], (i, 1, 2)) - Min(t*X[i], (i, 1, 2))"
    claim = f"E[Integral({spread}, (t, 0, 1))] = {value}"

    verdict = derive.verify(claim, assume="X[i] ~ Exponential(rate=1), t > 0", timeout=1)

    assert verdict.status != wrong
