"""The public face of the prover: verify, assert_equal and closed_form."""

from contextlib import suppress

import sympy
from sympy import Expr

from derive import notation
from derive.errors import FalseStep
from derive.notation import Formula
from derive.proof import budget, kernel
from derive.proof.assumptions import Assumptions
from derive.proof.binders import BINDERS
from derive.proof.claims import Claim, claims_in, read_sides, with_integer_limits
from derive.proof.normal import simplify
from derive.proof.verdict import Verdict


def verify(
    lhs: Formula, rhs: Formula | None = None, assume: str | Assumptions = "", *, timeout: float = 10
) -> Verdict:
    """Prove or refute `lhs = rhs`, or a whole relation such as "A <= B", within `timeout` seconds."""
    with budget.time_limit(timeout):
        nodes, facts = read_sides([lhs] if rhs is None else [lhs, rhs], assume)
        return Verdict.combine(_decide(claim, facts) for claim in claims_in(nodes))


def _decide(claim: Claim, facts: Assumptions) -> Verdict:
    facts = with_integer_limits(facts, claim.left, claim.right, *claim.binders)
    with budget.collecting_notes() as notes, suppress(budget.OutOfTime):
        doubtful = [d for d in claim.divisors if not facts.is_nonzero(d)]
        facts = facts.assuming(*(sympy.Ne(d, 0, evaluate=False) for d in doubtful))
        if claim.sign == "=" and not facts.is_contradictory():
            proof = kernel.prove_zero(claim.left - claim.right, facts, claim.binders)
            if proof and all(
                kernel.is_defined(p, facts) for p in (claim.left, claim.right, *claim.parts)
            ):
                return Verdict(
                    "proved", "", [f"{notation.plain(d)} != 0" for d in doubtful], steps=proof.steps
                )
    return Verdict("undecided", " ".join(notes))


def assert_equal(
    lhs: Formula,
    rhs: Formula,
    assume: str | Assumptions = "",
    *,
    allow_tested: bool = False,
    timeout: float = 10,
) -> None:
    """Raise unless the sides are proved equal."""
    verdict = verify(lhs, rhs, assume, timeout=timeout)
    if verdict.status != "proved" and not (allow_tested and verdict.status == "tested"):
        raise FalseStep(str(verdict))


def closed_form(expr: Formula, assume: str | Assumptions = "") -> tuple[Expr, Verdict]:
    """An expression with its sums, integrals, limits and derivatives evaluated, and the proof."""
    (node,), facts = read_sides([expr], assume)
    value = notation.to_sympy(node)
    facts = with_integer_limits(facts, value)
    found = kernel.evaluate(value, facts)
    if found.value.has(*BINDERS):
        return value, Verdict("undecided", "No closed form was found.")
    conditions = [f"{notation.plain(d)} != 0" for d in found.nonzero]
    return simplify(found.value, facts), Verdict("proved", "", conditions, steps=found.steps)
