import math

import pytest
from scipy import stats

import derive
from derive import InputError, Model


def agrees(model, formula, exact, **at):
    ((mean, error),) = derive.simulate(model, at, size=20_000, results=formula).values()
    return abs(mean - exact) < 4 * error < 0.25 * abs(exact)


COUNTS = "L ~ Gamma(shape=a, rate=b), Y[i] ~ Poisson(L*t[i])"


@pytest.mark.parametrize(
    ("assume", "formula", "exact", "at"),
    [
        ("X, Y ~ Gamma(shape=a, rate=1)", "Var[X/(X + Y)]", 1 / 20, {"a": 2}),
        ("X ~ Normal(mean=10^9, sd=2)", "SD[X]", 2, {}),
        ("X, Y ~ Uniform(0, 1)", "Corr[X, X + Y]", 0.5**0.5, {}),
        ("X ~ Exponential(rate=2)", "E[X | X > 1]", 1.5, {}),
        ("X ~ Binomial(10, 1/2)", "Pr(X/10 = 3/10)", 120 / 1024, {}),
        ("U[i] ~ Uniform(0, 1)", "E[Max(U[i], (i, 1, 4))]", 4 / 5, {}),
        ("U[i] ~ Uniform(0, 1)", "E[OrderStatistic(3, U[i], (i, 1, 7))]", 3 / 8, {}),
        ("N ~ Poisson(3), X[i] ~ Exponential(scale=2)", "Var[Sum(X[i], (i, 1, N))]", 24, {}),
        ("T ~ Normal(0, 1), X ~ Normal(mean=T, sd=1)", "E[T | X = 1]", 0.5, {}),
        (COUNTS, "E[Sum(Y[i], (i, 1, 3))]", 28 / 3, {"a": 2, "b": "1.5", "t": [1, 2, 4]}),
        (
            COUNTS,
            "E[L | All(Y[i] = y[i], (i, 1, 3))]",
            8 / 8.5,
            {"a": 2, "b": "1.5", "t": [1, 2, 4], "y": [1, 0, 5]},
        ),
    ],
)
def test_named_laws_need_no_sampler(assume, formula, exact, at):
    model = Model("Laws", assume)

    assert agrees(model, formula, exact, **at)
    assert not agrees(model, formula, 1.3 * exact, **at)


@pytest.mark.parametrize(
    ("law", "reference"),
    [
        ({"density": "x^(-1/2)/2", "support": "0 < x < 1"}, stats.beta(0.5, 1)),
        ({"density": "exp(-(x - 300)^2/2)/sqrt(2*pi)"}, stats.norm(300)),
        ({"density": "3/x^4", "support": "x > 1"}, stats.pareto(3)),
        ({"density": "exp(x)", "support": "x < 0"}, stats.weibull_max(1)),
        ({"pmf": "exp(-900)*900^x/x!", "support": "x >= 0"}, stats.poisson(900)),
        ({"pmf": "2^(-Abs(x))/3"}, stats.dlaplace(math.log(2))),
    ],
)
def test_a_law_of_your_own_is_drawn_by_inversion(law, reference):
    model = Model("Own")
    model.variable("X", **law)
    for cut in reference.ppf([0.2, 0.9]).round(2):
        assert agrees(model, f"Pr(X <= {cut})", reference.cdf(cut))


def test_a_law_of_your_own_may_have_random_parameters():
    model = Model("Own", "L ~ Gamma(shape=5, rate=2)")
    model.variable("K", pmf="exp(-L)*L^k/k!", support="k >= 0")
    model.variable("T", density="(K + 1)*exp(-(K + 1)*t)", support="t > 0")
    model.variable("U", density="1/L", support="0 < u < L")

    assert agrees(model, "Var[K]", stats.nbinom(5, 2 / 3).var())
    assert agrees(model, "E[T]", stats.nbinom(5, 2 / 3).expect(lambda k: 1 / (k + 1)))
    assert agrees(model, "E[U]", 1.25)


def test_the_standard_error_of_a_mean_is_the_usual_one():
    estimates = derive.simulate(Model("N", "X ~ Normal(mean=0, sd=3)"), size=10_000, results="E[X]")

    assert estimates["E[X]"].standard_error == pytest.approx(0.03, rel=0.1)


@pytest.mark.parametrize(
    ("formula", "at", "message"),
    [
        ("E[X]", {}, "give r a value"),
        ("E[X]", {"r": -1}, "outside the model"),
        ("X", {"r": 1}, "it is random"),
        ("E[X | X > 50]", {"r": 1}, "too few outcomes"),
        ("E[Sum(w[i]*X[i], (i, 1, 3))]", {"r": 1, "w": [1, 2]}, "counted from 1"),
        ("E[log(X - 1)]", {"r": 1}, "no finite value"),
    ],
)
def test_what_cannot_be_simulated_is_an_error(formula, at, message):
    with pytest.raises(InputError, match=message):
        derive.simulate(Model("M", "X ~ Exponential(rate=r)"), at, size=1000, results=formula)
