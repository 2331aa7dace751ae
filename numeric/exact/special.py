"""Special functions of several arguments, and mpmath for those that Arb lacks."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import mpmath
from flint import acb, arb

from numeric.exact.arithmetic import (
    HALF,
    ONE,
    OO,
    ZERO,
    Number,
    ball,
    epsilon,
    fit,
    integer,
    is_zero,
    magnitude,
    narrow,
    power,
    radius,
    real,
    reciprocal,
    require_moderate,
    sign,
    widen,
)
from numeric.exact.combinatorial import beta, gamma, is_pole, natural, zeta
from numeric.exact.conversion import from_mpmath, to_mpmath
from numeric.exact.elementary import Function, arb_method, cos_pi
from numeric.exact.failures import Imprecise, Undefined, Unknown
from numeric.exact.frame import Frame
from numeric.exact.precision import working_precision

MAX_ORDER = 10**4
MAX_TERMS = 2**18


def _argument_last(method: str, limit: float = MAX_ORDER) -> Function:
    """SymPy writes the parameters and then the argument; Arb has the argument first."""

    def apply(frame: Frame, *numbers: Number) -> Number:
        require_moderate(limit, *numbers[:-1])
        return arb_method(method, numbers[-1], *numbers[:-1])

    return apply


def _moderate(method: str) -> Function:
    def apply(frame: Frame, *numbers: Number) -> Number:
        require_moderate(MAX_ORDER, *numbers)
        return arb_method(method, *numbers)

    return apply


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
        return _moderate("beta_lower")(frame, x, a, b)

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


def hypergeometric(
    frame: Frame, tops: Sequence[Number], bottoms: Sequence[Number], z: Number
) -> Number:
    """pFq, summed exactly if it terminates."""
    require_moderate(10**9, *tops, *bottoms)
    require_moderate(math.inf, z)
    length = min((-int(integer(a) or 0) for a in tops if is_pole(a)), default=None)
    if length is not None:
        term = total = ONE
        for k in range(length):
            frame.spend(4 + len(tops) + len(bottoms))
            for a in tops:
                term *= a + k
            for b in (*bottoms, ONE):
                term *= reciprocal(b + k)
            term = fit(term * z, frame.room)
            total += term
        return total
    if any(map(is_pole, bottoms)):
        raise Undefined("the hypergeometric function has a pole")
    if magnitude(z) > 10 * MAX_ORDER:
        require_moderate(MAX_ORDER, *tops, *bottoms)
    if len(tops) > len(bottoms) + 1:
        raise Unknown("the hypergeometric series does not converge")
    if len(tops) == len(bottoms) + 1 > 2 and not magnitude(z) < 1:
        return by_mpmath("hyper")(frame, tops, bottoms, z)
    return narrow(acb(ball(z)).hypgeom([*map(acb, tops)], [*map(acb, bottoms)]))


def _spherical_j(frame: Frame, n: Number, x: Number) -> Number:
    require_moderate(MAX_ORDER, n)
    series = acb(-(ball(x) ** 2) / 4).hypgeom_0f1(acb(n + 3 * HALF), regularized=True)
    return narrow(series * power(frame, x / 2, n) * arb.pi().sqrt() / 2)


def _spherical_y(frame: Frame, n: Number, x: Number) -> Number:
    if integer(n) is not None:
        return -cos_pi(frame, n) * _spherical_j(frame, -n - 1, x)
    return SPECIAL["bessely"](frame, n + HALF, x) * power(frame, 2 * x / arb.pi(), -HALF)


def _hankel(first: str, second: str, side: int) -> Function:
    """J + iY or J - iY, from the names of the two kinds."""
    return lambda frame, n, x: narrow(
        SPECIAL[first](frame, n, x) + acb(0, side) * SPECIAL[second](frame, n, x)
    )


def _spherical_harmonic(frame: Frame, n: Number, m: Number, theta: Number, phi: Number) -> Number:
    degree = natural(n, MAX_ORDER)
    if not 0 <= real(theta) <= arb.pi():  # authors differ on the sign of sin(theta) there
        raise Unknown("a polar angle is not between 0 and pi")
    order = natural(m + n, 2 * degree) - degree
    return narrow(acb.spherical_y(degree, order, acb(ball(theta)), acb(ball(phi))))


def _elliptic_pi(frame: Frame, n: Number, x: Number, m: Number = None) -> Number:
    numbers = (n, x) if m is None else (n, x, m)
    require_moderate(MAX_ORDER, *numbers)
    return narrow((acb.elliptic_pi if m is None else acb.elliptic_pi_inc)(*map(acb, numbers)))


def _stieltjes(frame: Frame, n: Number, a: Number = ONE) -> Number:
    require_moderate(MAX_ORDER, a)
    frame.spend(20_000)
    return narrow(acb.stieltjes(natural(n, 100), acb(a)))


def _lambert_w(frame: Frame, x: Number, branch: Number = ZERO) -> Number:
    if (k := integer(branch)) is None:
        raise Undefined("a branch has to be an integer")
    if k == 0 and (x == OO or integer(x) == 0):
        return x
    return narrow(acb(ball(x)).lambertw(k))


def _polylog(frame: Frame, s: Number, z: Number) -> Number:
    if integer(z) == 1 and sign(ball(s).real - 1) <= 0:
        raise Undefined("the polylogarithm is singular at 1")
    require_moderate(MAX_ORDER, s)
    return zeta(frame, s) if integer(z) == 1 else arb_method("polylog", z, s)


def _elliptic_e(frame: Frame, x: Number, m: Number = None) -> Number:
    return arb_method("elliptic_e", x) if m is None else arb_method("elliptic_e_inc", x, m)


@cache
def _context() -> Any:
    """mpmath with a precision of its own, so that the user's is left alone."""
    return mpmath.mp.clone()


