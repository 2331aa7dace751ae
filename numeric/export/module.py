"""A file of exported functions."""

import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import sympy
from sympy import Expr

from numeric.compiler.graph import Node, node
from numeric.compiler.lower import Unsupported
from numeric.errors import NumericError
from numeric.export.domain import Domain
from numeric.export.functions import HELPER_NAMES, Guard, function_text, helper_text, helpers_of
from numeric.export.languages import BY_SUFFIX, Language, Names
from numeric.export.measuring import Measured, best_form


@dataclass(frozen=True)
class Routine:
    """A function to export. Its arguments are those of the domain; `notes` go in its comment."""

    name: str
    expr: Expr
    domain: Domain
    notes: tuple[str, ...] = ()


def language_of(path: str | os.PathLike[str]) -> Language:
    """The language that a file's name asks for."""
    if (suffix := Path(path).suffix.lower()) not in BY_SUFFIX:
        raise NumericError(f"Cannot export to {path}: the name has to end in .py, .c or .R.")
    return BY_SUFFIX[suffix]


def source(
    routines: Sequence[Routine], language: Language, title: str
) -> tuple[str, dict[str, str]]:
    """The text of a file, and the reason for each routine that has no standalone form.

    Raises NumericError, with the point, if a routine cannot be made accurate over its domain.
    """
    names = Names(language.reserved | HELPER_NAMES)
    header = [
        title,
        "",
        "Written by derive. The error of each function was measured against exact arithmetic.",
    ]
    functions, roots, left_out = [], [], {}
    for routine in routines:
        try:
            measured = best_form(routine.name, routine.expr, routine.domain)
        except Unsupported as error:
            left_out[routine.name] = str(error)
            continue
        name = names.new(routine.name)
        header += ["", *_accuracy(name, measured)]
        parameters, guard = [*routine.domain.ranges], _guard(name, routine.domain, measured)
        functions.append(
            function_text(language, name, parameters, measured.root, routine.notes, guard)
        )
        roots.append(measured.root)
    if not functions:
        reasons = "".join(f" In {name}, {reason}." for name, reason in left_out.items())
        raise NumericError(f"There is nothing to export.{reasons}")
    for name, reason in left_out.items():
        header += ["", f"Left out: {name}, because {reason}."]
    top = language.remark(header) + (["", language.preamble] if language.preamble else [])
    parts = [top, *(helper_text(language, helper) for helper in helpers_of(roots)), *functions]
    return ("\n" * (language.gap + 1)).join("\n".join(part) for part in parts) + "\n", left_out


def _accuracy(name: str, measured: Measured) -> Iterator[str]:
    # Rounded up, and never below one rounding, which the reference itself has.
    error = max(measured.error, 2e-16)
    size = math.floor(math.log10(error))
    bound = f"{math.ceil(error / 10**size) * 10.0**size:.0e}".replace("e-0", "e-")
    yield name
    for line, clause in enumerate(measured.domain.clauses()):
        yield f"    {'      ' if line else 'range:'} {clause}"
    yield f"    worst relative error: {bound}" + (
        f", at {measured.count} points" if measured.count > 1 else ""
    )
    if measured.is_backward:
        yield "    It is larger only where the last digits of the arguments matter as much, as beside a zero."
    if measured.is_narrowed:
        yield "    Beyond this range it loses accuracy, and so gives no value."


def _guard(name: str, declared: Domain, measured: Measured) -> Guard | None:
    """Refuse the declared inputs that lie beyond a narrowed range."""
    beyond: list[Node] = []
    for parameter, chosen in measured.domain.ranges.items() if measured.is_narrowed else ():
        x, whole = node("input", value=parameter), declared.ranges[parameter]
        if chosen.low != whole.low:
            beyond.append(node("lt", x, sympy.Rational(chosen.low)))
        if chosen.high != whole.high:
            beyond.append(node("lt", sympy.Rational(chosen.high), x))
    message = f"{name} is not accurate here: see its range at the top of the file"
    return Guard(node("or", *beyond), message) if beyond else None
