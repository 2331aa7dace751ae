"""Deciding that a combination of finite sums and terms is zero on a region.

Three rules do it: take a thin region one hyperplane at a time; telescope a sum; and induct,
by showing that the combination satisfies a recurrence and starts at zero. The recurrence is
chosen to remove the hardest part, so a sum equals a sum when they share one.
"""

from dataclasses import dataclass, field

from flint import fmpq_mpoly
from sympy import Expr

from derive.proof import budget
from derive.proof.algebra.affine import Affine, Polyhedron, sort_key, variable
from derive.proof.kernel.sums import questions
from derive.proof.kernel.sums.algebra.poles import is_null, poles, zero_hyperplanes
from derive.proof.kernel.sums.algebra.terms import INDEX, HyperTerm, TermAlgebra, Unsuitable
from derive.proof.kernel.sums.finite.telescoping import merged, telescoped

THIN = 6
MAX_CASES = 600


@dataclass
class Recurrence:
    """The sum of coefficients[j] * D(n + j) is zero; D is zero on each of the `starts`."""

    n: Expr
    coefficients: list[fmpq_mpoly]
    starts: list[Affine]

    @property
    def order(self) -> int:
        """How many earlier values determine the next."""
        return len(self.coefficients) - 1


@dataclass
class RecurrenceProof:
    """One attempt at a proof, which keeps the recurrences and certificates that it used."""

    algebra: TermAlgebra
    notes: list[Recurrence | HyperTerm] = field(default_factory=list)
    cases: int = 0

    def vanishes(self, terms: list[HyperTerm], region: Polyhedron, removed: tuple = ()) -> bool:
        """Whether the terms are finite and add up to zero at every point of the region."""
        parts = region.cases(lambda part: self._vanishes(terms, part, removed))
        return all(shown for _, shown in parts)

    def _vanishes(self, terms: list[HyperTerm], region: Polyhedron, removed: tuple) -> bool:
        self.cases += 1
        if self.cases > MAX_CASES:
            raise budget.TooLarge("The induction has too many cases.")
        if region.is_empty():
            return True
        if not self._are_finite(terms, region):
            return False
        if slices := _slices(terms, region):
            return all(self._vanishes_on(plane, terms, region) for plane in slices)
        terms = self.reduced(terms, region)
        return not terms or self._by_induction(terms, region, removed)

    def _are_finite(self, terms: list[HyperTerm], region: Polyhedron) -> bool:
        return not any(
            poles(self.algebra, term, region)
            or (term.span and not region.implies(term.span[1] - term.span[0] + 1))
            for term in terms
        )

    def reduced(self, terms: list[HyperTerm], region: Polyhedron) -> list[HyperTerm]:
        """Finite terms with the same total, in which no sum telescopes."""
        tried: list[HyperTerm] = []
        while True:
            terms = merged(self.algebra, terms, region)
            if not self._are_finite(terms, region):
                raise Unsuitable
            terms = [term for term in terms if not is_null(self.algebra, term, region)]
            sums = [term for term in terms if term.span and term not in tried]
            if not sums:
                return terms
            tried.append(hardest := max(sums, key=lambda term: term.weight))
            if found := telescoped(self.algebra, hardest, region):
                terms = [term for term in terms if term is not hardest] + found[0]
                self.notes.append(found[1])

    def _vanishes_on(self, plane: Affine, terms: list[HyperTerm], region: Polyhedron) -> bool:
        """Whether they vanish where `plane = 0`."""
        if not region.meets(plane):
            return True
        if not (root := plane.root()):
            return False
        symbol, value = root
        outer, self.notes = self.notes, []
        shown = self.vanishes(self.algebra.at(terms, symbol, value), region.at(symbol, value))
        self.notes = outer
        return shown

    def _by_induction(self, terms: list[HyperTerm], region: Polyhedron, removed: tuple) -> bool:
        hardest = max(terms, key=lambda term: (term.span is not None, term.weight))
        shape = hardest.kernel, hardest.span and tuple(end.slopes for end in hardest.span)
        found = None if shape in removed else find_recurrence(self.algebra, hardest, region)
        if found is None:
            return False
        if not all(self._vanishes_on(start, terms, region) for start in found.starts):
            return False
        if hardest.span:
            self.notes.append(found)
        step, domain = applied(self.algebra, found, terms, region)
        return self.vanishes(step, domain, (*removed, shape))


def find_recurrence(
    algebra: TermAlgebra, term: HyperTerm, region: Polyhedron, highest_order: int = 4
) -> Recurrence | None:
    """A recurrence of least order that removes the term, in a variable that is bounded below."""
    limits = set().union(*(end.variables for end in term.span or ()))
    candidates = [n for n in region.variables if any(wall.slope(n) > 0 for wall in region.walls)]
    candidates.sort(key=lambda n: (n not in limits, not term.span or term.span[1].slope(n) <= 0))
    for length in range(1, highest_order + 1):
        for n in candidates:
            try:
                coefficients = questions.recurrence(algebra, term, n, length)
                if coefficients and _is_recurrence(algebra, coefficients):
                    return Recurrence(n, coefficients, _starts(algebra, coefficients, n, region))
            except Unsuitable:
                continue
    return None


def _is_recurrence(algebra: TermAlgebra, coefficients: list[fmpq_mpoly]) -> bool:
    """Whether the coefficients can be taken inside a sum, and the leading one is not zero."""
    atoms = (x for c in coefficients for x in algebra.field.fraction(c).atoms())
    return not (any(x.has(INDEX) for x in atoms) or algebra.reduced(coefficients[-1]).is_zero())


def _starts(
    algebra: TermAlgebra, coefficients: list[fmpq_mpoly], n: Expr, region: Polyhedron
) -> list[Affine]:
    """Hyperplanes off which the recurrence gives each value from earlier ones in the region."""
    length = len(coefficients) - 1
    walls = sorted(region.walls, key=lambda wall: sort_key(wall.expr()))
    edges = [wall - i for wall in walls for i in range(int(wall.slope(n)) * length)]
    zeros = zero_hyperplanes(algebra, coefficients[-1], _steps_from(region, n, length))
    return edges + [plane.at(n, variable(n) - length) for plane in zeros]


def _steps_from(region: Polyhedron, n: Expr, length: int) -> Polyhedron:
    return region.where(*region.at(n, variable(n) + length).walls)


def applied(
    algebra: TermAlgebra, found: Recurrence, terms: list[HyperTerm], region: Polyhedron
) -> tuple[list[HyperTerm], Polyhedron]:
    """The left side of the recurrence for these terms, and the region where it makes sense."""
    step = [
        term.times(algebra.field.fraction(coefficient))
        for j, coefficient in enumerate(found.coefficients)
        for term in algebra.shifted(terms, found.n, j)
    ]
    return algebra.collect(step), _steps_from(region, found.n, found.order)


def _slices(terms: list[HyperTerm], region: Polyhedron) -> list[Affine]:
    """A few parallel hyperplanes that cover the region, if its width is at most THIN."""
    walls = sorted(region.walls, key=lambda wall: sort_key(wall.expr()))
    lengths = [term.span[1] - term.span[0] for term in terms if term.span]
    for form in walls + lengths:
        if form.slopes:
            low, high = region.bounds(form)
            if high - low <= THIN:
                return [form - level for level in range(int(low), int(high) + 1)]
    return []
