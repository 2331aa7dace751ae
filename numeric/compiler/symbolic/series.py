"""Hypergeometric sums, in which each term is the last one times a rational function.

A `series` node has the operands (weight, first, last, index, z, *numerators, *denominators), and
the number of numerators as its value. It is the sum of weight(j) h(j), where h(first) = 1 and
h(j + 1) = h(j) z numerators(j) / denominators(j). These are linear in j.
"""

from collections.abc import Sequence

from sympy import S

from numeric.graph import (
    ONE,
    ZERO,
    Node,
    add,
    as_node,
    base_and_power,
    call,
    factors,
    if_known,
    is_integer,
    mul,
    node,
    select,
    substitute,
    terms,
)

MAX_UNROLLED = 24


def series(
    above: Sequence[Node],
    below: Sequence[Node],
    z: Node,
    index: Node,
    *limits: Node,
    weight: Node = ONE,
) -> Node:
    """A series node; without limits, from 0 to infinity."""
    first, last = limits or (0, S.Infinity)
    return node("series", weight, first, last, index, z, *above, *below, value=len(above))


def hypergeometric(
    above: Sequence[Node], below: Sequence[Node], z: Node, is_positive: bool = True
) -> Node:
    """The series of (a1)_j (a2)_j ... z^j / ((b1)_j (b2)_j ...), with no j! unless it is a b.

    Where all its parameters are expected to be positive, the first tier takes only that case.
    """
    index = node("index", value="(term)")
    if is_positive:
        above, below, (z,) = ([call("positive", x) for x in xs] for xs in (above, below, [z]))
    return series([a + index for a in above], [b + index for b in below], z, index)


def recurrence(a: Node, b: Node, index: Node, y0: Node, y1: Node, n: Node) -> Node:
    """y(n) for a whole n >= 0, where y(k + 1) = a y(k) + b y(k - 1) and k is the index."""
    later = node("recurrence", a, 1, n - 1, index, b, y0, y1)
    return (later if n.value else y0) if is_integer(n) else select(node("eq", n, 0), y0, later)


def by_term_ratios(x: Node) -> Node | None:
    """A sum as its first term times a series, if that saves powers or gamma functions."""
    if x.op != "sum":
        return None
    term, first, last, index = x.args
    above: list[Node] = []
    below: list[Node] = []
    steps, weights, recurring = [], [], []
    for factor in factors(term):
        base, n = base_and_power(factor)
        ratio = _ratio(base, index) if index in base.free else (ONE, [], [])
        if ratio is None or abs(n) > 8:
            weights.append(factor)
            continue
        step, up, down = ratio
        steps.append(step**n)
        above += up * n + down * -n
        below += down * n + up * -n
        recurring.append(factor)
    if index not in mul(*recurring).free:
        return None
    start = substitute(mul(*recurring), index, first)
    if ZERO in (start, *steps):  # as for 0^j; the product would drop its other factors, nan or not
        return None
    count = last - first
    if not (is_integer(count) and count.value > 0):  # z^0 may be all, and is 1 only if z is defined
        start = if_known(start, mul(*steps))
    if is_integer(first) and is_integer(count) and 0 <= count.value <= MAX_UNROLLED:
        ratios = (mul(*steps, *above) / mul(*below), mul(*weights))
        return start * _written_out(*ratios, index, range(first.value, last.value + 1))
    total = start * series(above, below, mul(*steps), index, first, last, weight=mul(*weights))
    return (
        total
        if last.op == "const" and first.op == "const" and count.value >= 0
        else select(node("lt", last, first), 0, total)
    )


def _written_out(ratio: Node, weight: Node, index: Node, values: range) -> Node:
    parts, term = [], ONE
    for j in map(as_node, values):
        parts.append(term * substitute(weight, index, j))
        term *= substitute(ratio, index, j)
    return add(*parts)


def _ratio(x: Node, index: Node) -> tuple[Node, list[Node], list[Node]] | None:
    """x(j + 1)/x(j) as a constant, numerators and denominators."""
    if x.op not in ("gamma", "exp", "pow") or (x.op == "pow" and index in x.args[0].free):
        return None
    argument = x.args[-1]
    slope = _slope(argument, index)
    if slope is None:
        return None
    if x.op != "gamma":
        return (call("exp", slope) if x.op == "exp" else x.args[0] ** slope), [], []
    if not is_integer(slope) or abs(slope.value) > 4:
        return None
    up, down = range(slope.value), range(slope.value, 0)
    return ONE, [argument + i for i in up], [argument + i for i in down]


def _slope(x: Node, index: Node) -> Node | None:
    """The slope of a formula that is linear in the index."""
    slopes = []
    for term in terms(x):
        varying = [factor for factor in factors(term) if index in factor.free]
        if not varying:
            continue
        inner = ONE if varying[0] is index else varying[0].op == "add" and _slope(varying[0], index)
        if len(varying) > 1 or not inner:
            return None
        slopes.append(mul(inner, *(factor for factor in factors(term) if factor not in varying)))
    return add(*slopes)
