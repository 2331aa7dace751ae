"""`derive check --strict` beside Math-Verify, on the test suite's short manuscripts."""

import json
import logging
import tempfile
from itertools import pairwise
from pathlib import Path
from time import process_time

import math_verify

import derive
from derive.manuscript.reading.chains import Outline
from derive.manuscript.reading.passages import find_passages
from derive.notation.tex.tokens import spelled

CASES = Path(__file__).parents[1] / "tests" / "manuscript" / "manuscripts.jsonl"


def ours(path, assume):
    """Whether each step is accepted (True), rejected (False) or left open (None)."""
    steps = derive.check(path, assume, strict=True).steps
    return [{"proved": True, "tested": True, "refuted": False}.get(s.status) for s in steps]


def peer(chains):
    """Math-Verify compares two formulas, takes no assumptions, and leaves nothing open."""
    parsed = [[math_verify.parse(f"${side}$") for side in sides] for sides in chains]
    return [math_verify.verify(a, b) for sides in parsed for a, b in pairwise(sides)]


def timed(check, *arguments):
    start = process_time()
    return check(*arguments), process_time() - start


def run(case, path):
    path.write_text(case["latex"], encoding="utf-8")
    chains = [list(map(spelled, chain.sides)) for chain in Outline(find_passages(path)).chains]
    truth = [step not in case["wrong_steps"] for step in range(1, case["steps"] + 1)]
    return truth, timed(ours, path, case["assume"]), timed(peer, chains)


def measure() -> str:
    logging.disable()  # Math-Verify reports each of its timeouts
    cases = list(map(json.loads, CASES.read_text(encoding="utf-8").splitlines()))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "case.tex")
        run({"latex": r"$\frac{x}{2} = x/2$", "assume": "", "steps": 1, "wrong_steps": []}, path)
        runs = [run(case, path) for case in cases]
    truths = [truth for truth, _, _ in runs]
    rows, seconds = [], []
    for name, column in (("derive", 1), ("Math-Verify", 2)):
        answers = [row[column][0] for row in runs]
        pairs = [pair for truth, answer in zip(truths, answers) for pair in zip(truth, answer)]
        right = sum(truth == answer for truth, answer in zip(truths, answers))
        seconds.append(sum(row[column][1] for row in runs))
        counts = right, pairs.count((True, False)), pairs.count((False, True))
        figures = [*map(str, counts), f"{seconds[-1]:.1f}", f"{seconds[-1] / seconds[0]:.1f}"]
        rows.append(f"| {name} | {' | '.join(figures)} |")
    return "\n".join(
        [
            "## Checking manuscripts",
            "",
            f"{len(cases)} short, model-labelled LaTeX derivations, some with false steps. "
            "`derive check --strict` reads each file. Math-Verify, an answer grader that takes no "
            "assumptions, is given the sides already cut out, with macros expanded.",
            "",
            "| Tool | Wholly right | False alarms | False steps passed | CPU seconds | Ratio |",
            "|---|--:|--:|--:|--:|--:|",
            *rows,
        ]
    )


if __name__ == "__main__":
    print(measure())
