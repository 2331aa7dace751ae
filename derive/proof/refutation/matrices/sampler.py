"""Draws exact matrices that satisfy the assumptions. Whatever is drawn is then checked."""

import random
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice, pairwise, product

import numpy as np
from flint import fmpq, fmpq_mat

from derive import notation
from derive.notation import Node, tree
from derive.notation.editing import names_in
from derive.proof.kernel.matrices.shapes import Shapes
from derive.proof.kernel.matrices.syntax import free_names
from derive.proof.refutation.matrices import numbers
from derive.proof.refutation.matrices.numbers import Array, Undefined, array, is_zero, sign
from derive.proof.refutation.matrices.random_vectors import RandomInstance

Sizes = dict[str, int]
LARGEST = 4  # size, unless the assumptions allow none so small
MAX_SIZINGS = 5_000
MAX_ROWS = 24
MAX_UNKNOWNS = 100
_SCALARS = [
    fmpq(x) for x in "2 3 1/2 -2 1/3 -1 3/2 4 -1/2 2/3 1/4 -3 5 9/10 1/10 7 -7 12 101".split()
]
_EDGES = [fmpq(0), fmpq(1)]
_CONSTRUCTIONS = ("orthogonal", "idempotent", "diagonal", "involution", "nilpotent", "singular")


