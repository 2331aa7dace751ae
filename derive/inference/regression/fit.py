"""The maximum-likelihood fit of a law for each row, and all that is inferred from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import erfc, sqrt
from typing import Any

import numpy as np

from derive.errors import InputError
from derive.inference.bootstrap import Bootstrap, resample
from derive.inference.maximum_fit import Errors, MaximumFit
from derive.inference.regression import report
from derive.inference.regression.columns import Choices
from derive.inference.regression.problem import Problem, Values, listed
from derive.inference.result import Block, finite
from derive.theory.likelihood.method import MaximumLikelihood
from numeric.solvers.regression import restricted
from numeric.solvers.regression.design import Design
from numeric.solvers.regression.peaks import Peak


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class RegressionFit(MaximumFit):
    """The fit of a law for each row. `peaks` are the maxima that were found, highest first."""

    problem: Problem
    peaks: list[Peak]

    @property
    def size(self) -> int:
        """The number of observations."""
        return int(self.problem.summary.observations)

    @property
    def df(self) -> int:
        """The number of parameters that were estimated."""
        return len(self.estimate) - len(self.problem.fixed)

    @cached_property
    def log_likelihood(self) -> float:
        """At the estimate, with all of its constants."""
        return float(self.peaks[0].height + self.problem.surface.data.total(Design.constant)[0])

    @property
    def on_boundary(self) -> bool:
        """Whether the maximum lies on the edge of the parameter space."""
        return bool(self.peaks[0].active.any())

    @property
    def covariance(self) -> np.ndarray | None:
        """The inverse of the observed information, at an inner maximum."""
        basis = self.problem.surface.basis
        return None if self.on_boundary else basis @ self.peaks[0].covariance @ basis.T

    @cached_property
    def sandwich_covariance(self) -> np.ndarray | None:
        """Huber and White's estimate (HC0), which does not rely on the law being right."""
        if self.on_boundary:
            return None
        surface, peak = self.problem.surface, self.peaks[0]
        bread = surface.basis @ peak.covariance
        return bread @ surface.data.total(Design.score_products, peak.point)[0] @ bread.T

    @property
    def z_value(self) -> Errors:
        """Each estimate over its standard error. None where 0 is at or beyond a bound."""
        walls = self.problem.walls
        is_bounded = np.count_nonzero(walls[walls[:, -1] <= 0, :-1], axis=0)
        rows = zip(self.estimate.items(), self.standard_error.values(), is_bounded)
        return {name: x / e if e and not bounded else None for (name, x), e, bounded in rows}

    @property
    def p_value(self) -> Errors:
        """The two-sided normal tail of each `z_value`."""
        return {x: None if z is None else erfc(abs(z) / sqrt(2)) for x, z in self.z_value.items()}

    def profile_interval(self, name: str) -> tuple[float, float] | None:
        """One parameter's interval. It spans every mode that the data allow."""
        j = self.problem.place(name)
        if j in self.problem.held:
            return None
        return restricted.interval(self.problem.surface, j, self.peaks, self.drop)

    def bootstrap(self, refits: int = 1000, seed: int = 0) -> Bootstrap:
        """Refit to rows that are drawn with replacement."""
        surface = self.problem.surface
        if not isinstance(design := surface.data, Design):
            raise InputError("A bootstrap needs the data in memory. Use the sandwich errors.")
        if edges := self.problem.model.edges:
            raise InputError(
                f"The bootstrap is not valid for {listed(edges)}, an end of the support."
            )
        counts = np.ones(design.size) if design.weights is None else design.weights

        def refit(draws: np.ndarray) -> np.ndarray:
            return np.array([restricted.refit(surface, design, self.peaks, row) for row in draws])

        estimates = resample(refit, self.size, counts, refits, seed)
        return Bootstrap(dict(zip(self.estimate, estimates.T)), seed, self.level)

    def as_json(self) -> dict[str, Any]:
        """The fit as plain data, which `derive fit --json` prints."""
        return super().as_json() | finite(
            self._summary() | {"z_value": self.z_value, "p_value": self.p_value}
        )

    def blocks(self) -> list[Block]:
        """The tables that show the fit."""
        return report.blocks(self)

    def _place(self, name: str) -> int:
        return self.problem.place(name)

    def _places_of(self, values: Values) -> dict[int, float]:
        tested = self.problem.values(values)
        if held := [self.problem.names[k] for k in tested if k in self.problem.held]:
            raise InputError(f"{listed(held)} cannot be tested: it is fixed, or ends the support.")
        return tested

    def _under(self, values: dict[int, float]) -> tuple[float, np.ndarray]:
        is_concave, best = self.problem.method.observation.is_concave, self.peaks[0]
        height, point = restricted.highest(self.problem.surface, values, best, is_concave)
        return best.height - height, point

    def _slopes_at(
        self, point: np.ndarray, held: dict[int, float]
    ) -> tuple[np.ndarray, np.ndarray]:
        surface = self.problem.surface.holding(held)
        _, (scores,), (information,) = surface.local(surface.free(point[None]))
        return scores, information

    def _variance_of(self, names: list[str], slopes: np.ndarray) -> float | None:
        """In the orthogonal basis, where correlated coefficients do not cancel."""
        if self.on_boundary or self.problem.model.edges.keys() & {*names}:
            return None
        gradient = slopes @ self.problem.surface.basis[list(map(self._place, names))]
        return gradient @ self.peaks[0].covariance @ gradient


def fit(
    method: MaximumLikelihood,
    data: Any,
    *,
    status: str = "",
    truncated: str = "",
    fix: Values | None = None,
    start: Values | None = None,
    level: float = 0.95,
    test: Values | None = None,
    of: str | Sequence[str] = (),
    sandwich: bool = False,
    profile: bool = False,
    bootstrap: int = 0,
    seed: int = 0,
    outcome: str | int | None = None,
    count: str | int | None = None,
    drop_missing: bool = False,
) -> RegressionFit:
    """Maximise the derived likelihood. `test` to `bootstrap` add to what the fit prints."""
    method = method.given(status, truncated)
    choices = Choices(method.column, outcome, count, drop_missing, is_stated=not method.variable)
    problem = Problem(method, data, choices, fix or {})
    problem.values(test or {})
    found = problem.maxima(start or {})
    peak, basis = found.peaks[0], problem.surface.basis
    estimate = basis @ peak.point
    estimate[[*problem.held]] = [*problem.held.values()]
    variances = None if peak.active.any() else ((basis @ peak.covariance) * basis).sum(axis=1)
    result = RegressionFit(
        title=method.title,
        reading=problem.reading,
        estimate=dict(zip(problem.names, (estimate + 0.0).tolist())),
        standard_error=_errors(problem, variances),
        notes=tuple(report.notes(problem, found)),
        problem=problem,
        peaks=found.peaks,
        level=level,
    )
    return result.showing(test or {}, of, sandwich, profile, bootstrap, seed)


def _errors(problem: Problem, variances: np.ndarray | None) -> Errors:
    return {
        name: None if variances is None or k in problem.held else float(variances[k] ** 0.5)
        for k, name in enumerate(problem.names)
    }
