"""The order in which the methods of integration are tried.

Each method gives the value of a convergent integral or nothing. A sum is integrated term by
term only as far as each term converges; what is left stays together.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

import sympy as sp
from sympy import Expr, S

from derive.proof import budget
from derive.proof.claims.binders import BINDERS
from derive.proof.kernel import prover
from derive.proof.kernel.calculus import rules
from derive.proof.kernel.calculus.fundamental import increment
from derive.proof.kernel.calculus.interchange import by_swapping, by_unit_ranges, under_sum
from derive.proof.kernel.calculus.neighbourhoods import constants_defined, evaluate_inside
from derive.proof.kernel.calculus.piecewise import KINKED, resolved, singularities, switches, zeros
from derive.proof.kernel.calculus.span import order
from derive.proof.kernel.calculus.terms import Form, Term, total
from derive.proof.search.integrals.antiderivatives import antiderivative
from derive.proof.search.integrals.fractions import by_partial_fractions
from derive.proof.search.integrals.frullani import cancelling_poles
from derive.proof.search.integrals.matching import look_up
from derive.proof.search.integrals.parts import by_parts
from derive.proof.search.integrals.results import Integrate, added, by_cases
from derive.proof.search.integrals.substitutions import by_substitution
from derive.proof.search.integrals.symmetry import by_period, by_reflection, by_symmetry
from derive.proof.search.integrals.trigonometric import by_tangent
from derive.proof.search.integrals.waves import linearised
from derive.proof.steps import Evaluation, Step
from numeric import held

DEEPEST = 5
MOST_TRIES = 80


@dataclass
class Search:
    """One attempt at one integral, with a bound on the work."""

    tries: int = 0
    depth: int = 0
    failed: dict[tuple, int] = field(default_factory=dict)  # each with the depth it was tried at

    def integrate(self, f: Expr, form: Form, cost: int = 0) -> Evaluation | None:
        """The value of the integral, if it converges."""
        budget.check()
        if self.tries >= MOST_TRIES or self.depth + cost > DEEPEST:
            return None
        self.tries += 1
        self.depth += cost
        try:
            return self._integrate(resolved(f, form), form)
        finally:
            self.depth -= cost

    def _integrate(self, f: Expr, form: Form) -> Evaluation | None:
        if (root := _first_zero(switches(f, form), form)) is not None:
            return self._split(f, root, form)
        if f.has(*BINDERS):
            if (body := evaluate_inside(f, form.x, form.inside)) is None:
                root = _first_zero(prover.evaluate(f, form.inside).nonzero, form)
                return None if root is None else self._split(f, root, form)
            if body.value != f:
                known = form.assuming(*(sp.Ne(e, 0) for e in body.nonzero))
                inner = Evaluation(S.Zero, body.steps, body.nonzero)
                return added([inner, self.integrate(body.value, known)])
            others = f.atoms(held.Integral, held.Derivative, held.Subs, held.Limit)
            if any(map(form.varies, others)):
                return by_swapping(f, form, self.integrate)
            if not prover.exists(f, form.inside):
                return None
        if kinks := [e for e in sp.ordered(f.atoms(*KINKED)) if form.varies(e)]:
            question = kinks[0].args[0].cond if isinstance(kinks[0], held.Piecewise) else form.x
            if not form.varies(question) and question.free_symbols <= f.free_symbols:
                return self._either(question, f, form)
        terms = form.terms(f)
        if not all(constants_defined(g, form.x, form.facts) for g in (f, total(terms))):
            return None
        return self._terms(terms, form)

    def _split(self, f: Expr, point: Expr, form: Form) -> Evaluation | None:
        """The integral in two pieces, in the cases where the point is inside the range."""
        if order(form.lo, point, form.facts) != {1}:
            return self._either(form.lo < point, f, form)
        if order(point, form.hi, form.facts) != {1}:
            return self._either(point < form.hi, f, form)
        pieces = form.between(form.lo, point), form.between(point, form.hi)
        apart = sum(piece.integral(resolved(f, piece)) for piece in pieces)
        step = Step("Split the range", form.integral(f), apart)
        return added((self.integrate(f, piece) for piece in pieces), step)

    def _either(self, condition: Expr, f: Expr, form: Form) -> Evaluation | None:
        cases = []
        for case in (condition, ~condition):
            if (known := form.assuming(case)).facts.is_contradictory():
                continue
            if known.facts is form.facts or (result := self.integrate(f, known)) is None:
                return None
            cases.append((result, case))
        return by_cases(cases, form.facts) if cases else None

    def _terms(self, terms: list[Term], form: Form) -> Evaluation | None:
        found, terms = look_up(terms, form, rules.COMMON)
        if len(terms) > 1:
            together, left = look_up([form.factored(total(terms))], form, rules.COMMON)
            found, terms = found + together, terms if left else []
        if not terms:
            return added(found)
        waves, candidate = linearised(terms, form), None
        for version in [terms, waves] if total(waves) != total(terms) else [terms]:
            candidate = antiderivative(version, form)
            if candidate is not None and (result := increment(candidate, total(version), form)):
                return added([*found, result])
        with budget.collecting_notes():  # what these rules lack would seldom help the reader
            special, left = look_up(waves, form, rules.SPECIAL)
        left = left if special else terms
        rest = [self._transform(left, form, is_elementary=candidate is not None)] if left else []
        return added([*found, *special, *rest])

    def _transform(self, terms: list[Term], form: Form, is_elementary: bool) -> Evaluation | None:
        key = (total(terms).xreplace({form.x: _X}), form.lo, form.hi, form.facts)
        if self.failed.get(key, DEEPEST + 1) <= self.depth:
            return None
        self.failed[key] = self.depth  # which also stops a search that comes back to where it was
        methods = (
            *(by_unit_ranges, under_sum, by_period, by_symmetry, by_reflection),
            *(cancelling_poles, by_substitution, by_tangent),
            *(self._at_singularity, self._one_by_one, by_partial_fractions, by_parts),
        )
        # If an antiderivative was found and failed, the trouble is with the range.
        for method in [self._at_singularity] if is_elementary else methods:
            if result := method(terms, form, self.integrate):
                del self.failed[key]
                return result
        return None

    def _at_singularity(self, terms: list[Term], form: Form, _: Integrate) -> Evaluation | None:
        even = [form.x] if any(t.shape.has(form.x**2) for t in terms) else []
        root = _first_zero([*singularities(total(terms), form), *even], form)
        return None if root is None else self._split(total(terms), root, form)

    def _one_by_one(self, terms: list[Term], form: Form, _: Integrate) -> Evaluation | None:
        return added(self.integrate(term.expr, form) for term in terms) if terms[1:] else None


_X = sp.Dummy("x")


def _first_zero(expressions: Iterable[Expr], form: Form) -> Expr | None:
    """A zero of one of the expressions that may be inside the range."""
    for root in (root for u in expressions for root in zeros(u, form)):
        if 1 in order(form.lo, root, form.facts) & order(root, form.hi, form.facts):
            return root
    return None
