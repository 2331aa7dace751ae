"""A document as LaTeX: a whole article, or one derivation to `\\input`."""

import re

from derive.model import exhibits
from derive.model.exhibits import Prose
from derive.notation.latex_printer import LatexPrinter
from derive.notation.letters import escape
from derive.notation.tree import Node
from derive.report.alignment import Alignment, Line, aligned
from derive.report.breaking import PRODUCT, pieces
from derive.report.document import Display
from derive.report.widths import fair_share, text_width, width
from derive.report.writer import DocumentWriter

# Text widths in ems: of our own page, and of LaTeX's default article in one column and in two.
OWN_PAGE, ONE_COLUMN, TWO_COLUMNS = 42.0, 33.0, 20.9
NUMBER = 3.6  # an equation number and the gap before it
SMALL = 0.86  # the scale of a reason

NOTICE = "% Written by derive. Change the model, not this file.\n"
PREAMBLE = r"""\documentclass[11pt]{article}
\usepackage[T1]{fontenc}
\IfFileExists{lmodern.sty}{\usepackage{lmodern}}{}
\usepackage[a4paper,textwidth=42em,vmargin=25mm]{geometry}
\usepackage{amsmath,amssymb,array,booktabs,float,graphicx,longtable}
\allowdisplaybreaks
\raggedbottom
\setlength{\emergencystretch}{4em}
\setlength{\parindent}{0pt}
\setlength{\parskip}{0.6em}
\setlength{\jot}{0.5em}
\setlength{\LTcapwidth}{0.9\textwidth}
\renewcommand{\arraystretch}{1.35}
\ifdefined\pdftrailerid\pdftrailerid{}\pdfinfoomitdate=1\fi
"""


