"""Find the rows of a table of laws, whose columns are densities, means, variances and so on."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from derive.manuscript.reading.pieces import STEP_SIGNS, pieces
from derive.notation.tex.tokens import APART, Tokens, flattened, split

MAX_HEADER = 3  # rows in which the headings are sought
MAX_HEADING = 80  # characters

Span = tuple[int, int]

_HEADINGS = {
    "moment generating function": r"\bmgf\b|moment.generating|M(_\{?[A-Z]\}?)?\([st]\)",
    "distribution function": r"\bcdf\b|distribution function|(?-i:F)(_\{?[A-Z]\}?)?\([a-z]\)",
    "density": r"density|\bp[md]f\b|mass|\b(?-i:[fp])(_\{?[A-Z]\}?)?\([a-z][);]|P\}?\(\w ?= ?\w\)",
    "variance": r"variance|\bvar\b|(?-i:V)\}?[\[({][A-Z][\])}]",
    "mean": r"\bmean\b|expect|(?-i:E)\}?[\[({][A-Z][\])}]",
}
_TABULAR = re.compile(r"^[^%\n]*?\\begin\{(tabular[x*]?|longtable)\}", re.MULTILINE)
_IN_TABULAR = re.compile(r"%[^\n]*|\\(?:begin|end)\b|\\\\(?:\[[^\[\]\n]*\])?|\\.|[{}&]")
_PIPE_TABLE = re.compile(r"^.*\|.*\n[ |:]*-[-+ |:]*\n(?:.*\|.*(?:\n|\Z))+", re.MULTILINE)
_IN_PIPE_TABLE = re.compile(r"\$[^$\n]+\$|\\\||[|\n]")
_MATH = re.compile(r"\$+([^$]+)\$|\\\((.+?)\\\)", re.DOTALL)


class Row(NamedTuple):
    """The words that name a law, and where the formula under each heading stands."""

    name: str
    cells: dict[str, Span]

    @property
    def start(self) -> int:
        return min(start for start, _ in self.cells.values())


def rows_of_laws(text: str, is_tex: bool) -> Iterator[Row]:
    """The rows of each table that has two of the headings."""
    for table in _tabulars(text) if is_tex else _pipe_tables(text):
        for place, header in enumerate(table[:MAX_HEADER]):
            columns = {_heading(text[a:b]): k for k, (a, b) in enumerate(header) if k}
            columns.pop("", None)
            if len(columns) > 1:
                for row in (row for row in table[place + 1 :] if len(row) == len(header)):
                    cells = {role: _math(text, row[k]) for role, k in columns.items()}
                    yield Row(text[slice(*row[0])], cells)
                break


def formula_of(cell: Tokens) -> Tokens:
    r"""The formula in a cell such as `f(x) = e^{-x} \; x > 0`, without its name or its range."""
    found = pieces(cell)
    tokens = found[0].tokens if found else []
    for i, token in enumerate(tokens):
        is_aside = token.text == "(" and i == len(tokens) - 1
        rest = tokens[i:]
        is_last = (is_aside or token.gap == APART) and not any(t.gap == APART for t in rest[1:])
        if i and is_last and any(t.text in (*STEP_SIGNS, r"\in") for t in flattened(rest)):
            tokens = tokens[:i]
            break
    return split(tokens, "=")[-1]


def _heading(cell: str) -> str:
    roles = (role for role, form in _HEADINGS.items() if re.search(form, cell, re.IGNORECASE))
    return next(roles, "") if len(cell.strip()) <= MAX_HEADING else ""


def _math(text: str, cell: Span) -> Span:
    """The first formula of a cell. A column may be in math mode as a whole."""
    match = _MATH.search(text, *cell)
    return match.span(match.lastindex or 0) if match else cell


def _tabulars(text: str) -> Iterator[list[list[Span]]]:
    end = 0
    while opening := _TABULAR.search(text, end):
        rows: list[list[Span]] = [[]]
        start, depth, end = opening.end(), 0, len(text)
        for mark in _IN_TABULAR.finditer(text, start):
            depth += {"{": 1, r"\begin": 1, "}": -1, r"\end": -1}.get(mark[0], 0)
            if depth < 0 or (depth == 0 and mark[0].startswith(("&", r"\\"))):
                rows[-1].append((start, mark.start()))
                rows += [] if mark[0] == "&" else [[]]
                start = mark.end()
            if depth < 0:
                end = mark.end()
                break
        yield rows


def _pipe_tables(text: str) -> Iterator[list[list[Span]]]:
    for table in _PIPE_TABLE.finditer(text):
        rows: list[list[Span]] = [[]]
        start = table.start()
        for mark in _IN_PIPE_TABLE.finditer(table[0].rstrip("\n") + "\n"):
            if mark[0] in ("|", "\n"):
                end = table.start() + mark.start()
                is_margin = (mark[0] == "\n" or not rows[-1]) and not text[start:end].strip()
                rows[-1] += (
                    []
                    if is_margin and text[start - 1 : start] + mark[0] != "||"
                    else [(start, end)]
                )
                rows += [[]] if mark[0] == "\n" else []
                start = end + 1
        yield rows
