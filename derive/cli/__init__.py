"""The `derive` command: arguments in, one library call, result out."""

import argparse
import atexit
import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from derive import __version__
from derive.errors import FalseStep, InputError, suggest
from numeric.errors import NumericError
from numeric.files import one_command

COMMANDS = [
    "list",
    "show",
    "verify",
    "find",
    "check",
    "fit",
    "export",
    "solve",
]


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command. Returns 0 if all is well, 1 if refuted, 2 for bad input, 3 if unproved.

    A fault of our own gives 4, so that it cannot pass for a refutation.
    """
    if arguments is None:  # the process is ours, and looking for cycles often takes a fifth of it
        gc.set_threshold(700_000, 20, 20)
        atexit.register(gc.freeze)
    try:
        options = _parsed([*(sys.argv[1:] if arguments is None else arguments)])
        with one_command():
            status = options.run(options)
        sys.stdout.flush()
        return status
    except FalseStep as error:
        return _failed(str(error), 1)
    except BrokenPipeError:  # the reader has seen enough, as with `derive show ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (InputError, NumericError) as error:
        return _failed(f"derive: {error}", 2)
    except OSError as error:
        return _failed(f"derive: {error.filename or 'error'}: {error.strerror or error}.", 2)
    except RecursionError:
        return _failed("derive: the formula is nested too deeply. Name its inner parts.", 2)
    except KeyboardInterrupt:
        return _failed("derive: stopped.", 130)
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        fault = f"{type(error).__name__}: {error}"
        return _failed(f"derive: internal error ({fault}). PYTHONDEVMODE=1 shows where.", 4)


def _failed(message: str, status: int) -> int:
    print(message, file=sys.stderr)
    return status


def _parsed(arguments: list[str]) -> argparse.Namespace:
    parser = _Parser(
        prog="derive", description="Checked derivations, and fast functions from them."
    )
    parser.add_argument("--version", action="version", version=f"derive {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name in COMMANDS:
        module = import_module(f"derive.cli.{name}")
        summary = (module.__doc__ or "").partition("\n")[0]
        command = commands.add_parser(name, help=summary, description=module.__doc__)
        command.set_defaults(run=module.run)
        module.configure(command)
    name = arguments[0] if arguments else ""
    if name in COMMANDS:
        arguments[1:] = [_checked(word, commands.choices[name]) for word in arguments[1:]]
    elif not name.startswith("-"):
        advice = suggest(name, COMMANDS) or f" The commands are: {', '.join(COMMANDS)}."
        raise InputError(f"{name} is not a command.{advice}" if name else advice.strip())
    return parser.parse_args(arguments)


def _checked(word: str, command: argparse.ArgumentParser) -> str:
    """Name the nearest option to an unknown one; keep `-x^2=1` from being taken for an option."""
    flags = [
        part.strip("[]") for part in command.format_usage().split() if part[:2] in ("[-", "--")
    ]
    flag = word.partition("=")[0]
    if flag.startswith("--") and flag != "--" and flag not in (*flags, "--help", "--output"):
        advice = suggest(flag, flags) or f" See `{command.prog} --help`."
        raise InputError(f"{flag} is not an option of `{command.prog}`.{advice}")
    is_formula = word[:1] == "-" and word[1:2] != "-" and any(sign in word for sign in "=<>")
    return f" {word}" if is_formula else word
