"""The operations on matrices in C, printed from the Python of `algorithms`."""

import ast
import inspect
from collections.abc import Iterator
from functools import cache

from numeric.export.wide.translation import Translator
from numeric.linear import algorithms
from numeric.linear.libraries import ELEMENTARY, Library

_TYPES = {
    "None": "void ",
    "int": "long ",
    "float": "double ",
    "list[float]": "double *",
    "tuple[float, ...]": "const double *",
    "Block": "la_Block *",
    "Pool": "la_Pool *",
    "Matrix": "la_Matrix ",
}
_STRUCTS = {
    "la_Block": "struct la_Block *previous; double entries[];",
    "la_Pool": "la_Block *last; long has_failed; double spare[1];",
    "la_Matrix": "la_Pool *pool; double *entries; long rows, columns, down, across;",
}
# Formulas in the entries a and b of two matrices, or in a alone.
_BINARY = {
    "add": "a + b",
    "subtract": "a - b",
    "times": "a * b",
    "power": "a**b",
    "less": "a < b",
    "at_most": "a <= b",
    "differs": "a != b",
    "where": "b if a else nan",
}
_UNARY = {
    **{name: f"{name}(a)" for name in (*ELEMENTARY, "atan")},
    "Abs": "abs(a)",
    "negate": "-a",
    "reciprocal": "1 / a",
    "expit": "exp(min(a, 0)) / (1 + exp(-abs(a)))",
    "softplus": "max(a, 0) + log1p(exp(-abs(a)))",
    "Phi": "erfc(-a / sqrt(2)) / 2",
    "phi": "exp(-a * a / 2) / 2.5066282746310007",
}
_OF_ONE = """def la_{0}(A: Matrix) -> Matrix:
    C = la_zeros(A.pool, A.rows, A.columns)
    for i, j in cells(C.rows, C.columns):
        a = A[i, j]
        C[i, j] = {1}
    return C"""
_OF_TWO = """def la_{0}(A: Matrix, B: Matrix) -> Matrix:
    C = la_zeros(A.pool, max(A.rows, B.rows), max(A.columns, B.columns))
    for i, j in cells(C.rows, C.columns):
        a = A[i, j]
        b = B[i, j]
        C[i, j] = {1}
    return C"""
_SOLVERS = ("solve", "solve_definite", "least_squares")
_OPERATIONS = {
    **{name: f"la_{name}({{0}})" for name in (*_UNARY, "transpose", "diagonal", "trace", "qr")},
    **{
        name: f"la_{name}({{0}}, {{1}})"
        for name in (*_BINARY, *_SOLVERS, "divide", "matmul", "kron", "above", "equal")
    },
    **dict.fromkeys(("cell", "only", "flat"), "{0}"),
    **dict.fromkeys(("and", "scale_rows"), "la_times({0}, {1})"),
    "scale_columns": "la_times({0}, la_transpose({1}))",
    "<": "la_less({0}, {1})",
    "<=": "la_at_most({0}, {1})",
    "!=": "la_differs({0}, {1})",
    "all": "la_equal({0}, la_number(pool, 1.0))",
    "number": "la_number(pool, {0})",
    "identity": "la_diagonal(la_filled(pool, {0}, 1, 1.0))",
    "ones": "la_filled(pool, {0}, {1}, 1.0)",
    "zeros": "la_zeros(pool, {0}, {1})",
    "beside": "la_transpose(la_above(la_transpose({0}), la_transpose({1})))",
    "det": "la_det({0}, 0)",
    "logdet": "la_det({0}, 1)",
    "q_of": "la_part({0}, 0, {0}.rows - {0}.columns, {0}.columns)",
    "r_of": "la_part({0}, {0}.rows - {0}.columns, {0}.columns, {0}.columns)",
    "definite": "la_definite({0}, 0)",
    "semidefinite": "la_definite({0}, 1)",
    "invertible": "la_number(pool, la_is_regular({0}))",
}


