"""Triple-doubles, for a gradient so near its root that double-doubles cannot bound it."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from numeric.compiler.double_double.doubled import Doubled, two_product, two_sum
from numeric.compiler.ir import Value


@dataclass(frozen=True)
class Tripled(Doubled):
    """The number head + tail + low. An operation errs by under 2^-145 of its operands' size."""

    low: Value
    precision = 130

    def lift(self, x: Any) -> Tripled:
        if isinstance(x, Tripled):
            return x
        zero = self.head.lift(0)
        if isinstance(x, Doubled):
            return Tripled(x.head, x.tail, zero)
        if isinstance(x, Value):
            return Tripled(x, zero, zero)
        rest = Fraction(x) - Fraction(float(x))
        return Tripled(zero.lift(x), zero.lift(rest), zero.lift(rest - Fraction(float(rest))))

    def __add__(self, other: Any) -> Tripled:
        other = self.lift(other)
        (head, carry), (tails, rest) = (
            two_sum(self.head, other.head),
            two_sum(self.tail, other.tail),
        )
        tail, more = two_sum(tails, carry)
        x = _joined(head, tail, (self.low + other.low) + (rest + more))
        return Tripled(*two_sum(x.head, x.tail), x.low)  # in case the heads cancelled

    def __mul__(self, other: Any) -> Tripled:
        other = self.lift(other)
        head, carry = two_product(self.head, other.head)
        left, left_rest = two_product(self.head, other.tail)
        right, right_rest = two_product(self.tail, other.head)
        both, rest = two_sum(left, right)
        tail, more = two_sum(both, carry)
        low = self.head.fma(other.low, self.low.fma(other.head, self.tail * other.tail))
        return _joined(head, tail, low + ((left_rest + right_rest) + (rest + more)))

    def __truediv__(self, other: Any) -> Tripled:
        other = self.lift(other)
        first = self.head / other.head
        rest = self + other * -first
        second = Doubled(rest.head, rest.tail) / Doubled(other.head, other.tail)
        return _joined(first, second.head, second.tail)

    def __neg__(self) -> Tripled:
        return Tripled(-self.head, -self.tail, -self.low)

    def scaled(self, power_of_two: Any) -> Tripled:
        return Tripled(*(part * power_of_two for part in vars(self).values()))

    def sqrt(self) -> Tripled:
        root = self.lift(Doubled(self.head, self.tail).sqrt())
        return root + (self - root * root).head / (root.head + root.head)

    def where(self, mask: Value, otherwise: Any) -> Tripled:
        pairs = zip(vars(self).values(), vars(self.lift(otherwise)).values())
        return Tripled(*(a.where(mask, b) for a, b in pairs))


def _joined(head: Value, tail: Value, low: Value) -> Tripled:
    tail, low = two_sum(tail, low)
    head, tail = two_sum(head, tail)
    return Tripled(head, *two_sum(tail, low))
