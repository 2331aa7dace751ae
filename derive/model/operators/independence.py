"""Splitting a sum of variables into independent parts, whose means and covariances add up."""

from collections.abc import Sequence
from itertools import combinations

from sympy import Add, Expr, Tuple
from sympy.utilities.iterables import connected_components

from derive.model.operators.existence import has_every_moment
from derive.model.probability.entries import entries
from derive.model.probability.space import Space
from derive.proof import Assumptions


def independent_parts(sums: Sequence[Expr], space: Space, facts: Assumptions) -> list[list[Expr]]:
    """For each set of variables that is independent of the rest, its share of each sum.

    For X + Y and X*Z, that is [X, X*Z] and [Y, 0]. A constant goes with the first set. The sums
    stay whole unless they have every moment, so that no part can diverge.
    """
    whole = space.expanded(Tuple(*sums))
    of_each = {t: {v.symbols for v in space.sources(t)} for x in whole for t in Add.make_args(x)}
    sources = {term: found for term, found in of_each.items() if found}
    if len(sources) < 2 or entries(whole, space.random) or space.is_finite(whole):
        return [list(sums)]
    links = [(s, t) for s, t in combinations(sources, 2) if sources[s] & sources[t]]
    groups = connected_components((list(sources), links))
    known = space.supported(facts, whole)
    if len(groups) < 2 or not all(has_every_moment(term, space, known) for term in sources):
        return [list(sums)]
    rest = [
        [Add(*(t for t in Add.make_args(x) if t in group)) for x in whole] for group in groups[1:]
    ]
    return [[x - Add(*others) for x, others in zip(whole, zip(*rest))], *rest]
