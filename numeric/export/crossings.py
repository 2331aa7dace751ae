"""Points where a sum cancels or a formula jumps. Random points would never come near enough."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, pairwise

import sympy

from numeric.export.domain import Domain, Point
from numeric.export.running import as_function, result_at
from numeric.graph import Node, node, select, walk

MAX_PARTS, MAX_CROSSINGS = 24, 32
_STEEP = ("exp", "expm1", "sinh", "cosh", "erfc", "pow", "gamma")
DISTANCES = (0, 3e-16, 1e-13, -1e-11, 1e-9, -1e-7)


def beside_crossings(root: Node, domain: Domain, points: Sequence[Point]) -> Iterator[Point]:
    """Points at and near where a part of a graph changes sign, along a line through a sample."""
    for point, name in islice(_crossings(root, domain, points), MAX_CROSSINGS):
        near = (point | {name: point[name] * (1 + distance)} for distance in DISTANCES)
        yield from filter(domain.allows, near)


def _parts(root: Node) -> Iterator[Node]:
    """Nodes whose values step where something happens, the outermost first."""
    for x in reversed(walk([root])):
        if x.free and all(variable.op == "input" for variable in x.free):
            if x.op == "add":
                yield node("lt", x, 0)
            elif x.op in ("floor", "lt", "le"):
                yield x
            elif x.op in ("log", "lgamma", "sin", "cos", "tan", "helper"):
                yield node("lt", x, 0)
    for x in reversed(walk([root])):
        if x.op in _STEEP and x.free and all(variable.op == "input" for variable in x.free):
            yield node("lt", node("abs", x), sympy.Rational(1, 10**319))  # few digits are left
            yield node("lt", node("abs", x), sympy.oo)


def _crossings(root: Node, domain: Domain, points: Sequence[Point]) -> Iterator[tuple[Point, str]]:
    for part in islice(_parts(root), MAX_PARTS):
        step = as_function([part if part.op == "floor" else select(part, 1, 0)], domain)
        names = sorted(x.value for x in part.free if x.value in domain.ranges)
        for name in [name for name in names if not domain.ranges[name].is_integer][:3]:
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
