"""Systems of linear equations whose coefficients are formulas."""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

from sympy import Expr, Symbol

from derive.proof.algebra.polynomials import Row, back_substitute, echelon
from derive.proof.algebra.rational import Field


class LinearSolution(NamedTuple):
    """Wherever `minor` is not 0, the equations say just that `values` hold and `leftover` is 0.

    An unknown that has no value is free, and the values of the others may mention it.
    """

    values: dict[Symbol, Expr]
    minor: Expr
    leftover: list[Expr]


def solve_system(gaps: Sequence[Expr], unknowns: Sequence[Symbol]) -> LinearSolution | None:
    """Make each gap 0 by Gaussian elimination. None if one is not linear in the unknowns."""
    field = Field.of(*gaps)
    rows = [row for gap in gaps if (row := _row(gap, unknowns, field))]
    if len(rows) < len(gaps):
        return None
    pivots, rest = echelon(rows) if rows else ([], [])
    one = field.constant(1)
    solution = back_substitute(pivots, [*map(field, unknowns), one])
    values = {unknowns[j]: solution[j].factored() for j, _ in pivots}
    minor = prod((row[j] for j, row in pivots), start=one)
    return LinearSolution(values, minor.factored(), [row[-1].expr() for row in rest if row[-1]])


def _row(gap: Expr, unknowns: Sequence[Symbol], field: Field) -> Row | None:
    """The coefficient of each unknown, and then the constant."""
    f, zero, present = field(gap), field.constant(0), gap.free_symbols & {*unknowns}
    slopes = {x: f.derivative(x) for x in present}
    constant = f - sum((slope * field(x) for x, slope in slopes.items()), zero)
    atoms = (atom for part in (*slopes.values(), constant) for atom in part.atoms())
    if any(atom.free_symbols & present for atom in atoms):
        return None
    return [*(slopes.get(x, zero) for x in unknowns), constant]
