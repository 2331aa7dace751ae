"""Sums and products over a sample, rewritten so that the variable of integration is outside."""

from sympy import Add, Expr, Mul, exp

from derive.proof.kernel import prover
from derive.proof.kernel.calculus.terms import IntegrationRange
from numeric import held


def separated(binder: Expr, form: IntegrationRange) -> Expr | None:
    """A finite sum or product with x taken out of it, if x and the index separate."""
    (k, lo, hi), *outer = binder.limits
    if outer or any(end.is_infinite or form.varies(end) for end in (lo, hi)):
        return None
    if not form.facts.is_nonnegative(hi - lo + 1) or form.lo.has(k) or form.hi.has(k):
        return None
    each = IntegrationRange(form.x, form.lo, form.hi, form.facts.within(k, lo, hi))

    def add(c: Expr) -> Expr:
        whole = held.Sum(c, (k, lo, hi))
        found = prover.evaluate(whole, form.facts)
        return whole if found.nonzero else found.value

    if isinstance(binder, held.Sum):
        terms = each.terms(binder.function)
        if any(term.shape.has(k) for term in terms):
            return None
        return Add(*(add(term.coefficient) * term.shape for term in terms))
    term = each.factored(binder.function)
    if any(part.has(k) for part in (*term.powers, *term.rates)):
        return None
    if any(form.sign(base) != 1 for base in term.powers):
        return None
    c = term.coefficient
    return Mul(
        held.Product(c, (k, lo, hi)) if c.has(k) else c ** (hi - lo + 1),
        *(base ** add(power) for base, power in term.powers.items()),
        exp(Add(*(add(rate) * shape for shape, rate in term.rates.items()))),
    )
