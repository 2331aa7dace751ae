"""A sample fitted by the closed-form estimates that maximum likelihood derived."""

from functools import partial
from typing import Any

import numpy as np
from sympy import Expr, Rational, Symbol

from derive.errors import InputError
from derive.inference.data.frequencies import Support
from derive.inference.data.numerals import number
from derive.inference.data.samples import read_values
from derive.inference.data.selection import Role
from derive.inference.result import Fit
from derive.theory.likelihood import Likelihood
from numeric import lambdify


def fit(
    method: Likelihood,
    data: Any,
    *,
    outcome: str | int | None = None,
    count: str | int | None = None,
    drop_missing: bool = False,
) -> Fit:
    """The estimates and their observed standard errors, from values and any counts of them."""
    model, law = method.model, method.sample.law
    if "curvature" not in model:
        raise InputError(f"{model.title} has no closed-form estimates to fit. Use incomplete_data.")
    if unknown := model.facts.eliminate(law.law).free_symbols - {law.letter, *method.parameters}:
        raise InputError(
            f"The law of {law.name} mentions {min(map(str, unknown))}, which is neither estimated "
            "nor known. Give it a number in the model."
        )
    low, high = float(law.low), float(law.high)

    def allows(cell: str) -> bool:
        return (x := number(cell)) is not None and low <= x <= high

    role, support = Role("value", "values", outcome), Support(allows, law.integer)
    seen = read_values(data, role, support, count, drop_missing)
    x, counts = seen.numbers, seen.counts
    seen.column.require((low <= x) & (x <= high), f"is outside the support of {law.name}.")
    size = len(x) if counts is None else int(counts.sum())
    known: dict[Symbol, Any] = {Symbol("n"): size, law.letter: x}

    def value(expr: Expr) -> Any:
        used = [symbol for symbol in known if expr.has(symbol)]
        return lambdify(used, expr)(*map(known.get, used))

    for statistic in method.sample.statistics.values():
        terms = value(statistic.term) if counts is None else value(statistic.term) * counts
        known[statistic.symbol] = value(statistic.scale) * float(np.sum(terms))
    del known[law.letter]
    estimates = {str(t): float(value(model[f"estimate_{t}"].expr)) for t in method.parameters}
    if not np.isfinite(list(estimates.values())).all():
        raise InputError(f"These data give no finite estimate of {', '.join(estimates)}.")
    result = partial(Fit, title=model.title, reading=seen.reading, estimate=estimates)
    if not model["curvature"].facts.allows({x: Rational(v) for x, v in known.items()}):
        note = "The estimate is on the edge of its range, so it has no standard error."
        errors = dict.fromkeys(estimates)
        return result(standard_error=errors, notes=(note,))
    covariance = np.linalg.inv(np.atleast_2d(value(model["curvature"].expr)))
    errors = dict(zip(estimates, np.sqrt(covariance.diagonal()).tolist()))
    return result(standard_error=errors)
