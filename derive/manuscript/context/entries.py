"""Matrices that are written out in entries, and vectors beside sums over their entries."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import lru_cache, partial

from sympy import MatrixBase

from derive.errors import InputError
from derive.manuscript.claims import WrittenClaim, unbracketed
from derive.manuscript.context.definitions import Rewriting, samples
from derive.manuscript.context.matrices import is_matrix_algebra, letter_of
from derive.notation import from_sympy, to_sympy, tree
from derive.notation.tex.shapes import all_names, free_names, map_operands, product, replaced, total
from derive.notation.tex.symbols import is_bold
from derive.notation.tree import Node

MAX_ENTRIES = 9  # of a matrix that is multiplied out


class _NotNumbers(Exception):
    """An entry may be a block, or the shapes do not conform."""


def rules_of_entries(claim: WrittenClaim, matrices: Collection[str]) -> Iterator[Rewriting]:
    """The rewritings that take a claim of matrix algebra to one of numbers."""
    if written := [_rows(x) for x in claim.parts() if _is_matrix(x)]:
        may_be_binomials = all((len(rows), len(rows[0])) == (2, 1) for rows in written)
        rule = partial(_as_number, matrices)
        yield Rewriting(
            "the entries are numbers", rule, is_last=False, is_firm=not may_be_binomials
        )
    spans = samples(claim)
    transposed = {tree.children(x)[0] for x in claim.parts() if _is_call(x, "transpose")}
    if vectors := sorted(x for x in spans if tree.Name(x) in transposed):
        name = ", ".join(f"{x} the vector of the {x}[i]" for x in vectors)
        yield Rewriting(name, partial(_inner_products, spans), is_last=False, is_firm=False)


def _is_call(node: Node, *functions: str) -> bool:
    return isinstance(node, tree.Call) and node.function in functions


def _is_matrix(node: Node) -> bool:
    return _is_call(node, "Matrix")


def _inner_products(spans: dict[str, tuple[Node, ...]], node: Node) -> Node:
    """x'y is the sum of x[i] y[i]."""
    node = map_operands(node, partial(_inner_products, spans))
    factors = list(node.factors) if isinstance(node, tree.Mul) else []
    for k, pair in enumerate(zip(factors, factors[1:])):
        match pair:
            case tree.Call("transpose", (tree.Name() as x,)), tree.Name() as y:
                if x.text in spans and spans[x.text] == spans.get(y.text):
                    index = tree.Name("i'")
                    term = tree.Mul((tree.Index(x, (index,)), tree.Index(y, (index,))))
                    dot = tree.Call("Sum", (term, tree.Items((index, *spans[x.text]))))
                    return product([*factors[:k], dot, *factors[k + 2 :]])
    return node


def _as_number(matrices: Collection[str], side: Node) -> Node:
    """A side multiplied out. A matrix becomes a sum of its entries with unknown weights."""
    with suppress(_NotNumbers):
        value = _multiplied(matrices, side)
        if not _is_matrix(value):
            return value
        rows = _rows(value)
        shape = f"{len(rows)} by {len(rows[0])}"
        return total(
            [
                tree.Mul((tree.Name(f"weight of {i}, {j} in {shape}"), entry))
                for i, row in enumerate(rows)
                for j, entry in enumerate(row)
            ]
        )
    return side


def _rows(matrix: Node) -> list[list[Node]]:
    return [tree.children(row) for row in tree.children(tree.children(matrix)[0])]


def _multiplied(matrices: Collection[str], node: Node) -> Node:
    """The same value as a number or as one matrix in entries."""
    node = map_operands(node, partial(_multiplied, matrices))
    operands = tree.children(node)
    if not any(map(_is_matrix, (node, *operands))):
        return node
    numbers: dict[Node, Node] = {}

    def named(number: Node) -> Node:
        if isinstance(number, tree.Number) or number == tree.Neg(tree.Number("1")):
            return number
        if _may_be_a_block(number, matrices):
            raise _NotNumbers
        return numbers.setdefault(number, tree.Name(f"entry{len(numbers)}"))

    def outline(part: Node) -> Node:
        if not _is_matrix(part):
            return named(part)
        rows = [tree.Items(tuple(map(named, row))) for row in _rows(part)]
        if sum(len(row.items) for row in rows) > MAX_ENTRIES:
            raise _NotNumbers
        return tree.Call("Matrix", (tree.Items(tuple(rows)),))

    match node:
        case tree.Call("Matrix"):
            value = _worked_out(outline(node))
        case tree.Call("Abs", (inner,)) if len(_rows(inner)) == len(_rows(inner)[0]):
            value = _worked_out(tree.Call("det", (outline(inner),)))
        case tree.Call("transpose" | "det" | "trace") | tree.Add() | tree.Mul() | tree.Div():
            value = _worked_out(tree.map_children(node, outline))
        case tree.Neg() | tree.Pow(_, tree.Number("2" | "3") | tree.Neg(tree.Number("1"))):
            value = _worked_out(tree.map_children(node, outline))
        case _:
            raise _NotNumbers
    return replaced(value, {name: number for number, name in numbers.items()})


def _may_be_a_block(entry: Node, matrices: Collection[str]) -> bool:
    names = all_names(entry)
    is_capital = any(letter_of(x)[:1].isupper() for x in names) and not _is_call(
        entry, "Derivative"
    )
    is_declared = any(is_bold(x) or x in matrices for x in free_names(entry))
    return is_capital or is_declared or is_matrix_algebra(entry, ())


@lru_cache(maxsize=256)
def _worked_out(operation: Node) -> Node:
    """One operation on matrices of symbols, by the arithmetic that the prover reads them with."""
    try:
        value = to_sympy(operation)
    except (InputError, ValueError, TypeError):
        raise _NotNumbers from None
    is_number = isinstance(value, MatrixBase) and value.shape == (1, 1)
    return unbracketed(from_sympy(value[0, 0] if is_number else value))
