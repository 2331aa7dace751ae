"""The M step in closed form, where the complete-data likelihood equations allow it."""

from collections.abc import Sequence

import sympy
from sympy import Expr, ImmutableMatrix, Symbol
from sympy.logic.boolalg import Boolean

from derive.model.isolating import ORDERS
from derive.proof.algebra.rational import Field, factor, factor_list
from derive.theory.incomplete.logarithms import oriented
from derive.theory.incomplete.method import IncompleteData


def complete_equations(method: IncompleteData, statistic: Sequence[Symbol]) -> ImmutableMatrix:
    """What is zero at the estimate from complete data with this mean statistic."""
    residual = ImmutableMatrix(statistic) - method.complete.mean
    return method.eliminate(residual if method.is_full else method.jacobian.T * residual)


def complete_scores(method: IncompleteData, statistic: Sequence[Symbol]) -> ImmutableMatrix:
    """The mean score of complete data with this mean statistic."""
    residual = ImmutableMatrix(statistic) - method.complete.mean
    return method.eliminate(method.jacobian.T * residual)


def maximiser(method: IncompleteData, statistic: Sequence[Symbol]) -> dict[Symbol, Expr]:
    """The parameters that can be written in the statistic, by solving one equation at a time."""
    solved = _solved(method, list(complete_equations(method, statistic)), statistic)
    if len(solved) < len(method.parameters) and method.is_full:
        solved = _solved(method, list(complete_scores(method, statistic)), statistic)
    near = dict(zip(statistic, method.complete.mean))
    return {
        x: oriented(factor(solved[x]), method.facts, near) for x in method.parameters if x in solved
    }


def range_conditions(method: IncompleteData, solution: dict[Symbol, Expr]) -> list[Boolean]:
    """That the solution keeps to each bound which is the author's, as p > 1/2 is.

    The family's own bounds, such as p > 0, are zeros or poles of its variance or Jacobian.
    """
    entries = map(method.eliminate, (*method.jacobian, *method.complete.variance))
    singular = {sign * f for x in entries for f, _ in factor_list(x)[1] for sign in (1, -1)}
    found = []
    for bound in map(method.eliminate, method.model.facts.relations):
        if isinstance(bound, ORDERS) and bound.free_symbols <= solution.keys():
            factors = [f for f, _ in factor_list(bound.gts - bound.lts)[1]]
            if not singular.issuperset(factors):
                found.append(bound.xreplace(solution))
    return found


def _solved(
    method: IncompleteData, equations: list[Expr], statistic: Sequence[Symbol]
) -> dict[Symbol, Expr]:
    solved: dict[Symbol, Expr] = {}
    while unknowns := [x for x in method.parameters if x not in solved]:
        options = [
            (len(root[0].free_symbols & set(unknowns)), i, x, sympy.root(*root))
            for i, equation in enumerate(equations)
            for x in unknowns
            if (root := only_power(equation, x, set(statistic), method))
        ]
        if not options:
            return {x: value for x, value in solved.items() if not value.has(*unknowns)}
        _, used, x, root = min(options, key=lambda option: option[:2])
        equations = [e.xreplace({x: root}) for i, e in enumerate(equations) if i != used]
        solved = {y: value.xreplace({x: root}) for y, value in solved.items()} | {x: root}
    return solved


def only_power(
    equation: Expr, x: Symbol, data: set[Symbol], method: IncompleteData
) -> tuple[Expr, int] | None:
    """x^k and k, from an equation that is linear in x, or in a power of a positive x."""
    factors = [f for f, n in factor_list(equation)[1] if n > 0 and f.has(x) and f.has(*data)]
    if len(factors) != 1:
        return None
    field = Field.of(factors[0])
    if any(atom != x and atom.has(x) for atom in field.atoms):
        return None
    constant, *between, leading = field(factors[0]).coefficients(x)
    if any(between) or (between and not method.facts.is_positive(x)):
        return None
    return (-constant / leading).factored(), len(between) + 1
