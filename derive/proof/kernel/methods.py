"""The methods that the prover may call, by the kind of expression that each is for.

A claim of plain algebra needs none of them, so each is imported when it is first needed. To add a
kind of argument, write a function and list it here.
"""

from collections.abc import Iterator

from sympy import Expr

from derive.proof.kernel.dispatch import BinderMethod, ZeroMethod
from derive.proof.kernel.facts.assumptions import Assumptions
from numeric import held

_INCOMPLETE = (held.lowergamma, held.uppergamma, held.betainc, held.betainc_regularized)
_BESSEL = (held.besseli, held.besselk)
_INVERSES = (held.atan, held.asin, held.acos, held.asinh, held.atanh)


def evaluator(binder: Expr) -> BinderMethod | None:
    """The method that finds a binder's value."""
    if isinstance(binder, held.Sum | held.Product):
        from derive.proof.kernel import sums

        return sums.evaluate_sum if isinstance(binder, held.Sum) else sums.evaluate_product
    if isinstance(binder, held.Integral):
        from derive.proof.kernel.calculus.integrals import evaluate_integral

        return evaluate_integral
    if isinstance(binder, held.Derivative | held.Subs):
        from derive.proof.kernel.calculus.derivatives import evaluate_derivative, evaluate_subs

        return evaluate_subs if isinstance(binder, held.Subs) else evaluate_derivative
    if isinstance(binder, held.Limit):
        from derive.proof.kernel.calculus.limits import evaluate_limit

        return evaluate_limit
    return None


def for_sums(difference: Expr) -> Iterator[ZeroMethod]:
    """The methods that prove a difference of sums zero, without evaluating them one by one."""
    if difference.has(held.Sum, held.Product):
        from derive.proof.kernel import sums

        yield sums.prove_zero


def for_calculus(difference: Expr) -> Iterator[ZeroMethod]:
    """The methods for integrals that have no closed form, and for the functions they define."""
    if not difference.has(held.Integral, *_INCOMPLETE, *_BESSEL, *_INVERSES):
        return
    from derive.proof.kernel.calculus import identities

    if difference.has(*_INCOMPLETE, *_BESSEL):
        yield identities.by_recurrences
    if difference.has(held.Integral):
        yield from (identities.by_linearity, identities.by_additivity, identities.by_induction)
    if difference.has(held.Integral, *_INCOMPLETE, *_INVERSES):
        yield identities.by_differentiation


def exists(binder: Expr, facts: Assumptions) -> bool:
    """Whether a binder has a finite value at each allowed point, though none was found."""
    if isinstance(binder, held.Sum):
        from derive.proof.kernel import sums

        return sums.exists(binder, facts)
    if isinstance(binder, held.Integral):
        from derive.proof.kernel.calculus import convergence

        return convergence.exists(binder, facts)
    if isinstance(binder, held.Derivative):
        from derive.proof.kernel.calculus import derivatives

        return derivatives.exists(binder, facts)
    return False


def divergence(binder: Expr, facts: Assumptions) -> str | None:
    """Why an integral or a limit has no finite value at any allowed point, if that is proved."""
    if isinstance(binder, held.Integral | held.Limit):
        from derive.proof.kernel.calculus.convergence import has_no_value

        return has_no_value(binder, facts)
    return None
