"""The derivative of a piecewise function whose pieces join smoothly, such as x*Abs(x)."""

import sympy as sp
from sympy import Expr, S

from derive.proof.kernel import prover
from derive.proof.kernel.calculus.differentiate import NotSmooth, Point
from derive.proof.kernel.calculus.piecewise import smooth_pieces
from derive.proof.kernel.calculus.terms import IntegrationRange
from derive.proof.kernel.facts.assumptions import Assumptions
from numeric import held


def across_joints(f: Expr, x: Expr, times: int, facts: Assumptions) -> Expr | None:
    """The derivative on the whole line, if at each joint it is the same from both sides."""
    others = facts.without(x)
    pieces = smooth_pieces(f, IntegrationRange(x, S.NegativeInfinity, S.Infinity, others))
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
            if not all(prover.vanishes(joint.at(gap), others) for gap in gaps):
                return None
        for _ in range(times):
            pieces = [(Point(x, form.inside).derivative(g), form) for g, form in pieces]
    except NotSmooth:
        return None
    return held.Piecewise(*((g, x < form.hi) for g, form in pieces[:-1]), (pieces[-1][0], True))
