"""Which expressions take only integer values."""

from itertools import product
from math import prod
from typing import TYPE_CHECKING

import sympy
from sympy import Expr

from derive.proof import budget
from derive.proof.rational import Field, is_arithmetic, variables

if TYPE_CHECKING:
    from derive.proof.assumptions import Assumptions

MAX_GRID = 2000

_WHOLE_ON_REALS = (sympy.floor, sympy.ceiling, sympy.sign)
_WHOLE_ON_INTEGERS = (
    *(sympy.Mod, sympy.Abs, sympy.Max, sympy.Min, sympy.binomial, sympy.factorial, sympy.gamma),
    *(sympy.fibonacci, sympy.lucas, sympy.subfactorial, sympy.totient, sympy.KroneckerDelta),
)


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
        return _is_integer_valued(expr, facts)
    if expr.is_Pow:
        whole = all(map(facts.is_integer, expr.args))
        return whole and (expr.base == -1 or facts.is_nonnegative(expr.exp))
    if isinstance(expr, sympy.Piecewise):
        return all(facts.is_integer(value) for value, _ in expr.args)
    if isinstance(expr, _WHOLE_ON_REALS):
        return facts.is_real(expr.args[0])
    return isinstance(expr, _WHOLE_ON_INTEGERS) and all(map(facts.is_integer, expr.args))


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
