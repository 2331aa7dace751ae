"""A file of exported functions."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import sympy
from sympy import Basic

from numeric.compiler.symbolic.lower import Unsupported
from numeric.errors import NumericError
from numeric.export import arrays, helpers, precise
from numeric.export.choosing import Inaccurate, best_method
from numeric.export.dialects import public_function
from numeric.export.domain import Domain
from numeric.export.functions import Plan, helper_text, wrapped
from numeric.export.header import MARK, Claim, claim, header
from numeric.export.languages import BY_SUFFIX, PYTHON, C, Language, Names, called_by
from numeric.export.measuring import Deadline
from numeric.export.reaches import EVERYWHERE, common_reach
from numeric.export.scatter import Scatter
from numeric.export.verifying import Method
from numeric.export.wide.library import with_library
from numeric.files import replace_file
from numeric.graph import as_node


@dataclass(frozen=True)
class Routine:
    """A scalar, tuple or matrix to export. Its arguments are the domain's; `notes` are its comment.

    The arguments in `theta` are passed first, as one vector. If `outside` is given, it is the
    value outside the domain. With `scatter`, the entries are totals whose terms it places.
    """

    name: str
    expr: Basic
    domain: Domain
    notes: tuple[str, ...] = ()
    theta: tuple[str, ...] = ()
    outside: sympy.Expr | None = None
    scatter: Scatter | None = None


@dataclass
class Source:
    """The text of a file, the declarations of its C functions, and what was left out and why."""

    text: str = ""
    declarations: list[str] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)


def language_of(path: str | os.PathLike[str], library: str | None = None) -> Language:
    """The language that a file's name asks for. Python may use an array library."""
    if (suffix := Path(path).suffix.lower()) not in BY_SUFFIX:
        raise NumericError(f"Cannot export to {path}: the name has to end in .py, .c or .R.")
    if library is None:
        return BY_SUFFIX[suffix]
    if library not in arrays.BY_NAME:
        raise NumericError(f"Arrays are numpy or jax, not {library!r}.")
    if BY_SUFFIX[suffix] is not PYTHON:
        raise NumericError(f"Cannot export {library} code to {path}: the name has to end in .py.")
    return arrays.BY_NAME[library]


def write(
    routines: Sequence[Routine],
    language: Language,
    title: str,
    path: str | os.PathLike[str],
    left_out: dict[str, str],
    progress: Callable[[str], None] | None = None,
) -> dict[str, str]:
    """Write a file, and with C its header. Gives the reason for each routine that is left out."""
    found = source(routines, language, title, left_out, progress)
    save(found, language, path)
    return found.left_out


def save(found: Source, language: Language, path: str | os.PathLike[str]) -> None:
    """Replace a file by some code, and with C its header."""
    companion = Path(path).with_suffix(".h")
    if language is C and companion.exists() and MARK.encode() not in companion.read_bytes():
        raise NumericError(
            f"Cannot write {companion}: derive did not write the file of that name. Choose another."
        )
    replace_file(path, found.text)
    if language is C:
        replace_file(companion, _c_header(companion.stem, found.declarations))


