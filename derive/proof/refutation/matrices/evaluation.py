"""The value of a formula, as written, at given matrices. It shares no algebra with the prover."""

from collections.abc import Mapping
from decimal import Decimal
from functools import reduce
from itertools import pairwise
from typing import Self

import numpy as np
from flint import arb, fmpq

from derive.notation import Node, plain, tree
from derive.proof import budget
from derive.proof.algebra.sign_sets import SIGNS
from derive.proof.kernel.matrices.constraints import constrained
from derive.proof.kernel.matrices.shapes import SCALAR, Shapes
from derive.proof.kernel.matrices.syntax import grid, is_zero, variables_in
from derive.proof.refutation.matrices import numbers
from derive.proof.refutation.matrices.numbers import (
    UNIT,
    ZERO,
    Array,
    Dual,
    Number,
    Undefined,
    Unknown,
    array,
    each,
    product,
    sign,
)

MAX_COUNT = 300  # of rows, of terms, or in an exponent
_CONSTANTS = {"pi": arb.pi, "E": arb.const_e}


class Instance:
    """Values for the free names. Those of defined names follow."""

    def __init__(self, shapes: Shapes, values: Mapping[str, Array], level: int = 0) -> None:
        self.shapes, self.values, self.level = shapes, values, level
        self._defined: dict[str, Array] = {}

    def changing(self, values: Mapping[str, Array], level: int = 0) -> Self:
        return type(self)(self.shapes, {**self.values, **values}, self.level + level)

    def sides(self, left: Node, right: Node) -> tuple[Array, Array]:
        a, b = self.of(left), self.of(right)
        return (a * b if is_zero(left) else a), (a * b if is_zero(right) else b)

    def holds(self, condition: Node) -> bool | None:
        """Whether a condition is true; None if balls overlap."""
        match condition:
            case tree.Group(inner):
                return self.holds(inner)
            case tree.Logic("~", (operand,)):
                return None if (found := self.holds(operand)) is None else not found
            case tree.Logic(connective, operands):
                return _joined(list(map(self.holds, operands)), connective == "|")
            case tree.Relation(sides, signs):
                pairs = (self.sides(*pair) for pair in pairwise(sides))
                return _joined([compare(a, mark, b) for mark, (a, b) in zip(signs, pairs)], False)
            case tree.Constant("True" | "False" as word):
                return word == "True"
        raise Unknown(plain(condition))

    def of(self, node: Node) -> Array:
        match node:
            case tree.Name(name):
                return self.named(name)
            case tree.Number(digits):
                return array([[fmpq(*Decimal(digits).as_integer_ratio())]])
            case tree.Constant(name) if name in _CONSTANTS:
                return array([[_CONSTANTS[name]()]])
            case tree.Group(inner) | tree.Label(inner):
                return self.of(inner)
            case tree.Neg(inner):
                return -self.of(inner)
            case tree.Add(terms):
                return reduce(np.add, map(self.of, terms))
            case tree.Mul(factors):
                budget.check()
                return reduce(product, map(self.of, factors))
            case tree.Div(numerator, denominator):
                return self.of(numerator) * each(numbers.reciprocal, self.of(denominator))
            case tree.Pow(base, exponent):
                return _power(self.of(base), self.of(exponent)[0, 0])
            case tree.Index(base, indices):
                return self._entry(base, indices)
            case tree.Call():
                return self._call(node)
        raise Unknown(plain(node))

    def named(self, name: str) -> Array:
        if name in self.values:
            return self.values[name]
        if name not in self._defined:
            if name not in self.shapes.matrices.definitions:
                raise Unknown(name)
            self._defined[name] = self.of(self.shapes.matrices.definitions[name])
        return self._defined[name]

    def integer(self, node: Node, least: int = -MAX_COUNT) -> int:
        x = self.of(node)[0, 0]
        if not (isinstance(x, fmpq) and x.q == 1 and least <= x <= MAX_COUNT):
            raise Undefined
        return int(x.p)

    def _entry(self, matrix: Node, indices: tuple[Node, ...]) -> Array:
        a = self.of(matrix)
        a = a if len(indices) == 2 else a.ravel()
        place = tuple(self.integer(index, 1) - 1 for index in indices)
        if any(i >= size for i, size in zip(place, a.shape)):
            raise Undefined
        return array([[a[place]]])

    def _call(self, node: tree.Call) -> Array:
        first, *rest = node.arguments
        match node.function:
            case "Identity":
                return numbers.eye(self.integer(first, 1))
            case "Ones":
                return numbers.filled(self.integer(first, 1), 1, UNIT)
            case "ZeroMatrix":
                return numbers.filled(self.integer(first, 1), self.integer(rest[0], 1))
            case "transpose":
                return self.of(first).T
            case "trace":
                return array([[self.of(first).trace()]])
            case "det":
                return array([[numbers.determinant(self.of(first))]])
            case "diag":
                return numbers.diagonal(list(self.of(first).flat))
            case "vec":
                return self.of(first).T.reshape(-1, 1)
            case "KroneckerProduct":
                return np.kron(self.of(first), self.of(rest[0]))
            case "HadamardProduct":
                return self.of(first) * self.of(rest[0])
            case "BlockMatrix" | "Matrix":
                return np.block([list(map(self.of, row)) for row in grid(first)])
            case "MatrixElement":
                return self._entry(first, tuple(rest))
            case "Derivative":
                return self._derivative(first, variables_in(node))
            case "Sum" | "Product" if rest:
                body = tree.Call(node.function, (first, *rest[:-1])) if rest[1:] else first
                return self._over_range(node.function, body, rest[-1])
            case "Mod" if len(rest) == 1:
                return array([[fmpq(self.integer(first) % self.integer(rest[0], 1))]])
            case name if not rest:
                return each(lambda x: numbers.apply(name, x), self.of(first))
        raise Unknown(node.function)

    def _over_range(self, function: str, body: Node, span: Node) -> Array:
        assert isinstance(span, tree.Items)
        index, (low, high) = plain(span.items[0]), map(self.integer, span.items[1:])
        if high < low:
            raise Undefined
        terms = (self.changing({index: array([[fmpq(i)]])}).of(body) for i in range(low, high + 1))
        return reduce(np.add if function == "Sum" else product, terms)

    def _derivative(self, body: Node, variables: list[tree.Name]) -> Array:
        """One evaluation in dual numbers for each entry of the last variable."""
        *earlier, x = variables
        inner = tree.Call("Derivative", (body, *earlier)) if earlier else body
        if x.text in constrained(self.shapes):
            raise Unknown("a derivative by a constrained variable")
        point, level, slopes = self.named(x.text), self.level + 1, []
        for i, j in np.ndindex(point.shape):
            step = numbers.filled(*point.shape)
            step[i, j] = UNIT
            if self.shapes.matrices.has(x.text, "symmetric"):
                step = (step + step.T) * array([[fmpq(1, 2)]])
            moved = array(
                [[Dual(level, *pair) for pair in zip(*rows)] for rows in zip(point, step)]
            )
            value = self.changing({x.text: moved}, 1).of(inner)
            slopes.append(each(lambda entry: numbers.split(entry, level)[1], value))
        if self.shapes.of(inner) == SCALAR:
            return np.vstack(slopes).reshape(point.shape)
        return np.hstack(slopes)


def _power(base: Array, exponent: Number) -> Array:
    if not (isinstance(exponent, fmpq) and exponent.q == 1):
        return each(lambda x: numbers.apply("exp", exponent * numbers.apply("log", x)), base)
    if abs(exponent) > MAX_COUNT:
        raise Undefined
    factor = numbers.inverse(base) if exponent < 0 else base
    return reduce(product, [factor] * abs(int(exponent.p)) or [numbers.eye(len(base))])


def compare(a: Array, mark: str, b: Array) -> bool | None:
    """Whether a relation holds at every entry; None if balls overlap."""
    allowed = SIGNS[mark]
    signs = [sign(x - y + ZERO) for x, y in zip(a.flat, b.flat, strict=True)]
    return _joined([None if s is None else s in allowed for s in signs], False)


def _joined(answers: list[bool | None], decisive: bool) -> bool | None:
    return decisive if decisive in answers else None if None in answers else not decisive
