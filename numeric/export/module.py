"""A file of exported functions."""

import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import sympy
from sympy import Expr

from numeric.compiler.symbolic.lower import Unsupported
from numeric.errors import NumericError
from numeric.export.domain import Domain
from numeric.export.functions import HELPER_NAMES, Guard, function_text, helper_text, helpers_of
from numeric.export.languages import BY_SUFFIX, Language, Names
from numeric.export.measuring import Measured, best_form
from numeric.graph import Node, node, walk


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
    functions, measurements, left_out = [], {}, {}
    for routine in routines:
        try:
            measured = best_form(routine.name, routine.expr, routine.domain)
        except Unsupported as error:
            left_out[routine.name] = str(error).replace("compiled", "exported")
            continue
        graphs = [measured.root, *(helper.graph for helper in helpers_of([measured.root]))]
        if any(x.op in language.rough for x in walk(graphs)):
            measured = replace(measured, error=max(measured.error, 1e-12))
        name = names.new(routine.name)
        parameters, guard = [*routine.domain.ranges], _guard(name, routine.domain, measured)
        functions.append(
            function_text(language, name, parameters, measured.root, routine.notes, guard)
        )
        measurements[name] = measured
    if not functions:
        reasons = "".join(f" In {name}, {reason}." for name, reason in left_out.items())
        raise NumericError(f"There is nothing to export.{reasons}")
    header += _accuracy(measurements)
    roots = [measured.root for measured in measurements.values()]
    for name, reason in left_out.items():
        header += ["", f"Left out: {name}, because {reason}."]
    top = language.remark(header) + (["", language.preamble] if language.preamble else [])
    parts = [top, *(helper_text(language, helper) for helper in helpers_of(roots)), *functions]
    return ("\n" * (language.gap + 1)).join("\n".join(part) for part in parts) + "\n", left_out


def _accuracy(measurements: dict[str, Measured]) -> Iterator[str]:
    """A table of worst errors for each range."""
    tables: dict[str, list[str]] = {}
    width = max(map(len, measurements)) + 2
    for name, measured in measurements.items():
        marks = "a" * measured.is_backward + "b" * measured.is_narrowed
        row = f"    {name:{width}}{_bound(measured.error)}" + "".join(
            f" ({mark})" for mark in marks
        )
        tables.setdefault(", ".join(measured.domain.clauses()), []).append(row)
    for clauses, rows in tables.items():
        yield from (
            "",
            f"Worst relative error{' over the range ' * bool(clauses)}{clauses}:",
            *rows,
        )
    if any(measured.is_backward for measured in measurements.values()):
        yield ""
        yield "(a) Larger at a zero or a jump, where the last digits of the arguments matter."
    if any(measured.is_narrowed for measured in measurements.values()):
        yield from ("", "(b) Loses accuracy beyond the range, and so refuses to answer there.")


def _bound(error: float) -> str:
    """An error rounded up, and never below the one rounding that the reference has."""
    unit = 10.0 ** math.floor(math.log10(error := max(error, 2e-16)))
    return f"{math.ceil(error / unit) * unit:.0e}".replace("e-0", "e-")


def _guard(name: str, declared: Domain, measured: Measured) -> Guard | None:
    """Refuse the declared inputs that lie beyond a narrowed range."""
    beyond: list[Node] = []
    for parameter, chosen in measured.domain.ranges.items() if measured.is_narrowed else ():
        x, whole = node("input", value=parameter), declared.ranges[parameter]
        if whole.low == -whole.high == -math.inf:
            x = node("abs", x)
        elif chosen.low != whole.low:
            beyond.append(node("lt", x, sympy.Rational(chosen.low)))
        if chosen.high != whole.high:
            beyond.append(node("lt", sympy.Rational(chosen.high), x))
    message = f"{name} is not accurate here: see its range at the top of the file"
    return Guard(tuple(beyond), message) if beyond else None
