"""Regressions on a million rows, beside statsmodels, lifelines and Newton's method in NumPy."""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", POLARS_MAX_THREADS="1")

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import statsmodels.api as sm
from lifelines import WeibullAFTFitter
from scipy.special import digamma, expit, log_ndtr, polygamma

import derive

ROWS, COVARIATES = 1_000_000, 5
ETA = " + ".join(["b0", *(f"b{k}*x{k}[i]" for k in range(1, COVARIATES + 1))])
Result = tuple[np.ndarray, np.ndarray]  # such as estimates and their covariance


def newton(local: Callable[[np.ndarray], Result], point: np.ndarray) -> Result:
    """Until the step is under 1e-4 of a standard error."""
    for _ in range(30):
        score, information = local(point)
        covariance = np.linalg.inv(information)
        point = point + (step := covariance @ score)
        if abs(step @ score) < 1e-8:
            return point, covariance
    raise ArithmeticError("Newton's method did not converge.")


def glm(X: np.ndarray, weights: Callable[[np.ndarray], Result]) -> Result:
    def local(beta: np.ndarray) -> Result:
        u, w = weights(X @ beta)
        return u @ X, X.T * w @ X

    return newton(local, np.zeros(X.shape[1]))


def with_shape(X: np.ndarray, weights: Callable[..., Any], logs: np.ndarray) -> Result:
    """From shape 1 and least squares on `logs`. `weights` gives the scores and the information."""

    def local(point: np.ndarray) -> Result:
        u_k, u, w_kk, w_k, w = weights(point[0], X @ point[1:])
        side = (w_k @ X)[None]
        return np.append(u_k, u @ X), np.block([[w_kk, side], [side.T, X.T * w @ X]])

    return newton(local, np.append(1, np.linalg.solve(X.T @ X, logs @ X)))


def cases() -> Iterator[tuple[str, str, dict[str, Any], Callable[[], Result], Callable[[], Any]]]:
    """The name, the line, its data, the fit in NumPy, and the fit in a library."""
    rng = np.random.default_rng(0)
    X = np.asfortranarray(np.column_stack([np.ones(ROWS), rng.normal(size=(ROWS, COVARIATES))]))
    eta, columns = (
        X @ np.linspace(-0.5, 0.5, COVARIATES + 1),
        {f"x{k}": x for k, x in enumerate(X.T) if k},
    )

    def library(model: Any, y: np.ndarray, **options: Any) -> Callable[[], Any]:
        return lambda: model(y, X, **options).fit(disp=0).bse

    y = 1.0 * (rng.random(ROWS) < expit(eta))

    def logistic(eta: np.ndarray) -> Result:
        return y - (p := expit(eta)), p * (1 - p)

    yield (
        "Logistic",
        f"y[i] ~ Bernoulli(expit({ETA}))",
        columns | {"y": y},
        partial(glm, X, logistic),
        library(sm.Logit, y),
    )
    sign = 2 * y - 1

    def probit(eta: np.ndarray) -> Result:
        u = sign * np.exp(-(eta**2) / 2 - log_ndtr(sign * eta)) / np.sqrt(2 * np.pi)
        return u, u * (u + eta)

    yield (
        "Probit",
        f"y[i] ~ Bernoulli(Phi({ETA}))",
        columns | {"y": y},
        partial(glm, X, probit),
        library(sm.Probit, y),
    )
    y = rng.poisson(np.exp(eta)).astype(float)

    def poisson(eta: np.ndarray) -> Result:
        return y - (mean := np.exp(eta)), mean

    yield (
        "Poisson",
        f"y[i] ~ Poisson(exp({ETA}))",
        columns | {"y": y},
        partial(glm, X, poisson),
        library(sm.Poisson, y),
    )
    y = rng.gamma(2, np.exp(eta) / 2)

    def gamma(k: float, eta: np.ndarray) -> Any:
        ratio = y * np.exp(-eta)
        u_k = (np.log(ratio) - ratio).sum() + ROWS * (np.log(k) + 1 - digamma(k))
        return u_k, k * (ratio - 1), ROWS * (polygamma(1, k) - 1 / k), 1 - ratio, k * ratio

    family = sm.families.Gamma(sm.families.links.Log())
    yield (
        "Gamma",
        f"y[i] ~ Gamma(shape=k, rate=k/exp({ETA}))",
        columns | {"y": y},
        lambda: with_shape(X, gamma, np.log(y)),
        library(sm.GLM, y, family=family),
    )
    life, end = np.exp(eta) * rng.weibull(1.5, ROWS), rng.exponential(2, ROWS)
    data = columns | {"y": np.minimum(life, end), "d": 1.0 * (life < end)}
    logs, d, frame = np.log(data["y"]), data["d"], pd.DataFrame(data)

    def weibull(k: float, eta: np.ndarray) -> Any:
        """In k and k times the coefficients, in which the log-likelihood is concave."""
        e, events = np.exp(k * logs - eta), d.sum()
        return events / k + (d - e) @ logs, e - d, events / k**2 + (w := e * logs) @ logs, -w, e

    def by_hand() -> Result:
        (k, *scaled), covariance = with_shape(X, weibull, 0 * logs)
        jacobian = np.diag([1, *[1 / k] * len(scaled)])
        jacobian[1:, 0] = -np.divide(scaled, k**2)
        return np.append(k, np.divide(scaled, k)), jacobian @ covariance @ jacobian.T

    line = f"y[i] ~ Weibull(shape=k, scale=exp({ETA}))"
    yield "Censored Weibull", line, data, by_hand, lambda: WeibullAFTFitter().fit(frame, "y", "d")


