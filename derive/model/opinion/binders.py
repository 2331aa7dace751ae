"""Sums, products, integrals, derivatives, limits and substitutions, by what they mean."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

from derive.model.opinion.quadrature import integrated, roots, summed
from derive.model.opinion.state import Compiled, OutOfReach, State, Value
from derive.notation import tree
from derive.notation.tree import Node


def over_range(
    binder: str, body: Compiled, x: str, low: Compiled, high: Compiled, kinks: Sequence[Compiled]
) -> Compiled:
    """A Sum, Product or Integral. The body may jump or bend where one of the `kinks` is 0."""

    def value(state: State) -> Value:
        a, b, effort = low(state), high(state), state.effort

        def at(f: Compiled, t: Value) -> Value:
            return f(state.moved({x: t}))

        if binder == "Product":
            if not 0 <= b - a + 1 <= effort.work:
                raise OutOfReach
            effort.work -= (count := int(b - a + 1))
            return math.prod((at(body, a + k) for k in range(count)), start=effort.number(1))
        if binder == "Sum":
            return sum(summed(lambda t: [at(body, t)], a, b, effort), effort.number(0))
        ends = [min(a, b), max(a, b)]
        cuts = [t for f in kinks for t in roots(partial(at, f), ends[0], ends[1], effort)]
        pieces = integrated(lambda t: [at(body, t)], sorted([*ends, *cuts]), effort)
        return sum(pieces, effort.number(0)) * (1 if a < b else -1)

    return value


def derivative(body: Compiled, x: str, tied: Sequence[tuple[str, Compiled]]) -> Compiled:
    """A central difference. The symbols that constraints tie to `x` move with it."""

    def at(state: State, t: Value) -> Value:
        state.effort.spend()
        moved = state.moved({x: t})
        return body(moved.moved({name: value(moved) for name, value in tied}))

    def value(state: State) -> Value:
        t, step = state.symbol(x), 2.0 ** (-15 if state.effort.is_fine else -13)
        return (at(state, t + step) - at(state, t - step)) / (2 * step)

    return value


def limit(body: Compiled, x: str, point: Compiled, sides: Sequence[int]) -> Compiled:
    """The value close to the point, if it is the same on each side."""

    def value(state: State) -> Value:
        a, far = point(state), state.effort.number(2 ** (26 if state.effort.is_fine else 20))
        near = [far if a > 0 else -far] if abs(a) == math.inf else [a + s / far for s in sides]
        first, *others = (body(state.moved({x: t})) for t in near)
        if any(abs(other - first) > 1e-4 * (1 + abs(first)) for other in others):
            raise OutOfReach
        return first

    return value


def members(index: str, low: Compiled, high: Compiled, state: State) -> Iterator[State]:
    """The state at each index of a range."""
    first, last = low(state), high(state)
    if not math.isfinite(last - first) or first % 1 or not -1 <= last - first < 100:
        raise OutOfReach
    return (state.moved({index: first + k}) for k in range(int(last - first) + 1))


def over_sample(name: str, index: str, parts: Sequence[Compiled]) -> Compiled:
    """All, Maximum, Minimum or OrderStatistic, from its body, its ends and its rank."""
    body, low, high, *rank = parts

    def value(state: State) -> Value:
        values = map(body, members(index, low, high, state))
        if name == "All":
            return all(values)
        ordered = sorted(values)
        k = rank[0](state) if rank else 1 if name == "Minimum" else len(ordered)
        if not 1 <= k <= len(ordered):
            raise OutOfReach
        return ordered[int(k) - 1]

    return value


def bound_names(node: Node) -> list[str]:
    """The names in `x` or `(x, y)`."""
    items = node.items if isinstance(node, tree.Items) else [node]
    if not all(isinstance(x, tree.Name) for x in items):
        raise OutOfReach
    return [x.text for x in items if isinstance(x, tree.Name)]


def differentiated_by(arguments: Sequence[Node]) -> list[str]:
    """The variable of each differentiation: (x, 2) is x twice. Floats bear two at most."""
    found: list[str] = []
    for part in (x for node in arguments for x in getattr(node, "items", [node])):
        if isinstance(part, tree.Number) and part.digits in ("1", "2"):
            found += found[-1:] if part.digits == "2" else []
        else:
            found += bound_names(part)
    if not 0 < len(found) <= 2:
        raise OutOfReach
    return found
