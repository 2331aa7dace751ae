"""SymPy's functions and binders, held: SymPy adds and multiplies them, and evaluates none.

`held.acos(1 - 10**-40)` is a subclass of `sympy.acos` of which SymPy knows no value, sign or
identity, so SymPy cannot round it, and its cache keeps it apart from the user's own `acos`.
A held function takes a value only from the table in `values`. Every function that SymPy names is
here under the same name, except `exp`, which is arithmetic: SymPy's powers create it.

`hold` and `release` convert an expression. `isinstance(x, held.sin)` matches both kinds.
"""

from typing import Any

from numeric.held.binders import Derivative, Integral, Limit, Product, Subs, Sum
from numeric.held.classes import hold
from numeric.held.conversion import release
from numeric.held.functions import FUNCTIONS, Piece

__all__ = [
    "FUNCTIONS",
    "Derivative",
    "Integral",
    "Limit",
    "Product",
    "Subs",
    "Sum",
    "hold",
    "release",
]

globals().update(FUNCTIONS, ExprCondPair=Piece)


def __getattr__(name: str) -> Any:
    """Tells a type checker that the functions exist."""
    raise AttributeError(f"{name} is not a held function.")
