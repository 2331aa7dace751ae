"""Seeded simulation of a model, as a check on its formulas from the other side."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from derive.errors import InputError
from derive.model import Model
from derive.model.values import point_of
from derive.notation import Formula

MOST_DRAWS = 10**8
BATCH = 20_000  # a draw may be a whole sample, so not all are held at once


class Estimate(NamedTuple):
    """The mean of the simulated draws, and its standard error."""

    mean: float
    standard_error: float


def simulate(
    model: Model, at: Mapping[str, Formula] | None = None, size: int = 100_000, seed: int = 0
) -> dict[str, Estimate]:
    """Estimate each result that the model can simulate, at the given values of its symbols."""
    if not model.simulations:
        raise InputError(f"{model.title} has no simulation. Give it one with `model.simulates`.")
    if not 2 <= size <= MOST_DRAWS:
        raise InputError(f"A simulation takes from 2 to {MOST_DRAWS:,} draws, not {size}.")
    point = point_of(model, at or {})
    needed = {x for name in model.simulations for x in model[name].symbols}
    if missing := sorted(x.name for x in needed - point.keys()):
        raise InputError(f"To simulate {model.title}, give {', '.join(missing)} a value in `at`.")
    values = {x.name: int(v) if v.is_Integer else float(v) for x, v in point.items()}
    estimates = {}
    for name, draw in model.simulations.items():
        rng = np.random.default_rng(seed)
        batches = [min(BATCH, size - start) for start in range(0, size, BATCH)]
        draws = np.concatenate([draw(rng, n, **values) for n in batches], dtype=float)
        estimates[name] = Estimate(float(draws.mean()), float(draws.std(ddof=1)) / draws.size**0.5)
    return estimates
