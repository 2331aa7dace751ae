"""The law of a function of random variables.

A theorem is tried on the whole quantity. Failing that, the quantity is written in new variables
whose laws are known, and the question is asked again. What is left goes to the Jacobian.
"""

from collections.abc import Callable
from dataclasses import replace

import sympy
from sympy import Expr

from derive.model.finding.found import FoundLaw, LawQuestion
from derive.model.probability.entries import NotDerived, aggregates, entries
from derive.model.probability.variables import Ranged
from derive.model.samples.members import separated, span_of, written_out
from derive.model.transforms import normal, order, regression, sums
from derive.model.transforms.generating import by_generating_function
from derive.model.transforms.jacobian import by_jacobian
from derive.model.transforms.parts import (
    answer,
    is_plain_sample,
    origins,
    self_contained,
    with_variable_for,
)
from derive.proof import Verdict

Rewriting = Callable[[LawQuestion], tuple[LawQuestion, Verdict] | None]


def of_function(question: LawQuestion) -> FoundLaw | None:
    """The law of a function of variables, with nothing given."""
    space = question.space
    if question.given is not sympy.true or not isinstance(question.quantity, Expr):
        return None
    if question.quantity.is_Matrix or not question.quantity.free_symbols & space.random:
        return None
    if space.variable(question.quantity) is not None:
        return None
    try:
        if (asked := in_blocks(question)) is None:
            return None
        return next(filter(None, (method(asked) for method in _METHODS)), None)
    except NotDerived:
        return None


def in_blocks(question: LawQuestion) -> LawQuestion | None:
    """The question in single variables and disjoint blocks of plain samples, if possible."""
    quantity, space = separated(question.quantity, question.space, question.facts)
    if not all(isinstance(v, Ranged) for v in space.sources(quantity)):
        return None
    if not is_plain_sample(quantity, space, question.facts):
        return None
    return replace(question, quantity=quantity, space=space)


def _after(rewriting: Rewriting) -> Callable[[LawQuestion], FoundLaw | None]:
    return lambda question: answer(*new) if (new := rewriting(question)) else None


def _is_simple(part: Expr, question: LawQuestion) -> bool:
    """Is it a multiple of a variable or of its reciprocal, which the Jacobian takes as it is?"""
    base, power = part.as_independent(*question.space.random, as_Add=False)[1].as_base_exp()
    return base.is_Symbol and power in (1, -1)


def _with_a_part_named(question: LawQuestion) -> tuple[LawQuestion, Verdict] | None:
    """With a variable for the least part that holds all that is random, or else the largest."""
    g, space = question.quantity, question.space
    everything = origins(g, space)
    if len(everything) == 1 and not entries(g, space.random):
        return None
    parts = [x for x in self_contained(g, space) if x != g and not _is_simple(x, question)]
    whole = [x for x in parts if origins(x, space) == everything]
    for part in whole[:1] or parts[-1:]:
        if (found := question.law_of(part)) is not None:
            return with_variable_for(part, found, question)
    return None


def _entry_by_entry(question: LawQuestion) -> FoundLaw | None:
    for part in aggregates(question.quantity, question.space.random)[:1]:
        opened = written_out(question.quantity, span_of(part), question.space, question.facts)
        if opened is not None and opened != question.quantity:
            return answer(replace(question, quantity=opened))
    return None


def _by_jacobian(question: LawQuestion) -> FoundLaw | None:
    return None if entries(question.quantity, question.space.random) else by_jacobian(question)


_METHODS = (
    _after(regression.in_projections),
    by_generating_function,
    order.of_order_statistic,
    order.of_extreme,
    sums.of_indicator,
    sums.of_uniform_sum,
    sums.by_logarithm,
    _after(normal.in_mean_and_variance),
    normal.of_quadratic_form,
    _after(normal.in_uncorrelated_forms),
    normal.of_ratio,
    _after(_with_a_part_named),
    _after(order.in_spacings),
    _after(order.in_ranked_variables),
    _entry_by_entry,
    _by_jacobian,
)
