"""Substitution in a tree, which keeps the layout and respects bound variables."""

from collections.abc import Collection, Mapping
from itertools import chain, count

from derive.notation import tree
from derive.notation.operators import OVER_RANGE
from derive.notation.tree import Node
from derive.notation.vocabulary import BINDERS

_BINDING = {*BINDERS, *OVER_RANGE}


def names_in(node: Node) -> set[str]:
    """Every symbol's name, bound or free."""
    return {part.text for part in tree.walk(node) if isinstance(part, tree.Name)}


def has_operator(node: Node) -> bool:
    """Does a formula hold Pr, E, Var or another operator?"""
    return any(isinstance(part, tree.Operator) for part in tree.walk(node))


def bound_by(node: Node) -> set[str]:
    """The names that this node binds in its first argument."""
    if not (isinstance(node, tree.Call) and node.function in _BINDING and node.arguments[1:]):
        return set()
    if node.function in ("Limit", "Subs"):
        return names_in(node.arguments[1])
    ranges = [r for r in node.arguments[1:] if isinstance(r, tree.Items) and r.items]
    return {name for r in ranges for name in names_in(r.items[0])}


def fresh_name(taken: Collection[str], wanted: str = "j", others: str = "jiustvw") -> str:
    """`wanted` if it is free, or else one of some other letters, or else `wanted` numbered."""
    candidates = chain([wanted], others, (f"{wanted}{i}" for i in count(1)))
    return next(name for name in candidates if name not in taken)


def replace_names(node: Node, values: Mapping[str, Node]) -> Node:
    """The formula with a value in place of each free name."""
    if isinstance(node, tree.Name):
        return values.get(node.text, node)
    if isinstance(node, tree.Call) and node.function == "Derivative":
        return _in_derivative(node, values)
    if isinstance(node, tree.Call) and bound_by(node):
        return _in_binder(node, values)
    return tree.map_children(node, lambda part: replace_names(part, values))


def replace_parts(node: Node, values: Mapping[Node, Node]) -> Node:
    """The formula with some of its parts replaced, wherever they stand."""
    return values.get(node) or tree.map_children(node, lambda part: replace_parts(part, values))


def _in_derivative(call: tree.Call, values: Mapping[str, Node]) -> Node:
    """A derivative is taken first and evaluated after."""
    variables = set().union(*map(names_in, call.arguments[1:]))
    present = {x: value for x, value in values.items() if x in names_in(call)}
    later = {x: v for x, v in present.items() if x in variables or names_in(v) & variables}
    now = {x: value for x, value in present.items() if x not in later}
    inner = tree.map_children(call, lambda part: replace_names(part, now))
    if not later:
        return inner
    points = [tree.Items(tuple(map(tree.Name, later))), tree.Items(tuple(later.values()))]
    return tree.Call("Subs", (inner, *(p if len(later) > 1 else p.items[0] for p in points)))


def _in_binder(call: tree.Call, values: Mapping[str, Node]) -> Node:
    incoming = {name for x in names_in(call) & values.keys() for name in names_in(values[x])}
    taken = incoming | names_in(call)

    def inside(scope: Mapping[str, Node], name: str) -> dict[str, Node]:
        new = fresh_name(taken, name) if name in incoming else name
        taken.add(new)
        return {**scope, name: tree.Name(new)}

    body, *rest = call.arguments
    scope = values
    if call.function in ("Limit", "Subs"):
        for name in sorted(bound_by(call)):
            scope = inside(scope, name)
        rest = [replace_names(rest[0], scope), *(replace_names(x, values) for x in rest[1:])]
        return tree.Call(call.function, (replace_names(body, scope), *rest))
    for i, span in reversed(list(enumerate(rest))):  # an outer variable may be in inner limits
        if isinstance(span, tree.Items) and isinstance(x := span.items[0], tree.Name):
            ends = [replace_names(end, scope) for end in span.items[1:]]
            scope = inside(scope, x.text)
            rest[i] = tree.Items((scope[x.text], *ends))
        elif call.function in OVER_RANGE:  # the rank of an order statistic
            rest[i] = replace_names(span, values)
    return tree.Call(call.function, (replace_names(body, scope), *rest))
