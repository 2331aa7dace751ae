"""Formulas on arrays and scalars, beside the fastest peer that gives right answers, on one core."""

import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import sympy
from sympy import Matrix, Rational, Sum, binomial, erfc, exp, gamma, log, loggamma, pi, sqrt

import numeric
from compiled.timing import fastest
from numeric.exact import Evaluator

SIZES = (10**6, 10**3, 1)
CHECKED = 40  # points at which every contender is compared with the reference evaluator
a, b, k, m, n, p, q, s, x, y, mu, nu, N = sympy.symbols("a b k m n p q s x y mu nu N")


@dataclass
class Kernel:
    """A formula and its inputs: a number, or a range to draw floats or integers from.

    Peers get `for_peers` as well, where that is how one would write the formula for them.
    """

    name: str
    expr: Any
    inputs: dict[sympy.Symbol, Any]
    for_peers: Any = None
    scipy: Callable[..., Any] | None = None
    symbols: list[sympy.Symbol] = field(init=False)

    def __post_init__(self) -> None:
        self.symbols = list(self.inputs)

    def sample(self, size: int) -> list[Any]:
        random = np.random.default_rng(0)

        def draw(given: Any) -> Any:
            if not isinstance(given, tuple):
                return given
            return (random.integers if isinstance(given[0], int) else random.uniform)(*given, size)

        columns = [draw(given) for given in self.inputs.values()]
        return [np.ravel(c)[0].item() for c in columns] if size == 1 else columns


def tuned() -> list[Kernel]:
    from scipy import special

    face = (1 - 2 * a) / 4
    loss = (
        face
        / 4
        * (
            1 / (2 * a + face)
            + 1 / (a + face)
            + 3 / (2 * a + 3 * face)
            + 4 * a / (a**2 + 2 * face**2)
        )
    )
    ways = [(0, 0, 1), (0, 2, 0), (1, 2, 0), (2, 2, 0), (3, 2, 0), (4, 0, 2)]
    cells = [c0 * face**2 + c1 * a * face + c2 * a**2 for c0, c1, c2 in ways + ways[-2::-1]]
    rolls = [41, 62, 79, 103, 137, 172, 127, 99, 83, 58, 39]
    r = 1 - p - q
    groups = [p**2 + 2 * p * r, q**2 + 2 * q * r, 2 * p * q, r**2]
    information = Matrix(
        2, 2, lambda i, j: sum(g.diff((p, q)[i]) * g.diff((p, q)[j]) / g for g in groups)
    )
    tank = binomial(m - 1, k - 1) / binomial(N, k)
    tank_logs = loggamma(m) - loggamma(m - k + 1) + loggamma(N - k + 1) - loggamma(N + 1)
    game = Sum(binomial(2 * n, y) * p**y * (1 - p) ** (2 * n - y), (y, n + 1, 2 * n))

    def win(n: Any, p: Any) -> Any:
        return special.betainc(n + 1, n, p)

    def tank_pmf(m: Any, k: Any, N: Any) -> Any:
        return special.binom(m - 1, k - 1) / special.binom(N, k)

    shave, chance = {a: (0.01, 0.49)}, (0.3, 0.5)
    return [
        Kernel("dice loss, formula (5)", loss, shave),
        Kernel("its second derivative", loss.diff(a, 2), shave),
        Kernel("dice log-likelihood", sum(f * log(cell) for f, cell in zip(rolls, cells)), shave),
        Kernel("ABO information, 2×2", information, {p: (0.05, 0.45), q: (0.05, 0.45)}),
        Kernel(
            "tank pmf, N < 160",
            tank,
            {m: (20, 100), k: (1, 20), N: (100, 160)},
            k * exp(tank_logs),
            tank_pmf,
        ),
        Kernel(
            "unfair game sum, n = 10",
            game.subs(n, 10),
            {p: chance},
            game.subs(n, 10).doit(),
            partial(win, 10),
        ),
        Kernel("unfair game sum, n = 1000", game, {n: 1000, p: chance}, sympy.nan, win),
        Kernel(
            "normal log-density",
            -((x - mu) ** 2) / (2 * s**2) - log(s) - log(2 * pi) / 2,
            {x: (-3.0, 3.0), mu: (-1.0, 1.0), s: (0.5, 2.0)},
        ),
        Kernel("softplus", log(1 + exp(x)), {x: (-10.0, 10.0)}, scipy=lambda x: np.logaddexp(0, x)),
        Kernel(
            "gamma density",
            b**a * x ** (a - 1) * exp(-b * x) / gamma(a),
            {x: (0.1, 10.0), a: (0.5, 20.0), b: (0.5, 3.0)},
            exp(a * log(b) + (a - 1) * log(x) - b * x - loggamma(a)),
        ),
    ]


