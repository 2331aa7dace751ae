"""Exported NumPy code beside `sympy.lambdify`'s."""

import runpy
import tempfile
from pathlib import Path
from statistics import geometric_mean
from time import process_time

import numpy as np
import sympy

import derive
from derive.notation import read, to_sympy
from numeric.held import release

SIZES = (1000, 1_000_000)
# Each symbol is drawn from 0.1 to 0.9.
FORMULAS = {
    "normal density": "exp(-(x - m)^2/(2*s^2))/(s*sqrt(2*pi))",
    "gamma density": "b^a*x^(a - 1)*exp(-b*x)/gamma(a)",
    "logistic": "1/(1 + exp(-x))",
    "entropy": "-p*log(p) - (1 - p)*log(1 - p)",
    "polynomial": "x^5 + 3*x^4 + 2*x^3 + x + 7",
    "dice information": "(2784*a^5 + 2960*a^4 + 34*a + 3)/(a*(2*a + 1)*(2*a + 3)*(6*a + 1))",
    "log odds variance": "1/(n*p) + 1/(n*(1 - p)) + 1/(m*q) + 1/(m*(1 - q))",
    "at least one": "1 - (1 - p)^n",
    "softmax": "exp(a)/(exp(a) + exp(b) + exp(c))",
    "Lennard-Jones": "4*u*((s/r)^12 - (s/r)^6)",
}


def seconds(function, args):
    """The least CPU time of a call, in five runs."""
    repeats, times = max(1, 50_000 // len(args[0])), []
    for _ in range(5):
        start = process_time()
        for _ in range(repeats):
            function(*args)
        times.append((process_time() - start) / repeats)
    return min(times)


def ratios(formula, folder):
    expr = release(to_sympy(read(formula)))
    symbols = sorted(expr.free_symbols, key=str)
    assume = ", ".join(f"0 < {x} < 1" for x in symbols)
    derive.export(formula, path := Path(folder) / "f.py", assume, arrays="numpy")
    ours, theirs = runpy.run_path(str(path))["f"], sympy.lambdify(symbols, expr)
    for size in SIZES:
        args = np.random.default_rng(0).uniform(0.1, 0.9, (len(symbols), size))
        assert np.allclose(ours(*args), theirs(*args), rtol=1e-8)
        yield seconds(theirs, args) / seconds(ours, args)


def measure() -> str:
    with tempfile.TemporaryDirectory() as folder:
        rows = {name: [*ratios(formula, folder)] for name, formula in FORMULAS.items()}
    rows["geometric mean"] = [*map(geometric_mean, zip(*rows.values()))]
    return "\n".join(
        [
            "## Exported NumPy code",
            "",
            "`derive export --arrays numpy`, with its guards and error checks, beside "
            "`sympy.lambdify`. Every argument is an array.",
            "",
            "| Formula | " + " | ".join(f"{size:,} points" for size in SIZES) + " |",
            "|---|" + "--:|" * len(SIZES),
            *(f"| {k} | " + " | ".join(f"{x:.2f}x" for x in row) + " |" for k, row in rows.items()),
        ]
    )


if __name__ == "__main__":
    print(measure())