def source(
    routines: Sequence[Routine],
    language: Language,
    title: str,
    left_out: dict[str, str] | None = None,
    progress: Callable[[str], None] | None = None,
) -> Source:
    """The code for some routines. Raises NumericError if one cannot be made accurate."""
    reserved = language.reserved | language.called | helpers.NAMES
    names = Names(reserved | precise.reserved() - {"value", "bits"})
    identifiers = [names.new(routine.name) for routine in routines]
    found, claims, plans = Source(left_out=dict(left_out or {})), list[Claim](), list[Plan]()
    functions, last_resorts = [], []
    for name, routine in zip(identifiers, routines):
        if progress:
            progress(routine.name)
        try:
            methods = _methods(routine)
            plan = _plan(name, routine, methods, names)
            function = public_function(language, plan)
            lines = function.lines()
            if plan.errors:
                written = [method.written for method in methods]
                last_resorts.append(
                    precise.precise_text(plan.precisely, written, plan.domain, language.dialect)
                )
        except Unsupported as error:
            found.left_out[routine.name] = str(error).replace("compiled", "exported")
            continue
        functions.append("\n".join(lines))
        found.declarations.append(
            "\n".join([*C.remark(plan.notes or [name]), *wrapped(function.head()[:-2] + ";")])
        )
        plans.append(plan)
        claims.append(claim(name, plan.domain, methods, language))
    if not functions:
        reasons = "".join(f" In {name}, {reason}." for name, reason in found.left_out.items())
        raise NumericError(f"There is nothing to export.{reasons}")
    called = helpers.helpers_of(graph for plan in plans for graph in plan.graphs)
    parts = [*("\n".join(helper_text(language, helper)) for helper in called), *functions]
    parts = [*called_by("\n".join(parts), language.runtime), *parts]
    top = "\n".join(language.remark(header(title, claims, found.left_out, language)))
    top += _preamble(language, "\n".join(parts), [plan for plan in plans if plan.errors])
    parts += with_library(language.dialect, last_resorts) if last_resorts else []
    found.text = ("\n" * (language.gap + 1)).join([top, *parts]) + "\n"
    return found


def _methods(routine: Routine) -> list[Method]:
    expr = routine.expr
    entries = [*expr] if expr.is_Matrix or isinstance(expr, sympy.Tuple) else [expr]
    deadline, methods = Deadline(), []
    try:
        for entry in entries:
            deadline.check()
            methods.append(
                best_method(entry, routine.domain, len(entries) == 1, not routine.scatter)
            )
        return methods
    except Inaccurate as error:
        if routine.scatter:
            raise Unsupported(
                "double precision is not enough; call its entries one by one"
            ) from None
        raise Inaccurate(
            f"{routine.name} cannot be exported with a relative error below 1e-9.\n\n{error}"
        ) from None


def _plan(name: str, routine: Routine, methods: list[Method], names: Names) -> Plan:
    reach = common_reach([method.reach for method in methods])
    domain = routine.domain if reach == EVERYWHERE else reach.of(routine.domain)
    shape: tuple[int, ...] = (len(methods),) if isinstance(routine.expr, sympy.Tuple) else ()
    if routine.expr.is_Matrix:
        is_column = routine.expr.cols == 1 and not routine.name.endswith("information")
        shape = (routine.expr.rows,) if is_column else routine.expr.shape
    errors = {method.root: method.error for method in methods if method.error}
    return Plan(
        name,
        domain,
        [method.root for method in methods],
        shape,
        routine.notes,
        errors,
        names.new(f"{name}_precisely") if errors else "",
        routine.theta,
        None if routine.outside is None else as_node(routine.outside),
        routine.scatter,
    )


def _preamble(language: Language, code: str, checked: list[Plan]) -> str:
    imports = [language.preamble, *(line for use, line in language.imports.items() if use in code)]
    parts = ["\n".join(imports)]
    if language is C:
        parts.append("\n".join(map(_c_last_resort, checked)))
    return "".join(f"\n\n{part}" for part in parts if part)


def _c_last_resort(plan: Plan) -> str:
    kinds = ["const double *" if x in plan.domain.data else "double" for x in plan.domain.names]
    listed = ", ".join(["double", *kinds] if plan.roots[1:] else kinds)
    return f"static double {plan.precisely}({listed or 'void'});"


def _c_header(stem: str, declarations: list[str]) -> str:
    mark = f"DERIVE_{Names(()).new(stem).upper()}_H"
    parts = [
        f"/* {MARK} The C file of the same name states the ranges and the tolerances. */",
        f"#ifndef {mark}\n#define {mark}",
        '#ifdef __cplusplus\nextern "C" {\n#endif',
        *declarations,
        "#ifdef __cplusplus\n}\n#endif",
        "#endif\n",
    ]
    return "\n\n".join(parts)
