"""Double-exponential quadrature, which copes with singular ends and endless ranges.

The error is estimated by the change at the last halving of the step. That usually doubles the
digits, so the estimate is generous. Balls do not underflow: a peak that the nodes have only
grazed shows as a large relative change.
"""

from collections.abc import Callable
from functools import lru_cache

from flint import arb, fmpq

from numeric.exact.arithmetic import (
    ZERO,
    Infinity,
    Number,
    ball,
    epsilon,
    exponent,
    magnitude,
    radius,
    widen,
)
from numeric.exact.body import REMOTE, Body
from numeric.exact.extrapolation import SLACK, best_effort, unbounded
from numeric.exact.failures import Unknown
from numeric.exact.frame import Frame

MAX_HALVINGS = 12  # the least step is 2^-MAX_HALVINGS
NEAREST, FARTHEST = 6, 16  # in half steps; the last comes within about 2^-6700 of an end

Weight = Callable[[arb], arb]


def double_exponential(
    frame: Frame, body: Body, start: Number, end: Number, weight: Weight | None = None
) -> Number:
    """The integral over the points between start and end, of which only the end may be infinite."""
    return _Rule(frame, body, start, end, weight).integral()


@lru_cache(maxsize=4096)
def _node(t: float, bits: int, is_finite: bool) -> tuple[arb, arb]:
    """A node's distance from the end, and its weight, on a range of length 1 or an endless one."""
    u, speed = (arb.pi() * part for part in arb(t).sinh_cosh())
    if is_finite:
        distance = 1 / (1 + u.exp())
        return distance.mid(), speed * distance * (1 - distance)
    distance = (u / 2).exp()
    return distance.mid(), speed * distance / 2


class _Rule:
    """The trapezoidal rule in a variable t that runs over the whole line."""

    def __init__(
        self, frame: Frame, body: Body, start: Number, end: Number, weight: Weight | None
    ) -> None:
        self.frame, self.body, self.start, self.end, self.weight = frame, body, start, end, weight
        self.is_finite = not isinstance(end, Infinity)
        self.length = end - start if self.is_finite else fmpq(end.sign)
        self.total = self.scale = arb(0)

    def integral(self) -> Number:
        self._add(0)
        left, right = self._reach(-1), self._reach(1)
        if infinities := [end for end in (left, right) if isinstance(end, Infinity)]:
            return sum(infinities, ZERO)
        estimate = self.total / 2
        for level in range(2, MAX_HALVINGS + 1):
            steps = 2**level
            for j in range(1 - left * steps // 2, right * steps // 2, 2):
                self._add(j / steps)
            previous, estimate = estimate, self.total / steps
            change = magnitude(estimate.mid() - previous.mid())
            tolerance = self.scale.upper() / steps * epsilon(self.frame.bits - SLACK)
            if level > 2 and change <= tolerance + 4 * radius(estimate):
                return widen(estimate, change + tolerance)
        return best_effort(widen(estimate, change), self.scale / steps, "an integral")

    def _reach(self, side: int) -> Number:
        """The half steps towards an end until terms are negligible, or an infinite integral."""
        shares = []
        for j in range(1, FARTHEST + 1):
            try:
                term, offset, value = self._add(side * j / 2)
            except Unknown:
                if j <= NEAREST + 1:
                    raise
                break
            if value.rel_accuracy_bits() > 8:
                shares.append(value * abs(offset))
            elif j > NEAREST + 1 and magnitude(term) > self.scale / 4:  # it has outgrown Arb
                break
            # On a long range, a peak of ordinary width lies very near an end.
            is_far = j >= NEAREST and (not self.is_finite or abs(offset) < epsilon(20))
            if is_far and magnitude(term) <= self.scale.upper() * epsilon(self.frame.bits):
                return j
        origin, direction = self._origin(side)
        offset = direction * (REMOTE if side > 0 and not self.is_finite else 1 / REMOTE)
        remote = self.body.remotely(self.frame, origin + offset)
        if infinity := unbounded(
            self.frame, shares[-3:], None if remote is None else remote * offset
        ):
            return infinity
        raise Unknown("an integral converges too slowly, if at all")

    def _origin(self, t: float) -> tuple[Number, Number]:
        """The end that a node is measured from, and the length of the range from there."""
        return (self.end, -self.length) if self.is_finite and t > 0 else (self.start, self.length)

    def _add(self, t: float) -> tuple[Number, arb, Number]:
        """Add a node's term to the total. Gives the term, its offset and the body's value."""
        frame = self.frame
        distance, step = _node(abs(t) if self.is_finite else t, frame.bits, self.is_finite)
        origin, length = self._origin(t)
        offset, step = (length * distance).mid(), step * abs(length)
        if not abs(offset) > 2**20 * radius(origin):
            raise Unknown("an integrand is too singular at an end")
        extra = 0 if origin == 0 else max(exponent(origin) - exponent(offset) - SLACK, 0)
        if extra:
            with frame.precision(frame.bits + extra + 2 * SLACK):
                x = (ball(origin).mid() + offset).mid()
        else:
            x = (origin + offset).mid()
        value = self.body.accurately(frame, x, extra, self.scale * epsilon(frame.bits) / step)
        if self.weight:
            value *= self.weight(x)
        term = value * step
        self.total += term
        self.scale += magnitude(term)
        return term, offset, value
