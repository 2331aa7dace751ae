"""Suggests the root of a linear matrix equation, and the centre of a quadratic form."""

from contextlib import suppress
from typing import NamedTuple

import sympy
from sympy import Expr

from derive.notation import Node, tree
from derive.proof.algebra.linear import linear
from derive.proof.algebra.rational import factor, numerator_denominator
from derive.proof.kernel.matrices import differentials
from derive.proof.kernel.matrices.products import times
from derive.proof.kernel.matrices.reading import NormalForms
from derive.proof.kernel.matrices.ring import OutOfReach, Polynomial, identity, total
from derive.proof.kernel.matrices.shapes import ONE, SCALAR, Shape
from derive.proof.search.matrices.columns import added, multiplied, negated
from derive.proof.search.matrices.factoring import PolynomialWriter, primitive


class Root(NamedTuple):
    """The equation's left side less its right is `scale*left*(x - value)*right`."""

    value: Node
    scale: Node
    left: list[Node]
    right: list[Node]


def inverses(nodes: list[Node]) -> list[Node]:
    """The factors of the inverse of a product of square matrices."""
    minus_one = tree.Neg(tree.Number("1"))
    return [
        x.base if isinstance(x, tree.Pow) and x.exponent == minus_one else tree.Pow(x, minus_one)
        for x in reversed(nodes)
    ]


