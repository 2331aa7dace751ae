"""Variables in which a mean is easier to take than in those that were declared."""

import sympy
from sympy import Basic, Expr, Mul

from derive.model.finding import question_about
from derive.model.finding.found import LawQuestion
from derive.model.probability.entries import aggregates
from derive.model.probability.space import Space
from derive.model.probability.variables import Continuous
from derive.model.transforms import in_blocks, normal, order, regression
from derive.model.transforms.parts import (
    independent_groups,
    origins,
    self_contained,
    with_variable_for,
)
from derive.notation.operators import RangeStatistic
from derive.proof import Assumptions, Verdict
from numeric import held


def in_other_variables(
    whole: sympy.Tuple, space: Space, facts: Assumptions
) -> tuple[LawQuestion, Verdict] | None:
    """A quantity and an event with the same joint law, in simpler variables, and the proof."""
    if aggregates(whole, space.random):
        rewritings = [normal.in_mean_and_variance, regression.in_projections]
        if whole.has(RangeStatistic) and len(aggregates(whole, space.random)) > 1:
            rewritings += [order.in_spacings] if whole[1] is sympy.true else []
            rewritings += [order.in_ranked_variables]
    elif _may_have_a_statistic(whole, space):
        whole, rewritings = space.expanded(whole), [_in_one_statistic]
    else:
        return None
    if question := in_blocks(question_about(whole, sympy.true, space, facts)):
        for rewriting in rewritings:
            if (new := rewriting(question)) and new[1].status == "proved":
                return new
    return None


def _may_have_a_statistic(whole: sympy.Tuple, space: Space) -> bool:
    """Is it a multiple integral over independent variables with named laws?"""
    variables = space.sources(whole)
    return (
        len(variables) > 1
        and all(isinstance(v, Continuous) and v.named for v in variables)
        and not any(v.mentions & space.random for v in variables)
        and not whole.has(held.DiracDelta)
    )


def _in_one_statistic(question: LawQuestion) -> tuple[LawQuestion, Verdict] | None:
    """Pr(X^2 + Y^2 < t) is one integral over the law of X^2 + Y^2."""
    space, (g, event) = question.space, question.quantity
    if event.is_Relational and all(side.free_symbols & space.random for side in event.args):
        event = event.func(event.lhs - event.rhs, 0)
    whole = sympy.Tuple(g, event)
    everything = origins(whole, space)
    part = next((x for x in self_contained(whole, space) if origins(x, space) == everything), None)
    if part is None or _is_easy(g, event, part, space):
        return None
    found = question.law_of(part)
    if found is None or found.density.has(held.Integral):
        return None
    return with_variable_for(part, found, question_about(whole, sympy.true, space, question.facts))


def _is_easy(g: Expr, event: Basic, statistic: Expr, space: Space) -> bool:
    """Do the integrals separate, or are they over a half-plane?"""
    symbols = statistic.free_symbols & space.random
    if event is sympy.true:
        groups = independent_groups(Mul.make_args(g), space)
        return len(groups) == len(symbols) or bool(g.is_polynomial(*symbols))
    is_linear = not any(statistic.diff(x).has(*symbols) for x in symbols)
    return is_linear and len(symbols) == 2 and not g.has(*symbols)
