"""From held expressions back to plain SymPy, which is what users receive."""

from typing import Any

import sympy
from sympy import Basic, Expr
from sympy.concrete.expr_with_limits import ExprWithLimits
from sympy.functions.elementary.piecewise import ExprCondPair

from numeric.held.classes import HELD


def release(expr: Any) -> Any:
    """The same expression or matrix in SymPy's own classes. Nothing is evaluated on the way."""
    if isinstance(expr, sympy.MatrixBase):
        return expr.applyfunc(release)
    return _released(expr, {}) if isinstance(expr, Basic) else expr


def _released(expr: Basic, done: dict[int, Basic]) -> Basic:
    if expr.args and id(expr) not in done:
        parts = [_released(part, done) for part in expr.args]
        kind: Any = type(expr)
        if HELD.get(plain := kind.__mro__[1]) is kind:
            done[id(expr)] = _unevaluated(plain, parts)
        elif any(new is not old for new, old in zip(parts, expr.args)):
            done[id(expr)] = _unevaluated(kind, parts)
    return done.get(id(expr), expr)


def _unevaluated(kind: Any, parts: list[Basic]) -> Basic:
    if kind in (sympy.Add, sympy.Mul):
        return kind._from_args(parts)
    if kind in (sympy.Piecewise, ExprCondPair, sympy.Derivative, sympy.Limit):
        return Basic.__new__(kind, *parts)
    if issubclass(kind, ExprWithLimits):
        binder = Expr.__new__(kind, *parts)
        binder.is_commutative = True
        return binder
    if kind is sympy.Subs and isinstance(parts[0], sympy.Subs):  # it would merge the two
        return kind(sympy.UnevaluatedExpr(parts[0]), *parts[1:])
    if issubclass(kind, sympy.Function):
        return sympy.Function.__new__(kind, *parts, evaluate=False)
    if issubclass(kind, sympy.Pow | sympy.Rel | sympy.Max | sympy.Min):
        return kind(*parts, evaluate=False)
    return kind(*parts)
