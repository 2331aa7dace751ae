"""The top of a range, estimated from serial numbers or from measurements."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sympy import Expr, Max, Min, Rational, Symbol, Tuple, oo

from derive.errors import InputError
from derive.inference.bisection import bisect
from derive.inference.data.frequencies import Support
from derive.inference.data.numerals import is_count, number
from derive.inference.data.samples import Values, read_values
from derive.inference.data.selection import Role
from derive.inference.result import Block, Fit
from derive.model.values import point_of
from derive.theory.estimators import UpperEnd
from numeric.exact import Evaluator, evaluate
from numeric.held import release

MAX_SUM = 10**6  # with replacement, the variance is a sum over the whole range
_REPEATS = "Remove the repeat, or draw with replacement (in german-tank, --with replacement=true)."


@dataclass(frozen=True, kw_only=True, repr=False)
class SerialFit(Fit):
    """The unbiased estimate, with the exact upper bound and the mean under a flat prior."""

    size: int
    maximum: float
    likeliest: float  # the maximum, unless the end is assumed to be greater
    level: float
    upper_bound: float
    posterior_mean: float | None
    what: str = "serial numbers"

    def as_json(self) -> dict[str, Any]:
        fields = ("size", "maximum", "level", "upper_bound", "posterior_mean")
        return super().as_json() | {name: getattr(self, name) for name in fields}

    def blocks(self) -> list[Block]:
        rows = [
            ("maximum likelihood", self.likeliest),
            (f"exact {100 * self.level:g}% upper bound", self.upper_bound),
            ("posterior mean, flat prior", self.posterior_mean),
        ]
        return [*super().blocks(), Block(f"From {self.size} {self.what}", rows=rows)]


def fit(
    method: UpperEnd,
    data: Any,
    *,
    level: float = 0.95,
    outcome: str | int | None = None,
    count: str | int | None = None,
    drop_missing: bool = False,
) -> SerialFit:
    """Estimate the end from a column of serial numbers, which start at 1, or of measurements."""
    is_serial = method.maximum.integer
    what = "serial numbers" if is_serial else "values"
    role = (
        Role("serial", what, outcome, r"serial.*", takes_ids=True)
        if is_serial
        else Role("value", what, outcome)
    )
    allows = is_count if is_serial else lambda cell: number(cell) is not None
    serials = read_values(
        data, role, Support(allows, is_serial, is_tabulated=False), count, drop_missing
    )
    model, m = method.model, serials.numbers.max().item()
    if is_serial:
        _check(serials, method.distinct)
        m = int(m)
    else:
        if m <= 0:
            raise InputError("The largest value must be above 0.")
        low = float(method.maximum.low) if method.maximum.low.is_number else -np.inf
        serials.column.require(serials.numbers >= low, f"is below {low:g}, where the range starts.")
    k = len(serials.numbers) if serials.counts is None else int(serials.counts.sum())
    seen = {method.size: k, method.maximum.letter.name: Rational(m)}
    least, most = _range_of_end(method, seen)
    estimate = float(evaluate(model["unbiased_estimator"].expr, seen))
    notes, error, posterior = [], None, None
    variance = model["variance_estimator"]
    if variance.expr.is_rational_function() or not is_serial:
        error = float(evaluate(variance.expr, {**seen, method.end: estimate})) ** 0.5
    elif estimate <= MAX_SUM:
        at = {**seen, method.end: round(estimate)}
        error = float(variance.function(*(at[x.name] for x in variance.symbols))) ** 0.5
    else:
        notes.append(f"The standard error is not worked out beyond {MAX_SUM:,} items.")
    if least == most:
        posterior = float(least)
    elif k >= 3:
        posterior = float(evaluate(model["posterior_mean"].expr, seen))
    else:
        state = "worked out" if method.most else "finite"
        notes.append(f"The posterior mean is {state} only from three {what} on.")
    if not least <= estimate <= most:
        notes.append("The unbiased estimate is outside the range that the model assumes.")
    bound = _upper_bound(method, k, m, 1 - Rational(str(level)))
    return SerialFit(
        title=model.title,
        reading=serials.reading,
        estimate={method.end: estimate},
        standard_error={method.end: error},
        notes=tuple(notes),
        size=k,
        maximum=m,
        level=level,
        upper_bound=type(m)(min(max(bound, least), most)),
        likeliest=type(m)(least),
        posterior_mean=posterior,
        what=what,
    )


def _range_of_end(method: UpperEnd, seen: dict[str, Any]) -> tuple[Expr, Expr]:
    """The least and the greatest end that both the data and the assumptions allow."""
    ends = Tuple(Max(method.maximum.letter, *method.least), Min(oo, *method.most))
    least, most = release(ends).subs({Symbol(x): value for x, value in seen.items()})
    if unknown := Tuple(least, most, method.maximum.low).free_symbols - {*map(Symbol, seen)}:
        raise InputError(f"The model leaves {min(map(str, unknown))} open. Give it a number.")
    if least > most:
        raise InputError(
            f"The largest value is {float(least):g}, but the model assumes that {method.end} "
            f"is at most {float(most):g}."
        )
    point_of(method.model, {method.size: seen[method.size]})  # the size may have bounds too
    return least, most


def _check(serials: Values, distinct: bool) -> None:
    column, values = serials.column, serials.numbers
    column.require(values >= 1, "is not a serial number: they start at 1.")
    column.require(values < 2**53, "is too large a serial number.")
    if distinct and serials.counts is not None:
        column.require(serials.counts == 1, f"is counted twice. {_REPEATS}")
    _, first, group = np.unique(values, return_index=True, return_inverse=True)
    repeats = np.flatnonzero(first[group] != np.arange(len(values)))
    if distinct and repeats.size:
        i = repeats[0]
        raise InputError(
            f"{column.where(i)}: {values[i]:.0f} was seen already "
            f"({column.where(first[group[i]])}). {_REPEATS}"
        )


def _upper_bound(method: UpperEnd, k: int, m: float, alpha: Rational) -> float:
    """The largest end at which a maximum this small is more likely than alpha, by bisection."""
    arguments = [Symbol(method.end), Symbol(method.size), method.maximum.letter]
    excess = Evaluator(method.model["lower_tail"].expr - alpha, arguments)
    low, high = m, 2 * m
    while excess.value(high, k, m).sign == 1:
        low, high = high, 2 * high
    bound = bisect(lambda end: excess.value(end, k, m).sign == 1, low, high)
    return bound if isinstance(m, int) else float(bound)
