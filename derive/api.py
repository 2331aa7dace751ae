"""`verify`, `assert_equal` and `closed_form`: by the prover, or by a model if a law is assumed."""

from typing import TYPE_CHECKING

from sympy import Expr

from derive import proof
from derive.notation import Formula
from derive.proof import Assumptions, Verdict
from derive.proof.api import require_proof
from derive.proof.claims.matrices import states_a_scalar_law

if TYPE_CHECKING:
    from derive.model.scope import ModelScope


def verify(
    lhs: Formula, rhs: Formula | None = None, assume: str | Assumptions = "", *, timeout: float = 10
) -> Verdict:
    """Prove or refute `lhs = rhs`, one whole relation such as "A <= B", or a law.

    >>> verify("(1 - r^2)/(1 - r)", "1 + r").conditions
    ['r != 1']
    >>> verify("X + Y ~ Poisson(a + b)", assume="X ~ Poisson(a), Y ~ Poisson(b)").status
    'proved'
    """
    if scope := _with_laws(assume):
        return scope.verify(lhs, rhs, timeout=timeout)
    return proof.verify(lhs, rhs, assume, timeout=timeout)


def assert_equal(
    lhs: Formula,
    rhs: Formula | None = None,
    assume: str | Assumptions = "",
    *,
    allow_tested: bool = False,
    timeout: float = 10,
) -> None:
    """Fail a test unless the two sides are proved equal, or at least tested if that is allowed."""
    __tracebackhide__ = True  # pytest then points at the caller's line
    if scope := _with_laws(assume):
        sides = [scope.read(side) for side in (lhs, rhs) if side is not None]
        require_proof(scope.verify(lhs, rhs, timeout=timeout), sides, allow_tested)
    else:
        proof.assert_equal(lhs, rhs, assume, allow_tested=allow_tested, timeout=timeout)


def closed_form(
    expr: Formula, assume: str | Assumptions = "", *, timeout: float = 10
) -> tuple[Expr, Verdict]:
    """A formula with its sums, integrals, limits, derivatives and means evaluated, and the proof.

    If none is found, the formula comes back as it was and the verdict is "undecided".
    """
    if scope := _with_laws(assume):
        return scope.closed_form(expr, timeout=timeout)
    return proof.closed_form(expr, assume, timeout=timeout)


def _with_laws(assume: str | Assumptions) -> "ModelScope | None":
    if not (isinstance(assume, str) and states_a_scalar_law(assume)):
        return None
    from derive.model.scope import ModelScope  # plain claims do not pay for this import

    return ModelScope(assume)
