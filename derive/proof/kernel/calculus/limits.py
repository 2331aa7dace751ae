"""Limits, read from an expansion that is lengthened until its remainder no longer matters."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial, reduce
from typing import TypeVar

import sympy as sp
from sympy import Expr, S

from derive.proof import budget
from derive.proof.claims.binders import BINDERS, opened, substitute
from derive.proof.claims.claim import counting_symbols, ends_of_ranges
from derive.proof.kernel import prover
from derive.proof.kernel.calculus.asymptotics import Approach
from derive.proof.kernel.calculus.differentiate import NotSmooth, Point
from derive.proof.kernel.calculus.neighbourhoods import (
    apart_from_edges,
    are_extended_reals,
    constants_defined,
    evaluate_inside,
    fresh_symbol,
    is_infinite,
    near,
    renamed,
)
from derive.proof.kernel.calculus.scales import Imprecise, NoExpansion
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.normal import simplify
from derive.proof.steps import Evaluation, Step
from numeric import held

Finding = TypeVar("Finding")
LENGTHS = (2, 4, 7, 11)
SIDES = {"+": (1,), "-": (-1,), "+-": (1, -1)}


def examine(
    read: Callable[[Approach], Finding], x: Expr, point: Expr, side: int, facts: Assumptions
) -> Finding | None:
    """What `read` finds from the shortest expansions that are precise enough."""
    for length in LENGTHS:
        try:
            return read(Approach(x, point, side, facts, length))
        except Imprecise:
            continue
        except NoExpansion:
            break
    return None


def limit(f: Expr, x: Expr, point: Expr, side: int, facts: Assumptions) -> Expr | None:
    """The limit of f as x nears the point from the right (side 1) or left (-1); perhaps +-oo."""
    if not are_extended_reals(facts, point):
        return None
    if not is_infinite(point):
        here = Point(x, facts, point)
        if not f.has(held.Integral) and here.is_smooth(f):
            value = here.at(f)
            return value if prover.is_defined(value, facts) else None

    def read(approach: Approach) -> Expr:
        expansion = approach.simplified(approach.expand(f))
        if all(approach.growth(m) <= {-1, 0} for m in expansion.monomials):
            return approach.split(expansion)[1]
        if approach.growth(approach.leading(expansion)[1]) != {1}:
            raise NoExpansion
        return approach.sign(f) * S.Infinity

    return examine(read, x, point, side, facts)


@dataclass(frozen=True)
class _Nearing(Point):
    """The points that are close enough to a target, on one side of it."""

    target: Expr = S.Zero
    side: int = 1

    def has_sign(self, expr: Expr, signs: set[complex]) -> bool:
        """Whether the expression ends up with one of these signs."""
        return super().has_sign(expr, signs) or (
            examine(lambda a: a.sign(expr), self.x, self.target, self.side, self.facts) in signs
        )

    def differentiated(self, f: Expr) -> Expr:
        """f with its derivatives in x carried out, where they exist at these points."""
        if (
            isinstance(f, held.Derivative)
            and f.derivative_count.is_Integer
            and {*f.variables} == {self.x}
            and not f.expr.has(*BINDERS)
        ):
            with suppress(NotSmooth):
                if constants_defined(f.expr, self.x, self.facts):
                    return reduce(lambda g, _: self.derivative(g), f.variables, f.expr)
        if isinstance(f, BINDERS) or not f.has(held.Derivative):
            return f
        return f.func(*map(self.differentiated, f.args))


def one_sided_limits(binder: held.Limit, facts: Assumptions) -> list[Evaluation | None]:
    """The limit from each side that the binder asks for."""
    f, x, point, direction = binder.args
    f, x = renamed(f, x, facts, point)
    sides = (1,) if is_infinite(point) else SIDES[str(direction)]
    return [_from_side(f, x, point, side, facts) for side in sides]


def _from_side(f: Expr, x: Expr, point: Expr, side: int, facts: Assumptions) -> Evaluation | None:
    nearby = near(f, x, point, side, facts)
    if point == S.Infinity and x in counting_symbols(ends_of_ranges(f)):
        nearby = nearby.assuming(integers=[x])
    if (body := evaluate_inside(f, x, nearby)) is None:
        return None
    facts = facts.assuming_nonzero(*body.nonzero)
    if not constants_defined(body.value, x, facts):
        return None
    value = limit(
        _Nearing(x, nearby, None, point, side).differentiated(body.value), x, point, side, facts
    )
    if value is None:
        return None
    return Evaluation(value if value.is_Atom else simplify(value, facts), body.steps, body.nonzero)


def evaluate_limit(binder: held.Limit, facts: Assumptions) -> Evaluation | None:
    """The value of a limit that exists or is +-oo."""
    if not (binder.args[1].is_Symbol and are_extended_reals(facts, binder.args[2])):
        return None
    found = apart_from_edges(partial(_common_limit, binder), binder, facts)
    return found or _as_series(binder) or _as_integral(binder, facts)


def _common_limit(binder: held.Limit, facts: Assumptions) -> Evaluation | None:
    sides = one_sided_limits(binder, facts)
    first, last = sides[0], sides[-1]
    if first is None or last is None:
        return None
    if first.value != last.value and (
        is_infinite(first.value - last.value) or not prover.is_zero(first.value - last.value, facts)
    ):
        budget.missing("The limits from the left and from the right were not shown to agree.")
        return None
    step = Step("Expand in a series and keep the leading term", binder, first.value)
    return Evaluation(first.value, (*first.steps, step), first.nonzero + last.nonzero)


def _as_integral(binder: held.Limit, facts: Assumptions) -> Evaluation | None:
    """The limit of the Riemann sums of a function that is continuous from 0 to 1."""
    f, n, point, _ = binder.args
    f, n = renamed(f, n, facts)
    sums = [factor for factor in sp.Mul.make_args(f) if isinstance(factor, held.Sum)]
    if point != S.Infinity or len(sums) != 1:
        return None
    body, k, lo, hi = opened(sums[0])
    t = fresh_symbol(facts, f, k, n)
    g = n * f / sums[0] * substitute(body, {k: n * t})
    if lo not in (0, 1) or hi not in (n, n - 1) or g.has(*BINDERS, sp.Indexed):
        return None
    closed = facts.assuming(t >= 0, t <= 1, n >= 1)
    height = simplify(g, closed)
    if height.has(n) or not all(prover.is_defined(e, closed) for e in (g, height)):
        return None
    inner = Point(t, closed.assuming(t > 0, t < 1))
    ends = {S.Zero: 1, S.One: -1}
    if not inner.is_smooth(height) or any(
        limit(height, t, end, side, facts) != substitute(height, {t: end})
        for end, side in ends.items()
    ):
        return None
    area = held.Integral(height, (t, 0, 1))
    return Evaluation(area, (Step("A limit of Riemann sums", binder, area),))


def _as_series(binder: held.Limit) -> Evaluation | None:
    f, n, point, _ = binder.args
    if isinstance(f, held.Sum) and point == S.Infinity and f.limits[-1][2] == n:
        series = held.Sum(f.function, *f.limits[:-1], (*f.limits[-1][:2], point))
        if n not in series.free_symbols:
            return Evaluation(series, (Step("A limit of partial sums", binder, series),))
    return None
