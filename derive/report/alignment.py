"""Displays as aligned lines of LaTeX that fit the page. Each typeset format starts from these."""

from dataclasses import dataclass, field, replace

from derive.model.exhibits import Prose
from derive.notation import tree
from derive.notation.latex_printer import SIGNS, LatexPrinter
from derive.report.breaking import lines
from derive.report.document import Display, Row
from derive.report.widths import width

_SIGNS = {**SIGNS, "<=>": r"\iff", "=>": r"\implies", "<==": r"\impliedby", "≈": r"\approx", "": ""}
_SIGNS |= {"∝": r"\propto", "and": r"\qquad\text{and}\quad", "or": r"\quad\text{or}\quad"}


@dataclass
class Line:
    """`left & right`. The last line of a row has its reason; that of a result, its number."""

    left: str
    right: str
    reason: Prose = ()
    status: str = ""
    result: Display | None = None


@dataclass
class Alignment:
    """Lines that share one column of signs."""

    lines: list[Line] = field(default_factory=list)
    is_false: bool = False

    @property
    def indent(self) -> float:
        return max(width(line.left) for line in self.lines)

    def admits(self, other: "Alignment", page: float) -> bool:
        """Would the two look well with their signs in one column?"""
        longest = max(width(line.right) for line in (*self.lines, *other.lines))
        indents = sorted((self.indent, other.indent))
        are_laws = not any(line.left or line.result for line in (*self.lines, *other.lines))
        alike = are_laws or (indents[0] > 0 and indents[1] - indents[0] < 5)
        return alike and indents[1] + longest <= page and not (self.is_false or other.is_false)


def aligned(displays: list[Display], page: float, printer: LatexPrinter) -> list[Alignment]:
    """The displays on a page `page` ems wide, with neighbours of like shape joined."""
    found: list[Alignment] = []
    for display in displays:
        new = _alignment(display, page, printer)
        if found and found[-1].admits(new, page):
            found[-1].lines += new.lines
        else:
            found.append(new)
    return found


def _alignment(display: Display, page: float, printer: LatexPrinter) -> Alignment:
    first = display.rows[0]
    if (entries := _entries(display)) and width(printer.show(first.right)) + 3 > page:
        return _by_entries(display, entries, page, printer)
    left = printer.show(first.left) if first.left else ""
    longest = max(width(printer.show(row.right)) + 1.4 for row in display.rows)
    found: list[Line] = []
    if first.left and width(left) > 0.2 * page and width(left) + longest > page:
        found, left = _lines(Row(None, "", first.left), page, printer), ""
    room = page - width(left)
    for row in display.rows:
        found += _lines(row, room, printer, indented=bool(found) and not left)
    found[0].left = left
    found[-1].result = display if display.name else None
    return Alignment(found, any(row.is_false for row in display.rows))


def _by_entries(display: Display, rows: list[Row], page: float, printer: LatexPrinter) -> Alignment:
    lefts = [printer.show(row.left) for row in rows if row.left]
    found: list[Line] = []
    for left, row in zip(lefts, rows):
        first, *rest = _lines(row, page - max(map(width, lefts)), printer)
        found += [replace(first, left=left), *rest]
    found[-1].result = display if display.name else None
    return Alignment(found)


def _entries(display: Display) -> list[Row]:
    """`J = matrix` as a row for each entry. Two that mirror each other share a row."""
    match display.rows:
        case (Row(tree.Name() as name, "=", tree.Call("Matrix", (grid,))) as whole,):
            pass
        case _:
            return []
    rows: dict[tuple[int, int], Row] = {}
    for i, line in enumerate(tree.children(grid), 1):
        for j, cell in enumerate(line.items if isinstance(line, tree.Items) else [line], 1):
            entry = tree.Index(name, (tree.Number(str(i)), tree.Number(str(j))))
            if (mirror := rows.get((j, i))) and mirror.left and mirror.right == cell:
                rows[j, i] = replace(mirror, left=tree.Relation((mirror.left, entry), ("=",)))
            else:
                rows[i, j] = Row(entry, "=", cell)
    *others, last = rows.values()
    return [*others, replace(last, reason=whole.reason, status=whole.status)]


def _lines(row: Row, room: float, printer: LatexPrinter, indented: bool = False) -> list[Line]:
    sign = _SIGNS[row.sign]
    sign = rf"\quad {sign}" if indented and row.sign in (*SIGNS, "≈", "∝") else sign
    first, *rest = lines(row.right, room - width(sign), printer)
    found = [Line("", f"{sign} {first}".strip()), *(Line("", rf"\qquad {{}}{x}") for x in rest)]
    found[-1].reason, found[-1].status = row.reason, row.status
    return found
