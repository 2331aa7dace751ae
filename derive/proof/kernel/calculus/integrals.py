"""Definite integrals: improper Riemann integrals, taken one variable at a time."""

from functools import partial

import sympy as sp
from sympy import Expr, S

from derive.proof.algebra.rational import factor_list
from derive.proof.claims.binders import peel
from derive.proof.kernel import prover
from derive.proof.kernel.calculus.certificates import Certificate
from derive.proof.kernel.calculus.checker import check
from derive.proof.kernel.calculus.convergence import tails
from derive.proof.kernel.calculus.goals import Goal, by_cases
from derive.proof.kernel.calculus.intervals import signs_of_gap
from derive.proof.kernel.calculus.neighbourhoods import (
    apart_from_edges,
    are_extended_reals,
    constants_defined,
    evaluate_inside,
    is_infinite,
    renamed,
)
from derive.proof.kernel.calculus.recurrences import reduce_special
from derive.proof.kernel.calculus.terms import IntegrationRange
from derive.proof.kernel.domain import is_defined_but_for_poles
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.normal import simplify
from derive.proof.kernel.suggestions import INTEGRALS
from derive.proof.steps import Evaluation, Step
from numeric import held

RELATIONS = {1: sp.Lt, 0: sp.Eq, -1: sp.Gt}


@INTEGRALS.question
def find_certificate(goal: Goal) -> Certificate | None:
    """A way to do the integral, which is still to be checked."""
    return None


def evaluate_integral(binder: held.Integral, facts: Assumptions) -> Evaluation | None:
    """The value of a definite integral that converges, or that diverges to oo or -oo."""
    body, limits = peel(binder)
    if len(limits) < 3 or not are_extended_reals(facts, *limits[1:]):
        return None
    x, lo, hi = limits
    f, x = renamed(body, x, facts, lo, hi)
    result = apart_from_edges(partial(_oriented, f, x, lo, hi), binder, facts)
    if result is not None and (hidden := _constant_divisors(f, x, facts)):
        result = Evaluation(result.value, result.steps, (*result.nonzero, *hidden))
    if result is None or is_infinite(result.value):
        return result if result and result.value.is_infinite else None
    known = facts.assuming_nonzero(*result.nonzero)
    if not prover.is_defined(value := result.value, known):
        return None
    if value.has(held.besselk, held.besseli):
        value = reduce_special(value, known)
    return Evaluation(simplify(value, known), result.steps, result.nonzero)


def _constant_divisors(f: Expr, x: Expr, facts: Assumptions) -> list[Expr]:
    """The factors of denominators that are free of x and may be 0: the k of k/(k + k x)."""
    bases = {power.base for power in f.atoms(sp.Pow) if power.exp.is_negative and power.base.is_Add}
    mixed = (base for base in sp.ordered(bases) if base.free_symbols > {x})
    factors = (factor for base in mixed for factor, power in factor_list(base)[1] if power > 0)
    outside = f.free_symbols - {x}
    return [c for c in factors if c.free_symbols <= outside and not facts.is_nonzero(c)]


def _oriented(f: Expr, x: Expr, lo: Expr, hi: Expr, facts: Assumptions) -> Evaluation | None:
    """The integral, whichever way its limits may be ordered."""
    signs = signs_of_gap(lo, hi, facts)
    if 1j in signs or not signs:
        return None
    cases = []
    for sign in (sign for sign in (1, -1, 0) if sign in signs):
        condition = RELATIONS[sign](lo, hi) if len(signs) > 1 else S.true
        form = IntegrationRange(x, *((hi, lo) if sign < 0 else (lo, hi)), facts.assuming(condition))
        if sign:
            result = _finite_or_not(sign * f, form)
        else:  # where the limits may also differ, those cases examine the integrand
            is_defined = constants_defined(f, x, form.facts) and (
                len(signs) > 1 or _has_value_near(f, form)
            )
            result = Evaluation(S.Zero) if is_defined else None
        if result is None:
            return None
        cases.append((result, condition))
    return by_cases(cases, facts)


def _has_value_near(f: Expr, point: IntegrationRange) -> bool:
    """Whether f has a value on a range of zero width or, as 1/x has at 0, on one side of it."""
    x, a, facts = point.x, point.lo, point.facts
    if is_infinite(a):
        return prover.has_value(f, facts.assuming(x > 1 if a == S.Infinity else x < -1))
    sides = (IntegrationRange(x, *ends, facts).inside for ends in ((a, a + 1), (a - 1, a)))
    return any(prover.has_value(f, where) for where in (facts.assuming(sp.Eq(x, a)), *sides))


def _finite_or_not(f: Expr, form: IntegrationRange) -> Evaluation | None:
    if not is_defined_but_for_poles(f, form.inside):  # a part with no value might cancel
        return None
    goal = Goal(f, form)
    if result := check(find_certificate(goal), goal):
        return result
    body = evaluate_inside(f, form.x, form.inside)
    if body is None or (ends := tails(body.value, form) - {0}) not in ({1}, {-1}):
        return None
    value = ends.pop() * S.Infinity
    step = Step("Compare the integrand with its leading term", form.integral(f), value)
    return Evaluation(value, (*body.steps, step), body.nonzero)
