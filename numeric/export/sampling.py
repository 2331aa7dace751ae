"""The doubles at which exported code is measured: of every size, and where rounding does harm."""

import math
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import sympy
from sympy import Expr

from numeric.exact import Evaluator
from numeric.export.domain import Data, Domain, Point

MAX_SAMPLED_LENGTH = 5


@dataclass(frozen=True)
class DomainSampler:
    """Draws the numbers one at a time, each within what the earlier ones leave it."""

    domain: Domain

    @cached_property
    def _limits(self) -> list[tuple[str, set[str], bool, Evaluator]]:
        """Each inequality solved for a name: the others it needs, and whether it is a ceiling."""
        limits = []
        for relation in self.domain.relations:
            if isinstance(relation, sympy.Rel) and relation.rel_op not in ("==", "!="):
                gap = relation.lts - relation.gts
                if gap.has(sympy.Indexed):
                    continue
                for symbol in sympy.ordered(gap.free_symbols):
                    if (slope := gap.diff(symbol)).is_Rational and slope != 0:
                        others = {s.name for s in gap.free_symbols - {symbol}}
                        bound = Evaluator(-gap.subs(symbol, 0) / slope, sorted(others))
                        limits.append((symbol.name, others, bool(slope > 0), bound))
        return limits

    def points(self, seed: int = 0) -> Iterator[Point]:
        """Points of a finite domain: corners first, then all sizes and all distances from edges."""
        chooser = random.Random(seed)
        seen = set()
        for attempt in range(20_000 if self.domain.names else 1):
            point: Point = {}
            draw = _corner if attempt < 24 else _STYLES[attempt % len(_STYLES)]
            shuffled = chooser.sample([*self.domain.ranges], len(self.domain.ranges))
            # Lengths come first, or a large index would ask for a large array.
            for name in sorted(shuffled, key=lambda name: name not in self._counts):
                low, high = self._room(name, point)
                is_whole, how = self.domain.ranges[name].is_integer, draw
                if name in self._counts:
                    low = max(low, 1)
                    high, how = min(high, low + MAX_SAMPLED_LENGTH - 1), _ordinary
                x = how(chooser, low, high, [*point.values()], self.domain.ranges[name].smallest)
                point[name] = float(round(x)) if is_whole else x
            for name, data in self.domain.data.items():
                point[name] = _array(chooser, data, point, draw)
            point = {name: point[name] for name in self.domain.names}
            if (key := repr(point)) not in seen:
                seen.add(key)
                if self.domain.allows(point):
                    yield point

    @cached_property
    def _counts(self) -> set[str]:
        return {s.name for x in self.domain.data.values() for n in x.shape for s in n.free_symbols}

    def _room(self, name: str, point: Point) -> tuple[float, float]:
        """The ends of a range, narrowed by the values chosen so far."""
        low, high = self.domain.ranges[name].ends
        for subject, others, is_ceiling, bound in self._limits:
            if subject == name and others <= point.keys():
                x = bound.double(*(point[other] for other in bound.args))
                low, high = (low, min(high, x)) if is_ceiling else (max(low, x), high)
        return low, high

    def near(self, point: Point, chooser: random.Random) -> Point:
        """A point that differs in one number, by much or by little. It may be outside."""
        fixed = {*self._counts, *(name for name, data in self.domain.data.items() if data.levels)}
        name = chooser.choice([name for name in point if name not in fixed] or [*point])

        def moved(x: Any) -> Any:
            if isinstance(x, list):
                i = chooser.randrange(len(x))
                return [*x[:i], moved(x[i]), *x[i + 1 :]]
            x *= 1 + chooser.choice((-1, 1)) * 10 ** (-12 * chooser.random() ** 2)
            is_whole = self.domain.range_of(name).is_integer and math.isfinite(x)
            return float(round(x) + chooser.choice((-1, 1))) if is_whole else x

        return point | {name: moved(point[name])}


Draw = Callable[[random.Random, float, float, list[float], float], float]


def _array(chooser: random.Random, data: Data, point: Point, draw: Draw) -> list[Any]:
    """A small array. Some have entries that nearly agree, where variances cancel."""
    low, high = data.range.ends
    if data.levels:
        high, draw = low + point[data.levels] - 1, _ordinary
    known = [x for x in point.values() if not isinstance(x, list)]
    centre = draw(chooser, low, high, known, data.range.smallest)
    spread = 10 ** chooser.uniform(-12, -1) if draw is _awkward and chooser.random() < 0.25 else 0

    def filled(shape: tuple[Expr, ...]) -> Any:
        if shape:
            length = shape[0].xreplace({s: int(point[s.name]) for s in shape[0].free_symbols})
            return [filled(shape[1:]) for _ in range(max(int(length), 1))]
        x = centre * (1 + spread * chooser.uniform(-1, 1))
        if not spread:
            x = draw(chooser, low, high, [*known, centre], data.range.smallest)
        x = min(max(x, low), high)
        return float(round(x)) if data.range.is_integer else x

    return filled(data.shape)


def _corner(chooser: random.Random, low: float, high: float, *_: Any) -> float:
    return chooser.choice((low, high))


def _ordinary(chooser: random.Random, low: float, high: float, *_: Any) -> float:
    centre = min(max(0.0, low), high)
    return chooser.uniform(max(low, centre - 6), min(high, centre + 6))


def _any_size(
    chooser: random.Random, low: float, high: float, others: list[float], smallest: float
) -> float:
    """When all the arguments are drawn so, their products overflow and underflow."""
    least, most = max(smallest, low, -high, 1e-323), max(abs(low), abs(high))
    if least < most:
        x = 10 ** chooser.uniform(math.log10(least), min(math.log10(most), 308))
        if inside := [y for y in (x, -x) if low <= y <= high]:
            return chooser.choice(inside)
    return _ordinary(chooser, low, high)


def _awkward(
    chooser: random.Random, low: float, high: float, others: list[float], smallest: float
) -> float:
    """A number where formulas tend to go wrong."""

    def size(least: float, most: float) -> float:
        return chooser.choice((-1, 1)) * 10 ** chooser.uniform(math.log10(least), math.log10(most))

    def beside(x: float) -> float:
        return x + chooser.choice((0, 1, 1, 1)) * (abs(x) or 1) * size(1e-15, 1)

    largest = max(abs(low), abs(high), 1)
    least = max(smallest, low, -high, 1e-323)
    known = others or [1.0]
    kinds = (
        lambda: chooser.uniform(low, high),
        lambda: chooser.uniform(-8, 8),
        lambda: size(0.01, largest),
        lambda: size(1, min(largest, 1e18)),
        lambda: size(1, min(largest, 3000)),
        lambda: size(min(least, 0.1), 1),
        lambda: size(1e-18, 1),
        lambda: beside(chooser.choice((low, high))),
        lambda: chooser.choice((low, high)) + chooser.randint(-5, 5),
        lambda: beside(chooser.choice((0, 0.5, 1, -1, 2))),
        # A law has its mass where one argument is near another, or near a product such as n p.
        lambda: beside(chooser.choice(known)),
        lambda: beside(chooser.choice(known) * chooser.choice(known)),
    )
    for _ in range(20):
        if low <= (x := float(chooser.choice(kinds)())) <= high and not 0 < abs(x) < smallest:
            return x
    return _ordinary(chooser, low, high)


_STYLES: tuple[Draw, ...] = (_ordinary, _awkward, _awkward, _any_size, _awkward, _awkward)
