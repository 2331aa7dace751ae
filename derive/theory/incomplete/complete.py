"""The variables of the complete data: finite ones, one with a pmf or density, and a latent one."""

from dataclasses import dataclass
from itertools import product

import sympy
from sympy import Basic, Expr, Symbol

from derive.errors import InputError
from derive.model import Model
from derive.model.probability.space import Partition, Space
from derive.model.probability.variables import Discrete, Finite, Ranged, Variable
from derive.notation import plain
from derive.proof.algebra.rational import factor
from derive.proof.claims.binders import substitute
from numeric import held

MAX_VALUES = 64  # of a named law that is listed as a finite variable
MAX_OBSERVED_VALUES = 4  # beyond which the last variable is better left as a formula


@dataclass(frozen=True)
class CompleteData:
    """`ranged` is the variable with a pmf or density that is seen, and `latent` a hidden parent."""

    variables: list[Variable]
    ranged: Ranged | None
    latent: Ranged | None


def list_small_laws(model: Model) -> None:
    """Restate each Bernoulli, or other named law with a few values, as a finite variable."""
    space = model.space
    for partition in list(space.partitions):
        _list_multinomial(space, partition)
    for k, variable in enumerate(space.variables):
        if isinstance(variable, Discrete) and _is_small(space, variable):
            values = list(map(sympy.Integer, range(variable.low, variable.high + 1)))
            values = values[::-1] if values == [0, 1] else values  # a success is component 1
            weights = {(x,): substitute(variable.law, {variable.letter: x}) for x in values}
            space.variables[k] = Finite((variable.name,), weights)


def _is_small(space: Space, variable: Discrete) -> bool:
    count = variable.high - variable.low + 1
    if not (variable.named and count.is_Integer) or variable.index:
        return False
    is_parent = any(variable.symbols[0] in other.mentions for other in space.variables)
    is_alone = not is_parent and sum(isinstance(v, Ranged) for v in space.variables) == 1
    limit = MAX_OBSERVED_VALUES if is_alone else MAX_VALUES
    return count <= limit and space.is_finite(sympy.Tuple(*variable.mentions))


def _list_multinomial(space: Space, partition: Partition) -> None:
    total, (*free, _) = partition.total, partition.components
    if not (partition.is_multinomial and total.is_Integer and (total + 1) ** len(free) <= 4096):
        return
    weights = {}
    for counts in product(map(sympy.Integer, range(total, -1, -1)), repeat=len(free)):
        if sum(counts) <= total:
            pairs = zip(partition.weights, (*counts, total - sum(counts)))
            terms = (p**k / held.factorial(k) for p, k in pairs)
            weights[counts] = held.factorial(total) * sympy.Mul(*terms)
    first = space.variables.index(space.variable(free[0]))  # type: ignore[arg-type]
    space.variables[first : first + len(free)] = [Finite(tuple(map(str, free)), weights)]
    space.partitions.remove(partition)


def assume_interior(model: Model) -> None:
    """A named law allows p = 0, where a log-likelihood has no derivative. Assume p > 0."""
    if not model.laws:
        return
    for relation in model.facts.relations:
        if isinstance(relation, sympy.Le | sympy.Ge):
            gap, symbols = relation.gts - relation.lts, relation.free_symbols
            is_law = symbols <= sympy.Tuple(*_mentions(model.space)).free_symbols
            if is_law and not symbols & model.facts.integers and not model.facts.is_positive(gap):
                model.assume(plain(sympy.Gt(factor(gap), 0, evaluate=False)))


def _mentions(space: Space) -> list[Symbol]:
    return [x for variable in space.variables for x in variable.mentions]


def complete_data(model: Model, events: Basic, statistic: list[Expr]) -> CompleteData:
    """The variables behind some events, if they have a shape that the method can take."""
    space = model.space
    variables = space.sources(sympy.Tuple(events, *statistic))
    ranged = [v for v in variables if isinstance(v, Ranged)]
    if not variables:
        raise InputError("What is observed must depend on a random variable of the model.")
    if entries := sympy.Tuple(*(v.formulas for v in variables)).atoms(sympy.Indexed):
        raise InputError(
            f"A parameter cannot have an index, as {min(map(plain, entries))} has. Name each one, "
            'as in "Z*a + (1 - Z)*b" or "Piecewise((a, Z = 1), (b, Z = 2), (c, Z = 3))".'
        )
    if not ranged:
        return CompleteData(variables, None, None)
    last, *hidden = ranged
    for variable in ranged:
        _check_support(variable)
    if len(variables) == 2 and hidden and not space.expanded(events).has(*hidden[0].symbols):
        return CompleteData(variables, last, hidden[0])
    later = [v for v in variables if last in space.sources(sympy.Tuple(*v.mentions))]
    if hidden or later:
        raise InputError(
            "The complete data may hold one variable with a pmf or density, and before it either "
            "finite variables or one latent variable that is not observed. "
            f"Here {(hidden or later)[0].symbols[0]} is neither."
        )
    return CompleteData(variables, last, None)


def _check_support(variable: Ranged) -> None:
    if variable.index:
        raise InputError(
            f"State the law of one observation: {variable.name}, without [{variable.index}]."
        )
    if ends := sympy.Tuple(variable.low, variable.high).free_symbols:
        raise InputError(
            f"The support of {variable.name} depends on {min(ends, key=str)}, so its law is not an "
            "exponential family. If that is a known number, write the number."
        )
