"""The table of integrals.

A rule may be differentiated in a parameter that is a power or a rate in its integrand, which brings
in factors of log(base) or x. See `table.py`.
"""

from sympy import EulerGamma, Ne, Rational, exp, oo, pi, sqrt, symbols

from derive.proof.kernel.rule import Rule
from numeric.held import (
    Abs,
    Ci,
    Ei,
    Integral,
    Si,
    atan,
    besseli,
    besselj,
    besselk,
    betainc,
    cos,
    erf,
    erfi,
    gamma,
    hyper,
    log,
    lowergamma,
    polygamma,
    re,
    sign,
    sin,
    uppergamma,
    zeta,
)

x, z, a, b, c, n, p, q, r, s, t, w = symbols("x z a b c n p q r s t w")
LINE, HALF_LINE, UNIT = (x, -oo, oo), (x, 0, oo), (x, 0, 1)
bell = exp(-a * x**2 + b * x)
bell_area = sqrt(pi) / sqrt(a) * exp(b**2 / (4 * a))

# Tried first.
COMMON = (
    Rule(
        "Gamma integral",
        Integral(x ** (a - 1) * exp(-z * x), HALF_LINE),
        gamma(a) / z**a,
        requires=(a > 0) & (re(z) > 0),
        fails_at={a: -1, z: 1},
        complexes=(z,),
    ),
    Rule(
        "Gamma integral",
        Integral(x ** (z - 1) * exp(-b * x), HALF_LINE),
        gamma(z) / b**z,
        requires=(re(z) > 0) & (b > 0),
        fails_at={z: 2, b: -1},
        complexes=(z,),
    ),
    Rule(
        "Gaussian integral",
        Integral(exp(-a * x**2 + z * x), LINE),
        bell_area.subs(b, z),
        requires=a > 0,
        fails_at={a: -1, z: 0},
        complexes=(z,),
    ),
    Rule(
        "Beta integral",
        Integral(x ** (a - 1) * (1 - x) ** (b - 1), UNIT),
        gamma(a) * gamma(b) / gamma(a + b),
        requires=(a > 0) & (b > 0),
        fails_at={a: Rational(-1, 2), b: 1},
    ),
    Rule(
        "Beta integral of the second kind",
        Integral(x ** (z - 1) * (p + q * x) ** -c, HALF_LINE),
        p ** (z - c) / q**z * gamma(z) * gamma(c - z) / gamma(c),
        requires=(re(z) > 0) & (c > re(z)) & (p > 0) & (q > 0),
        fails_at={z: 1, c: Rational(1, 2), p: 1, q: 1},
        complexes=(z,),
    ),
)

