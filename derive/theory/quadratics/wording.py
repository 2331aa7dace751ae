"""An answer in words and formulas."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby

from derive.model.exhibits import Prose
from derive.notation import tree
from derive.notation.editing import fresh_name
from derive.notation.layout import times
from derive.notation.tree import Node
from derive.theory.quadratics.families import Curve, Family, Orbit, Points, Recurrence
from numeric.solvers.quadratics.integers import abridged, printable

Digits = Callable[[int], str]  # how a number is spelled: `in_full` or `abridged`


def in_full(n: int) -> str:
    """Every digit of a number."""
    return str(printable(n))


def polynomial(terms: Iterable[tuple[int, Sequence[Node]]], digits: Digits = in_full) -> Node:
    """A sum of coefficients times factors, in the order given and without its zero terms."""
    written: list[Node] = []
    for coefficient, factors in terms:
        if coefficient:
            text = digits(abs(coefficient))
            number = tree.Number(text) if text.isdigit() else tree.Group(tree.Text(text))
            term = times([number, *factors][text == "1" :])
            written.append(term if coefficient > 0 else tree.Neg(term))
    return tree.Add(tuple(written)) if len(written) > 1 else (written or [tree.Number("0")])[0]


def integer(n: int, digits: Digits = in_full) -> Node:
    """A whole number."""
    return polynomial([(n, ())], digits)


def squared(base: Node) -> Node:
    """The square of a formula."""
    return tree.Pow(base, tree.Number("2"))


def linear(coefficients: Sequence[int], x: Node, y: Node, digits: Digits = in_full) -> Node:
    """ax + by + c."""
    return polynomial(zip(coefficients, ([x], [y], [])), digits)


def quadratic(coefficients: Sequence[int], x: Node, y: Node) -> Node:
    """ax² + bxy + cy² + dx + ey + f."""
    return polynomial(zip(coefficients, ([squared(x)], [x, y], [squared(y)], [x], [y], [])))


def equal(left: Node, right: Node) -> Node:
    """An equation."""
    return tree.Relation((left, right), ("=",))


def coordinates(curve: Curve, t: Node, digits: Digits = in_full) -> tuple[Node, ...]:
    """A curve's x and y, in falling powers of its parameter."""
    powers: list[list[Node]] = [[squared(t)], [t], []]
    return tuple(polynomial(zip(p[::-1], powers), digits) for p in (curve.x, curve.y))


def image(step: Recurrence, x: Node, y: Node, digits: Digits = in_full) -> tuple[Node, ...]:
    """What a recurrence makes of x and y."""
    return linear(step[:3], x, y, digits), linear(step[3:], x, y, digits)


def parameter(variables: Sequence[str]) -> Node:
    """The letter that runs along a curve."""
    return tree.Name(fresh_name(variables, "t"))


def counted(n: int, noun: str) -> str:
    """`1 solution`, `2 solutions`."""
    return f"1 {noun}" if n == 1 else f"{n:,} {noun}{'es' if noun.endswith('s') else 's'}"


def sentences(families: list[Family], variables: Sequence[str], brief: bool) -> Iterator[Prose]:
    """One sentence for each part of an answer. A `brief` one abridges long numbers."""
    digits: Digits = abridged if brief else in_full
    x, y = map(tree.Name, variables)
    unknowns = tree.Items((x, y))

    def listed(pairs: Iterable[tuple[int, int]]) -> Prose:
        items = (tree.Items((integer(a, digits), integer(b, digits))) for a, b in pairs)
        return tuple(part for item in items for part in (", ", item))[1:]

    for family in families:
        if isinstance(family, Points):
            lead = f"{counted(len(family.pairs), 'pair')} "
            yield (lead, unknowns, ": ", *listed(family.pairs), ".")
        elif isinstance(family, Curve):
            t = parameter(variables)
            pair = equal(unknowns, tree.Items(coordinates(family, t, digits)))
            yield (pair, " for every integer ", _range(family, t, digits), ".")
    orbits = sorted((f for f in families if isinstance(f, Orbit)), key=lambda orbit: orbit.step)
    for (step, both_ways), group in groupby(orbits, lambda orbit: (orbit.step, orbit.both_ways)):
        yield (
            "Start from ",
            *listed(orbit.seed for orbit in group),
            " and replace ",
            unknowns,
            " with ",
            tree.Items(image(step, x, y, digits)),
            ", or undo that step, any number of times." if both_ways else " any number of times.",
        )


def _range(curve: Curve, t: Node, digits: Digits) -> Node:
    first, last = (
        [] if end is None else [integer(end, digits)] for end in (curve.first, curve.last)
    )
    if first and not last:
        return tree.Relation((t, *first), (">=",))
    return tree.Relation((*first, t, *last), ("<=",) * len(first + last)) if last else t
