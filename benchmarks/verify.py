"""`derive.verify` beside SymPy's `doit` and `equals`, on the identities in the tests."""

import json
import multiprocessing
import warnings
from collections import Counter
from pathlib import Path
from statistics import median
from time import process_time

import sympy

import derive
from derive import notation
from numeric.held import release

CASES = Path(__file__).parents[1] / "tests" / "proof" / "identities.jsonl"
LIMIT = 10


def ours(case):
    start = process_time()
    status = derive.verify(case["lhs"], case["rhs"], case["assume"], timeout=LIMIT).status
    return {"proved": True, "refuted": False}.get(status), process_time() - start


def with_sympy_assumptions(case):
    """The two sides, in symbols that carry as much of the assumptions as SymPy can hold."""
    facts = derive.Assumptions(case["assume"])
    sides = sympy.Tuple(*(notation.to_sympy(notation.read(case[side])) for side in ("lhs", "rhs")))
    typed = {}
    for symbol in sides.free_symbols:
        kind = "integer" if symbol in facts.integers else "real"
        known = {"positive": facts.is_positive(symbol), "nonnegative": facts.is_nonnegative(symbol)}
        typed[symbol] = sympy.Symbol(
            symbol.name, **dict.fromkeys((kind, *filter(known.get, known)), True)
        )
    return release(sides).xreplace(typed)  # with SymPy's own functions, which it simplifies


def sympys(case):
    warnings.simplefilter("ignore")
    left, right = with_sympy_assumptions(case)
    start = process_time()
    try:
        answer = (left.doit() - right.doit()).equals(0)
    except Exception:
        answer = None
    return answer, process_time() - start


def run_sympy(cases):
    """SymPy cannot be interrupted safely, so it works in a process that can be replaced."""
    pool = multiprocessing.Pool(1)
    for case in cases:
        try:
            yield pool.apply_async(sympys, (case,)).get(LIMIT)
        except multiprocessing.TimeoutError:
            pool.terminate()
            pool = multiprocessing.Pool(1)
            yield None, LIMIT
    pool.terminate()


def row(name, cases, results, baseline):
    tally = Counter((case["true"], answer) for case, (answer, _) in zip(cases, results))
    wrong = tally[True, False] + tally[False, True]
    middle = median(seconds for _, seconds in results)
    figures = tally[True, True], tally[False, False], wrong, f"{middle * 1e3:.0f} ms"
    return f"| {name} | {' | '.join(map(str, figures))} | {middle / baseline:.1f} |"


def measure() -> str:
    cases = [json.loads(line) for line in CASES.read_text(encoding="utf-8").splitlines()]
    theirs = list(run_sympy(cases))  # first, so that its processes inherit nothing we cached
    mine = list(map(ours, cases))
    baseline, true = median(seconds for _, seconds in mine), sum(case["true"] for case in cases)
    return "\n".join(
        [
            "## Verifying identities",
            "",
            f"The {len(cases)} model-labelled claims of `tests/proof/identities.jsonl`, each once, "
            f"in CPU time, with a limit of {LIMIT} s. The prover was developed on these claims. "
            "SymPy runs `doit` and then `equals`, with the signs and integers that its symbols can "
            "carry; its `equals` may confirm by sampling.",
            "",
            f"| | Confirmed, of {true} true | Refuted, of {len(cases) - true} false "
            "| Wrong | Median | Ratio |",
            "|---|---|---|---|---|---|",
            row("derive", cases, mine, baseline),
            row("SymPy", cases, theirs, baseline),
        ]
    )


if __name__ == "__main__":
    print(measure())
