"""Whether a mean exists.

A sum that converges only because its terms alternate has a value, and so has an iterated integral
whose inner part cancels by symmetry. Neither is a mean: that needs E[|g|] to be finite.
"""

from collections.abc import Callable

import sympy
from sympy import Expr, oo

from derive.model.probability.entries import aggregates, entries
from derive.model.probability.space import Space
from derive.model.probability.variables import Continuous, Finite, Ranged, has_bare
from derive.notation import plain
from derive.notation.operators import RangeStatistic
from derive.proof import Assumptions, Verdict, closed_form
from derive.proof.functions import may_oscillate
from derive.proof.kernel.axioms import Axiom
from numeric import held

_TAME = (held.Piecewise, held.Max, held.Min, held.Derivative, held.Subs)  # if their parts are


def existence(
    g: Expr,
    mean: Callable[[Expr], Expr],
    space: Space,
    facts: Assumptions,
    at_a_point: bool = False,
) -> Verdict:
    """The verdict that the sums and integrals of `mean(g)`, if they converge, are the mean of g.

    `at_a_point` says that the value of a density is given, where a tail may be heavier than usual.
    """
    full = space.expanded(g)
    ranged = [v for v in space.sources(g) if isinstance(v, Ranged)]
    if not any(isinstance(v, Continuous) or v.high - v.low == oo for v in ranged):
        return Verdict.by(Axiom.ABSOLUTE_CONVERGENCE)
    known = space.supported(facts, g)
    if not at_a_point and has_every_moment(full, space, known):
        return Verdict.by(Axiom.ABSOLUTE_CONVERGENCE)
    varying = sympy.Mul(*(f for f in sympy.Mul.make_args(full) if f.free_symbols & space.random))
    # Copies with finitely many values are averaged first, and may cancel a divergent integral.
    may_cancel = any(space.is_finite(x.base.label) for x in entries(full, space.random))
    blocks = {tuple(part.limits[-1][1:]) for part in aggregates(full, space.random)}
    is_plain = (
        len(ranged) == 1 and len(blocks) + any(has_bare(full, *v.symbols) for v in ranged) <= 1
    )
    is_plain = is_plain and not (may_cancel or _oscillates(full, space, known))
    if is_plain or _has_one_sign(varying, known):
        return Verdict.by(Axiom.ABSOLUTE_CONVERGENCE)
    bounds: list[Verdict] = []

    def is_finite(h: Expr) -> bool:
        value, verdict = closed_form(mean(h), facts)
        if is_shown := verdict.status == "proved" and not value.has(oo, -oo):
            bounds.append(verdict)
        return is_shown

    def is_integrable(term: Expr) -> bool:
        factors = sympy.Mul.make_args(term)
        h = sympy.Mul(
            *(f for f in factors if f.free_symbols & space.random and not _is_unit(f, known))
        )
        if all(end.is_finite for end in known.bounds(h)):
            return True
        if _has_one_sign(h, known):
            return is_finite(h)
        if may_cancel and (bound := _majorant(h, space, known)) is not None and is_finite(bound):
            return True
        sizes = [h**2] if entries(h, space.random) else [h**2, held.Abs(h, evaluate=False)]
        return known.is_real(h) and any(map(is_finite, sizes))

    terms = sympy.Add.make_args(sympy.expand(full, power_exp=False, log=False))
    if all(map(is_integrable, terms)) or (len(terms) > 1 and is_integrable(full)):
        return Verdict.by(Axiom.ABSOLUTE_CONVERGENCE, *bounds)
    return Verdict(
        "undecided",
        f"The mean of {plain(g)} exists only if that of its absolute value is finite, "
        "which was not shown.",
    )


