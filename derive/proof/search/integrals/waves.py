"""Products of sines and cosines, written as sums of single ones."""

from __future__ import annotations

from sympy import Expr, I, S

from derive.proof.kernel.calculus.differentiate import complex_parts
from derive.proof.kernel.calculus.terms import Form, Term, collect, is_natural, multiply
from numeric.held import cos, sin


def linearised(terms: list[Term], form: Form) -> list[Term]:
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
