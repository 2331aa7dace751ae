"""Means of polynomials in sums over a sample, and of products over it, by independence."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import sympy
from sympy import Add, Basic, Expr, Mul, Symbol
from sympy.logic.boolalg import Boolean
from sympy.utilities.iterables import multiset_partitions

from derive.model.probability.entries import NotDerived, counter, entries
from derive.model.probability.space import Space
from derive.model.probability.variables import Finite, has_bare
from derive.model.samples.members import (
    Span,
    families_in,
    index_of,
    member,
    names_taken,
    span_of,
    unclear_index,
)
from derive.model.samples.products import multiplied, summed
from derive.notation import plain
from derive.notation.editing import fresh_name
from derive.notation.operators import All
from derive.proof import Assumptions
from derive.proof.claims.binders import peel, substitute
from numeric.held import Product, Sum


@dataclass(frozen=True)
class Block:
    """The entries of some families over one range. `member` has the variables of entry `index`."""

    parts: list[Basic]  # the aggregates over it
    span: Span
    index: Symbol
    names: dict[Expr, Symbol]
    member: Space
    random: set[Symbol]  # the variables outside it
    facts: Assumptions

    @staticmethod
    def over(parts: list[Basic], whole: Basic, space: Space, facts: Assumptions) -> "Block":
        """The block that some aggregates of a formula run through."""
        (low, high), families = span_of(parts[0]), families_in(sympy.Tuple(*parts), space)
        for variable in families:
            is_declared = not isinstance(variable, Finite) and variable.index
            mentioned = {i for i in map(counter, parts) if has_bare(variable.formulas, i)}
            free = {index_of(variable)} & sympy.Tuple(*parts).free_symbols
            if not is_declared and (unclear := mentioned - {index_of(variable)} | free):
                raise unclear_index(unclear)
        taken = names_taken(whole, space, facts)
        busy = whole.free_symbols | {x for v in families for x in v.mentions - {index_of(v)}}
        wanted = counter(parts[0])
        is_free = wanted not in busy and not any(has_bare(r, wanted) for r in facts.relations)
        index = wanted if is_free else Symbol(fresh_name(taken, "i"))
        inside, own = facts.within(index, low, high), Space()
        names = member(families, index, own, taken | {index.name}, inside)
        return Block(parts, (low, high), index, names, own, space.random, facts)

    def term(self, part: Basic) -> Basic | None:
        """What one member contributes to an aggregate, if that involves no other member."""
        body = part.function if isinstance(part, All) else peel(part)[0]
        if body.has(*self.parts):
            return None
        term = substitute(substitute(body, {counter(part): self.index}), self.names)
        own = {entry.base for entry in self.names}
        others = entries(term, self.random)
        return None if any(x.has(self.index) or x.base in own for x in others) else term

    def mean(self, term: Expr, event: Boolean = sympy.true) -> Expr:
        """The mean for one member, given all that is outside the block."""
        return self.member.mean(term, event, self.facts.within(self.index, *self.span))

    def averaged(self, g: Expr, events: list[All]) -> Expr | None:
        """E[g; events] over the block: g is a polynomial in its sums, or a sum of products."""
        names = {part: sympy.Dummy() for part in self.parts if not isinstance(part, All)}
        terms = {name: self.term(part) for part, name in names.items() if g.has(part)}
        conditions = list(map(self.term, events))
        if None in (*terms.values(), *conditions) or g.has(*(set(self.parts) - set(names))):
            return None
        sums = [name for part, name in names.items() if isinstance(part, Sum) and name in terms]
        products = [name for part, name in names.items() if isinstance(part, Product)]
        named = g.xreplace(names)
        if not events and terms.keys() == {*sums} and named.is_polynomial(*sums):
            return self._polynomial(named, terms)
        for form in ([named], Add.make_args(sympy.expand(named, power_exp=False, log=False))):
            split = [_as_product(x, terms, sums, products) for x in form]
            if all(split):
                return Add(
                    *(
                        rest * self._multiplied(self.mean(each, sympy.And(*conditions)))
                        for rest, each in filter(None, split)
                    )
                )
        return None

    def _multiplied(self, term: Expr) -> Expr:
        return multiplied(term, (self.index, *self.span), self.random, self.facts)

    def _polynomial(self, g: Expr, terms: dict[Symbol, Expr]) -> Expr:
        (low, high), total = self.span, sympy.S.Zero
        formulas = sympy.Tuple(*terms.values(), *(v.formulas for v in self.member.variables))
        for powers, coefficient in sympy.Poly(g, *terms).terms() if terms else [((), g)]:
            factors = [term for term, power in zip(terms.values(), powers) for _ in range(power)]
            if self.index in formulas.free_symbols:
                total += coefficient * _by_cumulants(factors, (self.index, low, high), self.mean)
            else:
                total += coefficient * mean_of_product(factors, high - low + 1, self.mean)
        return total


def _as_product(
    g: Expr, terms: dict[Symbol, Expr], sums: list[Symbol], products: list[Symbol]
) -> tuple[Expr, Expr] | None:
    """g as a constant times a product over the members: the constant, and one member's factor."""
    rest, each = sympy.S.One, sympy.S.One
    for factor in Mul.make_args(g):
        base, exponent = factor.as_base_exp()
        if not factor.has(*terms):
            rest *= factor
        elif base in products and exponent.is_Integer:
            each *= terms[base] ** exponent
        elif not base.has(*terms) and not exponent.has(*(terms.keys() - {*sums})):
            line = exponent.as_poly(*sums)
            if line is None or line.total_degree() > 1:
                return None
            if base == 0 and not all(c.is_positive for c in line.coeffs()):
                return None  # 0^(n - S) is not 0^n * 0^(-S)
            rest *= base ** line.coeff_monomial(1)
            each *= base ** Add(*(line.coeff_monomial(x) * terms[x] for x in sums))
        else:
            return None
    return rest, each


