"""The kernel of some matrix formulas, and the C function that takes its plainest calls."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from numeric.compiler.calling.entry import BUFFER_WORDS, Call, extent, rank_of, type_of
from numeric.compiler.calling.python_api import (
    PYBUF_C_CONTIGUOUS_WITH_FORMAT,
    Buffer,
    call_api,
    new_array,
)
from numeric.compiler.driver import is_null, member
from numeric.compiler.ir import Code, Value, Variable
from numeric.compiler.jit import host
from numeric.compiler.matrices.algebra import Evaluation
from numeric.compiler.matrices.native import Workspace

Shape = tuple[int, ...]


def kernel(
    exprs: Sequence[Any], shapes: Mapping[Any, Shape], lengths: Mapping[Any, int], tables: list
) -> Code:
    """`i1 kernel(ptr arrays, ptr strides, ptr flags, i64 n)`, for a stack of n.

    The arrays are the arguments and then the results. It sets a byte for each member of the stack
    that is settled, and returns whether all are. Arrays that the code reads are put in `tables`.
    """
    code = Code(host(), "i1", "ptr", "ptr", "ptr", "i64")
    (arrays, strides, flags, n), size = code.parameters, Value(code, "i64", 1, "%size")
    memory, all_good = (
        call_api(code, "PyMem_RawMalloc", "ptr", size),
        Variable(code.constant(1, "i1")),
    )
    with code.when(is_null(memory)):
        code.leave(code.constant(0, "i1"))
    space = Workspace(code, memory.offset((0 - memory.cast("ptrtoint", "i64")) & 63, "i8"), tables)
    with code.count(0, n) as k:
        places = [
            arrays.offset(i).load("ptr").offset(k * strides.offset(i).load(), "i8")
            for i in range(len(shapes) + len(exprs))
        ]
        given = {x: space.given(place, shape) for (x, shape), place in zip(shapes.items(), places)}
        evaluation, is_good = Evaluation(space, given, lengths), code.constant(1, "i1")
        for expr, place in zip(exprs, places[len(shapes) :]):
            is_good &= evaluation(expr).written(place)
        flags.offset(k, "i8").store(is_good.cast("zext", "i8"))
        all_good.set(all_good.get() & is_good)
    call_api(code, "PyMem_RawFree", "void", memory)
    code.leave(all_good.get())
    code.define(size, 8 * space.words + 64)
    return code.close()


class MatrixCall(Call):
    """Takes C-ordered arrays of doubles of just these shapes, and numbers for the shape ()."""

    def emit(
        self, address: int, given: Sequence[Shape], wanted: Sequence[Shape], kind: Any
    ) -> Code:
        """The results come as a `kind`, list or tuple, or else there is one."""
        code, count = self.code, len(given) + len(wanted)
        arrays, numbers = (code.local(f"[{count} x i64]") for _ in range(2))
        views = []
        for i, shape in enumerate([*given, *wanted]):
            arrays.offset(i).store(numbers.offset(i))
            numbers.offset(i).store(self.zero)
            if i < len(given) and shape:
                views.append(self.read_matrix(i, shape, arrays.offset(i)))
            elif i < len(given):
                with code.when(self.can_go_on.get()):
                    self.read_scalar(self.args.offset(i).load("ptr"), numbers.offset(i))
        result = Variable(self.null)
        with code.when(self.can_go_on.get()):
            places = range(len(given), count)
            made = {
                i: self.new(shape, arrays.offset(i)) for i, shape in zip(places, wanted) if shape
            }
            # Strides are multiplied by 0, so any words will do for them.
            self.require(code.call(address, "i1", arrays, arrays, code.local("i64"), 1))
            items = [made.get(i) or self.boxed(numbers.offset(i)) for i in places]
            result.set(self.packed(items, kind) if kind else items[0])
        for view, is_open in views:
            with code.when(is_open.get()):
                self.api("PyBuffer_Release", "void", view)
        with code.when(self.can_go_on.get()):
            code.leave(result.get())
        self.api("Py_DecRef", "void", result.get())
        self.api("PyErr_Clear", "void")
        return self.leave_through_python()

    def read_matrix(self, i: int, shape: Shape, place: Value) -> tuple[Value, Variable]:
        code, view = self.code, self.code.local(f"[{BUFFER_WORDS} x i64]")
        is_open, request = Variable(code.constant(0, "i1")), PYBUF_C_CONTIGUOUS_WITH_FORMAT
        with code.when(self.can_go_on.get()):
            arg = self.args.offset(i).load("ptr")
            with code.when(type_of(arg).eq(id(np.ndarray))):
                status = self.api(
                    "PyObject_GetBuffer", "i32", arg, view, code.constant(request, "i32")
                )
                is_open.set(status.eq(0))
            self.require(is_open.get())
        with code.when(is_open.get()):
            letter = member(view, Buffer.format, "ptr").load("i8")
            self.require(letter.eq(ord("d")) & rank_of(view).eq(len(shape)))
            with code.when(self.can_go_on.get()):
                for axis, length in enumerate(shape):
                    self.require(extent(view, self.zero + axis).eq(length))
            place.store(member(view, Buffer.buf, "ptr"))
        return view, is_open

    def new(self, shape: Shape, place: Value) -> Value:
        lengths = self.code.local("[2 x i64]")
        for axis, length in enumerate(shape):
            lengths.offset(axis).store(self.zero + length)
        self.leave_if_null(array := new_array(self.code, self.zero + len(shape), lengths))
        place.store(self.data(array))
        return array

    def boxed(self, place: Value) -> Value:
        self.leave_if_null(number := self.api("PyFloat_FromDouble", "ptr", place.load("double")))
        return number

    def packed(self, items: list[Value], kind: type) -> Value:
        name = "PyList" if kind is list else "PyTuple"
        self.leave_if_null(result := self.api(f"{name}_New", "ptr", len(items)))
        for i, item in enumerate(items):
            self.api(f"{name}_SetItem", "i32", result, i, item)
        return result
