"""A function of one variable, cut into branches on each of which it has an inverse."""

from dataclasses import dataclass

import sympy
from sympy import Expr, Symbol, oo, pi

from derive.model.algebra import coefficients
from derive.model.isolating import BIJECTIONS
from derive.model.transforms.ranges import at_most
from derive.proof import Assumptions
from derive.proof.algebra.rational import numerator_denominator
from derive.proof.claims.binders import substitute
from derive.proof.kernel.normal import simplify
from numeric import held

MAX_HALF_PERIODS = 12

VALUE = Symbol("value_")  # of the function, in the formula of an inverse
_U = Symbol("inner_")
_ZERO, _ONE = sympy.S.Zero, sympy.S.One

_ARCSINE = (held.asin, held.sin, (-_ONE, _ONE), (-pi / 2, pi / 2))  # closed, unlike BIJECTIONS


@dataclass(frozen=True)
class Branch:
    """Values from `low` to `high`, each of which is taken at the point `inverse`."""

    low: Expr
    high: Expr
    inverse: Expr  # in VALUE
    direction: int  # 1 if the function rises, and -1 if it falls


@dataclass(frozen=True)
class Stretch:
    """An interval on which a function is smooth and strictly monotone, with its limits there."""

    ends: tuple[Expr, Expr]
    limits: tuple[Expr, Expr]
    inverse: Expr
    direction: int


def branches(g: Expr, x: Symbol, low: Expr, high: Expr, facts: Assumptions) -> list[Branch] | None:
    """The branches of g, which cover low < x < high but for finitely many points.

    The function must be a chain of those that `_stretches` knows, as log(x^2/(1 + x^2)) is.
    """
    if g == x:
        return [Branch(low, high, VALUE, 1)]
    for kink in sympy.ordered(g.atoms(held.Max, held.Min)):
        if x in kink.args and len(kink.args) == 2:
            return _on_each_side(g, x, next(c for c in kink.args if c != x), (low, high), facts)
    for inner in list(sympy.preorder_traversal(g))[1:]:
        if not (isinstance(inner, Expr) and inner.has(x)):
            continue
        outer = g.xreplace({inner: _U})
        if outer.has(x) or not _stretches(outer, _ZERO, pi, facts):
            continue
        if (before := branches(inner, x, low, high, facts)) is None:
            return None
        after = [_followed_by(outer, branch, facts) for branch in before]
        return None if None in after else [branch for some in after for branch in some or ()]
    return None


def _on_each_side(
    g: Expr, x: Symbol, c: Expr, ends: tuple[Expr, Expr], facts: Assumptions
) -> list[Branch] | None:
    """The branches where x < c and where x > c, for a function of Max(x, c) and Min(x, c)."""
    if c.has(x) or not (_is_below(ends[0], c, facts) and _is_below(c, ends[1], facts)):
        return None
    found = []
    for larger, smaller, side in ((c, x, (ends[0], c)), (x, c, (c, ends[1]))):
        values = {
            f: larger if isinstance(f, held.Max) else smaller
            for f in g.atoms(held.Max, held.Min)
            if {*f.args} == {x, c}
        }
        if (some := branches(g.xreplace(values), x, *side, facts)) is None:
            return None
        found += some
    return found


def _followed_by(f: Expr, branch: Branch, facts: Assumptions) -> list[Branch] | None:
    low, high, found = branch.low, branch.high, []
    stretches = _stretches(f, low, high, facts)
    if not stretches or not (
        at_most(stretches[0].ends[0], low, facts) and at_most(high, stretches[-1].ends[1], facts)
    ):
        return None  # f may have no real value
    for stretch in stretches:
        if at_most(high, stretch.ends[0], facts) or at_most(stretch.ends[1], low, facts):
            continue
        first, last = (_at_end(f, stretch, i, end, facts) for i, end in enumerate((low, high)))
        overlaps = _is_below(low, stretch.ends[1], facts) and _is_below(
            stretch.ends[0], high, facts
        )
        if first is None or last is None or not overlaps:
            return None
        ends = (first, last) if stretch.direction > 0 else (last, first)
        inverse = substitute(branch.inverse, {VALUE: stretch.inverse})
        found.append(Branch(*ends, inverse, branch.direction * stretch.direction))
    return found


def _is_below(a: Expr, b: Expr, facts: Assumptions) -> bool:
    return at_most(a, b, facts) and (a == -oo or b == oo or facts.is_positive(b - a))


def _at_end(f: Expr, stretch: Stretch, side: int, end: Expr, facts: Assumptions) -> Expr | None:
    """The limit of f at the lower (0) or upper (1) end of the stretch, once cut off at `end`."""
    outside, inside = (stretch.ends[0], end) if side == 0 else (end, stretch.ends[1])
    if at_most(inside, outside, facts):
        return stretch.limits[side]
    is_continuous = stretch.limits[side] not in (oo, -oo) and at_most(outside, inside, facts)
    if is_continuous or _is_below(outside, inside, facts):
        return simplify(substitute(f, {_U: end}), facts)
    return None


