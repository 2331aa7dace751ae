"""Evaluating one sum or product: the methods, in the order in which they are tried."""

from collections.abc import Sequence

from sympy import Add, Expr, Indexed, Integer, Mul, Tuple
from sympy.core.function import AppliedUndef

from derive.proof import budget
from derive.proof.claims.binders import BINDERS, opened, outermost
from derive.proof.functions import gamma_ratios
from derive.proof.kernel import prover
from derive.proof.kernel.binder_values import lost_binders_exist
from derive.proof.kernel.dispatch import BinderMethod
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.normal import simplify
from derive.proof.kernel.sums.classical import sum_classical, unfolded
from derive.proof.kernel.sums.finite.double import interchanged
from derive.proof.kernel.sums.finite.hypergeometric import sum_hypergeometric
from derive.proof.kernel.sums.finite.linearity import canonical
from derive.proof.kernel.sums.finite.products import by_factors
from derive.proof.kernel.sums.infinite.series import converges, limit_of_partial, sum_series
from derive.proof.kernel.sums.partial_fractions import sum_fractions
from derive.proof.kernel.sums.pieces import cut_into_pieces
from derive.proof.kernel.sums.ranges import (
    has_whole_limits,
    is_finite,
    one_by_one,
    runs_forward,
    total,
)
from derive.proof.kernel.sums.special_cases import with_exceptions
from derive.proof.steps import Evaluation, Step
from numeric.held import Product, Sum, log

SHORT = 50  # terms: writing them out is quicker than a search
MAX_TERMS = 5000


def evaluate_sum(binder: Sum, facts: Assumptions) -> Evaluation | None:
    """A closed form of the sum, or an equal expression in simpler sums."""
    return _evaluate(binder, _FINITE if is_finite(binder) else (sum_series,), facts)


def evaluate_product(binder: Product, facts: Assumptions) -> Evaluation | None:
    """A closed form of the product, or an equal expression in sums and simpler products."""
    methods = (_of_factors, _written_out) if is_finite(binder) else (limit_of_partial,)
    return _evaluate(binder, methods, facts)


def _evaluate(
    binder: Expr, methods: Sequence[BinderMethod], facts: Assumptions
) -> Evaluation | None:
    if not has_whole_limits(binder, facts):
        return None
    body, k, *ends = opened(binder)
    huge = any(abs(x) > MAX_TERMS for x in Tuple(*ends).atoms(Integer))
    if huge:  # SymPy would multiply out any factorial or harmonic number, with no way to stop it
        methods = (_of_numeric_limit,)
    if (not huge or body.is_rational_function(k)) and (found := _written_out(binder, facts, SHORT)):
        return found
    if not prover.is_defined(binder, facts):
        return None
    for method in methods:
        try:
            found = method(binder, facts)
        except budget.TooLarge as reason:
            budget.missing(str(reason))
            continue
        if found := found and with_exceptions(binder, found, facts):
            return found
    return None


def exists(binder: Expr, facts: Assumptions) -> bool:
    """Whether a series converges at every allowed point."""
    usable = has_whole_limits(binder, facts) and prover.is_defined(binder, facts)
    return usable and converges(binder, facts)


def _rewritten(reason: str, binder: Expr, value: Expr | None) -> Evaluation | None:
    if value is None or value == binder:
        return None
    return Evaluation(value, (Step(reason, binder, value),))


def _written_out(binder: Expr, facts: Assumptions, most: int = MAX_TERMS) -> Evaluation | None:
    body, k, low, high = opened(binder)
    count = high - low + 1
    if not (count.is_Integer and 0 <= count <= most):
        return None
    value = (Add if isinstance(binder, Sum) else Mul)(*one_by_one(body, k, low, int(count)))
    if inner := outermost(body):
        outside, points = facts.without(k), ({k: low + i} for i in range(count))
        if not all(lost_binders_exist(inner, at, value, outside) for at in points):
            return None
    return _rewritten("write out the terms", binder, value)


