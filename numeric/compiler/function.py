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
from numeric.compiler.formulas import Accuracy, Formulas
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
    float64 makes them, and a bound on the error of each. Of SymPy's own options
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
    if bounds and digits:
        raise NumericError("Give `digits` or `bounds`, not both.")
    try:
        return Function(args, expr, Accuracy(digits, absolute, bounds))
    except RecursionError:
        raise NumericError("The formula is nested too deeply.") from None


@with_vectorcall
class Function:
    """What `lambdify` returns: formulas with named arguments, and results nested as they are."""

    def __init__(self, args: Any, expr: Any, accuracy: Accuracy) -> None:
        self._parameters = parameters = Parameters(args)
        self._recipe = parameters.given, expr, accuracy
        self._expr = expr = containers.mapped(parameters.explicit, expr)
        entries = containers.entries(expr)
        self._is_truth = [not isinstance(entry, sympy.Expr | sympy.ITE) for entry in entries]
        if accuracy.bounds:
            self._expr, self._is_truth = (expr, expr), self._is_truth + [False] * len(entries)
        packing = None if any(self._is_truth) or accuracy.bounds else containers.packing(expr)
        self._needs_assembly = packing is None
        packing = tuple if packing is None else packing
        self._formulas = Formulas(parameters.names, entries, packing, accuracy, parameters.bases)
        self.__name__ = self.__qualname__ = "lambdified"
        self.__signature__ = parameters.signature
        promise = f"to {accuracy.digits} digits" if accuracy.digits else "to within 1e-12, relative"
        promise = "with error bounds" if accuracy.bounds else promise
        self.__doc__ = f"Computes, {promise}:\n\n    {_description(self._recipe[1], entries)}"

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
    nodes = list(islice(everything, MAX_NODES_IN_DOCSTRING))
    has_long_number = any(x.is_Rational and max(abs(x.p), x.q) > 10**100 for x in nodes)
    is_long = has_long_number or len(nodes) == MAX_NODES_IN_DOCSTRING
    return "a long formula" if is_long else sympy.sstr(expr, order="none")