class MatrixSampler:
    """Instances of the names that a claim and the assumptions mention."""

    def __init__(self, claim: Node, shapes: Shapes) -> None:
        self.shapes, self.matrices, facts = shapes, shapes.matrices, shapes.facts
        self.random = random.Random(0)
        self.is_too_large = False  # whether the stated sizes are beyond exact evaluation
        self.solved = {x.name: notation.from_sympy(v) for x, v in facts.solved.items()}
        scalar = [x for x in map(notation.from_sympy, facts.relations) if x not in shapes.relations]
        self.conditions = {x: shapes.universal(x) for x in [*scalar, *shapes.relations]}
        laws = [part for law in self.matrices.laws.values() for part in law]
        formulas = [claim, *self.matrices.definitions.values(), *laws]
        names = set().union(*map(free_names, formulas), self.matrices.shapes)
        names = names.union(*(free_names(x) - own.keys() for x, own in self.conditions.items()))
        counts, indices = self._counts_and_indices([*formulas, *self.conditions])
        self.integers = (counts | indices | {str(x) for x in facts.integers}) & (names | counts)
        self.size_names = sorted((counts & names) - self.solved.keys())
        derived = {*self.matrices.definitions, *self.matrices.laws, *self.solved, *self.size_names}
        self.free = sorted(names - derived, key=lambda name: (name in self.matrices.shapes, name))

    def _counts_and_indices(self, formulas: list[Node]) -> tuple[set[str], set[str]]:
        sizes = [size for shape in self.matrices.shapes.values() for size in shape]
        indices: list[Node] = []
        for node in (part for formula in formulas for part in tree.walk(formula)):
            match node:
                case tree.Call("Identity" | "Ones" | "ZeroMatrix", arguments):
                    sizes += arguments
                case tree.Index(_, places) | tree.Call("MatrixElement", (_, *places)):
                    indices += places
                case tree.Call("Sum" | "Product", (_, *spans)):
                    indices += spans
        counts = names_in(tree.Items(tuple(sizes)))
        counts = counts.union(*(names_in(self.solved[x]) for x in counts & self.solved.keys()))
        return counts, names_in(tree.Items(tuple(indices)))

    @cached_property
    def sizings(self) -> list[Sizes]:
        """The small sizes that the assumptions allow, smallest first."""
        for values in (range(1, LARGEST + 1), (1, 2, 3, 5, 6, 8, 11, 12)):
            grid = list(islice(product(values, repeat=len(self.size_names)), MAX_SIZINGS))
            grid.sort(key=lambda sizes: (max(sizes, default=0), sum(sizes)))
            sizings = [dict(zip(self.size_names, sizes)) for sizes in grid]
            if found := list(filter(self._may_fit, sizings)):
                return found
        return []

    @cached_property
    def _on_sizes(self) -> list[Node]:
        """The conditions on sizes alone, beyond being at least 1."""
        found = [x for x in self.conditions if names_in(x) <= set(self.size_names)]
        obvious = {
            tree.Relation((tree.Name(n), tree.Number("1")), (">=",)) for n in self.size_names
        }
        for name, (rows, cols) in self.matrices.shapes.items():
            for word, mark in (("full column rank", ">="), ("full row rank", "<=")):
                if (
                    self.matrices.has(name, word)
                    and not names_in(tree.Items((rows, cols))) & self.solved.keys()
                ):
                    found.append(tree.Relation((rows, cols), (mark,)))
        return [x for x in found if x not in obvious]

    def _may_fit(self, sizes: Sizes) -> bool:
        with suppress(Undefined):
            return not self._on_sizes or all(map(self._start(sizes).holds, self._on_sizes))
        return False

    def _start(self, sizes: Sizes) -> RandomInstance:
        return RandomInstance(self.shapes, {n: array([[fmpq(k)]]) for n, k in sizes.items()})

    def draw(self, sizes: Sizes, spread: int) -> RandomInstance | None:
        """An allowed instance with entries up to about `spread`, if this attempt finds one."""
        instance, names = self._with_solved(self._start(sizes)), list(self.free)
        if self.shapes.relations and self.random.random() < 0.7:
            self.random.shuffle(names)
        with suppress(Undefined):
            for name in names:
                instance = self._assigned(instance, name, spread)
            for name in sorted(
                self.matrices.laws, key=lambda x: len(self.matrices.behind(tree.Name(x)))
            ):
                law = self.matrices.laws[name]
                lower, pivots = numbers.ldl(instance.of(law.covariance))
                noise = lower.dot(numbers.diagonal(pivots)).dot(
                    self._entries(len(pivots), 1, spread)
                )
                instance = instance.changing({name: instance.of(law.mean) + noise})
            if self._allows(instance):
                return instance
        return None

    def _with_solved(self, instance: RandomInstance) -> RandomInstance:
        known = instance.values.keys()
        ready = {x: v for x, v in self.solved.items() if x not in known and names_in(v) <= known}
        return instance.changing({name: instance.of(value) for name, value in ready.items()})

    def _allows(self, instance: RandomInstance) -> bool:
        for name in self.matrices.definitions:
            with suppress(numbers.Unknown):
                instance.named(name)
        return (
            all(
                instance.named(name)[0, 0].q == 1 for name in self.integers & instance.values.keys()
            )
            and all(self._meets(instance, condition) for condition in self.conditions)
            and all(
                _has(instance.named(name), word)
                for name, words in self.matrices.properties.items()
                for word in words
            )
        )

    def _each_index(self, instance: RandomInstance, condition: Node) -> Iterator[RandomInstance]:
        ends = {
            i: instance.integer(notation.from_sympy(n))
            for i, n in self.conditions[condition].items()
        }
        for place in product(*(range(1, end + 1) for end in ends.values())):
            yield (
                instance.changing({i: array([[fmpq(k)]]) for i, k in zip(ends, place)})
                if ends
                else instance
            )

    def _meets(self, instance: RandomInstance, condition: Node) -> bool:
        return all(at.holds(condition) for at in self._each_index(instance, condition))

    def _assigned(self, instance: RandomInstance, name: str, spread: int) -> RandomInstance:
        """The instance with a value for one more name, which meets the conditions it completes."""
        later = set(self.free) - {name, *instance.values} | self.matrices.laws.keys()
        completed = [x for x, needs in self._needs.items() if name in needs and not needs & later]
        for candidate in islice(self._candidates(instance, name, spread, completed), 40):
            with suppress(Undefined):
                extended = self._with_solved(instance.changing({name: candidate}))
                words = self.matrices.properties.get(name, ())
                if all(_has(candidate, word) for word in words) and all(
                    self._meets(extended, condition) for condition in completed
                ):
                    return extended
        raise Undefined

    @cached_property
    def _needs(self) -> dict[Node, set[str]]:
        """The names that each condition depends on."""
        needs = {x: self.matrices.behind(x) for x in self.conditions}
        return {
            condition: names.union(*(names_in(self.solved[x]) for x in names & self.solved.keys()))
            for condition, names in needs.items()
        }

    def _candidates(
        self, instance: RandomInstance, name: str, spread: int, conditions: list[Node]
    ) -> Iterator[Array]:
        sizes = self.matrices.shapes.get(name, ())
        if any(instance.of(size)[0, 0] > MAX_ROWS for size in sizes):
            self.is_too_large = True
            raise numbers.Unknown(f"more than {MAX_ROWS} rows or columns")
        shape = [instance.integer(size, 1) for size in sizes]
        words = self.matrices.properties.get(name, frozenset())
        equations = [
            x
            for x in conditions
            if x in self.shapes.relations and getattr(x, "signs", ()) == ("=",)
        ]
        while True:
            start = self._matrix(shape, words, spread) if shape else self._scalar(name, spread)
            yield start
            if equations:
                yield self._solution(instance, name, start, equations)
            if shape and conditions:
                yield self._matrix(shape, words | {self.random.choice(_CONSTRUCTIONS)}, spread)
                yield numbers.each(lambda x: abs(x) + 1, start)
                yield (weights := numbers.each(lambda x: abs(x) + 1, start)) / weights.sum()

    def _scalar(self, name: str, spread: int) -> Array:
        if name in self.integers:
            usual = self.random.random() < 0.8
            return array([[fmpq(self.random.randint(*((1, 3) if usual else (-3, 12))))]])
        pool = _SCALARS + _EDGES if spread < 3 else _SCALARS
        return array([[self.random.choice(pool[: self.random.choice((4, 10, None))])]])

    def _entries(self, rows: int, cols: int, spread: int) -> Array:
        draw = self.random.randint
        return array([[fmpq(draw(-spread, spread)) for _ in range(cols)] for _ in range(rows)])

    def _matrix(self, shape: list[int], words: frozenset[str], spread: int) -> Array:
        rows, cols = shape
        a = self._entries(rows, cols, spread)
        if "orthogonal" in words and not words & {"symmetric", "diagonal"}:
            return self._orthogonal(max(rows, cols))[:rows, :cols]
        if "singular" in words:
            return a[:, :1].dot(a[:1, :])
        if rows != cols:
            return a
        if words & {"idempotent", "involution", "orthogonal"}:
            pair = (0, 1) if "idempotent" in words else (-1, 1)
            values = numbers.diagonal([fmpq(self.random.choice(pair)) for _ in a])
            basis = (
                self._orthogonal(rows)
                if "symmetric" in words
                else np.triu(a, 1) + numbers.eye(rows)
            )
            return values if "diagonal" in words else basis.dot(values).dot(numbers.inverse(basis))
        if "nilpotent" in words:
            return np.triu(a, max(1, rows - 1)) + numbers.filled(rows, rows)
        if "positive definite" in words:
            a = a.dot(a.T) + numbers.eye(rows)
            a = a * fmpq(1, 8) if self.random.random() < 0.15 else a
        elif "positive semidefinite" in words:
            half = a[:, : self.random.choice((rows, rows, max(1, rows - 1)))]
            a = half.dot(half.T)
        elif words & {"symmetric", "skew symmetric"}:
            a = np.triu(a) + np.triu(a, 1).T if "symmetric" in words else a - a.T
        return numbers.diagonal(list(a.diagonal())) if "diagonal" in words else a

    def _orthogonal(self, n: int) -> Array:
        """A product of two or three reflections."""
        q = numbers.eye(n)
        for _ in range(self.random.choice((2, 3))):
            v = self._entries(n, 1, 2)
            v[0, 0] = fmpq(self.random.randint(1, 3))
            q = q - q.dot(v).dot(v.T) * (2 / v.T.dot(v)[0, 0])
        return q

    def _solution(
        self, instance: RandomInstance, name: str, start: Array, equations: list[Node]
    ) -> Array:
        """A value that solves those of the equations that are linear in it, if there is one."""

        def gaps(value: Array) -> list[fmpq]:
            at = instance.changing({name: value})
            pairs = (
                x.sides(*pair)
                for e in equations
                for x in self._each_index(at, e)
                for pair in pairwise(tree.children(e))
            )
            found = [gap for a, b in pairs for gap in (a - b).flat]
            return (
                found + list((value - value.T).flat)
                if self.matrices.has(name, "symmetric")
                else found
            )

        with suppress(Undefined, TypeError):  # a ball is no entry of an exact system
            if start.size <= MAX_UNKNOWNS:
                steps = [x.reshape(start.shape) for x in numbers.eye(start.size)]
                self.random.shuffle(steps)
                here, probe = array(gaps(start)), self._entries(1, start.size, 7)[0]
                slopes = array([gaps(start + step) - here for step in steps])
                moved = array(gaps(start + sum(step * c for c, step in zip(probe, steps))))
                is_linear = moved - here == probe.dot(slopes)
                if system := np.vstack([slopes, -here]).T[is_linear.astype(bool)].tolist():
                    for row in fmpq_mat(system).rref()[0].tolist():
                        if pivot := [i for i, x in enumerate(row[:-1]) if x]:
                            start = start + steps[pivot[0]] * row[-1]
        return start


def _has(a: Array, word: str) -> bool:
    """Whether a matrix surely has a property."""
    match word:
        case "symmetric":
            return is_zero(a - a.T)
        case "skew symmetric":
            return is_zero(a + a.T)
        case "diagonal":
            return is_zero(a - numbers.diagonal(list(a.diagonal())))
        case "idempotent":
            return is_zero(a.dot(a) - a)
        case "orthogonal":
            return is_zero(a.dot(a.T) - numbers.eye(len(a)))
        case "invertible" | "full column rank" | "full row rank":
            square = {"full column rank": a.T.dot(a), "full row rank": a.dot(a.T)}.get(word, a)
            return bool(sign(numbers.determinant(square)))
    try:
        return all(sign(pivot) for pivot in numbers.ldl(a)[1]) or word == "positive semidefinite"
    except Undefined:
        return False
