"""Building trees and asking about their symbols."""

from collections.abc import Callable, Mapping

from derive.notation import tree
from derive.notation.tree import Node


def total(terms: list[Node]) -> Node:
    """The sum of one or more terms."""
    return tree.Add(tuple(terms), at=terms[0].at) if len(terms) > 1 else terms[0]


def product(factors: list[Node]) -> Node:
    """The product of one or more factors."""
    return tree.Mul(tuple(factors), at=factors[0].at) if len(factors) > 1 else factors[0]


def variable_of(node: Node) -> Node | None:
    """The variable of a sum, product, definite integral, limit or substitution."""
    match node:
        case tree.Call("Sum" | "Product" | "Integral", (_, tree.Items((variable, *_)))):
            return variable
        case tree.Call("Limit" | "Subs", (_, variable, *_)):
            return variable
    return None


def free_names(node: Node) -> set[str]:
    """The symbols on which the value depends. The names of functions and data are not symbols."""
    return set(_free_names(node))


@tree.remembered
def _free_names(node: Node) -> set[str]:
    match node:
        case tree.Name(text):
            return {text}
        case tree.Apply(_, parts) | tree.Index(_, parts):
            return set().union(*map(_free_names, parts))
        case tree.Call(_, (body, *rest)) if isinstance(variable := variable_of(node), tree.Name):
            limits = rest[0].items[1:] if isinstance(rest[0], tree.Items) else rest[1:]
            return (_free_names(body) - {variable.text}).union(*map(_free_names, limits))
    return set().union(*map(_free_names, tree.children(node)))


@tree.remembered
def all_names(node: Node) -> frozenset[str]:
    """Every name that is written: symbols, bound variables, and those of functions and data."""
    if isinstance(node, tree.Name):
        return frozenset({node.text})
    return frozenset().union(*map(all_names, tree.children(node)))


def replaced(node: Node, changes: Mapping[Node, Node]) -> Node:
    """The tree with parts exchanged, but not a bound variable or the name of a function."""
    if node in changes:
        return changes[node]
    if (variable := variable_of(node)) in changes:
        changes = {old: new for old, new in changes.items() if old != variable}
    return map_operands(node, lambda part: replaced(part, changes))


def map_operands(node: Node, change: Callable[[Node], Node]) -> Node:
    """Like `map_children`, but the name of a function or of data is left as it is."""
    if isinstance(node, tree.Apply | tree.Index):
        head = node.function if isinstance(node, tree.Apply) else node.base
        return tree.map_children(node, lambda part: part if part is head else change(part))
    return tree.map_children(node, change)
