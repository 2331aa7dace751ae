"""The rational algebra of the first tier. Nothing is multiplied out, so nothing swells."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import sympy

from numeric.compiler.arithmetic import fraction, split_exponent
from numeric.graph import (
    ONE,
    Node,
    add,
    base_and_power,
    coefficient,
    factors,
    is_integer,
    mul,
    node,
    rewrite,
    walk,
)

MAX_FACTORED_TERMS = 200
MAX_GAMMA_SHIFT = 4


def common_measure(numbers: Iterable[sympy.Rational]) -> sympy.Rational:
    """The largest rational of which all these are whole multiples."""
    tops, bottoms = zip(*((x.p, x.q) for x in numbers))
    return sympy.Rational(math.gcd(*tops), math.lcm(*bottoms))


def with_common_sums(roots: Sequence[Node]) -> list[Node]:
    """Write sums that are multiples of one another, such as 1 - p and 2p - 2, by one of them."""
    first: dict[frozenset[tuple[sympy.Expr, Node]], tuple[sympy.Expr, Node]] = {}

    def rule(x: Node) -> Node | None:
        if x.op != "add":
            return None
        weights, rests = zip(*map(coefficient, x.args))
        if not all(weight.is_Rational for weight in weights):
            return None
        lead = weights[min(range(len(rests)), key=lambda i: rests[i].order)]
        shape = frozenset((weight / lead, rest) for weight, rest in zip(weights, rests))
        if shape not in first:
            is_level = len(set(map(abs, weights))) == 1
            first[shape] = (
                (sympy.sign(lead), add(*(t / abs(lead) for t in x.args))) if is_level else (lead, x)
            )
        size, model = first[shape]
        return model if size == lead else node("mul", lead / size, model)

    return rewrite(roots, rule)


def cancelled(roots: Sequence[Node]) -> list[Node]:
    """Cancel factors against divisors, and gammas against their neighbours.

    `beside(x, *others)` is x, known only where the others are: so a pole is still noticed.
    """
    checks: dict[Node, None] = {}
    seen: list[Node] = []

    def rule(x: Node) -> Node:
        seen.append(x)
        while x.op == "mul" and (found := _cancel_once(x)):
            x, check = found
            checks[check] = None
        return x

    first, *rest = rewrite(roots, rule)
    if _risks(seen) - _risks(walk([first, *rest, *checks])):
        return list(roots)  # more has dropped out, as y does from y (a/a - 1), and it may be nan
    # An element in doubt is redone for all the formulas, so one of them can carry the checks.
    return [node("beside", first, *checks) if checks else first, *rest]


def _risks(nodes: Iterable[Node]) -> set[Node]:
    """The inputs, functions and reciprocals among some nodes, but for gammas."""
    parts = (base_and_power(x) for x in nodes if x.op not in ("add", "mul", "const"))
    return {x if n == 1 else 1 / x for x, n in parts if n <= 1 and x.op != "gamma"}


def _cancel_once(x: Node) -> tuple[Node, Node] | None:
    """The product with one pair cancelled, and what must be known for that to be right."""
    powers = dict(enumerate(map(base_and_power, x.args)))
    above = {base: i for i, (base, n) in powers.items() if n > 0}
    gammas = [base for base in above if base.op == "gamma"][:8]
    for i, (low, m) in powers.items():
        if m > 0 or any(name.op == "index" for name in low.free):
            continue
        for high in [low] if low in above else gammas if low.op == "gamma" else []:
            if found := (ONE, 1 / low) if high is low else _gamma_ratio(high.args[0], low.args[0]):
                j = above[high]
                k = min(powers[j][1], -m)
                rest = (
                    base ** (n + k * (at == i) - k * (at == j)) for at, (base, n) in powers.items()
                )
                return mul(found[0] ** k, *rest), found[1]
    return None


def _gamma_ratio(x: Node, y: Node) -> tuple[Node, Node] | None:
    shift = x - y
    if not is_integer(shift) or abs(shift.value) > MAX_GAMMA_SHIFT:
        return None
    least = y if shift.value > 0 else x
    rising = mul(*(least + j for j in range(abs(shift.value))))
    return (rising if shift.value > 0 else 1 / rising), node("log", least)


class _Monomial(NamedTuple):
    weight: Node  # the factors that depend on no input
    powers: dict[tuple[Node, bool], int]  # by base, and whether it is above the line

    def node(self) -> Node:
        return mul(
            self.weight, *(x ** (n if is_above else -n) for (x, is_above), n in self.powers.items())
        )

    def over(self, key: tuple[Node, bool], n: int) -> "_Monomial":
        lowered = {**self.powers, key: self.powers[key] - n}
        return _Monomial(self.weight, {key: n for key, n in lowered.items() if n})


def factored(x: Node) -> Node | None:
    """Horner's rule in many variables: take out the factor that most terms have, and repeat."""
    if x.op != "add" or len(x.args) > MAX_FACTORED_TERMS:
        return None
    monomials = []
    for term in x.args:
        powers = (base_and_power(factor) for factor in factors(term) if factor.free)
        weight = mul(*(factor for factor in factors(term) if not factor.free))
        monomials.append(_Monomial(weight, {(base, n > 0): abs(n) for base, n in powers}))
    return _horner(monomials)


def _horner(monomials: list[_Monomial]) -> Node:
    parts: list[Node] = []
    while not (polynomial := _polynomial(monomials)):
        common = Counter(key for m in monomials for key in m.powers).most_common(1)
        if not common or common[0][1] < 2:
            return add(*parts, *(m.node() for m in monomials))
        key = common[0][0]
        inside = [m for m in monomials if key in m.powers]
        monomials = [m for m in monomials if key not in m.powers]
        n = min(m.powers[key] for m in inside)
        parts.append(_Monomial(ONE, {key: n}).node() * _horner([m.over(key, n) for m in inside]))
    return add(*parts, polynomial)


def _polynomial(monomials: list[_Monomial]) -> Node | None:
    """Monomials whose exponents lie on a line are one of them times a polynomial in their ratio."""
    keys = list(dict.fromkeys(key for m in monomials for key in m.powers))
    if (
        len(monomials) < 4
        or not 0 < len(keys) <= 4
        or not all(_is_moderate(m.weight) for m in monomials)
    ):
        return None
    rows = sorted(([m.powers.get(key, 0) for key in keys], i) for i, m in enumerate(monomials))
    start = rows[0][0]
    offsets = [[n - first for n, first in zip(row, start)] for row, _ in rows]
    places = [math.gcd(*offset) for offset in offsets]
    if not all(places[1:]):
        return None
    unit = math.gcd(*places)
    step = [n * unit // places[-1] for n in offsets[-1]]
    if places[-1] > 2 * unit * len(rows) or any(
        offset != [n * place // unit for n in step] for offset, place in zip(offsets, places)
    ):
        return None
    weights = {place // unit: monomials[i].weight for place, (_, i) in zip(places, rows)}
    ratio, lowest = (_Monomial(ONE, dict(zip(keys, powers))).node() for powers in (step, start))
    return lowest * node("polynomial", ratio, *(weights.get(j, 0) for j in range(max(weights) + 1)))


def _is_moderate(weight: Node) -> bool:
    value = fraction(weight.value) if weight.op == "const" else None
    return value is not None and abs(split_exponent(value)[1]) < 190
