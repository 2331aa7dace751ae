"""A tree as LaTeX, for amsmath."""

import re
from itertools import pairwise

from sympy import Basic

from derive.notation import tree
from derive.notation.latex_names import CONSTANTS, ELEMENTARY, FENCES, MATRIX_PRODUCTS, NAMED
from derive.notation.layout import from_sympy
from derive.notation.letters import symbol, words
from derive.notation.operators import OVER_RANGE
from derive.notation.printer import Binding, Printer
from derive.notation.tree import Node

SIGNS = {"=": "=", "!=": r"\neq", "<": "<", "<=": r"\leq", ">": ">", ">=": r"\geq"}
BRACKETS = {"(": ("(", ")"), "[": ("[", "]"), "{": (r"\{", r"\}")}

_REACH_RIGHT = ("Sum", "Product", "Integral", "Limit", "Derivative", "Maximum", "Minimum")
_ONE = tree.Number("1")
_FROM_RIGHT = tree.Text("+")
_BIG = re.compile(r"\\(sum|prod|int)")
_TALL = re.compile(r"\\(frac|binom|sum|prod|int|lim|begin|left|underbrace)")


def latex(formula: Node | Basic, *, web: bool = False) -> str:
    """The formula in LaTeX's math mode. With `web`, in the part of it that GitHub allows."""
    return LatexPrinter(web).show(formula if isinstance(formula, Node) else from_sympy(formula))


def bare(node: Node) -> Node:
    """Without its brackets, for a place that groups by itself."""
    return bare(node.inner) if isinstance(node, tree.Group) else node


def _last(node: Node) -> Node:
    return _last(node.base) if isinstance(node, tree.Pow) else node


def _reaches_right(node: Node) -> bool:
    """Would the node take in a factor that was printed after it?"""
    if isinstance(node, tree.Mul):
        return _reaches_right(node.factors[-1])
    return isinstance(node, tree.Call) and node.function in _REACH_RIGHT


def _reaches_left(node: Node) -> bool:
    """Would the node take in a factor that was printed before it? The bar of `Subs` does."""
    if isinstance(node, tree.Mul):
        return _reaches_left(node.factors[0])
    return isinstance(node, tree.Call) and node.function == "Subs"


def _is_simple_ratio(node: Node) -> bool:
    atoms = tree.Name | tree.Number | tree.Index
    return isinstance(node, tree.Div) and all(isinstance(x, atoms) for x in tree.children(node))


