"""What a manuscript has defined, and the search for the definitions that a step uses."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from derive.errors import InputError
from derive.manuscript.claims import WrittenClaim, is_named_quantity, quantities, unbracketed
from derive.manuscript.linear import has_unknown_range
from derive.notation import from_sympy, plain, to_sympy, tree
from derive.notation.editing import replace_names
from derive.notation.tex.shapes import all_names, free_names, map_operands, variable_of
from derive.notation.tree import Node
from derive.proof.algebra.linear import linear

MAX_TRIALS = 40
MAX_USED = 6
MAX_KEPT = 3  # definitions of one quantity that are kept
MAX_SIZE = 600  # symbols and numbers in a step once its definitions are put in

_DENSITIES = ("p", "q", "P", "pi", "event")  # p(x) and p(y) are different functions


class Definition(NamedTuple):
    """A quantity and what may be written for it. `places` stand for any argument or index."""

    quantity: Node
    value: Node
    line: int  # 0 for a mean, which needs no definition
    places: tuple[Node, ...] = ()
    local: bool = False  # a constraint or a special value, which may hold only where it is stated

    def value_at(self, node: Node) -> Node | None:
        """What to write for the node, if it is the quantity."""
        if type(node) is not type(self.quantity):
            return None
        if node == self.quantity:
            return self.value
        if isinstance(node, tree.Add | tree.Mul):
            return _within(node, tree.children(self.quantity), self.value)
        if not self.places or _key(node) != _key(self.quantity):
            return None
        pairs = list(zip(_arguments(self.quantity), _arguments(node)))
        if any(mine != its for mine, its in pairs if mine not in self.places):
            return None
        changes = {plain(mine): its for mine, its in pairs if mine != its}
        data = (x.base.text for x in tree.walk(self.value) if isinstance(x, tree.Index))
        if any(name in changes and not isinstance(changes[name], tree.Name) for name in data):
            return None
        return replace_names(self.value, changes)

    def put_in(self, node: Node) -> Node:
        """The tree with the value written for every mention of the quantity."""
        needed = tree.children(self.quantity)[0] if self.places else self.quantity
        if not all_names(needed) <= all_names(node):
            return node
        if (value := self.value_at(node)) is not None:
            return value
        if isinstance(node, tree.Call) and variable_of(node) == self.quantity:
            return node
        return map_operands(node, self.put_in)

    def __str__(self) -> str:
        name = plain(self.quantity)
        return (
            f"{name} from line {self.line}"
            if self.line
            else f"{name} the mean of {name.rpartition('bar')[0]}"
        )


def _within(node: tree.Add | tree.Mul, run: list[Node], value: Node) -> Node | None:
    """A longer sum or product, with a value in place of these neighbouring terms or factors."""
    parts = tree.children(node)
    for k in range(len(parts) - len(run) + 1):
        if parts[k : k + len(run)] == run:
            return type(node)((*parts[:k], value, *parts[k + len(run) :]))
    return None


class Rewriting(NamedTuple):
    """A rule that needs no definition, such as Bayes'. It is tried and cited as one is."""

    name: str
    put_in: Callable[[Node], Node]
    line: int = 0  # of what the text states, if the rule rests on that
    is_last: bool = True  # nothing more can be put into what it gives
    is_firm: bool = True  # a step may be doubted on its account

    def __str__(self) -> str:
        return f"{self.name} from line {self.line}" if self.line else self.name


Premise = Definition | Rewriting


class Expansion(NamedTuple):
    """A step with some definitions put in."""

    claim: WrittenClaim
    used: tuple[Premise, ...] = ()

    def applied_to(self, side: Node) -> Node:
        """Another side, with the same definitions put in."""
        for definition in self.used:
            side = definition.put_in(side)
        return side


