"""Points where a sum cancels or a formula jumps. Random points would never come near enough."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, pairwise

from numeric.export.domain import Domain, Point
from numeric.export.functions import as_function, result_at
from numeric.graph import Node, node, walk

MOST_PARTS, MOST_CROSSINGS = 16, 24
DISTANCES = (0, 3e-16, 1e-13, -1e-11, 1e-9, -1e-7)


def beside_crossings(root: Node, domain: Domain, points: Sequence[Point]) -> Iterator[Point]:
    """Points at and near where a part of a graph changes sign, along a line through a sample."""
    for point, name in islice(_crossings(root, domain, points), MOST_CROSSINGS):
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


def _crossings(root: Node, domain: Domain, points: Sequence[Point]) -> Iterator[tuple[Point, str]]:
    for part in islice(_parts(root), MOST_PARTS):
        step = as_function(part, [*domain.ranges])
        for name in sorted(x.value for x in part.free if not domain.ranges[x.value].is_integer):
            line = sorted({point[name] for point in points[::8]})
            for base in points[-2:] if len(part.free) > 1 else points[-1:]:
                for x in islice(_steps(step, base, name, line), 3):
                    yield base | {name: x}, name


def _steps(
    step: Callable[..., float], base: Point, name: str, line: list[float]
) -> Iterator[float]:
    def at(x: float) -> float:
        return result_at(step, base | {name: x})

    levels = [(x, level) for x in line if not math.isnan(level := at(x))]
    for (low, before), (high, after) in pairwise(levels):
        if before != after and low * high > 0:  # tiny values of both signs are sampled anyway
            while low < (middle := low + (high - low) / 2) < high:
                low, high = (middle, high) if at(middle) == before else (low, middle)
            yield high
