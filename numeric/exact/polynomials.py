"""Families of polynomials, exact at rational points. The degree is the first argument."""

import math
from collections.abc import Callable

from flint import arb, fmpq, fmpz

from numeric.exact.arithmetic import (
    HALF,
    ONE,
    ZERO,
    Number,
    fit,
    integer,
    is_pole,
    natural,
    power,
    reciprocal,
    require_moderate,
)
from numeric.exact.combinatorial import (
    binomial,
    fibonacci,
    gamma,
    reciprocal_gamma,
    rising,
)
from numeric.exact.elementary import Function, arb_method, cos_pi
from numeric.exact.failures import Unknown
from numeric.exact.frame import Frame
from numeric.exact.special import MAX_ORDER, hypergeometric


def _polynomial(function: Function) -> Function:
    def apply(frame: Frame, degree: Number, *numbers: Number) -> Number:
        natural(degree, 10**6)
        require_moderate(math.inf, *numbers)
        return function(frame, degree, *numbers)

    return apply


def _explicit(frame: Frame, last: Number, term: Callable[[fmpq], Number]) -> Number:
    """term(0) + ... + term(last), for parameters at which a hypergeometric form has a pole."""
    count = natural(last, 2000) + 1
    frame.spend(count * (20 + count / 8))
    return fit(sum((term(fmpq(k)) for k in range(count)), ZERO), frame.room)


def _jacobi(frame: Frame, n: Number, a: Number, b: Number, x: Number) -> Number:
    def term(k: fmpq) -> Number:
        weight = binomial(frame, n + a, n - k) * binomial(frame, n + b, k)
        return weight * power(frame, (x - 1) / 2, k) * power(frame, (x + 1) / 2, n - k)

    if is_pole(a + 1):
        return _explicit(frame, n, term)
    scale = rising(frame, a + 1, n) * reciprocal(gamma(frame, n + 1))
    return scale * hypergeometric(frame, [-n, n + a + b + 1], [a + 1], (1 - x) / 2)


def _gegenbauer(frame: Frame, n: Number, a: Number, x: Number) -> Number:
    def term(k: fmpq) -> Number:
        weight = rising(frame, a, n - k) / gamma(frame, k + 1) / gamma(frame, n - 2 * k + 1)
        return cos_pi(frame, k) * weight * power(frame, 2 * x, n - 2 * k)

    if is_pole(a + HALF):
        return _explicit(frame, fmpq(natural(n, 4000) // 2), term)
    scale = rising(frame, 2 * a, n) * reciprocal(rising(frame, a + HALF, n))
    return scale * _jacobi(frame, n, a - HALF, a - HALF, x)


def _laguerre(frame: Frame, n: Number, a: Number, x: Number) -> Number:
    def term(k: fmpq) -> Number:
        return binomial(frame, n + a, n - k) * power(frame, -x, k) / gamma(frame, k + 1)

    if is_pole(a + 1):
        return _explicit(frame, n, term)
    scale = rising(frame, a + 1, n) * reciprocal(gamma(frame, n + 1))
    return scale * hypergeometric(frame, [-n], [a + 1], x)


def _assoc_legendre(frame: Frame, n: Number, m: Number, x: Number) -> Number:
    """Ferrers' function, with the Condon-Shortley phase."""
    if integer(m) is None:
        raise Unknown("the order of a Legendre function is not a whole number")
    if abs(m) > n:
        if m < 0:
            raise Unknown("the order of a Legendre function is too far below 0")
        return ZERO
    if m < 0:
        ratio = gamma(frame, n + m + 1) * reciprocal_gamma(frame, n - m + 1)
        return cos_pi(frame, m) * ratio * _assoc_legendre(frame, n, -m, x)
    scale = power(frame, fmpq(-2), m) * rising(frame, HALF, m) * power(frame, 1 - x * x, m / 2)
    return scale * _gegenbauer(frame, n - m, m + HALF, x)


def _chebyshev_t(frame: Frame, n: Number, x: Number) -> Number:
    return hypergeometric(frame, [-n, n], [HALF], (1 - x) / 2)


def _chebyshev_u(frame: Frame, n: Number, x: Number) -> Number:
    return (n + 1) * hypergeometric(frame, [-n, n + 2], [3 * HALF], (1 - x) / 2)


def _hermite(scale: int) -> Function:
    """The physicists' polynomials for a scale of 2, and the probabilists' for 1."""

    def apply(frame: Frame, n: Number, x: Number) -> Number:
        degree = natural(n, MAX_ORDER)
        if type(x) is not fmpq or degree * x.height_bits() > frame.room:
            stretch = ONE if scale == 2 else arb(2).sqrt()
            return arb_method("hermite_h", x / stretch, n) * power(frame, stretch, -n)
        frame.spend(4 * degree)
        before, value = ZERO, ONE
        for k in range(degree):
            before, value = value, scale * (x * value - k * before)
        return value

    return apply


def _fibonacci(frame: Frame, n: Number, x: Number = None) -> Number:
    if x is None:
        return fibonacci(frame, n)

    def term(k: fmpq) -> Number:
        return binomial(frame, n - k - 1, k) * power(frame, x, n - 2 * k - 1)

    degree = natural(n, 4000)
    return _explicit(frame, fmpq((degree - 1) // 2), term) if degree else ZERO


def _bell(frame: Frame, n: Number, x: Number = None) -> Number:
    degree = natural(n, 3000)
    if x is None:
        return fmpq(fmpz.bell_number(degree))
    return _explicit(frame, n, lambda k: fmpz.stirling_s2(degree, int(k.p)) * power(frame, x, k))


def _euler(frame: Frame, n: Number, x: Number = None) -> Number:
    if x is None:
        return fmpq(fmpz.euler_number(natural(n, 3000)))

    def term(k: fmpq) -> Number:
        weight = binomial(frame, n, k) * fmpz.euler_number(int(k.p)) / 2 ** int(k.p)
        return weight * power(frame, x - HALF, n - k)

    return _explicit(frame, n, term)


POLYNOMIALS: dict[str, Function] = {
    "jacobi": _polynomial(_jacobi),
    "legendre": _polynomial(lambda frame, n, x: _jacobi(frame, n, ZERO, ZERO, x)),
    "assoc_legendre": _polynomial(_assoc_legendre),
    "gegenbauer": _polynomial(_gegenbauer),
    "chebyshevt": _polynomial(_chebyshev_t),
    "chebyshevu": _polynomial(_chebyshev_u),
    "chebyshevt_root": lambda frame, n, k: cos_pi(frame, (k + HALF) * reciprocal(n)),
    "chebyshevu_root": lambda frame, n, k: cos_pi(frame, (k + 1) * reciprocal(n + 1)),
    "laguerre": _polynomial(lambda frame, n, x: _laguerre(frame, n, ZERO, x)),
    "assoc_laguerre": _polynomial(_laguerre),
    "hermite": _polynomial(_hermite(2)),
    "hermite_prob": _polynomial(_hermite(1)),
    "fibonacci": _fibonacci,
    "bell": _bell,
    "euler": _euler,
}
