"""Parts of a formula that the caller gives as Python objects, in `modules` or as `_imp_`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import sympy
from sympy.codegen.numpy_nodes import amax, amin

from numeric.compiler.calling import containers
from numeric.compiler.symbolic.expressions import subexpressions, transformed
from numeric.errors import NumericError

# SymPy's names for functions that look at how numbers are stored, and have no formula.
_PREDICATES = {"isnan": np.isnan, "isinf": np.isinf}
_CONSTANTS = {sympy.pi: "pi", sympy.E: "e", sympy.EulerGamma: "EulerGamma", sympy.I: "I"}


@dataclass(frozen=True)
class PythonCall:
    """The result of the function is the argument of this name, and is taken as exact."""

    name: str
    function: Callable[..., Any]
    args: tuple[sympy.Basic, ...]


class Namespace:
    """The dicts among `modules`, of which the first to have a name gives it its meaning."""

    def __init__(self, modules: Any, use_imps: bool) -> None:
        listed = modules if isinstance(modules, list | tuple) else [modules]
        self._use_imps = use_imps
        self._given = {
            name: value
            for module in reversed(listed)
            if isinstance(module, Mapping)
            for name, value in module.items()
        }

    def applied(self, expr: Any, names: Sequence[str]) -> tuple[Any, list[PythonCall]]:
        """The formulas with their given constants, and a symbol for each call of Python code."""
        calls: dict[sympy.Basic, PythonCall] = {}
        nodes = subexpressions(containers.entries(expr))
        bound = {s for x in nodes for s in getattr(x, "bound_symbols", ())}

        def rule(x: sympy.Basic) -> Any:
            if x.is_Atom:
                name = x.name if isinstance(x, sympy.Symbol) else _CONSTANTS.get(x)
                is_given = name in self._given and name not in names and x not in bound
                return containers.entries(self._given[name])[0] if is_given else None
            if (function := self._function(x)) is None:
                return None
            if x.free_symbols & bound:
                raise NumericError(
                    f"{type(x).__name__} is given as Python code, so it cannot take the variable"
                    " of a sum or an integral. Substitute its formula instead."
                )
            args = x.args[:1] if isinstance(x, amin | amax) else x.args
            call = calls.setdefault(x, PythonCall(f"(call {len(calls)})", function, args))
            symbol = sympy.Symbol(call.name)
            return symbol if not isinstance(x, sympy.logic.boolalg.Boolean) else sympy.Ne(symbol, 0)

        if not self._given and not any(map(self._function, nodes)):
            return expr, []
        return containers.mapped(lambda x: transformed(x, rule), expr), list(calls.values())

    def _function(self, x: sympy.Basic) -> Callable[..., Any] | None:
        if isinstance(x, amin | amax):
            axis = int(x.axis) if isinstance(x.axis, sympy.Integer) else None
            return partial(np.amin if isinstance(x, amin) else np.amax, axis=axis)
        if not isinstance(x, sympy.core.function.Application):
            return None
        name = type(x).__name__
        if self._use_imps and hasattr(x, "_imp_"):
            return x._imp_
        if name in self._given:
            return self._given[name]
        if isinstance(x, sympy.core.function.AppliedUndef):
            return None
        return _PREDICATES.get(name)
