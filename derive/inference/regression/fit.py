"""The maximum-likelihood fit of a law for each row, and all that is inferred from it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import erfc, log, sqrt
from statistics import NormalDist
from typing import Any

import numpy as np
from sympy import Symbol

from derive.errors import InputError
from derive.inference.bootstrap import Bootstrap, resample
from derive.inference.goodness import ChiSquare
from derive.inference.regression import report
from derive.inference.regression.columns import Choices
from derive.inference.regression.problem import Problem, Values, listed
from derive.inference.result import Block, Fit
from derive.notation import Formula, as_node, to_sympy
from derive.theory.likelihood.method import MaximumLikelihood
from numeric import lambdify
from numeric.solvers.regression import restricted
from numeric.solvers.regression.design import Design
from numeric.solvers.regression.peaks import Peak, inverse

Errors = dict[str, float | None]


@dataclass(frozen=True)
class Quantity:
    """A function of the parameters, with its delta-method standard error and Wald interval."""

    estimate: float
    standard_error: float | None
    interval: tuple[float, float] | None


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class RegressionFit(Fit):
    """The estimates and their standard errors. All else is computed when it is first asked for.

    `peaks` are the maxima that were found, highest first. `shown` is what the table adds.
    """

    problem: Problem
    peaks: list[Peak]
    level: float
    shown: report.Extras = field(default_factory=report.Extras)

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
    def aic(self) -> float:
        """Akaike's information criterion."""
        return 2 * self.df - 2 * self.log_likelihood

    @property
    def bic(self) -> float:
        """Schwarz's criterion."""
        return log(self.size) * self.df - 2 * self.log_likelihood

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
    def sandwich_standard_error(self) -> Errors:
        """From `sandwich_covariance`."""
        covariance = self.sandwich_covariance
        return _errors(self.problem, None if covariance is None else covariance.diagonal())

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

    @cached_property
    def interval(self) -> dict[str, tuple[float, float] | None]:
        """Each parameter's profile-likelihood interval."""
        return {name: self.profile_interval(name) for name in self.estimate}

    def profile_interval(self, name: str) -> tuple[float, float] | None:
        """One parameter's interval. It spans every mode that the data allow."""
        j = self.problem.place(name)
        if j in self.problem.held:
            return None
        return restricted.interval(self.problem.surface, j, self.peaks, self._quantile**2 / 2)

    def test(self, values: Values | None = None, /, **more: Formula) -> ChiSquare:
        """The likelihood-ratio test of some values: `test(b=0)`, or `test({"a[drug]": 0})`."""
        tested = self._tested(values, more)
        height, _ = self._under(tested)
        return ChiSquare(max(2 * float(self.peaks[0].height - height), 0.0), len(tested))

    def wald_test(self, values: Values | None = None, /, **more: Formula) -> ChiSquare:
        """Wald's test of some values, by the observed information."""
        tested, covariance = self._tested(values, more), self.covariance
        if covariance is None:
            raise InputError("The estimate is on the edge of its range, so it has no Wald test.")
        gaps = np.array([self.estimate[self.problem.names[k]] - x for k, x in tested.items()])
        statistic = gaps @ np.linalg.solve(covariance[np.ix_([*tested], [*tested])], gaps)
        return ChiSquare(float(statistic), len(tested))

    def score_test(self, values: Values | None = None, /, **more: Formula) -> ChiSquare:
        """Rao's test of some values, by the observed information at the restricted maximum."""
        tested, surface = self._tested(values, more), self.problem.surface
        height, (scores,), (information,) = surface.local(
            surface.free(self._under(tested)[1][None])
        )
        if not np.isfinite(height[0]) or (covariance := inverse(information)) is None:
            raise InputError(
                "The observed information is not positive definite at those values, so there is no "
                "score test. Use the likelihood-ratio test."
            )
        return ChiSquare(float(scores @ covariance @ scores), len(tested))

    def of(self, formula: str) -> Quantity:
        """A function of the parameters, such as "s*log(2)^(1/k)" or "a[drug] - a[placebo]"."""
        symbols = {name: Symbol(name) for name in self.estimate}
        for k, name in enumerate(self.estimate):
            if "[" in name and name in formula:
                symbols[name] = Symbol(f"level_{k}_")
                formula = re.sub(rf"(?<!\w){re.escape(name)}", f"({symbols[name]})", formula)
        expr = to_sympy(as_node(formula, [x.name for x in symbols.values()]))
        for unknown in sorted(map(str, expr.free_symbols - {*symbols.values()}), key=len)[::-1]:
            self.problem.place(unknown)
        used = [name for name, x in symbols.items() if expr.has(x)]
        function = lambdify(
            [symbols[x] for x in used], [expr, *(expr.diff(symbols[x]) for x in used)]
        )
        value, *slopes = function(*(self.estimate[name] for name in used))
        if not np.isfinite(value):
            raise InputError(f"{expr} has no finite value at the estimate.")
        if (
            self.on_boundary
            or self.problem.model.edges.keys() & {*used}
            or not np.isfinite(slopes).all()
        ):
            return Quantity(value, None, None)
        gradient = (
            np.array(slopes) @ self.problem.surface.basis[list(map(self.problem.place, used))]
        )
        error = sqrt(max(gradient @ self.peaks[0].covariance @ gradient, 0))
        return Quantity(
            value, error, (value - self._quantile * error, value + self._quantile * error)
        )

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
        return super().as_json() | report.summary(self)

    def blocks(self) -> list[Block]:
        """The tables that show the fit."""
        return report.blocks(self)

    @property
    def _quantile(self) -> float:
        return NormalDist().inv_cdf((1 + self.level) / 2)

    def _tested(self, values: Values | None, more: Values) -> dict[int, float]:
        tested = self.problem.values({**(values or {}), **more})
        if held := [self.problem.names[k] for k in tested if k in self.problem.held]:
            raise InputError(f"{listed(held)} cannot be tested: it is fixed, or ends the support.")
        if not tested:
            raise InputError("Say which values to test, as in test(b=0).")
        return tested

    def _under(self, values: dict[int, float]) -> tuple[float, np.ndarray]:
        is_concave = self.problem.method.observation.is_concave
        return restricted.highest(self.problem.surface, values, self.peaks[0], is_concave)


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
    problem = Problem(method, data, Choices(method.column, outcome, count, drop_missing), fix or {})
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
    formulas = [of] if isinstance(of, str) else of
    shown = report.Extras(
        quantities={formula: result.of(formula) for formula in formulas},
        tested=test or {},
        sandwich=sandwich,
        profile=profile,
        bootstrap=result.bootstrap(bootstrap, seed) if bootstrap else None,
    )
    return replace(result, shown=shown)


def _errors(problem: Problem, variances: np.ndarray | None) -> Errors:
    return {
        name: None if variances is None or k in problem.held else float(variances[k] ** 0.5)
        for k, name in enumerate(problem.names)
    }
