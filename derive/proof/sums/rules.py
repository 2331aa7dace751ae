"""Infinite series with known sums, and when each converges."""

from derive.proof.rule import Rule
from sympy import (
    Abs,
    Expr,
    Ne,
    Rational,
    Sum,
    asin,
    atan,
    atanh,
    besseli,
    binomial,
    cos,
    cosh,
    coth,
    erf,
    exp,
    factorial,
    gamma,
    harmonic,
    log,
    oo,
    pi,
    polygamma,
    polylog,
    rf,
    sin,
    sinh,
    sqrt,
    symbols,
    zeta,
)

k, a, b, c, s, x, z = symbols("k a b c s x z")
half = Rational(1, 2)


def series(term: Expr) -> Sum:
    """The sum of a term over k = 0, 1, 2, ..."""
    return Sum(term, (k, 0, oo))


# Each also gives its polynomial moments and its neighbours with shifted parameters. A search
# tries them in order. The ratio of terms holds the argument as z, or as the square of x.
# fmt: off
HYPERGEOMETRIC = (
    Rule("geometric series", series(z**k), 1 / (1 - z), Abs(z) < 1, {z: 2}, complexes=(z,)),
    Rule("exponential series", series(z**k / factorial(k)), exp(z), complexes=(z,)),
    Rule("logarithmic series", series(z**k / (k + 1)), -log(1 - z) / z,
         (z >= -1) & (z < 1) & Ne(z, 0), {z: -2}),
    Rule("binomial series", series(rf(a, k) * z**k / factorial(k)), (1 - z) ** -a,
         Abs(z) < 1, {a: 1, z: 2}, complexes=(z,)),
    Rule("series of cosh", series(x ** (2 * k) / factorial(2 * k)), cosh(x)),
    Rule("series of sinh", series(x ** (2 * k) / factorial(2 * k + 1)), sinh(x) / x,
         Ne(x, 0), {x: 0}),
    Rule("series of cos", series((-1) ** k * x ** (2 * k) / factorial(2 * k)), cos(x)),
    Rule("series of sin", series((-1) ** k * x ** (2 * k) / factorial(2 * k + 1)), sin(x) / x,
         Ne(x, 0), {x: 0}),
    Rule("series of arctan", series((-1) ** k * x ** (2 * k) / (2 * k + 1)), atan(x) / x,
         (Abs(x) <= 1) & Ne(x, 0), {x: 2}),
    Rule("series of artanh", series(x ** (2 * k) / (2 * k + 1)), atanh(x) / x,
         (Abs(x) < 1) & Ne(x, 0), {x: 2}),
    Rule("series of arcsin", series(rf(half, k) * x ** (2 * k) / (factorial(k) * (2 * k + 1))),
         asin(x) / x, (Abs(x) <= 1) & Ne(x, 0), {x: 2}),
    Rule("series of the derivative of arcsin squared",
         series(factorial(k) * x ** (2 * k) / rf(3 * half, k)), asin(x) / (x * sqrt(1 - x**2)),
         (Abs(x) < 1) & Ne(x, 0), {x: 2}),
    Rule("series of arcsin squared",
         series(factorial(k) * x ** (2 * k) / (rf(3 * half, k) * (k + 1))), (asin(x) / x) ** 2,
         (Abs(x) < 1) & Ne(x, 0), {x: 2}),
    Rule("series of erf", series((-1) ** k * x ** (2 * k) / (factorial(k) * (2 * k + 1))),
         sqrt(pi) * erf(x) / (2 * x), Ne(x, 0), {x: 0}),
    Rule("series of the dilogarithm", series(z**k / (k + 1) ** 2), polylog(2, z) / z,
         (Abs(z) < 1) & Ne(z, 0), {z: -2}),
    Rule("series of the trilogarithm", series(z**k / (k + 1) ** 3), polylog(3, z) / z,
         (Abs(z) < 1) & Ne(z, 0), {z: -2}),
    Rule("Gauss's hypergeometric theorem",
         series(rf(a, k) * rf(b, k) / (rf(c, k) * factorial(k))),
         gamma(c) * gamma(c - a - b) / (gamma(c - a) * gamma(c - b)),
         (c > 0) & (c > a + b), {a: 1, b: 1, c: 3 * half}),
    Rule("generating function of binomial(2k + a, k)", series(binomial(2 * k + a, k) * z**k),
         (2 / (1 + sqrt(1 - 4 * z))) ** a / sqrt(1 - 4 * z),
         (a > -1) & (4 * Abs(z) < 1), {a: 0, z: -1}),
    Rule("power of the Catalan generating function",
         series(binomial(2 * k + a, k) * z**k / (2 * k + a)), (2 / (1 + sqrt(1 - 4 * z))) ** a / a,
         (a > 0) & (4 * Abs(z) <= 1), {a: 1, z: -1}),
    Rule("series of the Bessel function", series(x ** (2 * k) / (factorial(k) * rf(b, k))),
         gamma(b) * x ** (1 - b) * besseli(b - 1, 2 * x), (b > 0) & (x > 0), {b: 0, x: 1}),
    Rule("series of the next Bessel function",
         series(x ** (2 * k) / (factorial(k) * rf(b + 1, k))),
         gamma(b + 1) * x**-b * besseli(b, 2 * x), (b > 0) & (x > 0), {b: -1, x: 1}),
)

HURWITZ = Rule("Hurwitz zeta series", series((k + a) ** -s), zeta(s, a),
               (a > 0) & (s > 1), {a: 1, s: half})
DIGAMMA = Rule("series of the digamma function", series(1 / (k + 1) - 1 / (k + a)),
               polygamma(0, a) - polygamma(0, 1), a > 0, {a: 0})
ALTERNATING_HURWITZ = Rule("alternating Hurwitz zeta series", series((-1) ** k * (k + a) ** -s),
                           (zeta(s, a / 2) - zeta(s, (a + 1) / 2)) / 2**s,
                           (a > 0) & (s > 0) & Ne(s, 1), {a: 1, s: -1})
ALTERNATING_DIGAMMA = Rule("alternating series of the digamma function",
                           series((-1) ** k / (k + a)),
                           (polygamma(0, (a + 1) / 2) - polygamma(0, a / 2)) / 2, a > 0, {a: 0})
COTANGENT = Rule("partial fractions of coth", series(1 / (k**2 + x**2)),
                 (1 + pi * x * coth(pi * x)) / (2 * x**2), Ne(x, 0), {x: 0})
EULER_SUMS = (
    Rule("Euler's sum", series(harmonic(k + 1) / (k + 1) ** 2), 2 * zeta(3)),
    Rule("Euler's second sum", series(harmonic(k + 1) / (k + 1) ** 3), pi**4 / 72),
)
# fmt: on

RULES = (
    *HYPERGEOMETRIC,
    HURWITZ,
    DIGAMMA,
    ALTERNATING_HURWITZ,
    ALTERNATING_DIGAMMA,
    COTANGENT,
    *EULER_SUMS,
)
