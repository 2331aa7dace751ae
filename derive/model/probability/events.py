"""An event in pieces, whose conditions can become the limits of sums and integrals."""

from collections.abc import Iterator

import sympy
from sympy import And, Expr, Or, Rel, Symbol
from sympy.logic.boolalg import Boolean

from derive.model.isolating import linear_in_part
from derive.model.probability.variables import conjuncts
from derive.proof import Assumptions
from numeric import held

_STEPS_AND_KINKS = (held.Max, held.Min, held.Abs, held.floor, held.ceiling)
_MIRRORED = str.maketrans("<>", "><")


def pieces(event: Boolean, ranged: set[Symbol], facts: Assumptions) -> Iterator[Boolean]:
    """Disjoint events that make up this one, and say no `or` or `!=` of the `ranged` variables."""
    parts = conjuncts(event.to_nnf(simplify=False))
    for part in parts:
        if part.free_symbols & ranged and (cases := _cases(part, ranged, facts)):
            rest = And(*(other for other in parts if other != part))
            for case in cases:
                yield from pieces(rest & case, ranged, facts)
            return
    if event is not sympy.false:
        yield And(*parts)


def _cases(part: Boolean, ranged: set[Symbol], facts: Assumptions) -> list[Boolean]:
    if isinstance(part, Or):
        first, *others = part.args
        return [first, ~first & Or(*others)]
    if not part.is_Relational:
        return []
    gap = part.lhs - part.rhs
    if isinstance(part, sympy.Ne):
        return [part.lhs < part.rhs, part.lhs > part.rhs] if facts.is_real(gap) else []
    for atom in sympy.ordered(gap.atoms(*_STEPS_AND_KINKS)):
        line = linear_in_part(gap, atom) if atom.free_symbols & ranged else None
        if line and (direction := facts.sign(line[0])):
            sign = part.rel_op if direction > 0 else part.rel_op.translate(_MIRRORED)
            if (opened := _opened(atom, sign, line[1], facts)) is not None:
                return [opened]
    return []


def _opened(atom: Expr, sign: str, end: Expr, facts: Assumptions) -> Boolean | None:
    """`atom sign end`, said of the arguments of the atom."""
    u = atom.args[0]
    if not facts.is_real(u):
        return None
    if isinstance(atom, held.floor | held.ceiling):
        down = isinstance(atom, held.floor)
        start, stop = (u >= end, u < end + 1) if down else (u > end - 1, u <= end)
        says = {">=": start, "<": ~start, "<=": stop, ">": ~stop, "==": start & stop}
        return says[sign] if facts.is_integer(end) else None
    values = (u, -u) if isinstance(atom, held.Abs) else atom.args
    within = ">=" if isinstance(atom, held.Min) else "<="
    each = [Rel(value, end, sign) for value in values]
    if sign == "==":
        return And(Or(*each), *(Rel(value, end, within) for value in values))
    return And(*each) if sign[0] == within[0] else Or(*each)
