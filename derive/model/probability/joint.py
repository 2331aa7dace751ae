"""Multinomial and Dirichlet laws, as a chain: each component given those before it."""

from dataclasses import replace

import sympy
from sympy import Add, Basic, Expr, Symbol

from derive.model.families import FAMILIES
from derive.model.probability.space import Partition, Space
from derive.model.probability.variables import Continuous, Discrete, variable_with
from derive.notation import from_sympy
from derive.proof import Assumptions, Verdict
from numeric.held import beta


def add_components(space: Space, partition: Partition, taken: set[str]) -> None:
    """Add each component but the last as a variable. The last is what they leave of the total."""
    left, weight = partition.total, Add(*partition.weights)
    for x, share in zip(partition.components[:-1], partition.weights):
        if partition.is_multinomial:
            law = FAMILIES["Binomial"](n=left, p=share / weight)
            variable = variable_with(law, x.name, taken)
        else:
            law = FAMILIES["Beta"](a=share, b=weight - share)
            variable = _scaled(
                variable_with(law, x.name, taken | set(map(str, left.free_symbols))), left
            )
        space.add(variable, Verdict.combine([]))
        left, weight = left - x, weight - share
    space.define(partition.components[-1], left)


def _scaled(variable: Discrete | Continuous, scale: Expr) -> Discrete | Continuous:
    """A beta variable times what is left of the stick."""
    if scale == 1 or variable.named is None:
        return variable
    (a, b), x = variable.named.arguments, variable.letter
    density = x ** (a - 1) * (scale - x) ** (b - 1) * scale ** (1 - a - b) / beta(a, b)
    return replace(variable, law=density, written=from_sympy(density), high=scale, named=None)


def aggregated(expr: Basic, space: Space, facts: Assumptions) -> tuple[Basic, Space]:
    """With fewer components: those that are absent, or occur only added together, become one.

    Their sum is a component of a law of the same family, whose weight is the sum of theirs.
    """
    for partition in space.partitions:
        present = [x for x in partition.components if x in expr.free_symbols]
        if not present or _is_needed(partition, expr, space):
            continue
        groups: list[list[Symbol]] = []
        for x in present:
            if group := next((g for g in groups if _only_added(expr, g[0], x)), None):
                group.append(x)
                expr = expr.xreplace({x: sympy.S.Zero})
            else:
                groups.append([x])
        weights = dict(zip(partition.components, partition.weights))
        absent = [x for x in partition.components if x not in present]
        groups += [absent] if absent else []
        space = space.without(partition)
        merged = replace(
            partition,
            components=tuple(group[0] for group in groups),
            weights=tuple(Add(*map(weights.get, group)) for group in groups),
        )
        add_components(space, merged, {*space.names, *facts.names, *map(str, expr.atoms(Symbol))})
    return expr, space


def _is_needed(partition: Partition, expr: Basic, space: Space) -> bool:
    """Does anything else in the expression depend on the components?"""
    others = sympy.Tuple(*(expr.free_symbols & space.random - {*partition.components}))
    return any(v.symbols[0] in partition.components for v in space.sources(others))


def _only_added(expr: Basic, x: Symbol, y: Symbol) -> bool:
    """Is it a function of x + y?"""
    shift = sympy.Dummy()
    return not expr.xreplace({x: x + shift, y: y - shift}).has(shift)
