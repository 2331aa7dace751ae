"""The gamma function's family and the integer sequences, exact while there is room."""

import math

from flint import acb, arb, fmpq, fmpz

from numeric.exact.arithmetic import (
    ONE,
    OO,
    ZERO,
    Number,
    ball,
    integer,
    is_pole,
    natural,
    power,
    reciprocal,
    require_moderate,
)
from numeric.exact.elementary import Function, arb_method, cos_pi
from numeric.exact.failures import Undefined
from numeric.exact.frame import Frame


def gamma(frame: Frame, x: Number) -> Number:
    """The gamma function."""
    if x == OO:
        return OO
    if (n := integer(x)) is not None:
        if n <= 0:
            raise Undefined("the gamma function has a pole")
        if n * n.bit_length() <= frame.room:
            return fmpq(fmpz.fac_ui(n - 1))
    return arb_method("gamma", x)


def reciprocal_gamma(frame: Frame, x: Number) -> Number:
    """1/gamma(x), which is 0 at the poles."""
    if is_pole(x):
        return ZERO
    return reciprocal(gamma(frame, x)) if type(x) is fmpq else arb_method("rgamma", x)


def rising(frame: Frame, x: Number, k: Number) -> Number:
    """x (x + 1) ... (x + k - 1), and gamma(x + k)/gamma(x) for other k."""
    n = integer(k)
    if n is None:
        return gamma(frame, x + k) * reciprocal_gamma(frame, x)
    if n == 0:
        return ONE
    if n < 0:
        return reciprocal(rising(frame, x + k, -k))
    if is_pole(x):
        return (-1) ** (n % 2) * rising(frame, 1 - x - k, k) if is_pole(x + k) else ZERO
    if type(x) is fmpq and n * (x.height_bits() + n.bit_length()) <= frame.room:
        return fmpq(_progression_product(x.p, x.q, n), x.q**n)
    return arb_method("rising", x, k)


def _progression_product(first: fmpz, step: fmpz, count: int) -> fmpz:
    if step == 1:
        return first.rising(count)
    if count == 1:
        return first
    half = count // 2
    rest = _progression_product(first + half * step, step, count - half)
    return _progression_product(first, step, half) * rest


def binomial(frame: Frame, n: Number, k: Number) -> Number:
    """n choose k: a polynomial in n for whole k, and 0 for negative whole k."""
    top, bottom = integer(n), integer(k)
    if bottom is None:
        return (
            gamma(frame, n + 1)
            * reciprocal_gamma(frame, k + 1)
            * reciprocal_gamma(frame, n - k + 1)
        )
    if bottom < 0:
        frame.by_convention |= top is not None and bottom <= top < 0
        return ZERO
    if top is not None and top >= 0:
        if bottom > top:
            return ZERO
        bottom = min(bottom, top - bottom)
        if top < 2**32 and min(top, bottom * top.bit_length()) <= frame.room:
            return fmpq(fmpz.bin_uiui(top, bottom))
        k = fmpq(bottom)
    return rising(frame, n - k + 1, k) * reciprocal_gamma(frame, k + 1)


def beta(frame: Frame, a: Number, b: Number) -> Number:
    """The beta function."""
    if is_pole(a) or is_pole(b):
        raise Undefined("the beta function has a pole")
    if integer(a) is None or (integer(b) is not None and b < a):
        a, b = b, a
    if integer(a) is not None:
        return gamma(frame, a) * reciprocal(rising(frame, b, a))
    return gamma(frame, a) * gamma(frame, b) * reciprocal_gamma(frame, a + b)


def loggamma(frame: Frame, x: Number) -> Number:
    """The logarithm of the gamma function, continuous off the negative axis."""
    if x == OO or is_pole(x):
        frame.by_convention = True
        return OO
    return ZERO if integer(x) in (1, 2) else arb_method("lgamma", x)


def polygamma(frame: Frame, order: Number, x: Number) -> Number:
    """A derivative of the digamma function."""
    n = natural(order, 10**4)
    if is_pole(x):
        raise Undefined("the polygamma function has a pole")
    if x == -OO:
        raise Undefined("the polygamma function has no limit at -oo")
    if x == OO:
        return ZERO if n else OO
    if n == 0:
        return arb_method("digamma", x)
    return (-1) ** (n + 1) * gamma(frame, order + 1) * zeta(frame, order + 1, x)