def _of_numeric_limit(binder: Expr, facts: Assumptions) -> Evaluation | None:
    """A recurrence in the upper limit needs a symbol there, and wherever else the number stands."""
    body, k, low, high = opened(binder)
    if not (low.is_Integer and high.is_Integer and abs(low) <= MAX_TERMS and low < high):
        return None
    n = facts.fresh("n", binder)
    general = binder.func(body.xreplace({high: n}), (k, low, n))
    whole = facts.assuming(n >= low, integers=[n])
    found = prover.evaluate(general, whole)
    closed = simplify(found.value, whole) if high > MAX_TERMS else found.value
    if closed.has(*BINDERS) or (high > MAX_TERMS and not closed.is_rational_function(n)):
        return None
    value, *nonzero = (x.xreplace({n: high}) for x in (closed, *found.nonzero))
    return Evaluation(
        value, (*found.steps, Step(f"put {n} = {high}", binder, value)), tuple(nonzero)
    )


def _of_factors(binder: Product, facts: Assumptions) -> Evaluation | None:
    if not runs_forward(*opened(binder)[2:], facts):
        return None
    return _rewritten("multiply up each factor apart", binder, by_factors(binder, facts))


def _of_constant(binder: Sum, facts: Assumptions) -> Evaluation | None:
    body, k, low, high = opened(binder)
    if k in body.free_symbols or not runs_forward(low, high, facts):
        return None
    return _rewritten("count the equal terms", binder, (high - low + 1) * body)


def _of_hypergeometric(binder: Sum, facts: Assumptions) -> Evaluation | None:
    body, k, low, high = opened(binder)
    if any(k in part.free_symbols for part in body.atoms(Indexed, AppliedUndef, *BINDERS)):
        return None
    if body.has(*BINDERS):
        return _without_constant(binder, facts)
    return sum_hypergeometric(Sum(body, (k, low, high)), facts)


def _without_constant(binder: Sum, facts: Assumptions) -> Evaluation | None:
    body, k, low, high = opened(binder)
    constant = Mul(*(factor for factor in Mul.make_args(body) if k not in factor.free_symbols))
    if constant in (1, body) or not prover.is_defined(constant, facts):
        return None
    varying = Mul(*(factor for factor in Mul.make_args(body) if k in factor.free_symbols))
    return _rewritten("take out the constant", binder, constant * total(varying, k, low, high))


def _of_fractions(binder: Sum, facts: Assumptions) -> Evaluation | None:
    _, k, low, high = opened(binder)
    found = sum_fractions(binder, facts)
    if not found or not runs_forward(low, high, facts):
        return None
    return _rewritten("partial fractions", binder, found[0] + total(found[1], k, low, high))


def _of_logarithm(binder: Sum, facts: Assumptions) -> Evaluation | None:
    body, k, low, high = opened(binder)
    if isinstance(body, log) and facts.within(k, low, high).is_positive(body.args[0]):
        found = prover.evaluate(Product(body.args[0], (k, low, high)), facts)
        if body.args[0].is_rational_function(k) and not (
            found.value.has(*BINDERS) or found.nonzero
        ):
            return _rewritten("the logarithm of the product", binder, log(found.value))
    return None


def _by_linearity(binder: Sum, facts: Assumptions) -> Evaluation | None:
    body, k, _, _ = opened(binder)
    if gamma_ratios(body) and not body.has(Indexed, AppliedUndef, log, *BINDERS):
        return _without_constant(binder, facts)
    found = canonical([binder], k, facts)
    return _rewritten("linearity", binder, found and found[0])


def _by_definition(binder: Sum, facts: Assumptions) -> Evaluation | None:
    body, k, low, high = opened(binder)
    value = total(unfolded(body, facts.inside(binder)).value, k, low, high)
    closed = prover.evaluate(value, facts) if value != binder else None
    if closed is None or closed.value.has(Sum):
        return None
    return _rewritten("write the function as a sum", binder, value)


def _by_interchange(binder: Sum, facts: Assumptions) -> Evaluation | None:
    return _rewritten("change the order of summation", binder, interchanged(binder, facts))


_FINITE = (
    _of_constant,
    cut_into_pieces,
    _of_numeric_limit,
    _of_fractions,
    _of_hypergeometric,
    _written_out,
    sum_classical,
    _by_definition,
    _of_logarithm,
    _by_linearity,
    _by_interchange,
)
