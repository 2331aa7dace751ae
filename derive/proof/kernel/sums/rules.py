"""Sums and series with known values, and the conditions under which each holds."""

from sympy import Expr, Ne, Rational, exp, oo, pi, sqrt, symbols

from derive.proof.kernel.rule import Rule
from numeric.held import (
    Abs,
    Piecewise,
    Sum,
    asin,
    atan,
    atanh,
    bell,
    besseli,
    besselj,
    binomial,
    cos,
    cosh,
    coth,
    elliptic_k,
    erf,
    factorial,
    gamma,
    harmonic,
    hyper,
    laguerre,
    legendre,
    log,
    lowergamma,
    polygamma,
    polylog,
    rf,
    sin,
    sinh,
    subfactorial,
    zeta,
)

k, n, a, b, c, s, u, x, z = symbols("k n a b c s u x z")
half = Rational(1, 2)


def series(term: Expr) -> Sum:
    """The sum of a term over k = 0, 1, 2, ..."""
    return Sum(term, (k, 0, oo))


def from_one(term: Expr) -> Sum:
    """The sum of a term over k = 1, 2, 3, ..."""
    return Sum(term, (k, 1, oo))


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
    Rule("binomial series on its circle of convergence", series(rf(a, k) * z**k / factorial(k)),
         (1 - z) ** -a, (a < 0) & (Abs(z) <= 1), {a: -half, z: -2}),
    Rule("alternating binomial series", series(rf(a, k) * (-1) ** k / factorial(k)), 2**-a,
         a < 1, {a: 2}),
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
    Rule("series of erf, in positive terms", series(x ** (2 * k) / rf(3 * half, k)),
         sqrt(pi) * exp(x**2) * erf(x) / (2 * x), Ne(x, 0), {x: 0}),
    Rule("series of the dilogarithm", series(z**k / (k + 1) ** 2), polylog(2, z) / z,
         (Abs(z) < 1) & Ne(z, 0), {z: -2}),
    Rule("series of the trilogarithm", series(z**k / (k + 1) ** 3), polylog(3, z) / z,
         (Abs(z) < 1) & Ne(z, 0), {z: -2}),
    Rule("Gauss's hypergeometric theorem",
         series(rf(a, k) * rf(b, k) / (rf(c, k) * factorial(k))),
         gamma(c) * gamma(c - a - b) / (gamma(c - a) * gamma(c - b)),
         (c > 0) & (c > a + b), {a: 1, b: 1, c: 3 * half}),
    Rule("Gauss's second theorem",
         series(rf(a, k) * rf(b, k) / (rf((a + b + 1) / 2, k) * factorial(k) * 2**k)),
         sqrt(pi) * gamma((a + b + 1) / 2) / (gamma((a + 1) / 2) * gamma((b + 1) / 2)),
         a + b > -1, {a: -half, b: -half}),
    Rule("Kummer's theorem",
         series(rf(a, k) * rf(b, k) * (-1) ** k / (rf(1 + a - b, k) * factorial(k))),
         gamma(1 + a - b) * gamma(1 + a / 2) / (gamma(1 + a) * gamma(1 + a / 2 - b)),
         (a > -1) & (b < 1) & (b < 1 + a), {a: 3, b: 2}),
    Rule("logarithm of the Catalan generating function",
         series(binomial(2 * k + 2, k + 1) * z**k / (k + 1)),
         2 * log(2 / (1 + sqrt(1 - 4 * z))) / z, (4 * Abs(z) <= 1) & Ne(z, 0), {z: -1}),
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
ALTERNATING_COTANGENT = Rule("partial fractions of 1/sinh", series((-1) ** k / (k**2 + x**2)),
                             (1 + pi * x / sinh(pi * x)) / (2 * x**2), Ne(x, 0), {x: 0})

