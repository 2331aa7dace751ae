"""A document as Markdown, for GitHub, Quarto and Jupyter."""

import base64
import re

from derive.model import exhibits
from derive.model.exhibits import Prose
from derive.notation.latex_printer import LatexPrinter
from derive.notation.letters import markdown, words
from derive.notation.tree import Node
from derive.report.alignment import Alignment, Line, aligned
from derive.report.document import Display
from derive.report.writer import DocumentWriter

PAGE = 32.0  # ems for the formulas, which leaves room for the reasons


class MarkdownWriter(DocumentWriter):
    printer = LatexPrinter(web=True)

    def whole(self) -> str:
        head = []
        if self.document.title:
            head.append(f"# {self.prose(self.document.title)}")
        if self.stem and self.document.assumptions:
            assumptions = " ".join(self.document.assumptions.split()).replace("-->", "-- >")
            head.append(f"<!-- derive: assume {assumptions} -->")
        return "\n\n".join([*head, *self.blocks()]) + "\n"

    def words(self, text: str) -> str:
        return markdown(text)

    def inline(self, node: Node) -> str:
        return f"${self.printer.show(node).strip()}$"

    def Heading(self, heading: exhibits.Heading) -> str:
        return f"## {self.prose(heading.title)}"

    def Paragraph(self, paragraph: exhibits.Paragraph) -> str:
        return re.sub(r"^(\d*)([-+.):=])(?=\s|$|\2)", r"\1\\\2", self.prose(paragraph.text))

    def Plot(self, plot: exhibits.Plot) -> str:
        source = self.saved(plot, "png")
        if not self.stem:
            source = f"data:image/png;base64,{base64.b64encode(self.files[source]).decode()}"
        return f"![]({source})\n\n{self.prose(plot.caption)}"

    def Table(self, table: exhibits.Table) -> str:
        header, *rows = (" | ".join(map(self.prose, row)) for row in (table.header, *table.rows))
        lines = [header, " | ".join("---" for _ in table.header), *rows]
        return self.prose(table.caption) + "\n\n" + "\n".join(f"| {line} |" for line in lines)

    def displays(self, displays: list[Display]) -> str:
        return "\n\n".join(map(self.alignment, aligned(displays, PAGE, self.printer)))

    def alignment(self, alignment: Alignment) -> str:
        skip = "<!-- derive: skip -->\n\n" if alignment.is_false and self.stem else ""
        rows = " \\\\\n".join(map(self.row, alignment.lines))
        return f"{skip}$$\n\\begin{{aligned}}\n{rows}\n\\end{{aligned}}\n$$"

    def row(self, line: Line) -> str:
        verdict = (f"{' ' if line.reason else ''}[{line.status}]",) if line.status else ()
        number = self.number(line.result) if line.result else ""
        remark = self.in_math((*line.reason, *verdict))
        remark = rf"{{\scriptstyle {remark}}}" if remark else ""
        margin = f" && {remark}{number}" if remark or number else ""
        return f"{line.left} &{line.right}".strip() + margin

    def number(self, result: Display) -> str:
        return rf" & \text{{({result.number})}}"

    def in_math(self, parts: Prose) -> str:
        return "".join(words(x, str) if isinstance(x, str) else self.printer.show(x) for x in parts)


class QuartoWriter(MarkdownWriter):
    """Quarto numbers the equations itself, one to a display, and `@eq-NAME` refers to one."""

    def displays(self, displays: list[Display]) -> str:
        return "\n\n".join(map(self.labelled, displays))

    def labelled(self, display: Display) -> str:
        return super().displays([display]) + (f" {{#eq-{display.key}}}" if display.name else "")

    def number(self, result: Display) -> str:
        return ""
