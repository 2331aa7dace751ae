"""Bessel and Airy functions of real order and argument. Formulas are cited from the NIST DLMF."""

import math
from collections.abc import Callable
from functools import partial

import sympy
from sympy import S, pi

from numeric.compiler.symbolic.fits import T, U, fitted, fitted_family, of_reciprocal
from numeric.compiler.symbolic.series import recurrence, series
from numeric.compiler.symbolic.special import (
    NOT_REAL,
    alternation,
    bessel_series,
    provided,
    right_of_zero,
)
from numeric.graph import (
    HALF,
    ONE,
    ZERO,
    Node,
    as_node,
    call,
    either,
    node,
    select,
)

# Where fits in 1/x begin: for the functions that oscillate, and for those that decay.
WAVES_FROM, DECAY_FROM = 4, 2
# Beyond doubles, a variable order has Hankel's expansion: from here, and with so many terms.
HANKEL_FROM, HANKEL_TERMS = 26, 24
MAX_FITTED_ORDER = 4
_K = node("index", value="(order)")


class _Order:
    """A real order, whose size is `steps + base`. The base is below 1, or 2 if it is constant."""

    def __init__(self, order: Node, precision: int) -> None:
        self.signed, self.precision = order, precision
        self.is_constant = order.op == "const"
        if self.is_constant:
            self.size = as_node(abs(order.value))
            self.steps = as_node(0 if self.size.value < 2 else sympy.floor(self.size.value))
        else:
            self.size = call("abs", order)
            self.steps = call("nearest", self.size - S(511) / 1024)
        self.base = self.size - self.steps

    def if_negative(self, then: Node, otherwise: Node) -> Node:
        if self.is_constant:
            return then if self.signed.value < 0 else otherwise
        return select(node("lt", self.signed, 0), then, otherwise)

    def if_whole(self, then: Node, otherwise: Node) -> Node:
        if self.is_constant:
            return then if self.size.value.is_Integer else otherwise
        return select(node("eq", self.base, 0), then, otherwise)

    def parity(self) -> Node:
        """(-1)^order, which is not real unless the order is whole."""
        if self.is_constant:
            return self.if_whole(as_node((-1) ** sympy.floor(self.size.value)), NOT_REAL)
        return alternation(self.size, NOT_REAL)

    def waves_from(self) -> Node:
        """Where `cylinder` becomes accurate."""
        if self.is_constant or self.precision <= 53:
            return as_node(WAVES_FROM)
        far = select(node("eq", self.base, HALF), WAVES_FROM, HANKEL_FROM)
        return self.if_whole(as_node(WAVES_FROM), far)

    def cylinder(self, x: Node, is_second_kind: bool, further: Node = ZERO) -> Node:
        """J or Y by recurrence from the base, at an order that is some steps further from 0.

        For a whole order, it is that of its size.
        """
        lag = pi / 2 if is_second_kind else S.Zero
        turn = self.if_negative(self.size * pi, ZERO)

        def start(shift: int) -> Node:
            n, order = self.base.value if self.is_constant else S.Zero, self.base + shift
            other = _wave(order, x, order * (pi / 2) + (pi / 4 + lag) - turn, self.precision)
            if not n.is_Integer:
                return other
            n += shift
            whole = _wave(as_node(n), x, as_node(n * pi / 2 + pi / 4 + lag), self.precision)
            if is_second_kind:
                whole = either(x, WAVES_FROM, _small_y(n, x, self.precision), whole)
            return self.if_whole(whole, other)

        if (steps := self.steps + further) is ZERO:
            return start(0)
        return recurrence(2 * (self.base + _K) / x, -ONE, _K, start(0), start(1), steps)


