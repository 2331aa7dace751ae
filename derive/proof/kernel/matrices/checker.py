"""Certificates that a polynomial is zero, given some that are, and their checker."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from flint import fmpq
from sympy import Expr

from derive.proof.kernel.matrices.ring import Monomial, Polynomial, Ring, Word
from derive.proof.kernel.matrices.shapes import SCALAR, Shape
from derive.proof.kernel.suggestions import MATRICES


@dataclass(frozen=True, eq=False)
class Given:
    """One of the relations, by its number."""

    index: int


@dataclass(frozen=True, eq=False)
class Transposed:
    premise: "Certificate"


@dataclass(frozen=True, eq=False)
class Traced:
    premise: "Certificate"


class Multiple(NamedTuple):
    """coefficient * atoms * left * premise * right."""

    coefficient: fmpq
    atoms: tuple[int, ...]
    left: Word
    premise: "Certificate"
    right: Word


@dataclass(frozen=True, eq=False)
class Combination:
    shape: Shape
    multiples: tuple[Multiple, ...]


Certificate: TypeAlias = Given | Transposed | Traced | Combination


class Effort(NamedTuple):
    """How hard to search: the degree allowed above the goal's, and the steps of work."""

    slack: int
    work: int


Reducer: TypeAlias = Callable[[Polynomial, Effort], Certificate | None]


@MATRICES.question
def reducer(ring: Ring, relations: list[Polynomial]) -> Reducer:
    """A function that suggests a zero to subtract from a polynomial. `relations` may grow."""
    return lambda goal, effort: None


class Forged(Exception):
    """A certificate is malformed."""


class Ideal:
    """The polynomials that are zero by some relations."""

    def __init__(self, ring: Ring) -> None:
        self.ring = ring
        self.relations: list[Polynomial] = []
        self._checked: dict[Certificate, Polynomial] = {}
        self._suggest = reducer(ring, self.relations)

    @property
    def is_used(self) -> bool:
        """Whether any certificate has been needed."""
        return bool(self._checked)

    def reduced(self, p: Polynomial, effort: Effort) -> Polynomial:
        """A polynomial equal to p, and as simple as the search can make it."""
        certificate = self._suggest(p, effort) if p and self.relations else None
        try:
            zero = self.zero(certificate) if certificate else None
        except Forged:
            return p
        return p - zero if zero and zero.shape == p.shape else p

    def zero(self, certificate: Certificate) -> Polynomial:
        """The polynomial that a certificate shows to be zero."""
        if certificate not in self._checked:
            self._checked[certificate] = self._computed(certificate)
        return self._checked[certificate]

    def _computed(self, certificate: Certificate) -> Polynomial:
        match certificate:
            case Given(index) if 0 <= index < len(self.relations):
                return self.relations[index]
            case Transposed(premise):
                return self.ring.transpose(self.zero(premise))
            case Traced(premise) if self.zero(premise).shape.is_square:
                return self.ring.trace(self.zero(premise))
            case Combination(shape, multiples):
                terms: list[tuple[Monomial, fmpq]] = []
                for multiple in multiples:
                    terms += self._terms(multiple, shape)
                return Polynomial(shape, terms)
        raise Forged

    def _terms(self, multiple: Multiple, shape: Shape) -> list[tuple[Monomial, fmpq]]:
        c, atoms, left, premise, right = multiple
        p, size = self.zero(premise), self._after(left, shape.rows)
        if any(word for _, word in p.terms):  # otherwise it says that a scalar is zero
            if size != p.shape.rows or p.shape == SCALAR:
                raise Forged
            size = p.shape.cols
        are_atoms = all(0 <= atom < len(self.ring.atoms) for atom in atoms)
        if self._after(right, size) != shape.cols or not (are_atoms and isinstance(c, fmpq)):
            raise Forged
        return list(self.ring.multiple(c, atoms, left, p, right))

    def _after(self, word: Word, size: Expr) -> Expr:
        """The columns of a word that must have `size` rows."""
        letters = self.ring.letters
        for letter in word:
            if not (0 <= letter < len(letters) and letters[letter].shape.rows == size):
                raise Forged
            size = letters[letter].shape.cols
        return size
