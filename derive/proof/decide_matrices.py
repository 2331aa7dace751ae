"""From a claim about symbolic matrices to its verdict, in the same order as for scalars."""

from collections.abc import Callable
from dataclasses import replace

from sympy import Expr

from derive.errors import InputError
from derive.notation import Node, plain, tree
from derive.proof import budget
from derive.proof.decide import guarded, with_a_share_of_the_time
from derive.proof.kernel import theorem
from derive.proof.kernel.facts.assumptions import Assumptions
from derive.proof.kernel.matrices.ring import OutOfReach
from derive.proof.kernel.matrices.shapes import Shapes
from derive.proof.matrix_values import to_matrix_expr
from derive.proof.search.matrices.rewriting import Rewriter
from derive.proof.verdict import Verdict


def decide(claim: Node, facts: Assumptions) -> Verdict:
    """The verdict on a relation or a law, for all sizes."""
    shapes = Shapes(facts, claim)
    shapes.check(claim)
    with budget.collecting_notes() as notes:
        verdict = guarded(_decide, claim, shapes, notes)
    return replace(
        Verdict("undecided", " ".join(notes[-3:])) if verdict is None else verdict, claim=claim
    )


def _decide(claim: Node, shapes: Shapes, notes: list[str]) -> Verdict:
    from derive.proof.refutation.matrices.search import MatrixSearch  # which loads NumPy

    search = MatrixSearch(claim, shapes)
    if found := with_a_share_of_the_time(search.quick):
        return found.verdict()
    if proved := with_a_share_of_the_time(theorem.of_matrices, claim, shapes):
        # Written inverses may never exist together, and assumptions may contradict each other.
        abstains = search.allowed and search.obstacle and not proved.conditions
        if search.agreed or abstains or search.sampler.is_too_large:
            return Verdict.of(proved)
        return Verdict(
            "undecided",
            "A proof was found, but no matrices that satisfy the assumptions and give every part a "
            f"value. Check that there are some. {search.obstacle}".rstrip(),
        )
    if found := guarded(search.thorough):
        return found.verdict()
    lacking = " ".join(notes[:3]) or "No proof was found."
    if search.exact == search.agreed >= 10:
        return Verdict("tested", f"It holds exactly at {search.exact} small instances. {lacking}")
    tried = f"No counterexample was among {search.agreed} small instances."
    return Verdict("undecided", f"{lacking} {search.obstacle or tried}")


def closed_form(node: Node, facts: Assumptions) -> tuple[Expr, Verdict]:
    """A formula with its derivatives, sums and means worked out, and the proof."""
    shapes = Shapes(facts, node)
    value, verdict = rewritten(node, facts, Rewriter.worked_out)
    try:
        return to_matrix_expr(value, shapes), verdict
    except InputError:
        raise InputError(f"{plain(node):.200}: {verdict.reason}") from None


def rewritten(
    node: Node, facts: Assumptions, move: Callable[[Rewriter, Node], Node]
) -> tuple[Node, Verdict]:
    """The line that a move suggests, and its proof; or the formula as it was, and "undecided"."""
    shapes = Shapes(facts, node)
    shapes.of(node)
    with budget.collecting_notes() as notes:
        value = guarded(_suggested, move, node, shapes)
    if value is None:
        return node, Verdict("undecided", " ".join(["No closed form was found.", *notes[:3]]))
    if (verdict := decide(tree.Relation((node, value), ("=",)), facts)).theorem:
        return value, verdict
    return node, Verdict("undecided", f"{plain(value):.200} was not proved. {verdict.reason}")


def _suggested(move: Callable[[Rewriter, Node], Node], node: Node, shapes: Shapes) -> Node | None:
    try:
        return move(Rewriter(shapes), node)
    except OutOfReach as reason:
        budget.missing(str(reason))
    return None
