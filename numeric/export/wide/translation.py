"""C and R from a small part of Python: numbers, wide numbers, loops and calls."""

import ast
from collections.abc import Iterator, Mapping, Sequence

_WIDE = {ast.Add: "wide_add", ast.Mult: "wide_mul", ast.Div: "wide_div"}
_SIGNS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "^"}
_ORDERS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="}
_C_TYPES = {"Wide": "Wide ", "list": "const double *"}
_C_NAMES = {"abs": "fabs", "min": "fmin", "max": "fmax", "nan": "NAN", "int": "", "copy": ""}
_R_NAMES = {"isfinite": "is.finite", "nan": "NaN", "int": "", "copy": ""}


class Translator:
    """Writes one function. A variable takes its type from its first value."""

    def __init__(self, is_c: bool, returns: Mapping[str, str]) -> None:
        self.is_c, self.returns = is_c, returns
        self.kinds: dict[str, str] = {}

    def function(self, definition: ast.FunctionDef) -> list[str]:
        """The lines of a function."""
        self.kinds = {a.arg: _kind(a.annotation) for a in definition.args.args}
        parameters, comment = [*self.kinds], ast.get_docstring(definition)
        body = [*self._block(definition.body[bool(comment) :])]
        if not self.is_c:
            head = f"{definition.name} <- function({', '.join(parameters)}) {{"
            return [*([f"# {comment}"] if comment else []), head, *body, "}"]
        variables = [
            f"    {_C_TYPES.get(kind, 'double ')}{name};"
            for name, kind in self.kinds.items()
            if name not in parameters
        ]
        used = {x.id for x in ast.walk(definition) if isinstance(x, ast.Name)}
        variables += [f"    (void){name};" for name in parameters if name not in used]
        head = f"{c_prototype(definition)} {{"
        return [*([f"/* {comment} */"] if comment else []), head, *variables, *body, "}"]

    def _block(self, statements: Sequence[ast.stmt]) -> Iterator[str]:
        for statement in statements:
            yield from (" " * (4 if self.is_c else 2) + x for x in self._statement(statement))

    def _statement(self, statement: ast.stmt) -> Iterator[str]:
        end = ";" if self.is_c else ""
        match statement:
            case ast.Assign(targets=[target], value=value):
                if isinstance(target, ast.Name):
                    self.kinds.setdefault(target.id, "Wide" if self._is_wide(value) else "float")
                yield f"{self._text(target)} {'=' if self.is_c else '<-'} {self._text(value)}{end}"
            case ast.AugAssign(target=target, op=op, value=value):
                yield from self._statement(ast.Assign([target], ast.BinOp(target, op, value)))
            case ast.Return(value=ast.expr() as value):
                yield (
                    f"return {self._text(value)};" if self.is_c else f"return({self._text(value)})"
                )
            case ast.Break():
                yield f"break{end}"
            case ast.If(test=test, body=body, orelse=orelse):
                yield from (f"if ({self._text(test)}) {{", *self._block(body))
                yield from ("} else {", *self._block(orelse), "}") if orelse else "}"
            case ast.While(test=test, body=body):
                yield from (f"while ({self._text(test)}) {{", *self._block(body), "}")
            case ast.For(target=ast.Name(id=name), iter=ast.Call(args=ends), body=body):
                self.kinds[k := "step_count" if name == "_" else name] = "float"
                first, stop = ["0", *map(self._operand, ends)][-2:]
                if self.is_c:
                    yield f"for ({k} = {first}; {k} < {stop}; {k}++) {{"
                else:
                    yield f"for ({k} in {first} - 1 + seq_len(max({stop} - {first}, 0))) {{"
                yield from (*self._block(body), "}")
            case _:
                raise NotImplementedError(ast.dump(statement))

    def _is_wide(self, x: ast.expr) -> bool:
        match x:
            case ast.Name(id=name):
                return self.kinds.get(name) == "Wide"
            case ast.Call(func=ast.Name(id=name)):
                return name in ("Wide", "copy") or self.returns.get(name) == "Wide"
            case ast.BinOp(left=left, right=right) | ast.IfExp(body=left, orelse=right):
                return self._is_wide(left) or self._is_wide(right)
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return self._is_wide(operand)
        return False

    def _wide(self, x: ast.expr) -> str:
        return self._text(x) if self._is_wide(x) else f"wide({self._text(x)}, 128)"

    def _operand(self, x: ast.expr) -> str:
        is_compound = isinstance(x, ast.BinOp | ast.BoolOp | ast.IfExp | ast.Compare | ast.UnaryOp)
        return f"({self._text(x)})" if is_compound and not self._is_wide(x) else self._text(x)

    def _text(self, x: ast.expr) -> str:
        names = _C_NAMES if self.is_c else _R_NAMES
        match x:
            case ast.Constant(value=int(number) | float(number)):
                return repr(float(number) if self.is_c else number)
            case ast.Name(id=name):
                return name
            case ast.Attribute(value=ast.Name(id="math"), attr=name):
                return names.get(name, name)
            case ast.Attribute(value=owner, attr=name):
                return f"{self._operand(owner)}{'.' if self.is_c else '$'}{name}"
            case ast.Subscript(value=array, slice=index):
                return f"{self._text(array)}[{self._index(index)}]"
            case ast.Call(func=ast.Name(id="Wide"), args=args):
                fields = ", ".join(map(self._text, args))
                return f"(Wide){{{fields}, {{0}}}}" if self.is_c else f"Wide({fields})"
            case ast.Call(func=function, args=args):
                name = self._text(function)
                return f"{names.get(name, name)}({', '.join(map(self._text, args))})"
            case ast.BinOp(left=left, op=op, right=right):
                return self._arithmetic(left, op, right)
            case ast.UnaryOp(op=ast.USub(), operand=operand) if self._is_wide(operand):
                return f"wide_neg({self._text(operand)})"
            case ast.UnaryOp(op=op, operand=operand):
                return ("-" if isinstance(op, ast.USub) else "!") + self._operand(operand)
            case ast.Compare(left=left, ops=[order], comparators=[right]):
                return f"{self._operand(left)} {_ORDERS[type(order)]} {self._operand(right)}"
            case ast.BoolOp(op=op, values=values):
                return (" && " if isinstance(op, ast.And) else " || ").join(
                    map(self._operand, values)
                )
            case ast.IfExp(test=test, body=then, orelse=otherwise):
                template = "({}) ? {} : {}" if self.is_c else "if ({}) {} else {}"
                return template.format(self._text(test), *map(self._operand, (then, otherwise)))
        raise NotImplementedError(ast.dump(x))

    def _arithmetic(self, left: ast.expr, op: ast.operator, right: ast.expr) -> str:
        if self._is_wide(left) or self._is_wide(right):
            if isinstance(op, ast.Sub):
                op, right = ast.Add(), ast.UnaryOp(ast.USub(), right)
            return f"{_WIDE[type(op)]}({self._wide(left)}, {self._wide(right)})"
        if self.is_c and isinstance(op, ast.Pow):
            return f"pow({self._text(left)}, {self._text(right)})"
        return f"{self._operand(left)} {_SIGNS[type(op)]} {self._operand(right)}"

    def _index(self, index: ast.expr) -> str:
        """An entry of a table is written table[row, column, count of columns]."""
        if isinstance(index, ast.Tuple):
            row, column, columns = map(self._operand, index.elts)
            return (
                f"(long)({row}*{columns} + {column})" if self.is_c else f"{row} + 1, {column} + 1"
            )
        return f"(long){self._operand(index)}" if self.is_c else f"{self._text(index)} + 1"


def c_prototype(definition: ast.FunctionDef) -> str:
    """The first line of a function in C."""
    parameters = (
        _C_TYPES.get(_kind(a.annotation), "double ") + a.arg for a in definition.args.args
    )
    result = _C_TYPES.get(_kind(definition.returns), "double ")
    return f"static {result}{definition.name}({', '.join(parameters)})"


def _kind(annotation: ast.expr | None) -> str:
    return ast.unparse(annotation) if annotation else "float"
