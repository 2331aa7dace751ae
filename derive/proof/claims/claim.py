"""A claim as the user wrote it, taken apart for the prover."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, pairwise, product
from typing import TypeVar

import sympy
from sympy import Basic, Expr

from derive import notation
from derive.errors import InputError
from derive.notation import Node, tree
from derive.notation.operators import OPERATORS, All, OrderStatistic
from derive.proof.claims.side_conditions import (
    DivisorFamily,
    written_binders,
    written_divisors,
    written_families,
    written_parts,
)
from numeric.held import Product, Sum

T = TypeVar("T")


@dataclass(frozen=True)
class Claim:
    """One relation between two scalars, with the parts that SymPy may have cancelled."""

    left: Expr
    sign: str
    right: Expr
    divisors: tuple[Expr, ...] = ()  # as written: their zeros are excused
    parts: tuple[Expr, ...] = ()  # these must be defined, though they may have cancelled
    binders: tuple[Expr, ...] = ()  # and these must exist
    families: tuple[DivisorFamily, ...] = ()  # the written divisors that depend on a sum's index
    place: str = ""  # which entry of a matrix, to begin a reason with


def claims_in(nodes: list[Node]) -> list[Claim]:
    """The scalar claims made by two sides, or by one relation."""
    if len(nodes) == 2:
        for side in nodes:
            if isinstance(side, tree.Relation):
                raise InputError(
                    f"Give either two sides or one whole relation, "
                    f"but {notation.plain(side):.200} is a relation."
                )
        return list(_entries(nodes[0], "=", nodes[1]))
    match nodes[0]:
        case tree.Group(inner):
            return claims_in([inner])
        case tree.Logic("&", operands):
            return [claim for operand in operands for claim in claims_in([operand])]
        case tree.Relation(sides, signs):
            return [c for sign, (a, b) in zip(signs, pairwise(sides)) for c in _entries(a, sign, b)]
    raise InputError(
        f"{notation.plain(nodes[0]):.200} claims nothing. "
        "Write a relation, such as `A = B` or `A <= B`."
    )


def _entries(left: Node, sign: str, right: Node) -> Iterator[Claim]:
    a, b = value_of(left), value_of(right)

    def written(find: Callable[[Node], Iterator[T]]) -> tuple[T, ...]:
        return tuple(dict.fromkeys(chain(find(left), find(right))))

    found = written(written_divisors), written(written_parts), written(written_binders)
    claim = Claim(a, sign, b, *found, written(written_families))
    if not (a.is_Matrix or b.is_Matrix):
        yield claim
        return
    shapes = ["{} by {}".format(*side.shape) if side.is_Matrix else "a number" for side in (a, b)]
    if shapes[0] != shapes[1]:
        raise InputError(
            f"The left side is {shapes[0]} and the right side is {shapes[1]}. "
            "They must have one shape."
        )
    if sign != "=":
        raise InputError(
            f"Matrices can be claimed equal, but `{sign}` is ambiguous. Compare their entries."
        )
    for i, j in product(*map(range, a.shape)):
        yield replace(claim, left=a[i, j], right=b[i, j], place=f"Row {i + 1}, column {j + 1}: ")


def value_of(node: Node) -> Expr:
    """The number or matrix that a side stands for."""
    for part in tree.walk(node):
        _refuse_unsupported(part)
    value = notation.to_sympy(node)
    if not isinstance(value, Expr):
        raise InputError(f"Expected a number or a formula, but found {notation.plain(node):.200}.")
    if value.has(OrderStatistic, All):
        raise InputError(
            f"In {notation.plain(node):.200}, OrderStatistic and All need a "
            'sample of random variables. Assume one, as in "X[i] ~ Exponential(rate=a)".'
        )
    if value.has(*OPERATORS.values()):
        raise InputError(
            f"Pr, E, Var and Cov get their meaning from a model, "
            f"and {notation.plain(node):.200} has none. "
            'Assume a law, as in "X ~ Poisson(m)", use model.verify, or write the sum or integral.'
        )
    return value


def _refuse_unsupported(node: Node) -> None:
    if isinstance(node, tree.Pow) and _holds_a_matrix(node.base):
        if (
            notation.to_sympy(node.base).is_Matrix
            and not notation.to_sympy(node.exponent).is_Integer
        ):
            raise InputError(
                "The power of a matrix must be a whole number. To show that A^n is B(n), "
                "check A = B(1) and A*B(n) = B(n + 1)."
            )
    elif isinstance(node, tree.Call) and node.function in ("Sum", "Product"):
        for limit in map(notation.to_sympy, node.arguments[1:]):
            if limit.args[1:2] == (sympy.oo,) or limit.args[2:3] == (-sympy.oo,):
                raise InputError(
                    f"The range of {notation.plain(node):.200} runs backwards. "
                    "Put the lower limit first."
                )


def _holds_a_matrix(node: Node) -> bool:
    return any(
        isinstance(part, tree.Call) and part.function == "Matrix" for part in tree.walk(node)
    )


def ends_of_ranges(expr: Basic) -> list[Expr]:
    """The lower and upper limits of every sum and product in an expression."""
    limits = sympy.ordered(x for binder in expr.atoms(Sum, Product) for x in binder.limits)
    return [end for limit in limits for end in limit[1:]]


def counting_symbols(places: Iterable[Expr]) -> set[Expr]:
    """The symbols that some limits or indices are polynomials in. Not the x of floor(x)."""
    found = set()
    for x in places:
        if x.is_Symbol:
            found.add(x)
        elif x.is_Add or x.is_Mul or (x.is_Pow and (x.exp.is_Integer or x.base.is_Integer)):
            found |= counting_symbols(x.args)
    return found
