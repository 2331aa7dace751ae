"""Calls from generated code to the documented C interfaces of CPython and NumPy."""

import ctypes
from functools import cache
from typing import Any, TypeVar

import numpy as np

from numeric.compiler.ir import Code, Value

_HAVE_VECTORCALL, _PY_TP_MEMBERS, _T_PYSSIZET, _READONLY = 1 << 11, 72, 19, 1
PYBUF_SIMPLE, PYBUF_C_CONTIGUOUS_WITH_FORMAT = 0, 0x38 | 0x04
PYBUF_STRIDES_WITH_FORMAT = 0x18 | 0x04
# `ob_type` is the last member of PyObject, and part of the stable ABI.
TYPE_OFFSET = object.__basicsize__ - ctypes.sizeof(ctypes.c_void_p)
# Places in NumPy's table of functions, which this version of its ABI fixes.
NUMPY_ABI, _GET_ABI_VERSION, _PYARRAY_NEW = 0x02000000, 0, 93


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


class _Member(ctypes.Structure):
    """PyMemberDef."""

    _fields_ = (
        ("name", ctypes.c_char_p),
        ("type", ctypes.c_int),
        ("offset", ctypes.c_ssize_t),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


class _Slot(ctypes.Structure):
    """PyType_Slot."""

    _fields_ = (("slot", ctypes.c_int), ("value", ctypes.c_void_p))


class _Spec(ctypes.Structure):
    """PyType_Spec."""

    _fields_ = (
        ("name", ctypes.c_char_p),
        *((name, ctypes.c_int) for name in ("basicsize", "itemsize", "flags")),
        ("slots", ctypes.POINTER(_Slot)),
    )


class Hook(ctypes.Structure):
    """What `with_vectorcall` adds to an object: a C function, and an address for its use."""

    _fields_ = (("vectorcall", ctypes.c_int64), ("table", ctypes.c_int64))


def _function(name: str, result: Any, *parameters: Any) -> Any:
    return ctypes.PYFUNCTYPE(result, *parameters)((name, ctypes.pythonapi))


class _Plain:
    """Has the layout of any class with a `__dict__` and no `__slots__`."""


HOOK_OFFSET = _Plain.__basicsize__
Class = TypeVar("Class", bound=type)


def with_vectorcall(base: Class) -> Class:
    """A subclass whose objects are called by their hook's C function, once they have one.

    Until then CPython uses `__call__`, as the vectorcall protocol (PEP 590) lays down.
    """
    assert base.__basicsize__ == HOOK_OFFSET
    members = (_Member * 2)(_Member(b"__vectorcalloffset__", _T_PYSSIZET, HOOK_OFFSET, _READONLY))
    slots = (_Slot * 2)(_Slot(_PY_TP_MEMBERS, ctypes.addressof(members)))
    name = f"{base.__module__}.{base.__name__}".encode()
    spec = _Spec(name, HOOK_OFFSET + ctypes.sizeof(Hook), 0, _HAVE_VECTORCALL, slots)
    make = _function(
        "PyType_FromSpecWithBases", ctypes.py_object, ctypes.c_void_p, ctypes.py_object
    )
    subclass = make(ctypes.addressof(spec), base)
    subclass.__doc__ = base.__doc__
    return subclass


def hook(owner: object) -> Hook:
    """The hook of an object whose class is `with_vectorcall`. It is valid while the object is."""
    return Hook.from_address(id(owner) + HOOK_OFFSET)


def call_api(code: Code, name: str, result: str, *args: Value | int | None) -> Value:
    """Call a function of CPython."""
    address = ctypes.cast(ctypes.pythonapi[name], ctypes.c_void_p).value
    return code.call(address or 0, result, *args)


@cache
def numpy_api() -> Any:
    """NumPy's table of C functions, found as its own `import_array` finds it.

    It is None under another ABI, and calls then go through Python.
    """
    try:
        capsule = np._core._multiarray_umath._ARRAY_API  # type: ignore[attr-defined]
    except AttributeError:
        return None
    pointer = _function(
        "PyCapsule_GetPointer", ctypes.POINTER(ctypes.c_void_p), ctypes.py_object, ctypes.c_char_p
    )
    table = pointer(capsule, None)
    return (
        table if ctypes.PYFUNCTYPE(ctypes.c_uint)(table[_GET_ABI_VERSION])() == NUMPY_ABI else None
    )


def new_array(code: Code, rank: Value, shape: Value) -> Value:
    """PyArray_New, for a C-ordered array of doubles."""
    kind, zero = code.constant(np.dtype(float).num, "i32"), code.constant(0, "i32")
    array_type = code.constant(id(np.ndarray), "ptr")
    args = (array_type, rank.cast("trunc", "i32"), shape, kind, None, None, zero, zero, None)
    return code.call(numpy_api()[_PYARRAY_NEW], "ptr", *args)