class TexWriter(DocumentWriter):
    printer = LatexPrinter()

    @property
    def page(self) -> float:
        return OWN_PAGE if self.document.title else ONE_COLUMN

    def whole(self) -> str:
        head = NOTICE
        if self.document.assumptions:
            head += f"% derive: assume {' '.join(self.document.assumptions.split())}\n"
        # A blank line before a display would leave a gap above it.
        body = re.sub(
            r"\n\n(?=(% derive: skip\n)?\\(begin\{(fl)?align|ifdim))",
            "\n",
            "\n\n".join(self.blocks()),
        )
        if not self.document.title:
            return f"{head}{body}\n"
        title = rf"\begin{{center}}\LARGE {self.prose(self.document.title)}\end{{center}}"
        return f"{head}{PREAMBLE}\n\\begin{{document}}\n\n{title}\n\n{body}\n\n\\end{{document}}\n"

    def words(self, text: str) -> str:
        return escape(text)

    def inline(self, node: Node, limit: float = 25) -> str:
        parts = [piece.removeprefix(PRODUCT) for piece in pieces(node, limit, self.printer)]
        return "$" + r"\allowbreak ".join(parts) + "$"

    def measured(self, parts: Prose) -> float:
        return sum(
            text_width(x) if isinstance(x, str) else width(self.printer.show(x)) for x in parts
        )

    def Heading(self, heading: exhibits.Heading) -> str:
        return rf"\section{{{self.prose(heading.title)}}}"

    def Paragraph(self, paragraph: exhibits.Paragraph) -> str:
        return self.prose(paragraph.text)

    def Plot(self, plot: exhibits.Plot) -> str:
        if not self.stem:
            return "% A plot goes here when the document is written to a file."
        name = self.saved(plot, "pdf")
        picture = rf"\IfFileExists{{{name}}}{{\includegraphics{{{name}}}}}{{\fbox{{No {name}}}}}"
        caption = rf"\caption{{{self.prose(plot.caption)}}}"
        return "\n".join([r"\begin{figure}[H]\centering", picture, caption, r"\end{figure}"])

    # Displays

    def displays(self, displays: list[Display]) -> str:
        """In someone else's paper, TeX chooses between a wide layout and a narrow one."""
        wide = self.on_page(displays, self.page)
        if self.document.title or (narrow := self.on_page(displays, TWO_COLUMNS)) == wide:
            return wide
        return f"\\ifdim\\linewidth<{ONE_COLUMN - 1:g}em\n{narrow}\n\\else\n{wide}\n\\fi"

    def on_page(self, displays: list[Display], page: float) -> str:
        alignments = aligned(displays, page - (6 if page > TWO_COLUMNS else 5), self.printer)
        return "\n".join(self.alignment(alignment, page) for alignment in alignments)

    def alignment(self, alignment: Alignment, page: float) -> str:
        if self.document.is_bare and not any(line.reason for line in alignment.lines):
            kind, rows = "align", [f"{x.left} &{x.right} {self.tag(x)}" for x in alignment.lines]
        else:
            room = page - NUMBER - alignment.indent - 3
            kind, rows = "flalign", [self.rows(line, room, page) for line in alignment.lines]
        ends = [" \\\\[0.8em]\n" if x.result and not x.left else " \\\\\n" for x in alignment.lines]
        body = "".join(row + end for row, end in zip(rows, [*ends[:-1], ""]))  # a gap after a chain
        skip = "% derive: skip\n" if alignment.is_false else ""
        return f"{skip}\\begin{{{kind}}}\n{body}\n\\end{{{kind}}}"

    def tag(self, line: Line) -> str:
        return rf"\label{{{self.label(line.result)}}}" if line.result else r"\notag"

    def rows(self, line: Line, room: float, page: float) -> str:
        """The line, with its reason at the right margin: beside it if there is room, else below."""
        formula, number = rf"\quad {line.left} &{line.right} &", self.tag(line)
        *earlier, last = self.wrapped(
            line.reason, (page - NUMBER - (8 if page > TWO_COLUMNS else 5)) / SMALL
        )
        needed = SMALL * (self.measured(last) + text_width(line.status) + 1.5)
        remark = self.remark(last, line.status)
        if not remark or (not earlier and width(line.right) + needed <= room):
            return f"{formula} {remark} & {number}"
        below = [*(self.remark(part, "") for part in earlier), remark]
        rows = [f"{formula} & {number}", *(rf"& & {part} & \notag" for part in below)]
        gap = "-0.1em" if re.search(r"\\(sum|frac)", "".join(below)) else "-0.5em"
        return f" \\\\*[{gap}]\n".join(rows)

    def remark(self, reason: Prose, status: str) -> str:
        verdict = rf"\enspace\textsc{{{status}}}" if status else ""
        return (
            rf"\llap{{\footnotesize {self.prose(reason)}{verdict}\hspace{{3.4em}}}}"
            if reason or status
            else ""
        )

    def wrapped(self, reason: Prose, room: float) -> list[Prose]:
        found: list[Prose] = [()]
        for part in reason:
            for word in re.findall(r"\S+\s*|\s+", part) if isinstance(part, str) else [part]:
                is_mark = isinstance(word, str) and word[0] in ",;"
                if found[-1] and not is_mark and self.measured((*found[-1], word)) > room:
                    found.append(())
                found[-1] += (word,)
        return found

    def label(self, result: Display) -> str:
        return f"{self.document.slug}:{re.sub(r'[^A-Za-z0-9_]', '-', result.name)}"

    # Tables

    def Table(self, table: exhibits.Table) -> str:
        natural = [max(map(self.measured, column)) for column in zip(table.header, *table.rows)]
        gap = 0.6 if len(natural) <= 8 else 0.3
        share = fair_share(natural, self.page / 0.92 - 2 * gap * len(natural) - 1)
        columns = "".join(
            "l" if size <= share else rf">{{\raggedright\arraybackslash}}p{{{share:.1f}em}}"
            for size in natural
        )
        header, *rows = (
            " & ".join(self.cell(cell, share) for cell in row) + r" \\"
            for row in (table.header, *table.rows)
        )
        size = rf"\small\setlength{{\tabcolsep}}{{{gap}em}}"
        caption, head = rf"\caption{{{self.prose(table.caption)}}}", rf"\toprule {header} \midrule"
        if len(rows) * max(1, max(natural) / share) > 24:  # it may not fit on one page
            opening = rf"{{{size}\begin{{longtable}}{{{columns}}}{caption} \\"
            heads = [rf"{head} \endfirsthead", rf"{head} \endhead \bottomrule \endlastfoot"]
            return "\n".join([opening, *heads, *rows, r"\end{longtable}}"])
        opening = rf"\begin{{table}}[H]\centering{size}{caption}\smallskip"
        grid = [rf"\begin{{tabular}}{{{columns}}}", head, *rows, r"\bottomrule\end{tabular}"]
        return "\n".join([opening, *grid, r"\end{table}"])

    def cell(self, cell: Prose, room: float) -> str:
        def part(x: str | Node) -> str:
            if isinstance(x, Node):
                return self.inline(x, max(room - 3.5, 2))
            runs = re.findall(rf"\S{{1,{max(int(room), 4)}}}\s*|\s+", x)  # a long number may break
            return r"\allowbreak{}".join(map(escape, runs)) if text_width(x) > room else escape(x)

        return "{}" + "".join(map(part, cell))
