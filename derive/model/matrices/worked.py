"""The lines that a textbook writes between a matrix derivative or mean and its value."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

from derive.errors import InputError
from derive.model.matrices.context import MatrixContext
from derive.notation import Node, tree
from derive.notation.editing import names_in, replace_parts
from derive.proof import Verdict, budget
from derive.proof.kernel.matrices.ring import OutOfReach
from derive.proof.search.matrices.columns import added, multiplied
from derive.proof.search.matrices.rewriting import Rewriter, is_evaluable, without_brackets

Move = Callable[[Node], Node | None]


def worked_lines(
    context: MatrixContext, start: Node, result: Node, leap: Verdict
) -> Iterator[tuple[Node, str, Verdict]]:
    """Lines with their reasons, each proved equal to the result and so to the line before."""
    seen, before = {without_brackets(start), without_brackets(result)}, leap
    with suppress(InputError, OutOfReach, budget.TooLarge):
        for line, reason in _Moves(context).suggested(start):
            if without_brackets(line) in seen:
                continue
            seen.add(without_brackets(line))
            verdict = context.judge(tree.Relation((line, result), ("=",)))
            if verdict.status != "proved" or not {*verdict.conditions} <= {*leap.conditions}:
                return
            yield line, reason, replace(Verdict.combine([before, verdict]), steps=())
            before = verdict


def _evaluables(node: Node) -> list[Node]:
    if is_evaluable(node):
        return [node]
    return [x for part in tree.children(node) for x in _evaluables(part)]


def _terms(node: Node) -> list[Node]:
    return list(node.terms) if isinstance(node, tree.Add) else [node]


def _is_zero(node: Node) -> bool:
    return node == tree.Number("0") or getattr(node, "function", "") == "ZeroMatrix"


class _Moves:
    """Each move rewrites one derivative, mean or variance, or returns None."""

    def __init__(self, context: MatrixContext) -> None:
        self.context, self.rewriter = context, Rewriter(context.shapes)
        self.matrices = context.facts.matrices

    def suggested(self, line: Node) -> Iterator[tuple[Node, str]]:
        definitions = map(self.context.scope.definition, names_in(line))
        is_earlier = any(known and known.result for known in definitions)
        moves: list[tuple[Move, str]] = [
            (self.opened, "from above" if is_earlier else "by definition"),
            (self.expanded, "expand"),
            (self.term_by_term, "differentiate each term"),
            (self.linearity, "linearity"),
            (self.sandwich, "the variance of a linear map"),
            (self.quadratic_form, "the mean of a quadratic form"),
            (self.moment, "the mean and covariance of the law"),
        ]
        for move, reason in moves:
            if made := {x: new for x in _evaluables(line) if (new := move(x)) and new != x}:
                line = without_brackets(replace_parts(line, made))
                yield line, reason

    def is_random(self, node: Node) -> bool:
        return bool(self.matrices.behind(node) & self.matrices.laws.keys())

    def opened(self, node: Node) -> Node:
        """With the names written out that stand for what moves, or is random."""
        is_derivative = isinstance(node, tree.Call) and node.function == "Derivative"
        moving = set().union(*map(names_in, tree.children(node)[1:])) if is_derivative else set()
        moving = moving or {*self.matrices.laws}
        bodies: dict[Node, Node] = {tree.Name(x): y for x, y in self.matrices.definitions.items()}
        needed = {x: body for x, body in bodies.items() if self.matrices.behind(x) & moving}
        return replace_parts(node, needed)

    def expanded(self, node: Node) -> Node | None:
        match node:
            case tree.Call("Derivative", (body, *variables)) if not _evaluables(body):
                terms = self.rewriter.expanded(body)
                if len(_terms(terms)) > len(_terms(without_brackets(body))):
                    return tree.Call("Derivative", (terms, *variables))
        return None

    def term_by_term(self, node: Node) -> Node | None:
        match node:
            case tree.Call("Derivative", (tree.Add(terms), *variables)):
                moving = set().union(*map(names_in, variables))
                varying = (x for x in terms if self.matrices.behind(x) & moving)
                slopes = (tree.Call("Derivative", (x, *variables)) for x in varying)
                kept = [x for x in map(self.rewriter.simplified, slopes) if not _is_zero(x)]
                return added(kept) if kept else None
        return None

    def linearity(self, node: Node) -> Node | None:
        """E[A y + c] = A E[y] + c."""

        def mean(part: Node) -> Node:
            if not self.is_random(part):
                return part
            random = [x for x in tree.children(part) if self.is_random(x)]
            is_product = isinstance(part, tree.Mul) and len(random) == 1
            is_scaled = isinstance(part, tree.Div) and random == [part.numerator]
            if isinstance(part, tree.Add | tree.Neg | tree.Group) or is_product or is_scaled:
                return tree.map_children(part, mean)
            return tree.Operator("E", (part,))

        match node:
            case tree.Operator("E", (body,), ()):
                return mean(body)
        return None

    def sandwich(self, node: Node) -> Node | None:
        """Var[A y] = A Var[y] A'."""
        match node:
            case tree.Operator("Var", (tree.Mul((*front, y)),), ()):
                if not self.is_random(A := multiplied(front)):
                    back = self.rewriter.simplified(tree.Call("transpose", (A,)))
                    return multiplied([*front, tree.Operator("Var", (y,)), back])
        return None

    def quadratic_form(self, node: Node) -> Node | None:
        """E[y' A y] = tr(A Var[y]) + E[y]' A E[y]."""
        match node:
            case tree.Operator("E", (tree.Mul((tree.Call("transpose", (x,)), *A, y)),), ()):
                if x == y and not any(map(self.is_random, A)):
                    mean, variance = (tree.Operator(name, (y,)) for name in ("E", "Var"))
                    trace = tree.Call("trace", (multiplied([*A, variance]),))
                    return added([trace, multiplied([tree.Call("transpose", (mean,)), *A, mean])])
        return None

    def moment(self, node: Node) -> Node | None:
        match node:
            case tree.Operator("E" | "Var", (tree.Name(),), ()):
                return self.rewriter.simplified(node)
        return None
