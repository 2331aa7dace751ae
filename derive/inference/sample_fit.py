"""A sample fitted by the closed-form estimates that maximum likelihood derived."""

from typing import Any

import numpy as np
from sympy import Expr, Rational, Symbol

from derive.errors import InputError
from derive.inference.columns import Column
from derive.inference.result import Fit
from derive.theory.likelihood import Likelihood
from numeric import lambdify


def fit(method: Likelihood, data: Any, *, outcome: str | int | None = None) -> Fit:
    """The estimates and their observed standard errors, from a column of observations."""
    model, law = method.model, method.sample.law
    if "curvature" not in model:
        raise InputError(f"{model.title} has no closed-form estimates to fit. Use incomplete_data.")
    if unknown := model.facts.eliminate(law.law).free_symbols - {law.letter, *method.parameters}:
        raise InputError(
            f"The law of {law.name} mentions {min(map(str, unknown))}, which is neither estimated "
            "nor known. Give it a number in the model."
        )
    column = Column(data, outcome, whole=law.integer)
    low, high, x = float(law.low), float(law.high), column.values
    column.require((low <= x) & (x <= high), f"is outside the support of {law.name}.")

    known: dict[Symbol, Any] = {Symbol("n"): len(x), law.letter: x}

    def value(expr: Expr) -> Any:
        used = [symbol for symbol in known if expr.has(symbol)]
        return lambdify(used, expr)(*map(known.get, used))

    for statistic in method.sample.statistics.values():
        known[statistic.symbol] = value(statistic.scale) * float(np.sum(value(statistic.term)))
    del known[law.letter]
    estimates = {str(t): float(value(model[f"estimate_{t}"].expr)) for t in method.parameters}
    if not np.isfinite(list(estimates.values())).all():
        raise InputError(f"These data give no finite estimate of {', '.join(estimates)}.")
    if not model["curvature"].facts.allows({x: Rational(v) for x, v in known.items()}):
        note = "The estimate is on the edge of its range, so it has no standard error."
        errors = dict.fromkeys(estimates)
        return Fit(title=model.title, estimate=estimates, standard_error=errors, notes=(note,))
    covariance = np.linalg.inv(np.atleast_2d(value(model["curvature"].expr)))
    errors = dict(zip(estimates, np.sqrt(covariance.diagonal()).tolist()))
    return Fit(title=model.title, estimate=estimates, standard_error=errors)
