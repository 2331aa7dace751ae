"""From a claim to its verdict: a quick search, then proof, then a thorough search."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import filterfalse
from typing import TypeVar

import sympy
from sympy import Expr

from derive import notation
from derive.proof import budget
from derive.proof.algebra.rational import Field
from derive.proof.claims.binders import BINDERS, opened, outermost, variables_of
from derive.proof.claims.claim import Claim
from derive.proof.claims.divisors import Excuses, excuse
from derive.proof.kernel import prover
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.facts.conditions import SIGNS
from derive.proof.kernel.facts.signs import NOT_FINITE
from derive.proof.kernel.normal import simplify
from derive.proof.refutation import Search, closed_forms
from derive.proof.search.tidying import tidy
from derive.proof.steps import Evaluation, Proof, Step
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
        verdict = _guarded(_decide_each_reading, claim, facts, notes)
    if verdict is None:
        verdict = Verdict("undecided", " ".join(notes[-3:]))
    place = "" if verdict.status == "proved" else claim.place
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


def _guarded(attempt: Callable[..., T | None], *arguments: object) -> T | None:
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
    excuses = excuse(claim.divisors, claim.families, facts)
    if excuses.impossible:
        return Verdict("undecided", excuses.impossible)
    proof = _guarded(_by_arithmetic, claim, excuses.facts)
    if proof and not excuses.conditions:
        return _proved(proof, excuses)
    claim = replace(claim, divisors=excuses.divisors)
    search = closed_forms.search_for(claim, facts)
    if not proof:
        if found := search.quick():
            return closed_forms.refuted_by(found)
        proof = _with_a_share_of_the_time(_prove, claim, excuses.facts)
    if proof:
        if not excuses.conditions or _is_excusable(search, excuses):
            return _proved(proof, excuses)
        conditions = " and ".join(excuses.conditions)
        return Verdict("undecided", f"No allowed point was found with {conditions}.")
    for attempt in (
        (closed_forms.by_closed_forms, closed_forms.at_small_sizes) if claim.binders else ()
    ):
        if (refuted := _with_a_share_of_the_time(attempt, claim, facts, excuses)) is not None:
            return refuted
    if found := search.thorough():
        return closed_forms.refuted_by(found)
    return _unsettled(claim, excuses.facts, search, notes)


def _with_a_share_of_the_time(attempt: Callable[..., T | None], *arguments: object) -> T | None:
    with budget.time_limit(PROOF_SHARE * budget.remaining()):
        return _guarded(attempt, *arguments)


def _unsettled(claim: Claim, facts: Assumptions, search: Search, notes: list[str]) -> Verdict:
    """The verdict when there is neither a proof nor a counterexample."""
    ranges: list[str] = _guarded(list, _doubtful_ranges(claim, facts)) or []
    lacking = " ".join([*ranges, *notes][:3]) or "No proof method applies."
    for binder in claim.binders:
        is_unseen = not (claim.left.has(binder) or claim.right.has(binder))
        if is_unseen and not _guarded(prover.exists, binder, facts):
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


def _is_excusable(search: Search, excuses: Excuses) -> bool:
    """Whether some allowed point avoids the divisors. Under a sum, only evaluating shows that."""
    if not excuses.facts.divisors:
        return search.has_allowed_point()
    return bool(search.agreed or (search.thorough() is None and search.agreed))


def _proved(proof: Proof, excuses: Excuses) -> Verdict:
    steps = tuple(dict.fromkeys(proof.steps)) or (Step("It follows by arithmetic"),)
    reason = steps[0].reason if len(steps) == 1 else f"The proof has {len(steps)} steps"
    reason = f"{reason[0].upper()}{reason[1:].rstrip('.')}."
    return Verdict("proved", reason, excuses.conditions, steps=steps)


def _by_arithmetic(claim: Claim, facts: Assumptions) -> Proof | None:
    """The commonest proof, which needs no search: the sides are one rational function."""
    if claim.sign != "=" or claim.binders:
        return None
    with suppress(budget.TooLarge, ZeroDivisionError):
        if not Field()(facts.eliminate(claim.left - claim.right)) and _is_defined(claim, facts):
            return Proof((Step("The two sides are the same rational function"),))
    return None


def _prove(claim: Claim, facts: Assumptions) -> Proof | None:
    sides = claim.left, claim.right
    if any(side in NOT_FINITE for side in sides):
        return _compare_with_infinity(claim, facts)
    signs = SIGNS["==" if claim.sign == "=" else claim.sign]
    proof = prover.prove_sign(claim.left - claim.right, signs, facts, claim.binders)
    if proof and claim.sign not in ("=", "!=") and not any(_is_real(side, facts) for side in sides):
        budget.missing("The sides were not shown to be real.")
        return None
    return proof if proof and _is_defined(claim, facts) else None


def _is_real(expr: Expr, facts: Assumptions) -> bool:
    return facts.is_real(expr) or facts.is_real(simplify(prover.evaluate(expr, facts).value, facts))


def _is_defined(claim: Claim, facts: Assumptions) -> bool:
    return all(
        _has_value(part, facts) for part in dict.fromkeys((*claim.parts, claim.left, claim.right))
    )


def _has_value(expr: Expr, facts: Assumptions) -> bool:
    if expr.has(*BINDERS):
        with budget.collecting_notes():
            if prover.is_defined(expr, facts):
                return True
        found = prover.evaluate(expr, facts)
        expr = found.value if all(map(facts.is_nonzero, found.nonzero)) else expr
    return prover.is_defined(expr, facts)


def _compare_with_infinity(claim: Claim, facts: Assumptions) -> Proof | None:
    """A limit or an integral may equal oo, and a real number is less than oo."""
    left, right = (prover.evaluate(facts.eliminate(x), facts) for x in (claim.left, claim.right))
    ranks = _rank(left, facts), _rank(right, facts)
    if None in ranks or not sympy.Rel(*ranks, "==" if claim.sign == "=" else claim.sign):
        return None
    finite = [part for part in claim.parts if not (part in NOT_FINITE[:2] or part.has(*BINDERS))]
    if not all(prover.is_defined(part, facts) for part in finite):
        return None
    return Proof((*left.steps, *right.steps, Step("Compare with infinity")))


def _rank(side: Evaluation, facts: Assumptions) -> int | None:
    """1 for oo, -1 for -oo, and 0 for a real number."""
    value = side.value
    if not all(map(facts.is_nonzero, side.nonzero)):
        return None
    if value in (sympy.oo, -sympy.oo):
        return 1 if value > 0 else -1
    is_number = prover.is_defined(value, facts) and prover.exists(value, facts)
    return 0 if is_number and facts.is_real(value) else None


def find_closed_form(claim: Claim, facts: Assumptions) -> tuple[Expr, Verdict]:
    """The left side of a claim with its binders evaluated, and the verdict that it is equal."""
    with budget.collecting_notes() as notes:
        found = _guarded(_closed_form, claim, facts)
    return found or (
        claim.left,
        Verdict("undecided", " ".join(["No closed form was found.", *notes[:3]])),
    )


def _closed_form(claim: Claim, facts: Assumptions) -> tuple[Expr, Verdict] | None:
    excuses, expr = excuse(claim.divisors, claim.families, facts), facts.eliminate(claim.left)
    found = prover.evaluate(expr, excuses.facts)
    if found.nonzero:
        excuses = excuse((*claim.divisors, *found.nonzero), claim.families, facts)
    if excuses.impossible:
        budget.missing(excuses.impossible)
        return None
    if found.value in NOT_FINITE[:2]:
        return found.value, _proved(Proof(found.steps), excuses)
    left_over = outermost(found.value)
    if found.value == expr and not all(binder.has(sympy.Indexed) for binder in left_over):
        return None
    cancelled = [facts.eliminate(b) for b in claim.binders if not claim.left.has(b)]
    if not (
        prover.exists(sympy.Tuple(*left_over, *cancelled), excuses.facts)
        and _is_defined(claim, excuses.facts)
    ):
        return None
    value = tidy(found.value, excuses.facts)
    # As in `verify`, a few points must agree before a rewriting is believed.
    rewriting = Claim(found.value, "=", value, excuses.divisors)
    if value != found.value and closed_forms.search_for(rewriting, facts).quick():
        value = found.value
    last = [Step("Simplify", None, value)] * (value != found.value or not found.steps)
    return value, _proved(Proof((*found.steps, *last)), excuses)
