"""The error of a form over a domain, found by running the code that would be written."""

import math
import random
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import islice, product
from typing import Any

import sympy
from sympy import Basic, Expr

from numeric.compiler.symbolic.lower import Unsupported
from numeric.exact import Evaluator
from numeric.export.crossings import (
    at_underflow,
    beside_crossings,
    in_the_tails,
    rescaled_crossings,
)
from numeric.export.domain import Domain, Point, entries, for_all
from numeric.export.forms import graph_of, portable
from numeric.export.running import Function, as_function, result_at
from numeric.export.sampling import DomainSampler
from numeric.graph import LOOPS, Node, call, rewrite, walk
from numeric.rewriting.expressions import to_expression
from numeric.rewriting.stable import stabilise

MAX_ERROR = 1e-10  # measured. What the header claims is ten times what was seen.
MAX_EXCUSED = 1e-13  # an absolute error. That of a logarithm may be MAX_ERROR.
NEGLIGIBLE = 1e-291  # an absolute error: subnormal numbers have few digits
ULPS = 16  # a change in the last digits
LOG_ULPS = 256  # for a logarithm: log(1e-100) is itself rounded by that much
WORK = 1_000_000  # for the exact values of one trial, after which only cheap points are added
MIN_DOUBT = 1e4  # an estimated error, in roundings
MIN_POINTS = 24
MAX_SECONDS = 60  # of processor time, to measure one function


Finder = Callable[[Node, Domain, Sequence[Point]], Iterator[Point]]


class Deadline:
    """The end of the time that measuring may take."""

    def __init__(self) -> None:
        self._end = time.process_time() + MAX_SECONDS

    def check(self) -> None:
        """Raise Unsupported if it has passed."""
        if time.process_time() > self._end:
            raise Unsupported(
                f"measuring it took over {MAX_SECONDS} s; a narrower --assume may help"
            )


@dataclass
class Errors:
    """The worst errors seen. `absolute` is at the points that are excused the relative one."""

    relative: float = 0.0
    absolute: float = 0.0
    count: int = 0
    worst: Point = field(default_factory=dict)
    got: float = math.nan

    @property
    def passes(self) -> bool:
        return self.relative <= MAX_ERROR


@lru_cache(maxsize=32)
def _points(domain: Domain, count: int) -> list[Point]:
    return list(islice(DomainSampler(domain).points(), count))


