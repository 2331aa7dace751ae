"""Check a model's derivations and show them."""

import sys
from argparse import ArgumentParser, Namespace

from derive.cli.common import add_model, exit_status, load_model, pairs, print_json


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
    parser.add_argument("-o", "--output", metavar="FILE", help="write a .tex, .md, .html or .pdf")
    parser.add_argument(
        "--only", metavar="RESULT", help=r"one derivation alone; as .tex it is ready to \input"
    )
    parser.add_argument("--json", action="store_true", help="print the results as JSON")


def run(options: Namespace) -> int:
    from derive import report

    at = pairs("--at", options.at)
    model = load_model(options, also=())
    shown = model[options.only] if options.only else model
    if options.output:
        report.write(shown, options.output, at=at)
    if options.json:
        print_json(report.summary(shown, at))
    elif not options.output:
        print(report.render(shown, "text", at=at), end="")
    results = [model[options.only]] if options.only else model.results.values()
    for doubt in (doubt for result in results for doubt in result.doubts()):
        print(f"\n{doubt}", file=sys.stderr)
    return max((exit_status(result.verdict.status) for result in results), default=0)
