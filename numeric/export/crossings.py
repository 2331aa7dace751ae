"""Points where a sum cancels or a formula jumps. Random points would never come near enough."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice, pairwise

import sympy

from numeric.export.domain import Domain, Point
from numeric.export.helpers import log_gamma, log_gamma_density, log_rising, opened
from numeric.export.running import as_function, result_at
from numeric.graph import (
    Node,
    add,
    base_and_power,
    call,
    coefficient,
    factors,
    mul,
    node,
    select,
    substitute,
    terms,
    walk,
)

MAX_PARTS, MAX_CROSSINGS, MAX_PEAKS = 24, 32, 4
_STEEP = ("exp", "expm1", "sinh", "cosh", "erfc", "pow", "gamma")
DISTANCES = (0, 3e-16, 1e-13, -1e-11, 1e-9, -1e-7)
SUBNORMAL = sympy.Rational(1, 10**319)  # has few digits left

Condition = Callable[[Node], Node]  # given the argument that varies


def beside_crossings(root: Node, domain: Domain, points: Sequence[Point]) -> Iterator[Point]:
    """Points at and near where a part of a graph changes sign, along a line through a sample."""
    for point, name in islice(_crossings(root, domain, points), MAX_CROSSINGS):
        near = (point | {name: point[name] * (1 + distance)} for distance in DISTANCES)
        yield from filter(domain.allows, near)


def rescaled_crossings(root: Node, domain: Domain, points: Sequence[Point]) -> Iterator[Point]:
    """Points where a sum cancels, with another argument at every size.

    The rounding of log(x) - m shows in a density only if s is as small as that difference.
    """
    ranges = domain.ranges
    ordinary = [p for p in points if all(0.1 < abs(p[name]) < 8 for name in ranges)]
    near = beside_crossings(root, domain, [*points, *ordinary[:2]])
    for point in islice(near, 2, 100, 3) if ordinary else ():
        for name, r in ranges.items():
            sizes = (point[name] * 100.0**k for k in range(-9, 10)) if not r.is_integer else ()
            yield from (point | {name: x} for x in sizes if r.allows(x))


def in_the_tails(root: Node, domain: Domain, points: Sequence[Point]) -> Iterator[Point]:
    """Points at all distances from the mode of a density, where it is narrowest."""
    for sharpness, is_past in islice(_peaks(root), MAX_PEAKS):
        names = [] if domain.data else domain.ranges
        for mode, name in _where_largest(sharpness, is_past, domain, points, names):
            near = (mode[name] * (1 + side * 2**-k) for k in range(1, 40) for side in (1, -1))
            is_whole = domain.ranges[name].is_integer
            yield from (mode | {name: x // 1 if is_whole else x} for x in near)


def _peaks(root: Node) -> Iterator[tuple[Node, Condition]]:
    """For each peak, a node that is large where it is sharp, and a condition that changes at it."""
    for x in filter(_is_outside_loops, reversed(walk([root]))):
        if x.value is log_gamma_density:
            yield x.args[0], partial(_is_negative, x.args[0] - x.args[1])
        units = (coefficient(term)[1] for term in (x.args if x.op == "add" else ()))
        if gammas := [y for y in units if y.op == "lgamma" or y.value in (log_gamma, log_rising)]:
            yield add(*(call("abs", y) for y in gammas)), partial(_is_falling, x)
    for factor, gap, _ in magnified_differences(root):
        if _is_outside_loops(factor * gap):
            yield factor * max(gap.args, key=lambda term: term.order), partial(_is_negative, gap)


def _is_negative(x: Node, variable: Node) -> Node:
    return node("lt", x, 0)


def _is_falling(x: Node, variable: Node) -> Node:
    step = variable / 10**4
    return node("lt", *(substitute(x, variable, variable + y) for y in (step, -step)))


def magnified_differences(root: Node) -> Iterator[tuple[Node, Node, int]]:
    """Each c d^n in an exponent, as (c, d, n), where d is a difference of rounded numbers."""
    exponents = (x.args[0] for x in walk([root]) if x.op in ("exp", "expm1", "erf", "erfc"))
    for term in dict.fromkeys(term for exponent in exponents for term in terms(exponent)):
        for factor in factors(term):
            base, n = base_and_power(factor)
            if n > 0 and base.op == "add" and any(coefficient(y)[1].args for y in base.args):
                yield mul(*(y for y in factors(term) if y is not factor)), base, n


def at_underflow(root: Node, domain: Domain, points: Sequence[Point]) -> Iterator[Point]:
    """Points at which a steep factor has few digits left, and the other factors are largest."""
    products = (x for x in walk([root])[::-1] if x.op == "mul" and _is_outside_loops(x))
    for x in islice(products, MAX_PARTS):
        for steep in (base for base, _ in map(base_and_power, x.args) if base.op in _STEEP):
            others = mul(*(y for y in x.args if base_and_power(y)[0] is not steep))
            if others.free:
                is_past = partial(_is_negative, call("abs", steep) - SUBNORMAL)
                found = _where_largest(others, is_past, domain, points, _reals(steep, domain))
                yield from (point for point, _ in found if domain.allows(point))


def _where_largest(
    size: Node, condition: Condition, domain: Domain, points: Sequence[Point], names: Iterable[str]
) -> Iterator[tuple[Point, str]]:
    """Where a condition changes, along lines through the samples at which `size` is large."""
    height = as_function([size], domain, like_c=True)
    heights = ((abs(result_at(height, point)), point) for point in points)
    ranked = sorted((pair for pair in heights if pair[0] < math.inf), key=lambda pair: -pair[0])
    tests = {name: condition(node("input", value=name)) for name in names}
    for name in [name for name, test in tests.items() if name in {y.value for y in test.free}][:4]:
        step = as_function([select(tests[name], 1, 0)], domain, like_c=True)
        line = sorted({point[name] for point in points[::12]})
        for _, base in ranked[:64:8]:
            yield from ((base | {name: x}, name) for x in islice(_steps(step, base, name, line), 1))


def _is_outside_loops(x: Node) -> bool:
    return bool(x.free) and all(variable.op == "input" for variable in x.free)


def _reals(x: Node, domain: Domain) -> list[str]:
    names = sorted(y.value for y in x.free if y.value in domain.ranges)
    return [name for name in names if not domain.ranges[name].is_integer][:3]


def _parts(root: Node) -> Iterator[Node]:
    """Nodes whose values step where something happens, the outermost first."""
    for x in reversed(walk([root])):
        if _is_outside_loops(x):
            if x.op == "add":
                yield node("lt", x, 0)
            elif x.op in ("floor", "lt", "le"):
                yield x
            elif x.op in ("log", "lgamma", "sin", "cos", "tan", "helper"):
                yield node("lt", x, 0)
    for x in reversed(walk([root])):
        if x.op in _STEEP and _is_outside_loops(x):
            yield node("lt", node("abs", x), SUBNORMAL)
            yield node("lt", node("abs", x), sympy.oo)


def _crossings(root: Node, domain: Domain, points: Sequence[Point]) -> Iterator[tuple[Point, str]]:
    for part in islice(_parts(opened(root)), MAX_PARTS):
        step = as_function([part if part.op == "floor" else select(part, 1, 0)], domain)
        for name in _reals(part, domain):
            line = sorted({point[name] for point in points[::6]})
            for base in points[-2:] if len(part.free) > 1 else points[-1:]:
                for x in islice(_steps(step, base, name, line), 2):
                    yield base | {name: x}, name


def _steps(
    step: Callable[..., float], base: Point, name: str, line: list[float]
) -> Iterator[float]:
    def at(x: float) -> float:
        return result_at(step, base | {name: x})

    levels = [(x, level) for x in line if not math.isnan(level := at(x))]
    ordinary_first = sorted(pairwise(levels), key=lambda pair: abs(math.log(abs(pair[0][0]) or 1)))
    for (low, before), (high, after) in ordinary_first:
        if before != after and (low > 0 or high < 0):  # both sides of 0 are sampled anyway
            while low < (middle := _between(low, high)) < high:
                low, high = (middle, high) if at(middle) == before else (low, middle)
            yield high


def _between(low: float, high: float) -> float:
    if 0.25 < low / high < 4:
        return low + (high - low) / 2
    return math.copysign(math.sqrt(abs(low)) * math.sqrt(abs(high)), low)
