"""From a tree to its normal form, under the assumptions."""

from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from itertools import pairwise

import sympy
from sympy import Expr, Symbol

from derive import notation
from derive.notation import Node, tree
from derive.notation.editing import bound_by
from derive.notation.sizes import check_power
from derive.notation.vocabulary import BINDERS, SIGNS
from derive.proof.kernel.matrices import determinants, differentials, entries, inverses, products
from derive.proof.kernel.matrices.algebra import MAX_POWER, SEMIDEFINITE, Algebra
from derive.proof.kernel.matrices.checker import Effort
from derive.proof.kernel.matrices.constraints import constrained
from derive.proof.kernel.matrices.gaussians import Noise
from derive.proof.kernel.matrices.products import times
from derive.proof.kernel.matrices.relations import equate, impose
from derive.proof.kernel.matrices.ring import (
    Letter,
    OutOfReach,
    Polynomial,
    identity,
    scalar,
    total,
)
from derive.proof.kernel.matrices.shapes import ONE, SCALAR, Shape, Shapes
from derive.proof.kernel.matrices.syntax import grid, is_zero, variables_in

MAX_WRITTEN_OUT = 4  # rows and columns
NO_SEARCH = Effort(0, 0)  # rewrite by the relations as they stand


class NormalForms:
    """Reads formulas into one algebra, which gains the assumptions and each inverse's relations.

    >>> forms = NormalForms(Shapes(facts))
    >>> to_tree(forms.algebra, forms.algebra.reduced(forms.of(node)))  # multiplied out
    """

    def __init__(
        self, shapes: Shapes, effort: Effort = NO_SEARCH, entry_by_entry: bool = False
    ) -> None:
        self.entry_by_entry = entry_by_entry  # write out small matrices and sums of stated size
        self.shapes, self.matrices = shapes, shapes.matrices
        self.algebra = Algebra(shapes.facts, effort)
        self.ring = self.algebra.ring
        self._declared: dict[str, Polynomial] = {}
        self._values: dict[Node, Polynomial] = {}
        self._bound: dict[Symbol, Expr] = {}  # each index of a sum, from a count that starts at 1
        self._ranges: dict[Symbol, Expr] = {}  # the end of each such count
        self._noise: dict[str, Polynomial] = {}  # what each random vector adds to its mean
        self._read_assumptions()

    def _read_assumptions(self) -> None:
        for name in self.matrices.properties:
            self.of(tree.Name(name))
        for relation in self.shapes.relations:
            with suppress(OutOfReach):  # it is sound to ignore an assumption
                self._assume(relation)

    def _assume(self, relation: Node) -> None:
        match relation:
            case tree.Logic("&", operands):
                for operand in operands:
                    self._assume(operand)
            case tree.Relation(sides, signs) if len(each := self.shapes.universal(relation)) == 1:
                ((name, size),) = each.items()
                inner, count = self._counting(Symbol(name), ONE, size)
                for sign, (a, b) in zip(signs, pairwise(sides)):
                    if sign != "=":
                        entries.assume_of_each(
                            self.algebra, inner.difference(a, b), sign, count, size
                        )
            case tree.Relation(sides, signs) if not self.shapes.universal(relation):
                for sign, (a, b) in zip(signs, pairwise(sides)):
                    gap = self.difference(a, b)
                    if sign == "=":
                        equate(self.algebra, gap)
                    else:
                        for expr in (self.algebra.expr(gap), self.algebra.value(gap)):
                            self.algebra.assume(SIGNS[sign](expr, 0, evaluate=False))

    def excuse(self, node: Node) -> None:
        """Take in the written divisors and inverses first, since a derivative may need them."""
        if bound_by(node):
            return
        for child in tree.children(node):
            self.excuse(child)
        has_derivative = any(getattr(x, "function", "") == "Derivative" for x in tree.walk(node))
        is_random = self.matrices.behind(node) & self.matrices.laws.keys()
        if isinstance(node, tree.Div | tree.Pow) and not (has_derivative or is_random):
            self.of(node)

    def difference(self, left: Node, right: Node) -> Polynomial:
        if is_zero(left) or is_zero(right):
            return self.of(left) if is_zero(right) else self.of(right).scaled(-1)
        return self.of(left) - self.of(right)

    def of(self, node: Node) -> Polynomial:
        """The normal form of a formula whose shapes conform."""
        if node not in self._values:
            value = self._values[node] = self._read(node)
            if value.shape != self.shapes.of(node):
                raise OutOfReach(f"The shape of {notation.plain(node):.200} was misread.")
        return self._values[node]

    def _read(self, node: Node) -> Polynomial:
        algebra = self.algebra
        match node:
            case tree.Name(name):
                return self._named(name)
            case tree.Number() | tree.Constant():
                return algebra.applied(notation.to_sympy(node))
            case tree.Group(inner) | tree.Label(inner):
                return self.of(inner)
            case tree.Neg(inner):
                return self.of(inner).scaled(-1)
            case tree.Add(terms):
                return total(self.shapes.of(node), map(self.of, terms))
            case tree.Mul(factors):
                return self._product(list(map(self.of, factors)))
            case tree.Div(numerator, denominator):
                return times(algebra, self.of(numerator), self._inverse(denominator))
            case tree.Pow(base, exponent):
                return self._power(base, algebra.value(self.of(exponent)))
            case tree.Index(base, indices):
                return self._entry(base, indices)
            case tree.Call():
                return self._call(node)
            case tree.Operator():
                return self._operator(node)
        raise OutOfReach(f"{notation.plain(node):.200} has no formula.")

    def _named(self, name: str) -> Polynomial:
        node, matrices = tree.Name(name), self.matrices
        if name in matrices.names and matrices.behind(node) & {x.name for x in self._bound}:
            raise OutOfReach(f"{name} is written with the index of a sum. Use another index.")
        if name in matrices.laws:
            if name not in self._noise:
                self._noise[name] = self.ring.word((self._new_noise(name),))
            return self.of(matrices.laws[name].mean) + self._noise[name]
        if name in matrices.definitions:
            impose(self.algebra, name, value := self.of(matrices.definitions[name]))
            return value
        if name not in matrices.shapes:
            if Symbol(name) in self._bound:
                return self.algebra.polynomial(self._bound[Symbol(name)])
            return self.algebra.polynomial(self.shapes.facts.eliminate(Symbol(name)))
        if name not in self._declared:
            words = matrices.properties.get(name, frozenset())
            if self._is_written_out(self.shapes.of(node)):
                self._declared[name] = entries.written_out(
                    self.algebra, name, self.shapes.of(node), words
                )
                impose(self.algebra, name, self._declared[name])
                return self._declared[name]
            letter = Letter("declared", node, self.shapes.of(node), frozenset([name]), (), words)
            self._declared[name] = entries.declared_letter(self.algebra, letter)
            impose(self.algebra, name, self._declared[name])
        return self._declared[name]

    def _is_written_out(self, shape: Shape) -> bool:
        return self.entry_by_entry and all(x.is_Integer and x <= MAX_WRITTEN_OUT for x in shape)

    def _product(self, factors: list[Polynomial]) -> Polynomial:
        """The product. One of the form W' S W is semidefinite, which its terms may not show."""
        algebra, product = self.algebra, times(self.algebra, *factors)
        matrices = [x for x in factors if x.shape != SCALAR]
        is_scaled = len(matrices) in (2, 3) and len(matrices) < len(factors)
        if is_scaled and self.ring.transpose(matrices[0]).key == matrices[-1].key:
            self._product(matrices)  # c W' S W has the sign of c
        if len(factors) in (2, 3) and len(factors[-1].terms) > 1 and factors[-1].shape != SCALAR:
            is_mirrored = self.ring.transpose(factors[0]).key == factors[-1].key
            if (
                is_mirrored
                and all(map(algebra.grade, factors[1:-1]))
                and algebra.is_real(factors[0])
            ):
                algebra.definite.setdefault(product.key, SEMIDEFINITE)
                if product.shape == SCALAR and len(product.terms) > 1:
                    algebra.squares.append(product)
        return product

    def _inverse(self, node: Node) -> Polynomial:
        while isinstance(node, tree.Group):
            node = node.inner
        if (
            isinstance(node, tree.Call)
            and node.function == "KroneckerProduct"
            and all(self.shapes.of(x).is_square for x in node.arguments)
        ):
            return products.kronecker(self.algebra, *map(self._inverse, node.arguments))
        count = len(self.algebra.conditions)
        found = inverses.written_inverse(self.algebra, self.of(node), node)
        if self.algebra.conditions[count:] and self.ring.names(found) & {
            x.name for x in self._ranges
        }:
            self.algebra.conditions[-1] += " in each term"
        return found

    def _power(self, base: Node, exponent: Expr) -> Polynomial:
        algebra, p = self.algebra, self.of(base)
        is_divisor = exponent.is_Rational and exponent < 0
        inverse = self._inverse(base) if is_divisor else None
        if exponent.is_Integer and abs(exponent) <= MAX_POWER:
            factors = [p if inverse is None else inverse] * abs(int(exponent))
            return times(algebra, identity(p.shape.rows), *factors)
        if p.shape != SCALAR:
            raise OutOfReach(f"A power of a matrix must be a number, of size up to {MAX_POWER}.")
        value = algebra.value(p)
        check_power(value, exponent)
        algebra.must_exist.append(sympy.Pow(value, exponent, evaluate=False))
        return algebra.polynomial(value**exponent)

    def _entry(self, matrix: Node, indices: tuple[Node, ...]) -> Polynomial:
        p, sizes = self.of(matrix), self.shapes.extents(matrix, len(indices))
        first, *second = map(self._basis, indices, sizes)
        p = p if second or p.shape.cols == 1 else self.ring.transpose(p)
        return times(self.algebra, self.ring.transpose(first), p, *second)

    def _basis(self, node: Node, size: Expr) -> Polynomial:
        facts = self.shapes.facts
        index = sympy.expand(facts.eliminate(notation.to_sympy(node).xreplace(self._bound)))
        if index.free_symbols & self._ranges.keys():
            if self._ranges.get(index) != size:
                raise OutOfReach("A sum over entries must run over a whole row or column.")
            return entries.basis(self.algebra, index, size, is_bound=True)
        if index.is_Integer and self._is_written_out(Shape(size, size)) and 1 <= index <= size:
            return products.injections(self.algebra, [ONE] * size)[index - 1]
        if not facts.is_integer(index):
            raise OutOfReach(f"The index {notation.plain(node)} must be an integer.")
        if not (facts.is_nonnegative(index - 1) and facts.is_nonnegative(size - index)):
            self.algebra.conditions.append(f"1 <= {notation.plain(node)} <= {notation.plain(size)}")
        return entries.basis(self.algebra, index, size)

    def _call(self, node: tree.Call) -> Polynomial:
        algebra, shape, (first, *rest) = self.algebra, self.shapes.of(node), node.arguments
        match node.function:
            case "Identity":
                return identity(shape.rows)
            case "ZeroMatrix":
                return Polynomial(shape)
            case "Ones" if self._is_written_out(shape):
                return products.assembled(algebra, [[scalar()]] * shape.rows)
            case "Ones":
                return entries.ones(algebra, shape.rows)
            case "transpose":
                return self.ring.transpose(self.of(first))
            case "trace":
                return products.trace(algebra, self.of(first))
            case "det":
                for whole, factors in self._factorings(first):
                    algebra.factorings.append((whole, factors))
                return determinants.determinant(algebra, self.of(first), first)
            case "diag":
                return entries.diag(algebra, self.of(first))
            case "vec":
                return products.vec(algebra, self.of(first))
            case "KroneckerProduct":
                return products.kronecker(algebra, self.of(first), self.of(rest[0]))
            case "HadamardProduct" if shape.cols == 1:
                return times(algebra, entries.diag(algebra, self.of(first)), self.of(rest[0]))
            case "BlockMatrix" | "Matrix":
                return products.assembled(algebra, [list(map(self.of, r)) for r in grid(first)])
            case "MatrixElement":
                return self._entry(first, tuple(rest))
            case "Derivative":
                return self._derivative(node)
            case "Sum" if rest:
                return self._sum(
                    tree.Call("Sum", (first, *rest[:-1])) if rest[1:] else first, rest[-1]
                )
            case name if name in (*BINDERS, "HadamardProduct"):
                raise OutOfReach(f"No method takes the {name} of matrices.")
        return self._function(node, shape)

    def _factorings(self, node: Node) -> Iterator[tuple[Polynomial, list[Polynomial]]]:
        """The products of square matrices and scalars that a matrix was written as."""
        match node:
            case tree.Group(inner):
                yield from self._factorings(inner)
            case tree.Name(name) if name in self.matrices.definitions:
                yield from self._factorings(self.matrices.definitions[name])
            case tree.Pow(base, tree.Number(k)) if k.isdecimal() and self.of(base).shape != SCALAR:
                yield self.of(node), [self.of(base)] * int(k)
            case tree.Mul(factors) if all(self.of(x).shape.is_square for x in factors):
                yield self.of(node), list(map(self.of, factors))
                for factor in factors:
                    yield from self._factorings(factor)

    def _function(self, node: tree.Call, shape: Shape) -> Polynomial:
        """A scalar function, of scalars or of each entry of a vector."""
        algebra, values = self.algebra, list(map(self.of, node.arguments))
        if shape == SCALAR:
            return algebra.applied(_applied(node, list(map(algebra.value, values))))
        column = values[0] if shape.cols == 1 else self.ring.transpose(values[0])
        algebra.must_exist.append(entry := _applied(node, [entries.entrywise(algebra, column)]))
        size = column.shape.rows
        found = times(algebra, entries.diagonal(algebra, entry, size), entries.ones(algebra, size))
        return found if shape.cols == 1 else self.ring.transpose(found)

    def _derivative(self, node: tree.Call) -> Polynomial:
        p = self.of(node.arguments[0])
        for x in variables_in(node):
            if x.text in constrained(self.shapes) or Symbol(x.text) in self._bound:
                raise OutOfReach(f"The assumptions constrain {x.text}, so it cannot vary freely.")
            is_symmetric = self.matrices.has(x.text, "symmetric")
            p = differentials.derivative(self.algebra, p, x.text, self.shapes.of(x), is_symmetric)
        return p

    def _within(self) -> "NormalForms":
        """A reader with the same algebra, in which some names will mean something else."""
        inner = copy(self)
        inner._values = {}
        return inner

    def _counting(self, index: Symbol, low: Expr, size: Expr) -> tuple["NormalForms", Symbol]:
        """A reader in which an index runs up from `low`, and a count that does so from 1."""
        inner = self._within()
        count = Symbol(f"{index.name}#{len(self.ring.letters)}#{len(self._bound)}")
        inner._bound = self._bound | {index: count + low - 1}
        inner._ranges = self._ranges | {count: size}
        return inner, count

    def _sum(self, body: Node, span: Node) -> Polynomial:
        facts, (index, *ends) = self.shapes.facts, self.shapes.range_of(span)
        low, high = (facts.eliminate(end.xreplace(self._bound)) for end in ends)
        size = sympy.expand(high - low + 1)
        if not (facts.is_integer(low) and facts.is_integer(high) and facts.is_positive(size)):
            raise OutOfReach("A sum over entries must run over a whole row or column.")
        if self.entry_by_entry and size.is_Integer and size <= MAX_POWER:
            readers = [self._within() for _ in range(size)]
            for k, reader in enumerate(readers):
                reader._bound = self._bound | {index: low + k}
            return total(self.shapes.of(body), (reader.of(body) for reader in readers))
        inner, count = self._counting(index, low, size)
        self.algebra.rules.append("Write each sum over entries as a product of matrices")
        return entries.summed(self.algebra, inner.of(body), count, size)

    # Random vectors

    def _new_noise(self, name: str) -> int:
        if (shape := self.shapes.of(tree.Name(name))) == SCALAR:
            raise OutOfReach(f"{name} is a scalar: give it the law Normal.")
        return differentials.marker(self.algebra, shape)

    def averaging(self, node: Node, given: tuple[Node, ...]) -> tuple["NormalForms", Noise]:
        """A reader with new copies of the random vectors, conditioned as given, and their noise."""
        random = self.matrices.laws.keys()
        letters = {x: self._new_noise(x) for x in random if x in self.matrices.behind(node)}
        covariances = {}
        for name, letter in letters.items():
            law = self.matrices.laws[name]
            if self.matrices.behind(law.covariance) & random:
                raise OutOfReach(f"The covariance of {name} must not be random.")
            covariances[letter] = covariance = self.of(law.covariance)
            products.relate(self.algebra, covariance - self.ring.transpose(covariance))
        noise, inner = Noise(self.algebra, covariances), self._within()
        inner._noise = {name: self.ring.word((letter,)) for name, letter in letters.items()}
        for condition in given:
            match condition:
                case tree.Relation((left, right), ("=",)):
                    gap, subject = inner.difference(left, right), left
                case tree.Relation() | tree.Logic():
                    raise OutOfReach("A normal vector can be given only equations and vectors.")
                case subject:
                    gap = inner.of(subject) - self.of(subject)
            shifted = {x: p + noise.shift(p, gap, subject) for x, p in inner._noise.items()}
            inner = inner._within()
            inner._noise = shifted
        return inner, noise

    def _operator(self, node: tree.Operator) -> Polynomial:
        if node.name in ("Pr", "Quantile"):
            raise OutOfReach(f"No method finds {node.name} for a random vector.")
        inner, noise = self.averaging(node, node.given)
        first, last = node.arguments[0], node.arguments[-1]
        match node.name:
            case "E":
                return noise.mean(inner.of(first))
            case "Density":
                return noise.density(inner.of(first), first, self.of(last))
            case "Entropy":
                return noise.entropy(inner.of(first), first)
            case "KL":
                return noise.divergence(inner.of(first), inner.of(last), node.arguments)
        return noise.covariance(inner.of(first), inner.of(last))


def _applied(call: tree.Call, values: list[Expr]) -> Expr:
    """A function at some values, through the scalar reader and its checks."""
    return notation.to_sympy(tree.Call(call.function, tuple(map(notation.from_sympy, values))))
