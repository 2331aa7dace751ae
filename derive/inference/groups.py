"""Group means and their variances, from raw groups or from summaries of them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from derive.errors import InputError
from derive.inference.columns import numeric_columns
from derive.inference.table import Table, read_table

_ROLES = {
    "error": r"se|sem|s e|(standard|std) ?err(or)?",
    "sd": r"sd|s d|std|stdev|(standard|std) ?dev(iation)?",
    "variance": r"var|variance",
    "size": r"n|(sample |group )?size|count|trials|attempts|at ?bats?|ab",
    "successes": r"hits|successes|events",
    "group": r"(group|class|school|site|treatment|batch|player|team|name|label)( ?(id|no|name))?",
}


@dataclass(frozen=True)
class Groups:
    """`reading` says how the variance of each mean was found."""

    names: list[str]
    means: np.ndarray
    variances: np.ndarray
    reading: str


def read_groups(data: Any, sd: float | None, outcome: str | int | None) -> Groups:
    """One row per observation, one column per group, or one row of summaries per group."""
    if isinstance(data, Mapping) and len({np.size(group) for group in data.values()}) > 1:
        rows = [(name, x) for name, group in data.items() for x in np.ravel(group)]
        data = dict(zip(("group", "value"), zip(*rows)))
    table = read_table(data)
    roles = {
        role: j
        for role, pattern in _ROLES.items()
        for j, name in enumerate(table.header)
        if re.fullmatch(pattern, re.sub(r"[\W_]+", " ", name).strip(), re.IGNORECASE)
    }
    numeric = [j for j in numeric_columns(table) if j not in roles.values()]
    if outcome is None and not roles and len(numeric) == len(table.columns) > 2:
        return _wide(table, sd)
    if "successes" in roles and "size" in roles and outcome is None:
        numeric = [roles["successes"]]
    value = _value_column(table, numeric, outcome)
    others = [j for j in range(len(table.columns)) if j != value and j not in roles.values()]
    worded = [j for j in others if j not in numeric_columns(table)]
    label = roles.get("group", next(iter(worded or others), None))
    names = [str(i + 1) for i in range(len(table))] if label is None else table.columns[label]
    if "" in names:
        raise table.error(names.index(""), "the group is blank. Name it on every row.")
    if len(set(names)) < len(names) and not roles.keys() - {"group"}:
        return _pooled(*_indexed(names), table.numbers(value), sd)
    if len(set(names)) < len(names):
        i = next(i for i, name in enumerate(names) if name in names[:i])
        raise table.error(i, f"{names[i]} has two rows of summaries. Keep one.")
    return _summaries(table, names, value, roles, sd)


def _value_column(table: Table, numeric: list[int], outcome: str | int | None) -> int:
    if outcome is not None:
        return table.find(outcome)
    named = [j for j in numeric if re.fullmatch("mean|average|value", table.header[j], re.I)]
    if len(found := named or numeric) == 2 == len(table.columns):
        labels = set(table.columns[0])  # numbered groups, then their values
        found = (
            found[1:] if all(x.isdigit() for x in labels) and len(labels) < len(table) else found
        )
    if not found:
        raise InputError(
            f"{table.sheet.source} has no column of values. Add one beside the groups."
        )
    if len(found) > 1:
        names = ", ".join(map(table.name, found))
        raise InputError(f"{table.sheet.source}: the values could be in {names}. Use --outcome.")
    return found[0]


def _indexed(names: list[str]) -> tuple[list[str], np.ndarray]:
    """The groups in order of appearance, and the group of each row. Letter case is ignored."""
    first: dict[str, tuple[int, str]] = {}
    index = [first.setdefault(name.casefold(), (len(first), name))[0] for name in names]
    return [name for _, name in first.values()], np.array(index)


def _wide(table: Table, sd: float | None) -> Groups:
    """Each column is a group. A short column ends in blanks."""
    columns = []
    for j, cells in enumerate(table.columns):
        filled = [i for i, cell in enumerate(cells) if cell]
        kept = [[cells[i] for i in filled]] * len(table.columns)
        columns.append(
            replace(table, columns=kept, rows=[table.rows[i] for i in filled]).numbers(j)
        )
    names = [name or str(j + 1) for j, name in enumerate(table.header)]
    index = np.repeat(np.arange(len(columns)), list(map(len, columns)))
    return _pooled(names, index, np.concatenate(columns), sd)


def _pooled(names: list[str], index: np.ndarray, values: np.ndarray, sd: float | None) -> Groups:
    sizes = np.bincount(index)
    means = np.bincount(index, values) / sizes
    if sd is not None or len(values) == len(names):
        return Groups(names, means, _known(sd) ** 2 / sizes, "the given standard deviation")
    within = ((values - means[index]) ** 2).sum() / (len(values) - len(names))
    return Groups(names, means, within / sizes, "the variance within groups, pooled")


def _summaries(
    table: Table, names: list[str], value: int, roles: dict[str, int], sd: float | None
) -> Groups:
    def column(role: str) -> np.ndarray:
        numbers = table.numbers(roles[role], whole=role == "size")
        if (bad := numbers <= 0 if role in ("size", "error") else numbers < 0).any():
            raise table.error(int(bad.argmax()), f"{table.name(roles[role])} must be positive.")
        return numbers

    means = table.numbers(value)
    sizes = column("size") if "size" in roles else np.ones(len(names))
    if value == roles.get("successes"):
        if (bad := (means < 0) | (means > sizes)).any():
            raise table.error(int(bad.argmax()), "the successes must be from 0 to the trials.")
        share = means.sum() / sizes.sum()
        return Groups(names, means / sizes, share * (1 - share) / sizes, "the binomial law")
    if sd is None and "error" in roles:
        return Groups(names, means, column("error") ** 2, "the standard errors")
    if sd is None and roles.keys() & {"sd", "variance"}:
        spread = column("sd") ** 2 if "sd" in roles else column("variance")
        if "size" not in roles:
            return Groups(names, means, spread, "the spread of each mean, as no sizes are given")
        within = np.average(spread, weights=sizes - 1) if (sizes > 1).any() else spread
        return Groups(names, means, within / sizes, "the variance within groups, pooled")
    return Groups(names, means, _known(sd) ** 2 / sizes, "the given standard deviation")


def _known(sd: float | None) -> float:
    if sd is None or not 0 < sd < np.inf:
        raise InputError(
            "How far to shrink depends on how noisy the means are. Give the raw groups, or a "
            "column `se`, or columns `sd` and `n`, or the spread of one observation with --sd."
        )
    return sd
