"""Integration by parts over the whole range, when what is left has no elementary antiderivative."""

from __future__ import annotations

from sympy import S

from derive.proof.kernel.calculus.fundamental import increment
from derive.proof.kernel.calculus.neighbourhoods import is_infinite
from derive.proof.kernel.calculus.terms import Form, Term
from derive.proof.search.integrals.antiderivatives import choose_parts
from derive.proof.search.integrals.results import Integrate, added
from derive.proof.steps import Evaluation, Step


def by_parts(terms: list[Term], form: Form, integrate: Integrate) -> Evaluation | None:
    """The integral of u v' from that of v u', with a v that leaves u v finite at the ends."""
    if len(terms) > 1 or (parts := choose_parts(terms[0], form)) is None:
        return None
    f, (u, v) = terms[0].expr, parts
    if (slope := form.derivative(u)) is None:
        return None
    for constant in dict.fromkeys((S.Zero, *form.ends(v))):
        if constant is None or is_infinite(constant):
            continue
        rest = (v - constant) * slope
        if boundary := increment(u * (v - constant), f + rest, form):
            right = boundary.value - form.integral(rest)
            step = Step("Integrate by parts", form.integral(f), right)
            ends = Evaluation(boundary.value, (), boundary.nonzero)
            return added([ends, integrate(-rest, form, 2)], step)
    return None
