"""A claim as the user wrote it, taken apart for the prover."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from dataclasses import dataclass, replace
from itertools import chain, pairwise, product
from typing import TypeVar

import sympy
from sympy import Basic, Expr

from derive import notation
from derive.errors import InputError
from derive.notation import Formula, Node, tree
from derive.notation.operators import OPERATORS, All, OrderStatistic
from derive.proof.claims.declarations import own_declarations
from derive.proof.claims.matrices import MatrixFacts
from derive.proof.claims.side_conditions import (
    written_binders,
    written_divisors,
    written_families,
    written_parts,
)
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.facts.families import Family
from numeric.held import Product, Sum

T = TypeVar("T")


@dataclass(frozen=True)
class Claim:
    """One relation between two scalars, with what SymPy's arithmetic would let us forget."""

    left: Expr
    sign: str
    right: Expr
    divisors: tuple[Expr, ...] = ()  # as written: their zeros are excused
    parts: tuple[Expr, ...] = ()  # these must be defined, though they may have cancelled
    binders: tuple[Expr, ...] = ()  # and these must exist
    families: tuple[Family, ...] = ()  # the written divisors that depend on a sum's index
    place: str = ""  # which entry of a matrix, to begin a reason with


def read_sides(
    formulas: list[Formula], assume: str | Assumptions
) -> tuple[list[Node], Assumptions]:
    """The trees of some scalar formulas, and all that is assumed of their symbols."""
    nodes, facts = read_with_matrices(formulas, assume)
    facts.matrices.refuse_in(nodes)
    return nodes, facts


def read_with_matrices(
    formulas: list[Formula], assume: str | Assumptions
) -> tuple[list[Node], Assumptions]:
    """The same as `read_sides`, for a caller that can handle symbolic matrices."""
    if not isinstance(assume, str | Assumptions):
        raise InputError(
            f'Assumptions are text such as "n positive integer, x > 0", '
            f"not {type(assume).__name__}."
        )
    # A copy has empty caches, so no verdict depends on another call or another thread.
    own = own_declarations([f for f in formulas if isinstance(f, Basic | sympy.MatrixBase)])
    if own.matrices:  # their shapes come first, or `A*B = B*A` would be read as of scalars
        shapes = own.matrices.shapes.items()
        declared = [f"{x} matrix{notation.plain(tree.Items(shape))}" for x, shape in shapes]
        assume = ", ".join([*declared, assume if isinstance(assume, str) else assume.text])
        own.matrices = MatrixFacts()
    facts = copy(assume) if isinstance(assume, Assumptions) else Assumptions(assume)
    if own.relations or own.integers or own.complexes:
        facts = facts.declaring(own)
        facts.require_consistency()
    nodes = notation.as_nodes(formulas, facts.names, functions=facts.functions)
    return nodes, facts.about_data(data) if (data := _data_names(nodes)) else facts


def _data_names(nodes: list[Node]) -> list[sympy.Symbol]:
    """The names that occur with one index, and never without."""
    parts = [part for node in nodes for part in tree.walk(node)]
    indexed = Counter(
        p.base.text for p in parts if isinstance(p, tree.Index) and len(p.indices) == 1
    )
    named = Counter(part.text for part in parts if isinstance(part, tree.Name))
    return [sympy.Symbol(name) for name in indexed if indexed[name] == named[name]]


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


def with_integer_limits(facts: Assumptions, *exprs: Basic) -> Assumptions:
    """The facts, and that the symbols which are ends of a sum's range are integers."""
    whole = sympy.Tuple(*exprs)
    return facts.assuming(integers=counting_symbols(ends_of_ranges(whole)) & whole.free_symbols)


def with_forced_integers(facts: Assumptions, claim: Claim) -> Assumptions:
    """The facts, and the integers that whole limits force: the n of n + 1, but not that of 2n."""
    whole = sympy.Tuple(claim.left, claim.right, *claim.binders)
    indices = {k for binder in whole.atoms(Sum, Product) for k in binder.variables}
    ends = ends_of_ranges(whole)
    known = facts.assuming(integers=indices - whole.free_symbols)
    for end in ends * len(ends):  # one integer may force the next, as in m and n + m
        for n in end.free_symbols - known.integers if end.is_polynomial() else ():
            slope = end.coeff(n)
            if slope.is_Rational and abs(slope.p) == 1 and known.is_integer(end - slope * n):
                known = known.assuming(integers=[n])
    counting = facts.assuming(integers=known.integers & whole.free_symbols)
    if counting is not facts:
        counting.require_consistency(" The limits of a sum are taken to be integers.")
    return counting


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
