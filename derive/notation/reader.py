"""From what a user passes (plain text, LaTeX, SymPy or a number) to a tree."""

import re
from collections.abc import Collection, Sequence
from fractions import Fraction
from typing import TypeAlias

import sympy

from derive.errors import InputError
from derive.notation import tree
from derive.notation.grammar import Parser
from derive.notation.layout import from_sympy
from derive.notation.names import Scope, bare_names
from derive.notation.tokens import DEEPEST, tokenize
from derive.notation.tree import Node

Formula: TypeAlias = str | Node | sympy.Basic | int | float | Fraction

_TALLEST = 4 * DEEPEST  # a bracket holds at most a sum of products of powers


def read(text: str, names: Collection[str] = ()) -> Node:
    """The tree of a formula in plain text or LaTeX. `names` are the declared symbols."""
    return as_node(text, names)


def as_node(formula: Formula, names: Collection[str] = ()) -> Node:
    """The tree of a string, a SymPy expression, a number or a tree."""
    return as_nodes([formula], names)[0]


def as_nodes(
    formulas: Sequence[Formula],
    names: Collection[str] = (),
    *,
    functions: Collection[str] = (),
    in_model: bool = False,
) -> list[Node]:
    """The trees of formulas that share their symbols, such as the two sides of a claim.

    `functions` are the author's own function names. In a model, `2ab` is a product.
    """
    tokens = {f: tokenize(f) for f in formulas if isinstance(f, str) and not _is_latex(f)}
    scope = Scope(names, set().union(*map(bare_names, tokens.values())), functions, in_model)
    return [
        _shallow(Parser(f, tokens[f], scope).whole())
        if isinstance(f, str) and f in tokens
        else _converted(f, names)
        for f in formulas
    ]


def _is_latex(text: str) -> bool:
    return re.search(r"[\\{$]", text) is not None


def _converted(formula: Formula, names: Collection[str]) -> Node:
    if isinstance(formula, Node):
        return formula
    if isinstance(formula, str):
        from derive.notation.tex import read_latex

        return read_latex(formula, names)
    try:
        return from_sympy(sympy.sympify(formula, strict=True), as_written=True)
    except sympy.SympifyError:
        raise InputError(
            f"A formula is a string, a SymPy expression or a number, not {type(formula).__name__}."
        ) from None


def _shallow(node: Node) -> Node:
    """Refuse a tree too tall to walk: `a/b/c/...` nests with no brackets."""
    level = [node]
    for _ in range(_TALLEST):
        level = [child for parent in level for child in tree.children(parent)]
        if not level:
            return node
    raise InputError(f"The formula is nested more than {_TALLEST} deep. Name its inner parts.")
