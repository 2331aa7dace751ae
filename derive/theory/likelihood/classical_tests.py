"""The score, Wald and likelihood-ratio statistics."""

import math

import sympy
from sympy import Expr, Symbol

from derive.notation import plain
from derive.proof import Assumptions, Verdict
from derive.proof.algebra.rational import factor
from derive.proof.search import tidying
from derive.proof.search.textbook import variable_first
from derive.theory.likelihood import roots
from derive.theory.likelihood.estimates import Summarised
from derive.theory.likelihood.writer import LikelihoodWriter, check
from numeric import held

MAX_DEFINITION = 100  # characters of a statistic that is shown before it is simplified


def write_tests(w: LikelihoodWriter, summary: Summarised, bounds: dict[Symbol, Expr]) -> None:
    """The score, Wald and likelihood-ratio statistics for the parameter of simplest estimate."""
    estimates = summary.estimates or {}
    theta = min(estimates, key=lambda x: sympy.count_ops(estimates[x]))
    others = roots.solve({x: u for x, u in summary.scores.items() if x != theta}, w.facts)
    if others is None:
        return
    null = w.fresh(f"{theta}_0", about=f"the value of `{theta}` under the null hypothesis")
    at_null = {theta: null} | {x: value.xreplace({theta: null}) for x, value in others.items()}
    ranges = [
        r.xreplace({theta: null})
        for r in w.facts.relations
        if r.has(theta) and not r.has(sympy.Indexed, *others)
    ]
    restricted = summary.conditions(others)
    inside = [*dict.fromkeys([*summary.inside, *(x.xreplace({theta: null}) for x in restricted)])]
    inside = summary.inside + [x for x in inside if not w.given(summary.inside).implies(x)]
    facts = w.given([*ranges, *inside])
    premises = summary.is_stationary, summary.vanish(others, restricted)
    w.model.section("Tests")
    w.model.say(
        f"Three statistics test `{theta} = {null}`. Under that hypothesis and the usual regularity "
        "conditions, each tends in law to a chi-square with one degree of freedom."
    )
    w.suppose("Here {}.", [*ranges, *inside])
    gap, variance = estimates[theta] - null, bounds[theta].xreplace(estimates)
    statistics = {
        "score_test": (
            "R",
            "the squared score over its variance",
            (summary.scores[theta] ** 2 * bounds[theta]).xreplace(at_null),
        ),
        "wald_test": (
            "W",
            "the squared gap over its variance",
            gap**2 / variance,
        ),
        "lr_test": (
            "G",
            "twice the log of the likelihood ratio",
            2 * (summary.ell.xreplace(estimates) - summary.ell.xreplace(at_null)),
        ),
    }
    for name, (letter, reason, formula) in statistics.items():
        if name == "wald_test" and not gap.is_rational_function():
            line = gap**2 / tidying.factor(variance, facts)
        else:
            line = _shortest(formula, facts).replace(lambda x: x.is_Add, _with_square)
        line = line.replace(lambda x: x.is_Pow, variable_first)
        verdict = Verdict.combine([check(formula, line, facts), *premises])
        steps = [(line, reason, verdict)]
        if len(plain(line)) + 5 < len(plain(formula)) <= MAX_DEFINITION:
            steps = [(formula, reason, verdict), (line, "simplify", verdict)]
        w.result(
            name,
            w.define(letter, formula),
            *steps,
            assume=", ".join(map(plain, ranges)),
            where=inside,
        )


def _with_square(total: Expr) -> Expr:
    """S + n*(a - b)^2 for S + n*a^2 - 2n*a*b + n*b^2."""
    if len(total.args) != 4 or not total.is_polynomial():
        return total
    return min(total, *(x + factor(total - x) for x in total.args), key=sympy.count_ops)


def _shortest(formula: Expr, facts: Assumptions) -> Expr:
    """Factored or, with logarithms, as one multiple of each and a remainder."""
    logs = [*sympy.ordered(formula.atoms(held.log))]
    if not logs:
        return tidying.factor(formula, facts)
    rest = formula.xreplace(dict.fromkeys(logs, 0))
    by_weight: dict[Expr, Expr] = {}
    for call in logs:
        weight = tidying.factor(formula.xreplace({x: int(x == call) for x in logs}) - rest, facts)
        power, argument = 1, call.args[0]
        powers = (x.as_base_exp()[1] for x in sympy.Mul.make_args(argument))
        degree = math.lcm(*(x.q for x in powers if x.is_Rational))  # log(sqrt(u)) is log(u)/2
        weight, argument = weight / degree, argument**degree
        if weight.could_extract_minus_sign():
            weight, power = -weight, -1
        by_weight[weight] = by_weight.get(weight, 1) * argument**power
    terms = (weight * held.log(tidying.factor(x, facts)) for weight, x in by_weight.items())
    return sympy.factor_terms(sympy.Add(*terms, tidying.factor(rest, facts)))
