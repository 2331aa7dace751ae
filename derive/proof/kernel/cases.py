"""Ways to split the allowed points into cases. Each list of cases covers them all."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import lcm

import sympy
from sympy import Expr, Symbol
from sympy.logic.boolalg import Boolean

from derive.proof.algebra.rational import Field, RationalFunction
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.normal import NormalForm
from numeric import held

MAX_VALUES = 128


@dataclass(frozen=True)
class Case:
    """Some of the allowed points, perhaps in terms of new symbols."""

    relations: tuple[Boolean, ...]
    integers: tuple[Symbol, ...] = ()

    def restrict(self, facts: Assumptions) -> Assumptions:
        """The facts in this case."""
        return facts.assuming(*self.relations, integers=self.integers)


def zero_or_not(expr: Expr) -> list[Case]:
    """The two cases of an expression that a method needed to be non-zero."""
    return [Case((relation(expr, 0, evaluate=False),)) for relation in (sympy.Eq, sympy.Ne)]


def best_split(form: NormalForm, value: RationalFunction) -> list[Case] | None:
    """The split most likely to make a normal form vanish."""
    return next(_splits(form, value), None)


def _splits(form: NormalForm, value: RationalFunction) -> Iterator[list[Case]]:
    facts, expr = form.facts, value.expr()
    symbols = list(sympy.ordered(s for s in expr.free_symbols if s.is_Symbol))
    for symbol in symbols:
        low, high = facts.bounds(symbol)
        if low == high:
            yield [Case((sympy.Eq(symbol, low, evaluate=False),))]
    for question in sorted(form.questions, key=lambda cases: _size(cases[0])):
        if question[0].free_symbols & expr.free_symbols and not any(map(facts.implies, question)):
            yield [Case((relation,)) for relation in question]
    floors = _free_parts(expr, held.floor)
    for atom in floors:
        yield from _by_value_of_floor(atom, facts)
    periodic = [atom.args[0] for atom in floors]
    periodic += [
        p.exp / 2 for p in _free_parts(expr, sympy.Pow) if p.base == -1 and facts.is_integer(p.exp)
    ]
    periodic += [f.args[0] / 2 for f in _free_parts(expr, held.factorial2)]
    for argument in periodic:
        yield from _by_period(argument, facts, expr)
    if not all(atom.is_Symbol for atom in value.atoms()) or len(symbols) <= 2:
        for symbol in filter(facts.integers.__contains__, symbols):
            yield from _by_value(symbol, facts)


def _free_parts(expr: Expr, kind: type) -> list[Expr]:
    """The parts of a kind that involve no bound variable."""
    bound = expr.atoms(Symbol) - expr.free_symbols
    return [part for part in sympy.ordered(expr.atoms(kind)) if not part.free_symbols & bound]


def _size(expr: sympy.Basic) -> int:
    return sum(1 for _ in sympy.preorder_traversal(expr))


def _by_value(symbol: Symbol, facts: Assumptions) -> Iterator[list[Case]]:
    low, high = facts.bounds(symbol)
    if high - low < MAX_VALUES:
        values = range(held.ceiling(low), held.floor(high) + 1)
        yield [Case((sympy.Eq(symbol, value, evaluate=False),)) for value in values]


def _by_value_of_floor(atom: Expr, facts: Assumptions) -> Iterator[list[Case]]:
    """The argument of a floor that has few values lies between two integers."""
    x = atom.args[0]
    if x.has(held.floor) or not facts.is_real(x):
        return
    low, high = facts.bounds(x)
    if not high - low < MAX_VALUES and facts.is_nonnegative(4 - x**2):
        low, high = -2, 2
    if high - low < MAX_VALUES and not (
        x.is_polynomial() and sympy.Poly(x).total_degree() > 1 and x.free_symbols <= facts.integers
    ):
        values = range(held.floor(low), held.floor(high) + 1)
        if len(values) > 1:
            yield [
                Case((sympy.Le(v, x, evaluate=False), sympy.Lt(x, v + 1, evaluate=False)))
                for v in values
            ]


def _by_period(argument: Expr, facts: Assumptions, expr: Expr) -> Iterator[list[Case]]:
    """Write a symbol as period * q + r, where a period moves the argument by an integer."""
    field = Field.of(argument)
    value = field(argument)
    for symbol in (atom for atom in field.atoms if atom.is_Symbol):
        whole, period = symbol in facts.integers, _period(value, symbol, facts)
        if period is None or (whole and period == 1):
            continue
        low, high = facts.bounds(symbol)
        if (
            facts.is_nonnegative(4 * period**2 - symbol**2)
            if period.free_symbols
            else high - low <= period
        ):
            continue
        quotient, remainder = facts.fresh("q", expr), facts.fresh("r", expr)
        relations = (
            sympy.Eq(symbol, period * quotient + remainder),
            remainder >= 0,
            remainder < period,
        )
        yield [Case(relations, (quotient, remainder) if whole else (quotient,))]


def _period(value: RationalFunction, symbol: Symbol, facts: Assumptions) -> Expr | None:
    slope, whole = value.derivative(symbol), symbol in facts.integers
    if not slope or not value.is_polynomial(symbol):
        return None
    if value.denominator.is_one() and (whole or slope.number() is not None):
        moving = value - value.substitute(symbol, 0)
        return sympy.Integer(lcm(*(int(c.q) for c in moving.numerator.coeffs())))
    for period in ((1 / slope).expr(), (-1 / slope).expr()):
        if (
            not period.has(symbol)
            and period.is_polynomial()
            and facts.is_positive(period)
            and (facts.is_integer(period) or not whole)
        ):
            return period
    return None
