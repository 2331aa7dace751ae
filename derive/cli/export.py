"""Write a model's results as standalone Python, C or R."""

import sys
from argparse import ArgumentParser, Namespace

from derive.cli.common import add_model, load_model


def configure(parser: ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument("-o", "--output", metavar="FILE", required=True, help="a .py, .c or .R")
    parser.add_argument(
        "--assume", default="", metavar="TEXT", help='narrower ranges, such as "N <= 10000"'
    )


def run(options: Namespace) -> int:
    from derive.report.code import export

    for name, reason in export(load_model(options), options.output, options.assume).items():
        print(f"Left out {name}, because {reason}.", file=sys.stderr)
    return 0
