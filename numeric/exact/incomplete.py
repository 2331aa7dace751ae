"""The incomplete gamma and beta functions, by series of their own where Arb's lose many bits."""

import math
from collections.abc import Callable

from flint import acb, arb

from numeric.exact.arithmetic import (
    HALF,
    OO,
    ZERO,
    Number,
    ball,
    epsilon,
    integer,
    is_pole,
    is_zero,
    magnitude,
    power,
    reciprocal,
    require_moderate,
    sign,
    widen,
)
from numeric.exact.combinatorial import beta, gamma
from numeric.exact.elementary import Function, arb_method
from numeric.exact.failures import Imprecise, Undefined, Unknown
from numeric.exact.frame import Frame
from numeric.exact.special import MAX_ORDER

MAX_TERMS = 2**18


def _lower_gamma(frame: Frame, s: Number, x: Number) -> Number:
    if is_pole(s):
        raise Undefined("the incomplete gamma function has a pole")
    if x == OO:
        return gamma(frame, s)
    if acb not in (type(ball(s)), type(ball(x))) and s > 100 and 0 < x < s:
        # Arb's own method loses about as many bits as s is large.
        z, bottom = ball(x), ball(s + 1)
        series = _positive_series(frame, lambda k: z / (bottom + k), arb(0))
        return series * power(frame, x, s) * ball(-x).exp() / s
    _require_quick(s, x)
    return arb_method("gamma_lower", x, s)


def _upper_gamma(frame: Frame, s: Number, x: Number) -> Number:
    if x == OO:
        return ZERO
    if acb in (type(ball(s)), type(ball(x))) or not (s > 0 and x >= 0):
        require_moderate(MAX_ORDER, s)
    elif s > 100 and x < s:
        return gamma(frame, s) - _lower_gamma(frame, s, x)
    _require_quick(s, x)
    return arb_method("gamma_upper", x, s)


def _require_quick(s: Number, x: Number) -> None:
    """Near x = s, Arb's incomplete gamma functions take about sqrt(s) steps."""
    if not abs(x - s) > abs(s) / 2000:
        require_moderate(10**9, s)


def _incomplete_beta(frame: Frame, a: Number, b: Number, start: Number, end: Number) -> Number:
    require_moderate(math.inf, a, b, start, end)
    is_real = all(type(number) is not acb for number in (a, b, start, end))
    if is_real and not (a > 0 and b > 0) and all(0 <= x <= 1 for x in (start, end)):
        require_moderate(MAX_ORDER, a, b)
        # The part of the range above 1/2 is taken in 1 - t.
        below, above = zip(*((HALF, 1 - x) if x > HALF else (x, HALF) for x in (start, end)))
        return _beta_by_terms(frame, a, b, *below) - _beta_by_terms(frame, b, a, *above)

    def from_zero(x: Number) -> Number:
        if integer(x) == 0 and ball(a).real > 0:
            return ZERO
        if integer(x) == 1 and ball(b).real > 0:
            return beta(frame, a, b)
        if all(type(number) is not acb for number in (a, b, x)) and a > 0 and b > 0 and 0 < x < 1:
            if x * (a + b + 2) < a + 1:
                return _beta_tail(frame, a, b, x)
            return beta(frame, a, b) - _beta_tail(frame, b, a, 1 - x)
        require_moderate(100, a, b)
        if frame.bits > 512:  # Arb's method for these arguments slows down sharply
            raise Unknown("an incomplete beta function needs too much precision")
        require_moderate(MAX_ORDER, x)
        return arb_method("beta_lower", x, a, b)

    return from_zero(end) - from_zero(start)


def _beta_by_terms(frame: Frame, a: Number, b: Number, start: Number, end: Number) -> Number:
    """The integral of t^(a-1) (1-t)^(b-1) within [0, 1/2], for real a and b of any sign.

    The binomial series of (1-t)^(b-1) is integrated term by term. Unlike the hypergeometric form,
    this has no pole where a parameter is a whole number.
    """
    if start > end:
        return -_beta_by_terms(frame, a, b, end, start)
    if (is_from_zero := is_zero(start)) and sign(a) <= 0:
        raise Undefined("the integral of an incomplete beta function diverges")
    if start == end:
        return ZERO
    if not ball(start).max(ball(end)) < 0.6:
        raise Imprecise("an end of an incomplete beta function is too vague")
    span = arb(0) if is_from_zero else ball(start / end).log()
    weight, total = ball(power(frame, end, a)), arb(0)  # (1 - b)_k end^(a + k) / k!
    for k in range(MAX_TERMS):
        frame.spend(12)
        c = ball(a + k)
        # The integral of u^(c-1) from start/end to 1.
        if is_from_zero:
            integral = 1 / c
        elif abs(c) > 0.25:
            integral = -(c * span).expm1() / c
        else:
            integral = -span * (c * span).hypgeom_1f1(1, 2)
        total += (term := weight * integral)
        weight *= ball((k + 1 - b) * end / (k + 1))
        # From here each term is at most 0.9 of the one before.
        if 2 * abs(b) < k and magnitude(term) <= magnitude(total) * epsilon(frame.bits):
            return widen(total, 9 * magnitude(term))
    raise Unknown("a parameter of an incomplete beta function is too large")


def _beta_tail(frame: Frame, a: Number, b: Number, x: Number) -> Number:
    """The integral from 0 to an x below the mean, by a series of positive, shrinking terms.

    Arb's own method loses about as many bits as a + b is large.
    """
    z, top, bottom = ball(x), ball(a + b), ball(a + 1)
    series = _positive_series(frame, lambda k: z * (top + k) / (bottom + k), z)
    return series * power(frame, x, a) * power(frame, 1 - x, b) / a


def _positive_series(frame: Frame, ratio: Callable[[int], arb], limit: arb) -> arb:
    """1 + r(0) + r(0) r(1) + ..., for ratios below 1 that move steadily to a limit."""
    term = total = arb(1)
    is_hopeless = ratio(MAX_TERMS) ** MAX_TERMS > epsilon(64)
    for k in () if is_hopeless else range(0, MAX_TERMS, 16):
        frame.spend(48)
        for j in range(k, k + 16):
            term *= ratio(j)
            total += term
        if not (largest := ratio(k + 16).max(limit)) < 1:
            raise Imprecise("an argument is too near the mean of a law")
        if (tail := magnitude(term / (1 - largest))) < epsilon(frame.bits):
            return widen(total, tail)
    raise Unknown("a parameter of a law is too large")


INCOMPLETE: dict[str, Function] = {
    "lowergamma": _lower_gamma,
    "uppergamma": _upper_gamma,
    "betainc": _incomplete_beta,
    "betainc_regularized": lambda frame, a, b, start, end: (
        _incomplete_beta(frame, a, b, start, end) * reciprocal(beta(frame, a, b))
    ),
}
