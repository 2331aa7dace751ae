"""Keeping SymPy from deciding signs by rounding.

Whenever it builds a root, a function or a comparison, SymPy asks for the signs of constants and
answers from two digits: it takes acos(1 - 10^-40) for 0, and integrates numerically with no time
limit. No option stops that, so three of its functions are wrapped. Outside `caution` they are
SymPy's own.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

from sympy import Expr
from sympy.concrete.expr_with_limits import ExprWithLimits
from sympy.core import relational

from numeric.errors import NumericError

BITS = 128
WORK = 10**4
_is_on = ContextVar("caution", default=False)


@contextmanager
def caution() -> Iterator[None]:
    """In this block SymPy knows the sign of a constant only if ball arithmetic shows it."""
    token = _is_on.set(True)
    try:
        yield
    finally:
        _is_on.reset(token)


def _has_sign(expr: Expr, positive: bool) -> bool | None:
    if not expr.is_number:
        return None
    from numeric.exact import Evaluator

    with suppress(NumericError):
        value = Evaluator(expr).enclose(bits=BITS, work=WORK)
        if value.status == "number" and value.rigorous:
            if value.sign is not None:
                return value.sign == (1 if positive else -1)
            return None if value.ball.imag.contains(0) else False
    return None


def _either(usual: Callable[..., Any], cautious: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *args, **names: (cautious if _is_on.get() else usual)(*args, **names)


Expr._eval_is_extended_positive_negative = _either(
    Expr._eval_is_extended_positive_negative, _has_sign
)
# Without a rounded difference, a comparison asks for the sign of the exact one.
relational._n2 = _either(relational._n2, lambda a, b: None)
# What is not a number is never rounded.
ExprWithLimits.is_number = property(_either(ExprWithLimits.is_number.fget, lambda binder: False))
