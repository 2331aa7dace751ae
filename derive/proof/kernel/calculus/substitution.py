"""The checks of changes of variable, and of the symmetries that follow from them."""

import sympy as sp
from sympy import Expr, S, pi

from derive.notation import plain
from derive.proof.claims.binders import BINDERS, substitute
from derive.proof.kernel import prover
from derive.proof.kernel.calculus import certificates as moves
from derive.proof.kernel.calculus.convergence import tails
from derive.proof.kernel.calculus.goals import Goal, Reduction, added, are_constants, restated
from derive.proof.kernel.calculus.neighbourhoods import is_fresh, is_infinite
from derive.proof.kernel.calculus.terms import IntegrandTerm, IntegrationRange, total
from derive.proof.kernel.normal import simplify
from derive.proof.steps import Evaluation, Step


def by_substitution(move: moves.Substitute, goal: Goal) -> Reduction | None:
    """The integral in u, if u is real, smooth and strictly monotone, and is rightly inverted."""
    f, form, u, new, old = goal.expanded, goal.form, move.u, move.new, dict(move.old)
    if not is_fresh(u, form.facts, f, form.x, form.lo, form.hi, new, *old):
        return None
    slope = form.derivative(new)
    direction = None if slope is None else form.sign(slope)
    if not direction or not form.inside.is_real(new):
        return None
    if not all(_agree(substitute(e, {u: new}), part, form) for part, e in old.items()):
        return None
    g = direction * f / slope if form.x in old else direction * form.factored(f / slope).expr
    # Inside a binder a function of x may mean something else, since its symbols may be bound.
    is_plain = old.keys() == {form.x}
    if not is_plain and g.has(*BINDERS):
        return None
    g = substitute(g, old) if is_plain and g.has(*BINDERS) else g.xreplace(old)
    lo, hi = form.ends(new)[::direction]
    if lo is None or hi is None or form.varies(g):
        return None
    lo, hi = (end if end.is_Atom else simplify(end, form.facts) for end in (lo, hi))
    return restated(
        f"Substitute {u} = {plain(new)}", goal, Goal(g, IntegrationRange(u, lo, hi, form.facts))
    )


def _agree(suggested: Expr, known: Expr, form: IntegrationRange) -> bool:
    """Whether a suggested function is finite throughout the range, and equals a known one."""
    if suggested == known:
        return True
    is_finite = not is_infinite(suggested) and prover.is_defined(suggested, form.inside)
    return is_finite and form.vanishes(suggested - known)


def by_symmetry(_: moves.Symmetry, goal: Goal) -> Reduction | None:
    """Fold a range about 0, when each term is a multiple of its mirror image and converges."""
    form = goal.form
    if form.lo != -form.hi:
        return None
    half, even, odd = form.between(S.Zero, form.hi), [], []
    for term in goal.terms or ():
        mirrored = substitute(term.shape, {form.x: -form.x})
        ratio = half.factored(mirrored) * half.factored(term.shape) ** -1
        if not ratio.is_constant:
            return None
        weight = simplify((1 + ratio.coefficient) / 2, form.facts)
        if weight != 0:
            even.append(IntegrandTerm(weight) * term)
        if not form.facts.is_nonzero(weight):
            odd.append(term.shape)

    def conclude(values: list[Evaluation]) -> Evaluation | None:
        if any(v.nonzero or not are_constants(form, v.value) for v in values[1:]):
            return None
        folded = 2 * half.integral(total(even)) if even else S.Zero
        return added(
            values[:1], Step("Use the symmetry about 0", goal.integral, folded), times=S(2)
        )

    doubtful = (Goal(f, half) for f in odd if tails(f, half) != {0})
    return Reduction((Goal(total(even), half), *doubtful), conclude)


def by_reflection(move: moves.Reflection, goal: Goal) -> Reduction | None:
    """Average a convergent integrand with its mirror image in the middle of the range."""
    f, form = goal.expanded, goal.form
    if form.lo.is_infinite or form.hi.is_infinite or tails(f, form) != {0}:
        return None
    if not _agree(
        move.average, (f + substitute(f, {form.x: form.lo + form.hi - form.x})) / 2, form
    ):
        return None
    return restated("Average with the mirror image", goal, Goal(move.average, form))


def by_period(move: moves.Period, goal: Goal) -> Reduction | None:
    """A periodic function has the same integral over every period."""
    f, form, x = goal.expanded, goal.form, goal.form.x
    if sp.expand(form.hi - form.lo) != 2 * pi:
        return None
    if not (are_constants(form, move.shift) and form.facts.is_real(move.shift)):
        return None
    if not prover.is_zero(substitute(f, {x: x + 2 * pi}) - f, form.facts):
        return None
    moved = Goal(substitute(f, {x: x - move.shift}), form.between(-pi, pi))
    return restated("Take another whole period", goal, moved)
