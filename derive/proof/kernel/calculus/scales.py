"""Orders of growth as X -> oo, and sums of them with a bounded remainder.

A monomial is a product of real powers of scales. A scale is X (written 0), log X (1),
log log X (2) and so on, or exp(M) for a monomial M that tends to infinity (written M).
An expansion says: for large X the function is sum(c * m) + sum(O(e)). Every operation
here keeps that statement true, so the order of a remainder is never guessed.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import product

from sympy import Expr, S

from derive.proof import budget
from derive.proof.algebra.rational import cancel
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.normal import simplify

Monomial = frozenset[tuple["int | Monomial", Expr]]
ONE: Monomial = frozenset()
X: Monomial = frozenset({(0, S.One)})
LOG_X: Monomial = frozenset({(1, S.One)})
MAX_TERMS = 200


class NoExpansion(Exception):
    """The behaviour is unknown, or depends on a sign that the assumptions leave open."""


class Imprecise(NoExpansion):
    """The remainder hides what is needed; more terms may show it."""


def times(m: Monomial, n: Monomial) -> Monomial:
    """The product of two monomials."""
    powers = dict(m)
    for scale, exponent in n:
        powers[scale] = cancel(powers[scale] + exponent) if scale in powers else exponent
    return frozenset(item for item in powers.items() if item[1] != 0)


def power(m: Monomial, p: Expr | int) -> Monomial:
    """A real power of a monomial."""
    return frozenset((scale, cancel(exponent * p)) for scale, exponent in m if p != 0)


def log_of(scale: int | Monomial) -> Monomial:
    """The logarithm of a scale."""
    return frozenset({(scale + 1, S.One)}) if isinstance(scale, int) else scale


def exp_of(m: Monomial, c: Expr) -> Monomial:
    """exp(c * m), for a monomial that tends to infinity."""
    (scale, exponent), *others = m
    is_log = not others and isinstance(scale, int) and scale > 0 and exponent == 1
    return frozenset({(scale - 1 if is_log else m, c)})  # type: ignore[operator]


@dataclass(frozen=True)
class Expansion:
    """The sum of coefficient * monomial over `terms`, plus O(monomial) over `errors`."""

    terms: dict[Monomial, Expr] = field(default_factory=dict)
    errors: frozenset[Monomial] = frozenset()

    @property
    def monomials(self) -> list[Monomial]:
        """Monomials whose sum bounds the function."""
        return [*self.terms, *self.errors]

    def scaled(self, c: Expr, m: Monomial = ONE) -> Expansion:
        """The product with c * m."""
        terms = {times(n, m): c * d for n, d in self.terms.items()}
        return Expansion(terms, frozenset(times(e, m) for e in self.errors))


class ExpansionArithmetic:
    """Comparison of monomials, and arithmetic of expansions, under given assumptions."""

    def __init__(self, facts: Assumptions) -> None:
        self.facts = facts
        self._growth: dict[Monomial, frozenset] = {ONE: frozenset({0})}

    def growth(self, m: Monomial) -> frozenset:
        """What the monomial may do: tend to 0 (-1), be 1 (0) or tend to infinity (1)."""
        if m not in self._growth:
            self._growth[m] = self._find_growth(dict(m))
        return self._growth[m]

    def _find_growth(self, powers: dict) -> frozenset:
        top = [s for s in powers if not any(self._outgrows(t, s) for t in powers if t != s)]
        signs = frozenset().union(*(self.facts.signs(powers[s]) for s in top))
        if len(top) > 1:
            return signs if signs in ({1}, {-1}) else frozenset({-1, 0, 1})
        if 0 not in signs:
            return signs
        del powers[top[0]]
        return signs - {0} | self.growth(frozenset(powers.items()))

    def _outgrows(self, s: int | Monomial, t: int | Monomial) -> bool:
        if isinstance(s, int) and isinstance(t, int):
            return s < t
        return self.compare(log_of(s), log_of(t)) == {1}

    def compare(self, m: Monomial, n: Monomial) -> frozenset:
        """The growth of m / n."""
        return self.growth(times(m, power(n, -1)))

    def collect(
        self, terms: Iterable[tuple[Monomial, Expr]], errors: Iterable[Monomial]
    ) -> Expansion:
        """Add like terms, and drop whatever a remainder covers."""
        budget.check()
        largest: list[Monomial] = []
        for error in errors:
            if all(1 in self.compare(error, e) for e in largest):
                largest = [e for e in largest if 1 in self.compare(e, error)] + [error]
        sums: dict[Monomial, Expr] = {}
        for m, c in terms:
            sums[m] = sums[m] + c if m in sums else c
        kept = {m: c for m, c in sums.items() if all(1 in self.compare(m, e) for e in largest)}
        if len(kept) > MAX_TERMS:
            raise NoExpansion
        return Expansion({m: c for m, c in kept.items() if c != 0}, frozenset(largest))

    def add(self, *parts: Expansion) -> Expansion:
        """The sum."""
        terms = (term for f in parts for term in f.terms.items())
        return self.collect(terms, (e for f in parts for e in f.errors))

    def multiply(self, f: Expansion, g: Expansion) -> Expansion:
        """The product."""
        pairs = product(f.terms.items(), g.terms.items())
        errors = [*product(f.errors, g.monomials), *product(f.terms, g.errors)]
        terms = ((times(m, n), c * d) for (m, c), (n, d) in pairs)
        return self.collect(terms, (times(m, n) for m, n in errors))

    def simplified(self, f: Expansion) -> Expansion:
        """The same expansion without the terms whose coefficients cancel."""
        terms = ((m, c if c.is_Atom else simplify(c, self.facts)) for m, c in f.terms.items())
        return Expansion({m: c for m, c in terms if c != 0}, f.errors)

    def leading(self, f: Expansion) -> tuple[Expr, Monomial, Expansion]:
        """c, m and a small h such that f = c * m * (1 + h), with c surely not zero."""
        f = self.simplified(f)
        for m, c in f.terms.items():
            rest = Expansion({n: d for n, d in f.terms.items() if n != m}, f.errors)
            if all(self.compare(n, m) == {-1} for n in rest.monomials):
                if not self.facts.is_nonzero(c):
                    raise NoExpansion
                return c, m, rest.scaled(1 / c, power(m, -1))
        raise Imprecise if f.errors else NoExpansion

    def split(self, f: Expansion) -> tuple[dict[Monomial, Expr], Expr, Expansion]:
        """The terms that tend to infinity, the constant, and the rest, which tends to 0."""
        if any(self.growth(e) != {-1} for e in f.errors):
            raise Imprecise
        terms = self.simplified(f).terms
        constant = terms.pop(ONE, S.Zero)
        large = {m: c for m, c in terms.items() if self.growth(m) == {1}}
        small = {m: c for m, c in terms.items() if self.growth(m) == {-1}}
        if len(large) + len(small) < len(terms):
            raise NoExpansion
        return large, constant, Expansion(small, f.errors)

    def power_series(self, coefficients: list[Expr], h: Expansion) -> Expansion:
        """g(h) for a small h, from the first Taylor coefficients of a g that is analytic at 0."""
        remainder = [power(m, len(coefficients)) for m in h.monomials]
        total = self.collect([(ONE, coefficients[0])], remainder)
        h_power = Expansion({ONE: S.One})
        for c in coefficients[1:]:
            h_power = self.add(self.multiply(h_power, h), Expansion({}, total.errors))
            total = self.add(total, h_power.scaled(c))
        return total
