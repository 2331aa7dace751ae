"""The M step in closed form, where the complete-data likelihood equations allow it."""

from collections.abc import Sequence

import sympy
from sympy import Expr, ImmutableMatrix, Symbol

from derive.proof.algebra.rational import Field, factor, factor_list
from derive.theory.incomplete.logarithms import oriented
from derive.theory.incomplete.method import IncompleteData


def complete_equations(method: IncompleteData, statistic: Sequence[Symbol]) -> ImmutableMatrix:
    """What is zero at the estimate from complete data with this mean statistic."""
    residual = ImmutableMatrix(statistic) - method.complete.mean
    return method.eliminate(residual if method.is_full else method.jacobian.T * residual)


def maximiser(method: IncompleteData, statistic: Sequence[Symbol]) -> list[Expr] | None:
    """Each parameter in terms of the statistic, by solving one equation at a time."""
    equations, solved = list(complete_equations(method, statistic)), dict[Symbol, Expr]()
    while unknowns := [x for x in method.parameters if x not in solved]:
        options = [
            (len(root.free_symbols & set(unknowns)), i, x, root)
            for i, equation in enumerate(equations)
            for x in unknowns
            if (root := _only_root(equation, x, set(statistic), method)) is not None
        ]
        if not options:
            return None
        _, used, x, root = min(options, key=lambda option: option[:2])
        equations = [e.xreplace({x: root}) for i, e in enumerate(equations) if i != used]
        solved = {y: value.xreplace({x: root}) for y, value in solved.items()} | {x: root}
    near = dict(zip(statistic, method.complete.mean))
    return [oriented(factor(solved[x]), method.facts, near) for x in method.parameters]


def _only_root(equation: Expr, x: Symbol, data: set[Symbol], method: IncompleteData) -> Expr | None:
    """The root of an equation that is linear in x, or in a power of a positive x."""
    factors = [f for f, n in factor_list(equation)[1] if n > 0 and f.has(x) and f.has(*data)]
    if len(factors) != 1:
        return None
    field = Field.of(factors[0])
    if any(atom != x and atom.has(x) for atom in field.atoms):
        return None
    constant, *between, leading = field(factors[0]).coefficients(x)
    if any(between) or (between and not method.facts.is_positive(x)):
        return None
    return sympy.root((-constant / leading).factored(), len(between) + 1)