def _stretches(f: Expr, low: Expr, high: Expr, facts: Assumptions) -> list[Stretch]:
    """Adjoining stretches of one elementary function, in order. A wave's cover (low, high)."""
    if f.args == (_U,):
        if isinstance(f, held.sin | held.cos | held.tan):
            return _of_wave(f, low, high, facts)
        if isinstance(f, held.Abs):
            return _about(_ZERO, _ZERO, VALUE, 1)
        for function, inverse, domain, image in (*BIJECTIONS, _ARCSINE):
            if f == function(_U):
                return [Stretch(domain, image, inverse(VALUE), 1)]
            if f == inverse(_U):
                return [Stretch(image, domain, function(VALUE), 1)]
        return []
    if f.is_Pow and f.base == _U and not f.exp.has(_U):
        return _of_power(f.exp, facts)
    if f.is_Pow and f.exp == _U and not f.base.has(_U):
        if not (facts.is_positive(f.base) and (rising := facts.sign(f.base - 1))):
            return []
        inverse = held.log(VALUE) / held.log(f.base)
        return [Stretch((-oo, oo), (_ZERO, oo) if rising > 0 else (oo, _ZERO), inverse, rising)]
    return _of_rational(f, facts) if f.is_rational_function(_U) else []


def _about(centre: Expr, value: Expr, distance: Expr, direction: int) -> list[Stretch]:
    """The two sides of a symmetric minimum (direction 1) or maximum (-1)."""
    far = direction * oo
    return [
        Stretch((-oo, centre), (far, value), centre - distance, -direction),
        Stretch((centre, oo), (value, far), centre + distance, direction),
    ]


def _of_power(p: Expr, facts: Assumptions) -> list[Stretch]:
    if not (direction := facts.sign(p)):
        return []
    near, far = (_ZERO, oo) if direction > 0 else (oo, _ZERO)
    right = Stretch((_ZERO, oo), (near, far), VALUE ** (1 / p), direction)
    if not p.is_Integer:
        return [right]
    sign = 1 if p.is_even else -1
    inverse = -((sign * VALUE) ** (1 / p))
    return [Stretch((-oo, _ZERO), (sign * far, sign * near), inverse, -sign * direction), right]


def _of_rational(f: Expr, facts: Assumptions) -> list[Stretch]:
    """A line, a parabola, or (a*u + b)/(c*u + d)."""
    top, bottom = (coefficients(p, _U) or [] for p in numerator_denominator(f))
    if not all(map(facts.is_real, top + bottom)):
        return []
    if len(bottom) == 1 and len(top) in (2, 3):
        *rest, a = (x / bottom[0] for x in top)
        if not (sign := facts.sign(a)):
            return []
        if len(rest) == 1:
            return [Stretch((-oo, oo), (-sign * oo, sign * oo), (VALUE - rest[0]) / a, sign)]
        value = rest[0] - rest[1] ** 2 / (4 * a)
        return _about(-rest[1] / (2 * a), value, sympy.sqrt((VALUE - value) / a), sign)
    if len(bottom) != 2 or len(top) not in (1, 2):
        return []
    (b, a, *_), (d, c) = [*top, _ZERO], bottom
    if not (facts.is_nonzero(c) and (sign := facts.sign(a * d - b * c))):
        return []
    inverse = (d * VALUE - b) / (a - c * VALUE)
    return [
        Stretch((-oo, -d / c), (a / c, sign * oo), inverse, sign),
        Stretch((-d / c, oo), (-sign * oo, a / c), inverse, sign),
    ]


def _of_wave(f: Expr, low: Expr, high: Expr, facts: Assumptions) -> list[Stretch]:
    if low == -oo or high == oo:
        return []
    first, last = facts.bounds(low / pi)[0], facts.bounds(high / pi)[1]
    if not (last - first).is_Rational or last - first > MAX_HALF_PERIODS:
        return []
    found = []
    for k in range(int(first) - 2, int(last) + 2):
        sign, centred = (-1 if k % 2 else 1), (k * pi - pi / 2, k * pi + pi / 2)
        limits = (-sign * _ONE, sign * _ONE)
        if isinstance(f, held.tan):
            found.append(Stretch(centred, (-oo, oo), k * pi + held.atan(VALUE), 1))
        elif isinstance(f, held.sin):
            found.append(Stretch(centred, limits, k * pi + sign * held.asin(VALUE), sign))
        else:
            inverse = k * pi - pi / 2 + sign * held.asin(VALUE)
            found.append(Stretch((k * pi - pi, k * pi), limits, inverse, sign))
    return found
