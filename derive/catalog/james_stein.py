"""James–Stein: estimating `d` means together beats estimating each alone.

We see `X[i]`, normal with mean `theta[i]` and variance 1, for each of `d` groups. The risk of an
estimator is its mean total squared error. That of `X` itself is `d`.
"""

from fractions import Fraction

import numpy as np

from derive import Curve, Model, normal_means, shrinkage_risk, shrunk

# Efron and Morris (1975): hits in each player's first 45 at-bats of 1970, and his later average.
HITS = np.array([18, 17, 16, 15, 14, 14, 13, 12, 11, 11, 10, 10, 10, 10, 10, 9, 8, 7])
LATER = [346, 298, 276, 222, 273, 270, 263, 210, 269, 230, 264, 256, 303, 264, 226, 285, 316, 200]


def build() -> Model:
    model = Model("The James–Stein estimator", assume="d integer, d >= 3, lambda >= 0")
    rule = normal_means(model).rule
    _towards_zero(model)
    _refinements(model, rule["constant"].formula)
    model.section("The rule that a fit runs")
    model.items += rule.items
    _errata(model)
    _examples(model)
    return model


def _towards_zero(model: Model) -> None:
    model.section("Shrinking towards zero")
    inverse = model.derive("mean_inverse", "E[1/S]").by_definition().closed_form(steps=False)
    shrinkage_risk(model, "risk_of_constant", "c/S").substitute().equals(
        f"d + ((c - (d - 2))^2 - (d - 2)^2)*{inverse.formula}", "complete the square"
    )
    model.say("As `E[1/S]` is positive, the best constant is `c = d - 2`.")
    shrinkage_risk(model, "risk", "(d - 2)/S").substitute().equals(
        "d - (d - 2)*exp(-lambda/2)*hyper([d/2 - 1], [d/2], lambda/2)", "cancel"
    )
    model.say("Call this risk `R`. It is least when every true mean is 0.")
    model.define("R", "risk", show=False)
    model.derive("risk_at_zero", "Subs(R, lambda, 0)").equals(2, "the series is 1 at 0")
    model.say(
        "This needs three dimensions. In one or two, `1/S` has no finite mean, so any `c` other "
        "than 0 has infinite risk. At `lambda = 0` the mean is a multiple of these integrals."
    )
    for d in (1, 2):
        integral = f"Integral(s^({Fraction(d, 2) - 2})*exp(-s/2), (s, 0, oo))"
        model.derive(f"mean_inverse_in_{d}", integral).equals("oo", f"`d = {d}`: diverges at 0")


def _refinements(model: Model, constant: str) -> None:
    model.section("Shrinking towards the grand mean")
    model.say(
        "The grand mean uses up one dimension, at a risk of 1, and the rest shrink as before. "
        "Now `S` and `lambda` are sums of squares about the mean."
    )
    loss = "E[Sum((Xbar + (1 - c/S)*(X[i] - Xbar) - theta[i])^2, (i, 1, d))]"
    fewer = 1 + model["risk_of_constant"].expr.subs("d", model.expr("d - 1"))
    model.derive("risk_about_mean", loss, "d >= 4").cite(fewer, "Cochran's theorem")
    model.say(f"Call this risk `R_c`. It is least at `c = {constant}`.")
    model.define("R_c", "risk_about_mean", show=False)
    model.derive("risk_grand_mean", f"Subs(R_c, c, {constant})", "d >= 4").equals(
        "d - (d - 3)*exp(-lambda/2)*hyper([(d - 3)/2], [(d - 1)/2], lambda/2)", "substitute"
    )

    model.section("The positive part")
    model.say("When `S < d - 2` the factor is negative. It is better to stop at zero.")
    shrinkage_risk(model, "risk_positive_part", "Min(1, (d - 2)/S)")
    model.say("When every `theta[i]` is 0 so is `J`, and the risk `R_plus` has a closed form.")
    shrinkage_risk(model, "positive_part_at_zero", "Min(1, (d - 2)/S)", at_zero=True).closed_form(
        steps=False
    )
    model.define("R_plus", "positive_part_at_zero", show=False)


def _errata(model: Model) -> None:
    model.section("Errata")
    model.erratum(
        "the blog",
        printed="Subs(R, lambda, 0) >= d",
        correct="Subs(R, lambda, 0) < d",
        remark="Shrinking is said to gain only above three parameters. It gains from three on.",
        assume="d = 3",
    )
    model.erratum(
        "the blog",
        printed="Subs(R, lambda, 0) <= R_plus",
        correct="Subs(R, lambda, 0) > R_plus",
        remark="The estimator is said to minimise the total error. Its positive part does better.",
        assume="d = 3",
    )
    model.erratum(
        "the blog's code",
        printed="Subs(R_c, (c, lambda), (d - 2, 0)) < d",
        correct="Subs(R_c, (c, lambda), (d - 3, 0)) = 3",
        remark="It shrinks towards the grand mean with `c = d - 2`, which may gain nothing.",
        assume="d >= 4",
    )
    model.erratum(
        "the blog's code",
        printed="Sum(sigma^2/n^2, (i, 1, n)) = sigma^2/(n*d)",
        correct="Sum(sigma^2/n^2, (i, 1, n)) = sigma^2/n",
        remark="The variance of a mean of `n` rows is divided by the number of columns too.",
        assume="sigma > 0, n positive integer",
    )


def _examples(model: Model) -> None:
    model.section("In practice")
    early, later = HITS / 45, np.array(LATER) / 1000
    estimates = shrunk(early, early.mean() * (1 - early.mean()) / 45)
    errors = [float(((x - later) ** 2).sum()) for x in (early, estimates)]
    model.table(
        "Batting averages of 18 players, from Efron and Morris (1975).",
        ["estimate", "first player", "last player", "total squared error"],
        [["own average", *early[[0, -1]], errors[0]], ["shrunk", *estimates[[0, -1]], errors[1]]],
    )

    def risks() -> list[Curve]:
        lengths = np.linspace(0, 40, 81)
        risk = model["risk"].function
        return [Curve(f"`d = {d}`", lengths, risk(d, lengths) / d) for d in (3, 5, 10, 30)]

    def gains() -> list[Curve]:
        shares = np.linspace(0, 1, 1000)
        ratios = {noise: np.divide(*experiment(noise)) for noise in ("normal", "Poisson")}
        return [Curve(noise, np.sort(ratio), shares) for noise, ratio in ratios.items()]

    model.plot("The risk as a share of that of `X`.", risks, x="`lambda`", y="risk per mean")
    model.plot(
        "The blog's simulation, corrected: 1,000 runs of 30 groups of 100, means 20 to 25.",
        gains,
        x="squared error of the shrunk means, over that of the plain means",
        y="share of runs",
    )


def experiment(noise: str, runs: int = 1000, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """The total squared error of the shrunk means and of the plain means, in each run."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(20, 26, (runs, 30))
    shape = (100, runs, 30)
    data = rng.normal(truth, 10, shape) if noise == "normal" else rng.poisson(truth, shape)
    means, variance = data.mean(axis=0), data.var(axis=0, ddof=1).mean(axis=1, keepdims=True) / 100
    return ((shrunk(means, variance) - truth) ** 2).sum(1), ((means - truth) ** 2).sum(1)
