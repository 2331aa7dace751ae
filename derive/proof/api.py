"""The entry points of the prover: each reads its formulas, sets a deadline and gives a verdict."""

import time
from dataclasses import replace
from numbers import Real

import sympy
from sympy import Expr

from derive import notation
from derive.errors import InputError
from derive.notation import Formula, tree
from derive.notation.clock import ReadingTooSlow, reading_until
from derive.proof import budget
from derive.proof.claims.claim import claims_in, value_of
from derive.proof.decide import decide, decide_where_defined, find_closed_form, has_no_value
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.reading import read_sides, read_with_matrices, with_forced_integers
from derive.proof.verdict import Verdict
from numeric.held import release

# Work is cut off a little early, so that reporting fits within the time limit too.
_USABLE_SHARE = 0.9


def verify(
    lhs: Formula, rhs: Formula | None = None, assume: str | Assumptions = "", *, timeout: float = 10
) -> Verdict:
    """Prove or refute `lhs = rhs`, or one whole relation such as "A <= B".

    >>> verify("(1 - r^2)/(1 - r)", "1 + r").conditions
    ['r != 1']
    """
    deadline = _deadline(timeout)
    try:
        with reading_until(deadline):
            sides, facts = read_with_matrices([lhs] if rhs is None else [lhs, rhs], assume)
            is_scalar = not any(map(facts.matrices.occur_in, sides))
            claims = claims_in(sides) if is_scalar else []
    except ReadingTooSlow as reason:
        return Verdict("undecided", str(reason))
    verdicts = []
    for claim in claims:
        counting = with_forced_integers(facts, claim)
        with budget.time_limit(deadline - time.thread_time()):
            verdicts.append(decide(claim, counting))
        if verdicts[-1].status == "refuted":
            break
    whole = sides[0] if rhs is None else tree.Relation(tuple(sides), ("=",))
    verdict = Verdict.combine(verdicts)
    # A scalar counterexample may break what is assumed of the matrices, as in t*A = A.
    if not is_scalar or (not verdict.theorem and facts.matrices.constrain_scalars):
        from derive.proof import decide_matrices

        with budget.time_limit(deadline - time.thread_time()):
            verdict = decide_matrices.decide(whole, facts)
    return replace(verdict, claim=whole)


def closed_form(
    expr: Formula, assume: str | Assumptions = "", *, timeout: float = 10
) -> tuple[Expr, Verdict]:
    """A formula with its sums, integrals, limits and derivatives evaluated, and the proof.

    If none is found, the formula comes back as it was and the verdict is "undecided".
    """
    deadline = _deadline(timeout)
    with reading_until(deadline):
        (node,), facts = read_with_matrices([expr], assume)
    if facts.matrices.occur_in(node):
        from derive.proof import decide_matrices

        with budget.time_limit(deadline - time.thread_time()):
            return decide_matrices.closed_form(node, facts)
    with reading_until(deadline):
        claims = [(c, with_forced_integers(facts, c)) for c in claims_in([node, node])]
        whole = notation.to_sympy(node)
    with budget.time_limit(deadline - time.thread_time()):
        found = [find_closed_form(claim, counting) for claim, counting in claims]
    values, verdict = [value for value, _ in found], Verdict.combine(v for _, v in found)
    value = sympy.ImmutableMatrix(*whole.shape, values) if whole.is_Matrix else values[0]
    return release(value), verdict


def verify_where_defined(equation: Formula, assume: str | Assumptions, timeout: float) -> Verdict:
    """Prove an equation wherever both sides have a value, which `verify` asks that they always do.

    This is how a paper means one. A proof lists the condition "both sides are defined".
    """
    sides, facts = read_sides([equation], assume)
    with budget.time_limit(timeout):
        claims = claims_in(sides)
        return Verdict.combine(
            decide_where_defined(c, with_forced_integers(facts, c)) for c in claims
        )


def is_divergent(binder: Formula, assume: str | Assumptions, timeout: float) -> bool:
    """Whether an integral or a limit is proved to have no finite value at any allowed point."""
    (node,), facts = read_sides([binder], assume)
    with budget.time_limit(timeout):
        return has_no_value(value_of(node), facts)


def _deadline(timeout: float) -> float:
    if not (isinstance(timeout, Real) and timeout > 0):
        raise InputError(f"The timeout must be a positive number of seconds, not {timeout!r}.")
    return time.thread_time() + _USABLE_SHARE * timeout
