"""The inputs that exported code has to serve."""

import math
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import sympy
from sympy import Basic, Expr

from numeric.exact import Evaluator

Point = dict[str, Any]  # floats, and nested lists of them for data
End = Fraction | int | float


@dataclass(frozen=True)
class Range:
    """The values of one argument, without its open ends or sizes between 0 and `smallest`."""

    low: End = -math.inf
    high: End = math.inf
    is_integer: bool = False
    low_is_open: bool = False
    high_is_open: bool = False
    smallest: float = 0.0

    def within(self, largest: float, smallest: float) -> "Range":
        """The range with finite ends in place of infinite ones, and of an open end at zero."""
        low, high = self.low, self.high
        if low == -math.inf:
            low = -largest if high > -largest / 10 else max(largest * float(high), -1e308)
        if high == math.inf:
            high = largest if low < largest / 10 else min(largest * float(low), 1e308)
        if smallest and not self.is_integer:
            low = min(smallest, high / 10) if low == 0 and self.low_is_open else low
            high = max(-smallest, low / 10) if high == 0 and self.high_is_open else high
        is_open = self.low_is_open and low == self.low, self.high_is_open and high == self.high
        has_zero = low <= 0 <= high and low < high and not self.is_integer
        return Range(low, high, self.is_integer, *is_open, smallest if has_zero else 0.0)

    @cached_property
    def ends(self) -> tuple[float, float]:
        """The least and the greatest double in it."""
        return self._inside(self.low, self.low_is_open, 1), self._inside(
            self.high, self.high_is_open, -1
        )

    def _inside(self, end: End, is_open: bool, inward: int) -> float:
        if math.isinf(end):
            return -inward * sys.float_info.max
        x = float((math.ceil if inward > 0 else math.floor)(end) if self.is_integer else end)
        if (x == end and is_open) or inward * x < inward * end:
            return x + inward if self.is_integer else math.nextafter(x, inward * math.inf)
        return x

    @property
    def is_bounded(self) -> bool:
        """Whether it has an end."""
        return self.low > -math.inf or self.high < math.inf

    def allows(self, x: float) -> bool:
        """Whether a number is in a finite range."""
        is_inside = self.ends[0] <= x <= self.ends[1] and not 0 < abs(x) < self.smallest
        return is_inside and not (self.is_integer and x % 1)

    def text(self, name: str) -> str:
        """As in "0 < a <= 1/2"."""
        low, high = ("<" if is_open else "<=" for is_open in (self.low_is_open, self.high_is_open))
        before = f"{_number(self.low)} {low} " if self.low > -math.inf else ""
        after = f" {high} {_number(self.high)}" if self.high < math.inf else ""
        if self.is_integer:
            return f"{before}{name}{after} (whole)"
        if self.smallest:
            return f"{before}{name}{after} (0, or at least {_number(self.smallest)} in size)"
        return f"{before}{name}{after}" if before or after else f"any finite {name}"


def _number(x: End) -> str:
    return f"{x:g}".replace("e+", "e").replace("e0", "e") if isinstance(x, float) else str(x)


@dataclass(frozen=True)
class Data:
    """An array argument. For g in a[g[i]], `levels` is the length of a, and a's `codes` are g."""

    range: Range
    shape: tuple[Expr, ...]
    levels: str = ""
    codes: str = ""


@dataclass(frozen=True)
class Domain:
    """A range for each number, relations such as k <= N, and the data, indexed from 0."""

    ranges: Mapping[str, Range] = field(default_factory=dict)
    relations: tuple[Basic, ...] = ()
    data: Mapping[str, Data] = field(default_factory=dict)

    def __hash__(self) -> int:
        return hash((*self.ranges.items(), self.relations, *self.data.items()))

    @cached_property
    def names(self) -> list[str]:
        """The keys of a point, in alphabetical order, capitals first."""
        return sorted([*self.ranges, *self.data])

    @cached_property
    def lengths(self) -> dict[str, tuple[str, int]]:
        """The symbols that are the length of some data, each with the first such array and axis."""
        found: dict[str, tuple[str, int]] = {}
        for name, data in sorted(self.data.items()):
            for axis, length in enumerate(data.shape):
                if length.is_Symbol:
                    found.setdefault(length.name, (name, axis))
        return found

    @cached_property
    def arguments(self) -> list[str]:
        """What a caller passes."""
        return [name for name in self.names if name not in self.lengths]

    def matrix_of(self, name: str) -> str:
        """For b in Sum(X[i, k]*b[k]), the name X. Otherwise it is empty."""
        shape = self.data[name].shape
        return next((x for x, data in self.data.items() if data.shape[1:] == shape), "")

    def range_of(self, name: str) -> Range:
        """The range of a number, or of the entries of some data."""
        return self.data[name].range if name in self.data else self.ranges[name]

    def within(
        self, largest: float, smallest: float, own: Mapping[str, tuple[float, float]] | None = None
    ) -> "Domain":
        """The domain with finite ranges. Some arguments may have their `own` two sizes."""
        ranges = {
            name: r.within(*(own or {}).get(name, (largest, smallest)))
            for name, r in self.ranges.items()
        }
        ranges |= {name: self.ranges[name] for name in self.lengths}
        data = {
            name: x if x.levels else replace(x, range=x.range.within(largest, smallest))
            for name, x in self.data.items()
        }
        return Domain(ranges, self.relations, data)

    def clauses(self) -> list[str]:
        """The ranges and relations as the user would write them."""
        alike: dict[Range, list[str]] = {}
        for name in self.arguments:
            alike.setdefault(self.range_of(name), []).append(name)
        names = {r: f"({', '.join(ns)})" if ns[1:] else ns[0] for r, ns in alike.items()}
        return [*(r.text(name) for r, name in names.items()), *map(clause, self.relations)]

    def allows(self, point: Point) -> bool:
        """Whether a point is in a finite domain."""
        if not all(self.range_of(n).allows(x) for n in self.names for x in entries(point[n])):
            return False
        if any(
            point[name] != len(entries_along(point[x], a)) for name, (x, a) in self.lengths.items()
        ):
            return False
        return not self.relations or self._condition.holds(*map(point.get, self.names)) is True

    @cached_property
    def _condition(self) -> Evaluator:
        return Evaluator(sympy.And(*self.relations), self.names)


def for_all(condition: Basic, limits: Sequence[Any]) -> Basic:
    """That a condition holds for each value of some indices, as a count of exceptions."""
    if not limits:
        return condition
    exceptions = sympy.Sum(sympy.Piecewise((0, condition), (1, True), evaluate=False), *limits)
    return sympy.Eq(exceptions, 0, evaluate=False)


def clause(relation: Basic) -> str:
    """A relation in words. One that holds in every row is kept as a count of exceptions."""
    count = relation.lhs if isinstance(relation, sympy.Eq) else None
    if isinstance(count, sympy.Sum) and isinstance(count.function, sympy.Piecewise):
        return clause(count.function.args[0].cond)
    return (
        f"{relation.lhs} {relation.rel_op} {relation.rhs}"
        if relation.is_Relational
        else str(relation)
    )


def entries(x: Any) -> list[float]:
    """The numbers in an argument."""
    return [entry for part in x for entry in entries(part)] if isinstance(x, list) else [x]


def entries_along(x: list[Any], axis: int) -> list[Any]:
    return entries_along(x[0], axis - 1) if axis else x
