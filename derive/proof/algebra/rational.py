"""Rational functions on FLINT. Whatever is not a sum, product or integer power is an atom."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache, reduce
from operator import add, mul
from typing import TypeAlias

import sympy
from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx
from sympy import Expr

from derive.proof import budget
from derive.proof.algebra.multivariate import (
    coefficients,
    content,
    factorise,
    raised,
    replaced,
    times,
    variables,
)


class Field:
    """The rational functions in some atoms. It takes in new atoms as it meets them."""

    def __init__(self, atoms: Iterable[Expr] = ()) -> None:
        self.atoms: list[Expr] = list(dict.fromkeys(atoms))
        self._indices = {atom: index for index, atom in enumerate(self.atoms)}
        self.ring = _ring(len(self.atoms) or 8)
        self._known: dict[Expr, RationalFunction] = {}

    @classmethod
    def of(cls, *exprs: Expr) -> "Field":
        """The field of the atoms in these expressions, in SymPy's order."""
        return cls(sympy.ordered({atom for expr in exprs for atom in atoms_of(expr)}))

    def index(self, atom: Expr) -> int:
        """The number of the ring's variable that stands for an atom."""
        if atom not in self._indices:
            self._indices[atom] = len(self.atoms)
            self.atoms.append(atom)
            if len(self.atoms) > self.ring.nvars():
                self.ring = _ring(len(self.atoms) + 7)
        return self._indices[atom]

    def generator(self, atom: Expr) -> "RationalFunction":
        """An expression taken as an atom, whatever its form."""
        index = self.index(atom)
        return RationalFunction(self, self.ring.gen(index), self.ring.constant(1))

    def constant(self, value: int | fmpq) -> "RationalFunction":
        """A rational number as an element of the field."""
        return RationalFunction(self, self.ring.constant(value), self.ring.constant(1))

    def lift(self, polynomial: fmpq_mpoly) -> fmpq_mpoly:
        """A polynomial in the present ring, which may have grown since it was made."""
        if polynomial.context() is self.ring:
            return polynomial
        return polynomial.project_to_context(self.ring)

    def fraction(
        self, numerator: fmpq_mpoly, denominator: fmpq_mpoly | int = 1
    ) -> "RationalFunction":
        """A quotient of polynomials, in lowest terms."""
        if isinstance(denominator, int):
            return RationalFunction(self, self.lift(numerator) / denominator, self.ring.constant(1))
        if denominator.is_zero():
            raise ZeroDivisionError
        numerator, denominator = self.lift(numerator), self.lift(denominator)
        common = numerator.gcd(denominator) * denominator.leading_coefficient()
        return RationalFunction(self, numerator / common, denominator / common)

    def __call__(self, expr: Expr) -> "RationalFunction":
        """An expression as a rational function of its atoms."""
        if expr not in self._known:
            self._known[expr] = (
                self.arithmetic(expr, self) if is_arithmetic(expr) else self.generator(expr)
            )
        return self._known[expr]

    def arithmetic(
        self, expr: Expr, read: Callable[[Expr], "RationalFunction"]
    ) -> "RationalFunction":
        """A number, sum, product or integer power, with its operands converted by `read`."""
        if expr.is_Rational:
            return self.constant(fmpq(expr.p, expr.q))
        budget.check()
        if expr.is_Pow:
            return read(expr.base) ** int(expr.exp)
        parts = list(map(read, expr.args))
        return _total(parts) if expr.is_Add else reduce(mul, parts)

    def expr(self, polynomial: fmpq_mpoly) -> Expr:
        """A polynomial as an expanded SymPy expression."""
        terms = []
        for powers, coefficient in polynomial.terms():
            budget.check()
            factors = (atom ** int(power) for atom, power in zip(self.atoms, powers) if power)
            terms.append(sympy.Mul(to_rational(coefficient), *factors))
        return sympy.Add(*terms)


