"""The set of signs that a number may have, and arithmetic on such sets."""

from dataclasses import dataclass
from itertools import product

from sympy import Expr, nan, oo, zoo

from derive.proof.algebra.fourier_motzkin import Signs

INFINITIES = frozenset({oo, -oo})
NOT_FINITE = INFINITIES | {zoo, nan}

NEGATIVE, ZERO, POSITIVE = (frozenset({sign}) for sign in (-1, 0, 1))
NONNEGATIVE, NONPOSITIVE, NONZERO = POSITIVE | ZERO, NEGATIVE | ZERO, POSITIVE | NEGATIVE
REAL = NONZERO | ZERO

NOT_REAL = 1j  # the "sign" of a number off the real line
Possible = frozenset[complex]
UNEQUAL: Possible = NONZERO | {NOT_REAL}
ANYTHING: Possible = UNEQUAL | ZERO

SIGNS: dict[str, Possible] = {
    "<": NEGATIVE,
    "<=": NONPOSITIVE,
    "=": ZERO,
    "==": ZERO,
    "!=": UNEQUAL,
    ">=": NONNEGATIVE,
    ">": POSITIVE,
}


def multiplied(factors: list[Possible]) -> Possible:
    """The signs of a product."""
    signs: Possible = POSITIVE
    for factor in factors:
        products = {a * b if (a * b).imag == 0 else NOT_REAL for a, b in product(signs, factor)}
        signs = frozenset(s for s in ANYTHING if s in products) | (
            UNEQUAL if NOT_REAL in signs & factor else frozenset()
        )
    return signs


def raised(signs: Possible, power: int) -> Possible:
    """The signs of an integer power."""
    powers = frozenset(s if power % 2 or s == NOT_REAL else s * s for s in signs)
    if NOT_REAL in signs and abs(power) > 1:
        powers |= UNEQUAL
    return powers - ZERO if power < 0 else powers


@dataclass(frozen=True)
class Signed:
    """The statement that an expression has one of some signs."""

    expr: Expr
    signs: Possible


def times(signs: Signs, sign: int) -> Signs:
    """The signs after multiplying by a number of the given sign."""
    return frozenset(s * sign for s in signs)
