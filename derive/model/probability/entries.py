"""The entries X[i] of a family of random variables, where they occur in a formula."""

from collections.abc import Iterator

import sympy
from sympy import Basic, Indexed, Symbol

from derive.errors import InputError
from derive.notation import plain
from derive.notation.operators import OverRange
from numeric.held import Product, Sum

OVER_A_RANGE = (Sum, Product, OverRange)


class NotDerived(InputError):
    """A formula has a meaning, but no method writes it out. A claim about it is undecided."""


def entries(expr: Basic, random: set[Symbol]) -> set[Indexed]:
    """The entries of random variables in an expression."""
    return {entry for entry in expr.atoms(Indexed) if entry.base.label in random}


def one_copy(expr: Basic, random: set[Symbol]) -> Basic:
    """With X in place of each X[i], which has the same law."""
    return expr.xreplace({entry: entry.base.label for entry in entries(expr, random)})


def counter(part: Basic) -> Symbol:
    """The index of the outermost range of a sum, product, maximum or the like."""
    return part.limits[-1][0]


def aggregates(expr: Basic, random: set[Symbol]) -> list[Basic]:
    """The parts that run through the entries of a family, such as Sum(X[i], (i, 1, n))."""

    def runs(part: Basic) -> bool:
        indices = [span[0] for span in part.limits]
        return any(entry.has(*indices) for entry in entries(part.args[0], random))

    return list(filter(runs, sympy.ordered(expr.atoms(*OVER_A_RANGE))))


def singles(expr: Basic, random: set[Symbol], bound: tuple[Basic, ...] = ()) -> Iterator[Indexed]:
    """The entries whose index nothing binds, such as X[1] and X[n + 1]."""
    if isinstance(expr, Indexed) and expr.base.label in random and not expr.has(*bound):
        yield expr
    if isinstance(expr, OVER_A_RANGE):
        bound += tuple(span[0] for span in expr.limits)
    for part in expr.args:
        yield from singles(part, random, bound)


def refuse(expr: Basic, random: set[Symbol]) -> None:
    """Raise an error if an expression has entries of these variables."""
    if random and (found := entries(expr, random)):
        raise NotDerived(
            f"{min(map(plain, found))} cannot be used here. An entry of a family of random "
            "variables belongs inside Pr, E or the like."
        )
