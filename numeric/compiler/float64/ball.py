"""A double with a bound on its error, of which as much as possible is known while compiling."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import reduce
from operator import and_

from numeric.compiler.double_double.doubled import inverse_bound, ldexp
from numeric.compiler.ir import Value

UNIT = 2.0**-53
UNDERFLOW = 2.0**-1074
SMALLEST = 2.0**-1022
# Guards keep each magnitude below HUGE, against overflow, and each underflow error below FAINT.
HUGE, FAINT = 2.0**800, 2.0**-400
# Below this many units, the square of a relative error is negligible.
LINEAR = 2.0**30

Amount = Value | float


class Capped(Value):
    """An amount whose size is at most a constant, wherever the guards of its ball hold."""

    __slots__ = ("ceiling",)

    def __init__(self, x: Value, ceiling: float) -> None:
        super().__init__(x.code, x.kind, x.width, x.name)
        self.ceiling = ceiling

    def __le__(self, bound: Amount) -> Value:
        is_sure = not isinstance(bound, Value) and self.ceiling <= bound
        return self.code.constant(1, "i1", self.width) if is_sure else super().__le__(bound)


def ceiling(x: Amount) -> float:
    """A constant bound on the size of an amount."""
    return x.ceiling if isinstance(x, Capped) else math.inf if isinstance(x, Value) else abs(x)


def plus(a: Amount, b: Amount, times: Amount = 1.0) -> Amount:
    """a + b * times, with no instruction for what is constant."""
    total = _plus(a, b, times)
    most = ceiling(a) + ceiling(b) * ceiling(times)
    return Capped(total, most) if isinstance(total, Value) and most < math.inf else total


def _plus(a: Amount, b: Amount, times: Amount) -> Amount:
    if not isinstance(b, Value):
        b, times = times, b
    if not isinstance(times, Value) and times in (0, 1):
        return a if times == 0 else b if is_zero(a) else a if is_zero(b) else a + b
    if is_zero(a):
        return b * times
    return b.fma(times, a) if isinstance(b, Value) else a + b * times


def is_zero(x: Amount) -> bool:
    """Whether an amount is the constant 0."""
    return not isinstance(x, Value) and x == 0


@dataclass(frozen=True, eq=False)
class Ball:
    """Where every guard holds, low <= mid <= high, and the true value is (mid + d) 2^scale with

        |d| <= UNIT * ((relative + drift) * |mid| + absolute) + floor.

    `relative` and `floor` are constants. The floor is what underflow may have lost.
    """

    mid: Value
    low: float
    high: float
    relative: float = 0.0
    drift: Amount = 0.0
    absolute: Amount = 0.0
    floor: float = 0.0
    guards: frozenset[Value] = frozenset()
    scale: Value | None = None
    highest_scale: float = math.inf
    grain: float = UNDERFLOW  # mid is a multiple of this power of two
    factors: tuple[Value, Value] | None = field(default=None, repr=False)  # to fuse into a sum
    log_parts: tuple[Ball, Value] | None = field(default=None, repr=False)  # l, k in l + k log 2

    def but(self, **changes: object) -> Ball:
        """A changed copy. A new `mid` drops what was known of how the old one was made."""
        if "mid" in changes:
            changes = {"grain": UNDERFLOW, "factors": None, "log_parts": None, **changes}
        ball = object.__new__(Ball)  # much quicker than dataclasses.replace
        vars(ball).update(vars(self), **changes)
        return ball

    @property
    def most(self) -> float:
        """A constant bound on |mid| from above."""
        return max(-self.low, self.high)

    @property
    def least(self) -> float:
        """A constant bound on |mid| from below."""
        return max(self.low, -self.high, 0.0)

    @property
    def size(self) -> Amount:
        """|mid|."""
        return self.most if self.low == self.high else Capped(self.magnitude, self.most)

    @property
    def magnitude(self) -> Value:
        """|mid|, as a value."""
        return self.mid if self.low >= 0 else abs(self.mid)

    @property
    def is_exact(self) -> bool:
        """Whether mid is known to be the true value."""
        return self.relative == self.floor == 0 and is_zero(self.drift) and is_zero(self.absolute)

    @property
    def known(self) -> Value:
        """The lanes in which every guard holds."""
        guards = sorted(self.guards, key=lambda guard: (len(guard.name), guard.name))
        return reduce(and_, guards) if guards else self.mid.code.constant(1, "i1", self.mid.width)

    def error(self, more: float = 0.0, start: Amount = 0.0) -> Amount:
        """The absolute error in units, without the floor, and `more` relative units besides."""
        total, rate = plus(start, self.absolute), plus(self.relative + more, self.drift)
        return total if is_zero(rate) else plus(total, rate, self.size)

    def provided(self, *masks: Value) -> Ball:
        """The same number under further guards."""
        needed = [mask for mask in masks if not mask.truth]
        if masks and not needed:
            return self
        ball = self.but(guards=self.guards.union(needed), log_parts=None)
        return ball.but(guards=frozenset({ball.known})) if len(ball.guards) > 12 else ball

    def below(self, bound: float) -> Ball:
        """Guarded so that |mid|, and the true value too, is at most a bound."""
        if self.most <= bound:
            return self
        reach = plus(self.magnitude, self.absolute, UNIT)
        low, high = (min(max(end, -bound), bound) for end in (self.low, self.high))
        capped = self.but(low=low, high=high)
        return capped.provided(self.mid.lift(reach) <= bound)

    def firm(self, bound: float = 0.0) -> Ball:
        """Guarded so that |mid| is at least a bound, and so far above the floor as to hide it."""
        bound = max(bound, self.floor * 2.0**64)
        ball = self.but(floor=0.0)
        if self.least >= bound:
            return ball
        ball = ball.provided(self.magnitude >= bound)
        return ball.but(low=bound) if self.low >= 0 else ball

    def positive(self, bound: float = SMALLEST) -> Ball:
        """Guarded to be at least a positive bound, and with a relative error only."""
        bound = max(bound, self.floor * 2.0**64)
        ball = self.but(floor=0.0, low=max(self.low, bound), high=max(self.high, bound))
        return (ball if self.low >= bound else ball.provided(self.mid >= bound)).proportional()

    def proportional(self) -> Ball:
        """With the absolute error as a small relative one. |mid| must be at least SMALLEST."""
        if is_zero(self.absolute):
            return self
        inverse = Capped(inverse_bound(self.magnitude), 1.125 / max(self.least, SMALLEST))
        drift = plus(self.drift, self.absolute, inverse)
        return self.but(absolute=0.0).drifting(drift)

    def drifting(self, drift: Amount) -> Ball:
        """With this drift, guarded to be small."""
        if not isinstance(drift, Value) and drift <= LINEAR:
            return self.but(drift=0.0, relative=self.relative + drift)
        return self.but(drift=drift).provided(self.mid.lift(drift) <= LINEAR)

    def settled(self) -> Ball:
        """With no scale."""
        if self.scale is None:
            return self
        x = self.below(2.0**100)
        if x.floor:
            x = x.but(absolute=plus(x.absolute, FAINT / UNIT), floor=0.0)
        absolute = x.absolute if is_zero(x.absolute) else ldexp(x.mid.lift(x.absolute), self.scale)
        reach = x.most * 2.0**x.highest_scale if x.highest_scale < 600 else math.inf
        return x.but(
            mid=ldexp(x.mid, self.scale),
            low=0.0 if x.low >= 0 else -reach,
            high=0.0 if x.high <= 0 else reach,
            absolute=absolute,
            floor=UNDERFLOW,
            scale=None,
            highest_scale=math.inf,
        ).below(HUGE)


def joined(*balls: Ball) -> frozenset[Value]:
    """The guards of all these numbers."""
    return balls[0].provided(*(guard for x in balls[1:] for guard in x.guards)).guards
