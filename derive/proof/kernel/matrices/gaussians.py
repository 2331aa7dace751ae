"""The multivariate normal law. A random vector is its mean plus a letter of centred noise."""

from collections.abc import Mapping
from functools import cache

import sympy
from flint import fmpq

from derive import notation
from derive.notation import Node
from derive.proof.kernel.matrices import inverses
from derive.proof.kernel.matrices.algebra import SEMIDEFINITE, Algebra
from derive.proof.kernel.matrices.determinants import determinant
from derive.proof.kernel.matrices.differentials import coefficient, marker, paired
from derive.proof.kernel.matrices.products import times, trace
from derive.proof.kernel.matrices.ring import OutOfReach, Polynomial, scalar, total
from derive.proof.kernel.matrices.shapes import SCALAR
from derive.proof.kernel.matrices.writing import to_tree
from numeric import held

ISSERLIS = "Isserlis' theorem gives the moments of a normal vector"
AFFINE = "An affine function of a normal vector is normal"
CONDITIONING = "Given a normal g, a normal x is x - Cov[x, g]*Var[g]^-1*g, shifted by g's value"
GENERATING = "For a normal scalar z, E[exp(z)] = exp(E[z] + Var[z]/2)"
DENSITY = "The normal density, for an invertible covariance"
ENTROPY = "The entropy of a normal vector, for an invertible covariance"
DIVERGENCE = "The divergence of two normal vectors, for invertible covariances"
_HALF = fmpq(1, 2)


