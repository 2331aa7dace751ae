"""Formulas read together with their assumptions, and the integers that their sums imply."""

from collections import Counter
from copy import copy

import sympy
from sympy import Basic

from derive import notation
from derive.errors import InputError
from derive.notation import Formula, Node, tree
from derive.proof.claims.claim import Claim, counting_symbols, ends_of_ranges
from derive.proof.claims.declarations import own_declarations
from derive.proof.claims.matrices import MatrixFacts
from derive.proof.kernel.facts.assumptions import Assumptions
from numeric.held import Product, Sum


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


def with_integer_limits(facts: Assumptions, *exprs: Basic) -> Assumptions:
    """The facts, and that the symbols which are ends of a sum's range are integers."""
    whole = sympy.Tuple(*exprs)
    return facts.assuming(integers=counting_symbols(ends_of_ranges(whole)) & whole.free_symbols)


def with_forced_integers(facts: Assumptions, claim: Claim) -> Assumptions:
    """The facts, and the integers that whole limits force: the n of n + 1, but not that of 2n."""
    whole = sympy.Tuple(claim.left, claim.right, *claim.binders)
    if not whole.has(Sum, Product):
        return facts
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
