"""Rewrites that avoid cancellation and overflow.

`stabilise` keeps the value at every real point. `with_positive_bases` and `in_log_space` keep it
where the bases of powers and the arguments of gamma functions are positive.
"""

from collections.abc import Sequence

from sympy import S

from numeric.graph import (
    HALF,
    ONE,
    Node,
    add,
    base_and_power,
    call,
    coefficient,
    either,
    factors,
    mul,
    node,
    rewrite,
    terms,
    walk,
)
from numeric.rewriting.patterns import rewritten
from numeric.rewriting.rules import COMPLEMENTS


def stabilise(roots: Sequence[Node]) -> list[Node]:
    """Use expm1, log1p and erfc where a difference from 1 is written out."""
    return rewrite(roots, _stable)


def real_or_unknown(x: Node) -> Node | None:
    """Guard log(exp(z)) where z may not be real: `stabilise` makes it z, though it may be real."""
    bases = (base_and_power(y)[0] for y in factors(x.args[0])) if x.op == "log" else ()
    inside = walk(y.args[0] for y in bases if y.op == "exp")
    if any(y.op in ("log", "sqrt", "pow", "asin", "acos", "acosh", "atanh") for y in inside):
        return node("provided", x, node("is_known", x))
    return None


def with_positive_bases(roots: Sequence[Node]) -> list[Node]:
    """Take powers near 1, and logarithms of powers and gamma functions, through logarithms."""
    return rewrite(roots, _through_logarithms)


def in_log_space(roots: Sequence[Node]) -> list[Node]:
    """Write each product of several gammas, powers and exponentials as one exponential."""

    def rule(x: Node) -> Node | None:
        rest, logs = _split_logarithms(x, ("exp", "pow", "gamma"))
        return rest * call("exp", add(*logs)) if len(logs) > 1 else None

    return rewrite(roots, rule)


def logarithm(x: Node) -> Node:
    """A stable form of log x."""
    rest, logs = _split_logarithms(x, ("exp",))
    if odds := _odds(x):
        return -call("log1p", 1 / odds)
    if logs:
        return add(*logs, logarithm(rest))
    weight, unit = coefficient(x)
    if x.op == "powi" and x.value == -1:
        return -logarithm(x.args[0])
    if x.op == "add" and x.args[0] is ONE:
        return call("log1p", x - 1)
    if unit.op == "expm1" and weight == -1:
        y = unit.args[0]
        return either(y, -HALF, call("log1p", -call("exp", y)), call("log", x))
    if unit.op == "erfc" and weight == S.Half:
        tail = call("erfc", call("abs", unit.args[0])) / 2
        return either(unit.args[0], 0, call("log1p", -tail), call("log", tail))
    return call("log", x)


def _stable(x: Node) -> Node | None:
    if x.op == "log":
        return logarithm(x.args[0])
    if x.op != "add":
        return None
    if x.args[0].op == "const":
        constant = x.args[0]
        for term in x.args[1:]:
            if stable := _complement(-term / constant):
                return x - constant - term + constant * stable
    return _normal_interval(x)


def _complement(x: Node) -> Node | None:
    """1 - x without the subtraction, if there is such a form."""
    return next(rewritten(COMPLEMENTS, ONE, x), None)


def _odds(x: Node) -> Node | None:
    """The exponential w, if x is w/(1 + w)."""
    return next((w for w in factors(x) if w.op == "exp" and x is w / (1 + w)), None)


def _normal_interval(x: Node) -> Node | None:
    """Take erf(b) - erf(a) from the nearer tail."""
    erfs = [(term, *coefficient(term)) for term in terms(x) if coefficient(term)[1].op == "erf"]
    if len(erfs) != 2:
        return None
    (first, weight, upper), (second, other, lower) = erfs
    if weight not in (other, -other):
        return None
    b, a = upper.args[0], lower.args[0] * (-1 if weight == other else 1)
    side = either(a + b, 0, -1, 1)
    return x - first - second + weight * side * (call("erfc", side * a) - call("erfc", side * b))


def _through_logarithms(x: Node) -> Node | None:
    if x.op == "log":
        bases = [base_and_power(factor)[0] for factor in factors(x.args[0])]
        if len(set(bases)) < len(bases):
            return None  # the logarithms of a factor and of the same divisor would hide a pole
        rest, logs = _split_logarithms(x.args[0], ("exp", "pow", "gamma", "sqrt"))
        return add(*logs, logarithm(rest)) if logs else None
    if x.op == "add" and x.args[0].op == "const":
        constant = x.args[0]
        for term in x.args[1:]:
            rest, logs = _split_logarithms(-term / constant, ("exp", "pow"))
            if rest is ONE:
                return x - constant - term - constant * call("expm1", add(*logs))
    if x.op == "pow" and x.args[0].op == "add" and x.args[0].args[0] is ONE:
        return call("exp", x.args[1] * logarithm(x.args[0]))
    return None


def _split_logarithms(x: Node, kinds: tuple[str, ...]) -> tuple[Node, list[Node]]:
    """A product's factors of other kinds, and the logarithm of each factor of these kinds."""
    rest, logs = [], []
    for factor in factors(x):
        base, n = base_and_power(factor)
        if base.op not in kinds or (base.op == "pow" and is_alternating(base)):
            rest.append(factor)
        elif base.op == "gamma":
            logs.append(n * call("lgamma", base.args[0]))
        elif base.op == "exp":
            logs.append(n * base.args[0])
        else:
            exponent = HALF if base.op == "sqrt" else base.args[1]
            logs.append(n * exponent * logarithm(base.args[0]))
    return (mul(*rest) if logs else x), logs


def is_alternating(power: Node) -> bool:
    """Whether a power's base is written with a minus sign, as in (-1)^k or (-x)^k.

    The bases -log(p) and -expm1(x), which is 1 - exp(x), are meant to be positive.
    """
    weight, unit = coefficient(power.args[0])
    return bool(weight.is_negative) and unit.op not in ("expm1", "log", "log1p")
