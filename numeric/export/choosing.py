"""Choose how to compute a formula, and over what range.

In order of preference: a form that is accurate in double precision over a generous range; the best
form, with an estimate of its error and wide numbers where that is too large; either over a narrow
range.
"""

import math
import sys
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain, islice
from typing import NamedTuple

import sympy
from sympy import Basic

from numeric.compiler.symbolic.lower import Unsupported
from numeric.errors import NumericError
from numeric.export.domain import Domain, Point
from numeric.export.forms import graph_of, portable, whole_rewrites
from numeric.export.functions import MAX_LOSS
from numeric.export.helpers import with_helpers
from numeric.export.measuring import MAX_ERROR, Deadline, Errors, Trial, most_doubtful
from numeric.export.precise import has_precise_form
from numeric.export.rounding import estimated_error, jumps_by_rounding
from numeric.export.running import as_function, as_precise_function, result_at
from numeric.export.searching import MAX_ROUNDS, improved
from numeric.graph import LOOPS, Node, is_integer, rewrite, walk
from numeric.rewriting.expressions import to_expression


class Reach(NamedTuple):
    """The largest and the smallest size of an argument whose range has no end.

    `shapes` are exponents and arguments of gamma functions, whose ranges end sooner.
    """

    largest: float
    smallest: float
    shapes: frozenset[str] = frozenset()


EVERYWHERE = Reach(sys.float_info.max / 2, 0.0)
WIDER = (EVERYWHERE, Reach(1e50, 0.0), Reach(1e50, 1e-100))
USUAL = Reach(1e15, 1e-100)
GENEROUS = (USUAL, Reach(1e9, 1e-100), Reach(1e9, 1e-30))
NARROWER = (
    Reach(1e9, 1e-100),
    Reach(1e6, 1e-15),
    Reach(1e4, 1e-15),
    Reach(1e3, 1e-15),
    Reach(100.0, 1e-15),
)
MAX_LOOP = 1e4
MAX_SERIES = 24  # nodes, beyond which a series is measured over the narrowest range only
MAX_ENTRY = 20  # nodes, beyond which one entry of many is rewritten and measured less
MAX_GRAPH = 20_000  # nodes


class Effort(NamedTuple):
    """How many points are drawn, climbed by exact values, climbed by the estimate, run widely."""

    points: int
    climbs: int
    probes: int
    wide: int


FULL, FOR_LOOPS = Effort(400, 100, 1000, 24), Effort(100, 30, 0, 2)
FOR_SERIES = Effort(6, 0, 0, 1)  # an entry of a matrix that always checks its own error
FOR_DATA, FOR_ENTRIES = Effort(160, 30, 200, 8), Effort(160, 30, 400, 3)


class Inaccurate(NumericError):
    """No form of a formula is accurate enough over its domain."""


@dataclass(frozen=True)
class Method:
    """How a formula is computed. If it has an `error`, `written` is its last resort."""

    root: Node
    written: Node
    reach: Reach
    relative: float  # the worst errors that were measured
    absolute: float = 0.0
    error: Node | None = None
    is_total: bool = False


@lru_cache(maxsize=512)
def best_method(expr: Basic, domain: Domain, is_alone: bool = True) -> Method:
    """The plainest accurate way to compute a formula, over the widest range that has one.

    Less is spent on a formula that is not alone, but one entry of many.
    """
    return _Choice(expr, domain, is_alone).method()


