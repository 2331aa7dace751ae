"""Blocks, Kronecker products and vec, and the product and trace that know their rules.

A block matrix is the sum of E_i A_ij F_j', where E_i is the i-th block column of an identity.
So E_i' E_j is I or 0, and the sum of E_i E_i' is I.
"""

from collections.abc import Iterator, Sequence
from functools import reduce

import sympy
from sympy import Expr

from derive import notation
from derive.notation import Node, tree
from derive.proof.kernel.matrices.algebra import Algebra
from derive.proof.kernel.matrices.ring import (
    Letter,
    Polynomial,
    Word,
    identity,
    scalar,
    total,
)
from derive.proof.kernel.matrices.shapes import ONE, SCALAR, Shape

_COMPOUND = ("injection", "kronecker", "vec")


def sized(function: str, *sizes: Expr) -> Node:
    """The tree of `Identity(n)`, `Ones(n)` or `ZeroMatrix(m, n)`."""
    return tree.Call(function, tuple(map(notation.from_sympy, sizes)))


def times(algebra: Algebra, *factors: Polynomial) -> Polynomial:
    """The product, with neighbouring blocks and Kronecker products merged."""
    return reduce(lambda p, q: _times(algebra, p, q), factors)


def _times(algebra: Algebra, p: Polynomial, q: Polynomial) -> Polynomial:
    ring = algebra.ring
    if not any(word and ring.letters[word[-1]].kind in _COMPOUND for _, word in p.terms):
        return ring.product(p, q)
    parts = []
    for left, a in p.coefficients().items():
        for right, b in q.coefficients().items():
            merged = _merged(algebra, left[-1], right[0]) if left and right else None
            if merged is None:
                part = ring.product(ring.word(left, p.shape.rows), ring.word(right, q.shape.cols))
            else:
                before, after = (
                    ring.word(left[:-1], p.shape.rows),
                    ring.word(right[1:], q.shape.cols),
                )
                part = times(algebra, before, merged, after)
            parts.append(ring.product(ring.product(a, b), part))
    return total(ring.product(Polynomial(p.shape), q).shape, parts)


def trace(algebra: Algebra, p: Polynomial) -> Polynomial:
    """The trace, in which the last letter of a word is next to the first."""
    ring, parts = algebra.ring, []
    for word, c in p.coefficients().items():
        merged = _merged(algebra, word[-1], word[0]) if len(word) > 1 else None
        factors = square_factors(algebra, word)
        if merged is not None:
            part = trace(algebra, times(algebra, merged, ring.word(word[1:-1], merged.shape.cols)))
        elif factors:
            part = ring.product(*(trace(algebra, factor) for factor in factors))
        else:
            part = ring.trace(ring.word(word, p.shape.rows))
        parts.append(ring.product(c, part))
    return total(SCALAR, parts)


def _merged(algebra: Algebra, first: int, second: int) -> Polynomial | None:
    ring = algebra.ring
    a, b = ring.letters[first], ring.letters[second]
    match a.kind, b.kind:
        case "injection", "injection" if a.is_transposed and not b.is_transposed:
            if a.parts[0] == b.parts[0]:
                shape = Shape(a.shape.rows, b.shape.cols)
                return identity(shape.rows) if a.parts == b.parts else Polynomial(shape)
        case "kronecker", "kronecker":  # the mixed product
            pairs = list(zip(_factors(algebra, a), _factors(algebra, b)))
            if all(x.shape.cols == y.shape.rows for x, y in pairs):
                return kronecker(algebra, *(times(algebra, x, y) for x, y in pairs))
        case "kronecker", "vec" if not b.is_transposed:  # (B x A) vec(X) = vec(A X B')
            (right, left), (middle,) = _factors(algebra, a), b.parts
            if middle.shape == (left.shape.cols, right.shape.cols):
                return vec(algebra, times(algebra, left, middle, ring.transpose(right)))
        case "vec", "kronecker" if a.is_transposed:
            merged = _merged(algebra, ring.mirror[second], ring.mirror[first])
            return None if merged is None else ring.transpose(merged)
        case "vec", "vec" if a.is_transposed and not b.is_transposed:
            if a.parts[0].shape == b.parts[0].shape:
                return trace(algebra, times(algebra, ring.transpose(a.parts[0]), b.parts[0]))
    return None


# Kronecker products


def _factors(algebra: Algebra, letter: Letter) -> list[Polynomial]:
    return [algebra.ring.transpose(x) if letter.is_transposed else x for x in letter.parts]


def square_factors(algebra: Algebra, word: Word) -> list[Polynomial]:
    """A and B, if the word is the Kronecker product of those square matrices."""
    if len(word) != 1 or (letter := algebra.ring.letters[word[0]]).kind != "kronecker":
        return []
    factors = _factors(algebra, letter)
    return factors if all(factor.shape.is_square for factor in factors) else []


def _words(algebra: Algebra, p: Polynomial) -> Iterator[tuple[Polynomial, Polynomial, Node]]:
    """The coefficient, the word and the tree of the word, for each word of p."""
    for word, c in algebra.reduced(p).coefficients().items():
        node = algebra.ring.written(word) if word else sized("Identity", p.shape.rows)
        yield c, algebra.ring.word(word, p.shape.rows), node


