"""Choose the form of a formula that is most accurate over a domain, by running the written code."""

import math
import random
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain, islice, product
from typing import NamedTuple

from sympy import Expr, Mod, Piecewise, ceiling, floor, frac

from numeric.compiler.symbolic.lower import Unsupported
from numeric.errors import NumericError
from numeric.exact import Evaluator, Value
from numeric.export.crossings import beside_crossings
from numeric.export.domain import TINIEST, Domain, Point
from numeric.export.forms import forms
from numeric.export.functions import as_function, helpers_of, result_at
from numeric.graph import LOOPS, Node, is_integer, walk

TOLERANCE = 1e-9
MARGIN = 4  # a range of our choosing leaves room for what sampling and other libraries may add
FEWEST_POINTS = 24
STEPS = (floor, ceiling, frac, Mod, Piecewise)
ULPS = 16  # a change in the last digits
WORK = 1_000_000  # for the references of one domain, after which only cheap points are added

# The largest and the smallest size to try for a range that has no end, the most generous first.
REACHES = [*product((1e15, 1e9, 1e6, 1e5, 5e4, 1e4, 1e3, 500.0, 100.0), (TINIEST, 1e-15))]
LONGEST_LOOP = 1e4


class Effort(NamedTuple):
    """Points to draw, steps from the worst of them, and an error that ends the search for forms."""

    points: int
    climbs: int
    good_enough: float


USUAL, FOR_LOOPS = Effort(400, 150, 1e-14), Effort(160, 40, 1e-10)


class Inaccurate(NumericError):
    """No form of a formula is accurate enough over its domain."""


@dataclass(frozen=True)
class Measured:
    """A form, and its worst relative error at some points of a domain.

    With `is_backward`, points were excused where the last digits of the inputs matter as much.
    With `is_narrowed`, the domain stops short of where the form was seen to fail.
    """

    root: Node
    domain: Domain
    error: float
    worst: Point
    count: int
    is_backward: bool = False
    is_narrowed: bool = False


@lru_cache(maxsize=256)
def best_form(name: str, expr: Expr, domain: Domain) -> Measured:
    """The plainest accurate form, on the most generous finite part of a domain that has one."""
    candidates = [(root, as_function(root, [*domain.ranges])) for root in forms(expr)]
    reference = Evaluator(expr, domain.ranges)
    plainest = candidates[0][0]
    graphs = [plainest, *(helper.graph for helper in helpers_of([plainest]))]
    has_loop = any(x.op in LOOPS and not is_integer(x.args[2]) for x in walk(graphs))
    most, effort = (LONGEST_LOOP, FOR_LOOPS) if has_loop else (math.inf, USUAL)
    domains: list[Domain] = []
    for largest, smallest in REACHES:
        if (finite := domain.within(min(largest, most), smallest)) not in domains:
            domains.append(finite)
    spent = 0.0
    for finite in domains:
        if spent > 4 * WORK and finite is not domains[-1]:
            continue
        trial = _Trial(reference, plainest, finite, effort, WORK * (30 if finite == domain else 1))
        tolerance = TOLERANCE if finite is domains[-1] else TOLERANCE / MARGIN
        for is_backward in (False, True):
            best = trial.best(candidates, tolerance, is_backward)
            if best.error <= tolerance:
                return replace(best, is_narrowed=finite is not domains[0])
        spent += trial.spent
    raise Inaccurate(trial.complaint(name, best, dict(candidates)[best.root]))


@lru_cache(maxsize=32)
def _points(domain: Domain) -> list[Point]:
    return list(islice(domain.points(), USUAL.points))


