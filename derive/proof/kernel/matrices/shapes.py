"""The shape of each formula, and the errors for shapes that do not conform."""

from collections.abc import Iterable
from typing import NamedTuple

import sympy
from sympy import Expr

from derive import notation
from derive.errors import InputError
from derive.notation import Node, plain, tree
from derive.notation.editing import bound_by, names_in
from derive.notation.vocabulary import BINDERS, MATRIX_FUNCTIONS
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.matrices.syntax import (
    error_in,
    grid,
    is_zero,
    normal_parameters,
    variables_in,
    with_counts,
)

ONE = sympy.S.One
_ARITIES = {**MATRIX_FUNCTIONS, "transpose": (1,), "trace": (1,), "det": (1,), "Matrix": (1,)}
_DECLARE = "Declare each matrix, as in `A matrix(m, n)` or `x vector(n)`."


class Shape(NamedTuple):
    """Rows and columns, as expanded polynomials in the sizes. A scalar is 1 by 1."""

    rows: Expr
    cols: Expr

    def __str__(self) -> str:
        return "a scalar" if self == SCALAR else " by ".join(map(_bracketed, self))

    @property
    def T(self) -> "Shape":
        return Shape(self.cols, self.rows)

    @property
    def is_square(self) -> bool:
        return self.rows == self.cols


SCALAR = Shape(ONE, ONE)


def _bracketed(size: Expr) -> str:
    return f"({plain(size)})" if size.is_Add else plain(size)


