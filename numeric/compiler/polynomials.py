"""Polynomials fitted to smooth functions, to whatever precision an arithmetic has."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import Any, TypeVar

import gmpy2
from gmpy2 import mpfr

from numeric.compiler.double_double.doubled import Doubled
from numeric.compiler.ir import Value

Real = TypeVar("Real", Value, Doubled)


def precisely(compute: Callable[[], Any]) -> Fraction:
    """A constant, from MPFR."""
    with gmpy2.context(precision=256):
        return _fraction(compute())


@dataclass(frozen=True)
class Fitted:
    """A function on an interval. `weight` is how much of its error reaches the final result."""

    function: Callable[[Any], Any]
    start: float
    end: float
    weight: float = 1.0

    def __call__(self, x: Real) -> Real:
        coefficients: list[Any] = _coefficients(self, x.precision + 2)
        if isinstance(x, Value):
            return (horner if x.code.is_staged else estrin)(x, coefficients)
        # Terms that are small enough need no more than a double.
        radius = max(abs(self.start), abs(self.end))
        sizes = [abs(c) * radius**i * self.weight for i, c in enumerate(coefficients)]
        split: int = 1 + max(i for i, size in enumerate(sizes) if size > 2.0 ** (50 - x.precision))
        return estrin(x, [*coefficients[:split], estrin(x.head, coefficients[split:])])


def estrin(x: Real, coefficients: Sequence[Any]) -> Real:
    """c0 + c1 x + ..., in pairs by Estrin's scheme, so that few steps wait on one another."""
    if len(coefficients) < 2:
        return x.lift(coefficients[0])
    pairs: list[Any] = [x.fma(b, a) for a, b in zip(coefficients[::2], coefficients[1::2])]
    return estrin(x * x, [*pairs, *coefficients[2 * len(pairs) :]])


def horner(x: Value, coefficients: Sequence[Any]) -> Value:
    """The same by Horner's rule in x^2, for the even and odd terms: fewer steps, longer chains."""
    square = x * x
    sums = [x.lift(c) for c in coefficients[:-3:-1]]
    for c in coefficients[-3::-1]:
        sums = [sums[1], sums[0].fma(square, c)]
    return sums[0].fma(x, sums[1])


@cache
def _coefficients(fitted: Fitted, bits: int) -> list[Fraction]:
    """The Chebyshev series, cut where its terms fall below 2^-bits, in powers of x."""
    with gmpy2.context(precision=2 * bits + 16):
        series = chebyshev_series(fitted.function, fitted.start, fitted.end, 2 * (bits // 4 + 1))
        length = 1 + max(i for i, c in enumerate(series) if abs(c) * fitted.weight > 2.0**-bits)
        return in_powers(series[:length], fitted.start, fitted.end)


def chebyshev_series(function: Callable[[Any], Any], start: float, end: float, n: int) -> list[Any]:
    """The series of the interpolant at n Chebyshev points, at MPFR's present precision."""
    middle, half = (mpfr(end) + start) / 2, (mpfr(end) - start) / 2
    cosines = [gmpy2.cos(gmpy2.const_pi() * i / (2 * n)) for i in range(4 * n)]
    samples = {j: function(middle + half * cosines[j]) for j in range(1, 2 * n, 2)}
    return [
        sum(y * cosines[i * j % (4 * n)] for j, y in samples.items()) * (2 if i else 1) / n
        for i in range(n)
    ]


def in_powers(series: Sequence[Any], start: float, end: float) -> list[Fraction]:
    """A Chebyshev series on an interval, as the coefficients of 1, x, x^2 and so on."""
    middle, half = (mpfr(end) + start) / 2, (mpfr(end) - start) / 2
    powers = before = [mpfr(0)] * len(series)
    chebyshev = [mpfr(1), *powers[1:]]
    for i, c in enumerate(series):
        powers = [p + c * t for p, t in zip(powers, chebyshev)]
        times_x = [(up - middle * t) / half for up, t in zip([0, *chebyshev], chebyshev)]
        before, chebyshev = chebyshev, [(2 if i else 1) * t - b for t, b in zip(times_x, before)]
    return [_fraction(p) for p in powers]


def _fraction(x: Any) -> Fraction:
    return Fraction(*map(int, x.as_integer_ratio()))
