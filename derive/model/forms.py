"""The form in which a result is printed, with the proof that it is the same value."""

from dataclasses import replace

from sympy import Expr

from derive.model.normal_tails import in_phi, suits_phi
from derive.model.probability.space import Space
from derive.proof import Assumptions, Verdict, verify
from derive.proof.search.textbook import textbook
from numeric.held import hold, release


def in_textbook_form(
    value: Expr, proof: Verdict, space: Space, facts: Assumptions
) -> tuple[Expr, Verdict]:
    """A value in the form that the assumptions suggest, if that needs no new condition."""
    if proof.status != "proved" or value.is_Matrix:
        return value, proof
    if suits_phi(value) or any(getattr(x, "named", None) for x in space.variables):
        value, proof = in_phi(value, proof, facts)
    if (written := textbook(hold(value), facts)) != hold(value):
        check = verify(value, written, assume=facts)
        if check.status == "proved" and {*check.conditions} <= {*proof.conditions}:
            return release(written), Verdict.combine([proof, replace(check, steps=())])
    return value, proof