def kronecker(algebra: Algebra, p: Polynomial, q: Polynomial) -> Polynomial:
    """The Kronecker product. That of two vectors is an outer product, or the vec of one."""
    ring = algebra.ring
    if SCALAR in (p.shape, q.shape) or p.shape.cols == q.shape.rows == 1:
        return times(algebra, p, q)
    if p.shape.rows == q.shape.cols == 1:
        return times(algebra, q, p)
    if p.shape.cols == q.shape.cols == 1:
        return vec(algebra, times(algebra, q, ring.transpose(p)))
    if p.shape.rows == q.shape.rows == 1:
        return ring.transpose(kronecker(algebra, ring.transpose(p), ring.transpose(q)))
    shape = Shape(*(sympy.expand(a * b) for a, b in zip(p.shape, q.shape)))
    parts = [
        times(algebra, a, b, _kronecker_letter(algebra, x, y, (left, right), shape))
        for a, x, left in _words(algebra, p)
        for b, y, right in _words(algebra, q)
    ]
    return total(shape, parts)


def _kronecker_letter(
    algebra: Algebra, x: Polynomial, y: Polynomial, nodes: tuple[Node, Node], shape: Shape
) -> Polynomial:
    ring = algebra.ring
    if not any(word for _, word in (*x.terms, *y.terms)):
        return identity(shape.rows)
    ((_, word),) = x.terms
    if len(word) == 1 and (first := ring.letters[word[0]]).kind == "kronecker":  # associativity
        a, b = _factors(algebra, first)
        return kronecker(algebra, a, kronecker(algebra, b, y))
    key = "kronecker", x.key, y.key
    if key not in ring.letter_keys:
        mirrored = "kronecker", ring.transpose(x).key, ring.transpose(y).key
        words = frozenset(["symmetric"] if key == mirrored else [])
        node, names = tree.Call("KroneckerProduct", nodes), ring.names(x) | ring.names(y)
        index = ring.new_letter(Letter("kronecker", node, shape, names, (x, y), words), key)
        ring.letter_keys[mirrored] = ring.mirror[index]
    return ring.word((ring.letter_keys[key],))


def vec(algebra: Algebra, p: Polynomial) -> Polynomial:
    """The columns, one under another."""
    ring = algebra.ring
    if ONE in p.shape:
        return p if p.shape.cols == 1 else ring.transpose(p)
    shape, parts = Shape(sympy.expand(p.shape.rows * p.shape.cols), ONE), []
    for c, x, node in _words(algebra, p):
        if (key := ("vec", x.key)) not in ring.letter_keys:
            ring.new_letter(
                Letter("vec", tree.Call("vec", (node,)), shape, ring.names(x), (x,)), key
            )
        parts.append(ring.product(c, ring.word((ring.letter_keys[key],))))
    return total(shape, parts)


# Blocks


def injections(algebra: Algebra, sizes: Sequence[Expr]) -> list[Polynomial]:
    """The block columns of an identity."""
    ring, sizes = algebra.ring, tuple(sizes)
    if len(sizes) == 1:
        return [identity(sizes[0])]
    for i, size in enumerate(sizes):
        if (key := ("injection", sizes, i)) not in ring.letter_keys:
            blocks = [sized("ZeroMatrix", other, size) for other in sizes]
            blocks[i] = sized("Identity", size)
            node = tree.Call("BlockMatrix", (tree.Items(tuple(tree.Items((x,)) for x in blocks)),))
            shape = Shape(sympy.Add(*sizes), size)
            ring.new_letter(Letter("injection", node, shape, parts=(sizes, i)), key)
    return [ring.word((ring.letter_keys["injection", sizes, i],)) for i in range(len(sizes))]


def assembled(algebra: Algebra, rows: Sequence[Sequence[Polynomial]]) -> Polynomial:
    """The matrix with these blocks."""
    lefts = injections(algebra, [row[0].shape.rows for row in rows])
    rights = injections(algebra, [block.shape.cols for block in rows[0]])
    parts = [
        times(algebra, left, block, algebra.ring.transpose(right))
        for left, row in zip(lefts, rows)
        for right, block in zip(rights, row)
    ]
    return total(parts[0].shape, parts)


def partition(algebra: Algebra, p: Polynomial) -> tuple[Expr, ...]:
    """The heights of the rows of blocks in which p was written."""
    for _, word in p.terms:
        first = algebra.ring.letters[word[0]] if word else None
        if first and first.kind == "injection" and not first.is_transposed:
            return first.parts[0]
    return (p.shape.rows,)


def blocks(algebra: Algebra, p: Polynomial) -> list[list[Polynomial]]:
    """The blocks of a matrix. One that has none is its own block."""
    ring = algebra.ring
    lefts, rights = (injections(algebra, partition(algebra, x)) for x in (p, ring.transpose(p)))
    if len(lefts) == len(rights) == 1:
        return [[p]]
    return [[times(algebra, ring.transpose(e), p, f) for f in rights] for e in lefts]


def pieces(algebra: Algebra, p: Polynomial) -> list[Polynomial]:
    """The innermost blocks of a matrix, which is zero exactly when they all are."""
    found = [block for row in blocks(algebra, p) for block in row]
    return found if len(found) == 1 else [x for block in found for x in pieces(algebra, block)]


def relate(algebra: Algebra, zero: Polynomial) -> None:
    """Record that a polynomial is zero."""
    algebra.ideal.relations += filter(None, pieces(algebra, zero))


def leibniz(algebra: Algebra, rows: Sequence[Sequence[Polynomial]]) -> Polynomial:
    """The determinant of a small matrix of scalars."""
    if not rows:
        return scalar()
    minors = ([[*row[:j], *row[j + 1 :]] for row in rows[1:]] for j in range(len(rows)))
    parts = (
        algebra.ring.product(entry, leibniz(algebra, minor)).scaled((-1) ** j)
        for j, (entry, minor) in enumerate(zip(rows[0], minors))
    )
    return total(SCALAR, parts)
