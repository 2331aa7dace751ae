"""A document as plain text."""

import re
import textwrap
from collections.abc import Iterator
from itertools import zip_longest

from derive.model import Equations, Model, exhibits
from derive.notation import plain, tree
from derive.notation.tree import Node
from derive.report.document import Display, Row, referred_to
from derive.report.widths import fair_share
from derive.report.writer import DocumentWriter

WIDTH = 100
MAX_SUMMARISED = 8
_COLOURS = {"proved": 32, "cited": 36, "tested": 33, "undecided": 33, "refuted": 31}  # ANSI


class TerminalWriter(DocumentWriter):
    def whole(self) -> str:
        title = self.prose(self.document.title)
        heading = [f"{title}\n{'=' * len(title)}"] if title else []
        return "\n\n".join([*heading, *self.blocks()]) + "\n"

    def words(self, text: str) -> str:
        return re.sub(r"[\x00-\x1f\x7f-\x9f]", "", text)  # these would command the terminal

    def inline(self, node: Node) -> str:
        return self.words(plain(node, compact=True))

    def Heading(self, heading: exhibits.Heading) -> str:
        title = self.prose(heading.title)
        return f"{title}\n{'-' * len(title)}"

    def Paragraph(self, paragraph: exhibits.Paragraph) -> str:
        return "\n".join(_wrapped(self.prose(paragraph.text), "", ""))

    def Plot(self, plot: exhibits.Plot) -> str:
        note = f"[A plot, drawn with -o FILE.pdf or .html: {self.prose(plot.caption)}]"
        return "\n".join(_wrapped(note, "", ""))

    def Table(self, table: exhibits.Table) -> str:
        cells = [[self.prose(cell) for cell in row] for row in (table.header, *table.rows)]
        natural = [max(map(len, column)) for column in zip(*cells)]
        share = int(fair_share(natural, WIDTH - 2 * len(natural)))
        widths = [min(size, max(share, 8)) for size in natural]
        cells.insert(1, ["-" * n for n in widths])
        lines = _wrapped(self.prose(table.caption), "", "")
        for row in cells:
            folded = [textwrap.wrap(x, n or 1, break_on_hyphens=False) for x, n in zip(row, widths)]
            for parts in zip_longest(*folded, fillvalue=""):
                lines.append(("  " + "  ".join(map(str.ljust, parts, widths))).rstrip())
        return "\n".join(lines)

    def displays(self, displays: list[Display]) -> str:
        return "\n\n".join("\n".join(self.display(display)) for display in displays)

    def display(self, display: Display) -> Iterator[str]:
        if display.name:
            yield f"({display.number}) {self.words(display.name)}"
        indent = 4
        for row in display.rows:
            left = self.inline(row.left) if row.left else ""
            if len(left) > WIDTH // 4:
                yield from _wrapped(left, " " * 4, " " * 8)
                left, indent = "", 6
            elif left:
                indent = 5 + len(left)
            sign = "    and" if row.sign == "and" else row.sign
            lead = f"{left:>{indent - 1}} {sign}{' ' if sign else ''}"
            yield from self.row(row, lead)

    def row(self, row: Row, lead: str) -> Iterator[str]:
        *lines, last = _wrapped(self.inline(row.right), lead, " " * (len(lead) + 2))
        yield from lines
        remark = f"{self.prose(row.reason)}  {f'[{row.status}]' if row.status else ''}".strip()
        if len(last) + len(remark) + 3 <= WIDTH:
            yield f"{last}{remark:>{WIDTH - len(last)}}".rstrip()
        else:
            yield last
            yield from (line.rjust(WIDTH) for line in textwrap.wrap(remark, WIDTH - 10))
        for label in tree.walk(row.right):
            if isinstance(label, tree.Label):
                term = f"{self.words(label.remark)}:  {self.inline(label.inner)}"
                yield from _wrapped(term, " " * (len(lead) + 4), " " * (len(lead) + 8))


class ColourWriter(TerminalWriter):
    """For a terminal that is being read: the verdicts are in colour."""

    def display(self, display: Display) -> Iterator[str]:
        for line in super().display(display):
            yield re.sub(rf"(?<=\[)({'|'.join(_COLOURS)})(?=\]$)", _coloured, line)


def _coloured(status: re.Match[str]) -> str:
    return f"\x1b[{_COLOURS[status[0]]}m{status[0]}\x1b[0m"


def main_results(model: Model) -> str:
    """The last few results that fit on a line and that no other uses, to end a long page."""
    used, lines = referred_to(model), []
    for name, result in model.results.items():
        if result.steps and name not in used:
            sign = ":" if isinstance(result, Equations) else f" {result.sign}"
            status = "" if result.verdict.status == "proved" else f"  [{result.verdict.status}]"
            where = ", where " + " and ".join(c) if (c := result.verdict.conditions) else ""
            lines.append(f"  {name}{sign} {plain(result.line, compact=True)}{where}{status}")
    lines = [line for line in lines if len(line) <= WIDTH and line.isprintable()]
    return "\n".join(["", "In short:", *lines[-MAX_SUMMARISED:], ""]) if lines else ""


def _wrapped(text: str, first: str, later: str) -> list[str]:
    wrapper = textwrap.TextWrapper(
        WIDTH, first, later, break_long_words=False, break_on_hyphens=False
    )
    return wrapper.wrap(text) or [first]
