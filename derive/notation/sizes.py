"""Refuse numbers too large to write down, before SymPy tries to compute them."""

import math
from collections.abc import Sequence

from sympy import Basic, Expr, Mul, log

from derive.errors import InputError

MOST_DIGITS = 1_000_000

# The largest argument at which SymPy evaluates each function within about a second.
_LARGEST_ARGUMENT = {
    **dict.fromkeys(("factorial", "factorial2", "fibonacci", "lucas", "catalan"), 200_000),
    **dict.fromkeys(("gamma", "loggamma", "beta", "subfactorial", "partition"), 20_000),
    **dict.fromkeys(("harmonic", "polygamma", "digamma", "trigamma", "zeta"), 10_000),
    **dict.fromkeys(("bernoulli", "euler", "bell", "genocchi", "tribonacci", "andre"), 2_000),
    **dict.fromkeys(("totient", "mobius", "divisor_sigma"), 10**30),
    "primepi": 10**9,
}
_LARGEST_DEGREE = dict.fromkeys(
    "legendre assoc_legendre hermite hermite_prob laguerre assoc_laguerre chebyshevt chebyshevu "
    "jacobi gegenbauer lowergamma uppergamma expint".split(),
    500,
)
_MOST_FACTORS = 100_000


def check_power(base: Expr, exponent: Expr) -> None:
    """SymPy multiplies out the numeric factors of a base under a rational exponent."""
    if not (isinstance(base, Expr) and exponent.is_Rational):
        return
    for factor in Mul.make_args(base):
        number, power = factor.as_base_exp()
        if number.is_Rational and power.is_Rational:
            digits = math.log10(max(abs(number.p), number.q))
            if digits and abs(exponent * power) > MOST_DIGITS / digits:
                raise too_large("This power")


def check_call(name: str, arguments: Sequence[Basic]) -> None:
    """Refuse a call such as `factorial(10^9)`."""
    sizes = [abs(x) if x.is_Rational else 0 for x in arguments]
    if name == "exp" and arguments:  # exp(c*log(x)) becomes x^c
        for term in arguments[0].as_ordered_terms() if arguments[0].has(log) else ():
            coefficient, rest = term.as_coeff_Mul()
            if isinstance(rest, log):
                check_power(rest.args[0], coefficient)
    if name in ("binomial", "rf", "ff") and len(sizes) == 2:
        n, k = arguments
        factors = (
            min(k, abs(n - k)) if name == "binomial" and n.is_Integer and sizes[1] else sizes[1]
        )
        if factors > (_MOST_FACTORS if n.is_Integer else _MOST_FACTORS // 100):
            raise too_large(f"This {name}")
    for limits, measured in ((_LARGEST_ARGUMENT, sizes), (_LARGEST_DEGREE, sizes[:1])):
        if name in limits and any(size > limits[name] for size in measured):
            raise InputError(
                f"{name} is too large to evaluate exactly beyond {limits[name]:,}. "
                "Use a symbol in place of the number."
            )


def too_large(what: str) -> InputError:
    return InputError(
        f"{what} is too large to hold exactly: the limit is about {MOST_DIGITS:,} digits. "
        "Use a symbol in place of the number, or take logarithms."
    )
