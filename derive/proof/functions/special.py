"""Error functions, incomplete gamma and beta functions, Bessel functions and the like.

Sources: DLMF 7.12, 8.7, 8.8, 8.11, 8.17, 8.19, 10.29, 10.40.
"""

from collections.abc import Callable
from math import factorial

from sympy import Add, E, EulerGamma, Expr, Mul, S, Tuple, exp, pi, sqrt

from derive.proof.algebra.sign_sets import (
    ANYTHING,
    NONNEGATIVE,
    POSITIVE,
    REAL,
    ZERO,
    Possible,
    Signed,
)
from derive.proof.functions.record import (
    Facts,
    Function,
    Truncation,
    always,
    between,
    odd,
    on_positives,
    positive,
    real,
    sign_of_argument,
)
from numeric import held
from numeric.held import besseli, besselj, besselk, betainc, erf, erfinv, gamma, log, uppergamma


def _rising(a: Expr, count: int) -> Expr:
    return Mul(*(a + j for j in range(count)))


def _upper_gamma_at_infinity(facts: Facts, n: int, a: Expr, x: Expr) -> Truncation:
    front = x ** (a - 1) * exp(-x)
    return front * Add(*(_rising(a - k, k) / x**k for k in range(n))), front / x**n


def _lower_gamma_at_zero(facts: Facts, n: int, a: Expr, x: Expr) -> Truncation | None:
    if not facts.is_positive(a):
        return None
    return x**a * Add(*((-x) ** k / (factorial(k) * (a + k)) for k in range(n))), x ** (a + n)


def _erfc_at_infinity(facts: Facts, n: int, x: Expr) -> Truncation:
    formula, error = _upper_gamma_at_infinity(facts, n, S.Half, x**2)
    return formula / sqrt(pi), error


def _expint_at_infinity(facts: Facts, n: int, order: Expr, x: Expr) -> Truncation:
    formula, error = _upper_gamma_at_infinity(facts, n, 1 - order, x)
    return x ** (order - 1) * formula, x ** (order - 1) * error


def _bessel_i_at_infinity(facts: Facts, n: int, order: Expr, x: Expr) -> Truncation:
    front = exp(x) / sqrt(2 * pi * x)
    tops = (_rising(S.Half - order, k) * _rising(S.Half + order, k) for k in range(n))
    terms = (top / (factorial(k) * (2 * x) ** k) for k, top in enumerate(tops))
    return front * Add(*terms), front / x**n


def _beta_at_zero(
    facts: Facts, n: int, a: Expr, b: Expr, start: Expr, x: Expr
) -> Truncation | None:
    if not (start == 0 and facts.is_positive(a)):
        return None
    terms = (_rising(1 - b, k) * x**k / (factorial(k) * (a + k)) for k in range(n))
    return x**a * Add(*terms), x ** (a + n)


def _rest_of(
    total: Callable[..., Expr], series: Callable[..., Truncation | None]
) -> Callable[..., Truncation | None]:
    """The series of a total less a function whose series is known."""

    def rest(facts: Facts, n: int, *args: Expr) -> Truncation | None:
        found = series(facts, n, *args)
        return found and (total(*args) - found[0], found[1])

    return rest


def _signs_by_order(facts: Facts, order: Expr, x: Expr) -> Possible:
    if not facts.is_positive(x):
        return ANYTHING
    return POSITIVE if facts.is_nonnegative(order) else REAL


def _is_beta_integral(facts: Facts, a: Expr, b: Expr, *ends: Expr) -> bool:
    inside = all(facts.is_real(x) and facts.is_nonnegative(x * (1 - x)) for x in ends)
    return inside and on_positives(facts, a, b)


def _beta_signs(facts: Facts, a: Expr, b: Expr, start: Expr, x: Expr) -> Possible:
    return facts.signs(x - start) if _is_beta_integral(facts, a, b, start, x) else ANYTHING


def _other_beta_tail(facts: Facts, a: Expr, b: Expr, start: Expr, x: Expr) -> Expr | None:
    if not (start == 0 and on_positives(facts, a, b)):
        return None
    return held.beta(a, b) - betainc(b, a, 0, 1 - x)


def _lowered_beta(a: Expr, b: Expr, start: Expr, x: Expr) -> list[Expr]:
    if start != 0 or 1 in (a, b):  # at 1, a factor 0 would hide a divergent integral
        return []
    by_a = (a - 1) * betainc(a - 1, b, 0, x) - x ** (a - 1) * (1 - x) ** b
    by_b = (b - 1) * betainc(a, b - 1, 0, x) + x**a * (1 - x) ** (b - 1)
    return [by_a / (a + b - 1), by_b / (a + b - 1)]


