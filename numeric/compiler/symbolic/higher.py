"""Higher transcendental functions and orthogonal polynomials, in terms of the simpler functions.

Each form takes the function's arguments and a precision in bits, and carries its own error of
approximation. Formulas are cited from the NIST DLMF.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial, reduce

import sympy
from sympy import S, pi

from numeric.compiler.symbolic.bessel import BESSEL, DECAY_FROM, WAVES_FROM
from numeric.compiler.symbolic.fits import T, fitted, of_reciprocal
from numeric.compiler.symbolic.series import hypergeometric, recurrence, series
from numeric.compiler.symbolic.special import provided, right_of_zero
from numeric.graph import (
    HALF,
    ONE,
    ZERO,
    Node,
    Operand,
    as_node,
    call,
    either,
    is_integer,
    node,
    rewrite,
    select,
)

_K = node("index", value="(degree)")
_ROOT = sympy.sqrt(T)


def without_higher_functions(roots: Sequence[Node], precision: int) -> list[Node]:
    """The same formulas, to about 2^-precision, in the functions that `special` knows."""
    return rewrite(roots, lambda x: _FORMS[x.op](*x.args, precision) if x.op in _FORMS else None)


def _e1(x: Node, precision: int) -> Node:
    """For x > 0."""
    entire = sympy.log(T) - sympy.Ei(-T, evaluate=False)
    near = fitted(entire, x, 0, DECAY_FROM, precision) - call("log", x)
    shape = -T * sympy.exp(T) * sympy.Ei(-T, evaluate=False)
    far = call("exp", -x) / x * of_reciprocal(shape, x, DECAY_FROM, precision)
    return either(x, DECAY_FROM, near, far)


def _positive_ei(x: Node, precision: int) -> Node:
    near = fitted(sympy.Ei(T) - sympy.log(T), x, 0, 4, precision) + call("log", x)
    shape = T * sympy.exp(-T) * sympy.Ei(T)
    return either(x, 4, near, call("exp", x) / x * of_reciprocal(shape, x, 4, precision))


def _ei(x: Node, precision: int) -> Node:
    return select(node("lt", x, 0), -_e1(-x, precision), _positive_ei(x, precision))


def _expint(nu: Node, x: Node, precision: int) -> Node:
    """A continued fraction, and near 0 the sums 8.19.7 and 8.19.10."""
    if nu is ONE:
        return right_of_zero(x, _e1(x, precision))
    finite = series([], [nu - 2 - _K], -x, _K, ZERO, nu - 2) * call("exp", -x) / (nu - 1)
    whole = (-x) ** (nu - 1) / call("gamma", nu) * _e1(x, precision)
    whole += finite if is_integer(nu) else select(node("eq", nu, 1), 0, finite)
    tail = hypergeometric([1 - nu], [2 - nu, ONE], -x, is_positive=False) / (1 - nu)
    other = x ** (nu - 1) * call("gamma", 1 - nu) - tail if not is_integer(nu) else ZERO
    near = whole if is_integer(nu) else select(node("eq", nu, call("nearest", nu)), whole, other)
    above_half = either(x, 2, near, call("exp", -x) / call("legendre", 1 - nu, x))
    return provided(either(nu, HALF, x ** (nu - 1) * call("uppergamma", 1 - nu, x), above_half), x)


def _auxiliary(x: Node, precision: int) -> tuple[Node, Node]:
    """The f and g of the sine and cosine integrals: 6.2.17."""
    ci, si, cos, sin = sympy.Ci(T), sympy.Si(T) - pi / 2, sympy.cos(T), sympy.sin(T)
    f = of_reciprocal(T * (ci * sin - si * cos), x, WAVES_FROM, precision, 2)
    g = of_reciprocal(-(T**2) * (ci * cos + si * sin), x, WAVES_FROM, precision, 2)
    return f / x, g / x**2


def _odd(function: type, x: Node, end: int, far: Node, precision: int) -> Node:
    """An odd entire function, given its value at |x| beyond an end."""
    near = x * fitted(function(_ROOT) / _ROOT, x**2, 0, end**2, precision)
    return either(call("abs", x), end, near, either(x, 0, -1, 1) * far)


def _logarithmic(function: type, x: Node, end: int, far: Node, precision: int) -> Node:
    """log x plus an even entire function, given its value beyond an end."""
    entire = fitted(function(_ROOT) - sympy.log(T) / 2, x**2, 0, end**2, precision)
    return right_of_zero(x, either(x, end, call("log", x) + entire, far))


def _si(x: Node, precision: int) -> Node:
    f, g = _auxiliary(size := call("abs", x), precision)
    far = pi / 2 - f * call("cos", size) - g * call("sin", size)
    return _odd(sympy.Si, x, WAVES_FROM, far, precision)


def _ci(x: Node, precision: int) -> Node:
    f, g = _auxiliary(x, precision)
    far = f * call("sin", x) - g * call("cos", x)
    return _logarithmic(sympy.Ci, x, WAVES_FROM, far, precision)


def _shi(x: Node, precision: int) -> Node:
    size = call("abs", x)
    far = (_positive_ei(size, precision) + _e1(size, precision)) / 2
    return _odd(sympy.Shi, x, 4, far, precision)


def _chi(x: Node, precision: int) -> Node:
    far = (_positive_ei(x, precision) - _e1(x, precision)) / 2
    return _logarithmic(sympy.Chi, x, 4, far, precision)


def _erfi(x: Node, precision: int) -> Node:
    size = call("abs", x)
    shape = of_reciprocal(T * sympy.exp(-(T**2)) * sympy.erfi(T), size, 2, precision, 2)
    return _odd(sympy.erfi, x, 2, call("exp", x**2) / size * shape, precision)


def _fresnel(function: type, x: Node, precision: int) -> Node:
    """Through the auxiliary functions of 7.5.3."""
    c, s, size = sympy.fresnelc(T) - S.Half, sympy.fresnels(T) - S.Half, call("abs", x)
    cos, sin = sympy.cos(pi * T**2 / 2), sympy.sin(pi * T**2 / 2)
    f = of_reciprocal(T * (c * sin - s * cos), size, 2, precision, 4) / size
    g = of_reciprocal(-(T**3) * (c * cos + s * sin), size, 2, precision, 4) / size**3
    cos, sin = call("cos", pi / 2 * x**2), call("sin", pi / 2 * x**2)
    n, far = (3, -f * cos - g * sin) if function is sympy.fresnels else (1, f * sin - g * cos)
    root = T ** (S.One / 4)
    near = x**n * fitted(function(root) / root**n, x**4, 0, 16, precision)
    return either(size, 2, near, either(x, 0, -1, 1) * (HALF + far))


def _zeta(s: Node, precision: int) -> Node:
    """A fit without the pole, and on the left the reflection 25.4.2."""
    t = either(s, -1, 1 - s, s)
    near = fitted((T - 1) * sympy.zeta(T), t, -1, 127, precision) / (t - 1)
    right = either(t, 127, near, node("within", 1, S(2) ** -126))
    half_turns = call("nearest", s / 2)
    sine = (1 - 2 * call("mod", half_turns, 2)) * call("sin", pi / 2 * (s - 2 * half_turns))
    factor = 2 * call("exp", (s - 1) * sympy.log(2 * pi)) * sine * call("gamma", 1 - s)
    return either(s, -1, factor, 1) * right


def _hurwitz(s: Node, a: Node, precision: int) -> Node:
    """Euler-Maclaurin summation, whose error for real s is below its first omitted term."""
    count = precision // 5
    y = a + count

    def weight(k: int) -> sympy.Expr:
        return sympy.bernoulli(2 * k) / math.factorial(2 * k)

    def nested(rest: Node, k: int) -> Node:
        return weight(k) + (s + (2 * k - 1)) * (s + 2 * k) / y**2 * rest

    tail = reduce(nested, range(count, 0, -1), node("within", 0, weight(count + 1)))
    head = node("sum", call("exp", -s * call("log", a + _K)), 0, count - 1, _K)
    value = head + call("exp", -s * call("log", y)) * (y / (s - 1) + HALF + s / y * tail)
    return provided(value, a, s + 2 * count)


def _family(
    steps: Callable[..., tuple[Operand, Operand, Operand]],
) -> Callable[..., Node]:
    """Polynomials from p(1), and the a and b in p(k + 1) = a p(k) + b p(k - 1): 18.9."""

    def form(n: Node, *rest: Node) -> Node:
        first, a, b = map(as_node, steps(_K, *rest[:-1]))
        return recurrence(a, b, _K, node("provided", 1, node("is_known", first)), first, n)

    return form


def _jacobi(k: Node, a: Node, b: Node, x: Node) -> tuple[Node, Node, Node]:
    c = 2 * k + a + b
    below = 2 * (k + 1) * (k + a + b + 1) * c
    return (
        ((a + b + 2) * x + a - b) / 2,
        (c + 1) * (c * (c + 2) * x + (a - b) * (a + b)) / below,
        -2 * (k + a) * (k + b) * (c + 2) / below,
    )


def _gegenbauer(k: Node, a: Operand, x: Node) -> tuple[Node, Node, Node]:
    return 2 * a * x, 2 * (k + a) * x / (k + 1), (1 - k - 2 * a) / (k + 1)


def _laguerre(k: Node, a: Node, x: Node) -> tuple[Node, Node, Node]:
    return 1 + a - x, (2 * k + 1 + a - x) / (k + 1), -(k + a) / (k + 1)


_FORMS: dict[str, Callable[..., Node]] = {
    **BESSEL,
    "Ei": _ei,
    "expint": _expint,
    "Si": _si,
    "Ci": _ci,
    "Shi": _shi,
    "Chi": _chi,
    "erfi": _erfi,
    "fresnels": partial(_fresnel, sympy.fresnels),
    "fresnelc": partial(_fresnel, sympy.fresnelc),
    "zeta": _zeta,
    "hurwitz_zeta": _hurwitz,
    "jacobi": _family(_jacobi),
    "gegenbauer": _family(_gegenbauer),
    "legendre_p": _family(lambda k, x: _gegenbauer(k, HALF, x)),
    "chebyshevt": _family(lambda k, x: (x, 2 * x, -1)),
    "chebyshevu": _family(lambda k, x: (2 * x, 2 * x, -1)),
    "hermite": _family(lambda k, x: (2 * x, 2 * x, -2 * k)),
    "hermite_prob": _family(lambda k, x: (x, x, -k)),
    "laguerre": _family(lambda k, x: _laguerre(k, ZERO, x)),
    "assoc_laguerre": _family(_laguerre),
}
