"""Derivatives of a function of cases whose pieces join smoothly, such as Huber's loss."""

from __future__ import annotations

import sympy as sp
from sympy import Expr, S

from derive.proof.kernel import prover
from derive.proof.kernel.calculus.differentiate import NotSmooth, Point
from derive.proof.kernel.calculus.kinks import resolved, switches, zeros
from derive.proof.kernel.calculus.span import order
from derive.proof.kernel.calculus.terms import Form
from derive.proof.kernel.facts.assumptions import Assumptions


def across_joints(f: Expr, x: Expr, times: int, facts: Assumptions) -> Expr | None:
    """The derivative on the whole line, if at each joint it is the same from both sides."""
    others = facts.without(x)
    pieces = _pieces(f, Form(x, S.NegativeInfinity, S.Infinity, others))
    if len(pieces) < 2 or x in facts.complexes:
        return None
    try:
        for (left, form), (right, _) in zip(pieces, pieces[1:]):
            joint = Point(x, others, form.hi)
            if not all(
                prover.is_defined(g, others.assuming(sp.Eq(x, form.hi))) for g in (f, left, right)
            ):
                return None
            gaps = [left - f, left - right]
            slopes = left, right
            for _ in range(times):
                slopes = joint.derivative(slopes[0]), joint.derivative(slopes[1])
                gaps.append(slopes[0] - slopes[1])
            if not all(_vanishes(joint.at(gap), others) for gap in gaps):
                return None
        for _ in range(times):
            pieces = [(Point(x, form.inside).derivative(g), form) for g, form in pieces]
    except NotSmooth:
        return None
    return sp.Piecewise(*((g, x < form.hi) for g, form in pieces[:-1]), (pieces[-1][0], True))


def _vanishes(gap: Expr, facts: Assumptions) -> bool:
    return prover.is_defined(gap, facts) and prover.is_zero(gap, facts)


def _pieces(f: Expr, form: Form) -> list[tuple[Expr, Form]]:
    f = resolved(f, form)
    for root in (root for u in switches(f, form) for root in zeros(u, form)):
        if order(form.lo, root, form.facts) == order(root, form.hi, form.facts) == {1}:
            return _pieces(f, form.between(form.lo, root)) + _pieces(f, form.between(root, form.hi))
    return [(f, form)]
