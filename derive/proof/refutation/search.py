"""Which points to try, in what order, and how to make a counterexample small."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice, product

import sympy
from flint import fmpq
from sympy import Basic, Expr

from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.refutation.comparison import ALLOWED, NOT_REAL, TIED, Comparison, Outcome
from derive.proof.refutation.evidence import Counterexample, counterexample
from derive.proof.refutation.points import Point
from derive.proof.refutation.region import Region
from derive.proof.refutation.sampler import Sampler
from derive.proof.refutation.ties import find_tie
from numeric import held
from numeric.errors import NumericError

# Work is counted in operations, not seconds, so that every run tries the same points.
WORK = 1_500_000
QUICK_POINTS = ("ordinary", "small", "ordinary", "negative", "edge")
MODERATE = ("ordinary", "small", "edge", "negative", "switch", "wide")
EXTREME = ("constant", "tiny", "huge", "mixed", "mixed")
SPOTS = ("ordinary", "negative", "ordinary", "small", "ordinary", "small", "wide", "mixed")
SPOT_WORK = 300_000  # for one point of a second opinion
CHEAP = 5_000  # a second opinion that has cost no more goes on to another point
DOUBTED = "an estimate disagrees"
MAX_DOUBTS = 3  # points at which to look for a rigorous failure, once an estimate has failed
LONGEST_SWEEP = 130
ENOUGH = 8  # points of agreement for "tested"
SIMPLEST = [fmpq(x) for x in "1 2 0 3 1/2 -1 -2 1/3 4 5 1/4 3/2 2/3 -1/2 -3 1/10 9/10".split()]


class CounterexampleSearch:
    """The search for a counterexample to `lhs relation rhs`, and a tally of where it held.

    A counterexample avoids the zeros of `divisors`. It gives values to the symbols of the sides,
    to `symbols`, and to those that the facts tie to either.
    """

    def __init__(
        self,
        lhs: Basic,
        relation: str,
        rhs: Basic,
        facts: Assumptions,
        divisors: Iterable[Expr] = (),
        deadline: float | None = None,
        symbols: Iterable[Basic] = (),
    ) -> None:
        sides = [facts.eliminate(side) for side in (lhs, rhs)]
        self.region = Region([lhs, rhs, *sides, *symbols], facts, divisors)
        self.sampler = Sampler(self.region, sides)
        self.comparison = Comparison(sides[0], relation, sides[1], deadline)
        self._agreements: list[tuple[Point, Outcome]] = []
        self._remarks: Counter[str] = Counter()
        self._tried: set[object] = set()
        self._barrier = _barrier(sympy.Tuple(*sides))
        self._has_zero_side = 0 in sides
        self.compared = 0  # the points at which a doubled side would have shown
        self.doubt: Counterexample | None = None  # where an estimate says that the claim fails

    @property
    def agreed(self) -> int:
        """The number of points at which the claim held."""
        return len(self._agreements)

    @property
    def is_tested(self) -> bool:
        """Whether it held at enough points, or at all that there seem to be."""
        enough = ENOUGH // 2 if self.comparison.is_limiting else ENOUGH
        equations = (c.expr for c in self.region.conditions if isinstance(c.expr, sympy.Eq))
        if not any(x.has(sympy.exp, held.sin, held.cos, held.tan) for x in equations):
            enough = min(enough, len(self._tried))  # not all roots of sin or cos are found
        return self.agreed >= max(enough, 1) and not (self.doubt or self._objections)

    @property
    def _objections(self) -> list[str]:
        """The remarks of which one is enough to deny "tested"."""
        return [remark for remark in (NOT_REAL, TIED) if self._remarks[remark]]

    @property
    def obstacle(self) -> str:
        """A sentence on why the claim could not be tested."""
        if self.doubt:
            where = self.doubt.reason[0].lower() + self.doubt.reason[1:]
            return (
                f"It appears to fail, by a numerical estimate with no proved error bound: {where}"
            )
        if self._barrier:
            return self._barrier
        if self.comparison.is_late():
            return "The time ran out."
        if not self._remarks:
            return "No point was found that meets the assumptions."
        remark = (self._objections or self._remarks.most_common(1)[0])[0]
        return f"It could not be tested numerically: {remark}."

    def has_allowed_point(self) -> bool:
        """Whether some point is found that meets the facts and avoids the divisors."""
        if self._agreements:
            return True
        points = (self.sampler.draw(style) for style in 8 * (MODERATE + EXTREME))
        try:
            return any(point and self.region.allows_samples(point) for point in points)
        except NumericError:
            return False

    def quick(self) -> Counterexample | None:
        """Try a few small points, if that is cheap."""
        if self.comparison.is_limiting:
            return None
        return self._run((self.sampler.draw(style), 128, 10_000) for style in QUICK_POINTS)

    def spot_check(self) -> Counterexample | None:
        """Try a few generic points. Only work limits it, so it runs even if the time is up."""
        deadline, self.comparison.deadline = self.comparison.deadline, None
        try:
            return self._run(self._spots())
        finally:
            self.comparison.deadline = deadline

    def _spots(self) -> Iterator[tuple[Point | None, int, float]]:
        """Points until the sides have been compared at two, or at one that took much work."""
        comparison, start = self.comparison, self.comparison.spent
        sides = sympy.Tuple(*(side.expr for side in comparison.sides))
        bits, work = 128, SPOT_WORK
        if _is_multiple_integral(sides):
            bits, work = 28, 5 * SPOT_WORK
        elif comparison.is_limiting:
            bits = 48 if sides.has(held.Integral) else 64
        for style in SPOTS:
            spent = comparison.spent - start
            if self.doubt or self.compared >= 2 or spent > (CHEAP if self.compared else SPOT_WORK):
                return
            yield self.sampler.draw(style), bits, work

    def thorough(self) -> Counterexample | None:
        """Try every kind of point, and then a few at much higher precision."""
        return self._run(self._plan())

    def _plan(self) -> Iterator[tuple[Point | None, int, float]]:
        """Points, each with a precision and an allowance of work."""
        comparison, draw = self.comparison, self.sampler.draw
        start = comparison.spent
        # An estimated error is trusted only where the numbers are of ordinary size.
        bits, work, rounds = (64, WORK / 2, 5) if comparison.is_limiting else (128, WORK / 30, 24)
        if not self.region.symbols:  # there is only one point to spend it on
            work = WORK
        if any(_is_multiple_integral(side.expr) for side in comparison.sides):
            bits, work = 48, 4 * WORK
        styles = MODERATE if comparison.is_limiting else MODERATE + EXTREME
        sweep = self._sweep()
        for turn in range(8 * rounds):
            spent = comparison.spent - start
            is_enough = turn >= rounds and self.agreed >= 2 * ENOUGH
            if spent > WORK or (is_enough and (spent > WORK / 4 or not comparison.is_limiting)):
                break
            yield from ((draw(style), bits, work) for style in styles)
            yield from (
                (point, bits, work) for point in islice(sweep, 3 if comparison.is_limiting else 12)
            )
        yield from ((point, bits, work) for point in self.sampler.near_the_ends())
        if not comparison.is_limiting:
            yield from ((point, bits, work) for point in self.sampler.each_kind_of_data())
        if comparison.relation != "=" and not comparison.is_limiting:
            yield from ((point, bits, work) for point in self._descent())
        inexact = [p for p, o in self._agreements if o.left.exact is None or o.right.exact is None]
        for point in inexact[:2]:
            for finer in (192, 1024) if comparison.is_limiting else (1024, 3072):
                yield point, finer, WORK / 8

    def _sweep(self) -> Iterator[Point | None]:
        """Each symbol in turn at 0 and 1, and integers on from there: a pattern may break late."""
        for n, name in product(range(LONGEST_SWEEP), self.region.symbols):
            if n < 2 or name in self.region.integers:
                yield self.sampler.draw("ordinary", {name: fmpq(n)})

    def _tightest(self) -> list[tuple[Point, Outcome]]:
        return sorted(self._agreements, key=lambda pair: _slack(pair[1]))[:4]

    def tie(self) -> Point | None:
        """An allowed point where the sides of a strict inequality seem to be equal."""
        if 0 in ALLOWED[self.comparison.relation] or self.comparison.is_limiting:
            return None
        ordinary = [point for point, _ in self._agreements if point.is_moderate]
        with suppress(NumericError):
            if point := find_tie(self.comparison, self.region, ordinary):
                self._remarks[TIED] += 1
                return point
        return None

    def _descent(self) -> Iterator[Point]:
        """Coordinate descent on the slack of an inequality, from the points where it is least."""
        for point, outcome in self._tightest():
            least = _slack(outcome)
            for halvings, name in product(range(-2, 14), self.region.symbols):
                for direction in (1, -1) if isinstance(point.values[name], fmpq) else ():
                    trial = point.changing(
                        name, point.values[name] + direction * fmpq(2) ** -halvings
                    )
                    if self.region.allows(trial):
                        yield trial
                        last, outcome = self._agreements[-1]
                        if last is trial and _slack(outcome) < least:
                            point, least = trial, _slack(outcome)

    def _run(self, plan: Iterable[tuple[Point | None, int, float]]) -> Counterexample | None:
        if self._barrier:
            return None
        try:
            for point, bits, work in plan:
                if self.comparison.is_late() or self._remarks[DOUBTED] >= MAX_DOUBTS:
                    break
                is_repeat = point is None or point.key() in self._tried
                if point is None or (is_repeat and bits <= 128):
                    continue
                if (outcome := self._try(point, bits, work)) is None:
                    continue
                if outcome.result == "fails":
                    return self._report(*self._shrink(point, outcome, bits, work))
                if outcome.result == "appears to fail":
                    self._remarks[DOUBTED] += 1
                    if not self.doubt:
                        point, outcome = self._shrink(point, outcome, bits, work)
                        if outcome.result == "fails":
                            return self._report(point, outcome)
                        self.doubt = self._report(point, outcome)
                elif not is_repeat:
                    self._record(point, outcome, work)
        except NumericError as error:
            self._barrier = str(error)
        return None

    def _record(self, point: Point, outcome: Outcome, work: float) -> None:
        if outcome.is_informative or (outcome.result == "holds" and self._has_zero_side):
            self.compared += 1
        if outcome.result == "holds":
            self._agreements.append((point, outcome))
        elif work <= 10_000:  # the thorough search may do better
            return
        elif outcome.remark != TIED or point.is_moderate:  # far out, tanh x looks like 1
            self._remarks[outcome.remark] += 1
        self._tried.add(point.key())

    def _try(self, point: Point, bits: int, work: float) -> Outcome | None:
        """The outcome at a point, unless its data turn out to break an assumption."""
        outcome = self.comparison.at(point, bits, work)
        return outcome if self.region.allows_samples(point) else None

    def _shrink(
        self, point: Point, outcome: Outcome, bits: int, work: float
    ) -> tuple[Point, Outcome]:
        limit = self.comparison.spent + WORK / 10
        for name in 2 * self.region.symbols:
            for value in _simpler(point.values[name]):
                if self.comparison.spent > limit or self.comparison.is_late():
                    return point, outcome
                trial = point.changing(name, value)
                if trial.key() in self._tried or not self.region.allows(trial):
                    continue
                self._tried.add(trial.key())
                if (result := self._try(trial, bits, work)) and result.result in (
                    "fails",
                    outcome.result,
                ):
                    point, outcome = trial, result
                    break
        return point, outcome

    def _report(self, point: Point, outcome: Outcome) -> Counterexample:
        if point.samples:  # list only the entries that matter at this point
            for sample in point.samples.values():
                sample.read.clear()
            self.region.allows(point)
            self.comparison.at(point, outcome.left.bits, WORK)
        return counterexample(self.region.describe(point), outcome.left, outcome.right)


def _barrier(sides: Basic) -> str:
    """Why no sample can stand for the data or functions of a claim, if that is so."""
    for binder in sides.atoms(held.Sum, held.Product, held.Limit):
        if binder.has(sympy.Indexed) and binder.has(sympy.oo, -sympy.oo):
            return "An infinite amount of data cannot be sampled."
    for derivative in sides.atoms(held.Derivative):
        if any(variable.is_Function for variable, _ in derivative.variable_count):
            return "A derivative by a function cannot be sampled."
    return ""


def _is_multiple_integral(expr: Basic) -> bool:
    integrals = expr.atoms(held.Integral)
    return any(len(i.limits) > 1 or i.function.has(held.Integral) for i in integrals)


def _slack(outcome: Outcome) -> float:
    """How far apart the sides are, for their size."""
    left, right = complex(outcome.left), complex(outcome.right)
    slack = abs(left - right) / (abs(left) + abs(right) + 1)
    return slack if slack > 1e-14 else math.inf


def _simpler(x: object) -> Iterator[fmpq]:
    """Values that a reader would rather see than this one, the best first."""
    yield from SIMPLEST[: SIMPLEST.index(x)] if isinstance(x, fmpq) and x in SIMPLEST else SIMPLEST
    if isinstance(x, fmpq) and x not in SIMPLEST:
        side = 1 if x > 0 else -1
        rounder = [*range(6, 65), *(m * 10**k for k in range(1, 31) for m in (1, 2, 5))]
        nearby = [*map(fmpq, rounder), *(fmpq(1, 10**k) for k in range(2, 31))]
        nearby = [y for y in nearby if (y < abs(x) if y > 1 else y > abs(x))]
        yield from (side * y for y in nearby)
        yield from (y for k in range(4) if (y := fmpq((x * 10**k).round(), 10**k)).q < x.q)
