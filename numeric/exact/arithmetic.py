"""Numbers and their order and powers.

A number is an exact `fmpq`, a real ball `arb`, a complex ball `acb`, or an `Infinity`.
"""

from dataclasses import dataclass
from typing import Any

from flint import acb, arb, fmpq, fmpz

from numeric.exact.failures import Imprecise, Undefined, Unknown
from numeric.exact.frame import Frame

Number = Any
ZERO, HALF, ONE = fmpq(0), fmpq(1, 2), fmpq(1)
# The signs of lhs - rhs at which a relation holds.
SIGNS = {"==": {0}, "!=": {-1, 1}, "<": {-1}, "<=": {-1, 0}, ">": {1}, ">=": {0, 1}}
MUST_BE_REAL = "a number that has to be real is not"


@dataclass(frozen=True)
class Infinity:
    """An end of the real line."""

    sign: int

    def __neg__(self) -> "Infinity":
        return Infinity(-self.sign)

    def __abs__(self) -> "Infinity":
        return Infinity(1)

    def __add__(self, other: Number) -> "Infinity":
        if isinstance(other, Infinity) and other.sign != self.sign:
            raise Undefined("it has oo - oo")
        if isinstance(narrow(other), acb):
            raise Unknown("it has a complex infinity")
        return self

    def __sub__(self, other: Number) -> "Infinity":
        return self + -other

    def __rsub__(self, other: Number) -> "Infinity":
        return -self + other

    def __mul__(self, other: Number) -> "Infinity":
        if direction := sign(other):
            return Infinity(self.sign * direction)
        raise Undefined("it has 0 * oo")

    __radd__, __rmul__ = __add__, __mul__


OO = Infinity(1)


def ball(x: Number) -> Number:
    """A finite number as a real or complex ball."""
    if type(x) is fmpq:
        return arb(x)
    if type(x) is Infinity:
        raise Unknown("it has an infinite part")
    return x


def narrow(x: Number) -> Number:
    """The number in its simplest type. A ball that says nothing is refused."""
    if type(x) is acb and x.imag.is_zero():
        x = x.real
    if type(x) in (arb, acb) and not x.is_finite():
        raise Imprecise("a part of it is singular or far too large")
    return x


def fit(x: Number, room: int) -> Number:
    """The number, as a ball if it is a rational too long to carry."""
    return arb(x) if type(x) is fmpq and x.height_bits() > room else x


def magnitude(x: Number) -> arb:
    """An upper bound on the absolute value."""
    return ball(x).abs_upper()


def radius(x: Number) -> arb:
    """An upper bound on the error."""
    return arb(0) if type(x) is fmpq else ball(x).rad()


def widen(x: Number, error: arb) -> Number:
    """The number with a further error."""
    x, noise = ball(x), arb(0, error.abs_upper())
    return x + (acb(noise, noise) if type(x) is acb else noise)


def exponent(x: Number) -> int:
    """The least e with |x| < 2^e, or 0 for zero."""
    mantissa, shift = magnitude(x).man_exp()
    return int(mantissa.bit_length() + shift)


def epsilon(bits: int) -> arb:
    """2^-bits."""
    return arb((1, -bits))


def integer(x: Number) -> int | None:
    """The number as an int, if it is known to be one and is short enough to write out."""
    if type(x) is fmpq:
        return int(x.p) if x.q == 1 else None
    if type(x) is arb and x.is_integer() and exponent(x) < 2**16:
        return int(x.unique_fmpz())
    return None


def is_pole(x: Number) -> bool:
    """Whether x is 0, -1, -2, ..."""
    n = integer(narrow(x))
    return n is not None and n <= 0


def natural(x: Number, limit: int) -> int:
    """The number as an int, which has to be between 0 and a limit."""
    n = integer(x)
    if n is None or not 0 <= n <= limit:
        raise Unknown(f"an argument is not a whole number up to {limit}")
    return n


def require_moderate(limit: float, *numbers: Number) -> None:
    """Refuse numbers with which one call of Arb, which cannot be interrupted, might never end."""
    if not all(magnitude(x) <= limit for x in numbers):
        is_certain = any(ball(x).abs_lower() > limit for x in numbers)
        raise (Unknown if is_certain else Imprecise)(
            "an argument of a special function is too large"
        )


