"""Estimating a prevalence from answers that a probability tree has scrambled."""

from dataclasses import dataclass
from functools import cached_property

import sympy
from sympy import Expr, Symbol

from derive.errors import InputError
from derive.model import Model
from derive.model.method import fitted_by
from derive.notation import from_sympy, plain, tree
from derive.notation.editing import fresh_name
from derive.proof.algebra.linear import linear
from derive.proof.algebra.rational import factor
from derive.proof.search import tidying
from derive.theory.estimators import (
    assumed_bounds,
    bias_and_variance,
    moment_estimator,
    unused_name,
)
from numeric import held


@dataclass(frozen=True)
class Survey:
    """What `survey` derived: a yes has chance `intercept + slope * prevalence`."""

    fit = fitted_by("derive.inference.survey_fit")

    model: Model
    prevalence: str
    intercept: Expr
    slope: Expr
    size: str = "n"
    count: str = "Y"  # of yeses, as a random variable
    chance: str = "lambda"  # of a yes

    @property
    def yeses(self) -> str:
        """The symbol for the count that was seen."""
        return self.count.lower()

    @cached_property
    def ends(self) -> tuple[Expr, Expr]:
        """The least and the greatest prevalence that the model allows."""
        facts, pi = self.model.facts, Symbol(self.prevalence)
        low, high = facts.bounds(pi)
        if -sympy.oo < low < 0 or 1 < high < sympy.oo:
            raise InputError(f"{pi} is a share, so its range must lie between 0 and 1.")
        low, high = max(low, 0), min(high, 1)
        relations = (facts.eliminate(r) for r in facts.relations if not isinstance(r, sympy.Eq))
        tied = [r for r in relations if r.has(pi) and r.free_symbols != {pi}]
        least, most = assumed_bounds(pi, tied, facts.without(pi).assuming(pi >= low, pi <= high))
        return held.Max(low, *least), held.Min(high, *most)


def survey(model: Model, yes: str, prevalence: str) -> None:
    """Derive how to estimate `prevalence` from `Y` yeses among `n` independent answers.

    `yes` is the event, in the model's tree of random variables, that one person answers yes.
    The results are the estimator with its variance, the maximum-likelihood estimate, the tails
    that give an exact interval, the privacy, and the sample size for a standard error `SE`.
    If the model has a use for one of these letters, another is taken.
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
    size = unused_name(model, "n", "mN", shared=True)
    letters = {*model.space.names, *model.definitions}  # the count is Y, and its value y
    count = fresh_name(model.names | model.in_use | {x.upper() for x in letters}, "Y", "KWZ")
    names = size, count, unused_name(model, "lambda", "qr")
    model.method = method = Survey(
        model, prevalence, factor(chance.expr.subs(pi, 0)), line[0], *names
    )
    _privacy(method)
    _estimator(method)


def _privacy(method: Survey) -> None:
    model, no_trait = method.model, method.intercept
    epsilon = unused_name(model, "epsilon")
    trait = no_trait + method.slope
    pairs = [(trait, no_trait), (1 - trait, 1 - no_trait)]
    if any(chance == 0 for pair in pairs for chance in pair):
        model.say(
            f"One answer gives a person away for certain, so the privacy `{epsilon}` is infinite."
        )
        model.derive("privacy", sympy.oo)
        return
    model.say(
        f"No answer is more than `exp({epsilon})` times as likely from a person with the trait as "
        "from one without, or the reverse. That is the privacy of the design."
    )
    ratios = [factor(p / q) for a, b in pairs for p, q in ((a, b), (b, a))]
    model.define(epsilon, f"log(Max({', '.join(map(plain, ratios))}))", show=False)
    privacy = model.derive("privacy", epsilon).by_definition()
    if not (largest := held.Max(*ratios)).has(held.Max):
        privacy.equals(tree.Call("log", (from_sympy(largest),)), "the largest ratio")


def _estimator(method: Survey) -> None:
    model, pi, n, Y = method.model, method.prevalence, method.size, method.count
    model.section("Many answers")
    model.assume(f"{n} positive integer")
    model.define(method.chance, model["chance_of_yes"].line)
    q, y = method.chance, method.yeses  # with a pmf of its own, a free y ranges over the support
    pmf = f"binomial({n}, {y}) * {q}^{y} * (1 - {q})^({n} - {y})"
    model.variable(Y, pmf=pmf, support=f"0 <= {y} <= {n}")
    model.invented |= {Y: "the number of yeses", y: "a number of yeses"}
    model.say(f"Setting the count of yeses `{Y}` equal to its mean, and solving for `{pi}`, gives:")
    estimator = moment_estimator(model, Y, pi)
    if estimator is None:
        raise InputError(f"Cannot solve E[{Y}] = {Y} for {pi}. State the range of each parameter.")
    model.define(name := unused_name(model, f"{pi}hat"), estimator)
    seen = model.held_expr(estimator).subs(Symbol(Y), Symbol(method.yeses))
    model.derive("estimator", seen, show=False)
    _, variance = bias_and_variance(model, "estimator", name, pi)
    SE, least = unused_name(model, "SE", shared=True), unused_name(model, f"{n}_min")
    model.say(f"The standard error is at most `{SE}` once `{n}` reaches this size.")
    size = tidying.factor(variance.expr * Symbol(n), model.facts) / Symbol(SE) ** 2
    model.define(least, f"ceiling({plain(size)})", show=False)
    model.derive("sample_size", least, assume=f"{SE} > 0").by_definition(f"solve for `{n}`")
    _likelihood(method, name)


def _likelihood(method: Survey, estimator: str) -> None:
    model, pi, q = method.model, method.prevalence, method.chance
    n, Y, y = method.size, method.count, method.yeses
    estimate = plain(model["estimator"].line)
    weight = Symbol(n) * method.slope**2 / (Symbol(q) * (1 - Symbol(q)))
    least, greatest = map(plain, method.ends)
    clip = f"Min({greatest}, Max({least}, {{}}))".format
    model.section("Staying between 0 and 1")
    model.say(
        f"The estimator can leave the range of `{pi}`. The score has the sign of the estimate less "
        f"`{pi}`, so the likelihood is greatest at the nearest point of that range."
    )
    slope = f"Derivative({y}*log({q}) + ({n} - {y})*log(1 - {q}), {pi})"
    score = model.derive("score", slope, assume=f"0 < {pi} < 1")
    score.equals(f"{plain(weight)}*({estimate} - {pi})", "differentiate")
    best = unused_name(model, f"{pi}_ML")
    model.define(best, clip(estimate), show=False)
    model.derive("maximum_likelihood", best).by_definition("clip the estimate")
    model.say("Clipping makes it biased.")
    clipped = plain(model.held_expr(clip(estimator)))
    model.derive("mean_maximum_likelihood", f"E[{clipped}]").by_definition()
    model.say(f"An exact interval holds each `{pi}` at which neither of these tails is too small.")
    lower = model.derive("lower_tail", f"Pr({Y} <= {y})").by_definition()
    # A tail is quickest to add up from its inner end, since the terms then soon vanish.
    j = unused_name(model, "j", "kl", shared=True)
    noes = f"binomial({n}, {j})*(1 - {q})^{j}*{q}^({n} - {j})"
    lower.equals(f"Sum({noes}, ({j}, {n} - {y}, {n}))", "count the noes")
    model.derive("upper_tail", f"Pr({Y} >= {y})").by_definition()
