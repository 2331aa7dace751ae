"""How often each outcome was seen, from a long table, a wide table or raw outcomes."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from derive.errors import InputError
from derive.inference.data.column import Column
from derive.inference.data.frequencies import COUNTS, SHARE_NAME, Support, with_counts
from derive.inference.data.margins import TOTAL
from derive.inference.data.numerals import is_number_like, number
from derive.inference.data.outcomes import Outcomes
from derive.inference.data.selection import INDEX_NAME, Role, assign, reading, select
from derive.inference.data.table import DataTable, read_table


@dataclass(frozen=True)
class Counts:
    """The count of each outcome that was listed, and the sentence that says how they were read."""

    of: dict[Hashable, int]
    reading: str


def read_counts(
    data: Any,
    outcomes: Outcomes,
    outcome: str | int | None = None,
    count: str | int | None = None,
    drop_missing: bool = False,
) -> Counts:
    """The counts in a file, mapping, array or data frame. `outcome` and `count` name columns."""
    table = read_table(data, outcomes.holds_part)
    if len(table.columns) >= len(outcomes.parts) > 1 and not _has_whole_outcomes(table, outcomes):
        table, outcome = _joined(table, outcomes, outcome, count), None
    is_unnamed = outcome is None and count is None
    if is_unnamed and _is_count_vector(table, outcomes):
        layout = f"counts of {', '.join(map(str, outcomes.labels))}"
        found = dict(zip(outcomes.labels, map(int, table.columns[0].counts())))
        counts = Counts(found, reading(table.source, len(table), layout, {}))
    elif is_unnamed and _is_wide(table, outcomes):
        counts = _wide(table, outcomes)
    else:
        counts = _in_columns(table, outcomes, outcome, count, drop_missing)
    if not any(counts.of.values()):
        raise InputError(f"{table.source} holds no observations: every count is 0.")
    return replace(counts, reading=counts.reading + _absent(counts, outcomes))


def _absent(counts: Counts, outcomes: Outcomes) -> str:
    """A sentence on the outcomes that the data leave out, since a row or column may be lost."""
    absent = [str(label) for label in outcomes.labels if label not in counts.of]
    if not absent or outcomes.others:
        return ""
    more = f" and {len(absent) - 5:,} more" if absent[5:] else ""
    return f" Not in the data, so counted 0 times: {', '.join(absent[:5])}{more}."


def _in_columns(
    table: DataTable,
    outcomes: Outcomes,
    outcome: str | int | None,
    count: str | int | None,
    drop_missing: bool,
) -> Counts:
    def accepts(cell: str) -> bool:
        return outcomes.allows(cell) or (
            bool(outcomes.others) and is_number_like(cell) and number(cell) is None
        )

    role = Role("outcome", "outcomes", outcome, re.escape(outcomes.name) or None, accepts)
    if words := [c for c in table.columns if role.fits(c) and not c.mostly(is_number_like)]:
        # Beside yes and no, or A and B, a column of 0 and 1 is not the outcomes.
        role = replace(role, accepts=lambda x: accepts(x) and number(x) is None)
        role = role if all(map(role.fits, words)) else replace(role, accepts=accepts)
    support = Support(outcomes.allows, True, None if outcomes.others else len(outcomes.labels))
    found = select(table, with_counts(table, [role], support, count), drop_missing)
    seen = found["outcome"]
    if "count" in found:
        levels, codes = seen.spellings()
        by_text = dict(zip(levels, map(int, np.bincount(codes, found["count"].counts()))))
    else:
        by_text = seen.tally()
    return Counts(_gather(outcomes, by_text, lambda x: seen.where(seen.index(x))), found.reading)


def _gather(
    outcomes: Outcomes, by_text: Mapping[str, int], where: Callable[[str], str]
) -> dict[Hashable, int]:
    """Counts by outcome from counts by spelling. What was never seen need not be possible."""
    counts: Counter[Hashable] = Counter()
    for text, n in by_text.items():
        if (outcome := outcomes.match(text)) is not None:
            counts[outcome] += n
        elif n:
            raise InputError(f"{where(text)}: {outcomes.refusal(text)}")
    return dict(counts)


def _has_whole_outcomes(table: DataTable, outcomes: Outcomes) -> bool:
    return any("," in x and outcomes.allows(x) for c in table.columns for x in c.sample[:9])


def _joined(
    table: DataTable, outcomes: Outcomes, named: str | int | None, count: str | int | None
) -> DataTable:
    """The table with the columns of an outcome's parts, by name or else in order, made one."""
    given = str(named).split(",") if named else [None] * len(outcomes.parts)
    advice = "Name them, in order, with --outcome FIRST,SECOND."
    roles = [
        Role(part, "outcomes", column, re.escape(part), outcomes.holds_part, advice)
        for part, column in zip(outcomes.parts, given)
    ]
    counts = replace(COUNTS, column=None if count == "none" else count, accepts=None)
    chosen = assign(table, [*roles, replace(counts, is_required=False)])
    parts = [chosen[role.key] for role in roles]
    texts: list[pl.Series] = []
    for levels, codes in map(Column.spellings, parts):
        spelled = pl.Series([text.removesuffix(".0") for text in levels]).gather(codes)
        texts.append(spelled.alias(str(len(texts))))
    cells = pl.DataFrame(texts).select(pl.concat_str(pl.all(), separator=", ")).to_series()
    cells = cells.set(pl.Series(np.any([part.missing() for part in parts], axis=0)), "")
    joined = replace(parts[0], header=outcomes.name, cells=cells, total=None)
    return replace(table, columns=[joined, *(c for c in table.columns if c not in parts)])


