"""One member of a sample as ordinary variables, and a sample cut into independent blocks."""

from collections.abc import Iterable
from functools import cmp_to_key
from itertools import combinations, pairwise

import sympy
from sympy import Basic, Expr, Indexed, IndexedBase, Symbol, Tuple

from derive.errors import InputError
from derive.model.probability.entries import NotDerived, aggregates, counter, entries, singles
from derive.model.probability.space import Space
from derive.model.probability.variables import Finite, Variable, has_bare
from derive.notation import plain
from derive.notation.editing import fresh_name
from derive.notation.operators import All, Maximum, Minimum, OrderStatistic
from derive.proof import Assumptions, Verdict
from derive.proof.claims.binders import peel, substitute
from numeric import held

MAX_WRITTEN_OUT = 8  # entries of a range with numbers for its ends, if no general method applies
MAX_SINGLES = 40

Span = tuple[Expr, Expr]


def index_of(variable: Variable) -> Symbol | None:
    """The symbol that counts the entries: as declared, or the `i` of a law that mentions p[i]."""
    if not isinstance(variable, Finite) and variable.index:
        return variable.index
    data = Tuple(*variable.mentions).atoms(Indexed)
    indices = {i for entry in data for x in entry.indices for i in x.free_symbols}
    if len(indices) > 1:
        raise unclear_index(indices)
    return indices.pop() if indices else None


def unclear_index(symbols: Iterable[Symbol]) -> InputError:
    return InputError(
        f"Cannot tell whether {min(symbols, key=str)} counts the copies or is a parameter. "
        'Declare the family with its index, as in "Y[i] ~ Bernoulli(p[i])", '
        "and use that letter for nothing else."
    )


def families_in(expr: Basic, space: Space) -> list[Variable]:
    """The variables whose entries occur, and those whose entries their laws mention."""
    needed, found = {entry.base.label for entry in entries(expr, space.random)}, []
    for variable in reversed(space.variables):
        if needed.intersection(variable.symbols):
            found.append(variable)
            needed |= {x.base.label for x in entries(Tuple(*variable.mentions), space.random)}
    for variable in found:
        if parents := [x for x in needed if has_bare(variable.formulas, x)]:
            raise NotDerived(
                f"The law of {variable.symbols[0]} mentions {min(map(str, parents))}, and both are "
                "indexed here. Declare both as families, with an index in the law."
            )
    return found[::-1]


def member(
    families: list[Variable], at: Expr, space: Space, taken: set[str], facts: Assumptions
) -> dict[Expr, Symbol]:
    """Adds to `space` a variable for each family's entry number `at`, and says which is which."""
    names: dict[Expr, Symbol] = {}
    for variable in families:
        for x in variable.symbols:
            names[IndexedBase(x)[at]] = Symbol(fresh_name(taken, f"{x}_0", others=""))
            taken.add(names[IndexedBase(x)[at]].name)
        index, values = index_of(variable), {}
        if index is not None:
            values = {entry.base[index]: x for entry, x in names.items()} | {index: at}
            is_counted = not isinstance(variable, Finite) and variable.index
            if is_counted and has_bare(variable.formulas, index) and not facts.is_positive(at):
                raise NotDerived(f"The law of {variable.symbols[0]} is for {index} = 1, 2, ...")
        own = [names[IndexedBase(x)[at]].name for x in variable.symbols]
        copy = variable.copy(*own, values=values)
        space.add(copy, Verdict.combine([]))
    return names


def names_taken(expr: Basic, space: Space, facts: Assumptions) -> set[str]:
    """The names that a new variable may not have."""
    return {*space.names, *facts.names, *map(str, expr.atoms(Symbol))}


def span_of(part: Basic) -> Span:
    """The ends of the outermost range."""
    low, high = part.limits[-1][1:]
    return low, high


def separated(expr: Basic, space: Space, facts: Assumptions) -> tuple[Basic, Space]:
    """The same in variables for the single entries, and in ranges that are equal or disjoint."""
    if not entries(expr, space.random):
        return expr, space
    known = space.supported(facts, expr)
    expr = _in_blocks(_with_regular_ranges(expr, space, known), space, known)
    alone = list(sympy.ordered(set(singles(expr, space.random))))
    if not alone:
        return expr, space
    if len(alone) > MAX_SINGLES:
        raise NotDerived(f"More than {MAX_SINGLES} entries are named one by one. Use a Sum.")
    places = _places(alone, space, known)
    expr = _without(places, expr, space, known)
    names: dict[Expr, Symbol] = {}
    taken, space = names_taken(expr, space, facts), space.copy()
    for at in dict.fromkeys(x.indices[0] for x in sympy.ordered(set(singles(expr, space.random)))):
        own = [x for x in singles(expr, space.random) if x.indices[0] == at]
        names |= member(families_in(Tuple(*own), space), at, space, taken, known)
    return substitute(expr, names), space


