"""Suggests the next line of a matrix derivation. The kernel checks each suggestion."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from derive.notation import Node, from_sympy, tree
from derive.notation.editing import fresh_name, has_operator, names_in, replace_names
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.matrices.reading import NormalForms
from derive.proof.kernel.matrices.ring import OutOfReach
from derive.proof.kernel.matrices.shapes import SCALAR, Shapes
from derive.proof.kernel.matrices.statements import ATTEMPTS
from derive.proof.kernel.matrices.syntax import variables_in
from derive.proof.search.matrices.columns import added, multiplied
from derive.proof.search.matrices.factoring import PolynomialWriter, length


def as_given(shapes: Shapes, names: Collection[str]) -> Assumptions:
    """The facts with some definitions and random vectors taken as plain matrices."""
    matrices = shapes.matrices
    for name in sorted({*names} & {*matrices.definitions, *matrices.laws}):
        shape = shapes.of(tree.Name(name))
        sizes = {} if shape == SCALAR else {name: (from_sympy(shape.rows), from_sympy(shape.cols))}
        matrices = replace(
            matrices,
            shapes={**matrices.shapes, **sizes},
            definitions={x: v for x, v in matrices.definitions.items() if x != name},
            laws={x: v for x, v in matrices.laws.items() if x != name},
        )
    return shapes.facts.with_matrices(matrices, names)


def without_brackets(node: Node) -> Node:
    """The tree with no written brackets, and with products and sums flattened."""
    node = tree.map_children(node, without_brackets)
    match node:
        case tree.Group(inner):
            return inner
        case tree.Mul(factors):
            if signed := [x for x in factors if isinstance(x, tree.Neg)]:
                product = multiplied([x.operand if x in signed else x for x in factors])
                return tree.Neg(product) if len(signed) % 2 else product
            return multiplied(list(factors))
        case tree.Neg(tree.Neg(inner)):
            return inner
        case tree.Add(terms) if any(isinstance(x, tree.Add) for x in terms):
            return added(list(terms))
    return node


def folded(node: Node, definitions: Mapping[str, Node]) -> Node:
    """The formula with the name of each definition wherever its body occurs."""
    node, bodies = without_brackets(node), {x: without_brackets(v) for x, v in definitions.items()}
    for name in definitions:
        if length(body := bodies[name]) > 1:
            node = _with_name(node, body, tree.Name(name))
            bodies = {x: _with_name(v, body, tree.Name(name)) for x, v in bodies.items()}
    return node


def _with_name(node: Node, body: Node, name: Node) -> Node:
    are_sums = isinstance(node, tree.Add) and isinstance(body, tree.Add)
    if node == body or (are_sums and Counter(tree.children(node)) == Counter(tree.children(body))):
        return name
    if isinstance(node, tree.Mul) and isinstance(body, tree.Mul):
        factors, count = node.factors, len(body.factors)
        for i in range(len(factors) - count + 1):
            if factors[i : i + count] == body.factors:
                return _with_name(tree.Mul((*factors[:i], name, *factors[i + count :])), body, name)
    return tree.map_children(node, lambda part: _with_name(part, body, name))


def is_evaluable(node: Node) -> bool:
    """Whether a node is a derivative, a sum over entries, or an operator such as E."""
    return isinstance(node, tree.Operator) or getattr(node, "function", "") in ("Derivative", "Sum")


class Rewriter:
    """Rewrites formulas under some facts. A name stays folded unless opening it is shorter."""

    def __init__(self, shapes: Shapes) -> None:
        self.shapes, self.matrices = shapes, shapes.matrices

    def expanded(self, node: Node) -> Node:
        """With the brackets multiplied out."""
        forms = self.forms(node)
        return PolynomialWriter(forms.algebra, is_factoring=False).written(forms.of(node))

    def factored(self, node: Node) -> Node:
        """With shared factors taken out, on either side."""
        forms = self.forms(node)
        return PolynomialWriter(forms.algebra).written(forms.of(node))

    def simplified(self, node: Node) -> Node:
        """The shortest form that is found, using the assumptions and definitions."""
        options = [*self._forms_of(node)]
        return min(
            options if any(map(is_evaluable, tree.walk(node))) else [node, *options], key=length
        )

    def worked_out(self, node: Node) -> Node:
        """With each derivative, sum and mean evaluated where it stands, or the whole if shorter."""
        if is_evaluable(node) or not any(map(is_evaluable, tree.walk(node))):
            return self.simplified(node)
        return min(without_brackets(self._in_place(node)), self.simplified(node), key=length)

    def _in_place(self, node: Node) -> Node:
        if is_evaluable(node):
            return self.simplified(node)
        return tree.map_children(node, self._in_place)

    def forms(self, node: Node, moving: Collection[str] = (), opened: bool = False) -> NormalForms:
        """Normal forms in which a name is a letter, unless it depends on what moves or on noise."""
        matrices, parts = self.matrices, list(tree.walk(node))
        derivatives = (x for x in parts if isinstance(x, tree.Call) and x.function == "Derivative")
        moving = {*moving, *(x.text for call in derivatives for x in variables_in(call))}
        if any(isinstance(x, tree.Operator) for x in parts):
            moving |= matrices.laws.keys()
        still = [x for x in matrices.definitions if not matrices.behind(tree.Name(x)) & moving]
        letters = [*(matrices.laws.keys() - moving), *(() if opened else still)]
        facts = as_given(self.shapes, letters)
        for name in () if opened else filter(self._is_symmetric, still):
            facts = facts.with_matrices(facts.matrices.with_words(name, ["symmetric"]))
        forms = NormalForms(Shapes(facts, node), ATTEMPTS[-1][0])
        forms.excuse(node)
        return forms

    def _is_symmetric(self, name: str) -> bool:
        shape = self.shapes.of(node := tree.Name(name))
        if shape == SCALAR or not shape.is_square:
            return False
        forms = self.forms(node, opened=True)
        return not forms.algebra.reduced(forms.of(node) - forms.ring.transpose(forms.of(node)))

    def _forms_of(self, node: Node) -> Iterator[Node]:
        rewriter, observed, names = self._with_observations(node)
        has_names = self.matrices.behind(node) & self.matrices.definitions.keys()
        if has_names:
            with suppress(OutOfReach):
                yield from (self._named(x, names) for x in rewriter._written(observed, False))
        yield from (self._named(x, names) for x in rewriter._written(observed, True))

    def _named(self, node: Node, names: Mapping[str, Node]) -> Node:
        return folded(replace_names(node, names), self.matrices.definitions)

    def _written(self, node: Node, opened: bool) -> Iterator[Node]:
        forms = self.forms(node, opened=opened)
        p = forms.of(node)
        for is_factoring in (True, False):
            writer = PolynomialWriter(forms.algebra, is_factoring)
            yield from map(writer.written, (p, forms.algebra.reduced(p)))

    def _with_observations(self, node: Node) -> tuple["Rewriter", Node, dict[str, Node]]:
        """E[x | y] as E[x | y = v] for a new v, so that the answer is written in y."""
        matrices, names = self.matrices, dict[str, Node]()
        if not has_operator(node):
            return self, node, names

        def value_of(vector: Node) -> Node:
            nonlocal matrices
            if (name := next((x for x in names if names[x] == vector), None)) is None:
                name = fresh_name({*self.shapes.facts.names, *names_in(node), *names}, "v", "")
                rows, cols = map(from_sympy, self.shapes.of(vector))
                names[name], matrices = vector, matrices.with_shape(name, (rows, cols))
            return tree.Name(name)

        def observed(part: Node) -> Node:
            if isinstance(part, tree.Operator):
                if any(isinstance(x, tree.Operator) for x in [*tree.walk(part)][1:]):
                    return part
                given = (
                    x if isinstance(x, tree.Relation) else tree.Relation((x, value_of(x)), ("=",))
                    for x in part.given
                )
                return replace(part, given=tuple(given))
            if isinstance(part, tree.Name) and part.text in matrices.laws:
                return value_of(part)
            return tree.map_children(part, observed)

        changed = observed(node)
        return Rewriter(Shapes(self.shapes.facts.with_matrices(matrices), changed)), changed, names
