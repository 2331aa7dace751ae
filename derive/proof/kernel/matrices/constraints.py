"""Which variables the assumptions leave free to vary, as a derivative needs."""

from functools import lru_cache

from derive.notation import Node, tree
from derive.proof.kernel.matrices.shapes import SCALAR, Shapes

_OPEN = {"positive definite", "positive semidefinite", "symmetric", "invertible"}
_OPEN |= {"full column rank", "full row rank"}


@lru_cache(maxsize=4)
def constrained(shapes: Shapes) -> set[str]:
    """The names that cannot vary freely, and so have no derivative. Symmetric ones can."""
    facts, matrices = shapes.facts, shapes.matrices
    found = {x.name for e in facts.equalities for x in e.free_symbols}
    found |= {str(x) for x in facts.integers | facts.complexes}
    closed = [
        law.covariance for law in matrices.laws.values() if not _is_plain(shapes, law.covariance)
    ]
    for name, words in matrices.properties.items():
        if not words <= (_OPEN - {"symmetric"} if name in matrices.definitions else _OPEN):
            closed.append(tree.Name(name))
    for relation in shapes.relations:
        if not isinstance(relation, tree.Relation) or "=" in relation.signs:
            closed.append(relation)
    return found.union(*map(matrices.behind, closed))


def _is_plain(shapes: Shapes, covariance: Node) -> bool:
    """Whether a covariance is symmetric by its form, whatever its variables are."""
    match covariance:
        case tree.Name(name) if name in shapes.matrices.shapes:
            return name not in shapes.matrices.definitions and shapes.matrices.has(
                name, "symmetric"
            )
        case tree.Group(inner) | tree.Pow(inner, _) | tree.Div(inner, _):
            return _is_plain(shapes, inner)
        case tree.Add(terms):
            return all(_is_plain(shapes, x) for x in terms)
        case tree.Mul(factors):
            matrices = [x for x in factors if shapes.of(x) != SCALAR]
            return len(matrices) == 1 and _is_plain(shapes, matrices[0])
    return isinstance(covariance, tree.Call) and covariance.function in ("Identity", "diag")
