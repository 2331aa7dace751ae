"""A seeded bootstrap of a likelihood fit."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from derive.errors import InputError
from numeric.progress import progress

MAX_REFITS = 10_000_000


@dataclass(frozen=True, repr=False)
class Bootstrap:
    """The estimates from resampled data, by parameter, and their summaries."""

    estimates: dict[str, np.ndarray]
    seed: int
    level: float

    @property
    def size(self) -> int:
        """The number of refits."""
        return len(next(iter(self.estimates.values())))

    @property
    def standard_error(self) -> dict[str, float]:
        """The standard deviation of the estimates: infinite if some sample has no maximum."""
        return {
            name: float(x.std(ddof=1)) if np.isfinite(x).all() else np.inf
            for name, x in self.estimates.items()
        }

    @property
    def interval(self) -> dict[str, tuple[float, float]]:
        """The percentile interval."""
        tails = [(1 - self.level) / 2, (1 + self.level) / 2]
        return {
            name: tuple(np.quantile(x, tails, method="inverted_cdf").tolist())
            for name, x in self.estimates.items()
        }

    def __repr__(self) -> str:
        return f"<Bootstrap of {self.size} refits: standard error {self.standard_error}>"


def resample(
    refit: Callable[[np.ndarray], np.ndarray],
    size: int,
    probabilities: np.ndarray,
    refits: int,
    seed: int,
) -> np.ndarray:
    """The estimates from multinomial samples of one size, one a row."""
    if not (isinstance(refits, int | np.integer) and 2 <= refits <= MAX_REFITS):
        raise InputError(f"A bootstrap takes from 2 to {MAX_REFITS:,} refits, not {refits}.")
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise InputError(f"The seed must be a whole number, 0 or more, not {seed}.")
    rng = np.random.default_rng(seed)
    counts_at_once = 200_000 if getattr(refit, "compiled", False) else 5_000
    batch = max(counts_at_once // len(probabilities), 1)
    batches = [min(batch, refits - done) for done in range(0, refits, batch)]
    shares = probabilities / probabilities.sum()
    return np.concatenate(
        [refit(rng.multinomial(size, shares, n)) for n in progress(batches, "bootstrap")]
    )
