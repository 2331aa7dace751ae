"""The one place where arguments are put together into a proof that an expression is zero.

"Zero" means zero at every allowed point where the parts of the expression are finite, and
`is_defined` says whether that is every allowed point. Sums, integrals, limits and derivatives
must also be shown to exist.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import chain

import sympy
from sympy import Expr

from derive.proof import budget
from derive.proof.algebra.rational import RationalFunction
from derive.proof.algebra.sign_sets import ZERO, Possible
from derive.proof.claims.binders import BINDERS, outermost
from derive.proof.kernel import cases, dispatch, monotonicity
from derive.proof.kernel.binder_values import (
    evaluate,
    exists,
    exists_unevaluated,
    has_value,
    lost_binders_exist,
)
from derive.proof.kernel.dispatch import attempt
from derive.proof.kernel.domain import is_defined
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.normal import NormalForm, simplify, vanishing
from derive.proof.steps import Proof, Step

__all__ = ["evaluate", "exists", "has_value", "is_defined", "is_zero", "prove_sign", "prove_zero"]

MAX_CASES = 400
LEMMA_COST = 8  # in cases
MAX_DEPTH = 12
MAX_DEPTH_WITH_BINDERS = 2
MAX_DERIVATIVES = 4
_TOO_MANY = "The proof would need too many cases."
_BY_SIGN = "The assumptions fix the sign of the difference"


def is_zero(expr: Expr, facts: Assumptions) -> bool:
    """Whether `prove_zero` succeeds."""
    return prove_zero(expr, facts) is not None


def vanishes(expr: Expr, facts: Assumptions) -> bool:
    """Whether an expression is finite and zero at each allowed point. It leaves no notes."""
    with budget.collecting_notes():
        return is_zero(expr, facts) and is_defined(expr, facts)


def prove_zero(expr: Expr, facts: Assumptions) -> Proof | None:
    """A proof that an expression is zero."""
    return prove_sign(expr, ZERO, facts)


def prove_sign(
    expr: Expr, goal: Possible, facts: Assumptions, cancelled: tuple[Expr, ...] = ()
) -> Proof | None:
    """A proof that the sign is among `goal`, and that the binders, even `cancelled` ones, exist."""
    partial = _PartialProof(goal, budget.Work(MAX_CASES, _TOO_MANY))
    return attempt(partial.prove, sympy.S(expr), facts, cancelled)


@dataclass(frozen=True)
class _PartialProof:
    """The state of one proof attempt. Its cases and lemmas share a budget of work."""

    goal: Possible
    work: budget.Work
    depth: int = 0
    derivatives: int = 0

    def prove(
        self, expr: Expr, facts: Assumptions, cancelled: tuple[Expr, ...] = ()
    ) -> Proof | None:
        self.work.spend()
        if self.depth > MAX_DEPTH:
            raise budget.TooLarge(_TOO_MANY)
        needed, expr = [*cancelled, *outermost(expr)], facts.eliminate(expr)
        if not lost_binders_exist(needed, facts.solved, expr, facts):
            return None
        # Sums go first as a whole: checking a closed form is easier than finding one.
        if 0 in self.goal and (proof := _first_proof(dispatch.methods.for_sums(expr), expr, facts)):
            return proof
        if expr.is_Rational:
            return Proof() if facts.signs(expr) <= self.goal else None
        if self.goal != ZERO and facts.signs(expr) <= self.goal and exists(expr, facts):
            return Proof((Step(_BY_SIGN, None, expr),))
        found = evaluate(expr, facts)
        if doubtful := [x for x in found.nonzero if not facts.is_nonzero(x)]:
            return self._by_cases(cases.zero_or_not(doubtful[0]), expr, facts)
        proof = self._by_normal_form(found.value, facts)
        if not proof and 0 in self.goal:
            sums = dispatch.methods.for_sums(found.value) if found.value != expr else ()
            proof = _first_proof(
                chain(sums, dispatch.methods.for_calculus(found.value)), found.value, facts
            )
        return Proof((*found.steps, *proof.steps)) if proof else None

    def _by_normal_form(self, expr: Expr, facts: Assumptions) -> Proof | None:
        form = NormalForm(facts)
        if (value := attempt(form.of, expr)) is None:
            return None
        proof = self._by_sign(expr, form, value) if self.goal != ZERO else None
        if not proof and 0 in self.goal:
            proof = attempt(vanishing.prove, form, value, expr)
        if proof and all(exists_unevaluated(binder, facts) for binder in outermost(expr)):
            return proof
        # Cases seldom help a binder that no method could evaluate, and each tries them all again.
        hopeful = self.depth < MAX_DEPTH_WITH_BINDERS or not expr.has(*BINDERS)
        split = cases.best_split(form, value) if hopeful else None
        if split is not None and (proof := attempt(self._by_cases, split, expr, facts)):
            return proof
        if self.derivatives < MAX_DERIVATIVES and not expr.has(*BINDERS) and self.goal != ZERO:
            return monotonicity.prove(expr, self.goal, facts, self._lemma)
        return None

    def _by_sign(self, expr: Expr, form: NormalForm, value: RationalFunction) -> Proof | None:
        for shown in (expr, form.expr(value), simplify(expr, form.facts)):
            if form.facts.signs(shown) <= self.goal:
                return Proof((Step(_BY_SIGN, None, shown),))
        is_claim = self.depth == self.derivatives == 0
        if is_claim and form.facts.has_sign_among(expr, self.goal):
            return Proof((Step(_BY_SIGN, None, expr),))
        return None

    def _lemma(self, expr: Expr, goal: Possible, facts: Assumptions) -> Proof | None:
        self.work.spend(LEMMA_COST)
        return replace(self, goal=goal, derivatives=self.derivatives + 1).prove(expr, facts)

    def _by_cases(self, split: list[cases.Case], expr: Expr, facts: Assumptions) -> Proof | None:
        steps: list[Step] = []
        for case in split:
            if (narrower := case.restrict(facts)).is_contradictory():
                continue
            if not (proof := replace(self, depth=self.depth + 1).prove(expr, narrower)):
                return None
            shown = proof.steps or (Step("It follows by arithmetic"),)
            steps += [replace(step, cases=(*case.relations, *step.cases)) for step in shown]
        return Proof(tuple(steps) or (Step("No point is allowed"),))


def _first_proof(
    tried: Iterable[dispatch.ZeroMethod], expr: Expr, facts: Assumptions
) -> Proof | None:
    return next(filter(None, (attempt(method, expr, facts) for method in tried)), None)
