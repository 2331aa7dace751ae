"""Double-double or triple-double balls in registers, with no exponent of their own.

They are several times quicker than `wide`, and serve the common terms of sums over data. A number
that is out of range, or not real, has a radius of nan or infinity.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce

from numeric.compiler import primitives
from numeric.compiler.arithmetic import Truth
from numeric.compiler.double_double.doubled import Doubled, two_to
from numeric.compiler.double_double.tripled import Tripled
from numeric.compiler.ir import Code, Value
from numeric.compiler.primitives import ERROR
from numeric.graph import CONDITIONS

OPERATIONS = CONDITIONS | {
    *("const", "input", "add", "mul", "powi", "select", "element", "within", "provided"),
    *("abs", "sqrt", "exp", "expm1", "log", "log1p"),
}
# Divisors and the like keep between this and its inverse, and it covers what underflow loses.
_TINY = 2.0**-400
_NARROW = 2.0**-20


@dataclass(frozen=True)
class DoubledBall:
    """mid +- radius."""

    mid: Doubled
    radius: Value

    @property
    def size(self) -> Value:
        """About |mid|."""
        return abs(self.mid.head)

    @property
    def is_narrow(self) -> Value:
        """Whether it is well within range, with a small relative error."""
        return (self.radius < self.size * _NARROW) & (self.size > _TINY) & (self.size < 1 / _TINY)


class Inline:
    """`arithmetic.Arithmetic` describes the methods. It has those that OPERATIONS need."""

    def __init__(self, code: Code, width: int, is_tripled: bool) -> None:
        self.code, self.width = code, width
        self._zero = zero = code.constant(0, "double", width)
        self._lift = (Tripled(zero, zero, zero) if is_tripled else Doubled(zero, zero)).lift
        self.precision = Tripled.precision if is_tripled else Doubled.precision
        self._unit = 2.0**-self.precision
        self._rounding = self._unit / 4  # of one rational operation, relative to its operands

    def constant(self, x: Fraction) -> DoubledBall:
        if x and not _TINY < abs(x) < 1 / _TINY:
            return self.exact(self._zero.lift(math.nan))
        radius = 0 if float(x) == x else abs(x) * self._rounding
        return DoubledBall(self._lift(x), self._zero.lift(radius))

    def exact(self, x: Value, least: float = 0) -> DoubledBall:
        return DoubledBall(self._lift(x), x * 0 + 0)

    datum = count = exact

    def rough(self, x: DoubledBall) -> Value:
        return x.mid.head

    def upper(self, x: DoubledBall) -> Value:
        return x.size.fma(1 + 2.0**-50, x.radius)

    def known(self, x: DoubledBall) -> Value:
        return x.size + x.radius < math.inf

    def provided(self, x: DoubledBall, mask: Value) -> DoubledBall:
        return DoubledBall(x.mid, x.radius.where(mask, math.nan))

    def limited(self, x: DoubledBall, bound: float) -> DoubledBall:
        return x

    def widened(self, x: DoubledBall, error: Value) -> DoubledBall:
        return DoubledBall(x.mid, x.radius + error)

    def add(self, *terms: DoubledBall, tight: bool = False) -> DoubledBall:
        def pair(x: DoubledBall, y: DoubledBall) -> DoubledBall:
            rounding = x.size + y.size
            return DoubledBall(x.mid + y.mid, rounding.fma(self._rounding, x.radius + y.radius))

        return reduce(pair, terms)

    def mul(self, x: DoubledBall, y: DoubledBall, tight: bool = False) -> DoubledBall:
        mid = x.mid * y.mid
        rounding = abs(mid.head).fma(self._rounding, _TINY)
        return DoubledBall(mid, x.radius.fma(y.size + y.radius, y.radius.fma(x.size, rounding)))

    def div(self, x: DoubledBall, y: DoubledBall) -> DoubledBall:
        mid = x.mid / y.mid
        spread = y.radius.fma(abs(mid.head), x.radius) / (y.size - y.radius)
        quotient = DoubledBall(mid, abs(mid.head).fma(self._rounding, spread + _TINY))
        return self.provided(quotient, y.is_narrow)

    def abs(self, x: DoubledBall) -> DoubledBall:
        return DoubledBall(abs(x.mid), x.radius)

    def sqrt(self, x: DoubledBall) -> DoubledBall:
        mid = x.mid.sqrt()
        return self.provided(
            DoubledBall(mid, mid.head.fma(self._unit, x.radius / mid.head)), x.is_narrow
        )

    def exp(self, x: DoubledBall) -> DoubledBall:
        q, k = primitives.exp_parts(x.mid)
        mid = (q + 1).scaled(two_to(k))
        drift = (x.size + ERROR["exp"]).fma(self._unit, x.radius) * 1.01
        return self.provided(DoubledBall(mid, mid.head * drift), (x.size < 250) & (drift < _NARROW))

    def expm1(self, x: DoubledBall) -> DoubledBall:
        return self.add(self.exp(x), self.constant(Fraction(-1)))

    def log(self, x: DoubledBall) -> DoubledBall:
        mid = primitives.log(x.mid)
        radius = abs(mid.head).fma(
            ERROR["log"] * self._unit, x.radius / (x.size - x.radius) + _TINY
        )
        return self.provided(DoubledBall(mid, radius), x.is_narrow & (x.mid.head > 0))

    def log1p(self, x: DoubledBall) -> DoubledBall:
        return self.log(self.add(x, self.constant(Fraction(1))))

    def compare(self, relation: str, x: DoubledBall, y: DoubledBall) -> Truth:
        gap = self.add(x, DoubledBall(-y.mid, y.radius))
        is_exact = (x.radius + y.radius).eq(0) & x.mid.tail.eq(0) & y.mid.tail.eq(0)
        gap = DoubledBall(gap.mid, gap.radius.where(~is_exact, 0))
        test = {"lt": Value.__lt__, "le": Value.__le__, "eq": Value.eq}[relation]
        return Truth(test(gap.mid.head, 0), self.known(gap) & (gap.size >= gap.radius * 2))

    def select(self, mask: Value, x: DoubledBall, y: DoubledBall) -> DoubledBall:
        return DoubledBall(x.mid.where(mask, y.mid), x.radius.where(mask, y.radius))

    def if_needed(self, mask: Value, compute: Callable[[], DoubledBall]) -> DoubledBall:
        return compute()

    def unscaled(self, x: DoubledBall, limit: float) -> tuple[Value, ...]:
        """As `Wide.unscaled`; the low part of a triple-double follows its tail."""
        head, *rest = vars(x.mid).values()
        return head, x.radius + 1 / limit, *rest, x.size + x.radius <= limit
