"""How often each outcome was seen, from a long table, a wide table or raw outcomes."""

import re
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from derive.errors import InputError
from derive.inference.numerals import number
from derive.inference.outcomes import Outcomes
from derive.inference.table import INDEX_NAME, TOTAL, Table, read_table

MAX_COUNT = 2**53
SAMPLE = 1000  # rows looked at to tell what a column holds
LONGEST_RUN = 30  # an unnamed column 1, 2, 3, ... longer than this may well be row numbers

COUNT_NAME = re.compile(
    r"n|f|(observed[ _])?(counts?|freq\w*\.?)|tally|times|observed|anzahl|antal|häufigkeit"
    r"|effectifs?|(n|no\.?|num|number)[ _]of[ _].*",
    re.I,
)
_SHARE_NAME = re.compile(r".*(%|percent|proportion|share|relative|expected|cumul).*", re.I)


@dataclass(frozen=True)
class Counts:
    """The count of each outcome that was listed, and a phrase that says how they were read."""

    of: dict[Hashable, int]
    reading: str


def read_counts(
    data: Any, outcomes: Outcomes, outcome: str | int | None = None, count: str | int | None = None
) -> Counts:
    """The counts in a file, mapping, array or data frame.

    `outcome` and `count` name the columns, which are otherwise told apart by what they hold.
    """
    table = read_table(data, outcomes.holds_part)
    if len(table.columns) >= len(outcomes.parts) > 1 and not _has_whole_outcomes(table, outcomes):
        table, outcome = _joined(table, outcomes, outcome), None
    if outcome is None and count is None and _is_count_vector(table, outcomes):
        order = ", ".join(map(str, outcomes.labels))
        counts = Counts(dict(zip(outcomes.labels, whole_counts(table, 0))), f"counts of {order}")
    elif outcome is None and count is None and _is_wide(table, outcomes):
        counts = _wide(table, outcomes)
    else:
        counted = None if count is None else table.find(count)
        seen = _outcome_column(table, outcomes, counted) if outcome is None else table.find(outcome)
        if count is None and (outcome is None or _named_counts(table, seen)):
            counted = _count_column(table, outcomes, seen)
        counts = (
            _raw(table, outcomes, seen)
            if counted is None
            else _long(table, outcomes, seen, counted)
        )
    if not any(counts.of.values()):
        raise InputError(f"{table.sheet.source} holds no observations: every count is 0.")
    return counts


def whole_counts(table: Table, j: int) -> list[int]:
    """Column j as counts, or an error that names the first row without one."""
    if "" in table.columns[j]:
        raise table.error(table.columns[j].index(""), "the count is blank. Write 0 for none.")
    values = table.numbers(j, whole=True)
    for fault, wrong in (
        ("negative", values < 0),
        ("not a whole number", values != np.floor(values)),
        ("too large", values >= MAX_COUNT),
    ):
        if wrong.any():
            i = int(wrong.argmax())
            raise table.error(i, f"the count {table.columns[j][i]} is {fault}.")
    return values.astype(np.int64).tolist()


def _has_whole_outcomes(table: Table, outcomes: Outcomes) -> bool:
    return any(
        "," in cell and outcomes.allows(cell) for column in table.columns for cell in column[:9]
    )


def _joined(table: Table, outcomes: Outcomes, named: str | int | None) -> Table:
    """The table with the columns of an outcome's parts, by name or else in order, made one."""
    names = str(named).split(",") if named else list(outcomes.parts)
    if named or {x.casefold() for x in names} <= {x.casefold() for x in table.header}:
        parts = list(map(table.find, names))
    else:
        free = [j for j, name in enumerate(table.header) if not COUNT_NAME.fullmatch(name)]
        parts = [j for j in free if not table.is_index(j)][: len(names)]
    rest = [j for j in range(len(table.columns)) if j not in parts]
    rows = zip(*(table.columns[j] for j in parts))
    joined = [", ".join(cell.removesuffix(".0") for cell in row) for row in rows]
    return replace(
        table,
        header=(", ".join(outcomes.parts), *(table.header[j] for j in rest)),
        columns=[joined, *(table.columns[j] for j in rest)],
        total=table.total and (table.total[0], ("", *(table.total[1][j] for j in rest))),
    )


def _raw(table: Table, outcomes: Outcomes, j: int) -> Counts:
    column = table.columns[j]
    counts = _gather(table, outcomes, column, Counter(column))
    return Counts(counts, f"one outcome a row, in {table.name(j)}")


