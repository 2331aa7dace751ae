"""Recognising a divisor as one of those, such as x + k for 1 <= k <= n, that are not zero."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import sympy
from sympy import Expr, Indexed, Symbol

from derive.proof.algebra.rational import Field, cancel
from derive.proof.claims.binders import substitute
from derive.proof.claims.side_conditions import DivisorFamily

if TYPE_CHECKING:
    from derive.proof.kernel.facts.assumptions import Assumptions


def covers(family: DivisorFamily, expr: Expr, facts: "Assumptions") -> bool:
    """Whether an expression is a constant multiple of a member of the family."""
    member = facts.without(family.index).eliminate(family.member)
    for at in _likely_indices(member, family.index, expr):
        ratio = cancel(substitute(member, {family.index: at}) / expr)
        inside = sympy.And(family.low <= at, at <= family.high)
        if ratio.is_Rational and facts.is_integer(at) and facts.implies(inside):
            return True
    return False


def _likely_indices(member: Expr, index: Symbol, expr: Expr) -> Iterator[Expr]:
    yield from sympy.ordered({i for entry in expr.atoms(Indexed) for i in entry.indices})
    yield from sympy.ordered(expr.free_symbols & {index})
    # Where the member is linear, solve for the index at which the other symbols match.
    field, unknown = Field(), sympy.Dummy()
    value, target = field(substitute(member, {index: unknown})), field(expr)
    if (slope := value.derivative(unknown)) and value.degree(unknown) == 1:
        for atom in value.atoms():
            if atom != unknown and target.derivative(atom):
                scale = value.derivative(atom) / target.derivative(atom)
                at = (scale * target - value) / slope + field(unknown)
                if unknown not in at.atoms():
                    yield at.expr()
