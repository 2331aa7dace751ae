"""`lambdify`: from SymPy formulas to a function of numbers and arrays."""

import math
from collections.abc import Callable
from itertools import chain, islice
from typing import Any

import mpmath
import sympy

from numeric.compiler.calling import containers
from numeric.compiler.calling.parameters import Parameters
from numeric.compiler.calling.python_api import with_vectorcall
from numeric.compiler.formulas import Formulas
from numeric.errors import NumericError

MOST_NODES_IN_DOCSTRING = 100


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
) -> Callable[..., Any]:
    """A function that gives `expr` to within 1e-12, relative, for numbers or arrays as `args`.

    It is called like the result of `sympy.lambdify`. With `digits`, it gives mpmath numbers that
    have so many correct digits. With `absolute`, an error that small is accepted too, which saves
    time where values cancel to nearly zero. SymPy's own options are accepted and are not needed;
    only `modules="mpmath"` has an effect, that of `digits=mpmath.mp.dps`.
    """
    if digits is None and modules in ("mpmath", ["mpmath"], mpmath):
        digits = mpmath.mp.dps
    for module in modules if isinstance(modules, list | tuple) else [modules]:
        if isinstance(module, dict) and (replaced := _functions_in(expr).intersection(module)):
            raise NumericError(
                f"{min(replaced)} is given as Python code, whose error cannot be bounded."
                " Substitute its formula instead."
            )
    if digits is not None and not (isinstance(digits, int) and digits > 0):
        raise NumericError(f"digits must be a positive whole number, not {digits!r}.")
    if not 0 <= absolute < math.inf:
        raise NumericError(f"absolute must be zero or a positive number, not {absolute!r}.")
    try:
        return Function(args, expr, digits, absolute)
    except RecursionError:
        raise NumericError("The formula is nested too deeply.") from None


@with_vectorcall
class Function:
    """What `lambdify` returns: formulas with named arguments, and results nested as they are."""

    def __init__(self, args: Any, expr: Any, digits: int | None, absolute: float) -> None:
        self._parameters = parameters = Parameters(args)
        self._recipe = parameters.given, expr, digits, absolute
        self._expr = expr = containers.mapped(parameters.explicit, expr)
        entries = containers.entries(expr)
        self._is_truth = [not isinstance(entry, sympy.Expr) for entry in entries]
        shape = None if any(self._is_truth) else containers.flat_shape(expr)
        self._needs_assembly = shape is None
        self._formulas = Formulas(parameters.names, entries, shape, digits, absolute)
        self.__name__ = self.__qualname__ = "lambdified"
        self.__signature__ = parameters.signature
        accuracy = f"to {digits} digits" if digits else "to within 1e-12, relative"
        self.__doc__ = f"Computes, {accuracy}:\n\n    {_description(self._recipe[1], entries)}"

    def __reduce__(self) -> tuple[Any, ...]:
        return Function, self._recipe

    def __repr__(self) -> str:
        return f"<function {self.__name__}{self.__signature__}>"

    def __call__(self, /, *args: Any, **keywords: Any) -> Any:
        values = self._parameters.values(args, keywords)
        if self._needs_assembly:
            results = self._formulas(*values)
            if any(self._is_truth):
                results = [
                    y == 1 if is_truth else y for y, is_truth in zip(results, self._is_truth)
                ]
            return containers.assembled(self._expr, iter(results))
        if values is not args:
            return self._formulas(*values)
        # The C entry, if there is one yet, has declined these very arguments.
        result = self._formulas.__call__(*args)
        self._formulas.lend_entry(self)
        return result


def _functions_in(expr: Any) -> set[str]:
    return {type(f).__name__ for x in containers.entries(expr) for f in x.atoms(sympy.Function)}


def _description(expr: Any, entries: list[sympy.Basic]) -> str:
    everything = chain.from_iterable(map(sympy.preorder_traversal, entries))
    nodes = list(islice(everything, MOST_NODES_IN_DOCSTRING))
    has_long_number = any(x.is_Rational and max(abs(x.p), x.q) > 10**100 for x in nodes)
    is_long = has_long_number or len(nodes) == MOST_NODES_IN_DOCSTRING
    return "a long formula" if is_long else sympy.sstr(expr, order="none")
