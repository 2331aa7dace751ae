"""The walk that turns an expression into a rational function of atoms.

Every atom is a SymPy expression, and every rewrite keeps one invariant. At each allowed point
where the parts of the expression are finite, so is each atom, no denominator vanishes, and the
rational function has the expression's value. A zero numerator is therefore a proof.
"""

from collections.abc import Callable, Collection, Hashable
from contextlib import suppress
from typing import TypeVar

import sympy
from flint import fmpq, fmpq_mpoly
from sympy import Basic, Expr, Symbol
from sympy.logic.boolalg import Boolean

from derive.proof import budget
from derive.proof.algebra.multivariate import coefficients
from derive.proof.algebra.rational import Field, RationalFunction, is_arithmetic, scaled
from derive.proof.algebra.sign_sets import NONPOSITIVE, NOT_FINITE, Possible
from derive.proof.claims.binders import BINDERS, opened, rebuilt, substitute
from derive.proof.functions import reciprocal_gamma_argument, record_of
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.normal import (
    circular,
    gammas,
    harmonics,
    parity,
    pieces,
    powers,
    recurrences,
)
from numeric import held

T = TypeVar("T")
MAX_PASSES = 6
MAX_EXPANDED = 8
MAX_ORIENTED_TERMS = 8

_HANDLERS = {
    name: handler
    for family in (powers, gammas, harmonics, pieces, parity, recurrences)
    for name, handler in family.HANDLERS.items()
}


