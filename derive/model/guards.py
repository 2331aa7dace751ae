"""A result's formula with nan wherever its assumptions or conditions fail."""

from collections.abc import Collection, Iterable, Iterator, Sequence

import sympy
from sympy import Basic, Expr, Indexed, Symbol
from sympy.logic.boolalg import Boolean

from derive.model.isolating import ORDERS
from derive.proof import Assumptions
from numeric import held


def guarded(
    quantity: Expr, symbols: Collection[Symbol], facts: Assumptions, conditions: Sequence[Boolean]
) -> Expr:
    """The quantity where all that is assumed of its symbols and its data holds, and else nan."""
    entries = {x: _only_where(x, _about_entry(x, facts)) for x in quantity.atoms(Indexed)}
    scalars = {*symbols} - {x.base.label for x in entries}
    needs = list(dict.fromkeys(_about_symbols(scalars, facts, conditions)))
    needs += [c for c in conditions if _is_bound_on_data(c, symbols)]
    # Max and Min refuse nan as an argument, so their entries are checked outside them.
    extremes = {
        f: _only_where(
            f,
            [
                c
                for x in sympy.ordered(f.free_symbols & entries.keys())
                for c in _about_entry(x, facts)
            ],
        )
        for f in quantity.atoms(held.Max, held.Min)
    }
    quantity = quantity.xreplace(entries | extremes)
    if quantity.is_Matrix:
        return quantity.applyfunc(lambda entry: _only_where(entry, needs))
    return _only_where(quantity, needs)


def _only_where(value: Expr, needs: Collection[Basic]) -> Expr:
    return held.Piecewise((value, sympy.And(*needs)), (sympy.nan, True)) if needs else value


def _about_symbols(
    symbols: set[Symbol], facts: Assumptions, conditions: Iterable[Boolean]
) -> Iterator[Boolean]:
    """What the facts say of some symbols alone. With 0 < x < y < 1, that is 0 < x <= 1 of x."""
    shared: set[Symbol] = set()
    for relation in (*facts.relations, *conditions):
        if isinstance(relation, sympy.Eq) and relation.free_symbols & facts.solved.keys():
            continue  # the formula has eliminated it
        relation = facts.eliminate(relation)
        if relation is sympy.false or (relation.free_symbols <= symbols and relation.free_symbols):
            yield relation
        else:
            shared |= relation.free_symbols & symbols
    for x in sympy.ordered(shared):
        low, high = facts.bounds(x)
        yield from (bound for bound in (x >= low, x <= high) if not bound.has(sympy.oo, -sympy.oo))
        yield from (sign * x > 0 for sign in (1, -1) if facts.is_positive(sign * x))
    yield from (_is_whole(x) for x in sympy.ordered(facts.integers) if x.free_symbols <= symbols)


def _is_bound_on_data(condition: Boolean, symbols: Collection[Symbol]) -> bool:
    """Is it an inequality in sums over the arguments, such as Sum(y[i], (i, 1, n)) > 0?"""
    free = {x for x in condition.free_symbols if x.is_Symbol and not isinstance(x, Indexed)}
    return isinstance(condition, ORDERS) and condition.has(Indexed) and free <= {*symbols}


def _about_entry(entry: Indexed, facts: Assumptions) -> list[Boolean]:
    """What is assumed of every entry of some data, such as x[i] > 0."""
    needs = [_is_whole(entry)] if facts.is_declared(entry, facts.integers) else []
    for relation in facts.entrywise:
        each, *others = relation.atoms(Indexed)
        if not others and each.base == entry.base and relation.free_symbols <= each.free_symbols:
            instance = relation.xreplace({each: entry})
            if instance.free_symbols <= entry.free_symbols:
                needs.append(instance)
    return needs


def _is_whole(x: Expr) -> Boolean:
    return sympy.Eq(held.floor(x), x, evaluate=False)
