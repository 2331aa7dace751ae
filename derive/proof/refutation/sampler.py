"""Deterministic points of a region, in several styles."""

import random
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, islice, pairwise, product

import sympy
from flint import fmpq
from sympy import Basic, Expr

from derive.proof.refutation.points import ENTRIES, KINDS, SHAPES, Formula, Number, Point, Sample
from derive.proof.refutation.region import Region
from derive.proof.refutation.roots import exact_roots, rational_roots, section, through
from numeric import held
from numeric.exact.landmarks import degree, switches


def _numbers(text: str) -> list[fmpq]:
    return [fmpq(word) for word in text.split()]


TINY = [fmpq(1, 10**k) for k in (2, 3, 6, 12, 30)]
# For each style, the values to try for a real symbol and for an integer.
POOLS: dict[str, tuple[list[fmpq], list[fmpq]]] = {
    "ordinary": (
        _numbers("2/7 3/8 5/9 7/11 1/6 4/5 7/5 13/8 9/4 17/6 11/3 23/5"),
        _numbers("2 3 4 5 6 7"),
    ),
    "small": (_numbers("1 2 3 1/2 1/3 2/3 3/2 1/4 1/10 9/10"), _numbers("0 1 2 3 4")),
    "edge": (_numbers("0 1 -1"), _numbers("0 1 -1")),
    "negative": (_numbers("-1 -2 -1/2 -1/3 -3/2 -7/10 -22/7 -9/2 -8"), _numbers("-1 -2 -3 -4 -7")),
    "wide": (
        _numbers("1/40 1/17 19/20 11/2 7 29/3 13 -12 22 41/2 -33"),
        _numbers("8 9 10 11 12 13 15 16 17 20 24 27 31 -10 -13"),
    ),
    "tiny": ([*TINY, *(-x for x in TINY)], _numbers("0 1 2")),
    "huge": 2 * ([s / x + d for x in TINY for s in (1, -1) for d in (0, 1)],),
}
IMAGINARY = (1, -1, 0.5, -2.5, 4, -7)
MAX_TRIES = 16
MAX_SWITCHES = 24


