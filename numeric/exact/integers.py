"""Functions of integers that count, or that depend on the prime factors."""

import math
from collections.abc import Callable
from itertools import combinations

import sympy
from flint import fmpq, fmpz

from numeric.exact.arithmetic import ONE, Number, floor, integer, is_pole, natural, real
from numeric.exact.combinatorial import bernoulli
from numeric.exact.elementary import Function
from numeric.exact.failures import Undefined, Unknown
from numeric.exact.frame import Frame


def _sequence(term: Callable[[int], Number], limit: int) -> Function:
    """A function of a whole number, up to the size at which it is still quick."""
    return lambda frame, n: fmpq(term(natural(n, limit)))


def _arithmetic(function: Callable[[fmpz], Number]) -> Function:
    """A function of a positive integer that has to be factored."""

    def apply(frame: Frame, n: Number) -> Number:
        if is_pole(n):
            raise Undefined("an argument has to be a positive integer")
        return fmpq(function(fmpz(natural(n, 10**30))))

    return apply


def _whole(x: Number) -> int:
    if (n := integer(x)) is None:
        raise Unknown("an argument is not a whole number")
    return n


def _derangements(n: int) -> fmpz:
    count = fmpz(1)
    for k in range(1, n + 1):
        count = k * count + (-1) ** k
    return count


def _tribonacci(n: int) -> int:
    a, b, c = 0, 1, 1
    for _ in range(n):
        a, b, c = b, c, a + b + c
    return a


def _zigzag(n: int) -> Number:
    if n % 2 == 0:
        return abs(fmpz.euler_number(n))
    return abs(fmpq.bernoulli(n + 1)) * 2 ** (n + 1) * (2 ** (n + 1) - 1) / (n + 1)


def _genocchi(frame: Frame, n: Number) -> Number:
    return 2 * bernoulli(frame, n) * (1 - 2 ** natural(n, 10**4))


def _divisor_sigma(frame: Frame, n: Number, k: Number = ONE) -> Number:
    return _arithmetic(lambda m: m.divisor_sigma(natural(k, 1000)))(frame, n)


def _unitary_sigma(frame: Frame, n: Number, k: Number = ONE) -> Number:
    power = natural(k, 1000)
    return _arithmetic(lambda m: math.prod(1 + p ** (e * power) for p, e in m.factor()))(frame, n)


def _carmichael_lambda(n: fmpz) -> int:
    orders = ((p**e).euler_phi() // (2 if p == 2 and e > 2 else 1) for p, e in n.factor())
    return math.lcm(*map(int, orders))


def _prime_count(frame: Frame, x: Number) -> Number:
    n = natural(max(floor(real(x)), fmpq(0)), 10**9)
    frame.spend(n**0.75)
    return fmpq(int(sympy.primepi(n)))


def _kronecker(frame: Frame, top: Number, bottom: Number) -> Number:
    a, n = _whole(top), _whole(bottom)
    if n == 0:
        return fmpq(int(abs(a) == 1))
    twos = (n & -n).bit_length() - 1
    at_two = (0, 1, 0, -1, 0, -1, 0, 1)[a % 8] ** twos
    return fmpq((-1 if a < 0 and n < 0 else 1) * at_two * fmpz(a).jacobi(abs(n) >> twos))


def _residue_symbol(is_allowed: Callable[[fmpz], bool]) -> Function:
    """Kronecker's symbol for some odd positive moduli only."""

    def apply(frame: Frame, a: Number, modulus: Number) -> Number:
        n = _whole(modulus)
        if n < 0 or n % 2 == 0 or not is_allowed(fmpz(natural(modulus, 10**100))):
            raise Undefined("a residue symbol is outside its domain")
        return _kronecker(frame, a, modulus)

    return apply


def _levi_civita(frame: Frame, *indices: Number) -> Number:
    gaps = math.prod(b - a for a, b in combinations(map(_whole, indices), 2))
    return fmpq(gaps, math.prod(map(math.factorial, range(len(indices)))))


INTEGERS: dict[str, Function] = {
    "subfactorial": _sequence(_derangements, 10**4),
    "tribonacci": _sequence(_tribonacci, 10**4),
    "andre": _sequence(_zigzag, 3000),
    "genocchi": _genocchi,
    "partition": _sequence(lambda n: fmpz(n).partitions_p(), 10**8),
    "totient": _arithmetic(fmpz.euler_phi),
    "reduced_totient": _arithmetic(_carmichael_lambda),
    "mobius": _arithmetic(fmpz.moebius_mu),
    "primenu": _arithmetic(lambda n: len(n.factor())),
    "primeomega": _arithmetic(lambda n: sum(e for _, e in n.factor())),
    "divisor_sigma": _divisor_sigma,
    "udivisor_sigma": _unitary_sigma,
    "primepi": _prime_count,
    "kronecker_symbol": _kronecker,
    "jacobi_symbol": _residue_symbol(lambda n: True),
    "legendre_symbol": _residue_symbol(fmpz.is_prime),
    "LeviCivita": _levi_civita,
}
