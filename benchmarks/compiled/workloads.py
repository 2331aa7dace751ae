"""Whole jobs: likelihoods over data, edge values, and the calls that solvers make."""

import statistics
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import sympy
from sympy import (
    Determinant,
    I,
    IndexedBase,
    Matrix,
    MatrixSymbol,
    Sum,
    cos,
    exp,
    log,
    pi,
    sin,
    sqrt,
)

import numeric
from compiled.timing import fastest

# SymPy cannot print a determinant or trace without these.
MODULES = [{"Determinant": np.linalg.det, "Trace": np.trace}, "scipy", "numpy"]
ROWS, COVARIATES = 10**5, 5
X, Y, D, B = map(IndexedBase, "XYDB")
i, k, n = sympy.symbols("i k n", integer=True)
t, x, y, a, b = sympy.symbols("t x y a b")
random = np.random.default_rng(0)
# The name of a job, our call, and each peer's.
Job = tuple[str, partial[Any], dict[str, partial[Any]]]


def with_derivatives(term: sympy.Expr, size: int) -> list[Sum]:
    score = [term.diff(B[j]) for j in range(size)]
    curvature = [score[j].diff(B[m]) for j in range(size) for m in range(j + 1)]
    return [Sum(part, (i, 0, n - 1)) for part in (term, *score, *curvature)]


def flat(parts: Any) -> np.ndarray:
    value, gradient, hessian = map(np.asarray, parts)
    return np.r_[value, gradient, hessian[np.tril_indices(len(gradient))]]


def logistic(xp: Any, beta: Any, design: Any, outcome: Any) -> Any:
    eta = design @ beta
    odds = xp.exp(eta)
    p = odds / (1 + odds)
    value = outcome @ eta - xp.log1p(odds).sum()
    return value, (outcome - p) @ design, -(design.T * (p * (1 - p))) @ design


def weibull(xp: Any, beta: Any, design: Any, time: Any, event: Any) -> Any:
    """Proportional hazards with censoring. The last parameter is the shape."""
    logs, shape, events = xp.log(time), beta[-1], event.sum()
    z = design @ beta[:-1] + shape * logs
    hazard, both = xp.exp(z), xp.concatenate([design.T, logs[None]])
    last = xp.eye(len(beta))[-1]
    value = event @ (z - logs) + events * xp.log(shape) - hazard.sum()
    hessian = -(both * hazard) @ both.T - xp.outer(last, last) * events / shape**2
    return value, both @ (event - hazard) + last * events / shape, hessian


def in_numba(term: sympy.Expr, size: int, columns: list[Any]) -> Any:
    """One fused loop over the rows, written from the same derivatives."""
    import numba

    parts = [part.function.doit() for part in with_derivatives(term.doit(), size)]
    shared, parts = sympy.cse(parts, ignore=[], list=True)
    lines = [
        f"def sums(B, {', '.join(map(str, columns))}):",
        *(f"    s{j} = 0.0" for j in range(len(parts))),
        "    for i in range(len(X)):",
        *(f"        {name} = {value}" for name, value in shared),
        *(f"        s{j} += {part}" for j, part in enumerate(parts)),
        f"    return {', '.join(f's{j}' for j in range(len(parts)))}",
    ]
    scope = {"exp": np.exp, "log": np.log}
    exec("\n".join(lines), scope)
    return numba.njit(fastmath=True, error_model="numpy")(scope["sums"])


def regression(name: str, term: sympy.Expr, by_hand: Any, data: dict, start: Any) -> Iterator[Job]:
    import jax

    jax.config.update("jax_enable_x64", True)
    size, columns, optimum = len(start), list(data.values()), start
    for _ in range(12):
        _, gradient, hessian = by_hand(np, optimum, *columns)
        optimum = optimum - np.linalg.solve(hessian, gradient)
    loop, traced = in_numba(term, size, list(data)), jax.jit(partial(by_hand, jax.numpy))
    on_device = list(map(jax.numpy.asarray, columns))
    for label, at, options in [
        ("default", start, {}),
        # Near 0 the Hessian is almost diagonal, so some of its entries take a second pass.
        ("default, near 0", np.r_[start[:COVARIATES] / 10, start[COVARIATES:]], {}),
        ("`bounds=True`, at the optimum", optimum, {"bounds": True}),
        ("default, at the optimum", optimum, {}),
    ]:
        ours = numeric.lambdify([B, *data, n], with_derivatives(term, size), **options)
        found, expected = (
            np.atleast_2d(ours(at, *columns, ROWS))[0],
            flat(by_hand(np, at, *columns)),
        )
        assert np.allclose([found, loop(at, *columns)], expected, rtol=1e-9, atol=1e-7), name
        peers = {
            "NumPy": partial(by_hand, np, at, *columns),
            "numba": partial(loop, at, *columns),
            "JAX": partial(lambda *v: jax.block_until_ready(traced(*v)), at, *on_device),
        }
        yield f"{name}, {label}", partial(ours, at, *columns, ROWS), peers


