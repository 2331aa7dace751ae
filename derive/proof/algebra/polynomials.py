"""Division, partial fractions and Gaussian elimination, over a field of rational functions.

A polynomial in x is a `RationalFunction` whose denominator lacks x. The results are identities
in the field, so a caller that gives values to the other atoms must show that they are defined.
"""

from collections.abc import Sequence
from typing import NamedTuple

from sympy import Expr

from derive.proof import budget
from derive.proof.algebra.multivariate import MAX_TERMS
from derive.proof.algebra.rational import RationalFunction

Row = list[RationalFunction]


class PartialFraction(NamedTuple):
    """numerator / factor^order, with an irreducible factor of higher degree than the numerator."""

    numerator: RationalFunction
    factor: RationalFunction
    order: int


def divide(
    a: RationalFunction, b: RationalFunction, x: Expr
) -> tuple[RationalFunction, RationalFunction]:
    """The quotient and remainder of two polynomials in x."""
    quotient, lead = a.field.constant(0), b.coefficients(x)[-1]
    while a and (gap := a.degree(x) - b.degree(x)) >= 0:
        budget.check()
        step = a.coefficients(x)[-1] / lead * a.field(x) ** gap
        quotient, a = quotient + step, a - step * b
    return quotient, a


def partial_fractions(
    f: RationalFunction, x: Expr, max_degree: int
) -> tuple[list[PartialFraction], RationalFunction]:
    """The partial fractions of f at its factors of at most this degree, and the rest of f."""
    fractions = []
    for polynomial, power in f.factors()[1]:
        factor = f.field.fraction(polynomial)
        if 0 < factor.degree(x) <= max_degree:
            for order in range(-power, 0, -1):
                if numerator := _modulo(f * factor**order, factor, x):
                    fractions.append(PartialFraction(numerator, factor, order))
                    f -= numerator / factor**order
    return fractions, f


def _modulo(f: RationalFunction, q: RationalFunction, x: Expr) -> RationalFunction:
    """f modulo the polynomial q, by the extended Euclidean algorithm on its denominator."""
    budget.check()
    if q.degree(x) == 1:
        constant, slope = q.coefficients(x)
        return f.substitute(x, -constant / slope)
    a, b = q, f.field.fraction(f.denominator)
    u, v = f.field.constant(0), f.field.fraction(f.numerator)  # u = a f and v = b f, modulo q
    while b.degree(x) > 0:
        quotient, remainder = divide(a, b, x)
        a, b, u, v = b, remainder, v, u - quotient * v
    return divide(v / b, q, x)[1]


def solve_linear(rows: Sequence[Row], max_terms: int = MAX_TERMS) -> Row | None:
    """A solution w of row[0]*w[0] + ... + row[-1] = 0 for every row; free unknowns are 0.

    There must be a row. Its entries may be rational numbers instead. Raises TooLarge if an entry
    grows past `max_terms`.
    """
    pivots, rest = echelon(rows, max_terms)
    if any(row[-1] for row in rest):
        return None
    zero = rows[0][0] - rows[0][0]
    return back_substitute(pivots, [zero] * (len(rows[0]) - 1) + [zero + 1])


def echelon(
    rows: Sequence[Row], max_terms: int = MAX_TERMS
) -> tuple[list[tuple[int, Row]], list[Row]]:
    """Each pivot's column and row, and the other rows, of which only the last entry is left.

    Pivots come from the earliest rows. Their product is a minor of the matrix, up to its sign.
    """
    rest, pivots = list(rows), []
    for j in range(len(rows[0]) - 1):
        position = next((i for i, row in enumerate(rest) if row[j]), None)
        if position is not None:
            pivot = rest.pop(position)
            pivots.append((j, pivot))
            rest = [_eliminated(row, pivot, j, max_terms) for row in rest]
    return pivots, rest


def back_substitute(pivots: Sequence[tuple[int, Row]], free: Row) -> Row:
    """The unknowns of an echelon form. `free` has a value for each that has no pivot, then 1."""
    solution, zero = list(free), free[-1] - free[-1]
    for j, pivot in reversed(pivots):
        later = zip(pivot[j + 1 :], solution[j + 1 :])
        solution[j] = -sum((a * w for a, w in later if a and w), zero) / pivot[j]
    return solution[:-1]


def _eliminated(row: Row, pivot: Row, j: int, max_terms: int) -> Row:
    if not row[j]:
        return row
    budget.check()
    if any(isinstance(x, RationalFunction) and len(x.numerator) > max_terms for x in row):
        raise budget.TooLarge("A system of linear equations is too large.")
    scale = row[j] / pivot[j]
    return [a - b * scale if b else a for a, b in zip(row, pivot)]
