"""The gamma function of doubles: from a table at whole numbers, by formula elsewhere."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import accumulate
from operator import mul

import gmpy2
import numpy as np

from numeric.compiler import primitives
from numeric.compiler.double_double.doubled import nearest, to_double, to_integer
from numeric.compiler.ir import Value, bits_of
from numeric.compiler.primitives import ERROR, STIRLING_FROM

TABLE_SIZE = 4096
# An entry has 16 bits of exponent, and so 48 of mantissa: enough to hold 20! exactly.
_MANTISSA_BITS = 48


@cache
def _factorials() -> list[gmpy2.mpfr]:
    with gmpy2.context(precision=80):
        return list(accumulate(range(1, TABLE_SIZE), mul, initial=gmpy2.mpfr(1)))


@cache
def _packed_factorials() -> np.ndarray:
    with gmpy2.context(precision=_MANTISSA_BITS + 1):
        parts = [gmpy2.frexp(+factorial) for factorial in _factorials()]
    exponents, mantissas = np.array(parts, float).T
    fractions = ((2 * mantissas - 1) * 2**_MANTISSA_BITS).astype(np.uint64)
    return (exponents - 1).astype(np.uint64) << _MANTISSA_BITS | fractions


@cache
def _log_factorials() -> np.ndarray:
    with gmpy2.context(precision=53):
        return np.array([gmpy2.log(factorial) for factorial in _factorials()], float)


Formula = Callable[[Value], Sequence[Value]]


def computed_gamma(x: Value) -> Sequence[Value]:
    """The m and k in gamma(x) = m 2^k, and the relative error, for 0 < x < 2^19."""
    is_small = x < STIRLING_FROM
    (small,) = x.code.if_needed(is_small, lambda: [primitives.small_gamma(x)])
    m, k = x.code.if_needed(~is_small, lambda: primitives.large_gamma_parts(x))
    return [small.where(is_small, m), k.where(~is_small, 0), x + ERROR["gamma"]]


def computed_lgamma(x: Value) -> Sequence[Value]:
    """log gamma(x) for x > 0, and its absolute error."""
    y = primitives.lgamma(x)
    return [y, abs(y).fma(ERROR["lgamma"], ERROR["gamma"])]


def gamma_parts(x: Value, otherwise: Formula = computed_gamma) -> Sequence[Value]:
    """As `computed_gamma`, but from the table where it can be."""

    def unpack(entry: Value) -> list[Value]:
        m = (entry << 64 - _MANTISSA_BITS >> 12 | bits_of(1.0)).as_double()
        return [m, to_double(entry >> _MANTISSA_BITS), x.lift(2 ** (52 - _MANTISSA_BITS) + 1)]

    return _looked_up(x, _packed_factorials(), unpack, otherwise)


def lgamma(x: Value, otherwise: Formula = computed_lgamma) -> Sequence[Value]:
    """As `computed_lgamma`, but from the table where it can be."""
    return _looked_up(x, _log_factorials(), lambda entry: [entry.as_double()] * 2, otherwise)


def _looked_up(x: Value, table: np.ndarray, unpack: Formula, otherwise: Formula) -> list[Value]:
    index = to_integer(x) - 1
    is_listed = nearest(x).eq(x) & index.at_most_unsigned(TABLE_SIZE - 1)
    entries = x.code.constant(table.ctypes.data, "ptr").offset(index & TABLE_SIZE - 1)
    listed = x.code.if_needed(is_listed, lambda: unpack(entries.gather()))
    computed = x.code.if_needed(~is_listed, lambda: otherwise(x))
    return [a.where(is_listed, b) for a, b in zip(listed, computed)]
