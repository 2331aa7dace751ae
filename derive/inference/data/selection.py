"""Which column plays which role in a fit: by name, or else as the only one that could."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from derive.errors import InputError
from derive.inference.data.column import Column, row_array
from derive.inference.data.margins import is_year
from derive.inference.data.numerals import is_count, is_number_like, number
from derive.inference.data.table import DataTable, Skipped, read_table

INDEX_NAME = re.compile(
    r"#|i|t|n[or]?\.?|index|idx|row(names?)?|obs(ervation)?|(roll|trial|throw|case|subject"
    r"|patient|person|sample|time|minute|hour|day|week|month|year|period|household|unit|site|plot"
    r"|run|rep(licate)?)([ _]?(no\.?|nr|number|#))?",
    re.I,
)
_ID_NAME = re.compile(r"(.*[ _.])?id|unnamed: 0|rownames", re.I)


@dataclass(frozen=True)
class Role:
    """What a fit needs a column for. Roles with the same `what` take unnamed columns in order.

    `column` is the user's choice. Failing that, a header that matches `names` settles it, and
    failing that, it is the one column whose cells the role `accepts`.
    """

    key: str
    what: str
    column: str | int | None = None
    names: str | None = None
    accepts: Callable[[str], bool] | None = is_number_like
    advice: str = "Say which with --outcome."
    is_required: bool = True
    takes_ids: bool = False
    may_be_blank: bool = False

    def is_named(self, column: Column) -> bool:
        """Whether a column's header claims this role."""
        name = re.sub(r"[\s_]+", " ", column.header)
        return self.names is not None and any(
            re.fullmatch(self.names, each, re.I) for each in (column.header, name)
        )

    def fits(self, column: Column) -> bool:
        """Whether a column could play this role, going by its cells."""
        return self.accepts is not None and column.mostly(self.accepts)


@dataclass(frozen=True)
class Selection:
    """The column for each role, and the sentence that says what was read and what was skipped."""

    columns: dict[str, Column]
    reading: str

    def __getitem__(self, key: str) -> Column:
        return self.columns[key]

    def __contains__(self, key: str) -> bool:
        return key in self.columns


def read_columns(data: Any, names: Iterable[str], drop_missing: bool = False) -> Selection:
    """The named columns of a file, mapping or data frame.

    >>> found = read_columns({"dose": [1, None, 4], "arm": "a b a".split()}, ["dose", "arm"], True)
    >>> found["dose"].numbers(), found["arm"].levels()[0]
    (array([1., 4.]), ['a'])
    >>> found.reading
    "Read 2 rows of the data: column 'dose', column 'arm'. Skipped row 2 (missing values)."
    """
    return select(read_table(data), [Role(name, "", name) for name in names], drop_missing)


def select(table: DataTable, roles: Sequence[Role], drop_missing: bool = False) -> Selection:
    """The column for each role, less the rows with missing values if those are to be dropped."""
    chosen = assign(table, roles)
    played = [role for role in roles if role.key in chosen]
    missing = np.zeros(len(table), dtype=bool)
    for role in played:
        _refuse_numeral_as_name(table, chosen[role.key])
        if not role.may_be_blank:
            missing |= chosen[role.key].missing()
    skipped = table.skipped
    if missing.any():
        if not drop_missing or missing.all():
            raise missing_values([chosen[r.key] for r in played if not r.may_be_blank], missing)
        skipped = skipped | {"missing values": row_array(table.columns[0].rows)[missing]}
        chosen = {key: column.part(~missing) for key, column in chosen.items()}
    parts = [f"{r.what} in {chosen[r.key]}" if r.what else str(chosen[r.key]) for r in played]
    size = len(table) - int(np.count_nonzero(missing))
    return Selection(chosen, reading(table.source, size, ", ".join(parts), skipped))


def assign(table: DataTable, roles: Sequence[Role]) -> dict[str, Column]:
    """The column for each role that has one, or an error that names the candidates."""
    chosen = {role.key: table.find(role.column) for role in roles if role.column is not None}

    def free() -> list[Column]:
        return [column for column in table.columns if column not in chosen.values()]

    for role in roles:
        named = [] if role.key in chosen else list(filter(role.is_named, free()))
        if len(named) > 1:
            raise ambiguous(named, role)
        if named and not (named[0].header == "X" and is_index(table, named[0])):
            chosen[role.key] = named[0]
    for _, group in groupby([role for role in roles if role.key not in chosen], lambda r: r.what):
        alike = list(group)
        found = candidates(table, free(), alike[0], len(alike))
        if len(found) < len(alike) and alike[0].is_required:
            found = _last_resort(table, free(), alike)
        if len(found) > len(alike):
            raise ambiguous(found, alike[0])
        chosen |= {role.key: column for role, column in zip(alike, found)}
    return chosen


