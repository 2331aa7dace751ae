"""Binary quadratics beside SymPy's `diophantine`."""

import json
import signal
from pathlib import Path
from statistics import median
from time import perf_counter

import sympy

import derive
from derive.notation import read, to_sympy

CASES = Path(__file__).parents[1] / "tests" / "quadratics" / "diophantine.jsonl"
PATIENCE = 1.0  # seconds


def ours(case):
    """The best of three times to read an equation and find its complete answer."""
    seconds = []
    for _ in range(3):
        start = perf_counter()
        _ = derive.solve_integers(case["equation"]).families
        seconds.append(perf_counter() - start)
    return min(seconds)


def theirs(case):
    """SymPy's time, or PATIENCE if it needs longer."""

    def give_up(*_):
        raise TimeoutError

    equation, start = to_sympy(read(case["equation"])), perf_counter()
    signal.signal(signal.SIGALRM, give_up)
    signal.setitimer(signal.ITIMER_REAL, PATIENCE)
    try:
        sympy.diophantine(equation)
    except TimeoutError:
        return PATIENCE
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
    return perf_counter() - start


def row(name, times):
    mine, peer = zip(*times)
    at_least = "≥ " * (median(peer) >= PATIENCE)
    return (
        f"| {name} | {len(mine)} | {median(mine) * 1e3:.2f} | {max(mine) * 1e3:.2f} "
        f"| {at_least}{median(peer) * 1e3:.0f} | {peer.count(PATIENCE)} "
        f"| {at_least}{median(peer) / median(mine):.0f}x |"
    )


def measure() -> str:
    kinds = {}
    for case in map(json.loads, CASES.read_text().splitlines()):
        kind = "degenerate" if case["kind"].startswith("degenerate") else case["kind"]
        kinds.setdefault(kind, []).append((ours(case), theirs(case)))
    return "\n".join(
        [
            "## Binary quadratics",
            "",
            "`derive.solve_integers`, from the text of an equation to its complete answer, without "
            f"the derivation. SymPy's `diophantine` is stopped after {PATIENCE:.0f} s.",
            "",
            "| Kind | Cases | Median (ms) | Worst (ms) | SymPy (ms) | SymPy stopped | Ratio |",
            "|---|--:|--:|--:|--:|--:|--:|",
            *(row(kind, times) for kind, times in sorted(kinds.items())),
            row("all", [pair for times in kinds.values() for pair in times]),
        ]
    )


if __name__ == "__main__":
    print(measure())
