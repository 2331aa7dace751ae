"""The search for a closed form of a hypergeometric sum. Nothing that it finds is trusted."""

from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from math import ceil
from typing import TypeVar

from flint import fmpq
from sympy import Expr

from derive.proof.algebra.affine import MAX_SPLITS, Affine, Polyhedron, Split, variable
from derive.proof.algebra.rational import RationalFunction
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.sums.algebra.poles import poles
from derive.proof.kernel.sums.algebra.reading import TermReader, region_of
from derive.proof.kernel.sums.algebra.terms import INDEX, Gamma, HyperTerm, TermAlgebra, Unsuitable
from derive.proof.kernel.sums.finite.recurrences import (
    Recurrence,
    RecurrenceProof,
    applied,
    find_recurrence,
)
from derive.proof.search.sums.zeilberger import gosper_form, with_ratio

T = TypeVar("T")


def _inside(region: Polyhedron, argument: Callable[[Polyhedron], T]) -> T:
    """The argument's result on the larger side of each split that it asks for."""
    for _ in range(MAX_SPLITS):
        try:
            return argument(region)
        except Split as split:
            low, high = region.bounds(split.form)
            region = region.where(split.form if high >= -low else -split.form - 1)
    raise Unsuitable


class RecurrenceSolver:
    """Solves recurrences formally, for large values. `edges` are where the result may fail."""

    def __init__(self, expr: Expr, facts: Assumptions, integers: set[Expr]) -> None:
        def read(
            region: Polyhedron,
        ) -> tuple[TermReader, tuple[TermAlgebra, list[list[HyperTerm]]]]:
            reader = TermReader(facts, region, integers)
            return reader, reader.terms(expr)

        whole = region_of(facts)
        self.reader, (self.algebra, (self.terms,)) = _inside(whole, read)
        self.facts, self.region = facts, self.reader.region.projected(integers)
        self.edges = [wall + 1 for wall in self.reader.region.walls - whole.walls]

    def closed(self, terms: list[HyperTerm], region: Polyhedron, depth: int = 3) -> list[HyperTerm]:
        """The terms with every sum replaced, but for sums of rational functions."""
        result = []
        for term in self.reduced(terms, region):
            hard = term.span and not term.is_rational
            result += self._solved(term, region, depth) if hard else [term]
        return self.algebra.collect(result)

    def reduced(self, terms: list[HyperTerm], region: Polyhedron) -> list[HyperTerm]:
        """The terms with each sum that telescopes replaced."""

        def reduce(part: Polyhedron) -> list[HyperTerm]:
            for plane in (plane for term in terms for plane in poles(self.algebra, term, part)):
                if not plane.slope(INDEX):
                    part.separates(plane)
            reduced = RecurrenceProof(self.algebra).reduced(terms, part)
            self.edges += [wall + 1 for wall in part.walls - region.walls]
            return reduced

        return _inside(region, reduce)

    def _solved(self, term: HyperTerm, region: Polyhedron, depth: int) -> list[HyperTerm]:
        """S(n) = h(n) * (S(m)/h(m) + the sum over m <= j < n of rest(j)/h(j + 1))."""
        algebra = self.algebra
        found = find_recurrence(algebra, term, region, highest_order=1) if depth else None
        if found is None:
            raise Unsuitable
        n, (a0, a1) = found.n, map(algebra.field.fraction, found.coefficients)
        step, domain = applied(algebra, found, [term], region)
        rest = self.reduced(step, domain)
        if any(other.span and other.kernel == term.kernel for other in rest):
            raise Unsuitable
        start = self._start(found, region)
        first = self.closed(algebra.at([term], n, start), region.at(n, start), depth)
        rest = [other.times(1 / a1) for other in self.closed(rest, domain, depth - 1)]
        if not a0:
            return algebra.shifted(rest, n, -1)
        h = self._homogeneous(-a0 / a1, n)
        if any(other.span for other in rest) or len(h_start := algebra.at([h], n, start)) != 1:
            raise Unsuitable
        rest = algebra.multiplied(rest, algebra.shifted([h], n)[0], -1)
        span = start, variable(n) - 1
        sums = [other.over(span) for other in algebra.at(rest, n, variable(INDEX))]
        total = self.closed(sums, region.where(span[1] - start + 1), depth=0)
        return algebra.multiplied(algebra.multiplied(first, h_start[0], -1) + total, h)

    def _start(self, found: Recurrence, region: Polyhedron) -> Affine:
        """The value of n from which the recurrence never divides by zero."""
        n = found.n
        planes = [plane for plane in found.starts if abs(plane.slope(n)) == 1]
        starts = [variable(n) - plane * plane.slope(n) for plane in planes]
        for start in starts:
            if all(region.implies(start - other) for other in starts):
                self.edges += [variable(n) - other for other in starts if other != start]
                return start
        raise Unsuitable

    def _homogeneous(self, ratio: RationalFunction, n: Expr) -> HyperTerm:
        """A term h with h(n + 1)/h(n) equal to the ratio."""
        algebra = self.algebra
        form = gosper_form(algebra, ratio, n)
        z, gammas = form.z, Counter[Affine]()
        for factors, sign in (form.upper, 1), (form.lower, -1):
            for x in (Affine.of(factor.expr()) for factor in factors if factor.degree(n) == 1):
                power = sign
                if self._is_falling(x, n):
                    x, power, z = -x + 1, -sign, -z
                gammas[x - ceil(x.constant) + 1] += power
        z *= _multiplication_formula(gammas, n)
        parts = [*((Gamma(x), power) for x, power in gammas.items()), *algebra.powers(z, n)]
        h = with_ratio(algebra, algebra.product(algebra.one, parts)[0], ratio, n)
        if h is None:
            raise Unsuitable
        return h

    def _is_falling(self, x: Affine, n: Expr) -> bool:
        """Whether a factor is better seen as a - n than as n - a."""
        others = [slope for symbol, slope in x.slopes if symbol != n]
        if not others or max(others) > 0:
            return False
        gap = (x - x.constant).expr()
        if x.variables <= self.algebra.integers:
            return self.facts.is_nonnegative(-gap)
        return not self.facts.is_nonnegative(gap)


def _multiplication_formula(gammas: Counter[Affine], n: Expr) -> fmpq:
    """Trades gamma(u + 1/m)...gamma(u + (m - 1)/m) for (mu)!/u!; gives the change in the ratio."""
    scale = fmpq(1)
    for m in 4, 3, 2:
        for x in list(gammas):
            u = x - Fraction(1, m)
            counts = [gammas[u + Fraction(j, m)] for j in range(1, m)]
            if not u.constant and u.is_integral and min(counts) * max(counts) > 0:
                count = min(counts, key=abs)
                gammas.subtract({u + Fraction(j, m): count for j in range(1, m)})
                gammas.update({u * m + 1: count, u + 1: -count})
                scale /= fmpq(m) ** int(m * u.slope(n) * count)
    return scale
