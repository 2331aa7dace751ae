"""Derivatives by differentials: find df, which is linear in dX, and read off its coefficient."""

from functools import cache

import sympy
from flint import fmpq
from sympy import Expr, Symbol

from derive import notation
from derive.notation import tree
from derive.proof.kernel.calculus.differentiate import NotSmooth, Point
from derive.proof.kernel.matrices import entries, inverses, products
from derive.proof.kernel.matrices.algebra import Algebra
from derive.proof.kernel.matrices.products import times
from derive.proof.kernel.matrices.ring import (
    Letter,
    OutOfReach,
    Polynomial,
    Word,
    scalar,
    total,
)
from derive.proof.kernel.matrices.shapes import ONE, SCALAR, Shape

_NOT_A_MATRIX = "The differential could not be brought to the form Trace(G.T*dX)."


def marker(algebra: Algebra, shape: Shape, *properties: str) -> int:
    """A new letter, of which nothing is known."""
    name = f"#{len(algebra.ring.letters)}"
    letter = Letter("marker", tree.Name(name), shape, frozenset([name]), (), frozenset(properties))
    return algebra.ring.new_letter(letter)


def paired(algebra: Algebra, letter: int, p: Polynomial) -> Polynomial:
    """The scalar tr(Z' p), for a letter Z."""
    ring = algebra.ring
    return products.trace(algebra, ring.product(ring.word((ring.mirror[letter],)), p))


def coefficient(algebra: Algebra, p: Polynomial, letter: int) -> Polynomial:
    """The G for which a scalar is tr(Z' G). It must be linear in the letter Z."""
    ring, shape = algebra.ring, algebra.ring.letters[letter].shape
    parts = []
    for (atoms, _), c in p.terms.items():
        others, word = _opened(algebra, atoms, letter)
        parts.append(ring.product(scalar(c, others), ring.word(ring.flipped(word), shape.rows)))
    return total(shape, parts)


def _opened(algebra: Algebra, atoms: tuple[int, ...], letter: int) -> tuple[list[int], Word]:
    """The atoms without Z, and the word R of the one that is tr(R Z)."""
    ring, names = algebra.ring, algebra.ring.letters[letter].names
    own = [ring.atoms[a] for a in atoms if names <= ring.atoms[a].names]
    if len(own) != 1 or own[0].kind != "trace":
        raise OutOfReach(_NOT_A_MATRIX)
    word = own[0].part if letter in own[0].part else ring.flipped(own[0].part)
    if letter not in word or sum(names <= ring.letters[x].names for x in word) != 1:
        raise OutOfReach(_NOT_A_MATRIX)
    place = word.index(letter)
    return [a for a in atoms if ring.atoms[a] is not own[0]], word[place + 1 :] + word[:place]


def derivative(
    algebra: Algebra, p: Polynomial, name: str, shape: Shape, is_symmetric: bool
) -> Polynomial:
    """The derivative by a variable that no relation constrains: a gradient, or a Jacobian."""
    ring = algebra.ring
    algebra.rules.append("Differentiate by differentials")
    if shape == SCALAR:
        return _Differential(algebra, name, scalar()).of(p)
    step = marker(algebra, shape, *(["symmetric"] if is_symmetric else []))
    change = _Differential(algebra, name, ring.word((step,))).of(p)
    if p.shape == SCALAR:
        found = coefficient(algebra, change, step)
        return (found + ring.transpose(found)).scaled(fmpq(1, 2)) if is_symmetric else found
    parts = []
    for (atoms, word), c in change.terms.items():
        if word[-1] == step:
            others, word = list(atoms), word[:-1]
        else:
            others, row = _opened(algebra, atoms, step)
            word += row
        parts.append(ring.product(scalar(c, others), ring.word(word, shape.rows)))
    jacobian = total(Shape(p.shape.rows, shape.rows), parts)
    if ring.letters[step].names <= ring.names(jacobian):
        raise OutOfReach(_NOT_A_MATRIX)
    return jacobian


