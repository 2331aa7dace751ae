"""Sums, products, integrals, limits, derivatives and substitutions that stay as they are built."""

from functools import lru_cache
from typing import Any

import sympy
from sympy import Basic, Expr, S, Tuple
from sympy.concrete.expr_with_limits import ExprWithLimits
from sympy.utilities.iterables import is_sequence

from numeric.held.classes import holding


def _tuple(items: Any) -> Tuple:
    return Tuple(*items) if is_sequence(items) else Tuple(items)


def _body(body: Any) -> Expr:
    if not isinstance(body := sympy.sympify(body, strict=True), Expr):
        raise TypeError(f"{body} is not a number or a formula")
    return body


@lru_cache(maxsize=4096)
def _free_symbols(binder: Expr) -> frozenset[Basic]:
    return frozenset(ExprWithLimits.free_symbols.fget(binder))


class _OverRanges:
    """SymPy's own would move the condition `i < j` of a Piecewise out of an inner sum over i."""

    def __new__(cls: Any, body: Any, *ranges: Any) -> Any:
        body, limits = _body(body), [_tuple(limit) for limit in ranges]
        if not all(isinstance(part, Expr) for limit in limits for part in limit):
            raise TypeError("the limits must be numbers or formulas")
        if body is S.NaN:
            return body
        if type(body) is cls:
            body, limits = body.function, [*body.limits, *limits]
        return Expr.__new__(cls, body, *limits)

    @property
    def free_symbols(self: Any) -> set[Basic]:
        """SymPy's answer, remembered: it rebuilds the whole body each time that it is asked."""
        return set(_free_symbols(self))


Sum = holding(sympy.Sum)(_OverRanges)
Product = holding(sympy.Product)(_OverRanges)
Integral = holding(sympy.Integral)(_OverRanges)


class _Limit:
    pass


class _Derivative:
    def __new__(cls, body: Any, *orders: Any, evaluate: bool = False) -> Any:
        read = sympy.Derivative(_body(body), *orders, evaluate=False)
        return Expr.__new__(cls, *read.args) if isinstance(read, sympy.Derivative) else read


class _Subs:
    """SymPy's own merges nested ones, and takes f_x and f_y at (0, 0) for equal."""

    def __new__(cls, body: Any, variables: Any, point: Any) -> Any:
        variables, point = _tuple(variables), _tuple(point)
        if len(set(variables)) != len(variables) or len(variables) != len(point):
            raise ValueError("Subs needs distinct variables, and one value for each")
        return Expr.__new__(cls, _body(body), variables, point)

    __eq__, __ne__, __hash__ = Basic.__eq__, Basic.__ne__, Basic.__hash__
    _hashable_content = Basic._hashable_content

    def _eval_derivative(self, x: Expr) -> None:
        return None


Limit = holding(sympy.Limit)(_Limit)
Derivative = holding(sympy.Derivative)(_Derivative)
Subs = holding(sympy.Subs)(_Subs)
