"""Integrals that become sums of integrals."""

from __future__ import annotations

import sympy as sp

from derive.proof.binders import peel
from derive.proof.calculus.neighbourhoods import fresh_symbol, is_infinite, renamed
from derive.proof.calculus.results import Integrate
from derive.proof.calculus.terms import Form, Term, total
from derive.proof.normal import simplify
from derive.proof.steps import Evaluation, Step


def under_sum(terms: list[Term], form: Form, integrate: Integrate) -> Evaluation | None:
    """Integrate a finite sum term by term, if every term converges."""
    sums = [b for b, p in terms[0].powers.items() if isinstance(b, sp.Sum) and p == 1]
    if len(terms) > 1 or not sums:
        return None
    body, (k, lo, hi) = peel(sums[0])
    rest = terms[0].without(sums[0]).expr
    if is_infinite(ends := sp.Tuple(lo, hi)) or form.varies(ends):
        return None
    body, k = renamed(body, k, form.facts, rest, form.x, form.lo, form.hi)
    each = Form(form.x, form.lo, form.hi, form.facts.inside(sp.Sum(k, (k, lo, hi))))
    if (result := integrate(rest * body, each, 1)) is None or result.nonzero:
        return None
    value = sp.Sum(simplify(result.value, each.facts), (k, lo, hi))
    step = Step("Integrate term by term", form.integral(terms[0].expr), value)
    return Evaluation(value, (*result.steps, step))


def by_unit_ranges(terms: list[Term], form: Form, integrate: Integrate) -> Evaluation | None:
    """Integrate a function of floor(x) from each integer to the next.

    Over an infinite range the integrand must keep one sign, so that the series decides convergence.
    """
    f, x, facts = total(terms), form.x, form.facts
    rounded = [e for e in f.atoms(sp.floor, sp.ceiling) if e.args[0] == x]
    if not rounded or form.lo.is_infinite or not facts.is_integer(form.lo):
        return None
    k = fresh_symbol(facts, f, form.lo, form.hi)
    g = f.xreplace({e: k + int(isinstance(e, sp.ceiling)) for e in rounded})
    unit = Form(x, k, k + 1, facts.within(k, form.lo, form.hi - 1))
    if not (unit.inside.is_nonnegative(g) if form.hi.is_infinite else facts.is_integer(form.hi)):
        return None
    if (result := integrate(g, unit, 1)) is None or result.nonzero:
        return None
    value = sp.Sum(simplify(result.value, unit.facts), (k, form.lo, form.hi - 1))
    step = Step("Integrate from each integer to the next", form.integral(f), value)
    return Evaluation(value, (*result.steps, step))
