"""Estimating a prevalence from answers that a probability tree has scrambled."""

from dataclasses import dataclass

import sympy
from sympy import Expr, Symbol

from derive.errors import InputError
from derive.model import Model
from derive.notation import from_sympy, plain, to_sympy, tree
from derive.proof.algebra.linear import linear
from derive.proof.algebra.rational import factor
from derive.proof.search import tidying
from derive.theory.estimators import bias_and_variance, moment_estimator
from numeric import held


@dataclass(frozen=True)
class Survey:
    """What `survey` derived: a yes has chance `intercept + slope * prevalence`."""

    model: Model
    prevalence: str
    intercept: Expr
    slope: Expr


def survey(model: Model, yes: str, prevalence: str) -> None:
    """Derive how to estimate `prevalence` from `Y` yeses among `n` independent answers.

    `yes` is the event, in the model's tree of random variables, that one person answers yes.
    The results are the estimator with its variance, the maximum-likelihood estimate, the tails
    that give an exact interval, the privacy, and the sample size for a standard error `SE`.
    """
    pi = Symbol(prevalence)
    model.section("One answer")
    chance = model.derive("chance_of_yes", f"Pr({yes})").by_definition("add up the branches")
    line = linear(sympy.expand(chance.expr), pi)
    if line is None:
        raise InputError(
            f"This design identifies nothing: the chance of a yes is {plain(factor(chance.expr))}, "
            f"which is not linear in {pi} with a slope other than 0. Change its probabilities."
        )
    chance.collect(pi)
    model.method = method = Survey(model, prevalence, factor(chance.expr.subs(pi, 0)), line[0])
    _privacy(method)
    _estimator(method)
    _likelihood(method)


def _privacy(method: Survey) -> None:
    model, no_trait = method.model, method.intercept
    trait = no_trait + method.slope
    pairs = [(trait, no_trait), (1 - trait, 1 - no_trait)]
    if any(chance == 0 for pair in pairs for chance in pair):
        model.say(
            "One answer gives a person away for certain, so the privacy `epsilon` is infinite."
        )
        model.derive("privacy", sympy.oo)
        return
    model.say(
        "No answer is more than `exp(epsilon)` times as likely from a person with the trait as "
        "from one without, or the reverse. That is the privacy of the design."
    )
    ratios = [factor(p / q) for a, b in pairs for p, q in ((a, b), (b, a))]
    model.define("epsilon", f"log(Max({', '.join(map(plain, ratios))}))", show=False)
    privacy = model.derive("privacy", "epsilon").by_definition()
    if not (largest := held.Max(*ratios)).has(held.Max):
        privacy.equals(tree.Call("log", (from_sympy(largest),)), "the largest ratio")


def _estimator(method: Survey) -> None:
    model, pi = method.model, method.prevalence
    model.section("Many answers")
    model.assume("n positive integer")
    model.define("lambda", model["chance_of_yes"].line)
    model.variable(
        "Y", pmf="binomial(n, y) * lambda^y * (1 - lambda)^(n - y)", support="0 <= y <= n"
    )
    model.say(f"Setting the count of yeses `Y` equal to its mean, and solving for `{pi}`, gives:")
    estimator = moment_estimator(model, "Y", pi)
    if estimator is None:
        raise InputError(f"Cannot solve E[Y] = Y for {pi}. State the range of each parameter.")
    model.define(f"{pi}hat", estimator)
    model.derive("estimator", model.held_expr(estimator).subs(Symbol("Y"), Symbol("y")), show=False)
    _, variance = bias_and_variance(model, "estimator", f"{pi}hat", pi)
    model.say("The standard error is at most `SE` once `n` reaches this size.")
    size = tidying.factor(variance.expr * Symbol("n"), model.facts) / Symbol("SE") ** 2
    model.define("n_min", f"ceiling({plain(size)})", show=False)
    model.derive("sample_size", "n_min", assume="SE > 0").by_definition("solve for `n`")


def _likelihood(method: Survey) -> None:
    model, pi = method.model, method.prevalence
    estimate = plain(model["estimator"].line)
    weight = model.held_expr("n") * method.slope**2 / to_sympy(model.read("lambda*(1 - lambda)"))
    model.section("Staying between 0 and 1")
    model.say(
        f"The estimator can leave the range of `{pi}`. The score has the sign of the estimate less "
        f"`{pi}`, so the likelihood is greatest at the nearest point of that range."
    )
    (
        model.derive(
            "score",
            f"Derivative(y*log(lambda) + (n - y)*log(1 - lambda), {pi})",
            assume=f"0 < {pi} < 1",
        ).equals(f"{plain(weight)}*({estimate} - {pi})", "differentiate")
    )
    model.define(f"{pi}_ML", f"Min(1, Max(0, {estimate}))", show=False)
    model.derive("maximum_likelihood", f"{pi}_ML").by_definition("clip the estimate")
    model.say("Clipping makes it biased.")
    clipped = plain(model.held_expr(f"Min(1, Max(0, {pi}hat))"))
    model.derive("mean_maximum_likelihood", f"E[{clipped}]").by_definition()
    model.say(f"An exact interval holds each `{pi}` at which neither of these tails is too small.")
    model.derive("lower_tail", "Pr(Y <= y)").by_definition()
    model.derive("upper_tail", "Pr(Y >= y)").by_definition()
