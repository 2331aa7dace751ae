"""The search for the smallest matrices at which a claim is false."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import sympy
from flint import fmpq
from sympy import Expr

from derive.notation import Node, plain, tree
from derive.proof import budget
from derive.proof.algebra.rational import to_rational
from derive.proof.kernel.matrices.shapes import SCALAR, Shapes
from derive.proof.refutation.evidence import Counterexample
from derive.proof.refutation.matrices.evaluation import compare
from derive.proof.refutation.matrices.numbers import Array, Undefined, Unknown
from derive.proof.refutation.matrices.random_vectors import RandomInstance
from derive.proof.refutation.matrices.sampler import MatrixSampler, Sizes

SPOT_CHECKS = 2
MAX_SIZES_TRIED = 60
MAX_SHOWN = 300  # characters of one value in a reason
DIGITS = 8  # shown of a value that is not rational


class MatrixSearch:
    """Evaluates one claim at allowed instances, and counts those at which it holds."""

    def __init__(self, claim: Node, shapes: Shapes) -> None:
        self.claim, self.shapes = claim, shapes
        self.sampler = MatrixSampler(claim, shapes)
        self.allowed = self.agreed = self.exact = 0
        self.obstacle = ""  # what could not be evaluated

    def quick(self) -> Counterexample | None:
        """Try a few instances of unequal sizes. This is also the second opinion on a proof."""
        sizings = sorted(self.sampler.sizings, key=_usefulness)[:MAX_SIZES_TRIED]
        for sizes in (sizings[:8] * 8)[:24] + sizings[8:] + sizings[:4] * 4:
            if found := self._tried([sizes], 3):
                return self._smallest(sizes) or found
            if self.agreed >= SPOT_CHECKS or self.obstacle:
                break
        return None

    def thorough(self) -> Counterexample | None:
        """Try each small size several times."""
        sizings = self.sampler.sizings
        spaced = sizings[:: len(sizings) // MAX_SIZES_TRIED + 1]
        tries = max(2, 24 // max(1, len(spaced)))
        for spread in (1, 4):
            if found := self._tried((x for x in spaced for _ in range(tries)), spread):
                return found
        return None

    def _smallest(self, known: Sizes) -> Counterexample | None:
        """A counterexample with the least sizes and entries, given the sizes of one."""
        smaller = [x for x in self.sampler.sizings if all(x[n] <= known[n] for n in known)]
        for sizes in smaller[:MAX_SIZES_TRIED]:
            if found := self._tried([sizes] * 2, 1) or self._tried([sizes] * 3, 2):
                return found
        return None

    def _tried(self, sizings: Iterable[Sizes], spread: int) -> Counterexample | None:
        for sizes in sizings:
            budget.check()
            try:
                if instance := self.sampler.draw(sizes, spread):
                    self.allowed += 1
                    if found := self._at(instance):
                        return found
            except Undefined:
                continue
            except Unknown as operation:
                self.obstacle = f"The evaluator cannot take {str(operation):.100}."
                break
        return None

    def _at(self, instance: RandomInstance) -> Counterexample | None:
        links = list(self._links(self.claim, instance))
        answers = [compare(a, mark, b) for a, mark, b, _ in links]
        if False in answers:
            a, _, b, what = links[answers.index(False)]
            return self._refuted(instance, a, b, what)
        self.agreed += 1
        self.exact += all(answers)
        return None

    def _links(
        self, claim: Node, instance: RandomInstance
    ) -> Iterator[tuple[Array, str, Array, str]]:
        match claim:
            case tree.Group(inner):
                yield from self._links(inner, instance)
            case tree.Logic("&", operands):
                for operand in operands:
                    yield from self._links(operand, instance)
            case tree.Relation(sides, signs):
                for mark, pair in zip(signs, pairwise(sides)):
                    a, b = instance.sides(*pair)
                    yield a, mark, b, "the left side is {} and the right side is {}"
            case tree.Distributed():
                for i, (a, b) in enumerate(instance.moments(claim)):
                    yield a, "=", b, f"the {('mean', 'covariance')[i % 2]} is {{}}, not {{}}"
            case _:
                raise Unknown(plain(claim))

    def _refuted(self, instance: RandomInstance, a: Array, b: Array, what: str) -> Counterexample:
        formulas = tree.Items((self.claim, *self.shapes.relations))
        shown = self.shapes.matrices.behind(formulas) | set(self.sampler.size_names)
        if any(isinstance(x, tree.Operator | tree.Distributed) for x in tree.walk(self.claim)):
            shown -= self.shapes.matrices.laws.keys() - _outside_operators(self.claim, self.shapes)
        point = {
            name: _in_sympy(value, self.shapes.of(tree.Name(name)) == SCALAR)
            for name, value in instance.values.items()
            if name in shown
        }
        left, right = (_in_sympy(x, x.size == 1) for x in (a, b))
        where = ", ".join(f"{name} = {_text(value)}" for name, value in point.items())
        values = what.format(_text(left), _text(right))
        reason = f"At {where}, {values}." if where else f"{values[0].upper()}{values[1:]}."
        return Counterexample(point, left, right, reason)


def _outside_operators(node: Node, shapes: Shapes) -> set[str]:
    """The names whose values matter: not those that are only averaged over."""
    if isinstance(node, tree.Operator | tree.Distributed):
        kept = [x for x in node.given if not isinstance(x, tree.Relation)]
        return shapes.matrices.behind(tree.Items(tuple(kept)))
    if isinstance(node, tree.Name):
        return shapes.matrices.behind(node)
    return set().union(*(_outside_operators(x, shapes) for x in tree.children(node)))


def _usefulness(sizes: Sizes) -> tuple[int, int, int]:
    """Sizes of 2 and 3 that differ come first: matrices of size 1 commute."""
    values = list(sizes.values())
    return sum(abs(2 * k - 5) + (k == 1) for k in values), -len(set(values)), -sum(values)


def _in_sympy(a: Array, is_scalar: bool) -> Expr:
    def number(x: object) -> Expr:
        if isinstance(x, fmpq):
            return to_rational(x)
        return sympy.Float(x.mid().str(DIGITS, radius=False), DIGITS)  # type: ignore[attr-defined]

    return number(a[0, 0]) if is_scalar else sympy.ImmutableMatrix([[*map(number, r)] for r in a])


def _text(value: Expr) -> str:
    text = plain(value, compact=True)
    text = text.removeprefix("Matrix(")[:-1] if value.is_Matrix else text
    return text if len(text) <= MAX_SHOWN else f"{text[:MAX_SHOWN]}..."