def _is_regular(part: Basic, space: Space) -> bool:
    """Does it run through just the entries of its span? Sum(X[i + 1], (i, 1, n)) does not."""
    spans = {tuple(limit[1:]) for limit in part.limits}
    counters = {(limit[0],) for limit in part.limits}
    return len(spans) == 1 and _running_indices(part, space) <= counters


def _running_indices(part: Basic, space: Space) -> set[tuple[Expr, ...]]:
    """The indices of the entries that change along the ranges of an aggregate."""
    counters = [limit[0] for limit in part.limits]
    return {x.indices for x in entries(part.args[0], space.random) if x.has(*counters)}


def _with_regular_ranges(expr: Basic, space: Space, facts: Assumptions) -> Basic:
    """With each aggregate regular, if its span is to be compared with other entries."""
    parts = aggregates(expr, space.random)
    for part in (x for x in parts if not _is_regular(x, space)):
        others = [*singles(expr, space.random), *(x for x in parts if span_of(x) != span_of(part))]
        if not related(part, Tuple(*others), space):
            continue
        if (shifted := _shifted(part, space)) is not None:
            return _with_regular_ranges(expr.xreplace({part: shifted}), space, facts)
        if (opened := written_out(expr, span_of(part), space, facts)) in (None, expr):
            raise NotDerived(f"Cannot tell which other entries here are among {plain(part)}.")
        return _with_regular_ranges(opened, space, facts)
    return expr


def _shifted(part: Basic, space: Space) -> Basic | None:
    """Sum(X[i + 1], (i, 1, n)) as Sum(X[i], (i, 2, n + 1))."""
    indices, i = _running_indices(part, space), counter(part)
    if len(part.limits) > 1 or len(indices) > 1 or len(index := indices.pop()) > 1:
        return None
    shift, (low, high) = index[0] - i, span_of(part)
    if shift.has(i) or shift.free_symbols & space.random or Tuple(low, high).has(i):
        return None
    body = substitute(part.args[0], {i: i - shift})
    return part.func(body, Tuple(i, low + shift, high + shift), *part.args[2:])


def _places(alone: list[Indexed], space: Space, facts: Assumptions) -> list[Expr]:
    """The indices of the single entries, which must be known to differ."""
    for entry in alone:
        if entry.rank != 1 or entry.indices[0].free_symbols & space.random:
            raise NotDerived(f"{plain(entry)} needs one index, which is not random.")
        if entry.indices[0].is_number and not entry.indices[0].is_Integer:
            raise InputError(f"The index of {plain(entry)} must be an integer.")
    for x, y in combinations(alone, 2):
        a, b = x.indices[0], y.indices[0]
        if a != b and not facts.is_nonzero(a - b) and related(x, y, space):
            raise NotDerived(
                f"{plain(x)} and {plain(y)} may be the same entry. "
                f"Assume that {plain(a)} != {plain(b)}."
            )
    return list(dict.fromkeys(entry.indices[0] for entry in alone))


def related(a: Basic, b: Basic, space: Space) -> bool:
    """Do two formulas depend on a family in common?"""
    return any(v in families_in(b, space) for v in families_in(a, space))


def _without(places: list[Expr], expr: Basic, space: Space, facts: Assumptions) -> Basic:
    """With the single entries taken out of each range that holds them."""
    alone, pieces = set(singles(expr, space.random)), {}
    for low, high in dict.fromkeys(map(span_of, parts := aggregates(expr, space.random))):
        block = Tuple(*(part for part in parts if span_of(part) == (low, high)))
        inside = []
        for at in places:
            here = Tuple(*(x for x in alone if x.indices[0] == at))
            if related(here, block, space) and not facts.implies((at < low) | (at > high)):
                if not facts.implies((low <= at) & (at <= high)) or not facts.is_integer(at):
                    raise NotDerived(
                        f"{plain(here[0])} may or may not be among the entries from {plain(low)} "
                        f"to {plain(high)}. Assume one or the other."
                    )
                inside.append(at)
        if inside:
            pieces[low, high] = _pieces_around(inside, low, high, block, space, facts)
    return _split(expr, pieces, space, facts)  # at once, as a piece may equal another range


def _pieces_around(
    inside: list[Expr], low: Expr, high: Expr, block: Basic, space: Space, facts: Assumptions
) -> list[Span]:
    """Single places, and ranges for the rest. The rest of an exchangeable sample is renumbered."""
    if not all(facts.is_nonzero(a - b) for a, b in combinations(inside, 2)):
        raise NotDerived(f"Assume that the indices {', '.join(map(plain, inside))} differ.")
    if is_exchangeable(block, space) and low != (last := high - len(inside)):
        return [*((at, at) for at in inside), (low, last)]
    cuts = [low, *(x for at in _sorted(inside, facts) for x in (at, at + 1)), high + 1]
    return [(a, b - 1) for a, b in pairwise(cuts) if a != b]


