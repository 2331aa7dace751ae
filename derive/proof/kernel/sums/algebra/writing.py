"""From terms back to SymPy, with binomials and factorials where a person would write them."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import combinations, starmap

import sympy
from sympy import Add, Expr, Mul, S, Symbol

from derive.proof.algebra.affine import Affine, sort_key
from derive.proof.algebra.rational import RationalFunction, to_rational
from derive.proof.functions import record_of
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.sums.algebra.reading import TermReader
from derive.proof.kernel.sums.algebra.terms import (
    GOLDEN,
    INDEX,
    Gamma,
    Harmonic,
    HyperTerm,
    Kernel,
    Power,
    TermAlgebra,
)
from numeric import held
from numeric.held import Sum


class TermWriter:
    """Writes the terms that a reader made, in the symbols that it read.

    Without `binomials` the result holds only gammas, and so is continuous wherever it is defined.
    """

    def __init__(
        self, algebra: TermAlgebra, reader: TermReader, index: Symbol, binomials: bool = True
    ) -> None:
        self.algebra, self.facts, self.index = algebra, reader.facts, index
        self.binomials = binomials
        self._region = reader.region
        self._counts = algebra.integers | reader.facts.integers
        self._names = {symbol: expr for expr, symbol in reader.parameters.items()}
        self._names |= {INDEX: index, GOLDEN: (1 + sympy.sqrt(5)) / 2}

    def __call__(self, terms: Iterable[HyperTerm]) -> Expr:
        """The total of the terms."""
        return Add(*map(self._term, terms))

    def fraction(self, fraction: RationalFunction) -> Expr:
        """A rational function, factored."""
        return Mul(*self._factors(fraction))

    def _term(self, term: HyperTerm) -> Expr:
        gammas = sorted(
            ((f.argument, power) for f, power in term.kernel if isinstance(f, Gamma)),
            key=lambda item: sort_key(item[0].expr()),
        )
        harmonics = Mul(
            *(
                held.harmonic(self.form(factor.argument), factor.order) ** power
                for factor, power in term.kernel
                if isinstance(factor, Harmonic)
            )
        )
        layouts = [self._absorbed(term.coefficient, gammas, eager) for eager in (False, True)]
        choices = [
            Mul(*self._factors(coefficient, term.kernel), *self._gammas(above, below), harmonics)
            for coefficient, above, below in layouts[: 1 + (layouts[0] != layouts[1])]
        ]
        summand = min(choices, key=lambda choice: len(Mul.make_args(choice)))
        return Sum(summand, (self.index, *map(self.form, term.span))) if term.span else summand

    def named(self, expr: Expr) -> Expr:
        """An expression in the algebra's symbols, in the user's."""
        return expr.xreplace(self._names)

    def form(self, form: Affine) -> Expr:
        """A form."""
        return self.named(form.expr())

    def _factors(self, fraction: RationalFunction, kernel: Kernel = frozenset()) -> list[Expr]:
        """The fraction's factors and the kernel's powers, with one exponent for each base."""
        constant, factors = fraction.factors()
        powers = [(self.algebra.field.expr(factor), S(power)) for factor, power in factors]
        powers += [(f.base, power * f.exponent) for f, power in kernel if isinstance(f, Power)]
        exponents: dict[Expr, Expr] = defaultdict(lambda: S.Zero)
        for polynomial, exponent in powers:
            sign, base = self._upright(polynomial)
            exponents[base] += self.named(exponent)
            exponents[S.NegativeOne] += self.named(exponent) if sign < 0 else 0
        signs = exponents.pop(S.NegativeOne, S.Zero).as_coefficients_dict()
        parity = Add(*(x * (count % 2) for x, count in signs.items()))
        return [*starmap(_power, exponents.items()), S.NegativeOne**parity, to_rational(constant)]

    def _upright(self, polynomial: Expr) -> tuple[int, Expr]:
        """A sign, and the polynomial times it: 1 - p rather than p - 1."""
        form = Affine.of(polynomial)
        if form.slopes and form.variables <= self._counts:
            flip = self._region.implies(-form)
        else:
            flip = len(form.slopes) == 1 and form.constant == -1
        return (-1, self.named(-polynomial)) if flip else (1, self.named(polynomial))

    def _absorbed(
        self, coefficient: RationalFunction, gammas: list[tuple[Affine, int]], eager: bool
    ) -> tuple[RationalFunction, list[Affine], list[Affine]]:
        """Factors moved into the gammas: all that can be, or those that hide a pole or a zero."""
        sides: dict[int, list[Affine]] = {1: [], -1: []}
        for argument, power in gammas:
            sign = 1 if power > 0 else -1
            for _ in range(abs(power)):
                coefficient, x = self._slid(coefficient, argument, sign, -sign)
                if eager or (sign > 0 and not self.binomials):
                    coefficient, x = self._slid(coefficient, x, sign, sign)
                sides[sign].append(x)
        return coefficient, sides[1], sides[-1]

    def _slid(
        self, coefficient: RationalFunction, x: Affine, power: int, step: int
    ) -> tuple[RationalFunction, Affine]:
        """gamma(x)^power with x moved by steps, while each takes a factor from the coefficient."""
        while x.slopes:
            factor = self.algebra.fraction(x if step > 0 else x - 1)
            source = coefficient.numerator if step == power else coefficient.denominator
            if not (source % factor.numerator).is_zero():
                break
            coefficient, x = coefficient * factor ** (-step * power), x + step
        return coefficient, x

    def _gammas(self, above: list[Affine], below: list[Affine]) -> list[Expr]:
        parts = []
        for take in (self._binomials, self._risings) if self.binomials else ():
            parts += [*take(above, below), *(1 / part for part in take(below, above))]
        return parts + [self._gamma(x) for x in above] + [1 / self._gamma(x) for x in below]

    def _binomials(self, above: list[Affine], below: list[Affine]) -> list[Expr]:
        """Takes each a!/(b! (a - b)!) out of the lists."""
        parts = []
        for top in list(above):
            for pair in combinations(below, 2):
                counts = [x for x in pair if self._is_integer(x)]
                if counts and pair[0] + pair[1] - 1 == top:
                    bottom = min(counts, key=lambda x: len(x.slopes))
                    parts.append(held.binomial(self.form(top - 1), self.form(bottom - 1)))
                    above.remove(top)
                    for x in pair:
                        below.remove(x)
                    break
        return parts

    def _risings(self, above: list[Affine], below: list[Affine]) -> list[Expr]:
        """Takes each gamma(a + n)/gamma(a) out of the lists, if a need not be an integer."""
        parts = []
        for top in list(above):
            for start in below:
                count = top - start
                rises = count.slopes and all(slope > 0 for _, slope in count.slopes)
                if rises and self._is_integer(count) and not self._is_integer(start):
                    parts.append(held.rf(self.form(start), self.form(count)))
                    above.remove(top)
                    below.remove(start)
                    break
        return parts

    def _gamma(self, x: Affine) -> Expr:
        return held.factorial(self.form(x - 1)) if self._is_integer(x) else held.gamma(self.form(x))

    def _is_integer(self, x: Affine) -> bool:
        return x.is_integral and x.variables <= self._counts


def _power(base: Expr, exponent: Expr) -> Expr:
    """base^exponent for an integer exponent, with a power of a power flattened."""
    root, inner = base.as_base_exp()
    return root ** (inner * exponent)


def doubtful_divisors(expr: Expr, facts: Assumptions) -> tuple[Expr, ...]:
    """The divisors in an expression that the facts do not show to be nonzero."""
    bases = {power.base for power in expr.atoms(sympy.Pow) if not facts.is_nonnegative(power.exp)}
    free = (base for base in bases if base.free_symbols <= expr.free_symbols)
    return tuple(
        base
        for base in sorted(free, key=sort_key)
        if not record_of(base).is_gamma and not facts.is_nonzero(base)
    )
