"""Find the false steps in LaTeX, Markdown and notebooks."""

import sys
from argparse import ArgumentParser, Namespace

from derive.cli.common import print_json


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="a manuscript, or a folder of them"
    )
    parser.add_argument("--assume", default="", metavar="TEXT", help="facts such as 0 < p < 1")
    parser.add_argument("--model", help="the model that gives Pr, E, Var and names their meaning")
    parser.add_argument("--strict", action="store_true", help="take every step as an identity")
    parser.add_argument("--all", action="store_true", help="show the skipped steps too")
    parser.add_argument("--quiet", action="store_true", help="show only the refuted steps")
    parser.add_argument("--json", action="store_true", help="print every step as JSON")


def run(options: Namespace) -> int:
    from tqdm import tqdm

    from derive.manuscript.batch import check_each, manuscripts_in
    from derive.manuscript.results import STATUSES, Report

    paths = manuscripts_in(options.files)
    outcomes = check_each(paths, options.assume, options.model, options.strict)
    done = list(tqdm(outcomes, total=len(paths), unit="file", leave=False, delay=1, disable=None))
    reports = [outcome for outcome in done if isinstance(outcome, Report)]
    # A file may be both named and input by another.
    places = [{step.file for step in report.steps} for report in reports]
    kept = [r for r, own in zip(reports, places) if not any(own < other for other in places)]
    report = Report([step for report in kept for step in report.steps])
    if reports and options.json:
        print_json(report.as_json())
    elif reports:
        shown = [s for s in STATUSES if options.all or s != "skipped"]
        print(report.text(["refuted"] if options.quiet else shown))
    for error in (outcome for outcome in done if not isinstance(outcome, Report)):
        print(f"derive: {error}", file=sys.stderr)
    return 1 if report.refuted else 0 if len(reports) == len(done) else 2
