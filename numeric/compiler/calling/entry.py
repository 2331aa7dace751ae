"""The C functions that take the common calls of a compiled formula with no Python code.

Positional floats, small integers and contiguous arrays of one shape are their business. Any other
call, and any whose result is not settled, is passed to the object's `__call__`.
"""

import ctypes
from functools import cache
from typing import NamedTuple

import numpy as np

from numeric.compiler.calling.python_api import (
    HOOK_OFFSET,
    PYBUF_C_CONTIGUOUS_WITH_FORMAT,
    PYBUF_SIMPLE,
    PYBUF_STRIDES_WITH_FORMAT,
    TYPE_OFFSET,
    Buffer,
    Hook,
    call_api,
    new_array,
)
from numeric.compiler.driver import (
    DOUBLES,
    INTEGERS,
    SCALAR,
    Table,
    Variant,
    driver,
    is_null,
    member,
    refiner,
)
from numeric.compiler.ir import Code, Value, Variable
from numeric.compiler.jit import Library, host

# The outputs are returned as the only one, as a tuple or list, or as an array of Table.rows by
# Table.columns.
SINGLE, TUPLE, MATRIX, LIST = range(4)
_SEQUENCES = {TUPLE: "PyTuple", LIST: "PyList"}
_MAX_AXES = 32
_RELEASE_GIL_FROM = 2048
BUFFER_WORDS = ctypes.sizeof(Buffer) // 8
_CALL = "__call__"


class Vector(NamedTuple):
    """An argument that is a list, a tuple or a flat array of numbers."""

    shortest: int
    longest: int
    slots: tuple[tuple[int, int], ...]  # an item, and the input that it is


class Pair(NamedTuple):
    """A complex argument: this input and the next."""

    slot: int


# For each argument of a call, the input that it is, or those that it holds.
Layout = tuple[int | Vector | Pair, ...]


@cache
def scalar_entry(
    layout: Layout, inputs: int, outputs: int, packing: int, is_complex: bool = False
) -> Library:
    """The vectorcall function for scalars, with its loops of known length. It tries no arrays.

    If the results are complex, each is two outputs.
    """
    return _ScalarCall(layout).emit(inputs, outputs, packing, is_complex).compile()


@cache
def array_entry() -> Library:
    """The vectorcall function for arrays, which serves every formula."""
    return _ArrayCall().emit().compile(effort=1)


class Call:
    """One call, as generated code sees it."""

    def __init__(self, layout: Layout | None = None) -> None:
        self.layout = layout
        self.code = code = Code(host(), "ptr", "ptr", "ptr", "i64", "ptr")
        self.owner, self.args, count_and_flag, self.keywords = code.parameters
        self.count = count_and_flag & 2**63 - 1
        self.table = member(self.owner.offset(HOOK_OFFSET, "i8"), Hook.table, "ptr")
        self.zero, self.null = self.count.lift(0), self.owner.lift(0)
        arity = member(self.table, Table.inputs) if layout is None else len(layout)
        fits = self.count.eq(arity) & is_null(self.keywords)
        self.can_go_on = Variable(fits)

    def api(self, name: str, result: str, *args: Value | int | None) -> Value:
        return call_api(self.code, name, result, *args)

    def require(self, condition: Value) -> None:
        self.can_go_on.set(self.can_go_on.get() & condition)

    def is_interrupted(self) -> Value:
        """Whether a signal handler raised an exception while a kernel ran."""
        return ~is_null(self.api("PyErr_Occurred", "ptr"))

    def leave_if_null(self, x: Value) -> None:
        with self.code.when(is_null(x)):
            self.code.leave(self.null)

    def leave_through_python(self) -> Code:
        method = self.api("PyObject_GetAttr", "ptr", self.owner, self.owner.lift(id(_CALL)))
        self.leave_if_null(method)
        result = self.api(
            "PyObject_Vectorcall", "ptr", method, self.args, self.count, self.keywords
        )
        self.api("Py_DecRef", "void", method)
        self.code.leave(result)
        return self.code.close()

    def read_scalar(self, arg: Value, place: Value) -> None:
        """Store an argument as a double, if it is a number that a double holds."""
        code, kind = self.code, type_of(arg)
        is_float = kind.eq(id(float)) | kind.eq(id(np.float64))
        with code.when(is_float):
            place.store(self.api("PyFloat_AsDouble", "double", arg))
        with code.when(~is_float):
            self.require(kind.eq(id(int)) | kind.eq(id(np.int64)))
            with code.when(self.can_go_on.get()):
                overflow = code.local("i32")
                n = self.api("PyLong_AsLongLongAndOverflow", "i64", arg, overflow)
                self.require(overflow.load("i32").eq(0) & (n + 2**53).at_most_unsigned(2**54))
                place.store(n.cast("sitofp", "double"))

    def data(self, array: Value) -> Value:
        """The memory of a new array."""
        view = self.code.local(f"[{BUFFER_WORDS} x i64]")
        status = self.api(
            "PyObject_GetBuffer", "i32", array, view, self.code.constant(PYBUF_SIMPLE, "i32")
        )
        self.leave_if_null(array.where(status.eq(0), 0))
        data = member(view, Buffer.buf, "ptr")
        self.api("PyBuffer_Release", "void", view)
        return data


