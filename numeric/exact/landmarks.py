"""The points of a range at which a function may jump, bend, blow up or peak."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cmp_to_key, lru_cache
from itertools import combinations, pairwise

import sympy
from flint import acb, arb, fmpq
from sympy import Basic, Expr

from numeric.errors import NumericError
from numeric.exact.arithmetic import ONE, ZERO, Infinity, Number, ball, difference, epsilon, sign
from numeric.exact.body import Body
from numeric.exact.failures import NoValue
from numeric.exact.frame import Frame
from numeric.exact.scope import name_of

ROUNDING = (sympy.floor, sympy.ceiling, sympy.frac)
GRID = 48
DISTANCES = [
    *(fmpq(2) ** (j // 2) * (2 + j % 2) / 4096 for j in range(GRID)),
    *(fmpq(2) ** k for k in (14, 20, 40, 80)),
]


def switches(expr: Basic) -> Iterator[Expr]:
    """Expressions at whose zeros a piece, a branch or a sign may change, innermost first."""
    for part in sympy.postorder_traversal(expr):
        if isinstance(part, sympy.Rel | sympy.Max | sympy.Min | sympy.KroneckerDelta):
            yield from (a - b for a, b in combinations(part.args, 2))
        elif isinstance(part, sympy.Abs | sympy.sign | sympy.Heaviside | sympy.log):
            yield part.args[0]
        elif isinstance(part, ROUNDING):
            yield sympy.sin(sympy.pi * part.args[0], evaluate=False)
        elif isinstance(part, sympy.Mod):
            yield sympy.sin(sympy.pi * part.args[0] / part.args[1], evaluate=False)
        elif part.is_Pow and not (part.exp.is_Integer and part.exp > 0):
            yield part.base
        elif isinstance(part, sympy.tan):
            yield sympy.cos(part.args[0], evaluate=False)


@lru_cache(maxsize=4096)
def degree(expr: Basic, name: str) -> float:
    """The degree in a symbol or in each entry of some data, as written. It may be infinite."""
    if expr.is_Symbol:
        return int(name_of(expr) == name)
    if isinstance(expr, sympy.Indexed) and name_of(expr.base) == name:
        return 1
    degrees = [degree(arg, name) for arg in expr.args]
    if not any(degrees):
        return 0
    if expr.is_Add or (isinstance(expr, sympy.Sum) and not any(degrees[1:])):
        return max(degrees)
    if expr.is_Mul:
        return sum(degrees)
    if expr.is_Pow and expr.exp.is_Integer and 0 < expr.exp < 100:
        return int(expr.exp) * degrees[0]
    return float("inf")


def _peaks(body: Body) -> list[Expr]:
    """What is squared in an exponent, as log x - mu is in a log-normal density."""
    powers = (p for e in body.expr.atoms(sympy.exp) for p in e.atoms(sympy.Pow))
    return list(sympy.ordered({p.base for p in powers if p.exp.is_even and body.varies(p.base)}))


@lru_cache(maxsize=256)
def _candidates(body: Body) -> tuple[list[Expr], list[Expr]]:
    """The linear and quadratic parts of a body, and its other switches and peaks."""
    sums = [part for part in sympy.postorder_traversal(body.expr) if part.is_Add]
    # The support of a term may begin or end where one of these is zero.
    for call in sympy.ordered(body.expr.atoms(sympy.binomial, sympy.ff, sympy.rf)):
        a, b = call.args
        sums.append(a + b if isinstance(call, sympy.rf) else a - b)
    changes = [*switches(body.expr), *_peaks(body)]
    simple = [part for part in dict.fromkeys(sums + changes) if 1 <= degree(part, body.name) <= 2]
    return simple, [part for part in dict.fromkeys(changes) if degree(part, body.name) > 2]


def simple_landmarks(frame: Frame, body: Body) -> list[Number]:
    """The zeros and vertices of the linear and quadratic parts: a narrow peak is at one of them."""
    points: list[Number] = []
    for part in _candidates(body)[0]:
        # A part may use the variable of an inner sum, which has no value here.
        with suppress(NoValue, NumericError), frame.precision(4 * frame.bits):
            left, c, right = (body.part(part, frame, x) for x in (-ONE, ZERO, ONE))
            a, b = (right + left) / 2 - c, (right - left) / 2
            if degree(part, body.name) == 1 or ball(a).contains(0):
                roots = [] if ball(b).contains(0) else [-c / b]
            else:
                vertex = -b / (2 * a)
                spread = acb(vertex * vertex - c / a).sqrt().real
                roots = (
                    [vertex] if spread.contains(0) else [vertex, vertex - spread, vertex + spread]
                )
            points += [root if type(root) is fmpq else ball(root).real for root in roots]
    return points


def far_peaks(frame: Frame, body: Body, start: Number, end: Infinity) -> list[Number]:
    """The peaks of an endless range that `simple_landmarks` does not give."""
    ends = (start, end) if end.sign > 0 else (end, start)
    peaks: list[Number] = []
    for part in _peaks(body):
        with suppress(NumericError):
            peaks += _zeros(frame, body, part, *ends) if degree(part, body.name) > 2 else ()
    return peaks


def subdivision(frame: Frame, body: Body, start: Number, end: Number) -> list[Number]:
    """The ends of a range, and the landmarks between them, in order."""
    points = _merged(frame, start, end, [ZERO, *simple_landmarks(frame, body)])
    for part in _candidates(body)[1]:
        with suppress(NumericError):
            zeros = [x for a, b in pairwise(points) for x in _zeros(frame, body, part, a, b)]
            points = _merged(frame, start, end, points[1:-1] + zeros)
    return points


def _merged(frame: Frame, start: Number, end: Number, points: list[Number]) -> list[Number]:
    def order(x: Number, y: Number) -> int:
        gap = difference(x, y)
        if type(gap) is arb and not abs(gap) > abs(ball(x)) * epsilon(2 * frame.bits):
            return 0
        return sign(gap)

    merged = [start]
    with frame.precision(4 * frame.bits):
        for x in sorted(points, key=cmp_to_key(order)):
            if order(x, merged[-1]) > 0 and order(end, x) > 0:
                merged.append(x)
    return [*merged, end]


def _zeros(frame: Frame, body: Body, part: Expr, start: Number, end: Number) -> Iterator[Number]:
    """The zeros that show as changes of sign on a grid, which is finer where they might hide."""
    if isinstance(start, Infinity):
        grid = [end - distance for distance in reversed(DISTANCES)]
    elif isinstance(end, Infinity):
        grid = [start + distance for distance in DISTANCES]
    else:
        inner = [fmpq(100 * j + 37, 100 * GRID) for j in range(GRID)]
        grid = [start + (end - start) * u for u in (fmpq(1, 2**40), *inner, 1 - fmpq(1, 2**40))]

    def side(x: Number) -> int:
        try:
            return sign(body.part(part, frame, x))
        except NoValue:
            return 0

    cells = list(pairwise((ball(x).mid(), s) for x in grid if (s := side(x))))
    # Two zeros may share a cell, so one whose ball has no sign is halved, a few times over.
    allowance = len(cells) + 2 * GRID
    for (low, low_side), (high, high_side) in cells:
        if low_side == high_side and len(cells) < allowance and not side(low.union(high)):
            middle = ((low + high) / 2).mid()
            if centre := side(middle):
                cells += pairwise([(low, low_side), (middle, centre), (high, high_side)])
        if low_side != high_side:
            with frame.precision(3 * frame.bits):
                for _ in range(2 * frame.bits + 16):
                    middle = ((low + high) / 2).mid()
                    low, high = (middle, high) if side(middle) == low_side else (low, middle)
                zero = low.union(high)
            yield zero
