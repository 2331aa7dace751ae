"""A regression fit as tables."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from derive.inference.maximum_fit import delta_method
from derive.inference.regression.problem import Problem, listed
from derive.inference.result import Block, show
from numeric.solvers.regression.search import Summits

if TYPE_CHECKING:
    from derive.inference.regression.fit import RegressionFit


def notes(problem: Problem, found: Summits) -> Iterator[str]:
    """What a reader of the estimates should know."""
    best, *others = found.peaks
    if best.active.any():
        places = np.flatnonzero(problem.walls[best.active, :-1].any(axis=0))
        names = listed(problem.names[k] for k in places)
        yield f"The estimate of {names} is on the edge of its range, so there is no standard error."
    for name, side in problem.model.edges.items():
        if problem.place(name) not in problem.fixed:
            yield (
                f"{name} is an end of the support. Its estimate is the "
                f"{'greatest' if side > 0 else 'least'} value, and has no standard error."
            )
    if others:
        point = zip(problem.names, (problem.surface.basis @ others[0].point).tolist())
        where = listed(f"{name} = {show(x)}" for name, x in point)
        drop = best.height - others[0].height
        yield f"There is another maximum, lower by {drop:.3g}, at {where}."
    if found.unbounded:
        yield f"This is the highest regular maximum. {problem.explained(found.unbounded)}"
    if remark := problem.bare_columns():
        yield remark.strip()


def blocks(fit: "RegressionFit") -> list[Block]:
    """The coefficients, laid out as R lays them out, and then whatever else was asked for."""
    shown, level = fit.shown, f"{100 * fit.level:g}%"
    columns: dict[str, Mapping[str, Any]] = {
        "Estimate": fit.estimate,
        "Std. Error": fit.standard_error,
        "z value": {x: z if z is None else f"{z:.3f}" for x, z in fit.z_value.items()},
        "Pr(>|z|)": {x: _p_value(p) for x, p in fit.p_value.items()},
    }
    if shown.sandwich:
        columns["Sandwich SE"] = fit.sandwich_standard_error
    if shown.profile:
        columns[f"{level} profile interval"] = fit.interval
    if shown.bootstrap:
        columns["Bootstrap SE"] = shown.bootstrap.standard_error
        columns[f"{level} bootstrap interval"] = shown.bootstrap.interval
    rows = [(name, *(column[name] for column in columns.values())) for name in fit.estimate]
    found = [
        Block(fit.title, ("", *columns), rows),
        Block(
            f"Log-likelihood: {fit.log_likelihood:.8g} on {fit.df} df and {fit.size:,} "
            f"observations.  AIC: {fit.aic:.8g}"
        ),
    ]
    found += delta_method(fit)
    if shown.tested:
        test = fit.test(shown.tested)
        values = ", ".join(f"{name} = {x}" for name, x in shown.tested.items())
        rows = [(values, test.statistic, test.df, _p_value(test.p_value))]
        found.append(Block("Likelihood-ratio test", ("", "Chisq", "Df", "Pr(>Chisq)"), rows))
    return found


def _p_value(p: float | None) -> str | None:
    return None if p is None else "<2e-16" if p < 2e-16 else f"{p:.3g}"
