"""The normal form of an integrand: a sum of terms c * prod(base^power) * exp(sum(rate * shape)).

A power is distributed over a product only if it is an integer or the factors that leave are
positive throughout the range, so principal branches are respected. The form agrees with the
integrand wherever the integrand is finite.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property, reduce
from itertools import product

import sympy as sp
from sympy import Add, Expr, Mul, S, exp

from derive.proof import budget
from derive.proof.algebra.rational import cancel, factor_list
from derive.proof.functions import formula
from derive.proof.kernel import prover
from derive.proof.kernel.calculus.intervals import OpenInterval
from numeric import held
from numeric.held import log

MAX_TERMS = 600


def is_natural(power: Expr) -> bool:
    """Whether a power is one of 0, 1, 2, ..."""
    return bool(power.is_Integer and power >= 0)


def _merge(first: dict[Expr, Expr], second: dict[Expr, Expr]) -> dict[Expr, Expr]:
    merged = dict(first)
    for key, value in second.items():
        merged[key] = cancel(merged[key] + value) if key in merged else value
    return {key: value for key, value in merged.items() if value != 0}


@dataclass(frozen=True)
class IntegrandTerm:
    """coefficient * prod(base^power) * exp(sum(rate * shape)); only bases and shapes hold x."""

    coefficient: Expr = S.One
    powers: dict[Expr, Expr] = field(default_factory=dict)
    rates: dict[Expr, Expr] = field(default_factory=dict)

    @cached_property
    def shape(self) -> Expr:
        """The part that depends on x."""
        return Mul(*(base**power for base, power in self.powers.items()), exp(self.exponent))

    @property
    def exponent(self) -> Expr:
        """The argument of exp."""
        return Add(*(rate * shape for shape, rate in self.rates.items()))

    @property
    def expr(self) -> Expr:
        """The term as an expression."""
        return self.coefficient * self.shape

    @property
    def is_constant(self) -> bool:
        """Whether x is absent."""
        return not self.powers and not self.rates

    def without(self, *bases: Expr) -> IntegrandTerm:
        """The term with the powers of these bases struck out."""
        powers = {base: power for base, power in self.powers.items() if base not in bases}
        return IntegrandTerm(self.coefficient, powers, self.rates)

    def __mul__(self, other: IntegrandTerm) -> IntegrandTerm:
        powers, rates = _merge(self.powers, other.powers), _merge(self.rates, other.rates)
        return IntegrandTerm(self.coefficient * other.coefficient, powers, rates)

    def __pow__(self, p: Expr | int) -> IntegrandTerm:
        powers = {base: cancel(power * p) for base, power in self.powers.items()}
        rates = {shape: cancel(rate * p) for shape, rate in self.rates.items()}
        return IntegrandTerm(self.coefficient**p, powers, rates)


def total(terms: Iterable[IntegrandTerm]) -> Expr:
    """The sum, as an expression."""
    return Add(*(term.expr for term in terms))


def collect(terms: Iterable[IntegrandTerm]) -> list[IntegrandTerm]:
    """Add the terms that have the same shape."""
    like: dict[tuple, list[IntegrandTerm]] = {}
    for count, term in enumerate(terms):
        budget.check()
        if count > MAX_TERMS:
            raise budget.TooLarge("The integrand has too many terms.")
        key = (frozenset(term.powers.items()), frozenset(term.rates.items()))
        like.setdefault(key, []).append(term)
    sums = (
        IntegrandTerm(cancel(Add(*(t.coefficient for t in ts))), ts[0].powers, ts[0].rates)
        if ts[1:]
        else ts[0]
        for ts in like.values()
    )
    return [term for term in sums if term.coefficient != 0]


def multiply(first: list[IntegrandTerm], second: list[IntegrandTerm]) -> list[IntegrandTerm]:
    """The product of two sums."""
    return collect(s * t for s, t in product(first, second))


class IntegrationRange(OpenInterval):
    """A range of integration that can put a function into normal form."""

    @cached_property
    def _factored(self) -> dict[Expr, IntegrandTerm]:
        return {self.x: self._base(self.x)}

    def terms(self, f: Expr) -> list[IntegrandTerm]:
        """f multiplied out."""
        if f.is_Add and self.varies(f):
            return collect(term for part in f.args for term in self.terms(part))
        kept: list[Expr] = []
        sums: list[tuple[Expr, Expr]] = []
        polynomials: list[tuple[Expr, Expr]] = []
        for factor in Mul.make_args(f):
            base, power = factor.as_base_exp()
            if is_natural(power) and isinstance(base, log) and self.varies(base):
                base = self._logarithm(base.args[0])
            if is_natural(power) and base.is_Add and self.varies(base):
                (polynomials if base.is_polynomial(self.x) else sums).append((base, power))
            else:
                kept.append(factor)
        whole = self.factored(Mul(*kept))
        for base, power in polynomials:
            if any(b.is_Add for b in whole.powers):  # it may share a factor with one of these
                whole *= self.factored(base) ** power
            else:
                sums.append((base, power))
        opened = {b: p for b, p in whole.powers.items() if b.is_Add and is_natural(p)}
        terms = collect([whole.without(*opened)])
        for base, power in (*sums, *opened.items()):
            parts = self.terms(base)
            for _ in range(power):
                terms = multiply(terms, parts)
        return terms

    def coefficients(self, f: Expr) -> dict[Expr, Expr]:
        """The coefficient of each shape in f."""
        return {term.shape: term.coefficient for term in self.terms(f)}

    def line(self, f: Expr) -> tuple[Expr, Expr] | None:
        """p and q, if f is p + q x."""
        found = self.coefficients(f)
        return (found.get(S.One, S.Zero), found[self.x]) if {*found} - {1} == {self.x} else None

    def vanishes(self, f: Expr) -> bool:
        """Whether f is 0 wherever in the range it is finite."""
        return not self.terms(f) or prover.is_zero(f, self.inside)

    def factored(self, f: Expr) -> IntegrandTerm:
        """f as one term."""
        if f not in self._factored:
            budget.check()
            self._factored[f] = self._factor(f)
        return self._factored[f]

    def _factor(self, f: Expr) -> IntegrandTerm:
        if not self.varies(f):
            return IntegrandTerm(f)
        if f.is_Mul:
            return reduce(IntegrandTerm.__mul__, map(self.factored, f.args))
        if f.is_Add:
            return self._sum(f)
        if f.is_Pow:
            return self._power(*f.args)
        if isinstance(f, exp):
            return self._exponential(f.args[0])
        if isinstance(f, log):
            expanded = self._logarithm(f.args[0])
            return self._base(expanded) if isinstance(expanded, log) else self.factored(expanded)
        if (defined := formula(f)) is not None:
            return self.factored(defined)
        if isinstance(f, held.Sum | held.Product):
            from derive.proof.kernel.calculus.separation import separated

            apart = separated(f, self)
            return self._base(f) if apart is None else self.factored(apart)
        if isinstance(f, sp.Function) and all(isinstance(arg, Expr) for arg in f.args):
            normal = f.func(*(total(self.terms(a)) if self.varies(a) else a for a in f.args))
            return self._base(normal) if normal.func is f.func else self.factored(normal)
        return self._base(f)

    def _base(self, base: Expr) -> IntegrandTerm:
        """A factor that splits no further; a sum is made positive if it has one sign."""
        if base.is_Add:
            is_short = len(base.args) <= 3
            sign = self.sign(base, by_slope=is_short and not base.is_polynomial(self.x))
            if sign == -1 or (sign is None and base.could_extract_minus_sign()):
                return IntegrandTerm(S.NegativeOne, {-base: S.One})
        return IntegrandTerm(S.One, {base: S.One})

    def _sum(self, f: Expr) -> IntegrandTerm:
        parts = collect(map(self.factored, f.args))
        if len(parts) < 2:
            return parts[0] if parts else IntegrandTerm(S.Zero)
        # FLINT would not see what exp(a + b) and exp(a + c), or x^a and x^(2a), have in common.
        first = parts[0]
        powers = {b: p for b, p in first.powers.items() if not p.is_Integer}
        common = IntegrandTerm(
            S.One,
            {b: p for b, p in powers.items() if all(b in part.powers for part in parts)},
            {s: r for s, r in first.rates.items() if all(s in part.rates for part in parts)},
        )
        constant, factors = factor_list(total(part * common**-1 for part in parts))
        sums = [(g, k) for g, k in factors if g.is_Add and self.varies(g)]
        others = (self.factored(g) ** k for g, k in factors if (g, k) not in sums)
        return reduce(
            IntegrandTerm.__mul__,
            [
                IntegrandTerm(constant),
                common,
                *others,
                *(self._base(g) ** k for g, k in self._binomials(sums)),
            ],
        )

    def _binomials(self, sums: list[tuple[Expr, int]]) -> list[tuple[Expr, int]]:
        """Keep p + q x^n whole, since a substitution makes it linear."""
        if len(sums) > 1 and len({k for _, k in sums}) == 1:
            whole = cancel(Mul(*(g for g, _ in sums)))
            if len({term.as_independent(self.x)[1] for term in whole.args} - {1}) == 1:
                return [(whole, sums[0][1])]
        return sums

    def sign_by_factors(self, f: Expr) -> int | None:
        """The one strict sign of f, from those of its factors."""
        return self.inside.sign(self._positive_part(f)[1])

    def _positive_part(self, f: Expr) -> tuple[IntegrandTerm, Expr]:
        """A term that is positive throughout, and what is left of f."""
        term = self.factored(f)
        real = self.inside.is_real
        powers, rest = {}, term.coefficient
        for base, power in term.powers.items():
            sign = self.sign(base) if real(power) else None
            if sign == 1:
                powers[base] = power
            elif sign == -1:
                powers[-base], rest = power, rest * S.NegativeOne**power
            else:
                rest *= base**power
        rates = {s: rate for s, rate in term.rates.items() if real(s) and real(rate)}
        rest *= exp(Add(*(rate * s for s, rate in term.rates.items() if s not in rates)))
        return IntegrandTerm(S.One, powers, rates), rest

    def _power(self, base: Expr, p: Expr) -> IntegrandTerm:
        if self.varies(p):
            if not self.inside.is_nonzero(base):
                return IntegrandTerm(S.One, {base**p: S.One})
            return self._exponential(p * log(base))
        if self.facts.is_integer(p):
            return self.factored(base) ** p
        positive, rest = self._positive_part(base)
        return positive**p * (
            IntegrandTerm(S.One, {rest: p}) if self.varies(rest) else IntegrandTerm(rest**p)
        )

    def _logarithm(self, f: Expr) -> Expr:
        positive, rest = self._positive_part(f)
        logs = (power * log(base) for base, power in positive.powers.items())
        return Add(log(rest), *logs, positive.exponent)

    def _exponential(self, argument: Expr) -> IntegrandTerm:
        result = IntegrandTerm()
        for term in self.terms(argument):
            if term.is_constant:
                result *= IntegrandTerm(exp(term.coefficient))
            elif isinstance(term.shape, log):
                result *= IntegrandTerm(S.One, {term.shape.args[0]: cancel(term.coefficient)})
            else:
                result *= IntegrandTerm(S.One, {}, {term.shape: cancel(term.coefficient)})
        return result
