"""What the printers share: one method per node, and brackets by precedence."""

from enum import IntEnum

from derive.notation import tree
from derive.notation.tree import Node


class Binding(IntEnum):
    """How tightly a formula holds together. A part that is looser than its place is bracketed."""

    OR = 0
    AND = 1
    RELATION = 2
    SUM = 3
    QUOTIENT = 4
    PRODUCT = 5
    POWER = 6
    ATOM = 7


class Printer:
    """Prints a node with the method named after its class."""

    gap = ""  # goes wherever a long formula could break

    def show(self, node: Node) -> str:
        return getattr(self, type(node).__name__)(node)

    def binding(self, node: Node) -> Binding:
        match node:
            case tree.Logic(connective):
                return {"|": Binding.OR, "&": Binding.AND, "~": Binding.RELATION}[connective]
            case tree.Relation():
                return Binding.RELATION
            case tree.Add() | tree.Neg():
                return Binding.SUM
            case tree.Div():
                return Binding.QUOTIENT
            case tree.Mul():
                return Binding.PRODUCT
            case tree.Pow() | tree.Call("factorial"):
                return Binding.POWER
            case tree.Label(inner):
                return self.binding(inner)
        return Binding.ATOM

    def held(self, node: Node, place: Binding) -> Node:
        """The node, in brackets if it is too loose for its place."""
        return tree.Group(node) if self.binding(node) < place else node

    def part(self, node: Node, place: Binding) -> str:
        return self.show(self.held(node, place))

    def listed(self, nodes: tuple[Node, ...], place: Binding = Binding.OR) -> str:
        return f",{self.gap} ".join(self.part(node, place) for node in nodes)

    def signed_terms(self, node: tree.Add) -> list[tuple[str, Node]]:
        """Each term with the sign that goes before it."""
        terms = []
        for i, term in enumerate(node.terms):
            if isinstance(term, tree.Neg):
                terms.append((" - " if i else "-", self.held(term.operand, Binding.QUOTIENT)))
            else:
                terms.append((" + " if i else "", self.held(term, Binding.QUOTIENT)))
        return terms

    def Add(self, node: tree.Add) -> str:
        return self.gap.join(sign + self.show(term) for sign, term in self.signed_terms(node))

    def Neg(self, node: tree.Neg) -> str:
        return "-" + self.part(node.operand, Binding.QUOTIENT)
