"""Any source of data as columns of cells, before anything is known of what they mean."""

import io
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path
from typing import Any, Literal

import numpy as np
import polars as pl

from derive.errors import InputError
from derive.files import read_bytes, read_text
from derive.inference.data.delimited import split

MAX_BYTES = 200_000_000
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


@dataclass(frozen=True)
class Sheet:
    """Columns of floats or of stripped text, and their names where the source has them apart.

    The `form` is "page" where titles and names may stand among the rows, as in a file; "pairs"
    for keys and values; "list" for a bare sequence; and otherwise "frame".
    """

    source: str
    form: Literal["page", "frame", "pairs", "list"]
    columns: list[pl.Series]
    names: Sequence[str] = ()
    delimiter: str = ""
    has_quoted_rows: bool = False


def read_sheet(data: Any) -> Sheet:
    """The cells of a file, mapping, data frame, series, array or list."""
    if isinstance(data, str | os.PathLike):
        return _file(Path(data))
    if isinstance(data, pl.LazyFrame):
        return _frame(data.collect())
    if hasattr(data, "columns"):
        return _frame(data)
    if isinstance(data, pl.Series):
        return _named_columns([(data.name, data)])
    if hasattr(data, "to_frame") and hasattr(data, "index"):
        return _series(data)
    if isinstance(data, Mapping):
        if data and all(map(_is_sequence, data.values())):
            return _named_columns(list(data.items()))
        return Sheet("the data", "pairs", [_cells(data.keys()), _cells(data.values())])
    if names := getattr(getattr(data, "dtype", None), "names", None):
        return _named_columns([(name, data[name]) for name in names])
    if not _is_sequence(data):
        raise InputError(f"The data must be a path, mapping, array or data frame, not {data!r}.")
    items = data if isinstance(data, np.ndarray) else list(data)
    if len(items) and all(map(_is_sequence, items)):
        return _page("the data", items)
    return Sheet("the data", "list", [_cells(items)])


def _file(path: Path) -> Sheet:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over {MAX_BYTES // 10**6} MB. Give a table of counts.")
        if path.suffix.lower() in WORKBOOKS:
            return _workbook(path)
        columns, delimiter, has_quoted_rows = split(read_text(path), str(path))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None
    return Sheet(str(path), "page", columns, (), delimiter, has_quoted_rows)


def _workbook(path: Path) -> Sheet:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(read_bytes(path))) as book:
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
    rows = [[getattr(cell, "value", cell) for cell in row] for x in tables for row in pages[x]]
    return _page(str(path), rows)


def _has_numbers(rows: list[list[Any]]) -> bool:
    return any(isinstance(cell, int | float) for row in rows for cell in row)


def _page(source: str, rows: Any) -> Sheet:
    columns = zip_longest(*(rows.tolist() if isinstance(rows, np.ndarray) else rows), fillvalue="")
    texts = (["" if cell == "" else _text(cell) or "NA" for cell in column] for column in columns)
    return Sheet(source, "page", [pl.Series(column, dtype=pl.String) for column in texts])


def _frame(frame: Any) -> Sheet:
    names = list(frame.columns)
    by_position = getattr(frame, "iloc", frame)  # pandas allows a name twice
    columns = [(name, by_position[:, j]) for j, name in enumerate(names)]
    if names == list(range(len(names))) and (len(frame) > 1 or len(names) == 1):
        columns = [("", column) for _, column in columns]
    index = getattr(frame, "index", None)
    if index is not None and (any(index.names) or index.dtype.kind not in "iuM"):
        columns[:0] = [(x or "", index.get_level_values(k)) for k, x in enumerate(index.names)]
    return _named_columns(columns)


def _series(series: Any) -> Sheet:
    """Counts by outcome, as `value_counts` gives them, or else a column of observations."""
    index = series.index
    if series.name == "count" and (index.name or type(index).__name__ != "RangeIndex"):
        pairs = _named_columns([(index.name or "", index), ("count", series)])
        return replace(pairs, form="pairs")
    is_whole = series.dtype.kind in "iu" and index.dtype.kind in "iuf"
    if series.name is None and is_whole and not np.array_equal(index, np.arange(len(index))):
        # These may be counts by outcome, or some of the rows of a longer series.
        return _named_columns([(index.name or "index of the series", index), ("value", series)])
    return _frame(series.to_frame(name=str(series.name or "value")))


def _named_columns(columns: Sequence[tuple[Any, Iterable[Any]]]) -> Sheet:
    cells = [_cells(column) for _, column in columns]
    if len(set(map(len, cells))) > 1:
        raise InputError("The columns of the data differ in length.")
    return Sheet("the data", "frame", cells, [_text(name) for name, _ in columns])


def _cells(values: Any) -> pl.Series:
    """Numbers stay numbers, with nan where one is missing. All else becomes text."""
    if isinstance(values, pl.Series):
        if values.dtype.is_numeric() or values.dtype == pl.Boolean:
            return values.cast(pl.Float64).fill_null(np.nan)
        if values.dtype in (pl.String, pl.Categorical, pl.Enum):
            return values.cast(pl.String).str.strip_chars().fill_null("")
    elif getattr(getattr(values, "dtype", None), "kind", "O") in "biuf" and np.ndim(values) == 1:
        if hasattr(values, "to_numpy"):
            return pl.Series(values.to_numpy(dtype=float, na_value=np.nan))
        return pl.Series(np.ma.filled(values.astype(float, copy=False), np.nan))
    items = values.tolist() if hasattr(values, "tolist") else list(values)
    kinds = set(map(type, items))
    if kinds <= {float, np.float64}:
        return pl.Series(np.array(items, dtype=float))
    texts = items if kinds == {str} else list(map(_text, items))
    return pl.Series(texts, dtype=pl.String).str.strip_chars()


def _is_sequence(value: Any) -> bool:
    return hasattr(value, "__iter__") and not isinstance(value, str | bytes)


def _text(cell: Any) -> str:
    text = str(cell).strip()
    if isinstance(cell, str):
        return text
    return "" if text in ("None", "nan", "<NA>", "NaT") else text.removesuffix(".0")