class Noise:
    """Independent centred normal vectors, each a letter with a covariance, and means over them."""

    def __init__(self, algebra: Algebra, covariances: Mapping[int, Polynomial]) -> None:
        self.algebra, self.ring, self.covariances = algebra, algebra.ring, covariances
        self.names = frozenset().union(*(self.ring.letters[x].names for x in covariances))
        self._moment = cache(self._of_atoms)

    def mean(self, p: Polynomial) -> Polynomial:
        if p.shape != SCALAR:
            letter = marker(self.algebra, p.shape)
            return coefficient(self.algebra, self.mean(paired(self.algebra, letter, p)), letter)
        parts = []
        for (atoms, _), c in p.terms.items():
            random = tuple(a for a in atoms if self.ring.atoms[a].names & self.names)
            fixed = scalar(c, (a for a in atoms if a not in random))
            parts.append(self.ring.product(fixed, self._moment(random)))
        return total(SCALAR, parts)

    def covariance(self, p: Polynomial, q: Polynomial) -> Polynomial:
        centred = self.ring.transpose(q - self.mean(q))
        return self.mean(times(self.algebra, p - self.mean(p), centred))

    def _of_atoms(self, atoms: tuple[int, ...]) -> Polynomial:
        """Isserlis' theorem: pair one noise with each other copy of it, through its covariance."""
        ring, algebra = self.ring, self.algebra
        if not atoms:
            return scalar()
        if all(isinstance(ring.atoms[a].part, sympy.exp) for a in atoms):
            exponent = sympy.Add(*(ring.atoms[a].part.args[0] for a in atoms))
            return self._of_exponential(algebra.polynomial(exponent))
        if not all(map(self._is_polynomial, atoms)):
            raise OutOfReach("Means are known for polynomials and exponentials of a normal vector.")
        algebra.rules.append(ISSERLIS)
        word, others = ring.atoms[atoms[0]].part, atoms[1:]
        word = word if word[-1] in self.covariances else ring.flipped(word)
        covariance, start, parts = self.covariances[word[-1]], ring.mirror[word[-1]], []
        if word[0] == start:
            inner = times(algebra, ring.word(word[1:-1], covariance.shape.rows), covariance)
            parts.append(ring.product(trace(algebra, inner), scalar(1, others)))
        for i, atom in enumerate(others):
            for other in (ring.atoms[atom].part, ring.flipped(ring.atoms[atom].part)):
                if other[0] == start:
                    joined = times(algebra, ring.word(word[:-1]), covariance, ring.word(other[1:]))
                    parts.append(ring.product(joined, scalar(1, others[:i] + others[i + 1 :])))
        return self.mean(total(SCALAR, parts))

    def _is_polynomial(self, index: int) -> bool:
        atom, letters = self.ring.atoms[index], self.ring.letters
        return atom.kind == "trace" and all(
            letters[x].kind == "marker" for x in atom.part if letters[x].names & self.names
        )

    def _of_exponential(self, z: Polynomial) -> Polynomial:
        self.require_affine(z)
        self.algebra.rules.append(GENERATING)
        exponent = self.mean(z) + self.covariance(z, z).scaled(_HALF)
        return self.algebra.applied(sympy.exp(self.algebra.value(exponent)))

    def require_affine(self, p: Polynomial) -> None:
        """Raise unless p is a real affine function of the noise, and so is normal."""
        ring = self.ring
        self.algebra.require_real(p)
        for atoms, word in p.terms:
            random = [a for a in atoms if ring.atoms[a].names & self.names]
            if all(map(self._is_polynomial, random)):
                letters = [*word, *(x for a in random for x in ring.atoms[a].part)]
                kinds = [
                    ring.letters[x].kind for x in letters if ring.letters[x].names & self.names
                ]
                if kinds in ([], ["marker"]):
                    continue
            raise OutOfReach("Only an affine function of normal vectors is known to be normal.")
        self.algebra.rules.append(AFFINE)

    def _precision(self, p: Polynomial, node: Node) -> tuple[Polynomial, Polynomial, Node]:
        """The covariance of a normal vector, its inverse, which must exist, and its tree."""
        self.require_affine(p)
        algebra, covariance = self.algebra, self.covariance(p, p)
        if not inverses.is_invertible(algebra, covariance):
            covariance = algebra.reduced(covariance)
        written = to_tree(algebra, covariance)
        algebra.definite.setdefault(covariance.key, SEMIDEFINITE)
        if not inverses.is_invertible(algebra, covariance):  # the formulas divide by it
            algebra.conditions.append(f"Var[{notation.plain(node)}] is invertible")
        return covariance, inverses.inverse(algebra, covariance, written), written

    def shift(self, x: Polynomial, gap: Polynomial, node: Node) -> Polynomial:
        """What to add to a normal x so that it has its law given that `gap` is zero."""
        self.algebra.rules.append(CONDITIONING)
        precision = self._precision(gap, node)[1]
        return times(self.algebra, self.covariance(x, gap), precision, gap).scaled(-1)

    def _log_det(self, covariance: Polynomial, written: Node) -> Polynomial:
        det = self.algebra.value(determinant(self.algebra, covariance, written))
        self.algebra.assume(sympy.Gt(det, 0, evaluate=False))
        return self.algebra.applied(held.log(det))

    def _surprise(self, p: Polynomial, node: Node, point: Polynomial) -> Polynomial:
        """Minus the log of the density of p at a point, which may itself be random."""
        covariance, precision, written = self._precision(p, node)
        gap = point - self.mean(p)
        distance = times(self.algebra, self.ring.transpose(gap), precision, gap)
        constant = self.algebra.polynomial(p.shape.rows * held.log(2 * sympy.pi))
        return (constant + self._log_det(covariance, written) + distance).scaled(_HALF)

    def density(self, p: Polynomial, node: Node, point: Polynomial) -> Polynomial:
        self.algebra.rules.append(DENSITY)
        return self.algebra.applied(sympy.exp(-self.algebra.value(self._surprise(p, node, point))))

    def entropy(self, p: Polynomial, node: Node) -> Polynomial:
        self.algebra.rules.append(ENTROPY)
        return self.mean(self._surprise(p, node, p))

    def divergence(self, p: Polynomial, q: Polynomial, nodes: tuple[Node, ...]) -> Polynomial:
        self.algebra.rules.append(DIVERGENCE)
        return self.mean(self._surprise(q, nodes[1], p) - self._surprise(p, nodes[0], p))