def _long(table: Table, outcomes: Outcomes, seen: int, counted: int) -> Counts:
    labels, counts = table.columns[seen], whole_counts(table, counted)
    for end in (-1, 0):  # a total under any name, or none, is known by its value
        label = labels[end]
        named_freely = not label or (len(label) > 2 and number(label) is None)
        if named_freely and not outcomes.allows(label) and 2 * counts[end] == sum(counts):
            counts[end] = 0
    if table.total and number(table.total[1][counted]) is not None:
        stated = replace(table, columns=[[cell] for cell in table.total[1]], rows=[table.total[0]])
        if whole_counts(stated, counted) != [sum(counts)]:
            raise stated.error(
                0,
                f"the total is {table.total[1][counted]}, but the counts add up to {sum(counts)}. "
                "Correct the counts, or remove the total.",
            )
    by_text: Counter[str] = Counter()
    for label, n in zip(labels, counts):
        by_text[label] += n
    reading = f"outcomes in {table.name(seen)}, counts in {table.name(counted)}"
    return Counts(_gather(table, outcomes, labels, by_text), reading)


def _gather(
    table: Table, outcomes: Outcomes, column: list[str], by_text: Counter[str]
) -> dict[Hashable, int]:
    """Counts by outcome from counts by spelling. What was never seen need not be possible."""
    counts: Counter[Hashable] = Counter()
    for text, n in by_text.items():
        if (outcome := outcomes.match(text)) is not None:
            counts[outcome] += n
        elif n:
            raise table.error(column.index(text), outcomes.refusal(text))
    return dict(counts)


def _is_count_vector(table: Table, outcomes: Outcomes) -> bool:
    """Whether a bare list has one number for each outcome, and is mostly not their labels."""
    if table.sheet.top != "data" or len(table.columns) > 1 or not outcomes.ordered:
        return False
    values = list(map(number, table.columns[0]))
    if len(values) != len(outcomes.labels) or None in values:
        return False
    if 2 * sum(value in outcomes.labels for value in values) > len(values):
        raise InputError(
            f"These {len(values)} numbers could be observations, or the count of each outcome. "
            "Give a mapping from outcome to count, such as collections.Counter(observations)."
        )
    return True


def _is_wide(table: Table, outcomes: Outcomes) -> bool:
    """Whether the first row lists outcomes, with their counts below."""
    top = [column[0] for column in table.columns]
    listed = [j for j, cell in enumerate(top) if outcomes.allows(cell)]
    if table.sheet.top != "unknown":
        return table.sheet.top == "names" and not any(table.header) and bool(listed)
    if len(listed) < 2 or all(table.header):
        return False
    words = [j for j in listed if number(top[j]) is None]
    if words:
        below = [cell for j in words for cell in table.columns[j][1:SAMPLE]]
        return not any(outcomes.allows(cell) and number(cell) is None for cell in below)
    if len(table) == 2 and len(top) == 2 and not any(table.header):
        if outcomes.allows(table.columns[0][1]) and top[0] != top[1]:
            raise InputError(
                f"{table.sheet.source}: the outcomes could be the first row or the first column. "
                "Put the outcomes in a column, under a header."
            )
        return top[0] != top[1]
    values = [number(top[j]) or 0 for j in listed]
    increasing = all(a < b for a, b in zip(values, values[1:]))
    return len(top) > 2 and (len(table) <= 2 or (increasing and len(listed) > 3))


def _wide(table: Table, outcomes: Outcomes) -> Counts:
    top = [column[0] for column in table.columns]
    rows = [i for i in range(1, len(table)) if not _SHARE_NAME.match(table.columns[0][i])]
    if not rows:
        raise table.error(0, "these outcomes have no counts below them. Put raw data in a column.")
    below = replace(table.take(rows), header=tuple(top))
    first = next(j for j, label in enumerate(top) if outcomes.allows(label))
    by_text: Counter[str] = Counter()
    for j, label in enumerate(top):
        if not outcomes.allows(label):
            names_rows = j < first and (
                INDEX_NAME.fullmatch(label) if label else below.is_running(j)
            )
            is_text = all(number(cell) is None for cell in below.columns[j])
            if names_rows or is_text or TOTAL.fullmatch(label):
                continue
        by_text[label] += sum(whole_counts(below, j))
    on_top = replace(table, rows=[table.rows[0]] * len(top))
    return Counts(_gather(on_top, outcomes, top, by_text), "outcomes in a row, counts below them")