class Trial:
    """A formula's exact values at points of a finite domain, found as they are needed."""

    def __init__(
        self,
        expr: Basic,
        domain: Domain,
        count: int,
        is_total: bool = False,
        deadline: Deadline | None = None,
    ) -> None:
        self.deadline = deadline or Deadline()
        self.expr, self.domain, self.is_total = expr, domain, is_total
        self.points, self.sampler = _points(domain, count), DomainSampler(domain)
        self._reference = Evaluator(expr, domain.names)
        self._values: dict[str, float | None] = {}
        self._unknown: set[str] = set()
        self._spent = 0.0
        self._found: dict[tuple[Finder, Node], list[Point]] = {}

    def exact(self, point: Point) -> float | None:
        """The value, or nan if it is not real. None if it has none or that is out of reach."""
        if (key := repr(point)) not in self._values:
            self.deadline.check()
            is_spent = self._spent > WORK and len(self._values) > MIN_POINTS
            value = self._reference.rounded(*point.values(), work=WORK / (500 if is_spent else 3))
            self._spent += value.work
            if value.status == "unknown" and self._by_tails:
                value = self._by_tails.rounded(*point.values(), work=WORK / 500)
            x = float(value) if value.status == "number" else None
            if x is not None and not math.isnan(x) and not self._has_real_steps(point):
                x = None
            if value.status == "unknown":
                self._unknown.add(key)
            self._values[key] = x
        return self._values[key]

    @cached_property
    def _by_tails(self) -> Evaluator | None:
        """The formula with erfc for 1 - erf, which at 1e4 would take a hundred million bits."""
        written = self._written
        (stable,) = stabilise([written])
        tails = [{x for x in walk([y]) if x.op == "erfc"} for y in (written, stable)]
        if tails[1] <= tails[0] or any(x.op in ("helper", *LOOPS) for x in walk([stable])):
            return None
        return Evaluator(
            to_expression(rewrite([stable], _without_complements)[0]), self.domain.names
        )

    def _has_real_steps(self, point: Point) -> bool:
        return not self._steps or self._steps.holds(*point.values(), work=WORK / 500) is not False

    @cached_property
    def _steps(self) -> Evaluator | None:
        conditions = [*_real_steps(self.expr)]
        return Evaluator(sympy.And(*conditions), self.domain.names) if conditions else None

    def miss(self, point: Point, got: float) -> float | None:
        """The relative error of a result, or None where there is nothing to compare."""
        if (exact := self.exact(point)) is None:
            # What defeats the evaluator has probably defeated code that gives no number.
            return math.inf if math.isnan(got) and repr(point) in self._unknown else None
        if not math.isfinite(exact):
            return math.inf if math.isfinite(got) else None
        if (error := abs(got - exact)) <= NEGLIGIBLE:
            return 0.0
        miss = error / abs(exact) if exact else math.inf
        if self.is_total and miss > 1e-14:
            size = self._size.double(*point.values(), work=WORK / 500)
            miss = error / max(abs(exact), NEGLIGIBLE, size)
            if miss > 1e-13 and math.isfinite(error):
                miss = min(miss, error / max(self._sensitivity(point, exact), NEGLIGIBLE))
        return math.inf if math.isnan(miss) else miss

    @cached_property
    def _size(self) -> Evaluator:
        return Evaluator(_unsigned(self.expr), self.domain.names)

    def _sensitivity(self, point: Point, exact: float) -> float:
        """The sum of |x df/dx| over the real arguments and data, by a change of a few ulps."""
        step = Fraction(ULPS, 2**53)
        before = self._reference.value(*point.values(), digits=25, work=WORK / 500)
        total = 0.0
        for name in point:
            if not self.domain.range_of(name).is_integer:
                for moved in _each_scaled(point[name], 1 - step):
                    after = self._reference.value(
                        *(point | {name: moved}).values(), digits=25, work=WORK / 500
                    )
                    if before.status == after.status == "number":
                        total += float(abs(after.ball - before.ball)) / step
        return total if math.isfinite(total) else abs(exact)

    def errors(
        self, function: Function, points: Iterable[Point], errors: Errors, may_excuse: bool = False
    ) -> Errors:
        """Add a function's errors at some points to those seen, as far as the first failure."""
        for point in points if errors.passes else ():
            self.deadline.check()
            got = result_at(function, point)
            if got is None or (miss := self.miss(point, got)) is None:
                continue
            errors.count += 1
            if may_excuse and miss > MAX_ERROR / 100 and (excused := self._excused(point, got)):
                errors.absolute = max(errors.absolute, excused)
            elif miss >= errors.relative:
                errors.relative, errors.worst, errors.got = miss, point, got
                if not errors.passes:
                    break
        return errors

    def _excused(self, point: Point, got: float) -> float:
        """An error that is tiny, and is less than what the last digits of the arguments move."""
        exact = self.exact(point) or 0.0
        limit, ulps = (MAX_ERROR, LOG_ULPS) if self.is_logarithm else (MAX_EXCUSED, ULPS)
        if (error := abs(got - exact)) > limit:
            return 0.0
        return error if error <= ulps / 2**53 * self._sensitivity(point, exact) else 0.0

    @cached_property
    def is_logarithm(self) -> bool:
        """Whether an absolute error here is a relative one elsewhere, as for a log-density."""
        parts = (y for term in sympy.Add.make_args(self.expr) for y in sympy.Mul.make_args(term))
        return not self.is_total and any(isinstance(y, sympy.log | sympy.loggamma) for y in parts)

    def around_worst(self, errors: Errors, steps: int) -> Iterator[Point]:
        """Points near whichever is the worst so far."""
        chooser = random.Random(0)
        for _ in range(steps if errors.worst else 0):
            if self.domain.allows(point := self.sampler.near(errors.worst, chooser)):
                yield point

    def crossings(self, root: Node) -> list[Point]:
        """Points beside those at which a part of a graph cancels or jumps."""
        return self.found_by([beside_crossings, at_underflow], root)

    def found_by(self, finders: Sequence[Finder], root: Node) -> list[Point]:
        """Hard points of a graph, and of the formula as written: a rewrite may hide a crossing."""
        keys = [*product(finders, dict.fromkeys([root, self._written]))] if self.points else []
        for finder, graph in keys:
            if (finder, graph) not in self._found:
                self._found[finder, graph] = [*finder(graph, self.domain, self.points)]
        return [point for key in keys for point in self._found[key]]

    @cached_property
    def _written(self) -> Node:
        return portable(graph_of(self.expr))


