"""An open range of integration, and what is true of a function throughout it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from sympy import Expr

from derive.proof.kernel.calculus.differentiate import NotSmooth, Point
from derive.proof.kernel.calculus.limits import limit
from derive.proof.kernel.facts.assumptions import Assumptions
from numeric import held


@dataclass(frozen=True, eq=False)
class OpenInterval:
    """lo < x < hi. The facts imply lo < hi and do not mention x."""

    x: Expr
    lo: Expr
    hi: Expr
    facts: Assumptions

    @cached_property
    def inside(self) -> Assumptions:
        """The facts, with x in the range."""
        return self.facts.within(self.x, self.lo, self.hi, integer=False)

    def between(self, lo: Expr, hi: Expr) -> Self:
        """Another range of the same variable."""
        return replace(self, lo=lo, hi=hi)

    def assuming(self, *relations: Expr) -> Self:
        """The same range, with more known about the other symbols."""
        return replace(self, facts=self.facts.assuming(*relations)) if relations else self

    def assuming_nonzero(self, *constants: Expr) -> Self:
        """The same range, where these constants are not 0."""
        return replace(self, facts=self.facts.assuming_nonzero(*constants)) if constants else self

    def integral(self, f: Expr) -> Expr:
        """The integral of f over the range, unevaluated."""
        return held.Integral(f, (self.x, self.lo, self.hi))

    def varies(self, expr: Expr) -> bool:
        """Whether the expression depends on x."""
        return self.x in expr.free_symbols

    def derivative(self, f: Expr) -> Expr | None:
        """The derivative of f, if it exists and is continuous throughout the range."""
        try:
            return Point(self.x, self.inside).derivative(f)
        except NotSmooth:
            return None

    def ends(self, f: Expr) -> tuple[Expr | None, Expr | None]:
        """The limits of f at the lower and upper end."""
        return limit(f, self.x, self.lo, 1, self.facts), limit(f, self.x, self.hi, -1, self.facts)

    def sign(self, f: Expr, by_slope: bool = True) -> int | None:
        """The one strict sign of f, from the facts or because f moves away from 0 from one end."""
        sign = self.inside.sign(f)
        if sign is not None or not by_slope or not self.varies(f):
            return sign
        slope = self.derivative(f)
        direction = None if slope is None else self.sign(slope, by_slope=False)
        if not direction:
            return None
        first, last = self.ends(f)
        for end, outward in ((first, direction), (last, -direction)):
            if end is not None and not end.is_infinite and self.facts.is_nonnegative(outward * end):
                return outward
        return None


def signs_of_gap(a: Expr, b: Expr, facts: Assumptions) -> frozenset:
    """The possible signs of b - a, for points of the extended real line."""
    if a == b:
        return frozenset({0})
    if a.is_infinite or b.is_infinite:
        sign = held.sign(b) if b.is_infinite else -held.sign(a)
        finite = a if b.is_infinite else b
        return frozenset({int(sign)} if finite.is_infinite or facts.is_real(finite) else {1j})
    return facts.signs(b - a) if facts.is_real(a) else frozenset({1j})
