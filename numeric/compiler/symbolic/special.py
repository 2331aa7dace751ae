"""Every function of the graph in terms of the few that an arithmetic has.

These forms use operations of their own:

| `provided(x, c)` | x, but unknown where the condition fails                      |
| `guess(x)`       | some double near x, taken as exact                            |
| `within(x, e)`   | a number within the absolute value of e from x                |
| `rough_polynomial` | a guess at a polynomial, in the first tier only             |
| `quotient(x, m)` | the floor of x/m                                              |
| `positive(x)`    | x, which an arithmetic may refuse unless it is positive       |
| `legendre(a, x)` | the continued fraction x^a e^-x / uppergamma(a, x)            |
"""

import math
from collections.abc import Callable, Sequence
from functools import reduce

import sympy
from sympy import S

from numeric.compiler.symbolic.series import hypergeometric
from numeric.graph import (
    HALF,
    ONE,
    ZERO,
    Node,
    add,
    as_node,
    base_and_power,
    call,
    coefficient,
    either,
    factors,
    is_integer,
    mul,
    node,
    rebuilt,
    rewrite,
    select,
    terms,
    walk,
)

MAX_CHAIN = 8
PI = as_node(S.Pi)
NOT_REAL = node("log", -1)


def elementary(roots: Sequence[Node], precision: int) -> list[Node]:
    """The same formulas, to within 2^-precision, without the functions of the table below."""

    def rule(x: Node) -> Node | None:
        if x.op == "polygamma":
            return _polygamma(x.args[0].value, x.args[1], precision)
        if x.op == "erfinv":
            y = x.args[0]
            return _inverse_erfc(y, either(y, 0, 1 + y, 1 - y), precision)
        if x.op == "erfcinv":
            q = x.args[0]
            return _inverse_erfc(1 - q, either(q, 1, q, 2 - q), precision)
        if x.op == "hyper":
            *parameters, z = x.args
            return hypergeometric(
                parameters[: x.value], [*parameters[x.value :], ONE], z, is_positive=False
            )
        if x.op in ("lt", "le") and not x.value:
            return _against_infinity(*x.args)
        return _FORMS[x.op](*x.args) if x.op in _FORMS else as_cases(x)

    return _balanced(rewrite(roots, rule))


def as_cases(x: Node) -> Node | None:
    """A least or greatest value by comparisons."""
    if x.op == "min":
        return reduce(lambda a, b: select(node("le", a, b), a, b), x.args)
    if x.op == "max":
        return reduce(lambda a, b: select(node("le", b, a), a, b), x.args)
    return None


def _balanced(roots: list[Node]) -> list[Node]:
    """Long chains of cases as trees, so that an element passes few tests."""
    nodes = walk(roots)
    links = {x.args[2] for x in nodes if x.op == "select"}
    new: dict[Node, Node] = {}
    for x in nodes:
        chain, y = [], x
        while x not in links and y.op == "select":
            chain.append((new[y.args[0]], new[y.args[1]]))
            y = y.args[2]
        is_long = len(chain) > MAX_CHAIN
        new[x] = _tree(chain, new[y])[1] if is_long else rebuilt(x, [new[arg] for arg in x.args])
    return [new[root] for root in roots]


def _tree(cases: list[tuple[Node, Node]], default: Node) -> tuple[Node, Node]:
    """Whether any of the cases holds, and the value."""
    if len(cases) == 1:
        return cases[0][0], select(*cases[0], default)
    half = len(cases) // 2
    (early, first), (late, second) = _tree(cases[:half], default), _tree(cases[half:], default)
    return node("or", early, late), select(early, first, second)


def everywhere(roots: Sequence[Node]) -> list[Node]:
    """Powers and gamma functions through logarithms, with their zeros and signs."""

    def rule(x: Node) -> Node | None:
        if x.op == "pow":
            return _power(*x.args)
        base, n = base_and_power(x)
        if base.op == "gamma" and n < 0:
            return select(node("lt", 0, call("is_gamma_pole", base.args[0])), 0, x)
        return None

    def gamma(x: Node) -> Node | None:
        if x.op != "gamma":
            return None
        (y,) = x.args
        size = call("exp", call("lgamma", either(y, 0, 1 - y, y)))
        return either(y, 0, PI / (call("sin", PI * y) * size), size)

    return rewrite(rewrite(roots, rule), gamma)


def provided(x: Node, *positive: Node) -> Node:
    """x where some numbers are positive, and unknown elsewhere."""
    return reduce(lambda y, p: node("provided", y, node("lt", 0, p)), positive, x)


