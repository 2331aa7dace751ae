"""Sums of gamma or beta integrands that diverge at one end separately, but not together.

With an extra factor x^e on (0, oo), or (1 - x)^e on (0, 1), each term is in the table. The whole
integral is analytic in e and converges at e = 0, so its value is the sum of the constant terms
there. This covers the integrals of Frullani, Dirichlet and Borwein, and Gauss's for digamma.
"""

from __future__ import annotations

import sympy as sp
from sympy import Add, Expr, S

from derive.proof.kernel import prover
from derive.proof.kernel.calculus.convergence import tail
from derive.proof.kernel.calculus.terms import Form, Term, total
from derive.proof.search.integrals.results import Integrate
from derive.proof.search.integrals.waves import linearised
from derive.proof.steps import Evaluation, Step
from numeric import held


def cancelling_poles(terms: list[Term], form: Form, _: Integrate) -> Evaluation | None:
    """The integral of the sum, if it converges absolutely at the end where the terms do not."""
    if form.lo != 0 or form.hi not in (1, S.Infinity):
        return None
    finite_part, end, side = (_of_beta, S.One, -1) if form.hi == 1 else (_of_gamma, S.Zero, 1)
    terms = linearised(terms, form)
    waves = total(terms).atoms(held.sin, held.cos)
    speeds = {line[1] for wave in waves if (line := form.line(wave.args[0]))}
    nonzero = tuple(w for w in sp.ordered(speeds) if not form.facts.is_nonzero(w))
    form = form.assuming(*(sp.Ne(w, 0) for w in nonzero))
    parts = [finite_part(term, form) for term in terms]
    if None in parts or tail(total(terms), form, end, side) != 0:
        return None
    reason = "Integrate each term, continued in the power: the poles cancel"
    step = Step(reason, form.integral(total(terms)), Add(*parts))
    return Evaluation(Add(*parts), (step,), nonzero)


def _of_beta(term: Term, form: Form) -> Expr | None:
    """The constant term for x^(a-1) / (1 - x)."""
    a = term.powers.get(form.x, S.Zero) + 1
    if term.without(form.x).shape != 1 / (1 - form.x) or not form.facts.is_positive(a):
        return None
    return -term.coefficient * (held.polygamma(0, a) + sp.EulerGamma)


def _of_gamma(term: Term, form: Form) -> Expr | None:
    """The constant term for x^(a-1) exp(-b x), perhaps times one sin(w x) or cos(w x)."""
    x, facts = form.x, form.facts
    a, b = term.powers.get(x, S.Zero) + 1, -term.rates.get(x, S.Zero)
    ((wave, power),) = [*term.without(x).powers.items()][:1] or [(S.One, S.One)]
    if term.rates.keys() - {x} or len(term.without(x).powers) > 1 or power != 1:
        return None
    w = S.Zero
    if wave != 1:
        line = form.line(wave.args[0]) if isinstance(wave, held.sin | held.cos) else None
        if line is None or line[0] != 0 or not facts.is_real(line[1]):
            return None
        w = line[1]
    if b == 0 and w == 0:  # a bare power contributes nothing, if it converges at oo
        return S.Zero if facts.is_positive(-a) else None
    if facts.is_positive(b):
        size, angle = (sp.sqrt(b**2 + w**2), held.atan(w / b)) if w != 0 else (b, S.Zero)
    elif b == 0 and facts.is_positive(1 - a) and facts.is_nonzero(w):
        size, angle = held.Abs(w), held.sign(w) * sp.pi / 2
    else:
        return None
    # The wave is the real or imaginary part of exp(-z x), with z = size * exp(-i angle).
    part, turned = (
        (held.sin, held.cos) if isinstance(wave, held.sin) else (held.cos, lambda t: -held.sin(t))
    )
    if a.is_Integer and a <= 0:
        logs = (held.polygamma(0, 1 - a) - held.log(size)) * part(a * angle) + angle * turned(
            a * angle
        )
        return term.coefficient * (-size) ** -a / held.factorial(-a) * logs
    if not facts.is_real(a) or not prover.is_defined(held.gamma(a), facts):
        return None
    return term.coefficient * held.gamma(a) * part(a * angle) / size**a
