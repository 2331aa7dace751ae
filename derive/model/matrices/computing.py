"""A matrix formula and its assumptions, as a routine for `numeric.linear`."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import sympy
from sympy import Basic, Expr

from derive.errors import InputError
from derive.model.chain import Chain
from derive.model.matrices.context import MatrixContext
from derive.model.scope import ModelScope
from derive.notation import Node, as_nodes, from_sympy, plain, tree
from derive.notation.editing import names_in
from derive.proof import Assumptions
from derive.proof.kernel.matrices.algebra import DEFINITE
from derive.proof.kernel.matrices.reading import NormalForms
from derive.proof.kernel.matrices.ring import OutOfReach
from derive.proof.kernel.matrices.shapes import SCALAR
from derive.proof.kernel.matrices.syntax import free_names, is_zero
from derive.proof.matrix_values import to_matrix_expr
from derive.proof.reading import read_with_matrices
from derive.proof.search.matrices.rewriting import Rewriter, is_evaluable
from numeric.linear.routine import MatrixRoutine, Requirement, arguments_in

_EQUATIONS: dict[str, Callable[[Expr], tuple[Expr, Expr]]] = {
    "symmetric": lambda A: (A, sympy.Transpose(A)),
    "skew symmetric": lambda A: (A, sympy.MatMul(-1, sympy.Transpose(A))),
    "idempotent": lambda A: (sympy.MatMul(A, A), A),
    "orthogonal": lambda A: (sympy.MatMul(sympy.Transpose(A), A), sympy.Identity(A.cols)),
    "diagonal": lambda A: (A, sympy.DiagMatrix(sympy.MatMul(A, sympy.OneMatrix(A.cols, 1)))),
}


@dataclass
class MatrixFormula:
    """A formula to compute, the conditions of its verdict, and the result that it ends."""

    context: MatrixContext
    conditions: Sequence[str] = ()
    result: Chain | None = None

    @property
    def node(self) -> Node:
        """The formula."""
        return self.context.formulas[0]

    @property
    def arguments(self) -> tuple[Expr, ...]:
        """The matrices and scalars that its function takes."""
        with suppress(InputError):
            return arguments_in(_expr(self.context, self._worked_out[0]))
        names = free_names(self.context.opened(self.node)) - self.context.facts.matrices.sizes
        return tuple(_expr(self.context, tree.Name(name)) for name in sorted(names))

    @property
    def inverted(self) -> list[Node]:
        """The matrices that the conditions take to be invertible."""
        return [x for x in self._read(self.conditions) if not isinstance(x, tree.Relation)]

    def routine(self, name: str) -> MatrixRoutine:
        """The routine, which requires the assumptions and the conditions."""
        context, (node, conditions) = self.context, self._worked_out
        requirements = [*_properties(context), *_definite(context, node)]
        assumed = [*context.facts.matrices.relations, *map(from_sympy, context.facts.relations)]
        for condition in (*assumed, *self._read(conditions)):
            with suppress(InputError):  # it has a mean, or something else that arrays do not give
                if isinstance(condition, tree.Relation | tree.Logic):
                    requirements += _of_relation(context, condition)
                elif condition not in assumed:
                    requirements.append(Requirement("invertible", (_expr(context, condition),)))
        return MatrixRoutine(name, _expr(context, node), tuple(dict.fromkeys(requirements)))

    @cached_property
    def _worked_out(self) -> tuple[Node, Sequence[str]]:
        if not any(map(is_evaluable, tree.walk(self.context.opened(self.node)))):
            return self.node, self.conditions
        node, verdict = self.context.rewritten(self.context.opened(self.node), Rewriter.worked_out)
        if verdict.status != "proved":
            raise InputError(f"{plain(self.node):.200} cannot be computed. {verdict.reason}")
        return node, [*self.conditions, *verdict.conditions]

    def _read(self, conditions: Sequence[str]) -> Iterator[Node]:
        """Relations, and the matrices that must be invertible. Other words are left out."""
        for text in conditions:
            with suppress(InputError):
                (node,) = as_nodes([text.removesuffix(" is invertible")], self.context.facts.names)
                known = {*self.context.facts.names, *names_in(self.node)}
                if free_names(node) <= known and " in each term" not in text:
                    yield node


def matrix_formula(subject: object, assume: str | Assumptions) -> MatrixFormula | None:
    """A result or a formula, under some more assumptions, if it holds symbolic matrices."""
    if isinstance(subject, Chain):
        text = assume.text if isinstance(assume, Assumptions) else assume
        return subject.to_compute(text) if hasattr(subject, "to_compute") else None
    if not isinstance(subject, str | Basic | Node):
        return None
    (node,), facts = read_with_matrices([subject], assume)
    if not facts.matrices.occur_in(node):
        return None
    context = MatrixContext(ModelScope(""), facts, node)
    context.shapes.of(node)
    return MatrixFormula(context)


def _expr(context: MatrixContext, node: Node) -> Expr:
    return to_matrix_expr(context.opened(node), context.shapes)


def _properties(context: MatrixContext) -> Iterator[Requirement]:
    """A full rank is left to the solve that needs it, since a check would cost as much."""
    for name, words in sorted(context.facts.matrices.properties.items()):
        if not (A := _expr(context, tree.Name(name))).is_Matrix:
            continue
        yield from (Requirement("equal", _EQUATIONS[x](A)) for x in sorted(words & {*_EQUATIONS}))
        if "positive semidefinite" in words:
            yield Requirement("definite" if "invertible" in words else "semidefinite", (A,))
        elif "invertible" in words and "orthogonal" not in words:
            yield Requirement("invertible", (A,))


def _definite(context: MatrixContext, node: Node) -> Iterator[Requirement]:
    """The inverted matrices that the assumptions make definite, so that Cholesky applies."""
    with suppress(OutOfReach):
        forms = NormalForms(context.shapes)
        for part in tree.walk(context.opened(node)):
            if not isinstance(part, tree.Pow) or context.shapes.of(part) == SCALAR:
                continue
            if forms.algebra.grade(forms.of(part.base)) == DEFINITE:
                yield Requirement("definite", (_expr(context, part.base),))


def _of_relation(context: MatrixContext, relation: Node) -> Iterator[Requirement]:
    if not isinstance(relation, tree.Relation) or any(map(is_evaluable, tree.walk(relation))):
        return
    for sign, pair in zip(relation.signs, pairwise(relation.sides)):
        sides: tuple[Node, ...] = pair
        if context.shapes.universal(relation):  # w[i] > 0 compares the whole of w
            sides = tuple(x.base if isinstance(x, tree.Index) else x for x in sides)
        if any(isinstance(x, tree.Index) for x in tree.walk(tree.Items(sides))):
            continue
        if sign == "=" and any(map(is_zero, sides)):
            continue  # nothing says how near to 0 is near enough
        a, b = (_expr(context, x) for x in (sides[::-1] if ">" in sign else sides))
        yield Requirement("equal" if sign == "=" else sign.replace(">", "<"), (a, b))