class MatrixTranslator(Translator):
    """Adds whole numbers, matrices and their memory to what `Translator` writes in C."""

    def function(self, definition: ast.FunctionDef) -> list[str]:
        """The lines of a function."""
        self.kinds = {a.arg: ast.unparse(a.annotation or a) for a in definition.args.args}
        listed = ", ".join(_TYPES[kind] + name for name, kind in self.kinds.items())
        head = f"static {_TYPES[self.returns[definition.name]]}{definition.name}({listed}) {{"
        if comment := ast.get_docstring(definition):
            return [f"/* {comment} */", head, *self._block(definition.body[1:]), "}"]
        return [head, *self._block(definition.body), "}"]

    def _statement(self, statement: ast.stmt) -> Iterator[str]:
        match statement:
            case ast.AnnAssign(ast.Name(name), kind, ast.expr() as value):
                self.kinds[name] = ast.unparse(kind)
                yield f"{_TYPES[self.kinds[name]]}{name} = {self._text(value)};"
            case ast.Assign([ast.Name(name) as target], value) if name not in self.kinds:
                called = ast.unparse(value.func) if isinstance(value, ast.Call) else ""
                kind = ast.Name(self.returns.get(called, "float"))
                yield from self._statement(ast.AnnAssign(target, kind, value, 1))
            case ast.For(ast.Tuple([i, j]), ast.Call(args=[rows, columns]), body):
                inner = ast.For(j, ast.Call(ast.Name("range"), [columns], []), body, [])
                outer = ast.For(i, ast.Call(ast.Name("range"), [rows], []), [inner], [])
                yield from self._statement(outer)
            case ast.For(ast.Name(k), ast.Call(ast.Name("reversed"), [ast.Call(args=[n])]), body):
                yield f"for (long {k} = {self._operand(n)} - 1; {k} >= 0; {k}--) {{"
                yield from (*self._block(body), "}")
            case ast.For(ast.Name(k), ast.Call(args=ends), body):
                first, stop = ["0", *map(self._operand, ends)][-2:]
                yield f"for (long {k} = {first}; {k} < {stop}; {k}++) {{"
                yield from (*self._block(body), "}")
            case ast.Expr(value):
                yield f"{self._text(value)};"
            case ast.Delete([block]):
                yield f"free({self._text(block)});"
            case _:
                yield from super()._statement(statement)

    def _text(self, x: ast.expr) -> str:
        match x:
            case ast.Constant(int(number)):
                return str(number)
            case ast.Name("nan"):
                return "NAN"
            case ast.Name(name) if isinstance(value := getattr(algorithms, name, None), float):
                return f"{value:g}"
            case ast.Attribute(owner, name):
                is_pointer = self.kinds.get(ast.unparse(owner)) != "Matrix"
                return f"{self._text(owner)}{'->' if is_pointer else '.'}{name}"
            case ast.Subscript(ast.Name(A), ast.Tuple([i, j])):
                return f"LA_AT({A}, {self._text(i)}, {self._text(j)})"
            case ast.Subscript(array, index):
                return f"{self._text(array)}[{self._text(index)}]"
            case ast.BinOp(left, ast.FloorDiv() | ast.Mod() as op, right):
                sign = "%" if isinstance(op, ast.Mod) else "/"
                return f"{self._operand(left)} {sign} {self._operand(right)}"
            case ast.Call(ast.Name("Matrix"), fields):
                return f"(la_Matrix){{{', '.join(map(self._text, fields))}}}"
            case ast.Call(ast.Name("Block"), [count]):  # the first two entries hold the link
                return f"(la_Block *)calloc({self._operand(count)} + 2, sizeof(double))"
        return super()._text(x)


@cache
def c_library() -> Library:
    """Every value is a matrix. A helper follows those that it calls."""
    texts = [inspect.getsource(algorithms)]
    texts += [_OF_ONE.format(*x) for x in _UNARY.items()]
    texts += [_OF_TWO.format(*x) for x in _BINARY.items()]
    body = ast.parse("\n".join(texts)).body
    functions = [x for x in body if isinstance(x, ast.FunctionDef) and x.name.startswith("la_")]
    translator = MatrixTranslator(True, {x.name: ast.unparse(x.returns or x) for x in functions})
    preamble = [
        *(f"#include <{name}.h>" for name in ("limits", "math", "stdlib")),
        "",
        *(f"typedef struct {name} {{ {fields} }} {name};" for name, fields in _STRUCTS.items()),
        "#define LA_AT(A, i, j) (A).entries[(i)*(A).down + (j)*(A).across]",
    ]
    helpers = {x.name: "\n".join(translator.function(x)) for x in functions}
    return Library(
        "\n".join(preamble), _OPERATIONS, helpers, "{0}({1})", "la_Matrix {0} = {1};", "{0};"
    )
