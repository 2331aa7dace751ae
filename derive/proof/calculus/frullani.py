"""Integrals over (0, oo) of sum(c x^(a-1) exp(-z x)), whose terms diverge at 0 but not together.

With an extra factor x^e each term integrates to gamma(a + e) / z^(a + e). The whole integral is
analytic in e and converges at e = 0, so its value is the sum of the constant terms there.
This covers the integrals of Frullani, Dirichlet and Borwein.
"""

from __future__ import annotations

import sympy as sp
from sympy import Add, Expr, S

from derive.proof import kernel
from derive.proof.calculus.divergence import tail
from derive.proof.calculus.terms import Form, Term, total
from derive.proof.steps import Evaluation, Step


def cancelling_poles(terms: list[Term], form: Form) -> Evaluation | None:
    """The integral of terms x^(a-1) exp(-b x), each perhaps times one sin(w x) or cos(w x)."""
    if (form.lo, form.hi) != (0, S.Infinity):
        return None
    parts = [_finite_part(term, form) for term in terms]
    if None in parts or tail(total(terms), form, S.Zero, 1) != 0:
        return None
    reason = "gamma integrals, continued in the power: the poles cancel"
    return Evaluation(Add(*parts), (Step(reason, form.integral(total(terms)), Add(*parts)),))


def _finite_part(term: Term, form: Form) -> Expr | None:
    x, facts = form.x, form.facts
    a, b = term.powers.get(x, S.Zero) + 1, -term.rates.get(x, S.Zero)
    ((wave, power),) = [*term.without(x).powers.items()][:1] or [(S.One, S.One)]
    if term.rates.keys() - {x} or len(term.without(x).powers) > 1 or power != 1:
        return None
    w = S.Zero
    if wave != 1:
        line = form.line(wave.args[0]) if isinstance(wave, sp.sin | sp.cos) else None
        if line is None or line[0] != 0 or not facts.is_real(line[1]):
            return None
        w = line[1]
    if b == 0 and w == 0:  # a bare power contributes nothing, if it converges at oo
        return S.Zero if facts.is_positive(-a) else None
    if facts.is_positive(b):
        size, angle = (sp.sqrt(b**2 + w**2), sp.atan(w / b)) if w != 0 else (b, S.Zero)
    elif b == 0 and facts.is_positive(1 - a) and facts.is_nonzero(w):
        size, angle = sp.Abs(w), sp.sign(w) * sp.pi / 2
    else:
        return None
    # The wave is the real or imaginary part of exp(-z x), with z = size * exp(-i angle).
    part, turned = (sp.sin, sp.cos) if isinstance(wave, sp.sin) else (sp.cos, lambda t: -sp.sin(t))
    if a.is_Integer and a <= 0:
        logs = (sp.polygamma(0, 1 - a) - sp.log(size)) * part(a * angle) + angle * turned(a * angle)
        return term.coefficient * (-size) ** -a / sp.factorial(-a) * logs
    if not facts.is_real(a) or not kernel.is_defined(sp.gamma(a), facts):
        return None
    return term.coefficient * sp.gamma(a) * part(a * angle) / size**a
