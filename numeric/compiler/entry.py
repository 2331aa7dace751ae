"""The C function behind every compiled formula, which takes common calls with no Python code.

Its `self` is a bytearray that holds a `driver.Table`. Positional floats, small integers and
contiguous arrays of one shape are its business; any other call, and any result that is not
settled, is passed to `self.call`.
"""

import ctypes
from functools import cache

import numpy as np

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
from numeric.compiler.python_api import (
    METH_FASTCALL_WITH_KEYWORDS,
    PYBUF_C_CONTIGUOUS_WITH_FORMAT,
    PYBUF_SIMPLE,
    TYPE_OFFSET,
    Buffer,
    Method,
    call_api,
    new_array,
)

# The outputs are returned as the only one, as a tuple, or as one array of Table.rows by .columns.
SINGLE, TUPLE, MATRIX = range(3)
_MOST_AXES = 32
_RELEASE_GIL_FROM = 2048
_BUFFER_WORDS = ctypes.sizeof(Buffer) // 8
_CALL = "call"


class _Call:
    """One call, as generated code sees it."""

    def __init__(self) -> None:
        self.code = code = Code(host(), "ptr", "ptr", "ptr", "i64", "ptr")
        self.owner, self.args, self.count, self.keywords = code.parameters
        self.table = call_api(code, "PyByteArray_AsString", "ptr", self.owner)
        self.outputs, self.packing = (member(self.table, f) for f in (Table.outputs, Table.packing))
        self.width = self.count + self.outputs
        self.columns = code.words(self.width * 2 + self.count * (1 + _BUFFER_WORDS) + 1)
        self.scalars = self.columns.offset(self.width)
        self.views = self.scalars.offset(self.width)
        self.kinds = self.views.offset(self.count * _BUFFER_WORDS)
        self.zero, self.null = self.count.lift(0), self.owner.lift(0)
        self.arrays, self.result = Variable(self.zero), Variable(self.null)
        self.can_go_on = Variable(
            self.count.eq(member(self.table, Table.inputs)) & is_null(self.keywords)
        )

    def api(self, name: str, result: str, *args: Value | int | None) -> Value:
        return call_api(self.code, name, result, *args)

    def require(self, condition: Value) -> None:
        self.can_go_on.set(self.can_go_on.get() & condition)

    def emit(self) -> Code:
        code = self.code
        with code.count(0, self.count) as i:
            self.read(i)
        with code.when(self.can_go_on.get() & self.arrays.get().eq(0)):
            self.on_scalars()
        with code.when(self.can_go_on.get()):
            self.on_arrays()
        with code.count(0, self.arrays.get()) as i:
            self.api("PyBuffer_Release", "void", self.views.offset(i * _BUFFER_WORDS))
        with code.when(self.can_go_on.get()):
            code.leave(self.result.get())
        self.api("Py_DecRef", "void", self.result.get())
        self.api("PyErr_Clear", "void")
        method = self.api("PyObject_GetAttr", "ptr", self.owner, self.owner.lift(id(_CALL)))
        self.leave_if_null(method)
        result = self.api(
            "PyObject_Vectorcall", "ptr", method, self.args, self.count, self.keywords
        )
        self.api("Py_DecRef", "void", method)
        code.leave(result)
        return code.close()

    def leave_if_null(self, x: Value) -> None:
        with self.code.when(is_null(x)):
            self.code.leave(x)

    def read(self, i: Value) -> None:
        """Make a column of one argument."""
        code, arg, scalar = self.code, self.args.offset(i).load("ptr"), self.scalars.offset(i)
        kind = arg.offset(TYPE_OFFSET, "i8").load()
        self.columns.offset(i).store(scalar)
        self.kinds.offset(i, "i8").store(code.constant(SCALAR, "i8"))
        is_float = kind.eq(id(float)) | kind.eq(id(np.float64))
        with code.when(is_float):
            scalar.store(self.api("PyFloat_AsDouble", "double", arg))
        with code.when(~is_float):
            is_integer, is_array = kind.eq(id(int)) | kind.eq(id(np.int64)), kind.eq(id(np.ndarray))
            self.require(is_integer | is_array)
            with code.when(is_integer):
                overflow = code.local("i32")
                n = self.api("PyLong_AsLongLongAndOverflow", "i64", arg, overflow)
                self.require(overflow.load("i32").eq(0) & (n + 2**53).at_most_unsigned(2**54))
                scalar.store(n.cast("sitofp", "double"))
            with code.when(is_array & self.can_go_on.get()):
                self.read_array(i, arg)

    def read_array(self, i: Value, arg: Value) -> None:
        code, view = self.code, self.views.offset(self.arrays.get() * _BUFFER_WORDS)
        request = code.constant(PYBUF_C_CONTIGUOUS_WITH_FORMAT, "i32")
        self.require(self.api("PyObject_GetBuffer", "i32", arg, view, request).eq(0))
        with code.when(self.can_go_on.get()):
            self.arrays.set(self.arrays.get() + 1)
            letter = member(view, Buffer.format, "ptr").load("i8")
            is_double, is_integer = letter.eq(ord("d")), letter.eq(ord("l")) | letter.eq(ord("q"))
            self.require((is_double | is_integer) & member(view, Buffer.itemsize).eq(8))
            self.columns.offset(i).store(member(view, Buffer.buf, "ptr"))
            self.kinds.offset(i, "i8").store(letter.lift(DOUBLES).where(is_double, INTEGERS))
            rank, first_rank = _rank(view), _rank(self.views)
            self.require(rank.eq(first_rank) & (rank - 1).at_most_unsigned(_MOST_AXES - 1))
            with code.count(0, rank.at_most(first_rank)) as axis:
                self.require(_extent(view, axis).eq(_extent(self.views, axis)))

    def on_scalars(self) -> None:
        code, kernel = self.code, member(self.table, Table.scalar_kernel, "ptr")
        self.require(~is_null(kernel))
        with code.when(self.can_go_on.get()):
            with code.count(self.count, self.width) as i:
                self.columns.offset(i).store(self.scalars.offset(i))
            with code.when(
                code.call(kernel, "i1", self.columns, None, 0, 1, first := code.local("i64"))
            ):
                first.store(self.zero)
                args = (self.table, self.columns, self.kinds, first, 1)
                self.require(code.call(refiner().address("main"), "i64", *args).eq(0))
            with code.when(self.can_go_on.get()):
                self.return_scalars(self.scalars.offset(self.count))

    def return_scalars(self, values: Value) -> None:
        code = self.code
        with code.when(self.packing.eq(SINGLE)):
            code.leave(self.api("PyFloat_FromDouble", "ptr", values.load("double")))
        with code.when(self.packing.eq(TUPLE)):
            self.leave_if_null(result := self.api("PyTuple_New", "ptr", self.outputs))
            with code.count(0, self.outputs) as i:
                self.leave_if_null(
                    x := self.api("PyFloat_FromDouble", "ptr", values.offset(i).load("double"))
                )
                self.api("PyTuple_SetItem", "i32", result, i, x)
            code.leave(result)
        self.leave_if_null(
            result := new_array(code, self.zero + 2, self.table.offset(Table.rows.offset, "i8"))
        )
        data = self.data(result)
        with code.count(0, self.outputs) as i:
            data.offset(i).store(values.offset(i).load())
        code.leave(result)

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
        code, rank = self.code, _rank(self.views)
        shape = code.local(f"[{_MOST_AXES + 2} x i64]")
        shape.store(member(self.table, Table.rows))
        shape.offset(1).store(member(self.table, Table.columns))
        with code.count(0, rank) as axis:
            shape.offset(axis + 2).store(_extent(self.views, axis))
        is_tuple, skipped = self.packing.eq(TUPLE), self.zero.where(self.packing.eq(MATRIX), 2)
        with code.when(is_tuple):
            self.result.set(self.api("PyTuple_New", "ptr", self.outputs))
            self.require(~is_null(self.result.get()))
        with code.count(0, self.outputs) as i, code.when(self.can_go_on.get()):
            column, is_new = self.columns.offset(self.count + i), is_tuple | i.eq(0)
            with code.when(~is_new):
                column.store(column.offset(-1).load("ptr").offset(n))
            with code.when(is_new):
                array = new_array(code, rank + 2 - skipped, shape.offset(skipped))
                self.require(~is_null(array))
                with code.when(self.can_go_on.get()):
                    column.store(self.data(array))
                    self.result.set(self.result.get().where(is_tuple, array))
                    with code.when(is_tuple):
                        self.api("PyTuple_SetItem", "i32", self.result.get(), i, array)

    def data(self, array: Value) -> Value:
        """The memory of a new array."""
        view = self.code.local(f"[{_BUFFER_WORDS} x i64]")
        status = self.api(
            "PyObject_GetBuffer", "i32", array, view, self.code.constant(PYBUF_SIMPLE, "i32")
        )
        self.leave_if_null(array.where(status.eq(0), 0))
        data = member(view, Buffer.buf, "ptr")
        self.api("PyBuffer_Release", "void", view)
        return data


def _rank(view: Value) -> Value:
    return member(view, Buffer.ndim, "i32").cast("sext", "i64")


def _extent(view: Value, axis: Value) -> Value:
    return member(view, Buffer.shape, "ptr").offset(axis).load()


@cache
def _library() -> Library:
    return _Call().emit().compile(effort=1)


@cache
def method() -> Method:
    """The definition of the C function, which lasts as long as the process."""
    return Method(b"entry", _library().address("main"), METH_FASTCALL_WITH_KEYWORDS, None)
