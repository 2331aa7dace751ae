"""Real functions and comparisons: in floats by `math`, and in longer numbers by mpmath."""

import math
import operator
from collections.abc import Callable
from functools import cache
from typing import Any

import mpmath

from derive.model.opinion.state import OutOfReach, Value

_IN_MATH = "exp sqrt sin cos tan asin acos atan sinh cosh tanh asinh atanh erf erfc gamma log"
_IN_MPMATH = "beta binomial ff rf harmonic polygamma zeta besseli besselj besselk cot erfinv"


@cache
def precise() -> Any:
    """Arithmetic to 40 digits, apart from the precision that mpmath's other users set."""
    context = mpmath.mp.clone()
    context.dps = 40
    return context


def context(x: Value) -> Any:
    """The arithmetic that a number belongs to."""
    return mpmath.fp if type(x) is float else precise()


def real(x: Value) -> Value:
    if isinstance(x, complex) or hasattr(x, "_mpc_"):
        raise ValueError("not real")
    return x


def is_equal(a: Value, b: Value) -> bool:
    """Equal but for rounding."""
    if a == b or isinstance(a, str) or isinstance(b, str):
        return a == b
    return abs(a - b) < 1e-13 * (abs(a) + abs(b))


def _floor(x: Value) -> Value:
    return type(x)(math.floor(x + 1e-12 * (1 + abs(x))))


def _binomial(n: Value, k: Value) -> Value:
    if type(n) is float and n >= 0 and n.is_integer() and k.is_integer() and n < 1000:
        return float(math.comb(int(n), int(k))) if k >= 0 else 0.0
    if n < 0 and k < 0:  # conventions differ
        raise OutOfReach
    return context(n).binomial(n, k)


def _library(name: str) -> Callable[..., Value]:
    fast = getattr(math if name in _IN_MATH.split() else mpmath.fp, name, None)

    def call(*xs: Value) -> Value:
        if type(xs[0]) is not float:
            return real(getattr(precise(), name)(*xs))
        return real(fast(*xs)) if fast else float(getattr(precise(), name)(*xs))

    return call


FUNCTIONS: dict[str, Callable[..., Value]] = {
    **{name: _library(name) for name in f"{_IN_MATH} {_IN_MPMATH}".split()},
    "factorial": lambda x: FUNCTIONS["gamma"](x + 1),
    "binomial": _binomial,
    "loggamma": lambda x: (
        math.lgamma(x) if type(x) is float and x > 0 else real(context(x).loggamma(x))
    ),
    "Phi": lambda z: FUNCTIONS["erfc"](-z / context(z).sqrt(2)) / 2,
    "Phi_inv": lambda q: FUNCTIONS["erfinv"](2 * q - 1) * context(q).sqrt(2),
    "phi": lambda z: FUNCTIONS["exp"](-z * z / 2) / context(z).sqrt(2 * context(z).pi),
    "expit": lambda x: 1 / (1 + FUNCTIONS["exp"](-x)),
    "logit": lambda p: FUNCTIONS["log"](p / (1 - p)),
    "Abs": abs,
    "Max": max,
    "Min": min,
    "sign": lambda x: type(x)((x > 0) - (x < 0)),
    "floor": _floor,
    "ceiling": lambda x: -_floor(-x),
    "Mod": lambda x, m: x - m * _floor(x / m),
    "KroneckerDelta": lambda a, b: type(a)(is_equal(a, b)),
    "transpose": lambda x: getattr(x, "T", x),
}
COMPARISONS: dict[str, Callable[[Value, Value], bool]] = {
    "=": is_equal,
    "!=": lambda a, b: not is_equal(a, b),
    "<": lambda a, b: operator.lt(a, b) and not is_equal(a, b),
    ">": lambda a, b: operator.gt(a, b) and not is_equal(a, b),
    "<=": lambda a, b: a <= b or is_equal(a, b),
    ">=": lambda a, b: a >= b or is_equal(a, b),
}