def _outcome_column(table: Table, outcomes: Outcomes, counted: int | None) -> int:
    """The column that is named after the variable, or else looks most like its outcomes."""
    columns = [j for j in range(len(table.columns)) if j != counted]
    if not columns:
        raise InputError(f"{table.sheet.source} has counts, but no column of outcomes.")

    def evidence(j: int) -> tuple[bool, ...]:
        cells, name = table.columns[j][:SAMPLE], table.header[j]
        matched = [cell for cell in cells if outcomes.allows(cell)]
        plausible = 2 * len(matched) >= len(cells)
        return (
            plausible and name.casefold() == outcomes.name.casefold(),
            any(number(cell) is None for cell in matched),
            plausible and not table.is_index(j),
            not COUNT_NAME.fullmatch(name),
            not (len(table) > SAMPLE and table.is_running(j)),
            len(set(cells)) == len(table),  # a table of counts lists each outcome once
            _is_in_order(cells, strictly=j != columns[0]),
        )

    scores = {j: evidence(j) for j in columns}
    best = max(columns, key=scores.__getitem__)
    rivals = [j for j in columns if scores[j][:5] == scores[best][:5]]
    if len(rivals) > 1 and len(table) > LONGEST_RUN and table.is_running(best) and counted is None:
        raise ambiguous(table, rivals, "outcomes", "outcome")
    rivals = [j for j in rivals if scores[j][5] == scores[best][5]]
    if len(rivals) > 1 and scores[best][2] and len(set(table.columns[best])) < len(table):
        sure = [j for j in rivals if all(map(outcomes.allows, set(table.columns[j])))]
        if len(sure) == 1 and len(columns) > 2:
            return sure[0]
        raise ambiguous(table, rivals, "outcomes", "outcome")
    return best


def _is_in_order(cells: list[str], strictly: bool) -> bool:
    """Whether numbers rise; if strictly, by 1 each time for long enough not to be chance."""
    gaps = np.diff(np.array(list(map(number, cells)), dtype=float))
    return bool((gaps == 1).all() and len(gaps) > 3 if strictly else (gaps > 0).all())


def _named_counts(table: Table, seen: int) -> list[int]:
    return [j for j, name in enumerate(table.header) if j != seen and COUNT_NAME.fullmatch(name)]


def _count_column(table: Table, outcomes: Outcomes, seen: int) -> int | None:
    """The column of counts, or None if each row is one observation."""
    labels = table.columns[seen]
    listed_once = len(set(labels)) == len(labels)
    others = [j for j in range(len(table.columns)) if j != seen and not table.is_index(j)]
    named = [j for j in _named_counts(table, seen) if listed_once or not table.is_running(j)]
    numeric = [j for j in others if any(number(c) is not None for c in table.columns[j][:SAMPLE])]
    columns = named or [j for j in numeric if not _SHARE_NAME.match(table.header[j])]
    if not named and not listed_once:
        columns = [j for j in columns if not table.is_running(j)]
        if columns and table.sheet.top != "data" and not _repeats_in_groups(table, seen, columns):
            is_named = table.header[seen].casefold() == outcomes.name.casefold()
            if (is_named or len(columns) > 1) and len(table) > 10 * len(set(labels)):
                return None
            raise InputError(
                f"{table.sheet.source}: outcomes repeat in {table.name(seen)}, so "
                f"{table.name(columns[0])} may or may not hold counts. "
                "Name it with --count if it does, or name the outcomes with --outcome alone."
            )
    if len(columns) > 1:  # shares and running numbers stand beside counts
        whole = [j for j in columns if not any(map(_is_fractional, table.columns[j][:SAMPLE]))]
        columns = [j for j in whole if not table.is_running(j)] or whole or columns
    if len(columns) > 1:
        raise ambiguous(table, columns, "counts", "count")
    if not columns and listed_once and others and len(table) > 1:
        return others[0]  # a table of counts whose counts are all missing or mistyped
    return columns[0] if columns else None


def _repeats_in_groups(table: Table, seen: int, columns: list[int]) -> bool:
    """Whether an outcome is listed again only now and then, as in two tables pasted together."""
    return len(columns) == 1 and len(table) < 1.5 * len(set(table.columns[seen])) < SAMPLE


def _is_fractional(cell: str) -> bool:
    return bool(re.fullmatch(r"0?[.,]\d+|\d+[.,](?!\d{3}$)\d*[1-9]\d*", cell))


def ambiguous(table: Table, columns: list[int], what: str, option: str) -> InputError:
    """The error for columns that cannot be told apart."""
    names = " or ".join(table.name(j) for j in columns[:4])
    return InputError(
        f"{table.sheet.source}: the {what} could be in {names}. Say which with --{option}."
    )
