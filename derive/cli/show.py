"""Check a model's derivations and show them."""

import sys
from argparse import ArgumentParser, Namespace

from derive.cli.common import (
    add_model,
    add_output,
    exit_status,
    load_model,
    pairs,
    print_json,
    text_kind,
    write_output,
)


def configure(parser: ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument("--assume", metavar="TEXT", help='for a model in one line, such as "K > 0"')
    parser.add_argument(
        "--at",
        action="append",
        default=[],
        metavar="SYMBOL=VALUE",
        help="also give each result's value there, such as a=1/6",
    )
    add_output(parser)
    parser.add_argument(
        "--only", metavar="RESULT", help=r"one derivation alone; as .tex it is ready to \input"
    )
    parser.add_argument("--json", action="store_true", help="print the results as JSON")


def run(options: Namespace) -> int:
    from derive import report
    from derive.report.terminal import main_results

    at = pairs("--at", options.at)
    model = load_model(options, also=())
    shown = model[options.only] if options.only else model
    is_current = write_output(shown, options, at)
    if options.json:
        print_json(report.summary(shown, at, options.bare))
    elif not options.output:
        print(report.render(shown, text_kind(), at, options.bare), end="")
        if sys.stdout.isatty() and not (options.only or options.bare):
            print(main_results(model), end="")
    results = [model[options.only]] if options.only else model.results.values()
    for doubt in (doubt for result in results for doubt in result.doubts()):
        print(f"\n{doubt}", file=sys.stderr)
    if not is_current:
        return 1
    return max((exit_status(result.verdict.status) for result in results), default=0)
