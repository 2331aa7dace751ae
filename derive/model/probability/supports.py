"""What the support of a variable says of it, and of each member of its family."""

import sympy
from sympy import Symbol
from sympy.logic.boolalg import Boolean

from derive.model.probability.variables import Finite, Variable, has_bare
from derive.proof import Assumptions
from derive.proof.claims.binders import substitute
from derive.proof.claims.declarations import Declarations

_ANY = Symbol("index1")  # stands for every index


def range_of(x: Symbol, variable: Variable) -> tuple[list[Boolean], bool]:
    """Inequalities that hold of a variable, and whether it is an integer."""
    if not isinstance(variable, Finite):
        return variable.support(x), variable.integer
    values = [outcome[variable.symbols.index(x)] for outcome in variable.weights]
    if not all(value.is_Rational for value in values):
        return [], False
    return [x >= min(values), x <= max(values)], all(value.is_Integer for value in values)


def of_every_entry(
    x: Symbol, bounds: list[Boolean], is_integer: bool, variable: Variable, facts: Assumptions
) -> Assumptions:
    """The facts, and that each X[i] is in the range of X."""
    entry, index = sympy.IndexedBase(x)[_ANY], getattr(variable, "index", None)
    own = [c for c in bounds if not (index and has_bare(c, index))]
    relations = [substitute(c, {x: entry, index or _ANY: _ANY}) for c in own]
    return facts.declaring(
        Declarations(relations=relations, integers={entry} if is_integer else set())
    )


def is_possible_throughout(variable: Variable, facts: Assumptions) -> bool:
    """Is the density known to be positive between two ends that are the same for each member?"""
    if isinstance(variable, Finite) or sympy.Tuple(variable.low, variable.high).has(
        *filter(None, [variable.index]), sympy.Indexed
    ):
        return False
    inside = facts.within(variable.letter, variable.low, variable.high, integer=variable.integer)
    return inside.is_positive(variable.law)
