"""A sum or product over a sample, arranged so that the random parameters stand outside it."""

import sympy
from sympy import Add, Expr, Mul, Symbol
from sympy.logic.boolalg import Boolean

from derive.model.isolating import ORDERS
from derive.model.probability.entries import OVER_A_RANGE
from derive.model.probability.variables import without_indicators
from derive.notation.operators import Maximum, Minimum
from derive.proof import Assumptions
from numeric.held import Piecewise, Product, Sum, log

Range = tuple[Symbol, Expr, Expr]


def summed(term: Expr, span: Range, random: set[Symbol]) -> Expr:
    """The sum of a term. It is multiplied out only as far as it has random variables in it."""
    index, low, high = span
    if index not in term.free_symbols:
        return (high - low + 1) * term
    if term.is_Add:
        return Add(*(summed(x, span, random) for x in term.args))
    own = Mul(*(x for x in Mul.make_args(term) if index in x.free_symbols))
    constant = Mul(*(x for x in Mul.make_args(term) if index not in x.free_symbols))
    if own.is_Add:
        return constant * summed(own, span, random)
    if own.free_symbols & random:
        inner = {x: sympy.Dummy() for x in own.atoms(*OVER_A_RANGE) if isinstance(x, Expr)}
        opened = sympy.expand(own.xreplace(inner), power_exp=False, log=False)
        if opened.is_Add:
            opened = opened.xreplace({name: x for x, name in inner.items()})
            return constant * summed(opened, span, random)
    return constant * Sum(own, span)


def multiplied(term: Expr, span: Range, random: set[Symbol], facts: Assumptions) -> Expr:
    """The product of a term, factor by factor: that of L^y[i] is L to the sum of the y[i]."""
    index, low, high = span
    inside, value = facts.within(*span), sympy.S.One
    bare, conditions = without_indicators(term)
    bounds = [_of_the_extreme(c, span) for c in conditions]
    if bounds and None not in bounds and facts.is_nonnegative(high - low):
        return Piecewise((multiplied(bare, span, random, facts), sympy.And(*bounds)), (0, True))
    for factor in Mul.make_args(term):
        base, exponent = factor.args if factor.is_Pow else (factor, sympy.S.One)
        if isinstance(factor, sympy.exp):
            value *= sympy.exp(summed(factor.args[0], span, random))
        elif base.is_Mul and _may_part(base, exponent, inside):
            value *= Mul(*(multiplied(x**exponent, span, random, facts) for x in base.args))
        elif index not in base.free_symbols and _may_add(base, exponent, index, inside):
            value *= base ** summed(exponent, span, random)
        elif index not in exponent.free_symbols and (
            exponent.is_Integer or inside.is_positive(base)
        ):
            value *= Product(base, span) ** exponent
        elif inside.is_positive(base) and exponent.free_symbols & random:
            value *= sympy.exp(summed(exponent * log(base), span, random))
        else:
            value *= Product(factor, span)
    return value


def _of_the_extreme(condition: Boolean, span: Range) -> Boolean | None:
    """An inequality at each index as one: each x[i] is below t just if the largest is."""
    if span[0] not in condition.free_symbols:
        return condition
    if isinstance(condition, ORDERS):
        order = sympy.Le if "=" in condition.rel_op else sympy.Lt
        small, large = condition.lts, condition.gts
        if span[0] not in large.free_symbols:
            return order(Maximum(small, sympy.Tuple(*span)), large)
        if span[0] not in small.free_symbols:
            return order(small, Minimum(large, sympy.Tuple(*span)))
    return None


def _may_part(base: Expr, exponent: Expr, facts: Assumptions) -> bool:
    """Is the power of this product the product of the powers?"""
    return facts.is_integer(exponent) or all(map(facts.is_nonnegative, base.args))


def _may_add(base: Expr, exponent: Expr, index: Symbol, facts: Assumptions) -> bool:
    """May the exponents be added? Not if 0 is raised to a negative power."""
    is_same = index not in exponent.free_symbols
    return is_same or facts.is_nonzero(base) or facts.is_nonnegative(exponent)
