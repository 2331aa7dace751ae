"""Evaluating one sum or product: the methods, in the order in which they are tried."""

from sympy import (
    Add,
    Eq,
    Expr,
    Indexed,
    Mul,
    Product,
    Sum,
    beta,
    binomial,
    factorial,
    ff,
    gamma,
    log,
    oo,
    rf,
)
from sympy.core.function import AppliedUndef

from derive.proof import budget, kernel
from derive.proof.assumptions import Assumptions
from derive.proof.binders import BINDERS, opened
from derive.proof.rational import factor_list
from derive.proof.steps import Evaluation, Step
from derive.proof.sums.classical import sum_classical, unfolded
from derive.proof.sums.double import interchanged
from derive.proof.sums.hypergeometric import sum_hypergeometric
from derive.proof.sums.linearity import canonical
from derive.proof.sums.partial_fractions import sum_fractions
from derive.proof.sums.pieces import cut_into_pieces
from derive.proof.sums.products import by_factors
from derive.proof.sums.ranges import (
    is_defined_on,
    is_finite,
    one_by_one,
    runs_forward,
    total,
)
from derive.proof.sums.series import converges, limit_of_partial, sum_series

SHORT = 50  # terms: writing them out is quicker than a search
LONGEST = 5000
_GAMMAS = binomial, factorial, gamma, rf, ff, beta


def evaluate_sum(binder: Sum, facts: Assumptions) -> Evaluation | None:
    """A closed form of the sum, or an equal expression in simpler sums."""
    if found := _written_out(binder, SHORT):
        return found
    if not kernel.is_defined(binder, facts):
        return None
    if not is_finite(binder):
        found = sum_series(binder, facts)
        return found and _with_fewer_exceptions(binder, found, facts)
    for method in _FINITE:
        if found := method(binder, facts):
            return found
    return None


def evaluate_product(binder: Product, facts: Assumptions) -> Evaluation | None:
    """A closed form of the product, or an equal expression in sums and simpler products."""
    if found := _written_out(binder, SHORT):
        return found
    body, k, low, high = opened(binder)
    if low == -oo or not (
        runs_forward(low, high, facts) and is_defined_on(body, k, low, high, facts)
    ):
        return None
    if high == oo:
        return limit_of_partial(binder, facts)
    found = _rewritten("multiply up each factor apart", binder, by_factors(binder, facts))
    return found or _written_out(binder, LONGEST)


def exists(binder: Expr, facts: Assumptions) -> bool:
    """Whether a series converges at every allowed point."""
    return kernel.is_defined(binder, facts) and converges(binder, facts)


def _with_fewer_exceptions(binder: Sum, found: Evaluation, facts: Assumptions) -> Evaluation:
    """The evaluation without the exceptions, such as x = 0 in sin x, that only its proof needed."""
    factors = dict.fromkeys(f for x in found.nonzero for f, power in factor_list(x)[1] if power > 0)
    needed = []
    for x in (x for x in factors if not facts.is_nonzero(x)):
        there = facts.assuming(Eq(x, 0))
        solved = there.eliminate(binder) != binder and there.eliminate(x) == 0
        with budget.collecting_notes():
            defined = solved and kernel.is_defined(found.value, there)
            if not (defined and kernel.is_zero(binder - found.value, there)):
                needed.append(x)
    return Evaluation(found.value, found.steps, tuple(needed))


def _rewritten(reason: str, binder: Expr, value: Expr | None) -> Evaluation | None:
    if value is None or value == binder:
        return None
    return Evaluation(value, (Step(reason, binder, value),))


def _written_out(binder: Expr, most: int) -> Evaluation | None:
    body, k, low, high = opened(binder)
    count = high - low + 1
    if not (count.is_Integer and 0 <= count <= most):
        return None
    combine = Add if isinstance(binder, Sum) else Mul
    return _rewritten("write out the terms", binder, combine(*one_by_one(body, k, low, int(count))))


def _of_constant(binder: Sum, facts: Assumptions) -> Evaluation | None:
    body, k, low, high = opened(binder)
    if k in body.free_symbols or not (
        runs_forward(low, high, facts) and kernel.is_defined(body, facts)
    ):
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
    if constant in (1, body) or not kernel.is_defined(constant, facts):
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
        found = kernel.evaluate(Product(body.args[0], (k, low, high)), facts)
        if body.args[0].is_rational_function(k) and not (
            found.value.has(*BINDERS) or found.nonzero
        ):
            return _rewritten("the logarithm of the product", binder, log(found.value))
    return None


def _by_linearity(binder: Sum, facts: Assumptions) -> Evaluation | None:
    body, k, _, _ = opened(binder)
    if body.has(*_GAMMAS) and not body.has(Indexed, AppliedUndef, log, *BINDERS):
        return _without_constant(binder, facts)
    found = canonical([binder], k, facts)
    return _rewritten("linearity", binder, found and found[0])


def _by_definition(binder: Sum, facts: Assumptions) -> Evaluation | None:
    body, k, low, high = opened(binder)
    value = total(unfolded(body, facts.inside(binder)).value, k, low, high)
    closed = kernel.evaluate(value, facts) if value != binder else None
    if closed is None or closed.value.has(Sum):
        return None
    return _rewritten("write the function as a sum", binder, value)


def _by_interchange(binder: Sum, facts: Assumptions) -> Evaluation | None:
    return _rewritten("change the order of summation", binder, interchanged(binder, facts))


_FINITE = (
    _of_constant,
    cut_into_pieces,
    _of_fractions,
    _of_hypergeometric,
    lambda binder, _: _written_out(binder, LONGEST),
    sum_classical,
    _by_definition,
    _of_logarithm,
    _by_linearity,
    _by_interchange,
)
