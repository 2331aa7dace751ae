"""Choosing how to write a result."""

from collections.abc import Iterator
from contextlib import suppress

import sympy
from sympy import Expr
from sympy.logic.boolalg import Boolean
from sympy.utilities.iterables import connected_components

from derive.proof import budget
from derive.proof.algebra.rational import Field, scaled
from derive.proof.claims.binders import BINDERS
from derive.proof.kernel.domain import is_defined
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.normal.form import oriented_factors, simplify
from numeric import held

MAX_JOINED = 3  # unrelated parts of a sum: a common denominator grows exponentially with them


def factor(expr: Expr, facts: Assumptions) -> Expr:
    """An expression factored, with 1 - p for p - 1 where the facts make that positive."""
    constant, factors = oriented_factors(Field.of(expr)(expr), facts)
    return scaled(constant, sympy.Mul(*(part**power for part, power in factors.items())))


def tidy(expr: Expr, facts: Assumptions) -> Expr:
    """The shortest of some equal forms of an expression that is defined at each allowed point."""
    if isinstance(expr, held.Piecewise):
        return _tidy_pieces(expr, facts)
    if len(parts := unrelated_parts(expr)) > MAX_JOINED and not facts.equalities:
        return sympy.Add(*(tidy(part, facts) for part in parts))
    forms = []
    with suppress(budget.TooLarge, ZeroDivisionError), budget.collecting_notes():
        normal = _with_factorials(simplify(expr, facts), facts)
        expanded = [Field()(normal).expr()] if normal.is_polynomial() else []
        found = (factor(expr, facts), normal, *expanded, *_multiplied_in(normal))
        forms = [form for form in found if is_defined(form, facts)]
    return min((_with_short_exponents(form, facts) for form in (*forms, expr)), key=length)


def unrelated_parts(expr: Expr) -> list[Expr]:
    """A sum in parts that share no symbol: a^2 + a*b + c as a^2 + a*b and c."""
    terms = sympy.Add.make_args(expr)
    having = {x: term for term in terms for x in term.free_symbols}
    links = [(term, having[x]) for term in terms for x in term.free_symbols]
    return [sympy.Add(*group) for group in connected_components((terms, links))]


def _tidy_pieces(expr: held.Piecewise, facts: Assumptions) -> Expr:
    """One Piecewise, less the pieces that never apply."""
    kept, remaining = [], facts
    for value, condition in _flattened(expr):
        if not (where := remaining.assuming(condition)).is_contradictory():
            needed = [
                part for part in sympy.And.make_args(condition) if not remaining.implies(part)
            ]
            kept.append((tidy(value, where), sympy.And(*needed)))
        remaining = remaining.assuming(~condition)
    return held.Piecewise(*kept) if kept else expr


def _flattened(expr: Expr) -> Iterator[tuple[Expr, Boolean]]:
    if not isinstance(expr, held.Piecewise):
        yield expr, sympy.true
        return
    for value, outer in expr.args:
        yield from ((inner_value, outer & inner) for inner_value, inner in _flattened(value))


def _multiplied_in(product: Expr) -> Iterator[Expr]:
    """A product with its exponentials, or all its other factors, taken into its one bracket."""
    factors = sympy.Mul.make_args(product)
    if len(brackets := [f for f in factors if f.is_Add]) != 1:
        return
    for taken in (
        [f for f in factors if isinstance(f, sympy.exp)],
        [f for f in factors if not f.is_Add],
    ):
        inside = sympy.Add(*(sympy.Mul(term, *taken) for term in brackets[0].args))
        yield sympy.Mul(inside, *(f for f in factors if not f.is_Add and f not in taken))


def _with_short_exponents(expr: Expr, facts: Assumptions) -> Expr:
    shorter = {}
    for power in expr.atoms(sympy.exp) if not expr.has(*BINDERS) else ():
        with suppress(budget.TooLarge, ZeroDivisionError):
            shorter[power] = sympy.exp(min(power.exp, factor(power.exp, facts), key=length))
    return expr.xreplace(shorter)


def _with_factorials(expr: Expr, facts: Assumptions) -> Expr:
    whole = [gamma for gamma in expr.atoms(held.gamma) if facts.is_integer(gamma.args[0])]
    return expr.xreplace({gamma: held.factorial(gamma.args[0] - 1) for gamma in whole})


def length(expr: Expr) -> int:
    """The symbols, numbers and functions that a reader must take in."""
    if not expr.args:
        return 1
    if expr.is_Pow and expr.exp == -1:
        return length(expr.base)
    named = not (expr.is_Add or expr.is_Mul or expr.is_Pow)
    return named + sum(map(length, expr.args))
