"""The one place where arguments are put together into a proof that an expression is zero.

"Zero" means zero at every allowed point where the parts of the expression are finite, and
`is_defined` says whether that is every allowed point. Sums, integrals, limits and derivatives
must also be shown to exist.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import chain
from typing import TypeVar

import sympy
from sympy import Basic, Expr, Symbol

from derive import notation
from derive.proof import budget
from derive.proof.algebra.rational import RationalFunction
from derive.proof.algebra.sign_sets import NOT_FINITE, ZERO, Possible
from derive.proof.claims.binders import BINDERS, opened, outermost, rebuilt, substitute
from derive.proof.kernel import cases, methods, monotonicity
from derive.proof.kernel.domain import is_defined
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.facts.conditions import pieces
from derive.proof.kernel.normal import NormalForm, simplify, vanishing
from derive.proof.steps import Evaluation, Proof, Step
from numeric.held import Integral, Limit, Piecewise, Product, Sum

T = TypeVar("T")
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


def has_value(expr: Basic, facts: Assumptions) -> bool:
    """Whether every part is finite at each allowed point, and every binder converges."""
    return is_defined(expr, facts) and exists(expr, facts)


def prove_zero(expr: Expr, facts: Assumptions) -> Proof | None:
    """A proof that an expression is zero."""
    return prove_sign(expr, ZERO, facts)


def prove_sign(
    expr: Expr, goal: Possible, facts: Assumptions, cancelled: tuple[Expr, ...] = ()
) -> Proof | None:
    """A proof that the sign is among `goal`, and that the binders, even `cancelled` ones, exist."""
    partial = _PartialProof(goal, budget.Work(MAX_CASES, _TOO_MANY))
    return _attempt(partial.prove, sympy.S(expr), facts, cancelled)


@dataclass(frozen=True)
class _PartialProof:
    """One proof in the making. Its cases and lemmas share an allowance of work."""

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
        if 0 in self.goal and (proof := _first_proof(methods.for_sums(expr), expr, facts)):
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
            sums = methods.for_sums(found.value) if found.value != expr else ()
            proof = _first_proof(chain(sums, methods.for_calculus(found.value)), found.value, facts)
        return Proof((*found.steps, *proof.steps)) if proof else None

    def _by_normal_form(self, expr: Expr, facts: Assumptions) -> Proof | None:
        form = NormalForm(facts)
        if (value := _attempt(form.of, expr)) is None:
            return None
        proof = self._by_sign(expr, form, value) if self.goal != ZERO else None
        if not proof and 0 in self.goal:
            proof = _attempt(vanishing.prove, form, value, expr)
        if proof and all(_exists_unevaluated(binder, facts) for binder in outermost(expr)):
            return proof
        # Cases seldom help a binder that no method could evaluate, and each tries them all again.
        hopeful = self.depth < MAX_DEPTH_WITH_BINDERS or not expr.has(*BINDERS)
        split = cases.best_split(form, value) if hopeful else None
        if split is not None and (proof := _attempt(self._by_cases, split, expr, facts)):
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
    tried: Iterable[methods.ZeroMethod], expr: Expr, facts: Assumptions
) -> Proof | None:
    return next(filter(None, (_attempt(method, expr, facts) for method in tried)), None)


def _attempt(method: Callable[..., T | None], *arguments: object) -> T | None:
    """A method fails, and no more, if it meets a size budget or an undefined value."""
    try:
        return method(*arguments)
    except budget.TooLarge as reason:
        budget.missing(str(reason))
    except ZeroDivisionError:
        budget.missing("A part of the claim is undefined at an allowed point.")
    return None


def evaluate(expr: Expr, facts: Assumptions) -> Evaluation:
    """An expression with each binder that some method can evaluate replaced by its value."""
    if not expr.has(*BINDERS):
        return Evaluation(expr)
    if isinstance(expr, BINDERS):
        if expr not in facts.evaluations:
            facts.evaluations[expr] = Evaluation(expr)  # the answer to a circular question
            try:
                facts.evaluations[expr] = _evaluate_binder(expr, facts)
            except BaseException:
                del facts.evaluations[expr]
                raise
        return facts.evaluations[expr]
    if isinstance(expr, Piecewise):
        parts = [_finite(value, facts.assuming(where)) for value, where in pieces(expr)]
        value = Piecewise(*((part.value, piece.cond) for part, piece in zip(parts, expr.args)))
    else:
        parts = [_finite(part, facts) for part in expr.args]
        value = rebuilt(expr, [part.value for part in parts])
    # A binder with no closed form may now cancel, or be multiplied by zero.
    lost = [binder for part in parts for binder in outermost(part.value) if not value.has(binder)]
    is_sound = exists(sympy.Tuple(*lost), facts) and not _hides_a_gap(expr, value, facts)
    return _joined(value, *parts) if is_sound else Evaluation(expr)


def _hides_a_gap(expr: Expr, value: Expr, facts: Assumptions) -> bool:
    """Whether a part that may lack a value cancelled, as 1/k does in Sum(1, (j, 1, k))/k."""
    powers = (x for x in expr.atoms(sympy.Pow) if not (x.exp.is_Integer and x.exp > 0))
    calls = (x for x in expr.atoms(sympy.Function) if not isinstance(x, Piecewise))
    parts = (x for x in chain(powers, calls) if x.free_symbols <= expr.free_symbols)
    values = (evaluate(x, facts).value for x in sympy.ordered(parts) if x != expr)
    with budget.collecting_notes():
        is_kept = all(value.has(x) or is_defined(x, facts) for x in values)
        return not (is_kept or is_defined(expr, facts))


def _finite(expr: Basic, facts: Assumptions) -> Evaluation:
    """An operand's value. An infinite one stays unevaluated: arithmetic would hide it."""
    found = evaluate(expr, facts)
    return Evaluation(expr) if found.value in NOT_FINITE else found


