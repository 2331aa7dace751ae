"""Claims about several series: add them term by term into one that the table can sum."""

from collections.abc import Iterator
from contextlib import suppress

from sympy import Add, Expr, Mul, S, oo

from derive.proof.algebra.affine import sort_key
from derive.proof.claims.binders import BINDERS, fresh, opened
from derive.proof.kernel import prover
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.sums import rules
from derive.proof.kernel.sums.algebra.terms import Unsuitable
from derive.proof.kernel.sums.infinite.series import by_table, converges, from_zero
from derive.proof.kernel.sums.ranges import as_combination, total
from derive.proof.steps import Evaluation, Proof, Step
from numeric.held import Sum, factorial, hyper, rf


def prove_by_combining(difference: Expr, facts: Assumptions) -> Proof | None:
    """A proof that a linear combination of series converges and is zero."""
    for steps, expr in _with_series_for_hyper(difference, facts):
        with suppress(Unsuitable):
            if proof := _combined(expr, facts):
                return Proof((*steps, *proof.steps))
    return None


def _with_series_for_hyper(expr: Expr, facts: Assumptions) -> Iterator[tuple[list[Step], Expr]]:
    calls = sorted(expr.atoms(hyper), key=sort_key)
    yield [], _with_series(expr)
    for call in (call for call in calls if len(call.ap) == len(call.bq) == 1):
        (a,), (b,), z = call.args
        if found := rules.KUMMER.apply({rules.a: a, rules.b: b, rules.z: z}, facts):
            mirrored = expr.xreplace({call: found.value})
            yield list(found.steps), _with_series(mirrored)


def _with_series(expr: Expr) -> Expr:
    return expr.xreplace({call: _as_series(call) for call in expr.atoms(hyper)})


def _as_series(call: hyper) -> Expr:
    k = fresh("k", call)
    above, below = (Mul(*(rf(a, k) for a in side)) for side in (call.ap, call.bq))
    return total(above / below * call.argument**k / factorial(k), k, S.Zero, oo)


def _combined(difference: Expr, facts: Assumptions) -> Proof | None:
    binders = sorted((b for b in difference.atoms(Sum) if opened(b)[3] == oo), key=sort_key)
    if len(binders) < 2 or any(opened(b)[0].has(*BINDERS) for b in binders):
        return None
    if not (linear := as_combination(difference, binders)):
        return None
    weights, rest = linear
    if not (prover.is_defined(difference, facts) and all(converges(b, facts) for b in binders)):
        return None
    k = facts.fresh("k", difference)
    summand = Add(*(weight * from_zero(b, k) for weight, b in zip(weights, binders)))
    combined = total(summand, k, S.Zero, oo)
    cancels = prover.is_zero(summand, facts.within(k, 0, oo))
    found = Evaluation(S.Zero) if cancels else by_table(combined, facts)
    if not found or not all(map(facts.is_nonzero, found.nonzero)):
        return None
    step = Step("the series converge, so add them term by term", difference, combined + rest)
    proof = prover.prove_zero(found.value + rest, facts)
    return proof and Proof((step, *found.steps, *proof.steps))
