"""Piecewise functions: their breakpoints, and the formula that holds between two.

Breakpoints are only suggestions, since a range may be split anywhere inside it.
"""

from collections.abc import Iterable, Iterator
from itertools import combinations
from math import ceil, floor

import sympy as sp
from sympy import Expr, S

from derive.proof.claims.binders import BINDERS
from derive.proof.functions import breakpoints
from derive.proof.kernel import prover
from derive.proof.kernel.calculus.intervals import signs_of_gap
from derive.proof.kernel.calculus.terms import IntegrationRange, is_natural
from derive.proof.kernel.suggestions import INTEGRALS
from numeric import held

KINKED = (
    held.Abs,
    held.sign,
    held.Heaviside,
    held.Min,
    held.Max,
    held.Piecewise,
    held.floor,
    held.ceiling,
)
MAX_CUTS = 24


def resolved(f: Expr, form: IntegrationRange) -> Expr:
    """f with each function of cases replaced by the case that holds throughout the range."""
    if isinstance(f, BINDERS) or not f.has(*KINKED) or not form.varies(f):
        return f
    if isinstance(f, held.Piecewise):
        return _resolved_piecewise(f, form)
    f = f.func(*(resolved(arg, form) for arg in f.args))
    if isinstance(f, held.Abs):
        u = f.args[0]
        sign = 1 if form.inside.is_nonnegative(u) else form.sign(u) or form.sign_by_factors(u)
        return f if sign is None else sign * u
    if isinstance(f, held.sign | held.Heaviside) and (sign := form.sign(f.args[0])):
        return f.func(sign)
    if isinstance(f, held.Min | held.Max):
        for a, b in combinations(f.args, 2):
            if sign := form.sign(a - b):
                loser = b if (sign > 0) == isinstance(f, held.Max) else a
                return resolved(f.func(*(arg for arg in f.args if arg != loser)), form)
    if isinstance(f, held.floor | held.ceiling):
        for n in whole_values(f.args[0], form)[:1]:
            if form.sign(f.args[0] - n) == 1 and form.sign(n + 1 - f.args[0]) == 1:
                return S(n + isinstance(f, held.ceiling))
    return f


def _resolved_piecewise(f: Expr, form: IntegrationRange) -> Expr:
    pieces = []
    for piece, condition in f.args:
        for relation in condition.atoms(sp.Rel):
            sign = form.sign(resolved(relation.lhs - relation.rhs, form))
            if sign is not None:
                condition = condition.xreplace({relation: relation.func(sign, 0)})
        pieces.append((resolved(piece, form), condition))
    return held.Piecewise(*pieces)


def whole_values(u: Expr, form: IntegrationRange) -> range:
    """The integers from floor(least u) to below the greatest u, for a monotone u."""
    ends = [end for end in form.ends(u) if end is not None and end.is_Rational]
    if len(ends) < 2:
        return range(0)
    lo, hi = sorted(ends)
    return range(floor(lo), ceil(hi))[:MAX_CUTS]


def switches(f: Expr, form: IntegrationRange) -> Iterator[Expr]:
    """Expressions at whose zeros f has a kink or a jump, the innermost first."""
    if not f.has(*KINKED):
        return
    for e in sp.postorder_traversal(f):
        if not isinstance(e, KINKED) or not e.free_symbols <= f.free_symbols:
            continue
        if not isinstance(e, held.floor | held.ceiling):
            yield from breakpoints(e)
        elif form.varies(e):
            yield from (e.args[0] - n for n in whole_values(e.args[0], form))


def singularities(f: Expr, form: IntegrationRange) -> Iterator[Expr]:
    """Expressions at whose zeros f may have a pole or a branch point."""
    for e in sp.postorder_traversal(f):
        if isinstance(e, held.log) or (e.is_Pow and not is_natural(e.exp)):
            yield e.args[0]


@INTEGRALS.question
def zeros(u: Expr, form: IntegrationRange) -> Iterable[Expr]:
    """Real points at which u may vanish."""
    return ()


def smooth_pieces(
    f: Expr, form: IntegrationRange, at_singularities: bool = False
) -> list[tuple[Expr, IntegrationRange]]:
    """The range cut at the breakpoints of f, and perhaps at its poles, with f on each piece."""
    f = resolved(f, form)
    for u in (*switches(f, form), *(singularities(f, form) if at_singularities else ())):
        for root in zeros(u, form):
            if form.varies(root) or root.has(sp.Float) or not prover.is_defined(root, form.facts):
                continue
            if (
                signs_of_gap(form.lo, root, form.facts)
                == signs_of_gap(root, form.hi, form.facts)
                == {1}
            ):
                halves = form.between(form.lo, root), form.between(root, form.hi)
                return [p for half in halves for p in smooth_pieces(f, half, at_singularities)]
    return [(f, form)]
