"""Hypergeometric terms, times harmonic numbers, as meromorphic functions.

Arithmetic here uses only gamma(x + 1) = x*gamma(x) and its like, so each result is an identity
of meromorphic functions. It says something about an integer point only if no term has a pole
there, which is for `poles` to check.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from math import ceil, factorial, floor
from typing import NamedTuple

from flint import fmpq, fmpq_mpoly
from sympy import Dummy, Expr, S, factorrat

from derive.proof import budget
from derive.proof.algebra.affine import Affine, Number, variable
from derive.proof.algebra.rational import Field, RationalFunction, to_rational

INDEX = Dummy("k")
GOLDEN = Dummy("phi")  # the golden ratio, through which Fibonacci numbers are read
MAX_SHIFT = 300


class Gamma(NamedTuple):
    """gamma(argument)."""

    argument: Affine


class Harmonic(NamedTuple):
    """1 + 1/2^order + ... + 1/argument^order, continued to any argument."""

    argument: Affine
    order: int


class Power(NamedTuple):
    """base^exponent, for an integer variable and an irreducible base or -1."""

    base: Expr
    exponent: Expr


Factor = Gamma | Harmonic | Power
Kernel = frozenset[tuple[Factor, int]]
Span = tuple[Affine, Affine]


class Unsuitable(Exception):
    """The expression is not one that this algebra can handle."""


@dataclass(frozen=True, slots=True)
class HyperTerm:
    """A rational function times a product of factors, summed over INDEX if it has a span."""

    coefficient: RationalFunction
    kernel: Kernel = frozenset()
    span: Span | None = None

    def times(self, factor: RationalFunction | int) -> "HyperTerm":
        """This term with its coefficient multiplied."""
        return HyperTerm(self.coefficient * factor, self.kernel, self.span)

    def over(self, span: Span | None) -> "HyperTerm":
        """The same summand with another span."""
        return HyperTerm(self.coefficient, self.kernel, span)

    @property
    def is_rational(self) -> bool:
        """Whether the index occurs in the coefficient alone."""
        return not any(
            factor.exponent == INDEX if isinstance(factor, Power) else factor.argument.slope(INDEX)
            for factor, _ in self.kernel
        )

    @property
    def weight(self) -> int:
        """How many harmonic numbers it holds."""
        return sum(power for factor, power in self.kernel if isinstance(factor, Harmonic))


def negated(terms: Iterable[HyperTerm]) -> list[HyperTerm]:
    """Minus each term."""
    return [term.times(-1) for term in terms]


class TermAlgebra:
    """Terms over one field. Its atoms are the integer variables and generic parameters."""

    def __init__(self, field: Field, integers: Iterable[Expr]) -> None:
        self.field = field
        self.integers = frozenset({INDEX, *integers})
        self.one = field(S.One)
        self._fractions: dict[Affine | Expr, RationalFunction] = {}
        self._golden = field(GOLDEN**2 - GOLDEN - 1).numerator if GOLDEN in field.atoms else None

    def fraction(self, value: Affine | Expr) -> RationalFunction:
        """A form or an expression as an element of the field."""
        if value not in self._fractions:
            self._fractions[value] = (
                sum(
                    (self.fraction(x) * self.number(c) for x, c in value.slopes),
                    self.number(value.constant),
                )
                if isinstance(value, Affine)
                else self.field(value)
            )
        return self._fractions[value]

    def number(self, value: Number) -> RationalFunction:
        """A rational number as an element of the field."""
        return self.field.constant(fmpq(value.numerator, value.denominator))

    def reduced(self, polynomial: fmpq_mpoly) -> fmpq_mpoly:
        """The polynomial with the square of the golden ratio removed."""
        return polynomial if self._golden is None else polynomial % self._golden

    def collect(self, terms: Iterable[HyperTerm]) -> list[HyperTerm]:
        """The terms with like ones added together."""
        totals: dict[tuple[Kernel, Span | None], RationalFunction] = {}
        for term in terms:
            key = term.kernel, term.span
            totals[key] = totals[key] + term.coefficient if key in totals else term.coefficient
        return [
            HyperTerm(total, *key)
            for key, total in totals.items()
            if not self.reduced(total.numerator).is_zero()
        ]

    def product(
        self, coefficient: RationalFunction, factors: Iterable[tuple[Factor, int]]
    ) -> list[HyperTerm]:
        """A product of any factors, as terms in which each argument has its standard offset."""
        kernel: Counter[Factor] = Counter()
        harmonics = []
        for factor, power in factors:
            if isinstance(factor, Harmonic):
                harmonics += [factor] * power
            elif isinstance(factor, Power):
                kernel[factor] += power
            else:
                offset = ceil(factor.argument.constant) - 1
                standard = factor.argument - offset
                coefficient *= self._rising(standard, offset) ** power
                kernel[Gamma(standard)] += power
        branches = [(coefficient, kernel)]
        for argument, order in harmonics:
            offset = floor(argument.constant)
            number = Harmonic(argument - offset, order)
            rest = self._harmonic_steps(number, offset)
            lower = [(c * rest, kernel) for c, kernel in branches] if offset else []
            kept = branches if number.argument != Affine() else []
            branches = [(c, Counter({**k, number: k[number] + 1})) for c, k in kept] + lower
        return [HyperTerm(c, _kernel(kernel)) for c, kernel in branches]

    def multiplied(
        self, terms: Iterable[HyperTerm], by: HyperTerm, power: int = 1
    ) -> list[HyperTerm]:
        """Each term times a power of another."""
        factors = [(factor, count * power) for factor, count in by.kernel]
        return [
            new.over(term.span)
            for term in terms
            for new in self.product(
                term.coefficient * by.coefficient**power, [*term.kernel, *factors]
            )
        ]

    def powers(self, base: RationalFunction, exponent: Expr) -> list[tuple[Factor, int]]:
        """base^exponent as powers of irreducible bases."""
        if not base or not self.integers.isdisjoint(base.atoms()):
            raise Unsuitable
        constant, factors = base.factors()
        primes = factorrat(to_rational(constant), limit=2**16)
        bases = [(self.field.expr(factor), count) for factor, count in factors]
        bases += [(S(prime), count) for prime, count in primes.items()]
        return [(Power(base, exponent), int(count)) for base, count in bases]

    def _rising(self, x: Affine, count: int) -> RationalFunction:
        """gamma(x + count)/gamma(x)."""
        if x == Affine(constant=1) and 0 <= count <= MAX_SHIFT**2:
            return self.number(factorial(count))
        result = self.one
        for step in _steps(x, count):
            result *= self.fraction(step)
        return result if count >= 0 else self.one / result

    def _harmonic_steps(self, number: Harmonic, count: int) -> RationalFunction:
        """H(x + count) - H(x)."""
        total = self.number(0)
        for step in _steps(number.argument + 1, count):
            total += self.fraction(step) ** -number.order
        return total if count >= 0 else -total

    def substitute(self, term: HyperTerm, symbol: Expr, value: Affine) -> list[HyperTerm]:
        """The term where an integer variable equals a form: as a limit, if it is 0 times a pole."""
        budget.check()
        span = term.span and (term.span[0].at(symbol, value), term.span[1].at(symbol, value))
        if span and span[0] == span[1] + 1:
            return []
        coefficient, zeros = self._leading(term.coefficient, symbol, value)
        factors: list[tuple[Factor, int]] = []
        for factor, power in term.kernel:
            if not isinstance(factor, Power):
                moved = factor.argument.at(symbol, value)
                if isinstance(factor, Gamma) and is_pole(moved):
                    depth = -int(moved.constant)
                    residue = (-1) ** depth * factorial(depth) * factor.argument.slope(symbol)
                    coefficient *= self.number(residue) ** -power
                    zeros -= power
                else:
                    factors.append((factor._replace(argument=moved), power))
            elif factor.exponent == symbol:
                coefficient *= self.fraction(factor.base) ** int(power * value.constant)
                factors += [(Power(factor.base, x), int(power * c)) for x, c in value.slopes]
            else:
                factors.append((factor, power))
        if zeros < 0:
            raise Unsuitable
        terms = self.product(coefficient, factors)
        return [] if zeros else [term.over(span) for term in terms]

    def _leading(
        self, fraction: RationalFunction, symbol: Expr, value: Affine
    ) -> tuple[RationalFunction, int]:
        """(c, m) such that the fraction is about c*e^m at symbol = value + e."""
        images = list(self.field.ring.gens())
        position = self.field.index(symbol)
        image = self.fraction(value).numerator
        gap, images[position] = images[position] - image, image
        parts, zeros = [], 0
        for polynomial, sign in (fraction.numerator, 1), (fraction.denominator, -1):
            while (part := polynomial.compose(*images)).is_zero() and not polynomial.is_zero():
                polynomial, zeros = polynomial / gap, zeros + sign
            parts.append(part)
        return self.field.fraction(*parts), zeros

    def at(self, terms: Iterable[HyperTerm], symbol: Expr, value: Affine) -> list[HyperTerm]:
        """Each term with a variable replaced."""
        return [new for term in terms for new in self.substitute(term, symbol, value)]

    def shifted(self, terms: Iterable[HyperTerm], symbol: Expr, count: int = 1) -> list[HyperTerm]:
        """Each term with a variable increased."""
        return self.at(terms, symbol, variable(symbol) + count) if count else list(terms)

    def ratio(self, term: HyperTerm, symbol: Expr, count: int = 1) -> RationalFunction:
        """t(symbol + count)/t(symbol), where t is the term without its harmonic numbers."""
        kernel = frozenset(item for item in term.kernel if not isinstance(item[0], Harmonic))
        moved = self.shifted([HyperTerm(term.coefficient, kernel)], symbol, count)
        if len(moved) != 1 or moved[0].kernel != kernel:
            raise Unsuitable  # as gamma(k/2) is, for a step of one
        return moved[0].coefficient / term.coefficient


def _steps(x: Affine, count: int) -> list[Affine]:
    """x, ..., x + count - 1; or x - 1, ..., x + count for a negative count."""
    if abs(count) > MAX_SHIFT:
        raise budget.TooLarge(f"A shift by {count} is too long to multiply out.")
    steps = [x + i for i in range(min(count, 0), max(count, 0))]
    if Affine() in steps:
        raise Unsuitable
    return steps


def is_pole(argument: Affine) -> bool:
    """Whether gamma is infinite at this form, whatever the variables."""
    return not argument.slopes and argument.is_integral and argument.constant <= 0


def _kernel(powers: Counter[Factor]) -> Kernel:
    del powers[Gamma(Affine(constant=1))]
    reduced = (
        (factor, power % 2 if isinstance(factor, Power) and factor.base == -1 else power)
        for factor, power in powers.items()
    )
    return frozenset(item for item in reduced if item[1])