def _elementary_beta(a: Expr, b: Expr, start: Expr, x: Expr) -> Expr | None:
    if start != 0:
        return None
    if b == 1:
        return x**a / a
    if a == 1:
        return (1 - (1 - x) ** b) / b
    return 2 * held.asin(sqrt(x)) if a == b == S.Half else None


def _elementary_bessel_k(order: Expr, x: Expr) -> Expr | None:
    return sqrt(pi / 2) / sqrt(x) * exp(-x) if order in (S.Half, -S.Half) else None


def _is_bessel_finite(facts: Facts, order: Expr, x: Expr) -> bool:
    return facts.is_nonnegative(order) or facts.is_integer(order) or facts.is_nonzero(x)


def _has_positive_argument(facts: Facts, *args: Expr) -> bool:
    return facts.is_positive(args[-1])


def _converges(facts: Facts, above: Tuple, below: Tuple, x: Expr) -> bool:
    """Whether a hypergeometric series converges, or is continued with no cut in the way."""
    excess = len(above) - len(below)
    return excess <= 0 or excess == 1 and facts.is_positive(1 - x)


def _hypergeometric_signs(facts: Facts, above: Tuple, below: Tuple, x: Expr) -> Possible:
    if not _converges(facts, above, below, x):
        return ANYTHING
    return POSITIVE if all(map(facts.is_nonnegative, (*above, *below, x))) else REAL


def _elliptic_signs(facts: Facts, m: Expr) -> Possible:
    return POSITIVE if facts.is_positive(1 - m) else ANYTHING


_ERROR_FUNCTIONS = [
    Function(
        "erf",
        signs=sign_of_argument,
        bounds=lambda facts, y, x: between(-1, y, 1, strictly=True),
        vanishes_with=lambda x: x,
        reflection=odd,
        inverse_of="erfinv",
        derivative=lambda x: 2 * exp(-(x**2)) / sqrt(pi),
        is_entire=True,
        is_eventually_monotone=always,
        at_infinity=_rest_of(lambda x: S.One, _erfc_at_infinity),
    ),
    Function(
        "erfc",
        signs=positive,
        bounds=lambda facts, y, x: [Signed(1 - y, facts.signs(x)), Signed(2 - y, POSITIVE)],
        definition=lambda facts, x: 1 - erf(x),
        is_readable=True,
        reflection=lambda mirrored: 2 - mirrored,
        formula=lambda x: 1 - erf(x),
        derivative=lambda x: -2 * exp(-(x**2)) / sqrt(pi),
        is_entire=True,
        is_eventually_monotone=always,
        at_infinity=_erfc_at_infinity,
    ),
    Function(
        "erfi",
        signs=sign_of_argument,
        vanishes_with=lambda x: x,
        reflection=odd,
        derivative=lambda x: 2 * exp(x**2) / sqrt(pi),
        is_entire=True,
        is_eventually_monotone=always,
    ),
    Function("erf2", (2,), definition=lambda facts, x, y: erf(y) - erf(x), is_readable=True),
    Function(
        "erfinv",
        requires=lambda facts, p: facts.is_real(p) and facts.is_positive(1 - p**2),
        signs=lambda facts, p: facts.signs(p) if facts.is_positive(1 - p**2) else ANYTHING,
        reflection=odd,
        inverse_of="erf",
        derivative=lambda p: sqrt(pi) * exp(erfinv(p) ** 2) / 2,
        analytic=lambda p: [1 - p, 1 + p],
    ),
    Function(
        "erfcinv",
        requires=lambda facts, p: facts.is_real(p) and facts.is_positive(p * (2 - p)),
        definition=lambda facts, p: erfinv(1 - p),
    ),
]

_INCOMPLETE = [
    Function(
        "lowergamma",
        (2,),
        requires=lambda facts, a, x: facts.is_positive(a),
        signs=_signs_by_order,
        definition=lambda facts, a, x: (
            gamma(a) - uppergamma(a, x) if facts.is_positive(a) else None
        ),
        derivative=lambda a, x: x ** (a - 1) * exp(-x),
        analytic=lambda a, x: [a, x],
        is_eventually_monotone=on_positives,
        at_infinity=_rest_of(lambda a, x: gamma(a), _upper_gamma_at_infinity),
        at_zero=_lower_gamma_at_zero,
    ),
    Function(
        "uppergamma",
        (2,),
        requires=lambda facts, a, x: facts.is_positive(a) or facts.is_nonzero(x),
        signs=_signs_by_order,
        lowered=lambda a, x: [(a - 1) * uppergamma(a - 1, x) + x ** (a - 1) * exp(-x)],
        derivative=lambda a, x: -(x ** (a - 1)) * exp(-x),
        analytic=lambda a, x: [x],
        is_eventually_monotone=_has_positive_argument,
        at_infinity=_upper_gamma_at_infinity,
        at_zero=_rest_of(lambda a, x: gamma(a), _lower_gamma_at_zero),
    ),
    Function(
        "betainc",
        (4,),
        requires=_is_beta_integral,
        signs=_beta_signs,
        complement=_other_beta_tail,
        elementary=_elementary_beta,
        lowered=_lowered_beta,
        derivative=lambda a, b, start, x: x ** (a - 1) * (1 - x) ** (b - 1),
        analytic=lambda a, b, start, x: [a, x, 1 - x] if start == 0 else None,
        at_zero=_beta_at_zero,
    ),
    Function(
        "betainc_regularized",
        (4,),
        requires=_is_beta_integral,
        signs=_beta_signs,
        formula=lambda a, b, start, x: betainc(a, b, start, x) / held.beta(a, b),
    ),
]

