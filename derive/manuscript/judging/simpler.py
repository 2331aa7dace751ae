"""Forms of a claim that the prover settles sooner than the one that is written."""

from collections.abc import Iterator, Mapping
from functools import partial

from derive.manuscript.claims import WrittenClaim, is_binder
from derive.manuscript.context.ranges import Range, relation
from derive.notation import tree
from derive.notation.tex.shapes import free_names
from derive.notation.tree import Node

_INFINITY = tree.Constant("oo")
_INFINITIES = _INFINITY, tree.Neg(_INFINITY)


def with_sums_named(claim: WrittenClaim) -> tuple[WrittenClaim, list[str]]:
    """A more general claim, with a new symbol for each sum of data that both sides have."""
    left, right = (list(_sums_of_data(side)) for side in claim.sides)
    shared = dict.fromkeys(x for x in left if x in right)
    names = {x: tree.Name(f"shared sum {k}") for k, x in enumerate(shared)}
    return claim.map(partial(_named, names)), [name.text for name in names.values()]


def _sums_of_data(node: Node) -> Iterator[Node]:
    """The finite sums and products of data or unknown functions, outside all other binders."""
    if not is_binder(node):
        for part in tree.children(node):
            yield from _sums_of_data(part)
    elif isinstance(node, tree.Call) and node.function in ("Sum", "Product"):
        is_finite = _INFINITY not in tree.walk(node)
        if is_finite and any(isinstance(x, tree.Index | tree.Apply) for x in tree.walk(node)):
            yield node


def _named(names: Mapping[Node, Node], node: Node) -> Node:
    if is_binder(node):
        return names.get(node, node)
    return tree.map_children(node, partial(_named, names))


def with_plain_infinities(claim: WrittenClaim) -> tuple[WrittenClaim, Range]:
    """A substitution may leave the limit (oo - mu)/sigma. That is oo, in the range sigma > 0."""
    scales: list[Node] = []

    def end(limit: Node) -> Node:
        match limit:
            case tree.Add((first, *rest)) if end(first) in _INFINITIES:
                return limit if _INFINITY in tree.walk(tree.Items(tuple(rest))) else end(first)
            case tree.Div(above, below) if end(above) in _INFINITIES and _is_a_scale(below):
                scales.extend(map(tree.Name, sorted(free_names(below))))
                return end(above)
        return limit

    def change(node: Node) -> Node:
        match node := tree.map_children(node, change):
            case tree.Call("Integral", (body, tree.Items((variable, low, high)))):
                return tree.Call("Integral", (body, tree.Items((variable, end(low), end(high)))))
        return node

    claim = claim.map(change) if _INFINITY in claim.parts() else claim
    return claim, Range(tuple(relation(x, ">", tree.Number("0")) for x in dict.fromkeys(scales)))


def _is_a_scale(node: Node) -> bool:
    """Is it positive if its symbols are?"""
    match node:
        case tree.Mul(factors) | tree.Call("sqrt", factors):
            return all(map(_is_a_scale, factors))
        case tree.Number(digits):
            return float(digits) > 0
    return isinstance(node, tree.Name)
