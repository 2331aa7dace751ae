"""Special functions of several arguments, and mpmath for those that Arb lacks."""

import math
from collections.abc import Sequence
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
    is_pole,
    magnitude,
    narrow,
    natural,
    power,
    radius,
    real,
    reciprocal,
    require_moderate,
    sign,
    widen,
)
from numeric.exact.combinatorial import zeta
from numeric.exact.conversion import from_mpmath, to_mpmath
from numeric.exact.elementary import Function, arb_method, cos_pi
from numeric.exact.failures import Imprecise, Undefined, Unknown
from numeric.exact.frame import Frame
from numeric.exact.precision import working_precision

MAX_ORDER = 10**4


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
        function = getattr(_context(), name)
        for bits, shift in ((frame.bits, 1), (frame.bits + 32, 0)):
            frame.spend(20_000)
            _context().prec = bits
            try:
                results.append(from_mpmath(function(*convert(numbers, shift, bits))))
            except (ArithmeticError, ValueError, mpmath.libmp.NoConvergence) as error:
                raise Unknown(f"{name} could not be computed") from error
        coarse, fine = map(ball, results)
        return widen(fine, magnitude(fine - coarse) + magnitude(fine) * epsilon(frame.bits))

    return apply


SPECIAL: dict[str, Function] = {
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
