"""Pr, E, Var and Cov as ratios of sums over the outcomes that are given."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from derive.model.opinion.functions import is_equal
from derive.model.opinion.laws import Average, Laws
from derive.model.opinion.quadrature import Terms
from derive.model.opinion.simulation import simulated
from derive.model.opinion.state import Compiled, Draw, OutOfReach, State, Value, drawn

# A given quantity; whether it keeps the value that it has outside, or else is 0; and whether it
# has a density.
Fixed = tuple[Compiled, bool, bool]


@dataclass
class Given:
    """Events that hold, quantities that are fixed, and variables that are observed directly."""

    events: list[Compiled] = field(default_factory=list)
    fixed: list[Fixed] = field(default_factory=list)
    observed: list[Callable[[State], dict[Draw, Value]]] = field(default_factory=list)


def averaged(
    name: str, operands: Sequence[Compiled], given: Given, kinks: Sequence[Compiled], laws: Laws
) -> Compiled:
    """An operator applied to its operands. "mass" is the chance or density of what is given."""

    def moments(state: State) -> Terms:
        if name in ("Pr", "mass"):
            return [1.0 if all(event(state) for event in operands) else 0.0]
        x = operands[0](state)
        if name == "E":
            return [x]
        y = operands[1](state) if name == "Cov" else x
        return [x, y, x * getattr(y, "T", y)]

    def estimate(totals: Terms) -> Value:
        _, mass, *sums = totals or [0.0, 0.0]
        if name == "mass":
            return mass
        x, *others = (s / mass for s in sums)
        return others[1] - x * getattr(others[0], "T", others[0]) if others else x

    def computed(state: State, targets: Sequence[Value]) -> Value:
        pairs = [(f, t, is_smooth) for (f, _, is_smooth), t in zip(given.fixed, targets)]
        pins = [lambda s, f=f, t=t: f(s) - t for f, t, is_smooth in pairs if is_smooth]
        items = [item for values in given.observed for item in values(state).items()]
        if len(observed := dict(items)) < len(items):
            raise OutOfReach
        tests: list[Compiled] = [
            *(partial(_has_value, draw, x) for draw, x in items),
            *given.events,
            *(lambda s, f=f, t=t: is_equal(f(s), t) for f, t, smooth in pairs if not smooth),
        ]
        elsewhere = [1.0] + [0.0] * (4 if name in ("Var", "Cov") else 2)

        def terms(state: State) -> Terms:
            for test in tests:
                if not test(state):
                    return elsewhere
            return [1.0, 1.0, *moments(state)]

        try:
            totals = Average(laws, terms, kinks, observed).over(state.drawn({}), pins)
            if not (pins or observed) and abs(totals[0] - 1) > 1e-4:  # the nodes missed some
                raise OutOfReach
        except OutOfReach:
            if pins:
                raise
            return simulated(terms, estimate, laws, observed, state)
        return estimate(totals)

    def value(state: State) -> Value:
        targets = tuple(f(state) if is_kept else 0 for f, is_kept, _ in given.fixed)
        if (key := (value, targets)) not in state.memo:
            state.memo[key] = computed(state, targets), state.effort.simulations
        found, simulations = state.memo[key]
        state.effort.simulations = max(state.effort.simulations, min(simulations, 1))
        return found

    return value


def _has_value(draw: Draw, x: Value, state: State) -> bool:
    return is_equal(drawn(state, *draw), x)
