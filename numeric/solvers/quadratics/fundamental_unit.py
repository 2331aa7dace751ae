"""The fundamental unit of a real quadratic order, from any power of it, in exact arithmetic.

The fundamental unit is the larger eigenvalue of a product of l matrices [[a, 1], [1, 0]] with
a ≥ 1, where l is the period of the continued fraction. So it is at least φ^l, for the golden
ratio φ, and a unit ε can be its k-th power only for k ≤ log ε / (l log φ). A unit that is no
p-th power for any prime p up to that bound is fundamental.
"""

from collections.abc import Iterator
from itertools import count, islice
from math import prod

from flint import fmpz
from gmpy2 import iroot, is_prime, isqrt_rem, kronecker, lucasv, lucasv_mod, mpz

Unit = tuple[fmpz, fmpz, int]  # (t + u√Δ)/2 and its norm

MAX_WITNESSES = 12  # each fails to expose a non-power with chance 1/p


def fundamental(unit: Unit, discriminant: int, period: int) -> tuple[Unit, int]:
    """The fundamental unit, and the power of it that is a given unit above 1.

    `period` is a lower bound on the number of reduced principal ideals.
    """
    t, _, norm = unit
    highest = 13 * t.bit_length() // (9 * period)  # ε ≤ 2^bits, and 13/9 > 1/log₂ φ
    for p in _possible_exponents(t, norm, discriminant, highest):
        if root := _root(mpz(int(t)), norm, discriminant, p):
            least, power = fundamental(root, discriminant, period)
            return least, power * p
    return unit, 1


def _possible_exponents(t: fmpz, norm: int, discriminant: int, highest: int) -> Iterator[int]:
    """The primes p ≤ highest for which residues do not show that the unit is no p-th power."""
    if norm == 1 and ((t + 2).is_square() or (t - 2).is_square()):
        yield 2  # a square has the trace s² ∓ 2
    primes = list(filter(is_prime, range(3, highest + 1, 2)))
    witnesses = [_witnesses(p, discriminant) for p in primes]
    first = list(map(next, witnesses))
    residue = int(t % prod(q for q, _ in first))  # one long division serves them all
    for p, (q, order), others in zip(primes, first, witnesses):
        if _is_power_modulo(q, residue, norm, order // p) and all(
            _is_power_modulo(q, int(t % q), norm, order // p)
            for q, order in islice(others, MAX_WITNESSES)
        ):
            yield p


def _witnesses(p: int, discriminant: int) -> Iterator[tuple[int, int]]:
    """Primes q, each with q − (Δ/q), the order of the group of norm 1 modulo q, that p divides."""
    for order in count(2 * p, 2 * p):
        if kronecker(discriminant, order - 1) == -1 and is_prime(order - 1):
            yield order - 1, order
        if kronecker(discriminant, order + 1) == 1 and is_prime(order + 1):
            yield order + 1, order


def _is_power_modulo(q: int, t: int, norm: int, cofactor: int) -> bool:
    """Euler's criterion on ε, or on ε² if the norm is −1: its power must be 1, of trace 2."""
    trace = t % q if norm == 1 else (t % q) ** 2 + 2
    return lucasv_mod(trace + q, 1, cofactor, q) == 2  # gmpy2 refuses a trace of 2 itself


def _root(t: mpz, norm: int, discriminant: int, p: int) -> Unit | None:
    """The p-th root in the order, if there is one. Its trace is within 2 of the root of t."""
    near = iroot(t, p)[0]
    for n in (1, -1) if p == 2 else (norm,):
        for s in range(max(int(near) - 2, 2 + n), int(near) + 4):
            square, rest = divmod(mpz(s) ** 2 - 4 * n, discriminant)
            if not rest and not (v := isqrt_rem(square))[1] and lucasv(s, n, p) == t:
                return fmpz(s), fmpz(int(v[0])), n
    return None
