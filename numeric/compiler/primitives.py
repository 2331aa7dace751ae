"""Transcendental functions without branches, each written once for doubles and double-doubles.

They take their arguments as exact. `ERROR` holds the error of each in units of 2^-precision,
relative unless its docstring says more.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from itertools import pairwise
from typing import Any

import gmpy2
from gmpy2 import mpfr

from numeric.compiler.double_double.doubled import (
    Doubled,
    nearest,
    to_double,
    to_integer,
    two_product,
    two_to,
)
from numeric.compiler.ir import Value, Variable, bits_of
from numeric.compiler.polynomials import Fitted, Real, precisely

ERROR = {
    "exp": 2.2,
    "expm1": 4.0,
    "log": 2.5,
    "log1p": 3.5,
    "sin": 5.0,
    "atan": 5.0,
    "erf": 6.0,
    "erfc": 12.0,
    "erfinv": 8.0,
    "legendre": 8.0,
    "gamma": 12.0,
    "lgamma": 5.0,
}

LN2 = precisely(gmpy2.const_log2)
HALF_PI = precisely(lambda: gmpy2.const_pi() / 2)
HALF_LOG_TAU = precisely(lambda: gmpy2.log(2 * gmpy2.const_pi()) / 2)
_ERFC_CENTRE = 4


def _of_root(function: Callable[[mpfr], mpfr]) -> Callable[[mpfr], mpfr]:
    return lambda square: function(gmpy2.sqrt(square))


def _erfc_shape(t: mpfr) -> mpfr:
    x = _ERFC_CENTRE * (1 + t) / (1 - t)
    return gmpy2.erfc(x) * gmpy2.exp(x * x) * (2 * x + 1)


def _stirling_rest(r: mpfr) -> mpfr:
    x = 1 / r
    return x * (gmpy2.lngamma(x) - (x - 0.5) * gmpy2.log(x) + x - gmpy2.mpq(HALF_LOG_TAU))


def _erfinv_ratio(w: mpfr) -> mpfr:
    """By Newton's method on log erfc: in floats, and then one step more."""
    x = gmpy2.sqrt(-gmpy2.expm1(-w))
    goal, y = -w - gmpy2.log1p(x), math.sqrt(w)
    for kit in (*[math] * 6, gmpy2):
        tail = kit.erfc(y)
        y = y + (kit.log(tail) - goal) * tail * kit.exp(y * y) * math.sqrt(math.pi) / 2
    return y / x


def _erfinv_piece(start: float, end: float) -> Callable[[Value], Value]:
    middle, half = (end + start) / 2, (end - start) / 2
    fitted = Fitted(lambda s: _erfinv_ratio((middle + s) ** 2), -half, half, weight=1 / start)
    return lambda w: fitted(w.intrinsic("sqrt") - middle)


STIRLING_FROM = 8
_EXP = Fitted(lambda r: (gmpy2.expm1(r) - r) / r**2, -0.3467, 0.3467, weight=0.2)
_ATANH = Fitted(_of_root(lambda s: 2 * (gmpy2.atanh(s) - s) / s**3), 0, 0.0295, weight=0.015)
_SIN = Fitted(_of_root(lambda r: (gmpy2.sin(r) - r) / r**3), 0, 0.617, weight=0.6)
_COS = Fitted(_of_root(lambda r: (gmpy2.cos(r) - 1) / r**2), 0, 0.617, weight=0.6)
_ATAN = Fitted(_of_root(lambda x: (gmpy2.atan(x) - x) / x**3), 0, 0.1716, weight=0.2)
_ERF = Fitted(_of_root(lambda x: gmpy2.erf(x) / x), 0, 1)
_ERFC = Fitted(_erfc_shape, -1, 1)
_ERFINV = Fitted(lambda w: _erfinv_ratio(w + 3.125), -3.125, 3.125)
_ERFINV_TAILS = {
    start**2: _erfinv_piece(start, end) for start, end in pairwise([2.5, 4, 8, 16, 26])
}
_INVERSE_GAMMA = Fitted(lambda t: (1 / gmpy2.gamma(1 + t) - 1) / t, -0.5, 0.5, weight=0.5)
_STIRLING = Fitted(_of_root(_stirling_rest), 0, STIRLING_FROM**-2, weight=1 / STIRLING_FROM)


