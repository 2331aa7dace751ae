"""Rewrites that help only sometimes. The caller measures which do."""

from collections.abc import Iterator, Sequence
from itertools import permutations

from numeric.graph import (
    HALF,
    ONE,
    ZERO,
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
from numeric.rewriting.expressions import bracketed, collected, distributed, factored
from numeric.rewriting.patterns import Identity, rewritten
from numeric.rewriting.rules import CENTRAL, COMPLEMENTS, DIFFERENCES, WHOLES
from numeric.rewriting.scaling import scaled_forms
from numeric.rewriting.series import with_series
from numeric.rewriting.stable import stabilise

MAX_PAIRED_TERMS = 6
MAX_SERIES_NODES = 40
MAX_SCALED = 60  # nodes
MAX_REGROUPED = 14  # nodes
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
    yield from _differences(x, (*COMPLEMENTS, *DIFFERENCES))


def _differences(x: Node, rules: Sequence[Identity]) -> Iterator[Node]:
    """A sum with a rule applied to two of its terms, or to a root and all the others."""
    if x.op != "add" or len(x.args) > MAX_PAIRED_TERMS:
        return
    for first, second in permutations(x.args, 2):
        rest = add(*(term for term in x.args if term not in (first, second)))
        for common, minuend, subtrahend in _as_difference(first, second):
            for other in rewritten(rules, minuend, subtrahend):
                yield rest + common * other
    for term in x.args if len(x.args) > 2 else ():
        weight, root = coefficient(term)
        if root.op == "sqrt":
            others = distributed((term - x) / weight)
            yield from (weight * other for other in rewritten(rules, root, others))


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

    q = bracketed(a / b)
    return weight * rest * q**k * bracketed((a - b) / b) * add(*(q**n for n in range(gaps[a])))


def _regrouped(x: Node) -> Iterator[Node]:
    """A small polynomial of over two terms, by powers of each of its variables."""
    parts = walk([x])[:-1]
    has_many_terms = len(x.args) > 2 or any(y.op == "add" for y in parts)
    if len(parts) <= MAX_REGROUPED and len(x.free) > 1 and has_many_terms:
        atoms = [y for y in parts if y.op in ("input", "exp")]
        yield from filter(None, (collected(x, atom) for atom in atoms))


def _near_pole(x: Node) -> Iterator[Node]:
    """log1p(y) where y is near -1, from 1 + y with its rounded parts last: (3 - 4p)/3."""
    (y,) = x.args
    (whole,) = rewrite([1 + y], lambda z: call("exp", *z.args) - 1 if z.op == "expm1" else None)
    divisor = coefficient(y)[0].as_numer_denom()[1]
    cleared = [bracketed(divisor + divisor * y) / divisor] if divisor != 1 else []
    for other in [*cleared, *_regrouped(whole)]:
        yield either(y, -HALF, call("log", other), x)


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
    if x.op == "add":
        yield from _regrouped(x)
    if x.op == "add" and any(y.op == "erfc" for term in x.args for y in factors(term)):
        yield from _differences(x, CENTRAL)
    if x.op == "log1p":
        yield from _near_pole(x)
    parts = walk([x])
    if x.op in ("mul", "powi", "log", "log1p", "add") and len(parts) <= MAX_SCALED:
        yield from scaled_forms(x)
    may_cancel = any(y.op == "add" for y in parts) or (x.op == "log" and len(parts) > 3)
    if len(parts) <= MAX_SERIES_NODES and may_cancel:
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
