"""Sums over the rows, written in statistics that no parameter enters, or not a given one."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement

import sympy
from sympy import Expr, Symbol

from derive.model.isolating import ORDERS
from derive.notation.editing import fresh_name
from derive.theory.likelihood.writer import LikelihoodWriter


class NotSeparable(Exception):
    """The data cannot be separated from the parameters."""


@dataclass(frozen=True)
class Statistic:
    """`symbol` is `scale` times the sum of `term`. Unless it `is_named`, it is written as that."""

    symbol: Symbol
    term: Expr
    scale: Expr
    is_named: bool


class Statistics:
    """The statistics that some sums need, which are named as they are met."""

    def __init__(self, w: LikelihoodWriter, thetas: Collection[Expr], uses_means: bool) -> None:
        self.w, self.thetas, self._uses_means = w, thetas, uses_means
        self.columns = {*w.row.predictors.columns, *w.compound}
        self.found: dict[Expr, Statistic] = {}

    def summed(self, term: Expr) -> Expr:
        """The sum of a formula over the rows. Raises `NotSeparable`."""
        if term.is_Add:
            pieces = sorted(sympy.ordered(term.args), key=lambda x: not x.has(*self.thetas))
            return sympy.Add(*map(self.summed, pieces))
        columns = [*sympy.ordered(term.free_symbols & self.columns)]
        if not columns:
            return self.w.n * term
        if self._uses_means and term.is_polynomial(*columns):
            degree = sympy.Poly(term, *columns).total_degree()
            if (degree == 2 and not self._is_even) or (degree == 1 and len(self.columns) == 1):
                return self._by_moments(term, columns)
        coefficient, part = term.as_independent(*columns, as_Add=False)
        if not part.has(*self.thetas):
            return coefficient * self._plain(part)
        opened = sympy.expand(part.replace(self._is_power_of_product, _apart), log=False)
        if opened == part:
            raise NotSeparable
        return sympy.Add(
            *(self.summed(coefficient * piece) for piece in sympy.Add.make_args(opened))
        )

    @cached_property
    def _is_even(self) -> bool:
        """Is there one column, and no odd power in the log-density? Its square is not centred."""
        row = self.w.row
        powers = [x for x in sympy.Add.make_args(row.log_density) if x.is_polynomial(row.y)]
        return self.columns == {row.y} and all(x == x.xreplace({row.y: -row.y}) for x in powers)

    def _is_power_of_product(self, x: Expr) -> bool:
        return x.is_Pow and x.base.is_Mul and all(map(self.w.row.facts.is_positive, x.base.args))

    def _by_moments(self, term: Expr, columns: list[Symbol]) -> Expr:
        """The sum of a quadratic, from the means and the centred sums of squares and products."""
        n = self.w.n
        means = {x: self._named(x, f"{x}bar", 1 / n) for x in columns}
        total = n * term.xreplace(means)
        for u, v in combinations_with_replacement(columns, 2):
            if curvature := term.diff(u, v) / (2 if u == v else 1):
                product = (u - means[u]) * (v - means[v])
                total += curvature * self._named(product, f"S_{u}{v}", sympy.S.One)
        return total

    def _plain(self, term: Expr) -> Expr:
        n = self.w.n
        if self.w.has_stand_ins and self._uses_means:
            if term == self.w.row.y**2:
                return self._named(term, fresh_name(self.w.taken, "T", "SQ"), sympy.S.One)
            used = {*self.w.taken, *(x.symbol.name[0] for x in self.found.values())}
            letter = fresh_name(used, "t", "jsuvw")
            return n * self._named(term, f"{letter}bar", 1 / n)
        if term.is_Symbol:
            return self._named(term, f"S_{term}", sympy.S.One)
        if term not in self.found:
            self.found[term] = Statistic(self._fresh("T_"), term, sympy.S.One, False)
        return self.found[term].symbol / self.found[term].scale

    def _named(self, term: Expr, name: str, scale: Expr) -> Expr:
        if term not in self.found:
            self.found[term] = Statistic(self._fresh(name), term, scale, True)
        return self.found[term].symbol * scale / self.found[term].scale

    def _fresh(self, wanted: str) -> Symbol:
        taken = {*self.w.taken, *(x.symbol.name for x in self.found.values())}
        return Symbol(fresh_name(taken, wanted, ""))

    def definition(self, statistic: Statistic) -> Expr:
        """What a statistic is, in the data and the earlier statistics."""
        return statistic.scale * self.w.total(statistic.term)

    def in_data(self, expr: Expr) -> Expr:
        """With each statistic written out as a sum over the data."""
        for statistic in reversed(self.found.values()):
            expr = expr.xreplace({statistic.symbol: self.definition(statistic)})
        return expr

    def introduce(self) -> None:
        """Give the statistics their meanings in the model."""
        w = self.w
        for each in self.found.values():
            w.taken.add(each.symbol.name)
            w.model.invented[each.symbol.name] = ""
            if not each.is_named:
                w.meanings[each.symbol] = self.definition(each)
            elif w.has_stand_ins:
                w.model.state(sympy.Eq(each.symbol, self.definition(each), evaluate=False))
                w.model.stand_ins.add(each.symbol.name)
            else:
                w.model.define(each.symbol.name, self.definition(each))

    def always_meet(self, bound: sympy.Rel) -> bool:
        """Does a bound hold of every sample, if equality is allowed?

        One that is linear in the statistics is the mean of the same bound on each row.
        """
        terms = {x.symbol: self.w.n * x.scale * x.term for x in self.found.values()}
        if not isinstance(bound, ORDERS):
            return isinstance(bound, sympy.Ne)
        gap = (bound.gts - bound.lts).as_poly(*terms)
        facts = self.w.row.facts.assuming(self.w.n >= 1)
        return bool(gap and gap.is_linear) and facts.is_nonnegative(gap.as_expr().xreplace(terms))

    @property
    def nonnegative(self) -> set[Symbol]:
        """The statistics whose terms are not negative."""
        return {x.symbol for x in self.found.values() if self.w.row.facts.is_nonnegative(x.term)}


def _apart(power: Expr) -> Expr:
    """(t/s)^k as t^k*s^-k."""
    factors = (x.as_base_exp() for x in power.base.args)
    return sympy.Mul(*(base ** (exponent * power.exp) for base, exponent in factors))
