"""The order in which the methods of integration are tried.

Each method gives the value of a convergent integral or nothing. A sum is integrated term by
term only as far as each term converges; what is left stays together.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial

import sympy as sp
from sympy import Add, Expr, S, pi

from derive.notation import plain
from derive.proof import budget, kernel
from derive.proof.assumptions import Assumptions
from derive.proof.binders import BINDERS, peel
from derive.proof.calculus import rules
from derive.proof.calculus.antiderivatives import antiderivative, choose_parts
from derive.proof.calculus.divergence import tails
from derive.proof.calculus.frullani import cancelling_poles
from derive.proof.calculus.fundamental import increment
from derive.proof.calculus.kinks import resolved, singularities, switches, zeros
from derive.proof.calculus.neighbourhoods import (
    constants_defined,
    evaluate_inside,
    is_infinite,
    renamed,
    unless_zero,
)
from derive.proof.calculus.span import order
from derive.proof.calculus.special import reduce_special
from derive.proof.calculus.substitutions import affine, change_variable, suggestions, tangent
from derive.proof.calculus.table import look_up
from derive.proof.calculus.terms import Form, Term, total
from derive.proof.calculus.waves import linearised
from derive.proof.normal import simplify
from derive.proof.rule import Rule
from derive.proof.steps import Evaluation, Step

DEEPEST = 5  # changes of variable, one inside another
MOST_TRIES = 150
RELATIONS = {1: sp.Gt, 0: sp.Eq, -1: sp.Lt}


def evaluate_integral(binder: sp.Integral, facts: Assumptions) -> Evaluation | None:
    """The value of a definite integral that converges, or that diverges to oo or -oo."""
    body, limits = peel(binder)
    if len(limits) < 3:
        return None
    x, lo, hi = limits
    f, x = renamed(body, x, facts, lo, hi)
    result = unless_zero(partial(_oriented, f, x, lo, hi), binder, facts)
    if result is None or is_infinite(result.value):
        return result if result and result.value.is_infinite else None
    assumed = facts.assuming(*(sp.Ne(e, 0) for e in result.nonzero)) if result.nonzero else facts
    if not kernel.is_defined(result.value, assumed):
        return None
    value = result.value
    if value.has(sp.besselk, sp.besseli):
        value = reduce_special(value, assumed)
    return Evaluation(simplify(value, assumed), result.steps, result.nonzero)


def _oriented(f: Expr, x: Expr, lo: Expr, hi: Expr, facts: Assumptions) -> Evaluation | None:
    """The integral, whichever way its limits may be ordered."""
    signs = order(lo, hi, facts)
    if 1j in signs or not signs:
        return None
    cases = []
    for sign in sorted(signs, key=lambda s: (s == 0, -s)):
        condition = RELATIONS[sign](hi, lo) if len(signs) > 1 else S.true
        known = facts.assuming(condition) if len(signs) > 1 else facts
        form = Form(x, *(lo, hi)[:: sign or 1], known)
        result = Search().whole(sign * f, form) if sign else Evaluation(S.Zero)
        if result is None:
            return None
        cases.append((result, condition))
    return _by_cases(cases, facts)


def _by_cases(cases: list[tuple[Evaluation, Expr]], facts: Assumptions) -> Evaluation:
    """Results under conditions that cover every allowed point; one formula if the first serves."""
    first = cases[0][0]
    nonzero = tuple(e for result, _ in cases for e in result.nonzero)

    def agrees(result: Evaluation, condition: Expr) -> bool:
        there = facts.assuming(condition, *(sp.Ne(e, 0) for e in nonzero))
        difference = result.value - first.value
        finite = not is_infinite(difference) and kernel.is_defined(first.value, there)
        return finite and kernel.is_zero(difference, there)

    if all(agrees(*case) for case in cases[1:]):
        return Evaluation(first.value, first.steps, nonzero)
    steps = [step for r, c in cases if r.steps for step in (Step(f"if {plain(c)}"), *r.steps)]
    pieces = [(result.value, condition) for result, condition in cases[:-1]]
    return Evaluation(sp.Piecewise(*pieces, (cases[-1][0].value, True)), tuple(steps), nonzero)


def _sum(
    parts: Iterable[Evaluation | None], *opening: Step, times: Expr = S.One
) -> Evaluation | None:
    """times * the sum of the parts, if there is a value for each."""
    found = []
    for part in parts:
        if part is None:
            return None
        found.append(part)
    steps = (*opening, *(step for part in found for step in part.steps))
    nonzero = tuple(dict.fromkeys(e for part in found for e in part.nonzero))
    return Evaluation(times * Add(*(part.value for part in found)), steps, nonzero)


@dataclass
class Search:
    """One attempt at one integral, with a bound on the work."""

    tries: int = 0
    failed: set[tuple] = field(default_factory=set)

    def whole(self, f: Expr, form: Form) -> Evaluation | None:
        """The value of the integral, finite or not."""
        if (result := self.integrate(f, form, 0)) is not None:
            return None if is_infinite(result.value) else result
        body = evaluate_inside(f, form.x, form.inside)
        if body is None or (ends := tails(body.value, form) - {0}) not in ({1}, {-1}):
            return None
        value = ends.pop() * S.Infinity
        step = Step("compare the integrand with its leading term", form.integral(f), value)
        return Evaluation(value, (*body.steps, step), body.nonzero)

    def integrate(self, f: Expr, form: Form, depth: int) -> Evaluation | None:
        """The value of the integral, if it converges."""
        budget.check()
        self.tries += 1
        if self.tries > MOST_TRIES or depth > DEEPEST:
            return None
        f = resolved(f, form)
        if (split := self._split(f, switches(f, form), form, depth)) is not False:
            return split
        if f.has(*BINDERS):
            if (body := evaluate_inside(f, form.x, form.inside)) is None:
                exceptions = kernel.evaluate(f, form.inside).nonzero
                return self._split(f, exceptions, form, depth) or None
            if body.value != f:
                inner = Evaluation(S.Zero, body.steps, body.nonzero)
                known = form.assuming(*(sp.Ne(e, 0) for e in body.nonzero))
                return _sum([inner, self.integrate(body.value, known, depth)])
            if not kernel.exists(f, form.inside) or any(
                map(form.varies, f.atoms(sp.Integral, sp.Derivative))
            ):
                return None
        if isinstance(f, sp.Piecewise) and not form.varies(f.args[0].cond):
            return self._either(f.args[0].cond, f, form, depth)
        terms = form.terms(f)
        if not all(constants_defined(g, form.x, form.facts) for g in (f, total(terms))):
            return None
        return self._terms(terms, form, depth)

    def _split(
        self, f: Expr, changes: Iterable[Expr], form: Form, depth: int
    ) -> Evaluation | None | bool:
        """The integral, cut at a zero of one of the expressions; False if none is inside."""
        for root in (root for u in changes for root in zeros(u, form)):
            above, below = order(form.lo, root, form.facts), order(root, form.hi, form.facts)
            if above == below == {1}:
                return self._pieces(f, [root], form, depth)
            if 1 in above and 1 in below:
                return self._either(
                    form.lo < root if above != {1} else root < form.hi, f, form, depth
                )
        return False

    def _either(self, condition: Expr, f: Expr, form: Form, depth: int) -> Evaluation | None:
        cases = []
        for case in (condition, ~condition):
            known = form.assuming(case)
            if known.facts.is_contradictory():
                continue
            if (result := self.integrate(f, known, depth + 1)) is None:
                return None
            cases.append((result, case))
        return _by_cases(cases, form.facts) if cases else None

    def _pieces(self, f: Expr, cuts: list[Expr], form: Form, depth: int) -> Evaluation | None:
        ends = [form.lo, *cuts, form.hi]
        pieces = [form.between(lo, hi) for lo, hi in zip(ends, ends[1:])]
        apart = Add(*(piece.integral(resolved(f, piece)) for piece in pieces))
        step = Step("split the range", form.integral(f), apart)
        return _sum((self.integrate(f, piece, depth) for piece in pieces), step)

    def _terms(self, terms: list[Term], form: Form, depth: int) -> Evaluation | None:
        found: list[Evaluation | None] = []

        def consult(table: tuple[Rule, ...], terms: list[Term]) -> list[Term]:
            results = [look_up(term, form, table) for term in terms]
            found.extend(filter(None, results))
            return [term for term, result in zip(terms, results) if result is None]

        terms = consult(rules.COMMON, terms)
        if len(terms) > 1 and (result := look_up(form.factored(total(terms)), form, rules.COMMON)):
            return _sum([*found, result])
        waves = linearised(terms, form)
        for version in [terms, waves] if total(waves) != total(terms) else [terms]:
            if not version:
                return _sum(found)
            if result := self._antiderivative(version, form):
                return _sum([*found, result])
        kept = len(found)
        left = consult(rules.SPECIAL, waves)
        if len(found) == kept:
            left = terms
        return _sum([*found, self._transform(left, form, depth)] if left else found)

    def _antiderivative(self, terms: list[Term], form: Form) -> Evaluation | None:
        candidate = antiderivative(terms, form)
        return None if candidate is None else increment(candidate, total(terms), form)

    def _transform(self, terms: list[Term], form: Form, depth: int) -> Evaluation | None:
        key = (total(terms).xreplace({form.x: rules.x}), form.lo, form.hi, form.facts)
        if key in self.failed:
            return None
        self.failed.add(key)  # also stops a search that comes back to where it was
        methods: list[Callable[[list[Term], Form, int], Evaluation | None]] = [
            self._under_sum,
            self._periodic,
            self._symmetric,
            self._substitute,
            self._trigonometric,
            self._singular,
            self._cancelling,
            self._each,
            self._parts,
        ]
        for method in methods:
            if result := method(terms, form, depth):
                self.failed.remove(key)
                return result
        return None

    def _under_sum(self, terms: list[Term], form: Form, depth: int) -> Evaluation | None:
        """Integrate a finite sum term by term."""
        sums = [b for b, p in terms[0].powers.items() if isinstance(b, sp.Sum) and p == 1]
        if len(terms) > 1 or not sums:
            return None
        body, (k, lo, hi) = peel(sums[0])
        rest = terms[0].without(sums[0]).expr
        if is_infinite(lo + hi) or form.varies(sp.Tuple(lo, hi)):
            return None
        body, k = renamed(body, k, form.facts, rest, form.lo, form.hi)
        each = Form(form.x, form.lo, form.hi, form.facts.inside(sp.Sum(k, (k, lo, hi))))
        if (result := self.integrate(rest * body, each, depth + 1)) is None or result.nonzero:
            return None
        value = sp.Sum(simplify(result.value, each.facts), (k, lo, hi))
        step = Step("integrate term by term", form.integral(terms[0].expr), value)
        return Evaluation(value, (*result.steps, step))

    def _changed(
        self, reason: str, f: Expr, form: Form, new: tuple[Expr, Form] | None, depth: int
    ) -> Evaluation | None:
        if new is None:
            return None
        g, other = new
        if (result := self.integrate(g, other, depth + 1)) is None:
            return None
        shown = other.integral(other.factored(g).expr)
        return _sum([result], Step(reason.replace("{u}", other.x.name), form.integral(f), shown))

    def _substitute(self, terms: list[Term], form: Form, depth: int) -> Evaluation | None:
        f = total(terms)
        for change in suggestions(terms, form) if depth < DEEPEST else ():
            reason = "substitute {u} = " + plain(change.new)
            if result := self._changed(reason, f, form, change_variable(f, change, form), depth):
                return result
        return None

    def _symmetric(self, terms: list[Term], form: Form, depth: int) -> Evaluation | None:
        """Fold a range about 0, when every term is even or odd."""
        if form.lo != -form.hi:
            return None
        half, even, odd = form.between(S.Zero, form.hi), [], []
        for term in linearised(terms, form):
            mirrored = term.expr.xreplace({form.x: -form.x})
            if not half.terms(term.expr - mirrored):
                even.append(term)
            elif not half.terms(term.expr + mirrored):
                odd.append(term)
            else:
                return None
        if not all(
            tails(t.shape, half) == {0} or self.integrate(t.shape, half, depth) for t in odd
        ):
            return None
        folded = 2 * half.integral(total(even)) if even else S.Zero
        step = Step("use the symmetry about 0", form.integral(total(terms)), folded)
        return _sum([self.integrate(total(even), half, depth)], step, times=S(2))

    def _periodic(self, terms: list[Term], form: Form, depth: int) -> Evaluation | None:
        """Move a whole period to (-pi, pi), centred on the phase of a wave."""
        f, x = total(terms), form.x
        if sp.expand(form.hi - form.lo) != 2 * pi or f.xreplace({x: x + 2 * pi}) != f:
            return None
        lines = (form.line(w.args[0]) for w in sp.ordered(f.atoms(sp.sin, sp.cos)))
        shift = next((line[0] / line[1] for line in lines if line and line[0] != 0), S.Zero)
        if (shift == 0 and form.hi == pi) or not form.facts.is_real(shift):
            return None
        new = f.xreplace({x: x - shift}), form.between(-pi, pi)
        return self._changed("integrate over another whole period", f, form, new, depth)

    def _trigonometric(self, terms: list[Term], form: Form, depth: int) -> Evaluation | None:
        """Make a function of sin x and cos x algebraic, piece by piece."""
        f = total(terms)
        if (
            any(t.rates for t in terms)
            or not f.has(sp.sin, sp.cos)
            or form.lo.is_infinite
            or form.hi.is_infinite
        ):
            return None
        if form.varies(
            sp.expand_trig(f).xreplace({g(form.x): sp.Dummy() for g in (sp.sin, sp.cos)})
        ):
            lines = (form.line(w.args[0]) for w in sp.ordered(f.atoms(sp.sin, sp.cos)))
            line = next(filter(None, lines), None)
            new = (
                change_variable(f, affine(*line, form), form)
                if line not in (None, (0, 1))
                else None
            )
            return self._changed("take the angle as the variable", f, form, new, depth)
        for half in (False, True):
            reason = f"substitute {{u}} = tan({plain((form.x - form.lo) / (1 + half))})"
            if result := self._changed(reason, f, form, tangent(f, form, half), depth):
                return result
        quarters = sp.expand((form.hi - form.lo) / (pi / 2))
        if quarters.is_Integer and 1 < quarters <= 8:
            return self._pieces(f, [form.lo + k * pi / 2 for k in range(1, quarters)], form, depth)
        return None

    def _singular(self, terms: list[Term], form: Form, depth: int) -> Evaluation | None:
        f = total(terms)
        result = self._split(f, singularities(f, form), form, depth + 1)
        return result if isinstance(result, Evaluation) else None

    def _cancelling(self, terms: list[Term], form: Form, depth: int) -> Evaluation | None:
        return cancelling_poles(linearised(terms, form), form)

    def _each(self, terms: list[Term], form: Form, depth: int) -> Evaluation | None:
        if len(terms) < 2:
            return None
        return _sum(self._terms([term], form, depth) for term in terms)

    def _parts(self, terms: list[Term], form: Form, depth: int) -> Evaluation | None:
        if len(terms) > 1 or (parts := choose_parts(terms[0], form)) is None:
            return None
        u, v = parts
        if (slope := form.derivative(u)) is None:
            return None
        f = terms[0].expr
        for constant in dict.fromkeys((S.Zero, *form.ends(v))):
            if constant is None or is_infinite(constant):
                continue
            rest = (v - constant) * slope
            boundary = increment(u * (v - constant), f + rest, form)
            if boundary and (remaining := self.integrate(-rest, form, depth + 2)):
                step = Step(
                    "integrate by parts", form.integral(f), boundary.value - form.integral(rest)
                )
                return _sum([Evaluation(boundary.value, (), boundary.nonzero), remaining], step)
        return None