def by_mpmath(name: str) -> Function:
    """mpmath's function. Its error is estimated from a coarser value, at the edge of each ball."""

    def convert(x: Any, shift: int, bits: int) -> Any:
        if isinstance(x, Sequence):
            return [convert(y, shift, bits) for y in x]
        require_moderate(1000, x)
        if radius(x) > (1 + magnitude(x)) * epsilon(bits // 2):
            raise Imprecise(f"an argument of {name} is not known closely enough")
        with working_precision(2 * bits):
            return to_mpmath(ball(x) + shift * radius(x), _context())

    def apply(frame: Frame, *numbers: Any) -> Number:
        frame.rigorous = False
        results = []
        for bits, shift in ((frame.bits, 1), (frame.bits + 32, 0)):
            frame.spend(20_000)
            _context().prec = bits
            try:
                results.append(
                    from_mpmath(getattr(_context(), name)(*convert(numbers, shift, bits)))
                )
            except (ArithmeticError, ValueError, mpmath.libmp.NoConvergence) as error:
                raise Unknown(f"{name} could not be computed") from error
        coarse, fine = map(ball, results)
        return widen(fine, magnitude(fine - coarse) + magnitude(fine) * epsilon(frame.bits))

    return apply


SPECIAL: dict[str, Function] = {
    "lowergamma": _lower_gamma,
    "uppergamma": _upper_gamma,
    "betainc": _incomplete_beta,
    "betainc_regularized": lambda frame, a, b, start, end: (
        _incomplete_beta(frame, a, b, start, end) * reciprocal(beta(frame, a, b))
    ),
    "expint": _argument_last("expint"),
    "besseli": _argument_last("bessel_i", 10**9),
    "besselj": _argument_last("bessel_j", 10**9),
    "besselk": _argument_last("bessel_k", 10**9),
    "bessely": _argument_last("bessel_y", 10**9),
    "hyper": hypergeometric,
    "LambertW": _lambert_w,
    "polylog": _polylog,
    "lerchphi": _moderate("lerch_phi"),
    "dirichlet_eta": _moderate("dirichlet_eta"),
    "elliptic_e": _elliptic_e,
    "elliptic_f": _moderate("elliptic_f"),
    "elliptic_pi": _elliptic_pi,
    "jn": _spherical_j,
    "yn": _spherical_y,
    "hankel1": _hankel("besselj", "bessely", 1),
    "hankel2": _hankel("besselj", "bessely", -1),
    "hn1": _hankel("jn", "yn", 1),
    "hn2": _hankel("jn", "yn", -1),
    "Ynm": _spherical_harmonic,
    "stieltjes": _stieltjes,
    "airyaiprime": lambda frame, x: narrow(ball(x).airy_ai(derivative=1)),
    "airybiprime": lambda frame, x: narrow(ball(x).airy_bi(derivative=1)),
    **{name: by_mpmath(name) for name in ("meijerg", "appellf1")},
}