class _Differential:
    """The change of each polynomial, to first order, as one variable changes by `step`."""

    def __init__(self, algebra: Algebra, name: str, step: Polynomial) -> None:
        self.algebra, self.ring, self.name, self.step = algebra, algebra.ring, name, step
        self.atom, self.letter = cache(self._atom), cache(self._letter)

    def of(self, p: Polynomial) -> Polynomial:
        ring, parts = self.ring, []
        for (atoms, word), c in p.terms.items():
            for i, atom in enumerate(atoms):
                if self.name in ring.atoms[atom].names:
                    others = scalar(c, atoms[:i] + atoms[i + 1 :])
                    whole = ring.word(word, p.shape.rows)
                    parts.append(times(self.algebra, others, self.atom(atom), whole))
            parts.append(ring.product(scalar(c, atoms), self._word(word, p.shape)))
        return total(p.shape, parts)

    def _word(self, word: Word, shape: Shape) -> Polynomial:
        ring, parts = self.ring, []
        for i, index in enumerate(word):
            if self.name not in (letter := ring.letters[index]).names:
                continue
            before, after = ring.word(word[:i], shape.rows), ring.word(word[i + 1 :], shape.cols)
            if letter.kind == "diagonal" and after.shape.cols == 1:  # diag(dv) w is diag(w) dv
                moved = entries.diag(self.algebra, after), self._diagonal(letter)
                parts.append(times(self.algebra, before, *moved))
            else:
                parts.append(times(self.algebra, before, self.letter(index), after))
        return total(shape, parts)

    def _letter(self, index: int) -> Polynomial:
        algebra, ring, letter = self.algebra, self.ring, self.ring.letters[index]
        if letter.is_transposed:
            return ring.transpose(self.letter(ring.mirror[index]))
        match letter.kind, letter.parts:
            case "declared", _:
                return self.step
            case "inverse", (matrix, left, right):
                k = algebra.inverses[matrix.key][1]
                return times(algebra, ring.transpose(left), k, self.of(matrix), k, right).scaled(-1)
            case "diagonal", _:
                return entries.diag(algebra, self._diagonal(letter))
            case "vec", (matrix,):
                return products.vec(algebra, self.of(matrix))
            case "kronecker", (a, b):
                first = products.kronecker(algebra, self.of(a), b)
                return first + products.kronecker(algebra, a, self.of(b))
        raise OutOfReach(f"{notation.plain(letter.node):.200} has no derivative by {self.name}.")

    def _diagonal(self, letter: Letter) -> Polynomial:
        """The change of the column on the diagonal."""
        algebra, size, parts = self.algebra, letter.shape.rows, []
        for symbol in sympy.ordered(letter.parts[0].free_symbols):
            column = algebra.columns.get(symbol) or self.ring.product(
                algebra.polynomial(symbol), entries.ones(algebra, size)
            )
            if change := self.of(column):
                slope = entries.diagonal(algebra, self._slope(letter.parts[0], symbol), size)
                parts.append(times(algebra, slope, change))
        return total(Shape(size, ONE), parts)

    def _atom(self, index: int) -> Polynomial:
        algebra, ring, atom = self.algebra, self.ring, self.ring.atoms[index]
        match atom.kind:
            case "symbol":
                return self.step
            case "trace":
                size = ring.letters[atom.part[0]].shape.rows
                return products.trace(algebra, self._word(atom.part, Shape(size, size)))
            case "reciprocal":
                return ring.product(scalar(-1, [index, index]), self.of(atom.part))
            case "det":  # Jacobi's formula
                matrix, node = atom.part
                if not inverses.is_invertible(algebra, matrix):
                    raise OutOfReach(f"Assume that {notation.plain(node):.200} is invertible.")
                ratio = times(algebra, inverses.inverse(algebra, matrix, node), self.of(matrix))
                return ring.product(scalar(1, [index]), products.trace(algebra, ratio))
        changes = {x: self.of(algebra.polynomial(x)) for x in sympy.ordered(atom.part.free_symbols)}
        parts = (
            ring.product(algebra.polynomial(self._slope(atom.part, x)), change)
            for x, change in changes.items()
            if change
        )
        return total(SCALAR, parts)

    def _slope(self, expr: Expr, x: Symbol) -> Expr:
        try:
            return Point(x, self.algebra.facts).derivative(expr)
        except NotSmooth:
            raise OutOfReach(
                f"{notation.plain(expr):.200} was not shown to be differentiable."
            ) from None
