"""The tables and series behind the functions of `data.inline`."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import count, takewhile

import gmpy2
import numpy as np
from gmpy2 import mpfr

from numeric.compiler.double_double.expansions import UNIT, Expansion, bounded
from numeric.compiler.ir import Value
from numeric.compiler.polynomials import chebyshev_series, in_powers

STEPS = 1024
ERFC_CENTRE, ERFC_SLOPE = 4, 2.0  # the slope of `_erfc_shape` is at most this
_FITTED_TERMS = 80
_ROW = 4  # doubles, of which the last is not used


@cache
def powers_of_two() -> np.ndarray:
    """2^(n/STEPS) for each n below STEPS."""
    return _table(range(STEPS), lambda n: gmpy2.exp2(mpfr(n) / STEPS))


@cache
def logarithms() -> np.ndarray:
    """-log c, for c the double nearest to STEPS/n and n within a factor of sqrt 2 of STEPS."""
    return _table(range(STEPS // 2, STEPS * 3 // 2), lambda n: -gmpy2.log(mpfr(STEPS / n)))


def _table(numbers: Iterable[int], function: Callable[[int], mpfr]) -> np.ndarray:
    """A function's value at n, as a triple-double in row n mod STEPS."""
    table = np.zeros((STEPS, _ROW))
    with gmpy2.context(precision=200):
        for n in numbers:
            y = function(n)
            head, tail = float(y), float(y - float(y))
            table[n % STEPS, :3] = head, tail, float(y - head - tail)
    return table


def look_up(table: np.ndarray, index: Value, limbs: int) -> Expansion:
    """The first limbs of each lane's row of a table, with bounds relative to the head."""
    code, size = index.code, 2 if limbs == 2 else _ROW
    start, offsets = code.constant(table.ctypes.data, "ptr"), index * _ROW
    lanes = (code.pure("i64", 1, f"extractelement {offsets}, i32 {j}") for j in range(index.width))
    rows = [start.offset(lane).load("double", size) for lane in lanes]
    while rows[1:]:
        rows = [a.shuffled(b, range(2 * a.width)) for a, b in zip(rows[::2], rows[1::2])]
    parts = [rows[0].shuffled(rows[0], range(j, rows[0].width, size)) for j in range(limbs)]
    return replace(bounded([x * 1 for x in parts], 1.0), error=2 * UNIT**limbs)


def exp_series(most: float, bits: int) -> list[Fraction]:
    """Taylor's series of e^x, to an error of 2^-bits for |x| up to a small bound."""
    return _cut((Fraction(1, math.factorial(k)) for k in count()), most, bits)


def log_series(most: float, bits: int) -> list[Fraction]:
    """The same for log(1 + x)/x."""
    return _cut((Fraction((-1) ** k, k + 1) for k in count()), most, bits)


@cache
def erfc_series(most: float, bits: int) -> list[Fraction]:
    """The same for `_erfc_shape`, from its Chebyshev series on [-1, 1]."""
    with gmpy2.context(precision=300):
        series = chebyshev_series(_erfc_shape, -1, 1, _FITTED_TERMS)
        length = next(n for n in count() if sum(map(abs, series[n:])) < 0.5 ** (bits + 1))
        return in_powers(series[:length], -1, 1)


def _erfc_shape(t: mpfr) -> mpfr:
    """(2x + 1) exp(x^2) erfc(x), where t = (x - ERFC_CENTRE)/(x + ERFC_CENTRE)."""
    x = ERFC_CENTRE * (1 + t) / (1 - t)
    if x < 100:
        return gmpy2.erfc(x) * gmpy2.exp(x * x) * (2 * x + 1)
    # The asymptotic series, where the factors would leave MPFR's range.
    terms = (gmpy2.double_fac(max(2 * k - 1, 0)) / (-2 * x * x) ** k for k in range(40))
    return sum(terms) * (2 + 1 / x) / gmpy2.sqrt(gmpy2.const_pi())


def _cut(series: Iterable[Fraction], most: float, bits: int) -> list[Fraction]:
    """A series whose terms fall by half or more, up to where the rest is below 2^-bits."""
    kept = takewhile(
        lambda term: abs(term[1]) * most ** term[0] > 0.5 ** (bits + 1), enumerate(series)
    )
    return [c for _, c in kept]
