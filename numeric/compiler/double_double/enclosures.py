"""Double-double balls with an exponent of their own: the operations of the second tier."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

from numeric.compiler import primitives
from numeric.compiler.double_double.doubled import (
    Doubled,
    ldexp,
    nearest,
    to_double,
    two_sum,
    two_to,
)
from numeric.compiler.ir import Value
from numeric.compiler.primitives import ERROR, LN2

UNIT = 2.0**-Doubled.precision
# States add, so that a sum with one term that is not real is not real, and with two is unknown.
# The state of whatever is made from a nan that was given is nan.
REAL, NOT_REAL, UNKNOWN = 0, 1, 2
SCALE_OF_ZERO = -(2.0**60)
_LARGEST_SCALE = 2.0**50
_NEGLIGIBLE = 400  # bits
_NARROW = 2.0**-20  # a radius whose square does not count


@dataclass(frozen=True)
class Enclosure:
    """If the state is REAL, the value is (head + tail +- radius) 2^scale.

    Unless it is exactly 0, the larger of |head| and the radius lies in [1, 2).
    """

    head: Value
    tail: Value
    radius: Value
    scale: Value
    state: Value

    @property
    def mid(self) -> Doubled:
        """The centre, without the scale."""
        return Doubled(self.head, self.tail)

    @property
    def is_zero(self) -> Value:
        """Whether the value is exactly 0."""
        return self.head.eq(0) & self.radius.eq(0)

    @property
    def is_narrow(self) -> Value:
        """Whether the value is certainly not 0, and its relative error small."""
        return self.radius < abs(self.head) * _NARROW

    def where(self, mask: Value, other: Enclosure) -> Enclosure:
        """This enclosure where the mask is set."""
        pairs = zip(vars(self).values(), vars(other).values())
        return Enclosure(*(a.where(mask, b) for a, b in pairs))

    def provided(self, mask: Value) -> Enclosure:
        """Unknown outside the mask."""
        return replace(self, state=self.state.where(mask, UNKNOWN))

    def unscaled(self) -> tuple[Doubled, Value]:
        """The centre and radius of a number below 2^400. A tiny one is taken as 2^-400 or so."""
        factor = two_to(self.scale.at_least(-_NEGLIGIBLE).at_most(_NEGLIGIBLE))
        return self.mid.scaled(factor), self.radius * factor


def enclosure(mid: Doubled, radius: Value, scale: Value, state: Value) -> Enclosure:
    """The normal form of a ball whose size is 0 or within the range of normal doubles."""
    size = abs(mid.head).at_least(radius)
    k = to_double(size.bits() >> 52) - 1023
    mid, radius = mid.scaled(two_to(-k)), radius * two_to(-k)
    # What could underflow in a later step is counted as error now.
    faint = 2.0**-_NEGLIGIBLE
    radius = radius + abs(mid.tail).where(abs(mid.tail) < faint, 0)
    radius = radius.at_least(faint).where(radius > 0, 0)
    is_zero = size.eq(0)
    is_finite = (abs(mid.head) + radius < 8) & (is_zero | (abs(scale) < _LARGEST_SCALE))
    scale = (scale + k).where(~is_zero, SCALE_OF_ZERO)
    return Enclosure(mid.head, mid.tail, radius, scale, state).provided(is_finite)


def exact(head: Value, tail: Value) -> Enclosure:
    """The sum of two doubles."""
    shift = head.lift(100).where(abs(head) < 1, -100)
    mid = Doubled(*two_sum(head, tail)).scaled(two_to(shift))
    return enclosure(mid, head.lift(0), -shift, head.lift(REAL))


def given(head: Value, tail: Value) -> Enclosure:
    """An input or datum."""
    is_number = head.eq(head)
    x = exact(head.where(is_number, 1), tail)
    return replace(x, state=x.state.where(is_number, head))


def _aligned(x: Enclosure, scale: Value) -> tuple[Doubled, Value]:
    shift = x.scale - scale
    factor = two_to(shift.at_least(-_NEGLIGIBLE))
    lost = ((abs(x.head) + x.radius) * 2).where(shift < -_NEGLIGIBLE, 0)
    return x.mid.scaled(factor), (x.radius + lost) * factor


def add(x: Enclosure, y: Enclosure) -> Enclosure:
    """The sum, whose radius grows by just what rounding dropped."""
    scale = x.scale.at_least(y.scale)
    (a, a_radius), (b, b_radius) = _aligned(x, scale), _aligned(y, scale)
    (heads, carry), (tails, dropped) = two_sum(a.head, b.head), two_sum(a.tail, b.tail)
    rest, dropped_too = two_sum(carry, tails)
    radius = a_radius + b_radius + abs(dropped) + abs(dropped_too)
    return enclosure(Doubled(*two_sum(heads, rest)), radius, scale, x.state + y.state)


def _product_state(x: Enclosure, y: Enclosure) -> Value:
    """A number that is not real stays so when multiplied by a real that is not 0."""
    state = x.state + y.state
    return state.where(x.is_narrow.where(x.state.eq(REAL), y.is_narrow), 2 * state)


def mul(x: Enclosure, y: Enclosure) -> Enclosure:
    """The product."""
    mid = x.mid * y.mid
    rounding = (abs(mid.head) * UNIT).where(x.tail.ne(0) | y.tail.ne(0), 0)
    radius = x.radius.fma(abs(y.head) + y.radius, y.radius.fma(abs(x.head), rounding))
    return enclosure(mid, radius, x.scale + y.scale, _product_state(x, y))


def div(x: Enclosure, y: Enclosure) -> Enclosure:
    """The quotient."""
    mid = x.mid / y.mid
    rounding = (abs(mid.head) * UNIT).where(x.tail.ne(0) | y.tail.ne(0) | mid.tail.ne(0), 0)
    radius = y.radius.fma(abs(mid.head), x.radius) / (abs(y.head) - y.radius) + rounding
    quotient = enclosure(mid, radius, x.scale - y.scale, _product_state(x, y))
    return quotient.provided(y.is_narrow & y.state.eq(REAL))


def widened(x: Enclosure, error: Value) -> Enclosure:
    """With a further absolute error."""
    zero = error.lift(0)
    return add(x, enclosure(Doubled(zero, zero), error * 2.0**100, zero - 100, zero))


def absolute(x: Enclosure) -> Enclosure:
    """|x|."""
    mid = abs(x.mid)
    return Enclosure(mid.head, mid.tail, x.radius, x.scale, 2 * x.state)


def _of_positive(x: Enclosure, y: Enclosure) -> Enclosure:
    """A root or logarithm, which is real just where its argument is positive."""
    state = y.state.where(x.head > 0, NOT_REAL).where(x.is_narrow, UNKNOWN)
    return replace(y, state=state.where(x.state.eq(REAL), x.state))


def sqrt(x: Enclosure) -> Enclosure:
    """The square root."""
    half = nearest(x.scale * 0.5)
    mid = abs(x.mid).scaled(two_to(x.scale - 2 * half)).sqrt()
    rounding = mid.head.lift(UNIT).where(x.tail.ne(0) | mid.tail.ne(0), 0)
    root = enclosure(mid, (x.radius + rounding) * mid.head, half, x.state)
    return x.where(x.is_zero & x.state.eq(REAL), _of_positive(x, root))


def _function(x: Enclosure, mid: Doubled, error: Value, scale: Value | float = 0) -> Enclosure:
    """The value of a function of a real number that is small enough for `unscaled`."""
    y = enclosure(mid, error, error.lift(scale), 2 * x.state)
    return y.provided((x.scale < 49) & (x.unscaled()[1] < _NARROW))


def _linear_near_zero(x: Enclosure, y: Enclosure) -> Enclosure:
    """Undo `unscaled`'s limit, for a function that is proportional to a tiny argument."""
    shift = (x.scale + _NEGLIGIBLE).at_most(0).where(~x.is_zero, 0)
    return replace(y, scale=y.scale + shift)