class LatexPrinter(Printer):
    def __init__(self, web: bool = False) -> None:
        self.web = web

    def binding(self, node: Node) -> Binding:
        match node:
            case tree.Div() | tree.Call("Subs" | "Piecewise"):
                return Binding.PRODUCT
            case tree.Call(name) if name in _REACH_RIGHT:
                return Binding.PRODUCT
            case tree.Call(name) if name in ELEMENTARY:
                return Binding.POWER
            case tree.Number(digits) if "e" in digits.lower():
                return Binding.PRODUCT
            case tree.Name(text) if re.search("[\\^']", symbol(text)):
                return Binding.POWER
            case tree.Call("transpose" | "sqrt"):
                return Binding.POWER
            case tree.Call(name) if name in MATRIX_PRODUCTS:
                return Binding.SUM
        return super().binding(node)

    def fenced(self, body: str, opener: str = "(", closer: str = ")") -> str:
        if _TALL.search(body):
            return rf"\left{opener}{body}\right{closer}".strip()
        return f"{opener}{body}{closer}".strip()

    def upright(self, name: str) -> str:
        name = name.replace("_", r"\_")
        return rf"\mathop{{\mathrm{{{name}}}}}" if self.web else rf"\operatorname{{{name}}}"

    def small(self, node: Node) -> str:
        """For an exponent or a limit, where a stacked fraction would be too small to read."""
        return ScriptPrinter(self.web).show(bare(node))

    def inner(self) -> "LatexPrinter":
        """The printer for what stands above or below a fraction's line."""
        return InnerPrinter(self.web)

    def arguments(self, nodes: tuple[Node, ...]) -> str:
        body = self.fenced(self.listed(nodes))
        return rf"\mathopen{{}}{body}" if body.startswith(r"\left") else body

    def Number(self, node: tree.Number) -> str:
        mantissa, _, exponent = node.digits.lower().partition("e")
        return rf"{mantissa} \cdot 10^{{{int(exponent)}}}" if exponent else mantissa

    def Name(self, node: tree.Name) -> str:
        return symbol(node.text)

    def Constant(self, node: tree.Constant) -> str:
        return CONSTANTS.get(node.text, rf"\mathrm{{{node.text}}}")

    def Text(self, node: tree.Text) -> str:
        return words(node.text)

    def Group(self, node: tree.Group) -> str:
        return self.fenced(self.show(node.inner), *BRACKETS[node.bracket])

    def Label(self, node: tree.Label) -> str:
        values = re.fullmatch(r"(\w+) = ([-\d/., ]+)", node.remark, re.ASCII)
        remark = f"{symbol(values[1])} = {values[2]}" if values else words(node.remark)
        return rf"\underbrace{{{self.show(node.inner)}}}_{{{remark}}}"

    def Items(self, node: tree.Items) -> str:
        return self.fenced(self.listed(node.items))

    def factors(self, node: tree.Mul) -> list[Node]:
        """The factors, each bracketed if it needs to be."""
        *first, last = node.factors
        closed = [tree.Group(x) if _reaches_right(x) else x for x in first]
        head, *tail = (self.held(factor, Binding.PRODUCT) for factor in (*closed, last))
        return [head, *(tree.Group(x) if _reaches_left(x) else x for x in tail)]

    def Mul(self, node: tree.Mul) -> str:
        factors = self.factors(node)
        text = self.show(factors[0])
        for before, factor in pairwise(factors):
            shown = self.show(factor)
            text += self.times(before, text, shown) + shown
        return text

    def times(self, before: Node, left: str, right: str) -> str:
        # Side by side, digits would make one numeral or a mixed number, and a bracket a call.
        if re.match(r"[\d.]|\\t?frac\{\d" if left[-1].isdigit() else r"[\d.]", right):
            return r" \cdot "
        letter = self.show(base) if isinstance(base := _last(before), tree.Name) else None
        if letter and re.match(rf"{re.escape(letter)}(?![A-Za-z_])", right):  # x x^a
            return r" \cdot "
        if isinstance(before, tree.Div) and right.startswith(r"\frac") and r"\partial" not in right:
            return r" \cdot "
        named = isinstance(_last(before), tree.Name | tree.Index | tree.Constant)
        opens = re.match(r"(\\left|\\[bB]igg?l)?([(\[]|\\\{)", right)
        wordy = right.startswith(r"\mathit") or re.search(r"\\mathit\{\w+\}$", left[-80:])
        return r"\," if left.endswith("!") or (named and opens) or wordy else " "

    def Div(self, node: tree.Div) -> str:
        parts = [self.inner().show(bare(part)) for part in (node.numerator, node.denominator)]
        if any(r"\frac" in part and _BIG.search(part) for part in parts):  # too small to read
            parts = [rf"\displaystyle {part}" for part in parts]
        return r"\frac{{{}}}{{{}}}".format(*parts)

    def Pow(self, node: tree.Pow) -> str:
        return f"{self.part(node.base, Binding.ATOM)}^{{{self.small(node.exponent)}}}"

    def Apply(self, node: tree.Apply) -> str:
        # An empty \mathopen prints nothing, and tells a reader that this is no product.
        arguments = self.fenced(self.listed(node.arguments))
        return rf"{self.show(node.function)}\mathopen{{}}{arguments}"

    def Index(self, node: tree.Index) -> str:
        base = self.show(node.base)
        base = f"{{{base}}}" if "_" in base else base
        return f"{base}_{{{','.join(map(self.small, node.indices))}}}"

    def Operator(self, node: tree.Operator) -> str:
        if node.name == "Density":
            return f"f_{{{self.small(node.arguments[0])}}}" + self.at_a_point(node)
        if node.name == "Quantile":
            return f"F^{{-1}}_{{{self.small(node.arguments[0])}}}" + self.at_a_point(node)
        parts = [part for part in (node.arguments, node.given) if part]
        lists = [EventPrinter(self.web).listed(part) for part in parts]
        tall = any(map(_TALL.search, lists))
        body = (r" \,\middle\vert\, " if tall else r" \mid ").join(lists)
        if node.name == "Pr":
            return r"\Pr" + self.fenced(body)
        return self.upright(node.name) + self.fenced(body, "[", "]")

    def at_a_point(self, node: tree.Operator) -> str:
        lists = [self.listed(part) for part in (node.arguments[1:], node.given) if part]
        return r"\mathopen{}" + self.fenced(r" \mid ".join(lists))

    def Law(self, node: tree.Law) -> str:
        pairs = zip(node.keywords, map(self.show, node.arguments))
        shown = (rf"{words(word)} = {x}" if word else x for word, x in pairs)
        return self.upright(node.family) + self.fenced(f",{self.gap}\\ ".join(shown))

    def Distributed(self, node: tree.Distributed) -> str:
        lists = [self.listed(part) for part in (node.quantities, node.given) if part]
        return r" \mid ".join(lists) + rf"{self.gap} \sim {self.show(node.law)}"

    def Relation(self, node: tree.Relation) -> str:
        first, *rest = (self.part(side, Binding.SUM) for side in node.sides)
        links = (f" {SIGNS[sign]} {side}" for sign, side in zip(node.signs, rest))
        return self.gap.join((first, *links))

    def Logic(self, node: tree.Logic) -> str:
        if node.connective == "~":
            return r"\lnot " + self.part(node.operands[0], Binding.ATOM)
        word = self.gap + {"&": r" \;\land\; ", "|": r" \;\lor\; "}[node.connective]
        return word.join(self.part(x, Binding.RELATION) for x in node.operands)

    def Call(self, node: tree.Call) -> str:
        name, arguments = node.function, node.arguments
        if name in FENCES:
            return self.fenced(self.listed(tuple(map(bare, arguments))), *FENCES[name])
        if name in (*_REACH_RIGHT, "Subs", "Piecewise", "Matrix") and name not in OVER_RANGE:
            return getattr(self, name)(*arguments)
        head = NAMED.get(name) or self.upright("sgn" if name == "sign" else name)
        return self.customary(node) or head + self.arguments(arguments)

    def customary(self, node: tree.Call) -> str | None:
        """The notation of a function that has one of its own."""
        match node.function, node.arguments:
            case "Maximum" | "Minimum", (each, span):
                return self.big("\\" + node.function[:3].lower(), each, (span,), inline=True)
            case "OrderStatistic", (each, tree.Items((i, low, high)), rank):
                ends = f"{self.show(i)}={self.small(low)}, \\dots, {self.small(high)}"
                sample = self.fenced(rf"{self.show(each)} : {ends}", *BRACKETS["{"])
                return f"{sample}_{{({self.small(rank)})}}"
            case "All", (each, tree.Items((i, low, high))):
                ends = rf"{self.show(low)} \leq {self.show(i)} \leq {self.show(high)}"
                return rf"{self.show(each)} \text{{ for }} {ends}"
            case "sqrt", (x,):
                return rf"\sqrt{{{self.show(bare(x))}}}"
            case "transpose", (matrix,):
                return self.part(matrix, Binding.ATOM) + r"^{\top}"
            case "trace", (matrix,):
                return self.upright("tr") + self.arguments((bare(matrix),))
            case "Identity", (n,):
                return rf"\mathbf{{I}}_{{{self.small(n)}}}"
            case "Ones", (n,):
                return rf"\mathbf{{1}}_{{{self.small(n)}}}"
            case "ZeroMatrix", (m, n):
                sizes = (self.part(size, Binding.PRODUCT) for size in (m, n))
                return r"\mathbf{{0}}_{{{} \times {}}}".format(*sizes)
            case "BlockMatrix", (tree.Items() as rows,):
                return self.Matrix(rows)
            case "MatrixElement", (matrix, *indices):
                place = ",".join(map(self.small, indices))
                return f"{self.fenced(self.show(bare(matrix)))}_{{{place}}}"
            case name, factors if name in MATRIX_PRODUCTS:
                return MATRIX_PRODUCTS[name].join(self.part(x, Binding.POWER) for x in factors)
            case "factorial", (n,):
                return self.part(n, Binding.ATOM) + "!"
            case "binomial", (n, k):
                return rf"\binom{{{self.show(bare(n))}}}{{{self.show(bare(k))}}}"
            case "exp", (x,) if sum(1 for _ in tree.walk(x)) <= 7:
                return rf"\mathrm{{e}}^{{{self.small(x)}}}"
            case "log", (x, base):
                return rf"\log_{{{self.small(base)}}}" + self.arguments((x,))
            case "harmonic", (n,):
                return rf"\mathrm{{H}}_{{{self.small(n)}}}"
            case "harmonic", (n, order):
                return rf"\mathrm{{H}}_{{{self.small(n)},{self.small(order)}}}"
            case "polygamma", (order, x):
                mark = "" if order == tree.Number("0") else f"^{{({self.small(order)})}}"
                return rf"\psi{mark}" + self.arguments((x,))
            case "hyper", (tree.Items(upper), tree.Items(lower), z):
                body = f"{self.listed(upper)}; {self.listed(lower)}; {self.show(z)}"
                return f"{{}}_{{{len(upper)}}}F_{{{len(lower)}}}" + self.fenced(body)
        return None

    # Calls that bind or arrange their arguments. Ranges are listed innermost first.

    def big(self, sign: str, body: Node, ranges: tuple[Node, ...], inline: bool = False) -> str:
        limits = [map(self.small, r.items) for r in reversed(ranges) if isinstance(r, tree.Items)]
        form = r"_{{{1} \leq {0} \leq {2}}} " if inline else "_{{{0}={1}}}^{{{2}}} "
        signs = "".join(sign + form.format(*span) for span in limits)
        return signs + self.operand(body)

    def operand(self, body: Node) -> str:
        """What a sum, integral, limit or derivative applies to."""
        return self.part(body, Binding.ATOM if _reaches_left(body) else Binding.PRODUCT)

    def Sum(self, body: Node, *ranges: Node) -> str:
        return self.big(r"\sum", body, ranges)

    def Product(self, body: Node, *ranges: Node) -> str:
        return self.big(r"\prod", body, ranges)

    def Integral(self, body: Node, *ranges: Node) -> str:
        text = self.operand(body)
        for span in ranges:
            x, *ends = map(self.small, span.items if isinstance(span, tree.Items) else (span,))
            limits = "_{{{}}}^{{{}}}".format(*ends) if ends else ""
            text = rf"\int{limits} {text} \,\mathrm{{d}}{x}"
        return text

    def Limit(self, body: Node, x: Node, point: Node, side: Node = _FROM_RIGHT) -> str:
        target = self.small(point)
        if isinstance(side, tree.Text) and side.text in ("+", "-") and r"\infty" not in target:
            target = f"{self.part(point, Binding.ATOM)}^{{{side.text}}}"
        return rf"\lim_{{{self.show(x)} \to {target}}} {self.operand(body)}"

    def Derivative(self, body: Node, *variables: Node) -> str:
        orders: list[tuple[Node, Node]] = []
        for v in variables:  # an order stands after its variable, or in brackets with it
            x, order = (*v.items, _ONE)[:2] if isinstance(v, tree.Items) else (v, _ONE)
            if orders and isinstance(v, tree.Number):
                x, order = orders.pop()[0], v
            elif orders and orders[-1] == (x, order) == (x, _ONE):
                x, order = orders.pop()[0], tree.Number("2")
            orders.append((x, order))
        counts = [n.digits if isinstance(n, tree.Number) else "" for _, n in orders]
        if orders[1:] and not all(map(str.isdigit, counts)):
            *inner, outer = map(tree.Items, orders)
            return self.Derivative(tree.Call("Derivative", (body, *inner)), outer)
        total = tree.Number(str(sum(map(int, counts)))) if orders[1:] else orders[0][1]
        above = rf"\partial{self.order(total)}"
        below = r"\,".join(rf"\partial {self.show(x)}{self.order(n)}" for x, n in orders)
        if isinstance(body, tree.Name):
            return rf"\frac{{{above} {self.show(body)}}}{{{below}}}"
        return rf"\frac{{{above}}}{{{below}}} {self.operand(body)}"

    def order(self, n: Node) -> str:
        return "" if n == _ONE else f"^{{{self.small(n)}}}"

    def Subs(self, body: Node, x: Node, point: Node) -> str:
        shown = self.part(body, Binding.PRODUCT)
        return rf"\left. {shown} \right\vert_{{{self.point(x, point)}}}"

    def point(self, x: Node, value: Node) -> str:
        if isinstance(x, tree.Items) and isinstance(value, tree.Items):
            return r",\, ".join(map(self.point, x.items, value.items))
        return f"{self.show(x)}={self.small(value)}"

    def case(self, when: Node) -> str:
        if when == tree.Constant("True"):
            return r"\text{otherwise}"
        return rf"\text{{if }} {self.show(when)}"

    def Piecewise(self, *pieces: tree.Items) -> str:
        rows = [f"{self.show(piece.items[0])} & {self.case(piece.items[1])}" for piece in pieces]
        return r"\begin{cases} " + r" \\ ".join(rows) + r" \end{cases}"

    def Matrix(self, rows: tree.Items) -> str:
        cells = [row.items if isinstance(row, tree.Items) else (row,) for row in rows.items]
        lines = [" & ".join(map(self.show, row)) for row in cells]
        return r"\begin{pmatrix} " + r" \\ ".join(lines) + r" \end{pmatrix}"


