"""A step under one reading, and questions about its form."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain
from typing import NamedTuple

from derive.manuscript.linear import has_unknown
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
        return chain(tree.walk(self.left), tree.walk(self.right))

    @property
    def names(self) -> set[str]:
        """The free symbols."""
        return free_names(self.left) | free_names(self.right)

    @property
    def quantities(self) -> Counter[str]:
        """How often each free symbol, unknown function and set of data is mentioned."""
        return Counter(_mentions(self.left) + _mentions(self.right))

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
        return _size(self.left) + _size(self.right)

    @property
    def is_explicit(self) -> bool:
        """Do the values of its symbols and data settle it?"""
        return not any(map(has_unknown, self.sides))

    def __str__(self) -> str:
        return f"{plain(self.left)} {self.sign} {plain(self.right)}"


def unbracketed(node: Node) -> Node:
    """The tree without the brackets and labels that only the eye needs."""
    if isinstance(node, tree.Group | tree.Label):
        return unbracketed(node.inner)
    return tree.map_children(node, unbracketed)


def quantities(node: Node) -> Counter[str]:
    """How often each free symbol, unknown function and set of data is mentioned."""
    return Counter(_mentions(node))


@tree.remembered
def _mentions(node: Node) -> list[str]:
    if isinstance(node, tree.Name):
        return [node.text]
    found = [name for child in tree.children(node) for name in _mentions(child)]
    if isinstance(variable := variable_of(node), tree.Name):
        return [name for name in found if name != variable.text]
    return ["Pr", *found] if isinstance(node, tree.Operator) and node.name == "Pr" else found


@tree.remembered
def _size(node: Node) -> int:
    if isinstance(node, tree.Name | tree.Number | tree.Constant):
        return 1
    return sum(map(_size, tree.children(node)))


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


def is_binder(node: Node) -> bool:
    """Is it a sum, product, integral, limit or derivative?"""
    return bool(variable_of(node)) or isinstance(node, tree.Call) and node.function == "Derivative"


def has_calculus(node: Node) -> bool:
    """Does it hold a sum, product, integral, limit or derivative?"""
    return any(map(is_binder, tree.walk(node)))
