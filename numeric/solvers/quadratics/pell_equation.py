"""Pell's equation x² − Dy² = 1, and its relatives with another right side."""

from collections.abc import Iterator
from math import isqrt
from numbers import Integral
from typing import NamedTuple, overload

from gmpy2 import mpz

from numeric.errors import NumericError
from numeric.solvers.quadratics.integers import abridged, printable
from numeric.solvers.quadratics.norm_equation import NormEquation
from numeric.solvers.quadratics.real_order import RealOrder


class ChakravalaStep(NamedTuple):
    """A multiplier p, and the triple with x² − Dy² = k to which it leads."""

    p: int
    k: int
    x: int
    y: int


@overload
def pell(D: int) -> tuple[int, int]: ...
@overload
def pell(D: int, N: int) -> tuple[int, int] | None: ...
def pell(D: int, N: int = 1) -> tuple[int, int] | None:
    """The least solution of x² − Dy² = N in positive integers, or None if it has none.

    >>> pell(61)
    (1766319049, 226153980)
    >>> pell(61, -1)
    (29718, 3805)
    """
    D, N = _nonsquare(D), _integer("N", N)
    if N == 1:
        x, y = _least_unit(D)
        return printable(x), printable(y)
    if N == 0 or not (equation := NormEquation(D, N)).classes:
        return None
    positive = [(abs(x), y) for x, y in equation.classes if x and y]
    if not positive or len(positive) < len(equation.classes):
        (p, q), (x, y) = (
            equation.unit,
            min(equation.classes, key=lambda pair: abs(pair[0] * pair[1])),
        )
        positive.append((mpz(p * x + q * D * y), mpz(q * x + p * y)))
    x, y = min(positive)
    return printable(x), printable(y)


def _least_unit(D: int) -> tuple[int, int]:
    """For D ≡ 5 (mod 8), the cycle of (1 + √D)/2 may be a third as long as that of √D."""
    if D % 8 != 5:
        t, y = RealOrder(4 * D).unit
        return t >> 1, y
    order = RealOrder(D)
    t, u, norm = order.fundamental_unit
    if t % 2:  # the units modulo 2 form a group of order 3, so the cube is the first in Z[√D]
        tt = t * t
        t, u = t * (tt - 3 * norm), u * (tt - norm)
    t, u = (t, u) if norm == 1 else order.square((t, u), norm)
    return t >> 1, u >> 1


def chakravala(D: int) -> Iterator[ChakravalaStep]:
    """The steps of the cyclic method, of which the last is the least solution of x² − Dy² = 1.

    Each takes the p > 0 with k | p + (the previous p) that makes |p² − D| least, and the smaller
    of two that tie.
    """
    return _cycle(_nonsquare(D))


def _cycle(D: int) -> Iterator[ChakravalaStep]:
    floor, p, k, x, y = isqrt(D), 0, 1, mpz(1), mpz(0)
    while k != 1 or not y:
        below = floor - (floor + p) % abs(k)
        above = below + abs(k)
        p = below if below > 0 and D - below**2 <= above**2 - D else above
        x, y, k = (p * x + D * y) // abs(k), (p * y + x) // abs(k), (p * p - D) // k
        yield ChakravalaStep(p, k, printable(x), printable(y))


def _integer(name: str, value: object) -> int:
    if not isinstance(value, Integral):
        raise NumericError(f"{name} must be an integer, and {value!r} is not one.")
    return int(value)


def _nonsquare(value: object) -> int:
    D = _integer("D", value)
    if D <= 0:
        raise NumericError(f"Pell's equation needs a positive D, and D is {abridged(D)}.")
    if isqrt(D) ** 2 == D:
        raise NumericError(
            f"Pell's equation needs a D that is not a square, and {abridged(D)} is the square of "
            f"{abridged(isqrt(D))}: then x^2 - D y^2 = 1 has only x = ±1, y = 0."
        )
    return D