def right_of_zero(x: Node, value: Node) -> Node:
    """A function that has a cut along the negative axis, from its value for positive x."""
    return select(node("lt", x, 0), NOT_REAL, provided(value, x))


def alternation(n: Node, otherwise: Node) -> Node:
    """(-1)^n where n is whole."""
    rest = _mod(n, as_node(2))
    return select(node("eq", rest, 0), 1, select(node("eq", rest, 1), -1, otherwise))


def _power(x: Node, y: Node) -> Node:
    at_zero = select(node("eq", y, 0), 1, provided(ZERO, y))
    sign = select(node("lt", x, 0), alternation(y, NOT_REAL), 1)
    return select(node("eq", x, 0), at_zero, sign * call("exp", y * node("log", call("abs", x))))


def _against_infinity(x: Node, y: Node) -> Node | None:
    """A comparison with +-oo needs only that the other side is finite."""
    for side, other, holds_at in ((x, y, S.NegativeInfinity), (y, x, S.Infinity)):
        if side.op == "const" and side.value.is_infinite:
            size = call("abs", other)
            return node("lt", -1, size) if side.value == holds_at else node("lt", size, -1)
    return None


def _floor(x: Node) -> Node:
    """Whole quotients are tested exactly, by clearing the denominator."""
    if x.op != "add":
        below = [factor for factor in factors(x) if base_and_power(factor)[1] < 0]
        if below:
            weight, rest = coefficient(mul(*(f for f in factors(x) if f not in below)))
            top, bottom = weight.as_numer_denom() if weight.is_Rational else (weight, 1)
            return call("quotient", top * rest, bottom / mul(*below))
    weights = [coefficient(term)[0] for term in terms(x)]
    common = math.lcm(*(weight.q for weight in weights if weight.is_Rational))
    return call("quotient", add(*(common * term for term in terms(x))), common)


def _mod(x: Node, m: Node) -> Node:
    return x - m * call("quotient", x, m)


def _odd(form: Callable[[Node], Node]) -> Callable[[Node], Node]:
    return lambda x: either(x, 0, -1, 1) * form(either(x, 0, -1, 1) * x)


def _sinh(x: Node) -> Node:
    return -call("exp", x) * call("expm1", -2 * x) / 2


def _tanh(x: Node) -> Node:
    return -call("expm1", -2 * x) / (2 + call("expm1", -2 * x))


def _atan2(y: Node, x: Node) -> Node:
    radius = call("sqrt", x**2 + y**2)
    angle = 2 * call("atan", y / (radius + call("abs", x)))
    left = select(node("lt", y, 0), -PI, PI) - angle
    return provided(select(node("le", 0, x), angle, left), radius)


def _polygamma(order: int, x: Node, precision: int) -> Node:
    """Shift x up, then use the asymptotic series, whose error is below its first omitted term."""
    shift, order = precision // 5 + order, int(order)
    y, sign = x + shift, (-1) ** (order + 1)

    def weight(k: int) -> sympy.Expr:
        return sympy.bernoulli(2 * k) * math.factorial(2 * k + order - 1) / math.factorial(2 * k)

    length = next(
        k
        for k in range(1, 99)
        if abs(weight(k)) * 2**precision < math.factorial(order) * shift ** (2 * k)
    )
    tail = reduce(lambda rest, k: (weight(k) + rest) / y**2, range(length - 1, 0, -1), ZERO)
    tail = node("within", tail, weight(length) / y ** (2 * length))
    leading = math.factorial(order - 1) / y**order if order else -call("log", y)
    near = add(HALF / y ** (order + 1), *((x + j) ** (-order - 1) for j in range(shift)))
    return provided(sign * (leading + tail / y**order + math.factorial(order) * near), x)


def _incomplete_gamma(a: Node, x: Node, is_upper: bool) -> Node:
    """A series up to two standard deviations above the mean, and a continued fraction beyond."""
    front, whole = x**a * call("exp", -x), call("gamma", a)
    lower = provided(front / a * hypergeometric([], [a + 1], x), a)
    upper = front / call("legendre", a, x)
    shape = either(a, 0, 0, a)
    switch = shape + 2 * call("sqrt", call("abs", shape)) + 2
    if is_upper:
        return either(x, switch, whole * (1 - lower / whole), upper)
    return either(x, switch, lower, whole * (1 - upper / whole))