def has_every_moment(
    g: Expr, space: Space, facts: Assumptions, indices: frozenset[Expr] = frozenset()
) -> bool:
    """Is each power of |g| known to have a mean? Sums and products keep that (Hölder).

    The `indices` run up to an unbounded random limit, so they count as variables: for a
    geometric K, Sum(k^2, (k, 1, K)) has every moment, and Sum(4^k, (k, 1, K)) has none.
    """

    def each(*parts: Expr) -> bool:
        return all(has_every_moment(x, space, facts, indices) for x in parts)

    def varies(x: Expr) -> bool:
        return bool(x.free_symbols & (space.random | indices))

    if g in indices or not varies(g):
        return True
    if isinstance(variable := space.variable(g), Finite):
        return True
    if variable is not None:
        if not (variable.low.is_infinite or variable.high.is_infinite):
            return each(variable.low, variable.high)
        growth = variable.named.growth if variable.named else None
        return growth is not None and each(*growth)
    if isinstance(g, held.Sum | RangeStatistic):
        for index, *ends in reversed(g.limits):
            span = sympy.Tuple(*ends)
            if g.has(oo, -oo) or not each(*ends):
                return False
            if span.free_symbols & indices or not _is_bounded(span, space):
                indices |= {index}
        return each(g.function)
    if g.is_Pow:
        return not varies(g.exp) and facts.is_positive(g.exp) and each(g.base)
    return (g.is_Add or g.is_Mul or isinstance(g, held.Abs | held.Max | held.Min)) and each(*g.args)


def _is_bounded(expr: sympy.Basic, space: Space) -> bool:
    """Does each variable that it depends on have a range with finite ends?"""
    ranged = (v for v in space.sources(expr) if isinstance(v, Ranged))
    return not any(v.low.is_infinite or v.high.is_infinite for v in ranged)


def _majorant(h: Expr, space: Space, facts: Assumptions) -> Expr | None:
    """A bound on |h| by the triangle inequality, for a product of powers of sums over copies."""
    if not entries(h, space.random):
        return h if facts.is_nonnegative(h) else held.Abs(h)
    if isinstance(h, held.Sum | held.Product):
        return h.func(held.Abs(h.function), *h.limits)
    if h.is_Mul:
        parts = [_majorant(factor, space, facts) for factor in h.args]
        return None if None in parts else sympy.Mul(*parts)
    if h.is_Pow and h.exp.is_Integer and h.exp > 0:
        return None if (base := _majorant(h.base, space, facts)) is None else base**h.exp
    return None


def _has_one_sign(g: Expr, facts: Assumptions) -> bool:
    return facts.is_nonnegative(g) or facts.is_nonnegative(-g)


def _oscillates(g: Expr, space: Space, facts: Assumptions) -> bool:
    """Might it change sign infinitely often? It might, unless each part is known not to."""
    if g.has(sympy.I):
        return True
    if not g.free_symbols & space.random or g.is_Symbol or isinstance(g, sympy.Indexed):
        return False
    if g.is_Pow:
        is_tame = not g.exp.free_symbols & space.random or facts.is_nonnegative(g.base)
    elif isinstance(g, held.Sum | held.Product):
        is_tame = not sympy.Tuple(*g.limits).free_symbols & space.random and not g.has(oo, -oo)
    elif isinstance(g, RangeStatistic):
        is_tame = not sympy.Tuple(*g.args[1:]).free_symbols & space.random
    elif isinstance(g, held.Limit):
        is_tame = not g.has(held.Sum, held.Product)
    elif g.is_Function and not isinstance(g, held.Piecewise):
        is_tame = not may_oscillate(g, facts)
    elif isinstance(g, Expr):
        is_tame = g.is_Add or g.is_Mul or isinstance(g, _TAME)
    else:
        is_tame = True  # a condition or a list, which is as tame as its parts
    return not is_tame or any(_oscillates(part, space, facts) for part in g.args)


def _is_unit(factor: Expr, facts: Assumptions) -> bool:
    """Is its absolute value at most 1?"""
    base, exponent = factor.as_base_exp()
    if isinstance(factor, sympy.exp):
        return facts.is_real(exponent / sympy.I)
    if isinstance(base, held.sin | held.cos):
        return facts.is_real(base.args[0]) and facts.is_nonnegative(exponent)
    small = not exponent.is_number and facts.is_nonnegative(1 - base**2) and facts.is_real(base)
    return small and facts.is_nonnegative(exponent)