class RationalFunction:
    """A quotient of coprime polynomials, with a monic denominator."""

    __slots__ = ("field", "_numerator", "_denominator")

    def __init__(self, field: Field, numerator: fmpq_mpoly, denominator: fmpq_mpoly) -> None:
        self.field, self._numerator, self._denominator = field, numerator, denominator

    @property
    def numerator(self) -> fmpq_mpoly:
        """The numerator, in the present ring of the field."""
        self._numerator = self.field.lift(self._numerator)
        return self._numerator

    @property
    def denominator(self) -> fmpq_mpoly:
        """The monic denominator, in the present ring of the field."""
        self._denominator = self.field.lift(self._denominator)
        return self._denominator

    def _coerced(self, other: "Operand") -> "RationalFunction":
        return other if isinstance(other, RationalFunction) else self.field.constant(other)

    def __add__(self, other: "Operand") -> "RationalFunction":
        other = self._coerced(other)
        a, b, c, d = self.numerator, self.denominator, other.numerator, other.denominator
        if b.is_one() and d.is_one():
            return RationalFunction(self.field, a + c, b)
        # Only a factor that the denominators share can cancel (Henrici).
        budget.check()
        shared = b.gcd(d)
        b, d = b / shared, d / shared
        top = times(a, d) + times(c, b)
        if top.is_zero():
            return self.field.constant(0)
        common = top.gcd(shared)
        return RationalFunction(self.field, top / common, times(times(b, d), shared / common))

    def __mul__(self, other: "Operand") -> "RationalFunction":
        other = self._coerced(other)
        a, b, c, d = self.numerator, self.denominator, other.numerator, other.denominator
        if not d.is_one():
            common = a.gcd(d)
            a, d = a / common, d / common
        if not b.is_one():
            common = c.gcd(b)
            c, b = c / common, b / common
        return RationalFunction(self.field, times(a, c), times(b, d))

    def __pow__(self, power: int) -> "RationalFunction":
        top, bottom = self.numerator, self.denominator
        if power < 0:
            if top.is_zero():
                raise ZeroDivisionError
            leading = top.leading_coefficient()
            top, bottom, power = bottom / leading, top / leading, -power
        return RationalFunction(self.field, raised(top, power), raised(bottom, power))

    def __neg__(self) -> "RationalFunction":
        return RationalFunction(self.field, -self.numerator, self.denominator)

    def __sub__(self, other: "Operand") -> "RationalFunction":
        return self + -other

    def __rsub__(self, other: "Operand") -> "RationalFunction":
        return -self + other

    def __truediv__(self, other: "Operand") -> "RationalFunction":
        return self * self._coerced(other) ** -1

    def __rtruediv__(self, other: "Operand") -> "RationalFunction":
        return self**-1 * other

    __radd__ = __add__
    __rmul__ = __mul__

    def __bool__(self) -> bool:
        return not self._numerator.is_zero()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, RationalFunction | int | fmpq):
            return NotImplemented
        other = self._coerced(other)
        return self.numerator == other.numerator and self.denominator == other.denominator

    def __hash__(self) -> int:
        return hash((tuple(self._numerator.coeffs()), len(self._denominator)))

    def __repr__(self) -> str:
        return f"RationalFunction({self.expr()})"

    def number(self) -> fmpq | None:
        """The value, if this is a constant."""
        if not (self._numerator.is_constant() and self._denominator.is_one()):
            return None
        return self._numerator.leading_coefficient() if self else fmpq(0)

    def integer(self) -> int | None:
        """The value, if this is an integer constant."""
        number = self.number()
        return int(number.p) if number is not None and number.q == 1 else None

    def is_polynomial(self, atom: Expr) -> bool:
        """Whether the denominator lacks an atom."""
        index = self.field.index(atom)
        return self.denominator.degrees()[index] <= 0

    def atoms(self) -> list[Expr]:
        """The atoms that occur."""
        used = {*variables(self._numerator), *variables(self._denominator)}
        return [self.field.atoms[index] for index in sorted(used)]

    def degree(self, atom: Expr) -> int:
        """The degree of the numerator in an atom: -1 for zero."""
        index = self.field.index(atom)
        return int(self.numerator.degrees()[index])

    def coefficients(self, atom: Expr) -> list["RationalFunction"]:
        """The coefficients of the powers of an atom that the denominator lacks, lowest first."""
        index = self.field.index(atom)
        parts = coefficients(self.numerator, index)
        return [self.field.fraction(part, self.denominator) for part in parts]

    def substitute(self, atom: Expr, value: "Operand") -> "RationalFunction":
        """The function with a value in place of an atom. Other atoms are not looked into."""
        index, value = self.field.index(atom), self._coerced(value)
        if value.denominator.is_one():
            top, bottom = (
                replaced(p, index, value.numerator) for p in (self.numerator, self.denominator)
            )
            return self.field.fraction(top, bottom)

        def horner(polynomial: fmpq_mpoly) -> RationalFunction:
            parts = map(self.field.fraction, reversed(coefficients(polynomial, index)))
            return reduce(lambda total, part: total * value + part, parts, self.field.constant(0))

        return horner(self.numerator) / horner(self.denominator)

    def derivative(self, atom: Expr) -> "RationalFunction":
        """The partial derivative, with the other atoms held fixed."""
        index = self.field.index(atom)
        top, bottom = self.numerator, self.denominator
        slope = top.derivative(index) * bottom - top * bottom.derivative(index)
        return self.field.fraction(slope, bottom * bottom)

    def factors(self) -> tuple[fmpq, list[tuple[fmpq_mpoly, int]]]:
        """A constant and the irreducible factors; those of the denominator have negative powers."""
        above, top = factorise(self.numerator)
        below, bottom = factorise(self.denominator)
        return above / below, top + [(factor, -power) for factor, power in bottom]

    def expr(self) -> Expr:
        """The function as a quotient of expanded SymPy polynomials."""
        scale = 1 / content(self.denominator)
        return self.field.expr(self.numerator * scale) / self.field.expr(self.denominator * scale)

    def factored(self) -> Expr:
        """The function as a SymPy product of its irreducible factors."""
        constant, factors = self.factors()
        return scaled(constant, sympy.Mul(*(self.field.expr(f) ** power for f, power in factors)))


