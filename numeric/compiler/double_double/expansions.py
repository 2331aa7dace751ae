"""Floating-point expansions, such as triple-doubles, whose sizes are bounded while compiling.

The bounds decide which operations must be exact, which may round, and which can be left out, so
one routine serves every precision. They also give the error, with no work at run time.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from numeric.compiler.double_double.doubled import fast_two_sum, two_product, two_sum
from numeric.compiler.ir import Value

UNIT = 2.0**-53
# Terms within this factor of the largest go into the same limb.
_SPAN = 2.0**-42


@dataclass(frozen=True)
class Limb:
    """A double, or the exact product of two, whose size is between two constants."""

    value: Value
    most: float
    least: float = 0.0
    factor: Value | None = None


@dataclass(frozen=True)
class Expansion:
    """A number within `error` of the sum of its limbs, the largest first."""

    limbs: tuple[Limb, ...]
    error: float = 0.0

    @property
    def head(self) -> Value:
        """The first limb."""
        return self.limbs[0].value

    @property
    def most(self) -> float:
        """A bound on the size of the number."""
        return sum(limb.most for limb in self.limbs) + self.error

    def scaled(self, power_of_two: Value | float, growth: float = 1.0) -> Expansion:
        """An exact multiple, whose bounds are `growth` times as large."""
        limbs = (Limb(limb.value * power_of_two, limb.most * growth) for limb in self.limbs)
        return Expansion(tuple(limbs), self.error * growth)

    def __mul__(self, other: Expansion) -> Expansion:
        """The product, not yet worked out: it is only for `total`."""
        pairs = ((a, b) for a in self.limbs for b in other.limbs)
        products = tuple(Limb(a.value, a.most * b.most, factor=b.value) for a, b in pairs)
        return Expansion(products, self.error * other.most + other.error * self.most)


def in_doubles(x: Fraction, count: int) -> list[float]:
    """The nearest double, the nearest to what that leaves, and so on."""
    return [float(x), *in_doubles(x - Fraction(float(x)), count - 1)] if count else []


def constant(x: Fraction, like: Value) -> Expansion:
    """A constant in every lane."""
    head, *rest, last = in_doubles(x, 4)
    limbs = (Limb(like.lift(c), abs(c), abs(c)) for c in (head, *filter(None, rest)))
    return Expansion(tuple(limbs), 2 * abs(last))


def normalised(parts: Sequence[Value], most: float = 1.0) -> Expansion:
    """The exact sum of up to three doubles, with `most` as the bound on its head."""
    parts = list(parts)
    for _ in parts[1:]:  # the second round is for when the first two cancel
        for j in reversed(range(len(parts) - 1)):
            parts[j : j + 2] = two_sum(parts[j], parts[j + 1])
    return bounded(parts, most)


def bounded(parts: Sequence[Value], most: float) -> Expansion:
    """Doubles that do not overlap, with this bound on the first."""
    return Expansion(tuple(Limb(x, most * (2 * UNIT) ** j) for j, x in enumerate(parts)))


def total(terms: Sequence[Expansion], tolerance: float) -> Expansion:
    """A sum in which no step errs by more than the tolerance."""
    parts = sorted((limb for x in terms for limb in x.limbs), key=lambda limb: -limb.most)
    error, limbs = sum(x.error for x in terms), []
    while parts and parts[0].most * UNIT > tolerance:
        least = max(parts[0].most * _SPAN, tolerance / UNIT)
        limb, carries = _exact_sum([x for x in parts if x.most > least])
        limbs.append(limb)
        parts = sorted([*carries, *(x for x in parts if x.most <= least)], key=lambda x: -x.most)
    while parts[not limbs :] and parts[-1].most < tolerance:
        error += parts.pop().most
    if parts:
        limb, rounding = _rounded_sum(parts[::-1])
        limbs, error = [*limbs, limb], error + rounding
    return Expansion(tuple(limbs), error)


def _exact_sum(parts: Sequence[Limb]) -> tuple[Limb, list[Limb]]:
    """A rounded sum and all its rounding errors."""
    doubles, carries = [], []
    for x in parts:
        if x.factor is not None:
            product, carry = two_product(x.value, x.factor)
            carries.append(Limb(carry, x.most * UNIT))
            x = Limb(product, x.most)
        doubles.append(x)
    result, *rest = doubles
    for x in rest:
        value, carry = (fast_two_sum if result.least > x.most else two_sum)(result.value, x.value)
        result = Limb(value, result.most + x.most, max(result.least - x.most * 1.01, 0))
        carries.append(Limb(carry, result.most * UNIT))
    return result, carries


def _rounded_sum(parts: Sequence[Limb]) -> tuple[Limb, float]:
    """A sum in plain floating point, and a bound on its error."""
    first, *rest = sorted(parts, key=lambda x: x.factor is not None)
    value, most = first.value if first.factor is None else first.value * first.factor, first.most
    rounded = sum(x.most for x in parts if x.factor is not None)  # as if there were no FMA
    for x in rest:
        value = value + x.value if x.factor is None else x.value.fma(x.factor, value)
        most += x.most
        rounded += most
    return Limb(value, most), rounded * UNIT


def polynomial(x: Expansion, coefficients: Sequence[Fraction], tolerance: float) -> Expansion:
    """Horner's rule, with each step only as precise as its share of the result needs."""
    *lower, result = (constant(c, x.head) for c in coefficients)
    for degree, c in reversed(list(enumerate(lower))):
        result = total([c, x * result], tolerance / x.most**degree)
    return result


def reciprocal(x: Expansion, tolerance: float) -> Expansion:
    """1/x, with bounds relative to its head as those of x are. x must be normalised.

    It is z (1 + d + d^2 + ...), where z is the reciprocal of the head and d = 1 - z x.
    """
    z = 1 / x.head
    if z.code.has_fma:
        residual = z.fma(-x.head, 1)
    else:
        product, carry = two_product(z, x.head)
        residual = (1 - product) - carry
    guess, rest = Expansion((Limb(z, 1.0),)), Expansion(x.limbs[1:], x.error).scaled(-1)
    d = total([Expansion((Limb(residual, UNIT),)), guess * rest], tolerance)
    series = total([d, d * d, Expansion((), 2 * d.most**3)], tolerance)
    return total([guess, guess * series], tolerance)
