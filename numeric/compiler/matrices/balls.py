"""The entries of compiled matrices: double-doubles with a bound on their error."""

from __future__ import annotations

import math
from dataclasses import dataclass

from numeric.compiler.double_double.doubled import Doubled, two_product, two_sum
from numeric.compiler.float64.ball import UNIT
from numeric.compiler.ir import Value, Variable

_DOUBLED_UNIT = 2.0**-Doubled.precision
_UNDERFLOW = 2.0**-1000  # more than a product can lose, and itself a normal double
_LARGEST_PIVOT = 2.0**800


@dataclass(frozen=True)
class Entry:
    """head + tail, within the radius. After an overflow or a nan, the radius is not finite."""

    head: Value
    tail: Value
    radius: Value
    is_exact: bool = False  # whether the tail and radius are known to be 0

    @staticmethod
    def exact(x: Value) -> Entry:
        return Entry(x, x.lift(0), x.lift(0), is_exact=True)

    @property
    def parts(self) -> tuple[Value, Value, Value]:
        return self.head, self.tail, self.radius

    def plus_product(self, a: Entry, b: Entry) -> Entry:
        """self + a b. The tail is left to grow, so that a long sum waits on few additions."""
        product, low = two_product(a.head, b.head)
        a_size, b_size = abs(a.head), abs(b.head)
        spread = abs(product) * _DOUBLED_UNIT
        if not a.is_exact:
            low, spread = a.tail.fma(b.head, low), a.radius.fma(b_size, spread)
            a_size += a.radius
        if not b.is_exact:
            low, spread = b.tail.fma(a.head, low), b.radius.fma(a_size, spread)
            b_size += b.radius
        head, carry = two_sum(self.head, product)
        tail = self.tail + (rest := carry + low)
        lost = a_size.at_most(b_size.at_most(_UNDERFLOW))
        spread = (abs(rest) + abs(tail)).fma(UNIT, lost.fma(8, spread))
        return Entry(head, tail, self.radius + spread)

    def normalised(self) -> Entry:
        """With a tail that is negligible beside the head, as a factor must have."""
        return self if self.is_exact else Entry(*two_sum(self.head, self.tail), self.radius)

    def __mul__(self, other: Entry) -> Entry:
        return Entry.exact(self.head.lift(0)).plus_product(self, other).normalised()

    def __add__(self, other: Entry) -> Entry:
        return self.plus_product(other, Entry.exact(self.head.lift(1)))

    def __neg__(self) -> Entry:
        return Entry(-self.head, -self.tail, self.radius, self.is_exact)

    def reciprocal(self) -> Entry:
        size, inverse = abs(self.head), 1 / Doubled(self.head, self.tail)
        is_safe = (
            (self.radius < size / 1024) & (size < _LARGEST_PIVOT) & (size > 1 / _LARGEST_PIVOT)
        )
        radius = (self.radius / size).fma(1.002, _DOUBLED_UNIT) / size
        return Entry(inverse.head, inverse.tail, radius.where(is_safe, math.nan))

    def where(self, mask: Value, other: Entry) -> Entry:
        head, tail, radius = (a.where(mask, b) for a, b in zip(self.parts, other.parts))
        return Entry(head, tail, radius, self.is_exact and other.is_exact)

    def splat(self, width: int) -> Entry:
        head, tail, radius = (part.splat(width) for part in self.parts)
        return Entry(head, tail, radius, self.is_exact)


class EntryCell:
    """An entry that changes in a loop."""

    def __init__(self, x: Entry) -> None:
        self._variables = [Variable(part) for part in x.parts]

    def get(self) -> Entry:
        head, tail, radius = (variable.get() for variable in self._variables)
        return Entry(head, tail, radius)

    def set(self, x: Entry) -> None:
        for variable, part in zip(self._variables, x.parts):
            variable.set(part)
