"""Formulas that know their edge values: exact zeros, infinities, nan, and what is not real.

Beside its value, each node gets conditions that hold only where it is *certainly* zero, infinite
and so on. None is ever negated, so where nothing is certain the value is as unknown as it was.

| `surely(c)`    | whether a condition is known to hold; never in doubt itself       |
| `is_known(x)`  | whether x is a real number with a valid bound                     |
| `bits(input)`  | whether an input is the double that `value` names: oo, nan, -0 |
| `nearest(x)`   | some whole number near x                                          |
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import sympy
from sympy import S, oo, pi

from numeric.compiler.symbolic.edge_values import DOMAINS, VALUES
from numeric.compiler.symbolic.special import as_cases
from numeric.graph import (
    CONDITIONS,
    FALSE,
    LOOPS,
    ONE,
    TRUE,
    Node,
    Operand,
    add,
    as_node,
    call,
    coefficient,
    node,
    rebuilt,
    rewrite,
    select,
    walk,
)

MAX_PAIRED_TERMS = 4
MAX_MATCHED_DEPTH = 8


def _joined(op: str, neutral: Node, decisive: Node, conditions: Iterable[Node]) -> Node:
    kept = [c for c in dict.fromkeys(conditions) if c is not neutral]
    if decisive in kept:
        return decisive
    return node(op, *kept) if kept[1:] else kept[0] if kept else neutral


def every(*conditions: Node) -> Node:
    """And."""
    return _joined("and", TRUE, FALSE, conditions)


def some(*conditions: Node) -> Node:
    """Or."""
    return _joined("or", FALSE, TRUE, conditions)


def surely(relation: str, x: Operand, y: Operand) -> Node:
    """Where x is known to be lt, le or eq y."""
    return node("surely", node(relation, x, y))


@dataclass(frozen=True)
class Facts:
    """A node's value, and where it is certainly each of these. An infinity has a sign."""

    value: Node
    finite: Node = FALSE
    zero: Node = FALSE
    positive: Node = FALSE
    negative: Node = FALSE
    infinite: Node = FALSE
    nan: Node = FALSE
    nonreal: Node = FALSE

    def at(self, point: sympy.Expr | int) -> Node:
        """Where it is certainly this number."""
        if point in (oo, -oo):
            return every(self.infinite, self.positive if point == oo else self.negative)
        return self.zero if point == 0 else surely("eq", self.value, point)

    def taking(self, condition: Node, constant: sympy.Expr | int) -> "Facts":
        """With a constant in place of the value where a condition holds."""
        if condition is FALSE:
            return self
        other = _of_constant(as_node(constant))
        merged = {
            name: some(mine, every(condition, getattr(other, name)))
            for name, mine in vars(self).items()
            if name != "value"
        }
        is_finite = other.finite is TRUE
        return Facts(select(condition, constant, self.value) if is_finite else self.value, **merged)


@dataclass(frozen=True)
class Decision:
    """Where a condition certainly holds, certainly fails, or compares a nan."""

    holds: Node
    fails: Node
    nan: Node


def with_edges(
    roots: Sequence[Node],
    is_strict: bool = False,
    ranges: Iterable[tuple[Node, tuple[float, float]]] = (),
) -> list[Node]:
    """The formulas as cases, for inputs that may be known to lie in finite ranges.

    If strict, any step that is not real makes the result nan.
    """
    roots = rewrite(roots, as_cases)
    known: dict[Node, Facts | Decision] = {x: _within(x, *ends) for x, ends in ranges}
    for x in walk(roots):
        if x not in known and not any(y.op == "index" for y in x.free):
            parts: list = [known[y] for y in x.args] if x.op not in LOOPS else []
            found = _decision(x, parts) if x.op in CONDITIONS else _facts(x, parts)
            if is_strict and isinstance(found, Facts):
                found = replace(found, nan=some(found.nan, found.nonreal), nonreal=FALSE)
            known[x] = found
    return [_result(root, known) for root in roots]


def _result(root: Node, known: dict) -> Node:
    x = known[root.args[0] if root.op in ("estimate", "radius") else root]
    cases = [(x.zero, 0), (x.at(-oo), -oo), (x.at(oo), oo), (some(x.nan, x.nonreal), S.NaN)]
    if root.op in ("estimate", "radius"):
        x = replace(x, value=node(root.op, x.value))
        cases = [(test, 0 if root.op == "radius" else value) for test, value in cases]
    result = x.value
    for test, value in cases:
        result = result if test is FALSE else node("select", test, value, result, value="edge")
    return result


def _of_constant(x: Node) -> Facts:
    if x.value is S.NaN or x.value is S.ComplexInfinity:
        return Facts(x, nan=TRUE)
    if not x.value.is_Number:
        return Facts(x, TRUE, FALSE, surely("lt", 0, x), surely("lt", x, 0))
    c = x.value
    tests = (c.is_finite, c.is_zero, c > 0, c < 0, c.is_infinite)
    return Facts(x, *(TRUE if test else FALSE for test in tests))


