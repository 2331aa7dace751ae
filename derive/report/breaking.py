"""Long formulas, broken across lines where a typesetter would break them."""

from derive.notation import tree
from derive.notation.latex_printer import LatexPrinter, bare
from derive.notation.printer import Binding
from derive.notation.tree import Node
from derive.report.widths import width

BREAK = "\0"  # a line may end here
PRODUCT = "\1"  # it may end here too, and then the next starts with a times sign


def lines(node: Node, limit: float, printer: LatexPrinter) -> list[str]:
    """The formula in LaTeX, in lines of at most `limit` ems where that can be done."""
    filled: list[str] = []
    used = 0.0
    for piece in pieces(node, limit - 3, printer):
        size = width(piece.removeprefix(PRODUCT))
        if filled and used + size <= limit:
            filled[-1] += piece.removeprefix(PRODUCT)
            used += size
        else:
            filled.append(piece.replace(PRODUCT + r" \cdot", PRODUCT).replace(PRODUCT, r"\times "))
            used = size + 2.3 * (len(filled) > 1)  # later lines are indented
    return filled


def pieces(node: Node, limit: float, printer: LatexPrinter) -> list[str]:
    """The formula cut at each place where it may break. A part that fits is left whole."""
    if width(whole := printer.show(node)) <= limit + 3:
        return [whole]
    return _Breaker(limit, printer).show(node).replace(PRODUCT, BREAK + PRODUCT).split(BREAK)


class _Breaker(LatexPrinter):
    """Prints what is too wide in a form that has no braces or stretched brackets around it."""

    gap = BREAK

    def __init__(self, limit: float, whole: LatexPrinter) -> None:
        super().__init__(whole.web)
        self.limit, self.whole = limit, whole

    def fits(self, node: Node) -> bool:
        return width(self.whole.show(node)) <= self.limit

    def show(self, node: Node) -> str:
        return self.whole.show(node) if self.fits(node) else super().show(node)

    def binding(self, node: Node) -> Binding:
        if isinstance(node, tree.Div) and not self.fits(node):
            return Binding.QUOTIENT
        return super().binding(node)

    def fenced(self, body: str, opener: str = "(", closer: str = ")") -> str:
        size = r"\bigg" if r"\frac" in body else r"\Big"
        return f"{size}l{opener}{body}{size}r{closer}"

    def times(self, before: Node, left: str, right: str) -> str:
        gap = super().times(before, left, right)
        return gap if width(left) < 2 else PRODUCT + gap

    def customary(self, node: tree.Call) -> str | None:
        if node.function == "sqrt":
            return self.Group(tree.Group(bare(node.arguments[0]))) + "^{1/2}"
        return None if node.function == "binomial" else super().customary(node)

    def Number(self, node: tree.Number) -> str:
        group = int(self.limit)
        digits = super().Number(node)
        return BREAK.join(digits[i : i + group] for i in range(0, len(digits), group))

    def Div(self, node: tree.Div) -> str:
        numerator = self.part(bare(node.numerator), Binding.PRODUCT)
        return rf"{numerator}{BREAK} \Big/ {self.part(bare(node.denominator), Binding.POWER)}"

    def Label(self, node: tree.Label) -> str:
        return self.show(node.inner)

    def Subs(self, body: Node, x: Node, point: Node) -> str:
        return rf"{self.part(body, Binding.ATOM)} \Big\vert_{{{self.point(x, point)}}}"

    def Piecewise(self, *pieces: tree.Items) -> str:
        cases = [rf"{self.show(p.items[0])}{BREAK} \quad {self.case(p.items[1])}" for p in pieces]
        return self.fenced(rf";{BREAK} \quad ".join(cases), r"\{", r"\}")

    def Matrix(self, rows: tree.Items) -> str:
        return self.fenced(self.listed(rows.items), "[", "]")
