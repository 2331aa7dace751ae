"""Long sums of hypergeometric terms, nearly all of which are negligible.

On a stretch where the ratio of consecutive terms stays on one side of 1, no term exceeds those at
the ends. Stretches are opened in the order of that bound, and the rest go into the radius.
"""

import heapq
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

import sympy
from flint import arb, fmpq
from sympy import Expr

from numeric.exact.arithmetic import Number, ball, epsilon, exponent, magnitude, widen
from numeric.exact.body import Body
from numeric.exact.failures import NoValue
from numeric.exact.frame import Frame
from numeric.exact.landmarks import degree

MAX_ADDED = 64  # a stretch of this many terms is added up


@dataclass(frozen=True)
class _SplitTerm:
    """A term as `core * rest`. While `positive` are, core(k + 1) = ratio(k) core(k)."""

    core: Expr
    rest: Expr
    ratio: Expr
    positive: tuple[Expr, ...]


def _gammas(f: Expr) -> Iterator[tuple[Expr, int]]:
    """The arguments and powers of the gamma functions whose product is f."""
    if isinstance(f, sympy.gamma | sympy.factorial):
        yield f.args[0] + int(isinstance(f, sympy.factorial)), 1
    elif isinstance(f, sympy.binomial):
        n, k = f.args
        yield from ((n + 1, 1), (k + 1, -1), (n - k + 1, -1))
    elif isinstance(f, sympy.beta):
        yield from ((f.args[0], 1), (f.args[1], 1), (f.args[0] + f.args[1], -1))


def _step(body: Body, x: Expr) -> Expr:
    """x(k + 1) - x(k) if x is linear, else nan. A constant slope is not enough: x may jump."""
    return x.diff(body.variable) if degree(x, body.name) <= 1 else sympy.nan


@lru_cache(maxsize=256)
def _split(body: Body) -> _SplitTerm:
    core, rest, ratio, positive = [], [], [], []
    for factor in sympy.Mul.make_args(body.expr):
        base, power = factor.as_base_exp()
        gammas = [(x, n, _step(body, x)) for x, n in _gammas(base)]
        if not body.varies(base) and (step := _step(body, power)) is not sympy.nan:
            ratio.append(base**step)
        elif gammas and power.is_Integer and all(s.is_Integer and abs(s) < 9 for *_, s in gammas):
            ratio += [sympy.rf(x, step) ** (n * power) for x, n, step in gammas]
            positive += [x for x, *_ in gammas]
        else:
            rest.append(factor)
            continue
        core.append(factor)
    return _SplitTerm(sympy.Mul(*core), sympy.Mul(*rest), sympy.Mul(*ratio), tuple(positive))


def pruned_sum(frame: Frame, body: Body, first: int, last: int) -> Number | None:
    """A rigorous ball for a sum, or None if its terms are not of this kind."""
    if body.expr.has(sympy.Sum, sympy.Product, sympy.Integral) or last - first > 2**60:
        return None
    term = _split(body)
    arguments = (body.part(x, frame, fmpq(k)) for x in term.positive for k in (first, last))
    if not body.varies(term.core) or not all(type(x) in (fmpq, arb) and x > 0 for x in arguments):
        return None

    def stretch(low: int, high: int) -> tuple[float, int, int]:
        """A stretch, keyed so that the one that may hold most comes first."""
        with suppress(NoValue):
            span = arb(low).union(arb(high))
            ratio = abs(ball(body.part(term.ratio, frame, span)))
            if ratio < 1 or ratio > 1:
                top = magnitude(body.part(term.core, frame, fmpq(low if ratio < 1 else high)))
                bound = top * magnitude(body.part(term.rest, frame, span)) * (high - low + 1)
                if bound != 0:
                    return -exponent(bound), low, high
        return -float("inf"), low, high

    total = scale = arb(0)
    pending = [stretch(first, last)]
    while pending:
        key = pending[0][0]
        if scale > 0 and -key < exponent(scale) - frame.bits:
            return widen(total, len(pending) * epsilon(int(key)))
        _, low, high = heapq.heappop(pending)
        if high - low < MAX_ADDED:
            values = [ball(body(frame, fmpq(k))) for k in range(low, high + 1)]
            total, scale = total + sum(values), scale + sum(map(magnitude, values))
        else:
            middle = (low + high) // 2
            heapq.heappush(pending, stretch(low, middle))
            heapq.heappush(pending, stretch(middle + 1, high))
    return total
