"""Compiling Pr, E, Var, Cov and Density, with the conditions after the `|`."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from sympy import Symbol

from derive.model.algebra import difference
from derive.model.opinion import densities
from derive.model.opinion.binders import bound_names, members
from derive.model.opinion.operators import Given, averaged
from derive.model.opinion.state import Compiled, Draw, Hidden, OutOfReach, State, Value
from derive.model.probability.variables import Continuous
from derive.notation import tree
from derive.notation.editing import bound_by, names_in
from derive.notation.operators import OVER_RANGE
from derive.notation.tree import Node

if TYPE_CHECKING:
    from derive.model.opinion.formulas import Compiler

_STEPS = ("floor", "ceiling", "sign")


def compiled_operator(compiler: "Compiler", node: tree.Operator, hidden: Hidden) -> Compiled:
    """An operator with what it is given, as a function of the state."""
    if not any(
        Symbol(x.text) in compiler.space.random
        for x in compiler.parts([node])
        if isinstance(x, tree.Name)
    ):
        raise OutOfReach
    if node.name in ("Entropy", "KL"):
        return compiler(densities.as_a_mean(node), hidden)
    if node.name == "Quantile":
        return densities.quantile(node, lambda x: compiler(x, hidden))
    is_smooth = any(isinstance(variable, Continuous) for variable in compiler.space.variables)
    parts = [tree.Relation(node.arguments, ("=",))] if node.name == "Density" else node.arguments
    kinks = compiler.kinks([*parts, *node.given], hidden) if is_smooth else []
    given = _given(compiler, node.given, hidden)
    is_sample = node.name == "Pr" and all(
        _observed(compiler, x, hidden) and not _is_smooth(compiler, _each(x)) for x in parts
    )
    if node.name != "Density" and not (is_sample and any(x != _each(x) for x in parts)):
        return averaged(node.name, [compiler(x, hidden) for x in parts], given, kinks, compiler.law)
    both = averaged(
        "mass", [], _given(compiler, [*parts, *node.given], hidden), kinks, compiler.law
    )
    mass = averaged("mass", [], given, kinks, compiler.law)
    return lambda s: both(s) / mass(s)


def _given(compiler: "Compiler", conditions: Sequence[Node], hidden: Hidden) -> Given:
    given = Given()
    for part in (part for node in conditions for part in _conjuncts(node)):
        is_equation = isinstance(each := _each(part), tree.Relation) and each.signs == ("=",)
        if observed := _observed(compiler, part, hidden):
            given.observed.append(observed)
        elif is_equation and _is_smooth(compiler, each):
            calls = (x for x in compiler.parts([part]) if isinstance(x, tree.Call))
            # Solving Max(X, Y) = z for Y would miss the outcomes where X is z.
            if each is not part or any(x.function in ("Max", "Min", *OVER_RANGE) for x in calls):
                raise OutOfReach
            given.fixed.append((compiler(difference(*tree.children(part)), hidden), False, True))
        elif each is not part or isinstance(part, tree.Relation | tree.Logic | tree.Constant):
            given.events.append(compiler(part, hidden))
        else:
            given.fixed.append((compiler(part, hidden), True, _is_smooth(compiler, part)))
    return given


def _observed(
    compiler: "Compiler", condition: Node, hidden: Hidden
) -> Callable[[State], dict] | None:
    """The values that `X = x` or `All(X[i] = x[i], ...)` gives to variables, or None."""
    each = _each(condition)
    if not (isinstance(each, tree.Relation) and each.signs == ("=",)):
        return None
    (x, y), hidden = each.sides, hidden | bound_by(condition)
    name = getattr(getattr(x, "base", x), "text", "")
    is_variable = isinstance(x, tree.Name | tree.Index) and compiler.space.variable(Symbol(name))
    if (
        not is_variable
        or name in hidden
        or not names_in(y).isdisjoint(map(str, compiler.space.random))
    ):
        return None
    value, copy = compiler(y, hidden), [compiler(i, hidden) for i in getattr(x, "indices", ())]

    def at(state: State) -> tuple[Draw, Value]:
        return (name, int(copy[0](state)) if copy else None), value(state)

    if each is condition:
        return lambda s: dict([at(s)])
    index, *ends = tree.children(tree.children(condition)[1])
    low, high = (compiler(end, hidden) for end in ends)
    return lambda s: dict(map(at, members(bound_names(index)[0], low, high, s)))


def _is_smooth(compiler: "Compiler", given: Node) -> bool:
    """Does a variable with a density enter other than through a step or a condition?"""

    def is_open(part: Node) -> bool:
        is_step = isinstance(part, tree.Call) and part.function in _STEPS
        return part is given or not (is_step or isinstance(part, tree.Relation))

    smooth = {tree.Name(v.name) for v in compiler.space.variables if isinstance(v, Continuous)}
    return any(isinstance(x, tree.Name) and x in smooth for x in compiler.parts([given], is_open))


def _each(condition: Node) -> Node:
    """What All says of each member; any other condition as it is."""
    is_all = isinstance(condition, tree.Call) and condition.function == "All"
    return tree.children(condition)[0] if is_all else condition


def _conjuncts(node: Node) -> list[Node]:
    if isinstance(node, tree.Group):
        return _conjuncts(node.inner)
    if isinstance(node, tree.Logic) and node.connective == "&":
        return [part for operand in node.operands for part in _conjuncts(operand)]
    return [node]