def most_doubtful(
    root: Node, error: Node, trial: Trial, steps: int, climbs: bool = True, floor: float = 0.0
) -> tuple[list[Point], float]:
    """Points at which the estimated error is largest beside the value, and the largest estimate.

    The estimate needs no exact values, so it can be climbed from many more points. Given a
    `floor`, smaller values count as that, and the largest estimate is relative to the value.
    """
    function, domain = as_function([root, error], trial.domain, like_c=True), trial.domain
    chooser, largest = random.Random(0), 0.0

    def loss(point: Point) -> float:
        nonlocal largest
        if not isinstance(pair := result_at(function, point), tuple) or not math.isfinite(
            sum(pair)
        ):
            return math.inf
        height = pair[1] / max(abs(pair[0]), floor, NEGLIGIBLE)
        if (size := height if floor else pair[1]) > largest and (not floor or domain.allows(point)):
            largest = size
        return height

    ranked = sorted(((loss(p), p) for p in _points(domain, steps)), key=lambda pair: -pair[0])
    unknown = [point for height, point in ranked if height == math.inf]
    found = unknown[:: len(unknown) // 150 + 1]
    finite = [pair for pair in ranked if pair[0] < math.inf]
    found += _top_and_spread(finite)
    if climbs and len(domain.ranges) > 1 and steps:
        near = trial.found_by([rescaled_crossings, in_the_tails], root)
        worst = sorted(((loss(p), p) for p in near), key=lambda pair: -pair[0])
        found += filter(domain.allows, _top_and_spread([x for x in worst if x[0] < math.inf]))
    for height, point in [*finite[:3], *finite[10:100:30]] if domain.names and climbs else ():
        for _ in range(steps // 5):
            other = trial.sampler.near(point, chooser)
            if height < (higher := loss(other)) < math.inf and domain.allows(other):
                height, point = higher, other
        found.append(point)
    return found, largest


def _top_and_spread(ranked: list[tuple[float, Point]]) -> list[Point]:
    """The most doubtful points, and some of every rank: the top ones may be false alarms."""
    others = [point for height, point in ranked[20:] if height > MIN_DOUBT]
    return [point for _, point in ranked[:20]] + others[:: len(others) // 40 + 1]


def _without_complements(x: Node) -> Node | None:
    """log1p and expm1 written out, since the reference evaluator lacks them."""
    if x.op == "log1p":
        return call("log", 1 + x.args[0])
    return call("exp", x.args[0]) - 1 if x.op == "expm1" else None


def _each_scaled(x: Any, factor: Fraction) -> Iterator[Any]:
    """Copies of a number or an array, each with one entry scaled."""
    if not isinstance(x, list):
        yield Fraction(x) * factor
    elif entries(x):
        for i, part in enumerate(x):
            yield from ([*x[:i], moved, *x[i + 1 :]] for moved in _each_scaled(part, factor))


def _unsigned(expr: Expr) -> Expr:
    """A formula with each term replaced by its absolute value."""
    if expr.is_Add or expr.is_Mul:
        return expr.func(*map(_unsigned, expr.args))
    if isinstance(expr, sympy.Sum):
        return sympy.Sum(_unsigned(expr.function), *expr.limits)
    return sympy.Abs(expr, evaluate=expr.is_Number)


def _real_steps(expr: Basic) -> Iterator[Basic]:
    """What keeps each step real. log(x + 1) - log(x) is real at x = -2, but no code says so."""
    if isinstance(expr, sympy.Sum) and expr.has(sympy.Indexed):
        yield from (for_all(x, expr.limits) for x in _real_steps(expr.function))
    if isinstance(expr, sympy.Piecewise | sympy.Sum | sympy.Product) or not expr.free_symbols:
        return
    if isinstance(expr, sympy.log | sympy.loggamma):
        yield sympy.Ge(expr.args[0], 0, evaluate=False)
    elif expr.is_Pow and not expr.exp.is_Integer:
        is_whole = sympy.Eq(sympy.floor(expr.exp), expr.exp)
        yield sympy.Or(sympy.Ge(expr.base, 0, evaluate=False), is_whole)
    elif isinstance(expr, sympy.asin | sympy.acos | sympy.atanh):
        yield sympy.Le(expr.args[0] ** 2, 1, evaluate=False)
    for arg in expr.args:
        yield from _real_steps(arg)
