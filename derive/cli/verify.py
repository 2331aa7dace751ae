"""Prove or refute a claim, such as "(a + b)^2 = a^2 + 2*a*b + b^2" or "A <= B".

Exit status: 0 proved, 1 refuted, 2 bad input, 3 only tested or undecided.
"""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from derive.cli.common import exit_status, print_json

if TYPE_CHECKING:
    from derive.proof import Verdict


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("claim", metavar="CLAIM", help="a relation, in plain text or LaTeX")
    parser.add_argument(
        "--assume",
        action="append",
        default=[],
        metavar="TEXT",
        help='facts about the symbols, such as "n positive integer, 0 < p < 1"',
    )
    parser.add_argument(
        "--timeout", type=float, default=10, metavar="SECONDS", help="the time limit (default 10)"
    )
    parser.add_argument("--json", action="store_true", help="print the verdict as JSON")


def run(options: Namespace) -> int:
    from derive.api import verify

    verdict = verify(options.claim, assume=", ".join(options.assume), timeout=options.timeout)
    if options.json:
        print_json(_as_data(verdict))
    else:
        print(verdict.explain())
    return exit_status(verdict.status)


def _as_data(verdict: "Verdict") -> dict[str, object]:
    from derive.notation import plain

    point = verdict.counterexample
    return {
        "status": verdict.status,
        "reason": verdict.reason,
        "conditions": verdict.conditions,
        "counterexample": None if point is None else {name: str(x) for name, x in point.items()},
        "left": None if verdict.left is None else plain(verdict.left),
        "right": None if verdict.right is None else plain(verdict.right),
        "steps": list(map(str, verdict.steps)),
    }