def regressions() -> Iterator[Job]:
    design, truth = random.normal(size=(ROWS, COVARIATES)), random.normal(0, 0.4, COVARIATES)
    eta, rates = Sum(X[i, k] * B[k], (k, 0, COVARIATES - 1)), np.exp(design @ truth)
    outcomes = 1.0 * (random.random(ROWS) < rates / (1 + rates))
    term = Y[i] * eta - log(1 + exp(eta))
    yield from regression("Logistic", term, logistic, {X: design, Y: outcomes}, truth / 2)
    times, shape = (random.exponential(size=ROWS) / rates) ** (1 / 1.5), B[COVARIATES]
    data = {X: design, Y: np.minimum(times, 2), D: 1.0 * (times < 2)}
    z = eta + shape * log(Y[i])
    term = D[i] * (log(shape) + z - log(Y[i])) - exp(z)
    yield from regression("Weibull", term, weibull, data, np.r_[truth / 2, 1.2])


def beside_sympy(name: str, args: Any, expr: Any, *values: Any) -> Job:
    ours, theirs = (
        numeric.lambdify(args, expr),
        sympy.lambdify(args, expr, MODULES, cse=np.ndim(values[0]) < 2),
    )
    for _ in range(600 if np.size(values[0]) == 1 else 4):  # until all is compiled
        found = ours(*values)
    assert np.allclose(found, theirs(*values), rtol=1e-9, atol=1e-9, equal_nan=True), name
    return name, partial(ours, *values), {"sympy.lambdify": partial(theirs, *values)}


def edges() -> Iterator[Job]:
    plain, is_odd = random.uniform(0.1, 3, ROWS), random.random(ROWS) < 0.25
    zeros, infinities, others = (np.where(is_odd, odd, plain) for odd in (0, np.inf, 5))
    yield beside_sympy("Zero divisors", [x, a, b], 1 / (1 + (a / x) ** b), zeros, 2.0, 1.7)
    yield beside_sympy("Infinite inputs", x, exp(-x) / (1 + x), infinities)
    yield beside_sympy("`exp(x) - exp(y)`, mostly at x = y", [x, y], exp(x) - exp(y), plain, others)
    yield beside_sympy("`sin(2*pi*x)` on quarters", x, sin(2 * pi * x), np.arange(ROWS) % 400 / 4)
    yield beside_sympy("Outside the domain", x, sqrt(x) * exp(-x), np.where(is_odd, -plain, plain))


def solvers() -> Iterator[Job]:
    import symengine
    from scipy.integrate import quad

    lorenz = [10 * (y - x), x * (28 - a) - y, x * y - 8 * a / 3]
    yield beside_sympy("An ODE's `f(t, y)`", [t, (x, y, a)], lorenz, 0.0, np.array([1.0, 2, 3]))
    state, gap = [x, y, a, b], x - y
    swings = [
        (-3 * sin(x) - sin(x - 2 * y) - 2 * sin(gap) * (b**2 + a**2 * cos(gap))),
        2 * sin(gap) * (2 * a**2 + 2 * cos(x) + b**2 * cos(gap)),
    ]
    jacobian = Matrix([a, b, *(swing / (3 - cos(2 * gap)) for swing in swings)]).jacobian(state)
    name, ours, _ = beside_sympy(
        "A double pendulum's Jacobian at rest", state, jacobian, *[0.0] * 4
    )
    peer = symengine.Lambdify(state, jacobian, backend="llvm", cse=True)
    yield name, ours, {"SymEngine": partial(peer, np.zeros(4))}
    bell = exp(-(x**2)) * cos(3 * x)
    ours, theirs = numeric.lambdify(x, bell).low_level_callable, sympy.lambdify(x, bell, "math")
    yield "`quad`", partial(quad, ours, -9, 9), {"sympy.lambdify": partial(quad, theirs, -9, 9)}


