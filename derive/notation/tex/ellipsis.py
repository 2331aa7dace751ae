r"""Sums and products written with dots: `1 + 3 + \cdots + (2n - 1)`."""

from collections.abc import Iterator
from itertools import pairwise

from sympy import expand

from derive.errors import InputError
from derive.notation import tree
from derive.notation.meaning import to_sympy
from derive.notation.tex.cursor import Cursor
from derive.notation.tex.shapes import free_names, product, replaced, total
from derive.notation.tree import Node

DOTS = tree.Text("...")


def filled(cursor: Cursor, parts: list[Node], function: str) -> Node | None:
    """The Sum or Product that the parts abbreviate, if there are dots among them.

    The last part is the general one. Counting from 0, 1 or 2 must give the parts before the dots,
    and one alone will not do, since `1 + ... + n^2` may run over the squares or over every number.
    """
    if len(parts) == 1 or not (DOTS in parts or tree.Neg(DOTS) in parts):
        return None
    gap = parts.index(DOTS if DOTS in parts else tree.Neg(DOTS))
    first, last = [_elements(part, parts) for part in parts[:gap]], parts[gap + 1 :]
    for count in range(min(len(last), 2), 0, -1):
        general = _elements(last[count - 1], parts)
        for name in sorted(free_names(general)):
            if found := _run(first, last[:count], general, tree.Name(name), function):
                cursor.attempt.seen.data |= {
                    part.base.text for part in tree.walk(general) if isinstance(part, tree.Index)
                }
                join = total if function == "Sum" else product
                return join([*found, *last[count:]])
    if len(first) > 1 and len(last) == 1 and (run := _progression(first, last[0], function)):
        return run
    raise cursor.refuse("it is not clear what the dots stand for")


def _progression(first: list[Node], last: Node, function: str) -> Node | None:
    """Parts that differ in one place, which goes up or down by 1: `n (n-1) ... (n-k+1)`."""
    parts = [*first, last]
    taken = set().union(*map(free_names, parts))
    index = tree.Name(next(k for k in ("k", "j", "i", "k_0") if k not in taken))
    for term, values in _patterns(parts, index):
        for step, ends in ((1, (values[0], values[-1])), (-1, (values[-1], values[0]))):
            if all(_same(b, a, step) for a, b in pairwise(values[:-1])):
                return tree.Call(function, (term, tree.Items((index, *ends))))
    return None


def _patterns(parts: list[Node], index: Node) -> Iterator[tuple[Node, list[Node]]]:
    """Each general term that gives the parts, with the values that its index takes."""
    parts = [part.inner if isinstance(part, tree.Group) else part for part in parts]
    yield index, parts
    if len({(type(part), len(tree.children(part))) for part in parts}) > 1:
        return
    differing = [list(x) for x in zip(*map(tree.children, parts)) if len(set(x)) > 1]
    if len(differing) == 1 and isinstance(parts[0], tree.Div | tree.Pow | tree.Mul):
        for inner, values in _patterns(differing[0], index):
            yield _exchanged(parts[0], differing[0][0], inner), values


def _exchanged(parent: Node, old: Node, new: Node) -> Node:
    return tree.map_children(parent, lambda child: new if child is old else child)


def _run(
    first: list[Node], last: list[Node], general: Node, end: tree.Name, function: str
) -> list[Node] | None:
    index = tree.Name(next(k for k in ("k", "j", "i", "k_0") if k not in free_names(general)))
    term = replaced(general, {end: index})

    def at(place: Node) -> Node:
        return replaced(term, {index: place})

    before_end = tree.Add((end, tree.Neg(tree.Number("1"))))
    if len(last) == 2 and not _same(_elements(last[0], last), at(before_end)):
        return None
    counts_places = any(isinstance(part, tree.Index) for part in tree.walk(general))
    for skipped in range(len(first)):
        shown = first[skipped:]
        if len(shown) < 2 and not (counts_places or len(last) == 2 or general == end):
            break
        for start in range(3):
            if all(_same(part, at(tree.Number(str(k)))) for k, part in enumerate(shown, start)):
                span = tree.Items((index, tree.Number(str(start)), end))
                return [*first[:skipped], tree.Call(function, (term, span))]
    return None


def _elements(node: Node, parts: list[Node]) -> Node:
    """Beside dots, x_1 and x_n are elements of the same data."""
    stems = [
        {x.text for x in tree.walk(part) if isinstance(x, tree.Name) and "_" in x.text}
        for part in parts
    ]
    names = set().union(*stems)
    changes: dict[Node, Node] = {}
    for name in names:
        stem, _, place = name.partition("_")
        if len(place) == 1 and sum(other.startswith(f"{stem}_") for other in names) > 1:
            subscript = tree.Number(place) if place.isdigit() else tree.Name(place)
            changes[tree.Name(name)] = tree.Index(tree.Name(stem), (subscript,))
    return replaced(node, changes)


def _same(one: Node, other: Node, difference: int = 0) -> bool:
    parts = (*tree.walk(one), *tree.walk(other))
    if any(isinstance(x, tree.Operator | tree.Text) for x in parts):
        return one == other and not difference
    try:
        return expand(to_sympy(one) - to_sympy(other), multinomial=False) == difference
    except (InputError, TypeError):
        return False