class Glossary:
    """The latest definitions of each quantity."""

    def __init__(self) -> None:
        self.entries: dict[object, list[Definition]] = defaultdict(list)

    def __copy__(self) -> "Glossary":
        other = Glossary()
        other.entries.update((key, list(found)) for key, found in self.entries.items())
        return other

    def learn(
        self, quantity: Node, value: Node, line: int, local: bool = False
    ) -> list[Definition]:
        """Take in `quantity = value`, if it has the form of a definition."""
        if not _is_definable(quantity, value) or quantity in tree.walk(value):
            return []
        places = _places(quantity, value)
        value = _as_data(value, places) if isinstance(quantity, tree.Index) else value
        found = [Definition(quantity, value, line, places, local)]
        if isinstance(quantity, tree.Apply) and len(places) == len(quantity.arguments) == 1:
            stem, mark, subscript = quantity.function.text.partition("_")
            slope = replace(quantity, function=tree.Name(f"{stem}prime{mark}{subscript}"))
            found.append(
                Definition(slope, tree.Call("Derivative", (value, places[0])), line, places)
            )
        for definition in found:
            self.add(definition)
        return found

    def learn_constraint(self, claim: WrittenClaim, line: int) -> None:
        """Take in an equation such as `2a + 4b = 1`, solved for each symbol linear in it."""
        try:
            difference = to_sympy(claim.left) - to_sympy(claim.right)
        except (InputError, TypeError):
            return
        for symbol in sorted(difference.free_symbols, key=str):
            if symbol.is_Symbol and (found := linear(difference, symbol)) and found[0].is_Rational:
                value = unbracketed(from_sympy(found[1]))
                self.learn(tree.Name(symbol.name), value, line, local=True)

    def add(self, definition: Definition) -> None:
        """Make it the latest definition of its quantity."""
        older = self.entries[_key(definition.quantity)]
        older[:] = [definition, *(d for d in older if d[:2] != definition[:2])]
        rivals = [d for d in older if d.quantity == definition.quantity]
        older[:] = [d for d in older if d not in rivals[MAX_KEPT:]][: 10 * MAX_KEPT]

    def supersede(self, quantity: Node) -> None:
        """Doubt no step by a quantity that is defined anew, in a formula that could not be read."""
        older = self.entries.get(_key(quantity), [])
        older[:] = [x._replace(local=True) if x.quantity == quantity else x for x in older]

    def is_current(self, definition: Premise) -> bool:
        """Is it the last word on its quantity, and so firm enough to doubt a step by?"""
        if isinstance(definition, Rewriting):
            return definition.is_firm
        rivals = self.entries.get(_key(definition.quantity), ())
        later = (d.quantity == definition.quantity and d.line > definition.line for d in rivals)
        return not (definition.local or definition.line and any(later))

    def concerning(self, claim: WrittenClaim) -> list[Definition]:
        """The definitions of the quantities in a claim, the latest first."""
        found = [
            definition
            for part in claim.parts()
            if is_named_quantity(part) or variable_of(part)
            for definition in self.entries.get(_key(part), ())
            if definition.value_at(part) is not None
        ]
        return list(dict.fromkeys(found))


def _is_definable(quantity: Node, value: Node) -> bool:
    """Besides named quantities, a sum of data may be given a name or a number."""
    if isinstance(quantity, tree.Call) and quantity.function == "Sum":
        of_data = any(isinstance(part, tree.Index | tree.Apply) for part in tree.walk(quantity))
        return of_data and (is_named_quantity(value) or not quantities(value))
    return is_named_quantity(quantity) and not isinstance(quantity, tree.Constant)


def _key(node: Node) -> object:
    if isinstance(node, tree.Apply | tree.Index):
        return type(node), [*tree.children(node)][0], len(_arguments(node))
    return node


def _arguments(node: Node) -> list[Node]:
    return list(tree.children(node))[1:]


def _places(quantity: Node, value: Node) -> tuple[Node, ...]:
    names = [x for x in _arguments(quantity) if isinstance(x, tree.Name)]
    if isinstance(quantity, tree.Index):
        return tuple(name for name in names if name.text in "ijklt")
    if isinstance(quantity, tree.Apply) and quantity.function.text not in _DENSITIES:
        return tuple(name for name in names if name.text in free_names(value))
    return ()


