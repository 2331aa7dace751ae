"""The inputs that exported code has to serve, and the points at which it is measured."""

import math
import random
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property

import sympy
from sympy import Basic

from numeric.exact import Evaluator

Point = dict[str, float]
End = Fraction | int | float

TINIEST = 1e-100  # the least size of an input that is measured, other than zero


@dataclass(frozen=True)
class Range:
    """The values of one argument. An open end is itself left out."""

    low: End = -math.inf
    high: End = math.inf
    is_integer: bool = False
    low_is_open: bool = False
    high_is_open: bool = False

    def within(self, largest: float, smallest: float) -> "Range":
        """The range with finite ends in place of infinite ones, and of an open end at zero."""
        low, high = self.low, self.high
        if low == -math.inf:
            low = -largest if high > -largest / 10 else largest * float(high)
        if high == math.inf:
            high = largest if low < largest / 10 else largest * float(low)
        if not self.is_integer:
            low = min(smallest, high / 10) if low == 0 and self.low_is_open else low
            high = max(-smallest, low / 10) if high == 0 and self.high_is_open else high
        is_open = self.low_is_open and low == self.low, self.high_is_open and high == self.high
        return Range(low, high, self.is_integer, *is_open)

    @cached_property
    def ends(self) -> tuple[float, float]:
        """The least and the greatest double in a finite range."""
        return self._inside(self.low, self.low_is_open, 1), self._inside(
            self.high, self.high_is_open, -1
        )

    def _inside(self, end: End, is_open: bool, inward: int) -> float:
        x = float((math.ceil if inward > 0 else math.floor)(end) if self.is_integer else end)
        if (x == end and is_open) or inward * x < inward * end:
            return x + inward if self.is_integer else math.nextafter(x, inward * math.inf)
        return x

    def text(self, name: str) -> str:
        """As in "0 < a <= 1/2"."""
        low, high = ("<" if is_open else "<=" for is_open in (self.low_is_open, self.high_is_open))
        whole = " (whole)" if self.is_integer else ""
        return f"{_number(self.low)} {low} {name} {high} {_number(self.high)}{whole}"


def _number(x: End) -> str:
    return f"{x:g}".replace("e+", "e").replace("e0", "e") if isinstance(x, float) else str(x)


@dataclass(frozen=True)
class Domain:
    """A range for each argument, in order, and relations between them such as k <= N."""

    ranges: Mapping[str, Range] = field(default_factory=dict)
    relations: tuple[Basic, ...] = ()

    def __hash__(self) -> int:
        return hash((*self.ranges.items(), self.relations))

    def within(self, largest: float, smallest: float) -> "Domain":
        """The domain with finite ranges."""
        ranges = {name: r.within(largest, smallest) for name, r in self.ranges.items()}
        return replace(self, ranges=ranges)

    def clauses(self) -> list[str]:
        """The ranges and relations as the user would write them."""
        relations = (
            f"{r.lhs} {r.rel_op} {r.rhs}" if r.is_Relational else str(r) for r in self.relations
        )
        alike: dict[Range, list[str]] = {}
        for name, r in self.ranges.items():
            alike.setdefault(r, []).append(name)
        names = {r: f"({', '.join(ns)})" if ns[1:] else ns[0] for r, ns in alike.items()}
        return [*(r.text(name) for r, name in names.items()), *relations]

    def allows(self, point: Point) -> bool:
        """Whether a point is in a finite domain."""
        for name, r in self.ranges.items():
            if not r.ends[0] <= point[name] <= r.ends[1] or (r.is_integer and point[name] % 1):
                return False
        return self._condition.holds(*map(point.get, self.ranges)) is True

    @cached_property
    def _condition(self) -> Evaluator:
        return Evaluator(sympy.And(*self.relations), self.ranges)

    @cached_property
    def _limits(self) -> list[tuple[str, set[str], bool, Evaluator]]:
        """Each inequality solved for a name: the others it needs, and whether it is a ceiling."""
        limits = []
        for relation in self.relations:
            if isinstance(relation, sympy.Rel) and relation.rel_op not in ("==", "!="):
                gap = relation.lts - relation.gts
                for symbol in sympy.ordered(gap.free_symbols):
                    if (slope := gap.diff(symbol)).is_Rational and slope != 0:
                        others = {s.name for s in gap.free_symbols - {symbol}}
                        bound = Evaluator(-gap.subs(symbol, 0) / slope, sorted(others))
                        limits.append((symbol.name, others, bool(slope > 0), bound))
        return limits

    def points(self) -> Iterator[Point]:
        """Points of a finite domain: corners first, then all sizes and all distances from edges."""
        chooser = random.Random(0)
        seen = set()
        for attempt in range(20_000 if self.ranges else 1):
            point: Point = {}
            for name in chooser.sample([*self.ranges], len(self.ranges)):
                low, high = self._room(name, point)
                is_corner = attempt < 24
                x = chooser.choice((low, high)) if is_corner else _draw(chooser, low, high, point)
                point[name] = float(round(x)) if self.ranges[name].is_integer else x
            point = {name: point[name] for name in self.ranges}
            if (key := tuple(point.values())) not in seen:
                seen.add(key)
                if self.allows(point):
                    yield point

    def _room(self, name: str, point: Point) -> tuple[float, float]:
        """The ends of a range, narrowed by the values chosen so far."""
        low, high = self.ranges[name].ends
        for subject, others, is_ceiling, bound in self._limits:
            if subject == name and others <= point.keys():
                x = bound.double(*(point[other] for other in bound.args))
                low, high = (low, min(high, x)) if is_ceiling else (max(low, x), high)
        return low, high

    def near(self, point: Point, chooser: random.Random) -> Point:
        """A point that differs in one argument, by much or by little. It may be outside."""
        name = chooser.choice([*point])
        x = point[name] * (1 + chooser.choice((-1, 1)) * 10 ** chooser.uniform(-8, 0))
        if self.ranges[name].is_integer:
            x = float(round(x) + chooser.choice((-1, 1)))
        return point | {name: x}


def _draw(chooser: random.Random, low: float, high: float, others: Point) -> float:
    """A number where formulas tend to go wrong, or an ordinary one."""

    def size(least: float, most: float) -> float:
        return chooser.choice((-1, 1)) * 10 ** chooser.uniform(math.log10(least), math.log10(most))

    def beside(x: float) -> float:
        return x + chooser.choice((0, 1, 1, 1)) * (abs(x) or 1) * size(1e-15, 1)

    largest = max(abs(low), abs(high), 1)
    known = [*others.values()] or [1.0]
    kinds = (
        lambda: chooser.uniform(low, high),
        lambda: chooser.uniform(-8, 8),
        lambda: size(0.01, largest),
        lambda: size(1, min(largest, 3000)),
        lambda: size(TINIEST, 1),
        lambda: beside(chooser.choice((low, high))),
        lambda: chooser.choice((low, high)) + chooser.randint(-5, 5),
        lambda: beside(chooser.choice((0, 0.5, 1, -1, 2))),
        # A law has its mass where one argument is near another, or near a product such as n p.
        lambda: beside(chooser.choice(known)),
        lambda: beside(chooser.choice(known) * chooser.choice(known)),
    )
    for _ in range(20):
        if low <= (x := float(chooser.choice(kinds)())) <= high:
            return x
    return chooser.uniform(low, high)
