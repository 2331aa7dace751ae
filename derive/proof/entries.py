"""Facts about every entry of some data, such as x[i] > 0."""

from collections.abc import Iterable, Iterator

import sympy
from sympy import Expr, Indexed
from sympy.logic.boolalg import Boolean

from derive.proof.binders import BINDERS, substitute
from derive.proof.rational import atoms_of


def indices(relation: Boolean) -> set[Expr]:
    """The indices of the data in a relation."""
    return {index for entry in relation.atoms(Indexed) for index in entry.indices}


def universal(relations: Iterable[Boolean], context: Iterable[Boolean]) -> Iterator[Boolean]:
    """The relations whose indices are symbols that no relation constrains."""
    for relation in relations:
        used = indices(relation)
        if used and all(index.is_Symbol for index in used) and not relation.has(*BINDERS):
            sides = [side for r in sympy.Tuple(*context).atoms(sympy.Rel) for side in r.args]
            atoms = [a for side in sides for a in atoms_of(side) if not a.has(Indexed, *BINDERS)]
            if not sympy.Tuple(*atoms).has(*used):
                yield relation


def instances(relations: Iterable[Boolean], entry: Indexed) -> Iterator[Boolean]:
    """What some universal relations say of one entry."""
    for relation in relations:
        for pattern in sympy.ordered(relation.atoms(Indexed)):
            if (
                pattern.base == entry.base
                and len(set(pattern.indices)) == pattern.rank == entry.rank
            ):
                yield substitute(relation, dict(zip(pattern.indices, entry.indices)))