# These match a summand only as they stand, up to a constant factor. Symbols have fixed roles:
# c*k + a, k + u and n - k + b are bases, s is an exponent, z a ratio and x a frequency or rate.
CLASSICAL = (
    Rule("an n-th difference of a polynomial of degree at most n",
         Sum((-1) ** k * binomial(n, k) * (c * k + a) ** s, (k, 0, n)),
         Piecewise((0, s < n), ((-c) ** n * factorial(n), True)),
         (s >= 0) & (s <= n), {n: 1, s: 2, a: 1, c: 1}, integers=(n, s)),
    Rule("Abel's binomial theorem",
         Sum(binomial(n, k) * (k + u) ** (k - 1) * (n - k + b) ** (n - k), (k, 0, n)),
         (n + u + b) ** n / u, (n >= 0) & Ne(u, 0), {n: 1, u: 0, b: 1}, integers=(n,)),
    Rule("series of a power of the tree function",
         series((k + u) ** (k - 1) * (x * exp(-x)) ** k / factorial(k)), exp(u * x) / u,
         (u > 0) & (x >= 0) & (x <= 1), {u: 1, x: 3}),
    Rule("series of the derivative of the tree function",
         series((k + u) ** k * (x * exp(-x)) ** k / factorial(k)), exp(u * x) / (1 - x),
         (u >= 0) & (x >= 0) & (x < 1), {u: 1, x: 3}),
    Rule("Dobinski's formula", series(k**s / factorial(k)), exp(1) * bell(s),
         s >= 0, {s: -1}, integers=(s,)),
    Rule("series of the polylogarithm", from_one(z**k / k**s), polylog(s, z),
         Abs(z) < 1, {s: 2, z: -2}),
    Rule("generating function of H(k)/k", from_one(harmonic(k) * z**k / k),
         polylog(2, z) + log(1 - z) ** 2 / 2, (z >= -1) & (z < 1), {z: -2}),
    Rule("series of the square of a logarithm", from_one(harmonic(k) * z**k / (k + 1)),
         log(1 - z) ** 2 / (2 * z), (z >= -1) & (z < 1) & Ne(z, 0), {z: -2}),
    Rule("Euler's sum", from_one(harmonic(k) / k**2), 2 * zeta(3)),
    Rule("Euler's sum, shifted", from_one(harmonic(k) / (k + 1) ** 2), zeta(3)),
    Rule("Euler's second sum", from_one(harmonic(k) / k**3), pi**4 / 72),
    Rule("Fourier series of the sawtooth", from_one(sin(k * x) / k), (pi - x) / 2,
         (x > 0) & (x < 2 * pi), {x: 0}),
    Rule("Fourier series of log sin", from_one(cos(k * x) / k), -log(2 * sin(x / 2)),
         (x > 0) & (x < 2 * pi), {x: -1}),
    Rule("Fourier series of a parabola", from_one(cos(k * x) / k**2),
         pi**2 / 6 - pi * x / 2 + x**2 / 4, (x >= 0) & (x <= 2 * pi), {x: -1}),
    Rule("real part of the logarithmic series", from_one(z**k * cos(k * x) / k),
         -log(1 - 2 * z * cos(x) + z**2) / 2, Abs(z) < 1, {x: 0, z: -2}),
)

KUMMER = Rule("Kummer's transformation", hyper([a], [b], z), exp(z) * hyper([b - a], [b], -z),
              b > 0, {a: -1, b: -2, z: 1}, complexes=(a, z))

# Functions that a claim about sums may hold in place of their own sums.
DEFINITIONS = (
    Rule("definition of the derangement numbers", subfactorial(n),
         factorial(n) * Sum((-1) ** k / factorial(k), (k, 0, n)), n >= 0, {n: -2}, integers=(n,)),
    Rule("definition of the harmonic numbers", harmonic(n, s), Sum(k**-s, (k, 1, n)),
         n >= 0, {n: -2, s: 1}, integers=(n,)),
    Rule("explicit sum for the Legendre polynomial", legendre(n, x),
         Sum(binomial(n, k) * binomial(n + k, k) * ((x - 1) / 2) ** k, (k, 0, n)),
         n >= 0, {n: -1, x: 2}, integers=(n,)),
    Rule("explicit sum for the Laguerre polynomial", laguerre(n, x),
         Sum(binomial(n, k) * (-x) ** k / factorial(k), (k, 0, n)),
         n >= 0, {n: -1, x: 2}, integers=(n,)),
    Rule("series of the incomplete gamma function", lowergamma(a, x),
         x**a * exp(-x) * series(x**k / rf(a, k + 1)), (a > 0) & (x > 0), {a: 0, x: 1}),
    Rule("series of the Bessel function J", besselj(a, x),
         (x / 2) ** a * series((-(x**2) / 4) ** k / (factorial(k) * gamma(a + k + 1))),
         (a > -1) & (x > 0), {a: -half, x: 0}),
    Rule("series of the elliptic integral", elliptic_k(z),
         pi / 2 * series(binomial(2 * k, k) ** 2 * (z / 16) ** k), Abs(z) < 1, {z: -2}),
)
# fmt: on

RULES = (
    *HYPERGEOMETRIC,
    HURWITZ,
    DIGAMMA,
    ALTERNATING_HURWITZ,
    ALTERNATING_DIGAMMA,
    COTANGENT,
    ALTERNATING_COTANGENT,
    *CLASSICAL,
    KUMMER,
    *DEFINITIONS,
)
