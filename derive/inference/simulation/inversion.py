"""Drawing from any pmf or density, by inverting a table of its cumulative sums.

`law(x, *parameters)` works on arrays. Each draw has its own row of parameters, and the draws
whose rows are alike share a table.
"""

from collections.abc import Callable

import numpy as np

from derive.errors import InputError

Law = Callable[..., np.ndarray]

MAX_TERMS = 2**24  # of a pmf that are added up, from one end
MAX_CELLS = 2**21  # in the tables that are held at once
MAX_CELL_MASS = 0.02  # a cell is then about a twentieth of a standard deviation wide
MAX_LOST_MASS = 2e-4
REACH = 5  # of t in the double exponential map, which comes within 1e-100 of an end


def draw_discrete(law: Law, rows: np.ndarray, uniform: np.ndarray) -> np.ndarray:
    """A value for each row `low, high, *parameters`, and each uniform number."""
    alike, group = np.unique(rows, axis=0, return_inverse=True)
    group, left = group.ravel(), uniform.copy()
    draws, waiting, first = np.empty(len(rows)), np.arange(len(rows)), 0
    while waiting.size:
        if first > MAX_TERMS:
            raise InputError(f"its pmf needs more than {MAX_TERMS:,} terms.")
        active, row = np.unique(group[waiting], return_inverse=True)
        width = max(8, min(first + 32, MAX_CELLS // len(active)))
        low, high, *parameters = alike[active].T[:, :, None]
        values = _in_turn(low, high, np.arange(first, first + width))
        inside = (low <= values) & (values <= high)
        if not inside[:, 0].all():
            raise InputError("its pmf does not add up to 1 at this point.")
        mass = np.where(inside, law(np.clip(values, low, high), *parameters), 0)
        if not np.isfinite(mass).all():
            raise InputError("its pmf has no value at this point.")
        sums = np.cumsum(mass, axis=1)
        is_found = left[waiting] < sums[row, -1]
        found, own = waiting[is_found], row[is_found]
        draws[found] = values[own, _cell(sums, own, left[found])]
        left[waiting] -= sums[row, -1]
        waiting, first = waiting[~is_found], first + width
    return draws


def _in_turn(low: np.ndarray, high: np.ndarray, k: np.ndarray) -> np.ndarray:
    """The k-th value of a range: up from its bottom, down from its top, or 0, -1, 1, -2, ..."""
    outwards = np.where(k % 2, -(k + 1) // 2, k // 2)
    return np.where(np.isfinite(low), low + k, np.where(np.isfinite(high), high - k, outwards))


def draw_continuous(law: Law, rows: np.ndarray, uniform: np.ndarray) -> np.ndarray:
    """The same for a density. A table is made finer until it has the mass 1, in small cells."""
    alike, group = np.unique(rows, axis=0, return_inverse=True)
    group, draws, waiting = group.ravel(), np.empty(len(rows)), np.arange(len(alike))
    cells = 2**16 if len(alike) <= 8 else 2**10
    while waiting.size:
        if cells > MAX_CELLS or cells * waiting.size > 200 * MAX_CELLS:
            raise InputError("its density is too narrow or too steep to tabulate. Rescale it.")
        failed = []
        for part in np.array_split(waiting, -(-cells * waiting.size // MAX_CELLS)):
            low, high, *parameters = alike[part].T[:, :, None]
            t = np.linspace(-REACH, REACH, 2 * cells + 1)
            edges, middles = _spread(t[::2], low, high), _spread(t[1::2], low, high)
            mass = law(middles, *parameters) * _slope(t[1::2], low, high) * (2 * REACH / cells)
            mass = np.where(np.isfinite(mass) & (np.diff(edges) > 0), mass, 0)
            sums = np.cumsum(mass, axis=1)
            is_fine = (abs(sums[:, -1] - 1) < MAX_LOST_MASS) & (mass.max(axis=1) < MAX_CELL_MASS)
            mine = np.flatnonzero(np.isin(group, part[is_fine]))
            row = np.searchsorted(part, group[mine])
            level = uniform[mine] * sums[row, -1]
            cell = _cell(sums, row, level)
            share = np.clip(1 - (sums[row, cell] - level) / mass[row, cell], 0, 1)
            where = -REACH + (cell + share) * (2 * REACH / cells)
            draws[mine] = _spread(where, low[row, 0], high[row, 0])
            failed.append(part[~is_fine])
        waiting, cells = np.concatenate(failed), cells * 2
    return draws


def _spread(t: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """The double exponential map of the line onto each range. All have the same finite ends."""
    u = np.pi / 2 * np.sinh(t)
    if np.isfinite(low).all() and np.isfinite(high).all():
        return low + (high - low) / (1 + np.exp(-2 * u))
    if np.isfinite(low).all():
        return low + np.exp(u)
    return high - np.exp(-u) if np.isfinite(high).all() else np.sinh(u) + np.zeros_like(low)


def _slope(t: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    u, du = np.pi / 2 * np.sinh(t), np.pi / 2 * np.cosh(t)
    if np.isfinite(low).all() and np.isfinite(high).all():
        return (high - low) * du / (2 * np.cosh(u) ** 2)
    if np.isfinite(low).all():
        return np.exp(u) * du
    return (np.exp(-u) if np.isfinite(high).all() else np.cosh(u)) * du


def _cell(sums: np.ndarray, row: np.ndarray, level: np.ndarray) -> np.ndarray:
    """For each level, the first column of its row whose sum is above it."""
    count, width = sums.shape
    stacked = (np.clip(sums, 0, 1.5) + 2 * np.arange(count)[:, None]).ravel()  # one rising list
    return np.minimum(np.searchsorted(stacked, level + 2 * row, "right") - row * width, width - 1)
