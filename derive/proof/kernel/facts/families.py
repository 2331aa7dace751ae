"""A divisor inside a sum, which stands for one number at each value of the index."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import sympy
from sympy import Expr, Indexed, Symbol

from derive.proof.algebra.rational import Field, cancel
from derive.proof.claims.binders import substitute

if TYPE_CHECKING:
    from derive.proof.kernel.facts.assumptions import Assumptions


@dataclass(frozen=True)
class Family:
    """The values of `member` for the integers `index` from `low` to `high`."""

    member: Expr
    index: Symbol
    low: Expr
    high: Expr

    @property
    def parameters(self) -> set[Expr]:
        """The symbols that the values depend on."""
        return (
            self.member.free_symbols - {self.index} | self.low.free_symbols | self.high.free_symbols
        )

    def covers(self, expr: Expr, facts: "Assumptions") -> bool:
        """Whether an expression is a constant multiple of one of the values."""
        member = facts.without(self.index).eliminate(self.member)
        for at in self._candidates(member, expr):
            ratio = cancel(substitute(member, {self.index: at}) / expr)
            inside = sympy.And(self.low <= at, at <= self.high)
            if ratio.is_Rational and facts.is_integer(at) and facts.implies(inside):
                return True
        return False

    def _candidates(self, member: Expr, expr: Expr) -> Iterator[Expr]:
        yield from sympy.ordered({i for entry in expr.atoms(Indexed) for i in entry.indices})
        yield from sympy.ordered(expr.free_symbols & {self.index})
        # Where the member is linear, solve for the index at which the other symbols match.
        field, unknown = Field(), sympy.Dummy()
        value, target = field(substitute(member, {self.index: unknown})), field(expr)
        if (slope := value.derivative(unknown)) and value.degree(unknown) == 1:
            for atom in value.atoms():
                if atom != unknown and target.derivative(atom):
                    scale = value.derivative(atom) / target.derivative(atom)
                    if (
                        unknown
                        not in (at := (scale * target - value) / slope + field(unknown)).atoms()
                    ):
                        yield at.expr()
