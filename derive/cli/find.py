"""Find a closed form or a law, with its derivation.

Exit status: 0 proved, 2 bad input, 3 none was found, or it is only tested.
"""

import sys
from argparse import ArgumentParser, Namespace

from derive.cli.common import add_output, exit_status, print_json, text_kind, write_output


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "formula", metavar="FORMULA", help='such as "Var[X/(X + Y)]", or "X + Y" for its law'
    )
    parser.add_argument(
        "--assume",
        action="append",
        default=[],
        metavar="TEXT",
        help='laws and other facts, such as "X, Y ~ Gamma(shape=a, rate=1)"',
    )
    parser.add_argument("--unknowns", metavar="NAMES", help='solve equations for these, as "a, b"')
    add_output(parser)
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def run(options: Namespace) -> int:
    from derive import report
    from derive.model.question import answer

    result = answer(options.formula, ", ".join(options.assume), options.unknowns)
    law = getattr(result, "law", None) if result.verdict.status == "proved" else None
    is_current = write_output(result.model, options, {})
    if options.json:
        summary = report.summary(result, {}, options.bare)
        assumed = ", ".join(filter(None, (*options.assume, result.assume)))
        print_json(
            {**summary["results"][result.name], "assumptions": assumed, "law": law and str(law)}
        )
    elif not options.output:
        print(report.render(result, text_kind(), bare=options.bare), end="")
        if law:
            print(f"\n    {options.formula.strip()} ~ {law}")
        is_leap = not result.is_identity or result.steps[-1].reason == ("closed form",)
        is_leap = is_leap or (law is not None and len(result.steps) == 1)
        if (steps := result.verdict.steps) and is_leap and not options.bare:
            print("\nThe proof:", *(f"  {k}. {step}" for k, step in enumerate(steps, 1)), sep="\n")
    if result.verdict.status != "proved":
        print(f"\n{result.verdict}", file=sys.stderr)
    return exit_status(result.verdict.status) if is_current else 1
