"""Changing the order of an integral and a sum or another integral."""

import sympy as sp
from sympy import Expr

from derive.notation import plain
from derive.proof.claims.binders import BINDERS, peel, substitute
from derive.proof.kernel import prover
from derive.proof.kernel.calculus.certificates import Swap, UnderSum, UnitRanges
from derive.proof.kernel.calculus.goals import Goal, Reduction, restated
from derive.proof.kernel.calculus.intervals import signs_of_gap
from derive.proof.kernel.calculus.neighbourhoods import fresh_symbol, is_infinite, renamed
from derive.proof.kernel.calculus.terms import IntegrationRange
from derive.proof.kernel.normal import simplify
from derive.proof.steps import Evaluation, Step
from numeric import held


def under_sum(_: UnderSum, goal: Goal) -> Reduction | None:
    """Integrate a finite sum term by term, or a series whose terms are not negative."""
    terms, form = goal.terms or (), goal.form
    sums = [b for t in terms for b, p in t.powers.items() if isinstance(b, held.Sum) and p == 1]
    if len(terms) > 1 or not sums:
        return None
    body, (k, lo, hi) = peel(sums[0])
    rest = terms[0].without(sums[0]).expr
    if form.varies(ends := sp.Tuple(lo, hi)):
        return None
    body, k = renamed(body, k, form.facts, rest, form.x, form.lo, form.hi)
    each = IntegrationRange(form.x, form.lo, form.hi, form.facts.inside(held.Sum(k, (k, lo, hi))))
    if is_infinite(ends) and not each.inside.is_nonnegative(rest * body):
        return None
    return _summed("Integrate term by term", goal, Goal(rest * body, each), (k, lo, hi))


def _summed(reason: str, goal: Goal, each: Goal, limits: tuple) -> Reduction:
    """The sum of an integral over the values of its index, if that converges."""

    def conclude(values: list[Evaluation]) -> Evaluation | None:
        (term,) = values
        if term.nonzero:
            return None
        value = held.Sum(simplify(term.value, each.form.facts), limits)
        if not prover.exists(value, goal.form.facts):
            return None
        return Evaluation(value, (*term.steps, Step(reason, goal.integral, value)))

    return Reduction((each,), conclude)


def by_swapping(move: Swap, goal: Goal) -> Reduction | None:
    """A double integral in the other order, by Tonelli's theorem."""
    f, form = goal.f, goal.form
    inner = [e for e in sp.Mul.make_args(f) if isinstance(e, held.Integral) and form.varies(e)]
    if len(inner) != 1 or len(inner[0].limits) > 1 or len(inner[0].limits[0]) < 3:
        return None
    (y, lo, hi), rest = inner[0].limits[0], f / inner[0]
    body, y = renamed(inner[0].function, y, form.inside, rest, lo, hi)
    if (scale := move.scale) != 1:
        is_unit = form.inside.is_positive(scale) and prover.is_defined(scale, form.inside)
        if not is_unit or scale.free_symbols != {form.x}:
            return None
        body = scale * substitute(body, {y: scale * y})
        lo, hi = (end if end.is_infinite else end / scale for end in (lo, hi))
    body, region = rest * body, IntegrationRange(y, lo, hi, form.inside)
    if body.has(*BINDERS) or not signs_of_gap(lo, hi, form.inside) <= {0, 1}:
        return None
    if not (region.inside.is_nonnegative(body) and prover.is_defined(body, region.inside)):
        return None
    least, most = _furthest(lo, -1, form), _furthest(hi, 1, form)
    if least is None or most is None or signs_of_gap(least, most, form.facts) != {1}:
        return None
    within = sp.And(*(edge for edge in (lo < y, y < hi) if form.varies(edge)))
    g = form.integral(held.Piecewise((body, within), (0, True)))
    outer = Goal(g, IntegrationRange(y, least, most, form.facts))
    scaling = f"Substitute {plain(scale * y)} for {y}, and change" if scale != 1 else "Change"
    return restated(f"{scaling} the order of integration", goal, outer)


def _furthest(edge: Expr, side: int, form: IntegrationRange) -> Expr | None:
    """An inner limit's supremum (side 1) or infimum (-1), if that is its value at an outer one."""
    ends = (end for end in (form.ends(edge) if form.varies(edge) else [edge]) if end is not None)
    return next((end for end in ends if signs_of_gap(edge, end, form.inside) <= {0, side}), None)


def by_unit_ranges(_: UnitRanges, goal: Goal) -> Reduction | None:
    """Integrate a function of floor(x) from each integer to the next.

    Over an infinite range the integrand must keep one sign, so that the series decides convergence.
    """
    form = goal.form
    f, x, facts = goal.expanded, form.x, form.facts
    rounded = [e for e in f.atoms(held.floor, held.ceiling) if e.args[0] == x]
    if not rounded or form.lo.is_infinite or not facts.is_integer(form.lo):
        return None
    k = fresh_symbol(facts, f, x, form.lo, form.hi)
    g = f.xreplace({e: k + int(isinstance(e, held.ceiling)) for e in rounded})
    unit = IntegrationRange(x, k, k + 1, facts.within(k, form.lo, form.hi - 1))
    if not (unit.inside.is_nonnegative(g) if form.hi.is_infinite else facts.is_integer(form.hi)):
        return None
    reason, limits = "Integrate from each integer to the next", (k, form.lo, form.hi - 1)
    return _summed(reason, goal, Goal(g, unit), limits)
