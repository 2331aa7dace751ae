"""The points at which a closed form fails, because it or its proof divides by zero."""

from sympy import Eq, Expr, oo

from derive.proof import budget
from derive.proof.algebra.affine import Affine
from derive.proof.algebra.rational import factor_list
from derive.proof.claims.binders import substitute
from derive.proof.kernel import prover
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.sums.algebra.writing import doubtful_divisors
from derive.proof.steps import Evaluation
from numeric.held import Piecewise


def with_exceptions(binder: Expr, found: Evaluation, facts: Assumptions) -> Evaluation | None:
    """The evaluation with the zeros of its divisors as cases or conditions. Each sum ends here.

    An exception at a whole number, such as n = 0, becomes a case of its own. One at which the
    value is right after all, such as x = 0 for sin x, is dropped.
    """
    if found.value == oo:
        return found
    nonzero = found.nonzero
    if not _is_finite(found.value, nonzero, facts):
        nonzero += doubtful_divisors(found.value, facts)
        if not _is_finite(found.value, nonzero, facts):
            return None
    factors = dict.fromkeys(f for x in nonzero for f, power in factor_list(x)[1] if power > 0)
    cases, kept = [], []
    for x in (x for x in factors if not (facts.is_nonzero(x) or _is_unbalanced(x, facts))):
        there = facts.assuming(Eq(x, 0))
        special = there.eliminate(binder) if there.eliminate(x) == 0 else binder
        plane = Affine.of(x)
        if special != binder and _holds(binder, found.value, there):
            continue
        if plane.is_integral and plane.variables <= facts.integers and (root := plane.root()):
            cases.append(
                (substitute(binder, {root[0]: root[1].expr()}), Eq(root[0], root[1].expr()))
            )
        else:
            kept.append(x)
    return Evaluation(Piecewise(*cases, (found.value, True)), found.steps, tuple(kept))


def _is_unbalanced(x: Expr, facts: Assumptions) -> bool:
    """Whether it has two terms of different size, as 1 - z has for a complex |z| < 1."""
    pair = x.is_Add and len(x.args) == 2 and not facts.is_real(x)
    return pair and facts.is_nonzero(abs(x.args[0]) - abs(x.args[1]))


def _is_finite(value: Expr, nonzero: tuple[Expr, ...], facts: Assumptions) -> bool:
    with budget.collecting_notes():
        narrower = facts.assuming_nonzero(*nonzero)
        return prover.is_defined(value, narrower) and not (nonzero and narrower.is_contradictory())


def _holds(binder: Expr, value: Expr, facts: Assumptions) -> bool:
    with budget.collecting_notes():
        return prover.is_defined(value, facts) and prover.is_zero(binder - value, facts)
