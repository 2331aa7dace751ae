"""The information that incompleteness loses, split by what was observed."""

from dataclasses import dataclass
from functools import cached_property, partial

import sympy
from sympy import Expr, ImmutableMatrix

from derive.theory.incomplete.cells import Moments, tidy
from derive.theory.incomplete.method import IncompleteData
from numeric import held


@dataclass(frozen=True)
class LossTerm:
    """A part of E[Var[t | data]], from a class of cells or (with none) from what is never seen."""

    cells: list[Moments]
    variance: ImmutableMatrix


class Loss:
    """Expected information for one observation. `terms` is None if it depends on the design."""

    def __init__(self, method: IncompleteData) -> None:
        self.method = method
        self.complete = method.neat(
            method.transformed(method.complete.variance) / method.seen.probability
        )
        self.facts = self.threshold.cell.facts if self.threshold else method.facts
        self.terms = self._terms() if self._has_design() else None

    @property
    def threshold(self) -> Moments | None:
        """The cell of a censored observation, whose value is the point of censoring."""
        valued = (each for each in self.method.observations if each.cell.values)
        return next((each for each in valued if not each.cell.is_point), None)

    @cached_property
    def is_closed(self) -> bool:
        """Whether every term is free of sums and integrals over the observed value."""
        return not any(each.cell.is_point and each.is_lossy for each in self.method.observations)

    @cached_property
    def hidden(self) -> ImmutableMatrix:
        """E[Var[t | data]], over the outcomes that are seen."""
        zero = 0 * self.method.complete.variance
        return sum((term.variance for term in self.terms or () if term.cells), zero)

    @cached_property
    def fisher(self) -> ImmutableMatrix:
        """The Fisher information: G'(Var[t] - E[Var[t | data]])G."""
        return self.method.transformed(self.method.seen.variance - self.hidden)

    @cached_property
    def inverse(self) -> ImmutableMatrix | None:
        """The inverse of the complete-data information, or None if that is singular."""
        return invert(self.complete, self.method)

    @cached_property
    def shares(self) -> list[ImmutableMatrix]:
        """Each term's part of 1 - I_rel."""
        method, terms = self.method, self.terms or []
        if len(method.statistic) == 1:  # G cancels, and the terms keep the symbols of the model
            scale = method.seen.probability / method.complete.variance[0]
            return [
                term.variance.applyfunc(lambda x: tidy(x * scale, self.facts)) for term in terms
            ]
        return [method.neat(self.inverse * method.transformed(term.variance)) for term in terms]

    @cached_property
    def matrix(self) -> ImmutableMatrix:
        """1 - I_rel."""
        identity = ImmutableMatrix.eye(len(self.method.parameters))
        if self.is_closed:
            return sum(self.shares, 0 * identity)
        return identity - self.inverse * self.fisher

    def over_values(self, term: Expr) -> Expr:
        """The sum or integral over the values that can be seen."""
        method = self.method
        assert method.ranged
        binder = held.Sum if method.ranged.integer else held.Integral
        span = method.seen.cell.span or (method.ranged.low, method.ranged.high)
        return binder(term, (*method.observations[0].cell.values, *span)) if term != 0 else term

    def _has_design(self) -> bool:
        """One point of censoring is taken as fixed. How other limits arise is not modelled."""
        cells = [each.cell for each in self.method.observations]
        if self.threshold is None:
            points = sum(cell.is_point for cell in cells)
            return len(cells) == 1 or (self.is_closed and points <= 1)
        shapes = sorted((cell.is_point, len(cell.values)) for cell in cells)
        return shapes == [(False, 1), (True, 1)] and self.is_closed

    def _terms(self) -> list[LossTerm]:
        method, terms = self.method, []
        for group in method.classes:
            if group[0].is_lossy:
                part = sympy.Add(*map(method.probability, group)) * group[0].variance
                finish = (
                    self.over_values if group[0].cell.is_point else partial(tidy, facts=self.facts)
                )
                terms.append(LossTerm(group, part.applyfunc(finish)))
        return [*terms, LossTerm([], method.unseen_variance)] if method.is_truncated else terms


def invert(matrix: ImmutableMatrix, method: IncompleteData) -> ImmutableMatrix | None:
    """The inverse of an information matrix, or None if it is singular."""
    size = matrix.rows
    rows = [[*matrix.row(i), *sympy.eye(size).row(i)] for i in range(size)]
    for i in range(size):
        pivot = method.neat(rows[i][i])
        if pivot == 0:
            return None
        rows[i] = [method.neat(x / pivot) for x in rows[i]]
        for j in set(range(size)) - {i}:
            rows[j] = [method.neat(x - rows[j][i] * y) for x, y in zip(rows[j], rows[i])]
    return ImmutableMatrix([row[size:] for row in rows])


def determinant_of(matrix: ImmutableMatrix) -> Expr:
    """A small determinant, expanded along its first row with nothing multiplied out."""
    if len(matrix) == 1:
        return matrix[0]
    minors = (
        determinant_of(matrix.minor_submatrix(0, j)) if x != 0 else 0
        for j, x in enumerate(matrix[0, :])
    )
    return sympy.Add(*((-1) ** j * matrix[0, j] * minor for j, minor in enumerate(minors)))