def _joined(value: Expr, *parts: Evaluation) -> Evaluation:
    steps = tuple(step for part in parts for step in part.steps)
    return Evaluation(value, steps, tuple(dict.fromkeys(x for part in parts for x in part.nonzero)))


def _evaluate_binder(binder: Expr, facts: Assumptions) -> Evaluation:
    inner = Evaluation(binder)
    if isinstance(binder, Sum | Product):
        body, variable, low, high = opened(binder)
        terms = _finite(body, facts.inside(binder))
        if any(x.has(variable) and not facts.inside(binder).is_nonzero(x) for x in terms.nonzero):
            terms = Evaluation(body)
        nonzero = tuple(x for x in terms.nonzero if not x.has(variable))
        inner = Evaluation(binder.func(terms.value, (variable, low, high)), terms.steps, nonzero)
        facts = facts.assuming_nonzero(*nonzero)
    budget.check()
    method = methods.evaluator(inner.value)
    if method and (found := _attempt(method, inner.value, facts)):
        rest = evaluate(found.value, facts)
        if not isinstance(binder, Sum | Product) or not (
            _hides_a_gap(binder, rest.value, facts)
            or _drops_a_binder(inner.value, found.value, facts)
        ):
            return _joined(rest.value, inner, found, rest)
    return inner


def _drops_a_binder(total: Expr, value: Expr, facts: Assumptions) -> bool:
    """Whether a sum's value lacks a series, integral or limit of its terms that may not exist."""
    body = opened(total)[0]
    return _count_limiting(value) < _count_limiting(body) and not exists(body, facts.inside(total))


def exists(expr: Expr, facts: Assumptions) -> bool:
    """Whether the outermost binders of an expression have finite values at each allowed point."""
    for binder in outermost(expr):
        if _is_finite_sum(binder) and _exists_unevaluated(binder, facts):
            continue
        found = evaluate(binder, facts)
        if found.value in NOT_FINITE or not all(map(facts.is_nonzero, found.nonzero)):
            return False
        if not all(_exists_unevaluated(rest, facts) for rest in outermost(found.value)):
            return False
    return True


def lost_binders_exist(
    binders: Iterable[Expr], values: Mapping[Symbol, Expr], result: Expr, facts: Assumptions
) -> bool:
    """Whether each binder that a substitution drops from `result` has a value.

    SymPy takes 0 times anything as 0, so t*Sum(1/k, (k, 1, oo)) loses its series at t = 0.
    """
    for binder in binders:
        there = substitute(binder, values)
        if not (result.has(there) or exists(there, facts)):
            return False
        if there != binder and _count_limiting(there) < _count_limiting(binder):  # an inner one
            if not exists(binder, facts.at(values)):
                return False
    return True


def _count_limiting(expr: Expr) -> int:
    """The number of series, integrals and limits in an expression."""
    binders = expr.atoms(Sum, Product, Integral, Limit)
    return sum(not _is_finite_sum(binder) for binder in binders)


def _is_finite_sum(binder: Expr) -> bool:
    return isinstance(binder, Sum | Product) and not any(
        end in NOT_FINITE for end in opened(binder)[2:]
    )


def _exists_unevaluated(binder: Expr, facts: Assumptions) -> bool:
    if _is_finite_sum(binder):
        return exists(opened(binder)[0], facts.inside(binder))
    if _attempt(methods.exists, binder, facts):
        return True
    budget.missing(f"{notation.plain(binder):.200} was not shown to exist.")
    return False
