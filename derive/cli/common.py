"""Arguments and output that several commands share."""

import json
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from derive.errors import InputError

if TYPE_CHECKING:
    from derive.model import Model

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
