"""Refutations that use the prover, whose closed forms can be evaluated rigorously."""

import math
import time
from collections.abc import Iterable
from dataclasses import replace

import sympy
from sympy import Expr

from derive import notation
from derive.proof import budget
from derive.proof.algebra.sign_sets import NOT_FINITE
from derive.proof.claims.binders import BINDERS
from derive.proof.claims.claim import Claim
from derive.proof.kernel import methods, prover
from derive.proof.kernel.divisors import Excuses
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.theorem import Conjecture
from derive.proof.refutation import Counterexample, CounterexampleSearch
from derive.proof.refutation.evidence import counterexample
from derive.proof.search.tidying import tidy
from derive.proof.verdict import Verdict
from numeric import held

SMALL_SIZES = 9


def search_for(
    claim: Claim, facts: Assumptions, symbols: Iterable[Expr] = ()
) -> CounterexampleSearch:
    """The search for a counterexample, within the time that is left."""
    deadline = time.thread_time() + budget.remaining()
    return CounterexampleSearch(
        claim.left, claim.sign, claim.right, facts, claim.divisors, deadline, symbols
    )


def by_closed_forms(claim: Claim, facts: Assumptions, excuses: Excuses) -> Verdict | None:
    """Search with proved closed forms in place of binders, which is faster and rigorous."""
    sides = [facts.eliminate(side) for side in (claim.left, claim.right)]
    left, right = (prover.evaluate(side, excuses.facts) for side in sides)
    if (refuted := _refute_by_divergence(claim, left.value, right.value, facts)) is not None:
        return refuted
    if [left.value, right.value] == sides:
        return None
    divisors = (*claim.divisors, *left.nonzero, *right.nonzero)
    reduced = replace(claim, left=left.value, right=right.value, divisors=divisors)
    search = search_for(reduced, facts, claim.left.free_symbols | claim.right.free_symbols)
    if not (found := search.quick() or search.thorough()):
        return None
    remarks = [
        f" The {name} side is {notation.plain(tidy(side.value, excuses.facts))}."
        for name, side, before in zip(("left", "right"), (left, right), sides)
        if side.value != before and side.value.free_symbols and sympy.count_ops(side.value) < 60
    ]
    return found.verdict("".join(remarks))


def at_small_sizes(claim: Claim, facts: Assumptions, excuses: Excuses) -> Verdict | None:
    """An integral of a product of n factors may have a closed form at each n, and none in n."""
    sides = sympy.Tuple(claim.left, claim.right)
    inner = [b for i in sides.atoms(held.Integral) for b in i.atoms(held.Sum, held.Product)]
    sizes = sympy.Tuple(*(binder.limits for binder in inner)).free_symbols
    for n in sympy.ordered(sizes & sides.free_symbols & facts.integers):
        start = facts.bounds(n)[0]
        for value in range(start, start + SMALL_SIZES) if start.is_Integer else ():
            at = sympy.Eq(n, value)
            narrower = replace(excuses, facts=excuses.facts.assuming(at))
            if not narrower.facts.is_contradictory():
                refuted = by_closed_forms(claim, facts.assuming(at), narrower)
                if refuted is not None:
                    return refuted
    return None


def at_the_estimate(
    claim: Claim, facts: Assumptions, excuses: Excuses, doubt: Counterexample
) -> Verdict | None:
    """Where an estimate disagrees, the sides may have closed forms that they lack in general."""
    values = {sympy.Symbol(name): x for name, x in doubt.point.items()}
    symbols = claim.left.free_symbols | claim.right.free_symbols
    at = [sympy.Eq(s, x) for s, x in values.items() if s in symbols and x.is_Rational]
    if not at:
        return None
    narrower = replace(excuses, facts=excuses.facts.assuming(*at))
    return by_closed_forms(claim, facts.assuming(*at), narrower)


def at_a_tie(claim: Claim, facts: Assumptions, search: CounterexampleSearch) -> Verdict | None:
    """A strict inequality fails where its sides are proved equal. Enclosures cannot show that."""
    if (point := search.tie()) is None or point.samples or search.region.functions:
        return None
    values = search.region.describe(point)
    there = facts.at({sympy.Symbol(name): value for name, value in values.items()})
    if not Conjecture(replace(claim, sign="="), there).by_any_method():
        return None
    value = search.comparison.at(point, 128, math.inf).left
    return counterexample(values, value, value).verdict()


def _refute_by_divergence(
    claim: Claim, left: Expr, right: Expr, facts: Assumptions
) -> Verdict | None:
    """A side that has no value anywhere differs from the other wherever that is finite."""
    for name, written, side, other in (
        ("left", claim.left, left, right),
        ("right", claim.right, right, left),
    ):
        if (
            claim.sign == "="
            and side == facts.eliminate(written)
            and not other.has(*BINDERS, *NOT_FINITE)
            and (why := methods.divergence(side, facts))
        ):
            search = search_for(
                replace(claim, left=sympy.oo, right=other), facts, written.free_symbols
            )
            if found := search.quick() or search.thorough():
                values = (sympy.nan, found.right)[:: 1 if name == "left" else -1]
                return Verdict(
                    "refuted", f"The {name} side has no value. {why}", [], found.point, *values
                )
    return None
