"""Matrix routines as C functions, which take arrays by rows and then their sizes."""

import re
from collections.abc import Iterable, Iterator, Sequence

import sympy
from sympy import Expr

from numeric.compiler.symbolic.lower import Unsupported
from numeric.export import helpers, precise
from numeric.export.functions import wrapped
from numeric.export.languages import C, Names, called_by
from numeric.linear.c_library import c_library
from numeric.linear.lowering import Operation
from numeric.linear.routine import MatrixRoutine
from numeric.linear.writing import ACCURACY, MatrixFunctionWriter

MEMORY = "It is also nan if memory runs out, or if a size is below 1. Arrays are stored by rows."


def c_source(
    routines: Sequence[MatrixRoutine], left_out: dict[str, str]
) -> tuple[str | None, list[str]]:
    """The code and its declarations. `left_out` gains the routines that have none, and why."""
    library, functions, declarations = c_library(), [], []
    taken = {
        *C.reserved,
        *library.helpers,
        "pool",
        "NULL",
        *re.findall(r"\w+_\w+", library.preamble),
    }
    names = Names(taken | helpers.NAMES | precise.reserved() - {"value", "bits"})
    for routine in routines:
        writer = CMatrixWriter(routine, library, taken)
        try:
            body = writer.statements()
        except Unsupported as reason:
            left_out[routine.name] = str(reason)
            continue
        head = "\n".join(writer.head(names.new(routine.name)))
        declarations.append(f"{head};")
        functions.append("\n".join([f"{head} {{", *(f"    {x}" for x in body), "}"]))
    if not functions:
        return None, []
    top = "\n".join(C.remark([f"{ACCURACY} {MEMORY}"]))
    called = called_by("\n".join(functions), library.helpers)
    return "\n\n".join([top, library.preamble, *called, *functions]) + "\n", declarations


class CMatrixWriter(MatrixFunctionWriter):
    """A scalar is returned, and a vector or matrix is written to `result`."""

    def statements(self) -> list[str]:
        """The body."""
        value, expr = self._body(), self.routine.expr
        if expr.is_Matrix:
            last = f"la_finish({value}, result, {', '.join(map(self._size, expr.shape))});"
        else:
            last = f"return la_finish({value}, NULL, 0, 0);"
        return ["la_Pool pool[1] = {{NULL, 0, {0}}};", *self.lines, last]

    def head(self, name: str) -> list[str]:
        """The comment and the prototype, once the body is written."""
        expr = self.routine.expr
        shapes = {self.spelling[x]: x.shape for x in self.arguments if x.is_Matrix}
        listed = [
            ("const double *" if x.is_Matrix else "long " if x in self.whole else "double ") + text
            for x, text in self.spelling.items()
        ]
        if expr.is_Matrix:
            listed.append("double *result")
            shapes["result"] = expr.shape
        sizes = "; ".join(f"{x} is {rows} by {columns}" for x, (rows, columns) in shapes.items())
        head = f"{'void' if expr.is_Matrix else 'double'} {name}({', '.join(listed) or 'void'})"
        notes = [*self.routine.notes, *([f"By rows, {sizes}."] if sizes else [])]
        return [*C.remark(notes or [name]), *wrapped(head)]

    def _reading(self, counts: Iterable[Expr]) -> Iterator[str]:
        matrices = [x for x in self.arguments if x.is_Matrix]
        self.whole = sympy.Tuple(*counts, *(n for x in matrices for n in x.shape)).free_symbols
        self.copies = {x: self.names.new(f"{self.spelling[x]}_copy") for x in matrices}
        for x, copy in self.copies.items():
            given = ", ".join(["pool", self.spelling[x], *map(self._size, x.shape)])
            yield self.library.let.format(copy, f"la_given({given})")

    def _printed(self, size: Expr) -> str:
        return sympy.ccode(size)

    def _written(self, operation: Operation) -> str:
        if operation.name != "argument":
            return super()._written(operation)
        (x,) = operation.operands
        return self.copies.get(x) or self.library.operations["number"].format(self.spelling[x])