class _ScalarCall(Call):
    def emit(self, inputs: int, outputs: int, packing: int, is_complex: bool) -> Code:
        code, width = self.code, inputs + outputs
        values, columns = (code.local(f"[{width} x i64]") for _ in range(2))
        is_flat = self.layout in (None, tuple(range(inputs))) and not is_complex
        with code.when(self.can_go_on.get()):
            if is_flat:
                with code.count(0, inputs) as i:
                    self.read_scalar(self.args.offset(i).load("ptr"), values.offset(i))
            else:
                self.read_nested(values)
            with code.count(0, width) as i:
                columns.offset(i).store(values.offset(i))
        with code.when(~self.can_go_on.get() & is_flat):
            other = member(self.table, Table.array_entry, "ptr")
            with code.when(~is_null(other)):
                code.leave(code.call(other, "ptr", *code.parameters))
        with code.when(self.can_go_on.get()):
            self.compute(inputs, columns)
            with code.when(self.is_interrupted()):
                code.leave(self.null)
        with code.when(self.can_go_on.get()):
            code.leave(self.packed(values.offset(inputs), outputs, packing, is_complex))
        return self.leave_through_python()

    def read_nested(self, values: Value) -> None:
        code = self.code
        for i, item in enumerate(self.layout or ()):
            arg = self.args.offset(i).load("ptr")
            if isinstance(item, int):
                self.read_scalar(arg, values.offset(item))
                continue
            if isinstance(item, Pair):
                self.require(type_of(arg).eq(id(complex)) | type_of(arg).eq(id(np.complex128)))
                with code.when(self.can_go_on.get()):
                    for slot, part in enumerate(("Real", "Imag"), item.slot):
                        values.offset(slot).store(
                            self.api(f"PyComplex_{part}AsDouble", "double", arg)
                        )
                continue
            is_array, is_list = type_of(arg).eq(id(np.ndarray)), type_of(arg).eq(id(list))
            self.require(is_array | is_list | type_of(arg).eq(id(tuple)))
            with code.when(self.can_go_on.get() & is_array):
                self.read_array(arg, item, values)
            with code.when(self.can_go_on.get() & ~is_array):
                length = self.api("PySequence_Size", "i64", arg)
                self.require((length >= item.shortest) & (length <= item.longest))
                for place, slot in item.slots:
                    with code.when(self.can_go_on.get()):
                        self.leave_if_null(x := self.api("PySequence_GetItem", "ptr", arg, place))
                        self.read_scalar(x, values.offset(slot))
                        self.api("Py_DecRef", "void", x)

    def read_array(self, arg: Value, item: Vector, values: Value) -> None:
        code, view = self.code, self.code.local(f"[{BUFFER_WORDS} x i64]")
        request = code.constant(PYBUF_STRIDES_WITH_FORMAT, "i32")
        self.require(is_open := self.api("PyObject_GetBuffer", "i32", arg, view, request).eq(0))
        with code.when(~is_open):
            self.api("PyErr_Clear", "void")
        with code.when(is_open):
            letter = member(view, Buffer.format, "ptr").load("i8")
            self.require(letter.eq(ord("d")) & rank_of(view).eq(1))
            with code.when(self.can_go_on.get()):
                length = extent(view, self.zero)
                self.require((length >= item.shortest) & (length <= item.longest))
            with code.when(self.can_go_on.get()):
                start, stride = member(view, Buffer.buf, "ptr"), member(view, Buffer.strides, "ptr")
                for place, slot in item.slots:
                    values.offset(slot).store(start.offset(stride.load() * place, "i8").load())
            self.api("PyBuffer_Release", "void", view)

    def compute(self, inputs: int, columns: Value) -> None:
        code, kernel = self.code, member(self.table, Table.scalar_kernel, "ptr")
        word, kinds = code.local("i64"), code.local(f"[{inputs + 1} x i8]")
        with code.when(code.call(kernel, "i1", columns, None, 0, 1, word)):
            word.store(self.zero)
            with code.count(0, inputs) as i:
                kinds.offset(i, "i8").store(code.constant(SCALAR, "i8"))
            refine = refiner().address("main")
            self.require(code.call(refine, "i64", self.table, columns, kinds, word, 1).eq(0))

    def packed(self, values: Value, outputs: int, packing: int, is_complex: bool) -> Value:
        code, parts = self.code, 2 if is_complex else 1
        outputs //= parts

        def number(i: Value | int) -> Value:
            doubles = (values.offset(i * parts + k).load("double") for k in range(parts))
            name = "PyComplex_FromDoubles" if is_complex else "PyFloat_FromDouble"
            return self.api(name, "ptr", *doubles)

        if packing == SINGLE:
            return number(0)
        if packing == MATRIX:
            result = new_array(code, self.zero + 2, self.table.offset(Table.rows.offset, "i8"))
            self.leave_if_null(result)
            data = self.data(result)
            with code.count(0, outputs) as i:
                data.offset(i).store(values.offset(i).load())
            return result
        self.leave_if_null(result := self.api(f"{_SEQUENCES[packing]}_New", "ptr", outputs))
        with code.count(0, outputs) as i:
            self.leave_if_null(x := number(i))
            self.api(f"{_SEQUENCES[packing]}_SetItem", "i32", result, i, x)
        return result


