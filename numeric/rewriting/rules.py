"""The identities. Each line gives a name, a minuend, a subtrahend and the stable form.

`either(x, y, f, g)` is f where x < y and g elsewhere. tests/export/test_rewriting.py evaluates
both sides of each rule.
"""

from functools import partial

from sympy import S

from numeric.graph import HALF, ONE, ZERO, Node, as_node, call, either, node
from numeric.rewriting.patterns import Identity, variable

a, b, c = map(variable, "abc")
d = a - b
exp, expm1, log, log1p, sqrt, hypot, size, erf, erfc = (
    partial(call, name) for name in "exp expm1 log log1p sqrt hypot abs erf erfc".split()
)
sin, cos, tan, asin, acos, atan, sinh, cosh, tanh, asinh, acosh = (
    partial(call, name) for name in "sin cos tan asin acos atan sinh cosh tanh asinh acosh".split()
)
POSITIVE = node("and", node("lt", 0, a), node("lt", 0, b))


def _sech(x: Node) -> Node:
    return 2 * exp(-size(x)) / (1 + exp(-2 * size(x)))


def _logistic(x: Node) -> Node:
    return exp(node("min", x, 0)) / (1 + exp(-size(x)))


def _arcsines(x: Node, y: Node) -> Node:
    return 2 * call("atan2", x - y, sqrt((1 - x) * (1 + x)) + sqrt((1 - y) * (1 + y)))


# Differences from 1. They never do harm, and so the compiler always applies them.
COMPLEMENTS = (
    Identity("1 - exp", ONE, exp(a), -expm1(a)),
    Identity("1 - cos", ONE, cos(a), 2 * sin(a / 2) ** 2),
    Identity("1 - erf", ONE, erf(a), erfc(a)),
    Identity("1 + erf", ONE, -erf(a), erfc(-a)),
    Identity("1 - erfc", ONE, erfc(a), erf(a)),
    Identity("the other normal tail", ONE, erfc(a) / 2, erfc(-a) / 2),
    Identity("1 - reciprocal", ONE, 1 / (1 + a), a / (1 + a)),
    Identity("1 - logistic", ONE, exp(a) / (1 + exp(a)), 1 / (1 + exp(a))),
)

