"""Matrix formulas on the arrays of a call. Stacks of matrices run along the first axes."""

import ctypes
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import sympy

from numeric.compiler.calling.containers import exact_array
from numeric.compiler.calling.python_api import hook, numpy_api
from numeric.compiler.engine import effort_for
from numeric.compiler.jit import COMPILING, Library
from numeric.compiler.matrices.algebra import shape_of
from numeric.compiler.matrices.arb import by_arb
from numeric.compiler.matrices.entry import MatrixCall, Shape, kernel
from numeric.compiler.reference import Stopwatch
from numeric.compiler.symbolic.expressions import subexpressions
from numeric.errors import NumericError

# The C entry keeps the GIL, so it takes only arguments of up to so many entries.
MAX_ENTRIES_FOR_ENTRY = 2**16
_KERNEL = ctypes.c_bool, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int64
_CAUSE = "some matrices are complex, nearly singular or very large, or some entries cancel."


class MatrixFormulas:
    """A formula, or a list or tuple of them, that is matrix algebra in some symbols."""

    def __init__(self, expr: Any, symbols: Sequence[Any]) -> None:
        self._kind = type(expr) if isinstance(expr, list | tuple) else None
        self._exprs, self._symbols = list(expr) if self._kind else [expr], symbols
        # Determinants, inverses and powers are far too long to write out.
        self._swells = any(
            isinstance(x, sympy.Determinant | sympy.MatPow) for x in subexpressions(self._exprs)
        )
        self._kernels: dict[tuple[Shape, ...], Library] = {}
        self._tables: list[np.ndarray] = []
        self._entries: dict[tuple[Shape, ...], Library] = {}

    def __call__(self, args: Sequence[Any], owner: object) -> Any:
        """The result, or None if the formulas are better written out entry by entry.

        Later calls of the owner that are like this one may go by a C entry.
        """
        if any(hasattr(arg, "mask") for arg in args):
            return None
        values = [*map(exact_array, args)]
        lengths: dict[Any, int] = {}
        given = {x: _as_matrix(value, x, lengths) for x, value in zip(self._symbols, values)}
        try:
            stack = np.broadcast_shapes(*(x.shape[:-2] for x in given.values()))
        except ValueError:
            raise NumericError("The stacks of matrices do not broadcast.") from None
        if (results := self._results(given, lengths, stack)) is None:
            return None
        is_flat = any(x.is_Matrix and y.ndim == 1 for x, y in zip(self._symbols, values))
        parts = [
            y[..., 0, 0] if not x.is_Matrix else flat_if_vector(y) if is_flat else y
            for x, y in zip(self._exprs, results)
        ]
        if not stack:
            self._lend_entry(owner, given, tuple(x.shape for x in values), parts)
        parts = [y if y.ndim else y.item() for y in parts]
        return self._kind(parts) if self._kind else parts[0]

    def _results(self, given: dict, lengths: dict, stack: Shape) -> list[np.ndarray] | None:
        kinds = {x.dtype.kind for x in given.values()}
        is_complex = "c" in kinds or any(np.iscomplexobj(v) for v in _objects(given))
        dtype, size = complex if is_complex else float, math.prod(stack)
        results = [np.empty(stack + shape_of(x, lengths), dtype) for x in self._exprs]
        is_settled = np.zeros(stack, bool)
        if not all(x.shape[-1] * x.shape[-2] for x in given.values()):
            return None
        if all(map(_is_float64, given.values())):
            if self._by_machine(given, lengths, results, is_settled):
                return results
        elif not self._swells and size > 1:
            return None
        if not self._swells and any(
            x.dtype != object and np.isinf(x).any() for x in given.values()
        ):
            return None
        spread = {x: np.broadcast_to(y, stack + y.shape[-2:]) for x, y in given.items()}
        stopwatch = Stopwatch()
        stopwatch.start()
        for at in map(tuple, np.argwhere(~is_settled)):
            point = {x: _finite_or_nan(y[at]) for x, y in spread.items()}
            for result, value in zip(results, by_arb(self._exprs, point, lengths, dtype)):
                result[at] = value
            stopwatch.check(_CAUSE)
        return results

    def _by_machine(self, given: dict, lengths: dict, results: list, flags: np.ndarray) -> bool:
        shapes = {x: y.shape[-2:] for x, y in given.items()}
        if (key := tuple(shapes.values())) not in self._kernels:
            with COMPILING:
                code = kernel(self._exprs, shapes, lengths, self._tables)
                self._kernels.setdefault(key, code.compile(effort_for(code)))
        arrays = [
            np.ascontiguousarray(
                y if y.ndim == 2 else np.broadcast_to(y, flags.shape + y.shape[-2:]), float
            )
            for y in given.values()
        ] + results
        addresses = np.array([y.ctypes.data for y in arrays], np.uint64)
        strides = np.array([8 * math.prod(y.shape[-2:]) * (y.ndim > 2) for y in arrays], np.int64)
        run = self._kernels[key].function("main", *_KERNEL)
        return run(addresses.ctypes.data, strides.ctypes.data, flags.ctypes.data, flags.size)

    def _lend_entry(self, owner: object, given: dict, shapes: tuple, results: list) -> None:
        library = self._kernels.get(tuple(y.shape for y in given.values()))
        if not (library and numpy_api()) or sum(map(math.prod, shapes)) > MAX_ENTRIES_FOR_ENTRY:
            return
        with COMPILING:
            if shapes not in self._entries:
                call, wanted = MatrixCall(tuple(range(len(shapes)))), [y.shape for y in results]
                code = call.emit(library.address("main"), shapes, wanted, self._kind)
                self._entries[shapes] = code.compile(effort=1)
        hook(owner).vectorcall = self._entries[shapes].address("main")


def _objects(given: dict) -> list[Any]:
    return [v for x in given.values() if x.dtype == object for v in x.flat]


def _is_float64(x: np.ndarray) -> bool:
    """Whether doubles hold an array exactly."""
    if x.dtype.kind in "iu":
        return bool((abs(x.astype(float)) < 2**53).all())
    return x.dtype.kind in "bf" and x.itemsize <= 8


def _finite_or_nan(x: np.ndarray) -> np.ndarray:
    if x.dtype.kind not in "fc":
        return x.astype(object)
    return np.where(np.isinf(x), math.nan, x)


def _as_matrix(value: np.ndarray, symbol: Any, lengths: dict) -> np.ndarray:
    """A value checked against its symbol's shape. `lengths` keeps those of symbolic dimensions."""
    if not symbol.is_Matrix:
        return value[..., None, None]
    rows, columns = symbol.shape
    if value.ndim < 2:
        value = value.reshape((-1, 1) if columns == 1 else (1, -1))
    for wanted, found in zip(symbol.shape, value.shape[-2:]):
        if found != (int(wanted) if wanted.is_Integer else lengths.setdefault(wanted, found)):
            raise NumericError(
                f"{symbol.name} is {rows} by {columns}, not of the shape {value.shape}."
            )
    return value


def flat_if_vector(result: np.ndarray) -> np.ndarray:
    """The result of a call that had a vector with one axis, which as in NumPy has one too."""
    if result.shape[-1] == 1:
        return result[..., 0]
    return result[..., 0, :] if result.shape[-2] == 1 else result