class _ArrayCall(Call):
    def emit(self) -> Code:
        code = self.code
        self.outputs, self.packing = (member(self.table, f) for f in (Table.outputs, Table.packing))
        self.columns = code.words(self.outputs + self.count * (3 + BUFFER_WORDS))
        scalars = self.columns.offset(self.count + self.outputs)
        self.views = scalars.offset(self.count)
        self.kinds = self.views.offset(self.count * BUFFER_WORDS)
        self.arrays, self.result = Variable(self.zero), Variable(self.null)
        with code.count(0, self.count) as i, code.when(self.can_go_on.get()):
            arg = self.args.offset(i).load("ptr")
            is_array = type_of(arg).eq(id(np.ndarray))
            with code.when(is_array):
                self.read_array(i, arg)
            with code.when(~is_array):
                self.read_scalar(arg, scalars.offset(i))
                self.columns.offset(i).store(scalars.offset(i))
                self.kinds.offset(i, "i8").store(code.constant(SCALAR, "i8"))
        self.require(self.arrays.get() > 0)
        has_raised = Variable(code.constant(0, "i1"))
        with code.when(self.can_go_on.get()):
            self.on_arrays()
            has_raised.set(self.is_interrupted())
        with code.count(0, self.arrays.get()) as i:
            self.api("PyBuffer_Release", "void", self.views.offset(i * BUFFER_WORDS))
        with code.when(self.can_go_on.get() & ~has_raised.get()):
            code.leave(self.result.get())
        self.api("Py_DecRef", "void", self.result.get())
        with code.when(has_raised.get()):
            code.leave(self.null)
        self.api("PyErr_Clear", "void")
        return self.leave_through_python()

    def read_array(self, i: Value, arg: Value) -> None:
        code, view = self.code, self.views.offset(self.arrays.get() * BUFFER_WORDS)
        request = code.constant(PYBUF_C_CONTIGUOUS_WITH_FORMAT, "i32")
        self.require(self.api("PyObject_GetBuffer", "i32", arg, view, request).eq(0))
        with code.when(self.can_go_on.get()):
            self.arrays.set(self.arrays.get() + 1)
            letter = member(view, Buffer.format, "ptr").load("i8")
            is_double, is_integer = letter.eq(ord("d")), letter.eq(ord("l")) | letter.eq(ord("q"))
            self.require((is_double | is_integer) & member(view, Buffer.itemsize).eq(8))
            self.columns.offset(i).store(member(view, Buffer.buf, "ptr"))
            self.kinds.offset(i, "i8").store(letter.lift(DOUBLES).where(is_double, INTEGERS))
            rank, first_rank = rank_of(view), rank_of(self.views)
            self.require(rank.eq(first_rank) & (rank - 1).at_most_unsigned(_MAX_AXES - 1))
            with code.count(0, rank.at_most(first_rank)) as axis:
                self.require(extent(view, axis).eq(extent(self.views, axis)))

    def on_arrays(self) -> None:
        code, n = self.code, member(self.views, Buffer.len) >> 3
        kernel = self.find_kernel()
        self.require(~is_null(kernel) & (n > 0) & (n <= member(self.table, Table.most_elements)))
        with code.when(self.can_go_on.get()):
            self.allocate(n)
        with code.when(self.can_go_on.get()):
            thread = Variable(self.null)
            with code.when(n >= _RELEASE_GIL_FROM):
                thread.set(self.api("PyEval_SaveThread", "ptr"))
            args = (self.table, kernel, self.columns, self.kinds, n)
            self.require(code.call(driver().address("main"), "i64", *args).eq(0))
            with code.when(n >= _RELEASE_GIL_FROM):
                self.api("PyEval_RestoreThread", "void", thread.get())

    def find_kernel(self) -> Value:
        code = self.code
        variant, found = Variable(member(self.table, Table.kernels, "ptr")), Variable(self.null)
        with code.loop() as go_on_if:
            go_on_if(is_null(found.get()) & ~is_null(this := variant.get()))
            found.set(member(this, Variant.kernel, "ptr"))
            with code.count(0, self.count) as i:
                ours, its = (
                    k.offset(i, "i8").load("i8")
                    for k in (self.kinds, member(this, Variant.kinds, "ptr"))
                )
                found.set(found.get().where(ours.eq(its), 0))
            variant.set(member(this, Variant.next, "ptr"))
        return found.get()

    def allocate(self, n: Value) -> None:
        """Make the result, and point the output columns into it."""
        code, rank = self.code, rank_of(self.views)
        shape = code.local(f"[{_MAX_AXES + 2} x i64]")
        shape.store(member(self.table, Table.rows))
        shape.offset(1).store(member(self.table, Table.columns))
        with code.count(0, rank) as axis:
            shape.offset(axis + 2).store(extent(self.views, axis))
        is_sequence = self.packing.eq(TUPLE) | self.packing.eq(LIST)
        skipped = self.zero.where(self.packing.eq(MATRIX), 2)
        for packing, kind in _SEQUENCES.items():
            with code.when(self.packing.eq(packing)):
                self.result.set(self.api(f"{kind}_New", "ptr", self.outputs))
                self.require(~is_null(self.result.get()))
        with code.count(0, self.outputs) as i, code.when(self.can_go_on.get()):
            column, is_new = self.columns.offset(self.count + i), is_sequence | i.eq(0)
            with code.when(~is_new):
                column.store(column.offset(-1).load("ptr").offset(n))
            with code.when(is_new):
                array = new_array(code, rank + 2 - skipped, shape.offset(skipped))
                self.require(~is_null(array))
                with code.when(self.can_go_on.get()):
                    column.store(self.data(array))
                    self.result.set(self.result.get().where(is_sequence, array))
                    for packing, kind in _SEQUENCES.items():
                        with code.when(self.packing.eq(packing)):
                            self.api(f"{kind}_SetItem", "i32", self.result.get(), i, array)


def rank_of(view: Value) -> Value:
    """The number of axes of a buffer."""
    return member(view, Buffer.ndim, "i32").cast("sext", "i64")


def extent(view: Value, axis: Value) -> Value:
    """The length of an axis of a buffer."""
    return member(view, Buffer.shape, "ptr").offset(axis).load()


def type_of(x: Value) -> Value:
    """The address of an object's type."""
    return x.offset(TYPE_OFFSET, "i8").load()