def is_exchangeable(block: Basic, space: Space) -> bool:
    """Do the laws and the terms depend on the index through the entries alone?"""

    def counts(expr: Basic, index: Symbol | None) -> bool:
        flat = expr.xreplace(dict.fromkeys(entries(expr, space.random), sympy.Dummy()))
        return index is not None and index in flat.free_symbols

    parts = aggregates(block, space.random)
    return (
        all(_is_regular(part, space) for part in parts)
        and not any(counts(v.formulas, index_of(v)) for v in families_in(block, space))
        and not any(counts(part.args[0], span[0]) for part in parts for span in part.limits)
    )


def _sorted(points: Iterable[Expr], facts: Assumptions) -> list[Expr]:
    def compare(a: Expr, b: Expr) -> int:
        if facts.is_nonnegative(b - a):
            return -1
        if facts.is_nonnegative(a - b):
            return 1
        raise NotDerived(f"Assume which of {plain(a)} and {plain(b)} is the larger.")

    return sorted(dict.fromkeys(points), key=cmp_to_key(compare))


def _in_blocks(expr: Basic, space: Space, facts: Assumptions) -> Basic:
    """With ranges over the same family cut where they overlap."""
    for a, b in combinations(aggregates(expr, space.random), 2):
        (low, high), (start, end) = span_of(a), span_of(b)
        if (low, high) == (start, end) or not related(a, b, space):
            continue
        if Tuple(low, high).has(counter(b)) or Tuple(start, end).has(counter(a)):
            raise NotDerived(f"The range of {plain(a)} depends on that of {plain(b)}.")
        if facts.is_positive(start - high) or facts.is_positive(low - end):
            continue
        cuts = _sorted([low, start, high + 1, end + 1], facts)
        for first, last in ((low, high), (start, end)):
            own = cuts[cuts.index(first) : cuts.index(last + 1) + 1]
            if len(own) > 2:
                pieces = {(first, last): [(x, y - 1) for x, y in pairwise(own)]}
                return _in_blocks(_split(expr, pieces, space, facts), space, facts)
        raise NotDerived(f"Cannot tell how the ranges of {plain(a)} and {plain(b)} overlap.")
    return expr


def _split(expr: Basic, cuts: dict[Span, list[Span]], space: Space, facts: Assumptions) -> Basic:
    """Each aggregate over a span as one over each piece. A piece of one entry is that entry."""
    if not (cuts and expr.args and entries(expr, space.random)):
        return expr
    # Peeled, so that the inner ranges of a multiple sum are cut too.
    args = peel(expr) if isinstance(expr, held.Sum | held.Product) else expr.args
    body, *rest = (_split(x, cuts, space, facts) for x in args)
    expr = expr.func(body, *rest)
    if expr not in aggregates(expr, space.random) or span_of(expr) not in cuts:
        return expr
    pieces, i = cuts[span_of(expr)], counter(expr)
    combine = {held.Sum: sympy.Add, held.Product: sympy.Mul, All: sympy.And}
    combine |= {Maximum: held.Max, Minimum: held.Min}
    kind = next((kind for kind in combine if isinstance(expr, kind)), None)
    pieces = [(a, b) for a, b in pieces if b - a + 1 != 0]
    has_all = all(facts.is_nonnegative(b - a) for a, b in pieces)
    if kind is None or (kind in (Maximum, Minimum) and not has_all):
        raise NotDerived(f"{plain(expr)} cannot be taken apart beside the other entries here.")
    parts = (substitute(body, {i: a}) if a == b else kind(body, Tuple(i, a, b)) for a, b in pieces)
    return combine[kind](*parts)


def written_out(expr: Basic, span: Span, space: Space, facts: Assumptions) -> Basic | None:
    """With a short range of known length written entry by entry."""
    low, high = span
    if not ((count := high - low + 1).is_Integer and 0 <= count <= MAX_WRITTEN_OUT):
        return None
    ranked = {
        x: _of_rank(
            [substitute(x.function, {counter(x): low + k}) for k in range(count)], x.args[2]
        )
        for x in expr.atoms(OrderStatistic)
        if span_of(x) == span and x.args[2].is_Integer and 1 <= x.args[2] <= count
    }
    places = [(low + k, low + k) for k in range(count)]
    return _split(expr.xreplace(ranked), {span: places}, space, facts)


def _of_rank(values: list[Expr], rank: int) -> Expr:
    """The k-th smallest is the least of the maxima of k values."""
    return held.Min(*(held.Max(*some) for some in combinations(values, rank)))
