"""Integrals of even, odd and periodic functions."""

from __future__ import annotations

import sympy as sp
from sympy import S, pi

from derive.proof.claims.binders import substitute
from derive.proof.kernel import prover
from derive.proof.kernel.calculus.convergence import tails
from derive.proof.kernel.calculus.terms import Form, Term, total
from derive.proof.kernel.normal import simplify
from derive.proof.search.integrals.results import Integrate, added, restated
from derive.proof.search.integrals.waves import linearised
from derive.proof.steps import Evaluation, Step
from numeric import held


def by_symmetry(terms: list[Term], form: Form, integrate: Integrate) -> Evaluation | None:
    """Fold a range about 0, when each term is a multiple of its mirror image and converges."""
    if form.lo != -form.hi:
        return None
    half, even, odd = form.between(S.Zero, form.hi), [], []
    for term in linearised(terms, form):
        mirrored = term.shape.xreplace({form.x: -form.x})
        ratio = half.factored(mirrored) * half.factored(term.shape) ** -1
        if not ratio.is_constant:
            return None
        weight = simplify((1 + ratio.coefficient) / 2, form.facts)
        if weight != 0:
            even.append(Term(weight) * term)
        if not form.facts.is_nonzero(weight):
            odd.append(term.shape)
    if not all(tails(f, half) == {0} or _is_number(integrate(f, half, 0), form) for f in odd):
        return None
    folded = 2 * half.integral(total(even)) if even else S.Zero
    step = Step("Use the symmetry about 0", form.integral(total(terms)), folded)
    return added([integrate(total(even), half, 0)], step, times=S(2))


def _is_number(result: Evaluation | None, form: Form) -> bool:
    """Whether the result shows convergence at every allowed point."""
    return bool(result and not result.nonzero and prover.exists(result.value, form.facts))


def by_reflection(terms: list[Term], form: Form, integrate: Integrate) -> Evaluation | None:
    """Average a convergent integrand with its mirror image, if that clears a denominator."""
    f = total(terms)
    below = {b for t in terms for b, p in t.powers.items() if p == -1 and b.has(sp.Function)}
    if not below or form.lo.is_infinite or form.hi.is_infinite:
        return None
    g = simplify((f + substitute(f, {form.x: form.lo + form.hi - form.x})) / 2, form.inside)
    if form.varies(sp.denom(g)) or tails(f, form) != {0}:
        return None
    return restated("Average with the mirror image", f, form, g, form, integrate(g, form, 2))


def by_period(terms: list[Term], form: Form, integrate: Integrate) -> Evaluation | None:
    """Move a whole period to (-pi, pi), centred on the phase of a wave."""
    f, x = total(terms), form.x
    if sp.expand(form.hi - form.lo) != 2 * pi or f.xreplace({x: x + 2 * pi}) != f:
        return None
    lines = (form.line(w.args[0]) for w in sp.ordered(f.atoms(held.sin, held.cos)))
    shift = next((line[0] / line[1] for line in lines if line and line[0] != 0), S.Zero)
    if (shift == 0 and form.hi == pi) or not form.facts.is_real(shift):
        return None
    g, period = f.xreplace({x: x - shift}), form.between(-pi, pi)
    return restated("Take another whole period", f, form, g, period, integrate(g, period, 1))
