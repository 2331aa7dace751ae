"""Fourier-Motzkin elimination. In a polynomial, each monomial counts as an unknown of its own."""

from collections.abc import Collection, Iterable
from fractions import Fraction
from math import floor, gcd

from flint import fmpq_mpoly

from derive.proof.algebra.multivariate import content

Signs = frozenset[int]
Constraint = tuple[fmpq_mpoly, Signs]  # the polynomial has one of these signs

# The row a: (c, weak) says that a.x + c >= 0 if weak, else that a.x + c > 0. Less is stronger.
Bound = tuple[Fraction | int, bool]
Rows = dict[tuple[int, ...], Bound]

MAX_ROWS = 300


def inequalities(constraints: Iterable[Constraint]) -> list[tuple[fmpq_mpoly, bool]]:
    """Polynomials that the constraints make positive, each with whether it may also be zero."""
    return [
        (p * side, 0 in signs) for p, signs in constraints for side in (1, -1) if -side not in signs
    ]


class Contradiction(Exception):
    """The inequalities have no solution."""


class Inequalities:
    """Linear inequalities in some unknowns; `whole` says which of them are integers."""

    def __init__(self, whole: list[bool]) -> None:
        self.whole = whole
        self.rows: Rows = {}

    def add(self, row: list[int], constant: Fraction | int, weak: bool = True) -> None:
        """Require row.x + constant >= 0, or > 0. Among integers, the constant is rounded down."""
        common = gcd(*row)
        if common == 0:
            if (constant, weak) < (0, True):
                raise Contradiction
            return
        if common > 1:
            row, constant = [a // common for a in row], Fraction(constant, common)
        if all(whole for a, whole in zip(row, self.whole) if a):
            constant, weak = floor(constant) - (not weak and constant == floor(constant)), True
        key = tuple(row)
        self.rows[key] = min(self.rows.get(key, (constant, weak)), (constant, weak))

    def eliminate(self, columns: set[int]) -> None:
        """Project the columns away. Past the size budget rows are lost, which only weakens."""
        while columns and self.rows:
            column = min(columns, key=self._cost)
            columns.remove(column)
            rows = self.rows.items()
            self.rows = {row: bound for row, bound in rows if not row[column]}
            uppers = [(row, bound) for row, bound in rows if row[column] < 0]
            for low, (c, weak) in rows:
                if low[column] > 0 and len(self.rows) < MAX_ROWS:
                    for high, (d, also_weak) in uppers:
                        s, t = -high[column], low[column]
                        row = [s * a + t * b for a, b in zip(low, high)]
                        self.add(row, s * c + t * d, weak and also_weak)

    def _cost(self, column: int) -> tuple[bool, int]:
        # Real unknowns go first, so that the rows among integers can be rounded.
        entries = [row[column] for row in self.rows]
        return self.whole[column], sum(a > 0 for a in entries) * sum(a < 0 for a in entries)


class _System(Inequalities):
    """Sign constraints on polynomials, as inequalities in their monomials."""

    def __init__(self, constraints: Iterable[Constraint], integers: Collection[int]) -> None:
        tables = [((p / content(p)).to_dict(), weak) for p, weak in inequalities(constraints)]
        self.monomials = list({m: None for table, _ in tables for m in table if any(m)})
        super().__init__([all(i in integers for i, e in enumerate(m) if e) for m in self.monomials])
        for table, weak in tables:
            constant = sum(int(c) for m, c in table.items() if not any(m))
            self.add([int(table.get(m, 0)) for m in self.monomials], constant, weak)
        for square in self.monomials:
            if not any(e % 2 for e in square):
                self.add([int(m == square) for m in self.monomials], 0)


def is_infeasible(constraints: Iterable[Constraint], integers: Collection[int] = ()) -> bool:
    """Whether a linear combination of the constraints, rounded among integers, is absurd."""
    try:
        system = _System(constraints, integers)
        system.eliminate(set(range(len(system.monomials))))
    except Contradiction:
        return True
    return False


def extent(
    variable: fmpq_mpoly, constraints: Iterable[Constraint], integers: Collection[int]
) -> tuple[Fraction | int | None, Fraction | int | None]:
    """A lower and an upper bound on a variable, where the constraints give them."""
    try:
        system = _System(constraints, integers)
        target = variable.monomial(0)
        system.eliminate({i for i, m in enumerate(system.monomials) if m != target})
    except Contradiction:
        return 0, 0
    bounds = {sum(row): constant for row, (constant, _) in system.rows.items()}
    return (-bounds[1] if 1 in bounds else None), bounds.get(-1)
