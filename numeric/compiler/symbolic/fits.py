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
from numeric.graph import ZERO, Node, as_node, call, either, node

T = sympy.Symbol("t")  # the variable of every fitted function
U = sympy.Symbol("u")  # the parameter of a family of them
MAX_BITS = 96
# A series has converged if this many of its last terms are negligible.
SPARE_TERMS = 6
MAX_HALVINGS = 12
FAMILY_TERMS = 32, 14  # in T and in U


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
        return _on_interval(node("within", value, error), s)

    return piece(S(start), S(end), 0)


def of_reciprocal(function: sympy.Expr, x: Node, start: int, precision: int, n: int = 1) -> Node:
    """A function of T that tends to a limit, at x >= start, as a polynomial in 1/x^n."""
    inverted = function.xreplace({T: start * T ** (-S.One / n)})
    return fitted(inverted, start**n / x**n, 0, 1, precision)


def fitted_family(function: sympy.Expr, t: Node, u: Node) -> Node:
    """A function of T and U, each from 0 to 1, for the first tier.

    It is a polynomial in t, whose coefficients are found only once if u is a scalar.
    """
    rows, error = _fit_family(function)
    s, v = 2 * t - 1, 2 * u - 1
    inner = (node("rough_polynomial", call("guess", v), *map(S, row)) for row in rows)
    sizes = [(i, j, abs(c)) for i, row in enumerate(rows) for j, c in enumerate(row)]
    # A term's roundings: two for each power, one for each level of the two schemes, and its own.
    levels = len(rows).bit_length() + len(rows[0]).bit_length() + 1
    error += 1.01 * 2.0**-53 * sum(c * (2 * i + 2 * j + levels) for i, j, c in sizes)
    value = node("rough_polynomial", call("guess", s), *inner)
    value = node("within", value, sympy.Rational(error))
    for axis, x in enumerate((s, v)):  # the error of each variable, times a bound on the slope
        slope = sympy.Rational(1.01 * sum(size[axis] * size[2] for size in sizes))
        value = _on_interval(node("within", value, slope * (x - call("guess", x))), x)
    return value


def _on_interval(value: Node, s: Node) -> Node:
    return provided(value, 1 + S(2) ** -14 - s**2)


@cache
def _fit_family(function: sympy.Expr) -> tuple[list[list[Fraction]], float]:
    """The coefficient of s^i v^j on [-1, 1]^2, and the error, which is reckoned as in `_fit`."""
    (m, n), bits = FAMILY_TERMS, 55
    with gmpy2.context(precision=2 * bits + 16):
        sample = _sampler(function, bits, U)
        in_t = cache(lambda u: chebyshev_series(lambda t: sample(t, u), 0, 1, m))
        series = [chebyshev_series(lambda u, i=i: in_t(u)[i], 0, 1, n) for i in range(m)]  # type: ignore[misc]
        negligible = max(abs(c) for row in series for c in row) * 2.0**-bits
        kept = [(i, j) for i in range(m) for j in range(n) if abs(series[i][j]) > negligible]
        rows, columns = (1 + max(places) for places in zip(*kept))
        if rows > m - 2 or columns > n - 2:
            raise Unsupported(f"no polynomial fits {function}")
        lengths = [1 + max((j for k, j in kept if k >= i), default=-1) for i in range(m)]
        dropped = (abs(c) for row, length in zip(series, lengths) for c in row[length:])
        error = 4 * sum(dropped) + negligible / 16
        in_v = [in_powers(row[:length], -1, 1) for row, length in zip(series[:rows], lengths)]
        in_s = [
            in_powers([gmpy2.mpfr(row[j]) for row in in_v if j < len(row)], -1, 1)
            for j in range(columns)
        ]
    return [[column[i] for column in in_s[: lengths[i]]] for i in range(rows)], float(error)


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


def _sampler(function: sympy.Expr, bits: int, *others: sympy.Symbol) -> Callable[..., Any]:
    evaluator = Evaluator(function, [x.name for x in (T, *others)])

    def sample(*at: Any) -> Any:
        point = (Fraction(*map(int, x.as_integer_ratio())) for x in at)
        value = evaluator.value(*point, digits=bits // 3 + 6)
        mantissa, exponent = map(int, value.ball.real.mid().man_exp())
        return gmpy2.mpfr(mantissa) * gmpy2.mpfr(2) ** exponent

    return sample
