"""Write a model's results as standalone Python, NumPy, JAX, C or R."""

import sys
from argparse import ArgumentParser, Namespace
from time import process_time

from derive.cli.common import add_model, load_model

QUIET_SECONDS = 3  # after which each result is named as its turn comes


def configure(parser: ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument("-o", "--output", metavar="FILE", required=True, help="a .py, .c or .R")
    parser.add_argument(
        "--assume", default="", metavar="TEXT", help='narrower ranges, such as "N <= 10000"'
    )
    parser.add_argument("--only", metavar="RESULT", help="one result alone")
    parser.add_argument("--arrays", choices=("numpy", "jax"), help="vectorised Python")


def run(options: Namespace) -> int:
    from derive.report.code import export

    model = load_model(options)
    chosen = model[options.only] if options.only else model
    quiet_until = process_time() + QUIET_SECONDS

    def progress(name: str) -> None:
        if process_time() > quiet_until:
            print(f"Measuring {name}", file=sys.stderr)

    left_out = export(
        chosen, options.output, options.assume, arrays=options.arrays, progress=progress
    )
    for name, reason in left_out.items():
        print(f"Left out {name}, because {reason}.", file=sys.stderr)
    return 0
