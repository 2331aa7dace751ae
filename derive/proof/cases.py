"""Ways to split the allowed points into cases. Each list of cases covers them all."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import lcm

import sympy
from sympy import Expr, Symbol
from sympy.logic.boolalg import Boolean

from derive.proof.assumptions import Assumptions
from derive.proof.binders import fresh
from derive.proof.normal import NormalForm
from derive.proof.rational import Field, RationalFunction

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


def splits(form: NormalForm, value: RationalFunction) -> Iterator[list[Case]]:
    """The splits that might make a normal form vanish, the most promising first."""
    facts, expr = form.facts, value.expr()
    floors = [
        f for f in sympy.ordered(expr.atoms(sympy.floor)) if f.free_symbols <= expr.free_symbols
    ]
    for question in form.questions:
        if question[0].free_symbols & expr.free_symbols and not any(map(facts.implies, question)):
            yield [Case((relation,)) for relation in question]
    for atom in floors:
        yield from _by_value_of_floor(atom, facts)
    periodic = [atom.args[0] for atom in floors]
    periodic += [p.exp / 2 for p in sympy.ordered(expr.atoms(sympy.Pow)) if p.base == -1]
    for argument in periodic:
        yield from _by_period(argument, facts, expr)
    if not all(atom.is_Symbol for atom in value.atoms()) or len(value.atoms()) <= 2:
        for symbol in sympy.ordered(expr.free_symbols & facts.integers):
            yield from _by_value(symbol, facts)


def _by_value(symbol: Symbol, facts: Assumptions) -> Iterator[list[Case]]:
    low, high = facts.bounds(symbol)
    if high - low < MAX_VALUES:
        values = range(sympy.ceiling(low), sympy.floor(high) + 1)
        yield [Case((sympy.Eq(symbol, value, evaluate=False),)) for value in values]


def _by_value_of_floor(atom: Expr, facts: Assumptions) -> Iterator[list[Case]]:
    """The argument of a floor that has few values lies between two integers."""
    x = atom.args[0]
    if x.has(sympy.floor) or not facts.is_real(x):
        return
    low, high = facts.bounds(x)
    if not high - low < MAX_VALUES and facts.is_nonnegative(4 - x**2):
        low, high = -2, 2
    if high - low < MAX_VALUES and not (
        x.is_polynomial() and sympy.Poly(x).total_degree() > 1 and x.free_symbols <= facts.integers
    ):
        values = range(sympy.floor(low), sympy.floor(high) + 1)
        if len(values) > 1:
            yield [
                Case((sympy.Le(v, x, evaluate=False), sympy.Lt(x, v + 1, evaluate=False)))
                for v in values
            ]


def _by_period(argument: Expr, facts: Assumptions, expr: Expr) -> Iterator[list[Case]]:
    """Write a symbol as period * q + r, where a period moves the argument by an integer."""
    field = Field.of(argument)
    value = field(argument)
    if not value.denominator.is_one():
        return
    for symbol in filter(lambda atom: atom.is_Symbol, field.atoms):
        whole, slope = symbol in facts.integers, value.derivative(symbol)
        if not slope or not (whole or slope.number() is not None):
            continue
        moving = value - value.substitute(symbol, 0)
        period = lcm(*(int(c.q) for c in moving.numerator.coeffs()))
        low, high = facts.bounds(symbol)
        if whole and period == 1 or high - low <= period:
            continue
        quotient, remainder = (
            fresh(stem, expr, *facts.relations, *facts.integers) for stem in "qr"
        )
        relations = (
            sympy.Eq(symbol, period * quotient + remainder),
            remainder >= 0,
            remainder < period,
        )
        yield [Case(relations, (quotient, remainder) if whole else (quotient,))]