# Tried when there is no elementary antiderivative.
SPECIAL = (
    Rule(
        "Integral for the Bessel function K",
        Integral(x ** (c - 1) * exp(-a * x - b / x), HALF_LINE),
        2 * b ** (c / 2) / a ** (c / 2) * besselk(c, 2 * sqrt(a) * sqrt(b)),
        requires=(a > 0) & (b > 0),
        fails_at={a: -1, b: 1, c: 1},
    ),
    Rule(
        "Lower incomplete gamma function",
        Integral(x ** (a - 1) * exp(-b * x), (x, 0, t)),
        lowergamma(a, b * t) / b**a,
        requires=(a > 0) & (b > 0) & (t > 0),
        fails_at={a: Rational(-1, 3), b: 1, t: 1},
    ),
    Rule(
        "Upper incomplete gamma function",
        Integral(x ** (a - 1) * exp(-b * x), (x, s, oo)),
        uppergamma(a, b * s) / b**a,
        requires=(b > 0) & (s > 0),
        fails_at={a: 1, b: -1, s: 1},
    ),
    Rule(
        "Incomplete gamma function",
        Integral(x ** (a - 1) * exp(-b * x), (x, s, t)),
        (uppergamma(a, b * s) - uppergamma(a, b * t)) / b**a,
        requires=(b > 0) & (s > 0) & (t > 0),
        fails_at={a: 1, b: 0, s: 1, t: 1},
    ),
    Rule(
        "Incomplete beta function",
        Integral(x ** (a - 1) * (1 - x) ** (b - 1), (x, 0, t)),
        betainc(a, b, 0, t),
        requires=(a > 0) & (b > 0) & (t > 0) & (t < 1),
        fails_at={a: 0, b: 1, t: Rational(1, 2)},
    ),
    Rule(
        "Incomplete beta function",
        Integral(x ** (a - 1) * (1 - x) ** (b - 1), (x, s, 1)),
        betainc(b, a, 0, 1 - s),
        requires=(a > 0) & (b > 0) & (s > 0) & (s < 1),
        fails_at={a: 1, b: 0, s: Rational(1, 2)},
    ),
    Rule(
        "Incomplete beta function",
        Integral(x ** (a - 1) * (p + q * x) ** -c, (x, 0, t)),
        p ** (a - c) / q**a * betainc(a, c - a, 0, q * t / (p + q * t)),
        requires=(a > 0) & (c > a) & (p > 0) & (q > 0) & (t > 0),
        fails_at={a: 0, c: 2, p: 1, q: 1, t: 1},
    ),
    Rule(
        "Incomplete beta function",
        Integral(x ** (a - 1) * (p + q * x) ** -c, (x, s, oo)),
        p ** (a - c) / q**a * betainc(c - a, a, 0, p / (p + q * s)),
        requires=(a > 0) & (c > a) & (p > 0) & (q > 0) & (s > 0),
        fails_at={a: 1, c: 0, p: 1, q: 1, s: 1},
    ),
    Rule(
        "Euler's integral for Kummer's function",
        Integral(x ** (a - 1) * (1 - x) ** (b - 1) * exp(z * x), UNIT),
        gamma(a) * gamma(b) / gamma(a + b) * hyper([a], [a + b], z),
        requires=(a > 0) & (b > 0),
        fails_at={a: 0, b: 1, z: 1},
        complexes=(z,),
    ),
    Rule(
        "Gaussian average of erf",
        Integral(bell * erf(p + q * x), LINE),
        bell_area * erf((2 * a * p + b * q) / (2 * sqrt(a) * sqrt(a + q**2))),
        requires=a > 0,
        fails_at={a: 0, b: 1, p: 1, q: 1},
    ),
    Rule(
        "Gaussian average of erf",
        Integral(exp(-a * x**2) * erf(q * x), HALF_LINE),
        atan(q / sqrt(a)) / (sqrt(pi) * sqrt(a)),
        requires=a > 0,
        fails_at={a: 0, q: 1},
    ),
    Rule(
        "Mellin transform of a Gaussian times erf",
        Integral(x ** (c - 1) * exp(-a * x**2) * erf(q * x), HALF_LINE),
        sign(q)
        * gamma((c + 1) / 2)
        / (2 * sqrt(pi) * a ** (c / 2))
        * betainc(Rational(1, 2), c / 2, 0, q**2 / (a + q**2)),
        requires=(a > 0) & (c > 0),
        fails_at={a: 0, c: 1, q: 1},
    ),
    Rule(
        "Gaussian average of a product of two erf",
        Integral(exp(-a * x**2) * erf(p * x) * erf(q * x), HALF_LINE),
        atan(p * q / (sqrt(a) * sqrt(a + p**2 + q**2))) / (sqrt(pi) * sqrt(a)),
        requires=a > 0,
        fails_at={a: 0, p: 1, q: 1},
    ),
    Rule(
        "Gaussian average of the Cauchy density",
        Integral(exp(-a * x**2) / (p + q * x**2), HALF_LINE),
        pi / (2 * sqrt(p) * sqrt(q)) * exp(a * p / q) * (1 - erf(sqrt(a) * sqrt(p) / sqrt(q))),
        requires=(a > 0) & (p > 0) & (q > 0),
        fails_at={a: 1, p: 0, q: 1},
    ),
    Rule(
        "Mean logarithm of the inverse Gaussian law",
        Integral(x ** Rational(-3, 2) * log(x) * exp(-a * x - b / x), HALF_LINE),
        sqrt(pi)
        / (sqrt(b) * exp(2 * sqrt(a) * sqrt(b)))
        * (log(b / a) / 2 - exp(4 * sqrt(a) * sqrt(b)) * uppergamma(0, 4 * sqrt(a) * sqrt(b))),
        requires=(a > 0) & (b > 0),
        fails_at={a: 1, b: 0},
    ),
    Rule(
        "Laplace transform of erf",
        Integral(exp(-b * x) * erf(q * x), HALF_LINE),
        exp(b**2 / (4 * q**2)) * (1 - erf(b / (2 * q))) / b,
        requires=(b > 0) & (q > 0),
        fails_at={b: 0, q: 1},
    ),
    Rule(
        "Fourier transform of the Gaussian",
        Integral(bell * cos(w * x), LINE),
        bell_area * exp(-(w**2) / (4 * a)) * cos(b * w / (2 * a)),
        requires=a > 0,
        fails_at={a: 0, b: 1, w: 1},
    ),
    Rule(
        "Fourier transform of the Gaussian",
        Integral(bell * sin(w * x), LINE),
        bell_area * exp(-(w**2) / (4 * a)) * sin(b * w / (2 * a)),
        requires=a > 0,
        fails_at={a: 0, b: 1, w: 1},
    ),
    Rule(
        "Fourier transform of the Gaussian",
        Integral(exp(-a * x**2) * cos(w * x), HALF_LINE),
        sqrt(pi) / (2 * sqrt(a)) * exp(-(w**2) / (4 * a)),
        requires=a > 0,
        fails_at={a: 0, w: 1},
    ),
    Rule(
        "Fourier transform of the gamma density",
        Integral(x ** (a - 1) * exp(-b * x) * cos(w * x), HALF_LINE),
        gamma(a) * cos(a * atan(w / b)) / (b**2 + w**2) ** (a / 2),
        requires=(a > 0) & (b > 0),
        fails_at={a: 0, b: 1, w: 1},
    ),
    Rule(
        "Fourier transform of the gamma density",
        Integral(x ** (a - 1) * exp(-b * x) * sin(w * x), HALF_LINE),
        gamma(a) * sin(a * atan(w / b)) / (b**2 + w**2) ** (a / 2),
        requires=(a > 0) & (b > 0),
        fails_at={a: 0, b: 1, w: 1},
    ),
    Rule(
        "Fourier transform of the Cauchy density",
        Integral(cos(w * x) / (p + q * x**2), HALF_LINE),
        pi / (2 * sqrt(p) * sqrt(q)) * exp(-Abs(w) * sqrt(p) / sqrt(q)),
        requires=(p > 0) & (q > 0),
        fails_at={p: 0, q: 1, w: 1},
    ),
    Rule(
        "Fourier transform of the Cauchy density",
        Integral(cos(w * x) / (p + q * x**2) ** 2, HALF_LINE),
        pi
        * (sqrt(q) + Abs(w) * sqrt(p))
        / (4 * sqrt(p) ** 3 * q * exp(Abs(w) * sqrt(p) / sqrt(q))),
        requires=(p > 0) & (q > 0),
        fails_at={p: 0, q: 1, w: 1},
    ),
    Rule(
        "Fourier transform of the Cauchy density",
        Integral(x * sin(w * x) / (p + q * x**2), HALF_LINE),
        sign(w) * pi / (2 * q) * exp(-Abs(w) * sqrt(p) / sqrt(q)),
        requires=(p > 0) & (q > 0),
        fails_at={p: 1, q: 0, w: 1},
    ),
    Rule(
        "Dirichlet's integral",
        Integral(sin(w * x) / x, HALF_LINE),
        sign(w) * pi / 2,
    ),
    Rule(
        "Dirichlet's integral, damped",
        Integral(exp(-b * x) * sin(w * x) / x, HALF_LINE),
        atan(w / b),
        requires=b > 0,
        fails_at={b: 0, w: 1},
    ),
    Rule("The sine integral", Integral(sin(w * x) / x, (x, s, t)), Si(w * t) - Si(w * s)),
    Rule(
        "The cosine integral",
        Integral(cos(w * x) / x, (x, s, t)),
        Ci(w * t) - Ci(w * s),
        requires=(w > 0) & (s > 0) & (t > 0),
        fails_at={s: 0, t: 1, w: 1},
    ),
    Rule(
        "The exponential integral",
        Integral(exp(b * x) / x, (x, s, t)),
        Ei(b * t) - Ei(b * s),
        requires=(b > 0) & (s > 0) & (t > 0),
        fails_at={b: 0, s: 1, t: 1},
    ),
    Rule(
        "The exponential integral",
        Integral(exp(-b * x) * log(x), (x, 0, t)),
        -(log(b) + EulerGamma + exp(-b * t) * log(t) + uppergamma(0, b * t)) / b,
        requires=(b > 0) & (t > 0),
        fails_at={b: 0, t: 1},
    ),
    Rule(
        "The imaginary error function",
        Integral(exp(a * x**2), (x, s, t)),
        sqrt(pi) / (2 * sqrt(a)) * (erfi(sqrt(a) * t) - erfi(sqrt(a) * s)),
        requires=a > 0,
        fails_at={a: 0, s: 1, t: 1},
    ),
    Rule(
        "Laplace transform of the Bessel function J",
        Integral(exp(-b * x) * besselj(0, q * x), HALF_LINE),
        1 / sqrt(b**2 + q**2),
        requires=b > 0,
        fails_at={b: -1, q: 1},
    ),
    Rule(
        "Fresnel's integral",
        Integral(x ** (a - 1) * cos(w * x), HALF_LINE),
        gamma(a) * cos(pi * a / 2) / Abs(w) ** a,
        requires=(a > 0) & (a < 1) & Ne(w, 0),
        fails_at={a: 0, w: 1},
    ),
    Rule(
        "Fresnel's integral",
        Integral(x ** (a - 1) * sin(w * x), HALF_LINE),
        gamma(a) * sin(pi * a / 2) * sign(w) / Abs(w) ** a,
        requires=(a > 0) & (a < 1) & Ne(w, 0),
        fails_at={a: 0, w: 1},
    ),
    Rule(
        "Poisson's integral for the logarithm",
        Integral(log(r + b * x + c * x**2) / (p + q * x**2), LINE),
        pi / sqrt(p * q) * log(r + c * p / q + sqrt(p / q) * sqrt(4 * r * c - b**2)),
        requires=(p > 0) & (q > 0) & (c > 0) & (4 * r * c - b**2 > 0),
        fails_at={b: 1, c: 1, p: 0, q: 1, r: 1},
    ),
    Rule(
        "Integral for the Bessel function I",
        Integral(exp(a * cos(x)), (x, 0, pi)),
        pi * besseli(0, a),
    ),
    Rule(
        "Integral for the Bessel function I",
        Integral(exp(a * cos(x)) * cos(n * x), (x, 0, pi)),
        pi * besseli(n, a),
        integers=(n,),
        fails_at={n: Rational(1, 2), a: 1},
    ),
    Rule(
        "Fourier series of Poisson's kernel",
        Integral(cos(n * x) / (p + q * cos(x)), (x, 0, pi)),
        pi / sqrt(p**2 - q**2) * (-q / (p + sqrt(p**2 - q**2))) ** n,
        requires=(p + q > 0) & (p - q > 0) & (n >= 0),
        fails_at={n: -1, p: 1, q: Rational(1, 2)},
        integers=(n,),
    ),
    Rule(
        "Poisson's integral for the logarithm",
        Integral(log(p + q * cos(x)), (x, 0, pi)),
        pi * log((p + sqrt(p**2 - q**2)) / 2),
        requires=(p + q > 0) & (p - q > 0),
        fails_at={p: -1, q: Rational(1, 2)},
    ),
    Rule(
        "Weber's integral",
        Integral(x * exp(-a * x**2) * besseli(0, q * x), HALF_LINE),
        exp(q**2 / (4 * a)) / (2 * a),
        requires=a > 0,
        fails_at={a: 0, q: 1},
    ),
    Rule(
        "Mellin transform of the Bessel function K",
        Integral(x ** (a - 1) * besselk(c, q * x), HALF_LINE),
        2 ** (a - 2) / q**a * gamma((a - c) / 2) * gamma((a + c) / 2),
        requires=(a - c > 0) & (a + c > 0) & (q > 0),
        fails_at={a: 0, c: Rational(1, 2), q: 1},
    ),
    Rule(
        "Gamma average of the incomplete gamma function",
        Integral(x ** (a - 1) * exp(-b * x) * lowergamma(c, q * x), HALF_LINE),
        gamma(a + c) / b**a * betainc(c, a, 0, q / (b + q)),
        requires=(a > 0) & (b > 0) & (c > 0) & (q > 0),
        fails_at={a: 1, b: 0, c: 1, q: 1},
    ),
    Rule(
        "Gamma average of the incomplete gamma function",
        Integral(x ** (a - 1) * exp(-b * x) * uppergamma(c, q * x), HALF_LINE),
        gamma(a + c) / b**a * betainc(a, c, 0, b / (b + q)),
        requires=(a > 0) & (b > 0) & (c > 0) & (q > 0),
        fails_at={a: 1, b: 0, c: 1, q: 1},
    ),
    Rule(
        "Integral for the trigamma function",
        Integral(x ** (a - 1) * log(x) / (1 - x), UNIT),
        -polygamma(1, a),
        requires=a > 0,
        fails_at={a: 0},
    ),
    Rule(
        "Integral for a difference of digamma functions",
        Integral(x ** (a - 1) / (1 + x), UNIT),
        (polygamma(0, (a + 1) / 2) - polygamma(0, a / 2)) / 2,
        requires=a > 0,
        fails_at={a: 0},
    ),
    Rule(
        "Bose's integral",
        Integral(x ** (a - 1) * exp(-x) / (1 - exp(-x)), HALF_LINE),
        gamma(a) * zeta(a),
        requires=a > 1,
        fails_at={a: Rational(1, 2)},
    ),
    Rule(
        "Fermi's integral",
        Integral(x ** (a - 1) * exp(-x) / (1 + exp(-x)), HALF_LINE),
        (1 - 2 ** (1 - a)) * gamma(a) * zeta(a),
        requires=a > 1,
        fails_at={a: 0},
    ),
)

# Differences of two terms whose poles at one end cancel.
FRULLANI = Rule(
    "Frullani's integral",
    Integral((exp(-b * x) - exp(-x)) / x, HALF_LINE),
    -log(b),
    requires=b > 0,
    fails_at={b: -1},
)
FRULLANI_DAMPED = Rule(
    "Frullani's integral",
    Integral((exp(-b * x) * cos(w * x) - exp(-x)) / x, HALF_LINE),
    -log(b**2 + w**2) / 2,
    requires=b > 0,
    fails_at={b: -1, w: 0},
)
FRULLANI_COSINE = Rule(
    "Frullani's integral",
    Integral((cos(w * x) - exp(-x)) / x, HALF_LINE),
    -log(Abs(w)),
    requires=Ne(w, 0),
    fails_at={w: 0},
)
GAUSS_DIGAMMA = Rule(
    "Gauss's integral for the digamma function",
    Integral((x ** (a - 1) - 1) / (1 - x), UNIT),
    -polygamma(0, a) - EulerGamma,
    requires=a > 0,
    fails_at={a: Rational(-1, 2)},
)

RULES = (*COMMON, *SPECIAL, FRULLANI, FRULLANI_DAMPED, FRULLANI_COSINE, GAUSS_DIGAMMA)
