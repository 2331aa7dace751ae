"""Functions that are defined by order and rounding, such as sign, Max, floor and Mod."""

from functools import partial, reduce

from flint import acb, arb, fmpq

from numeric.exact.arithmetic import (
    HALF,
    ONE,
    ZERO,
    Infinity,
    Number,
    ball,
    difference,
    floor,
    is_zero,
    narrow,
    power,
    real,
    reciprocal,
    sign,
)
from numeric.exact.elementary import Function
from numeric.exact.failures import Undefined, Unknown
from numeric.exact.frame import Frame


def _sign(frame: Frame, x: Number) -> Number:
    x = narrow(x)
    return x * reciprocal(abs(x)) if type(x) is acb else fmpq(sign(x))


def _heaviside(frame: Frame, x: Number, at_zero: Number = HALF) -> Number:
    frame.by_convention |= is_zero(x)
    return (at_zero, ONE, ZERO)[sign(x)]


def _dirac(frame: Frame, x: Number, order: Number = ZERO) -> Number:
    if is_zero(x):
        raise Undefined("DiracDelta has no value at 0")
    return ZERO


def _extreme(direction: int, frame: Frame, *numbers: Number) -> Number:
    def better(x: Number, y: Number) -> Number:
        if arb in (type(x), type(y)) and type(gap := x - y) is arb and gap.contains(0):
            return ball(x).union(ball(y))
        return x if sign(difference(x, y)) == direction else y

    return reduce(better, map(real, numbers))


def _mod(frame: Frame, x: Number, m: Number) -> Number:
    if Infinity in (type(x), type(m)):
        raise Unknown("it has an infinite part")
    return x - m * floor(real(x) * reciprocal(real(m)))


def _remainder(frame: Frame, x: Number, m: Number) -> Number:
    return sign(x) * _mod(frame, abs(real(x)), abs(real(m)))


def _singularity(frame: Frame, x: Number, a: Number, n: Number) -> Number:
    """Macaulay's bracket <x - a>^n."""
    if sign(n) < 0:
        return _dirac(frame, x - a)
    return ZERO if sign(x - a) < 0 else power(frame, x - a, n)


STEPWISE: dict[str, Function] = {
    "sign": _sign,
    "Heaviside": _heaviside,
    "DiracDelta": _dirac,
    "KroneckerDelta": lambda frame, i, j: fmpq(int(is_zero(i - j))),
    "Max": partial(_extreme, 1),
    "Min": partial(_extreme, -1),
    "floor": lambda frame, x: floor(x),
    "ceiling": lambda frame, x: -floor(-x),
    "frac": lambda frame, x: x - floor(x),
    "Mod": _mod,
    "Rem": _remainder,
    "SingularityFunction": _singularity,
}
