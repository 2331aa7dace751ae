"""The check of a certificate for an integral. Values are computed here, from checked moves only.

A value says that the integral converges, and to what, at each allowed point where the members of
its `nonzero` do not vanish. Each goal remembers its checks, so the search may call `reduction` and
`check` to learn whether a move holds, and the kernel's own call then costs nothing more.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import sympy as sp
from sympy import Add, Basic, Expr, S
from sympy.logic.boolalg import Boolean

from derive.proof import budget
from derive.proof.kernel import prover
from derive.proof.kernel.calculus import certificates as moves
from derive.proof.kernel.calculus import (
    fundamental,
    interchange,
    substitution,
    table,
    trigonometric,
)
from derive.proof.kernel.calculus.certificates import Certificate, Move
from derive.proof.kernel.calculus.goals import (
    Goal,
    Reduction,
    added,
    are_constants,
    by_cases,
    restated,
)
from derive.proof.kernel.calculus.intervals import signs_of_gap
from derive.proof.kernel.calculus.neighbourhoods import is_infinite
from derive.proof.kernel.calculus.piecewise import singularities
from derive.proof.steps import Evaluation


def check(certificate: Certificate | None, goal: Goal) -> Evaluation | None:
    """The value of the integral, if every move of the certificate holds."""
    if type(certificate) is not Certificate:
        return None
    if certificate not in goal._values:
        goal._values[certificate] = _value(certificate, goal)
    return goal._values[certificate]


def _value(certificate: Certificate, goal: Goal) -> Evaluation | None:
    reduced = reduction(certificate.move, goal)
    if reduced is None or len(reduced.goals) != len(certificate.parts):
        return None
    values = []
    for part, left in zip(certificate.parts, reduced.goals):
        if (value := check(part, left)) is None:
            return None
        values.append(value)
    result = reduced.conclude(values)
    return None if result is None or is_infinite(result.value) else result


def reduction(move: Move, goal: Goal) -> Reduction | None:
    """What is left of the integral after a move, if the move holds."""
    budget.check()
    if type(move) not in _CHECKS or not _is_exact(tuple(vars(move).values())):
        return None
    if move not in goal._reductions:
        can_start = isinstance(move, _FOR_ANY_INTEGRAND) or goal.terms is not None
        goal._reductions[move] = _CHECKS[type(move)](move, goal) if can_start else None
    return goal._reductions[move]


def _is_exact(data: object) -> bool:
    """Whether a move is free of floating-point numbers, whose rounding could pass for equality."""
    if isinstance(data, tuple):
        return all(map(_is_exact, data))
    return not data.has(sp.Float) if isinstance(data, Basic) else not isinstance(data, float)


def _linear(move: moves.Linear, goal: Goal) -> Reduction | None:
    if not _add_up_to(goal, move.summands):
        return None
    parts = tuple(map(goal.part, move.summands))
    return (
        restated("Integrate term by term", goal, *parts) if parts[1:] else Reduction(parts, added)
    )


def _rewrite(move: moves.Rewrite, goal: Goal) -> Reduction | None:
    if not _add_up_to(goal, (move.integrand,)):
        return None
    return restated(move.reason, goal, goal.part(move.integrand))


def _add_up_to(goal: Goal, summands: tuple[Expr, ...]) -> bool:
    """Whether the summands add up to f, and are finite except at the poles that f has."""
    whole, form = Add(*summands), goal.form
    own = set(Add.make_args(goal.expanded))
    new = [g for g in summands if not own.issuperset(Add.make_args(g))]
    if new:
        poles = (u for u in singularities(goal.expanded, form) if u.is_polynomial(form.x))
        regular = form.inside.assuming_nonzero(*poles)
        if any(is_infinite(g) or not prover.is_defined(g, regular) for g in new):
            return False
    return whole == goal.expanded or form.vanishes(whole - goal.expanded)


def _split(move: moves.Split, goal: Goal) -> Reduction | None:
    form = goal.form
    ranges = list(pairwise((form.lo, *move.points, form.hi)))
    if not are_constants(form, *move.points):
        return None
    if any(signs_of_gap(lo, hi, form.facts) != {1} for lo, hi in ranges):
        return None
    return restated("Split the range", goal, *(Goal(goal.f, form.between(*r)) for r in ranges))


def _cases(move: moves.Cases, goal: Goal) -> Reduction | None:
    form = goal.form
    inequalities = (r for r in move.condition.atoms(sp.Rel) if not isinstance(r, sp.Eq | sp.Ne))
    sides = [side for relation in inequalities for side in relation.args]
    if not are_constants(form, move.condition) or not all(map(form.facts.is_real, sides)):
        return None
    known = {case: form.assuming(case) for case in (move.condition, ~move.condition)}
    possible = [case for case in known if not known[case].facts.is_contradictory()]
    if not possible:
        return None

    def integrand(case: Boolean) -> Expr:
        """An equation is used in f, unless that could cancel something that has no value."""
        can_solve = isinstance(case, sp.Eq) and goal.terms is not None
        return known[case].facts.eliminate(goal.f) if can_solve else goal.f

    goals = tuple(Goal(integrand(case), known[case]) for case in possible)
    return Reduction(goals, lambda values: by_cases(list(zip(values, possible)), form.facts))


def _nonzero(move: moves.Nonzero, goal: Goal) -> Reduction | None:
    if not are_constants(goal.form, *move.constants):
        return None
    return _continued(Evaluation(goal.f, (), move.constants), goal)


def _inner(_: moves.Inner, goal: Goal) -> Reduction | None:
    return _continued(goal.inner, goal) if goal.inner else None


def _continued(integrand: Evaluation, goal: Goal) -> Reduction | None:
    """Go on with a value of f that holds where some constants are not 0."""
    known = goal.form.assuming_nonzero(*integrand.nonzero)
    if integrand.nonzero and known.facts.is_contradictory():
        return None
    opening = Evaluation(S.Zero, integrand.steps, integrand.nonzero)
    return Reduction((Goal(integrand.value, known),), lambda values: added([opening, *values]))


# The other moves work on the terms of f.
_FOR_ANY_INTEGRAND = (moves.Split, moves.Cases, moves.Nonzero, moves.Inner, moves.Swap)
_CHECKS: dict[type, Callable[[Any, Goal], Reduction | None]] = {
    moves.Linear: _linear,
    moves.Rewrite: _rewrite,
    moves.Split: _split,
    moves.Cases: _cases,
    moves.Nonzero: _nonzero,
    moves.Inner: _inner,
    moves.ByRule: table.by_rule,
    moves.Antiderivative: fundamental.by_antiderivative,
    moves.Parts: fundamental.by_parts,
    moves.RepeatedParts: fundamental.by_repeated_parts,
    moves.Substitute: substitution.by_substitution,
    moves.Tangent: trigonometric.by_tangent,
    moves.ProductToSum: trigonometric.by_product_to_sum,
    moves.Symmetry: substitution.by_symmetry,
    moves.Reflection: substitution.by_reflection,
    moves.Period: substitution.by_period,
    moves.Swap: interchange.by_swapping,
    moves.UnderSum: interchange.under_sum,
    moves.UnitRanges: interchange.by_unit_ranges,
}
