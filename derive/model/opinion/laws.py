"""Means, by enumeration and quadrature over the laws.

A formula is run until it needs a random variable. That one is then summed or integrated over,
its parents first. So only the variables and copies that matter are ever visited.
"""

import math
import random
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from derive.model.opinion.quadrature import Terms, integrated, plus, roots, summed
from derive.model.opinion.state import Compiled, Draw, OutOfReach, State, Undrawn, Value

MAX_DIMENSIONS = 2  # of nested integrals and infinite sums


@dataclass(frozen=True)
class CompiledLaw:
    """The law of `names` given `parents`: `outcomes` with their weights, or else `formula`.

    That is a pmf or density in `letter`. `index` is the symbol that stands for a copy's number.
    """

    names: tuple[str, ...]
    parents: tuple[tuple[str, bool], ...]  # each with whether it is the copy of the same number
    index: str | None
    outcomes: Sequence[tuple[Sequence[Compiled], Compiled]] = ()
    letter: str = ""
    formula: Sequence[Compiled] = ()  # the pmf or density, and the two ends of the support
    is_smooth: bool = False
    kinks: Sequence[Compiled] = ()  # the density may jump or bend at their zeros
    sampler: Callable[..., Value] | None = None  # of a named family, with these parameters
    parameters: Sequence[Compiled] = ()

    def for_copy(self, copy: int | None, state: State) -> State:
        """The state in which the law of one copy is read."""
        if self.index is None or copy is None:
            return state
        return state.moved({self.index: state.effort.number(copy)})

    def at(self, x: Value, state: State, f: Compiled | None = None) -> Value:
        """The pmf or density at a point of the support, or another formula in `letter`."""
        return (f or self.formula[0])(state.moved({self.letter: x}))

    def inside(self, x: Value, state: State) -> Value:
        """The pmf or density at any point."""
        low, high = (end(state) for end in self.formula[1:])
        is_possible = low < x < high if self.is_smooth else low <= x <= high and x % 1 == 0
        return self.at(x, state) if is_possible else 0.0

    def needs(self, copy: int | None) -> list[Draw]:
        """The draws on which the law of one copy depends."""
        return [(parent, copy if is_own else None) for parent, is_own in self.parents]


Laws = Callable[[str], CompiledLaw]


@dataclass(frozen=True)
class Average:
    """The sum of `terms` times probability. `pins` are given to be 0, and have a density."""

    laws: Laws
    terms: Callable[[State], Terms]
    kinks: Sequence[Compiled]
    observed: Mapping[Draw, Value]  # these are weighed at their values, and not summed over

    def over(self, state: State, pins: Sequence[Compiled], depth: int = 0) -> Terms:
        """The sum over all that `state` leaves undrawn, inside `depth` unbounded dimensions."""
        try:
            if not pins:
                return self.terms(state)
            pins[0](state)
        except Undrawn as missing:
            law, copy = _earliest(missing.draw, self.laws, state)
        else:
            raise OutOfReach  # no variable with a density is left to meet the equation
        if law.outcomes:
            total: Terms = []
            outcomes, effort = _outcomes(law, copy, state), state.effort
            for left, (draws, weight) in zip(reversed(range(len(outcomes))), outcomes):
                before = effort.work
                effort.spend()
                terms = self.over(state.drawn(state.draws | draws), pins, depth)
                total = plus(total, [weight * y for y in terms])
                if left * (before - effort.work) > effort.work:  # give up early on a dozen dice
                    effort.exhaust()
            return total
        return self._over_range(law, copy, state, pins, depth)

    def _over_range(
        self, law: CompiledLaw, copy: int | None, state: State, pins: Sequence[Compiled], depth: int
    ) -> Terms:
        own, effort, draw = law.for_copy(copy, state), state.effort, (law.names[0], copy)
        low, high = (end(own) for end in law.formula[1:])
        deeper = depth + 1 if law.is_smooth or high - low == math.inf else depth

        def at(f: Compiled, x: Value) -> Value:
            return f(state.drawn(state.draws | {draw: x}))

        def weighed(x: Value, pins: Sequence[Compiled] = pins, depth: int = deeper) -> Terms:
            if not (weight := law.at(x, own)):
                return []
            return [
                weight * y for y in self.over(state.drawn(state.draws | {draw: x}), pins, depth)
            ]

        if draw in self.observed:
            x = self.observed[draw]
            return weighed(x, pins, depth) if law.inside(x, own) else []
        if pins and law.is_smooth:
            with suppress(Undrawn):
                total: Terms = []
                for x in roots(partial(at, pins[0]), low, high, effort):
                    slope = abs(at(pins[0], x + 1e-6) - at(pins[0], x - 1e-6)) / 2e-6
                    total = plus(total, [y / slope for y in weighed(x, pins[1:], depth)])
                return total
        if deeper > MAX_DIMENSIONS:
            raise OutOfReach
        if not law.is_smooth:
            return summed(weighed, low, high, effort)
        cuts = [low, high]
        for kink in law.kinks:
            cuts += roots(partial(law.at, state=own, f=kink), low, high, effort)
        for kink in self.kinks:
            with suppress(Undrawn):
                cuts += roots(partial(at, kink), low, high, effort)
        return integrated(weighed, sorted(cuts), effort)


def _earliest(draw: Draw, laws: Laws, state: State) -> tuple[CompiledLaw, int | None]:
    """The law to draw from next: that of a parent, while one is missing."""
    law = laws(draw[0])
    for parent in law.needs(draw[1]):
        if parent not in state.draws:
            return _earliest(parent, laws, state)
    return law, draw[1]


def _outcomes(
    law: CompiledLaw, copy: int | None, state: State
) -> list[tuple[dict[Draw, Value], Value]]:
    """The outcomes of a finite law that can happen, each with its probability."""
    key = (law.names, copy, *(state.draws[parent] for parent in law.needs(copy)))
    if key not in state.memo:
        own = law.for_copy(copy, state)
        state.memo[key] = [
            ({(name, copy): x(own) for name, x in zip(law.names, values)}, p)
            for values, weight in law.outcomes
            if abs(p := weight(own)) > 1e-15
        ]
    return state.memo[key]


def possible_value(
    draw: Draw, laws: Laws, state: State, rng: random.Random
) -> Mapping[Draw, Value]:
    """A value that a variable, or a missing parent of it, may take."""
    law, copy = _earliest(draw, laws, state)
    if law.outcomes:
        return rng.choice(_outcomes(law, copy, state))[0]
    own = law.for_copy(copy, state)
    low, high = (end(own) for end in law.formula[1:])
    low = low if low > -math.inf else min(high, 1) - 3
    step = min(high - low, 3) * rng.uniform(0.1, 0.9)
    x = state.effort.number(low + (step if law.is_smooth else round(step)))
    if not law.at(x, own) > 0:
        raise OutOfReach
    return {(law.names[0], copy): x}
