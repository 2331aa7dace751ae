"""An integral that is still to be found, and how values of integrals are put together."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple

from sympy import Add, Basic, Expr, S

from derive.notation import plain
from derive.proof.claims.binders import BINDERS
from derive.proof.kernel import prover
from derive.proof.kernel.calculus.certificates import Certificate, Move
from derive.proof.kernel.calculus.neighbourhoods import (
    constants_defined,
    evaluate_inside,
    is_infinite,
)
from derive.proof.kernel.calculus.piecewise import resolved
from derive.proof.kernel.calculus.terms import IntegrandTerm, IntegrationRange, total
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.steps import Evaluation, Step
from numeric import held


class Goal:
    """The integral of f over a range. It remembers what the checker has found about it."""

    def __init__(self, f: Expr, form: IntegrationRange) -> None:
        self.f, self.form = resolved(f, form), form
        self._parts = {self.f: self}
        self._reductions: dict[Move, Reduction | None] = {}
        self._values: dict[Certificate, Evaluation | None] = {}

    @property
    def integral(self) -> Expr:
        """The integral, unevaluated."""
        return self.form.integral(self.f)

    @cached_property
    def inner(self) -> Evaluation | None:
        """f with its binders evaluated, if that value holds throughout the range."""
        return evaluate_inside(self.f, self.form.x, self.form.inside)

    @property
    def is_nested(self) -> bool:
        """Whether x occurs in an inner integral, derivative or limit."""
        inner = self.f.atoms(held.Integral, held.Derivative, held.Subs, held.Limit)
        return any(map(self.form.varies, inner))

    @cached_property
    def terms(self) -> tuple[IntegrandTerm, ...] | None:
        """f multiplied out; None if that could cancel something that has no value."""
        f, form = self.f, self.form
        if f.has(*BINDERS) and (self.is_nested or not prover.exists(f, form.inside)):
            return None
        terms = tuple(form.terms(f))
        is_safe = all(constants_defined(g, form.x, form.facts) for g in {f, total(terms)})
        return terms if is_safe else None

    @cached_property
    def expanded(self) -> Expr:
        """The sum of the terms, or f if there are none to be had."""
        return self.f if self.terms is None else total(self.terms)

    @cached_property
    def product(self) -> IntegrandTerm:
        """f as one term."""
        return self.terms[0] if self.terms and not self.terms[1:] else self.form.factored(self.f)

    def part(self, g: Expr) -> Goal:
        """The integral of g over the same range. A sum of some of f's terms keeps their form."""
        if g not in self._parts:
            self._parts[g] = part = Goal(g, self.form)
            summands = set(Add.make_args(g))
            shared = tuple(term for term in self.terms or () if term.expr in summands)
            if total(shared) == part.f:
                part.terms = shared
        return self._parts[g]


class Reduction(NamedTuple):
    """A move that holds: the integrals that it leaves, and the value that follows from theirs."""

    goals: tuple[Goal, ...]
    conclude: Callable[[list[Evaluation]], Evaluation | None]


def solved(result: Evaluation) -> Reduction:
    """A move that leaves nothing to find."""
    return Reduction((), lambda _: result)


def restated(reason: str, goal: Goal, *equal: Goal) -> Reduction:
    """A move that shows the integral to be the sum of these."""

    def conclude(values: list[Evaluation]) -> Evaluation:
        right = Add(*(new.form.integral(new.expanded) for new in equal))
        return added(values, Step(reason, goal.integral, right))

    return Reduction(equal, conclude)


def are_constants(form: IntegrationRange, *parts: Basic) -> bool:
    """Whether these are free of x, and finite at each allowed point."""
    return not any(map(form.varies, parts)) and all(
        prover.has_value(part, form.facts) for part in parts
    )


def added(parts: list[Evaluation], *opening: Step, times: Expr = S.One) -> Evaluation:
    """times * the sum of the parts."""
    steps = (*opening, *(step for part in parts for step in part.steps))
    return Evaluation(times * Add(*(part.value for part in parts)), steps, _conditions(parts))


def _conditions(parts: Iterable[Evaluation]) -> tuple[Expr, ...]:
    return tuple(dict.fromkeys(e for part in parts for e in part.nonzero))


def by_cases(cases: list[tuple[Evaluation, Expr]], facts: Assumptions) -> Evaluation:
    """Results under conditions that cover every allowed point; one formula if the first serves."""
    first = cases[0][0]
    nonzero = _conditions(result for result, _ in cases)

    def agrees(result: Evaluation, condition: Expr) -> bool:
        there = facts.assuming(condition).assuming_nonzero(*nonzero)
        difference = result.value - first.value
        finite = not is_infinite(difference) and prover.is_defined(first.value, there)
        return finite and prover.is_zero(difference, there)

    steps = [step for r, c in cases if r.steps for step in (Step(f"If {plain(c)}"), *r.steps)]
    if all(agrees(*case) for case in cases[1:]):
        alone = not any(result.steps for result, _ in cases[1:])
        return Evaluation(first.value, first.steps if alone else tuple(steps), nonzero)
    pieces = [(result.value, condition) for result, condition in cases[:-1]]
    return Evaluation(held.Piecewise(*pieces, (cases[-1][0].value, True)), tuple(steps), nonzero)
