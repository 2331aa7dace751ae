"""Q-learning on a finite decision process."""

from bisect import bisect
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import accumulate
from math import isclose, isfinite

import numpy as np

from numeric.errors import NumericError
from numeric.progress import progress

Outcome = tuple[float, Hashable, float]  # probability, next state, reward
Moves = Mapping[Hashable, Mapping[Hashable, Sequence[Outcome]]]
Values = dict[Hashable, dict[Hashable, float]]

EPISODE = 100  # steps before a restart, so that no state stays out of reach
BATCH = 500 * EPISODE
DECAY = 0.7  # the n-th visit has step size n^-DECAY; any power in (1/2, 1] converges


def q_learning(
    moves: Moves, discount: float, steps: int, *, retention: float | None = None, seed: int = 0
) -> Values:
    """Estimate Q* from random play: Q ← βQ + (1 − β)(reward + discount · max Q(next state)).

    `moves[state][action]` lists (probability, next state, reward). A state with no moves ends the
    episode, and play restarts at random. `retention` fixes β, which converges only where no move
    is random; by default β rises towards 1 for each state and action as it is visited.
    """
    _check(moves, discount, steps, retention)
    states = [state for state in moves if moves[state]]
    index, end = {state: i for i, state in enumerate(states)}, len(states)
    Q = [[0.0] * len(moves[state]) for state in states]
    best = [0.0] * (end + 1)
    # One draw picks both an action, uniformly, and its outcome.
    events, thresholds = [], []
    for state, row in zip(states, Q):
        actions, visits = list(enumerate(moves[state].values())), [0] * len(row)
        listed = [(a, *outcome) for a, outcomes in actions for outcome in outcomes]
        events.append([(row, visits, a, index.get(to, end), float(r)) for a, _, to, r in listed])
        thresholds.append(list(accumulate(float(p) / len(row) for _, p, _, _ in listed))[:-1])

    discount, rate = float(discount), 1 - float(retention or 0)
    for state, draws, restarts in _episodes(steps, end, np.random.default_rng(seed)):
        for draw in draws:
            row, visits, action, following, reward = events[state][bisect(thresholds[state], draw)]
            if retention is None:
                visits[action] = n = visits[action] + 1
                rate = n**-DECAY
            old = row[action]
            row[action] = new = old + rate * (reward + discount * best[following] - old)
            if new > best[state]:
                best[state] = new
            elif old == best[state]:
                best[state] = max(row)
            state = following if following != end else next(restarts)
    return {state: dict(zip(moves[state], row)) for state, row in zip(states, Q)}


def _episodes(
    steps: int, states: int, rng: np.random.Generator
) -> Iterator[tuple[int, list[float], Iterator[int]]]:
    """A first state, a uniform draw for each step, and states at which to start again."""
    for done in progress(range(0, steps, BATCH), "Q-learning"):
        draws = rng.random(min(BATCH, steps - done)).tolist()
        restarts = iter(rng.integers(states, size=len(draws) + BATCH // EPISODE).tolist())
        for start in range(0, len(draws), EPISODE):
            yield next(restarts), draws[start : start + EPISODE], restarts


def _check(moves: Moves, discount: float, steps: int, retention: float | None) -> None:
    for name, value in (("discount", discount), ("retention", retention or 0)):
        if not 0 <= value < 1:
            raise NumericError(f"The {name} must be at least 0 and under 1, and it is {value}.")
    if not isinstance(steps, int | np.integer) or steps < 0:
        raise NumericError(f"The number of steps must be a whole number, and it is {steps!r}.")
    if not any(moves.values()):
        raise NumericError("No state has a move.")
    for state, actions in moves.items():
        for action, outcomes in actions.items():
            where, chances = f"{action} in state {state}", [p for p, _, _ in outcomes]
            if not isclose(sum(chances), 1) or min(chances) < 0:
                raise NumericError(
                    f"The probabilities of {where} are {chances}; none may be negative, "
                    "and they must sum to 1."
                )
            for _, following, reward in outcomes:
                if following not in moves:
                    raise NumericError(
                        f"{where} leads to {following}, which is not a state. "
                        "To end the episode there, list it with no moves."
                    )
                if not isfinite(reward):
                    raise NumericError(f"The reward of {where} is {reward}; it must be finite.")
