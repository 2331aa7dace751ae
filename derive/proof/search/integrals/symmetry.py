"""When to try the symmetries of even, odd and periodic functions."""

import sympy as sp
from sympy import S, pi

from derive.proof.claims.binders import substitute
from derive.proof.kernel.calculus.certificates import Certificate, Period, Reflection, Symmetry
from derive.proof.kernel.calculus.goals import Goal
from derive.proof.kernel.normal import simplify
from derive.proof.search.integrals.tactics import Integrate, then
from derive.proof.search.integrals.trigonometric import by_product_to_sum
from numeric.held import cos, sin


def by_symmetry(goal: Goal, integrate: Integrate) -> Certificate | None:
    """Fold a range that is symmetric about 0."""
    if goal.form.lo != -goal.form.hi:
        return None
    return by_product_to_sum(goal, lambda g: then(g, Symmetry(), lambda half: integrate(half, 0)))


def by_reflection(goal: Goal, integrate: Integrate) -> Certificate | None:
    """Average the integrand with its mirror image, if that clears a denominator."""
    f, form = goal.expanded, goal.form
    below = (b for term in goal.terms or () for b, p in term.powers.items() if p == -1)
    if not any(b.has(sp.Function) for b in below) or form.lo.is_infinite or form.hi.is_infinite:
        return None
    g = simplify((f + substitute(f, {form.x: form.lo + form.hi - form.x})) / 2, form.inside)
    if form.varies(sp.denom(g)):
        return None
    return then(goal, Reflection(g), lambda new: integrate(new, 2))


def by_period(goal: Goal, integrate: Integrate) -> Certificate | None:
    """Move a whole period to (-pi, pi), centred on the phase of a sine or cosine."""
    form = goal.form
    if sp.expand(form.hi - form.lo) != 2 * pi:
        return None
    lines = (form.line(w.args[0]) for w in sp.ordered(goal.expanded.atoms(sin, cos)))
    shift = next((line[0] / line[1] for line in lines if line and line[0] != 0), S.Zero)
    if shift == 0 and form.hi == pi:
        return None
    return then(goal, Period(shift), lambda new: integrate(new, 1))
