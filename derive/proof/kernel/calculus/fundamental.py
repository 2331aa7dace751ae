"""The fundamental theorem of calculus and integration by parts: the checks of an antiderivative."""

import sympy as sp
from sympy import Expr

from derive.proof.algebra.rational import factor_list
from derive.proof.kernel import prover
from derive.proof.kernel.calculus.certificates import Antiderivative, Parts, RepeatedParts
from derive.proof.kernel.calculus.goals import Goal, Reduction, added, solved
from derive.proof.kernel.calculus.neighbourhoods import is_infinite
from derive.proof.kernel.calculus.terms import IntegrationRange
from derive.proof.steps import Evaluation, Step
from numeric import held


def by_antiderivative(move: Antiderivative, goal: Goal) -> Reduction | None:
    """The fundamental theorem of calculus."""
    result = increment(move.function, goal.expanded, goal.form)
    return solved(result) if result else None


def by_parts(move: Parts, goal: Goal) -> Reduction | None:
    """The integral of u v' is the increment of u v, less the integral of v u'."""
    if (slope := goal.form.derivative(move.u)) is None:
        return None
    return by_repeated_parts(RepeatedParts(move.u * move.v, -move.v * slope), goal)


def by_repeated_parts(move: RepeatedParts, goal: Goal) -> Reduction | None:
    """The integral of boundary' + rest, if the boundary term has finite limits."""
    if (ends := increment(move.boundary, goal.expanded - move.rest, goal.form)) is None:
        return None
    form = goal.form.assuming_nonzero(*ends.nonzero)
    if is_infinite(move.rest) or not prover.is_defined(move.rest, form.inside):
        return None

    def conclude(values: list[Evaluation]) -> Evaluation:
        step = Step("Integrate by parts", goal.integral, ends.value + form.integral(move.rest))
        return added([Evaluation(ends.value, (), ends.nonzero), *values], step)

    return Reduction((Goal(move.rest, form),), conclude)


def increment(antiderivative: Expr, f: Expr, form: IntegrationRange) -> Evaluation | None:
    """The integral of f, if the antiderivative is one throughout the range and has finite limits.

    A constant that it divides by, and that may be 0, is left as a condition on the result.
    """
    nonzero = _doubtful_divisors(antiderivative, form)
    form = form.assuming_nonzero(*nonzero)
    if is_infinite(antiderivative) or (nonzero and form.facts.is_contradictory()):
        return None
    slope = form.derivative(antiderivative)
    if slope is None or not form.vanishes(slope - f):
        return None
    first, last = form.ends(antiderivative)
    if first is None or last is None or is_infinite(first) or is_infinite(last):
        return None
    if not prover.is_defined(antiderivative, form.inside):
        return None
    steps = (
        Step("An antiderivative, smooth on the range", held.Derivative(antiderivative, form.x), f),
        Step("Take its limits at the two ends", form.integral(f), last - first),
    )
    return Evaluation(last - first, steps, nonzero)


def _doubtful_divisors(expr: Expr, form: IntegrationRange) -> tuple[Expr, ...]:
    divisors = [p.base for p in expr.atoms(sp.Pow) if p.exp.is_negative and not form.varies(p)]
    doubtful = (d for d in divisors if not form.facts.is_nonzero(d))
    factors = {g for d in doubtful for g, k in factor_list(d)[1] if k > 0}
    return tuple(sorted((g for g in factors if not form.facts.is_nonzero(g)), key=str))
