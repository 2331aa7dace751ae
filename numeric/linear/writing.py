"""Matrix routines as the text of Python or R functions, and as callable ones."""

import keyword
import re
import textwrap
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce, wraps
from typing import Any

import sympy
from sympy import Expr, MatrixSymbol

from numeric.compiler.symbolic.lower import Unsupported
from numeric.errors import NumericError
from numeric.export.languages import BY_SUFFIX, PYTHON, Names, called_by
from numeric.linear.algorithms import MAX_CONDITION
from numeric.linear.libraries import LIBRARIES, NUMPY, Library
from numeric.linear.lowering import Lowering, Operation
from numeric.linear.routine import MatrixRoutine, arguments_in, sizes_in

ACCURACY = (
    "The functions of matrices use plain linear algebra, in double precision. Their "
    "error is not measured. Relative to the largest terms, expect about 1e-16 times the condition "
    "number of each matrix that is solved with. A result is nan if that number is estimated to "
    f"be above {MAX_CONDITION:g}, or if the arguments break a checked assumption."
)
_REMARKS = {"numpy": PYTHON, "jax": PYTHON, "r": BY_SUFFIX[".r"]}


def matrix_source(
    routines: Sequence[MatrixRoutine], dialect: str, left_out: dict[str, str]
) -> str | None:
    """The code for "numpy", "jax" or "r". `left_out` gains the routines that have none, and why."""
    library, language = LIBRARIES[dialect], _REMARKS[dialect]
    names, functions = Names(_reserved(library, is_function=True)), []
    for routine in routines:
        try:
            notes = language.remark(routine.notes)
            functions.append(
                MatrixFunctionWriter(routine, library).text(names.new(routine.name), notes)
            )
        except Unsupported as reason:
            left_out[routine.name] = str(reason)
    if not functions:
        return None
    accuracy = textwrap.fill(ACCURACY, 88, initial_indent="# ", subsequent_indent="# ")
    top = "\n\n".join(filter(None, [accuracy, library.preamble]))
    parts = [top, *functions, *called_by("\n".join(functions), library.helpers)]
    return ("\n" * (language.gap + 1)).join(parts) + "\n"


def matrix_function(routine: MatrixRoutine) -> Callable[..., Any]:
    """The function that export to NumPy writes. Only names that `Names` has cleaned are in it."""
    name = Names(_reserved(NUMPY, is_function=True)).new(routine.name)
    text, namespace = MatrixFunctionWriter(routine, NUMPY).text(name), dict[str, Any]()
    exec("\n".join([NUMPY.preamble, *called_by(text, NUMPY.helpers), text]), namespace)
    function = namespace[name]

    @wraps(function)
    def checked(*arguments: Any, **keywords: Any) -> Any:
        try:
            return function(*arguments, **keywords)
        except ValueError as error:
            raise NumericError(str(error)) from None

    return checked


def _reserved(library: Library, is_function: bool = False) -> set[str]:
    """In R, an argument does not hide a function of the same name, but another function does."""
    words = {
        *library.helpers,
        *keyword.kwlist,
        "np",
        "jnp",
        "math",
        "jax",
        "functools",
        "in_double_precision",
        "function",
        "repeat",
        "next",
    }
    words |= {"TRUE", "FALSE", "NULL", "NA", "NaN", "Inf"}
    code = "\n".join([*library.helpers.values(), *library.operations.values()])
    return words | set(re.findall(r"(?<![.:\w])(\w+)\(", code) if is_function else ())


