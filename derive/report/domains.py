"""What the assumptions allow of a formula's numbers and data, in the numeric layer's terms."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import permutations

import sympy
from sympy import Basic, Expr, Indexed, Symbol

from derive.errors import InputError
from derive.model.chain import counted_from_zero
from derive.proof import Assumptions
from derive.proof.reading import with_integer_limits
from numeric.compiler.symbolic.lower import Unsupported
from numeric.export import Data, Domain, Range
from numeric.export.domain import for_all
from numeric.held import hold, release

Limits = tuple[tuple[Symbol, Expr, Expr], ...]


def as_arrays(expr: Basic, facts: Assumptions) -> Basic:
    """A formula with its data indexed from 0, as `result.quantity` has them."""
    facts = with_integer_limits(facts, hold(expr))
    return release(counted_from_zero(hold(expr), facts))


def domain_of(
    expr: Basic, facts: Assumptions, conditions: Iterable[Basic] = (), also: Iterable[Symbol] = ()
) -> Domain:
    """The arguments of a formula whose data count from 0, and of the symbols in `also`."""
    facts = with_integer_limits(facts, hold(expr))
    uses = [*_entries(expr, ())]
    data = _data(uses, facts)
    counts = {s for x in data.values() for length in x.shape for s in length.free_symbols}
    free = {s for s in {*expr.free_symbols, *also} if s.is_Symbol and s.name not in data}
    symbols = sorted(free | counts, key=str)
    places = {s for entry, _ in uses for i in entry.indices for s in i.free_symbols} & free
    ranges = {symbol.name: _range(symbol, facts) for symbol in symbols}
    for symbol in counts | places:
        r = ranges[symbol.name]
        ranges[symbol.name] = replace(
            r, is_integer=True, low=max(r.low, 0) if symbol in counts else r.low
        )
    relations = [*_relations(symbols, ranges, facts, conditions), *_in_rows(data, symbols, facts)]
    relations += _inside_data(uses, data)
    return Domain(ranges, tuple(dict.fromkeys(map(release, relations))), data)


def _relations(
    symbols: Sequence[Symbol],
    ranges: dict[str, Range],
    facts: Assumptions,
    conditions: Iterable[Basic],
) -> Iterator[Basic]:
    """What the facts say of some symbols together."""
    tied = []
    for relation in (*facts.relations, *conditions):
        if not relation.free_symbols <= {*symbols} and isinstance(relation, sympy.Rel):
            relation = relation.func(*map(facts.eliminate, relation.args), evaluate=False)
        used = relation.free_symbols
        if used and used <= {*symbols} and not _is_in_ranges(relation, relation in facts.relations):
            tied.append(used)
            yield relation
    # k <= m <= N ties k to N, although m is no argument.
    for a, b in permutations(symbols, 2) if len(symbols) <= 6 else ():
        may_cross = ranges[a.name].high > ranges[b.name].low
        if {a, b} not in tied and may_cross and facts.is_nonnegative(b - a):
            yield a < b if facts.is_positive(b - a) else a <= b


def _is_in_ranges(relation: Basic, is_assumed: bool) -> bool:
    """Whether a relation bounds one symbol linearly, or is a constraint that has been used up."""
    if not isinstance(relation, sympy.Rel):
        return False
    gap = sympy.expand_mul(relation.lhs - relation.rhs)
    if relation.rel_op in ("==", "!=") or len(gap.free_symbols) != 1 or not is_assumed:
        return not gap.free_symbols
    return bool(
        gap.diff(*gap.free_symbols).is_Rational and gap.subs(*gap.free_symbols, 0).is_Rational
    )


def _range(x: Expr, facts: Assumptions) -> Range:
    if facts.is_declared(x, facts.complexes):
        raise InputError(f"{x} is complex, but exported code takes real numbers only.")
    ends = facts.bounds(x)
    low, high = (Fraction(end.p, end.q) if end.is_Rational else float(end) for end in ends)
    is_open = (math.isfinite(end) and facts.is_nonzero(x - end) for end in ends)
    return Range(low, high, facts.is_integer(x), *is_open)


def _entries(expr: Basic, limits: Limits) -> Iterator[tuple[Indexed, Limits]]:
    """Each use of some data, with the ranges of the sums around it, the innermost first."""
    if isinstance(expr, Indexed):
        yield expr, limits
    if isinstance(expr, sympy.Sum | sympy.Product):
        limits = (*map(tuple, expr.limits), *limits)
    for part in expr.indices if isinstance(expr, Indexed) else expr.args:
        yield from _entries(part, limits)


def _extent(index: Expr, limits: Limits) -> Expr | None:
    """The length that an index needs, if sums or constants decide it."""
    is_decided = index.is_Integer or index.has(*(variable for variable, *_ in limits))
    if index.has(Indexed) or not is_decided:
        return None
    for variable, first, last in limits:
        index = index.xreplace({variable: first if index.diff(variable).is_negative else last})
    if not index.is_polynomial() or index.has(sympy.oo):
        raise Unsupported("the length of its data is not finite")
    return sympy.expand(index + 1)


def _data(uses: list[tuple[Indexed, Limits]], facts: Assumptions) -> dict[str, Data]:
    extents: dict[str, list[set[Expr | None]]] = {}
    for entry, limits in uses:
        axes = extents.setdefault(entry.base.name, [set() for _ in entry.indices])
        if len(axes) != entry.rank:
            raise InputError(
                f"{entry.base} is used with {len(axes)} and with {entry.rank} indices."
            )
        for axis, index in zip(axes, entry.indices):
            axis.add(_extent(index, limits))
    data, assumed = {}, sympy.ordered(sympy.Tuple(*facts.relations).atoms(Indexed))
    by_level = {x.base.name: x for x in assumed if isinstance(x.indices[0], Indexed)}  # a[g[i]]
    for name, axes in sorted(extents.items()):
        shape = tuple(
            _longest(found, f"{name}_{('length', 'columns')[bool(i)]}")
            for i, found in enumerate(axes)
        )
        any_entry = sympy.IndexedBase(name)[sympy.symbols(f"index1:{len(axes) + 1}")]
        data[name] = Data(_range(by_level.get(name, any_entry), facts), shape)
    for entry, _ in uses:
        for index, length in zip(entry.indices, data[entry.base.name].shape):
            offset, codes = index.as_coeff_Add()
            if isinstance(codes, Indexed) and length.is_Symbol:
                data[entry.base.name] = replace(data[entry.base.name], codes=codes.base.name)
                levels = Range(-int(offset), is_integer=True)
                data[codes.base.name] = replace(
                    data[codes.base.name], range=levels, levels=length.name
                )
    return data


def _longest(extents: set[Expr | None], otherwise: str) -> Expr:
    """The length of an axis. One that nothing decides gets a symbol of its own."""
    known = [
        *sympy.ordered(
            x for x in extents if x is not None and (x.free_symbols or None not in extents)
        )
    ]
    varying = [x for x in known if x.free_symbols] or known
    longest = [x for x in varying if all((x - y).is_nonnegative for y in varying)]
    if varying and not longest:
        raise Unsupported(f"its data have the lengths {' and '.join(map(str, varying))} at once")
    return longest[0] if longest else Symbol(otherwise)


def _inside_data(uses: list[tuple[Indexed, Limits]], data: dict[str, Data]) -> Iterator[Basic]:
    """That each index which no sum decides picks an entry."""
    for entry, limits in uses:
        for index, length in zip(entry.indices, data[entry.base.name].shape):
            if index.is_Integer and length.free_symbols:
                yield index < length
            elif _extent(index, limits) is None:
                used = [limit for limit in limits if index.has(limit[0])]
                yield from (for_all(release(x), used) for x in (index >= 0, index <= length - 1))


def _in_rows(
    data: dict[str, Data], symbols: Sequence[Symbol], facts: Assumptions
) -> Iterator[Basic]:
    """What is assumed of each row beyond a range, such as y[i] <= m[i]."""
    for relation in facts.entrywise:
        entries = [*sympy.ordered(relation.atoms(Indexed))]
        if all(x.base.name in data and x.indices == entries[0].indices for x in entries):
            plain = relation.xreplace({x: Symbol(x.base.name) for x in entries})
            shape = data[entries[0].base.name].shape
            others = plain.free_symbols - {*symbols}
            if not _is_in_ranges(plain, True) and len(others) <= len(entries):
                yield for_all(
                    release(relation), [(i, 0, n - 1) for i, n in zip(entries[0].indices, shape)]
                )
