"""A tree as plain text that reads back to the same formula."""

import re

from sympy import Basic

from derive.notation import tree
from derive.notation.layout import from_sympy
from derive.notation.operators import AT_A_POINT
from derive.notation.printer import Binding, Printer
from derive.notation.tree import Node


def plain(formula: Node | Basic, *, compact: bool = False) -> str:
    """The formula as text. `compact` writes `2a` and `n!` for `2*a` and `factorial(n)`."""
    node = formula if isinstance(formula, Node) else from_sympy(formula)
    return (CompactPrinter() if compact else PlainPrinter()).show(node)


class PlainPrinter(Printer):
    def Number(self, node: tree.Number) -> str:
        return node.digits

    def Name(self, node: tree.Name | tree.Constant) -> str:
        return node.text

    Constant = Name

    def Text(self, node: tree.Text) -> str:
        return f'"{node.text}"' if "'" in node.text else f"'{node.text}'"

    def Group(self, node: tree.Group) -> str:
        return f"({self.show(node.inner)})"

    def Label(self, node: tree.Label) -> str:
        return self.show(node.inner)

    def Items(self, node: tree.Items) -> str:
        return f"({self.listed(node.items)}{',' * (len(node.items) == 1)})"

    def Mul(self, node: tree.Mul) -> str:
        text = self.part(node.factors[0], Binding.QUOTIENT)
        for before, factor in zip(node.factors, node.factors[1:]):
            shown = self.part(
                factor, Binding.QUOTIENT if isinstance(before, tree.Div) else Binding.PRODUCT
            )
            text += self.times(before, shown) + shown
        return text

    def times(self, before: Node, right: str) -> str:
        return "*"

    def Div(self, node: tree.Div) -> str:
        numerator = self.part(node.numerator, Binding.QUOTIENT)
        return f"{numerator}/{self.part(node.denominator, Binding.POWER)}"

    def Pow(self, node: tree.Pow) -> str:
        return f"{self.part(node.base, Binding.ATOM)}^{self.part(node.exponent, Binding.ATOM)}"

    def binding(self, node: Node) -> Binding:
        return Binding.ATOM if isinstance(node, tree.Call) else super().binding(node)

    def Call(self, node: tree.Call) -> str:
        if node.function in ("Maximum", "Minimum"):
            return f"{node.function[:3]}({self.listed(node.arguments)})"
        if node.function == "OrderStatistic":
            return f"OrderStatistic({self.listed((node.arguments[-1], *node.arguments[:-1]))})"
        match node.function, node.arguments:
            case "transpose", (matrix,):
                return self.part(matrix, Binding.ATOM) + ".T"
            case "MatrixElement", (matrix, *indices):
                return f"{self.part(matrix, Binding.ATOM)}[{self.listed(tuple(indices))}]"
        show = self.listing if node.function in ("Matrix", "BlockMatrix", "hyper") else self.show
        return f"{node.function}({', '.join(map(show, node.arguments))})"

    def listing(self, node: Node) -> str:
        if isinstance(node, tree.Items):
            return f"[{', '.join(map(self.listing, node.items))}]"
        return self.show(node)

    def Apply(self, node: tree.Apply) -> str:
        return f"{node.function.text}({self.listed(node.arguments)})"

    def Index(self, node: tree.Index) -> str:
        return f"{node.base.text}[{self.listed(node.indices)}]"

    def Operator(self, node: tree.Operator) -> str:
        parts = (node.arguments, node.given)
        if node.name in AT_A_POINT and node.given:
            parts = (node.arguments[:1], node.given + node.arguments[1:])
        lists = [self.listed(part, Binding.AND) for part in parts if part]
        opener, closer = "()" if node.name in ("Pr", *AT_A_POINT) else "[]"
        return f"{node.name}{opener}{' | '.join(lists)}{closer}"

    def Law(self, node: tree.Law) -> str:
        pairs = zip(node.keywords, map(self.listing, node.arguments))
        return f"{node.family}({', '.join(f'{word}={x}' if word else x for word, x in pairs)})"

    def Distributed(self, node: tree.Distributed) -> str:
        lists = [self.listed(part, Binding.AND) for part in (node.quantities, node.given) if part]
        return f"{' | '.join(lists)} ~ {self.show(node.law)}"

    def Relation(self, node: tree.Relation) -> str:
        first, *rest = (self.part(side, Binding.SUM) for side in node.sides)
        return first + "".join(f" {sign} {side}" for sign, side in zip(node.signs, rest))

    def Logic(self, node: tree.Logic) -> str:
        if node.connective == "~":
            return "~" + self.part(node.operands[0], Binding.ATOM)
        return f" {node.connective} ".join(self.part(x, Binding.SUM) for x in node.operands)


class CompactPrinter(PlainPrinter):
    """Leaves out a `*` only where no name or call could be read: `2a`, `2(a + b)(a - b)`."""

    def times(self, before: Node, right: str) -> str:
        if isinstance(before, tree.Number):
            return "" if re.match(r"\(|[a-df-zA-DF-HJ-Z](?![\w(\[])", right) else "*"
        return "" if isinstance(before, tree.Add | tree.Group) and right[0] == "(" else "*"

    def binding(self, node: Node) -> Binding:
        return Printer.binding(self, node)

    def Call(self, node: tree.Call) -> str:
        if node.function == "factorial" and len(node.arguments) == 1:
            return self.part(node.arguments[0], Binding.ATOM) + "!"
        return super().Call(node)
