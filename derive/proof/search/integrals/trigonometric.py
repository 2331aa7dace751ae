"""When to try the tangent substitutions and the product-to-sum formulas."""

from functools import partial

import sympy as sp
from sympy import pi

from derive.proof.kernel.calculus.certificates import Certificate, ProductToSum, Split, Tangent
from derive.proof.kernel.calculus.checker import reduction
from derive.proof.kernel.calculus.goals import Goal
from derive.proof.search.integrals.substitutions import affine, substituted
from derive.proof.search.integrals.tactics import Integrate, Solve, first, then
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
    reduced = reduction(ProductToSum(), goal)
    return reduced.goals[0] if reduced and reduced.goals[0].terms is not None else goal


def by_product_to_sum(goal: Goal, solve: Solve) -> Certificate | None:
    """Solve the integral in the form that `with_single_waves` gives."""
    return solve(goal) if with_single_waves(goal) is goal else then(goal, ProductToSum(), solve)
