"""Bootstrap refits beside hand-vectorised EM, and whole commands on large inputs."""

import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np

import derive

REFITS = 10_000
TOLERANCE = 1e-10
ROLLS = [41, 62, 79, 103, 137, 172, 127, 99, 83, 58, 39]
GROUPS = [186, 38, 13, 284]


def dice_em(counts: np.ndarray, start: np.ndarray) -> np.ndarray:
    """EM worked out by hand, on the sums folded about 7, for all the samples at once."""
    f = counts.T / (2 * counts[0].sum())
    known, f4, f5, f6, f7 = f[0] + f[10] + (f[1] + f[9]) / 2, *(f[2:5] + f[8:5:-1]), f[5]
    a = np.full(len(counts), start[0])
    while True:
        b, square = 0.25 - 0.5 * a, a * a
        new = known + a * (f4 / (2 * a + b) + f5 / (2 * (a + b)) + f6 / (2 * a + 3 * b))
        new += f7 * square / (square + 2 * b * b)
        if abs(new - a).max() < TOLERANCE:
            return new[:, None]
        a = new


def abo_em(counts: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Gene counting, for all the samples at once."""
    a, b, ab, _ = np.ascontiguousarray(counts.T) / (2 * counts[0].sum())
    p, q, with_a, with_b = *(np.full(len(counts), x) for x in start), a + ab, b + ab
    while True:
        twice_r = 2 * (1 - p - q)
        new_p, new_q = with_a + a * p / (p + twice_r), with_b + b * q / (q + twice_r)
        if max(abs(new_p - p).max(), abs(new_q - q).max()) < TOLERANCE:
            return np.column_stack([new_p, new_q])
        p, q = new_p, new_q


def fastest(work: Callable[[], object], runs: int = 30) -> float:
    return min(timeit.repeat(work, number=1, repeat=runs))


def refit_row(name: str, data: list[int], em: Callable[..., np.ndarray]) -> str:
    fit = derive.fit(derive.load(name), data)
    start, shares = fit.peak.point, np.divide(data, sum(data))

    def draw() -> np.ndarray:
        return np.random.default_rng(0).multinomial(fit.size, shares, REFITS)

    counts = draw()
    assert np.allclose(fit.refit(counts), em(counts, start), rtol=0, atol=1e-9)
    ours, theirs = fastest(lambda: fit.refit(counts)), fastest(lambda: em(counts, start))
    whole = fastest(lambda: em(draw(), start)) / fastest(lambda: fit.bootstrap(REFITS))
    times = f"{ours * 1e3:.2f} | {theirs * 1e3:.2f}"
    return f"| `{name}` | {times} | {theirs / ours:.1f}x | {whole:.1f}x |"


def command_row(what: str, *arguments: str) -> str:
    command = [sys.executable, "-m", "derive", *arguments]
    seconds = fastest(lambda: subprocess.run(command, check=True, capture_output=True), runs=3)
    return f"| {what} | {seconds:.1f} |"


def command_rows() -> list[str]:
    rng = np.random.default_rng(0)
    sums = rng.integers(1, 7, (1_000_000, 2)).sum(axis=1)
    groups = rng.choice(["A", "B", "AB", "O"], len(sums), p=np.divide(GROUPS, sum(GROUPS)))
    with tempfile.TemporaryDirectory() as folder:
        rolls, people = Path(folder, "rolls.csv"), Path(folder, "people.csv")
        rolls.write_text("\n".join(["sum", *map(str, sums.tolist())]))
        people.write_text("id,group\n" + "".join(f"{i},{x}\n" for i, x in enumerate(groups, 1)))
        return [
            command_row("Derive two dice", "show", "shaved-dice"),
            command_row("Derive six dice", "show", "shaved-dice", "--with", "dice=6"),
            command_row("Fit a million raw sums", "fit", "shaved-dice", str(rolls)),
            command_row("Fit a million numbered blood groups", "fit", "abo", str(people)),
        ]


def measure() -> str:
    return "\n".join(
        [
            "## Fitting",
            "",
            f"{REFITS:,} bootstrap samples are refitted from the estimate, beside EM worked out by "
            "hand and vectorised over the samples in NumPy. The two agree to 1e-9. The last column "
            "adds the drawing of the samples, which both leave to NumPy.",
            "",
            "| Model | derive, ms | NumPy EM, ms | Gain | With drawing |",
            "|---|---|---|---|---|",
            refit_row("shaved-dice", ROLLS, dice_em),
            refit_row("abo", GROUPS, abo_em),
            "",
            "Whole commands, with start-up, every proof and compiling:",
            "",
            "| Command | Seconds |",
            "|---|---|",
            *command_rows(),
        ]
    )


if __name__ == "__main__":
    print(measure())
