"""The table in a sheet, with a record of every row that was set aside."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from derive.errors import InputError, suggest
from derive.inference.data.column import Column, row_array
from derive.inference.data.margins import MAX_MARGIN, TOTAL, Line, Margins
from derive.inference.data.numerals import decimal_mark, readings
from derive.inference.data.sheet import Sheet, read_sheet
from derive.inference.data.totals import is_total, refuse_summaries

Skipped = dict[str, np.ndarray]  # row numbers, by the reason for skipping them


@dataclass(frozen=True)
class DataTable:
    """Columns of equal length. `form` is that of the sheet."""

    source: str
    form: str
    columns: list[Column]
    skipped: Skipped

    def __len__(self) -> int:
        return len(self.columns[0])

    @property
    def header(self) -> list[str]:
        """The names of the columns, empty where they have none."""
        return [column.header for column in self.columns]

    def find(self, name: str | int) -> Column:
        """The column with this name, in any case if no name is exact, or at this position."""
        wanted = str(name).strip()
        found = [c for c in self.columns if c.header == name and name] or [
            c for c in self.columns if wanted and _key(c.header) == _key(wanted)
        ]
        if isinstance(name, int) or (not found and wanted.isdecimal()):
            found = [c for c in self.columns if c.position == int(wanted)] or found
        if len(found) > 1:
            raise InputError(f"{self.source} has {len(found)} columns named {name!r}. Rename one.")
        if not found:
            names = ", ".join(filter(None, self.header))[:300]
            listed = f" Its columns are {names}." if names else " Name the columns in a first row."
            advice = suggest(wanted, self.header) or listed
            raise InputError(f"{self.source} has no column {name!r}.{advice}")
        return found[0]


def _key(name: str) -> str:
    """`Body weight` may be called body_weight, since a formula cannot hold a space."""
    return re.sub(r"[\s._-]+", "_", name.casefold())


def read_table(data: Any, is_outcome: Callable[[str], bool] = lambda cell: False) -> DataTable:
    """The table in a file, mapping, array or data frame. `is_outcome` knows words that are data."""
    sheet = read_sheet(data)
    size = len(sheet.columns[0]) if sheet.columns else 0
    names = sheet.names or [""] * len(sheet.columns)
    columns = [
        Column(sheet.source, name, j, cells, range(1, size + 1), sheet.delimiter)
        for j, (name, cells) in enumerate(zip(names, sheet.columns), 1)
    ]
    table = DataTable(sheet.source, sheet.form, columns, {})
    if size and sheet.form == "page":
        table = _without_empty_rows(table)
        table = _within_margins(table, sheet, is_outcome) if len(table) else table
    if not (table.columns and len(table)):
        raise InputError(f"{sheet.source} holds no data that the model can use.")
    return _without_total(table, is_outcome)


def _lines(table: DataTable, start: int, stop: int) -> list[Line]:
    rows = range(max(start, 0), min(stop, len(table)))
    cells = zip(*([column.text(i) for i in rows] for column in table.columns))
    return [Line(int(table.columns[0].rows[i]), each) for i, each in zip(rows, cells)]


def _sliced(table: DataTable, start: int, stop: int, skipped: dict[str, list[int]]) -> DataTable:
    part = slice(start, stop)
    columns = [replace(c, cells=c.cells[part], rows=c.rows[part]) for c in table.columns]
    more = {reason: np.array(rows) for reason, rows in skipped.items() if rows}
    return replace(table, columns=columns, skipped=table.skipped | more)


def _without_empty_rows(table: DataTable) -> DataTable:
    filled = np.zeros(len(table), dtype=bool)
    for column in table.columns:
        filled |= (column.cells != "").to_numpy()
        if filled.all():
            return table
    rows = row_array(table.columns[0].rows)
    kept, empty = rows[filled], rows[~filled]
    columns = [replace(c, cells=c.cells.filter(filled), rows=kept) for c in table.columns]
    return replace(table, columns=columns, skipped={"empty": empty})


def _within_margins(table: DataTable, sheet: Sheet, is_outcome: Callable[[str], bool]) -> DataTable:
    top = _lines(table, 0, 2 * MAX_MARGIN)
    margins = Margins(top, is_outcome, sheet.delimiter == " ")
    names, start = margins.heading()
    if len(top) == 1 and not any(map(margins.is_datum, top[0].cells)):
        start = 1
    bottom = _lines(table, max(start, len(table) - MAX_MARGIN), len(table))
    remarks: list[int] = []
    while len(bottom) > 1 and margins.is_footnote(bottom[-1], bottom[-2]):
        remarks.insert(0, bottom.pop().row)
    titles = [line.row for line in top[:start] if line is not names]
    table = _sliced(table, start, len(table) - len(remarks), {"heading": titles, "remark": remarks})
    return _named(table, names, sheet) if len(table) else table


def _named(table: DataTable, names: Line | None, sheet: Sheet) -> DataTable:
    """The columns that hold anything, under their names."""
    header = (
        [name.removeprefix("# ") for name in names.cells] if names else [""] * len(table.columns)
    )
    is_used = [bool((column.cells != "").any()) for column in table.columns]
    beyond = max((j + 1 for j, name in enumerate(header) if name), default=len(header))
    extra = [column for column in table.columns[beyond:] if is_used[column.position - 1]]
    if extra and _has_row_names(table, extra, sheet):
        header.insert(0, "")
    elif extra and sheet.delimiter:
        column = extra[0]
        texts = [
            x for x in column.spellings()[0] if x and (sheet.delimiter == " " or x[0].isdigit())
        ]
        if texts and not TOTAL.fullmatch(table.columns[0].text(column.index(texts[0]))):
            raise column.error(
                column.index(texts[0]),
                "this row has more cells than there are names. If a cell holds "
                f"{sheet.delimiter!r}, put it in quotes; otherwise name every column.",
            )
    cells = (x for column in table.columns for x in column.cells.head(20).cast(pl.String))
    mark = decimal_mark(map(readings, cells))
    named = [replace(c, header=name, mark=mark) for c, name in zip(table.columns, header)]
    return replace(table, columns=[c for c, used in zip(named, is_used) if used or c.header])


def _has_row_names(table: DataTable, extra: list[Column], sheet: Sheet) -> bool:
    """Whether the names start at the second column, as R's `write.table` leaves them."""
    first = table.columns[0]
    if len(extra) > 1 or (extra[0].cells == "").any() or not first.is_distinct:
        return False
    return sheet.has_quoted_rows or sheet.delimiter in ("\t", " ", "|")


def _without_total(table: DataTable, is_outcome: Callable[[str], bool]) -> DataTable:
    """Set a totals row aside, to be checked against each column that is read."""
    if len(table) < 2 or table.form == "list":
        return table
    (last,) = _lines(table, len(table) - 1, len(table))
    body = _sliced(table, 0, len(table) - 1, {"total": [last.row]})
    if is_total(last, body.columns, table.form == "page", is_outcome):
        columns = [replace(c, total=(last.row, x)) for c, x in zip(body.columns, last.cells)]
        table = replace(body, columns=columns)
    if table.form == "page" and len(table) > 2:
        refuse_summaries(table.columns, is_outcome)
    return table
