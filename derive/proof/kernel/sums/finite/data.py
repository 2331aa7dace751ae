"""Claims about sums over data, and over anything else that only linearity can relate."""

from sympy import Add, Expr, S, Tuple, exp

from derive.proof.algebra.affine import sort_key
from derive.proof.algebra.rational import Field
from derive.proof.claims.binders import opened, substitute
from derive.proof.kernel import prover
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.normal import simplify
from derive.proof.kernel.sums.finite.linearity import canonical
from derive.proof.kernel.sums.ranges import as_combination, exposed, total
from derive.proof.steps import Proof, Step
from numeric.held import Product, Sum, log


def prove_by_linearity(difference: Expr, facts: Assumptions) -> Proof | None:
    """All sums in one canonical form, after which they cancel as unknowns would."""
    constraints = [x for x in map(facts.eliminate, facts.equalities) if x.has(Sum)]
    # Statistics such as the mean are already substituted, and would only slow each question.
    facts = facts.without(*(name for name, value in facts.solved.items() if value.has(Sum)))
    summed = difference.xreplace({b: _as_sum(b, facts) for b in exposed(difference)})
    result, *zeros = _rewritten(Tuple(summed, *constraints), facts)
    if result == difference and not zeros or _reduced(simplify(result, facts), zeros, facts) != 0:
        return None
    return Proof((Step("linearity", difference, result), Step("the terms that remain cancel")))


def _rewritten(expr: Expr, facts: Assumptions) -> Expr:
    """The expression with its sums in canonical form, those inside a summand first."""
    values = {binder: binder for binder in exposed(expr)}
    sums = {
        binder: _with_constants_rewritten(binder, facts)
        for binder in values
        if isinstance(binder, Sum)
    }
    found = canonical(list(sums.values()), facts.fresh("i", expr), facts)
    return expr.xreplace(values | dict(zip(sums, found or ())))


def _with_constants_rewritten(binder: Sum, facts: Assumptions) -> Sum:
    body, k, low, high = opened(binder)
    inner = exposed(body)
    constants = Tuple(*(other for other in inner if k not in other.free_symbols))
    if not constants or not facts.is_nonnegative(high - low):
        return binder
    values = dict(zip(inner, inner)) | dict(zip(constants, _rewritten(constants, facts)))
    return Sum(body.xreplace(values), (k, low, high))


def _reduced(expr: Expr, zeros: list[Expr], facts: Assumptions) -> Expr:
    """The expression with something eliminated by each constraint, as when weights add up to 1."""
    field = Field()
    value, *constraints = map(field, [expr, *(simplify(zero, facts) for zero in zeros)])
    while constraints and value:
        zero = constraints.pop()
        free = filter(zero.is_polynomial, zero.atoms())
        for atom in sorted((x for x in free if zero.degree(x) == 1), key=sort_key):
            constant, slope = zero.coefficients(atom)
            inside = any(other.has(atom) for other in zero.atoms() if other != atom)
            if not inside and facts.is_nonzero(slope.expr()):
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


def prove_term_by_term(difference: Expr, facts: Assumptions) -> Proof | None:
    """Sums over one range, whose summands the kernel can show to cancel."""
    binders = [binder for binder in exposed(difference) if isinstance(binder, Sum)]
    ranges = {opened(binder)[2:] for binder in binders}
    found = as_combination(difference, binders) if len(binders) > 1 and len(ranges) == 1 else None
    if found is None or found[1] != 0:
        return None
    k = facts.fresh("i", difference)
    bodies = (substitute(body, {index: k}) for body, index, *_ in map(opened, binders))
    summand = Add(*(weight * body for weight, body in zip(found[0], bodies)))
    proof = prover.prove_zero(summand, facts.inside(Sum(S.One, (k, *ranges.pop()))))
    return proof and Proof((Step("compare the sums term by term", summand, S.Zero), *proof.steps))
