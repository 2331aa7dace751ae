"""Integrands with sines and cosines: the tangent substitutions, and product-to-sum formulas."""

from collections.abc import Iterable

import sympy as sp
from sympy import Expr, I, S, pi, sqrt

from derive.notation import plain
from derive.proof.claims.binders import BINDERS
from derive.proof.kernel.calculus.certificates import ProductToSum, Tangent
from derive.proof.kernel.calculus.goals import Goal, Reduction, restated
from derive.proof.kernel.calculus.neighbourhoods import fresh_symbol
from derive.proof.kernel.calculus.terms import (
    IntegrandTerm,
    IntegrationRange,
    collect,
    is_natural,
    multiply,
    total,
)
from numeric.held import cos, sin, tan


def by_tangent(move: Tangent, goal: Goal) -> Reduction | None:
    """Put x = lo + divisor * atan(u), on a range of length at most divisor * pi/2."""
    f, form, x = goal.expanded, goal.form, goal.form.x
    if move.divisor not in (1, 2) or form.lo.is_infinite or form.hi.is_infinite or f.has(*BINDERS):
        return None
    width = (form.hi - form.lo) / move.divisor
    if width != pi / 2 and not form.facts.is_positive(pi / 2 - width):
        return None
    u = fresh_symbol(form.facts, f, x, form.lo, form.hi)
    if move.divisor == 1:
        values = {sin(x): u / sqrt(1 + u**2), cos(x): 1 / sqrt(1 + u**2)}
    else:
        values = {sin(x): 2 * u / (1 + u**2), cos(x): (1 - u**2) / (1 + u**2)}
    g = sp.expand_trig(f.xreplace({x: x + form.lo})).xreplace(values) * move.divisor / (1 + u**2)
    if form.varies(g):
        return None
    new = IntegrationRange(u, S.Zero, S.Infinity if width == pi / 2 else tan(width), form.facts)
    reason = f"Substitute {u} = tan({plain((x - form.lo) / move.divisor)})"
    return restated(reason, goal, Goal(g, new))


def by_product_to_sum(_: ProductToSum, goal: Goal) -> Reduction | None:
    """The integral with at most one sine or cosine to a term, if it is not so already."""
    if not goal.expanded.has(sin, cos, I):
        return None
    g = total(linearised(goal.terms or (), goal.form))
    if g == goal.expanded:
        return None
    return restated("Use the product-to-sum formulas", goal, Goal(g, goal.form))


def linearised(terms: Iterable[IntegrandTerm], form: IntegrationRange) -> list[IntegrandTerm]:
    """The same sum, with exp(i w x) opened and at most one sin(w x) or cos(w x) to a term."""
    return collect(part for term in terms for part in _of_term(term, form))


def _of_term(term: IntegrandTerm, form: IntegrationRange) -> list[IntegrandTerm]:
    x = form.x
    waves = {
        base: power
        for base, power in term.powers.items()
        if isinstance(base, sin | cos) and is_natural(power) and form.line(base.args[0])
    }
    result = [IntegrandTerm()]
    for wave, power in waves.items():
        for _ in range(power):
            result = _times_wave(result, wave, form)
    rest = term.without(*waves)
    parts = form.facts.complex_parts(rest.rates[x]) if x in rest.rates else None
    if parts and parts[1] != 0:
        w = parts[1]
        rest *= IntegrandTerm(S.One, {}, {x: -I * w})
        sines = multiply([IntegrandTerm(I)], _times_wave(result, sin(w * x, evaluate=False), form))
        result = _times_wave(result, cos(w * x, evaluate=False), form) + sines
    return multiply([rest], result)


def _times_wave(
    terms: list[IntegrandTerm], wave: Expr, form: IntegrationRange
) -> list[IntegrandTerm]:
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
            products += multiply([IntegrandTerm(sign * term.coefficient / 2)], form.terms(opened))
    return collect(products)
