"""Short calls to the prover. Without a proof, a formula is left as it stands."""

from sympy import Expr
from sympy.logic.boolalg import Boolean

from derive.proof import Assumptions, Verdict, closed_form, verify
from derive.proof.claims.binders import BINDERS
from derive.proof.search.tidying import tidy
from numeric import held

MAX_SECONDS = 3  # for one integral, or one check


def holds(condition: Boolean, facts: Assumptions) -> Verdict:
    """The verdict on a condition, without a search if the facts imply it."""
    if facts.implies(condition):
        return Verdict.combine([])
    return verify(condition, assume=facts, timeout=MAX_SECONDS)


def tidied(expr: Expr, facts: Assumptions) -> Expr:
    """A shorter form, if it is proved equal at each allowed point."""
    if expr.is_Atom or (short := tidy(expr, facts)) == expr:
        return expr
    verdict = verify(expr, short, facts, timeout=MAX_SECONDS)
    return short if verdict.status == "proved" and not verdict.conditions else expr


def evaluated(
    expr: Expr, facts: Assumptions, *, conditional: bool = False, timeout: float = MAX_SECONDS
) -> tuple[Expr, Verdict]:
    """The closed form and its proof, which may have conditions such as r != 1 if `conditional`."""
    if expr.has(*BINDERS):
        value, verdict = closed_form(expr, facts, timeout=timeout)
        if verdict.status == "proved" and (conditional or not verdict.conditions):
            return held.hold(value), verdict
    return expr, Verdict.combine([])
