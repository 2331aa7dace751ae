"""Refuse numbers too large to write down, before SymPy tries to compute them."""

import math
from collections.abc import Sequence

from sympy import Basic, E, Expr, I, Mul, Rational, S, integer_nthroot

from derive.errors import InputError
from numeric.held import log
from numeric.held.values import MAX_ARGUMENT, MAX_FACTORS

MOST_DIGITS = 1_000_000

_ROOTS = {"sqrt": S.Half, "cbrt": Rational(1, 3)}
_MOST_DIGITS_UNDER_ROOT = 2_000  # SymPy looks for factors to take out
_MAX_SYMBOLIC_MATRIX_POWER = 50


def check_power(base: Expr, exponent: Expr) -> None:
    """SymPy multiplies out the numeric factors of a base under a rational exponent."""
    if base is E:
        check_call("exp", [exponent])
    if not (isinstance(base, Expr) and exponent.is_Rational):
        return
    if base.is_Matrix:
        if abs(exponent) > (_MAX_SYMBOLIC_MATRIX_POWER if base.free_symbols else MAX_FACTORS):
            raise too_large("This power of a matrix")
        return
    for factor in Mul.make_args(base):
        number, power = factor.as_base_exp()
        if number.is_Rational and power.is_Rational:
            digits = _digits(number)
            if digits and abs(exponent * power) > MOST_DIGITS / digits:
                raise too_large("This power")
            if digits > _MOST_DIGITS_UNDER_ROOT and not _is_power(number, exponent.q):
                raise InputError(
                    f"A root of a number is held exactly up to {_MOST_DIGITS_UNDER_ROOT:,} "
                    "digits. Use a symbol in place of the number, or take logarithms."
                )
        elif factor.is_Add and abs(exponent) > MAX_FACTORS and factor.is_number and factor.has(I):
            raise too_large("This power")


def check_product(factors: Sequence[Expr]) -> None:
    """Numbers that each fit may have a product that does not."""
    numbers = (x.args[0] if x.is_Mul else x for x in factors)
    if sum(_digits(x) for x in numbers if x.is_Rational) > 2 * MOST_DIGITS:
        raise too_large("This product")


def _digits(number: Rational) -> float:
    return math.log10(max(abs(number.p), number.q))


def _is_power(number: Rational, degree: int) -> bool:
    return all(integer_nthroot(abs(part), degree)[1] for part in (number.p, number.q))


def check_call(name: str, arguments: Sequence[Basic]) -> None:
    """Refuse a call such as `factorial(10^9)`."""
    sizes = [abs(x) if x.is_Rational else 0 for x in arguments]
    match name, arguments:
        case "exp", [x] if x.has(log):  # exp(c*log(x)) becomes x^c
            for term in x.as_ordered_terms():
                coefficient, rest = term.as_coeff_Mul()
                if isinstance(rest, log):
                    check_power(rest.args[0], coefficient)
        case "sqrt" | "cbrt", [x]:
            check_power(x, _ROOTS[name])
        case "root" | "real_root", [x, degree, *_]:
            check_power(x, 1 / degree)
        case "binomial", [n, k] if k.is_Rational and not k.is_Integer:
            check_call("gamma", arguments)
        case "binomial" | "rf" | "ff", [n, k]:
            symmetric = name == "binomial" and n.is_Integer and sizes[1]
            factors = min(k, abs(n - k)) if symmetric else sizes[1]
            digits = factors * _digits(n) if n.is_Rational else 0
            if factors > MAX_FACTORS // (1 if n.is_Integer else 100) or digits > MOST_DIGITS:
                raise too_large(f"This {name}")
        case "harmonic", [_, _] if sizes[0] * sizes[1] > MAX_FACTORS:
            raise too_large("This harmonic number")
    if name in MAX_ARGUMENT and any(size > MAX_ARGUMENT[name] for size in sizes):
        raise InputError(
            f"{name} is too large to evaluate exactly beyond {MAX_ARGUMENT[name]:,}. "
            "Use a symbol in place of the number."
        )


def too_large(what: str) -> InputError:
    return InputError(
        f"{what} is too large to hold exactly: the limit is about {MOST_DIGITS:,} digits. "
        "Use a symbol in place of the number, or take logarithms."
    )
