"""Finite products, factor by factor: exponents add, and linear factors give factorials."""

import sympy
from sympy import Expr, Symbol

from derive.proof import budget
from derive.proof.algebra.affine import sort_key
from derive.proof.algebra.rational import Field, factor_list
from derive.proof.claims.binders import opened, substitute
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.normal import simplify
from derive.proof.kernel.sums.ranges import is_defined_on, total
from numeric.held import Product, factorial, rf

MAX_FACTORS = 400


def by_factors(binder: Product, facts: Assumptions) -> Expr | None:
    """A finite product that runs forward, with each factor multiplied up apart."""
    body, k, low, high = opened(binder)
    inside = facts.within(k, low, high)
    constant, factors = factor_list(body if body.is_Mul else simplify(body, inside))
    powers = dict(factors)
    value = constant ** (high - low + 1) * _telescoped(powers, k, low, high, facts)
    for factor, power in powers.items():
        if not is_defined_on(factor**power, k, low, high, facts):
            return None
        value *= _multiplied(factor, k, low, high, facts) ** power
    return value


def _telescoped(
    powers: dict[Expr, int], k: Symbol, low: Expr, high: Expr, facts: Assumptions
) -> Expr:
    """Takes each g(k + 1)/g(k) out of the powers, and gives their product."""
    value = sympy.S.One
    for factor in sorted(powers, key=sort_key):
        following = substitute(factor, {k: k + 1}).expand()
        partner = next((other for other in powers if other.expand() == following), factor)
        if powers[factor] * powers[partner] >= 0:
            continue
        if facts.within(k, low, high + 1).is_nonzero(factor):
            count = min(abs(powers[factor]), abs(powers[partner])) * (
                1 if powers[partner] > 0 else -1
            )
            powers[partner] -= count
            powers[factor] += count
            value *= (substitute(factor, {k: high + 1}) / substitute(factor, {k: low})) ** count
    return value


def _multiplied(factor: Expr, k: Symbol, low: Expr, high: Expr, facts: Assumptions) -> Expr:
    count, inside = high - low + 1, facts.within(k, low, high)
    if k not in factor.free_symbols:
        return factor**count
    base, exponent = factor.as_base_exp()
    if k not in base.free_symbols:
        counts = inside.is_integer(exponent) and inside.is_nonnegative(exponent)
        if counts or facts.is_nonzero(base):
            return base ** total(exponent, k, low, high)
    elif exponent != 1 and k not in exponent.free_symbols and inside.is_positive(base):
        return Product(base, (k, low, high)) ** exponent
    elif factor.is_polynomial(k) and (line := Field([k])(factor)).degree(k) == 1:
        slope = line.coefficients(k)[1].expr()
        if facts.is_nonzero(slope):
            first, last = (substitute(factor, {k: end}) for end in (low, high))
            return _line(first, last, slope, count, facts)
    return Product(factor, (k, low, high))


def _line(first: Expr, last: Expr, slope: Expr, count: Expr, facts: Assumptions) -> Expr:
    """The product of an arithmetic progression."""
    if facts.is_positive(-slope):
        return _line(last, first, -slope, count, facts)
    start = (first / slope).expand()
    if facts.is_integer(start) and facts.is_positive(start):
        return slope**count * factorial(start + count - 1) / factorial(start - 1)
    if facts.is_nonnegative(-last / slope) and not facts.is_nonnegative(start):
        return (-slope) ** count * _line(-last / slope, -start, sympy.S.One, count, facts)
    if count.is_Integer and count > MAX_FACTORS and start.free_symbols:
        raise budget.TooLarge("A product has too many factors to multiply out.")
    return slope**count * rf(start, count)
