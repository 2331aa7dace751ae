"""A Dask frame or arrays, fitted where they lie: each pass adds up the sums of the partitions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import accumulate
from operator import add
from typing import Any

import dask
import dask.array as da

from derive.errors import InputError
from derive.inference.regression.columns import Choices, Columns, Summary, partition_table
from derive.inference.regression.row_model import RowModel
from numeric.solvers.regression.design import Design, concatenated


@dataclass(frozen=True)
class Partitions:
    """A design for each partition, as delayed values that the workers keep."""

    parts: Sequence[Any]
    sizes: Sequence[int]

    @property
    def size(self) -> int:
        """The number of rows."""
        return sum(self.sizes)

    def total(self, function: Callable[..., Sequence[Any]], *arguments: Any) -> Sequence[Any]:
        """The sum over the partitions of each result of `function(design, *arguments)`."""
        results = dask.compute(*(dask.delayed(function)(x, *arguments) for x in self.parts))
        return [reduce(add, each) for each in zip(*results)]

    def changed(self, function: Callable[..., Design], *arguments: Any) -> "Partitions":
        """Each partition replaced by `function(design, *arguments)`."""
        parts = dask.persist(*(dask.delayed(function)(x, *arguments) for x in self.parts))
        return replace(self, parts=parts)

    def sample(self, size: int) -> Design:
        """Rows from each partition in proportion, brought together here."""
        counts = (-(-size * own // self.size) for own in self.sizes)
        samples = (dask.delayed(Design.sample)(x, n) for x, n in zip(self.parts, counts))
        return concatenated(dask.compute(*samples))


def read_partitions(
    model: RowModel, data: Any, choices: Choices
) -> tuple[Partitions, Summary, str]:
    """The designs, their summary, and the sentence that says what was read."""
    frames = dask.persist(*_frames(data, choices.name))
    lengths = dask.compute(*map(dask.delayed(_length), frames))
    firsts = accumulate(lengths, initial=0)
    recipe = _Recipe(model, choices)
    tables = dask.persist(
        *(dask.delayed(recipe.read)(x, k) for x, k, n in zip(frames, firsts, lengths) if n)
    )
    summaries = dask.compute(*map(dask.delayed(_summary), tables))
    kept = [(table, each) for table, each in zip(tables, summaries) if each]
    if not kept:
        raise InputError("The data hold no complete row.")
    summary = reduce(add, (each for _, each in kept))
    whole = dask.delayed(summary, traverse=False)
    designs = dask.persist(*(dask.delayed(Columns.design)(table, whole) for table, _ in kept))
    reading = f"Read {summary.rows:,} rows of the data, in {len(frames)} partitions: "
    names = [
        choices.name if choices.outcome is None else choices.outcome,
        *model.numeric_columns[1:],
    ]
    names += [x.group or x.matrix for x in model.parameters if not x.is_scalar]
    reading += ", ".join(f"column {name!r}" for name in dict.fromkeys(names)) + "."
    if dropped := sum(lengths) - summary.rows:
        reading += f" Skipped {dropped:,} rows (missing values, or a count of 0)."
    return Partitions(designs, [each.rows for _, each in kept]), summary, reading


@dataclass(frozen=True)
class _Recipe:
    model: RowModel
    choices: Choices

    def read(self, frame: Any, first: int) -> Columns | None:
        try:
            return Columns(self.model, partition_table(frame, first), self.choices, first)
        except InputError as error:
            if self.choices.drop_missing and str(error).endswith("no row is complete."):
                return None
            raise


def _frames(data: Any, name: str) -> list[Any]:
    """Each partition, delayed, as a frame or a mapping of arrays."""
    if hasattr(data, "columns"):
        return list(data.to_delayed())
    if hasattr(data, "to_frame"):
        return list(data.to_frame(name).to_delayed())
    arrays = {
        key: da.asarray(x)
        for key, x in (data if isinstance(data, Mapping) else {name: data}).items()
    }
    arrays = {
        key: x if x.size >= 0 else x.copy().compute_chunk_sizes() for key, x in arrays.items()
    }
    if len({len(x) for x in arrays.values()}) > 1:
        raise InputError("The columns of the data differ in length.")
    rows = max((x.chunks[0] for x in arrays.values()), key=len)
    blocks = [x.rechunk((rows, *x.shape[1:])).to_delayed().ravel() for x in arrays.values()]
    return [dask.delayed(dict)(list(zip(arrays, each))) for each in zip(*blocks)]


def _length(frame: Any) -> int:
    return len(next(iter(frame.values())) if isinstance(frame, Mapping) else frame)


def _summary(table: Columns | None) -> Summary | None:
    return None if table is None else table.summary()
