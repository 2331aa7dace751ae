"""Factors, quadratic congruences, and integers too long for Python to print."""

from collections.abc import Iterable
from itertools import product
from math import log10, prod

from flint import fmpz
from gmpy2 import mpz

from numeric.errors import NumericError
from numeric.progress import progress

Factors = dict[int, int]  # the exponent of each prime

MAX_CASES = 200_000
MAX_DIGITS = 300_000_000
LONGEST_FACTORED = 1_000  # digits
PRINTABLE_BITS = 14_000  # a little under the 4,300 digits at which str(int) raises
SIEVE_BITS = 180  # FLINT cannot be interrupted, and splits a number this long in seconds


class LongInteger(int):
    """An integer that prints through GMP, because `str` refuses one of over 4,300 digits."""

    def __repr__(self) -> str:
        return str(mpz(self))

    def __format__(self, specification: str) -> str:
        return format(mpz(self), specification)


def printable(n: int) -> int:
    """A Python integer that can be printed, however long it is."""
    return int(n) if n.bit_length() < PRINTABLE_BITS else LongInteger(n)


def digit_count(n: int) -> int:
    """How many decimal digits a nonzero integer has."""
    count = mpz(n).num_digits()  # exact, or one too many
    exponent = log10(abs(int(n)))
    if abs(exponent - round(exponent)) > 1e-6:
        return int(exponent) + 1
    return count - (abs(n) < mpz(10) ** (count - 1))


def abridged(n: int, longest: int = 60) -> str:
    """An integer's digits, or the two ends and the length of a long one."""
    if abs(n) < 10**longest:
        return str(n)
    count, size = digit_count(n), abs(mpz(n))
    head, tail = size // mpz(10) ** (count - 10), int(size % 10**10)
    return f"{'-' * (n < 0)}{head}...{tail:010} ({count:,} digits)"


def limit_digits(digits: float, what: str) -> None:
    """Refuse a result that would not fit in memory."""
    if digits > MAX_DIGITS:
        raise NumericError(
            f"{what} would have about {digits:.2g} digits; at most {MAX_DIGITS:,} can be held."
        )


def limit_cases(count: int, what: str) -> None:
    """Refuse a search through more cases than can be listed."""
    if count > MAX_CASES:
        raise NumericError(
            f"This needs {abridged(count)} {what}; at most {MAX_CASES:,} can be worked through."
        )


def factorize(n: int) -> Factors:
    """The prime factors of a nonzero integer."""
    if abs(n) >= 10**LONGEST_FACTORED:
        raise NumericError(
            f"This needs the prime factors of {abridged(n)}; the limit is "
            f"{LONGEST_FACTORED:,} digits."
        )
    factors: Factors = {}
    for part, power in _split(fmpz(abs(n))):
        for prime, exponent in part.factor():
            factors[int(prime)] = factors.get(int(prime), 0) + exponent * power
    return factors


def _split(n: fmpz) -> list[tuple[fmpz, int]]:
    """n as a product of powers of primes and short numbers, by ever longer searches."""
    if n.bit_length() <= SIEVE_BITS:
        return [(n, 1)]
    for bits in progress(range(16, 60, 8), "factoring"):
        parts = n.factor_smooth(bits)
        if all(p.bit_length() <= SIEVE_BITS or p.is_probable_prime() for p, _ in parts):
            return parts
    raise NumericError(
        f"This needs the prime factors of {abridged(int(n))}, and they are too large to find."
    )


def divisors(factors: Factors) -> list[int]:
    """The positive divisors of a factored number."""
    limit_cases(prod(exponent + 1 for exponent in factors.values()), "divisors")
    powers = ([p**k for k in range(exponent + 1)] for p, exponent in factors.items())
    return [prod(choice) for choice in product(*powers)]


def quadratic_roots(a: int, b: int, c: int, modulus: Factors) -> list[tuple[int, int]]:
    """The z with az² + bz + c ≡ 0, as disjoint classes (residue, period)."""
    local = [_lift(a, b, c, p, p**exponent) for p, exponent in modulus.items()]
    limit_cases(prod(map(len, local)), "residue classes")
    classes = [(0, 1)]
    for choices in sorted(local, key=len):
        classes = [
            (r + m * ((s - r) * pow(m, -1, n) % n), m * n) for r, m in classes for s, n in choices
        ]
    return classes


def _lift(a: int, b: int, c: int, p: int, power: int) -> list[tuple[int, int]]:
    """The classes of roots modulo a power of p, by Hensel's lemma."""
    while power > 1 and a % p == b % p == c % p == 0:
        a, b, c, power = a // p, b // p, c // p, power // p
    if power == 1:
        return [(0, 1)]
    classes = []
    for r in _roots_modulo_prime(a, b, c, p):
        value, slope = (a * r + b) * r + c, 2 * a * r + b
        if slope % p:
            while value % power:
                r = (r - value * pow(slope, -1, power)) % power
                value, slope = (a * r + b) * r + c, 2 * a * r + b
            classes.append((r, power))
        else:
            classes += [(r + p * s, p * n) for s, n in _lift(a * p * p, slope * p, value, p, power)]
    return classes


def _roots_modulo_prime(a: int, b: int, c: int, p: int) -> Iterable[int]:
    if p == 2:
        return [z for z in (0, 1) if (a * z + b * z + c) % 2 == 0]
    if a % p == 0:
        return [-c * pow(b, -1, p) % p] if b % p else []
    discriminant = fmpz((b * b - 4 * a * c) % p)
    if discriminant.jacobi(p) < 0:
        return []
    root, inverse = int(discriminant.sqrtmod(p)), pow(2 * a, -1, p)
    return {(root - b) * inverse % p, (-root - b) * inverse % p}
