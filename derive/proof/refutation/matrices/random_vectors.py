"""Means of normal vectors at an instance, by a cubature that is exact for polynomials."""

from collections.abc import Callable
from functools import cached_property, reduce
from math import comb, factorial, prod

import numpy as np
from flint import arb, fmpq

from derive.notation import Node, plain, tree
from derive.proof.kernel.matrices.syntax import normal_parameters
from derive.proof.refutation.matrices import numbers
from derive.proof.refutation.matrices.evaluation import Instance
from derive.proof.refutation.matrices.numbers import Array, Number, Undefined, Unknown, array

MAX_DEGREE = 6
_HALF = array([[fmpq(1, 2)]])
_LINEAR = ("transpose", "trace", "diag", "vec", "BlockMatrix", "Matrix", "Sum", "Derivative")


class RandomInstance(Instance):
    """An instance that also evaluates E, Var, Cov, Density, Entropy and KL."""

    def of(self, node: Node) -> Array:
        if not isinstance(node, tree.Operator):
            return super().of(node)
        law, first, last = _JointLaw(self, node, node.given), node.arguments[0], node.arguments[-1]
        match node.name:
            case "E":
                return law.mean(first)
            case "Var" | "Cov":
                return law.covariance(first, last)
            case "Density":
                return numbers.each(
                    lambda x: numbers.apply("exp", x), law.log_density(first)(self.of(last))
                )
            case "Entropy" | "KL":
                own = law.log_density(first)
                other = law.log_density(last) if node.name == "KL" else lambda x: 0
                gap = law.average(lambda at: own(at.of(first)) - other(at.of(first)), 2)
                return gap if node.name == "KL" else -gap
        raise Unknown(node.name)

    def moments(self, claim: tree.Distributed) -> list[tuple[Array, Array]]:
        """The mean and covariance of each vector in a claim, each beside what its law says."""
        law, (mean, covariance) = _JointLaw(self, claim, claim.given), normal_parameters(claim.law)
        pairs = [
            pair
            for x in claim.quantities
            for pair in ((law.mean(x), self.of(mean)), (law.covariance(x, x), self.of(covariance)))
        ]
        is_affine = all(law.degree(x) <= 1 for x in claim.quantities)
        if not is_affine and all(numbers.is_zero(a - b) for a, b in pairs):
            raise Unknown("the law of what is not affine in the normal vectors")
        return pairs


