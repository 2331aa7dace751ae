"""Quantile, Entropy and KL in terms of Pr, E and Density."""

from collections.abc import Callable
from functools import partial

from derive.model.opinion.quadrature import crossing
from derive.model.opinion.state import Compiled, State, Value
from derive.notation import tree
from derive.notation.tree import Node

POINT = tree.Name("point of the law")  # no user can write this name
STEP_WORK = 50  # charged for each value of a cdf that is being inverted


def as_a_mean(node: tree.Operator) -> Node:
    """Entropy[X] is E[-log f(X)], and KL[X, Y] is E[log f(X) - log g(X)]."""
    x = node.arguments[0]

    def log_density(of: Node) -> Node:
        density = tree.Operator("Density", (of, POINT), node.given)
        return tree.Call("log", (tree.Call("Subs", (density, POINT, x)),))

    last = tree.Neg(log_density(node.arguments[-1]))
    body = tree.Add((log_density(x), last)) if node.name == "KL" else last
    events = (c for c in node.given if isinstance(c, tree.Relation | tree.Logic | tree.Call))
    return tree.Operator("E", (body,), tuple(events) if node.name == "Entropy" else node.given)


def quantile(node: tree.Operator, compile: Callable[[Node], Compiled]) -> Compiled:
    """The point at which the cdf crosses the level."""
    z, level = node.arguments
    cdf = tree.Operator("Pr", (tree.Relation((z, POINT), ("<=",)),), node.given)
    gap = compile(tree.Add((cdf, tree.Neg(level))))

    def at(state: State, x: Value) -> Value:
        state.effort.spend()
        work, value = state.effort.work, gap(state.moved({POINT.text: x}))
        state.effort.work = work - STEP_WORK
        return value

    return lambda s: crossing(partial(at, s), s.effort)
