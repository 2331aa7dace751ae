"""Rewrites that help only sometimes. The caller measures which do."""

from collections.abc import Iterator
from itertools import permutations

from numeric.graph import (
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
    mul,
    node,
    rewrite,
    terms,
    walk,
)
from numeric.rewriting.expressions import factored
from numeric.rewriting.patterns import rewritten
from numeric.rewriting.rules import COMPLEMENTS, DIFFERENCES, WHOLES
from numeric.rewriting.series import with_series
from numeric.rewriting.stable import stabilise

MAX_PAIRED_TERMS = 6
MAX_SERIES_NODES = 40
MAX_GEOMETRIC = 12  # terms


def neighbours(root: Node) -> Iterator[Node]:
    """The graphs that differ from one by a rule at a single node."""
    nodes = walk([root])
    old = set(nodes)

    def simplified(x: Node) -> Node | None:
        """Let a new sum such as b^2 - (b^2 - 4ac) cancel."""
        shorter = factored(x) if x.op == "add" and x not in old else None
        is_shorter = shorter and len(walk([shorter])) <= len(walk([x]))
        return shorter if is_shorter or (shorter and x.args[0] is -ONE) else None

    for x in reversed(nodes):
        if x.free:
            for other in _by_identities(x):
                yield replaced(root, x, rewrite(stabilise([other]), simplified)[0])
            for other in _by_algebra(x):
                yield replaced(root, x, other)


def replaced(root: Node, old: Node, new: Node) -> Node:
    """A graph with one node in place of another."""
    return rewrite([root], {old: new}.get)[0]


def _by_identities(x: Node) -> Iterator[Node]:
    yield from rewritten(WHOLES, x)
    if x.op == "add" and len(x.args) <= MAX_PAIRED_TERMS:
        for first, second in permutations(x.args, 2):
            rest = add(*(term for term in x.args if term not in (first, second)))
            for common, minuend, subtrahend in _as_difference(first, second):
                for other in rewritten((*COMPLEMENTS, *DIFFERENCES), minuend, subtrahend):
                    yield rest + common * other


def _geometric(first: Node, second: Node) -> Node | None:
    """p q^n - p for a ratio q = a/b, as p (a - b)/b (1 + q + ... + q^(n - 1))."""
    (weight, top), (other_weight, bottom) = coefficient(first), coefficient(second)
    low, high = (dict(map(base_and_power, factors(y))) for y in (bottom, top))
    gaps = {base: gap for base in low | high if (gap := high.get(base, 0) - low.get(base, 0))}
    gaps.pop(ONE, None)
    if weight != -other_weight or len(gaps) != 2 or sum(gaps.values()):
        return None
    b, a = sorted(gaps, key=gaps.__getitem__)
    if not 2 <= gaps[a] <= MAX_GEOMETRIC:
        return None
    k = max(low.get(a, 0), 0)  # (a/b)^k stays whole, so that neither power overflows
    rest = mul(
        *(base**n for base, n in (low | {a: low.get(a, 0) - k, b: low.get(b, 0) + k}).items())
    )

    q = _bracketed(a / b)
    return weight * rest * q**k * _bracketed((a - b) / b) * add(*(q**n for n in range(gaps[a])))


def _before_overflow(x: Node) -> Iterator[Node]:
    """(exp(y) - 1)/z as exp(y/2)/z times exp(y/2), where only exp(y) counts and would overflow."""
    for factor in x.args:
        base, n = base_and_power(factor)
        for weight, unit in map(coefficient, terms(base) if n > 0 else ()):
            if unit.op in ("exp", "expm1", "cosh", "sinh"):
                y, share = unit.args[0], as_node(weight)
                if unit.op in ("cosh", "sinh"):
                    sign = either(y, 0, -1, 1) if unit.op == "sinh" and n % 2 else ONE
                    y, share = call("abs", y), sign * weight / 2
                half = call("exp", n * y / 2)
                rest = mul(*(f for f in x.args if f is not factor))
                yield either(n * y, 700, x, _bracketed(_bracketed(share**n * rest) * half) * half)


def _bracketed(x: Node) -> Node:
    """A sum of one term, whose factors are not mixed with those around it."""
    return node("add", x)


def _as_difference(first: Node, second: Node) -> Iterator[tuple[Node, Node, Node]]:
    """Ways to write first + second as c (p - q)."""
    (weight, unit), (other_weight, other) = coefficient(first), coefficient(second)
    shared = [f for f in factors(unit) if f in factors(other) and f is not ONE]
    p, q = (mul(*(f for f in factors(y) if f not in shared)) for y in (unit, other))
    yield mul(weight, *shared), p, mul(-other_weight / weight, q)
    if first.op == "const" and not weight.is_Rational:
        scale = abs(other_weight) * (1 if weight.is_positive else -1)
        yield mul(scale), first / scale, -second / scale


def _by_algebra(x: Node) -> Iterator[Node]:
    if x.op == "add" and (other := factored(x)):
        yield other
        # Only where the sum cancels, since the other form may overflow or cancel elsewhere.
        yield either(call("abs", x), call("abs", x.args[-1]) / 2, other, x)
    if x.op == "add" and len(x.args) == 2:
        yield from filter(None, (_geometric(*pair) for pair in permutations(x.args)))
    if x.op == "mul":
        yield from _before_overflow(x)
    parts = walk([x])
    if len(parts) <= MAX_SERIES_NODES and any(y.op == "add" for y in parts):
        yield from with_series(x)


def log_sum_exp(root: Node) -> Node:
    """Take the largest exponential out of each sum of them, so that none overflows."""
    return rewrite(rewrite([root], _shifted), _merged_powers)[0]


def is_mixture(x: Node) -> bool:
    """Whether a node is a sum of exponentials only, which may all underflow at once."""
    return x.op == "add" and all(_as_exponential(term)[1] is not ZERO for term in x.args)


def _shifted(x: Node) -> Node | None:
    if x.op != "add":
        return None
    weights, exponents = zip(*map(_as_exponential, terms(x)))
    if len(set(exponents)) < 2:
        return None
    top = node("max", *dict.fromkeys(exponents))
    if weights == (ONE, ONE):
        return call("exp", top) * (1 + call("exp", -call("abs", exponents[1] - exponents[0])))
    return call("exp", top) * add(*(w * call("exp", y - top) for w, y in zip(weights, exponents)))


def _as_exponential(x: Node) -> tuple[Node, Node]:
    """The w and y for which x is w exp(y)."""
    powers = [(factor, *base_and_power(factor)) for factor in factors(x)]
    exponent = add(ZERO, *(n * base.args[0] for _, base, n in powers if base.op == "exp"))
    return mul(*(factor for factor, base, _ in powers if base.op != "exp")), exponent


def _merged_powers(x: Node) -> Node | None:
    """One exponential in a product, so that a divisor underflows rather than overflows."""
    if x.op not in ("mul", "powi"):
        return None
    weight, exponent = _as_exponential(x)
    return weight * call("exp", exponent)