_INTEGRALS = [
    Function(
        "expint",
        (2,),
        singular=lambda order, x: [x],
        derivative=lambda order, x: -held.expint(order - 1, x),
        analytic=lambda order, x: [x],
        is_eventually_monotone=_has_positive_argument,
        at_infinity=_expint_at_infinity,
        at_zero=lambda facts, n, order, x: (-EulerGamma - log(x), x) if order == 1 else None,
    ),
    Function(
        "Ei",
        singular=lambda x: [x],
        signs=real,
        derivative=lambda x: exp(x) / x,
        analytic=lambda x: [x**2],
        is_eventually_monotone=always,
    ),
    Function(
        "Si",
        signs=real,
        reflection=odd,
        derivative=held.sinc,
        is_entire=True,
        at_infinity=lambda facts, n, x: (pi / 2, 1 / x),
    ),
    Function(
        "Ci", singular=lambda x: [x], derivative=lambda x: held.cos(x) / x, analytic=lambda x: [x]
    ),
    Function("Chi", singular=lambda x: [x]),
    *(Function(name, signs=real) for name in ("Shi", "fresnels", "fresnelc", "airyai", "airybi")),
    Function("elliptic_k", singular=lambda m: [m - 1], signs=_elliptic_signs),
    Function("elliptic_e", signs=_elliptic_signs),
]

_BESSEL = [
    Function(
        "besseli",
        (2,),
        requires=_is_bessel_finite,
        signs=_signs_by_order,
        lowered=lambda a, x: [besseli(a - 2, x) - 2 * (a - 1) / x * besseli(a - 1, x)],
        derivative=lambda a, x: besseli(a - 1, x) / 2 + besseli(a + 1, x) / 2,
        analytic=lambda a, x: [] if a.is_Integer else [x],
        is_eventually_monotone=_has_positive_argument,
        at_infinity=_bessel_i_at_infinity,
    ),
    Function(
        "besselk",
        (2,),
        singular=lambda a, x: [x],
        signs=_signs_by_order,
        elementary=_elementary_bessel_k,
        lowered=lambda a, x: [besselk(a - 2, x) + 2 * (a - 1) / x * besselk(a - 1, x)],
        derivative=lambda a, x: -besselk(a - 1, x) / 2 - besselk(a + 1, x) / 2,
        analytic=lambda a, x: [x],
        is_eventually_monotone=_has_positive_argument,
    ),
    Function(
        "besselj",
        (2,),
        requires=_is_bessel_finite,
        derivative=lambda a, x: besselj(a - 1, x) / 2 - besselj(a + 1, x) / 2,
        analytic=lambda a, x: [] if a.is_Integer else [x],
    ),
    Function("bessely", (2,), singular=lambda a, x: [x]),
]

_OTHERS = [
    Function(
        "LambertW",
        signs=lambda facts, x: facts.signs(x) if facts.signs(x) <= NONNEGATIVE else ANYTHING,
        derivative=lambda x: held.LambertW(x) / (x * (1 + held.LambertW(x))),
        analytic=lambda x: [x + 1 / E, x**2],
        is_eventually_monotone=always,
    ),
    Function(
        "polylog",
        (2,),
        requires=lambda facts, s, x: facts.is_positive(s - 1) or facts.is_nonzero(x - 1),
        definition=lambda facts, s, x: -log(1 - x) if s == 1 else None,
        derivative=lambda s, x: held.polylog(s - 1, x) / x,
        analytic=lambda s, x: [x**2, 1 - x],
    ),
    Function(
        "hyper",
        (3,),
        poles=lambda above, below, x: list(below),
        requires=_converges,
        signs=_hypergeometric_signs,
        definition=lambda facts, above, below, x: S.One if facts.signs(x) <= ZERO else None,
        is_readable=True,
    ),
]

RECORDS = _ERROR_FUNCTIONS + _INCOMPLETE + _INTEGRALS + _BESSEL + _OTHERS
