"""A sample of numbers: a column of values, or a table of values and their counts."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from derive.errors import InputError
from derive.inference.data.column import Column
from derive.inference.data.frequencies import Support, with_counts
from derive.inference.data.selection import Role, select
from derive.inference.data.table import DataTable, read_table


@dataclass(frozen=True)
class Values:
    """The numbers of a column. `counts` is None where each row is one observation."""

    column: Column
    numbers: np.ndarray
    counts: np.ndarray | None
    reading: str
    header: list[str]


def read_values(
    data: Any, role: Role, support: Support, count: str | int | None, drop_missing: bool
) -> Values:
    """The values in the column that plays a role, or in a table's only row."""
    table = read_table(data)
    if len(table) == 1 and table.form == "page" and not any(table.header) and role.column is None:
        table = _upright(table)
    found = select(table, with_counts(table, [role], support, count), drop_missing)
    column, counts = found[role.key], found["count"].counts() if "count" in found else None
    if counts is not None:
        if not counts.any():
            raise InputError(f"{table.source} holds no observations: every count is 0.")
        column, counts = replace(column, total=None).take(counts > 0), counts[counts > 0]
    numbers = column.numbers(whole=support.is_discrete)
    if support.is_discrete:
        column.require(numbers % 1 == 0, "is not a whole number.")
    return Values(column, numbers, counts, found.reading, table.header)


def _upright(table: DataTable) -> DataTable:
    cells = pl.Series([column.text(0) for column in table.columns])
    first = table.columns[0]
    column = replace(first, cells=cells, rows=np.full(len(cells), first.rows[0]))
    return replace(table, form="list", columns=[column])