def real(x: Number) -> Number:
    """The number, which has to be real."""
    x = narrow(x)
    if type(x) is not acb:
        return x
    if x.imag.contains(0):
        raise Imprecise("a number that has to be real may not be")
    raise Undefined(MUST_BE_REAL)


def is_zero(x: Number) -> bool:
    """Whether the number is zero, which a ball around zero cannot say."""
    if type(x) is Infinity:
        return False
    if x == 0:  # fmpq has an is_zero, but it is never true
        return True
    if type(x) in (arb, acb) and narrow(x).contains(0):
        raise Imprecise("two numbers are too close to tell apart")
    return False


def sign(x: Number) -> int:
    """-1, 0 or 1 for a real number."""
    x = real(x)
    if type(x) is Infinity:
        return x.sign
    return 0 if is_zero(x) else 1 if x > 0 else -1


def difference(x: Number, y: Number) -> Number:
    """x - y for the sake of its sign, so that equal infinities give zero."""
    return ZERO if type(x) is type(y) is Infinity and x == y else x - y


def floor(x: Number) -> Number:
    """The greatest integer not above x, part by part if x is complex."""
    x = narrow(x)
    if type(x) is fmpq:
        return fmpq(x.floor())
    if type(x) is acb:
        return narrow(acb(floor(x.real), floor(x.imag)))
    if type(x) is Infinity:
        return x
    below = x.floor()
    if (whole := integer(below)) is not None:
        return fmpq(whole)
    if exponent(x) > 2**12:
        return below
    raise Imprecise("a number is too close to an integer to round")


def reciprocal(x: Number) -> Number:
    """1/x."""
    if is_zero(x):
        raise Undefined("it divides by zero")
    return ZERO if type(x) is Infinity else 1 / x


def power(frame: Frame, x: Number, y: Number) -> Number:
    """The principal value of x^y, with 0^0 = 1."""
    x, y = narrow(x), narrow(y)
    if type(x) is Infinity or type(y) is Infinity:
        frame.by_convention = True
        return _infinite_power(x, y)
    if (n := integer(y)) is not None:
        return _integer_power(frame, x, n)
    if x == 0:
        if sign(ball(y).real) > 0:
            return ZERO
        raise Undefined("it divides by zero")
    if type(x) is type(y) is fmpq and (root := _rational_root(x, y.q)) is not None:
        return _integer_power(frame, root, int(y.p))
    x = ball(x)
    if type(x) is arb and type(y) is not acb and x > 0:
        return x.sqrt() if y == HALF else x**y
    if type(y) is not acb and y > 0 and x.contains(0):
        return widen(acb(0), magnitude(x) ** y)
    if type(y) is fmpq and y.q == 2:
        return _integer_power(frame, acb(x).sqrt(), int(y.p))
    return narrow(acb(x) ** y)


def _integer_power(frame: Frame, x: Number, n: int) -> Number:
    if n < 0:
        return _integer_power(frame, reciprocal(x), -n)
    if n < 2:
        return x if n else ONE
    if type(x) is fmpq:
        if x.height_bits() <= 1:
            return x if n % 2 else x * x
        if x.height_bits() * n <= frame.room:
            return x**n
        x = arb(x)
    if n == 2:
        return x * x
    if x.contains(0):
        return x if x.is_zero() else widen(0 * x, magnitude(x) ** n)
    if type(x) is arb and x < 0:
        return -((-x) ** n) if n % 2 else (-x) ** n
    return narrow(x**n)


def _rational_root(x: fmpq, degree: fmpz) -> fmpq | None:
    if x == 1:
        return x
    if x < 0 or degree > x.height_bits():
        return None
    root = fmpq(x.p.root(int(degree)), x.q.root(int(degree)))
    return root if root ** int(degree) == x else None


def _infinite_power(x: Number, y: Number) -> Number:
    if type(y) is Infinity:
        growth = sign(abs(x) - 1) * y.sign
        if growth < 0:
            return ZERO
        if growth > 0 and sign(x) > 0:
            return OO
        raise Undefined("an infinite power has no limit")
    if sign(y) <= 0:
        return ZERO if sign(y) else ONE
    if x.sign > 0:
        return OO
    if (n := integer(y)) is None:
        raise Unknown("it has a complex infinity")
    return -OO if n % 2 else OO
