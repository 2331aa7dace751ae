"""Closed forms of finite hypergeometric sums: guessed for large values, then proved."""

from collections.abc import Iterator
from contextlib import suppress

import sympy
from sympy import Dummy, Eq, Expr

from derive.proof.algebra.affine import sort_key
from derive.proof.kernel import prover
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.sums import questions
from derive.proof.kernel.sums.algebra.terms import INDEX, Unsuitable
from derive.proof.kernel.sums.algebra.writing import doubtful_divisors
from derive.proof.kernel.sums.finite.certificates import (
    integer_choices,
    prove_by_certificate,
    without_floors,
)
from derive.proof.steps import Evaluation, Step
from numeric.held import Sum


def sum_hypergeometric(binder: Sum, facts: Assumptions) -> Evaluation | None:
    """The closed form of a sum that telescopes or has a recurrence of first order."""
    unrounded, known, floors = without_floors(binder, facts)
    for general, originals, tied in _generalisations(unrounded, known):
        for integers in integer_choices(general, tied):
            with suppress(Unsuitable):
                guess = questions.closed_sum(general, tied, integers)
                if guess and (found := _proved(general, *guess, tied)):
                    value, *nonzero = (
                        x.xreplace(originals).xreplace(floors)
                        for x in (found.value, *found.nonzero)
                    )
                    steps = (Step("the closed form to be shown", binder, value), *found.steps)
                    return Evaluation(value, steps, tuple(nonzero))
    return None


def _generalisations(
    binder: Sum, facts: Assumptions
) -> Iterator[tuple[Sum, dict[Expr, Expr], Assumptions]]:
    """The sum with new symbols where that helps, what they stand for, and the facts about them."""
    index, low, high = binder.limits[0]
    powers = [p for p in binder.atoms(sympy.Pow) if not (p.exp.is_Number or p.base.has(index))]
    shared = (
        sympy.Tuple(low, high).free_symbols & sympy.Tuple(*(p.base for p in powers)).free_symbols
    )
    copies = {n: Dummy(n.name) for n in sorted(shared, key=sort_key)}
    originals = {copy: n for n, copy in copies.items()}
    tied = facts.assuming(*(Eq(*pair) for pair in originals.items()), integers=originals)
    if not copies:
        yield binder, {}, facts
    else:
        # In (1 - 1/n)^k the n is a parameter like any other, though it is also a limit.
        freed = {power: power.base.xreplace(copies) ** power.exp for power in powers}
        yield Sum(binder.function.xreplace(freed), (index, low, high)), originals, tied
        yield Sum(binder.function, binder.limits[0].xreplace(copies)), originals, tied


def _proved(
    binder: Sum, value: Expr, edges: tuple[Expr, ...], facts: Assumptions
) -> Evaluation | None:
    if value.has(INDEX, Sum):
        return None
    for excluded in dict.fromkeys([(), edges]):
        nonzero = tuple(dict.fromkeys((*doubtful_divisors(value, facts), *excluded)))
        narrower = facts.assuming_nonzero(*nonzero)
        narrower = narrower.assuming(*(x > 0 for x in nonzero if narrower.is_positive(x)))
        usable = prover.is_defined(value, narrower) and not narrower.is_contradictory()
        if usable and (proof := prove_by_certificate(binder - value, narrower)):
            return Evaluation(value, proof.steps, nonzero)
    return None