class _JointLaw:
    """The random vectors behind a formula, as an affine map of independent normal scalars z."""

    def __init__(self, instance: Instance, node: Node, given: tuple[Node, ...]) -> None:
        self.instance, self.matrices = instance, instance.shapes.matrices
        behind = self.matrices.behind(node)
        self.names = [name for name in self.matrices.laws if name in behind]
        laws = [self.matrices.laws[name] for name in self.names]
        if any(self.degree(law.covariance) for law in laws):
            raise Unknown("a random covariance")
        self.roots = [numbers.ldl(instance.of(law.covariance)) for law in laws]
        self.variances = [d for _, pivots in self.roots for d in pivots]
        self.centre, self.mixing = (
            numbers.filled(len(self.variances), 1),
            numbers.eye(len(self.variances)),
        )
        if given:
            self._condition(given)

    def at(self, z: Array) -> Instance:
        noise, instance = self.centre + self.mixing.dot(z), self.instance
        parts = dict(zip(self.names, np.split(noise, np.cumsum([len(d) for _, d in self.roots]))))
        for name in self._parents_first:
            root = self.roots[self.names.index(name)][0]
            value = instance.of(self.matrices.laws[name].mean) + root.dot(parts[name])
            instance = instance.changing({name: value})
        return instance

    @cached_property
    def _parents_first(self) -> list[str]:
        return sorted(self.names, key=lambda name: len(self.matrices.behind(tree.Name(name))))

    def _affine(self, node: Node) -> tuple[Array, Array]:
        """The a and B for which a column is a + B z."""
        if self.degree(node) > 1:
            raise Unknown(f"the law of {plain(node)}")
        units = numbers.eye(len(self.variances))
        start = self.at(numbers.filled(len(units), 1)).of(node)
        return start, np.hstack([self.at(z.reshape(-1, 1)).of(node) - start for z in units])

    def _condition(self, given: tuple[Node, ...]) -> None:
        """Regress z on all that is given, at once."""
        gaps, slopes = [], []
        for condition in given:
            match condition:
                case tree.Relation((left, right), ("=",)):
                    (a, b), (c, d) = self._affine(left), self._affine(right)
                case tree.Relation() | tree.Logic():
                    raise Unknown(plain(condition))
                case _:
                    (a, b), c, d = self._affine(condition), self.instance.of(condition), 0
            gaps.append(c - a)
            slopes.append(b - d)
        prior, slope = numbers.diagonal(self.variances), np.vstack(slopes)
        gain = prior.dot(slope.T).dot(numbers.inverse(slope.dot(prior).dot(slope.T)))
        self.centre = gain.dot(np.vstack(gaps))
        self.mixing, self.variances = numbers.ldl(prior - gain.dot(slope).dot(prior))

    def degree(self, node: Node) -> int:
        """A bound on the degree of a formula in the noise, which must be a polynomial in it."""
        if not self.matrices.behind(node) & self.matrices.laws.keys():
            return 0
        match node:
            case tree.Name(name) if name in self.matrices.laws:
                return max(1, self.degree(self.matrices.laws[name].mean))
            case tree.Name(name):
                return self.degree(self.matrices.definitions[name])
            case tree.Mul() | tree.Call("KroneckerProduct" | "HadamardProduct"):
                return sum(map(self.degree, tree.children(node)))
            case tree.Pow(base, tree.Number(digits)) if digits.isdecimal():
                return int(digits) * self.degree(base)
            case tree.Div(numerator, denominator) if not self.degree(denominator):
                return self.degree(numerator)
            case tree.Operator("E" | "Var" | "Cov", arguments, given):
                return sum(map(self.degree, arguments)) * (1 + (node.name == "Var")) if given else 0
            case (
                tree.Group() | tree.Label() | tree.Neg() | tree.Add() | tree.Items() | tree.Index()
            ):
                return max(map(self.degree, tree.children(node)))
            case tree.Call(name) if name in (*_LINEAR, "MatrixElement"):
                return max(map(self.degree, tree.children(node)))
        raise Unknown(f"the mean of {plain(node)}")

    def mean(self, node: Node) -> Array:
        match node:
            case tree.Call("exp", (x,)) if (parts := self._affine(x))[0].size == 1:
                start, slopes = parts  # each z multiplies the mean by its generating function
                spread = sum(t * t * d for t, d in zip(slopes.flat, self.variances)) * fmpq(1, 2)
                return array([[numbers.apply("exp", start[0, 0] + spread)]])
        return self.average(lambda at: at.of(node), self.degree(node))

    def covariance(self, x: Node, y: Node) -> Array:
        if self.degree(x) == self.degree(y) == 1:
            return (
                self._affine(x)[1].dot(numbers.diagonal(self.variances)).dot(self._affine(y)[1].T)
            )
        both = self.average(lambda at: at.of(x).dot(at.of(y).T), self.degree(x) + self.degree(y))
        return both - self.mean(x).dot(self.mean(y).T)

    def log_density(self, node: Node) -> Callable[[Array], Array]:
        """That of an affine column: the sum of those of its independent innovations."""
        mean = self._affine(node)[0]
        lower, pivots = numbers.ldl(self.covariance(node, node))
        whiten, weights = numbers.inverse(lower), array([list(map(numbers.reciprocal, pivots))])
        constant = array([[sum(numbers.apply("log", d * (2 * arb.pi())) for d in pivots)]])
        return lambda x: -_HALF * (constant + weights.dot(np.square(whiten.dot(x - mean))))

    def average(self, function: Callable[[Instance], Array], degree: int) -> Array:
        """Stirling's interpolation formula in each z, averaged, and cut off at the degree."""
        if degree > MAX_DEGREE:
            raise Unknown(f"a mean of degree above {MAX_DEGREE}")
        count = len(self.variances)
        rule: dict[tuple[tuple[int, ...], int], Number] = {((), 0): numbers.UNIT}
        for variance in self.variances:
            longer: dict[tuple[tuple[int, ...], int], Number] = {}
            for (node, used), weight in rule.items():
                for k in range(degree // 2 - used + 1):
                    for step in range(-k, k + 1):
                        share = _stirling(k, variance) * (
                            comb(2 * k, k + step) * (-1) ** (k + step)
                        )
                        key = (*node, step), used + k
                        longer[key] = longer.get(key, numbers.ZERO) + weight * share
            rule = longer
            if len(rule) > 50 * count * count:
                raise Undefined
        weights: dict[tuple[int, ...], Number] = {}
        for (node, _), weight in rule.items():
            weights[node] = weights.get(node, numbers.ZERO) + weight
        terms = (
            array([[weight]]) * function(self.at(array([[fmpq(z)] for z in node])))
            for node, weight in weights.items()
        )
        return reduce(np.add, terms)


def _stirling(k: int, variance: Number) -> Number:
    """The mean of z^2 (z^2 - 1) ... (z^2 - (k - 1)^2)/(2k)!, for a centred normal z."""
    powers = [1]  # the coefficients of 1, z^2, z^4, ...
    for j in range(k):
        powers = [a - j * j * b for a, b in zip([0, *powers], [*powers, 0])]
    moments = (prod([variance] * m, start=fmpq(prod(range(1, 2 * m, 2)))) for m in range(k + 1))
    return sum(moment * c for c, moment in zip(powers, moments)) * fmpq(1, factorial(2 * k))
