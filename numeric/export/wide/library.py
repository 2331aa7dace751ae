"""The text of some functions of wide numbers, with all that they call."""

import ast
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from importlib.resources import files

from numeric.export.wide.limbs import MAX_DIGITS
from numeric.export.wide.translation import Translator, c_prototype

_FIELDS = "bits, error, size, exponent, count"
_TYPES = {
    "c": f"typedef struct {{\n    double {_FIELDS}, digits[{MAX_DIGITS}];\n}} Wide;",
    "r": f"Wide <- function({_FIELDS}) {{\n  list("
    + ", ".join(f"{name} = {name}" for name in _FIELDS.split(", "))
    + ",\n       digits = numeric(wide_length(bits) + 10))\n}",
}
# What Python's operators do.
_OPERATORS = ("wide_add", "wide_mul", "wide_div", "wide_neg")


@cache
def _definitions(module: str) -> dict[str, tuple[ast.stmt, str]]:
    """The functions, classes and constants of a file of this package, each with its text."""
    text = (files(__package__) / f"{module}.py").read_text(encoding="utf-8")
    return _parsed(text)


def _parsed(text: str) -> dict[str, tuple[ast.stmt, str]]:
    found: dict[str, tuple[ast.stmt, str]] = {}
    lines = text.splitlines()
    for x in ast.parse(text).body:
        if isinstance(x, ast.FunctionDef | ast.ClassDef | ast.Assign):
            name = ast.unparse(x.targets[0]) if isinstance(x, ast.Assign) else x.name
            found[name] = x, "\n".join(lines[x.lineno - 1 : x.end_lineno])
    return found


def _library(dialect: str) -> dict[str, tuple[ast.stmt, str]]:
    midpoints = _definitions("integers" if dialect == "python" else "limbs")
    return midpoints | _definitions("elementary") | _definitions("special")


def names() -> set[str]:
    """Every name that the library may define."""
    return {*_library("python"), *_library("c")}


def python_text() -> str:
    """The whole library, as exported Python has it."""
    return "\n".join(text for _, text in _library("python").values())


def with_library(dialect: str, texts: Sequence[str]) -> list[str]:
    """Some Python functions in "python", "c" or "r", after the definitions that they need."""
    own = _parsed("\n".join(texts))
    known = _library(dialect) | own
    if dialect == "python":
        return [known[name][1] for name in _needed(known, own, lambda x: ())]
    del known["Wide"]
    functions = {name: x for name, (x, _) in known.items() if isinstance(x, ast.FunctionDef)}
    returns = {name: ast.unparse(x.returns) for name, x in functions.items() if x.returns}
    translator = Translator(dialect == "c", returns)

    @cache
    def text(name: str) -> str:
        if isinstance(x := known[name][0], ast.Assign):
            value = float(ast.literal_eval(x.value))
            return f"#define {name} ({value!r})" if dialect == "c" else f"{name} <- {value!r}"
        return "\n".join(translator.function(functions[name]))

    needed = _needed(known, own, lambda name: (x for x in _OPERATORS if f"{x}(" in text(name)))
    prototypes = [f"{c_prototype(functions[name])};" for name in needed if name in functions]
    constants = "\n".join(text(name) for name in needed if name not in functions)
    top = [constants, _TYPES[dialect], *(["\n".join(prototypes)] if dialect == "c" else [])]
    return [*top, *(text(name) for name in needed if name in functions)]


def _needed(
    known: dict[str, tuple[ast.stmt, str]],
    roots: Iterable[str],
    hidden: Callable[[str], Iterable[str]],
) -> list[str]:
    """The definitions that some reach, by name or by the calls that `hidden` gives."""
    reached, pending = set(), [*roots]
    while pending:
        if (name := pending.pop()) in known and name not in reached:
            reached.add(name)
            pending += [x.id for x in ast.walk(known[name][0]) if isinstance(x, ast.Name)]
            pending += [*hidden(name), "wide"]
    return [name for name in known if name in reached]
