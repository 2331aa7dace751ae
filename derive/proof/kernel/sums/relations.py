"""Proving a claim about sums and products as a whole, without a closed form for each."""

from collections.abc import Iterator

from sympy import Expr, Indexed
from sympy.core.function import AppliedUndef

from derive.proof.claims.binders import BINDERS
from derive.proof.kernel import prover
from derive.proof.kernel.dispatch import ZeroMethod
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.sums.classical import unfolded
from derive.proof.kernel.sums.finite.certificates import prove_by_certificate
from derive.proof.kernel.sums.finite.data import prove_by_linearity, prove_term_by_term
from derive.proof.kernel.sums.finite.induction import prove_by_induction, prove_by_recurrence
from derive.proof.kernel.sums.infinite.combining import prove_by_combining
from derive.proof.kernel.sums.ranges import has_whole_limits, is_finite
from derive.proof.steps import Proof
from numeric.held import Product, Sum


def prove_zero(difference: Expr, facts: Assumptions) -> Proof | None:
    """A proof that the sums and products in the difference exist, and that it is zero."""
    if not all(isinstance(binder, (Sum, Product)) for binder in difference.atoms(*BINDERS)):
        return None
    if not has_whole_limits(difference, facts):
        return None
    plain = unfolded(difference, facts)
    proof = _prove(plain.value, facts)
    return proof and Proof((*plain.steps, *proof.steps))


def _prove(difference: Expr, facts: Assumptions) -> Proof | None:
    if not all(map(is_finite, difference.atoms(Sum, Product))):
        return prove_by_combining(difference, facts)
    return next(
        filter(None, (method(difference, facts) for method in _methods(difference, facts))), None
    )


def _methods(difference: Expr, facts: Assumptions) -> Iterator[ZeroMethod]:
    """The methods in order. Those that pass from point to point need it defined at them all."""
    opaque = difference.has(Indexed, AppliedUndef, Product)
    if opaque:
        yield prove_by_linearity
    if prover.is_defined(difference, facts):
        if opaque:
            yield prove_by_induction
        else:
            yield from (
                prove_by_certificate,
                prove_by_linearity,
                prove_by_induction,
                prove_by_recurrence,
            )
    yield prove_term_by_term
