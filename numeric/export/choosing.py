"""Choose how to compute a formula, and over what range.

In order of preference: a form that is accurate in double precision over a generous range; the best
form, with an estimate of its error and wide numbers where that is too large; either over a narrow
range.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import islice

import sympy
from sympy import Basic

from numeric.compiler.symbolic.lower import Unsupported
from numeric.errors import NumericError
from numeric.export.domain import Domain, Point
from numeric.export.forms import graph_of, portable, saddle_point_forms, whole_rewrites
from numeric.export.helpers import with_helpers
from numeric.export.measuring import Trial, most_doubtful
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
    moderate_scales,
    shapes_in,
)
from numeric.export.rounding import estimated_error, jumps_by_rounding
from numeric.export.running import as_function, result_at
from numeric.export.sampling import DomainSampler
from numeric.export.searching import MAX_ROUNDS, improved
from numeric.export.verifying import Effort, Method, Verifier, kept_value
from numeric.graph import LOOPS, Node, is_integer, rewrite, walk
from numeric.rewriting.expressions import to_expression

MAX_LOOP = 1e4
MAX_SERIES = 24  # nodes, beyond which a series is measured over the narrowest range only
MAX_ENTRY = 20  # nodes, beyond which one entry of many is rewritten and measured less
MAX_REPAIRED = 24  # nodes, beyond which a search is not repeated
HARD_WEIGHT = 8  # how many points one that has failed counts for
MAX_GRAPH = 20_000  # nodes


FULL, FOR_LOOPS = Effort(400, 100, 1000, 24), Effort(100, 30, 0, 2)
FOR_SERIES = Effort(6, 0, 0, 1)  # an entry of a matrix that always checks its own error
FOR_DATA, FOR_ENTRIES = Effort(160, 30, 200, 8), Effort(160, 30, 400, 3)


class Inaccurate(NumericError):
    """No form of a formula is accurate enough over its domain."""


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


class _Choice(Verifier):
    def __init__(self, expr: Basic, domain: Domain, is_alone: bool) -> None:
        self.is_alone, self.plain = is_alone, portable(graph_of(expr))
        if len(nodes := with_helpers([self.plain])) > MAX_GRAPH:
            raise Unsupported(f"it has more than {MAX_GRAPH:,} operations")
        loops = [x for x in nodes if x.op in LOOPS and not is_integer(x.args[2])]
        has_loop = any(not _is_over_data(x, domain) for x in loops)
        effort = FOR_LOOPS if has_loop else FOR_DATA if domain.data else FULL
        self.rounds = 1 if has_loop else MAX_ROUNDS
        if not is_alone and effort is FULL and len(nodes) > MAX_ENTRY:
            effort, self.rounds = FOR_ENTRIES, 1
        super().__init__(expr, domain, effort, _degree_in_totals(expr) == 1, has_loop)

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
        if not self.has_loop and (last := moderate_scales(self.written, self.domain)).narrower:
            reaches.append(last)
        root = improved(self.plain, trial, self.rounds)
        for method in self._attempts(root, reaches, has_last_resort):
            if method and method.reach == USUAL and self.is_alone:
                method = self._widened(method)
            if method and self._survives(method):
                return method
        raise Inaccurate(self._complaint())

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
        # The search may have missed the few points at which its form then failed.
        for start in (root, self.plain) if len(walk([self.plain])) <= MAX_REPAIRED else ():
            hard = self.hard[-3:] * HARD_WEIGHT
            yield improved(start, self._trial(USUAL), self.rounds, hard=hard), USUAL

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
            # Wide numbers cannot multiply exp(1e20) by exp(-1e30), and samples seldom show it.
            is_steep = any(x.op in ("exp", "pow", "sinh", "cosh") for x in walk([self.written]))
            is_sampled_densely = len(self.domain.names) == 1 or (reach.smallest and not is_steep)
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


def _distinct(reaches: list[Reach], domain: Domain) -> list[Reach]:
    """The first reach that gives each finite domain."""
    found: dict[Domain, Reach] = {}
    for reach in reaches:
        found.setdefault(reach.of(domain), reach)
    return [*found.values()]


def _is_series(x: Node) -> bool:
    return x.op == "sum" and bool(x.value)


@lru_cache(maxsize=8)
def _spread_points(domain: Domain) -> list[Point]:
    """Some points of every kind but the corners."""
    return [*islice(DomainSampler(domain).points(), 24, 48)]


@lru_cache(maxsize=64)
def _kept_most(series: Node, domain: Domain) -> Node:
    """The form of a series that least often needs the last resort, by its own estimate."""

    def losses(form: Node) -> tuple[int, int]:
        both = as_function([form, estimated_error(form, domain)], domain, like_c=True)
        kept = [kept_value(result_at(both, point)) for point in _spread_points(domain)]
        return kept.count(None), len(walk([form]))

    is_inner = any(x.op == "index" for x in series.free)
    return series if is_inner else min(whole_rewrites(series, has_helpers=False), key=losses)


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
