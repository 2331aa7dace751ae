"""What is known of a variable while a sum, integral, limit, derivative or Subs moves it.

Given 0 < x < theta, Pr(U <= x) is x/theta. That must not be used in its limit as x grows.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import TypeGuard

import sympy
from sympy import Basic, Expr, Symbol, Tuple, oo
from sympy.logic.boolalg import Boolean

from derive.model.isolating import ORDERS
from derive.notation import tree
from derive.notation.editing import bound_by
from derive.proof import Assumptions
from derive.proof.algebra.linear import linear
from derive.proof.claims.binders import fresh, substitute
from numeric import held


def is_binder(node: tree.Node) -> TypeGuard[tree.Call]:
    """Does a variable move inside this node?"""
    return isinstance(node, tree.Call) and (
        node.function in ("Derivative", "Integral") or bool(bound_by(node))
    )


def facts_inside(
    binder: str, limits: Sequence[Basic], facts: Assumptions, marks: Collection[Expr]
) -> Assumptions:
    """The facts about the body of a binder. A limit's variable is compared with the `marks`."""
    if binder == "Derivative":
        return _nearby(Tuple(*limits).free_symbols, facts)
    if binder == "Limit":
        side = {"+": 1, "-": -1, "+-": 0}.get(limits[2].name) if limits[2:] else None
        return _approaching(limits[0], limits[1], side, facts, marks)
    if binder == "Subs":
        x, point = limits[:2]
        return _at(dict(zip(x, point)) if isinstance(x, Tuple) else {x: point}, facts)
    for span in reversed(limits):
        if not (isinstance(span, Tuple) and len(span) == 3):  # an antiderivative
            facts = _nearby(span.free_symbols, facts)
            continue
        x, low, high = span
        if binder == "Integral" and not _is_at_most(low, high, facts):
            low, high = -oo, oo
        facts, outer = _renamed([x], facts)
        low, high = substitute(low, outer), substitute(high, outer)
        facts = facts.within(x, low, high, integer=binder != "Integral")
    return facts


def ends_of(binder: str, limits: Iterable[Basic]) -> list[tuple[Symbol, Expr]]:
    """Each variable of a binder, with each finite point that it is moved to."""
    limits = list(limits)
    if binder in ("Limit", "Subs"):
        x, point = limits[:2]
        pairs = list(zip(x, point)) if isinstance(x, Tuple) else [(x, point)]
    else:
        spans = (span for span in limits if isinstance(span, Tuple) and len(span) == 3)
        pairs = [(x, end) for x, *ends in spans for end in ends]
    return [(x, end) for x, end in pairs if not end.has(oo, -oo)]


def _renamed(xs: Collection[Symbol], facts: Assumptions) -> tuple[Assumptions, dict[Symbol, Expr]]:
    """The facts under new names for some symbols, so that 0 < x < theta still gives theta > 0."""
    outer = {x: fresh(f"{x}_outer", *facts.relations, *facts.integers) for x in xs}
    moved = [r for r in facts.relations if r.free_symbols & outer.keys()]
    moved = [substitute(r, outer) for r in moved if r not in facts.entrywise]
    whole = [outer[x] for x in xs if x in facts.integers]
    return facts.without(*xs).assuming(*moved, integers=whole).solving_for(*outer.values()), outer


def _at(point: dict[Symbol, Expr], facts: Assumptions) -> Assumptions:
    """The facts where some symbols have given values."""
    about = [r for r in facts.relations if r.free_symbols & point.keys()]
    kept = [r for r in about if facts.implies(substitute(r, point))]
    known, outer = _renamed(point, facts)
    for x, value in point.items():
        there = substitute(value, outer)
        kept += [x >= there, x <= there] if facts.is_real(value) else []
        kept += [sign * x > 0 for sign in (1, -1) if facts.is_positive(sign * value)]
    return known.assuming(*kept, integers=[x for x, v in point.items() if facts.is_integer(v)])


def _nearby(xs: set[Symbol], facts: Assumptions) -> Assumptions:
    """The facts that survive a small move of some symbols, along the assumed equalities."""
    is_pinned = any(facts.eliminate(x).is_number for x in xs)
    # One pass for each equality reaches all the symbols that are tied, in whatever order.
    for equality in () if is_pinned else len(facts.equalities) * facts.equalities:
        if equality.free_symbols & xs:
            xs = xs | equality.free_symbols

    def survives(r: Boolean) -> bool:
        if isinstance(r, sympy.Eq):
            return not is_pinned and is_continuous(r, xs)
        return isinstance(r, sympy.Lt | sympy.Gt | sympy.Ne) and is_continuous(r, xs)

    about = [r for r in facts.relations if r.free_symbols & xs]
    kept = list(filter(survives, about))
    if kept == about and not xs & facts.integers:
        return facts
    kept += [sign * x > 0 for x in xs for sign in (1, -1) if facts.is_positive(sign * x)]
    return _renamed(xs, facts)[0].assuming(*kept)


def is_continuous(relation: Boolean, xs: set[Symbol]) -> bool:
    """Are its functions of some symbols continuous wherever they have a value?"""
    calls = (f for f in relation.atoms(sympy.Function) if f.free_symbols & xs)
    return all(isinstance(f, sympy.exp | held.log | held.Abs) for f in calls)


def _approaching(
    x: Symbol, point: Expr, side: int | None, facts: Assumptions, marks: Collection[Expr]
) -> Assumptions:
    """The facts that hold eventually. With no side, a range is approached from within."""
    known, outer = _renamed([x], facts)
    point = substitute(point, outer)
    assumed = [r for r in facts.relations if r.has(x) and isinstance(r, ORDERS)]
    assumed += [sign * x > 0 for sign in (1, -1) if facts.is_positive(sign * x)]
    lines = [line for r in assumed if (line := linear(r.gts - r.lts, x))]
    if side is None and not point.is_infinite:
        sides = {known.sign(slope) for slope, root in lines if known.sign(point - root) == 0}
        side = sides.pop() if len(sides) == 1 else 0

    def holds(relation: Boolean) -> bool:
        gap = relation.gts - relation.lts
        slope, _ = linear(gap, x) or (sympy.S.Zero, None)
        if point.is_infinite:
            return point in (oo, -oo) and known.sign(slope) == (1 if point == oo else -1)
        there = known.sign(substitute(gap, {x: point})) if gap.is_polynomial(x) else None
        return there == 1 or (there == 0 and bool(side) and known.sign(slope) == side)

    others = [end for end in (*sympy.ordered(marks), point) if not (end.has(x) or end.is_infinite)]
    assumed += [order(x, end, evaluate=False) for end in others for order in (sympy.Lt, sympy.Gt)]
    is_sequence = point.is_infinite and x in facts.integers
    if not point.is_infinite:
        known = known.assuming(sympy.Ne(x, point, evaluate=False))
    return known.assuming(*filter(holds, assumed), integers=[x] if is_sequence else [])


def _is_at_most(low: Expr, high: Expr, facts: Assumptions) -> bool:
    if low.is_infinite or high.is_infinite:
        return -oo == low or high == oo
    return facts.is_nonnegative(high - low)
