"""The values of sums, integrals, limits and derivatives, and whether they have any."""

from collections.abc import Iterable, Iterator, Mapping

import sympy
from sympy import Basic, Expr, Symbol

from derive import notation
from derive.proof import budget
from derive.proof.algebra.sign_sets import NOT_FINITE
from derive.proof.claims.binders import BINDERS, opened, outermost, rebuilt, substitute
from derive.proof.kernel import dispatch
from derive.proof.kernel.dispatch import attempt
from derive.proof.kernel.domain import is_defined
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.facts.conditions import pieces
from derive.proof.steps import Evaluation
from numeric.held import Integral, Limit, Piecewise, Product, Sum


def evaluate(expr: Expr, facts: Assumptions) -> Evaluation:
    """An expression with each binder that some method can evaluate replaced by its value."""
    if not expr.has(*BINDERS):
        return Evaluation(expr)
    if isinstance(expr, BINDERS):
        if expr not in facts.evaluations:
            facts.evaluations[expr] = Evaluation(expr)  # the answer to a circular question
            try:
                facts.evaluations[expr] = _evaluate_binder(expr, facts)
            except BaseException:
                del facts.evaluations[expr]
                raise
        return facts.evaluations[expr]
    if isinstance(expr, Piecewise):
        parts = [_finite(value, facts.assuming(where)) for value, where in pieces(expr)]
        value = Piecewise(*((part.value, piece.cond) for part, piece in zip(parts, expr.args)))
    else:
        parts = [_finite(part, facts) for part in expr.args]
        value = rebuilt(expr, [part.value for part in parts])
    # A binder with no closed form may now cancel, or be multiplied by zero.
    lost = [binder for part in parts for binder in outermost(part.value) if not value.has(binder)]
    is_sound = exists(sympy.Tuple(*lost), facts) and not _hides_a_gap(expr, value, facts)
    return _joined(value, *parts) if is_sound else Evaluation(expr)


def _hides_a_gap(expr: Expr, value: Expr, facts: Assumptions) -> bool:
    """Whether a part that may lack a value cancelled, as 1/k does in Sum(1, (j, 1, k))/k."""
    parts = (x for x in _partial_parts(expr) if x.free_symbols <= expr.free_symbols)
    values = (evaluate(x, facts).value for x in sympy.ordered(parts) if x != expr)
    with budget.collecting_notes():
        is_kept = all(value.has(x) or is_defined(x, facts) for x in values)
        return not (is_kept or is_defined(expr, facts))


def _partial_parts(expr: Expr) -> Iterator[Expr]:
    """The powers and calls in an expression, which may have no value."""
    yield from (x for x in expr.atoms(sympy.Pow) if not (x.exp.is_Integer and x.exp > 0))
    yield from (x for x in expr.atoms(sympy.Function) if not isinstance(x, Piecewise))


def _finite(expr: Basic, facts: Assumptions) -> Evaluation:
    """An operand's value. An infinite one stays unevaluated: arithmetic would hide it."""
    found = evaluate(expr, facts)
    return Evaluation(expr) if found.value in NOT_FINITE else found


def _joined(value: Expr, *parts: Evaluation) -> Evaluation:
    steps = tuple(step for part in parts for step in part.steps)
    return Evaluation(value, steps, tuple(dict.fromkeys(x for part in parts for x in part.nonzero)))


def _evaluate_binder(binder: Expr, facts: Assumptions) -> Evaluation:
    inner = Evaluation(binder)
    if isinstance(binder, Sum | Product):
        body, variable, low, high = opened(binder)
        terms = _finite(body, facts.inside(binder))
        if any(x.has(variable) and not facts.inside(binder).is_nonzero(x) for x in terms.nonzero):
            terms = Evaluation(body)
        nonzero = tuple(x for x in terms.nonzero if not x.has(variable))
        inner = Evaluation(binder.func(terms.value, (variable, low, high)), terms.steps, nonzero)
        facts = facts.assuming_nonzero(*nonzero)
    budget.check()
    method = dispatch.methods.evaluator(inner.value)
    if method and (found := attempt(method, inner.value, facts)):
        rest = evaluate(found.value, facts)
        if not isinstance(binder, Sum | Product) or not (
            _hides_a_gap(binder, rest.value, facts)
            or _drops_a_binder(inner.value, found.value, facts)
        ):
            return _joined(rest.value, inner, found, rest)
    return inner


def _drops_a_binder(total: Expr, value: Expr, facts: Assumptions) -> bool:
    """Whether a sum's value lacks a series, integral or limit of its terms that may not exist."""
    body = opened(total)[0]
    return _count_limiting(value) < _count_limiting(body) and not exists(body, facts.inside(total))


def exists(expr: Expr, facts: Assumptions) -> bool:
    """Whether the outermost binders of an expression have finite values at each allowed point."""
    for binder in outermost(expr):
        if _is_finite_sum(binder) and exists_unevaluated(binder, facts):
            continue
        found = evaluate(binder, facts)
        if found.value in NOT_FINITE or not all(map(facts.is_nonzero, found.nonzero)):
            return False
        if not all(exists_unevaluated(rest, facts) for rest in outermost(found.value)):
            return False
    return True


def has_value(expr: Basic, facts: Assumptions) -> bool:
    """Whether every part is finite at each allowed point, and every binder converges."""
    return is_defined(expr, facts) and exists(expr, facts)


def lost_binders_exist(
    binders: Iterable[Expr], values: Mapping[Symbol, Expr], result: Expr, facts: Assumptions
) -> bool:
    """Whether each binder exists that a substitution drops from `result`, in whole or in part.

    SymPy takes 0 times anything as 0, so t*Sum(1/k, (k, 1, oo)) loses its series at t = 0.
    """
    for binder in binders:
        there = substitute(binder, values)
        if not (result.has(there) or exists(there, facts)):
            return False
        loses_a_part = there != binder and _loses_a_part(binder, values, there, facts)
        if loses_a_part and not exists(binder, facts.at(values)):
            return False
    return True


def _loses_a_part(
    binder: Expr, values: Mapping[Symbol, Expr], there: Expr, facts: Assumptions
) -> bool:
    """Whether the substitution that gave `there` dropped an inner part that may have no value."""
    if _count_limiting(there) < _count_limiting(binder):
        return True
    outside = facts.without(*(binder.atoms(Symbol) - binder.free_symbols))
    if isinstance(binder, Limit) and binder.args[2].is_Rational:  # the point itself is left out
        outside = outside.assuming_nonzero(binder.args[1] - binder.args[2])
    parts = (substitute(part, values) for part in sympy.ordered(_partial_parts(binder)))
    with budget.collecting_notes():
        return not all(there.has(part) or is_defined(part, outside) for part in parts)


def _count_limiting(expr: Expr) -> int:
    """The number of series, integrals and limits in an expression."""
    binders = expr.atoms(Sum, Product, Integral, Limit)
    return sum(not _is_finite_sum(binder) for binder in binders)


def _is_finite_sum(binder: Expr) -> bool:
    return isinstance(binder, Sum | Product) and not any(
        end in NOT_FINITE for end in opened(binder)[2:]
    )


def exists_unevaluated(binder: Expr, facts: Assumptions) -> bool:
    if _is_finite_sum(binder):
        return exists(opened(binder)[0], facts.inside(binder))
    if attempt(dispatch.methods.exists, binder, facts):
        return True
    budget.missing(f"{notation.plain(binder):.200} was not shown to exist.")
    return False