class ScriptPrinter(LatexPrinter):
    """Writes fractions with a slash."""

    def binding(self, node: Node) -> Binding:
        return Binding.QUOTIENT if isinstance(node, tree.Div) else super().binding(node)

    def Div(self, node: tree.Div) -> str:
        place = Binding.ATOM if _reaches_right(node.numerator) else Binding.PRODUCT
        numerator = self.part(node.numerator, place)
        return f"{numerator}/{self.part(node.denominator, Binding.POWER)}"


class InnerPrinter(LatexPrinter):
    """Inside a fraction, n/2 has a slash, and so has any fraction that would be a third level."""

    def inner(self) -> LatexPrinter:
        return ScriptPrinter(self.web)

    def binding(self, node: Node) -> Binding:
        return Binding.QUOTIENT if _is_simple_ratio(node) else super().binding(node)

    def Div(self, node: tree.Div) -> str:
        return self.small(node) if _is_simple_ratio(node) else super().Div(node)


class EventPrinter(LatexPrinter):
    """Keeps a numeric fraction small, so that Pr(x = 1/2) needs no tall brackets."""

    def Div(self, node: tree.Div) -> str:
        numeric = all(isinstance(part, tree.Number) for part in tree.children(node))
        return super().Div(node).replace(r"\frac", r"\tfrac", numeric)
