"""Arguments and output that several commands share."""

import json
import os
import sys
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from derive.errors import InputError

if TYPE_CHECKING:
    from derive.model import Chain, Model

LINE_OPTIONS = ("assume", "status", "truncated")


def add_model(parser: ArgumentParser) -> None:
    parser.add_argument(
        "model",
        metavar="MODEL",
        help='a catalog name, a model file, or a line such as "y[i] ~ Poisson(exp(a + b*x[i]))"',
    )
    parser.add_argument(
        "--status", metavar="COLUMN", help="the column that is 0 where a value is right-censored"
    )
    parser.add_argument(
        "--truncated", metavar="BOUNDS", help='which values can be seen, such as "y[i] > 0"'
    )
    parser.add_argument(
        "--with",
        dest="options",
        action="append",
        default=[],
        metavar="OPTION=VALUE",
        help="an option of the model, such as shaved=3,4",
    )


def load_model(options: Namespace, also: tuple[str, ...] = ("assume",)) -> "Model":
    """The model that was named. The command takes the options in `also` for any model."""
    from derive.catalog.loading import is_line, load

    given = pairs("--with", options.options)
    if is_line(options.model):
        given |= {name: value for name in LINE_OPTIONS if (value := getattr(options, name, ""))}
    else:
        for name in (x for x in LINE_OPTIONS if x not in also and vars(options).get(x)):
            raise InputError(f"--{name} is for a model in one line. State it in the model file.")
    return load(options.model, **given)


def add_output(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", metavar="FILE", help="write a .tex, .sty, .md, .qmd, .html or .pdf"
    )
    parser.add_argument("--bare", action="store_true", help="leave out reasons and verdicts")
    parser.add_argument(
        "--check", action="store_true", help="write nothing, and exit with 1 if FILE is stale"
    )


def write_output(subject: "Model | Chain", options: Namespace, at: dict[str, str]) -> bool:
    """Write or check the file that was asked for, if any. False if it is stale."""
    from derive import report

    if not options.check:
        if options.output:
            report.write(subject, options.output, at, options.bare)
        return True
    if not options.output:
        raise InputError("--check compares a file with the model. Name the file with -o.")
    stale = report.stale(subject, options.output, at, options.bare)
    for path in stale:
        state = "is stale" if path.exists() else "is missing"
        print(f"derive: {path} {state}. Run this command without --check.", file=sys.stderr)
    return not stale


def text_kind() -> str:
    """Colour on a terminal, unless it is switched off as no-color.org describes."""
    is_plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return "colour" if sys.stdout.isatty() and not is_plain else "text"


def pairs(flag: str, words: list[str]) -> dict[str, str]:
    """The `NAME=VALUE` words of a repeated flag."""
    found: dict[str, str] = {}
    for word in words:
        name, _, value = (part.strip() for part in word.partition("="))
        if not (name and value):
            raise InputError(f"{flag} takes NAME=VALUE, not {word!r}.")
        if found.setdefault(name, value) != value:
            raise InputError(f"{flag} gives {name} two values: {found[name]} and {value}.")
    return found


def exit_status(status: str) -> int:
    return {"proved": 0, "cited": 0, "refuted": 1, "tested": 3, "undecided": 3}[status]


def print_json(data: Any) -> None:
    print(json.dumps(data, indent=2))
