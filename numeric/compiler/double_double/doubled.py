"""Exact operations on doubles, and the double-double arithmetic built from them."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from numeric.compiler.ir import Value, bits_of

# Adding this rounds a number below 2^51 to an integer, and leaves that integer in the low bits.
_ROUNDER = 1.5 * 2**52


def nearest(x: Value, factor: Any = None) -> Value:
    """The integer nearest to x, or to x * factor, below 2^51."""
    return (x + _ROUNDER if factor is None else x.fma(factor, _ROUNDER)) - _ROUNDER


def to_integer(x: Value) -> Value:
    """A whole double below 2^51 as an integer."""
    return (x + _ROUNDER).bits() - bits_of(_ROUNDER)


def to_double(n: Value) -> Value:
    """An integer below 2^51 as a double."""
    return (n + bits_of(_ROUNDER)).as_double() - _ROUNDER


def two_to(k: Value) -> Value:
    """2^k for a whole k within the exponents of normal doubles."""
    return ((k + (_ROUNDER + 1023)).bits() << 52).as_double()


def ldexp(x: Value, k: Value) -> Value:
    """x * 2^k for any whole k, where x is within 2^-900 to 2^900."""
    if x.code.target.has_avx512 and x.width > 8:
        halves = range(x.width // 2), range(x.width // 2, x.width)
        low, high = (ldexp(x.shuffled(x, half), k.shuffled(k, half)) for half in halves)
        return low.shuffled(high, range(x.width))
    if x.code.target.has_avx512 and x.width == 8:
        args = [x, k, x, x.code.constant(-1, "i8"), x.code.constant(4, "i32")]
        callee = x.code.declare("llvm.x86.avx512.mask.scalef.pd.512", x.type, args)
        return x.code.pure("double", 8, f"call {x.type} {callee}({', '.join(map(str, args))})")
    first = k.at_least(-1022).at_most(1023)
    return x * two_to((k - first).at_least(-1022).at_most(1023)) * two_to(first)


def inverse_bound(x: Value) -> Value:
    """At least 1/x and at most 9/8 of it, for a positive normal x, without dividing."""
    return (2 * bits_of(1.0) - x.bits()).as_double()


def two_sum(a: Value, b: Value) -> tuple[Value, Value]:
    """The rounded sum and its rounding error (Knuth)."""
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


def fast_two_sum(large: Value, small: Value) -> tuple[Value, Value]:
    """As `two_sum`, where the first is known to be the larger (Dekker)."""
    total = large + small
    return total, small - (total - large)


def two_product(a: Value, b: Value) -> tuple[Value, Value]:
    """The rounded product and its rounding error (Dekker, where there is no FMA)."""
    product = a * b
    if a.code.has_fma:
        return product, a.fma(b, -product)
    (a1, a2), (b1, b2) = _halves(a), _halves(b)
    return product, ((a1 * b1 - product) + a1 * b2 + a2 * b1) + a2 * b2


def _halves(x: Value) -> tuple[Value, Value]:
    spread = x * (2**27 + 1)
    high = spread - (spread - x)
    return high, x - high


@dataclass(frozen=True)
class Doubled:
    """The number head + tail. An operation errs by under 2^-103 of its operands' size."""

    head: Value
    tail: Value
    precision = 100

    def lift(self, x: Any) -> Doubled:
        """A number or double as a double-double."""
        if isinstance(x, Doubled):
            return x
        if isinstance(x, Value):
            return Doubled(x, x.lift(0))
        return Doubled(self.head.lift(x), self.head.lift(Fraction(x) - Fraction(float(x))))

    def __add__(self, other: Any) -> Doubled:
        other = self.lift(other)
        total, error = two_sum(self.head, other.head)
        return _joined(total, error + (self.tail + other.tail))

    def __mul__(self, other: Any) -> Doubled:
        other = self.lift(other)
        product, error = two_product(self.head, other.head)
        return _joined(product, self.head.fma(other.tail, self.tail.fma(other.head, error)))

    def __truediv__(self, other: Any) -> Doubled:
        other = self.lift(other)
        quotient = self.head / other.head
        product, error = two_product(quotient, other.head)
        rest = (-quotient).fma(other.tail, (self.head - product) - error + self.tail)
        return _joined(quotient, rest / other.head)

    def __neg__(self) -> Doubled:
        return Doubled(-self.head, -self.tail)

    def __abs__(self) -> Doubled:
        return self.where(self.head >= 0, -self)

    def __sub__(self, other: Any) -> Doubled:
        return self + -self.lift(other)

    def __rsub__(self, other: Any) -> Doubled:
        return -self + other

    def __rtruediv__(self, other: Any) -> Doubled:
        return self.lift(other) / self

    def fma(self, factor: Any, addend: Any) -> Doubled:
        """self * factor + addend."""
        return self * factor + addend

    def scaled(self, power_of_two: Any) -> Doubled:
        """An exact multiple."""
        return Doubled(self.head * power_of_two, self.tail * power_of_two)

    def sqrt(self) -> Doubled:
        """The square root of a positive number."""
        root = self.head.intrinsic("sqrt")
        square, error = two_product(root, root)
        return _joined(root, ((self.head - square) - error + self.tail) / (root + root))

    def where(self, mask: Value, otherwise: Any) -> Doubled:
        """This number where the mask is set."""
        other = self.lift(otherwise)
        return Doubled(self.head.where(mask, other.head), self.tail.where(mask, other.tail))


def _joined(large: Value, small: Value) -> Doubled:
    return Doubled(*fast_two_sum(large, small))