def mean_of_product(terms: Sequence[Expr], n: Expr, mean: Callable[[Expr], Expr]) -> Expr:
    """The mean of a product of sums over `n` copies, by which of the indices are equal."""
    total = sympy.S.Zero
    for blocks in _partitions(terms):
        ways = Mul(*(n - j for j in range(len(blocks))))
        total += ways * Mul(*(mean(Mul(*block)) for block in blocks))
    return total


def _by_cumulants(terms: Sequence[Expr], span: tuple, mean: Callable[[Expr], Expr]) -> Expr:
    """The mean of a product of sums over independent variables, whose cumulants add up."""

    def cumulant(block: list[Expr]) -> Expr:
        return Add(
            *(
                (-1) ** (len(split) - 1)
                * math.factorial(len(split) - 1)
                * Mul(*(mean(Mul(*part)) for part in split))
                for split in _partitions(block)
            )
        )

    return Add(*(Mul(*(Sum(cumulant(b), span) for b in blocks)) for blocks in _partitions(terms)))


def _partitions(items: Sequence[Expr]) -> list[list[list[Expr]]]:
    splits = multiset_partitions(len(items)) if items else [[]]
    return [[[items[j] for j in block] for block in blocks] for blocks in splits]


def multiplied_out(expr: Basic, random: set[Symbol]) -> Basic:
    """With each sum over a sample expanded, and what all its terms share taken outside."""
    if not entries(expr, random) or not expr.args:
        return expr
    if not isinstance(expr, Sum):
        return expr.func(*(multiplied_out(x, random) for x in expr.args))
    body, span = peel(expr)
    return summed(multiplied_out(body, random), tuple(span), random)


def require_count(part: Basic, facts: Assumptions) -> None:
    """Refuse a range whose length may be negative, or not whole."""
    low, high = span_of(part)
    if not (facts.is_integer(n := high - low + 1) and facts.is_nonnegative(n)):
        raise NotDerived(
            f"The number of copies in {plain(part)}, {plain(n)}, "
            "must be known to be a nonnegative integer."
        )
