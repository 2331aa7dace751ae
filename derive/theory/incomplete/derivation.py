"""`incomplete_data`: from what is observed of a model to the whole derivation."""

from collections.abc import Mapping
from typing import Any

from sympy import Expr, Symbol

from derive.errors import InputError
from derive.model import Model
from derive.notation import Formula
from derive.theory.incomplete import (
    convergence,
    curved,
    figures,
    information,
    likelihood,
    statistic,
)
from derive.theory.incomplete.logarithms import inner_point
from derive.theory.incomplete.loss import Loss
from derive.theory.incomplete.method import IncompleteData
from derive.theory.incomplete.writer import SectionWriter, quoted, values_in_words


def incomplete_data(
    model: Model,
    observed: str | Mapping[Any, Formula],
    *,
    given: Formula | None = None,
    statistic: str = "",
    null: Mapping[str, Formula] | None = None,
    at: Mapping[str, Formula] | None = None,
) -> IncompleteData:
    """Derive the likelihood equation, EM, the information and the ancillaries, ready to be fitted.

    `observed` is a variable, or a label and an event for each kind of observation. A new symbol in
    an event, as t in "T > t", is a number recorded with it. Outcomes outside `given` are never
    seen. `statistic` names the canonical statistic, which is otherwise found. A fit tests the
    values in `null`, and tables and plots use those in `at`, or else the same.
    """
    method = IncompleteData(model, observed, given, statistic)
    method.null = method.point(null or {})
    point = method.point(at) if at else method.null
    if not model.facts.allows(point):
        raise InputError(
            f"The values in `at` or `null` are outside the model, which assumes {model.facts.text}."
        )
    _write(SectionWriter(method), point if len(point) == len(method.parameters) else {})
    model.method = method
    return method


def _write(w: SectionWriter, point: dict[Symbol, Expr]) -> None:
    jacobian = statistic.write_family(w)
    statistic.write_conditionals(w)
    samples = likelihood.write_likelihood(w, jacobian)
    observed = information.write_observed(w, jacobian, samples)
    loss = Loss(w.method)
    if loss.inverse is None:
        w.model.say(
            "The information is singular even for complete data: the parameters are not identified."
        )
    elif loss.terms is None:
        w.model.say(
            "The Fisher information depends on how the limits that are recorded arise, "
            "which the model leaves open."
        )
    else:
        complete, fisher, verdict = information.write_expected(w, jacobian, loss, observed)
        name = information.write_loss(w, loss, complete, fisher, verdict)
        _add_plots(w, loss, point)
        convergence.write_rate(w, loss, name)
        convergence.write_sample_size(w, loss, fisher)
        if point and loss.is_closed:
            convergence.write_values(w, loss, point)
    curved.write_sufficiency(w)
    curved.write_ancillarity(w, point)


def _add_plots(w: SectionWriter, loss: Loss, point: dict[Symbol, Expr]) -> None:
    method = w.method
    if not loss.is_closed or loss.threshold or not loss.terms:
        return
    point = point or {x: v for x, v in inner_point(method.facts).items() if x in method.parameters}
    if len(point) == 1:
        ((x, value),) = point.items()
        w.model.plot(
            "The information that is kept, relative to complete data.",
            lambda: [figures.relative_information(loss, around=float(value))],
            x=f"`{x}`",
            y="`I_rel`",
        )
    if len(loss.terms) > 1:
        where = values_in_words(point)
        w.model.plot(
            f"Where the information is lost, at {where}.",
            lambda: [figures.loss_by_cell(loss, point)],
            x=quoted(method.observed) if method.observed else "observed",
            y="part of the loss",
        )
