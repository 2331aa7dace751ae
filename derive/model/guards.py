"""A result's formula with nan wherever its assumptions or conditions fail."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import product

import sympy
from sympy import Basic, Expr, Indexed, Symbol
from sympy.logic.boolalg import Boolean

from derive.model.isolating import ORDERS
from derive.proof import Assumptions
from derive.proof.algebra.linear import linear
from derive.proof.kernel.facts.entries import instances
from numeric import held

ROUNDING = sympy.Rational(1, 10**12)  # the relative error with which floats may meet an equation
MAX_PAIRS = 50  # of bounds on one symbol that is no argument


def guarded(
    quantity: Expr,
    symbols: Collection[Symbol],
    facts: Assumptions,
    conditions: Sequence[Boolean],
    origins: Mapping[str, int],
) -> Expr:
    """The quantity where all that is assumed of its symbols and its data holds, and else nan.

    The quantity counts its data from 0. The facts and the conditions count from `origins`.
    """
    scalars = {x for x in symbols if x.name not in origins}
    needs = [*_about_symbols(scalars, facts, conditions)]
    needs += about_data(symbols, facts, conditions, origins)
    entries = quantity.atoms(Indexed)
    each = {
        x: [c for c in _about_entry(x, symbols, facts, origins) if c.atoms(Indexed) <= entries]
        for x in entries
    }
    quantity = _with_entries_checked(quantity, each)
    if quantity.is_Matrix:
        return quantity.applyfunc(lambda entry: _only_where(entry, needs))
    return _only_where(quantity, needs)


def about_data(
    symbols: Collection[Symbol],
    facts: Assumptions,
    conditions: Sequence[Boolean],
    origins: Mapping[str, int],
) -> list[Boolean]:
    """What must hold of some data as a whole, such as x[1] < x[2] or a positive sum."""
    relations = (*(r for r in facts.relations if r not in facts.entrywise), *conditions)
    finite = (facts.eliminate(r) for r in relations if r.has(Indexed) and not r.has(sympy.oo))
    return _on_arguments((r for r in finite if r.has(Indexed)), symbols, origins)


def shifted(expr: Basic, origins: Mapping[str, int]) -> Basic:
    """With each array indexed from 0: a[g[i]] is a[g[i - 1] - 1] if both count from 1."""
    return expr.xreplace(
        {
            x: x.base[tuple(shifted(i, origins) - origins[x.base.name] for i in x.indices)]
            for x in expr.atoms(Indexed)
        }
    )


def is_whole(x: Expr) -> Boolean:
    """That x is an integer."""
    nearest = held.floor(x if isinstance(x, Symbol | Indexed) else x + sympy.S.Half)
    return sympy.Eq(nearest, x, evaluate=False)


def _with_entries_checked(expr: Expr, needs: Mapping[Indexed, list[Boolean]]) -> Expr:
    """Max and Min refuse nan as an argument, so those of checked entries are written by cases."""
    checked = {x: _only_where(x, own) for x, own in needs.items() if own}
    for f in sympy.ordered(expr.atoms(held.Max, held.Min)):  # the inner ones first
        if f.has(*checked):
            order = sympy.Ge if isinstance(f, held.Max) else sympy.Le
            args = [x.xreplace(checked) for x in f.args]
            wins = [[order(x, y, evaluate=False) for y in args if y is not x] for x in args]
            cases = ((x, sympy.And(*each)) for x, each in zip(args, wins))
            checked[f] = held.Piecewise(*cases, (sympy.nan, True))
    return expr.xreplace(checked)


def _only_where(value: Expr, needs: Collection[Basic]) -> Expr:
    needs = [*map(_within_rounding, needs)]
    return held.Piecewise((value, sympy.And(*needs)), (sympy.nan, True)) if needs else value


def _within_rounding(need: Basic) -> Basic:
    """The floats 0.1, 0.2 and 0.7 are taken to add up to 1. A count must be exact."""
    if not isinstance(need, sympy.Eq) or need.lhs == held.floor(need.rhs):
        return need
    return held.Abs(need.lhs - need.rhs) <= ROUNDING * (_size(need.lhs) + _size(need.rhs))


def _size(expr: Expr) -> Expr:
    """The sum of the absolute values of its terms."""
    if isinstance(expr, held.Sum):
        return held.Sum(_size(expr.function), *expr.limits)
    return sympy.Add(*map(_size, expr.args)) if expr.is_Add else held.Abs(expr)


def _about_symbols(
    symbols: set[Symbol], facts: Assumptions, conditions: Iterable[Boolean]
) -> Iterator[Boolean]:
    """What the facts say of some symbols alone. With 0 < x < y < 1, that is 0 < x <= 1 of x."""
    others = []
    for relation in (*facts.relations, *conditions):
        is_used_up = isinstance(relation, sympy.Eq) and relation.free_symbols & facts.solved.keys()
        if is_used_up and relation in facts.relations:
            continue  # the formula has eliminated it
        relation = facts.eliminate(relation)
        if relation is sympy.false or (relation.free_symbols <= symbols and relation.free_symbols):
            yield relation
        else:
            others.append(relation)
    for x in sympy.ordered(sympy.Tuple(*others).free_symbols & symbols):
        low, high = facts.bounds(x)
        yield from (bound for bound in (x >= low, x <= high) if not bound.has(sympy.oo, -sympy.oo))
        yield from (sign * x > 0 for sign in (1, -1) if facts.is_positive(sign * x))
    yield from (r for r in _projected(others, symbols) if len(r.free_symbols) > 1)
    for x in map(facts.eliminate, sympy.ordered(facts.integers)):
        if x.free_symbols and x.free_symbols <= symbols:
            yield is_whole(x)


def _projected(relations: Iterable[Boolean], symbols: set[Symbol]) -> list[Boolean]:
    """a < c from a < b and b < c, if b is not among the symbols (Fourier–Motzkin elimination)."""
    kept = [r for r in relations if isinstance(r, ORDERS) and not r.has(Indexed)]
    for x in sympy.ordered(sympy.Tuple(*kept).free_symbols - symbols):
        ends: dict[bool, list[tuple[Expr, bool]]] = {True: [], False: []}
        for r in kept:
            if (line := linear(r.gts - r.lts, x)) and line[0].is_Rational:
                ends[bool(line[0] > 0)].append((line[1], r.rel_op in ("<", ">")))
        pairs = [*product(ends[True], ends[False])][:MAX_PAIRS]
        joined = (low < high if s or t else low <= high for (low, s), (high, t) in pairs)
        kept = [r for r in (*kept, *joined) if r.is_Relational and not r.has(x)]
    return kept


def _on_arguments(
    relations: Iterable[Boolean],
    symbols: Collection[Symbol],
    origins: Mapping[str, int],
) -> list[Boolean]:
    """Those of some relations that the arguments settle, with their data counted from 0."""
    return [
        shifted(r, origins)
        for r in relations
        if {x.base.name for x in r.atoms(Indexed)} <= origins.keys()
        and {x for x in r.free_symbols if isinstance(x, Symbol)} <= {*symbols}
    ]


def _about_entry(
    entry: Indexed, symbols: Collection[Symbol], facts: Assumptions, origins: Mapping[str, int]
) -> list[Boolean]:
    """What is assumed of every entry of some data, such as y[i] <= m[i] or a[g[i]] > 0."""
    back = {name: -origin for name, origin in origins.items()}
    written = shifted(entry, back)
    by_level = [r for r in facts.relations if r.has(written) and written.indices[0].has(Indexed)]
    assumed = map(facts.eliminate, (*instances(facts.entrywise, written), *by_level))
    needs = _on_arguments(assumed, {*symbols, *entry.free_symbols}, origins)
    return [is_whole(entry), *needs] if facts.is_declared(entry, facts.integers) else needs
