"""Ways to rewrite a formula. They only suggest a line: the prover checks it afterwards."""

from collections.abc import Sequence

import sympy
from sympy import Expr, Symbol

from derive.notation import from_sympy, tree
from derive.notation.layout import times
from derive.notation.tree import Node
from derive.proof.algebra.rational import cancel, factor, numerator_denominator


def coefficients(expr: Expr, x: Symbol) -> list[Expr] | None:
    """The coefficients of x^0, x^1, ..., or None if the expression is no polynomial in x."""
    numerator, denominator = numerator_denominator(expr)
    if denominator.has(x) or not numerator.is_polynomial(x):
        return None
    return [cancel(c / denominator) for c in reversed(sympy.Poly(numerator, x).all_coeffs())]


def equation(left: Node, right: Node) -> tree.Relation:
    """`left = right`."""
    return tree.Relation((left, right), ("=",))


def difference(left: Node, right: Node) -> Node:
    """`left - right`, with nothing cancelled."""
    return tree.Add((left, tree.Neg(right)))


def joined(connective: str, parts: Sequence[Node]) -> Node:
    """Some statements joined by `&` or `|`."""
    return tree.Logic(connective, tuple(parts)) if len(parts) > 1 else parts[0]


def scaled(coefficient: Expr, node: Node | None) -> Node:
    """`coefficient * node` as a term of a sum, with a common minus sign taken out."""
    terms = sympy.Add.make_args(coefficient)
    if node is not None and all(term.as_coeff_Mul()[0].is_negative for term in terms):
        return tree.Neg(scaled(-coefficient, node))
    if node is None:
        return from_sympy(coefficient)
    if coefficient.is_Rational and coefficient.q != 1:
        return tree.Div(scaled(sympy.S(coefficient.p), node), from_sympy(coefficient.q))
    return node if coefficient == 1 else times([from_sympy(coefficient), node])


def total(terms: list[Node]) -> Node:
    """The sum of some terms, with inner sums flattened and zeros dropped."""
    flat = [x for term in terms for x in (term.terms if isinstance(term, tree.Add) else (term,))]
    kept = tuple(term for term in flat if term != tree.Number("0")) or (tree.Number("0"),)
    return tree.Add(kept) if len(kept) > 1 else kept[0]


def in_powers(cs: list[Expr], x: Symbol) -> Node:
    """The polynomial with these coefficients, highest power first."""
    powers = [None, *(from_sympy(x**n) for n in range(1, len(cs)))]
    return total([scaled(c, power) for c, power in zip(cs, powers) if c != 0][::-1])


def series(terms: list[tuple[Expr, Expr]]) -> Node:
    """The sum of some coefficients times their monomials, in that order."""
    return total(
        [weighted(c, from_sympy(m)) if m.is_Add else from_sympy(c * m) for c, m in terms if c != 0]
    )


def weighted(coefficient: Expr, node: Node | None) -> Node:
    """Like `scaled`, but as one fraction: (x - a)/b, and not 1/b*(x - a)."""
    if node is None:
        return from_sympy(coefficient)
    if coefficient.could_extract_minus_sign():
        return tree.Neg(weighted(-coefficient, node))
    top, bottom = sympy.fraction(coefficient)
    if coefficient == 1 and isinstance(node, tree.Add):
        return tree.Group(node)
    return scaled(top, node) if bottom == 1 else tree.Div(scaled(top, node), from_sympy(bottom))


def completed_square(cs: list[Expr], x: Symbol) -> tuple[Node, Expr]:
    """ax^2 + bx + c as the square a(x + b/2a)^2 and the remainder."""
    c, b, a = cs
    shifted = total([from_sympy(x), scaled(cancel(b / (2 * a)), None)])
    return scaled(factor(a), tree.Pow(shifted, tree.Number("2"))), cancel(c - b**2 / (4 * a))


def roots(cs: list[Expr]) -> list[Node]:
    """The root of a linear polynomial, or the two of a quadratic by the usual formula."""
    if len(cs) == 2:
        return [from_sympy(factor(-cs[0] / cs[1]))]
    c, b, a = [-c for c in cs] if cs[2].could_extract_minus_sign() else cs
    if b == 0:
        root = from_sympy(sympy.sqrt(cancel(-c / a)))
        return [root, tree.Neg(root)]
    radical = tree.Call("sqrt", (from_sympy(sympy.expand(b**2 - 4 * a * c)),))
    tops = [total([from_sympy(sympy.expand(-b)), root]) for root in (radical, tree.Neg(radical))]
    return [tree.Div(top, from_sympy(2 * a)) for top in tops]
