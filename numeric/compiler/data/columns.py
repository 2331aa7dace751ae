"""Where a pass finds its columns and scalars, and how it reads them."""

from array import array
from collections.abc import Sequence

import numpy as np

from numeric.compiler.data.block import ROWS
from numeric.compiler.data.plan import ROW, Irregular, Values, datum, is_column, is_fixed, whole
from numeric.compiler.ir import LANES, Value
from numeric.graph import Node, element_parts, node, rewrite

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


class Column:
    """An element that moves by a constant stride, or the number of the row itself."""

    def __init__(self, x: Node) -> None:
        self._address = None if x is ROW else x.args[0]
        indices = () if x is ROW else element_parts(x)[2]
        self._axes = [(j - ROW, True) if ROW in j.free else (j, False) for j in indices]

    def view(self, values: Values, first: int, last: int) -> np.ndarray:
        """Its values over a range of rows: a view, unless the data have an uncommon type."""
        if self._address is None:
            return np.arange(first, last + 1)
        data, key = values[self._address], []
        for (offset, moves), length in zip(self._axes, data.shape):
            j = whole(offset, values)
            low, high = (first + j, last + j) if moves else (j, j)
            if low < 0 or high >= length:
                raise Irregular
            key.append(slice(low, high + 1) if moves else j)
        view = data[tuple(key)]
        while view.ndim > 1:
            view = view.diagonal()
        return view if view.dtype in TYPES else as_doubles(view)


def described(views: Sequence[np.ndarray]) -> array:
    """The address, stride and type of each column, as `copy_column` takes them."""
    return array(
        "q", [n for x in views for n in (x.ctypes.data, x.strides[0], _TYPE_NUMBERS[x.dtype])]
    )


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


def machine_scalars(sources: Sequence[Node], values: Values) -> tuple[array, list[np.ndarray]]:
    """A double for each input or fixed element, and the arrays whose addresses are among them."""
    scalars, kept = [], []
    for x in sources:
        value = datum(x, values) if x.op == "element" else values[x]
        if isinstance(value, np.ndarray):
            kept.append(as_doubles(value))
            value = kept[-1].ctypes.data
        scalars.append(value)
    return array("d", scalars), kept


def as_doubles(data: np.ndarray) -> np.ndarray:
    """Data as contiguous doubles, if that rounds nothing."""
    if data.dtype.kind in "iu" and data.size and max(-int(data.min()), int(data.max())) > 2**53:
        raise Irregular
    return np.ascontiguousarray(data, float)
