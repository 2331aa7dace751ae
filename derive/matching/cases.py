"""Test cases: the refutation sampler's points, as the doubles that a function will be given."""

import math
import random
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import sympy
from flint import fmpq

from derive.matching.specification import Specification
from derive.proof.refutation.points import Formula, Point, Sample
from derive.proof.refutation.region import Region
from derive.proof.refutation.sampler import Sampler
from numeric.exact.conversion import nearest_double

Place = tuple[str, tuple[int, ...]]  # a symbol, or an entry of some data: ("x", (3,))
Numbers = dict[Place, Any]  # ints, floats and complex numbers

# The sizes that are tried where the assumptions set no bound.
MAX_SIZE, MIN_SIZE = 1e15, 1e-15
MAX_INTEGER = 10**4  # the function may loop that often, or take its factorial
MAX_LENGTH = 7  # beyond the least length that is allowed
MAX_DRAWS = 6


@dataclass(frozen=True)
class Case:
    """An allowed point. `numbers` may hold entries beyond `shapes`, which assumptions refer to."""

    numbers: Numbers
    shapes: dict[str, tuple[int, ...]]

    @property
    def reals(self) -> list[Place]:
        """The places of the numbers that can vary continuously."""
        return [place for place, x in self.numbers.items() if not isinstance(x, int)]

    def is_within(self, size: float) -> bool:
        """Whether each number is 0, or between 1/size and size."""
        return all(not x or 1 / size <= abs(x) <= size for x in self.numbers.values())


def point_of(numbers: Numbers) -> Point:
    """The numbers as the evaluator and the region take them."""
    values: dict[str, Any] = {}
    for (name, indices), x in numbers.items():
        exact = x if isinstance(x, complex) else fmpq(*x.as_integer_ratio())
        if indices:
            values.setdefault(name, Sample("counts", name)).entries[indices] = exact
        else:
            values[name] = exact
    return Point(values)


def _inexact(x: Any) -> Any:
    """One of the sampler's numbers as a Python number."""
    if isinstance(x, fmpq):
        return nearest_double(x)
    return x if isinstance(x, int | complex) else float(x)


