"""Rows that record numbers, and perhaps what kind of observation each is: `12.5, censored`."""

import re
from typing import TYPE_CHECKING, Any

import numpy as np

from derive.errors import InputError
from derive.inference.counts import COUNT_NAME, SAMPLE, ambiguous, whole_counts
from derive.inference.numerals import number
from derive.inference.outcomes import Outcomes
from derive.inference.table import Table, read_table

if TYPE_CHECKING:
    from derive.inference.observations import Observations

_YES, _NO = ("1", "true", "yes", "y"), ("0", "false", "no", "n")
_EVENT_NAME = re.compile(r"status|event|delta|observed", re.I)  # by convention 1 is not censored


def read_measurements(
    data: Any, model: "Observations", outcome: str | int | None, count: str | int | None
) -> tuple[np.ndarray, list[np.ndarray], str]:
    """The counts and distinct values of each kind of observation, and how they were read.

    `outcome` names the column of values, or several with commas. Only a named column is counts.
    """
    cells = [*model.plain, *model.valued]
    labels = [cell.label for cell in cells]
    named_cells = Outcomes("kind", labels[: len(model.plain)])
    kinds = Outcomes("kind", labels) if len(model.valued) > 1 else named_cells
    table = read_table(
        data,
        lambda cell: (
            cell.endswith("+") and number(cell[:-1]) is not None or named_cells.allows(cell)
        ),
    )
    named = [
        j
        for j, name in enumerate(table.header)
        if COUNT_NAME.fullmatch(name) and not _EVENT_NAME.fullmatch(name)
    ]
    counted = (
        table.find(count)
        if count is not None
        else named[0]
        if named and table.columns[1:]
        else None
    )
    free = [j for j in range(len(table.columns)) if j != counted and not table.is_index(j)]
    stated = [table.find(name) for name in str(outcome).split(",")] if outcome is not None else []

    status, kind = None, np.full(len(table), len(model.plain))
    if len(model.valued) > 1:
        status, kind = _status(table, model, kinds, [j for j in free if j not in stated])
    columns = stated or _value_columns(table, model, [j for j in free if j != status])
    if status is None and model.plain:
        kind = _indices(table.columns[columns[0]], kinds, labels, otherwise=len(model.plain))
    elif status is None and len(model.valued) > 1:
        kind = _marked(table, model, columns[0])
    weights = (
        np.ones(len(table)) if counted is None else np.array(whole_counts(table, counted), float)
    )
    if not weights.any():
        raise InputError(f"{table.sheet.source} holds no observations: every count is 0.")
    reading = f"values in {' and '.join(map(table.name, columns))}"
    reading += "".join(
        f", {what} in {table.name(j)}"
        for what, j in (("kinds", status), ("counts", counted))
        if j is not None
    )
    return *_tally(table, model, columns, kind, weights), reading


def _status(
    table: Table, model: "Observations", kinds: Outcomes, free: list[int]
) -> tuple[int | None, np.ndarray]:
    """The column that says which kind each row is, and that kind's index."""
    labels = list(kinds.labels)
    readings = {
        j: Outcomes("kind", labels, spellings=_flags(table.header[j], model, kinds)) for j in free
    }

    def share(j: int) -> float:
        cells = table.columns[j][:SAMPLE]
        return sum(map(readings[j].allows, cells)) / len(cells)

    likely = [
        j for j in free if share(j) >= 0.5 and (share(j) < 1 or share(j) == max(map(share, free)))
    ]
    if len(likely) > 1:
        likely = [
            j for j in likely if readings[j].spellings or _EVENT_NAME.fullmatch(table.header[j])
        ] or likely
    if len(likely) > 1:
        names = " or ".join(map(table.name, likely))
        raise InputError(
            f"{table.sheet.source}: the kind of each row could be in {names}. "
            "Name that column status."
        )
    if not likely:
        return None, np.zeros(0)
    column = table.columns[likely[0]]
    kind = _indices(column, readings[likely[0]], labels, otherwise=-1)
    if (kind < 0).any():
        raise table.error(i := int(kind.argmin()), kinds.refusal(column[i]))
    return likely[0], kind


def _flags(name: str, model: "Observations", kinds: Outcomes) -> dict[str, Any]:
    """What 1 and 0, or yes and no, mean in a column of this name, where there are two kinds."""
    labels = list(kinds.labels)
    if len(labels) != 2:
        return {}
    exact = next((cell.label for cell in model.valued if cell.is_point), None)
    meant = kinds.match(name) if name and number(name) is None else None
    if meant is None and exact is not None and re.fullmatch(r"(is_?)?censor(ed)?", name, re.I):
        meant = labels[labels[0] == exact]
    elif meant is None and set(labels) == {0, 1}:
        meant = 1
    elif meant is None and _EVENT_NAME.fullmatch(name):
        meant = exact
    if meant is None or (set(labels) == {0, 1} and meant != 1):
        return {} if meant is None else _refuse_reversed(name)
    return dict.fromkeys(_YES, meant) | dict.fromkeys(_NO, labels[labels[0] == meant])


