"""Which expressions take only integer values, and which avoid the poles of gamma."""

from itertools import product
from math import prod
from typing import TYPE_CHECKING

import sympy
from sympy import Expr

from derive.proof import budget
from derive.proof.algebra.multivariate import variables
from derive.proof.algebra.rational import Field, is_arithmetic
from derive.proof.functions import record_of
from numeric import held

if TYPE_CHECKING:
    from derive.proof.kernel.facts.assumptions import Assumptions

MAX_GRID = 2000
MAX_POLES = 20  # that are ruled out one by one


def is_plainly_integer(expr: Expr, facts: "Assumptions") -> bool:
    """Whether an expression is a polynomial in integer symbols, with integer coefficients."""
    if expr.is_Add or expr.is_Mul:
        return all(is_plainly_integer(part, facts) for part in expr.args)
    if expr.is_Pow and expr.exp.is_Integer and expr.exp > 0:
        return is_plainly_integer(expr.base, facts)
    return bool(expr.is_Integer) or facts.is_declared(expr, facts.integers)


def is_integer(expr: Expr, facts: "Assumptions") -> bool:
    """Whether an expression is an integer wherever it is defined."""
    if is_plainly_integer(expr, facts):
        return True
    if expr.is_Atom:
        return False
    if is_arithmetic(expr):
        return _is_integer_valued(expr, facts) or _is_integer_sequence(expr, facts)
    if expr.is_Pow:
        whole = all(map(facts.is_integer, expr.args))
        return whole and (expr.base == -1 or facts.is_nonnegative(expr.exp))
    if isinstance(expr, held.Piecewise):
        return all(facts.is_integer(value) for value, _ in expr.args)
    return record_of(expr).is_integer(facts, *expr.args)


def _is_integer_valued(expr: Expr, facts: "Assumptions") -> bool:
    """A polynomial of degree d is whole at all integers if it is at 0, ..., d, as n(n + 1)/2 is."""
    field = Field.of(expr)
    try:
        value = field(expr)
    except (budget.TooLarge, ZeroDivisionError):
        return False
    polynomial = value.numerator
    if not value.denominator.is_one():
        return False
    if not all(facts.is_integer(field.atoms[index]) for index in variables(polynomial)):
        return False
    if all(coefficient.q == 1 for coefficient in polynomial.coeffs()):
        return True
    grid = [range(degree + 1) for degree in polynomial.degrees()]
    return prod(map(len, grid)) <= MAX_GRID and all(polynomial(*at).q == 1 for at in product(*grid))


def _is_integer_sequence(expr: Expr, facts: "Assumptions") -> bool:
    """A sum of terms p(n) b^n, for integers b, has a monic recurrence: its first values decide."""
    if len(expr.free_symbols) != 1 or not any(p.exp.free_symbols for p in expr.atoms(sympy.Pow)):
        return False
    (n,), field = expr.free_symbols, Field.of(expr)
    for atom in field.atoms:
        linear = atom.is_Pow and (rate := atom.exp.diff(n)).is_Integer and rate > 0
        if not (atom == n or (linear and atom.base.is_Integer and atom.base != 0)):
            return False
    value, start = field(expr), facts.bounds(n)[0]
    if not (
        value.denominator.is_one() and n in facts.integers and start.is_Integer and abs(start) < 100
    ):
        return False
    order = len(value.numerator) * (max(value.degree(n), 0) + 1)
    return order < 100 and all(expr.xreplace({n: start + j}).is_Integer for j in range(order))


def avoids_poles(expr: Expr, facts: "Assumptions") -> bool:
    """Whether an expression is never 0, -1, -2, ..."""
    if not facts.signs(expr) & {0, -1}:
        return True
    has_sines = any(relation.has(held.sin) for relation in facts.relations)
    if has_sines and facts.is_nonzero(held.sin(sympy.expand_mul(sympy.pi * expr))):
        return True
    rational, rest = facts.eliminate(expr).as_coeff_Add()
    if not rational.is_Integer and facts.is_integer(rest):
        return True
    if not facts.is_real(expr):
        if (parts := facts.complex_parts(expr)) is None or parts[1] == 0:
            return False
        return facts.is_nonzero(parts[1]) or avoids_poles(parts[0], facts)
    low, high = facts.bounds(expr)
    if not low >= -MAX_POLES:
        return False
    poles = range(held.ceiling(low), held.floor(min(high, 0)) + 1)
    return all(facts.is_nonzero(expr - pole) for pole in poles)
