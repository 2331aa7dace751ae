"""SymPy expressions as graphs: a shared subexpression is visited once, not once for each use."""

import operator
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import sympy


def subexpressions(roots: Iterable[sympy.Basic], opaque: Any = ()) -> dict[sympy.Basic, None]:
    """Every subexpression, as the keys of a dict. Those of the opaque types are not entered."""
    found: dict[sympy.Basic, None] = {}
    stack = list(roots)
    while stack:
        if (x := stack.pop()) not in found:
            found[x] = None
            if not isinstance(x, opaque):
                stack += [arg for arg in x.args if isinstance(arg, sympy.Basic)]
    return found


def transformed(
    root: sympy.Basic,
    rule: Callable[[Any], Any],
    opaque: Any = (),
    replacing: Mapping[Any, Any] | None = None,
) -> Any:
    """Apply a rule once to every subexpression, operands first. It returns None to keep one."""
    changed: dict[sympy.Basic, Any] = {}

    def visit(x: Any) -> Any:
        if not isinstance(x, sympy.Basic) or isinstance(x, opaque):
            return x
        if replacing and x in replacing:
            return replacing[x]
        if x not in changed:
            old = x.args
            args = [visit(arg) for arg in old]
            y = x if all(map(operator.is_, args, old)) else x.func(*args)
            new = rule(y)
            changed[x] = new if new is not None else None if y is x else y
        return x if changed[x] is None else changed[x]

    return visit(root)
