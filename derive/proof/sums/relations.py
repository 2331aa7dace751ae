"""Proving a claim about sums and products as a whole, without a closed form for each."""

from sympy import Expr, Indexed, Product, Sum, Tuple, exp, log
from sympy.core.function import AppliedUndef

from derive.proof import kernel
from derive.proof.assumptions import Assumptions
from derive.proof.binders import BINDERS, fresh, opened
from derive.proof.normal import simplify
from derive.proof.rational import Field
from derive.proof.steps import Proof, Step
from derive.proof.sums.classical import unfolded
from derive.proof.sums.finite.certificates import prove_by_certificate
from derive.proof.sums.finite.induction import prove_by_induction, prove_by_recurrence
from derive.proof.sums.finite.linearity import canonical
from derive.proof.sums.infinite.combining import prove_by_combining
from derive.proof.sums.ranges import exposed, is_finite, total


def prove_zero(difference: Expr, facts: Assumptions) -> Proof | None:
    """A proof that the sums and products in the difference exist, and that it is zero."""
    if not all(isinstance(binder, (Sum, Product)) for binder in difference.atoms(*BINDERS)):
        return None
    plain = unfolded(difference, facts)
    proof = _prove(plain.value, facts)
    return proof and Proof((*plain.steps, *proof.steps))


def _prove(difference: Expr, facts: Assumptions) -> Proof | None:
    if not all(map(is_finite, difference.atoms(Sum, Product))):
        return prove_by_combining(difference, facts)
    if not kernel.is_defined(difference, facts):
        return None
    methods = [_by_linearity, prove_by_induction]
    if not difference.has(Indexed, AppliedUndef, Product):
        methods = [prove_by_certificate, *methods, prove_by_recurrence]
    return next(filter(None, (method(difference, facts) for method in methods)), None)


def _by_linearity(difference: Expr, facts: Assumptions) -> Proof | None:
    """All sums in one canonical form, after which the kernel may take them as unknowns."""
    as_sums = {binder: _as_sum(binder, facts) for binder in exposed(difference)}
    summed = difference.xreplace(as_sums)
    constraints = [x for x in map(facts.eliminate, facts.equalities) if x.has(Sum)]
    every = exposed(Tuple(summed, *constraints))
    binders = [binder for binder in every if isinstance(binder, Sum)]
    values = canonical(binders, fresh("i", difference, *facts.relations), facts)
    if not values:
        return None
    rewritten = {binder: binder for binder in every} | dict(zip(binders, values))
    result = summed.xreplace(rewritten)
    zeros = [constraint.xreplace(rewritten) for constraint in constraints]
    if _reduced(simplify(result, facts), zeros, facts) != 0:
        return None
    return Proof((Step("linearity", difference, result), Step("the terms that remain cancel")))


def _reduced(expr: Expr, zeros: list[Expr], facts: Assumptions) -> Expr:
    """The expression with a sum eliminated by each constraint, such as that weights add up to 1."""
    field = Field()
    value, *constraints = map(field, [expr, *(simplify(zero, facts) for zero in zeros)])
    while constraints and value:
        zero = field.fraction(constraints.pop().numerator)
        for atom in (x for x in zero.atoms() if isinstance(x, Sum) and zero.degree(x) == 1):
            constant, slope = zero.coefficients(atom)
            if facts.is_nonzero(slope.expr()):
                value, *constraints = (
                    x.substitute(atom, -constant / slope) for x in (value, *constraints)
                )
                break
    return value.expr()


def _as_sum(binder: Expr, facts: Assumptions) -> Expr:
    """A product of positive factors as the exponential of a sum."""
    body, k, low, high = opened(binder)
    if isinstance(binder, Product) and facts.inside(binder).is_positive(body):
        return exp(total(log(body), k, low, high))
    return binder
