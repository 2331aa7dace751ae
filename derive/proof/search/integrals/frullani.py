"""Sums of gamma or beta integrands that diverge at one end separately, but not together.

Integration by parts lowers their poles to simple ones. Then one standard term with the same pole
is subtracted from each, which leaves Frullani's integrals, or Gauss's for the digamma function.
"""

from collections.abc import Sequence

from sympy import Add, Expr, S

from derive.proof.kernel.calculus import rules
from derive.proof.kernel.calculus.certificates import (
    ByRule,
    Certificate,
    Linear,
    Nonzero,
    RepeatedParts,
)
from derive.proof.kernel.calculus.goals import Goal
from derive.proof.kernel.calculus.terms import IntegrandTerm, IntegrationRange, collect, total
from derive.proof.search.integrals.tactics import Integrate, then, verified
from derive.proof.search.integrals.trigonometric import by_product_to_sum
from numeric.held import cos, sin

MAX_POLE_ORDER = 16


def cancelling_poles(goal: Goal, integrate: Integrate) -> Certificate | None:
    """The integral of a sum whose poles cancel, at 0 on (0, oo) or at 1 on (0, 1)."""
    if goal.form.lo != 0 or goal.form.hi not in (1, S.Infinity):
        return None

    def solve(goal: Goal) -> Certificate | None:
        if not goal.terms:
            return None
        if move := _lowered(goal.terms, goal.form):
            return then(goal, move, lambda rest: integrate(rest, 0))
        return _subtracted(goal) if goal.terms[1:] else None

    return by_product_to_sum(goal, solve)


def _lowered(terms: Sequence[IntegrandTerm], form: IntegrationRange) -> RepeatedParts | None:
    """Integrate x^p exp(-b x), perhaps times a sine or cosine, by parts until p >= -1."""
    x = form.x
    boundary: list[Expr] = []
    bases = {base for term in terms for base in term.powers} - {x}
    if form.hi == 1 or not all(isinstance(b, sin | cos) and form.line(b.args[0]) for b in bases):
        return None
    if any(term.rates.keys() - {x} for term in terms):
        return None
    for _ in range(MAX_POLE_ORDER):
        steep = [t for t in terms if form.facts.is_positive(-1 - t.powers.get(x, S.Zero))]
        if not steep:
            return RepeatedParts(Add(*boundary), total(terms)) if boundary else None
        rest = [term for term in terms if term not in steep]
        for term in steep:
            u, v = term.without(x).expr, x ** (term.powers[x] + 1) / (term.powers[x] + 1)
            if (slope := form.derivative(u)) is None:
                return None
            boundary.append(u * v)
            rest += form.terms(-v * slope)
        terms = collect(rest)
    return None


def _subtracted(goal: Goal) -> Certificate | None:
    """Write each term as an instance of a rule. What that subtracts must add up to 0."""
    terms, form = goal.terms or (), goal.form
    moves = [move for term in terms if (move := _simple_pole(term, form))]
    if len(moves) < len(terms):
        return None
    speeds = [move.values[0][1] for move in moves if move.rule is rules.FRULLANI_COSINE]
    if doubtful := tuple(w for w in speeds if not form.facts.is_nonzero(w)):
        return then(goal, Nonzero(doubtful), _subtracted)
    summands, parts = [], []
    for term, move in zip(terms, moves):
        integrand = move.rule.left.function.xreplace({**dict(move.values), rules.x: form.x})
        if integrand != 0:
            summands.append(term.coefficient * integrand)
            if (part := verified(goal.part(summands[-1]), move)) is None:
                return None
            parts.append(part)
    return verified(goal, Linear(tuple(summands)), *parts)


def _simple_pole(term: IntegrandTerm, form: IntegrationRange) -> ByRule | None:
    """The rule for x^(a-1) / (1 - x), or for exp(-b x) cos(w x) / x."""
    x = form.x
    power, rest = term.powers.get(x, S.Zero), term.without(x)
    if form.hi == 1:
        fits = rest.shape == 1 / (1 - x)
        return ByRule(rules.GAUSS_DIGAMMA, ((rules.a, power + 1),)) if fits else None
    b = -term.rates.get(x, S.Zero)
    wave = IntegrandTerm(S.One, rest.powers).shape
    if power != -1 or term.rates.keys() - {x}:
        return None
    if not rest.powers:
        return ByRule(rules.FRULLANI, ((rules.b, b),))
    if not isinstance(wave, cos) or (line := form.line(wave.args[0])) is None:
        return None
    if b == 0:
        return ByRule(rules.FRULLANI_COSINE, ((rules.w, line[1]),))
    return ByRule(rules.FRULLANI_DAMPED, ((rules.b, b), (rules.w, line[1])))
