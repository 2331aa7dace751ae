"""Check an identity in the parameters that the constraints leave free."""

from functools import lru_cache

import sympy
from sympy import Expr

from derive.proof import Assumptions, Verdict, verify
from derive.proof.kernel.axioms import Axiom
from derive.proof.kernel.theorem import rational_identity


def check_equal(left: Expr, right: Expr, facts: Assumptions) -> Verdict:
    """The verdict that two formulas are equal. A derivative moves the symbols that are tied."""
    if (theorem := rational_identity(left, right, facts)) is not None:
        return Verdict.of(theorem)
    if left == right:
        return Verdict.by(Axiom.DEFINITION)
    return verify(left.xreplace(facts.solved), right.xreplace(facts.solved), _unconstrained(facts))


@lru_cache(maxsize=16)
def _unconstrained(facts: Assumptions) -> Assumptions:
    """The facts about the free symbols alone, in which a partial derivative has one meaning."""
    if not facts.solved:
        return facts
    relations = [r.xreplace(facts.solved) for r in facts.relations if not isinstance(r, sympy.Eq)]
    return Assumptions().assuming(*relations, integers=facts.integers)