def stable_form(expr: Basic, domain: Domain) -> Basic | None:
    """A form that loses fewer digits in a finite domain than the one written, if one is found."""
    try:
        written = graph_of(expr)
        best = improved(written, Trial(expr, domain, FULL.points // 2), has_helpers=False)
        return None if best is written else to_expression(best)
    except (Unsupported, AttributeError):  # an operation that the graph or SymPy lacks
        return None


class _Choice:
    def __init__(self, expr: Basic, domain: Domain, is_alone: bool) -> None:
        self.is_alone = is_alone
        self.expr, self.domain, self.written = expr, domain, graph_of(expr)
        self.plain = portable(self.written)
        if len(nodes := with_helpers([self.plain])) > MAX_GRAPH:
            raise Unsupported(f"it has more than {MAX_GRAPH:,} operations")
        loops = [x for x in nodes if x.op in LOOPS and not is_integer(x.args[2])]
        self.has_loop = any(not _is_over_data(x, domain) for x in loops)
        self.effort = FOR_LOOPS if self.has_loop else FOR_DATA if domain.data else FULL
        self.rounds = 1 if self.has_loop else MAX_ROUNDS
        if not is_alone and self.effort is FULL and len(nodes) > MAX_ENTRY:
            self.effort, self.rounds = FOR_ENTRIES, 1
        self.is_total = _degree_in_totals(expr) == 1
        self.trials: dict[Domain, Trial] = {}
        self.deadline = Deadline()
        self.failure = Errors(), self._trial(USUAL)

    def _trial(self, reach: Reach) -> Trial:
        if (finite := self.domain.within(*reach)) not in self.trials:
            self.trials[finite] = Trial(
                self.expr, finite, self.effort.points, self.is_total, self.deadline
            )
        return self.trials[finite]

    def method(self) -> Method:
        reaches = [r for r in (USUAL, *NARROWER) if r.largest <= MAX_LOOP or not self.has_loop]
        trial = self._trial(Reach(300.0, USUAL.smallest) if self.has_loop else USUAL)
        has_last_resort = has_precise_form(self.written, self.domain)
        nodes = walk([self.plain])
        if len(nodes) > MAX_SERIES and any(map(_is_series, nodes)):
            reaches, trial = reaches[-1:], self._trial(reaches[-1])
            if (
                has_last_resort
                and not self.is_alone
                and (method := self._checked_series(reaches[0]))
            ):
                return method
        elif self.has_loop:
            reaches = [Reach(MAX_LOOP, USUAL.smallest), *reaches]
        root = improved(self.plain, trial, self.rounds)
        attempts = [(reach, True) for reach in reaches]
        if has_last_resort and not self.has_loop:
            attempts = [*((reach, False) for reach in self._generous()), *attempts]
        failed = set()
        for reach, may_check in attempts:
            finite, method = self._trial(reach).domain, None
            is_risky = has_last_resort and jumps_by_rounding(root, finite)
            if (finite, "plain") not in failed and not is_risky:
                method = self._unchecked(root, reach, is_wary=not may_check and reach != USUAL)
                failed.add((finite, "plain"))
            if not method and may_check and has_last_resort and (finite, "checked") not in failed:
                method = self._checked(root, reach, False) or self._checked(root, reach, True)
                failed.add((finite, "checked"))
            if method:
                return self._widened(method) if reach is USUAL and self.is_alone else method
        raise Inaccurate(self._complaint())

    def _generous(self) -> list[Reach]:
        """The reaches at which plain code is better than the last resort at a wider one."""
        ranges = {name: self.domain.range_of(name) for name in self.domain.arguments}
        # The user's own 0 < p < 1 is not narrowed.
        is_given = any(r.high - r.low < math.inf and not r.is_integer for r in ranges.values())
        reaches = [r for r in GENEROUS if r.smallest == USUAL.smallest or not is_given]
        steep = (x.args[-1] for x in walk([self.written]) if x.op in ("pow", "gamma", "lgamma"))
        reals = {name for name, r in self.domain.ranges.items() if not r.is_integer}
        shapes = frozenset(reals & {y.value for x in steep for y in x.free})
        return [*reaches, *(r._replace(shapes=shapes) for r in reaches if shapes)]

    def _checked_series(self, reach: Reach) -> Method | None:
        """Exact sums of long series are dear, so the code's own check has to carry the claim."""
        finite, usual = self.domain.within(*reach), self.effort
        trial = Trial(self.expr, finite, 0, self.is_total, self.deadline)
        trial.points = _spread_points(finite)[: FOR_SERIES.points]
        (root,) = rewrite([self.plain], lambda x: _kept_most(x, finite) if _is_series(x) else None)
        self.effort, self.trials[finite] = FOR_SERIES, trial
        method = self._checked(root, reach, False)
        self.effort = usual
        del self.trials[finite]
        return method

    def _widened(self, method: Method) -> Method:
        """The same method for larger and smaller numbers, as far as it holds there."""
        for reach in WIDER[-1:] if self.domain.data else WIDER:
            if self._trial(reach) is self._trial(USUAL):
                break
            wider = self._at_reach(method, reach)
            if wider and wider.relative <= max(100 * method.relative, 1e-13):
                relative = max(wider.relative, method.relative)
                return replace(
                    wider, relative=relative, absolute=max(wider.absolute, method.absolute)
                )
        return method

    def _at_reach(self, method: Method, reach: Reach) -> Method | None:
        if method.error:
            is_sampled_densely = len(self.domain.names) == 1 or reach.smallest
            return self._checked(method.root, reach, False) if is_sampled_densely else None
        if wider := self._unchecked(method.root, reach):
            return wider
        if reach is EVERYWHERE and len(walk([method.root])) < 16:  # a scaled form may serve
            scaled = improved(method.root, self._trial(reach), rounds=2)
            if scaled is not method.root and (usual := self._unchecked(scaled, USUAL)):
                wider = self._unchecked(scaled, reach)
                return (
                    wider
                    if wider
                    and usual.relative <= max(wider.relative, method.relative)
                    and not usual.absolute
                    else None
                )
        return None

    def _underflowing(self, root: Node, trial: Trial) -> list[Point]:
        """Points at which a product may be subnormal or infinite."""
        error = estimated_error(root, trial.domain, may_underflow=True)
        return most_doubtful(root, error, trial, self.effort.probes, climbs=False)[0]

    def _unchecked(self, root: Node, reach: Reach, is_wary: bool = False) -> Method | None:
        """Plain code, if it passes. If wary, an estimate that is too large fails it too."""
        trial, errors = self._trial(reach), Errors()
        function = as_function([root], trial.domain)
        if trial.errors(function, trial.points, errors, may_excuse=True).passes:
            estimate = estimated_error(root, trial.domain)
            doubtful, largest = most_doubtful(root, estimate, trial, self.effort.probes)
            points = chain(
                doubtful, trial.crossings(root), trial.around_worst(errors, self.effort.climbs)
            )
            trial.errors(
                function, chain(self._underflowing(root, trial), points), errors, may_excuse=True
            )
            if is_wary and errors.passes and _is_in_doubt(root, estimate, trial, doubtful):
                return None
            if errors.absolute and len(root.free) > 1:  # the zeros are too many to visit
                errors.absolute = max(errors.absolute, largest / 2**53)
        if errors.passes and not errors.count and root.op != "const":
            raise Unsupported("it has no finite, real value that could be computed")
        if errors.passes and errors.absolute <= 1e-12:
            return Method(
                root, self.written, reach, errors.relative, errors.absolute, None, self.is_total
            )
        self.failure = errors, trial
        return None

    def _checked(self, root: Node, reach: Reach, may_underflow: bool) -> Method | None:
        trial, errors = self._trial(reach), Errors()
        error = estimated_error(root, trial.domain, may_underflow)
        both, lost = as_function([root, error], trial.domain, like_c=True), []

        def quick(*args: float) -> float | None:
            point = dict(zip(trial.domain.names, args))
            if (value := _kept(result_at(both, point))) is None:
                lost.append(point)
            return value

        if trial.errors(quick, trial.points, errors).passes and self.effort.climbs:
            climbs = trial.around_worst(errors, self.effort.climbs)
            extremes = [] if may_underflow else self._underflowing(root, trial)
            trial.errors(quick, chain(extremes, trial.crossings(root), climbs), errors)
        if self.has_loop:
            lost.sort(key=lambda point: max(abs(point[x]) for x in trial.domain.ranges))
        spread = (
            lost if self.has_loop else [*lost[:8], *lost[8 :: len(lost) // self.effort.wide + 1]]
        )
        known = (
            point
            for point in spread
            if math.isfinite(trial.exact(point) or 0) and trial.exact(point) is not None
        )
        precise = as_precise_function(self.written, trial.domain)
        if trial.errors(precise, islice(known, 2 * self.effort.wide), errors).passes:
            return Method(root, self.written, reach, MAX_ERROR, 0.0, error, self.is_total)
        self.failure = errors, trial
        return None

    def _complaint(self) -> str:
        errors, trial = self.failure
        return (
            f"At {_text(errors.worst) or 'best'}, the code gives {errors.got!r}, "
            f"but the value is {trial.exact(errors.worst)!r}.\n"
            "Give a narrower range without this point, with --assume (in Python, assume=)."
        )


def _is_in_doubt(root: Node, estimate: Node, trial: Trial, points: list[Point]) -> bool:
    """Whether the estimated error at some point is more than a header may claim."""
    both = as_function([root, estimate], trial.domain, like_c=True)
    pairs = (pair for point in points if isinstance(pair := result_at(both, point), tuple))
    return any(1e7 * abs(value) + 1e-270 < error < math.inf for value, error in pairs)


def _is_series(x: Node) -> bool:
    return x.op == "sum" and bool(x.value)


@lru_cache(maxsize=8)
def _spread_points(domain: Domain) -> list[Point]:
    """Some points of every kind but the corners."""
    return [*islice(domain.points(), 24, 48)]


@lru_cache(maxsize=64)
def _kept_most(series: Node, domain: Domain) -> Node:
    """The form of a series that least often needs the last resort, by its own estimate."""

    def losses(form: Node) -> tuple[int, int]:
        both = as_function([form, estimated_error(form, domain)], domain, like_c=True)
        kept = [_kept(result_at(both, point)) for point in _spread_points(domain)]
        return kept.count(None), len(walk([form]))

    is_inner = any(x.op == "index" for x in series.free)
    return series if is_inner else min(whole_rewrites(series, has_helpers=False), key=losses)


def _kept(pair: tuple[float, float] | float) -> float | None:
    """A value, if its estimated error is small enough."""
    if isinstance(pair, tuple) and math.isfinite(pair[0]) and pair[1] <= MAX_LOSS * abs(pair[0]):
        return pair[0]
    return None


def _is_over_data(loop: Node, domain: Domain) -> bool:
    ends = loop.args[1].free | loop.args[2].free
    return bool(ends) and all(x.op == "index" or x.value in domain.lengths for x in ends)


def _degree_in_totals(expr: Basic) -> float:
    """1 for a formula that adds up sums over data, as a log-likelihood or a score does."""
    if isinstance(expr, sympy.Sum) and expr.has(sympy.Indexed):
        return 1
    degrees = [*map(_degree_in_totals, expr.args)]
    if expr.is_Add or expr.is_Mul:
        return max(degrees) if expr.is_Add else sum(degrees)
    return math.inf if any(degrees) else 0


def _text(point: Point) -> str:
    def number(x: object) -> str:
        return repr(int(x) if isinstance(x, float) and x % 1 == 0 and abs(x) < 1e16 else x)

    return ", ".join(f"{name} = {number(x)}" for name, x in point.items())