def _reduced(x: Real, period: Fraction, pieces: int) -> tuple[Real, Value]:
    """The r and whole k in x = r + k * period. For a double, k must be below 2^20."""
    k = nearest(x.head, 1 / period)
    if isinstance(x, Doubled):
        return x - x.lift(k) * period, k
    for _ in range(pieces - 1):
        # The product of k and a piece of 33 bits is exact.
        mantissa, exponent = math.frexp(period)
        piece = math.ldexp(round(mantissa * 2**33), exponent - 33)
        x, period = k.fma(-piece, x), period - Fraction(piece)
    return k.fma(-period, x), k


def exp_parts(x: Real) -> tuple[Real, Value]:
    """The q and k in e^x = (1 + q) 2^k. A double-double adds an absolute error of |x| units."""
    r, k = _reduced(x, LN2, 2)
    return (r * r).fma(_EXP(r), r), k


def expm1(x: Value) -> tuple[Value]:
    """e^x - 1 for x below 700."""
    q, k = exp_parts(x.at_least(-50))
    power = two_to(k)
    return (power.fma(q, power - 1),)


def binade(x: Value) -> tuple[Value, Value]:
    """The m near 1 and the whole k in x = m 2^k, for a positive normal x."""
    shifted = (x.bits() + (bits_of(1.0) - bits_of(0.5**0.5))) >> 52
    m = ((x.bits() + bits_of(1.0)) - (shifted << 52)).as_double()
    return m, to_double(shifted - 1023)


def log_near_one(f: Real) -> Real:
    """log(1 + f) for 1 + f within a factor of sqrt 2 of 1."""
    s = f / (f + 2)
    square = s * s
    return s.fma(square.fma(_ATANH(square), -f), f)


def log_parts(x: Value) -> tuple[Value, Value]:
    """The l and k in log x = l + k log 2."""
    m, k = binade(x)
    return log_near_one(m - 1), k


def log1p_parts(x: Value) -> tuple[Value, Value]:
    """The l and k in log(1 + x) = l + k log 2."""
    _, k = binade(x + 1)
    power = two_to(-k)
    return log_near_one(x.fma(power, power - 1)), k


def log(x: Real) -> Real:
    """log x for a positive normal x."""
    m, k = binade(x.head)
    near_one = m if isinstance(x, Value) else x.scaled(two_to(-k))
    return x.lift(k).fma(LN2, log_near_one(near_one - 1))


def sine(x: Real, quarter_turns: Value) -> tuple[Real]:
    """sin(x + quarter_turns * pi/2), with an absolute error of |x| 2^-(precision+50) besides.

    For a double-double the absolute error is |x| units.
    """
    r, k = _reduced(x, HALF_PI, 3)
    square = r * r
    quadrant = to_integer(k + quarter_turns)
    sin, cos = (r * square).fma(_SIN(square), r), square.fma(_COS(square), 1)
    y = sin.where((quadrant & 1).eq(0), cos)
    return (y.where((quadrant & 2).eq(0), -y),)


def atan(x: Real) -> tuple[Real]:
    """The arc tangent, by way of the nearest multiple of pi/4."""
    a = abs(x)
    is_low, is_high = a.head < 2**0.5 - 1, a.head > 2**0.5 + 1
    top = a.where(is_low, x.lift(-1).where(is_high, a - 1))
    t = top / x.lift(1).where(is_low, a.where(is_high, a + 1))
    start = x.lift(0).where(is_low, x.lift(HALF_PI).where(is_high, HALF_PI / 2))
    square = t * t
    y = start + (t * square).fma(_ATAN(square), t)
    return (y.where(x.head >= 0, -y),)


def erfc_parts(x: Real) -> tuple[Real, Value]:
    """The m and k in erfc x = m 2^k, for x up to 700. A double-double errs by 2 x^2 units more."""
    a = abs(x)
    if isinstance(a, Value):
        square, rest = two_product(a, a)
        q, k = exp_parts(-square)
        gauss = (q - rest.fma(q, rest)) + 1
    else:
        q, k = exp_parts(-(a * a))
        gauss = q + 1
    m = gauss * _ERFC((a - _ERFC_CENTRE) / (a + _ERFC_CENTRE)) / a.fma(2, 1)
    is_right = x.head >= 0
    return m.where(is_right, 2 - m * two_to(k.at_least(-200))), k.where(is_right, 0)


def erf(x: Real) -> tuple[Real]:
    """The error function."""
    m, k = erfc_parts(abs(x).where(abs(x.head) < 10, 10))
    far = 1 - m * two_to(k)
    return ((x * _ERF(x * x)).where(abs(x.head) < 1, far.where(x.head > 0, -far)),)


