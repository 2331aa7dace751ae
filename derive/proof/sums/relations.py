"""Proving a claim about sums and products as a whole, without a closed form for each."""

from derive.proof.assumptions import Assumptions
from derive.proof.binders import BINDERS, fresh, opened
from derive.proof.normal import simplify
from derive.proof.steps import Proof, Step
from sympy import Expr, Indexed, Product, Sum, exp, log
from sympy.core.function import AppliedUndef

from derive.proof import kernel
from derive.proof.sums.certificates import prove_by_certificate
from derive.proof.sums.induction import prove_by_induction
from derive.proof.sums.linearity import canonical
from derive.proof.sums.ranges import exposed, is_finite, total
from derive.proof.sums.series import prove_by_combining


def prove_zero(difference: Expr, facts: Assumptions) -> Proof | None:
    """A proof that the sums and products in the difference exist, and that it is zero."""
    binders = difference.atoms(*BINDERS)
    if not all(isinstance(binder, (Sum, Product)) for binder in binders):
        return None
    if not all(map(is_finite, binders)):
        return prove_by_combining(difference, facts)
    if not kernel.is_defined(difference, facts):
        return None
    if not difference.has(Indexed, AppliedUndef, Product):
        if proof := prove_by_certificate(difference, facts):
            return proof
    return _by_linearity(difference, facts) or prove_by_induction(difference, facts)


def _by_linearity(difference: Expr, facts: Assumptions) -> Proof | None:
    """All sums in one canonical form, after which the kernel may take them as unknowns."""
    as_sums = {b: value for b in exposed(difference) if (value := _as_sum(b, facts))}
    summed = difference.xreplace(as_sums)
    binders = [binder for binder in exposed(summed) if isinstance(binder, Sum)]
    values = canonical(binders, fresh("i", difference, *facts.relations), facts)
    if not values:
        return None
    result = summed.xreplace(dict(zip(binders, values)))
    if simplify(result, facts) != 0:
        return None
    return Proof((Step("linearity", difference, result), Step("the terms that remain cancel")))


def _as_sum(binder: Expr, facts: Assumptions) -> Expr | None:
    """A product of positive factors as the exponential of a sum."""
    body, k, low, high = opened(binder)
    if isinstance(binder, Product) and facts.within(k, low, high).is_positive(body):
        return exp(total(log(body), k, low, high))
    return None
