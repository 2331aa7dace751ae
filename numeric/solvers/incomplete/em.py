"""The EM algorithm, plain and accelerated, and its rate of convergence."""

from collections.abc import Callable

import numpy as np
import sympy

import numeric
from numeric.solvers.incomplete.likelihood import Family, Likelihood
from numeric.solvers.newton import Local, climb

TOLERANCE = 1e-14
WINDOW = 10  # steps over which progress is judged


def em_step(likelihood: Likelihood, point: np.ndarray) -> np.ndarray:
    """Complete the statistic given the data, then fit it as if it had been observed."""
    statistic = likelihood.total(point[None], "completed")[0] / likelihood.size
    return m_step(likelihood.family, statistic, point)


def m_step(family: Family, statistic: np.ndarray, start: np.ndarray) -> np.ndarray:
    """The estimate from complete data: in closed form if that lies in the region."""
    if family.maximiser is not None:
        solve = family.once("M", lambda: numeric.lambdify(family.statistic, family.maximiser))
        if family.region.contains(solution := np.array(solve(*statistic.tolist()))):
            return solution
    return _maximise_complete(family, statistic, start)


def _maximise_complete(family: Family, statistic: np.ndarray, start: np.ndarray) -> np.ndarray:
    def compile_local() -> Callable[..., tuple[float, ...]]:
        score = [sympy.diff(family.complete, x) for x in family.parameters]
        information = [-sympy.diff(s, x) for s in score for x in family.parameters]
        arguments = [*family.parameters, *family.statistic]
        formulas = (family.complete, *score, *information)
        function = numeric.lambdify(arguments, formulas, bounds=family.cancels)
        return (lambda *values: function(*values)[0]) if family.cancels else function

    def objective(points: np.ndarray, _: np.ndarray) -> Local:
        k = len(start)
        parts = np.array([family.once("Q", compile_local)(*points[0], *statistic)])
        return parts[:, 0], parts[:, 1 : k + 1], parts[:, k + 1 :].reshape(1, k, k)

    return climb(objective, family.region, start[None]).points[0]


def em(likelihood: Likelihood, start: np.ndarray, limit: int) -> tuple[np.ndarray, bool]:
    """The iterates of plain EM, one a row, and whether they settled within the limit."""
    return _iterate(likelihood, lambda point: em_step(likelihood, point), start, limit)


def accelerated_em(
    likelihood: Likelihood, start: np.ndarray, limit: int
) -> tuple[np.ndarray, bool]:
    """As `em`, extrapolating from each two steps (SQUAREM)."""

    def height(point: np.ndarray) -> float:
        return likelihood.local(point[None])[0][0]

    def cycle(point: np.ndarray) -> np.ndarray:
        first = em_step(likelihood, point)
        second = em_step(likelihood, first)
        step, bend = first - point, second - 2 * first + point
        length = np.sqrt((step @ step) / (bend @ bend)) if bend.any() else 1
        while length > 1.01:
            leap = point + 2 * length * step + length**2 * bend
            if (likelihood.family.region.slack(leap) > 0).all():
                landed, before = em_step(likelihood, leap), height(point)
                if height(landed) >= before - 1e-13 * abs(before):
                    return landed
            length = (length + 1) / 2
        return second

    return _iterate(likelihood, cycle, start, limit)


def _iterate(
    likelihood: Likelihood,
    update: Callable[[np.ndarray], np.ndarray],
    start: np.ndarray,
    limit: int,
) -> tuple[np.ndarray, bool]:
    trace, size = [start], abs(start)
    for _ in range(limit):
        point = update(trace[-1])
        if not np.isfinite(point).all():  # the E step is 0/0 on some walls
            break
        trace.append(point)
        # A parameter on its way to 0 never settles relative to itself.
        if (abs(point - trace[-2]) <= TOLERANCE * (abs(point) + 1e-3 * size)).all():
            return np.array(trace), True
        if len(trace) % WINDOW == 2 and _has_stalled(likelihood, np.array(trace[-WINDOW - 2 :])):
            return np.array(trace), True
    return np.array(trace), False


def _has_stalled(likelihood: Likelihood, recent: np.ndarray) -> bool:
    """Whether only rounding moves the iterates, as in the mean square of data far from 0."""
    if not _is_noise(_steps(recent)):
        return False
    before, after = likelihood.local(recent[[0, -1]])[0]
    return bool(after <= before)


def _steps(trace: np.ndarray) -> np.ndarray:
    sizes = abs(trace[-1]) + 1e-3 * abs(trace[0]) + 1e-300
    return np.linalg.norm(np.diff(trace, axis=0) / sizes, axis=1)


def _is_noise(steps: np.ndarray) -> bool:
    """Whether the last steps both grow and shrink, several times over."""
    growing = np.diff(steps[-WINDOW - 1 :]) > 0
    return len(steps) > WINDOW and int(np.count_nonzero(np.diff(growing))) > 2


def rate_matrix(likelihood: Likelihood, point: np.ndarray) -> np.ndarray:
    """The Jacobian of the EM map at an inner maximum: missing over complete information."""
    observed = likelihood.local(point[None])[2][0]
    missing = likelihood.total(point[None], "missing").reshape(observed.shape)
    return np.linalg.solve(observed + missing, missing)


def eigenvalues(rate: np.ndarray) -> list[float]:
    """The rates of convergence, largest first. They are real, and at least 0."""
    values = np.linalg.eigvals(rate).real
    return sorted(np.where(values > 1e-13, values, 0.0).tolist(), reverse=True)


def measured_rate(trace: np.ndarray) -> float | None:
    """The ratio of successive steps, as late as it is steady and clear of rounding."""
    steps = _steps(trace)
    clear = np.flatnonzero(steps[1:] > 1e-9)
    if not len(clear):
        return 0.0 if len(steps) > 1 and steps[0] > 1e-9 else None
    steps = steps[: clear[-1] + 2]
    ratios = steps[1:] / np.maximum(steps[:-1], 1e-300)
    if len(steps) <= WINDOW:
        return float(ratios[-1])
    runs = np.lib.stride_tricks.sliding_window_view(ratios, WINDOW // 2)
    steady = np.flatnonzero(np.ptp(runs, axis=1) < 1e-3 * runs[:, 0])
    if len(steady):
        return float(runs[steady[-1], -1])
    return None if _is_noise(steps) else float(ratios[-1])
