"""Functions given by cases, rounding, and the parts of a complex number."""

import sympy
from sympy import Expr, I, S

from derive.proof.algebra.sign_sets import NONNEGATIVE, POSITIVE, SIGNS, ZERO, Signed
from derive.proof.functions.record import (
    Branch,
    Facts,
    Function,
    always,
    on_integers,
    on_reals,
    real,
    sign_of_argument,
    where,
)
from numeric.held import Abs, Piecewise, floor, log


def _step(x: Expr, below: int, at_zero: Expr) -> list[Branch]:
    return [(S.One, [(x, ">", 0)]), (S(below), [(x, "<", 0)]), (at_zero, [(x, "==", 0)])]


def _extreme(name: str, sign: str) -> Function:
    return Function(
        name,
        (),
        requires=on_reals,
        signs=real,
        bounds=lambda facts, y, *args: [Signed(y - x, SIGNS[sign]) for x in args],
        is_integer=on_integers,
        branches=lambda *args: [(x, [(x, sign, y) for y in args if y != x]) for x in args],
        is_eventually_monotone=always,
    )


def _fraction(gap: Expr) -> list[Signed]:
    """The bounds 0 <= gap < 1."""
    return [Signed(gap, NONNEGATIVE), Signed(1 - gap, POSITIVE)]


def _remainder(x: Expr, m: Expr) -> Expr:
    return x - m * floor(x / m)


def _remainder_bounds(facts: Facts, value: Expr, x: Expr, m: Expr) -> list[Signed]:
    bounds = [Signed(value - _remainder(x, m), ZERO)]
    if facts.is_positive(m):
        bounds += [Signed(value, NONNEGATIVE), Signed(m - value, POSITIVE)]
    return bounds


_BY_CASES = [
    Function(
        "Abs",
        complex_signs=lambda facts, z: POSITIVE if facts.is_nonzero(z) else NONNEGATIVE,
        bounds=lambda facts, y, x: [Signed(y - x, NONNEGATIVE), Signed(y + x, NONNEGATIVE)],
        vanishes_with=lambda x: x,
        is_integer=on_integers,
        branches=lambda x: [(x, [(x, ">=", 0)]), (-x, [(x, "<=", 0)])],
        is_eventually_monotone=always,
    ),
    Function(
        "sign",
        signs=sign_of_argument,
        vanishes_with=lambda x: x,
        is_integer=on_reals,
        branches=lambda x: _step(x, -1, S.Zero),
        is_eventually_monotone=always,
    ),
    Function(
        "Heaviside",
        (2,),
        requires=on_reals,
        signs=real,
        branches=lambda x, middle: _step(x, 0, middle),
        definition=where(on_reals, lambda x, h: Piecewise((1, x > 0), (0, x < 0), (h, True))),
        is_readable=True,
        is_eventually_monotone=always,
    ),
    Function(
        "KroneckerDelta",
        (2,),
        complex_signs=real,
        is_integer=always,
        branches=lambda i, j: [(S.One, [(i, "==", j)]), (S.Zero, [(i, "!=", j)])],
        definition=lambda facts, i, j: Piecewise((1, sympy.Eq(i, j)), (0, True)),
        is_readable=True,
    ),
    _extreme("Max", ">="),
    _extreme("Min", "<="),
]

_ROUNDING = [
    Function(
        "floor",
        requires=on_reals,
        signs=real,
        bounds=lambda facts, y, x: _fraction(x - y),
        is_integer=on_reals,
    ),
    Function(
        "ceiling",
        requires=on_reals,
        signs=real,
        bounds=lambda facts, y, x: _fraction(y - x),
        is_integer=on_reals,
        definition=where(on_reals, lambda x: -floor(-x)),
    ),
    Function(
        "frac",
        requires=on_reals,
        signs=real,
        definition=where(on_reals, lambda x: x - floor(x)),
        formula=lambda x: x - floor(x),
    ),
    Function(
        "Mod",
        (2,),
        divisors=lambda x, m: [m],
        requires=on_reals,
        signs=real,
        bounds=_remainder_bounds,
        is_integer=on_integers,
        definition=where(on_reals, _remainder),
        formula=_remainder,
    ),
]

_COMPLEX_PARTS = [
    Function("re", complex_signs=real, bounds=lambda facts, y, x: [Signed(y - x, ZERO)]),
    Function("im", complex_signs=real, bounds=lambda facts, y, x: [Signed(y, ZERO)]),
    Function("conjugate", signs=real, bounds=lambda facts, y, x: [Signed(y - x, ZERO)]),
    Function(
        "arg",
        singular=lambda z: [z],
        complex_signs=real,
        definition=lambda facts, z: I * (log(Abs(z, evaluate=False)) - log(z)),
    ),
]

RECORDS = _BY_CASES + _ROUNDING + _COMPLEX_PARTS
