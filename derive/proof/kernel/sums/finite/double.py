"""Double sums: the same points of a rectangle or a triangle, taken in another order."""

from collections.abc import Iterator

import sympy
from sympy import Add, Expr, Indexed, Mul, S, Symbol
from sympy.core.function import AppliedUndef

from derive.proof.algebra.affine import sort_key
from derive.proof.claims.binders import opened, substitute
from derive.proof.kernel import prover
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.sums.ranges import is_finite, total
from numeric.held import Sum

_OUTER, _INNER = sympy.Dummy("i"), sympy.Dummy("j")  # so that names do not decide the order


def interchanged(binder: Sum, facts: Assumptions) -> Expr | None:
    """The double sum in an order that closes its inner sum, or else in the standard order."""
    body, i, a, b = opened(binder)
    inner = [f for f in Mul.make_args(body) if isinstance(f, Sum) and i in f.free_symbols]
    if len(inner) != 1 or not is_finite(inner[0]):
        return None
    term, old, c, d = opened(inner[0])
    j = facts.fresh("j", binder)
    term = substitute(term, {old: j}) * Mul(*(f for f in Mul.make_args(body) if f != inner[0]))
    if term.has(Sum):
        return None
    if c.has(i) or d.has(i):
        orders = list(_triangle(term, (i, a, b), (j, c, d), facts))
        standard = _upper_triangle(term, (i, a, b), (j, c, d), facts)
    else:
        orders = [total(total(term, i, a, b), j, c, d)]
        given = sympy.Tuple(a, b, substitute(term, {i: _OUTER, j: _INNER}))
        swapped = sympy.Tuple(c, d, substitute(term, {j: _OUTER, i: _INNER}))
        standard = orders[0] if sort_key(swapped) < sort_key(given) else None
    if term.has(Indexed, AppliedUndef):
        return standard
    return next((other for other in orders if _closes(other, facts)), None)


def _closes(double: Expr, facts: Assumptions) -> bool:
    if not isinstance(double, Sum):
        return False
    found = prover.evaluate(opened(double)[0], facts.inside(double))
    return not (found.value.has(Sum) or found.nonzero)


def _upper_triangle(term: Expr, outer: tuple, inner: tuple, facts: Assumptions) -> Expr | None:
    """A sum over j >= i + gap, as one over i <= j - gap."""
    (i, a, b), (j, c, d) = outer, inner
    gap = c - i
    if gap.has(i) or d.has(i) or d - gap - b not in (0, -1):
        return None
    if not facts.is_nonnegative(b - a + 1) or not facts.is_nonnegative(d - gap - a + 1):
        return None
    return total(total(term, i, a, j - gap), j, a + gap, d)


def _triangle(term: Expr, outer: tuple, inner: tuple, facts: Assumptions) -> Iterator[Expr]:
    """The sum along lines parallel to each side of a triangle u, v, w >= 0 with u + v + w fixed."""
    (i, a, b), (j, c, d) = outer, inner
    if not (facts.is_nonnegative(b - a + 1) and facts.within(*outer).is_nonnegative(d - c + 1)):
        return
    unbound = facts.without(i).assuming(integers=[i, j])
    for side, spare in (i - a, b - i), (b - i, i - a):
        sides = [side, j - c, d - j]
        size = Add(*sides).expand()
        if size.has(i) or not facts.is_nonnegative(size + 1):
            continue
        if unbound.assuming(*(x >= 0 for x in sides)).is_nonnegative(spare):
            for u in sides[1:]:
                yield from _along(term, u, side, size, i, j)


def _along(term: Expr, u: Expr, v: Expr, size: Expr, i: Symbol, j: Symbol) -> Iterator[Expr]:
    """The sum with u and v as its indices, if they are whole exactly when i and j are."""
    (p, q), (r, s) = ([x.diff(i), x.diff(j)] for x in (u, v))
    if all(x.is_Integer for x in (p, q, r, s)) and abs(sign := p * s - q * r) == 1:
        du, dv = i - u.xreplace({i: S.Zero, j: S.Zero}), j - v.xreplace({i: S.Zero, j: S.Zero})
        moved = substitute(term, {i: sign * (s * du - q * dv), j: sign * (p * dv - r * du)})
        yield total(total(moved, j, S.Zero, size - i), i, S.Zero, size)
