"""Where a pass finds its columns and scalars, and how it reads them."""

from array import array
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from numeric.compiler.data.block import ROWS
from numeric.compiler.data.plan import (
    ROW,
    Irregular,
    Values,
    datum,
    entry,
    is_column,
    is_fixed,
    whole,
)
from numeric.compiler.ir import LANES, Value
from numeric.graph import Node, element_parts, is_integer, node, rewrite, walk

# The types of column that are read in place: LLVM's name, and the conversion to a double.
TYPES: dict[np.dtype, tuple[str, str]] = {
    np.dtype(np.float64): ("double", "bitcast"),
    np.dtype(np.int64): ("i64", "sitofp"),
    np.dtype(np.float32): ("float", "fpext"),
    np.dtype(np.int32): ("i32", "sitofp"),
    np.dtype(np.int8): ("i8", "sitofp"),
    np.dtype(np.bool_): ("i8", "uitofp"),
}
_TYPE_NUMBERS = {dtype: i for i, dtype in enumerate(TYPES)}


class _Column:
    """An element that moves by a constant stride, or the number of the row itself."""

    def __init__(self, x: Node) -> None:
        self.address = None if x is ROW else x.args[0]
        indices = () if x is ROW else element_parts(x)[2]
        self.axes = [(j - ROW, True) if ROW in j.free else (j, False) for j in indices]

    def view(self, values: Values, first: int, last: int) -> np.ndarray:
        """Its values over a range of rows: a view, unless the data have an uncommon type."""
        if self.address is None:
            return np.arange(first, last + 1)
        data, key = values[self.address], []
        for (offset, moves), length in zip(self.axes, data.shape):
            j = whole(offset, values)
            low, high = (first + j, last + j) if moves else (j, j)
            if low < 0 or high >= length:
                raise Irregular
            key.append(slice(low, high + 1) if moves else j)
        view = data[tuple(key)]
        while view.ndim > 1:
            view = view.diagonal()
        return view if view.dtype in TYPES else as_doubles(view)


class Located(NamedTuple):
    """The address, stride and type of each column, and any copies that those are in."""

    rows: int
    table: array
    copies: list[np.ndarray]


class Columns:
    """The columns of a pass over a range. It remembers where they were in the last call."""

    def __init__(self, sources: Sequence[Node], first: Node, last: Node) -> None:
        self._columns, self._ends = [*map(_Column, sources)], (first, last)
        self._arrays = [*dict.fromkeys(x.address for x in self._columns if x.address)]
        numbers = walk([first, last, *(j for x in self._columns for j, _ in x.axes)])
        self._numbers = [x for x in numbers if x.op == "input"]
        self._numbers_read_data = any(x.op == "element" for x in numbers)
        self._last: tuple[Any, Any] = None, None

    def locate(self, values: Values) -> Located:
        """Where the columns are."""
        key = (
            [values[x].__array_interface__ for x in self._arrays],
            [values[x] for x in self._numbers],
        )
        if not self._numbers_read_data and key == (last := self._last)[0]:
            return last[1]
        first, end = (whole(x, values) for x in self._ends)
        views = [column.view(values, first, end) for column in self._columns if first <= end]
        words = [n for x in views for n in (x.ctypes.data, x.strides[0], _TYPE_NUMBERS[x.dtype])]
        copies = [x for x in views if x.base is None]
        located = Located(max(end - first + 1, 0), array("q", words), copies)
        if not copies and not self._numbers_read_data:
            self._last = key, located
        return located


class Scalars:
    """The inputs and fixed elements that a kernel takes."""

    def __init__(self, sources: Sequence[Node]) -> None:
        self._sources = [(x, _constant_place(x)) for x in sources]

    def read(self, values: Values) -> tuple[array, list[np.ndarray]]:
        """A double for each, and the arrays whose addresses are among them."""
        scalars, kept = array("d"), []
        for x, place in self._sources:
            if place:
                scalars.append(entry(values[x.args[0]], place))
            elif x.op == "element":
                scalars.append(datum(x, values))
            elif isinstance(values[x], np.ndarray):
                kept.append(as_doubles(values[x]))
                scalars.append(kept[-1].ctypes.data)
            else:
                scalars.append(values[x])
        return scalars, kept


def _constant_place(x: Node) -> tuple[int, ...]:
    """The indices of an element, if they are constants."""
    indices = element_parts(x)[2] if x.op == "element" else ()
    return tuple(j.value.p for j in indices) if all(map(is_integer, indices)) else ()


def copy_column(source: Value, row: Value, rows: Value, line: Value, j: Value, status: int) -> None:
    """Copy some rows of a column to a line of the block, as doubles.

    `j` is the column's number. If an integer would be rounded, return the status.
    """
    code, stride = source.code, source.offset(1).load()
    start = source.load("ptr").offset(row * stride, "i8")
    # The next block is fetched meanwhile. The columns of a matrix share that work out among them.
    step = (stride * LANES).at_least(64)
    ahead = start.offset(stride * ROWS + code.pure("i64", 1, f"urem {j * 64}, {step.name}"), "i8")
    for number, (dtype, (kind, conversion)) in enumerate(TYPES.items()):

        def move(at: Value, width: int, kind: str = kind, conversion: str = conversion) -> None:
            x = start.offset(at * stride, "i8").load(kind, width)
            if kind == "i64":
                with code.when((~(x + 2**53).at_most_unsigned(2**54)).any()):
                    code.leave(at.lift(status))
            line.offset(at).store(x.cast(conversion, "double"))

        with code.when(source.offset(2).load().eq(number)):
            bulk = rows & -LANES
            with code.when(stride.eq(dtype.itemsize)), code.count(0, bulk, LANES) as at:
                move(at, LANES)
                _prefetch(ahead.offset(at * stride, "i8"))
            with code.when(stride.ne(dtype.itemsize)), code.count(0, bulk, LANES) as at:
                for lane in range(LANES if kind == "double" else 0):
                    move(at + lane, 1)
                _prefetch(ahead.offset(at * stride, "i8"))
            is_copied = stride.eq(dtype.itemsize) | (kind == "double")
            with code.count(bulk.where(is_copied, 0), rows) as at:
                move(at, 1)


def _prefetch(place: Value) -> None:
    code = place.code
    args = [place, *(code.constant(n, "i32") for n in (0, 3, 1))]  # to read data, into any cache
    callee = code.declare("llvm.prefetch.p0", "void", args)
    code.line(f"call void {callee}({', '.join(map(str, args))})")


def with_data_as_inputs(roots: Sequence[Node]) -> tuple[list[Node], dict[Node, Node]]:
    """Formulas with an input for each column or fixed element, and the element behind each."""
    names: dict[Node, Node] = {}
    sources: dict[Node, Node] = {}

    def rule(x: Node) -> Node | None:
        if x.op != "element":
            return None
        (source,) = rewrite([x], sources.get)
        if (is_fixed(source) or is_column(source)) and source not in names:
            names[source] = node("input", value=f"(datum {len(names)})")
            sources[names[source]] = source
        return names.get(source)

    return rewrite(roots, rule), sources


def inputs_of(roots: Sequence[Node]) -> list[Node]:
    """The inputs that some formulas depend on, in an order that is the same in every process."""
    return sorted(frozenset().union(*(root.free for root in roots)), key=lambda x: x.value)


def as_doubles(data: np.ndarray) -> np.ndarray:
    """Data as contiguous doubles, if that rounds nothing."""
    if data.dtype.kind in "iu" and data.size and max(-int(data.min()), int(data.max())) > 2**53:
        raise Irregular
    return np.ascontiguousarray(data, float)