def candidates(table: DataTable, free: list[Column], role: Role, wanted: int = 1) -> list[Column]:
    """The columns that could play a role, less those that only tell the rows apart."""
    found = [c for c in free if role.fits(c) and not is_index(table, c, role.takes_ids)]
    measured = [c for c in found if c.runs_from not in (0, 1)]
    is_split = not any(table.header) and table.columns[0].delimiter == ","  # as in `1,25`
    # Beside whole numbers, 1, 2, 3, ... could be the values of a table of counts.
    is_whole = all(is_count(cell) for column in measured for cell in column.sample)
    is_settled = len(measured) == wanted and len(table) > 2 and not (is_split or is_whole)
    return measured if is_settled else found


def is_index(table: DataTable, column: Column, takes_ids: bool = False) -> bool:
    """Whether a column of numbers only tells the rows apart, going by its name and its cells."""
    if len(table.columns) == 1 or not any(table.header) or not column.mostly(is_number_like):
        return False
    if not column.header:
        return column is table.columns[0]  # row names, from R or pandas
    if column.header == "X":  # R's name for row names that it reads back
        return column.runs_from == 1 and not {"Freq", "count", "n"} & {*table.header}
    if _ID_NAME.fullmatch(column.header):
        return not takes_ids or column.runs_from in (0, 1)
    return (
        bool(INDEX_NAME.fullmatch(column.header))
        and column.runs_from is not None
        and (len(table) > 1)
    )


def _last_resort(table: DataTable, free: list[Column], roles: list[Role]) -> list[Column]:
    """With no fit column, take one whose cells will then be refused by their rows."""
    others = [column for column in free if not is_index(table, column)]
    is_faulty = [c for c in others if not c.sample or any(map(is_number_like, c.sample))]
    fitting = list(filter(roles[0].fits, free))
    only_numbers = all(column.runs_from in (0, 1) for column in fitting)
    if roles[0].accepts is is_number_like and only_numbers:
        fitting = is_faulty or others or fitting
    if len(found := fitting or others or free) < len(roles):
        wanted = f"{len(roles)} columns" if roles[1:] else "a column"
        raise InputError(f"{table.source} needs {wanted} of {roles[0].what}.")
    return found


def _refuse_numeral_as_name(table: DataTable, column: Column) -> None:
    """The first cell of an unnamed column may be its name: a year, or the 0 that pandas writes."""
    if table.form != "page" or not column.delimiter or any(table.header) or len(column.sample) < 4:
        return
    first, *rest = column.sample
    is_default = [c.text(0) for c in table.columns] == list(map(str, range(len(table.columns))))
    if is_default and column.runs_from is None:
        is_odd = first not in rest and (len(table.columns) == 1 or not column.mostly(is_count))
        is_odd = is_odd and all(map(is_number_like, rest))
    else:
        is_odd = is_year(first) and not any(900 < (number(x) or 0) < 4000 for x in rest)
    if is_odd:
        raise column.error(
            0,
            f"{first} could be a value, or the name of the column. "
            "Name the columns with words, in a first row.",
        )


def ambiguous(columns: Sequence[Column], role: Role) -> InputError:
    """The error for columns that cannot be told apart."""
    names = " or ".join(map(str, columns[:6])) + (" or others" if columns[6:] else "")
    advice = role.advice
    if columns[0].delimiter == "," and not any(column.header for column in columns):
        advice += " If the commas are decimal commas, write points, or add a first row with a name."
    return InputError(f"{columns[0].source}: the {role.what} could be in {names}. {advice}")


def missing_values(columns: Sequence[Column], missing: np.ndarray) -> InputError:
    """The error for the first of the rows that lack a value."""
    i, size = int(missing.argmax()), int(np.count_nonzero(missing))
    column = next(column for column in columns if column.missing()[i])
    found = f"holds {column.text(i)}" if column.text(i) else "is blank"
    if missing.all():
        return column.error(i, f"{column} {found}, and no row is complete.")
    rows = "this row" if size == 1 else f"the {size:,} rows with missing values"
    return column.error(
        i,
        f"{column} {found}. Fill it in, or leave out {rows} with --drop-missing "
        "(in Python, drop_missing=True).",
    )


def reading(source: str, size: int, layout: str, skipped: Skipped) -> str:
    """The first line of a fit."""
    reasons = sorted(skipped, key=lambda reason: skipped[reason][0])
    listed = ", ".join(f"{_rows(skipped[reason])} ({reason})" for reason in reasons)
    read = f"Read {size:,} {'row' if size == 1 else 'rows'} of {source}: {layout}."
    return f"{read} Skipped {listed}." if listed else read


def _rows(rows: np.ndarray) -> str:
    shown = ", ".join(map(str, rows[:5]))
    more = f" and {len(rows) - 5:,} more" if len(rows) > 5 else ""
    return f"row {shown}" if len(rows) == 1 else f"rows {shown}{more}"
