"""The table in a sheet, with its titles, remarks, empty rows and totals row set aside."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Any

import numpy as np

from derive.errors import InputError, suggest
from derive.inference.numerals import decimal_mark, number, readings
from derive.inference.sheet import Row, Sheet, read_sheet

MAX_CELLS = 50_000_000
MAX_HEADING_ROWS = 30

TOTAL = re.compile(r"((grand |sub)?total\w*|sum|sums|summ[ae]|somme|gesamt|all|σ)\b.{0,12}", re.I)
_MISSING = re.compile(r"n/?a|nan|null|-?inf(inity)?|\?|#[\w/]+[!?]|#n/a", re.I)
_REMARK = re.compile(r"#+ .|```|sep=|[*†]+ ?\w|[^\d:]+:(\s|$)")
INDEX_NAME = re.compile(
    r"|#|i|n[or]\.?|(.*[ _])?id|index|row|obs(ervation)?|(roll|trial|throw|case|subject|patient"
    r"|person|sample|day|year|week|month|household|unit|site)"
    r"([ _]?(no\.?|nr|number|#))?|unnamed: 0",
    re.I,
)


@dataclass(frozen=True)
class Table:
    """Columns of stripped text. `rows` holds each row's number in the source."""

    sheet: Sheet
    header: tuple[str, ...]
    columns: list[list[str]]
    rows: Sequence[int]
    total: tuple[int, Row] | None = None

    number = staticmethod(number)

    def __len__(self) -> int:
        return len(self.rows)

    def where(self, i: int) -> str:
        """The place of row i, as a user would look it up."""
        return f"{self.sheet.source}, row {self.rows[i]}"

    def error(self, i: int, message: str) -> InputError:
        """An error that names row i."""
        return InputError(f"{self.where(i)}: {message}")

    def take(self, rows: Sequence[int] | np.ndarray) -> "Table":
        """The table of some of the rows."""
        if len(rows) == len(self):
            return self
        kept = np.asarray(rows, dtype=int).tolist()
        columns = [list(map(column.__getitem__, kept)) for column in self.columns]
        return replace(self, columns=columns, rows=list(map(self.rows.__getitem__, kept)))

    def name(self, j: int) -> str:
        """Column j, as a message calls it."""
        return f"column {self.header[j]!r}" if self.header[j] else f"column {j + 1}"

    def find(self, column: str | int) -> int:
        """The index of the column with this name, or at this position counted from 1."""
        names, wanted = [name.casefold() for name in self.header], str(column).strip().casefold()
        if wanted in names:
            return names.index(wanted)
        if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
            return int(wanted) - 1
        hint = suggest(wanted, self.header)
        raise InputError(f"{self.sheet.source} has no column {column!r}.{hint}")

    def is_running(self, j: int) -> bool:
        """Whether column j counts 0, 1, 2, ... or 1, 2, 3, ..."""
        column = self.columns[j]
        first = number(column[0])
        sampled = range(0, len(column), len(column) // 1000 + 1)
        return first in (0, 1) and all(number(column[i]) == first + i for i in sampled)

    def is_index(self, j: int) -> bool:
        """Whether column j only tells the rows apart, going by its name and its values."""
        if len(self.columns) == 1 or not any(self.header):
            return False
        name = self.header[j]
        if not INDEX_NAME.fullmatch(name):
            return False
        return self.is_running(j) or name.casefold().endswith("id")

    def numbers(self, j: int, whole: bool = False) -> np.ndarray:
        """Column j as floats. With `whole`, `1,234` is taken to hold a thousands mark if it can."""
        column, delimiter = self.columns[j], self.sheet.delimiter
        if (not whole and delimiter != ";") or "".join(column).isdecimal():
            with suppress(ValueError):
                if np.isfinite(plain := np.array(column, dtype=float)).all():
                    return plain
        cells = {text: readings(text) for text in dict.fromkeys(column)}
        shown, usual = decimal_mark(cells.values()), "," if delimiter == ";" else "."
        values = {}
        for text, options in cells.items():
            if not options:
                problem = f"holds {text[:40]!r}, which is not a number" if text else "is blank"
                raise self.error(column.index(text), f"{self.name(j)} {problem}.")
            settled = usual not in text if whole else delimiter == ","
            if len(set(options.values())) > 1 and not shown and not settled:
                small, large = sorted(options.values())
                raise self.error(
                    column.index(text),
                    f"{text} could be {small:g} or {large:g}. Write it with no thousands mark"
                    + (", as a whole number." if whole else ", or with one more decimal."),
                )
            values[text] = options.get(shown or usual, next(iter(options.values())))
        return np.fromiter(map(values.__getitem__, column), float, len(column))


def read_table(data: Any, is_datum: Callable[[str], bool] | None = None) -> Table:
    """The table in a file, mapping, array or data frame.

    It starts at the first row with a number, or with a word that `is_datum` accepts.
    """

    def holds_data(cell: str) -> bool:
        known = is_datum is not None and is_datum(cell)
        return known or number(cell) is not None or bool(_MISSING.fullmatch(cell))

    sheet = read_sheet(data)
    rows = sheet.rows
    kept = [i for i, row in enumerate(rows) if "".join(row).strip()]
    header, start = _heading(sheet, kept, holds_data)
    del kept[:start]
    total = None
    while kept:
        cells = _filled(rows[kept[-1]])
        if TOTAL.fullmatch(cells[0]) and not holds_data(cells[0]) and len(kept) > 1 and not total:
            if len(kept) == 2 and len(cells) > 2:  # the row of counts in a wide table
                break
            total = kept[-1]
        elif sheet.top == "data" or not _is_remark(cells, holds_data):
            break
        kept.pop()
    if not kept:
        raise InputError(f"{sheet.source} holds no data that the model can use.")
    return _tabulate(sheet, header, kept, total)


def _heading(sheet: Sheet, kept: list[int], holds_data: Callable[[str], bool]) -> tuple[Row, int]:
    """The column names, and how many of the kept rows stand above the data."""
    if sheet.top == "data" or not kept:
        return (), 0
    top = [_filled(sheet.rows[i]) for i in kept[: 2 * MAX_HEADING_ROWS]]
    if sheet.top == "names":
        return ((), 0) if kept[0] or any(map(holds_data, top[0])) else (sheet.rows[0], 1)
    has_data = [any(map(holds_data, cells)) and not _REMARK.match(cells[0]) for cells in top]
    widths = Counter(len(cells) for cells, data in zip(top[::-1], has_data[::-1]) if data)
    if not widths:  # no row is data: leave the second to be refused by name
        return (sheet.rows[kept[0]], 1) if len(kept) > 1 else ((), 1)
    width = widths.most_common(1)[0][0]
    names = [k for k, cells in enumerate(top) if not has_data[k] and len(cells) >= width]
    names = [k for k in names if k < len(top) - 1 and not _REMARK.match(top[k][0])]

    def is_title(k: int) -> bool:
        """A title may hold a number, as `Blood groups, 1959` does."""
        above_names = bool(names) and k < names[0] < MAX_HEADING_ROWS
        return not holds_data(top[k][0]) and (above_names or len(top[k]) < width - 1)

    start = next((k for k in range(len(top)) if has_data[k] and not is_title(k)), 0)

    def is_faulty_data(k: int) -> bool:
        """A first row with no usable value is not a heading, or it would be lost unseen."""
        row, cells = sheet.rows[kept[k]], top[k]
        if has_data[k] or _REMARK.match(cells[0]) or not any(c[0].isalnum() for c in cells):
            return False
        rows = (sheet.rows[kept[i]] for i in range(k + 1, len(top)) if has_data[i])
        below = {pair for each in rows for pair in enumerate(each) if not TOTAL.fullmatch(pair[1])}
        if any(pair in below for pair in enumerate(row) if pair[1].strip()):
            return True
        if k - 1 not in names or kept[k] - kept[k - 1] > 1:
            return False
        if width == 1:  # under one word, or as short as an outcome: not a name under a title
            return " " not in top[k - 1][0] or (len(cells[0]) <= 2 and not cells[0].islower())
        return len(cells) < width or any(re.search(r"\s\d|\d\s", cell) for cell in cells[1:])

    while start and is_faulty_data(start - 1):
        start -= 1
    heading = [k for k in range(start) if not has_data[k] and not _REMARK.match(top[k][0])]
    heading = [k for k in heading if len(sheet.rows[kept[k]]) >= width]
    if not heading:
        return (), start
    best = max(heading, key=lambda k: (min(width, sum(c[0].isalpha() for c in top[k])), k))
    return sheet.rows[kept[best]], start


def _is_remark(cells: list[str], holds_data: Callable[[str], bool]) -> bool:
    sentence = len(cells) == 1 and len(cells[0].split()) > 2
    return not holds_data(cells[0]) and (sentence or bool(_REMARK.match(cells[0])))


def _filled(row: Row) -> list[str]:
    return [cell for cell in map(str.strip, row) if cell]


def _tabulate(sheet: Sheet, header: Row, kept: list[int], total: int | None) -> Table:
    body = list(map(sheet.rows.__getitem__, kept))
    lengths = set(map(len, body))
    width = max(lengths)
    if width * len(body) > MAX_CELLS:
        raise InputError(f"{sheet.source} has over {MAX_CELLS:,} cells. Keep the columns to fit.")

    def padded(row: Row) -> Row:
        return row + ("",) * (width - len(row))

    if len(lengths) > 1:
        body = list(map(padded, body))
    columns = [list(map(str.strip, map(itemgetter(j), body))) for j in range(width)]
    used = [j for j in range(width) if any(columns[j]) or padded(header)[j].strip()]

    def cells(row: Row) -> Row:
        return tuple(padded(row)[j].strip() for j in used)

    first = 0 if sheet.top == "names" else 1  # a data frame's names are not one of its rows
    return Table(
        sheet,
        cells(header),
        [columns[j] for j in used],
        np.add(kept, first).tolist(),
        None if total is None else (total + first, cells(sheet.rows[total])),
    )
