"""Sums, double-exponential quadrature and roots, for functions whose value is a list of numbers."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import count, pairwise
from operator import add

from derive.model.opinion.state import Effort, OutOfReach, Value

Terms = list[Value]
Integrand = Callable[[Value], Terms]
MAX_TERMS = 2_000
MAX_NODE = 4.5  # of the variable in which the quadrature's nodes are evenly spaced


def plus(total: Terms, terms: Terms) -> Terms:
    """The sum of two lists, where an empty one is 0."""
    return list(map(add, total, terms)) if total and terms else total or terms


def summed(f: Integrand, low: Value, high: Value, effort: Effort) -> Terms:
    """The sum over the integers of a range, which may be infinite."""
    if low == -math.inf:
        turn = min(high, 0)
        rest = summed(f, turn + 1, high, effort)
        return plus(summed(lambda k: f(-k), -turn, math.inf, effort), rest)
    if low != int(low) or high < low - 1 or (high != math.inf and high != int(high)):
        raise OutOfReach
    if high == math.inf:
        terms = (f(low + k) for k in range(MAX_TERMS))
        return _until_negligible(terms, 60 if effort.is_fine else 6, effort)
    total: Terms = []
    for k in range(int(high - low) + 1):
        effort.spend()
        total = plus(total, f(low + k))
    return total


def integrated(f: Integrand, cuts: Sequence[Value], effort: Effort) -> Terms:
    """The integral from the first of some points to the last. It is smooth between them."""
    total: Terms = []
    for low, high in pairwise(cuts):
        if low < high:
            total = plus(total, _piece(f, low, high, effort))
    return total


def _piece(f: Integrand, low: Value, high: Value, effort: Effort) -> Terms:
    """The trapezoidal rule, with its step halved until two results agree."""

    def tail(start: float, step: float) -> Iterator[Terms]:
        for t in count(start, step):
            x, weight = _node(t, low, high)
            if abs(t) > MAX_NODE or not low < x < high:
                return
            yield [weight * y for y in f(effort.number(x))]

    def both(right: float, left: float, step: float) -> Terms:
        tails = (tail(right, step), tail(left, -step))
        return plus(*(_until_negligible(terms, 2, effort) for terms in tails))

    step, tolerance = 0.5, 1e-8 if effort.is_fine else 2e-4
    total = [step * y for y in both(0, -step, step)]
    for _ in range(6 if effort.is_fine else 4):
        between = [step * y for y in both(step / 2, -step / 2, step)]
        before, total, step = total, [y / 2 for y in plus(total, between)], step / 2
        floor = 1e-3 * max(map(abs, total), default=0)
        if len(before) == len(total) and all(
            abs(a - b) <= tolerance * (abs(a) + floor) for a, b in zip(total, before)
        ):
            return total
    raise OutOfReach


def _node(t: float, low: Value, high: Value) -> tuple[Value, Value]:
    """A point of the range, and its derivative in t. The ends are neared doubly exponentially."""
    u, slope = math.pi / 2 * math.sinh(t), math.pi / 2 * math.cosh(t)
    if low == -math.inf and high == math.inf:
        return math.sinh(u), slope * math.cosh(u)
    if high == math.inf:
        return low + math.exp(u), slope * math.exp(u)
    if low == -math.inf:
        return high - math.exp(-u), slope * math.exp(-u)
    inset = (high - low) / (1 + math.exp(2 * abs(u)))
    return high - inset if t > 0 else low + inset, (high - low) * slope / (2 * math.cosh(u) ** 2)


def _until_negligible(terms: Iterable[Terms], run: int, effort: Effort) -> Terms:
    """The sum up to a run of negligible terms. If they stop before that, the last must be small."""
    total: Terms = []
    sizes: Terms = []
    quiet, share, tiny = 0, 0.0, 1e-16 if effort.is_fine else 1e-10
    with suppress(OverflowError):  # far out in a tail, as in 200!
        for term in terms:
            effort.spend()
            total, sizes = plus(total, term), plus(sizes, last := list(map(abs, term)))
            if any(sizes):
                floor = 1e-6 * max(sizes) if run == 2 else 0  # a node may round across a cut
                share = max((y / (size + floor) for y, size in zip(last, sizes) if size), default=0)
                quiet = quiet + 1 if share < tiny else 0
                if quiet == run:
                    return total
    if share > (1e-9 if run > 2 else 1e-5):
        raise OutOfReach
    return total


def roots(f: Callable[[Value], Value], low: Value, high: Value, effort: Effort) -> list[Value]:
    """Where a function changes sign in a range, as far as a grid shows."""
    fineness = 16 if effort.is_fine else 4
    grid = (_node(k / fineness, low, high)[0] for k in range(-3 * fineness, 3 * fineness + 1))
    values = []
    for x in (effort.number(x) for x in grid if low < x < high):
        with suppress(ArithmeticError, ValueError):
            values.append((x, f(x)))
    found = [x for x, y in values if y == 0]
    if len(found) > 4:  # it is flat
        return []
    found += [_root(f, *a, *b) for a, b in pairwise(values) if a[1] * b[1] < 0]
    return sorted(found)


def crossing(f: Callable[[Value], Value], effort: Effort) -> Value:
    """Where a rising function passes 0, to about eight digits."""
    a, b = effort.number(-0.3), effort.number(1.3)
    while (fa := f(a)) > 0:
        a, b = 3 * a, a
    while (fb := f(b)) < 0:
        a, fa, b = b, fb, 3 * abs(b)
    return _root(f, a, fa, b, fb, 1e-8)


def _root(
    f: Callable[[Value], Value], a: Value, fa: Value, b: Value, fb: Value, small: float = 0
) -> Value:
    """False position and bisection by turns."""
    for turn in range(120):
        x = (a + b) / 2 if turn % 2 else a - fa * (b - a) / (fb - fa)
        y = f(x)
        if abs(y) <= max(small, 1e-15 * min(abs(fa), abs(fb))) or b - a <= 1e-15 * abs(x):
            break
        a, fa, b, fb = (x, y, b, fb) if y * fa > 0 else (a, fa, x, y)
    return x
