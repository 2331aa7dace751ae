"""Proofs of whole claims: the relation holds, and all that was written has a value."""

from contextlib import suppress

import sympy
from sympy import Expr
from sympy.core.function import AppliedUndef

from derive.proof import budget
from derive.proof.algebra.rational import Field
from derive.proof.algebra.sign_sets import INFINITIES, NOT_FINITE, SIGNS
from derive.proof.claims.binders import BINDERS, outermost
from derive.proof.claims.claim import Claim
from derive.proof.kernel import prover
from derive.proof.kernel.binder_values import lost_binders_exist
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.normal import simplify
from derive.proof.steps import Evaluation, Proof, Step


def by_arithmetic(claim: Claim, facts: Assumptions) -> Proof | None:
    """A proof that the sides are the same rational function of their atoms. It is tried first."""
    if claim.sign != "=" or claim.binders:
        return None
    if _cancels(claim.left - claim.right, facts) and is_defined(claim, facts):
        return Proof((Step("The two sides are the same rational function"),))
    return None


def _cancels(difference: Expr, facts: Assumptions) -> bool:
    with suppress(budget.TooLarge, ZeroDivisionError):
        return not Field()(facts.eliminate(difference))
    return False


def by_any_method(claim: Claim, facts: Assumptions) -> Proof | None:
    """A proof that the claim is defined and true at every allowed point."""
    sides = claim.left, claim.right
    if any(side in NOT_FINITE for side in sides):
        return _compare_with_infinity(claim, facts)
    signs = SIGNS[claim.sign]
    proof = prover.prove_sign(claim.left - claim.right, signs, facts, claim.binders)
    if proof and claim.sign not in ("=", "!=") and not any(_is_real(side, facts) for side in sides):
        budget.missing("The sides were not shown to be real.")
        return None
    return proof if proof and is_defined(claim, facts) else None


def wherever_defined(claim: Claim, facts: Assumptions) -> Proof | None:
    """A proof that an equation holds at each allowed point where both sides have a value.

    A binder that cancels must still be shown to exist, or the condition might hold nowhere. Only
    one of an unknown function, such as the integral of f(x), is presumed to.
    """
    if claim.sign != "=" or sympy.Tuple(claim.left, claim.right).has(sympy.nan, sympy.zoo):
        return None
    if claim.left in INFINITIES or claim.right in INFINITIES:
        return None
    explicit = tuple(b for b in claim.binders if not b.has(AppliedUndef, sympy.Indexed))
    return prover.prove_sign(claim.left - claim.right, SIGNS["=="], facts, explicit)


def is_closed_form(claim: Claim, value: Expr, facts: Assumptions) -> bool:
    """Whether the evaluated left side is worth giving, and all that was written has a value."""
    left_over = outermost(value)
    is_unchanged = value == facts.eliminate(claim.left)
    if is_unchanged and not all(binder.has(sympy.Indexed) for binder in left_over):
        return False
    exist = prover.exists(value, facts) and _cancelled_binders_exist(claim, facts)
    return exist and is_defined(claim, facts)


def _cancelled_binders_exist(claim: Claim, facts: Assumptions) -> bool:
    """Whether those lost in reading the claim, or in using the equalities, have values."""
    sides = facts.eliminate(sympy.Tuple(claim.left, claim.right))
    return lost_binders_exist(claim.binders, facts.solved, sides, facts)


def is_rewriting(value: Expr, rewritten: Expr, facts: Assumptions) -> bool:
    """Whether a suggested form is defined and equal to a value, which is known to be defined."""
    with budget.collecting_notes():
        difference = value - rewritten
        is_equal = _cancels(difference, facts) or prover.is_zero(difference, facts)
        new = [binder for binder in outermost(rewritten) if not value.has(binder)]
        return is_equal and prover.exists(sympy.Tuple(*new), facts) and _has_value(rewritten, facts)


def _is_real(expr: Expr, facts: Assumptions) -> bool:
    return facts.is_real(expr) or facts.is_real(simplify(prover.evaluate(expr, facts).value, facts))


def is_defined(claim: Claim, facts: Assumptions) -> bool:
    """Whether both sides, and the parts that cancelled as they were read, have finite values."""
    parts = dict.fromkeys((*claim.parts, claim.left, claim.right))
    return all(_has_value(part, facts) for part in parts)


def _has_value(expr: Expr, facts: Assumptions) -> bool:
    if expr.has(*BINDERS):
        with budget.collecting_notes():
            if prover.is_defined(expr, facts):
                return True
        found = prover.evaluate(expr, facts)
        expr = found.value if all(map(facts.is_nonzero, found.nonzero)) else expr
    return prover.is_defined(expr, facts)


def _compare_with_infinity(claim: Claim, facts: Assumptions) -> Proof | None:
    """A limit or an integral may equal oo, and a real number is less than oo."""
    left, right = (prover.evaluate(facts.eliminate(x), facts) for x in (claim.left, claim.right))
    ranks = _rank(left, facts), _rank(right, facts)
    if None in ranks or not sympy.Rel(*ranks, "==" if claim.sign == "=" else claim.sign):
        return None
    if not has_finite_parts(claim, facts):
        return None
    return Proof((*left.steps, *right.steps, Step("Compare with infinity")))


def has_finite_parts(claim: Claim, facts: Assumptions) -> bool:
    """Whether a claim with an infinite side is otherwise defined, with what cancelled in it."""
    sides = sympy.Tuple(claim.left, claim.right)
    # A part with a binder that still stands in a side was evaluated with that side.
    parts = (x for x in claim.parts if not (x in INFINITIES or (x.has(*BINDERS) and sides.has(x))))
    return all(_has_value(part, facts) for part in parts) and _cancelled_binders_exist(claim, facts)


def _rank(side: Evaluation, facts: Assumptions) -> int | None:
    """1 for oo, -1 for -oo, and 0 for a real number."""
    value = side.value
    if not all(map(facts.is_nonzero, side.nonzero)):
        return None
    if value in INFINITIES:
        return 1 if value > 0 else -1
    is_number = prover.has_value(value, facts)
    return 0 if is_number and facts.is_real(value) else None
