"""The order in which the methods of integration are tried. Each gives a certificate or nothing.

A sum is integrated term by term only as far as each term converges; what is left stays together.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

import sympy as sp
from sympy import Expr, S

from derive.proof import budget
from derive.proof.claims.binders import BINDERS
from derive.proof.kernel import prover
from derive.proof.kernel.calculus import certificates as moves
from derive.proof.kernel.calculus import rules
from derive.proof.kernel.calculus.certificates import Certificate, Move
from derive.proof.kernel.calculus.goals import Goal
from derive.proof.kernel.calculus.integrals import find_certificate
from derive.proof.kernel.calculus.intervals import signs_of_gap
from derive.proof.kernel.calculus.piecewise import KINKED, singularities, switches
from derive.proof.kernel.calculus.table import special_rules
from derive.proof.kernel.calculus.terms import IntegrationRange, total
from derive.proof.kernel.rule import Rule
from derive.proof.search.integrals.antiderivatives import by_antiderivative, by_parts
from derive.proof.search.integrals.fractions import by_partial_fractions
from derive.proof.search.integrals.frullani import cancelling_poles
from derive.proof.search.integrals.matching import look_up
from derive.proof.search.integrals.substitutions import by_substitution
from derive.proof.search.integrals.symmetry import by_period, by_reflection, by_symmetry
from derive.proof.search.integrals.tactics import Integrate, Solve, first, then, verified
from derive.proof.search.integrals.trigonometric import (
    by_product_to_sum,
    by_tangent,
    with_single_waves,
)
from derive.proof.search.integrals.zeros import zeros
from numeric import held

MAX_DEPTH = 5
MAX_TRIES = 80
_X = sp.Dummy("x")


@find_certificate.answer
def search(goal: Goal) -> Certificate | None:
    """A certificate for the value of a convergent integral."""
    return IntegralSearch().integrate(goal)


@dataclass
class IntegralSearch:
    """One attempt at one integral, with a bound on the work."""

    tries: int = 0
    depth: int = 0
    failed: dict[tuple, int] = field(default_factory=dict)  # each with the depth it was tried at

    def integrate(self, goal: Goal, cost: int = 0) -> Certificate | None:
        """A certificate, if one is found within the remaining depth."""
        budget.check()
        if self.tries >= MAX_TRIES or self.depth + cost > MAX_DEPTH:
            return None
        self.tries += 1
        self.depth += cost
        try:
            return self._integrate(goal)
        finally:
            self.depth -= cost

    def _after(self, move: Move, goal: Goal, cost: int = 0) -> Certificate | None:
        return then(goal, move, lambda left: self.integrate(left, cost))

    def _integrate(self, goal: Goal) -> Certificate | None:
        f, form = goal.f, goal.form
        if (root := _first_zero(switches(f, form), form)) is not None:
            return self._split(goal, root)
        if f.has(*BINDERS):
            if goal.inner is None:
                root = _first_zero(prover.evaluate(f, form.inside).nonzero, form)
                return None if root is None else self._split(goal, root)
            if goal.inner.value != f:
                return self._after(moves.Inner(), goal)
            if goal.is_nested:
                return self._after(moves.Swap(), goal, 3) or self._by_ratio(goal)
        if kinks := [e for e in sp.ordered(f.atoms(*KINKED)) if form.varies(e)]:
            question = kinks[0].args[0].cond if isinstance(kinks[0], held.Piecewise) else form.x
            if not form.varies(question) and question.free_symbols <= f.free_symbols:
                return self._either(goal, question)
            if (condition := _undecided_sign(switches(f, form), form)) is not None:
                return self._either(goal, condition)
        if goal.terms is None:
            return None
        return _from_table(goal, rules.COMMON, self._as_a_whole)

    def _by_ratio(self, goal: Goal) -> Certificate | None:
        """A double integral in x and y/|x|, as for a ratio or a radius."""
        form = goal.form
        if sign := form.sign(form.x):
            return self._after(moves.Swap(sign * form.x), goal, 3)
        return then(goal, moves.Split((S.Zero,)), self._by_ratio)

    def _split(self, goal: Goal, point: Expr) -> Certificate | None:
        """The integral in two pieces, in the cases where the point is inside the range."""
        form = goal.form
        if signs_of_gap(form.lo, point, form.facts) != {1}:
            return self._either(goal, form.lo < point)
        if signs_of_gap(point, form.hi, form.facts) != {1}:
            return self._either(goal, point < form.hi)
        return self._after(moves.Split((point,)), goal)

    def _either(self, goal: Goal, condition: Expr) -> Certificate | None:
        def if_narrower(case: Goal) -> Certificate | None:
            return None if case.form.facts is goal.form.facts else self.integrate(case)

        return then(goal, moves.Cases(condition), if_narrower)

    def _as_a_whole(self, goal: Goal) -> Certificate | None:
        """The terms that are not among the common rules, taken together."""
        may_factor = len(goal.terms or ()) > 1 and not goal.f.has(held.sin, held.cos)
        if may_factor and (found := look_up(goal, rules.COMMON)):
            return found
        found, is_elementary = by_antiderivative(goal)
        single = goal if found else with_single_waves(goal)
        if single is not goal:
            found, is_elementary = by_antiderivative(single)
            found = by_product_to_sum(goal, lambda _: found)
        if found:
            return found

        def transform(left: Goal) -> Certificate | None:
            return self._transform(left, is_elementary)

        with budget.collecting_notes():  # what these rules lack would seldom help the reader
            is_special = any(
                look_up(single.part(t.expr), special_rules()) for t in single.terms or ()
            )
        if not is_special and single.terms:
            return transform(goal)
        return by_product_to_sum(goal, lambda g: _from_table(g, special_rules(), transform))

    def _transform(self, goal: Goal, is_elementary: bool) -> Certificate | None:
        form = goal.form
        key = (goal.expanded.xreplace({form.x: _X}), form.lo, form.hi, form.facts)
        if self.failed.get(key, MAX_DEPTH + 1) <= self.depth:
            return None
        self.failed[key] = self.depth  # which also stops a search that comes back to where it was
        methods = (
            *(self._as_a_sum, by_period, by_symmetry, by_reflection),
            *(self._by_stein, cancelling_poles, by_substitution, by_tangent),
            *(self._at_singularity, self._one_by_one, by_partial_fractions, by_parts),
        )
        # If an antiderivative was found and failed, the trouble is with the range.
        for method in [self._at_singularity] if is_elementary else methods:
            if found := method(goal, self.integrate):
                del self.failed[key]
                return found
        return None

    def _as_a_sum(self, goal: Goal, _: Integrate) -> Certificate | None:
        return first(self._after(move, goal, 1) for move in (moves.UnitRanges(), moves.UnderSum()))

    def _by_stein(self, goal: Goal, integrate: Integrate) -> Certificate | None:
        """Gaussian averages with a power of erf: each term converges, and parts lower the power."""
        terms, x = goal.terms or (), goal.form.x
        powers = (p for t in terms for b, p in t.powers.items() if isinstance(b, held.erf))
        if not all(x**2 in t.rates for t in terms) or not any(
            p.is_Integer and p > 1 for p in powers
        ):
            return None
        if terms[1:]:
            return self._one_by_one(goal, integrate)
        if x not in terms[0].powers:
            return None
        arguments = (b.args[0] for b in terms[0].powers if isinstance(b, held.erf))
        for slope in (line[1] for u in arguments if (line := goal.form.line(u))):
            if goal.form.facts.sign(slope) is None:  # the limits of erf depend on it
                is_nonzero = goal.form.facts.is_nonzero(slope)
                return self._either(goal, slope > 0 if is_nonzero else sp.Ne(slope, 0))
        return by_parts(goal, integrate)

    def _at_singularity(self, goal: Goal, _: Integrate) -> Certificate | None:
        x = goal.form.x
        even = [x] if any(term.shape.has(x**2) for term in goal.terms or ()) else []
        poles = singularities(goal.expanded, goal.form)
        # One that moves with the index of an inner sum is no point of the range.
        fixed = [u for u in poles if u.free_symbols <= goal.expanded.free_symbols]
        root = _first_zero([*fixed, *even], goal.form)
        return None if root is None else self._split(goal, root)

    def _one_by_one(self, goal: Goal, _: Integrate) -> Certificate | None:
        summands = tuple(term.expr for term in goal.terms or ())
        return self._after(moves.Linear(summands), goal) if summands[1:] else None


def _from_table(goal: Goal, table: tuple[Rule, ...], otherwise: Solve) -> Certificate | None:
    """Look each term up, and solve the sum of those that are not found in another way."""
    terms = goal.terms or ()
    parts = {t.expr: found for t in terms if (found := look_up(goal.part(t.expr), table))}
    if left := [term for term in terms if term.expr not in parts]:
        rest = goal.part(total(left))
        if not rest.terms or (found := otherwise(rest)) is None:
            return None
        parts[total(left)] = found
    if [*parts] == [goal.f]:
        return parts[goal.f]
    return verified(goal, moves.Linear(tuple(parts)), *parts.values())


def _undecided_sign(expressions: Iterable[Expr], form: IntegrationRange) -> Expr | None:
    """A question about the sign of a constant factor, such as z > 0 for Abs(z*x)."""
    for constant in (form.factored(u).coefficient for u in expressions if form.varies(u)):
        signs = form.facts.signs(constant)
        if 1j not in signs and len(signs) > 1:
            return constant > 0 if 1 in signs else constant < 0
    return None


def _first_zero(expressions: Iterable[Expr], form: IntegrationRange) -> Expr | None:
    """A zero of one of the expressions that may be inside the range."""
    for root in (root for u in expressions for root in zeros(u, form)):
        if 1 in signs_of_gap(form.lo, root, form.facts) & signs_of_gap(root, form.hi, form.facts):
            return root
    return None
