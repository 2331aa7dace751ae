"""Which sums of some formulas run along the data, and in which passes."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import Any

from numeric.graph import (
    LOOPS,
    Node,
    add,
    as_node,
    base_and_power,
    element_parts,
    factors,
    is_integer,
    mul,
    node,
    rewrite,
    substitute,
    terms,
    walk,
)

MAX_UNROLLED = 128
ROW = node("input", value="(row)")
Values = Mapping[Node, Any]  # a float for each input, and an array for the address of data
Limits = tuple[int, int]
ShortRanges = frozenset[tuple[tuple[Node, ...], Limits]]


class Irregular(Exception):
    """A limit or an index is not a whole number within the data."""


def whole(x: Node, values: Values) -> int:
    """The value of a limit or index that needs only integer arithmetic."""
    if is_integer(x):
        return x.value.p
    if x.op in ("add", "mul"):
        result, *rest = (whole(y, values) for y in x.args)
        for n in rest:
            result = result + n if x.op == "add" else result * n
        return result
    value = datum(x, values) if x.op == "element" else values.get(x)
    if value is None or value % 1 != 0:
        raise Irregular
    return int(value)


def datum(x: Node, values: Values) -> float:
    """The value of an element whose indices are known."""
    address, _, indices = element_parts(x)
    return entry(values[address], tuple(whole(index, values) for index in indices))


def entry(data: Any, place: tuple[int, ...]) -> float:
    """An entry of an array, as a double."""
    try:
        value = data.item(place)
    except (IndexError, OverflowError):
        raise Irregular from None
    if min(place) < 0 or (float(value) != value and value == value):
        raise Irregular
    return float(value)


class Nesting:
    """The loops over data in some formulas, and which of them lie within which."""

    def __init__(self, roots: Sequence[Node]) -> None:
        below: dict[Node, frozenset[Node]] = {}
        for x in walk(roots):
            own = {x} if x.op in ("sum", "product", "element") else set()
            below[x] = frozenset(own).union(*(below[arg] for arg in x.args))
        self.loops = [
            x for x in below if x.op in LOOPS and any(y.op == "element" for y in below[x])
        ]
        self._last: tuple[Any, Any] = None, None
        self.pairs = {
            (x.args[1:3], y.args[1:3])
            for x in self.loops
            for y in below[x]
            if y.op in LOOPS and x.args[3] in y.free
        }
        limits = walk(end for pair in self.pairs for ends in pair for end in ends)
        self._inputs = [x for x in limits if x.op == "input"]
        self._limits_read_data = any(x.op == "element" for x in limits)

    def short_ranges(self, values: Values) -> ShortRanges:
        """The ranges to write out: of two nested loops, the shorter, as over a row of a matrix."""
        key, last = [values[x] for x in self._inputs], self._last
        if self._limits_read_data or key != last[0]:
            self._last = last = key, self._short_ranges(values)
        return last[1]

    def _short_ranges(self, values: Values) -> ShortRanges:
        found = set()
        for pair in self.pairs:
            known = [(ends, limits) for ends in pair[::-1] if (limits := _limits(ends, values))]
            if len(known) == 2:
                ends, (first, last) = min(known, key=lambda item: item[1][1] - item[1][0])
                if 0 <= last - first < MAX_UNROLLED:
                    found.add((ends, (first, last)))
        return frozenset(found)


def _limits(ends: Sequence[Node], values: Values) -> Limits | None:
    try:
        return whole(ends[0], values), whole(ends[1], values)
    except Irregular:
        return None


@dataclass
class Sweep:
    """Sums over one range."""

    first: Node
    last: Node
    terms: dict[int, Node] = field(default_factory=dict)  # by the number of the sum

    @cached_property
    def products(self) -> dict[int, tuple[Node, list[Node]]]:
        """Each term as a weight and at most two columns, so that a Hessian's entries share one.

        A column that very many terms have, such as the outcome, is best left in their weight.
        """
        columns = {n: _common_columns(term) for n, term in self.terms.items()}
        uses = Counter(x for found in columns.values() for x in found)
        products = {}
        for n, found in columns.items():
            chosen = sorted(found.elements(), key=lambda x: (uses[x], x.order))[:2]
            products[n] = reduce(_divided, chosen, self.terms[n]), chosen
        return products


class Plan:
    """`roots` are the formulas, with `total(n)` in place of sum number n.

    A sum within the term of another, such as a mean, is in an earlier one of the `sweeps`.
    """

    def __init__(self, roots: Sequence[Node], short: Mapping[tuple[Node, ...], Limits]) -> None:
        self._short = short
        self._sweeps: dict[tuple[int, Node, Node], Sweep] = {}
        self._stages: list[int] = []
        self._needs: list[frozenset[int]] = []
        self._numbers: dict[tuple[Node, ...], int] = {}
        self.heads: dict[Node, int] = {}
        roots = rewrite(roots, self._unrolled)
        self._ranges = {x.args[1:3] for x in walk(roots) if _runs_along_data(x)}
        self.roots = rewrite(roots, self._replaced)
        self.sweeps = [self._sweeps[key] for key in sorted(self._sweeps, key=lambda key: key[0])]

    def needs(self, x: Node) -> frozenset[int]:
        """The numbers of all the sums that a node depends on."""
        return frozenset().union(*(self._needs[self.heads[y]] for y in x.free if y in self.heads))

    def _unrolled(self, x: Node) -> Node | None:
        if x.op not in LOOPS or x.args[1:3] not in self._short:
            return None
        term, first, last, index = x.args
        start, stop = self._short[first, last]
        if sum(y.op == "element" for y in walk([term])) > MAX_UNROLLED:
            return None  # so that nested short loops do not multiply out
        parts = [substitute(term, index, as_node(j)) for j in range(start, stop + 1)]
        return add(*parts) if x.op == "sum" else mul(*parts)

    def _replaced(self, x: Node) -> Node | None:
        if x.op != "sum" or any(y.op == "index" for y in x.free):
            return None
        term, first, last, index = x.args
        # A term without data, such as a second derivative may be, goes along with the others.
        if (first, last) not in self._ranges and not _runs_along_data(x):
            return None
        term = substitute(term, index, ROW)
        if (term, first, last) not in self._numbers:
            self._numbers[term, first, last] = n = len(self._stages)
            needs = self.needs(term)
            self._stages.append(stage := 1 + max((self._stages[k] for k in needs), default=0))
            self._needs.append(needs | {n})
            self.heads[total_inputs(n)[0]] = n
            sweep = self._sweeps.setdefault((stage, first, last), Sweep(first, last))
            sweep.terms[n] = term
        return total(self._numbers[term, first, last])


def _runs_along_data(x: Node) -> bool:
    if x.op != "sum" or any(y.op == "index" for y in x.free):
        return False
    return any(y.op == "element" and x.args[3] in y.free for y in walk(x.args[:1]))


def total_inputs(n: int) -> list[Node]:
    """The head, tail and error bound of a sum."""
    return [node("input", value=f"({part} of sum {n})") for part in ("head", "tail", "error")]


def total(n: int) -> Node:
    """A sum, once it is known."""
    head, tail, error = total_inputs(n)
    return node("within", head + tail, error)


def is_column(x: Node) -> bool:
    """Whether an element moves by a constant stride from row to row, as X[i - 1, 3] does."""
    if x.op != "element" or ROW not in x.free:
        return False
    return all(is_fixed(j) or is_fixed(j - ROW) for j in element_parts(x)[2])


def is_fixed(x: Node) -> bool:
    """Whether `whole` can find an index before the pass."""
    if x.op == "element":
        return all(map(is_fixed, element_parts(x)[2]))
    if x.op in ("add", "mul"):
        return all(map(is_fixed, x.args))
    return is_integer(x) or (x.op == "input" and x is not ROW)


def _common_columns(x: Node) -> Counter[Node]:
    if x.op == "add":
        common, *rest = map(_common_columns, x.args)
        for other in rest:
            common &= other
        return common
    if x.op == "mul":
        return sum(map(_common_columns, x.args), Counter())
    base, n = base_and_power(x)
    return Counter({base: n} if n > 0 and is_column(base) else {})


def _divided(x: Node, column: Node) -> Node:
    if x.op == "add":
        return add(*(_divided(term, column) for term in terms(x)))
    if x.op == "mul":
        chosen = next(y for y in factors(x) if column in _common_columns(y))
        return mul(_divided(chosen, column), *(y for y in factors(x) if y is not chosen))
    return column ** (base_and_power(x)[1] - 1)
