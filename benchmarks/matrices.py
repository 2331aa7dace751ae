"""Derived matrix functions against the NumPy that a careful person would write."""

import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import derive

ROWS, COLUMNS = 10_000, 100
HEAD = f"""## Matrices

Functions derived by a model, against NumPy written by hand, for a {ROWS:,} by {COLUMNS} design.
Each time is the least of runs taken in turn. Ours also checks shapes, assumptions and conditioning.

| Result | By hand | Its time | Ours | Ratio |
|---|---|--:|--:|--:|"""


def cases() -> Iterator[tuple[str, str, Callable[[], Any], Callable[[], Any], int]]:
    rng = np.random.default_rng(0)
    X, y, b = (rng.normal(size=size) for size in ((ROWS, COLUMNS), ROWS, COLUMNS))
    model = derive.Model("Least squares", "X matrix(n, p), y vector(n), b vector(p), k > 0")
    model.define("RSS", "(y - X*b).T*(y - X*b)")
    gradient = model.derive("gradient", "Derivative(RSS, b)").closed_form().function
    fit, ridge = (
        model.derive(name, f"Derivative({loss}, b) = 0").closed_form().solve_for("b").function
        for name, loss in (("fit", "RSS"), ("ridge", "RSS + k*b.T*b"))
    )
    yield (
        "gradient",
        "2 * (X.T @ (X @ b - y))",
        lambda: 2 * (X.T @ (X @ b - y)),
        lambda: gradient(X, b, y),
        1000,
    )
    yield "least squares", "lstsq(X, y)", lambda: np.linalg.lstsq(X, y)[0], lambda: fit(X, y), 10
    yield (
        "ridge",
        "solve(X.T @ X + k * eye(p), X.T @ y)",
        lambda: np.linalg.solve(X.T @ X + 2 * np.eye(COLUMNS), X.T @ y),
        lambda: ridge(X, 2, y),
        50,
    )


def seconds(call: Callable[[], Any]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def measure() -> Iterator[str]:
    yield HEAD
    for name, code, by_hand, derived, runs in cases():
        np.testing.assert_allclose(derived(), by_hand(), rtol=1e-8)
        theirs, ours = np.min([(seconds(by_hand), seconds(derived)) for _ in range(runs)], axis=0)
        times = f"{theirs * 1e3:.3g} ms | {ours * 1e3:.3g} ms"
        yield f"| {name} | `{code}` | {times} | {theirs / ours:.2f} |"


if __name__ == "__main__":
    print("\n".join(measure()))