# They help where a - b simplifies, as (x + h) - x does, or is itself exact.
DIFFERENCES = (
    Identity("conjugate of two roots", sqrt(a), sqrt(b), d / (sqrt(a) + sqrt(b))),
    Identity("conjugate", sqrt(a), b, either(0, b, (a - b**2) / (sqrt(a) + b), sqrt(a) - b)),
    Identity(
        "reciprocal roots", 1 / sqrt(a), 1 / sqrt(b), -d / (sqrt(a) * sqrt(b) * (sqrt(a) + sqrt(b)))
    ),
    Identity(
        "ratio to a root - 1",
        a / sqrt(b),
        ONE,
        either(0, a, (a**2 - b) / (a * sqrt(b) + b), a / sqrt(b) - 1),
    ),
    Identity("reciprocals", 1 / a, 1 / b, -d / (a * b)),
    Identity("squares", a**2, b**2, d * (a + b)),
    Identity("square - 1", a**2, ONE, (a - 1) * (a + 1)),
    Identity("cubes", a**3, b**3, d * (a**2 + a * b + b**2)),
    Identity(
        "powers",
        a**c,
        b**c,
        either(size(d), b, b**c * expm1(c * log1p(d / b)), a**c - b**c),
        POSITIVE,
    ),
    Identity("power - 1", a**b, ONE, expm1(b * log(a)), node("lt", 0, a)),
    Identity("exponentials", exp(a), exp(b), either(d, 0, exp(b) * expm1(d), -exp(a) * expm1(-d))),
    Identity("logarithms", log(a), log(b), either(d, 0, -log1p(-d / a), log1p(d / b)), POSITIVE),
    Identity(
        "log - number", log(a), b, either(size(log(a) - b), 1, log1p(a * exp(-b) - 1), log(a) - b)
    ),
    Identity("log1p - log", log1p(a), log(a), log1p(1 / a), node("lt", 0, a)),
    Identity("sines", sin(a), sin(b), cos(b) * sin(d) - 2 * sin(b) * sin(d / 2) ** 2),
    Identity("cosines", cos(a), cos(b), -sin(b) * sin(d) - 2 * cos(b) * sin(d / 2) ** 2),
    Identity("sines, about their middle", sin(a), sin(b), 2 * cos((a + b) / 2) * sin(d / 2)),
    Identity("cosines, about their middle", cos(a), cos(b), -2 * sin((a + b) / 2) * sin(d / 2)),
    Identity("tangents", tan(a), tan(b), sin(d) / (cos(a) * cos(b))),
    Identity("cotangents", cos(a) / sin(a), cos(b) / sin(b), -sin(d) / (sin(a) * sin(b))),
    Identity("sum of sines", sin(a), -sin(b), 2 * sin((a + b) / 2) * cos(d / 2)),
    Identity("arcsines", asin(a), asin(b), _arcsines(a, b)),
    Identity("arccosines", acos(a), acos(b), _arcsines(b, a)),
    Identity("arctangents", atan(a), atan(b), call("atan2", d, 1 + a * b)),
    Identity("pi/2 - atan", as_node(S.Pi / 2), atan(a), call("atan2", 1, a)),
    Identity("pi/2 - asin", as_node(S.Pi / 2), asin(a), acos(a)),
    Identity("pi/2 - acos", as_node(S.Pi / 2), acos(a), asin(a)),
    Identity("1 - cos^2", ONE, cos(a) ** 2, sin(a) ** 2),
    Identity("1 - sin^2", ONE, sin(a) ** 2, cos(a) ** 2),
    Identity("hyperbolic sines", sinh(a), sinh(b), 2 * cosh((a + b) / 2) * sinh(d / 2)),
    Identity("hyperbolic cosines", cosh(a), cosh(b), 2 * sinh((a + b) / 2) * sinh(d / 2)),
    Identity(
        "hyperbolic tangents",
        tanh(a),
        tanh(b),
        either(d, 0, 2, -2)
        * expm1(-2 * size(d))
        * _logistic(2 * node("max", a, b))
        * _logistic(-2 * node("min", a, b)),
    ),
    Identity("cosh - 1", cosh(a), ONE, 2 * sinh(a / 2) ** 2),
    Identity("cosh - sinh", cosh(a), sinh(a), exp(-a)),
    Identity("1 - tanh", ONE, tanh(a), 2 / (1 + exp(2 * a))),
    Identity("1 + tanh", ONE, -tanh(a), 2 / (1 + exp(-2 * a))),
    Identity("1 - tanh^2", ONE, tanh(a) ** 2, 4 * exp(-2 * size(a)) / (1 + exp(-2 * size(a))) ** 2),
)

# `stabilise` would undo these, which are better only in the middle of a distribution.
CENTRAL = (
    Identity(
        "normal tails that overlap",
        erfc(a),
        erfc(b),
        either(size(a) + size(b), 1, erf(b) - erf(a), erfc(a) - erfc(b)),
    ),
)

WHOLES = (
    Identity("scaled root", sqrt(a**2 + b**2), ZERO, hypot(a, b)),
    Identity("scaled root with 1", sqrt(1 + a**2), ZERO, hypot(1, a)),
    Identity("root of a product", sqrt(a * b), ZERO, sqrt(a) * sqrt(b), POSITIVE),
    Identity("asinh", log(a + sqrt(a**2 + 1)), ZERO, asinh(a)),
    Identity("acosh", log(a + sqrt(a**2 - 1)), ZERO, acosh(a), node("lt", 0, a)),
    Identity("tanh", (exp(a) - exp(-a)) / (exp(a) + exp(-a)), ZERO, tanh(a)),
    Identity("log near 1", log(a), ZERO, either(size(a - 1), HALF, log1p(a - 1), log(a))),
    Identity("log of a product", log(a * b), ZERO, log(a) + log(b), POSITIVE),
    Identity(
        "log cosh",
        log(cosh(a)),
        ZERO,
        either(size(a), 1, log1p(2 * sinh(a / 2) ** 2), size(a) + log((1 + exp(-2 * size(a))) / 2)),
    ),
    Identity("acos near 1", acos(1 + a), ZERO, 2 * asin(sqrt(-a / 2))),
    Identity("acosh near 1", acosh(1 + a), ZERO, 2 * asinh(sqrt(a / 2))),
    Identity("1/expm1", 1 / expm1(a), ZERO, either(a, 1, 1 / expm1(a), -exp(-a) / expm1(-a))),
    Identity("1/cosh", 1 / cosh(a), ZERO, _sech(a)),
)