def zeta(frame: Frame, s: Number, a: Number = ONE) -> Number:
    """Riemann's and Hurwitz's zeta function."""
    if integer(s) == 1 or is_pole(a):
        raise Undefined("the zeta function has a pole")
    if (n := integer(s)) and n > 1 and type(a) is not acb and -(2**53) < a < -100:
        # Arb adds the terms with a + k < 0 one by one; mirrored, they are a difference of tails.
        part = a - ball(a).mid().floor().unique_fmpz()
        mirrored = zeta(frame, s, 1 - part) - zeta(frame, s, 1 - a)
        return zeta(frame, s, part) + (-1) ** n * mirrored
    if integer(a) != 1 or not ball(s).real > 1 or type(s) is acb:
        require_moderate(10**4 + 1, s, *([] if ball(a).real > 0 else [a]))
    if integer(a) != 1:
        value = arb_method("zeta", s, a)
        return value.real if integer(s) is not None and type(a) is not acb else value
    if is_pole(s) and s > -1000:
        return -bernoulli(frame, 1 - s) / (1 - s)
    return arb_method("zeta", s)


def harmonic(frame: Frame, x: Number, order: Number = ONE) -> Number:
    """1 + 1/2^order + ... + 1/x^order, continued to other x."""
    n, m = integer(x), integer(order)
    if n is not None and n >= 0:
        if m == 1 and 2 * n <= frame.room:
            return fmpq.harmonic(n)
        if n <= 64:
            return sum((power(frame, fmpq(k), -order) for k in range(1, n + 1)), ZERO)
    if m == 1:
        return OO if x == OO else polygamma(frame, ZERO, x + 1) + arb.const_euler()
    return zeta(frame, order) - (
        ZERO if x == OO and ball(order).real > 1 else zeta(frame, order, x + 1)
    )


def fibonacci(frame: Frame, x: Number) -> Number:
    """Fibonacci numbers, by Binet's formula between and far beyond them."""
    if (n := integer(x)) is not None and abs(n) <= frame.room:
        return fmpq(fmpz.fib_ui(abs(n))) * (-1 if n < 0 and n % 2 == 0 else 1)
    growth = power(frame, (1 + arb(5).sqrt()) / 2, x)
    return (growth - cos_pi(frame, x) * reciprocal(growth)) / arb(5).sqrt()


def _double_factorial(frame: Frame, x: Number) -> Number:
    if (n := integer(x)) is None or (n < 0 and n % 2 == 0):
        raise Undefined("a double factorial needs a whole number")
    half = fmpq((n + 1) // 2)
    return power(frame, fmpq(2), half) * rising(frame, fmpq(1, 1 + n % 2), half)


def bernoulli(frame: Frame, n: Number, x: Number = None) -> Number:
    """A Bernoulli number, the first being +1/2, or a Bernoulli polynomial."""
    k = natural(n, 10**4)
    if x is not None:
        return ball(x).bernoulli_poly(k)
    frame.by_convention |= k == 1
    return abs(fmpq.bernoulli(1)) if k == 1 else fmpq.bernoulli(k)


def _multigamma(frame: Frame, x: Number, p: Number) -> Number:
    size = natural(p, 1000)
    factors = (gamma(frame, x - fmpq(j, 2)) for j in range(size))
    return math.prod(factors, start=power(frame, arb.pi(), fmpq(size * (size - 1), 4)))


def _riemann_xi(frame: Frame, s: Number) -> Number:
    if integer(s) == 1 or is_pole(s):  # a pole meets a zero
        return fmpq(1, 2) if integer(s) in (0, 1) else _riemann_xi(frame, 1 - s)
    return (s - 1) * gamma(frame, s / 2 + 1) * zeta(frame, s) * power(frame, arb.pi(), -s / 2)


COMBINATORIAL: dict[str, Function] = {
    "gamma": gamma,
    "factorial": lambda frame, n: gamma(frame, OO if n == OO else n + 1),
    "factorial2": _double_factorial,
    "RisingFactorial": rising,
    "FallingFactorial": lambda frame, x, k: rising(frame, x - k + 1, k),
    "binomial": binomial,
    "beta": beta,
    "loggamma": loggamma,
    "polygamma": polygamma,
    "digamma": lambda frame, x: polygamma(frame, ZERO, x),
    "trigamma": lambda frame, x: polygamma(frame, ONE, x),
    "zeta": zeta,
    "harmonic": harmonic,
    "catalan": lambda frame, n: binomial(frame, 2 * n, n) * reciprocal(n + 1),
    "lucas": lambda frame, n: fibonacci(frame, n - 1) + fibonacci(frame, n + 1),
    "bernoulli": bernoulli,
    "multigamma": _multigamma,
    "riemann_xi": _riemann_xi,
}

# 1/f(x), where that is defined at the poles of f.
RECIPROCALS: dict[str, Function] = {
    "gamma": reciprocal_gamma,
    "factorial": lambda frame, n: reciprocal_gamma(frame, n + 1),
}
