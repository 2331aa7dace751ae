"""Choosing how to write a result."""

from contextlib import suppress

import sympy
from sympy import Expr

from derive.proof import budget
from derive.proof.assumptions import Assumptions
from derive.proof.domain import is_defined
from derive.proof.normal.form import oriented_factors, simplify
from derive.proof.rational import Field, scaled


def factor(expr: Expr, facts: Assumptions) -> Expr:
    """An expression factored, with 1 - p for p - 1 where the facts make that positive."""
    constant, factors = oriented_factors(Field.of(expr)(expr), facts)
    return scaled(constant, sympy.Mul(*(part**power for part, power in factors.items())))


def tidy(expr: Expr, facts: Assumptions) -> Expr:
    """The shortest of some equal forms of an expression that is defined at each allowed point."""
    forms = []
    with suppress(budget.TooLarge, ZeroDivisionError), budget.collecting_notes():
        normal = _with_factorials(simplify(expr, facts), facts)
        expanded = [Field()(normal).expr()] if normal.is_polynomial() else []
        forms = [f for f in (factor(expr, facts), normal, *expanded) if is_defined(f, facts)]
    return min([*forms, expr], key=_length)


def _with_factorials(expr: Expr, facts: Assumptions) -> Expr:
    whole = [gamma for gamma in expr.atoms(sympy.gamma) if facts.is_integer(gamma.args[0])]
    return expr.xreplace({gamma: sympy.factorial(gamma.args[0] - 1) for gamma in whole})


def _length(expr: Expr) -> int:
    """The symbols, numbers and functions that a reader must take in."""
    if not expr.args:
        return 1
    if expr.is_Pow and expr.exp == -1:
        return _length(expr.base)
    named = not (expr.is_Add or expr.is_Mul or expr.is_Pow)
    return named + sum(map(_length, expr.args))