def _as_data(value: Node, indices: tuple[Node, ...]) -> Node:
    """In `y_i = mu_i + e_i`, the right side varies with i even if nothing sums mu or e."""
    elements: dict[str, Node] = {}
    for name in free_names(value):
        stem, _, subscript = name.partition("_")
        marks = subscript.replace("_", "")
        parts = tuple(tree.Number(c) if c.isdigit() else tree.Name(c) for c in marks)
        if set(marks) <= set("ijklt0123456789") and not set(parts).isdisjoint(indices):
            elements[name] = tree.Index(tree.Name(stem), parts)
    return replace_names(value, elements)


def spans_of_data(claim: WrittenClaim) -> dict[str, tuple[Node, ...]]:
    """The limits of each set of data that the step sums or multiplies over just one range."""
    spans: dict[str, set[tuple[Node, ...]]] = defaultdict(set)
    for part in claim.parts():
        match part:
            case tree.Call("Sum" | "Product", (body, tree.Items((index, *limits)))):
                for x in tree.walk(body):
                    if isinstance(x, tree.Index) and x.indices == (index,):
                        spans[x.base.text].add(tuple(limits))
    return {data: ends for data, (ends, *others) in spans.items() if not others}


def samples(claim: WrittenClaim) -> dict[str, tuple[Node, ...]]:
    """The same, for data that it takes whole: from 1 to a symbol."""
    spans = spans_of_data(claim).items()
    first = tree.Number("1")
    return {x: ends for x, ends in spans if ends[0] == first and isinstance(ends[1], tree.Name)}


def means(claim: WrittenClaim) -> list[Definition]:
    """xbar as the mean of x, where the step sums x over one range."""
    found = []
    for data, ends in spans_of_data(claim).items():
        index = tree.Name("i'")
        span = tree.Items((index, *ends))
        total = tree.Call("Sum", (tree.Index(tree.Name(data), (index,)), span))
        spellings = {f"{data}bar", f"{data}bar_{plain(ends[-1])}"} & claim.names
        if not spellings:
            continue
        if has_unknown_range(total):
            count: Node = tree.Call("Sum", (tree.Number("1"), span))
        elif ends[0] == tree.Number("1") and free_names(ends[1]) <= claim.names:
            count = ends[1]
        else:
            continue
        found += [Definition(tree.Name(x), tree.Div(total, count), 0) for x in sorted(spellings)]
    return found


def with_means(expansion: Expansion) -> Expansion:
    """The same, with every mean written out."""
    claim, used = expansion
    found = tuple(means(claim))
    return Expansion(claim.map(Expansion(claim, found).applied_to), used + found)


def expansions(
    claim: WrittenClaim, available: Callable[[WrittenClaim], Sequence[Premise]]
) -> Iterator[Expansion]:
    """The claim with more and more definitions put in, those that even out its sides first."""
    queue = [((0, 0, 0), Expansion(claim))]
    met = {claim}
    for _ in range(MAX_TRIALS):
        if not queue:
            return
        _, expansion = heapq.heappop(queue)
        yield expansion
        current, used = expansion
        for definition in available(current) if len(used) < MAX_USED else ():
            if definition in used or any(isinstance(x, Rewriting) and x.is_last for x in used):
                continue
            changed = current.map(definition.put_in)
            # A special value, such as t = 0, is put in only to remove a symbol from one side.
            one_sided = changed.left == current.left or changed.right == current.right
            is_special = isinstance(definition, Definition) and not quantities(definition.value)
            if changed in met or (is_special and not one_sided):
                continue
            met.add(changed)
            if changed.size <= MAX_SIZE:
                uneven = 0 if isinstance(definition, Rewriting) else imbalance(changed)
                rank = (uneven + len(used), len(used), len(met))
                heapq.heappush(queue, (rank, Expansion(changed, (*used, definition))))


def imbalance(claim: WrittenClaim) -> int:
    """How many quantities stand on one side only."""
    return len(quantities(claim.left).keys() ^ quantities(claim.right).keys())
