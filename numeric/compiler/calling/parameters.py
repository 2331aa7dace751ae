"""The arguments of a function: their names, their nesting, and the values given for them."""

import keyword
import re
from collections.abc import Iterator, Sequence
from inspect import Parameter, Signature
from typing import Any, NamedTuple

import numpy as np
import sympy
from sympy.concrete.expr_with_limits import ExprWithLimits
from sympy.core.function import AppliedUndef

from numeric.compiler.calling import containers
from numeric.compiler.symbolic.definitions import DEFINITIONS
from numeric.compiler.symbolic.expressions import subexpressions, transformed
from numeric.errors import NumericError


class _Shape(NamedTuple):
    """The size of a matrix or array argument."""

    name: str
    axes: tuple[Any, ...]


class Parameters:
    """`names` has one name for each number or data set."""

    def __init__(self, args: Any) -> None:
        if isinstance(args, set | frozenset):
            raise NumericError("The arguments need an order: give a list, not a set.")
        if isinstance(args, str):
            args = args.replace(",", " ").split()
        self.names: list[str] = []
        self._arrays: dict[sympy.Basic, np.ndarray] = {}
        self.bases: set[str] = set()
        self._renamed: dict[sympy.Basic, sympy.Basic] = {}
        self.given = given = list(args) if np.iterable(args) and not _is_one(args) else [args]
        self.matrices = [i for i, arg in enumerate(given) if isinstance(arg, sympy.MatrixSymbol)]
        self._sizes = [self._declare(arg) for arg in given]
        self.is_flat = all(size is None for size in self._sizes)
        # For each argument, None if it is one value, its length if it is a flat list, or else 0.
        self.lengths = tuple(
            None
            if size is None
            else len(size)
            if isinstance(size, list) and set(map(type, size)) == {type(None)}
            else 0
            for size in self._sizes
        )
        labels: list[str] = []
        for arg in given:
            label = re.sub(
                r"\W+", "_", str(getattr(arg, "name", arg if isinstance(arg, str) else "values"))
            ).strip("_")
            label = label if label.isidentifier() else f"_{label}"
            while label in labels or keyword.iskeyword(label):
                label += "_"
            labels.append(label)
        self.signature = Signature(
            [Parameter(label, Parameter.POSITIONAL_OR_KEYWORD) for label in labels]
        )
        self._spellings = {
            str(arg): label
            for arg, label in zip(given, labels)
            if isinstance(arg, str | sympy.Symbol)
        }

    def _declare(self, arg: Any) -> Any:
        """Add an argument's names. Its size is None for a number, else its shape or its parts'."""
        if isinstance(arg, sympy.MatrixSymbol) or type(arg).__name__ == "ArraySymbol":
            if all(n.is_Integer for n in arg.shape):
                entries = sympy.symarray(f"({arg.name})", tuple(map(int, arg.shape)))
                self.names += [x.name for x in entries.flat]
                self._arrays[arg] = entries
            return _Shape(str(arg.name), tuple(arg.shape))
        if np.iterable(arg) and not _is_one(arg):
            return [self._declare(part) for part in arg]
        if not isinstance(arg, str | sympy.Expr) or getattr(arg, "is_number", False):
            raise NumericError(f"{arg!r} cannot be an argument: use a symbol.")
        if isinstance(arg, str) or type(arg) is sympy.Symbol or isinstance(arg, sympy.IndexedBase):
            name = arg if isinstance(arg, str) else arg.name
            if isinstance(arg, sympy.IndexedBase):
                self.bases.add(name)
        else:
            name = f"({len(self.names)})"
            self._renamed[arg] = sympy.Symbol(name)
        if name in self.names:
            raise NumericError(f"{name} is given twice among the arguments.")
        self.names.append(name)
        return None

    def explicit(self, expr: Any) -> Any:
        """Formulas in symbols of these names, with matrices and definitions written out."""
        nodes = subexpressions(containers.entries(expr), opaque=sympy.MatrixSymbol)
        # Symbols match by name, but a Dummy must match nothing but itself.
        renamed = {
            x: sympy.Symbol(f"({x.name} {x.dummy_index})")
            for x in nodes
            if isinstance(x, sympy.Dummy)
        }
        renamed |= self._renamed
        for x, entries in self._arrays.items():
            kind = (
                sympy.ImmutableMatrix
                if isinstance(x, sympy.MatrixSymbol)
                else sympy.ImmutableDenseNDimArray
            )
            renamed[x] = kind(entries.tolist())
        if unsized := [x for x in nodes if isinstance(x, sympy.MatrixSymbol) and x not in renamed]:
            raise NumericError(f"{unsized[0]} must be an argument whose shape is given in numbers.")
        if any(not isinstance(x, sympy.Symbol) for x in self._renamed):
            expr = containers.mapped(lambda x: transformed(x, self._differentiated), expr)
        if renamed or any(map(_needs_writing_out, nodes)):
            expr = containers.mapped(lambda x: _written_out(x, renamed), expr)
        return expr

    def _differentiated(self, x: Any) -> Any:
        """An argument such as q(t) is one number, so nothing may vary t around it."""
        if x in self._renamed or not isinstance(x, sympy.Derivative | ExprWithLimits | sympy.Limit):
            return None
        if isinstance(x, sympy.Derivative) and not isinstance(x.expr, AppliedUndef):
            x = sympy.diff(x.expr, *x.variable_count)
        for part in subexpressions([x]):
            if part not in self._renamed and (varied := _varied(part)):
                for y in subexpressions([part.args[0]]):
                    if y in self._renamed and not y.is_Atom and y.free_symbols & varied:
                        raise NumericError(
                            f"The formula has {part}, which one value of {y} does not determine."
                            " Make it an argument too."
                        )
        return x

    def bound(self, args: Sequence[Any], keywords: dict[str, Any]) -> Sequence[Any]:
        """The arguments in order. A call that does not fit the signature raises TypeError."""
        if keywords or len(args) != len(self._sizes):
            keywords = {self._spellings.get(name, name): x for name, x in keywords.items()}
            return self.signature.bind(*args, **keywords).args
        return args

    def values(self, args: Sequence[Any]) -> Sequence[Any]:
        """One value for each name."""
        return args if self.is_flat else list(_unpacked(args, self._sizes))