def first_calls() -> Iterator[Job]:
    """Compiling, and one call at 100 points, for the Jacobian of nine coupled pendulums."""
    import symengine

    angles, speeds = sympy.symbols("q:9"), sympy.symbols("w:9")
    state, points = [*angles, *speeds], random.uniform(0, 2, (18, 100))
    swings = [
        (-9.81 * sin(p) - sum(sin(p - q) * w**2 for q, w in zip(angles, speeds)))
        / (10 - sum(cos(p - q) ** 2 for q in angles))
        for p in angles
    ]
    jacobian = Matrix([*speeds, *swings]).jacobian(state)
    ours = partial(lambda: numeric.lambdify(state, jacobian)(*points))
    peer = partial(lambda: symengine.Lambdify(state, jacobian, backend="llvm", cse=True)(points.T))
    assert np.allclose(np.moveaxis(ours(), 2, 0), peer())
    yield "An 18×18 Jacobian's first array call", ours, {"SymEngine": peer}


def matrices() -> Iterator[Job]:
    def normal(A: Any, v: Any) -> Any:
        return -(log(Determinant(A)) + sympy.Trace(v.T * A.inv() * v)) / 2

    for size, text, form in [
        (50, "`A*v`", lambda A, v: A * v),
        (4, "`A.inv()*v`", lambda A, v: A.inv() * v),
        (10, "`log(det(A))`", lambda A, v: log(Determinant(A))),
        (50, "`log(det(A))`", lambda A, v: log(Determinant(A))),
        (10, "A normal log-density", normal),
        (50, "`A.inv()*v`", lambda A, v: A.inv() * v),
        (50, "`A*A.T`", lambda A, v: A * A.T),
    ]:
        A, v = MatrixSymbol("A", size, size), MatrixSymbol("v", size, 1)
        sample = random.normal(size=(size, 2 * size))
        values = sample @ sample.T / size, random.normal(size=(size, 1))
        yield beside_sympy(f"{text} at {size}×{size}", [A, v], form(A, v), *values)


def complex_values() -> Iterator[Job]:
    plain, z = random.uniform(0.1, 3, ROWS), random.normal(size=(ROWS, 2)) @ [1, 1j]
    response = exp(-I * x / 5) / (1 - x**2 + I * x / 3)
    yield beside_sympy("A frequency response", x, response, plain)
    yield beside_sympy("A frequency response, at one point", x, response, 1.5)
    yield beside_sympy("Complex `x**3 - 2*x + 1`", x, x**3 - 2 * x + 1, z)
    yield beside_sympy("Complex `sqrt(x)*log(1 + x)`", x, sqrt(x) * log(1 + x), z)
    yield beside_sympy("A complex step", x, exp(x) * sin(x) / sqrt(1 + x**2), plain + 1e-20j)


def special_functions() -> Iterator[Job]:
    wide = random.uniform(0.01, 30, ROWS // 5)
    for expr, order, points in [
        (sympy.besselj(0, x), 0, wide),
        (sympy.bessely(1, x), 0, wide),
        (sympy.besselk(0, x), 0, wide),
        (sympy.besselj(a, x), 5, wide),
        (sympy.besselj(a, x), 2.3, wide),
        (sympy.bessely(a, x), 2.3, wide),
        (sympy.besselk(a, x), 2.3, wide),
        (sympy.airyai(x), 0, wide - 15),
        (sympy.Ei(x), 0, wide - 15),
        (sympy.Si(x), 0, wide),
        (sympy.zeta(x), 0, wide + 1),
        (sympy.acot(x), 0, wide),
        (sympy.legendre(a, x), 20, wide / 15 - 1),
        (sympy.hermite(a, x), 10, wide / 5 - 3),
    ]:
        name = f"`{expr}`" + (f", a = {order}" if order else "")
        yield beside_sympy(name, [x, a], expr, points, order)


GROUPS: list[Callable[[], Iterator[Job]]] = [
    regressions,
    edges,
    solvers,
    first_calls,
    matrices,
    complex_values,
    special_functions,
]


def gains(groups: list[Callable[[], Iterator[Job]]] = GROUPS) -> dict[str, str]:
    """For each job, the gain over the fastest peer."""
    found, ratios = {}, []
    for name, ours, peers in (job for group in groups for job in group()):
        times = fastest([("ours", ours), *peers.items()])
        rival = min(peers, key=times.__getitem__)
        ratios.append(times[rival] / times["ours"])
        found[name] = f"{ratios[-1]:.2g}× {rival}"
    return found | {"**Geometric mean**": f"**{statistics.geometric_mean(ratios):.2g}×**"}