def _incomplete_beta(a: Node, b: Node, x: Node) -> Node:
    """A series of positive terms from one end or the other.

    The series from the end nearer to x is the shorter, so it is used until the other tail would
    be too small to take from 1.
    """
    whole = call("gamma", a) * call("gamma", b) / call("gamma", a + b)
    mean = (a + 1) / (a + b + 2)
    spread = call("sqrt", mean * (1 - mean) / (a + b + 3))
    switch = either(
        mean + spread, HALF, mean + spread, either(HALF, mean - spread, mean - spread, HALF)
    )
    p, z = either(x, switch, a, b), either(x, switch, x, 1 - x)
    tail = x**a * (1 - x) ** b / p * hypergeometric([a + b], [p + 1], z)
    return provided(either(x, switch, tail, whole * (1 - tail / whole)), a, b)


def bessel_series(order: Node, x: Node, sign: int) -> Node:
    """The power series of I, or with the sign -1 of J. A negative order must not be whole."""
    y, z = order + 1, sign * x**2 / 4
    front = ONE if order is ZERO else (x / 2) ** order
    right = hypergeometric([], [ONE, y], z, is_positive=sign > 0) / call("gamma", y)
    if order.op == "const" and y.value > 0:
        return front * right
    reflected = call("sin", PI * y) * call("gamma", -order) / PI
    left = reflected * hypergeometric([], [ONE, y], z, is_positive=False)
    return front * (left if order.op == "const" else either(y, 0, left, right))


def _besseli(order: Node, x: Node) -> Node:
    if order.op == "const":
        return bessel_series(as_node(abs(order.value)) if is_integer(order) else order, x, 1)
    reflected = select(node("eq", order, call("nearest", order)), -order, order)
    return bessel_series(either(order, -HALF, reflected, order), x, 1)


def _root(
    start: Node, step: Callable[[Node], Node], curvature: Callable[[Node], Node], n: int
) -> Node:
    """Newton's method. The last step leaves an error below its square times |f''/f'|."""
    y = call("guess", start)
    for _ in range(n):
        y = call("guess", y - step(y))
    last = step(y)
    return provided(
        node("within", y - last, last**2 * curvature(y)), 1 - 64 * call("abs", last) * curvature(y)
    )


def _lambertw(x: Node) -> Node:
    rough = call("log1p", x)
    near_branch = call("sqrt", 2 + 2 * S.Exp1 * x)
    start = either(
        x,
        S(-1) / 4,
        near_branch * (1 - near_branch / 3) - 1,
        rough * (1 - call("log1p", rough) / (2 + rough)),
    )
    w = _root(
        start,
        lambda w: (w - x * call("exp", -w)) / (w + 1),
        lambda w: 1 + 1 / call("abs", w + 1),
        4,
    )
    return provided(w, w + 1)


def _inverse_erfc(x: Node, tail: Node, precision: int) -> Node:
    """The y with erf y = x, given also tail = 1 - |x|."""
    size = call("abs", x)
    w = -either(size, HALF, call("log1p", -(x**2)), call("log", tail * (1 + size)))
    y = x * call("erfinv_ratio", w)
    if precision <= 53:
        return y

    def step(y: Node) -> Node:
        slope = 2 / sympy.sqrt(S.Pi) * call("exp", -(y**2))
        far = either(x, 0, call("erfc", -y) - tail, tail - call("erfc", y))
        return either(size, HALF, call("erf", y) - x, far) / slope

    return _root(y, step, lambda y: 2 * call("abs", y) + 1, 0)


_FORMS: dict[str, Callable[..., Node]] = {
    "floor": _floor,
    "mod": _mod,
    "tan": lambda x: call("sin", x) / call("cos", x),
    "asin": lambda x: 2 * call("atan", x / (1 + call("sqrt", (1 - x) * (1 + x)))),
    "acos": lambda x: _atan2(call("sqrt", (1 - x) * (1 + x)), x),
    "atan2": _atan2,
    "sinh": _odd(_sinh),
    "cosh": lambda x: (call("exp", x) + 1 / call("exp", x)) / 2,
    "tanh": _odd(_tanh),
    "asinh": _odd(lambda x: call("log1p", x + x**2 / (1 + call("sqrt", 1 + x**2)))),
    "acosh": lambda x: provided(call("log1p", x - 1 + call("sqrt", (x - 1) * (x + 1))), x + 1),
    "atanh": _odd(lambda x: call("log1p", 2 * x / (1 - x)) / 2),
    "lambertw": _lambertw,
    "lowergamma": lambda a, x: _incomplete_gamma(a, x, is_upper=False),
    "uppergamma": lambda a, x: _incomplete_gamma(a, x, is_upper=True),
    "betainc": _incomplete_beta,
    "besseli": _besseli,
}
