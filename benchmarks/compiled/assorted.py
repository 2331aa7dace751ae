"""A hundred formulas from four fields, beside the better of numba and NumPy where it is right."""

import re
import statistics
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import sympy

import numeric
from compiled.elementwise import Kernel, exact_values, is_right, with_numba
from compiled.timing import fastest

SIZE = 4096


def kernels() -> Iterator[tuple[str, Kernel]]:
    for line in Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines()[1:]:
        if line.startswith("["):
            field = line[1:-1]
            continue
        name, formula, ranges = map(str.strip, line.split("|"))
        names = sorted(set(re.findall(r"[A-Za-z]\w*(?![\w(])", formula)) - {"pi"})
        symbols = {name: sympy.Symbol(name) for name in names}
        inputs = dict.fromkeys(symbols.values(), (0.5, 4.0))
        for symbol, low, high in map(str.split, filter(None, ranges.split(", "))):
            inputs[symbols[symbol]] = float(low), float(high)
        yield field, Kernel(name, sympy.sympify(formula, symbols), inputs)


def gain(kernel: Kernel) -> float | None:
    """The quicker right peer's time over ours, or None if neither is right."""
    columns, ours = kernel.sample(SIZE), numeric.lambdify(kernel.symbols, kernel.expr)
    exact = exact_values(kernel, columns)
    assert all(is_right(ours(*columns), exact, 1e-12) for _ in range(4)), kernel.name
    peers = {
        "NumPy": sympy.lambdify(kernel.symbols, kernel.expr, ["scipy", "numpy"], cse=True),
        "numba": with_numba(kernel, kernel.expr)[0],
    }
    right = {name: f for name, f in peers.items() if is_right(f(*columns), exact, 1e-9)}
    if not right:
        return None
    times = fastest([(name, partial(f, *columns)) for name, f in {"ours": ours, **right}.items()])
    return min(times[name] for name in right) / times["ours"]


def gains() -> dict[str, str]:
    """For each field and for all, the geometric mean of the gains, and the least."""
    found: dict[str, dict[str, float]] = {}
    for field, kernel in kernels():
        if ratio := gain(kernel):
            found.setdefault(field, {})[kernel.name] = ratio
    found["**All**"] = {name: x for field in found.values() for name, x in field.items()}
    return {f"{field}, {len(x)}": _summary(x) for field, x in found.items()}


def _summary(gains: dict[str, float]) -> str:
    worst, mean = min(gains, key=gains.__getitem__), statistics.geometric_mean(gains.values())
    return f"{mean:.1f}×; least {gains[worst]:.1f}× ({worst})"
