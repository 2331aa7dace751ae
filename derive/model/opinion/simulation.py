"""Means by seeded simulation, where there are too many dimensions for quadrature."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from derive.model.opinion.laws import Laws
from derive.model.opinion.quadrature import Terms, plus
from derive.model.opinion.state import Draw, OutOfReach, State, Value

FIRST_BATCH, SECOND_BATCH = 50, 1_000  # outcomes
BATCHES = 8
MAX_ERROR = 0.02  # the standard error of a confirming run, for the size of its value
MAX_SIMULATIONS = 6  # for one claim at one point
MAX_ENTRIES = 60  # in one outcome


class SimulatedOutcome(dict):
    """Draws each variable when it is first read. The `observed` ones weigh the outcome instead."""

    def __init__(self, laws: Laws, state: State, observed: Mapping[Draw, Value], rng: Any) -> None:
        super().__init__({("", None): 0.0})  # a state with no draws is taken to be no outcome
        self.laws, self.observed, self.rng, self.weight = laws, observed, rng, 1.0
        self.state = state.drawn(self)

    def __missing__(self, draw: Draw) -> Value:
        name, copy = draw
        law = self.laws(name)
        own = law.for_copy(copy, self.state)
        if len(self) > MAX_ENTRIES:
            raise OutOfReach
        if law.outcomes:
            weights = [weight(own) for _, weight in law.outcomes]
            values, _ = law.outcomes[self.rng.choice(len(weights), p=weights)]
            self.update({(x, copy): value(own) for x, value in zip(law.names, values)})
        elif draw in self.observed:
            self[draw] = self.observed[draw]
            self.weight *= law.inside(self[draw], own)
        elif law.sampler:
            self[draw] = float(law.sampler(self.rng, None, *(x(own) for x in law.parameters)))
        else:
            raise OutOfReach
        return self[draw]


def simulated(
    terms: Callable[[State], Terms],
    estimate: Callable[[Terms], Value],
    laws: Laws,
    observed: Mapping[Draw, Value],
    state: State,
) -> Value:
    """The estimate from the means of `terms`."""
    import numpy as np

    effort = state.effort
    if effort.number is not float or effort.is_inner or effort.simulations >= MAX_SIMULATIONS:
        raise OutOfReach
    effort.simulations += 1
    rng, size = (
        np.random.default_rng(effort.is_fine),
        SECOND_BATCH if effort.is_fine else FIRST_BATCH,
    )
    inner = replace(state, effort=replace(effort, work=200 * size * BATCHES, is_inner=True))
    batches = []
    for _ in range(BATCHES):
        total: Terms = []
        for _ in range(size):
            outcome = SimulatedOutcome(laws, inner, observed, rng)
            values = terms(outcome.state)
            total = plus(total, [outcome.weight * y / size for y in values])
        batches.append(total)
    value = estimate([sum(column) / BATCHES for column in zip(*batches)])
    if effort.is_fine:
        spread = math.sqrt(sum((estimate(batch) - value) ** 2 for batch in batches)) / BATCHES
        if not spread < MAX_ERROR * (0.1 + abs(value)):  # a heavy tail, or a rare event
            raise OutOfReach
    effort.work = max(effort.work, 200)  # for the rest of the claim
    return value
