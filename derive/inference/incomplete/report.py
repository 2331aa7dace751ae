"""A likelihood fit as tables, as plain data and as plots."""

from functools import partial
from math import isfinite, log10
from typing import TYPE_CHECKING, Any

import numpy as np

from derive.inference.maximum_fit import delta_method
from derive.inference.result import Block, show
from derive.model import Curve
from derive.model.exhibits import Plot
from numeric.solvers.incomplete.profile import profile

if TYPE_CHECKING:
    from derive.inference.incomplete.fit import LikelihoodFit

TEST_NAMES = {"pearson": "goodness of fit, Pearson", "deviance": "goodness of fit, deviance"}


def summary(fit: "LikelihoodFit") -> dict[str, Any]:
    """What this fit gives beyond what all likelihood fits do."""
    return {
        "expected_standard_error": fit.expected_standard_error,
        "conditional_standard_error": fit.conditional_standard_error,
        "ancillary": fit.ancillary,
        "maxima": [dict(zip(fit.estimate, m.point.tolist())) for m in fit.maxima],
        "goodness_of_fit": {name: test.as_json() for name, test in fit.goodness_of_fit.items()},
        "em_rate": fit.em_rate,
        "measured_em_rate": fit.measured_em_rate,
        "em_trace": dict(zip(fit.estimate, fit.em_trace.T.tolist())),
    }


def blocks(fit: "LikelihoodFit") -> list[Block]:
    """The estimates, the tests, and the course of EM."""
    return [
        Block(f"{fit.title}: {fit.size:,} observations."),
        _estimates(fit),
        *_ancillary(fit),
        *delta_method(fit),
        *_tests(fit),
        _trace(fit),
    ]


def _estimates(fit: "LikelihoodFit") -> Block:
    level = f"{100 * fit.level:g}%"
    rows: dict[str, Any] = {
        "estimate": fit.estimate,
        "standard error, observed": fit.standard_error,
        "standard error, expected": fit.expected_standard_error,
        "standard error, conditional": fit.conditional_standard_error,
    }
    if fit.shown.sandwich:
        rows["standard error, sandwich"] = fit.sandwich_standard_error
    if fit.shown.profile:
        rows[f"{level} profile interval"] = fit.interval
    if resampled := fit.shown.bootstrap:
        rows[f"standard error, {resampled.size:,} refits"] = resampled.standard_error
        rows[f"{level} bootstrap interval"] = resampled.interval
    shown = [(name, *row.values()) for name, row in rows.items() if set(row.values()) != {None}]
    return Block(
        f"Maximum likelihood (log-likelihood {fit.log_likelihood:.10g}, AIC {fit.aic:.8g})",
        ("", *fit.estimate),
        shown,
    )


def _ancillary(fit: "LikelihoodFit") -> list[Block]:
    if not fit.ancillary:
        return []
    sets = " and ".join(f"{{{', '.join(map(str, block))}}}" for block in fit.ancillary)
    return [Block(f"The conditional standard error is given the counts in {sets}.")]


def _tests(fit: "LikelihoodFit") -> list[Block]:
    tests = {TEST_NAMES[name]: test for name, test in fit.goodness_of_fit.items() if test.df}
    remarks = (
        [] if tests else [Block("These data leave no degrees of freedom to test the model itself.")]
    )
    if tested := fit.shown.tested:
        values = ", ".join(f"{x} = {value}" for x, value in tested.items())
        tests[f"likelihood ratio, {values}"] = fit.test(tested)
    rows = [(name, test.statistic, test.df, test.p_value) for name, test in tests.items()]
    return [Block("Tests", ("", "chi-square", "df", "p"), rows), *remarks] if rows else remarks


def _trace(fit: "LikelihoodFit") -> Block:
    trace, last = fit.em_trace, len(fit.em_trace) - 1
    steps = sorted(step for step in {0, 1, 2, 3, 10, 100, 1000, last} if step <= last)
    caption = f"EM: measured rate {show(fit.measured_em_rate)}"
    if rates := fit.em_rate:
        caption += f", predicted {', '.join(map(show, rates))}"
        caption += f" ({-1 / log10(rates[0]):.3g} steps a digit)" if 0 < rates[0] < 1 else ""
    return Block(
        caption, ("step", *fit.estimate), [(k, *(f"{x:.12g}" for x in trace[k])) for k in steps]
    )


def plots(fit: "LikelihoodFit") -> dict[str, Plot]:
    """`likelihood` (or `likelihood_p`, and so on) and `convergence`."""
    prose, found = fit.observations.method.model.prose, {}
    for j, x in enumerate(fit.estimate):
        kind = "profile log-likelihood" if len(fit.estimate) > 1 else "log-likelihood"
        labels = prose(f"`{x}`"), prose(kind)
        found["likelihood" + f"_{x}" * (len(fit.estimate) > 1)] = Plot(
            prose(f"The {kind} of `{x}`, below its maximum."),
            partial(likelihood_curves, fit, j),
            *labels,
            False,
            False,
            prose,
        )
    labels = prose("step"), prose("distance from the limit")
    found["convergence"] = Plot(
        prose("The convergence of EM."),
        partial(convergence_curves, fit),
        *labels,
        False,
        True,
        prose,
    )
    return found


def likelihood_curves(fit: "LikelihoodFit", j: int = 0) -> list[Curve]:
    """The profile of one parameter around its interval, and the line that cuts the interval off."""
    name, best = list(fit.estimate)[j], fit.maxima[0]
    centre, limits = best.point[j], fit.likelihood.family.region.limits(j, {})
    reach = [
        abs(end - centre) if isfinite(end) else 3 * abs(centre) + 1 for end in fit.interval[name]
    ]
    ends = max(centre - 1.6 * reach[0], limits[0]), min(centre + 1.6 * reach[1], limits[1])
    heights = {}
    for end in ends:
        near = best.inner
        for value in (
            centre + (end - centre) * np.linspace(0.001, 0.999, 40) if end != centre else ()
        ):
            heights[value], _, near = profile(fit.likelihood, j, value, near)
    xs = sorted(heights)
    return [
        Curve("", xs, [heights[x] - best.height for x in xs]),
        Curve(
            f"{100 * fit.level:g}% interval",
            [max(fit.interval[name][0], xs[0]), min(fit.interval[name][1], xs[-1])],
            [-fit.drop] * 2,
            "dashed",
        ),
    ]


def convergence_curves(fit: "LikelihoodFit") -> list[Curve]:
    """The distance of each iterate from the limit, beside the line of the predicted rate."""
    trace = fit.em_trace
    limit = min((m.point for m in fit.maxima), key=lambda point: abs(point - trace[-1]).max())
    distances = np.linalg.norm(trace - limit, axis=1)
    steps = np.flatnonzero(distances > 1e-12 * np.linalg.norm(trace[0]))
    steps = steps[:: len(steps) // 60 + 1]
    curves = [Curve("EM", steps.tolist(), distances[steps].tolist(), "points")]
    if len(steps) > 1 and fit.em_rate and fit.em_rate[0]:
        line = distances[steps[-1]] * fit.em_rate[0] ** (steps - steps[-1])
        curves.append(
            Curve(f"predicted rate {fit.em_rate[0]:.4g}", steps.tolist(), line.tolist(), "dashed")
        )
    return curves
