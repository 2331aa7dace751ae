"""Is each row one observation, or does a column say how often each was seen?"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from derive.errors import InputError
from derive.inference.data.column import Column
from derive.inference.data.numerals import is_count, is_number_like, number
from derive.inference.data.selection import Role, ambiguous, assign, candidates, is_index
from derive.inference.data.table import DataTable

MAX_LISTING = 30  # a longer column 0, 1, 2, ... may well be row numbers

COUNTS = Role(
    "count",
    "counts",
    names=r"n|f|(observed )?(counts?|freq\w*\.?)|tally|times( seen| observed)?|observed|anzahl"
    r"|antal|häufigkeit|effectifs?|(n|no\.?|num|number) of .*",
    advice="Say which with --count.",
)
SHARE_NAME = re.compile(r".*(%|percent|proportion|share|relative|expected|cumul).*", re.I)
_TIME_NAME = re.compile(r"t|time|minute|hour|day|week|month|year|period", re.I)
_FREQUENCY_NAME = re.compile(r"freq.*|häufigkeit|effectifs?", re.I)  # `count` may be a measurement


@dataclass(frozen=True)
class Support:
    """What the model can observe. `labels` is their number, where they are finitely many.

    Where the values are not `is_tabulated` as a rule, only a named column can be their counts.
    """

    allows: Callable[[str], bool]
    is_discrete: bool
    labels: int | None = None
    is_tabulated: bool = True


def with_counts(
    table: DataTable, roles: Sequence[Role], support: Support, count: str | int | None
) -> list[Role]:
    """The roles, of which the first is the values, and that of the counts if there are any."""
    if count == "none" and "none" not in table.header:
        return list(roles)
    if count is not None:
        return [*roles, replace(COUNTS, column=count)]
    values, *others = roles
    if values.column is None and (pair := _known_pair(table, values, support)):
        return [replace(values, column=pair[0].position), *others, _counts_in(pair[1])]
    given = [table.find(role.column) for role in roles if role.column is not None]
    named = [
        column
        for column in table.columns
        if COUNTS.is_named(column) and column not in given and table.columns[1:]
        if not any(role.is_named(column) for role in roles)
        if not (is_index(table, column) and column is table.columns[0])
    ]
    if len(named) > 1:
        raise ambiguous(named, COUNTS)
    if named:
        counted = _named(table, roles, support, named[0])
    elif support.is_discrete and support.is_tabulated:
        counted = _unnamed(table, roles, support)
    else:
        counted = None
    return list(roles) if counted is None else [*roles, _counts_in(counted)]


def _counts_in(column: Column) -> Role:
    return replace(COUNTS, column=column.position)


def _known_pair(table: DataTable, values: Role, support: Support) -> list[Column] | None:
    """Values and counts, as a mapping gives them, or as a list of all outcomes in order shows."""
    if table.form == "pairs":
        keys, counts = table.columns
        is_counted = support.is_tabulated and values.fits(keys)
        is_counted = is_counted and (support.is_discrete or counts.mostly(is_count))
        return table.columns if is_counted or support.labels else None
    first, last = table.columns[0], table.columns[-1]
    is_open = support.is_discrete and support.is_tabulated and not support.labels
    if is_open and len(table.columns) == 2 and _TIME_NAME.fullmatch(first.header):
        is_listing = first.runs_from == 0 and len(table) <= MAX_LISTING and last.mostly(is_count)
        if is_listing and not _FREQUENCY_NAME.fullmatch(last.header):
            raise _unsure(first, last)  # a series in time, or a table of waiting times
    pair = [c for c in table.columns if c.mostly(is_number_like) and not is_index(table, c)]
    if len(pair) != 2 or not support.is_discrete or any(map(COUNTS.is_named, pair)):
        return None
    for seen, counts in (pair, pair[::-1]):
        if _lists_all(seen, support) and counts.mostly(is_count) and not values.is_named(counts):
            return [seen, counts]
    return None


def _lists_all(column: Column, support: Support) -> bool:
    """Whether a column lists every outcome or, of endlessly many, the first few from 0."""
    if column.runs_from is None or not all(map(support.allows, column.sample)):
        return False
    if support.labels:
        return len(column) == support.labels
    return bool(column.header) and column.runs_from == 0 and 2 < len(column) <= MAX_LISTING


def _named(
    table: DataTable, roles: Sequence[Role], support: Support, counted: Column
) -> Column | None:
    """A column named like counts holds them, unless it could itself be the values."""
    values = roles[0]
    free = [column for column in table.columns if column is not counted]
    is_clear = _FREQUENCY_NAME.fullmatch(counted.header) or not values.fits(counted)
    if is_clear or support.labels or any(map(values.is_named, free)):
        return counted
    first = table.columns[0]
    if values.column is None and not candidates(table, free, values):
        if first.header or first.runs_from == 1 or not values.fits(first) or free[1:]:
            return None
        raise _unsure(first, counted)  # pandas writes the values that it counted with no name
    seen = assign(table, [*roles, _counts_in(counted)])[values.key]
    numbers = [x for x in map(number, seen.sample) if x is not None]
    is_from_least = not numbers or not support.allows(f"{min(numbers) - 1:g}")
    is_listed = seen.is_distinct or len(roles) > 1
    if is_listed and (is_from_least or values.column is not None or not support.is_discrete):
        return counted
    raise _unsure(seen, counted)


def _unnamed(table: DataTable, roles: Sequence[Role], support: Support) -> Column | None:
    """Numbers beside outcomes that are listed once each are their counts."""
    values = roles[0]
    advice = "Say which with --outcome, and name any counts with --count."
    seen = assign(table, [replace(values, advice=advice)])[values.key]
    others = [
        column
        for column in table.columns
        if column is not seen and not is_index(table, column)
        if column.mostly(is_number_like) or (not column.sample and len(table.columns) == 2)
    ]
    whole = [c for c in others if c.mostly(is_count) and not SHARE_NAME.match(c.header)]
    is_named = values.column is not None or values.is_named(seen)
    if (
        not others
        and values.column is None
        and table.form == "page"
        and _is_bare_list(seen, support)
    ):
        raise InputError(
            f"{table.source}: {seen} lists each outcome once, with no counts beside them. Add a "
            "column of counts, or add --count none if each row is one observation."
        )
    if not seen.is_distinct:
        whole = [column for column in whole if column.runs_from not in (0, 1)]
        if is_named or not whole:
            return None
        raise _unsure(seen, whole[0])
    if is_named and seen.mostly(is_number_like) and not _lists_all(seen, support):
        numbers = [x for x in map(number, seen.sample) if x is not None]
        if not whole or (values.column is not None and numbers != sorted(numbers)):
            return None
        raise _unsure(seen, whole[0])
    found = [c for c in whole if c.runs_from not in (0, 1)] or whole or others
    if len(found) > 1:
        raise ambiguous(found, COUNTS)
    if found and seen.mostly(is_number_like) and not support.labels and not is_named:
        raise _unsure(seen, found[0])
    return found[0] if found else None


def _is_bare_list(seen: Column, support: Support) -> bool:
    if not seen.is_distinct or not all(map(support.allows, seen.sample)):
        return False
    return len(seen) == support.labels or (_lists_all(seen, support) and len(seen) > 3)


def _unsure(seen: Column, counted: Column) -> InputError:
    name = counted.header or counted.position
    return InputError(
        f"{seen.source}: {counted} may or may not say how often each value in {seen} was seen. "
        f"If it does, add --count {name!r}. If each row is one observation, name its column "
        "with --outcome, and add --count none."
    )
