"""The score, Wald and likelihood-ratio statistics."""

import sympy
from sympy import Expr, Symbol

from derive.notation import plain
from derive.proof import Assumptions, Verdict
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
    premises = summary.vanish(estimates, summary.inside), summary.vanish(others, restricted)
    w.model.section("Tests")
    w.model.say(
        f"Three statistics test `{theta} = {null}`. Under that hypothesis and the usual regularity "
        "conditions, each tends in law to a chi-square with one degree of freedom."
    )
    statistics = {
        "score_test": (
            "R",
            "the squared score over its variance",
            (summary.scores[theta] ** 2 * bounds[theta]).xreplace(at_null),
        ),
        "wald_test": (
            "W",
            "the squared gap over its variance",
            (estimates[theta] - null) ** 2 / bounds[theta].xreplace(estimates),
        ),
        "lr_test": (
            "G",
            "twice the log of the likelihood ratio",
            2 * (summary.ell.xreplace(estimates) - summary.ell.xreplace(at_null)),
        ),
    }
    for name, (letter, reason, formula) in statistics.items():
        line = _shortest(formula, facts).replace(lambda x: x.is_Pow, variable_first)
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
        if argument.is_Pow and argument.exp.is_Rational and not argument.exp.is_Integer:
            weight, argument = weight * argument.exp, argument.base
        if weight.could_extract_minus_sign():
            weight, power = -weight, -1
        by_weight[weight] = by_weight.get(weight, 1) * argument**power
    terms = (weight * held.log(tidying.factor(x, facts)) for weight, x in by_weight.items())
    return sympy.factor_terms(sympy.Add(*terms, tidying.factor(rest, facts)))
