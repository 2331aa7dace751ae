"""The one place where arguments are put together into a proof that an expression is zero.

"Zero" means zero at every allowed point where the parts of the expression are finite, and
`is_defined` says whether that is every allowed point. Sums, integrals, limits and derivatives
must also be shown to exist.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import sympy
from sympy import Basic, Expr, Piecewise, Product, Sum

from derive import notation
from derive.proof import budget, cases, methods, vanishing
from derive.proof.assumptions import Assumptions
from derive.proof.binders import BINDERS, opened, outermost
from derive.proof.domain import is_defined
from derive.proof.normal import NormalForm
from derive.proof.order.conditions import pieces
from derive.proof.order.signs import NOT_FINITE
from derive.proof.steps import Evaluation, Proof, Step

__all__ = ["evaluate", "exists", "is_defined", "is_zero", "prove_zero"]

T = TypeVar("T")
MAX_CASES = 400
MAX_DEPTH = 12


def is_zero(expr: Expr, facts: Assumptions) -> bool:
    """Whether `prove_zero` succeeds."""
    return prove_zero(expr, facts) is not None


def prove_zero(expr: Expr, facts: Assumptions, cancelled: tuple[Expr, ...] = ()) -> Proof | None:
    """A proof that an expression is zero, and that its binders and the `cancelled` ones exist."""
    return _attempt(_Search().prove, sympy.S(expr), cancelled, facts, 0)


@dataclass
class _Search:
    cases_left: int = MAX_CASES

    def prove(
        self, expr: Expr, needed: tuple[Expr, ...], facts: Assumptions, depth: int
    ) -> Proof | None:
        budget.check()
        original, expr = expr, facts.eliminate(expr)
        # Substitution may cancel a binder, or multiply it by zero.
        if expr is not original:
            needed = (*needed, *outermost(original))
        present = outermost(expr)
        absent = [b for b in map(facts.eliminate, dict.fromkeys(needed)) if b not in present]
        if not all(exists(binder, facts) for binder in absent):
            return None
        if proof := _as_a_whole(expr, facts, (Sum, Product)):
            return proof
        found = evaluate(expr, facts)
        doubtful = [x for x in found.nonzero if not facts.is_nonzero(x)]
        if doubtful:
            return self._by_cases(cases.zero_or_not(doubtful[0]), expr, facts, depth)
        proof = self._prove_evaluated(found.value, facts, depth)
        if not proof and found.value != expr:
            proof = _as_a_whole(found.value, facts, (Sum, Product))
        if proof := proof or _as_a_whole(found.value, facts, None):
            return Proof((*found.steps, *proof.steps))
        return None

    def _prove_evaluated(self, expr: Expr, facts: Assumptions, depth: int) -> Proof | None:
        form = NormalForm(facts)
        if (value := _attempt(form.of, expr)) is None:
            return None
        proof = Proof((Step("The two sides have the same normal form"),)) if not value else None
        proof = proof or _attempt(vanishing.prove, form, value, expr)
        if proof and all(_exists_unevaluated(binder, facts) for binder in outermost(expr)):
            return proof
        split = next(cases.splits(form, value), None)
        return self._by_cases(split, expr, facts, depth) if split is not None else None

    def _by_cases(
        self, split: list[cases.Case], expr: Expr, facts: Assumptions, depth: int
    ) -> Proof | None:
        steps: list[Step] = []
        for case in split:
            self.cases_left -= 1
            if self.cases_left < 0 or depth >= MAX_DEPTH:
                raise budget.TooLarge("There are too many cases.")
            if (narrower := case.restrict(facts)).is_contradictory():
                continue
            if not (proof := self.prove(expr, (), narrower, depth + 1)):
                return None
            steps += [Step(f"Where {case}: {s.reason}", s.left, s.right) for s in proof.steps]
        return Proof(tuple(steps))


def _attempt(method: Callable[..., T | None], *arguments: object) -> T | None:
    """A method fails, and no more, if it meets a size budget or an undefined value."""
    try:
        return method(*arguments)
    except budget.TooLarge as reason:
        budget.missing(str(reason))
    except ZeroDivisionError:
        budget.missing("A part of the claim is undefined at an allowed point.")
    return None


def _as_a_whole(expr: Expr, facts: Assumptions, early: tuple[type, ...] | None) -> Proof | None:
    """Try the methods for the `early` classes, or else all the others."""
    for kinds, name in methods.WHOLE:
        kinds = kinds if isinstance(kinds, tuple) else (kinds,)
        if (kinds[0] in (Sum, Product)) == (early is not None) and expr.has(*kinds):
            if proof := _attempt(methods.load(name), expr, facts):
                return proof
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
        value = expr.func(*(part.value for part in parts))
    return _joined(value, *parts)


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
        facts = facts.assuming(*(sympy.Ne(x, 0, evaluate=False) for x in nonzero))
    for name in methods.EVALUATORS.get(type(inner.value), ()):
        budget.check()
        if found := _attempt(methods.load(name), inner.value, facts):
            rest = evaluate(found.value, facts)
            return _joined(rest.value, inner, found, rest)
    return inner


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


def _is_finite_sum(binder: Expr) -> bool:
    return isinstance(binder, Sum | Product) and not any(
        end in NOT_FINITE for end in opened(binder)[2:]
    )


def _exists_unevaluated(binder: Expr, facts: Assumptions) -> bool:
    if _is_finite_sum(binder):
        return exists(opened(binder)[0], facts.inside(binder))
    name = methods.EXISTENCE.get(type(binder))
    if name and _attempt(methods.load(name), binder, facts):
        return True
    budget.missing(f"{notation.plain(binder):.200} was not shown to exist.")
    return False