class NormalForm:
    """The normal form of one expression under some facts.

    A `readable` form keeps trigonometric and other named functions. Symbols in `generic` are
    taken to avoid every pole.
    """

    def __init__(
        self, facts: Assumptions, *, readable: bool = False, generic: Collection[Symbol] = ()
    ) -> None:
        self.facts, self.readable, self.generic = facts, readable, generic
        self.field = Field()
        self.roots: dict[Expr, tuple[int, RationalFunction]] = {}  # atom^degree = value
        self.powers: dict[Expr, tuple[RationalFunction, RationalFunction]] = {}  # base, exponent
        self.questions: list[tuple[Boolean, ...]] = []  # cases that would let a rewrite proceed
        self._anchors: dict[Hashable, object] = {}
        self._known: dict[Expr, RationalFunction] = {}
        self._settled = True

    def of(self, expr: Expr) -> RationalFunction:
        """The normal form. Passes repeat until each family of related atoms has one generator."""
        for _ in range(MAX_PASSES):
            self._settled, self.questions = True, []
            self._known, self.roots, self.powers = {}, {}, {}
            value = self.reduced(self(expr))
            if self._settled or not value:
                break
        return value

    def __call__(self, expr: Expr) -> RationalFunction:
        """The form of a part of the expression, in the present pass."""
        if expr not in self._known:
            self._known[expr] = self._convert(expr)
        return self._known[expr]

    def _convert(self, expr: Expr) -> RationalFunction:
        if (x := reciprocal_gamma_argument(expr)) is not None:
            return gammas.reciprocal_gamma(self, self.argument(x)) ** -int(expr.exp)
        if expr.is_Pow and expr.exp.is_Integer:
            return self._integer_power(self(expr.base), int(expr.exp))
        if is_arithmetic(expr):
            return self.field.arithmetic(expr, self)
        if expr in NOT_FINITE:
            raise ZeroDivisionError
        if expr is sympy.I:
            return self.root(expr, 2, self.field.constant(-1))
        budget.check()
        record = record_of(expr)
        applies = record.is_readable or not self.readable
        if applies and (definition := record.definition(self.facts, *expr.args)) is not None:
            return self(definition)
        is_known = record.name or expr.is_Pow or isinstance(expr, held.Piecewise)
        handle = _HANDLERS.get(type(expr).__name__) if is_known else None
        if handle and (value := handle(self, *expr.args)) is not None:
            return value
        return self._opaque(expr)

    def _integer_power(self, base: RationalFunction, power: int) -> RationalFunction:
        """A power too large to expand is kept as a product of atoms, one for each factor."""
        with suppress(budget.TooLarge):
            return base**power
        constant, factors = self.reduced(base).factors()
        value = self.field.constant(constant) ** power
        for polynomial, count in factors:
            factor, size = self.field.fraction(polynomial), abs(count * power)
            seen = self.anchor(("large", factor), frozenset({size}), frozenset.union)
            least = min(other for other in seen if other >= size - MAX_EXPANDED)
            atom = self.field.generator(sympy.Pow(factor.expr(), least, evaluate=False))
            value *= (atom * factor ** (size - least)) ** (1 if count * power > 0 else -1)
        return value

    def _opaque(self, expr: Expr) -> RationalFunction:
        """An atom, with its arguments in normal form so that equal ones are spelled alike."""
        if isinstance(expr, held.Sum | held.Product):
            return self.field.generator(self._canonical_sum(expr))
        if not expr.args or isinstance(expr, (*BINDERS, held.Piecewise)):
            return self.field.generator(expr)
        atom = rebuilt(expr, list(map(self._canonical, expr.args)))
        return self.field.generator(atom) if atom.func == expr.func else self(atom)

    def _canonical(self, part: Basic) -> Basic:
        if isinstance(part, sympy.Tuple):
            return part.func(*map(self._canonical, part))
        if not isinstance(part, Expr) or not part.args or isinstance(part, sympy.IndexedBase):
            return part
        return self.expr(self.argument(part))

    def _canonical_sum(self, binder: Expr) -> Expr:
        body, variable, low, high = opened(binder)
        if not self.readable:
            depth = len(body.atoms(held.Sum, held.Product))
            index = self.facts.fresh(f"index{depth}_", binder)
            body, variable = substitute(body, {variable: index}), index
            body = simplify(body, self.facts.inside(binder.func(body, (variable, low, high))))
        return binder.func(body, (variable, self._canonical(low), self._canonical(high)))

    def argument(self, expr: Expr) -> RationalFunction:
        """The form of a function's argument, with powers of roots reduced."""
        return self.reduced(self(expr))

    def root(self, atom: Expr, degree: int, value: RationalFunction) -> RationalFunction:
        """An atom whose given power is a known value."""
        self.roots.setdefault(atom, (degree, value))
        return self.field.generator(atom)

    def reduced(self, value: RationalFunction) -> RationalFunction:
        """The same value, with each root raised to less than its degree."""
        for atom, (degree, power) in reversed(self.roots.items()):
            index = self.field.index(atom)
            top, bottom = value.numerator, value.denominator
            if max(top.degrees()[index], bottom.degrees()[index]) >= degree:
                top, bottom = (self._lowered(p, index, degree, power) for p in (top, bottom))
                value = top / bottom
        return value

    def _lowered(
        self, polynomial: fmpq_mpoly, index: int, degree: int, power: RationalFunction
    ) -> RationalFunction:
        atom, total = self.field.generator(self.field.atoms[index]), self.field.constant(0)
        for exponent, part in enumerate(coefficients(polynomial, index)):
            if not part.is_zero():
                whole, rest = divmod(exponent, degree)
                total += self.field.fraction(part) * power**whole * atom**rest
        return total

    def anchor(self, family: Hashable, value: T, join: Callable[[T, T], T]) -> T:
        """One generator for related atoms, as exp(x/2) for exp(x) and exp(x/2): their `join`."""
        old: T = self._anchors.setdefault(family, value)  # type: ignore[assignment]
        if (new := join(old, value)) != old:
            self._anchors[family], self._settled = new, False
        return new

    def angles(self, value: RationalFunction) -> list[Expr]:
        """The atoms of a value that are exp(i x) for a real x."""
        exponentials = (atom for atom in value.atoms() if isinstance(atom, sympy.exp))
        return [z for z in exponentials if z.has(sympy.I) and self.facts.is_real(z.exp / sympy.I)]

    def expr(self, value: RationalFunction) -> Expr:
        """A value in SymPy: in sines and cosines, if that shows it to be real."""
        angles = self.angles(value)
        real = circular.in_real_terms(self, value, angles) if angles else None
        return value.expr() if real is None else real

    def signs(self, value: RationalFunction) -> Possible:
        """The signs that a value may take."""
        return self.facts.signs(self.expr(value))

    def is_integer(self, value: RationalFunction) -> bool:
        """Whether a value is an integer."""
        return self.facts.is_integer(value.expr())

    def avoids_poles(self, value: RationalFunction) -> bool:
        """Whether a value is never 0, -1, -2, ..."""
        atoms = value.atoms()
        return any(symbol in atoms for symbol in self.generic) or self.facts.avoids_poles(
            value.expr()
        )

    def ask(self, value: RationalFunction, *signs: str) -> None:
        """Note that the cases `value < 0` and so on, which must be exhaustive, would be of use."""
        expr = self.expr(value)
        if expr.free_symbols and (signs == ("==", "!=") or self.facts.is_real(expr)):
            self.questions.append(tuple(sympy.Rel(expr, 0, sign, evaluate=False) for sign in signs))

    def written(self, value: RationalFunction) -> Expr:
        """A value as a factored SymPy expression, with the powers of each base together."""
        for atom in value.atoms():
            x = reciprocal_gamma_argument(atom)
            if x is not None and self.facts.avoids_poles(x):
                value = value.substitute(atom, 1 / self.field.generator(atom.base))
        constant, factors = oriented_factors(value, self.facts)
        exponents: dict[RationalFunction, RationalFunction] = {}
        for part in [part for part in factors if part in self.powers]:
            base, exponent = self.powers[part]
            exponents[base] = exponents.get(base, 0) + exponent * factors.pop(part)
        parts = [part**power for part, power in factors.items()]
        parts += [base.expr() ** exponent.expr() for base, exponent in exponents.items()]
        return scaled(constant, sympy.Mul(*parts))


def oriented_factors(value: RationalFunction, facts: Assumptions) -> tuple[fmpq, dict[Expr, int]]:
    """A constant and the factors with their powers, each turned positive if the facts tell how."""
    constant, polynomials = value.factors()
    factors: dict[Expr, int] = {}
    for polynomial, power in polynomials:
        factor = value.field.expr(polynomial)
        if 1 < len(polynomial) <= MAX_ORIENTED_TERMS and facts.signs(factor) <= NONPOSITIVE:
            factor, constant = -factor, constant * (-1) ** (power % 2)
        factors[factor] = factors.get(factor, 0) + power  # two may be one once written out
    return constant, factors


def simplify(expr: Expr, facts: Assumptions) -> Expr:
    """An expression in normal form, factored: equal to the original wherever that is defined."""
    with suppress(budget.TooLarge, ZeroDivisionError):
        form = NormalForm(facts, readable=True)
        return form.written(form.of(facts.eliminate(expr)))
    return expr