def exp(x: Enclosure) -> Enclosure:
    """The exponential."""
    mid, radius = x.unscaled()
    q, k = primitives.exp_parts(mid)
    rounding = ((abs(mid.head) + ERROR["exp"]) * UNIT).where(~x.is_zero, 0)
    return _function(x, q + 1, (radius + rounding) * 1.5, k)


def expm1(x: Enclosure) -> Enclosure:
    """e^x - 1."""
    mid, radius = x.unscaled()
    q, k = primitives.exp_parts(mid)
    near = _function(x, q, radius.fma(1.5, abs(q.head) * (ERROR["expm1"] * UNIT)))
    return _linear_near_zero(x, near).where(k.eq(0), add(exp(x), exact(k.lift(-1), k.lift(0))))


def log(x: Enclosure) -> Enclosure:
    """The logarithm."""
    is_high = abs(x.head) > math.sqrt(2)
    near_one = abs(x.mid).scaled(x.head.lift(0.5).where(is_high, 1))
    k = (x.scale + 1).where(is_high, x.scale)
    mid = near_one.lift(k).fma(LN2, primitives.log_near_one(near_one - 1))
    radius = x.radius.fma(1.001, abs(mid.head) * (ERROR["log"] * UNIT))
    return _of_positive(x, enclosure(mid, radius, k.lift(0), x.state))


