"""The index of a recurrence, and the range that its boundary values give it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import sympy
from sympy import Expr, S, Symbol, oo
from sympy.core.function import AppliedUndef

from derive.errors import InputError
from derive.model.solving.sequences import LinearRecurrence
from derive.notation import plain
from derive.proof import Assumptions
from derive.proof.claims.binders import substitute
from numeric import held


class IndexRange(NamedTuple):
    """The indices of a sequence. A backward one is known at its top, and solved downwards."""

    low: Expr
    high: Expr
    is_backward: bool = False


def terms_in(expr: Expr, names: Sequence[str]) -> list[Expr]:
    """The terms of the named sequences, such as h(i + 1)."""
    return [f for f in sympy.ordered(expr.atoms(AppliedUndef)) if f.func.__name__ in names]


def running_index(gaps: list[Expr], names: Sequence[str]) -> Symbol:
    """The symbol that runs: the i of h(i + 1) - h(i), and not the N of h(N) = 1."""
    for gap in gaps:
        calls = terms_in(gap, names)
        shared = [f.free_symbols & gap.free_symbols for f in calls]
        if len(calls) > 1 and len(found := set.intersection(*shared)) == 1:
            return found.pop()
    raise InputError(f"no equation relates two terms, as {names[0]}(n + 1) = 2*{names[0]}(n) does.")


def with_limits(gap: Expr, names: Sequence[str], n: Symbol) -> Expr:
    """With h(oo) as the limit of h(n)."""
    at_infinity = (f for f in terms_in(gap, names) if f.args[0].is_infinite)
    return gap.xreplace({f: held.Limit(f.func(n), n, f.args[0]) for f in at_infinity})


def shift_range(rule: Expr, names: Sequence[str], n: Symbol) -> tuple[Expr, Expr]:
    """The least and the greatest k among the terms h(n + k) of a rule."""
    shifts = [f.args[0] - n for f in terms_in(rule, names)]
    if not shifts or not all(shift.is_Integer for shift in shifts):
        raise InputError(f"each index in {plain(rule)} = 0 must be {n} plus a whole number.")
    return min(shifts), max(shifts)


def first_instances(
    rules: list[Expr], names: Sequence[str], recurrence: LinearRecurrence, span: IndexRange
) -> Iterator[Expr]:
    """A rule of lower order than its system also binds the first terms: b(0) = 2 a(0)."""
    for rule in rules:
        low, high = shift_range(rule, names, recurrence.n)
        for k in range(recurrence.order - (high - low)):
            yield substitute(rule, {recurrence.n: span.low - low + k})


def index_range(
    boundary: list[Expr], names: Sequence[str], recurrence: LinearRecurrence, facts: Assumptions
) -> IndexRange:
    """From the first boundary value on, or between two ends, or down from a last value."""
    n, order = recurrence.n, recurrence.order
    points = {f.args[0] for gap in boundary for f in terms_in(gap, names)}
    ranges = [s.limits[0] for s in sympy.Tuple(*boundary).atoms(held.Sum)]
    ranges += [s.args[1:3] for s in sympy.Tuple(*boundary).atoms(held.Limit)]
    points = {x for x in points if not x.has(*(index for index, *_ in ranges))}
    points |= {end for _, *ends in ranges for end in ends}
    numbers = sorted(x for x in points if x.is_Integer)
    symbolic = sorted(points - {*numbers, oo}, key=lambda x: x.as_coeff_Add()[0])
    lowest = [x for x in symbolic if all(facts.is_nonnegative(y - x) for y in points - {oo})]
    highest = [x for x in symbolic if all(facts.is_nonnegative(x - y) for y in points - {oo})]
    if lowest and highest and oo not in points and not (highest[0] - lowest[0]).is_number:
        return IndexRange(lowest[0], highest[0])
    if any(not x.free_symbols or not (x - symbolic[0]).is_Integer for x in symbolic):
        raise InputError("boundary values must be at integers whose order the assumptions give.")
    floor = facts.bounds(n)[0]
    floor = held.ceiling(floor) if floor.is_finite else S.Zero
    if oo in points:
        return IndexRange(numbers[0] if numbers else floor, oo)
    if symbolic and numbers:
        return IndexRange(numbers[0], symbolic[-1])
    if symbolic and facts.is_nonnegative(n - symbolic[0]):
        return IndexRange(symbolic[0], oo)
    if symbolic or (numbers and facts.is_nonnegative(numbers[-1] - n) and floor < numbers[0]):
        return IndexRange(
            S.Zero if floor <= 1 else floor, (symbolic or numbers)[-1], is_backward=True
        )
    if numbers and numbers[-1] - numbers[0] >= order and len(boundary) <= order * len(names):
        return IndexRange(numbers[0], numbers[-1])
    return IndexRange(numbers[0] if numbers else floor, oo)


def with_ends(facts: Assumptions, span: IndexRange, order: int) -> Assumptions:
    """The ends are integers, far enough apart to hold the boundary values."""
    ends = [end for end in (span.low, span.high) if end.free_symbols]
    facts = facts.assuming(
        integers=[end.as_coeff_Add()[1] for end in ends if not facts.is_integer(end)]
    )
    if span.high != oo and not facts.implies(wide := span.high >= span.low + order - 1):
        facts = facts.assuming(wide)
    facts.require_consistency()
    return facts
