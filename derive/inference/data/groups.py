"""Group means and their variances, from raw groups or from summaries of them."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from derive.errors import InputError
from derive.inference.data.column import Column
from derive.inference.data.numerals import is_count, is_number_like
from derive.inference.data.selection import (
    Role,
    Selection,
    candidates,
    is_index,
    missing_values,
    reading,
    select,
)
from derive.inference.data.table import DataTable, read_table

MAX_SD = 1e150  # its square must be a float

_SUMMARIES = [
    Role(key, what, names=names, accepts=None, advice="Rename one.", is_required=False)
    for key, what, names in (
        ("error", "standard errors", r"se|sem|s\.e\.?|(standard|std\.?) ?err(or)?"),
        ("sd", "standard deviations", r"sd|s\.d\.?|std|stdev|(standard|std\.?) ?dev(iation)?\.?"),
        ("variance", "variances", r"var|variance"),
        ("size", "sizes", r"n|(sample |group )?size|count|trials|attempts|at[ .-]?bats?|ab"),
    )
]
_VALUES = Role("value", "values", names="mean|average|value")
_SUCCESSES = Role("successes", "successes", names="hits|successes|events")
_GROUPS = Role(
    "group",
    "groups",
    names=r"(group|class|school|site|treatment|batch|player|team|name|label)( ?(id|no|name))?",
    accepts=lambda cell: not is_number_like(cell),
    advice="Say which with --group.",
    is_required=False,
)


@dataclass(frozen=True)
class Groups:
    """`variances` are those of the means, and `basis` says how they were found."""

    names: list[str]
    means: np.ndarray
    variances: np.ndarray
    basis: str


def read_groups(
    data: Any,
    sd: float | None,
    outcome: str | int | None,
    group: str | int | None,
    drop_missing: bool,
) -> tuple[Groups, str]:
    """The groups, and how they were read: by observation, by column, or as summaries."""
    if isinstance(data, Mapping) and len({np.size(each) for each in data.values()}) > 1:
        rows = [(name, x) for name, each in data.items() for x in np.ravel(each)]
        data = dict(zip(("group", "value"), zip(*rows)))
    table = read_table(data)
    if table.form == "pairs":
        outcome, group = outcome or 2, group or 1
    if outcome is None and group is None and (columns := _group_columns(table)):
        return _wide(table, columns, sd, drop_missing)
    found = select(table, _roles(table, outcome, group), drop_missing)
    value = found["successes" if "successes" in found else "value"]
    if "group" not in found:
        names = [str(i + 1) for i in range(len(value))]
        return _summaries(found, names, value, sd), found.reading
    names, index = _indexed(found["group"])
    if len(names) == len(index):
        return _summaries(found, names, value, sd), found.reading
    if any(role.key in found for role in _SUMMARIES):
        i = int((index != np.arange(len(index))).argmax())
        raise value.error(i, f"{names[index[i]]} has two rows of summaries. Keep one.")
    return _pooled(names, index, value.numbers(), sd), found.reading


def _roles(table: DataTable, outcome: str | int | None, group: str | int | None) -> list[Role]:
    def has(role: Role) -> bool:
        return any(map(role.is_named, table.columns))

    values = replace(_VALUES, column=outcome)
    groups = replace(_GROUPS, column=group)
    if outcome is None and has(_SUCCESSES) and has(_SUMMARIES[-1]):
        values = _SUCCESSES
    named = [c for c in table.columns if any(r.is_named(c) for r in [groups, *_SUMMARIES])]
    free = [column for column in table.columns if column not in named]
    # With no other numbers, a column named `count` holds the observations.
    has_values = outcome is not None or candidates(table, free, values)
    summaries = _SUMMARIES if has_values else _SUMMARIES[:-1]
    if not any(map(groups.fits, table.columns)):  # the groups are numbered
        groups = replace(groups, accepts=str.isdecimal)
        fractional = [c for c in free if values.fits(c) and not all(map(is_count, c.sample))]
        if len(free) == len(table.columns) == 2 and len(fractional) == 1 and outcome is None:
            values = replace(values, column=fractional[0].position)
    return [values, groups, *summaries]


def _indexed(column: Column) -> tuple[list[str], np.ndarray]:
    """The groups in order of appearance, and the group of each row. Letter case is ignored."""
    levels, codes = column.spellings()
    first: dict[str, tuple[int, str]] = {}
    keys = [unicodedata.normalize("NFKC", name).casefold().removesuffix(".") for name in levels]
    index = [first.setdefault(key, (len(first), name))[0] for key, name in zip(keys, levels)]
    return [name for _, name in first.values()], np.array(index)[codes]


def _group_columns(table: DataTable) -> list[Column]:
    """The columns, if each is a group: all hold numbers, and none is named for a role."""
    columns = [column for column in table.columns if not is_index(table, column)]
    roles = [_VALUES, _SUCCESSES, _GROUPS, *_SUMMARIES]
    is_named = any(role.is_named(column) for role in roles for column in columns)
    return columns if len(columns) > 2 and not is_named and all(map(_VALUES.fits, columns)) else []


def _wide(
    table: DataTable, columns: list[Column], sd: float | None, drop_missing: bool
) -> tuple[Groups, str]:
    """Each column is a group. A short column ends in blanks."""
    samples, gaps = [], 0
    for column in columns:
        missing = column.missing()
        inside = missing & ~np.logical_and.accumulate(missing[::-1])[::-1]
        if inside.any() and not drop_missing:
            raise missing_values([column], inside)
        samples.append(column.take(~missing).numbers())
        gaps += int(inside.sum())
    names = [column.header or str(column.position) for column in columns]
    index = np.repeat(np.arange(len(samples)), list(map(len, samples)))
    layout = f"a group in each of the columns {', '.join(names)}"
    layout += f", less {gaps:,} missing values" if gaps else ""
    read = reading(table.source, len(table), layout, table.skipped)
    return _pooled(names, index, np.concatenate(samples), sd), read


def _pooled(names: list[str], index: np.ndarray, values: np.ndarray, sd: float | None) -> Groups:
    sizes = np.bincount(index)
    means = np.bincount(index, values) / sizes
    if sd is not None or len(values) == len(names):
        return Groups(names, means, _known(sd) ** 2 / sizes, "the given standard deviation")
    within = ((values - means[index]) ** 2).sum() / (len(values) - len(names))
    return Groups(names, means, within / sizes, "the variance within groups, pooled")


def _summaries(roles: Selection, names: list[str], value: Column, sd: float | None) -> Groups:
    def column(role: str) -> np.ndarray:
        numbers = roles[role].numbers(whole=role == "size")
        allowed = numbers > 0 if role in ("size", "error") else numbers >= 0
        roles[role].require(allowed, f"in {roles[role]} must be positive.")
        roles[role].require(numbers < MAX_SD, f"in {roles[role]} is too large. Change the unit.")
        return numbers

    means = value.numbers()
    sizes = column("size") if "size" in roles else np.ones(len(names))
    if "successes" in roles:
        value.require((means >= 0) & (means <= sizes), "successes are not from 0 to the trials.")
        share = means.sum() / sizes.sum()
        return Groups(names, means / sizes, share * (1 - share) / sizes, "the binomial law")
    if sd is None and "error" in roles:
        return Groups(names, means, column("error") ** 2, "the standard errors")
    if sd is None and ("sd" in roles or "variance" in roles):
        spread = column("sd") ** 2 if "sd" in roles else column("variance")
        if "size" not in roles:
            return Groups(names, means, spread, "the spread of each mean, as no sizes are given")
        within = np.average(spread, weights=sizes - 1) if (sizes > 1).any() else spread
        return Groups(names, means, within / sizes, "the variance within groups, pooled")
    return Groups(names, means, _known(sd) ** 2 / sizes, "the given standard deviation")


def _known(sd: float | None) -> float:
    if sd is not None and not 1 / MAX_SD < sd < MAX_SD:
        raise InputError(f"--sd must be from {1 / MAX_SD:g} to {MAX_SD:g}, and is {sd:g}.")
    if sd is None:
        raise InputError(
            "How far to shrink depends on how noisy the means are. Give the raw groups, or a "
            "column `se`, or columns `sd` and `n`, or the spread of one observation with --sd."
        )
    return sd
