"""From a claim to its verdict: a quick search, then proof, then a thorough search."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import filterfalse
from typing import TypeVar

import sympy
from sympy import Expr

from derive import notation
from derive.proof import budget
from derive.proof.algebra.sign_sets import NOT_FINITE
from derive.proof.claims.binders import opened, variables_of
from derive.proof.claims.claim import Claim
from derive.proof.kernel import methods, prover, theorem
from derive.proof.kernel.divisors import Excuses
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.theorem import Conjecture, Theorem
from derive.proof.refutation import CounterexampleSearch, closed_forms, second_opinion
from derive.proof.search.tidying import tidy
from derive.proof.verdict import Verdict
from numeric import held
from numeric.held import Derivative

T = TypeVar("T")
PROOF_SHARE = 0.6  # of the time; the rest is kept for the search
_OUT_OF_TIME = "The time ran out before a proof was found; a longer timeout may help."
# What SymPy raises on an expression that it cannot handle. Such an attempt proves nothing.
_SYMPY_FAILURES = (
    ArithmeticError,
    AttributeError,
    NotImplementedError,
    RecursionError,
    TypeError,
    ValueError,
)


def decide(claim: Claim, facts: Assumptions) -> Verdict:
    """The verdict on one claim about two numbers."""
    with budget.collecting_notes() as notes:
        verdict = guarded(_decide_each_reading, claim, facts, notes)
    if verdict is None:
        verdict = Verdict("undecided", " ".join(notes[-3:]))
    place = "" if verdict.theorem else claim.place
    return replace(verdict, reason=place + verdict.reason)


def _decide_each_reading(claim: Claim, facts: Assumptions, notes: list[str]) -> Verdict:
    first, *others = (_decide(reading, facts, notes) for reading in _readings(claim, facts))
    if any(other.status != first.status for other in others):
        return Verdict(
            "undecided",
            f"It is {first.status} if a derivative holds the other symbols fixed, and "
            f"{others[0].status} if they follow the assumed equality. Substitute for them first.",
        )
    return first


def _readings(claim: Claim, facts: Assumptions) -> Iterator[Claim]:
    """With q = 1 - p, the derivative of p q by p may be meant as partial or as total."""
    yield claim
    sides = sympy.Tuple(claim.left, claim.right)
    totals = {}
    for derivative in sides.atoms(Derivative) if facts.equalities else ():
        others = derivative.expr.free_symbols - set(variables_of(derivative))
        solved = facts.solving_for(*others).solved
        tied = {
            s: solved[s] for s in others & solved.keys() if solved[s].has(*variables_of(derivative))
        }
        if tied:
            totals[derivative] = Derivative(derivative.expr.subs(tied), *derivative.variable_count)
    if totals:
        yield replace(claim, left=claim.left.xreplace(totals), right=claim.right.xreplace(totals))


def guarded(attempt: Callable[..., T | None], *arguments: object) -> T | None:
    """The result of an attempt; None, with a note, if it runs out of time or fails."""
    try:
        return attempt(*arguments)
    except budget.OutOfTime:
        budget.missing(_OUT_OF_TIME)
    except budget.TooLarge as reason:
        budget.missing(str(reason))
    except _SYMPY_FAILURES as error:
        budget.missing(f"An attempt stopped on {type(error).__name__}: {str(error).strip():.120}.")
    return None


def _decide(claim: Claim, facts: Assumptions, notes: list[str]) -> Verdict:
    conjecture = Conjecture(claim, facts)
    excuses = conjecture.excuses
    if excuses.impossible:
        return Verdict("undecided", excuses.impossible)
    claim = replace(claim, divisors=excuses.divisors)
    proved = guarded(conjecture.by_arithmetic)
    if proved and not excuses.conditions:
        return _reviewed(proved, claim, facts)
    search = closed_forms.search_for(claim, facts)
    if not proved:
        if found := search.quick():
            return found.verdict()
        proved = with_a_share_of_the_time(conjecture.by_any_method)
    if proved:
        if not excuses.conditions or _is_excusable(search, excuses):
            return _reviewed(proved, claim, facts, search)
        conditions = " and ".join(excuses.conditions)
        return Verdict("undecided", f"No allowed point was found with {conditions}.")
    for attempt in (
        (closed_forms.by_closed_forms, closed_forms.at_small_sizes) if claim.binders else ()
    ):
        if (refuted := with_a_share_of_the_time(attempt, claim, facts, excuses)) is not None:
            return refuted
    if found := search.thorough():
        return found.verdict()
    if search.doubt:
        attempt_there = closed_forms.at_the_estimate, claim, facts, excuses, search.doubt
        if (refuted := with_a_share_of_the_time(*attempt_there)) is not None:
            return refuted
    if (refuted := guarded(closed_forms.at_a_tie, claim, facts, search)) is not None:
        return refuted
    return _unsettled(claim, excuses.facts, search, notes)


def with_a_share_of_the_time(attempt: Callable[..., T | None], *arguments: object) -> T | None:
    """A guarded attempt that leaves time for others."""
    with budget.time_limit(PROOF_SHARE * budget.remaining()):
        return guarded(attempt, *arguments)


def _unsettled(
    claim: Claim, facts: Assumptions, search: CounterexampleSearch, notes: list[str]
) -> Verdict:
    """The verdict when there is neither a proof nor a counterexample."""
    ranges: list[str] = guarded(list, _doubtful_ranges(claim, facts)) or []
    lacking = " ".join([*ranges, *notes][:3]) or "No proof method applies."
    for binder in claim.binders:
        is_unseen = not (claim.left.has(binder) or claim.right.has(binder))
        if is_unseen and not guarded(prover.exists, binder, facts):
            written = notation.plain(binder)
            return Verdict("undecided", f"{written:.200} cancels, but was not shown to exist.")
    if not search.is_tested:
        return Verdict("undecided", f"{lacking} {search.obstacle}")
    points = f"{search.agreed} points" if search.agreed > 1 else "the one point"
    return Verdict("tested", f"It holds to high precision at {points} tried. {lacking}")


def _doubtful_ranges(claim: Claim, facts: Assumptions) -> Iterator[str]:
    ranges = (opened(b)[2:] for b in claim.binders if isinstance(b, held.Sum | held.Product))
    for low, high in dict.fromkeys(ranges):
        finite = [end for end in (low, high) if end not in NOT_FINITE]
        for end in filterfalse(facts.is_integer, finite):
            yield f"The limit {notation.plain(end)} must be an integer: declare its symbols."
        if len(finite) == 2 and not facts.is_nonnegative(high - low + 1):
            needed = f"{notation.plain(high)} >= {notation.plain(low - 1)}"
            yield f"A range that runs backwards has no agreed value: assume {needed}."


def _is_excusable(search: CounterexampleSearch, excuses: Excuses) -> bool:
    """Whether some allowed point avoids the divisors. Under a sum, only evaluating shows that."""
    if not excuses.facts.divisors:
        return search.has_allowed_point()
    return bool(search.agreed or (search.thorough() is None and search.agreed))


def _reviewed(
    proved: Theorem, claim: Claim, facts: Assumptions, search: CounterexampleSearch | None = None
) -> Verdict:
    """The verdict on a theorem. Each one passes through here, to be put to a second opinion."""
    objection = second_opinion(claim, facts, search)
    return Verdict.of(proved) if objection is None else objection


def decide_where_defined(claim: Claim, facts: Assumptions) -> Verdict:
    """The verdict that an equation holds wherever both sides are defined: proved, or undecided."""
    with budget.collecting_notes() as notes:
        verdict = guarded(_where_defined, claim, facts)
    return Verdict("undecided", " ".join(notes[:3])) if verdict is None else verdict


def _where_defined(claim: Claim, facts: Assumptions) -> Verdict | None:
    conjecture = Conjecture(claim, facts)
    if facts.is_contradictory() or not (proved := conjecture.wherever_defined()):
        return None
    return _reviewed(proved, replace(claim, divisors=conjecture.excuses.divisors), facts)


def find_closed_form(claim: Claim, facts: Assumptions) -> tuple[Expr, Verdict]:
    """The left side of a claim with its binders evaluated, and the verdict that it is equal."""
    with budget.collecting_notes() as notes:
        found = guarded(_closed_form, claim, facts)
    return found or (
        claim.left,
        Verdict("undecided", " ".join(["No closed form was found.", *notes[:3]])),
    )


def _closed_form(claim: Claim, facts: Assumptions) -> tuple[Expr, Verdict] | None:
    if not (found := theorem.closed_form(claim, facts, tidy)):
        return None
    verdict = _reviewed(found.theorem, found.claim, facts)
    if verdict.theorem:
        return found.claim.right, verdict
    budget.missing(verdict.reason)
    return None


def has_no_value(binder: Expr, facts: Assumptions) -> bool:
    """Whether a binder is proved to be infinite, or to diverge, at every allowed point."""
    with budget.collecting_notes():
        found = guarded(prover.evaluate, binder, facts)
        is_infinite = found is not None and found.value in NOT_FINITE
        return is_infinite or bool(guarded(methods.divergence, binder, facts))