def _refuse_reversed(name: str) -> dict[str, Any]:
    raise InputError(
        f"In a column named {name!r}, 1 would mean censored, but in the model 1 labels an exact "
        "value. Name the column status if the model is right about it."
    )


def _indices(column: list[str], kinds: Outcomes, labels: list[Any], otherwise: int) -> np.ndarray:
    index = {label: i for i, label in enumerate(labels)}
    found = {text: index.get(kinds.match(text), otherwise) for text in set(column)}
    return np.fromiter(map(found.__getitem__, column), int, len(column))


def _marked(table: Table, model: "Observations", j: int) -> np.ndarray:
    """Kinds from the survival analyst's plus sign: `6+` is a value above 6. It is then removed."""
    column = table.columns[j]
    exact = [i for i, cell in enumerate(model.valued) if cell.is_point]
    above = [
        i
        for i, cell in enumerate(model.valued)
        if cell.span and cell.span[0].has(*cell.values) and not cell.span[1].has(*cell.values)
    ]
    plus = np.array([text.endswith("+") for text in column])
    if not (plus.any() and exact and above):
        labels = ", ".join(str(cell.label) for cell in model.valued)
        raise InputError(
            f"{table.sheet.source} needs a column that says which kind each row is: {labels}. "
            "A column of 1 and 0 must be named status, or after the kind that 1 stands for."
        )
    column[:] = [text.removesuffix("+") for text in column]
    return len(model.plain) + np.where(plus, above[0], exact[0])


def _value_columns(table: Table, model: "Observations", free: list[int]) -> list[int]:
    """A column for each recorded number: by the name of its symbol, or else in order."""
    symbols = max((cell.values for cell in model.valued), key=len)
    names = [name.casefold() for name in table.header]
    if all(x.name.casefold() in names for x in symbols):
        return [names.index(x.name.casefold()) for x in symbols]
    numeric = [
        j
        for j in free
        if any(number(c.removesuffix("+")) is not None for c in table.columns[j][:SAMPLE])
    ]
    if len(numeric) > len(symbols):
        if (
            not any(table.header)
            and table.sheet.delimiter == ","
            and len(numeric) == len(symbols) + 1
        ):
            raise InputError(
                f"{table.sheet.source}: the commas may be decimal commas, or may part columns. "
                "Write decimal points, or name the columns in a header."
            )
        numeric = [j for j in numeric if not table.is_running(j)]
    if len(numeric) > len(symbols):
        raise ambiguous(table, numeric, "values", "outcome")
    if len(numeric) < len(symbols):
        raise InputError(
            f"{table.sheet.source} needs a column of numbers for each of "
            f"{', '.join(map(str, symbols))}."
        )
    return numeric


def _tally(
    table: Table, model: "Observations", columns: list[int], kind: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Each kind's distinct values, in order, with their counts after those of the named cells."""
    counts, values = [], []
    symbols = max((cell.values for cell in model.valued), key=len)
    for i, cell in enumerate(model.valued, len(model.plain)):
        rows = np.flatnonzero(kind == i)
        part = table.take(rows)
        own = [columns[symbols.index(x) if x in symbols else k] for k, x in enumerate(cell.values)]
        numbers = np.column_stack([part.numbers(j) for j in own])
        _check(part, model, cell, numbers)
        if cell.is_point and model.plain:  # a value that falls in a named cell counts there
            named = model.named(numbers[:, 0])
            kind[rows[named >= 0]] = named[named >= 0]
            rows, numbers = rows[named < 0], numbers[named < 0]
        distinct, inverse = (
            np.unique(numbers[:, 0], return_inverse=True)
            if len(own) == 1
            else np.unique(numbers, axis=0, return_inverse=True)
        )
        totals = np.bincount(inverse, weights[rows], len(distinct))
        values.append(distinct.reshape(-1, len(own))[totals > 0])
        counts.append(totals[totals > 0])
    named_counts = np.bincount(kind, weights, len(model.plain))[: len(model.plain)]
    return np.concatenate([named_counts, *counts]), values


def _check(part: Table, model: "Observations", cell: Any, numbers: np.ndarray) -> None:
    wrong = ~model.is_possible(numbers)
    if wrong.any():
        i, k = np.argwhere(wrong)[0]
        raise part.error(
            i,
            f"{numbers[i, k]:g} is not a possible value. The model allows {model.outcomes.others}.",
        )
    if len(cell.values) == 2 and cell.span:
        low, high = (
            numbers[:, [x in end.free_symbols for x in cell.values].index(True)]
            for end in cell.span
        )
        if (empty := low > high if model.is_discrete else low >= high).any():
            raise part.error(int(empty.argmax()), "the lower limit must be below the upper one.")
