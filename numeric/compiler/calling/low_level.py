"""A formula as a C function of doubles, for SciPy's integrators and for numba."""

import ctypes
import math
from collections.abc import Callable
from typing import Any

from numeric.compiler.driver import SCALAR, Table, member, refiner
from numeric.compiler.engine import Engine
from numeric.compiler.ir import Code, Value
from numeric.compiler.jit import COMPILING, host

_DOUBLES = ctypes.POINTER(ctypes.c_double)


def c_function(
    engine: Engine | None, arity: int, in_python: Callable[..., float], is_packed: bool
) -> Any:
    """double f(double, ...), or if packed, double f(int n, double *values).

    Where machine code does not settle the value, it calls the Python function.
    """
    callback = ctypes.CFUNCTYPE(ctypes.c_double, _DOUBLES)(lambda at: in_python(*at[:arity]))
    code = Code(host(), "double", *(("i32", "ptr") if is_packed else ["double"] * arity))
    values = code.local(f"[{arity + 1} x double]")
    if is_packed:
        with code.when(code.parameters[0].ne(arity)):
            code.leave(code.constant(math.nan))
    for i in range(arity):
        given = code.parameters[1].offset(i).load("double") if is_packed else code.parameters[i]
        values.offset(i).store(given)
    with COMPILING:
        if engine:
            engine.scalar_kernel()
            _return_if_settled(code.constant(ctypes.addressof(engine.table), "ptr"), values, arity)
        code.leave(code.call(ctypes.cast(callback, ctypes.c_void_p).value or 0, "double", values))
        types = (ctypes.c_int, _DOUBLES) if is_packed else [ctypes.c_double] * arity
        function = code.close().compile().function("main", ctypes.c_double, *types)
    function.keeps = engine, callback
    return function


def _return_if_settled(table: Value, values: Value, arity: int) -> None:
    code, result = table.code, values.offset(arity)
    columns, kinds = code.local(f"[{arity + 1} x ptr]"), code.local(f"[{arity + 1} x i8]")
    for i in range(arity + 1):
        columns.offset(i).store(values.offset(i))
        kinds.offset(i, "i8").store(code.constant(SCALAR, "i8"))
    result.store(code.constant(math.nan))  # in case the kernel is interrupted
    kernel, word = member(table, Table.scalar_kernel, "ptr"), code.local("i64")
    with code.when(~code.call(kernel, "i1", columns, None, 0, 1, word)):
        code.leave(result.load("double"))
    word.store(code.constant(0, "i64"))
    with code.when(
        code.call(refiner().address("main"), "i64", table, columns, kinds, word, 1).eq(0)
    ):
        code.leave(result.load("double"))