class Unknown:
    """A scalar, vector or matrix to solve for, or in which to complete the square."""

    def __init__(self, forms: NormalForms, name: str) -> None:
        self.algebra, self.ring, self.name = forms.algebra, forms.ring, name
        self.x, self.writer = forms.of(tree.Name(name)), PolynomialWriter(forms.algebra)

    def root(self, gap: Polynomial) -> Root:
        """The one value at which a polynomial is zero."""
        if self.x.shape == SCALAR:
            return self._scalar_root(gap)
        try:
            return self._linear_root(gap)
        except OutOfReach:
            if not gap.shape == self.x.shape == self.x.shape.T:
                raise
            for before, after in ((1, 0), (0, 1), (1, 1)):  # clear its inverse, as from S^-1*A = I
                cleared = times(self.algebra, *[self.x] * before, gap, *[self.x] * after)
                with suppress(OutOfReach):
                    root = self._linear_root(self.algebra.reduced(cleared))
                    inverse = inverses([tree.Name(self.name)])
                    left, right = inverse * before + root.left, root.right + inverse * after
                    return root._replace(left=left, right=right)
            raise

    def _linear_root(self, gap: Polynomial) -> Root:
        left, right = self._multipliers(gap)
        rest = self._constant(times(self.algebra, left, self.x, right) - gap, "linear")
        if not (left.shape.is_square and right.shape.is_square):
            raise OutOfReach(
                f"the equation is {gap.shape} and {self.name} is {self.x.shape}, so no inverse "
                "solves it. For least squares, solve the normal equations."
            )
        (a, before), (b, after) = self._split(left), self._split(right)
        value = self._between(inverses(before), rest, inverses(after), 1 / (a * b))
        return Root(value, self.writer.scalar(a * b), before, after)

    def square(self, f: Polynomial) -> Node:
        """A quadratic as c*(x - m).T*A*(x - m), plus what does not depend on x."""
        algebra, x, writer = self.algebra, self.x, self.writer
        if f.shape != SCALAR or x.shape.cols != 1:
            raise OutOfReach("it needs a scalar that is quadratic in a vector or a scalar.")
        gradient = self._derivative(f)
        hessian = self._constant(self._derivative(gradient), "quadratic")
        if not hessian:
            raise OutOfReach(f"the line is not quadratic in {self.name}.")
        pull = self._constant(times(algebra, hessian, x) - gradient, "quadratic")
        moving = times(algebra, self.ring.transpose(x), gradient - pull)
        rest = self._constant(f.scaled(2) - moving, "quadratic")
        c, matrix = self._split(hessian)
        centre = self._between(inverses(matrix), pull, [], 1 / c)
        shift = added([tree.Name(self.name), *([negated(centre)] if pull else [])])
        parts = [self._form(c / 2, shift, matrix)]
        if rest:
            parts.append(writer.scalar(algebra.expr(rest) / 2))
        if pull:
            k, vector = self._split(pull)
            lowest = (-(k**2) / (2 * c), multiplied(vector), inverses(matrix))
            parts.append(self._form(*lowest) if vector else writer.scalar(factor(lowest[0])))
        return added(parts)

    def _form(self, c: Expr, vector: Node, middle: list[Node]) -> Node:
        if self.x.shape == SCALAR:
            return self.writer.term((c, [tree.Pow(vector, tree.Number("2"))]))
        factors = vector.factors if isinstance(vector, tree.Mul) else (vector,)
        return self.writer.term(
            (c, [*map(self.writer.transposed, reversed(factors)), *middle, vector])
        )

    def _scalar_root(self, gap: Polynomial) -> Root:
        x, expr = sympy.Symbol(self.name), self.algebra.expr(gap)
        inside = (a for a in self.ring.atoms if a.kind in ("trace", "det"))
        is_plain = gap.shape == SCALAR and not any(self.name in a.names for a in inside)
        numerator, _ = numerator_denominator(factor(expr))
        if not is_plain or not (line := linear(numerator, x)):
            raise OutOfReach(f"the equation is not one linear equation in {self.name}.")
        above, below = numerator_denominator(factor(line[1]))
        value = self.writer.term((1 / below, [self.writer.scalar(sympy.expand(above))]))
        return Root(value, self.writer.scalar(factor(expr / (x - line[1]))), [], [])

    def _multipliers(self, gap: Polynomial) -> tuple[Polynomial, Polynomial]:
        """L and R such that the terms with the unknown are L*x*R."""
        rows, cols = self.x.shape
        if self.name not in self.ring.names(gap):
            raise OutOfReach(f"{self.name} cancels from the equation.")
        if cols == 1 and gap.shape.cols == 1:
            jacobian = self._constant(self._derivative(gap), "linear")
            return self.ring.transpose(jacobian) if gap.shape == SCALAR else jacobian, identity(ONE)
        (((_, (letter,)), _),) = self.x.terms.items()
        pairs = [
            (c, self.ring.word(word[:i], rows), self.ring.word(word[i + 1 :], cols))
            for word, c in gap.coefficients().items()
            for i in range(len(word))
            if word[i] == letter
        ]
        if len({right.key for _, _, right in pairs}) == 1:
            lefts = (self.ring.product(c, left) for c, left, _ in pairs)
            found = total(Shape(gap.shape.rows, rows), lefts), pairs[0][2]
        elif len({left.key for _, left, _ in pairs}) == 1:
            rights = (self.ring.product(c, right) for c, _, right in pairs)
            found = pairs[0][1], total(Shape(cols, gap.shape.cols), rights)
        else:
            raise OutOfReach(f"the equation is not of the form A*{self.name}*B = C.")
        return self._constant(found[0], "linear"), self._constant(found[1], "linear")

    def _derivative(self, p: Polynomial) -> Polynomial:
        return differentials.derivative(self.algebra, p, self.name, self.x.shape, False)

    def _constant(self, p: Polynomial, degree: str) -> Polynomial:
        p = self.algebra.reduced(p) if self.name in self.ring.names(p) else p
        if self.name in self.ring.names(p):
            raise OutOfReach(f"the line is not {degree} in {self.name}.")
        return p

    def _split(self, p: Polynomial) -> tuple[Expr, list[Node]]:
        """A scalar, and the matrix that it multiplies unless that is the identity."""
        if p.shape == SCALAR:
            return self.algebra.expr(p), []
        c, terms = primitive(self.writer.terms(p))
        return c, [] if [*terms] == [()] else [self.writer.sum(terms, p.shape)]

    def _between(self, before: list[Node], p: Polynomial, after: list[Node], c: Expr) -> Node:
        if not p:
            return self.writer.written(Polynomial(self.x.shape))
        k, nodes = self._split(p)
        return self.writer.term((c * k, [*before, *nodes, *after]), self.x.shape.rows)
