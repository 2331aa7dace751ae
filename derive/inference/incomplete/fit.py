"""The fit of an incomplete-data model: the maximum, and all that is inferred from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil
from typing import Any

import numpy as np

from derive.errors import InputError, suggest
from derive.inference.bootstrap import Bootstrap, resample
from derive.inference.chi_square import ChiSquare
from derive.inference.incomplete import report, search
from derive.inference.incomplete.goodness import Expectations
from derive.inference.incomplete.observations import Observations
from derive.inference.maximum_fit import Errors, MaximumFit, Values, standard_errors
from derive.inference.result import Block, finite
from derive.model.exhibits import Plot
from derive.notation import Formula, plain
from derive.theory.incomplete.ancillarity import Ancillaries, Partition, useful_partitions
from derive.theory.incomplete.method import IncompleteData
from numeric.solvers.incomplete import em
from numeric.solvers.incomplete.likelihood import LOCAL, Likelihood
from numeric.solvers.incomplete.maxima import Maximum
from numeric.solvers.incomplete.profile import interval
from numeric.solvers.incomplete.refit import refitter
from numeric.solvers.newton import inverse

SOLVERS = ("em", "accelerated", "newton")
MAX_TRACE = 5_000
TRACE_WORK = 10_000_000  # steps times distinct observations, in a trace that was not asked for


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class LikelihoodFit(MaximumFit):
    """The fit of incomplete data, which adds EM, ancillaries and tests of the model itself.

    `peak` is where the solver ended, and `maxima` are all that were found, highest first.
    """

    observations: Observations
    likelihood: Likelihood
    peak: Maximum
    maxima: list[Maximum]
    solver: str | None = None
    steps: np.ndarray | None = None
    start: np.ndarray | None = None

    @property
    def size(self) -> int:
        """The number of observations."""
        return int(self.likelihood.size)

    @property
    def log_likelihood(self) -> float:
        """The log-probability of the observations in one order: no multinomial coefficient."""
        return self.peak.height

    @property
    def on_boundary(self) -> bool:
        """Whether the maximum lies on the edge of the parameter space."""
        return bool(self.peak.walls.any())

    @property
    def covariance(self) -> np.ndarray | None:
        """The inverse of the observed information, at an inner maximum."""
        return _covariance(self.peak, self.peak.information)

    @cached_property
    def sandwich_covariance(self) -> np.ndarray | None:
        """Huber and White's estimate (HC0), which does not rely on the law being right."""
        if (bread := self.covariance) is None:
            return None
        counts, point = self.likelihood.counts, self.peak.point
        scores = self.likelihood.each(point[None], *LOCAL)[1 : len(point) + 1, 0][:, counts > 0]
        return bread @ (scores * counts[counts > 0]) @ scores.T @ bread

    @cached_property
    def expected_standard_error(self) -> Errors:
        """From the Fisher information at the estimate."""
        fisher = None if self.covariance is None else self._expected.fisher_information()
        return self._errors(None if fisher is None else self.size * fisher)

    @property
    def ancillary(self) -> Partition | None:
        """The blocks of outcomes that the conditional standard error is given."""
        return self._conditioned[0]

    @property
    def conditional_standard_error(self) -> Errors:
        """From the expected information given the count in each block of an ancillary."""
        return self._errors(self._conditioned[1])

    def profile_interval(self, name: str) -> tuple[float, float]:
        """One parameter's interval. It spans every mode that the data allow."""
        peaks, cutoff = [self.maxima[0], *self._rivals], self.maxima[0].height - self.drop
        return interval(self.likelihood, self._place(name), peaks, cutoff)

    @cached_property
    def goodness_of_fit(self) -> dict[str, ChiSquare]:
        """Pearson's statistic and the deviance; nothing where the data allow no such test."""
        return self._expected.tests()

    @cached_property
    def em_rate_matrix(self) -> np.ndarray | None:
        """The Jacobian of the EM map at an inner maximum."""
        return None if self.covariance is None else em.rate_matrix(self.likelihood, self.peak.point)

    @property
    def em_rate(self) -> list[float]:
        """The predicted rates of EM for these data, largest first."""
        return [] if self.em_rate_matrix is None else em.eigenvalues(self.em_rate_matrix)

    @cached_property
    def em_trace(self) -> np.ndarray:
        """The iterates of plain EM, one a row, from `start` or from a point that leads here."""
        if self.solver == "em" and self.steps is not None:
            return self.steps
        start = search.start_near(self.likelihood, self.peak) if self.start is None else self.start
        limit = min(max(TRACE_WORK // len(self.likelihood.counts), 20), MAX_TRACE)
        return em.em(self.likelihood, start, limit)[0]

    @property
    def measured_em_rate(self) -> float | None:
        """The ratio of successive steps, late in the trace."""
        return em.measured_rate(self.em_trace)

    def bootstrap(self, refits: int = 10_000, seed: int = 0) -> Bootstrap:
        """Refit to samples from the fitted cells or, where values are recorded, from the rows."""
        counts = self.likelihood.counts if self.likelihood.values else self._pooled_counts
        estimates = resample(self.refit, self.size, counts, refits, seed)
        return Bootstrap(dict(zip(self.estimate, estimates.T)), seed, self.level)

    @cached_property
    def refit(self) -> Any:
        """The function that the bootstrap applies: from rows of counts to rows of estimates."""
        return refitter(self.likelihood, self.maxima[0], self._rivals)

    def sample_size(self, standard_error: float) -> dict[str, int | None]:
        """The observations that each parameter needs for a standard error, at the estimate."""
        if not standard_error > 0:
            raise InputError("The standard error that is wanted must be positive.")
        errors = self.expected_standard_error.items()
        return {x: e and ceil(self.size * (e / standard_error) ** 2) or None for x, e in errors}

    @property
    def plots(self) -> dict[str, Plot]:
        """Each parameter's likelihood, and the convergence of EM, for `report.plots.figure`."""
        return report.plots(self)

    def as_json(self) -> dict[str, Any]:
        """The fit as plain data, which `derive fit --json` prints."""
        data = {"test": None, "bootstrap": None} | self._summary() | report.summary(self)
        return super().as_json() | finite(data)

    def blocks(self) -> list[Block]:
        """The tables that show the fit."""
        return report.blocks(self)

    def _place(self, name: str) -> int:
        method = self.observations.method
        return method.parameters.index(method.parameter(name))

    def _places_of(self, values: Values) -> dict[int, float]:
        return search.held_values(self.observations.method, self.likelihood, values)

    def _under(self, values: dict[int, float]) -> tuple[float, np.ndarray]:
        height, point = search.highest_given(self.likelihood, values, self.peak.inner)
        return self.maxima[0].height - height, point

    def _slopes_at(
        self, point: np.ndarray, held: dict[int, float]
    ) -> tuple[np.ndarray, np.ndarray]:
        _, (scores,), (information,) = self.likelihood.local(point[None])
        free = [k for k in range(len(point)) if k not in held]
        return scores[free], information[np.ix_(free, free)]

    @property
    def _eliminated(self) -> dict[Any, Any]:
        return dict(self.observations.method.facts.solved)

    @cached_property
    def _expected(self) -> Expectations:
        return Expectations(self.observations, self.likelihood, self.peak.inner)

    @cached_property
    def _pooled_counts(self) -> np.ndarray:
        """Expected counts with proportional cells pooled: as good to fit, and quicker to draw."""
        method = self.observations.method
        first = {each.cell.label: group[0].cell.label for group in method.classes for each in group}
        index = {cell.label: i for i, cell in enumerate(self.observations.plain)}
        return np.bincount([index[first[x]] for x in index], self._expected.counts(), len(index))

    @cached_property
    def _rivals(self) -> list[Maximum]:
        """The other maxima, but for those that only swap labels."""
        best, *others = self.maxima
        return [m for m in others if not search.is_same_law(self.likelihood, m, best)]

    @cached_property
    def _conditioned(self) -> tuple[Partition | None, np.ndarray | None]:
        """Of several ancillaries, the one whose information varies most, as Cox advised."""
        method = self.observations.method
        partitions = self.likelihood.family.once(
            "ancillaries",
            lambda: useful_partitions(Ancillaries(method, sufficient=True), Ancillaries(method)),
        )
        if not partitions or (covariance := self.covariance) is None:
            return None, None
        cells, shares = self._expected.cell_information(), self._expected.counts() / self.size
        labels = [cell.label for cell in self.observations.plain]

        def given(partition: Partition) -> tuple[float, Partition, np.ndarray]:
            inside = np.array([[label in block for block in partition] for label in labels])
            masses = shares @ inside
            information = cells @ inside / masses
            spread = masses @ np.einsum("ij,jib->b", covariance, information) ** 2
            total = information @ (self.likelihood.counts @ inside)
            return float(f"{spread:.9g}"), partition, total  # rounded, so that equals tie

        return max(map(given, partitions), key=lambda option: option[0])[1:]

    def _errors(self, information: np.ndarray | None) -> Errors:
        return standard_errors(list(self.estimate), _covariance(self.peak, information))


def fit(
    method: IncompleteData,
    data: Any,
    *,
    level: float = 0.95,
    test: Mapping[str, Formula] | None = None,
    of: str | Sequence[str] = (),
    sandwich: bool = False,
    profile: bool = True,
    bootstrap: int = 0,
    seed: int = 0,
    solver: str | None = None,
    start: Mapping[str, Formula] | None = None,
    outcome: str | int | None = None,
    count: str | int | None = None,
    drop_missing: bool = False,
) -> LikelihoodFit:
    """The global maximum or, with a `solver`, the point that it reaches from `start`."""
    if solver is not None and solver not in SOLVERS:
        hint = suggest(solver, SOLVERS) or f" They are {', '.join(SOLVERS)}."
        raise InputError(f"There is no solver {solver!r}.{hint}")
    observations = Observations(method)
    likelihood, reading = observations.read(data, outcome, count, drop_missing)
    if test:
        search.held_values(method, likelihood, test)
    found, notes = search.global_maxima(method, likelihood)
    peak, steps = found[0], None
    first = None if start is None else search.given_start(method, likelihood, start, peak)
    if solver:
        first = search.start_near(likelihood, peak) if first is None else first
        peak, steps, warnings = search.solve(likelihood, solver, first, found)
        notes = [*warnings, *notes]
    names = list(map(str, method.parameters))
    result = LikelihoodFit(
        title=method.model.title,
        estimate=dict(zip(names, peak.point.tolist())),
        standard_error=standard_errors(names, _covariance(peak, peak.information)),
        notes=tuple(notes),
        observations=observations,
        likelihood=likelihood,
        peak=peak,
        maxima=found,
        reading=reading,
        level=level,
        solver=solver,
        steps=steps,
        start=first,
    )
    tested = {x.name: plain(v) for x, v in (method.point(test) if test else method.null).items()}
    return result.showing(tested, of, sandwich, profile, bootstrap, seed)


def _covariance(peak: Maximum, information: np.ndarray | None) -> np.ndarray | None:
    return None if information is None or peak.walls.any() else inverse(information)