def _varied(x: Any) -> set[sympy.Basic]:
    if isinstance(x, sympy.Limit):
        return {x.args[1]}
    return set(x.variables) if isinstance(x, sympy.Derivative | ExprWithLimits) else set()


def _needs_writing_out(x: Any) -> bool:
    is_defined = type(x).__name__ in DEFINITIONS and not isinstance(x, AppliedUndef)
    return is_defined or isinstance(x, sympy.MatrixExpr | sympy.Trace | sympy.Determinant)


def _written_out(expr: Any, renamed: dict[Any, Any]) -> Any:
    def rule(x: Any) -> Any:
        if isinstance(x, sympy.Trace | sympy.Determinant):
            return x.doit()
        if isinstance(x, sympy.MatrixExpr | sympy.MatrixBase):
            return None if isinstance(x, sympy.MatrixBase) else x.as_explicit()
        return DEFINITIONS[type(x).__name__](*x.args) if _needs_writing_out(x) else None

    elements = {
        x: renamed[x.name][tuple(x.indices)]
        for x in subexpressions([expr])
        if type(x).__name__ == "ArrayElement" and x.name in renamed
    }
    return transformed(expr, rule, replacing=renamed | elements)


def _is_one(arg: Any) -> bool:
    return isinstance(arg, str) or (
        isinstance(arg, sympy.Expr) and not isinstance(arg, sympy.MatrixBase)
    )


def _entries(value: np.ndarray, shape: _Shape) -> Iterator[Any]:
    """The entries of a matrix, or of a stack of them along the first axes."""
    name, axes = shape
    if value.ndim < len(axes) and 1 in axes and value.size == np.prod(axes):
        value = value.reshape(axes)
    if value.shape[value.ndim - len(axes) :] != axes:
        raise NumericError(f"{name} has the shape {axes}, but its value has {value.shape}.")
    return (value[(..., *at)] for at in np.ndindex(*map(int, axes)))


def _unpacked(value: Any, sizes: Any) -> Iterator[Any]:
    if sizes is None:
        yield value
        return
    if isinstance(sizes, _Shape):
        yield from _entries(containers.exact_array(value), sizes)
        return
    parts = list(value) if np.iterable(value) else [value]
    if len(parts) != len(sizes):
        raise NumericError(f"Expected {len(sizes)} values in an argument, but got {len(parts)}.")
    for part, size in zip(parts, sizes):
        yield from _unpacked(part, size)
