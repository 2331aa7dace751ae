"""SymPy expressions as graphs: a shared subexpression is visited once, not once for each use."""

from collections.abc import Iterable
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