class MatrixFunctionWriter:
    """Writes one function: read the arguments, check their shapes, and compute."""

    def __init__(self, routine: MatrixRoutine, library: Library, taken: Iterable[str] = ()) -> None:
        self.routine, self.library = routine, library
        self.arguments, self.sizes = arguments_in(routine.expr), sizes_in(routine.expr)
        self.names = Names(taken or _reserved(library))
        symbols = [*self.arguments, *sorted(self.sizes, key=str)]
        self.spelling = {x: self.names.new(x.name) for x in symbols}
        self.lines: list[str] = []
        self._texts: dict[Operation, str] = {}
        self._uses: Counter[Operation] = Counter()

    def text(self, name: str, comment: Sequence[str] = ()) -> str:
        """The function, with the comment as its first lines."""
        self.lines += comment
        value = self._body()
        head = self.library.head.format(name, ", ".join(self.spelling[x] for x in self.arguments))
        return "\n".join(
            [head, *(f"    {x}".rstrip() for x in self.lines), self.library.tail.format(value)]
        )

    def _body(self) -> str:
        """Adds the statements to `lines`, and gives the value."""
        root = self._lowered()
        self._uses.update(part for operation in root.needs for part in operation.parts)
        counts = [x.operands[0] for x in root.needs if x.name == "size"]
        self.lines += self._reading(counts)
        return self._written(root)

    def _lowered(self) -> Operation:
        expr, known = self.routine.expr, {*self.arguments, *self.sizes}
        needs = self.routine.requirements
        lowering = Lowering(expr, frozenset(x.operands[0] for x in needs if x.kind == "definite"))
        value, checks = lowering.lowered(expr), []
        solved = {x.operands[0] for x in value.needs if x.name.startswith("solve")}
        for kind, operands in needs:
            is_checked = kind == "<=" and operands[0] == 1 and operands[1] in self.sizes
            if sympy.Tuple(*operands).free_symbols <= known and not is_checked:
                parts = list(map(lowering.lowered, operands))
                is_plain = isinstance(operands[0], MatrixSymbol)
                if kind == "invertible" and (
                    parts[0] in solved or expr.has(sympy.Inverse(*operands))
                ):
                    continue
                if kind != "definite" or is_plain:  # the others are definite if their parts are
                    check = lowering.call(kind, *parts)
                    is_of_entries = not kind.isalpha() and any(x.is_Matrix for x in operands)
                    checks.append(lowering.call("all", check) if is_of_entries else check)
        value = lowering.call("flat", value) if expr.is_Matrix and expr.cols == 1 else value
        if not checks:
            return value
        holds = reduce(lambda a, b: lowering.call("and", a, b), dict.fromkeys(checks))
        return lowering.call("where", holds, value)

    def _reading(self, counts: Iterable[Expr]) -> Iterator[str]:
        spell, let = self.library.operations, self.library.let.format
        matrices = [x for x in self.arguments if isinstance(x, MatrixSymbol)]
        whole = sympy.Tuple(*counts, *(size for x in matrices for size in x.shape)).free_symbols
        for x in self.arguments:
            name, is_vector = self.spelling[x], x in matrices and x.cols == 1
            kind = "as_matrix" if x in matrices else "as_size" if x in whole else "as_scalar"
            yield let(name, spell[kind].format(f'"{name}"', name, spell[str(is_vector).lower()]))
        found: set[Expr] = set()
        for x in matrices:
            for size, axis in zip(x.shape, ("rows", "columns")):
                if size in self.sizes - found:
                    found.add(size)
                    yield let(self.spelling[size], spell[axis].format(self.spelling[x]))
        for x in matrices:
            name, shape = self.spelling[x], [self._size(size) for size in x.shape]
            yield spell["check"].format(f'"{name}"', name, f'"{" by ".join(shape)}"', *shape)

    def _size(self, size: Expr) -> str:
        if not size.is_polynomial():
            raise Unsupported(f"the size {size} is not a polynomial")
        spelled = size.xreplace({x: sympy.Symbol(self.spelling[x]) for x in size.free_symbols})
        return self._printed(spelled)

    def _printed(self, size: Expr) -> str:
        return str(size).replace("**", self.library.operations["**"])

    def _written(self, operation: Operation) -> str:
        """An expression. What is used twice, or is long, is given a name first."""
        if operation.name == "argument":
            return self.spelling[operation.operands[0]]
        if operation.name == "size":
            return self._size(operation.operands[0])
        if operation not in self._texts:
            parts = (
                self._written(x) if isinstance(x, Operation) else x for x in operation.operands
            )
            text = self.library.operations[operation.name].format(*parts)
            is_shared = self._uses[operation] > 1 and operation.name not in ("transpose", "number")
            if is_shared or operation.name == "qr" or (len(text) > 45 and self._uses[operation]):
                name = self.names.new("part", numbered=True)
                self.lines.append(self.library.let.format(name, text))
                text = name
            self._texts[operation] = f"({text})" if text.startswith("-") else text
        return self._texts[operation]
