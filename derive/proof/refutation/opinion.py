"""The second opinion: the reference evaluator tries a claim that the prover has accepted."""

from derive.proof.claims.claim import Claim
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.refutation.search import CounterexampleSearch
from derive.proof.verdict import Verdict


def second_opinion(
    claim: Claim, facts: Assumptions, search: CounterexampleSearch | None = None
) -> Verdict | None:
    """None if the claim as written holds at a few allowed points, or cannot be evaluated there.

    Otherwise the verdict to give in place of "proved": "refuted" if the objection is rigorous,
    and "undecided" if it is an estimate. Points at which `search` has agreed are not tried again.
    """
    search = search or CounterexampleSearch(
        claim.left, claim.sign, claim.right, facts, claim.divisors
    )
    if found := search.spot_check():
        return found.verdict()
    if search.doubt:
        return Verdict("undecided", f"A proof was found, but is not accepted. {search.obstacle}")
    return None
