"""Putting the values of integrals together: as a sum, or as cases."""

from __future__ import annotations

from collections.abc import Callable, Iterable

import sympy as sp
from sympy import Add, Expr, S

from derive.notation import plain
from derive.proof.kernel import prover
from derive.proof.kernel.calculus.neighbourhoods import is_infinite
from derive.proof.kernel.calculus.terms import Form, total
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.steps import Evaluation, Step
from numeric import held

# Gives the value of a convergent integral. The number is how much of the search's depth it uses.
Integrate = Callable[[Expr, Form, int], Evaluation | None]


def added(
    parts: Iterable[Evaluation | None], *opening: Step, times: Expr = S.One
) -> Evaluation | None:
    """times * the sum of the parts, if each has a value."""
    found = []
    for part in parts:
        if part is None:
            return None
        found.append(part)
    steps = (*opening, *(step for part in found for step in part.steps))
    nonzero = tuple(dict.fromkeys(e for part in found for e in part.nonzero))
    return Evaluation(times * Add(*(part.value for part in found)), steps, nonzero)


def by_cases(cases: list[tuple[Evaluation, Expr]], facts: Assumptions) -> Evaluation:
    """Results under conditions that cover every allowed point; one formula if the first serves."""
    first = cases[0][0]
    nonzero = tuple(dict.fromkeys(e for result, _ in cases for e in result.nonzero))

    def agrees(result: Evaluation, condition: Expr) -> bool:
        there = facts.assuming(condition, *(sp.Ne(e, 0) for e in nonzero))
        difference = result.value - first.value
        finite = not is_infinite(difference) and prover.is_defined(first.value, there)
        return finite and prover.is_zero(difference, there)

    steps = [step for r, c in cases if r.steps for step in (Step(f"If {plain(c)}"), *r.steps)]
    if all(agrees(*case) for case in cases[1:]):
        alone = not any(result.steps for result, _ in cases[1:])
        return Evaluation(first.value, first.steps if alone else tuple(steps), nonzero)
    pieces = [(result.value, condition) for result, condition in cases[:-1]]
    return Evaluation(held.Piecewise(*pieces, (cases[-1][0].value, True)), tuple(steps), nonzero)


def restated(
    reason: str, f: Expr, old: Form, g: Expr, new: Form, result: Evaluation | None
) -> Evaluation | None:
    """The value of the integral of f, from that of an equal integral of g."""
    if result is None:
        return None
    return added([result], Step(reason, old.integral(f), new.integral(total(new.terms(g)))))
