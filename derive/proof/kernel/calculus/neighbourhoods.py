"""What may be assumed of a variable while the body of a derivative, limit or integral is read.

A derivative or limit depends on values near a point, so a fact such as x >= 0, x = 1 or
"x is an integer" must not be used to simplify its body.
"""

from collections.abc import Callable

import sympy as sp
from sympy import Expr, S

from derive.notation.editing import fresh_name
from derive.proof.algebra.sign_sets import INFINITIES, NOT_FINITE, ZERO
from derive.proof.claims.binders import BINDERS, opened, substitute
from derive.proof.kernel import prover
from derive.proof.kernel.binder_values import lost_binders_exist
from derive.proof.kernel.calculus.differentiate import Point, depends, is_rebound
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.facts.conditions import pieces
from derive.proof.steps import Evaluation
from numeric import held

MAX_EDGES = 3


def is_infinite(value: Expr) -> bool:
    """Whether a value is, or in some case may be, something other than a finite number."""
    if isinstance(value, BINDERS):
        return False
    return value in NOT_FINITE or any(map(is_infinite, value.args))


def are_extended_reals(facts: Assumptions, *points: Expr) -> bool:
    """Whether each is a point of the extended real line."""
    finite = [point for point in points if point not in INFINITIES]
    return all(facts.is_real(p) and prover.is_defined(p, facts) for p in finite)


def _names(facts: Assumptions, *exprs: Expr) -> set[str]:
    symbols = set().union(*(e.atoms(sp.Symbol) for e in (*exprs, *facts.relations)))
    return {s.name for s in symbols | facts.integers | facts.complexes}


def fresh_symbol(facts: Assumptions, *exprs: Expr) -> sp.Symbol:
    """A symbol that neither the facts nor the expressions mention."""
    return sp.Symbol(fresh_name(_names(facts, *exprs), "u", "vwyzts"))


def is_fresh(u: Expr, facts: Assumptions, *exprs: Expr) -> bool:
    """Whether u is a plain symbol that neither the facts nor the expressions mention."""
    return u.is_Symbol and u == sp.Symbol(u.name) and u.name not in _names(facts, *exprs)


def renamed(body: Expr, x: Expr, facts: Assumptions, *ends: Expr) -> tuple[Expr, Expr]:
    """The body and its bound variable, under a new name if the old one also means something."""
    if x.name not in _names(facts, *ends) and not is_rebound(x, body):
        return body, x
    u = fresh_symbol(facts, body, *ends)
    return substitute(body, {x: u}), u


def near(body: Expr, x: Expr, point: Expr, side: int, facts: Assumptions) -> Assumptions:
    """Facts that hold once a new variable x is close enough to a point; side 0 is both sides."""
    if not body.has(*BINDERS):
        return facts
    symbols = sorted((s for s in body.free_symbols - {x} if s.is_Symbol), key=str)
    data = {datum.base.label for datum in body.atoms(sp.Indexed)}
    symbols = [s for s in symbols if s not in data and facts.is_real(s)]
    if is_infinite(point):
        return facts.assuming(*(held.sign(point) * x > bound for bound in [100, *symbols]))
    positive = [s for s in symbols if facts.is_positive(s)]
    radii = [r / 100 for r in (S.One, *positive, *(1 / s for s in positive))]
    above = [x < point + r for r in radii] if side >= 0 else [x < point]
    below = [x > point - r for r in radii] if side <= 0 else [x > point]
    return facts.assuming(*above, *below)


def around(x: Expr, facts: Assumptions) -> Assumptions:
    """Facts that still hold when x moves a little from any allowed point."""
    here = Point(x, facts)
    strict = [
        r
        for r in facts.relations
        if isinstance(r, sp.StrictLessThan | sp.StrictGreaterThan | sp.Ne)
        and depends(r, x)
        and here.is_smooth(r.lhs - r.rhs)
    ]
    return facts.without(x).assuming(*strict)


def constants_defined(f: Expr, x: Expr, facts: Assumptions) -> bool:
    """Whether the parts of f that lack x are finite. A method may multiply them by 0."""
    if isinstance(f, Expr) and not depends(f, x):
        return prover.has_value(f, facts)
    if isinstance(f, held.Piecewise):
        cases = ((value, facts.assuming(condition)) for value, condition in pieces(f))
        return all(constants_defined(g, x, where) or where.is_contradictory() for g, where in cases)
    if isinstance(f, held.Sum | held.Product):
        body, _, *ends = opened(f)
        are_whole = all(e in NOT_FINITE or depends(e, x) or facts.is_integer(e) for e in ends)
        return are_whole and constants_defined(body, x, facts.inside(f))
    # The methods for the other binders examine their own bodies.
    return isinstance(f, BINDERS) or all(constants_defined(part, x, facts) for part in f.args)


def apart_from_edges(
    attempt: Callable[[Assumptions], Evaluation | None], binder: Expr, facts: Assumptions
) -> Evaluation | None:
    """The attempt's result or, failing that, one with boundary cases such as p = 0 split off."""
    if result := attempt(facts):
        return result
    edges = _edges(binder, facts)
    if not 0 < len(edges) <= MAX_EDGES:
        return None
    result = attempt(facts.assuming_nonzero(*edges))
    if result is None or is_infinite(result.value):
        return None
    pieces, nonzero = [], result.nonzero
    for edge in edges:
        known = facts.assuming(sp.Eq(edge, 0))
        special = known.eliminate(binder)
        there = prover.evaluate(special, known) if special != binder else Evaluation(binder)
        is_closed = not (there.nonzero or there.value.has(*BINDERS) or is_infinite(there.value))
        if is_closed and lost_binders_exist([binder], known.solved, special, known):
            pieces.append((there.value, sp.Eq(edge, 0)))
        else:
            nonzero += (edge,)
    return Evaluation(held.Piecewise(*pieces, (result.value, True)), result.steps, nonzero)


def _edges(binder: Expr, facts: Assumptions) -> list[Expr]:
    """The symbols that may be 0, and the gaps in the weak inequalities between real symbols."""
    data = {datum.base.label for datum in binder.atoms(sp.Indexed)}
    symbols = {s for s in binder.free_symbols - data if s.is_Symbol}
    weak = (r for r in facts.relations if isinstance(r, sp.LessThan | sp.GreaterThan))
    gaps = {r.gts - r.lts for r in weak if r.free_symbols <= symbols - facts.integers}
    return [edge for edge in sp.ordered(symbols | gaps) if facts.signs(edge) > ZERO]


def evaluate_inside(body: Expr, x: Expr, facts: Assumptions) -> Evaluation | None:
    """Evaluate the binders in a body, to a finite value that holds for every allowed x."""
    if not body.has(*BINDERS):
        return Evaluation(body)
    result = prover.evaluate(body, facts)
    if is_infinite(result.value) or any(depends(e, x) for e in result.nonzero):
        return None
    return result
