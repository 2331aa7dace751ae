"""From a table to a design: the columns that a model names, checked row by row."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
import sympy
from sympy import Basic

import numeric
from derive.errors import InputError
from derive.inference.data.column import Column
from derive.inference.data.frequencies import Support
from derive.inference.data.numerals import number
from derive.inference.data.samples import read_values
from derive.inference.data.selection import Role, select
from derive.inference.data.table import DataTable, read_table
from derive.inference.regression.row_model import RowModel
from derive.notation import plain
from derive.theory.likelihood.predictors import Effect
from numeric.solvers.regression.blocks import Block, Dense, Levels
from numeric.solvers.regression.design import Design

MAX_PARAMETERS = 3000


@dataclass(frozen=True)
class Choices:
    """The options that say how to read the data. `outcome` is the user's, `name` the model's."""

    name: str
    outcome: str | int | None = None
    count: str | int | None = None
    drop_missing: bool = False
    is_stated: bool = False  # whether the model names a column, and not a variable of its own


@dataclass(frozen=True)
class Summary:
    """What must be known of all the rows before any part of them becomes a design.

    `levels` are those of each factor, and the numbers of the columns of each matrix.
    """

    rows: int
    observations: float
    levels: dict[str, set[str]]
    statuses: set[float]
    least: float
    greatest: float

    def __add__(self, other: "Summary") -> "Summary":
        return Summary(
            self.rows + other.rows,
            self.observations + other.observations,
            {name: own | other.levels[name] for name, own in self.levels.items()},
            self.statuses | other.statuses,
            min(self.least, other.least),
            max(self.greatest, other.greatest),
        )

    def labels(self, effect: Effect) -> list[str]:
        """The levels of an effect, sorted as numbers if all are."""
        levels = sorted(self.levels[effect.group or effect.matrix])
        with suppress(ValueError):
            return sorted(levels, key=float)
        return levels

    def names(self, effects: Sequence[Effect]) -> list[str]:
        """The name of each parameter, such as a[placebo]."""
        found = []
        for effect in effects:
            levels = [] if effect.is_scalar else self.labels(effect)
            found += [f"{effect.name}[{level}]" for level in levels] or [effect.name]
        if len(found) > MAX_PARAMETERS:
            raise InputError(
                f"The model has {len(found):,} parameters, and the limit is {MAX_PARAMETERS:,}. "
                "A column inside an index, as in a[g[i]], gives one for each of its values."
            )
        if len(set(found)) < len(found):
            raise InputError(f"Two parameters are named {max(found, key=found.count)}. Rename one.")
        return found


class Columns:
    """The columns of one table, or of one partition, which starts at row `first`."""

    def __init__(self, model: RowModel, data: Any, choices: Choices, first: int = 0) -> None:
        self.model = model
        self.header: list[str] = []
        self.matrices: dict[str, list[str]] = {}
        groups = dict.fromkeys(x.group for x in model.parameters if x.group)
        is_sample = len(model.numeric_columns) == 1 and all(x.is_scalar for x in model.parameters)
        if is_sample and not isinstance(data, DataTable):
            self._read_sample(data, choices)
        else:
            self._read_named(
                data if isinstance(data, DataTable) else _table(data), choices, [*groups]
            )
        self.size = len(self.values[model.response])
        self.factors = {name: self.found[name].levels() for name in groups}
        if model.index not in self.values and self._uses_index:
            self.values[model.index] = np.arange(first + 1.0, first + self.size + 1)
        for each in model.requirements:
            self.found[each.column].require(self.evaluate(each.condition), each.fault)

    @property
    def _uses_index(self) -> bool:
        covariates = (x.covariate for each in self.model.effects for x in each)
        return sympy.Tuple(*self.model.formulas.columns, *covariates).has(
            sympy.Symbol(self.model.index)
        )

    def _read_sample(self, data: Any, choices: Choices) -> None:
        """One column, which may have no name, or may be a table of values and their counts."""
        y = self.model.response
        conditions = [x.condition for x in self.model.requirements if x.condition.is_Relational]
        bounds = [x for x in conditions if not isinstance(x, sympy.Eq)]

        def allows(cell: str) -> bool:
            return (x := number(cell)) is not None and all(_compiled(c)(x) for c in bounds)

        name = re.escape(choices.name).replace("_", "[ ._-]+")
        role = Role("value", "values", choices.outcome, names=name)
        support = Support(allows, y in self.model.whole_columns)
        seen = read_values(data, role, support, choices.count, choices.drop_missing)
        self.found: dict[str, Column] = {y: seen.column}
        self.header = seen.header
        is_guessed = (
            choices.is_stated and choices.outcome is None and not role.is_named(seen.column)
        )
        if is_guessed and seen.column.header and seen.header[1:]:
            raise InputError(
                f"{seen.column.source} has no column {choices.name!r}. "
                f"If {seen.column} is meant, use its name in the model."
            )
        self.values, self.weights, self.reading = {y: seen.numbers}, seen.counts, seen.reading

    def _read_named(self, table: DataTable, choices: Choices, groups: list[str]) -> None:
        model, self.header = self.model, table.header
        self.matrices = {x.matrix: _matrix(table, x.matrix) for x in model.parameters if x.matrix}
        names = [*model.numeric_columns, *(x for each in self.matrices.values() for x in each)]
        chosen: dict[str, str | int] = {name: name for name in (*names, *groups)}
        chosen[model.response] = choices.name if choices.outcome is None else choices.outcome
        roles = [Role(key, "", name) for key, name in chosen.items()]
        if is_counted := choices.count not in (None, "none"):
            roles.append(Role("(count)", "counts", choices.count))
        elif choices.count is None and "Freq" in table.header and "Freq" not in chosen.values():
            raise InputError(
                f"{table.source}: column 'Freq' may say how often each row was seen. "
                "If it does, add --count Freq, and otherwise --count none."
            )
        selection = select(table, roles, choices.drop_missing)
        self.found, self.reading, self.weights = selection.columns, selection.reading, None
        if is_counted:
            counts = self.found["(count)"].counts()
            if not counts.any():
                raise InputError(f"{table.source} holds no observations: every count is 0.")
            self.found = {key: x.part(counts > 0) for key, x in self.found.items()}
            self.weights = counts[counts > 0]
        self.values = {x: self._numbers(x) for x in names}

    def _numbers(self, name: str) -> np.ndarray:
        column = self.found[name]
        try:
            return column.numbers(name in self.model.whole_columns)
        except InputError as error:
            if any(map(number, column.sample)) or name in (self.model.response, self.model.status):
                raise
            hint = f"a[{name}[{self.model.index}]]"
            raise InputError(
                f"{error} For a parameter at each of its levels, write {hint}."
            ) from None

    def evaluate(self, formula: Basic) -> np.ndarray:
        """A formula in the columns, for each row."""
        if formula.is_Symbol:
            return self.values[formula.name]
        arguments = (self.values[x.name] for x in sympy.ordered(formula.free_symbols))
        return np.broadcast_to(_compiled(formula)(*arguments), self.size)

    def summary(self) -> Summary:
        """What the other parts need to know of these rows."""
        model, y = self.model, self.values[self.model.response]
        levels = {name: set(labels) for name, (labels, _) in self.factors.items()}
        levels |= {name: {str(k + 1) for k in range(len(x))} for name, x in self.matrices.items()}
        statuses = set()
        if model.status:
            flags = {k: self.values[model.status] == k for k in (0.0, 1.0, 2.0)}
            fault = "is no status. Use 1 for an exact value and 0 for a censored one, or 2 and 1."
            self.found[model.status].require(flags[0] | flags[1] | flags[2], fault)
            statuses = {k for k, rows in flags.items() if rows.any()}
        count = self.size if self.weights is None else self.weights.sum()
        return Summary(self.size, count, levels, statuses, y.min(), y.max())

    def design(self, summary: Summary) -> Design:
        """These rows, with the parameters placed as in `summary.names`."""
        model, values = self.model, dict(self.values)
        if 2 in summary.statuses:
            if 0 in summary.statuses:
                raise InputError(
                    f"Column {model.status!r} holds 0 and 2. A status is 1 for an exact value and "
                    "0 for a censored one, or else 2 and 1."
                )
            values[model.status] = values[model.status] - 1
        places = {name: k for k, name in enumerate(summary.names(model.parameters))}
        blocks = tuple(self._blocks(effects, summary, places) for effects in model.effects)
        columns = tuple(values[x.name] for x in model.formulas.columns)
        return Design(model.formulas, blocks, columns, self.size, len(places), self.weights)

    def _blocks(
        self, effects: Sequence[Effect], summary: Summary, places: dict[str, int]
    ) -> tuple[Block, ...]:
        blocks: list[Block] = []
        dense: dict[int, np.ndarray | None] = {}
        for effect in effects:
            z, own = self._covariate(effect), [places[x] for x in summary.names([effect])]
            if effect.group:
                labels, codes = self.factors[effect.group]
                order = {level: k for k, level in enumerate(summary.labels(effect))}
                blocks.append(Levels(np.array(own), np.array([order[x] for x in labels])[codes], z))
            elif effect.matrix:
                columns = (self.values[name] for name in self.matrices[effect.matrix])
                dense |= {k: x if z is None else x * z for k, x in zip(own, columns)}
            else:
                dense[own[0]] = z
        if dense:
            blocks.append(Dense(np.array([*dense]), (*dense.values(),), self.size))
        return tuple(blocks)

    def _covariate(self, effect: Effect) -> np.ndarray | None:
        if effect.covariate == 1:
            return None
        z = self.evaluate(effect.covariate)
        if not effect.covariate.is_Symbol and not (is_finite := np.isfinite(z)).all():
            names = {x.name for x in effect.covariate.free_symbols} & self.found.keys()
            fault = f"gives {plain(effect.covariate)} no finite value."
            self.found[min(names, default=self.model.response)].require(is_finite, fault)
        return np.ascontiguousarray(z, float)


@lru_cache(maxsize=256)
def _compiled(formula: Basic) -> Any:
    return numeric.lambdify(list(sympy.ordered(formula.free_symbols)), formula)


def _table(data: Any) -> DataTable:
    """In a mapping, a matrix X becomes the columns X1, X2, ..."""
    if isinstance(data, Mapping):
        columns: dict[str, Any] = {}
        for name, values in data.items():
            first = values[0] if isinstance(values, list | tuple) and values else 0
            if getattr(values, "ndim", 1) == 2 or np.ndim(first) == 1:
                columns |= {f"{name}{k}": x for k, x in enumerate(_columns_of(values), 1)}
            else:
                columns[name] = values
        data = columns
    return read_table(data)


def _columns_of(matrix: Any) -> Any:
    if isinstance(matrix, list | tuple):
        return zip(*matrix, strict=True)
    return np.asarray(matrix).T


def _matrix(table: DataTable, name: str) -> list[str]:
    """The columns X1, X2, ... or X_1, X_2, ... of the matrix X."""
    matches = (re.fullmatch(rf"{re.escape(name)}[_.]?(\d+)", x, re.I) for x in table.header)
    found = sorted((int(match[1]), match[0]) for match in matches if match)
    if not found or [k for k, _ in found] != list(range(1, len(found) + 1)):
        raise InputError(
            f"{table.source} needs the columns of {name} as {name}1, {name}2, and so on."
        )
    return [header for _, header in found]


def partition_table(frame: Any, first: int) -> DataTable:
    """A partition, with the row numbers that it has in the whole."""
    table = _table(frame)
    rows = range(first + 1, first + len(table) + 1)
    return replace(table, columns=[replace(column, rows=rows) for column in table.columns])