class _Trial:
    """Points of one finite domain, with their exact values."""

    def __init__(
        self, reference: Evaluator, root: Node, domain: Domain, effort: Effort, most_work: float
    ) -> None:
        self.reference, self.domain, self.effort = reference, domain, effort
        self.spent, self.most_work = 0.0, most_work
        points = _points(domain)[: effort.points]
        self._source = chain(points, beside_crossings(root, domain, points))
        self._cases: list[tuple[Point, Value]] = []

    def _exact(self, point: Point) -> Value:
        value = self.reference.rounded(*point.values(), work=self.most_work)
        self.spent += value.work
        return value

    def cases(self) -> Iterator[tuple[Point, Value]]:
        """The points, computed as they are needed: most forms fail at one of the first."""
        yield from self._cases[:]
        for point in self._source:
            if self.spent < WORK or len(self._cases) < FEWEST_POINTS:
                value = self._exact(point)
            elif (
                value := self.reference.rounded(*point.values(), work=WORK / 500)
            ).status == "unknown":
                continue
            self._cases.append((point, value))
            yield point, value

    def best(
        self,
        candidates: list[tuple[Node, Callable[..., float]]],
        tolerance: float,
        is_backward: bool,
    ) -> Measured:
        """The form to use, or if all fail, the one that holds out longest."""
        results = []
        for root, function in candidates:
            results.append(self._measure(root, function, tolerance, is_backward))
            if results[-1].error <= self.effort.good_enough:
                return results[-1]
        if passed := [result for result in results if result.error <= tolerance]:
            least = min(result.error for result in passed)
            return next(result for result in passed if result.error <= 8 * least)
        return max(results, key=lambda result: result.count)

    def _measure(
        self, root: Node, function: Callable[..., float], tolerance: float, is_backward: bool
    ) -> Measured:
        worst: Point = {}
        error, count, is_excused = 0.0, 0, False

        def climb() -> Iterator[tuple[Point, Value]]:
            chooser = random.Random(0)
            for _ in range(self.effort.climbs if worst else 0):
                point = self.domain.near(worst, chooser)
                if self.spent < 1.5 * WORK and self.domain.allows(point):
                    yield point, self._exact(point)

        for cases in (self.cases, climb):
            for point, value in cases():
                got = result_at(function, point)
                if (miss := _relative_error(got, value)) is None:
                    continue
                count += 1
                if (
                    is_backward
                    and miss > tolerance / 100
                    and self._is_ill_conditioned(point, value, got)
                ):
                    is_excused = True
                elif miss >= error:
                    error, worst = miss, point
                if error > tolerance:
                    return Measured(root, self.domain, error, worst, count)
        if not count:
            raise Unsupported("it has no finite, real value")
        return Measured(root, self.domain, error, worst, count, is_excused)

    def _is_ill_conditioned(self, point: Point, value: Value, got: float) -> bool:
        """Whether a change in the last digits of the inputs moves the exact value as far."""
        exact, reach = float(value), 0.0
        if not math.isfinite(got - exact) or self.spent > 4 * WORK:
            return False
        for name, x in point.items():
            # Counts that cancel are excused too, but not an integer rounded under floor or Mod.
            if not (self.domain.ranges[name].is_integer and self.reference.expr.has(*STEPS)):
                moved = (self._exact(point | {name: x + s * ULPS * math.ulp(x)}) for s in (-1, 1))
                shifts = [math.copysign(1, got - exact) * (float(y) - exact) for y in moved]
                reach += max([0, *filter(math.isfinite, shifts)])
        return abs(got - exact) <= reach

    def complaint(self, name: str, best: Measured, function: Callable[..., float]) -> str:
        """Where the best form fails, and what to do."""
        value = self._exact(best.worst)
        where = ", ".join(
            f"{n} = {int(x) if x % 1 == 0 and abs(x) < 1e16 else x!r}"
            for n, x in best.worst.items()
        )
        got = result_at(function, best.worst)
        fault = f"double precision gives {got!r}, but the value is {float(value)!r}"
        if value.status == "unknown":
            fault = f"the exact value is unknown, because {value.reason}"
        return (
            f"{name} cannot be exported with a relative error below 1e-9.\n\n"
            f"At {where or 'best'}, {fault}.\n"
            "Give a narrower range without this point, with --assume (in Python, assume=)."
        )


def _relative_error(got: float, value: Value) -> float | None:
    """The error of a result, or None where the formula has no real, finite value to compare."""
    if value.status == "unknown":
        return math.inf
    exact = float(value)
    if value.status != "number" or math.isnan(exact):
        return None
    if math.isinf(exact):
        return None if not math.isfinite(got) else math.inf
    error = abs(got - exact) / max(abs(exact), sys.float_info.min)
    return math.inf if math.isnan(error) else error
