"""A claim as the user wrote it, taken apart for the prover."""

from collections import Counter
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass, replace
from itertools import chain, pairwise, product
from typing import TypeVar

import sympy
from sympy import Basic, Expr, Product, Sum

from derive import notation
from derive.errors import InputError
from derive.notation import Formula, Node, tree
from derive.notation.operators import OPERATORS
from derive.proof.assumptions import Assumptions
from derive.proof.binders import BINDERS, outermost
from derive.proof.declarations import own_declarations
from derive.proof.domain import DIVISORS
from derive.proof.order.families import Family
from derive.proof.order.signs import NOT_FINITE

T = TypeVar("T")
_BINDER_NAMES = frozenset(binder.__name__ for binder in BINDERS)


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
    """The trees of some formulas, and all that is assumed of their symbols."""
    if not isinstance(assume, str | Assumptions):
        raise InputError(
            f'Assumptions are text such as "n positive integer, x > 0", '
            f"not {type(assume).__name__}."
        )
    # A copy has empty caches, so no verdict depends on another call or another thread.
    facts = copy(assume) if isinstance(assume, Assumptions) else Assumptions(assume)
    own = own_declarations([f for f in formulas if isinstance(f, Basic | sympy.MatrixBase)])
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
    value = notation.to_sympy(node)
    if not isinstance(value, Expr):
        raise InputError(f"Expected a number or a formula, but found {notation.plain(node):.200}.")
    if value.has(*OPERATORS.values()):
        raise InputError(
            f"Pr, E, Var and Cov get their meaning from a model, "
            f"and {notation.plain(node):.200} has none. "
            "Use model.verify, or write the sum or integral."
        )
    return value


def written_divisors(node: Node) -> Iterator[Expr]:
    """The factors of what a formula divides by, counting the cosine under a tangent."""
    found = notation.divisors(node)
    for call in _unconditional(node):
        if isinstance(call, tree.Call) and call.function in DIVISORS:
            found += DIVISORS[call.function](*map(notation.to_sympy, call.arguments))
    for divisor in found:
        for factor in sympy.Mul.make_args(divisor):
            base = factor.base if factor.is_Pow and factor.exp.is_positive else factor
            if not (
                base.is_Rational and base != 0 or isinstance(base, sympy.gamma | sympy.factorial)
            ):
                yield base


def written_binders(node: Node) -> Iterator[Expr]:
    """The outermost sums, integrals, limits and derivatives of a formula."""
    for call in _unconditional(node):
        if isinstance(call, tree.Call) and call.function in _BINDER_NAMES:
            yield from outermost(notation.to_sympy(call))


def written_families(node: Node) -> Iterator[Family]:
    """The divisors in the terms of sums and products that depend on the index."""
    for call in _unconditional(node):
        if isinstance(call, tree.Call) and call.function in ("Sum", "Product"):
            body, *limits = call.arguments
            ranges = [notation.to_sympy(limit) for limit in limits]
            for divisor in written_divisors(body):
                used = [limit for limit in ranges if divisor.has(limit[0])]
                if len(used) == 1 and not any(
                    sympy.Tuple(*used[0][1:]).has(other[0]) for other in ranges
                ):
                    yield Family(divisor, *used[0])


def _unconditional(node: Node) -> Iterator[Node]:
    """The parts of a formula that lie in no binder and no Piecewise."""
    yield node
    if not (isinstance(node, tree.Call) and node.function in (*_BINDER_NAMES, "Piecewise")):
        for child in tree.children(node):
            yield from _unconditional(child)


def written_parts(node: Node, guarded: bool = False) -> Iterator[Expr]:
    """The parts that may lack a value, each inside the sums and pieces that hold it.

    Divisors count only where they are `guarded` by a sum or a piece. The others are excused.
    """
    if isinstance(node, tree.Div):
        yield from written_parts(node.numerator, guarded)
        yield from _parts_of_divisor(node.denominator, guarded)
        if guarded:
            yield from _scalars(1 / notation.to_sympy(node.denominator))
        return
    if isinstance(node, tree.Call) and node.function in (*_BINDER_NAMES, "Piecewise"):
        yield from _cancelled_inside(node)
    else:
        for child in tree.children(node):
            yield from written_parts(child, guarded)
    is_polynomial = isinstance(node, tree.Pow) and isinstance(node.exponent, tree.Number)
    if isinstance(node, tree.Call | tree.Pow) and not is_polynomial:
        yield from _scalars(notation.to_sympy(node))


def _cancelled_inside(call: tree.Call) -> Iterator[Expr]:
    """The parts that SymPy dropped from a sum or a Piecewise, each put back in its place."""
    if call.function in ("Sum", "Product"):
        body, *limits = map(notation.to_sympy, call.arguments)
        for part in written_parts(call.arguments[0], guarded=True):
            if not body.has(part):
                yield Sum(part, *limits)
    elif call.function == "Piecewise":
        earlier: list[tuple[int, Basic]] = []
        for piece in call.arguments:
            value, condition = notation.to_sympy(piece)
            for part in written_parts(tree.children(piece)[0], guarded=True):
                if not value.has(part):
                    yield sympy.Piecewise(*earlier, (part, condition), (0, True))
            earlier.append((0, condition))


def _parts_of_divisor(node: Node, guarded: bool) -> Iterator[Expr]:
    """A factorial below the line may be infinite: its reciprocal is then zero."""
    if isinstance(node, tree.Group | tree.Mul):
        for child in tree.children(node):
            yield from _parts_of_divisor(child, guarded)
    elif isinstance(node, tree.Pow) and isinstance(node.exponent, tree.Number):
        yield from _parts_of_divisor(node.base, guarded)
    elif isinstance(node, tree.Call) and node.function in ("gamma", "factorial"):
        yield from written_parts(node.arguments[0], guarded)
    else:
        yield from written_parts(node, guarded)


def _scalars(value: Basic) -> Iterator[Expr]:
    if (
        isinstance(value, Expr)
        and not value.is_Matrix
        and (not value.is_Atom or value in NOT_FINITE)
    ):
        yield value


def with_integer_limits(facts: Assumptions, *exprs: Basic) -> Assumptions:
    """The facts, and that the symbols which are ends of a sum's range are integers."""
    whole = sympy.Tuple(*exprs)
    ends = [end for s in whole.atoms(Sum, Product) for limit in s.limits for end in limit[1:]]
    found = {symbol for end in ends for symbol in _counted(end)}
    counting = facts.assuming(integers=found & whole.free_symbols)
    if counting is not facts:
        counting.require_consistency(" The limits of a sum are taken to be integers.")
    return counting


def _counted(end: Expr) -> Iterator[Expr]:
    """The symbols that a limit is a polynomial in. The x of floor(x) need not be an integer."""
    if end.is_Symbol:
        yield end
    elif end.is_Add or end.is_Mul or (end.is_Pow and (end.exp.is_Integer or end.base.is_Integer)):
        for part in end.args:
            yield from _counted(part)
