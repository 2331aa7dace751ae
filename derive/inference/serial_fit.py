"""The top of a range, estimated from serial numbers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sympy import Rational, Symbol

from derive.errors import InputError
from derive.inference.bisection import bisect
from derive.inference.data.frequencies import Support
from derive.inference.data.numerals import is_count
from derive.inference.data.samples import Values, read_values
from derive.inference.data.selection import Role
from derive.inference.result import Block, Fit
from derive.theory.estimators import UpperEnd
from numeric.exact import Evaluator, evaluate

MAX_SUM = 10**6  # with replacement, the variance is a sum over the whole range


@dataclass(frozen=True, kw_only=True, repr=False)
class SerialFit(Fit):
    """The unbiased estimate, with the exact upper bound and the mean under a flat prior."""

    size: int
    maximum: int
    level: float
    upper_bound: int
    posterior_mean: float | None

    def as_json(self) -> dict[str, Any]:
        fields = ("size", "maximum", "level", "upper_bound", "posterior_mean")
        return super().as_json() | {name: getattr(self, name) for name in fields}

    def blocks(self) -> list[Block]:
        rows = [
            ("maximum likelihood", self.maximum),
            (f"exact {100 * self.level:g}% upper bound", self.upper_bound),
            ("posterior mean, flat prior", self.posterior_mean),
        ]
        return [*super().blocks(), Block(f"From {self.size} serial numbers", rows=rows)]


def fit(
    method: UpperEnd,
    data: Any,
    *,
    level: float = 0.95,
    outcome: str | int | None = None,
    count: str | int | None = None,
    drop_missing: bool = False,
) -> SerialFit:
    """Estimate the number of items from a column of their serial numbers, which start at 1."""
    role = Role("serial", "serial numbers", outcome, r"serial.*", takes_ids=True)
    serials = read_values(
        data, role, Support(is_count, True, is_tabulated=False), count, drop_missing
    )
    _check(serials, method.distinct)
    model, m = method.model, int(serials.numbers.max())
    k = len(serials.numbers) if serials.counts is None else int(serials.counts.sum())
    seen = {method.size: k, method.maximum.letter.name: m}
    estimate = float(evaluate(model["unbiased_estimator"].expr, seen))
    notes, error, posterior = [], None, None
    variance = model["variance_estimator"]
    if variance.expr.is_rational_function():
        error = float(evaluate(variance.expr, {**seen, method.end: estimate})) ** 0.5
    elif estimate <= MAX_SUM:
        at = {**seen, method.end: round(estimate)}
        error = float(variance.function(*(at[x.name] for x in variance.symbols))) ** 0.5
    else:
        notes.append(f"The standard error is not worked out beyond {MAX_SUM:,} items.")
    if model["posterior_mean"].facts.allows(seen):
        posterior = float(evaluate(model["posterior_mean"].expr, seen))
    else:
        notes.append("The posterior mean is finite only from three serial numbers on.")
    return SerialFit(
        title=model.title,
        reading=serials.reading,
        estimate={method.end: estimate},
        standard_error={method.end: error},
        notes=tuple(notes),
        size=k,
        maximum=m,
        level=level,
        upper_bound=_upper_bound(method, k, m, 1 - Rational(str(level))),
        posterior_mean=posterior,
    )


def _check(serials: Values, distinct: bool) -> None:
    column, values = serials.column, serials.numbers
    column.require(values >= 1, "is not a serial number: they start at 1.")
    column.require(values < 2**53, "is too large a serial number.")
    if distinct and serials.counts is not None:
        column.require(serials.counts == 1, "is counted twice. Use --with replacement=true.")
    _, first, group = np.unique(values, return_index=True, return_inverse=True)
    repeats = np.flatnonzero(first[group] != np.arange(len(values)))
    if distinct and repeats.size:
        i = repeats[0]
        raise InputError(
            f"{column.where(i)}: {values[i]:.0f} was seen already "
            f"({column.where(first[group[i]])}). Remove it, or use --with replacement=true."
        )


def _upper_bound(method: UpperEnd, k: int, m: int, alpha: Rational) -> int:
    """The largest end at which a maximum this small is more likely than alpha, by bisection."""
    arguments = [Symbol(method.end), Symbol(method.size), method.maximum.letter]
    excess = Evaluator(method.model["lower_tail"].expr - alpha, arguments)
    low, high = m, 2 * m
    while excess.value(high, k, m).sign == 1:
        low, high = high, 2 * high
    return bisect(lambda end: excess.value(end, k, m).sign == 1, low, high)
