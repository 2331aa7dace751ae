"""What the fitted model expects to see: its Fisher information, and tests against the data."""

from functools import cached_property
from math import isfinite

import numpy as np

import numeric
from derive.inference.chi_square import ChiSquare
from derive.inference.incomplete.observations import Observations
from derive.theory.incomplete.loss import Loss
from numeric.solvers.incomplete.likelihood import LOCAL, Likelihood

MIN_EXPECTED = 5  # in a class that is pooled
MAX_CLASSES = 20  # of a density


class Expectations:
    """The law of one observation at a point, beside the data."""

    def __init__(self, model: Observations, likelihood: Likelihood, point: np.ndarray) -> None:
        self.model, self.likelihood, self.point = model, likelihood, point[None]
        self.loss = Loss(model.method)

    def cell_information(self) -> np.ndarray | None:
        """Probability times squared score, with the observation on the last axis."""
        if self._law is None:
            return None
        nodes, masses, _ = self._law
        scores = nodes.each(self.point, *LOCAL)[1 : self.point.size + 1, 0]
        return scores[:, None] * scores * masses

    def fisher_information(self) -> np.ndarray | None:
        """For one observation. Under censoring, averaged over its Kaplan-Meier estimate."""
        if self._hazards is None:
            cells = self.cell_information()
            return None if cells is None else cells.sum(axis=2)
        _, values, exact, counts = self._hazards
        at_risk = counts[::-1].cumsum()[::-1]
        uncensored = np.cumprod(1 - counts * ~exact / at_risk)
        masses = -np.diff([1, *uncensored[:-1], 0])  # what is left lies at the last value
        method = self.model.method
        arguments = [*method.parameters, *self.model.valued[self._tail].values]
        fisher = self.likelihood.family.once(
            "Fisher", lambda: numeric.lambdify(arguments, method.eliminate(self.loss.fisher))
        )
        return fisher(*self.point[0], values[masses > 0]) @ masses[masses > 0]

    def tests(self) -> dict[str, ChiSquare]:
        """Pearson's statistic and the deviance, over cells or over pooled values."""
        classes = self._event_classes() if self._hazards is not None else self._classes()
        if classes is None:
            return {}
        observed, expected = classes
        df = len(expected) - self.point.size - (self._hazards is None)
        seen, possible = observed > 0, expected > 0
        pearson = ((observed - expected)[possible] ** 2 / expected[possible]).sum()
        deviance = 2 * (
            observed[seen] @ np.log(observed[seen] / expected[seen]) - (observed - expected).sum()
        )
        return {
            "pearson": ChiSquare(float(pearson), max(df, 0)),
            "deviance": ChiSquare(max(float(deviance), 0), max(df, 0)),
        }

    def counts(self) -> np.ndarray:
        """The expected count of each named cell, and then of each value."""
        return np.zeros(0) if self._law is None else self._law[1] * self.likelihood.size

    def _classes(self) -> tuple[np.ndarray, np.ndarray] | None:
        if self._law is None:
            return None
        named, expected = len(self.model.plain), self.counts()
        observed = self.likelihood.counts
        if not self.model.valued:
            return observed, expected
        tops, (seen,) = self._law[2], self.likelihood.values
        least = max(
            MIN_EXPECTED, 0 if self.model.is_discrete else self.likelihood.size / MAX_CLASSES
        )
        edges, filled, left = [], 0.0, expected[named:].sum()
        for top, following, mass in zip(tops, tops[1:], expected[named:]):
            filled, left = filled + mass, left - mass
            if min(filled, left) >= least and following > top:
                edges.append(top)
                filled = 0.0

        def pooled(values: np.ndarray, counts: np.ndarray) -> np.ndarray:
            totals = np.bincount(np.searchsorted(edges, values), counts[named:], len(edges) + 1)
            return np.concatenate([counts[:named], totals])

        return pooled(seen[:, 0], observed), pooled(tops, expected)

    def _event_classes(self) -> tuple[np.ndarray, np.ndarray] | None:
        """Events against cumulative hazard, in classes that expect equally many."""
        assert self._hazards is not None
        hazards, _, exact, counts = self._hazards
        classes = int(min(counts[exact].sum() // MIN_EXPECTED, MAX_CLASSES))
        if classes < 2 or self.model.is_discrete:
            return None
        exposure = (np.diff(hazards, prepend=0) * counts[::-1].cumsum()[::-1]).cumsum()
        positions = np.minimum(exposure / exposure[-1] * classes, classes - 1).astype(int)
        return np.bincount(positions, counts * exact, classes), np.full(
            classes, exposure[-1] / classes
        )

    @cached_property
    def _tail(self) -> int:
        return [cell.is_point for cell in self.model.valued].index(False)

    @cached_property
    def _hazards(self) -> tuple[np.ndarray, ...] | None:
        """Censored data by cumulative hazard: that, the value, whether exact, and the count."""
        if self.loss.terms is None or self.loss.threshold is None:
            return None
        rows = self.likelihood.values
        values = np.concatenate(rows)[:, 0]
        exact = np.repeat([k != self._tail for k in range(2)], list(map(len, rows)))
        hazards = -self.likelihood.family.evaluate(
            ("log_probability",), self._tail, *self.point[0], values
        )[0]
        order = np.lexsort((~exact, hazards))
        return hazards[order], values[order], exact[order], self.likelihood.counts[order]

    @cached_property
    def _law(self) -> tuple[Likelihood, np.ndarray, np.ndarray] | None:
        """Observations that carry all the probability, their masses, and the top of each value."""
        model, family = self.model, self.likelihood.family
        named = np.ones(len(model.plain))
        if not model.valued:
            nodes = Likelihood(family, named)
            return (
                nodes,
                np.exp(nodes.each(self.point, *LOCAL)[0, 0]),
                np.zeros(0),
            )
        if [cell.is_point for cell in model.valued] != [True] or not len(self.likelihood.values[0]):
            return None
        for reach in (1, 8, 64):
            values, weights, tops = (_integers if model.is_discrete else _quadrature)(
                model, self.likelihood.values[0][:, 0], reach
            )
            own = model.named(values) < 0
            values, weights, tops = values[own], np.concatenate([named, weights[own]]), tops[own]
            masses = weights * np.exp(
                Likelihood(family, weights, [values[:, None]]).each(self.point, "log_probability")[
                    0, 0
                ]
            )
            if abs(masses.sum() - 1) < (1e-13 if model.is_discrete and reach < 64 else 1e-8):
                kept = masses[len(named) :] > 1e-22
                masses = np.concatenate([masses[: len(named)], masses[len(named) :][kept]])
                return Likelihood(family, masses, [values[kept, None]]), masses, tops[kept]
        return None


def _integers(model: Observations, seen: np.ndarray, reach: int) -> tuple[np.ndarray, ...]:
    margin = reach * (2 * np.ptp(seen) + 20)
    low, high = max(model.span[0], seen[0] - margin), min(model.span[1], seen[-1] + margin)
    values = np.arange(low, min(high, low + 5e6) + 1)
    return values, np.ones(len(values)), values


def _quadrature(model: Observations, seen: np.ndarray, reach: int) -> tuple[np.ndarray, ...]:
    """Gauss-Legendre panels between the data, and ever wider (or narrower) ones out to each end."""
    between = (seen[1:] + seen[:-1])[:: len(seen) // 100 + 1] / 2
    width, steps = np.ptp(seen) or abs(seen[0]) or 1, 1.5 ** np.arange(-12, 8 + reach)
    edges = [*between, *np.linspace(seen[0], seen[-1], 40)]
    for end, last, side in zip(model.span, seen[[0, -1]], (-1, 1)):
        edges += (
            [end, *(end + (last - end) * 0.5 ** np.arange(40))]
            if isfinite(end)
            else [*(last + side * width * steps)]
        )
    edges += [float(end) for cell in model.plain for end in cell.span or () if end.is_finite]
    cuts = np.unique(edges)
    nodes, weights = np.polynomial.legendre.leggauss(12)
    half = np.diff(cuts)[:, None] / 2
    return (
        (cuts[1:, None] + half * (nodes - 1)).ravel(),
        (half * weights).ravel(),
        np.repeat(cuts[1:], len(nodes)),
    )
