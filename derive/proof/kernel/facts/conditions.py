"""Conditions as the sign engine holds them. SymPy's relations are slow to build, and evaluate."""

from collections.abc import Iterator
from itertools import product

import sympy
from sympy import Expr
from sympy.logic.boolalg import Boolean

from derive.proof.algebra.sign_sets import (
    SIGNS,
    Signed,
)
from numeric import held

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
