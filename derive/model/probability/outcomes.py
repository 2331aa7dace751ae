"""Python's numbers, words and functions as the exact outcomes of finite variables."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import sympy
from sympy import Expr

from derive.errors import InputError
from derive.notation import as_node, plain, to_sympy
from derive.notation.operators import Word


def outcome(value: Any) -> Expr:
    """A number or a word that a finite variable takes."""
    if not (isinstance(value, str) or hasattr(value, "__float__")):
        raise InputError(f"An outcome is a number or a word, not {value!r}.")
    if _is_rounded(value):
        raise InputError(
            f"The outcome {value} is a rounded float. "
            "Give a Fraction or a SymPy number, such as sympy.sqrt(2)."
        )
    return Word(value) if isinstance(value, str) else to_sympy(as_node(as_meant(value + 0)))


def as_meant(number: Any) -> Any:
    """Python has rounded 1/3 by the time that it arrives."""
    if not (isinstance(number, float) and math.isfinite(number)):
        return number
    simple = Fraction(number).limit_denominator(10**6)
    return simple if float(simple) == number else number


def _is_rounded(number: Any) -> bool:
    """Is it a float such as 2**0.5, which is neither a short decimal nor a small fraction?"""
    if not (isinstance(number, float) and math.isfinite(number)):
        return False
    meant = as_meant(number)
    is_small = isinstance(meant, Fraction) and abs(meant.numerator) * meant.denominator < 10**10
    return not is_small and float(f"{number:.10g}") != number


def lookup(name: str, function: Callable[..., Any]) -> type[sympy.Function]:
    """A Python function of outcomes, as a SymPy function that waits for its arguments."""

    def native(x: Expr) -> Any:
        return x.name if isinstance(x, Word) else x.p if x.q == 1 else Fraction(x.p, x.q)

    def evaluate(_: type, *arguments: Expr) -> Expr | None:
        if not all(isinstance(x, Word | sympy.Rational) for x in arguments):
            return None
        if _is_rounded(value := function(*map(native, arguments))):
            raise InputError(
                f"{name}({', '.join(map(plain, arguments))}) is the rounded float {value}. "
                f"Define {name} by a formula, or return a Fraction or a SymPy number."
            )
        return outcome(value)

    return type(sympy.Function)(name, (sympy.Function,), {"eval": classmethod(evaluate)})