def log1p(x: Enclosure) -> Enclosure:
    """log(1 + x)."""
    mid, radius = x.unscaled()
    y = primitives.log_near_one(mid)
    near = _function(x, y, radius.fma(1.5, abs(y.head) * (ERROR["log1p"] * UNIT)))
    far = log(add(x, exact(radius.lift(1), radius.lift(0))))
    return _linear_near_zero(x, near).where((x.scale < -2) & x.state.eq(REAL), far)


def sin(x: Enclosure) -> Enclosure:
    """The sine."""
    mid, radius = x.unscaled()
    (y,) = primitives.sine(mid, radius.lift(0))
    rounding = abs(y.head).fma(ERROR["sin"], abs(mid.head)) * UNIT
    return _linear_near_zero(x, _function(x, y, radius + rounding))


def cos(x: Enclosure) -> Enclosure:
    """The cosine."""
    mid, radius = x.unscaled()
    (y,) = primitives.sine(mid, radius.lift(1))
    rounding = ((abs(mid.head) + ERROR["sin"]) * UNIT).where(~x.is_zero, 0)
    return _function(x, y, radius + rounding)


def atan(x: Enclosure) -> Enclosure:
    """The arc tangent."""
    mid, radius = x.unscaled()
    (y,) = primitives.atan(mid)
    rounding = abs(y.head) * (ERROR["atan"] * UNIT)
    return _linear_near_zero(x, _function(x, y, radius + rounding))


def erf(x: Enclosure) -> Enclosure:
    """The error function."""
    mid, radius = x.unscaled()
    (y,) = primitives.erf(mid)
    rounding = abs(y.head) * (ERROR["erf"] * UNIT)
    return _linear_near_zero(x, _function(x, y, radius.fma(1.2, rounding)))


def erfc(x: Enclosure) -> Enclosure:
    """1 - erf x."""
    mid, radius = x.unscaled()
    m, k = primitives.erfc_parts(mid)
    right = mid.head.at_least(0)
    drift = radius.fma(right.fma(2, 1.5), (right * right).fma(2, ERROR["erfc"]) * UNIT)
    y = _function(x, m, drift * m.head * 1.001, k)
    return y.provided((x.scale < 23) & (drift < _NARROW))


def lgamma(x: Enclosure) -> Enclosure:
    """log gamma(x) for x > 0, using |digamma(x)| <= 1.1/x + max(log x, 0)."""
    mid, radius = x.unscaled()
    y = primitives.lgamma(mid)
    is_root = (mid.head.eq(1) | mid.head.eq(2)) & mid.tail.eq(0)
    rounding = (abs(y.head).fma(ERROR["lgamma"], ERROR["gamma"]) * UNIT).where(~is_root, 0)
    slope = 1.1 / mid.head + (x.scale + 1).at_least(0)
    result = enclosure(y, radius.fma(slope, rounding), radius.lift(0), 2 * x.state)
    return result.provided(x.is_narrow & (x.head > 0) & (abs(x.scale) < _NEGLIGIBLE))


def legendre(a: Enclosure, x: Enclosure) -> Enclosure:
    """x^a e^-x / uppergamma(a, x)."""
    (shape, a_radius), (mid, x_radius) = a.unscaled(), x.unscaled()
    (y,) = primitives.legendre(shape, mid)
    radius = (a_radius + x_radius).fma(1.2, (y.head.fma(ERROR["legendre"], mid.head)) * UNIT)
    result = enclosure(y, radius, radius.lift(0), 2 * (a.state + x.state))
    return result.provided(primitives.is_beyond_mean(shape.head, mid.head) & (radius < _NARROW))


def is_gamma_pole(x: Enclosure) -> Enclosure:
    """1 where x is exactly 0, -1, -2 and so on, and 0 where it is not known to be."""
    mid, radius = x.unscaled()
    is_whole = nearest(mid.head).eq(mid.head) & mid.tail.eq(0) & radius.eq(0) & (x.scale < 50)
    return exact(
        radius.lift(1).where(is_whole & (x.head <= 0) & x.state.eq(REAL), 0), radius.lift(0)
    )


def to_nearest_double(x: Enclosure) -> Value:
    """The centre as a double."""
    return ldexp(x.head, x.scale)
