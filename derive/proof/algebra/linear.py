"""Solving an equation that is linear in one symbol."""

from sympy import Expr, Symbol


def linear(expr: Expr, x: Symbol) -> tuple[Expr, Expr] | None:
    """The slope and the root of an expression that is linear in x: (a, -b/a) for a*x + b.

    The slope may vanish at some values of the other symbols; the caller must rule that out.
    """
    if not expr.has(x) or not expr.is_polynomial(x) or (slope := expr.diff(x)).has(x):
        return None
    return (slope, -expr.subs(x, 0) / slope) if slope != 0 else None