class Sampler:
    """Draws the symbols one at a time, each within the conditions that it completes."""

    def __init__(self, region: Region, sides: Sequence[Basic]) -> None:
        self.region, self.sides = region, sympy.Tuple(*sides)
        self.random = random.Random(0)
        self._gaps = {
            condition: [Formula(gap) for gap in _gaps(condition.expr)]
            for condition in region.conditions
        }
        self._roots: dict[tuple[object, ...], list[fmpq]] = {}

    def draw(self, style: str, fixed: dict[str, Number] | None = None) -> Point | None:
        """An allowed point in a style, with some values given; None if this attempt finds none.

        The styles are those of POOLS, "constant" and "switch" (near what the formulas have in
        them) and "mixed".
        """
        fixed = fixed or {}
        point = Point(self._samples(style) | fixed, self.random.randrange(len(SHAPES)))
        if not self.region.functions:
            point = Point(point.values)
        names = [name for name in self.region.symbols if name not in fixed]
        self.random.shuffle(names)
        # An equality is likelier to be solved by a real symbol than by an integer.
        names.sort(key=lambda name: self._has_equality(name) and name not in self.region.integers)
        for name in names:
            own = self.random.choice([*POOLS, "constant", "switch"]) if style == "mixed" else style
            if len(names) > 1 and own not in ("ordinary", "small") and self.random.random() < 0.35:
                own = "ordinary"
            if (value := self._choose(name, own, point)) is None:
                return None
            point = point.changing(name, value)
        self._balance(point)
        return point if self.region.allows(point) else None

    def near_the_ends(self) -> Iterator[Point | None]:
        """Points just inside each bound on a real symbol: x < 3.15 reaches a little past pi.

        0 and 1 are left to the other styles, since estimates are least reliable near them.
        """
        for name in sorted({*self.region.symbols} - self.region.integers):
            gaps = [gap for gaps in self._gaps.values() for gap in gaps]
            ends = {*self._bounds[name], *self._zeros(gaps, name, Point())} - {*POOLS["edge"][0]}
            for end, side in product(sorted(ends), (1, -1)):
                yield self.draw("ordinary", {name: end * (1 + fmpq(side, 10**6))})

    def each_kind_of_data(self) -> Iterator[Point | None]:
        """Two and three entries of each kind: in all the data at once, and in each array alone."""
        data, counts = self.region.data, self.region.integers.intersection(self.region.symbols)
        groups = dict.fromkeys([tuple(data), *((name,) for name in data)] if data else ())
        for names, kind, size in product(groups, ENTRIES, (2, 3)):
            samples = {name: Sample(kind, f"{name}{size}") for name in names}
            sized = self.draw("ordinary", samples | dict.fromkeys(sorted(counts), fmpq(size)))
            yield sized or self.draw("small", samples)

    def _samples(self, style: str) -> dict[str, Sample]:
        kinds = KINDS if self.region.general or style != "ordinary" else KINDS[:1]
        return {
            name: Sample(self.random.choice(kinds), f"{self.random.random()}")
            for name in self.region.data
        }

    def _has_equality(self, name: str) -> bool:
        return any(name in c.names and isinstance(c.expr, sympy.Eq) for c in self._gaps)

    def _choose(self, name: str, style: str, point: Point) -> Number | None:
        known = {name, *point.values}
        completed = [c for c in self._gaps if name in c.names and known.issuperset(c.names)]
        # Equalities among the data are met later, by changing an entry.
        completed = [c for c in completed if not self._is_balance(c)]
        for condition in completed:
            if isinstance(condition.expr, sympy.Eq):
                gaps = self._gaps[condition]
                if roots := exact_roots(section(gaps[0], name, point)) if gaps else []:
                    return self.random.choice(roots)
        is_whole = name in self.region.integers
        for value in self._candidates(name, style, point, completed):
            if is_whole:
                value = fmpq(value.floor() if self.random.random() < 0.5 else value.ceil())
            elif name in self.region.complexes and self.random.random() < 0.8:
                value = complex(round(float(value) * 8) / 8, self.random.choice(IMAGINARY))
            if all(condition.holds(point.changing(name, value)) for condition in completed):
                return value
        return None

    def _candidates(
        self, name: str, style: str, point: Point, conditions: list[Formula]
    ) -> Iterator[fmpq]:
        """Values in the style, and then others that the conditions are likely to allow."""
        is_whole = name in self.region.integers

        def marks() -> list[fmpq]:
            gaps = [gap for condition in conditions for gap in self._gaps[condition]]
            return sorted({*self._bounds[name], *self._zeros(gaps, name, point)})

        def shuffled(values: list[fmpq]) -> Iterator[fmpq]:
            return iter(self.random.sample(values, min(len(values), MAX_TRIES)))

        steps = (
            [fmpq(1)] if is_whole else [self.random.choice(TINY if style == "tiny" else TINY[:1])]
        )
        pool = list(POOLS[style][is_whole]) if style in POOLS else []
        if style in ("edge", "tiny"):
            pool += 2 * _around(marks(), [fmpq(0), *steps])
            pool += [x for x in point.values.values() if isinstance(x, fmpq)]
        elif style == "constant":
            pool += _around(self._constants, [fmpq(0), fmpq(1)])
        elif style == "switch":
            pool += _around(self._zeros(self._switches, name, point), [fmpq(0), *steps])
        yield from islice(shuffled(pool), MAX_TRIES if style not in ("ordinary", "small") else 5)
        ends = marks()
        inside = [a + (b - a) * u for a, b in pairwise(ends) for u in _numbers("1/2 1/3 3/4 1/7")]
        yield from shuffled(inside + _around(ends, _numbers("1 2 3" if is_whole else "1/2 1 7/3")))
        yield from chain(ends, shuffled(POOLS["ordinary"][is_whole]))

    def _zeros(self, formulas: list[Formula], name: str, point: Point) -> list[fmpq]:
        zeros = []
        for formula in formulas:
            others = [point.values.get(other) for other in formula.names if other != name]
            if name in formula.names and all(x is not None for x in others):
                key = (formula, name, point.shape, *others)
                if key not in self._roots:
                    self._roots[key] = rational_roots(section(formula, name, point))
                zeros += self._roots[key]
        return zeros

    @cached_property
    def _bounds(self) -> dict[str, list[fmpq]]:
        """The ends of each symbol's range, where they follow from conditions on several."""
        bounds: dict[str, list[fmpq]] = {}
        for name in self.region.symbols:
            is_shared = any(name in c.names and len(c.names) > 1 for c in self._gaps)
            ends = self.region.facts.bounds(sympy.Symbol(name)) if is_shared else ()
            bounds[name] = [fmpq(end.p, end.q) for end in ends if end.is_Rational]
        return bounds

    @cached_property
    def _constants(self) -> list[fmpq]:
        found = sorted(fmpq(abs(r.p), r.q) for r in self.sides.atoms(sympy.Rational) if r)
        found = [c for c in found if c.height_bits() < 1000]
        return [x for c in found for x in (c, 2 * c, -c, 1 / c, c * c)]

    @cached_property
    def _switches(self) -> list[Formula]:
        """Expressions at whose zeros a piece changes, a side vanishes or a gamma has its pole."""
        parts = [*switches(self.sides)]
        for call in sympy.ordered(self.sides.atoms(held.binomial)):
            parts += [call.args[0] - call.args[1], call.args[1]]
        for binder in sympy.ordered(self.sides.atoms(held.Sum, held.Product, held.Integral)):
            parts += [ends[-1] - ends[0] for _, *ends in binder.limits if ends]
        if all(isinstance(side, Expr) for side in self.sides):
            parts.append(self.sides[0] - self.sides[1])
        parts = [part.args[0] / sympy.pi if isinstance(part, held.sin) else part for part in parts]
        return [Formula(_numerator(part)) for part in islice(dict.fromkeys(parts), MAX_SWITCHES)]

    def _is_balance(self, condition: Formula) -> bool:
        return isinstance(condition.expr, sympy.Eq) and not set(condition.names).isdisjoint(
            self.region.data
        )

    def _balance(self, point: Point) -> None:
        """Meet each equality among the data, such as a total of 1, by changing one entry."""
        for condition in filter(self._is_balance, self._gaps):
            if condition.holds(point) or not self._gaps[condition]:
                continue
            gap = self._gaps[condition][0]
            name = self.random.choice([name for name in gap.names if name in point.samples])
            sample = point.samples[name]
            if not sample.read:
                continue
            key = self.random.choice(sorted(sample.read))
            _solve_for_entry(gap, point, name, key)


def _solve_for_entry(gap: Formula, point: Point, name: str, key: tuple[int, ...]) -> None:
    entries = point.samples[name].entries

    def with_entry(x: fmpq) -> fmpq | None:
        entries[key] = x
        return gap.rational(point)

    if roots := rational_roots(through(with_entry, degree(gap.expr, name))):
        entries[key] = roots[0]


def _numerator(expr: Expr) -> Expr:
    return expr.as_numer_denom()[0] if expr.count_ops() < 40 else expr


def _gaps(condition: Basic) -> Iterator[Expr]:
    """Expressions at whose zeros a condition may change, the outermost first."""
    for gap in reversed(dict.fromkeys(switches(condition))):
        is_unbound = gap.free_symbols <= condition.free_symbols
        if gap.free_symbols and is_unbound and not gap.has(sympy.oo, -sympy.oo):
            yield gap if gap.is_polynomial() else _numerator(gap)


def _around(marks: list[fmpq], steps: list[fmpq]) -> list[fmpq]:
    return [mark + side * step for mark in marks for step in steps for side in (1, -1)]
