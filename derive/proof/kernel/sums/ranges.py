"""The range of a sum or product: its direction, its terms one by one, and the terms that are 0."""

from sympy import Dummy, Expr, S, Symbol, oo

from derive import notation
from derive.proof import budget
from derive.proof.claims.binders import BINDERS, opened, substitute
from derive.proof.kernel import prover
from derive.proof.kernel.facts.assumptions import Assumptions
from numeric.held import Piecewise, Product, Sum


def total(body: Expr, k: Symbol, low: Expr, high: Expr) -> Expr:
    """The sum as given, or 0 if its body is 0."""
    return body if body == 0 else Sum(body, (k, low, high))


def runs_forward(low: Expr, high: Expr, facts: Assumptions) -> bool:
    """Whether high >= low - 1. Below that, some take a sum as empty and some as reversed."""
    if high.is_infinite or low.is_infinite or facts.is_nonnegative(high - low + 1):
        return True
    budget.missing(
        f"A sum or product from {notation.plain(low)} to {notation.plain(high)} has two "
        f"conventions unless {notation.plain(high >= low - 1)}."
    )
    return False


def one_by_one(body: Expr, k: Symbol, first: Expr, count: int) -> list[Expr]:
    """The body at `count` successive values of the index."""
    values = []
    for i in range(count):
        budget.check()
        values.append(substitute(body, {k: first + i}))
    return values


def is_defined_on(body: Expr, k: Symbol, low: Expr, high: Expr, facts: Assumptions) -> bool:
    """Whether the body is finite for low <= k <= high."""
    return prover.is_defined(body, facts.within(k, low, high))


def is_zero_on(body: Expr, k: Symbol, low: Expr, high: Expr, facts: Assumptions) -> bool:
    """Whether the body is finite and 0 for low <= k <= high."""
    return prover.vanishes(body, facts.within(k, low, high))


def is_finite(binder: Expr) -> bool:
    """Whether a sum or product has finite limits."""
    return not any(end.is_infinite for limit in binder.limits for end in limit[1:])


def has_whole_limits(expr: Expr, facts: Assumptions) -> bool:
    """Whether each sum and product runs from an integer or -oo to an integer or oo."""
    if not isinstance(expr, (Sum, Product)):
        return all(has_whole_limits(part, facts) for part in expr.args if part.has(Sum, Product))
    body, _, low, high = opened(expr)
    whole = (low == -oo or facts.is_integer(low)) and (high == oo or facts.is_integer(high))
    return whole and (not body.has(Sum, Product) or has_whole_limits(body, facts.inside(expr)))


def exposed(expr: Expr) -> list[Expr]:
    """The finite sums and products that lie inside no other binder and under no condition."""
    if isinstance(expr, (Sum, Product)):
        return [expr] if is_finite(expr) else []
    if isinstance(expr, (*BINDERS, Piecewise)):
        return []
    return list(dict.fromkeys(binder for part in expr.args for binder in exposed(part)))


def as_combination(expr: Expr, binders: list[Expr]) -> tuple[list[Expr], Expr] | None:
    """The weight of each binder, and the rest, if the expression is linear in them."""
    marks = [Dummy() for _ in binders]
    linear = expr.xreplace(dict(zip(binders, marks)))
    if not linear.is_polynomial(*marks):
        return None
    weights = [linear.diff(mark) for mark in marks]
    if any(weight.has(*marks, *BINDERS) for weight in weights):
        return None
    return weights, linear.xreplace(dict.fromkeys(marks, S.Zero))
