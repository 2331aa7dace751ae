"""Any source of data as rows of text, before anything is known of what the rows mean."""

import csv
import io
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from derive.errors import InputError

MAX_BYTES = 200_000_000
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

Row = tuple[str, ...]


@dataclass(frozen=True)
class Sheet:
    """Rows of cells, and what the first row is known to be: column names, data, or unknown."""

    source: str
    rows: list[Row]
    top: Literal["names", "data", "unknown"] = "unknown"
    delimiter: str = ""


def read_sheet(data: Any) -> Sheet:
    """The rows of a file, mapping, data frame, series, array or list."""
    if isinstance(data, str | os.PathLike):
        return _file(Path(data))
    if hasattr(data, "columns"):
        return _frame(data)
    if hasattr(data, "to_frame") and hasattr(data, "index"):
        return _series(data)
    if isinstance(data, Mapping):
        if data and all(map(_is_sequence, data.values())):
            return _named_columns(list(data.items()))
        return Sheet("the data", [(_text(k), _text(v)) for k, v in data.items()], "data")
    if names := getattr(getattr(data, "dtype", None), "names", None):
        return _named_columns([(name, data[name]) for name in names])
    if not _is_sequence(data):
        raise InputError(f"The data must be a path, mapping, array or data frame, not {data!r}.")
    items = _items(data)
    if items and all(map(_is_sequence, items)):
        return Sheet("the data", [tuple(map(_text, row)) for row in items])
    return Sheet("the data", list(zip(map(str, items))), "data")


def _file(path: Path) -> Sheet:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over {MAX_BYTES // 10**6} MB. Give a table of counts.")
        return _workbook(path) if path.suffix.lower() in WORKBOOKS else _delimited(path)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None


def _delimited(path: Path) -> Sheet:
    import chardet
    import clevercsv

    raw = path.read_bytes()
    encoding = chardet.detect(raw, include_encodings=ENCODINGS, max_bytes=len(raw) + 1)["encoding"]
    text = raw.decode(encoding, errors="replace") if encoding else "\0"
    if "\0" in text:
        raise InputError(f"{path} is not a text file. Save it as CSV, TSV or .xlsx.")
    # The end of a file shows its delimiter best: titles are at the top.
    sample = "\n".join(text[-4000:].splitlines()[-40:])
    dialect = clevercsv.Detector().detect(sample, delimiters=",;\t|")
    delimiter = (dialect and dialect.delimiter) or ","
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        return Sheet(str(path), list(map(tuple, reader)), delimiter=delimiter)
    except csv.Error as error:
        raise InputError(f"{path}, row {reader.line_num}: {error}. Is a quote open?") from None


def _workbook(path: Path) -> Sheet:
    from python_calamine import CalamineError, CalamineWorkbook

    content = io.BytesIO(path.read_bytes())
    try:
        with CalamineWorkbook.from_filelike(content) as book:
            pages = {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                    False, preserve_errors=True
                )
                for name in book.sheet_names
            }
    except CalamineError as error:
        raise InputError(f"{path} is not a readable workbook: {error}.") from None
    filled = [name for name, rows in pages.items() if rows]
    tables = [name for name in filled if _has_numbers(pages[name])] or filled
    if len(tables) > 1:
        raise InputError(
            f"{path} has data on several sheets ({', '.join(tables)}). "
            "Save the one to fit as a file of its own."
        )
    rows = [tuple(map(_spreadsheet_text, row)) for name in tables for row in pages[name]]
    return Sheet(str(path), rows)


def _has_numbers(rows: list[list[Any]]) -> bool:
    return any(isinstance(cell, int | float) for row in rows for cell in row)


def _spreadsheet_text(cell: Any) -> str:
    return str(getattr(cell, "value", cell)).removesuffix(".0" * isinstance(cell, float))


def _frame(frame: Any) -> Sheet:
    columns = [(name, frame[name]) for name in frame.columns]
    unnamed = list(frame.columns) == list(range(len(columns))) and len(frame) > 1
    index = getattr(frame, "index", None)
    if index is not None and (index.name is not None or index.dtype.kind not in "iuM"):
        columns.insert(0, (index.name, index))
    sheet = _named_columns(columns)
    return Sheet(sheet.source, sheet.rows[1:]) if unnamed else sheet


def _series(series: Any) -> Sheet:
    """Counts by outcome, as `value_counts` gives them, or else a column of observations."""
    labels = _items(series.index)
    numbered = labels == list(range(len(labels)))
    if series.name == "count" or (series.name is None and not numbered):
        return _named_columns([(series.index.name or "outcome", labels), ("count", series)])
    return _frame(series.to_frame(name=str(series.name or "value")))


def _named_columns(columns: Sequence[tuple[Any, Iterable[Any]]]) -> Sheet:
    cells = [[_text(name), *map(_text, _items(column))] for name, column in columns]
    if len(set(map(len, cells))) > 1:
        raise InputError("The columns of the data differ in length.")
    return Sheet("the data", list(zip(*cells)), "names")


def _items(values: Any) -> list[Any]:
    return values.tolist() if hasattr(values, "tolist") else list(values)


def _is_sequence(value: Any) -> bool:
    return hasattr(value, "__iter__") and not isinstance(value, str | bytes)


def _text(cell: Any) -> str:
    text = str(cell)
    return "" if text in ("None", "nan", "<NA>") else text