class Cases:
    """The allowed points of a specification, for a function that takes some of its names."""

    def __init__(self, specification: Specification, passed: Collection[str]) -> None:
        self.specification = specification
        unpassed = sorted(specification.facts.names - {*passed})
        self.facts = specification.facts.solving_for(*map(sympy.Symbol, unpassed))
        self.entries = [self.facts.eliminate(entry) for entry in specification.entries]
        symbols = [sympy.Symbol(name) for name in passed if name not in specification.origins]
        sides = [*specification.entries, *symbols]
        self.region = Region(sides, self.facts, specification.divisors)
        self.sampler = Sampler(self.region, [sympy.Tuple(*self.entries), sympy.S.Zero])
        self.random = random.Random(0)
        self.real: Any = np.float64  # the type that the function computes in
        self.largest = 1.7e308
        self._solved = {n: Formula(value) for n, value in self.region.solved.items() if n in passed}
        totals = {self.facts.eliminate(access.total()) for access in specification.accesses}
        self._totals = [Formula(total) for total in sympy.ordered(totals)]
        subjects = {name: (sympy.Symbol(name), self.facts) for name in self.region.symbols}
        subjects |= {a.name: (a.entry, a.facts) for a in specification.accesses}
        self._bounds = {n: tuple(map(float, f.bounds(x))) for n, (x, f) in subjects.items()}

    def draw(self, style: str, decades: float) -> Case | None:
        """A case in one of the sampler's styles, with each number moved by up to some decades."""
        for _ in range(MAX_DRAWS):
            point = self.sampler.draw(style, self._lengths())
            if point and (case := self.at(self._rounded(point))):
                return self._moved(case, decades) if decades else case
        return None

    def at(self, numbers: Numbers | None) -> Case | None:
        """The case with these numbers, if it is allowed."""
        if numbers is None:
            return None
        if not all(abs(_inexact(x)) < self.largest for x in numbers.values()):
            return None
        numbers = {place: self._number(place[0], x) for place, x in numbers.items()}
        if not all(self._is_in_reach(name, x) for (name, _), x in numbers.items()):
            return None
        point = point_of(numbers)
        if not self.region.allows(point) or (shapes := self._shapes(point)) is None:
            return None
        if not self.region.allows_samples(point):
            return None
        read = {(name, key) for name, sample in point.samples.items() for key in sample.read}
        if not read <= numbers.keys():
            return None
        return Case({p: x for p, x in numbers.items() if not p[1] or p in read}, shapes)

    def arguments(self, case: Case) -> dict[str, Any]:
        """The value of each name: a number, or a new array."""
        values = {name: x for (name, indices), x in case.numbers.items() if not indices}
        for name, shape in case.shapes.items():
            entries = [case.numbers[name, key] for key in self._keys(name, shape)]
            values[name] = np.array(entries).reshape(shape)
        for name, formula in self._solved.items():
            point = point_of(case.numbers)
            value = formula.evaluator(point).double(*formula.arguments(point))
            values[name] = self._number(name, value)
        return values

    def _lengths(self) -> dict[str, Any]:
        lengths = {}
        for name in sorted(self.specification.lengths & {*self.region.symbols}):
            low, high = self._bounds[name]
            least = math.ceil(max(low, 0))
            lengths[name] = fmpq(self.random.randint(least, int(min(high, least + MAX_LENGTH))))
        return lengths

    def _rounded(self, point: Point) -> Numbers | None:
        """The numbers of a point, with the entries of its data that anything reads."""
        if self._shapes(point) is None:
            return None
        self.region.allows_samples(point)  # reads the entries that assumptions refer to
        numbers: Numbers = {(name, ()): point.values[name] for name in self.region.symbols}
        for name, sample in point.samples.items():
            for key in sorted(sample.read):
                numbers[name, key] = self._inside(name, float(sample(*key)))
        return numbers

    def _inside(self, name: str, x: float) -> float:
        """A datum, or another if it breaks its bounds: no kind of sample suits 20 < x[i] < 30."""
        low, high = self._bounds.get(name, (-math.inf, math.inf))
        if low < x < high or (x in (low, high) and self.random.random() < 0.1):
            return x
        start = low if low > -math.inf else high - 10
        return self.random.uniform(start, high if high < math.inf else low + 10)

    def _moved(self, case: Case, decades: float) -> Case:
        """Generic numbers near those of a case. Data are also scaled or shifted as a whole."""
        for name in [*self.region.symbols, *case.shapes]:
            if name in self.specification.lengths or (decades > 1 and self.random.random() < 0.3):
                continue
            for reach in (decades, 0.03):
                own = {place: x for place, x in case.numbers.items() if place[0] == name}
                if moved := self.at(case.numbers | self._scattered(own, reach)):
                    case = moved
                    break
        return case

    def _scattered(self, numbers: Numbers, decades: float) -> Numbers:
        def factor(reach: float) -> float:
            return float(10 ** self.random.uniform(-reach, reach))

        if not all(indices for _, indices in numbers):
            return {place: x * factor(decades) for place, x in numbers.items()}
        size = factor(3 * decades) if decades > 1 else 1
        scale, shift = self.random.choice([(size, 0), (1, size)]) if decades > 1 else (1, 0)
        return {p: x * scale * factor(min(decades, 0.3)) + shift for p, x in numbers.items()}

    def _number(self, name: str, x: Any) -> Any:
        if name in self.region.complexes:
            return complex(_inexact(x))
        return round(_inexact(x)) if name in self.region.integers else float(self.real(_inexact(x)))

    def _is_in_reach(self, name: str, x: Any) -> bool:
        """Whether a number is of a size that is tried, or that a bound asks for."""
        ends = [abs(end) for end in self._bounds.get(name, ()) if 0 < abs(end) < math.inf]
        if isinstance(x, int):
            return abs(x) <= max([MAX_INTEGER, *(10 * end for end in ends)])
        least = min([MIN_SIZE, *(end * MIN_SIZE for end in ends if end < 1e-12)])
        most = max([MAX_SIZE, *(end * MAX_SIZE for end in ends if end > 1e12)])
        return not x or least <= abs(x) <= most

    def _shapes(self, point: Point) -> dict[str, tuple[int, ...]] | None:
        """The shape of each array, all of which is then marked as read. None if one is empty."""
        for sample in point.samples.values():
            sample.read.clear()
        for total in self._totals:
            if total.rational(point) is None:
                return None
        shapes = {}
        for name, origin in self.specification.origins.items():
            sample = point.samples[name]
            if not sample.read or min(map(min, sample.read)) < origin:
                return None
            shapes[name] = tuple(max(axis) - origin + 1 for axis in zip(*sample.read))
            for key in self._keys(name, shapes[name]):
                sample(*key)
        for condition in self.region.conditions if point.samples else ():
            condition.holds(point)
        return shapes

    def _keys(self, name: str, shape: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
        origin = self.specification.origins[name]
        return product(*(range(origin, origin + length) for length in shape))
