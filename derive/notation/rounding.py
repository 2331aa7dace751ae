"""Keep SymPy from rounding a constant that it would get wrong.

Held functions are never rounded, but constants made of pi, roots and powers are. SymPy keeps count
of the digits that a sum cancels, and loses the count under a power: to it, sqrt(exp(10^-300) - 1)
exceeds 10^-100. And it never finishes rounding exp(exp(exp(100))). Such an operand of a
power is written as re(x) + I*im(x), in held functions.
"""

from functools import lru_cache

from sympy import Basic, Expr, I, exp

from numeric import held
from numeric.errors import NumericError

BITS = 128
MAX_CANCELLED_BITS = 40  # SymPy first errs at about 66
MAX_MAGNITUDE = 2**1000
WORK = 10**4


def operands_of_power(base: Expr, exponent: Expr) -> tuple[Expr, Expr]:
    """The base and exponent, each hidden from SymPy if rounding the power would be unsafe."""
    if base.is_Matrix or not (base.is_number and exponent.is_number):
        return base, exponent
    return _guarded(base), _guarded(exponent)


@lru_cache(maxsize=1024)
def _guarded(x: Expr) -> Expr:
    if _is_plain(x) or _is_well_conditioned(x):
        return x
    return held.re(x) + I * held.im(x)


def _is_plain(x: Basic) -> bool:
    """Is it a product such as 2*pi*sqrt(3), in which nothing can cancel or be huge?"""
    if x.is_Pow or isinstance(x, exp):
        return x.exp.is_Rational and abs(x.exp) < 100 and _is_plain(x.base)
    return x.is_Atom or x.is_Mul and all(map(_is_plain, x.args))


def _is_well_conditioned(x: Expr) -> bool:
    from numeric.exact import Evaluator

    try:
        value = Evaluator(x).enclose(bits=BITS, work=WORK)
    except NumericError:
        return False
    if value.status != "number" or value.ball.contains(0):
        return False
    accurate = value.ball.rel_accuracy_bits() >= BITS - MAX_CANCELLED_BITS
    return accurate and bool(abs(value.ball) < MAX_MAGNITUDE)
