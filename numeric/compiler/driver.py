"""The loop that runs a first-tier kernel and hands what it flags to the second tier.

It is the same for every formula, and is compiled once in a process.
"""

import ctypes
from collections.abc import Callable
from functools import cache

from numeric.compiler.ir import LANES, Code, Value, Variable
from numeric.compiler.jit import Library, host

# What a column holds: one double for all elements, or a double or an int64 for each.
SCALAR, DOUBLES, INTEGERS = range(3)
# The bits of a nan that marks an element as left to the reference evaluator.
UNSETTLED = 0x7FF8_0000_0BAD_F00D
BLOCK = 8192


class Table(ctypes.Structure):
    """What generated code needs to know about one compiled function."""

    _fields_ = [
        (name, ctypes.c_int64)
        for name in (
            "inputs",
            "outputs",
            "packing",  # how the outputs are returned: see `entry`
            "rows",
            "columns",
            "array_entry",  # the C function for calls that are not all scalars, or 0
            "most_elements",  # larger arrays go through Python, which has threads
            "scalar_kernel",
            "kernels",  # the first of a list of Variant
            "second_tier",
            "patience",  # how many more elements the second tier may take before Python is told
        )
    ]


class Variant(ctypes.Structure):
    """A first-tier kernel, and the kinds of column that it takes."""

    _fields_ = (("next", ctypes.c_int64), ("kinds", ctypes.c_char_p), ("kernel", ctypes.c_int64))


def member(record: Value, field: object, kind: str = "i64") -> Value:
    """A member of a ctypes structure."""
    return record.offset(field.offset, "i8").load(kind)  # type: ignore[attr-defined]


def is_null(pointer: Value) -> Value:
    """Whether a pointer is NULL."""
    return pointer.eq(0)


def _through_copies(
    table: Value,
    columns: Value,
    kinds: Value,
    indices: Value,
    n: Value,
    run: Callable[[Value], Value],
) -> Value:
    """Run something on a vector filled from `n` chosen elements, and copy its outputs back."""
    code = table.code
    inputs = member(table, Table.inputs)
    width = inputs + member(table, Table.outputs)
    copies, room = code.words(width), code.words(width * LANES)
    with code.count(0, width) as i:
        copies.offset(i).store(room.offset(i * LANES))
    with code.count(0, inputs) as i:
        column, is_scalar = (
            columns.offset(i).load("ptr"),
            kinds.offset(i, "i8").load("i8").eq(SCALAR),
        )
        with code.count(0, LANES) as lane:
            at = indices.offset(lane.where(lane < n, 0)).load().where(~is_scalar, 0)
            room.offset(i * LANES + lane).store(column.offset(at).load())
    result = run(copies)
    with code.count(inputs, width) as i, code.count(0, n) as lane:
        column = columns.offset(i).load("ptr")
        column.offset(indices.offset(lane).load()).store(room.offset(i * LANES + lane).load())
    return result


@cache
def refiner() -> Library:
    """i64 refine(table, columns, kinds, indices, n): 0, or n if any element is left unsettled."""
    code = Code(host(), "i64", "ptr", "ptr", "ptr", "ptr", "i64")
    table, columns, kinds, indices, n = code.parameters
    kernel, inputs = member(table, Table.second_tier, "ptr"), member(table, Table.inputs)
    with code.when(is_null(kernel)):
        with code.count(inputs, inputs + member(table, Table.outputs)) as i, code.count(0, n) as j:
            columns.offset(i).load("ptr").offset(indices.offset(j).load()).store(n.lift(UNSETTLED))
        code.leave(n)

    def run(copies: Value) -> Value:
        return code.call(kernel, "i1", copies, kinds, 0, LANES, code.local("i64"))

    patience = table.offset(Table.patience.offset, "i8")
    patience.store(left := patience.load() - LANES)
    code.leave(n.where(_through_copies(table, columns, kinds, indices, n, run) | (left < 0), 0))
    return code.close().compile(effort=1)


@cache
def driver() -> Library:
    """i64 drive(table, kernel, columns, kinds, n): about how many elements are left unsettled."""
    code = Code(host(), "i64", "ptr", "ptr", "ptr", "ptr", "i64")
    table, kernel, columns, kinds, n = code.parameters
    indices, flags = code.local(f"[{LANES} x i64]"), code.local(f"[{BLOCK // 64 + 1} x i64]")
    with code.when(n < LANES):
        with code.count(0, n) as i:
            indices.offset(i).store(i)
        itself = Value(code, "ptr", 1, "@main")
        code.leave(
            _through_copies(
                table,
                columns,
                kinds,
                indices,
                n,
                lambda copies: code.call(
                    itself, "i64", table, kernel, copies, kinds, LANES
                ).at_most(n),
            )
        )
    waiting, unsettled = Variable(n.lift(0)), Variable(n.lift(0))

    def refine_when(condition: Value) -> None:
        with code.when(condition):
            left = code.call(
                refiner().address("main"), "i64", table, columns, kinds, indices, waiting.get()
            )
            unsettled.set(unsettled.get() + left)
            waiting.set(n.lift(0))

    with code.count(0, n, BLOCK) as start:
        # A short last block joins this one, since its vector would overwrite refined elements.
        stop = (start + BLOCK).where(n - start >= BLOCK + LANES, n)
        size = stop - start
        flags.offset(size - 1 >> 6).store(n.lift(0))
        with (
            code.when(size >= LANES),
            code.when(code.call(kernel, "i1", columns, kinds, start, stop, flags)),
            code.count(0, size + 63 >> 6) as word,
        ):
            bits = Variable(flags.offset(word).load())
            with code.loop() as go_on_if:
                left = bits.get()
                go_on_if(left.ne(0))
                place = start + word * 64 + (~left & left - 1).intrinsic("ctpop")
                lane = place & LANES - 1
                indices.offset(waiting.get()).store((place - lane).at_most(stop - LANES) + lane)
                waiting.set(waiting.get() + 1)
                refine_when(waiting.get().eq(LANES))
                bits.set(left & left - 1)
    refine_when(waiting.get() > 0)
    code.leave(unsettled.get())
    return code.close().compile(effort=1)