Operand: TypeAlias = RationalFunction | int | fmpq


def cancel(expr: Expr) -> Expr:
    """An expression as one fraction in lowest terms."""
    return expr if expr.is_Atom else Field.of(expr)(expr).expr()


def factor(expr: Expr) -> Expr:
    """An expression as a product of irreducible factors."""
    return Field.of(expr)(expr).factored()


def numerator_denominator(expr: Expr) -> tuple[Expr, Expr]:
    """Coprime polynomials with integer coefficients, whose quotient is the expression."""
    field = Field.of(expr)
    value = field(expr)
    scale = (content(value.numerator) / content(value.denominator)).q / content(value.denominator)
    return field.expr(value.numerator * scale), field.expr(value.denominator * scale)


def factor_list(expr: Expr) -> tuple[sympy.Rational, list[tuple[Expr, int]]]:
    """A constant and the irreducible factors; those of the denominator have negative powers."""
    field = Field.of(expr)
    constant, factors = field(expr).factors()
    return to_rational(constant), [(field.expr(f), power) for f, power in factors]


def is_arithmetic(expr: Expr) -> bool:
    """Whether the outermost operation is one of a field's."""
    return bool(
        expr.is_Rational or expr.is_Add or expr.is_Mul or expr.is_Pow and expr.exp.is_Integer
    )


def atoms_of(expr: Expr) -> Iterator[Expr]:
    """The largest parts of an expression that are not arithmetic, with repeats."""
    if not is_arithmetic(expr):
        yield expr
        return
    for part in expr.args:
        yield from atoms_of(part)


def to_rational(number: fmpq) -> sympy.Rational:
    """A FLINT number in SymPy."""
    return sympy.Rational(int(number.p), int(number.q))


def scaled(constant: fmpq, expr: Expr) -> Expr:
    """A multiple of an expression, with the constant kept outside a sum."""
    if expr.is_Add and abs(constant) != 1:
        return sympy.Mul(to_rational(constant), expr, evaluate=False)
    return to_rational(constant) * expr


def _total(terms: list[RationalFunction]) -> RationalFunction:
    """A sum, with like denominators taken together first, since they are the ones that cancel."""
    alike: dict[str, list[RationalFunction]] = {}
    for term in terms:
        alike.setdefault(str(term.denominator) if len(terms) > 2 else "", []).append(term)
    return reduce(add, (reduce(add, group) for group in alike.values()))


@cache
def _ring(size: int) -> fmpq_mpoly_ctx:
    return fmpq_mpoly_ctx.get([f"x{index}" for index in range(size)], "lex")
