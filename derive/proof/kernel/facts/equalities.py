"""Using assumed equalities to eliminate symbols."""

from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

import sympy
from sympy import Expr, Symbol

from derive.proof.algebra.rational import Field
from derive.proof.algebra.sign_sets import NOT_FINITE
from derive.proof.claims.binders import substitute
from derive.proof.functions import reciprocal_gamma_argument
from derive.proof.kernel.facts.integers import is_plainly_integer

if TYPE_CHECKING:
    from derive.proof.kernel.facts.assumptions import Assumptions


def solve(
    equations: list[sympy.Eq], facts: "Assumptions", preferred: Collection[Symbol]
) -> dict[Symbol, Expr]:
    """One symbol from each equation that is linear in one, in terms of those that remain."""
    solved: dict[Symbol, Expr] = {}
    for equation in equations:
        ranked = [
            (
                symbol not in preferred,
                symbol in facts.integers and not is_plainly_integer(value, facts),
                symbol != equation.lhs,
                not value.is_polynomial(),
                position,
                {symbol: value},
            )
            for position, (symbol, value) in enumerate(
                _solutions(substitute(equation.lhs - equation.rhs, solved), facts)
            )
        ]
        if ranked:
            best = min(ranked)[-1]
            solved = {symbol: substitute(value, best) for symbol, value in solved.items()} | best
    return solved


def _solutions(zero: Expr, facts: "Assumptions") -> Iterator[tuple[Symbol, Expr]]:
    """Each symbol in which the equation is linear with a non-zero slope, and its value."""
    if zero in NOT_FINITE or zero.has(sympy.zoo, sympy.nan):
        return
    gammas = (x for x in map(reciprocal_gamma_argument, zero.atoms(sympy.Pow)) if x is not None)
    if not all(map(facts.avoids_poles, gammas)):  # x/gamma(y) = 0 does not give x = 0
        return
    field = Field.of(zero)
    polynomial = field.fraction(field(zero).numerator)
    inner = sympy.Tuple(*(atom for atom in field.atoms if not atom.is_Symbol)).free_symbols
    for symbol in reversed(field.atoms):
        if symbol.is_Symbol and symbol not in inner and polynomial.degree(symbol) == 1:
            constant, slope = polynomial.coefficients(symbol)
            if slope.number() is not None or facts.is_nonzero(slope.expr()):
                yield symbol, (-constant / slope).expr()