def untuned() -> list[Kernel]:
    from scipy import special

    def normal(centre: Any, spread: Any) -> Any:
        return exp(-((x - centre) ** 2) / (2 * spread**2)) / (spread * sqrt(2 * pi))

    student = (
        gamma((nu + 1) / 2) / (sqrt(nu * pi) * gamma(nu / 2)) * (1 + x**2 / nu) ** (-(nu + 1) / 2)
    )
    beta = (a - 1) * log(x) + (b - 1) * log(1 - x) + loggamma(a + b) - loggamma(a) - loggamma(b)
    counts = loggamma(k + s) - loggamma(s) - loggamma(k + 1) + s * log(p) + k * log(1 - p)
    logistic = y * (a + b * x) - log(1 + exp(a + b * x))
    shape, real = (0.5, 10.0), (-4.0, 4.0)
    return [
        Kernel("Student t density", student, {x: real, nu: (1.0, 30.0)}),
        Kernel("beta log-density", beta, {x: (0.01, 0.99), a: shape, b: shape}),
        Kernel("negative binomial log-pmf", counts, {k: (0, 50), s: shape, p: (0.1, 0.9)}),
        Kernel(
            "logistic regression gradient",
            (logistic.diff(a), logistic.diff(b)),
            {y: (0, 2), x: real, a: 0.3, b: -1.2},
        ),
        Kernel(
            "Weibull density",
            k / s * (x / s) ** (k - 1) * exp(-((x / s) ** k)),
            {x: (0.1, 5.0), k: 1.7, s: 2.0},
        ),
        Kernel(
            "log-normal tail",
            erfc((log(x) - mu) / (s * sqrt(2))) / 2,
            {x: (0.1, 50.0), mu: 0.5, s: 0.8},
            scipy=lambda x, mu, s: special.ndtr((mu - np.log(x)) / s),
        ),
        Kernel(
            "probit log-likelihood", log(erfc(-x / sqrt(2)) / 2), {x: real}, scipy=special.log_ndtr
        ),
        Kernel(
            "gamma score for the shape",
            log(b) + log(x) - sympy.digamma(a),
            {x: shape, a: shape, b: (0.5, 3.0)},
        ),
        Kernel(
            "chi-squared tail",
            sympy.uppergamma(k / 2, x / 2) / gamma(k / 2),
            {k: (1, 20), x: (0.1, 40.0)},
            scipy=special.chdtrc,
        ),
        Kernel(
            "normal mixture log-density",
            log(p * normal(a, s) + (1 - p) * normal(b, Rational(3, 2))),
            {x: real, p: 0.3, a: -1.0, s: 0.7, b: 2.0},
        ),
    ]


def entries(expr: Any) -> list[sympy.Expr]:
    return list(expr) if isinstance(expr, tuple | Matrix) else [expr]


def with_numba(kernel: Kernel, expr: Any) -> tuple[Any, Any]:
    """A loop over arrays, and the function of scalars that it calls."""
    import numba

    jit = numba.njit(fastmath=True, error_model="numpy")
    one = jit(sympy.lambdify(kernel.symbols, expr, "math", cse=True))
    names = [f"v{i}" for i in range(len(kernel.symbols))]
    is_array = [isinstance(given, tuple) for given in kernel.inputs.values()]
    outputs = [f"out{i}" for i in range(len(entries(expr)))]
    lines = [
        f"def loop({', '.join(names)}):",
        f"    n = len({names[is_array.index(True)]})",
        *(f"    {out} = np.empty(n)" for out in outputs),
        "    for i in range(n):",
        f"        {', '.join(f'{out}[i]' for out in outputs)} = "
        f"one({', '.join(name + '[i]' * array for name, array in zip(names, is_array))})",
        f"    return {', '.join(outputs)}",
    ]
    scope = {"np": np, "one": one}
    exec("\n".join(lines), scope)
    return jit(scope["loop"]), one


def with_symengine(kernel: Kernel, expr: Any) -> Any:
    """SymEngine takes one table of inputs, which is built outside the time measured."""
    import symengine

    function = symengine.Lambdify(kernel.symbols, entries(expr), backend="llvm", cse=True)

    def bind(*columns: Any) -> Any:
        table = np.stack(np.broadcast_arrays(*columns), -1).astype(float)
        return partial(lambda: function(table).T)

    return bind


def with_jax(kernel: Kernel, expr: Any) -> Any:
    import jax

    jax.config.update("jax_enable_x64", True)
    function = jax.jit(sympy.lambdify(kernel.symbols, expr, "jax", cse=True))

    def bind(*columns: Any) -> Any:
        on_device = [jax.numpy.asarray(c) for c in columns]
        return partial(lambda: jax.block_until_ready(function(*on_device)))

    return bind


