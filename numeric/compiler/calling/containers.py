"""The shapes of results: nested formulas, and the labels and masks of the arrays given."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np
import sympy

from numeric.errors import NumericError

ARRAYS = (sympy.MatrixBase, sympy.NDimArray, np.ndarray)


def entries(expr: Any) -> list[sympy.Basic]:
    """The scalar formulas in nested tuples, lists, dicts and matrices."""
    if isinstance(expr, ARRAYS):
        expr = expr.tolist()
    if isinstance(expr, Mapping):
        expr = list(expr.values())
    if isinstance(expr, tuple | list | sympy.Tuple):
        return [entry for part in expr for entry in entries(part)]
    try:
        return [sympy.sympify(expr, strict=True)]
    except sympy.SympifyError:
        raise NumericError(
            f"{expr!r} is not a SymPy expression. (Strings are never evaluated.)"
        ) from None


def packing(expr: Any) -> type | tuple[int, ...] | None:
    """() for one formula, a matrix's shape, the type of a flat sequence, and None for all else."""
    if isinstance(expr, sympy.MatrixBase):
        return expr.shape
    if isinstance(expr, tuple | list):
        is_flat = all(packing(part) == () for part in expr)
        return (tuple if isinstance(expr, tuple) else list) if is_flat else None
    return None if isinstance(expr, (Mapping, *ARRAYS)) else ()


def mapped(change: Callable[[sympy.Basic], Any], expr: Any) -> Any:
    """The same nesting, with each SymPy object changed."""
    if isinstance(expr, Mapping):
        return {key: mapped(change, part) for key, part in expr.items()}
    if isinstance(expr, tuple | list | sympy.Tuple):
        parts = [mapped(change, part) for part in expr]
        return parts if isinstance(expr, list) else tuple(parts)
    if isinstance(expr, np.ndarray):
        return np.frompyfunc(lambda part: mapped(change, part), 1, 1)(expr)
    if isinstance(expr, sympy.MatrixBase | sympy.NDimArray):
        return expr.applyfunc(change)
    return change(expr) if isinstance(expr, sympy.Basic) else expr


def written(result: Any, out: Any) -> Any:
    """Copy a result to `out`: an array of its shape, or one for each of its parts."""
    if (
        isinstance(result, tuple | list)
        and isinstance(out, tuple | list)
        and len(out) == len(result)
    ):
        for part, place in zip(result, out):
            written(part, place)
    elif not isinstance(out, np.ndarray) or out.shape != np.shape(result):
        raise NumericError(f"out must be an array of the shape {np.shape(result)}.")
    elif not np.can_cast(kind := np.asarray(result).dtype, out.dtype):
        raise NumericError(f"out has the type {out.dtype}, which does not hold a {kind}.")
    elif result is not out:
        out[...] = result
    return out


def assembled(expr: Any, values: Iterator[Any]) -> Any:
    """Values for `entries(expr)`, nested as the formulas are."""
    if getattr(expr, "is_scalar", False):
        return next(values)
    if isinstance(expr, tuple | list):
        parts = [assembled(part, values) for part in expr]
        return parts if isinstance(expr, list) else tuple(parts)
    if isinstance(expr, ARRAYS):
        stacked = np.array([next(values) for _ in range(np.prod(expr.shape, dtype=int))])
        return stacked.reshape((*map(int, expr.shape), *stacked.shape[1:]))
    if isinstance(expr, Mapping):
        return {key: assembled(part, values) for key, part in expr.items()}
    return next(values)


def unlabelled(values: Sequence[Any]) -> tuple[list[np.ndarray], Callable[[np.ndarray], Any]]:
    """Plain arrays, and a function that gives a result the pandas labels or mask that they had."""
    pandas = sys.modules.get("pandas")
    kinds = (pandas.Series, pandas.DataFrame) if pandas else ()
    if labelled := [x for x in values if isinstance(x, kinds)]:
        kind, axes = type(labelled[0]), _common_axes(labelled)
        arrays = [_aligned(x, axes) if isinstance(x, kinds) else exact_array(x) for x in values]
        shape = tuple(map(len, axes))
        return arrays, lambda y: kind(y, *axes, copy=False) if y.shape == shape else y
    arrays = [exact_array(x) for x in values]
    if masks := [np.ma.getmaskarray(x) for x in values if hasattr(x, "mask")]:
        return arrays, lambda y: np.ma.array(
            y, mask=reduce(np.logical_or, masks, np.zeros(y.shape, bool))
        )
    return arrays, plain


def _common_axes(labelled: list[Any]) -> list[Any]:
    if len({x.ndim for x in labelled}) > 1:
        raise NumericError("Give Series or DataFrames, not both.")
    axes = []
    for first, *rest in zip(*(x.axes for x in labelled)):
        others = [axis for axis in rest if not axis.equals(first)]
        if others and not all(axis.is_unique for axis in (first, *others)):
            raise NumericError("The arguments' labels differ and repeat: align them first.")
        axes.append(reduce(lambda a, b: a.union(b), others, first))
    return axes


def _aligned(x: Any, axes: list[Any]) -> np.ndarray:
    """The values of a Series or DataFrame, with nan where it has none."""
    kinds = set(x.dtypes) if x.ndim > 1 else {x.dtype}
    is_aligned = all(own.equals(axis) for own, axis in zip(x.axes, axes))
    if is_aligned and len(kinds) == 1 and isinstance(kinds.pop(), np.dtype):
        return exact_array(x)
    # By way of objects, since pandas would round large integers that it puts beside floats.
    x = x.astype(object).reindex(**dict(zip(("index", "columns"), axes)))
    return exact_array(x.where(x.notna(), np.nan).to_numpy().tolist())


def plain(result: np.ndarray) -> Any:
    """An array as it is, and a single value as a Python number."""
    return result if result.ndim else result.item()


def exact_array(value: Any) -> np.ndarray:
    """An array that holds the values exactly: as objects if float64 and int64 cannot.

    Masked values become nan.
    """
    if isinstance(value, np.ma.MaskedArray) and value.mask.any():
        is_float = value.dtype.kind in "fc"
        value = (
            value.filled(np.nan)
            if is_float
            else np.ma.filled(value.astype(object), np.nan).tolist()
        )
    try:
        x = np.asarray(value)
    except ValueError:
        raise NumericError("The rows of an argument differ in length.") from None
    if x.dtype.kind not in "biufcO":
        raise NumericError(f"Arguments must be numbers, not {value!r:.60}.")
    is_rounded = isinstance(value, list | tuple) and x.dtype == float and (abs(x) >= 2**53).any()
    if is_rounded and (np.array(value, object) != x.astype(object))[x == x].any():
        return np.array(value, object)
    if x.dtype.kind == "u" and int(x.max(initial=0)) >= 2**63:
        return x.astype(object)
    return x
