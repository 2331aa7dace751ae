"""What every maximum-likelihood fit infers from its maximum, whatever found that."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from math import log, sqrt
from statistics import NormalDist
from typing import Any, Self

import numpy as np
from sympy import Symbol

from derive.errors import InputError
from derive.inference.bootstrap import Bootstrap
from derive.inference.chi_square import ChiSquare
from derive.inference.result import Block, Fit
from derive.notation import Formula, as_node, to_sympy
from numeric import lambdify
from numeric.solvers.newton import inverse

Errors = dict[str, float | None]
Values = Mapping[str, Formula]
MAX_IDLE_SCORE = 1e-4  # the score statistic of parameters that are at an inner maximum


@dataclass(frozen=True)
class Quantity:
    """A function of the parameters, with its delta-method standard error and Wald interval."""

    estimate: float
    standard_error: float | None
    interval: tuple[float, float] | None


@dataclass(frozen=True)
class Extras:
    """What was asked for beyond the estimates."""

    quantities: Mapping[str, Quantity] = field(default_factory=dict)
    tested: Values = field(default_factory=dict)
    sandwich: bool = False
    profile: bool = False
    bootstrap: Bootstrap | None = None


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class MaximumFit(Fit, ABC):
    """The estimates and their standard errors. All else is computed when it is first asked for.

    `shown` is what the tables add. A subclass supplies the likelihood and its restricted maxima.
    """

    level: float
    shown: Extras = field(default_factory=Extras)

    @property
    @abstractmethod
    def size(self) -> int:
        """The number of observations."""

    @property
    @abstractmethod
    def log_likelihood(self) -> float:
        """At the estimate, with the constants of each observation's law."""

    @property
    @abstractmethod
    def on_boundary(self) -> bool:
        """Whether the maximum lies on the edge of the parameter space."""

    @property
    @abstractmethod
    def covariance(self) -> np.ndarray | None:
        """The inverse of the observed information, at an inner maximum."""

    @property
    @abstractmethod
    def sandwich_covariance(self) -> np.ndarray | None:
        """Huber and White's estimate (HC0), which does not rely on the law being right."""

    @abstractmethod
    def profile_interval(self, name: str) -> tuple[float, float] | None:
        """One parameter's interval. It spans every mode that the data allow."""

    @abstractmethod
    def bootstrap(self, refits: int = ..., seed: int = ...) -> Bootstrap:
        """Refit to resampled data."""

    @abstractmethod
    def _place(self, name: str) -> int:
        """The position of a parameter, or an error that lists them."""

    @abstractmethod
    def _places_of(self, values: Values) -> dict[int, float]:
        """Values to test, by the positions of their parameters."""

    @abstractmethod
    def _under(self, values: dict[int, float]) -> tuple[float, np.ndarray]:
        """How far the log-likelihood falls when some values are held, and where it then peaks."""

    @abstractmethod
    def _slopes_at(
        self, point: np.ndarray, held: dict[int, float]
    ) -> tuple[np.ndarray, np.ndarray]:
        """The score and the observed information of the parameters that are not held."""

    @property
    def df(self) -> int:
        """The number of parameters that were estimated."""
        return len(self.estimate)

    @property
    def aic(self) -> float:
        """Akaike's information criterion."""
        return 2 * self.df - 2 * self.log_likelihood

    @property
    def bic(self) -> float:
        """Schwarz's criterion."""
        return log(self.size) * self.df - 2 * self.log_likelihood

    @property
    def sandwich_standard_error(self) -> Errors:
        """From `sandwich_covariance`, for the parameters that have a standard error."""
        errors = standard_errors(list(self.estimate), self.sandwich_covariance)
        return {x: None if self.standard_error[x] is None else e for x, e in errors.items()}

    @property
    def drop(self) -> float:
        """How far below its maximum the log-likelihood is at the ends of an interval."""
        return self._quantile**2 / 2

    @cached_property
    def interval(self) -> dict[str, Any]:
        """Each parameter's profile-likelihood interval."""
        return {name: self.profile_interval(name) for name in self.estimate}

    def test(self, values: Values | None = None, /, **more: Formula) -> ChiSquare:
        """The likelihood-ratio test of some values: `test(b=0)`, or `test({"a[drug]": 0})`."""
        tested = self._tested(values, more)
        return ChiSquare(max(2 * float(self._under(tested)[0]), 0.0), len(tested))

    def wald_test(self, values: Values | None = None, /, **more: Formula) -> ChiSquare:
        """Wald's test of some values, by the observed information."""
        tested, covariance = self._tested(values, more), self.covariance
        if covariance is None:
            raise InputError("The estimate is on the edge of its range, so it has no Wald test.")
        gaps = np.array([*self.estimate.values()])[[*tested]] - [*tested.values()]
        statistic = gaps @ np.linalg.solve(covariance[np.ix_([*tested], [*tested])], gaps)
        return ChiSquare(float(statistic), len(tested))

    def score_test(self, values: Values | None = None, /, **more: Formula) -> ChiSquare:
        """Rao's test of some values, by the observed information at the restricted maximum."""
        tested = self._tested(values, more)
        fall, point = self._under(tested)
        scores, information = self._slopes_at(point, {})
        if not np.isfinite([fall, *scores]).all() or (covariance := inverse(information)) is None:
            raise InputError(
                "The observed information is not positive definite at those values, so there is no "
                "score test. Use the likelihood-ratio test."
            )
        others, curvature = self._slopes_at(point, tested)
        if others.size and others @ np.linalg.solve(curvature, others) > MAX_IDLE_SCORE:
            raise InputError(
                "With those values, another parameter is best on the edge of its range, so there "
                "is no score test. Fix that parameter, or use the likelihood-ratio test."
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
        expr = expr.xreplace(self._eliminated)
        for unknown in sorted(map(str, expr.free_symbols - {*symbols.values()}), key=len)[::-1]:
            self._place(unknown)
        used = [name for name, x in symbols.items() if expr.has(x)]
        function = lambdify(
            [symbols[x] for x in used], [expr, *(expr.diff(symbols[x]) for x in used)]
        )
        value, *slopes = function(*(self.estimate[name] for name in used))
        if not np.isfinite(value):
            raise InputError(f"{expr} has no finite value at the estimate.")
        variance = self._variance_of(used, np.array(slopes)) if np.isfinite(slopes).all() else None
        if variance is None:
            return Quantity(value, None, None)
        error = sqrt(max(variance, 0))
        return Quantity(
            value, error, (value - self._quantile * error, value + self._quantile * error)
        )

    def showing(
        self,
        test: Values,
        of: str | Sequence[str],
        sandwich: bool,
        profile: bool,
        bootstrap: int,
        seed: int,
    ) -> Self:
        """The same fit, with more in its tables and its JSON."""
        quantities = {x: self.of(x) for x in ([of] if isinstance(of, str) else of)}
        resampled = self.bootstrap(bootstrap, seed) if bootstrap else None
        return replace(self, shown=Extras(quantities, test, sandwich, profile, resampled))

    def _summary(self) -> dict[str, Any]:
        """What the JSON of every such fit holds."""
        shown, covariance = self.shown, self.covariance
        names = "size log_likelihood aic bic on_boundary level".split()
        data = {name: getattr(self, name) for name in names}
        data["covariance"] = None if covariance is None else covariance.tolist()
        if shown.sandwich:
            data["sandwich_standard_error"] = self.sandwich_standard_error
        if shown.profile:
            data["interval"] = self.interval
        if shown.tested:
            values = {name: str(x) for name, x in shown.tested.items()}
            data["test"] = {"values": values, **self.test(shown.tested).as_json()}
        if shown.quantities:
            data["of"] = {formula: asdict(x) for formula, x in shown.quantities.items()}
        if shown.bootstrap:
            parts = ("size", "seed", "standard_error", "interval")
            data["bootstrap"] = {name: getattr(shown.bootstrap, name) for name in parts}
        return data

    @property
    def _quantile(self) -> float:
        return NormalDist().inv_cdf((1 + self.level) / 2)

    @property
    def _eliminated(self) -> dict[Symbol, Any]:
        """The symbols that a constraint removed, in terms of the parameters."""
        return {}

    def _tested(self, values: Values | None, more: Values) -> dict[int, float]:
        if not (given := {**(values or {}), **more}):
            example = next(iter(self.estimate))
            raise InputError(f"Say which values to test, as in test({example}=1).")
        return self._places_of(given)

    def _variance_of(self, names: list[str], slopes: np.ndarray) -> float | None:
        """The variance of a linear combination of the estimates."""
        if (covariance := self.covariance) is None:
            return None
        places = list(map(self._place, names))
        return slopes @ covariance[np.ix_(places, places)] @ slopes


def standard_errors(names: list[str], covariance: np.ndarray | None) -> Errors:
    """The root of each variance, or None if there are none."""
    return {
        x: None if covariance is None else float(covariance[j, j] ** 0.5)
        for j, x in enumerate(names)
    }


def delta_method(fit: MaximumFit) -> list[Block]:
    """The table of the functions that were asked for, if any were."""
    rows = [(x, q.estimate, q.standard_error, q.interval) for x, q in fit.shown.quantities.items()]
    header = ("", "Estimate", "Std. Error", f"{100 * fit.level:g}% interval")
    return [Block("Delta method", header, rows)] if rows else []
