"""Derivatives of any order, in general and at a point."""

import sympy as sp
from sympy import Expr
from sympy.core.function import AppliedUndef

from derive.notation import plain
from derive.proof import budget
from derive.proof.algebra.rational import factor
from derive.proof.claims.binders import BINDERS, outermost, substitute
from derive.proof.kernel import prover
from derive.proof.kernel.binder_values import lost_binders_exist
from derive.proof.kernel.calculus.differentiate import NotSmooth, Point, depends
from derive.proof.kernel.calculus.neighbourhoods import (
    around,
    constants_defined,
    evaluate_inside,
    fresh_symbol,
    is_infinite,
    near,
)
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.steps import Evaluation, Step
from numeric import held

MAX_ORDER = 30


def differentiate(expr: Expr, x: Expr, facts: Assumptions) -> Expr | None:
    """The derivative in x, if it exists at every point that the facts allow."""
    return _repeat(expr, Point(x, facts), sp.S.One)


def _repeat(expr: Expr, point: Point, order: Expr) -> Expr | None:
    try:
        if not order.is_Integer or order > MAX_ORDER:
            return _general_order(expr, point, order)
        for done in range(order):
            expr = point.derivative(factor(expr) if done > 1 else expr)
    except NotSmooth as error:
        budget.missing(f"{plain(error.args[0])} was not shown to be differentiable there.")
        return None
    return expr


def _general_order(expr: Expr, point: Point, n: Expr) -> Expr:
    """The nth derivative of a sum of exp, sin, cos, log and powers of linear functions."""
    x, facts = point.x, point.facts
    if not (facts.is_integer(n) and facts.is_nonnegative(n)) or depends(n, x):
        raise NotSmooth(expr)
    if expr.is_Add:
        return sp.Add(*(_general_order(part, point, n) for part in expr.args))
    constant, f = expr.as_independent(x, as_Add=False)
    if isinstance(f, held.log) and facts.is_positive(n):
        return constant * _general_order(point.derivative(f), point, n - 1)
    u, p = (f.args[0], None) if isinstance(f, sp.exp | held.sin | held.cos) else f.as_base_exp()
    slope = point.derivative(u)
    if depends(slope, x) or not point.is_real(u):
        raise NotSmooth(expr)
    if p is None:
        return constant * slope**n * (f if isinstance(f, sp.exp) else f.func(u + n * sp.pi / 2))
    if depends(p, x) or not point.has_sign(u, {-1, 1}):
        raise NotSmooth(expr)
    return constant * slope**n * held.ff(p, n) * u ** (p - n)


def _outermost(binder: held.Derivative) -> tuple[Expr, Expr, Expr] | None:
    """The body, variable and order of the last differentiation."""
    *earlier, (x, order) = binder.variable_count
    if not x.is_symbol:
        return None
    return (held.Derivative(binder.expr, *earlier) if earlier else binder.expr), x, order


def evaluate_derivative(binder: held.Derivative, facts: Assumptions) -> Evaluation | None:
    """The value of a derivative that exists at every allowed point."""
    if (parts := _outermost(binder)) is None:
        return None
    body, x, order = parts
    others = body.free_symbols - {x}
    if any(depends(tie, x) and tie.free_symbols & others for tie in facts.equalities):
        budget.missing(f"An assumption ties {plain(x)} to another symbol of its derivative.")
        return None
    inner = Evaluation(body)
    if x.is_Symbol and body.has(*BINDERS):
        inner = evaluate_inside(body, x, around(x, facts)) or inner
    value = _repeat(inner.value, Point(x, facts), order)
    if value is None and inner.value != body:
        inner, value = Evaluation(body), _repeat(body, Point(x, facts), order)
    if (
        value is None
        and x.is_Symbol
        and order in range(MAX_ORDER)
        and not inner.value.has(*BINDERS)
    ):
        from derive.proof.kernel.calculus.joints import across_joints

        value = across_joints(inner.value, x, int(order), facts)
    if value is None or value == binder or not prover.has_value(inner.value, facts):
        return None
    return Evaluation(value, (*inner.steps, Step("Differentiate", binder, value)), inner.nonzero)


def exists(binder: held.Derivative, facts: Assumptions) -> bool:
    """Whether this is a derivative of a function that is only named, and so taken to be smooth."""
    return isinstance(binder.expr, AppliedUndef) and all(a.is_Symbol for a in binder.expr.args)


def evaluate_subs(binder: held.Subs, facts: Assumptions) -> Evaluation | None:
    """The value of an expression, most often a derivative, at a point."""
    body, variables, values = binder.args
    if is_infinite(values):  # an antiderivative "at infinity" is its limit there
        return Evaluation(held.Limit(body, *variables, *values)) if len(values) == 1 else None
    names: dict[Expr, Expr] = {}
    for x in variables:
        names[x] = fresh_symbol(facts, binder, *names.values())
    body = body.xreplace(names)
    steps: tuple[Step, ...] = ()
    nonzero: tuple[Expr, ...] = ()
    points = dict(zip(names.values(), values))
    if body.has(held.Derivative):
        if not all(map(facts.is_real, values)):
            return None
        derivatives = (d for d in outermost(body) if isinstance(d, held.Derivative))
        found = {d: _at_point(d, points, facts) for d in derivatives}
        for derivative, result in found.items():
            if result is None:
                return None
            body = body.xreplace({derivative: result.value})
            steps, nonzero = steps + result.steps, nonzero + result.nonzero
        if any(d.free_symbols & points.keys() for d in body.atoms(held.Derivative)):
            return None
    # The body is examined before the values go in too, or k/x at x = k would cancel unseen.
    if not prover.is_defined(body, facts.at(points)):
        return None
    binders, body = outermost(body), substitute(body, points)
    if not (prover.is_defined(body, facts) and lost_binders_exist(binders, points, body, facts)):
        return None
    return Evaluation(body, (*steps, Step("Evaluate at the point", binder, body)), nonzero)


def _at_point(
    d: held.Derivative, points: dict[Expr, Expr], facts: Assumptions
) -> Evaluation | None:
    """A formula for the derivative that is right at the point."""
    if (parts := _outermost(d)) is None:
        return None
    body, x, order = parts
    for y, value in points.items():
        facts = facts if y == x else near(d, y, value, 0, facts)
    if x not in points:
        return evaluate_derivative(d, facts)
    if (inner := evaluate_inside(body, x, near(body, x, points[x], 0, facts))) is None:
        return None
    here = Point(x, facts, points[x])
    value = _repeat(inner.value, here, order)
    if value is None or not constants_defined(inner.value, x, facts):
        return None
    if not prover.has_value(here.at(inner.value), facts):
        return None
    return Evaluation(value, (*inner.steps, Step("Differentiate", d, value)), inner.nonzero)
