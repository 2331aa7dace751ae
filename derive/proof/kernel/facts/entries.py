"""Facts about every entry of some data, such as x[i] > 0."""

from collections.abc import Iterable, Iterator

import sympy
from sympy import Basic, Expr, Indexed
from sympy.logic.boolalg import Boolean

from derive.proof.algebra.rational import atoms_of
from derive.proof.claims.binders import BINDERS, substitute


def indices(relation: Basic) -> set[Expr]:
    """The indices of the data in a relation."""
    return {index for entry in relation.atoms(Indexed) for index in entry.indices}


def is_universal(statement: Basic, context: Iterable[Boolean]) -> bool:
    """Whether a statement has indices, and they are symbols that no relation constrains."""
    used = indices(statement)
    if not used or not all(index.is_Symbol for index in used) or statement.has(*BINDERS):
        return False
    if not used <= statement.free_symbols:  # Max(y[i], (i, 1, n)) binds its index
        return False
    sides = [side for r in sympy.Tuple(*context).atoms(sympy.Rel) for side in r.args]
    atoms = [a for side in sides for a in atoms_of(side) if not a.has(Indexed, *BINDERS)]
    return not sympy.Tuple(*atoms).has(*used)


def every(data: sympy.IndexedBase, rank: int = 1) -> Indexed:
    """The entry that stands for all the entries of some data."""
    return data[tuple(sympy.Symbol(f"index{position}") for position in range(1, rank + 1))]


def generalised(subjects: Iterable[Expr], context: Iterable[Boolean]) -> set[Expr]:
    """Declared symbols and entries, with `every` for each that has free and distinct indices."""
    return {
        every(x.base, x.rank) if is_universal(x, context) and len(indices(x)) == x.rank else x
        for x in subjects
    }


def instances(relations: Iterable[Boolean], entry: Indexed) -> Iterator[Boolean]:
    """What some universal relations say of one entry."""
    for relation in relations:
        for pattern in sympy.ordered(relation.atoms(Indexed)):
            if (
                pattern.base == entry.base
                and len(set(pattern.indices)) == pattern.rank == entry.rank
            ):
                yield substitute(relation, dict(zip(pattern.indices, entry.indices)))