def _by_value(x: Node) -> Facts:
    signs = surely("eq", x, 0), surely("lt", 0, x), surely("lt", x, 0)
    return Facts(x, node("is_known", x), *signs)


def _within(x: Node, low: float, high: float) -> Facts:
    if low > 0 or high < 0:
        return Facts(x, TRUE, positive=TRUE) if low > 0 else Facts(x, TRUE, negative=TRUE)
    facts = replace(_by_value(x), finite=TRUE)
    return replace(facts, negative=FALSE) if low == 0 else facts


def _facts(x: Node, parts: list) -> Facts:
    if x.op == "const":
        return _of_constant(x)
    if x.op == "input":
        facts = _by_value(x)
        for special in (oo, -oo, S.NaN):
            facts = facts.taking(node("bits", x, value=str(special)), special)
        return facts
    if x.op in LOOPS:
        return _by_value(x)
    if x.op == "select":
        return _of_cases(*parts)
    if x.op == "provided":
        return _guarded(*parts)
    facts = _by_value(rebuilt(x, [part.value for part in parts]))
    facts = replace(facts, nan=some(*(part.nan for part in parts)))
    if x.op in _RULES:
        return _RULES[x.op](facts, x, *parts)
    if x.op in ("exp", "cosh", "erfc"):  # never 0 or negative, so no value need be looked at
        facts = Facts(facts.value, parts[0].finite, positive=parts[0].finite, nan=facts.nan)
    if x.op in ("sin", "cos", "tan"):
        facts = _reduced_exactly(facts, x.op, parts[0].value)
    for point, value in VALUES.get(x.op, {}).items():
        facts = facts.taking(parts[0].at(point), value)
    if x.op in DOMAINS:
        (low, high), (y,) = DOMAINS[x.op], parts
        below = FALSE if low is None else _is_below(y, _of_constant(as_node(low)))
        above = FALSE if high is None else _is_below(_of_constant(as_node(high)), y)
        facts = replace(facts, nonreal=some(y.nonreal, below, above))
    return facts


def _of_cases(test: Decision, a: Facts, b: Facts) -> Facts:
    merged = {
        name: some(every(test.holds, first), every(test.fails, getattr(b, name)))
        for name, first in vars(a).items()
        if name != "value"
    }
    value = select(test.holds, a.value, node("provided", b.value, test.fails))
    return replace(Facts(value, **merged), nan=some(merged["nan"], test.nan))


def _guarded(a: Facts, test: Decision) -> Facts:
    certain = {name: every(test.holds, fact) for name, fact in vars(a).items() if name != "value"}
    facts = Facts(node("provided", a.value, test.holds), **certain)
    return replace(facts, nan=some(facts.nan, test.nan))


def _decision(x: Node, parts: list) -> Decision:
    nans = [part.nan for part in parts]
    if x.op == "is_known":
        return Decision(parts[0].finite, FALSE, nans[0])
    if x.op == "not":
        return Decision(parts[0].fails, parts[0].holds, nans[0])
    if x.op in ("and", "or"):
        join, dual = (every, some) if x.op == "and" else (some, every)
        holds, fails = join(*(p.holds for p in parts)), dual(*(p.fails for p in parts))
        return Decision(holds, fails, every(*nans))
    a, b = parts
    below, above = _is_below(a, b), _is_below(b, a)
    equal = some(surely("eq", a.value, b.value), *(every(a.at(c), b.at(c)) for c in (0, oo, -oo)))
    outcomes = {
        "lt": (below, some(above, equal)),
        "le": (some(below, equal), above),
        "eq": (equal, some(below, above)),
    }
    return Decision(*outcomes[x.op], some(*nans))


def _is_below(a: Facts, b: Facts) -> Node:
    return some(
        surely("lt", a.value, b.value),
        every(a.at(-oo), some(b.finite, b.at(oo))),
        every(a.finite, b.at(oo)),
    )


def _one_is_nonreal(parts: Sequence[Facts], harmless: Sequence[Node]) -> Node:
    """Where one operand is not real, and each of the others is harmless."""
    one, none = FALSE, TRUE
    for part, is_harmless in zip(parts, harmless):
        one, none = (
            some(every(one, is_harmless), every(none, part.nonreal)),
            every(none, is_harmless),
        )
    return one


def _sum(facts: Facts, x: Node, *parts: Facts) -> Facts:
    for end in (oo, -oo):
        rest = every(*(some(p.finite, p.at(end)) for p in parts))
        facts = facts.taking(every(some(*(p.at(end) for p in parts)), rest), end)
    clash = every(*(some(*(p.at(end) for p in parts)) for end in (oo, -oo)))
    zero = [every(*(p.zero for p in parts))]
    for i, j in combinations(range(len(parts) if len(parts) <= MAX_PAIRED_TERMS else 0), 2):
        opposite = _are_equal(x.args[i], -x.args[j], 0)
        others = (p.finite if k in (i, j) else p.zero for k, p in enumerate(parts))
        zero.append(every(opposite, *others))
    facts = facts.taking(some(*zero), 0).taking(clash, S.NaN)
    return replace(
        facts, nonreal=_one_is_nonreal(parts, [some(p.finite, p.infinite) for p in parts])
    )


