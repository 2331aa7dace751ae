"""The search for a point where the sides of a strict inequality meet, as log(x) and x/E do at E.

Such a point is often irrational, so no sample lands on it. A compass search minimises the gap
between the sides, and the minimiser is then recognised as a closed form if it can be.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from itertools import product

import sympy
from flint import fmpq
from sympy import E, Expr, pi

from derive.proof.refutation.comparison import TIED, Comparison
from derive.proof.refutation.points import Number, Point, to_sympy
from derive.proof.refutation.region import Region
from numeric import held

STARTS = 3
HALVINGS = 44  # of the step, from 2
MAX_STEPS = 3  # of one size
MAX_DENOMINATOR = 1000
# A gap is taken for zero if it is this much smaller than at a distance of NEARBY on either side.
DEPTH, NEARBY = 1e-7, fmpq(1, 2**10)
# A function that may make a number rational, and its inverse.
_FORMS: list[tuple[Callable[[float], float], Callable[[Expr], Expr]]] = [
    (lambda x: x / math.pi, lambda r: r * pi),
    (lambda x: x / math.e, lambda r: r * E),
    (lambda x: x * math.e, lambda r: r / E),
    (lambda x: x**2, sympy.sqrt),
    (lambda x: x**3, sympy.cbrt),
    (math.log, sympy.exp),
    (lambda x: math.exp(min(x, 20)), held.log),
]


def find_tie(comparison: Comparison, region: Region, points: list[Point]) -> Point | None:
    """An allowed point at which the gap seems to be 0, found from some starting points."""
    walk = _CompassSearch(comparison, region)
    if not walk.names:
        return None
    small = [p for p in points if all(abs(complex(to_sympy(p.values[x]))) < 6 for x in walk.names)]
    by_gap = sorted((small or points)[:60], key=walk.gap)
    for start in by_gap[:: len(by_gap) // (2 * STARTS) + 1][:STARTS]:
        for names in dict.fromkeys([*((name,) for name in walk.names), walk.names]):
            if (found := walk.minimise(start, names)) and walk.is_isolated_zero(found, names):
                exact = Point(found.values | {x: _recognised(found.values[x]) for x in names})
                if region.allows(exact):
                    return exact
    return None


class _CompassSearch:
    """Moves one real symbol at a time, and halves the step when no move makes the gap smaller."""

    def __init__(self, comparison: Comparison, region: Region) -> None:
        self.comparison, self.region = comparison, region
        self.names = tuple(x for x in region.symbols if x not in region.integers | region.complexes)

    def gap(self, point: Point) -> float:
        """The distance between the sides; infinite where it is unknown or the point is excluded."""
        if self.comparison.is_late() or not self.region.allows(point):
            return math.inf
        outcome = self.comparison.at(point, 128, 20_000)
        left, right = outcome.left, outcome.right
        if not (left.status == right.status == "number" and self.region.allows_samples(point)):
            return math.inf
        return 0.0 if outcome.remark == TIED else float(abs(left.mpmath() - right.mpmath()))

    def minimise(self, point: Point, names: tuple[str, ...]) -> Point | None:
        """A local minimum of the gap, unless the gap stops shrinking on the way."""
        if not all(isinstance(point.values[name], fmpq) for name in names):
            return None
        gaps = [self.gap(point)]
        for halvings in range(HALVINGS):
            least, step = gaps[-1], fmpq(2) ** (1 - halvings)
            for name, direction in product(names, (1, -1)):
                for _ in range(MAX_STEPS):
                    trial = point.changing(name, point.values[name] + direction * step)
                    if not (gap := self.gap(trial)) < least:
                        break
                    point, least = trial, gap
            gaps.append(least)
            if halvings >= 12 and least > gaps[-12] / 2:
                return None
        return point

    def is_isolated_zero(self, point: Point, names: tuple[str, ...]) -> bool:
        """Whether the gap dips to 0 here. It may also tend to 0 at an end of the range."""
        moves = product(names, (NEARBY, -NEARBY))
        around = [self.gap(point.changing(x, point.values[x] + step)) for x, step in moves]
        return max(around) < math.inf and self.gap(point) < DEPTH * min(around)


def _recognised(x: fmpq) -> Number:
    """A short closed form that agrees with a number to about 11 digits, or else the number."""
    if (rational := _short_fraction(float(x))) is not None:
        return fmpq(rational.p, rational.q)
    for forward, inverse in _FORMS:
        if rational := _short_fraction(forward(abs(float(x)))):
            return inverse(rational) if x > 0 else -inverse(rational)
    return x


def _short_fraction(x: float) -> sympy.Rational | None:
    near = Fraction(x).limit_denominator(MAX_DENOMINATOR)
    return sympy.Rational(near) if abs(x) < 1e4 and abs(near - x) < 1e-11 * max(1, abs(x)) else None
