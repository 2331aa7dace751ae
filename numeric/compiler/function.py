"""`lambdify`: from SymPy formulas to a function of numbers and arrays."""

import cmath
import math
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from itertools import chain, islice
from typing import Any

import mpmath
import numpy as np
import sympy

from numeric.compiler.calling import containers
from numeric.compiler.calling.low_level import c_function
from numeric.compiler.calling.parameters import Parameters
from numeric.compiler.calling.python_api import with_vectorcall
from numeric.compiler.calling.python_functions import Namespace
from numeric.compiler.formulas import Accuracy, Formulas
from numeric.compiler.matrices.algebra import is_matrix_algebra
from numeric.compiler.matrices.formulas import MatrixFormulas, flat_if_vector
from numeric.compiler.symbolic.lower import Unsupported, lower
from numeric.errors import NumericError

MAX_NODES_IN_DOCSTRING = 100


def lambdify(
    args: Any,
    expr: Any,
    modules: Any = None,
    printer: Any = None,
    use_imps: Any = True,
    dummify: Any = False,
    cse: Any = False,
    docstring_limit: Any = None,
    *,
    digits: int | None = None,
    absolute: float = 0.0,
    bounds: bool = False,
) -> Callable[..., Any]:
    """A function that gives `expr` to within 1e-12, relative, for numbers or arrays as `args`.

    It is called like the result of `sympy.lambdify`. With `digits`, it gives mpmath numbers that
    have so many correct digits. With `absolute`, an error that small is accepted too, which saves
    time where values cancel to nearly zero. With `bounds`, it gives a pair: values as accurate as
    float64 makes them, and a bound on the error of each. In `modules`, "mpmath" means
    `digits=mpmath.mp.dps`, "cmath" asks for complex results, and a dict gives constants and Python
    functions. SymPy's other options are accepted and are not needed.
    """
    if digits is None and modules in ("mpmath", ["mpmath"], mpmath):
        digits = mpmath.mp.dps
    if digits is not None and not (isinstance(digits, int) and digits > 0):
        raise NumericError(f"digits must be a positive whole number, not {digits!r}.")
    if not 0 <= absolute < math.inf:
        raise NumericError(f"absolute must be zero or a positive number, not {absolute!r}.")
    if bounds and digits:
        raise NumericError("Give `digits` or `bounds`, not both.")
    accuracy = Accuracy(digits, absolute, bounds, modules in ("cmath", ["cmath"], cmath))
    try:
        return Function(args, expr, accuracy, Namespace(modules, use_imps))
    except RecursionError:
        raise NumericError("The formula is nested too deeply.") from None


class _Entrywise:
    """Formulas as a list of scalar ones, with their matrices written out."""

    def __init__(
        self, parameters: Parameters, expr: Any, accuracy: Accuracy, namespace: Namespace
    ) -> None:
        expr, calls = namespace.applied(parameters.explicit(expr), parameters.names)
        names = [*parameters.names, *(call.name for call in calls)]
        self._calls = [
            (
                call.function,
                Formulas(names[: i - len(calls)], call.args, tuple, Accuracy(accuracy.digits)),
            )
            for i, call in enumerate(calls)
        ]
        entries = containers.entries(expr)
        self._is_truth = [_is_truth(entry) for entry in entries]
        self._expr = expr
        if accuracy.bounds:
            self._expr, self._is_truth = (expr, expr), self._is_truth + [False] * len(entries)
        packing = None if any(self._is_truth) or accuracy.bounds else containers.packing(expr)
        self._needs_assembly = packing is None
        self.is_direct = not (self._needs_assembly or calls)
        packing = tuple if packing is None else packing
        self.formulas = Formulas(names, entries, packing, accuracy, parameters.bases)

    def __call__(self, values: Any, out: Any) -> Any:
        for function, arguments in self._calls:
            values = [*values, function(*arguments(*values))]
        if not self._needs_assembly:
            return (
                self.formulas(*values) if out is None else self.formulas.__call__(*values, out=out)
            )
        results = self.formulas(*values)
        if any(self._is_truth):
            results = [y == 1 if is_truth else y for y, is_truth in zip(results, self._is_truth)]
        return containers.assembled(self._expr, iter(results))


