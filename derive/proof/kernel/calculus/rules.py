"""The common rules of integration. The others are in `special_rules.py`.

A rule may be differentiated in a parameter that is a power or a rate in its integrand, which brings
in factors of log(base) or x. See `table.py`.
"""

from sympy import EulerGamma, Ne, Rational, exp, oo, pi, sqrt, symbols

from derive.proof.kernel.rule import Rule
from numeric.held import (
    Abs,
    Integral,
    cos,
    gamma,
    log,
    polygamma,
    re,
)

x, z, a, b, c, p, q, w = symbols("x z a b c p q w")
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


RULES = (*COMMON, FRULLANI, FRULLANI_DAMPED, FRULLANI_COSINE, GAUSS_DIGAMMA)
