"""Smooth functions as polynomials in the graph, fitted to the reference evaluator."""

from collections.abc import Callable
from fractions import Fraction
from functools import cache, reduce
from typing import Any

import gmpy2
import sympy
from sympy import S

from numeric.compiler.polynomials import chebyshev_series, in_powers
from numeric.compiler.symbolic.lower import Unsupported
from numeric.compiler.symbolic.special import provided
from numeric.exact import Evaluator
from numeric.graph import ZERO, Node, as_node, either, node

T = sympy.Symbol("t")  # the variable of every fitted function
MAX_BITS = 96
# A series has converged if this many of its last terms are negligible.
SPARE_TERMS = 6
MAX_HALVINGS = 12


def fitted(function: sympy.Expr, t: Node, start: Any, end: Any, precision: int) -> Node:
    """A function of T at t, with its error; unknown outside the interval, whose ends are dyadic.

    An interval on which the Chebyshev series converges slowly is halved.
    """

    def piece(start: sympy.Expr, end: sympy.Expr, halvings: int) -> Node:
        middle, half = (start + end) / 2, (end - start) / 2
        if not (fit := _fit(function, start, end, min(precision + 2, MAX_BITS))):
            if halvings == MAX_HALVINGS:
                raise Unsupported(f"no polynomial fits {function}")
            left, right = piece(start, middle, halvings + 1), piece(middle, end, halvings + 1)
            return either(t, middle, left, right)
        (coefficients, error), s = fit, (t - middle) / half
        if precision <= 53 and len(coefficients) > 2:
            value = node("polynomial", s, *coefficients)
        else:
            value = reduce(lambda rest, c: c + s * rest, reversed(coefficients), ZERO)
        return provided(node("within", value, error), 1 + S(2) ** -14 - s**2)

    return piece(S(start), S(end), 0)


def of_reciprocal(function: sympy.Expr, x: Node, start: int, precision: int, n: int = 1) -> Node:
    """A function of T that tends to a limit, at x >= start, as a polynomial in 1/x^n."""
    inverted = function.xreplace({T: start * T ** (-S.One / n)})
    return fitted(inverted, start**n / x**n, 0, 1, precision)


@cache
def _fit(
    function: sympy.Expr, start: sympy.Expr, end: sympy.Expr, bits: int
) -> tuple[list[Node], Node] | None:
    """The coefficients of a polynomial on [-1, 1] and its error, unless it would be too long.

    The error is four times the terms that are dropped, which covers those that were not computed.
    """
    with gmpy2.context(precision=2 * bits + 16):
        series = chebyshev_series(_sampler(function, bits), float(start), float(end), bits * 5 // 8)
        negligible = max(map(abs, series)) * 2.0**-bits
        length = 1 + max(i for i, c in enumerate(series) if abs(c) > negligible)
        if length > len(series) - SPARE_TERMS:
            return None
        error = 4 * sum(map(abs, series[length:])) + negligible / 16
        coefficients = in_powers(series[:length], -1, 1)
    return [as_node(S(c)) for c in coefficients], as_node(sympy.Rational(float(error)))


def _sampler(function: sympy.Expr, bits: int) -> Callable[[Any], Any]:
    evaluator = Evaluator(function, [T.name])

    def sample(t: Any) -> Any:
        value = evaluator.value(Fraction(*map(int, t.as_integer_ratio())), digits=bits // 3 + 6)
        mantissa, exponent = map(int, value.ball.real.mid().man_exp())
        return gmpy2.mpfr(mantissa) * gmpy2.mpfr(2) ** exponent

    return sample
