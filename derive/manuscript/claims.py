"""A step under one reading, and questions about its form."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from derive.manuscript.linear import is_unknown
from derive.notation import plain, tree
from derive.notation.tex.shapes import free_names, variable_of
from derive.notation.tree import Node

APPROXIMATE, PROPORTIONAL = "~", "∝"


class WrittenClaim(NamedTuple):
    """Two trees and the sign between them."""

    left: Node
    sign: str
    right: Node

    @property
    def sides(self) -> tuple[Node, Node]:
        return self.left, self.right

    def map(self, change: Callable[[Node], Node]) -> "WrittenClaim":
        """The claim with both sides changed."""
        return WrittenClaim(change(self.left), self.sign, change(self.right))

    def parts(self) -> Iterator[Node]:
        """Every node of both sides."""
        return (part for side in self.sides for part in tree.walk(side))

    @property
    def names(self) -> set[str]:
        """The free symbols."""
        return free_names(self.left) | free_names(self.right)

    @property
    def quantities(self) -> Counter[str]:
        """How often each free symbol, unknown function and set of data is mentioned."""
        return quantities(self.left) + quantities(self.right)

    @property
    def defines(self) -> bool:
        """Has it the form of a definition?"""
        return any(map(is_named_quantity, self.sides))

    @property
    def assigns(self) -> bool:
        """Does it give a symbol its meaning, or a quantity its number?"""
        numeric = self.defines and any(map(is_numeral, self.sides))
        return numeric or isinstance(self.left, tree.Name | tree.Index)

    @property
    def size(self) -> int:
        """How many symbols and numbers are written."""
        return sum(isinstance(x, tree.Name | tree.Number | tree.Constant) for x in self.parts())

    @property
    def is_explicit(self) -> bool:
        """Do the values of its symbols and data settle it?"""
        return not any(map(is_unknown, self.parts()))

    def __str__(self) -> str:
        return f"{plain(self.left)} {self.sign} {plain(self.right)}"


def unbracketed(node: Node) -> Node:
    """The tree without the brackets and labels that only the eye needs."""
    if isinstance(node, tree.Group | tree.Label):
        return unbracketed(node.inner)
    return tree.map_children(node, unbracketed)


def quantities(node: Node, bound: frozenset[Node | None] = frozenset()) -> Counter[str]:
    """How often each free symbol, unknown function and set of data is mentioned."""
    if isinstance(node, tree.Name):
        return Counter([] if node in bound else [node.text])
    found = Counter([node.name] if isinstance(node, tree.Operator) and node.name == "Pr" else [])
    for child in tree.children(node):
        found.update(quantities(child, bound | {variable_of(node)}))
    return found


def is_named_quantity(node: Node) -> bool:
    """Is it the kind of thing that a definition defines: `q`, `s^2`, `x[i]`, `f(x)`, `E[X]`?"""
    match node:
        case tree.Pow(tree.Name() | tree.Index(), tree.Number("2")) | tree.Constant("pi" | "E"):
            return True
        case tree.Call("beta" | "zeta" | "Phi", arguments):
            return all(isinstance(argument, tree.Name) for argument in arguments)
    return isinstance(node, tree.Name | tree.Index | tree.Apply | tree.Operator)


def is_numeral(node: Node) -> bool:
    """Is it one number, with or without a sign?"""
    return isinstance(node.operand if isinstance(node, tree.Neg) else node, tree.Number)


def has_calculus(node: Node) -> bool:
    """Does it hold a sum, product, integral, limit or derivative?"""
    return any(
        variable_of(part) or (isinstance(part, tree.Call) and part.function == "Derivative")
        for part in tree.walk(node)
    )