def _are_equal(x: Node, y: Node, depth: int) -> Node:
    """Where two formulas are one function of equal arguments, as exp(x) and exp(y) are at x = y."""
    if x is y:
        return TRUE
    is_alike = (x.op, x.value, len(x.args)) == (y.op, y.value, len(y.args))
    if not is_alike or not x.args or x.op in LOOPS or x.op == "select" or depth > MAX_MATCHED_DEPTH:
        return FALSE if depth == 0 or not (x.free or y.free) else surely("eq", x, y)
    left, right = list(x.args), list(y.args)
    if x.op in ("add", "mul"):
        left, right = (
            sorted((z for z in own if z not in other), key=lambda z: z.op)
            for own, other in ((left, right), (right, left))
        )
    by_parts = every(*(_are_equal(a, b, depth + 1) for a, b in zip(left, right)))
    return some(by_parts, surely("eq", x, y)) if depth else by_parts


def _product(facts: Facts, x: Node, *parts: Facts) -> Facts:
    positive, negative = TRUE, FALSE
    for p in parts:
        positive, negative = (
            some(every(positive, p.positive), every(negative, p.negative)),
            some(every(positive, p.negative), every(negative, p.positive)),
        )
    has_zero, has_infinity = some(*(p.zero for p in parts)), some(*(p.infinite for p in parts))
    finite = every(*(p.finite for p in parts))
    harmless = [some(p.positive, p.negative) for p in parts]
    return Facts(
        facts.value,
        finite,
        every(has_zero, finite),
        positive,
        negative,
        every(has_infinity, some(positive, negative)),
        some(facts.nan, every(has_zero, has_infinity)),
        _one_is_nonreal(parts, harmless),
    )


def _whole_power(facts: Facts, x: Node, base: Facts) -> Facts:
    is_odd = x.value % 2
    positive = base.positive if is_odd else some(base.positive, base.negative)
    facts = replace(facts, positive=positive, negative=base.negative if is_odd else FALSE)
    if x.value > 0:
        return replace(facts, finite=base.finite, zero=base.zero, infinite=base.infinite)
    nonreal = base.nonreal if x.value == -1 else FALSE
    # The reciprocal of an infinity is 0, which has no sign.
    signs = {name: every(base.finite, getattr(facts, name)) for name in ("positive", "negative")}
    facts = replace(facts, zero=FALSE, nonreal=nonreal, **signs).taking(base.infinite, 0)
    if is_odd and x.args[0].op == "input":
        plus, minus = (node("bits", x.args[0], value=zero) for zero in ("0", "-0"))
        return facts.taking(plus, oo).taking(minus, -oo)
    return facts.taking(base.zero, oo)


def _power(facts: Facts, x: Node, base: Facts, exponent: Facts) -> Facts:
    size = call("abs", base.value)
    is_small, is_large = surely("lt", size, 1), surely("lt", 1, size)
    vanishes = some(
        every(base.zero, exponent.positive),
        every(base.infinite, exponent.negative),
        every(is_small, exponent.at(oo)),
        every(is_large, exponent.at(-oo)),
    )
    grows = some(
        every(base.zero, exponent.negative),
        every(base.at(oo), exponent.positive),
        every(base.positive, is_large, exponent.at(oo)),
        every(base.positive, is_small, exponent.at(-oo)),
    )
    is_one = some(
        every(exponent.zero, some(base.finite, base.infinite)), every(base.at(1), exponent.finite)
    )
    is_whole = node("eq", exponent.value, call("nearest", exponent.value))
    is_moderate = surely("lt", call("abs", exponent.value), 2**40)
    nonreal = every(base.negative, base.finite, is_moderate, node("surely", node("not", is_whole)))
    return replace(facts, nonreal=nonreal).taking(vanishes, 0).taking(grows, oo).taking(is_one, 1)


def _angle(facts: Facts, _: Node, y: Facts, x: Facts) -> Facts:
    return facts.taking(every(y.zero, some(x.zero, x.positive)), 0)


def _reduced_exactly(facts: Facts, function: str, angle: Node) -> Facts:
    """sin(pi p t / q) after whole half turns are taken out of p t / q, which rounds nothing."""
    weight, t = coefficient(angle)
    ratio = weight / pi
    if not ratio.is_Rational or t is ONE:
        return facts
    top, bottom = 2 * ratio.p * t, 2 * ratio.q
    top = add(top, ratio.q) if function == "cos" else top
    k = call("nearest", top / bottom)
    rest = top - bottom * k
    if function == "tan":
        value = call("tan", rest * (pi / bottom))
    else:
        value = (1 - 2 * (k - 2 * call("nearest", k / 2)) ** 2) * call("sin", rest * (pi / bottom))
    return replace(_by_value(value), nan=facts.nan).taking(surely("eq", rest, 0), 0)


_RULES: dict = {"add": _sum, "mul": _product, "powi": _whole_power, "pow": _power, "atan2": _angle}