def erfinv_ratio(w: Value) -> tuple[Value]:
    """erfinv(x)/x as a function of w = -log(1 - x^2), up to 676 (after Giles)."""
    y = _ERFINV(w - 3.125)
    for start, piece in _ERFINV_TAILS.items():
        y = _if_needed(w > start, partial(piece, w)).where(w > start, y)
    return (y,)


def small_gamma(x: Real) -> Real:
    """The gamma function below STIRLING_FROM, from its values near 1."""
    n = nearest(x.head)
    t = x - n
    product = x.lift(1)
    for j in range(1, STIRLING_FROM):
        product = (product * (x - j)).where(n > j, product)
    inverse = t.fma(_INVERSE_GAMMA(t), 1)
    return product / inverse.where(n > 0, inverse * x)


def stirling_rest(x: Real) -> Real:
    """log gamma(x) - (x - 1/2) log x + x, from STIRLING_FROM on."""
    r = 1 / x
    return r.fma(_STIRLING(r * r), HALF_LOG_TAU)


def lgamma(x: Real) -> Real:
    """log gamma(x) for x > 0. Below STIRLING_FROM, add the error of gamma as an absolute one."""
    is_small = x.head < STIRLING_FROM
    logarithm = log(_if_needed(is_small, lambda: small_gamma(x)).where(is_small, x))
    large = _if_needed(~is_small, lambda: (x - 0.5).fma(logarithm - 1, stirling_rest(x) - 0.5))
    return logarithm.where(is_small, large)


def large_gamma_parts(x: Value) -> tuple[Value, Value]:
    """The m and k in gamma(x) = m 2^k, from STIRLING_FROM to 2^19. It errs by x units more."""
    y = x - 0.5
    (l, k), (r, drop) = log_parts(x), _reduced(x, LN2, 2)
    whole, fraction = split_product(y, k)
    q, more = exp_parts(y.fma(l, fraction.fma(LN2, stirling_rest(x) - r)))
    return q + 1, whole + more - drop


def is_beyond_mean(a: Value, x: Value) -> Value:
    """Whether `legendre` applies: nearly two standard deviations out, at the least."""
    shape = a.at_least(0)
    return (x >= shape.intrinsic("sqrt").fma(1.9, shape + 1.9)) & (abs(a) + x < 2.0**30)


def legendre(a: Real, x: Real) -> tuple[Real]:
    """x^a e^-x / uppergamma(a, x), by Steed's method on Legendre's continued fraction.

    It changes by at most 1.2 times any change in a or x.
    """
    first = (x - a) + 1
    n, running = Variable(x.head.lift(1)), Variable(is_beyond_mean(a.head, x.head))
    inverse = 1 / (first + 2)
    step = (a - 1) * inverse
    state = [_Running(y) for y in (inverse, step, step)]
    with x.head.code.loop() as go_on_if:
        inverse, step, total = (y.get() for y in state)
        live = running.get() & (abs(step.head) > first.head * 2.0 ** -(x.precision + 3))
        go_on_if(live.any())
        n.set(j := n.get() + 1)
        weight = (a - j) * j
        following = 1 / weight.fma(inverse, first + (j + j))
        step = -step * (weight * inverse) * following
        for y, new in zip(state, (following, step, (total + step).where(live, total))):
            y.set(new)
        running.set(live)
    return (first + state[2].get(),)


class _Running:
    """A variable for a double or a double-double."""

    def __init__(self, x: Real) -> None:
        self._variables = [Variable(part) for part in _parts(x)]

    def get(self) -> Any:
        return _from_parts([variable.get() for variable in self._variables])

    def set(self, x: Real) -> None:
        for variable, part in zip(self._variables, _parts(x)):
            variable.set(part)


def split_product(y: Value, k: Value) -> tuple[Value, Value]:
    """The whole part of y * k, and the rest to within one rounding."""
    product, error = two_product(y, k)
    whole = nearest(product)
    return whole, (product - whole) + error


def _parts(x: Real) -> list[Value]:
    return [x] if isinstance(x, Value) else [x.head, x.tail]


def _from_parts(parts: list[Value]) -> Any:
    return parts[0] if len(parts) == 1 else Doubled(*parts)


def _if_needed(mask: Value, compute: Callable[[], Real]) -> Real:
    return _from_parts(mask.code.if_needed(mask, lambda: _parts(compute())))