def cpu_seconds(call: Callable[[], Any]) -> float:
    start = time.process_time()
    call()
    return time.process_time() - start


def rows() -> Iterator[str]:
    for name, line, data, by_hand, library in cases():
        ours = partial(derive.fit, line, data, **({"status": "d"} if "d" in data else {}))
        fit, (estimate, covariance) = ours(), by_hand()
        error = np.sqrt(covariance.diagonal())
        assert (abs([*fit.estimate.values()] - estimate) < 1e-4 * error).all()
        assert np.allclose([*fit.standard_error.values()], error, rtol=1e-3)
        own, hand = np.min([[cpu_seconds(ours), cpu_seconds(by_hand)] for _ in range(5)], axis=0)
        peer = cpu_seconds(library)
        times = " | ".join(f"{1000 * x:,.0f}" for x in (own, hand, peer))
        yield f"| {name} | {times} | {min(hand, peer) / own:.1f}x |"


def command_seconds() -> float:
    with tempfile.TemporaryDirectory() as folder:
        file, line = Path(folder, "trial.csv"), "died[i] ~ Bernoulli(expit(a + b*dose[i]))"
        file.write_text("dose,died\n" + "".join(f"{k},{int(k % 7 < k / 20)}\n" for k in range(100)))
        before = sum(os.times()[2:4])
        subprocess.run(
            [sys.executable, "-m", "derive", "fit", line, file], check=True, capture_output=True
        )
        return sum(os.times()[2:4]) - before


def measure() -> str:
    return "\n".join(
        [
            "## Regression",
            "",
            f"Estimates and standard errors for {ROWS:,} rows with {COVARIATES} covariates, "
            "in CPU time on one core. Ours includes checking the data and finding a start, but not "
            "deriving and compiling. NumPy is Newton's method with derivatives worked out by hand. "
            "Those two agree, and each is the least of five runs. The library, run once, is "
            "statsmodels, or lifelines for the Weibull. The gain is over the faster peer.",
            "",
            "| Model | derive, ms | NumPy, ms | Library, ms | Gain |",
            "|---|---|---|---|---|",
            *rows(),
            "",
            f"As a whole command, a logistic fit of 100 rows takes {command_seconds():.1f} CPU s.",
        ]
    )


if __name__ == "__main__":
    print(measure())
