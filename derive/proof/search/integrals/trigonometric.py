"""Algebraic functions of sin x and cos x, and their logarithms, by a tangent substitution."""

from __future__ import annotations

import sympy as sp
from sympy import Expr, S, pi, sqrt

from derive.notation import plain
from derive.proof.kernel.calculus.neighbourhoods import fresh_symbol
from derive.proof.kernel.calculus.terms import Form, Term, total
from derive.proof.search.integrals.results import Integrate, added, restated
from derive.proof.search.integrals.substitutions import affine, substituted
from derive.proof.steps import Evaluation, Step
from numeric import held
from numeric.held import cos, sin

MOST_QUARTERS = 8


def by_tangent(terms: list[Term], form: Form, integrate: Integrate) -> Evaluation | None:
    """Cut the range into pieces short enough for the substitution to be continuous."""
    f = total(terms)
    functions = [e for e in sp.ordered(f.atoms(sp.Function)) if form.varies(e)]
    waves = [e for e in functions if not isinstance(e, held.log)]
    lines = [form.line(w.args[0]) if isinstance(w, sin | cos) else None for w in waves]
    if not lines or None in lines or form.lo.is_infinite or form.hi.is_infinite:
        return None
    if form.varies(f.xreplace({wave: sp.Dummy() for wave in waves})):
        return None
    if not all(line[0] == 0 and line[1] in range(1, 7) for line in filter(None, lines)):
        return substituted(f, affine(*next(filter(None, lines)), form), form, integrate)
    quarters = sp.expand((form.hi - form.lo) / (pi / 2))
    for turn in (1, 2):
        if new := _tangent(f, form, turn):
            reason = f"Substitute {new[1].x} = tan({plain((form.x - form.lo) / turn)})"
            if result := restated(reason, f, form, *new, integrate(*new, 1)):
                return result
    if not (quarters.is_Integer and 1 < quarters <= MOST_QUARTERS):
        return None
    step = 2 if quarters > 2 and quarters % 2 == 0 else 1
    ends = [form.lo + k * pi / 2 for k in range(0, quarters + 1, step)]
    pieces = [form.between(lo, hi) for lo, hi in zip(ends, ends[1:])]
    split = Step("Split the range", form.integral(f), sum(piece.integral(f) for piece in pieces))
    return added((by_tangent(terms, piece, integrate) for piece in pieces), split)


def _tangent(f: Expr, form: Form, turn: int) -> tuple[Expr, Form] | None:
    """Put x = lo + turn * atan(u), on a range of length at most turn * pi/2."""
    width = (form.hi - form.lo) / turn
    if not form.facts.is_nonnegative(pi / 2 - width):
        return None
    x, u = form.x, fresh_symbol(form.facts, f, form.x, form.lo, form.hi)
    if turn == 1:
        values = {sin(x): u / sqrt(1 + u**2), cos(x): 1 / sqrt(1 + u**2)}
    else:
        values = {sin(x): 2 * u / (1 + u**2), cos(x): (1 - u**2) / (1 + u**2)}
    g = sp.expand_trig(f.xreplace({x: x + form.lo})).xreplace(values) * turn / (1 + u**2)
    if form.varies(g) or not (width == pi / 2 or form.facts.is_positive(pi / 2 - width)):
        return None
    return g, Form(u, S.Zero, S.Infinity if width == pi / 2 else held.tan(width), form.facts)
