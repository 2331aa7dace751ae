"""Integer sequences and families of polynomials. Most have a value only at whole indices."""

from sympy import Expr, pi, sqrt

from derive.proof.algebra.sign_sets import ANYTHING, NONNEGATIVE, POSITIVE, REAL, Possible
from derive.proof.functions.record import Facts, Function, is_natural, on_integers, real, where
from numeric.held import cos, gamma, subfactorial

GOLDEN = (1 + sqrt(5)) / 2


def _double_factorial(facts: Facts, n: Expr) -> Expr | None:
    if facts.is_integer(n / 2):
        return 2 ** (n / 2) * gamma(n / 2 + 1)
    if facts.is_integer((n + 1) / 2):
        return 2 ** ((n + 1) / 2) * gamma(n / 2 + 1) / sqrt(pi)
    return None


def _double_factorial_signs(facts: Facts, n: Expr) -> Possible:
    if not facts.is_integer(n):
        return ANYTHING
    return POSITIVE if facts.is_nonnegative(n + 1) else REAL


def _real_at_whole_degrees(facts: Facts, n: Expr, *x: Expr) -> Possible:
    return REAL if is_natural(facts, n) else ANYTHING


_POLYNOMIALS = "bell legendre hermite hermite_prob chebyshevt chebyshevu laguerre".split()

RECORDS = [
    Function("GoldenRatio", (0,), definition=lambda facts: GOLDEN, is_readable=True),
    Function(
        "fibonacci",
        signs=lambda facts, n: facts.signs(n) if is_natural(facts, n) else REAL,
        is_integer=on_integers,
        definition=where(on_integers, lambda n: (GOLDEN**n - (-1) ** n / GOLDEN**n) / sqrt(5)),
        limit_form=lambda n: (GOLDEN**n - cos(pi * n) / GOLDEN**n) / sqrt(5),
    ),
    Function("fibonacci", (2,), requires=lambda facts, n, x: is_natural(facts, n - 1)),
    Function(
        "lucas",
        signs=real,
        is_integer=on_integers,
        definition=where(on_integers, lambda n: GOLDEN**n + (-1) ** n / GOLDEN**n),
        limit_form=lambda n: GOLDEN**n + cos(pi * n) / GOLDEN**n,
    ),
    Function(
        "factorial2",
        poles=lambda n: [n / 2 + 1],
        requires=on_integers,
        signs=_double_factorial_signs,
        definition=_double_factorial,
    ),
    Function(
        "subfactorial",
        requires=is_natural,
        signs=lambda facts, n: NONNEGATIVE if is_natural(facts, n) else ANYTHING,
        lowered=lambda n: [n * subfactorial(n - 1) + (-1) ** n],
        is_integer=is_natural,
    ),
    Function(
        "bell",
        requires=is_natural,
        signs=lambda facts, n: POSITIVE if is_natural(facts, n) else ANYTHING,
        is_integer=is_natural,
    ),
    Function("totient", poles=lambda n: [n], requires=on_integers, is_integer=on_integers),
    *(
        Function(name, (1, 2), requires=is_natural, signs=_real_at_whole_degrees)
        for name in ("bernoulli", "euler")
    ),
    *(
        Function(name, (2,), requires=is_natural, signs=_real_at_whole_degrees)
        for name in _POLYNOMIALS
    ),
]