def peers(kernel: Kernel) -> Iterator[tuple[str, Callable[[], Any]]]:
    """Each peer's name, and how to build what binds it to inputs."""

    def plain(function: Any, for_scalars: Any = None) -> Any:
        return lambda *v: partial(function if any(map(np.ndim, v)) else for_scalars or function, *v)

    def with_sympy(expr: Any, *modules: Any) -> Any:
        return plain(
            *(
                sympy.lambdify(kernel.symbols, expr, module, cse=module != "numexpr")
                for module in modules
            )
        )

    if kernel.scipy:
        yield "SciPy", partial(plain, kernel.scipy)
    if kernel.for_peers is sympy.nan:
        return
    for expr in filter(
        None, (kernel.expr if not isinstance(kernel.expr, Sum) else None, kernel.for_peers)
    ):
        expr = tuple(expr) if isinstance(expr, Matrix) else expr
        yield "sympy.lambdify", partial(with_sympy, expr, ["scipy", "numpy"])
        yield "sympy.lambdify", partial(with_sympy, expr, "math")
        yield "numexpr", partial(with_sympy, expr, "numexpr")
        yield "numba", lambda expr=expr: plain(*with_numba(kernel, expr))
        yield "SymEngine", partial(with_symengine, kernel, expr)
        yield "JAX", partial(with_jax, kernel, expr)


def is_right(result: Any, exact: np.ndarray, tolerance: float) -> bool:
    got = np.asarray(result, float).reshape(len(exact), -1)[:, : exact.shape[1]]
    return bool(np.all(abs(got - exact) <= tolerance * abs(exact)))


def exact_values(kernel: Kernel, columns: list[Any]) -> np.ndarray:
    points = list(zip(*(np.ravel(c)[:CHECKED].tolist() for c in np.broadcast_arrays(*columns))))
    references = [Evaluator(entry, kernel.symbols) for entry in entries(kernel.expr)]
    return np.array([[reference.double(*point) for point in points] for reference in references])


def compare(kernel: Kernel) -> tuple[float, list[dict[str, float]]]:
    """Seconds to the first result, and each right contender's seconds a call at each size."""
    start = time.process_time()
    ours = numeric.lambdify(kernel.symbols, kernel.expr)
    ours(*kernel.sample(1000))
    compiling = time.process_time() - start
    binders = []
    for name, build in peers(kernel):
        try:
            binders.append((name, build()))
        except Exception:  # a peer that cannot express the formula does not compete
            continue
    timings = []
    for size in SIZES:
        columns = kernel.sample(size)
        exact = exact_values(kernel, columns)
        calls = [("ours", partial(ours, *columns))]
        assert all(is_right(ours(*columns), exact, 1e-12) for _ in range(4)), kernel.name
        for name, bind in binders:
            try:
                if is_right((call := bind(*columns))(), exact, 1e-9):
                    calls.append((name, call))
            except Exception:
                continue
        timings.append(fastest(calls))
    return compiling, timings


def table(kernels: list[Kernel]) -> str:
    lines = [
        "| Formula | Ours, ns an element | sympy.lambdify | numba "
        "| Gain at 1e6 | Gain at 1e3 | Gain on scalars | First result |",
        "|---|--:|--:|--:|---|---|---|--:|",
    ]
    gains, compile_times = [], []
    for kernel in kernels:
        compiling, timings = compare(kernel)
        rivals = [min(set(times) - {"ours"}, key=times.__getitem__) for times in timings]
        gains.append([times[rival] / times["ours"] for times, rival in zip(timings, rivals)])
        compile_times.append(compiling)
        large = [
            f"{1e3 * timings[0][name]:.3g}" if name in timings[0] else "–"
            for name in ("ours", "sympy.lambdify", "numba")
        ]
        ratios = [f"{gain:.1f}× {rival}" for gain, rival in zip(gains[-1], rivals)]
        lines.append(f"| {' | '.join([kernel.name, *large, *ratios])} | {1e3 * compiling:.0f} ms |")
    means = " | ".join(f"**{statistics.geometric_mean(column):.1f}×**" for column in zip(*gains))
    typical = f"median {1e3 * statistics.median(compile_times):.0f} ms"
    return "\n".join([*lines, f"| **Geometric mean** | | | | {means} | {typical} |"])


def growth() -> str:
    """Time to the first result for a sum of many different terms."""
    lines = ["| Nodes | First result |", "|--:|--:|"]
    for terms in (10, 100, 1000):
        expr = sympy.Add(*(exp(-x / j) * y / (j + x**2) for j in range(2, terms + 2)))
        start = time.process_time()
        numeric.lambdify([x, y], expr)(np.ones(100), np.ones(100))
        seconds = time.process_time() - start
        lines.append(
            f"| {sum(1 for _ in sympy.preorder_traversal(expr)):,} | {1e3 * seconds:.0f} ms |"
        )
    return "\n".join(lines)


def report() -> str:
    start = time.process_time()
    numeric.lambdify([x], x + 1)(np.ones(100))
    warming = time.process_time() - start
    return f"""## Compiled formulas

One core, error bound on, output allocation included, the least CPU time of many calls. A gain is
over the fastest of sympy.lambdify, numba (fastmath), SymEngine (LLVM), JAX, numexpr and SciPy that
is right to 1e-9. "First result" is `lambdify` and its first call; the first in a process takes
{1e3 * warming:.0f} ms more, to import and to compile what all functions share.

The compiler was tuned on these:

{table(tuned())}

These were chosen beforehand and not tuned to:

{table(untuned())}

Compile time grows with the formula like this:

{growth()}
"""
