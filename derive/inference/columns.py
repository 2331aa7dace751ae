"""Data that are one column of numbers: measurements, counts or serial numbers."""

from typing import Any

import numpy as np

from derive.errors import InputError
from derive.inference.table import Table, read_table


class Column:
    """The numbers of the one column that holds data, or of a table's only row."""

    def __init__(self, data: Any, name: str | int | None, whole: bool) -> None:
        self.table = table = read_table(data)
        self.across = name is None and len(table) == 1 and not any(table.header)
        wanted = range(len(table.columns)) if self.across else [_data_column(table, name)]
        self.values = np.concatenate([table.numbers(j, whole) for j in wanted])
        if whole:
            self.require(self.values % 1 == 0, "is not a whole number.")

    def where(self, i: int) -> str:
        """The place of value i."""
        return f"{self.table.where(0)}, column {i + 1}" if self.across else self.table.where(i)

    def require(self, allowed: np.ndarray, fault: str) -> None:
        """Refuse the first value that is not allowed, by its place."""
        if not allowed.all():
            i = int(allowed.argmin())
            raise InputError(f"{self.where(i)}: {self.values[i]:.15g} {fault}")


def numeric_columns(table: Table) -> list[int]:
    """The columns whose cells are mostly numbers, less any that only count the rows."""

    def is_numeric(cells: list[str]) -> bool:
        filled = [cell for cell in cells[:200] if cell]
        return 2 * sum(table.number(cell) is not None for cell in filled) >= max(len(filled), 1)

    found = [j for j, cells in enumerate(table.columns) if is_numeric(cells)]
    return [j for j in found if not table.is_index(j)] or found


def _data_column(table: Table, name: str | int | None) -> int:
    if name is not None:
        return table.find(name)
    found = numeric_columns(table) or list(range(len(table.columns)))
    found = [j for j in found if not table.is_running(j)] or found
    if len(found) > 1:
        names = ", ".join(map(table.name, found))
        raise InputError(
            f"{table.sheet.source}: the data could be in {names}. Name one with --outcome."
        )
    return found[0]
