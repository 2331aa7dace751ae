"""An independent sample of symbolic size: its statistics, and their means."""

from dataclasses import dataclass

import sympy
from sympy import Expr, IndexedBase, Symbol

from derive.model import Continuous, Discrete, Model
from derive.model.samples import mean_of_product
from derive.notation import Expectation
from derive.notation.editing import fresh_name
from numeric import held
from numeric.held import Sum

n, i = sympy.symbols("n i")


@dataclass(frozen=True)
class Statistic:
    """`symbol` is `scale` times the sum of `term` over the sample."""

    symbol: Symbol
    term: Expr
    scale: Expr


class IndependentSample:
    """`n` independent copies of a variable. Statistics are named as they are needed."""

    def __init__(self, model: Model, law: Discrete | Continuous) -> None:
        self.law, self.x, self.taken = law, law.letter, model.names
        self.datum = IndexedBase(self.x.name)[i]
        whole = [f"{self.datum} integer"] * law.integer
        self.facts = model.facts.assuming(*whole, *map(str, law.support(self.datum)))
        self.statistics: dict[Expr, Statistic] = {}

    def at_datum(self, term: Expr) -> Expr:
        return term.subs(self.x, self.datum)

    def total(self, term: Expr) -> Expr:
        return Sum(self.at_datum(term), (i, 1, n))

    def definition(self, statistic: Statistic) -> Expr:
        return statistic.scale * self.total(statistic.term)

    def in_data(self, expr: Expr) -> Expr:
        """With each statistic written out as a sum over the data."""
        for statistic in reversed(self.statistics.values()):
            expr = expr.xreplace({statistic.symbol: self.definition(statistic)})
        return expr

    def in_copies(self, expr: Expr) -> Expr:
        """With each statistic as a sum over the model's independent copies of the variable."""
        polynomial, terms = self._in_sums(expr)
        copy = IndexedBase(self.law.name)[i]
        return polynomial.xreplace(
            {T: Sum(t.subs(self.x, copy), (i, 1, n)) for T, t in terms.items()}
        )

    def summed(self, term: Expr) -> Expr:
        """The sum of a term over the sample, in terms of statistics."""
        x = self.x
        if not term.has(x):
            return n * term
        if term.is_polynomial(x) and sympy.degree(term, x) <= 2:
            mean = self._named(x, f"{x}bar", 1 / n)
            curvature = term.diff(x, 2) / 2
            spread = self._named((x - mean) ** 2, f"S_{x}{x}", sympy.S.One) if curvature else 0
            return n * term.subs(x, mean) + curvature * spread
        coefficient, part = term.as_independent(x, as_Add=False)
        if (opened := sympy.expand(part, log=False)).is_Add:
            return sympy.Add(*(self.summed(coefficient * piece) for piece in opened.args))
        name = fresh_name({s.symbol.name[0] for s in self.statistics.values()} | self.taken, "t")
        return n * coefficient * self._named(part, f"{name}bar", 1 / n)

    def _named(self, term: Expr, name: str, scale: Expr) -> Symbol:
        return self.statistics.setdefault(term, Statistic(Symbol(name), term, scale)).symbol

    def mean(self, expr: Expr) -> Expr | None:
        """The mean of a polynomial in the statistics, in moments of one observation."""
        polynomial, terms = self._in_sums(expr)
        if not polynomial.is_polynomial(*terms):
            return None
        total = sympy.S.Zero
        for powers, coefficient in sympy.Poly(polynomial, *terms).terms():
            factors = [t for t, power in zip(terms.values(), powers) for _ in range(power)]
            total += coefficient * mean_of_product(factors, n, self._moment)
        moments = total.atoms(Expectation)
        return sympy.collect(sympy.expand(total), list(sympy.ordered(moments)), sympy.factor)

    def mean_reciprocal(self, expr: Expr) -> Expr | None:
        """The mean of c/T for a sum T of positive terms, from 1/T = ∫ exp(-uT) du."""
        ratio, terms = self._in_sums(expr)
        u = Symbol(fresh_name(self.taken, "u"))
        for T, term in terms.items():
            if not (c := sympy.cancel(ratio * T)).has(*terms):
                if not self.facts.is_positive(self.at_datum(term)):
                    return None
                return c * held.Integral(self._moment(sympy.exp(-u * term)) ** n, (u, 0, sympy.oo))
        return None

    def _in_sums(self, expr: Expr) -> tuple[Expr, dict[Symbol, Expr]]:
        """The expression in plain sums T of one term each, and the term of each T."""
        sums: dict[Expr, Symbol] = {}
        for statistic in reversed(self.statistics.values()):
            pieces = sympy.Add.make_args(sympy.expand(statistic.term, log=False))
            split = [piece.as_independent(self.x, as_Add=False) for piece in pieces]
            total = sum(c * (sums.setdefault(t, sympy.Dummy()) if t != 1 else n) for c, t in split)
            expr = expr.xreplace({statistic.symbol: statistic.scale * total})
        return expr, {T: term for term, T in sums.items()}

    def _moment(self, term: Expr) -> Expr:
        return Expectation(term.subs(self.x, Symbol(self.law.name)))
