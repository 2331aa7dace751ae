"""Random variables, and the sum or integral that averages over each."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import sympy
from sympy import Basic, Expr, Symbol, oo
from sympy.logic.boolalg import Boolean

from derive.model.families import NamedLaw
from derive.model.isolating import ORDERS, unwrapped
from derive.model.probability.entries import NotDerived
from derive.notation import from_sympy
from derive.notation.editing import fresh_name
from derive.notation.tree import Node
from derive.proof import Assumptions
from derive.proof.algebra.linear import linear
from derive.proof.claims.binders import substitute
from numeric import held


@dataclass(frozen=True)
class Finite:
    """An experiment with finitely many outcomes, each of which sets one or more variables."""

    names: tuple[str, ...]
    weights: dict[tuple[Expr, ...], Expr]

    @property
    def symbols(self) -> tuple[Symbol, ...]:
        return tuple(map(Symbol, self.names))

    @property
    def mentions(self) -> set[Symbol]:
        return self.formulas.free_symbols

    @property
    def formulas(self) -> sympy.Tuple:
        return sympy.Tuple(*self.weights.values())

    def copy(self, *names: str, values: dict[Expr, Expr]) -> "Finite":
        """An experiment like this, after some of its symbols are given values."""
        return Finite(names, {x: substitute(p, values) for x, p in self.weights.items()})


@dataclass(frozen=True)
class Ranged:
    """A variable whose law is a formula in `letter`, between `low` and `high`."""

    name: str
    letter: Symbol
    law: Expr
    written: Node  # the law in its author's layout
    low: Expr = -oo
    high: Expr = oo
    named: NamedLaw | None = None  # the same law, if it is of a named family
    index: Symbol | None = None  # the `i` of a family that was declared as X[i]

    integer: ClassVar[bool]

    @property
    def symbols(self) -> tuple[Symbol, ...]:
        return (Symbol(self.name),)

    @property
    def mentions(self) -> set[Symbol]:
        return self.formulas.free_symbols - {self.letter}

    @property
    def formulas(self) -> sympy.Tuple:
        return sympy.Tuple(self.law, self.low, self.high)

    def support(self, x: Expr) -> list[Boolean]:
        """The conditions under which the variable can be `x`."""
        before = sympy.Le if self.integer else sympy.Lt
        ends = ((self.low, x), (x, self.high))
        return [before(a, b) for a, b in ends if a != -oo and b != oo]

    def takes(self, x: Expr, facts: Assumptions) -> Boolean:
        """The condition that `x` is in the support, of which the facts may settle a part."""
        whole = [] if not self.integer or facts.is_integer(x) else [sympy.Eq(held.Mod(x, 1), 0)]
        return sympy.And(*whole, *(c for c in self.support(x) if not facts.implies(c)))

    def copy(self, name: str, *, values: dict[Expr, Expr]) -> Self:
        """A variable with this law, after some of its symbols are given values."""
        used = sympy.Tuple(*values.values(), *self.mentions).atoms(Symbol)
        letter = Symbol(fresh_name({name, *map(str, used)}, self.letter.name))
        values = {**values, self.letter: letter}
        law, low, high = substitute(sympy.Tuple(self.law, self.low, self.high), values)
        named = self.named and self.named.replacing(lambda x: substitute(x, values))
        return type(self)(name, letter, law, from_sympy(law), low, high, named)

    def narrowed(
        self, conditions: Iterable[Boolean], x: Symbol, facts: Assumptions
    ) -> tuple[Self, list[Boolean]]:
        """The range cut down by the inequalities that solve for `x`, and the other conditions."""
        low, high, others = self.low, self.high, []
        for condition in conditions:
            gap = condition.gts - condition.lts if isinstance(condition, ORDERS) else sympy.S.Zero
            line = linear(unwrapped(gap, x, facts), x)
            direction = facts.sign(line[0]) if line else None
            if line is None or not direction:
                others.append(condition)
                continue
            end = line[1]
            if self.integer:
                end = _nearest_inside(end, direction, "=" not in condition.rel_op, facts)
            if direction > 0:
                low = _extreme(held.Max, low, end, facts)
            else:
                high = _extreme(held.Min, high, end, facts)
        return replace(self, low=low, high=high), others

    def total(self, g: Expr, event: Boolean, facts: Assumptions) -> tuple[Expr, Boolean]:
        """The mean of g on the event, over this variable alone, and what is left of the event."""
        (x,) = self.symbols
        rest = sympy.And(*(c for c in conjuncts(event) if not c.has(x)))
        own = [c for c in conjuncts(event) if c.has(x)]
        if pinned := self.pinned(g, own, facts):
            value, g, needs = pinned
            needs += [*self.support(value), *(substitute(c, {x: value}) for c in own)]
            left = sympy.And(rest, *(c for c in needs if not facts.implies(c)))
            if left is sympy.false:
                return sympy.S.Zero, left
            return substitute(g, {x: value}) * substitute(self.law, {self.letter: value}), left
        if any(delta.has(x) for delta in g.atoms(held.DiracDelta)):
            raise not_linear()
        if not self.integer and self._root(own, facts) is not None:
            return sympy.S.Zero, sympy.false  # one point has no probability
        part, others = self.narrowed(own, x, facts)
        if (part.low, part.high) != (self.low, self.high):  # an empty range must count for 0
            part = replace(part, high=_extreme(held.Max, part.high, part.low - self.gap, facts))
        if part.high == part.low - self.gap:
            return sympy.S.Zero, rest
        body = g * indicator(sympy.And(*others))
        taken = body.atoms(Symbol) - {x} | sympy.Tuple(part.low, part.high).free_symbols
        names, spare = {s.name for s in taken | self.mentions}, "jikm" if self.integer else "utvw"
        letter = Symbol(fresh_name(names, self.letter.name, spare))
        body = substitute(body, {x: letter}) * substitute(self.law, {self.letter: letter})
        binder = held.Sum if self.integer else held.Integral
        return binder(body, (letter, part.low, part.high)), rest

    def _root(self, conditions: list[Boolean], facts: Assumptions) -> Expr | None:
        """The one value that an equation among the conditions leaves to the variable."""
        (x,) = self.symbols
        for c in conditions:
            if isinstance(c, sympy.Eq):
                line = linear(unwrapped(c.lhs - c.rhs, x, facts, ordered=False), x)
                if line and facts.is_nonzero(line[0]):
                    return line[1]
        return None

    @property
    def gap(self) -> int:
        """How far below `low` an empty range ends."""
        return int(self.integer)

    def pinned(
        self, g: Expr, conditions: list[Boolean], facts: Assumptions
    ) -> tuple[Expr, Expr, list[Boolean]] | None:
        """The one value that the variable can take, what is left of g, and what that needs."""
        raise NotImplementedError


class Discrete(Ranged):
    """An integer variable with a pmf."""

    integer = True

    def pinned(
        self, g: Expr, conditions: list[Boolean], facts: Assumptions
    ) -> tuple[Expr, Expr, list[Boolean]] | None:
        if (value := self._root(conditions, facts)) is None:
            return None
        return value, g, [] if facts.is_integer(value) else [sympy.Eq(held.Mod(value, 1), 0)]


class Continuous(Ranged):
    """A real variable with a density. Conditioning on its value puts a Dirac delta in g."""

    integer = False

    def pinned(
        self, g: Expr, conditions: list[Boolean], facts: Assumptions
    ) -> tuple[Expr, Expr, list[Boolean]] | None:
        for delta in sympy.ordered(g.atoms(held.DiracDelta)):
            if (line := linear(delta.args[0], *self.symbols)) and _is_steep(line[0], facts):
                slope, value = line
                sign = facts.sign(slope)
                return value, g.xreplace({delta: 1 / (sign * slope if sign else abs(slope))}), []
        return None


Variable = Finite | Discrete | Continuous


def variable_with(
    law: NamedLaw, name: str, taken: set[str], index: Symbol | None = None
) -> Discrete | Continuous:
    """A variable with a named law, in a letter that is not taken."""
    used = {name, *taken, *(x.name for a in law.arguments for x in a.atoms(Symbol)), str(index)}
    integer = law.family.integer
    letter = Symbol(fresh_name(used, lower_case(name), "kjmr" if integer else "xutvw"))
    density = law.density(letter)
    kind = Discrete if integer else Continuous
    return kind(name, letter, density, from_sympy(density), *law.ends, named=law, index=index)


def lower_case(name: str) -> str:
    """The letter for a value of a variable. That of L is lambda, since l looks like 1."""
    return "lambda" if name == "L" else name.lower()


def has_bare(expr: Basic, index: Symbol | None) -> bool:
    """Does a symbol occur other than in an entry such as x[i]?"""
    return (
        index in expr.xreplace({x: sympy.Dummy() for x in expr.atoms(sympy.Indexed)}).free_symbols
    )


def conjuncts(event: Boolean) -> list[Boolean]:
    return list(sympy.ordered(sympy.And.make_args(event)))


def indicator(event: Boolean) -> Expr:
    return held.Piecewise((1, event), (0, True))


def without_indicators(expr: Expr) -> tuple[Expr, list[Boolean]]:
    """A product as its value where some conditions hold, and those conditions. Else it is 0."""
    factors, conditions = [], []
    for factor in sympy.Mul.make_args(expr):
        if isinstance(factor, held.Piecewise) and factor.args[1:] == ((0, True),):
            factor, condition = factor.args[0]
            conditions += conjuncts(condition)
        factors.append(factor)
    return sympy.Mul(*factors), conditions


def not_linear() -> NotDerived:
    return NotDerived(
        "No method finds the density of this quantity, or conditions on its value: it is not "
        "linear in a variable with a density, with a slope that is not 0. "
        "Make it a variable with its own law."
    )


def _is_steep(slope: Expr, facts: Assumptions) -> bool:
    """An integer that may be 0 is so with positive probability, and the law then has an atom."""
    factors = sympy.Mul.make_args(slope)
    return all(facts.is_nonzero(f) or not f.free_symbols <= facts.integers for f in factors)


def _nearest_inside(end: Expr, direction: int, strict: bool, facts: Assumptions) -> Expr:
    """The first integer at or past `end`, going up (1) or down (-1)."""
    if not facts.is_integer(end):
        end = (held.floor if strict == (direction > 0) else held.ceiling)(end)
    return end + direction * strict


def _extreme(kind: type, a: Expr, b: Expr, facts: Assumptions) -> Expr:
    """Max or Min of two ends, decided where the assumptions allow."""
    for smaller, larger in ((a, b), (b, a)):
        if smaller == -oo or larger == oo:
            return larger if kind is held.Max else smaller
    for smaller, larger in ((a, b), (b, a)):
        if facts.is_nonnegative(larger - smaller):
            return larger if kind is held.Max else smaller
    return kind(a, b, evaluate=False)
