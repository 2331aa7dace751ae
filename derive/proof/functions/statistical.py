"""The standard normal law's functions, and the logistic function and its inverse."""

from sympy import Expr, S, exp, pi, sqrt

from derive.proof.algebra.sign_sets import ANYTHING, UNEQUAL, Possible, Signed
from derive.proof.functions.record import Facts, Function, always, between, positive, where
from numeric import held
from numeric.statistical import Phi_inv, expit, phi


def _density(x: Expr) -> Expr:
    return exp(-(x**2) / 2) / sqrt(2 * pi)


def _logistic(x: Expr) -> Expr:
    return 1 / (1 + exp(-x))


def _log_odds(p: Expr) -> Expr:
    return held.log(p / (1 - p))


def _is_probability(facts: Facts, p: Expr) -> bool:
    return facts.is_positive(p) and facts.is_positive(1 - p)


def _distribution_bounds(facts: Facts, value: Expr, x: Expr) -> list[Signed]:
    """Those of the distribution function of a law on the whole line, with median 0."""
    return [*between(0, value, 1, strictly=True), Signed(value - S.Half, facts.signs(x))]


def _quantile_signs(facts: Facts, p: Expr) -> Possible:
    return facts.signs(p - S.Half) if _is_probability(facts, p) else ANYTHING


RECORDS = [
    Function(
        "Phi",
        signs=positive,
        bounds=_distribution_bounds,
        definition=lambda facts, x: (1 + held.erf(x / sqrt(2))) / 2,
        formula=lambda x: held.erfc(-x / sqrt(2)) / 2,
        derivative=phi,
        is_entire=True,
        is_eventually_monotone=always,
    ),
    Function(
        "phi",
        signs=positive,
        complex_signs=lambda facts, x: UNEQUAL,
        definition=where(always, _density),
        formula=_density,
        derivative=lambda x: -x * phi(x),
        is_entire=True,
        is_eventually_monotone=always,
    ),
    Function(
        "Phi_inv",
        requires=_is_probability,
        signs=_quantile_signs,
        definition=lambda facts, p: sqrt(2) * held.erfinv(2 * p - 1),
        derivative=lambda p: 1 / phi(Phi_inv(p)),
        analytic=lambda p: [p, 1 - p],
        is_continuous=True,
    ),
    Function(
        "expit",
        singular=lambda x: [1 + exp(-x)],
        signs=positive,
        bounds=_distribution_bounds,
        definition=where(always, _logistic),
        formula=_logistic,
        derivative=lambda x: expit(x) * expit(-x),
        analytic=lambda x: [],
        is_continuous=True,
        is_eventually_monotone=always,
    ),
    Function(
        "logit",
        divisors=lambda p: [1 - p],
        singular=lambda p: [p],
        signs=_quantile_signs,
        definition=where(always, _log_odds),
        formula=_log_odds,
        derivative=lambda p: 1 / (p * (1 - p)),
        analytic=lambda p: [p, 1 - p],
        is_continuous=True,
    ),
]