def _is_count_vector(table: DataTable, outcomes: Outcomes) -> bool:
    """Whether a bare list has one number for each outcome, and is mostly not their labels."""
    if table.form != "list" or not outcomes.ordered or len(table) != len(outcomes.labels):
        return False
    values = [number(table.columns[0].text(i)) for i in range(len(table))]
    if None in values:
        return False
    if 2 * sum(value in outcomes.labels for value in values) > len(values):
        raise InputError(
            f"These {len(values)} numbers could be observations, or the count of each outcome. "
            "Give a mapping from outcome to count, such as collections.Counter(observations)."
        )
    return True


def _is_wide(table: DataTable, outcomes: Outcomes) -> bool:
    """Whether the first row lists outcomes, with their counts below."""
    if table.form != "page":
        is_outcome = [outcomes.allows(x) and x not in ("y", "n") for x in table.header]
        return (
            table.form == "frame"
            and 2 * sum(is_outcome) >= len(is_outcome)
            and (all(c.mostly(is_number_like) for c, x in zip(table.columns, is_outcome) if x))
        )
    top = [column.text(0) for column in table.columns]
    listed = [j for j, cell in enumerate(top) if outcomes.allows(cell)]
    if len(listed) < 2 or all(table.header):
        return False
    if words := [table.columns[j] for j in listed if number(top[j]) is None]:
        below = (cell for column in words for cell in column.sample[1:])
        return not any(outcomes.allows(cell) and number(cell) is None for cell in below)
    if any(table.header[j] for j in listed[1:]) or len({top[j] for j in listed}) < len(listed):
        return False
    if len(table) == 2 and len(top) == 2:
        if outcomes.allows(table.columns[0].text(1)):
            raise InputError(
                f"{table.source}: the outcomes could be the first row or the first column. "
                "Put the outcomes in a column, under a header."
            )
        return True
    values = [number(top[j]) or 0 for j in listed]
    is_increasing = values == sorted(values)
    return len(top) > 2 and (len(table) <= 2 or (is_increasing and len(listed) > 3))


def _wide(table: DataTable, outcomes: Outcomes) -> Counts:
    first, columns, skipped = table.columns[0], table.columns, table.skipped
    where = table.source
    if table.form == "page":
        kept = np.array([not SHARE_NAME.match(first.text(i)) for i in range(len(table))])
        kept[0], where = True, first.where(0)
        if not kept.all():
            skipped = skipped | {"shares": np.asarray(first.rows)[~kept]}
        kept[0] = False
        if not kept.any():
            raise first.error(0, "these outcomes have no counts below. Put raw data in a column.")
        columns = [replace(column, header=column.text(0)).take(kept) for column in columns]
    by_text: Counter[str] = Counter()
    total = None
    for column in columns:
        label = column.header
        if not outcomes.allows(label):
            total = column if by_text and TOTAL.fullmatch(label) else total
            names_rows = not by_text and (INDEX_NAME.fullmatch(label) or not label)
            if names_rows or column is total or not any(map(is_number_like, column.sample)):
                continue
        by_text[label] += int(column.counts().sum())
    if total is not None and total.counts().sum() != by_text.total():
        raise total.error(0, f"{total} is not the sum of the counts, which is {by_text.total()}.")
    layout = "outcomes in a row, counts below them"
    return Counts(
        _gather(outcomes, by_text, lambda label: where),
        reading(table.source, len(columns[0]), layout, skipped),
    )
