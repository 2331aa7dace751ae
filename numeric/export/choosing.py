"""Choose how to compute a formula, and over what range.

In order of preference: a form that is accurate in double precision over a generous range; the best
form, with an estimate of its error and wide numbers where that is too large; either over a narrow
range.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain, islice
from typing import NamedTuple

import sympy
from sympy import Basic

from numeric.compiler.symbolic.lower import Unsupported
from numeric.errors import NumericError
from numeric.export.domain import Domain, Point
from numeric.export.forms import graph_of, portable, saddle_point_forms, whole_rewrites
from numeric.export.functions import MAX_LOSS
from numeric.export.helpers import with_helpers
from numeric.export.measuring import MAX_ERROR, Deadline, Errors, Trial, most_doubtful
from numeric.export.precise import has_precise_form
from numeric.export.reaches import (
    EVERYWHERE,
    MAX_REAL_SHAPE,
    MAX_SHAPES,
    NARROWER,
    USUAL,
    WIDER,
    Reach,
    generous,
    least_scales,
    shapes_in,
)
from numeric.export.rounding import estimated_error, jumps_by_rounding
from numeric.export.running import as_function, as_precise_function, result_at
from numeric.export.searching import MAX_ROUNDS, improved
from numeric.graph import LOOPS, Node, base_and_power, factors, is_integer, rewrite, walk
from numeric.rewriting.expressions import to_expression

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
def best_method(
    expr: Basic, domain: Domain, is_alone: bool = True, may_check: bool = True
) -> Method:
    """The plainest accurate way to compute a formula, over the widest range that has one.

    Less is spent on a formula that is not alone, but one entry of many. Only if it `may_check`
    its error can it have a last resort.
    """
    return _Choice(expr, domain, is_alone).method(may_check)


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
        self.hard: list[Point] = []  # where some form has failed
        self.failed: set[tuple[Node, Domain]] = set()
        self.failure = Errors(), self._trial(USUAL)

    def _trial(self, reach: Reach) -> Trial:
        if (finite := reach.of(self.domain)) not in self.trials:
            self.trials[finite] = Trial(
                self.expr, finite, self.effort.points, self.is_total, self.deadline
            )
        return self.trials[finite]

    def method(self, may_check: bool) -> Method:
        reaches = [r for r in (USUAL, *NARROWER) if r.largest <= MAX_LOOP or not self.has_loop]
        trial = self._trial(Reach(300.0, USUAL.smallest) if self.has_loop else USUAL)
        has_last_resort = may_check and has_precise_form(self.written, self.domain)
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
        for method in self._attempts(root, reaches, has_last_resort):
            if method and method.reach == USUAL and self.is_alone:
                method = self._widened(method)
            if method and self._survives(method):
                return method
        raise Inaccurate(self._complaint())

    def _survives(self, method: Method) -> bool:
        """Whether plain code holds at the points of its range where a wider trial has failed."""
        trial = self._trial(method.reach)
        known = [] if method.error else [*filter(trial.domain.allows, self.hard)]
        function = as_function([method.root], trial.domain)
        return trial.errors(function, known, Errors(), bool(method.absolute)).passes

    def _attempts(
        self, root: Node, reaches: list[Reach], has_last_resort: bool
    ) -> Iterator[Method | None]:
        """Each way to compute a formula, the best first, or None where one is not accurate."""
        is_risky = has_last_resort and jumps_by_rounding(root, USUAL.of(self.domain))
        if has_last_resort and not self.has_loop and not is_risky:
            for form, reach in self._plain_choices(root):
                yield self._unchecked(form, reach, is_wary=reach != USUAL or form is not root)
        for reach in _distinct(reaches, self.domain):
            if not is_risky:
                yield self._unchecked(root, reach)
            if has_last_resort:
                yield self._checked(root, reach, False) or self._checked(root, reach, True)

    def _plain_choices(self, root: Node) -> Iterator[tuple[Node, Reach]]:
        """Forms and ranges that are better than the last resort on a wider range."""
        reaches, shapes = generous(self.domain), shapes_in(self.written, self.domain)
        for form in dict.fromkeys([root, *saddle_point_forms(self.plain)]):
            yield from ((form, reach) for reach in reaches)
            for largest in MAX_SHAPES if form is not root else ():
                yield form, USUAL.capping(shapes, largest)
        if reals := {name for name in shapes if not self.domain.ranges[name].is_integer}:
            yield from ((root, reach.capping(reals, MAX_REAL_SHAPE)) for reach in reaches)
        if scales := least_scales(self.written, self.domain):
            trial = self._trial(reach := USUAL._replace(narrower=scales))
            form = self.plain
            for _ in range(2):  # each form has hard points of its own
                error = estimated_error(form, trial.domain)
                hard = most_doubtful(form, error, trial, self.effort.probes)[0]
                form = improved(form, trial, 1, hard=hard)
            yield form, reach

    def _checked_series(self, reach: Reach) -> Method | None:
        """Exact sums of long series are dear, so the code's own check has to carry the claim."""
        finite, usual = reach.of(self.domain), self.effort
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
        if (root, trial.domain) in self.failed:
            return None
        function = as_function([root], trial.domain)

        def passes(points: Iterable[Point]) -> bool:
            return trial.errors(function, points, errors, _may_vanish(root)).passes

        is_sure = True
        known = filter(trial.domain.allows, self.hard)
        if passes(chain(known, trial.points)) and passes(trial.crossings(root)):
            estimate, probes = estimated_error(root, trial.domain), self.effort.probes
            doubtful, largest = most_doubtful(root, estimate, trial, probes)
            climbs = trial.around_worst(errors, self.effort.climbs)
            passes(chain(self._underflowing(root, trial), doubtful, climbs))
            has_many_zeros = bool(errors.absolute) and len(root.free) > 1  # too many to visit
            if errors.passes and has_many_zeros and trial.is_logarithm:
                doubtful, largest = most_doubtful(root, estimate, trial, probes, floor=1.0)
                passes(doubtful)
                errors.relative = max(errors.relative, largest / 2**53)
            elif errors.passes and is_wary:
                is_sure = not _is_in_doubt(root, estimate, trial, doubtful)
            if has_many_zeros:
                errors.absolute = max(errors.absolute, largest / 2**53)
        if errors.passes and not errors.count and root.op != "const":
            raise Unsupported("it has no finite, real value that could be computed")
        if (
            errors.passes
            and is_sure
            and errors.absolute <= (MAX_ERROR if trial.is_logarithm else 1e-12)
        ):
            return Method(
                root, self.written, reach, errors.relative, errors.absolute, None, self.is_total
            )
        self.failed.add((root, trial.domain))
        if is_sure:
            self.failure = errors, trial
            self.hard += [errors.worst] if errors.worst else []
        return None

    def _checked(self, root: Node, reach: Reach, may_underflow: bool) -> Method | None:
        trial, errors = self._trial(reach), Errors()
        error = estimated_error(root, trial.domain, may_underflow)
        both, lost = as_function([root, error], trial.domain, like_c=True), []
        strict = as_function([root, error], trial.domain)

        def quick(*args: float) -> float | None:
            point = dict(zip(trial.domain.names, args))
            if (value := _kept(result_at(strict, point))) is None:
                lost.append(point)  # at least in Python, which raises where C carries on
                return _kept(result_at(both, point))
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
        # Far out, a nan that the reference cannot confirm counts against the wider range.
        known = (
            p
            for p in spread
            if _is_finite(trial.exact(p)) or (reach in WIDER and trial.exact(p) is None)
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


def _distinct(reaches: list[Reach], domain: Domain) -> list[Reach]:
    """The first reach that gives each finite domain."""
    found: dict[Domain, Reach] = {}
    for reach in reaches:
        found.setdefault(reach.of(domain), reach)
    return [*found.values()]


def _may_vanish(root: Node) -> bool:
    """Whether a formula may pass through 0. A density does not, however small it is."""
    bases = (base for base, n in map(base_and_power, factors(root)) if n > 0)
    return any(base.op not in ("const", "input", "exp", "erfc", "pow", "gamma") for base in bases)


def _is_in_doubt(root: Node, estimate: Node, trial: Trial, points: list[Point]) -> bool:
    """Whether the estimated error at some point is more than a header may claim."""
    both = as_function([root, estimate], trial.domain, like_c=True)
    pairs = (pair for point in points if isinstance(pair := result_at(both, point), tuple))
    return any(1e7 * abs(value) + 1e-270 < error < math.inf for value, error in pairs)


def _is_finite(x: float | None) -> bool:
    return x is not None and math.isfinite(x)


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
