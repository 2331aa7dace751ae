"""The inverse of a square polynomial M is a new letter K, with K M = M K = I."""

from itertools import pairwise

from derive import notation
from derive.notation import Node, tree
from derive.proof.kernel.matrices import entries, products
from derive.proof.kernel.matrices.algebra import DEFINITE, Algebra
from derive.proof.kernel.matrices.products import times
from derive.proof.kernel.matrices.ring import Letter, Polynomial, identity, scalar
from derive.proof.kernel.matrices.shapes import SCALAR, Shape


def written_inverse(algebra: Algebra, p: Polynomial, node: Node) -> Polynomial:
    """The inverse of `node`. Unless it is known to exist, that becomes a condition."""
    if p.shape == SCALAR:
        return algebra.reciprocal(p, node)
    if found := entries.inverse_diagonal(algebra, p):
        algebra.inverses.setdefault(p.key, (p, found))
        return found
    if not is_invertible(algebra, p):
        algebra.conditions.append(f"{notation.plain(node)} is invertible")
    return inverse(algebra, p, node)


def is_invertible(algebra: Algebra, p: Polynomial) -> bool:
    """Whether the assumptions, and what was excused, give a square matrix an inverse."""
    ring = algebra.ring
    if p.shape == SCALAR:
        return algebra.facts.is_nonzero(algebra.expr(p))
    if {p.key, ring.transpose(p).key, p.scaled(-1).key} & algebra.inverses.keys():
        return True
    if (det := ring.atom_keys.get(("det", p.key))) is not None and is_invertible(
        algebra, scalar(1, [det])
    ):
        return True
    if factors := factors_of(algebra, p):
        return all(is_invertible(algebra, factor) for factor, _ in factors)
    if len(words := p.coefficients()) == 1 and (parts := products.square_factors(algebra, *words)):
        return all(is_invertible(algebra, part) for part in parts)
    return algebra.grade(p) == DEFINITE


def factors_of(algebra: Algebra, p: Polynomial) -> list[tuple[Polynomial, Node | None]]:
    """A term as its coefficient and square words, with their trees; nothing if it is one word."""
    ring = algebra.ring
    if len(coefficients := p.coefficients()) != 1:
        return []
    ((word, c),) = coefficients.items()
    words = [word[start:end] for start, end in pairwise(ring.cuts(word, p.shape.rows))]
    if len(words) == 1 and c.key == scalar().key:
        return []
    return [(c, None), *((ring.word(x), ring.written(x)) for x in words)]


def inverse(algebra: Algebra, p: Polynomial, node: Node) -> Polynomial:
    """The inverse of a square matrix that is known, or excused, to have one."""
    ring = algebra.ring
    if p.shape == SCALAR:
        count = len(algebra.conditions)
        found = algebra.reciprocal(p, node)
        del algebra.conditions[count:]  # it follows from what the caller knows
        return found
    if p.key not in algebra.inverses:
        found = _inverse(algebra, p, node)
        for a, b in ((p, found), (found, p)):
            algebra.inverses.setdefault(a.key, (a, b))
            algebra.inverses.setdefault(
                ring.transpose(a).key, (ring.transpose(a), ring.transpose(b))
            )
    return algebra.inverses[p.key][1]


def _inverse(algebra: Algebra, p: Polynomial, node: Node) -> Polynomial:
    if factors := factors_of(algebra, p):
        inverses = [inverse(algebra, x, written or node) for x, written in reversed(factors)]
        return times(algebra, identity(p.shape.rows), *inverses)
    if len(words := p.coefficients()) == 1 and (parts := products.square_factors(algebra, *words)):
        written = (algebra.ring.written(w) if w else node for x in parts for _, w in x.terms)
        return products.kronecker(algebra, *(inverse(algebra, *x) for x in zip(parts, written)))
    algebra.require_real(p)
    found = _new_letters(algebra, p, tree.Pow(node, tree.Neg(tree.Number("1"))))
    for left, right in ((found, p), (p, found)):
        products.relate(algebra, times(algebra, left, right) - identity(p.shape.rows))
    return found


def _new_letters(algebra: Algebra, p: Polynomial, node: Node) -> Polynomial:
    """One letter for the inverse, or one for each of its blocks."""
    ring = algebra.ring
    heights, widths = (products.partition(algebra, x) for x in (ring.transpose(p), p))
    lefts, rights = (products.injections(algebra, sizes) for sizes in (heights, widths))
    is_symmetric = heights == widths and not algebra.reduced(p - ring.transpose(p))
    own = {"symmetric"} if is_symmetric else set()
    if len(lefts) == len(rights) == 1:
        own |= {"invertible"}
    if is_symmetric and algebra.grade(p):
        own |= {"positive definite", "positive semidefinite"}
    rows: list[list[Polynomial]] = [[] for _ in lefts]
    for i, left in enumerate(lefts):
        for j, right in enumerate(rights):
            if is_symmetric and j < i:
                rows[i].append(ring.transpose(rows[j][i]))
                continue
            before, after = (
                [ring.written(w) for _, w in x.terms if w] for x in (ring.transpose(left), right)
            )
            written = tree.Mul((*before, node, *after)) if before or after else node
            shape, words = Shape(heights[i], widths[j]), frozenset(own if i == j else ())
            letter = Letter("inverse", written, shape, ring.names(p), (p, left, right), words)
            rows[i].append(ring.word((ring.new_letter(letter),)))
    return products.assembled(algebra, rows)
