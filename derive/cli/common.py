"""Arguments and output that several commands share."""

import json
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from derive.errors import InputError

if TYPE_CHECKING:
    from derive.model import Model


def add_model(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a catalog name, or a model file's path")
    parser.add_argument(
        "--with",
        dest="options",
        action="append",
        default=[],
        metavar="OPTION=VALUE",
        help="an option of the model, such as shaved=3,4",
    )


def load_model(options: Namespace) -> "Model":
    from derive.catalog.loading import load

    return load(options.model, **pairs("--with", options.options))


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