def _wave(order: Node, x: Node, phase: Node, precision: int) -> Node:
    """The solution of Bessel's equation that tends to sqrt(2/(pi x)) cos(x - phase): 10.17.3."""
    if order.op == "const" and (order.value - S.Half).is_Integer:  # the series ends
        p, q = (_hankel(order, x, k, int(order.value) // 2) for k in (0, 1))
    elif order.op == "const":
        p, q = (of_reciprocal(f, x, WAVES_FROM, precision, 2) for f in _amplitudes(order.value, T))
        q /= x
    elif precision <= 53:
        shapes = _amplitudes(2 * sympy.sqrt(U), WAVES_FROM / sympy.sqrt(T))
        p, q = (fitted_family(f, WAVES_FROM**2 / x**2, order**2 / 4) for f in shapes)
        q /= x
    else:
        sums = (_hankel(order, x, k, HANKEL_TERMS) for k in (0, 1))
        rests = (_omitted(order, x, 2 * HANKEL_TERMS + 2 + k) for k in (0, 1))
        p, q = (node("within", *pair) for pair in zip(sums, rests))
    # The phase is never subtracted from x, which would round it.
    c, s = (_of_phase(name, phase) for name in ("cos", "sin"))
    value = (p * c + q * s) * call("cos", x) + (p * s - q * c) * call("sin", x)
    return value * call("sqrt", 2 / pi / x)


def _amplitudes(nu: sympy.Expr, x: sympy.Expr) -> tuple[sympy.Expr, sympy.Expr]:
    """Hankel's P and x Q, which are even in the order and tend to limits."""
    j, y, angle = sympy.besselj(nu, x), sympy.bessely(nu, x), x - nu * pi / 2 - pi / 4
    cos, sin, size = sympy.cos(angle), sympy.sin(angle), sympy.sqrt(pi * x / 2)
    return size * (j * cos + y * sin), x * size * (y * cos - j * sin)


def _of_phase(name: str, phase: Node) -> Node:
    return as_node(getattr(sympy, name)(phase.value)) if phase.op == "const" else call(name, phase)


def _hankel(order: Node, x: Node, parity: int, last: int) -> Node:
    """The even or odd terms of Hankel's expansion, up to the term 2 last + parity."""
    first = (4 * order**2 - 1) / (8 * x) if parity else ONE
    k = 2 * _K + parity
    above = [k + shift + sign * order for shift in (HALF, 3 * HALF) for sign in (1, -1)]
    if last == 0:
        return first
    return first * series(above, [k + 1, k + 2], -1 / (4 * x**2), _K, ZERO, as_node(last))


def _omitted(order: Node, x: Node, k: int) -> Node:
    """A bound on term k for an order up to 2, and so on the remainder: 10.17(iii)."""
    rest = S(math.prod(range(5, 2 * k, 2)) ** 2) / (math.factorial(k) * 128**k)
    return rest * (4 * order**2 - 1) * (4 * order**2 - 9) * call("exp", -k * call("log", x / 16))


def _small_y(n: sympy.Expr, x: Node, precision: int) -> Node:
    """Y of order 0 or 1, as log(x) J and an entire function: 10.8.1."""
    root = sympy.sqrt(T)
    j = sympy.besselj(n, root)
    rest = (sympy.bessely(n, root) - sympy.log(T) * j / pi) * root**n
    a, b = (fitted(f, x**2, 0, WAVES_FROM**2, precision) for f in (j / root**n, rest))
    return 2 / pi * call("log", x) * x**n * a + b / x**n


def _by_wronskian(order: _Order, x: Node) -> Node:
    """J for 0 < x <= nu, from Y at the order nu + m. A negative order must be whole.

    If r solves the recurrence and is 0 and 1 at nu and nu + 1, then J(nu) Y(nu + m) = J(nu + m)
    Y(nu) - 2 r(nu + m)/(pi x). As r is convex, the first term is below m (nu + 1)/r^2 of it all.
    """
    nu, bits = order.size, order.precision
    m = call("nearest", (nu ** (S.One / 3) + 1) * (bits // 6))
    r = recurrence(2 * (nu + _K) / x, -ONE, _K, ZERO, ONE, m)
    share = node("within", ONE, 2 * m * (nu + 1) / r**2)
    share *= order.if_negative(order.if_whole(ONE, provided(ZERO, ZERO)), ONE)
    return provided(-2 / pi * share * r / x / order.cylinder(x, True, m), nu + S.One / 16 - x)


def besselj(nu: Node, x: Node, precision: int) -> Node:
    """The series cancels if x is large, and the recurrence is stable only for orders below x."""
    order, size = _Order(nu, precision), call("abs", x)
    near, start = bessel_series(order.if_whole(order.size, nu), size, -1), order.waves_from()
    far, reach = order.cylinder(size, is_second_kind=False), order.size
    if not order.is_constant or (reach.value > 9 and (nu.value > 0 or nu.value.is_Integer)):
        far = either(size, order.size, _by_wronskian(order, size), far)
        mild = either(reach, 9, reach, call("sqrt", 8 * reach + 9))
        reach = order.if_negative(order.if_whole(mild, reach), mild)
    value = either(size, either(start, reach, reach, start), near, far)
    flip = order.if_whole(order.if_negative(order.parity(), ONE), ONE)
    return flip * select(node("lt", x, 0), order.parity(), 1) * value


def bessely(nu: Node, x: Node, precision: int) -> Node:
    """By recurrence, or from J where that has no start: 10.2.3."""
    order = _Order(nu, precision)
    far, cos, sin = order.cylinder(x, True), _of_phase("cos", pi * nu), _of_phase("sin", pi * nu)
    whole = order.if_negative(order.parity(), ONE) * far
    if sin is ZERO:
        return right_of_zero(x, whole)
    near = (bessel_series(nu, x, -1) * cos - bessel_series(-nu, x, -1)) / sin
    return right_of_zero(x, order.if_whole(whole, either(x, order.waves_from(), near, far)))


def besselk(nu: Node, x: Node, precision: int) -> Node:
    """A fit where there is one, and else an integral."""
    order = _Order(nu, precision)
    value = _scaled_k(order.size, x, precision)
    if order.is_constant and order.size.value <= MAX_FITTED_ORDER:
        value = either(x, DECAY_FROM, value, _fitted_k(nu.value, x, precision))
    elif precision <= 53:
        shape = _shape_of_k(2 * sympy.sqrt(U), DECAY_FROM / T)
        k0, k1 = (fitted_family(shape, DECAY_FROM / x, (order.base + k) ** 2 / 4) for k in (0, 1))
        far = recurrence(2 * (order.base + _K) / x, ONE, _K, k0, k1, order.steps)
        value = either(x, DECAY_FROM, value, far / call("sqrt", x))
    return right_of_zero(x, call("exp", -x) * value)


def _shape_of_k(nu: sympy.Expr, x: sympy.Expr) -> sympy.Expr:
    return sympy.besselk(nu, x) * sympy.exp(x) * sympy.sqrt(x)


def _fitted_k(nu: sympy.Expr, x: Node, precision: int) -> Node:
    return of_reciprocal(_shape_of_k(nu, T), x, DECAY_FROM, precision) / call("sqrt", x)


def _scaled_k(nu: Node, x: Node, precision: int) -> Node:
    """e^x K(x) = the integral of exp(x - x cosh t) cosh(nu t) over t > 0, by the trapezoid rule.

    With the step h, the relative error is below 2 K(x cos d)/K(x)/(exp(2 pi d/h) - 1) for any
    d < pi/2, and the logarithm of that ratio of Ks is below `growth`. The rest of the terms lie
    under a log-concave function, so its tangent bounds them.
    """
    digits = S(precision * 7 // 10)
    d = 1 / call("sqrt", S(3) / 5 + (x + nu) / (2 * digits))
    growth = (x + S(8) / 5 * nu + 1) * d**2 / 2
    h = call("guess", 2 * pi * d / (digits + growth + 1))
    radius = call("sqrt", x**2 + nu**2)
    reach = call("asinh", nu / x) + 2 * call("asinh", call("sqrt", (digits + 2) / (2 * radius)))
    count = call("nearest", reach / h + HALF)

    def fall(t: Node) -> Node:
        return -x * call("expm1", t) ** 2 / (2 * call("expm1", t) + 2)

    # The terms are taken relative to the largest, which may be far beyond a double.
    t, end = _K * h, count * h
    peak = ZERO if nu is ZERO else call("guess", x - radius + nu * call("asinh", nu / x))
    term = call("exp", fall(t) + nu * t - peak) * (1 + call("exp", -2 * nu * t)) / 2
    total = h * (call("exp", -peak) / 2 + node("sum", term, 1, count, _K))
    slope = x * call("sinh", end) - nu
    error = total * sympy.exp(-digits) + call("exp", fall(end) + nu * end - peak) / slope
    return call("exp", peak) * provided(node("within", total, error), slope)


def _airy(function: type, phase: sympy.Expr, x: Node, precision: int) -> Node:
    """A fit near 0, and Bessel functions of order 1/3 or 2/3 beyond: 9.6."""
    is_slope = function in (sympy.airyaiprime, sympy.airybiprime)
    size, nu = call("abs", x), S(2 if is_slope else 1) / 3
    zeta = 2 * size * call("sqrt", size) / 3
    front = (size if is_slope else call("sqrt", size)) / sympy.sqrt(3)
    if function in (sympy.airyai, sympy.airyaiprime):
        right = (-1 if is_slope else 1) / pi * call("exp", -zeta) * _fitted_k(nu, zeta, precision)
    else:
        right = call("besseli", nu, zeta) + call("besseli", -nu, zeta)
    left = _wave(as_node(nu), zeta, as_node(phase), precision)
    low, high = S(-7) / 2, S(9) / 4
    below, above = (fitted(function(T), x, a, b, precision) for a, b in ((low, 0), (0, high)))
    return either(x, 0, either(x, low, front * left, below), either(x, high, above, front * right))


BESSEL: dict[str, Callable[..., Node]] = {
    "besselj": besselj,
    "bessely": bessely,
    "besselk": besselk,
    "airyai": partial(_airy, sympy.airyai, pi / 4),
    "airybi": partial(_airy, sympy.airybi, -pi / 4),
    "airyaiprime": partial(_airy, sympy.airyaiprime, 3 * pi / 4),
    "airybiprime": partial(_airy, sympy.airybiprime, pi / 4),
}
