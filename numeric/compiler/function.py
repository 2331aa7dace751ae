"""`lambdify`: from SymPy formulas to a function of numbers and arrays."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from itertools import islice
from typing import Any

import mpmath
import numpy as np
import sympy

from numeric.compiler import containers
from numeric.compiler.driver import UNSETTLED
from numeric.compiler.engine import Engine
from numeric.compiler.entry import MATRIX, SINGLE, TUPLE
from numeric.compiler.graph import Node, node
from numeric.compiler.kernel import Program
from numeric.compiler.lower import Unsupported, lower
from numeric.compiler.parameters import Parameters
from numeric.errors import NumericError
from numeric.exact import Evaluator

MOST_NODES_IN_DOCSTRING = 100
_SEARCHED_AT_ONCE = 2**16


def lambdify(
    args: Any,
    expr: Any,
    modules: Any = None,
    *,
    digits: int | None = None,
    absolute: float = 0.0,
    cse: Any = None,
    dummify: Any = None,
    docstring_limit: Any = None,
) -> Callable[..., Any]:
    """A function that gives `expr` to within 1e-12, relative, for numbers or arrays as `args`.

    It is called like the result of `sympy.lambdify`. With `digits`, it gives mpmath numbers that
    have so many correct digits. With `absolute`, an error that small is accepted too, which saves
    time where values cancel to nearly zero. SymPy's own options are accepted and are not needed;
    only `modules="mpmath"` has an effect, that of `digits=mpmath.mp.dps`.
    """
    if digits is None and modules in ("mpmath", ["mpmath"], mpmath):
        digits = mpmath.mp.dps
    if digits is not None and not (isinstance(digits, int) and digits > 0):
        raise NumericError(f"digits must be a positive whole number, not {digits!r}.")
    if not 0 <= absolute < math.inf:
        raise NumericError(f"absolute must be zero or a positive number, not {absolute!r}.")
    try:
        formulas = Formulas(args, expr, digits, absolute)
    except RecursionError:
        raise NumericError("The formula is nested too deeply.") from None
    # A partial object adds attributes to a C function without adding a Python frame to its calls.
    function: Any = partial(formulas.fastest_entry())
    function.__name__ = function.__qualname__ = "lambdified"
    function.__signature__, function.__doc__ = formulas.parameters.signature, formulas.describe()
    return function


class Formulas:
    """Takes any call: by machine code where it can, by the reference evaluator for the rest."""

    def __init__(self, args: Any, expr: Any, digits: int | None, absolute: float) -> None:
        self._recipe = args, expr, digits, absolute
        self.parameters, self.digits = Parameters(args), digits
        self.expr = containers.mapped(self._explicit, expr)
        self.entries = containers.entries(self.expr)
        self._references: dict[int, Evaluator] = {}
        inputs = [node("input", value=name) for name in self.parameters.names]
        graphs = [None if digits else _graph(entry, inputs) for entry in self.entries]
        self._compiled = [i for i, graph in enumerate(graphs) if graph]
        others = [i for i, graph in enumerate(graphs) if not graph]
        for i in others:
            self._reference(i)
        self._is_complex = any(self.entries[i].has(sympy.I) for i in others)
        self._data = {x.base.name for i in others for x in self.entries[i].atoms(sympy.Indexed)}
        self._packing = None if others else self._native_packing()
        if self._compiled:
            program = Program(inputs, list(filter(None, graphs)), absolute)
            shape = self.expr.shape if self._packing == MATRIX else ()
            self.engine = Engine(program, self, self._packing or SINGLE, shape)

    def __reduce__(self) -> tuple[Any, ...]:
        return Formulas, self._recipe

    def __repr__(self) -> str:
        return f"lambdified{self.parameters.signature}"

    def _explicit(self, expr: Any) -> Any:
        if self.parameters.renamed:
            expr = expr.xreplace(self.parameters.renamed)
        return expr.as_explicit() if isinstance(expr, sympy.MatrixExpr) else expr

    def _native_packing(self) -> int | None:
        if not (self.entries and self.parameters.is_flat and not any(self._is_truth)):
            return None
        if isinstance(self.expr, sympy.MatrixBase):
            return MATRIX
        if isinstance(self.expr, tuple):
            return (
                TUPLE
                if len(self.expr) == len(self.entries) and all(map(_is_scalar, self.expr))
                else None
            )
        return SINGLE if _is_scalar(self.expr) else None

    @cached_property
    def _is_truth(self) -> list[bool]:
        return [not isinstance(entry, sympy.Expr) for entry in self.entries]

    def fastest_entry(self) -> Callable[..., Any]:
        """The C entry if it can return such results, else this object."""
        return self if self._packing is None else self.engine.entry

    def describe(self) -> str:
        """The function's docstring."""
        nodes = sympy.preorder_traversal(sympy.Tuple(*self.entries))
        is_long = next(islice(nodes, MOST_NODES_IN_DOCSTRING, None), None) is not None
        formula = "a long formula" if is_long else sympy.sstr(self._recipe[1], order="none")
        accuracy = f"to {self.digits} digits" if self.digits else "to within 1e-12, relative"
        return f"{self!r}\n\nComputes, {accuracy}:\n\n    {formula}"

    def __call__(self, /, *args: Any, **keywords: Any) -> Any:
        values = self.parameters.values(args, keywords)
        if self._data:
            values = [
                _boxed(x) if name in self._data else x
                for name, x in zip(self.parameters.names, values)
            ]
        arrays, label = containers.unlabelled(values)
        try:
            shape = np.broadcast_shapes(*{x.shape for x in arrays})
        except ValueError:
            shapes = ", ".join(str(x.shape) for x in arrays)
            raise NumericError(f"Arguments of the shapes {shapes} do not broadcast.") from None
        is_complex = self._is_complex or any(map(_is_complex, arrays))
        kind = object if self.digits else complex if is_complex else float
        results = np.empty((len(self.entries), math.prod(shape)), kind)
        if results.size:
            self._fill(results, arrays, shape)
        if isinstance(self.expr, containers.ARRAYS) and not any(self._is_truth):
            return label(results.reshape((*map(int, self.expr.shape), *shape)))
        rows = (row == 1 if is_truth else row for row, is_truth in zip(results, self._is_truth))
        return containers.assembled(self.expr, (label(row.reshape(shape)) for row in rows))

    def _fill(
        self, results: np.ndarray, arrays: Sequence[np.ndarray], shape: tuple[int, ...]
    ) -> None:
        fits = results.dtype == float and all(
            x.dtype.kind in "biuf" and x.itemsize <= 8 for x in arrays
        )
        compiled = self._compiled if fits else []
        is_unsettled = compiled and self.engine.run(arrays, [results[i] for i in compiled])
        if len(compiled) == len(results) and not is_unsettled:
            return
        columns = [np.broadcast_to(x, shape).flat for x in arrays]
        for i, row in enumerate(results):
            for start in range(0, row.size, _SEARCHED_AT_ONCE):
                part = row[start : start + _SEARCHED_AT_ONCE]
                wanted = part.view(np.int64) == UNSETTLED if i in compiled else np.ones(part.size)
                places = np.flatnonzero(wanted)
                points = [column[start + places].tolist() for column in columns]
                part[places] = self._exactly(i, list(zip(*points)) or [()] * len(places), row.dtype)

    def _exactly(self, i: int, points: list[tuple[Any, ...]], kind: np.dtype) -> list[Any]:
        """An entry by the reference evaluator, which sees a point that repeats only once."""
        if not points:
            return []
        reference = self._reference(i)

        def value(point: tuple[Any, ...]) -> Any:
            if kind == np.float64:
                return reference.double(*point)
            exact = reference.value(*point, digits=self.digits or 17)
            return exact.mpmath() if self.digits else complex(exact)

        if self._data:
            return list(map(value, points))
        known = {point: value(point) for point in set(points)}
        return [known[point] for point in points]

    def _reference(self, i: int) -> Evaluator:
        if i not in self._references:
            self._references[i] = Evaluator(self.entries[i], self.parameters.names)
        return self._references[i]


def _graph(entry: sympy.Basic, inputs: list[Node]) -> Node | None:
    """The graph of a formula, or None where the reference evaluator must do it or explain why not."""
    try:
        (root,) = lower([entry])
    except Unsupported:
        return None
    return root if root.free.issubset(inputs) else None


def _is_scalar(expr: Any) -> bool:
    return not isinstance(expr, (tuple, list, dict, *containers.ARRAYS))


def _is_complex(x: np.ndarray) -> bool:
    if x.dtype != object:
        return x.dtype.kind == "c"
    return any(
        isinstance(v, complex | mpmath.mpc) or (isinstance(v, sympy.Basic) and v.has(sympy.I))
        for v in x.flat
    )


def _boxed(data: Any) -> np.ndarray:
    """Indexed data as a single element, so that it does not broadcast."""
    box = np.empty((), object)
    box[()] = data if isinstance(data, dict) else np.asarray(data)
    return box
