"""The three shapes of an answer: listed points, polynomial curves, and orbits of a recurrence.

The size of a pair is the larger of |x| and |y|. Every family can cut itself into *runs* along
which size never falls, and can keep exactly the part of itself that some conditions allow.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import count, pairwise, takewhile
from math import inf, isqrt, log10
from typing import NamedTuple

from flint import fmpz_poly

from derive.theory.quadratics.conditions import Conditions, value_at
from numeric.solvers.quadratics.integers import limit_cases, limit_digits

Pair = tuple[int, int]
Span = tuple[int | None, int | None]  # first and last; None where there is no end

FEW = 100  # a piece of a curve with no more points than this is listed


def size(pair: Pair) -> int:
    """The larger of |x| and |y|."""
    return max(abs(pair[0]), abs(pair[1]))


def by_size(pair: Pair) -> tuple[int, Pair]:
    """The key that sorts pairs by size, then by x, then by y."""
    return size(pair), pair


@dataclass(frozen=True)
class Points:
    """Finitely many pairs, in order of size."""

    pairs: tuple[Pair, ...]
    is_finite = True

    def runs(self) -> list[Iterable[Pair]]:
        """The family, in pieces along which size never falls."""
        return [self.pairs]

    def count(self, bound: int | None) -> int:
        """How many pairs lie within a bound."""
        return sum(bound is None or size(pair) <= bound for pair in self.pairs)

    def split(self, modulus: int) -> list["Family"]:
        """Listed pairs are tested one by one, so they stay together."""
        return [self]

    def restricted(self, conditions: Conditions) -> list["Family"]:
        """The part that some conditions allow."""
        return points(pair for pair in self.pairs if conditions.allow(*pair))


def points(pairs: Iterable[Pair]) -> list["Family"]:
    """The family of some pairs, or no family if there are none."""
    listed = tuple(sorted(set(pairs), key=by_size))
    return [Points(listed)] if listed else []


@dataclass(frozen=True)
class Curve:
    """(x(t), y(t)) for the integers t from `first` to `last`; constant terms come first."""

    x: tuple[int, int, int]
    y: tuple[int, int, int]
    first: int | None = None
    last: int | None = None

    @property
    def is_finite(self) -> bool:
        """Whether the parameter has two ends."""
        return self.first is not None and self.last is not None

    def at(self, t: int) -> Pair:
        """The pair at one value of the parameter."""
        (a, b, c), (d, e, f) = self.x, self.y
        return a + (b + c * t) * t, d + (e + f * t) * t

    def runs(self) -> list[Iterable[Pair]]:
        """The family, in pieces along which size never falls."""
        x, y = self._polynomials()
        turns = (x, y, x - y, x + y, x.derivative(), y.derivative())
        cuts = {0}.union(*map(_cuts, turns))
        return [map(self.at, self._outwards(*span)) for span in self._spans(cuts)]

    def count(self, bound: int | None) -> int:
        """How many pairs lie within a bound, which a finite curve does not need."""
        spans = [(self.first, self.last)]
        if bound is not None:
            edges = [p + side for p in self._polynomials() for side in (bound, -bound)]
            spans = self._where(edges, lambda x, y: size((x, y)) <= bound)
        return sum(
            last - first + 1 for first, last in spans if first is not None and last is not None
        )

    def split(self, modulus: int) -> list["Family"]:
        """A whole curve as several, along each of which x and y keep their residues."""
        limit_cases(modulus, "residue classes")

        def part(p: tuple[int, int, int], r: int) -> tuple[int, int, int]:
            return p[0] + (p[1] + p[2] * r) * r, (p[1] + 2 * p[2] * r) * modulus, p[2] * modulus**2

        return [Curve(part(self.x, r), part(self.y, r)) for r in range(modulus)]

    def restricted(self, conditions: Conditions) -> list["Family"]:
        """The part that some conditions allow."""
        edges = [fmpz_poly(value_at(p, *self._polynomials())) for p in conditions.polynomials]
        kept: list[Family] = []
        for first, last in self._where(edges, conditions.allow):
            if first is not None and last is not None and last - first < FEW:
                kept += points(map(self.at, range(first, last + 1)))
            else:
                kept.append(replace(self, first=first, last=last))
        return kept

    def _polynomials(self) -> tuple[fmpz_poly, fmpz_poly]:
        return fmpz_poly(list(self.x)), fmpz_poly(list(self.y))

    def _where(self, edges: list[fmpz_poly], test: Callable[[int, int], bool]) -> list[Span]:
        """The spans that pass a test which depends only on the signs of some polynomials."""
        kept: list[Span] = []
        for first, last in self._spans({c - k for p in edges for c in _cuts(p) for k in (0, 1)}):
            if test(*self.at((last or 0) if first is None else first)):
                adjoins = kept and first is not None and kept[-1][1] == first - 1
                kept.append((kept.pop()[0] if adjoins else first, last))
        return kept

    def _spans(self, cuts: set[int]) -> Iterator[Span]:
        """The range of the parameter, cut just after each of some integers."""
        low, high = (
            -inf if self.first is None else self.first,
            inf if self.last is None else self.last,
        )
        inside = sorted(cut for cut in cuts if low <= cut < high)
        return zip([self.first, *(cut + 1 for cut in inside)], [*inside, self.last])

    def _outwards(self, first: int | None, last: int | None) -> Iterable[int]:
        if first is None:
            return count(last or 0, -1)
        if last is None:
            return count(first)
        span = range(first, last + 1)
        return span if size(self.at(first)) <= size(self.at(last)) else reversed(span)


def _cuts(p: fmpz_poly) -> set[int]:
    """Some integers, among them the floor of each real root."""
    if p.degree() > 2:
        cuts, reach = _cuts(p.derivative()), 2 + max(abs(int(c)) for c in p.coeffs())
        ends = sorted({-reach, reach, *cuts})
        return cuts | {_crossing(p, before + 1, last) for before, last in pairwise(ends)}
    c, b, a = (int(p[k]) if p[2] >= 0 else -int(p[k]) for k in range(3))
    if a == 0:
        return {-c // b} if b else set()
    if (square := b * b - 4 * a * c) < 0:
        return set()
    root = isqrt(square)
    return {(-b - root - (root * root < square)) // (2 * a), (-b + root) // (2 * a)}


def _crossing(p: fmpz_poly, low: int, high: int) -> int:
    """The floor of the root, if there is one, between two ends where a polynomial is monotone."""
    direction = p(high) - p(low)
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if p(middle) * direction <= 0 else (low, middle - 1)
    return low


class Recurrence(NamedTuple):
    """(x, y) ← (ax + by + c, dx + ey + f), with ae − bd = 1 and |a + e| > 2."""

    a: int
    b: int
    c: int
    d: int
    e: int
    f: int

    def __call__(self, pair: Pair) -> Pair:
        x, y = pair
        return self.a * x + self.b * y + self.c, self.d * x + self.e * y + self.f

    @property
    def growth(self) -> float:
        """About how many digits a step adds."""
        return log10(abs(int(self.a + self.e)))

    @property
    def alternates(self) -> bool:
        """Whether a step crosses to the other branch of the hyperbola."""
        return self.a + self.e < 0

    def inverse(self) -> "Recurrence":
        """The step backwards."""
        a, b, c, d, e, f = self
        return Recurrence(e, -b, b * f - e * c, -d, a, d * c - a * f)

    def after(self, earlier: "Recurrence") -> "Recurrence":
        """Two steps as one."""
        (c, f), (a, d), (b, e) = (self(earlier(corner)) for corner in ((0, 0), (1, 0), (0, 1)))
        return Recurrence(a - c, b - c, c, d - f, e - f, f)

    def run(self, pair: Pair) -> Iterator[Pair]:
        """A pair and all that follow it."""
        while True:
            yield pair
            pair = self(pair)

    def settle(self, pair: Pair, reach: int = -1) -> tuple[list[Pair], Pair]:
        """The first pairs of a run, and one with |x| > reach after which |x| and |y| only grow.

        The step must not alternate. A coordinate's second difference has the sign of its offset
        from the centre, so once it agrees with the coordinate and its difference, it always will.
        """
        early: list[Pair] = []
        following = self(pair)
        while True:
            after = self(following)
            trends = [(u >= 0, v >= u, w - v >= v - u) for u, v, w in zip(pair, following, after)]
            if abs(pair[0]) > reach and all(len(set(trend)) == 1 for trend in trends):
                return early, pair
            early.append(pair)
            pair, following = following, after


@dataclass(frozen=True)
class Orbit:
    """A seed and all that a recurrence makes of it, forwards and perhaps backwards too."""

    seed: Pair
    step: Recurrence
    both_ways: bool = True
    is_finite = False

    def runs(self) -> list[Iterable[Pair]]:
        """The family, in pieces along which size never falls."""
        runs: list[Iterable[Pair]] = []
        for start, step in (ray for orbit in self.split(1) for ray in orbit._rays()):
            early, settled = step.settle(start)
            runs += [sorted(early, key=by_size), step.run(settled)]
        return runs

    def count(self, bound: int | None) -> int:
        """About how many pairs lie within a bound."""
        return round(2 * log10((bound or 0) + 1) / self.step.growth)

    def split(self, modulus: int) -> list["Orbit"]:
        """The orbit as several, each of which keeps to one branch and to its residues."""
        seeds, power = [self.seed], self.step
        while power.alternates or any(
            (a - b) % modulus for a, b in zip(power(self.seed), self.seed)
        ):
            limit_digits(len(seeds) ** 2 * self.step.growth, "The seeds")
            seeds.append(power(self.seed))
            power = self.step.after(power)
        return [Orbit(seed, power, self.both_ways) for seed in seeds]

    def restricted(self, conditions: Conditions) -> list["Family"]:
        """The part that some conditions allow, of an orbit that has been split."""
        rays = [(step, *step.settle(start, conditions.reach())) for start, step in self._rays()]
        if all(conditions.allow(*pair) for _, early, far in rays for pair in (*early, far)):
            return [self]
        # The whole orbit in order, from far behind the seed to far ahead of it.
        path = [*rays[0][1], rays[0][2]]
        for _, early, far in rays[1:]:
            path = [far, *reversed(early), *path]
        kept: list[Family] = []
        for step, _, _ in rays:
            tail = list(takewhile(lambda pair: conditions.allow(*pair), reversed(path)))
            kept += [Orbit(tail[-1], step, both_ways=False)] if tail else []
            path = path[: len(path) - len(tail)][::-1]
        return kept + points(pair for pair in path if conditions.allow(*pair))

    def _rays(self) -> list[tuple[Pair, Recurrence]]:
        back = self.step.inverse()
        return [(self.seed, self.step), (back(self.seed), back)][: 1 + self.both_ways]


Family = Points | Curve | Orbit
