"""Conditions as the sign engine holds them. SymPy's relations are slow to build, and evaluate."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import sympy
from sympy import Expr
from sympy.logic.boolalg import Boolean

from derive.proof.kernel.facts.feasibility import (
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    POSITIVE,
    ZERO,
)
from numeric import held

NOT_REAL = 1j  # the "sign" of a number off the real line
Possible = frozenset[complex]
UNEQUAL: Possible = NONZERO | {NOT_REAL}
ANYTHING: Possible = UNEQUAL | ZERO

SIGNS: dict[str, Possible] = {
    "<": NEGATIVE,
    "<=": NONPOSITIVE,
    "==": ZERO,
    "!=": UNEQUAL,
    ">=": NONNEGATIVE,
    ">": POSITIVE,
}


def multiplied(factors: list[Possible]) -> Possible:
    """The signs of a product."""
    signs: Possible = POSITIVE
    for factor in factors:
        products = {a * b if (a * b).imag == 0 else NOT_REAL for a, b in product(signs, factor)}
        signs = frozenset(s for s in ANYTHING if s in products) | (
            UNEQUAL if NOT_REAL in signs & factor else frozenset()
        )
    return signs


def raised(signs: Possible, power: int) -> Possible:
    """The signs of an integer power."""
    powers = frozenset(s if power % 2 or s == NOT_REAL else s * s for s in signs)
    if NOT_REAL in signs and abs(power) > 1:
        powers |= UNEQUAL
    return powers - ZERO if power < 0 else powers


@dataclass(frozen=True)
class Signed:
    """The statement that an expression has one of some signs."""

    expr: Expr
    signs: Possible


Alternatives = list[list[Signed]]  # at least one of these conjunctions holds


def alternatives(condition: Boolean) -> Alternatives:
    """A condition in disjunctive form. A part that cannot be expressed is weakened to true."""
    if isinstance(condition, sympy.Rel) and all(isinstance(s, Expr) for s in condition.args):
        return _compared(condition)
    if isinstance(condition, sympy.And):
        return [sum(parts, []) for parts in product(*map(alternatives, condition.args))]
    if isinstance(condition, sympy.Or):
        return [option for part in condition.args for option in alternatives(part)]
    if (
        isinstance(condition, sympy.Not | sympy.ITE)
        and (pushed := condition.to_nnf(False)) != condition
    ):
        return alternatives(pushed)
    return [] if condition is sympy.false else [[]]


def pieces(piecewise: held.Piecewise) -> Iterator[tuple[Expr, Boolean]]:
    """Each value with the whole condition under which it is the one taken."""
    earlier: list[Boolean] = []
    for value, condition in piecewise.args:
        yield value, sympy.And(condition, *earlier)
        earlier.append(~condition)


def _compared(relation: sympy.Rel) -> Alternatives:
    difference, signs = relation.lhs - relation.rhs, SIGNS[relation.rel_op]
    if difference in (sympy.oo, -sympy.oo):
        return [[]] if (1 if difference is sympy.oo else -1) in signs else []
    infinite = [term for term in sympy.Add.make_args(difference) if term in (sympy.oo, -sympy.oo)]
    if infinite:
        return _compared(relation.func(infinite[0], 0, evaluate=False))
    return [[Signed(difference, signs)]]