@with_vectorcall
class Function:
    """What `lambdify` returns: formulas with named arguments, and results nested as they are."""

    def __init__(self, args: Any, expr: Any, accuracy: Accuracy, namespace: Namespace) -> None:
        self._parameters = parameters = Parameters(args)
        self._recipe = parameters.given, expr, accuracy, namespace
        self._matrices = self._matrix_formulas(expr, accuracy) if parameters.matrices else None
        if not self._matrices:
            _ = self._entrywise  # so that a formula that means nothing is refused now
        self.__name__ = self.__qualname__ = "lambdified"
        self.__signature__ = parameters.signature
        promise = f"to {accuracy.digits} digits" if accuracy.digits else "to within 1e-12, relative"
        promise = "with error bounds" if accuracy.bounds else promise
        self.__doc__ = f"Computes, {promise}:\n\n    {_description(expr)}"

    def _matrix_formulas(self, expr: Any, accuracy: Accuracy) -> MatrixFormulas | None:
        symbols, namespace = self._recipe[0], self._recipe[3]

        def is_compiled(function: sympy.Expr) -> bool:
            with suppress(Unsupported):
                return namespace.applied(function, ())[0] == function and bool(lower([function]))
            return False

        parts = expr if isinstance(expr, list | tuple) else [expr]
        is_plain = not (accuracy.digits or accuracy.bounds or accuracy.is_complex)
        are_symbols = all(isinstance(x, sympy.Symbol | sympy.MatrixSymbol) for x in symbols)
        if is_plain and are_symbols and is_matrix_algebra(parts, symbols, is_compiled):
            return MatrixFormulas(expr, symbols)
        return None

    @cached_property
    def _entrywise(self) -> _Entrywise:
        return _Entrywise(self._parameters, *self._recipe[1:])

    def __reduce__(self) -> tuple[Any, ...]:
        return Function, self._recipe

    def __repr__(self) -> str:
        return f"<function {self.__name__}{self.__signature__}>"

    def __call__(self, /, *args: Any, **keywords: Any) -> Any:
        is_argument = "out" in self.__signature__.parameters
        out = None if is_argument else keywords.pop("out", None)
        bound = self._parameters.bound(args, keywords)
        result = (
            self._on_matrices(bound) if self._parameters.matrices else self._on_numbers(bound, out)
        )
        return result if out is None else containers.written(result, out)

    def _on_numbers(self, args: Any, out: Any) -> Any:
        entrywise, values = self._entrywise, self._parameters.values(args)
        result = entrywise(values, out)
        if entrywise.is_direct:
            entrywise.formulas.lend_entry(self, self._parameters.lengths)
        return result

    def _on_matrices(self, args: Any) -> Any:
        expr = self._recipe[1]
        if self._matrices and (result := self._matrices(args, self)) is not None:
            return result
        result = self._entrywise(self._parameters.values(args), None)
        has_flat_vector = any(np.ndim(args[i]) == 1 for i in self._parameters.matrices)

        def stacked_first(formula: Any, y: Any) -> Any:
            if isinstance(formula, list | tuple):
                return type(y)(map(stacked_first, formula, y))
            if not getattr(formula, "is_Matrix", False):
                return y
            y = np.moveaxis(y, (0, 1), (-2, -1))
            is_flat = has_flat_vector and not isinstance(formula, sympy.MatrixBase)
            return flat_if_vector(y) if is_flat else y

        return stacked_first((expr, expr) if self._recipe[2].bounds else expr, result)

    @cached_property
    def ctypes(self) -> Any:
        """The C function `double f(double, ...)`, which numba can call."""
        return self._c_function(is_packed=False)

    @cached_property
    def low_level_callable(self) -> Any:
        """The function as a `scipy.LowLevelCallable`, for `quad` and `nquad`."""
        from scipy import LowLevelCallable

        return LowLevelCallable(self._c_function(is_packed=True))

    def _c_function(self, is_packed: bool) -> Any:
        arity = len(self._parameters.lengths)
        is_scalar = self._parameters.is_flat and not self._parameters.bases
        if not (is_scalar and isinstance(self(*[math.nan] * arity), float)):
            raise NumericError(
                "A C function needs one real formula, of arguments that are numbers."
            )
        entrywise = self._entrywise
        is_compiled = entrywise.is_direct and entrywise.formulas.has_entry
        return c_function(
            entrywise.formulas.engine if is_compiled else None, arity, self, is_packed
        )


def _is_truth(entry: sympy.Basic) -> bool:
    if isinstance(entry, sympy.ITE):
        return all(map(_is_truth, entry.args[1:]))
    return not isinstance(entry, sympy.Expr)


def _description(expr: Any) -> str:
    everything = chain.from_iterable(map(sympy.preorder_traversal, containers.entries(expr)))
    nodes = list(islice(everything, MAX_NODES_IN_DOCSTRING))
    has_long_number = any(x.is_Rational and max(abs(x.p), x.q) > 10**100 for x in nodes)
    is_long = has_long_number or len(nodes) == MAX_NODES_IN_DOCSTRING
    return "a long formula" if is_long else sympy.sstr(expr, order="none")
