"""Whether one form of a formula is accurate over one range, plainly or with a last resort."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

from sympy import Basic

from numeric.compiler.symbolic.lower import Unsupported
from numeric.export.domain import Domain, Point
from numeric.export.forms import graph_of
from numeric.export.functions import MAX_LOSS
from numeric.export.measuring import MAX_ERROR, Deadline, Errors, Trial, most_doubtful
from numeric.export.reaches import (
    USUAL,
    WIDER,
    Reach,
)
from numeric.export.rounding import estimated_error
from numeric.export.running import as_function, as_precise_function, result_at
from numeric.graph import Node, base_and_power, factors


class Effort(NamedTuple):
    """How many points are drawn, climbed by exact values, climbed by the estimate, run widely."""

    points: int
    climbs: int
    probes: int
    wide: int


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


class Verifier:
    """Tries forms of one formula. A point at which one has failed is tried first on the next."""

    def __init__(
        self, expr: Basic, domain: Domain, effort: Effort, is_total: bool, has_loop: bool
    ) -> None:
        self.expr, self.domain, self.written = expr, domain, graph_of(expr)
        self.effort, self.is_total, self.has_loop = effort, is_total, has_loop
        self.trials: dict[Domain, Trial] = {}
        self.deadline = Deadline()
        self.hard: list[Point] = []
        self.failed: set[tuple[Node, Domain]] = set()
        self.failure = Errors(), self._trial(USUAL)

    def _trial(self, reach: Reach) -> Trial:
        if (finite := reach.of(self.domain)) not in self.trials:
            self.trials[finite] = Trial(
                self.expr, finite, self.effort.points, self.is_total, self.deadline
            )
        return self.trials[finite]

    def _survives(self, method: Method) -> bool:
        """Whether plain code holds at the points of its range where a wider trial has failed."""
        trial = self._trial(method.reach)
        known = [] if method.error else [*filter(trial.domain.allows, self.hard)]
        function = as_function([method.root], trial.domain)
        return trial.errors(function, known, Errors(), bool(method.absolute)).passes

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
            if (value := kept_value(result_at(strict, point))) is None:
                lost.append(point)  # at least in Python, which raises where C carries on
                return kept_value(result_at(both, point))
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


def kept_value(pair: tuple[float, float] | float) -> float | None:
    """A value, if its estimated error is small enough."""
    if isinstance(pair, tuple) and math.isfinite(pair[0]) and pair[1] <= MAX_LOSS * abs(pair[0]):
        return pair[0]
    return None


def _text(point: Point) -> str:
    def number(x: object) -> str:
        return repr(int(x) if isinstance(x, float) and x % 1 == 0 and abs(x) < 1e16 else x)

    return ", ".join(f"{name} = {number(x)}" for name, x in point.items())
