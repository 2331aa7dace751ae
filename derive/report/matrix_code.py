"""Export of results with symbolic matrices, which follow the scalar ones in the same file."""

import os
from collections.abc import Sequence
from dataclasses import replace

from derive.errors import InputError
from derive.model.chain import Chain
from derive.model.matrices.computing import MatrixFormula
from derive.notation import plain
from numeric.errors import NumericError
from numeric.export import Routine, language_of, write
from numeric.export.module import Source, save, source
from numeric.linear.c_writing import c_source
from numeric.linear.routine import MatrixRoutine
from numeric.linear.writing import matrix_source


def write_with_matrices(
    scalars: Sequence[Routine],
    formulas: Sequence[tuple[str, MatrixFormula]],
    title: str,
    path: str | os.PathLike[str],
    arrays: str | None,
    left_out: dict[str, str],
) -> dict[str, str]:
    """Write the file. Gives the reason for each result that is left out."""
    language, routines = language_of(path, arrays), []
    declarations: list[str] = []
    for name, formula in formulas:
        try:
            routines.append(_routine(name, formula))
        except InputError as error:
            left_out[name] = str(error).rstrip(".")
    if language.dialect == "c":
        text, declarations = c_source(routines, left_out)
    else:
        dialect = "r" if language.dialect == "r" else arrays or "numpy"
        text = matrix_source(routines, dialect, left_out)
    if text is None and scalars:
        return write(scalars, language, title, path, left_out)
    if text is None:
        reasons = "".join(f"\nIn {name}, {reason}." for name, reason in left_out.items())
        raise NumericError(f"There is nothing to export.{reasons}")
    if scalars:
        found = source(scalars, language, title, left_out)
        found.text += "\n"
    else:
        missing = (f"{name} is left out, because {why}." for name, why in left_out.items())
        top = "\n".join(language.remark([f"{title}, written by derive.", *missing])) + "\n"
        found = Source(top, left_out=left_out)
    found.text += f"\n{text}"
    found.declarations += declarations
    save(found, language, path)
    return found.left_out


def _routine(name: str, formula: MatrixFormula) -> MatrixRoutine:
    notes = [f"{name} = {plain(formula.context.opened(formula.node))}"]
    if isinstance(result := formula.result, Chain):
        if result.sign in ("<", "<=", ">", ">="):
            notes[0] += f", a bound on {plain(result.start)}"
        if (status := result.verdict.status) != "proved":
            notes += ["", f"The derivation is {status}, not proved."]
    assumed = [formula.context.facts.text, *formula.conditions]
    notes += ["", f"Assumes {', '.join(filter(None, assumed))}."]
    return replace(formula.routine(name), notes=tuple(notes))
