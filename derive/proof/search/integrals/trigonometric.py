"""Integrands with sines and cosines: product-to-sum formulas, and the tangent substitutions."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

import sympy as sp
from sympy import Expr, I, S, pi

from derive.proof.kernel.calculus.certificates import Certificate, Rewrite, Split, Tangent
from derive.proof.kernel.calculus.differentiate import complex_parts
from derive.proof.kernel.calculus.goals import Goal
from derive.proof.kernel.calculus.terms import Form, Term, collect, is_natural, multiply, total
from derive.proof.search.integrals.substitutions import affine, substituted
from derive.proof.search.integrals.tactics import Integrate, Solve, first, then, verified
from numeric.held import cos, log, sin

MAX_QUARTERS = 8


def by_tangent(goal: Goal, integrate: Integrate) -> Certificate | None:
    """For an algebraic function of sin x and cos x, or its logarithm.

    The range is cut into pieces short enough for the substitution to be continuous.
    """
    f, form = goal.expanded, goal.form
    functions = [e for e in sp.ordered(f.atoms(sp.Function)) if form.varies(e)]
    waves = [e for e in functions if not isinstance(e, log)]
    lines = [form.line(w.args[0]) if isinstance(w, sin | cos) else None for w in waves]
    if not lines or None in lines or form.lo.is_infinite or form.hi.is_infinite:
        return None
    if form.varies(f.xreplace({wave: sp.Dummy() for wave in waves})):
        return None
    if not all(line[0] == 0 and line[1] in range(1, 7) for line in filter(None, lines)):
        return substituted(goal, affine(*next(filter(None, lines)), form), integrate)
    if found := first(then(goal, Tangent(k), lambda new: integrate(new, 1)) for k in (1, 2)):
        return found
    quarters = sp.expand((form.hi - form.lo) / (pi / 2))
    if not (quarters.is_Integer and 1 < quarters <= MAX_QUARTERS):
        return None
    step = 2 if quarters > 2 and quarters % 2 == 0 else 1
    points = tuple(form.lo + k * pi / 2 for k in range(step, quarters, step))
    return then(goal, Split(points), partial(by_tangent, integrate=integrate))


def with_single_waves(goal: Goal) -> Goal:
    """The integral with its products of sines and cosines written as sums."""
    if not goal.expanded.has(sin, cos, I):
        return goal
    g = total(linearised(goal.terms or (), goal.form))
    return goal if g == goal.expanded or goal.part(g).terms is None else goal.part(g)


def by_product_to_sum(goal: Goal, solve: Solve) -> Certificate | None:
    """Solve the integral in the form that `with_single_waves` gives."""
    single = with_single_waves(goal)
    found = solve(single)
    if single is goal or found is None:
        return found
    return verified(goal, Rewrite("Use the product-to-sum formulas", single.f), found)


def linearised(terms: Iterable[Term], form: Form) -> list[Term]:
    """The same sum, with exp(i w x) opened and at most one sin(w x) or cos(w x) to a term."""
    return collect(part for term in terms for part in _of_term(term, form))


def _of_term(term: Term, form: Form) -> list[Term]:
    x = form.x
    waves = {
        base: power
        for base, power in term.powers.items()
        if isinstance(base, sin | cos) and is_natural(power) and form.line(base.args[0])
    }
    result = [Term()]
    for wave, power in waves.items():
        for _ in range(power):
            result = _times_wave(result, wave, form)
    rest = term.without(*waves)
    parts = complex_parts(rest.rates[x], form.facts) if x in rest.rates else None
    if parts and parts[1] != 0:
        w = parts[1]
        rest *= Term(S.One, {}, {x: -I * w})
        sines = multiply([Term(I)], _times_wave(result, sin(w * x, evaluate=False), form))
        result = _times_wave(result, cos(w * x, evaluate=False), form) + sines
    return multiply([rest], result)


def _times_wave(terms: list[Term], wave: Expr, form: Form) -> list[Term]:
    products = []
    for term in terms:
        (other,) = term.powers or [cos(0, evaluate=False)]
        a, b = other.args[0], wave.args[0]
        is_sine = isinstance(other, sin), isinstance(wave, sin)
        function = sin if is_sine[0] != is_sine[1] else cos
        signs = (-1 if all(is_sine) else 1), (-1 if is_sine == (False, True) else 1)
        for sign, angle in zip(signs, (a + b, a - b)):
            phase, w = form.line(angle) or (angle.xreplace({form.x: 0}), S.Zero)
            c, s = cos(w * form.x), sin(w * form.x)
            opened = (
                cos(phase) * c - sin(phase) * s
                if function is cos
                else sin(phase) * c + cos(phase) * s
            )
            products += multiply([Term(sign * term.coefficient / 2)], form.terms(opened))
    return collect(products)
