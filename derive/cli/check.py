"""Find the false steps in LaTeX, Markdown and notebooks."""

import sys
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from derive.cli.common import print_json
from derive.errors import InputError

if TYPE_CHECKING:
    from derive.manuscript.results import Report


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="a manuscript, or a folder of them"
    )
    parser.add_argument("--assume", default="", metavar="TEXT", help="facts such as 0 < p < 1")
    parser.add_argument("--model", help="the model that gives Pr, E, Var and names their meaning")
    parser.add_argument("--strict", action="store_true", help="take every step as an identity")
    parser.add_argument("--all", action="store_true", help="show the skipped steps too")
    parser.add_argument("--quiet", action="store_true", help="show only the steps that fail")
    parser.add_argument(
        "--macros", action="append", default=[], metavar="FILE", help="TeX or MathJax macros"
    )
    parser.add_argument("--format", choices=("text", "json", "github"), default="text")
    parser.add_argument(
        "--json", dest="format", action="store_const", const="json", help="print every step as JSON"
    )
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="also write an HTML report"
    )


def run(options: Namespace) -> int:
    from tqdm import tqdm

    from derive.manuscript.batch import check_each, manuscripts_in
    from derive.manuscript.results import Report

    if options.output and options.output.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{options.output}: the report is a web page. End its name with .html.")
    if options.output and not options.output.parent.is_dir():
        raise InputError(f"{options.output}: there is no such folder.")
    paths = manuscripts_in(options.files)
    bar = partial(tqdm, leave=False, delay=1, disable=None)
    outcomes = check_each(
        paths,
        options.assume,
        options.model,
        options.strict,
        options.macros,
        partial(bar, unit="chain"),
    )
    done = list(bar(outcomes, total=len(paths), unit="file") if len(paths) > 1 else outcomes)
    reports = [outcome for outcome in done if isinstance(outcome, Report)]
    # A file may be both named and input by another.
    places = [{step.file for step in report.steps} for report in reports]
    kept = [r for r, own in zip(reports, places) if not any(own < other for other in places)]
    report = Report([step for report in kept for step in report.steps])
    if reports:
        _show(report, options)
    for error in (outcome for outcome in done if not isinstance(outcome, Report)):
        print(f"derive: {error}", file=sys.stderr)
    return 1 if report.refuted else 0 if len(reports) == len(done) else 2


def _show(report: "Report", options: Namespace) -> None:
    from derive.manuscript.output.annotations import annotations
    from derive.manuscript.output.page import page
    from derive.manuscript.results import FAILS, STATUSES
    from numeric.files import replace_file

    if options.format == "json":
        print_json(report.as_json())
    elif options.format == "github":
        print(annotations(report))
    elif options.quiet or (options.output and not options.all):
        print(report.text(FAILS))
    else:
        print(report.text([status for status in STATUSES if options.all or status != "skipped"]))
    if options.output:
        replace_file(options.output, page(report))