class Shapes:
    """Infers shapes under some assumptions. Sizes conform only if they are the same polynomial."""

    def __init__(self, facts: Assumptions, *formulas: Node) -> None:
        self.matrices = facts.matrices
        self.matrices.refuse_undeclared(formulas, facts.names)
        self.facts = facts = with_counts(facts, [*formulas, *self.matrices.formulas])
        self._known: dict[Node, Shape] = {}
        # `s positive` was read as a fact about a scalar, though s may be defined by matrices.
        scalar = map(notation.from_sympy, facts.relations)
        self.relations = [*self.matrices.relations, *filter(self.matrices.occur_in, scalar)]
        self._check_assumptions()

    def _check_assumptions(self) -> None:
        for name in sorted(self.matrices.names):
            self.of(tree.Name(name))
        for relation in self.relations:
            self.check(relation)
        for symbol in self.facts.complexes | self.facts.integers:
            if self.matrices.occur_in(notation.from_sympy(symbol)):
                raise InputError(
                    f"{symbol} cannot be declared integer or complex: matrices are real."
                )
        for name, words in self.matrices.properties.items():
            if name not in self.matrices.names:
                raise InputError(f"{name} has no shape. {_DECLARE}")
            if square := sorted(word for word in words if "rank" not in word):
                self._square(tree.Name(name), tree.Name(name), f"be {square[0]}")

    def size(self, node: Node) -> Expr:
        """A number of rows or columns."""
        self.matrices.refuse_in([node])
        size = self.facts.eliminate(notation.to_sympy(node))
        if not isinstance(size, Expr) or (size.is_number and not (size.is_Integer and size > 0)):
            raise InputError(f"A size is a positive integer, not {plain(node):.200}.")
        return sympy.expand(size)

    def has_stated_sizes(self, claim: Node) -> bool:
        """Whether a matrix or a sum in a claim has a size that is a number."""
        names = self.matrices.behind(claim) & self.matrices.shapes.keys()
        spans = [x for x in tree.walk(claim) if isinstance(x, tree.Items) and len(x.items) == 3]
        is_stated = any(all(size.is_Integer for size in self.of(tree.Name(x))) for x in names)
        return is_stated or any(isinstance(x.items[2], tree.Number) for x in spans)

    def range_of(self, span: Node) -> tuple[sympy.Symbol, Expr, Expr]:
        """The index and the limits of a sum."""
        self.matrices.refuse_in([span])
        match span:
            case tree.Items((tree.Name(index), low, high)):
                if index in names_in(tree.Items(tuple(self.matrices.formulas))):
                    bound = set().union(
                        *(bound_by(x) for f in self.matrices.formulas for x in tree.walk(f))
                    )
                    if index not in bound and not any(
                        index in self.universal(x) for x in self.relations
                    ):
                        raise error_in(span, f"{index} has a meaning already. Use another index.")
                return sympy.Symbol(index), notation.to_sympy(low), notation.to_sympy(high)
        raise error_in(span, "a sum needs an index and its limits, as in Sum(x[i], (i, 1, n)).")

    def universal(self, assumption: Node) -> dict[str, Expr]:
        """The indices that nothing constrains, as in `w[i] > 0`, with their largest values."""
        nodes = list(tree.walk(assumption))
        taken = {x.name for relation in self.facts.relations for x in relation.free_symbols}
        taken = taken.union(*map(bound_by, nodes))
        return {
            index.text: size
            for entry in nodes
            if isinstance(entry, tree.Index)
            for index, size in zip(entry.indices, self.extents(entry.base, len(entry.indices)))
            if isinstance(index, tree.Name) and index.text not in taken
        }

    def check(self, claim: Node) -> None:
        """Raise an error unless a relation compares like with like."""
        match claim:
            case tree.Group(inner):
                self.check(inner)
            case tree.Logic(_, operands):
                for operand in operands:
                    self.check(operand)
            case tree.Relation(sides, signs):
                shape = self._common(claim, [side for side in sides if not is_zero(side)])
                if shape != SCALAR and set(signs) != {"="}:
                    raise error_in(
                        claim,
                        f"the sides are {shape}, and only scalars can be compared. Compare "
                        "entries, as in `w[i] > 0`, or write `A positive definite`.",
                    )
            case tree.Distributed(quantities, given, law):
                self._require_random(claim)
                self._conditions(given)
                mean, covariance = normal_parameters(law)
                self._law(claim, [*quantities, mean], covariance)
            case _:
                raise InputError(
                    f"{plain(claim):.200} claims nothing. Write a relation, such as `A = B`."
                )

    def of(self, node: Node) -> Shape:
        """The shape of a formula."""
        if node not in self._known:
            self._known[node] = self._inferred(node)
        return self._known[node]

    def _inferred(self, node: Node) -> Shape:
        match node:
            case tree.Name(name):
                return self._named(node, name)
            case tree.Constant("I"):
                raise InputError("I is the imaginary unit. For the identity, write Identity(n).")
            case tree.Number() | tree.Constant():
                return SCALAR
            case tree.Group(inner) | tree.Label(inner) | tree.Neg(inner):
                return self.of(inner)
            case tree.Add(terms):
                return self._common(node, terms)
            case tree.Mul(factors):
                return self._product(node, factors)
            case tree.Div(numerator, denominator):
                self._scalar(node, denominator, "To divide by a matrix, multiply by its inverse.")
                return self.of(numerator)
            case tree.Pow(base, exponent):
                return self._power(node, base, exponent)
            case tree.Index(base, indices):
                return self._entry(node, base, indices)
            case tree.Call(name, arguments):
                if len(arguments) not in _ARITIES.get(name, (len(arguments) or 1,)):
                    raise error_in(node, f"{name} takes {_ARITIES.get(name, (1,))[0]} argument(s).")
                return self._call(node)
            case tree.Apply(_, arguments):
                for argument in arguments:
                    self._scalar(node, argument, "A function with no formula takes scalars.")
                return SCALAR
            case tree.Operator():
                return self._operator(node)
        raise InputError(f"Expected a matrix or a scalar, but found {plain(node):.200}.")

    def _named(self, node: Node, name: str) -> Shape:
        declared = self.matrices.shapes.get(name)
        shape = Shape(*map(self.size, declared)) if declared else None
        if law := self.matrices.laws.get(name):
            value: Node | None = law.mean
            self._law(node, [law.mean], law.covariance)
        else:
            value = self.matrices.definitions.get(name)
        if value and shape and self.of(value) != shape:
            raise InputError(
                f"{name} is declared {shape}, but {plain(value):.200} is {self.of(value)}."
            )
        return self.of(value) if value else shape or SCALAR

    def _law(self, node: Node, vectors: list[Node], covariance: Node) -> None:
        shape = self._common(node, vectors)
        if shape.cols != 1 or self.of(covariance) != Shape(shape.rows, shape.rows):
            raise error_in(
                node,
                f"the mean is {shape} and the covariance is {self.of(covariance)}. "
                "They must be n by 1 and n by n.",
            )

    def _common(self, node: Node, parts: Iterable[Node]) -> Shape:
        first, *others = list(parts) or [tree.Number("0")]
        self.of(first)  # so that the leftmost error is the one reported
        for other in others:
            if self.of(other) != self.of(first):
                has_scalar = SCALAR in (self.of(first), self.of(other))
                hint = f" Multiply a scalar by Identity(n) or Ones(n). {_DECLARE}"
                advice = "They must have one shape." + (hint if has_scalar else "")
                raise self._mismatch(node, first, other, advice)
        return self.of(first)

    def _mismatch(self, node: Node, a: Node, b: Node, advice: str) -> InputError:
        shapes = (f"{plain(x):.100} is {self.of(x)}" for x in (a, b))
        return error_in(node, f"{' and '.join(shapes)}. {advice}")

    def _product(self, node: Node, factors: tuple[Node, ...]) -> Shape:
        shape = SCALAR
        for i, factor in enumerate(factors):
            if SCALAR in (shape, other := self.of(factor)):
                shape = other if shape == SCALAR else shape
            elif shape.cols == other.rows:
                shape = Shape(shape.rows, other.cols)
            else:
                before = tree.Mul(factors[:i]) if i > 1 else factors[0]
                advice = "The columns of the first must match the rows of the second."
                raise self._mismatch(node, before, factor, advice)
        return shape

    def _scalar(self, node: Node, part: Node, advice: str) -> None:
        if self.of(part) != SCALAR:
            raise error_in(node, f"{plain(part):.100} is {self.of(part)}, not a scalar. {advice}")

    def _square(self, node: Node, part: Node, purpose: str) -> Shape:
        if not (shape := self.of(part)).is_square:
            raise error_in(
                node, f"{plain(part):.100} is {shape}. Only a square matrix can {purpose}."
            )
        return shape

    def _power(self, node: Node, base: Node, exponent: Node) -> Shape:
        if exponent == tree.Name("T") and self.of(base) != SCALAR:
            raise error_in(node, f"for the transpose, write {plain(base):.100}.T.")
        self._scalar(node, exponent, "An exponent cannot be a matrix.")
        if self.of(base) == SCALAR:
            return SCALAR
        shape = self._square(node, base, "have an inverse or a power")
        if self.matrices.occur_in(exponent) or not self.facts.is_integer(
            notation.to_sympy(exponent)
        ):
            raise error_in(
                node,
                "the power of a matrix must be an integer. For a root, name it: "
                "`R symmetric matrix(n, n), A = R*R`.",
            )
        return shape

    def _matrix(self, node: Node, part: Node) -> Shape:
        """The shape of what must be a matrix. A forgotten declaration must not make it a scalar."""
        if self.of(part) == SCALAR and not self.matrices.occur_in(part):
            raise error_in(node, f"{plain(part):.100} is a scalar. {_DECLARE}")
        return self.of(part)

    def _entry(self, node: Node, matrix: Node, indices: tuple[Node, ...]) -> Shape:
        shape = self._matrix(node, matrix)
        if len(indices) != 2 and (len(indices) != 1 or ONE not in shape):
            raise error_in(node, f"{plain(matrix):.100} is {shape}, so an entry has two indices.")
        for index, size in zip(indices, self.extents(matrix, len(indices))):
            self.matrices.refuse_in([index])
            place = notation.to_sympy(index)
            if (
                place.is_number
                and not (place.is_Integer and place > 0)
                or (place - size).is_positive
            ):
                raise error_in(node, f"this index runs from 1 to {plain(size)}.")
        return SCALAR

    def extents(self, matrix: Node, count: int) -> tuple[Expr, ...]:
        """The largest value of each of the one or two indices of a matrix."""
        shape = self.of(matrix)
        return shape if count == 2 else (shape.rows * shape.cols,)

    def _call(self, node: tree.Call) -> Shape:
        first, *rest = node.arguments
        match node.function:
            case "transpose":
                return self._matrix(node, first).T
            case "trace" | "det":
                self._matrix(node, first)
                self._square(node, first, "have a trace or a determinant")
                return SCALAR
            case "Identity":
                return Shape(self.size(first), self.size(first))
            case "Ones":
                return Shape(self.size(first), ONE)
            case "ZeroMatrix":
                return Shape(self.size(first), self.size(rest[0]))
            case "diag":
                if (shape := self._matrix(node, first)).cols != 1:
                    raise error_in(node, f"{plain(first):.100} is {shape}, not a column.")
                return Shape(shape.rows, shape.rows)
            case "vec":
                return Shape(sympy.expand(sympy.Mul(*self._matrix(node, first))), ONE)
            case "KroneckerProduct":
                pairs = zip(self.of(first), self.of(rest[0]))
                return Shape(*(sympy.expand(a * b) for a, b in pairs))
            case "HadamardProduct":
                return self._common(node, node.arguments)
            case "BlockMatrix" | "Matrix":
                return self._blocks(node, grid(first))
            case "MatrixElement":
                return self._entry(node, first, tuple(rest))
            case "Derivative":
                return self._derivative(node)
            case name if name in BINDERS:
                for span in rest if name in ("Sum", "Product") else ():
                    self.range_of(span)
                return self.of(first)
        if rest or ONE not in self.of(first):
            for argument in node.arguments:
                self._scalar(node, argument, "It applies to the entries of one vector.")
        return self.of(first)

    def _blocks(self, node: Node, rows: list[tuple[Node, ...]]) -> Shape:
        for row in rows:
            for block, top in zip(row, rows[0]):
                if self.of(block).rows != self.of(row[0]).rows:
                    raise self._mismatch(node, row[0], block, "A row of blocks has one height.")
                if self.of(block).cols != self.of(top).cols:
                    raise self._mismatch(node, top, block, "A column of blocks has one width.")
        heights, widths = (self.of(r[0]).rows for r in rows), (self.of(x).cols for x in rows[0])
        return Shape(sympy.Add(*heights), sympy.Add(*widths))

    def _derivative(self, node: tree.Call) -> Shape:
        shape = self.of(node.arguments[0])
        for variable in variables_in(node):
            if variable.text in {*self.matrices.definitions, *self.matrices.laws}:
                raise error_in(node, f"{variable.text} is not a free variable. Use a new name.")
            if SCALAR in (shape, by := self.of(variable)):
                shape = by if shape == SCALAR else shape
            elif shape.cols == by.cols == 1:
                shape = Shape(shape.rows, by.rows)
            else:
                raise error_in(
                    node,
                    f"the derivative of what is {shape} by what is {by} is not a matrix. "
                    "Differentiate a scalar, or a column by a column.",
                )
        return shape

    def _conditions(self, given: tuple[Node, ...]) -> None:
        for condition in given:
            _ = (self.check if isinstance(condition, tree.Relation) else self.of)(condition)

    def _require_random(self, node: Node) -> None:
        if not self.matrices.behind(node) & self.matrices.laws.keys():
            raise error_in(
                node,
                "nothing here is a random vector. "
                "Assume a law, as in `y ~ MultivariateNormal(mean=mu, covariance=S)`.",
            )

    def _operator(self, node: tree.Operator) -> Shape:
        self._require_random(node)
        self._conditions(node.given)
        if node.name == "Pr":
            self._conditions(node.arguments)
            return SCALAR
        if node.name == "E":
            return self.of(node.arguments[0])
        for part in node.arguments:
            if self.of(part).cols != 1:
                raise error_in(node, f"{plain(part):.100} is {self.of(part)}, not a column.")
        if node.name in ("Var", "Cov"):
            return Shape(self.of(node.arguments[0]).rows, self.of(node.arguments[-1]).rows)
        self._common(node, node.arguments)
        return SCALAR
