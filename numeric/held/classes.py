"""How a class of SymPy's is held: by a subclass that inherits no evaluation."""

from collections.abc import Callable
from functools import cache
from typing import Any

import sympy

# SymPy imports this at its first sum. That may be deep in other imports, where it can take five
# times as long: CPython maps and unmaps a chunk of stack at each call that crosses its end.
import sympy.tensor.tensor
from sympy import Basic, Expr
from sympy.core.assumptions import _assume_defined

HELD: dict[type, Any] = {}  # from SymPy's class to the held one

# These run only when they are asked for by name: by `subs`, `evalf` or `diff`.
_KEPT = ("_eval_subs", "_eval_evalf", "_eval_mpmath", "_eval_derivative", "_eval_is_commutative")
_FACTS = _assume_defined - {"commutative"}
_EVALUATING = ("doit", "as_real_imag", "as_base_exp", "as_numer_denom", "is_comparable")


def holding(plain: Any) -> Callable[[type], Any]:
    """Make a class into the held subclass of `plain`, with the methods that it defines."""

    def subclass(methods: type) -> Any:
        own = {k: v for k, v in vars(methods).items() if k not in ("__dict__", "__weakref__")}
        names = {"__module__": __package__, "__qualname__": plain.__name__}
        matches_both = {"__instancecheck__": type.__instancecheck__.__get__(plain)}
        metaclass = type("Held", (type(plain),), matches_both)
        HELD[plain] = metaclass(plain.__name__, (plain,), _blank(plain) | own | names)
        return HELD[plain]

    return subclass


def _blank(plain: Any) -> dict[str, Any]:
    """Attributes that hide all that SymPy knows about a class."""
    base = sympy.Function if issubclass(plain, sympy.Function) else Expr
    hidden: dict[str, Any] = {"is_number": False, "is_commutative": True}
    for ancestor in plain.__mro__:
        hidden |= _hiding(ancestor, base)
    return hidden | {f"is_{fact}": None for fact in _FACTS & set(plain.default_assumptions)}


@cache
def _hiding(ancestor: type, base: type) -> dict[str, Any]:
    """What replaces the evaluating methods that one class defines."""
    hidden: dict[str, Any] = {}
    for name in vars(ancestor):
        if name.startswith("_eval_expand_"):
            hidden[name] = _unchanged
        elif name in _EVALUATING or (name.startswith("_eval_") and name not in _KEPT):
            hidden[name] = getattr(base, name, None)
    return hidden


def _unchanged(expr: Expr, **hints: Any) -> Expr:
    return expr


def hold(expr: Any) -> Any:
    """The expression or matrix with each of SymPy's functions and binders held."""
    if isinstance(expr, sympy.MatrixBase):
        return expr.applyfunc(hold)
    if not (isinstance(expr, Basic) and expr.args):
        return expr
    parts = [hold(part) for part in expr.args]
    if type(expr) in HELD:
        return HELD[type(expr)](*parts)
    if all(new is old for new, old in zip(parts, expr.args)):
        return expr
    return expr.func(*parts, evaluate=False) if expr.is_Relational else expr.func(*parts)
