"""Rows that record numbers, and perhaps what kind of observation each is: `12.5, censored`."""

import re
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from derive.errors import InputError
from derive.inference.data.column import Column
from derive.inference.data.frequencies import COUNTS, Support, with_counts
from derive.inference.data.numerals import is_number_like, number
from derive.inference.data.outcomes import Outcomes
from derive.inference.data.selection import Role, ambiguous, is_index, select
from derive.inference.data.table import DataTable, read_table

if TYPE_CHECKING:
    from derive.inference.incomplete.observations import Observations

_YES, _NO = ("1", "true", "yes", "y"), ("0", "false", "no", "n")
_EVENT_NAME = re.compile(r"status|event|delta|observed", re.I)  # by convention 1 is not censored
_KINDS = Role("kind", "kinds", names=_EVENT_NAME.pattern, advice="Name that column status.")


def read_measurements(
    data: Any,
    model: "Observations",
    outcome: str | int | None,
    count: str | int | None,
    drop_missing: bool,
) -> tuple[np.ndarray, list[np.ndarray], str]:
    """The counts and distinct values of each kind of observation, and how they were read.

    `outcome` names the column of values, or several with commas. Only a named column is counts.
    """
    labels = [cell.label for cell in [*model.plain, *model.valued]]
    named_cells = Outcomes("kind", labels[: len(model.plain)])
    kinds = Outcomes("kind", labels)
    table = read_table(data, named_cells.allows)
    values = _value_roles(model, named_cells, outcome)
    status = _status(table, model, kinds, values) if len(model.valued) > 1 else None
    roles = [*values, replace(_KINDS, column=status.position)] if status is not None else values
    support = Support(is_number_like, is_discrete=False)
    found = select(table, with_counts(table, roles, support, count), drop_missing)
    columns = [found[role.key] for role in values]
    if status is not None:
        kind = _indices(found["kind"], _spelled(status, model, kinds), otherwise=-1)
        if (kind < 0).any():
            i = int(kind.argmin())
            raise found["kind"].error(i, kinds.refusal(found["kind"].text(i)))
    elif model.plain:
        kind = _indices(columns[0], named_cells, otherwise=len(model.plain))
    elif len(model.valued) > 1:
        columns[0], kind = _marked(columns[0], model)
    else:
        kind = np.zeros(len(columns[0]), dtype=int)
    weights = found["count"].counts() if "count" in found else np.ones(len(kind))
    if not weights.any():
        raise InputError(f"{table.source} holds no observations: every count is 0.")
    return *_tally(model, columns, kind, weights), found.reading


def _value_roles(model: "Observations", named: Outcomes, outcome: str | int | None) -> list[Role]:
    """A role for each recorded number. A kind that records fewer leaves the others blank."""
    symbols = max((cell.values for cell in model.valued), key=len)
    given = [None] * len(symbols) if outcome is None else str(outcome).split(",")
    if len(given) != len(symbols):
        raise InputError(
            f"--outcome must name a column for each of {', '.join(map(str, symbols))}."
        )
    is_ragged = len(model.valued) > 1 and (len(symbols) > 1 or bool(model.plain))
    return [
        Role(
            f"value {x}",
            "values",
            column,
            re.escape(x.name),
            lambda cell: is_number_like(cell) or named.allows(cell),
            may_be_blank=is_ragged,
        )
        for x, column in zip(symbols, given)
    ]


def _status(
    table: DataTable, model: "Observations", kinds: Outcomes, values: list[Role]
) -> Column | None:
    """The column that says which kind each row is. What 1 and 0 mean depends on its name."""
    given = [table.find(role.column) for role in values if role.column is not None]
    free = [c for c in table.columns if c not in given and not is_index(table, c)]
    free = [c for c in free if _KINDS.is_named(c) or not COUNTS.is_named(c)]
    likely = [column for column in free if column.mostly(_spelled(column, model, kinds).allows)]
    named = [c for c in likely if _KINDS.is_named(c) or _flags(c.header, model, kinds)]
    if len(likely := named or likely) > 1:
        raise ambiguous(likely, _KINDS)
    has_plus = (column.cells.cast(pl.String).str.ends_with("+").any() for column in table.columns)
    if not (likely or model.plain or any(has_plus)):
        raise _no_kinds(table.source, model)
    return likely[0] if likely else None


def _spelled(column: Column, model: "Observations", kinds: Outcomes) -> Outcomes:
    return replace(kinds, spellings=_flags(column.header, model, kinds))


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


def _indices(column: Column, kinds: Outcomes, otherwise: int) -> np.ndarray:
    index = {label: i for i, label in enumerate(kinds.labels)}
    levels, codes = column.spellings()
    return np.array([index.get(kinds.match(text), otherwise) for text in levels])[codes]


def _marked(column: Column, model: "Observations") -> tuple[Column, np.ndarray]:
    """The values and kinds under the survival analyst's plus sign: `6+` is a value above 6."""
    exact = [i for i, cell in enumerate(model.valued) if cell.is_point]
    above = [
        i
        for i, cell in enumerate(model.valued)
        if cell.span and cell.span[0].has(*cell.values) and not cell.span[1].has(*cell.values)
    ]
    cells = column.cells.cast(pl.String)
    plus = cells.str.ends_with("+").to_numpy()
    if not (plus.any() and exact and above):
        raise _no_kinds(column.source, model)
    return replace(column, cells=cells.str.strip_suffix("+")), np.where(plus, above[0], exact[0])


def _no_kinds(source: str, model: "Observations") -> InputError:
    labels = ", ".join(str(cell.label) for cell in model.valued)
    return InputError(
        f"{source} needs a column that says which kind each row is: {labels}. "
        "A column of 1 and 0 must be named status, or after the kind that 1 stands for."
    )


def _tally(
    model: "Observations", columns: list[Column], kind: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Each kind's distinct values, in order, with their counts after those of the named cells."""
    counts, values = [], []
    symbols = max((cell.values for cell in model.valued), key=len)
    for i, cell in enumerate(model.valued, len(model.plain)):
        rows = np.flatnonzero(kind == i)
        own = [columns[symbols.index(x) if x in symbols else k] for k, x in enumerate(cell.values)]
        parts = [column.part(kind == i) for column in own]
        numbers = np.column_stack([part.numbers() for part in parts])
        _check(parts[0], model, cell, numbers)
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


def _check(part: Column, model: "Observations", cell: Any, numbers: np.ndarray) -> None:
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
