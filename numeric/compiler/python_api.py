"""Calls from generated code to the documented C interfaces of CPython and NumPy."""

import ctypes
from typing import Any

import numpy as np

from numeric.compiler.ir import Code, Value

METH_FASTCALL_WITH_KEYWORDS = 0x80 | 0x02
PYBUF_SIMPLE, PYBUF_C_CONTIGUOUS_WITH_FORMAT = 0, 0x38 | 0x04
# `ob_type` is the last member of PyObject, and part of the stable ABI.
TYPE_OFFSET = object.__basicsize__ - ctypes.sizeof(ctypes.c_void_p)
_PYARRAY_NEW = 93  # its place in NumPy's table of functions, which the ABI fixes


class Buffer(ctypes.Structure):
    """Py_buffer."""

    _fields_ = (
        *((name, ctypes.c_void_p) for name in ("buf", "obj", "len", "itemsize")),
        *((name, ctypes.c_int) for name in ("readonly", "ndim")),
        *(
            (name, ctypes.c_void_p)
            for name in ("format", "shape", "strides", "suboffsets", "internal")
        ),
    )


class Method(ctypes.Structure):
    """PyMethodDef."""

    _fields_ = (
        ("name", ctypes.c_char_p),
        ("code", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


def _function(name: str, result: Any, *parameters: Any) -> Any:
    return ctypes.PYFUNCTYPE(result, *parameters)((name, ctypes.pythonapi))


def builtin(method: Method, owner: object) -> Any:
    """The method, bound to an object. The definition must outlive it."""
    new = _function(
        "PyCFunction_NewEx", ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p
    )
    return new(ctypes.addressof(method), owner, None)


def call_api(code: Code, name: str, result: str, *args: Value | int | None) -> Value:
    """Call a function of CPython."""
    address = ctypes.cast(ctypes.pythonapi[name], ctypes.c_void_p).value
    return code.call(address or 0, result, *args)


def new_array(code: Code, rank: Value, shape: Value) -> Value:
    """PyArray_New, for a C-ordered array of doubles."""
    pointer = _function(
        "PyCapsule_GetPointer", ctypes.POINTER(ctypes.c_void_p), ctypes.py_object, ctypes.c_char_p
    )
    table = pointer(np._core._multiarray_umath._ARRAY_API, None)  # type: ignore[attr-defined]
    kind, zero = code.constant(np.dtype(float).num, "i32"), code.constant(0, "i32")
    array_type = code.constant(id(np.ndarray), "ptr")
    args = (array_type, rank.cast("trunc", "i32"), shape, kind, None, None, zero, zero, None)
    return code.call(table[_PYARRAY_NEW], "ptr", *args)
