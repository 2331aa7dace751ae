"""Whole functions as text, with the helpers that they call."""

import math
import textwrap
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from numeric.export import helpers
from numeric.export.domain import Point
from numeric.export.helpers import Helper
from numeric.export.languages import PYTHON, WIDTH, Language, Names
from numeric.export.writer import Writer
from numeric.graph import Node, node, walk

HELPER_NAMES = frozenset(
    [
        *(x.name for x in vars(helpers).values() if isinstance(x, Helper)),
        *("digamma", "trigamma", *(f"polygamma{order}" for order in range(17))),
    ]
)


@dataclass(frozen=True)
class Guard:
    """The conditions under which a function refuses to answer, and what it says."""

    conditions: tuple[Node, ...]
    message: str


def helpers_of(roots: Iterable[Node]) -> list[Helper]:
    """The helpers that some graphs call, each after those that it calls."""
    found: dict[Helper, None] = {}
    for x in walk(roots):
        if x.op == "helper" and x.value not in found:
            found |= dict.fromkeys([*helpers_of([x.value.graph]), x.value])
    return list(found)


def helper_text(language: Language, helper: Helper) -> list[str]:
    """The lines of a helper."""
    return _text(
        language,
        language.define_helper,
        helper.name,
        helper.parameters,
        helper.graph,
        [helper.comment],
    )


def function_text(
    language: Language,
    name: str,
    parameters: Sequence[str],
    root: Node,
    comment: Sequence[str] = (),
    guard: Guard | None = None,
) -> list[str]:
    """The lines of a public function. Its name is already an identifier."""
    lines = _text(language, language.define, name, parameters, root, comment, guard, True)
    branches = any(x.op in ("select", "sum", "product", "helper") for x in walk([root]))
    if language.vectorise and parameters and (branches or guard):
        lines.append(language.vectorise.format(name))
    return lines


def _text(
    language: Language,
    define: str,
    name: str,
    parameters: Sequence[str],
    root: Node,
    comment: Sequence[str],
    guard: Guard | None = None,
    converts: bool = False,
) -> list[str]:
    names = Names(language.reserved | HELPER_NAMES)
    # A name that can be kept must not be taken by another that had to change.
    order = sorted(
        parameters, key=lambda p: p in names.taken or not (p.isascii() and p.isidentifier())
    )
    inputs = {parameter: names.new(parameter) for parameter in order}
    writer = Writer(language, names, inputs)
    for parameter in parameters if converts else ():
        writer.line(language.convert, inputs[parameter])
    if guard:
        for start in range(0, len(guard.conditions), 4):
            writer.line(
                language.when, writer.result(node("or", *guard.conditions[start : start + 4]))
            )
            with writer.block(language.end):
                writer.line(language.refuse, guard.message)
    writer.line(language.give, writer.result(root))

    listed = ", ".join(language.parameter.format(inputs[p]) for p in parameters)
    head = [define.format(name=name, parameters=listed or language.no_parameters)]
    if len(head[0]) > WIDTH:
        hang = " " * 8
        wrapped = textwrap.wrap(
            head[0].replace("double ", "double\0"),
            WIDTH,
            subsequent_indent=hang,
            break_long_words=False,
        )
        head = [line.replace("\0", " ") for line in wrapped]
    remark = language.remark(comment) if comment else []
    if language.comment_is_inside:
        head += [(language.indent + line).rstrip() for line in remark]
    else:
        head = remark + head
    return [*head, *writer.lines, *filter(None, [language.end])]


def as_function(root: Node, parameters: list[str]) -> Callable[..., float]:
    """The very text that would be exported, as a function. It holds no text of the user's."""
    parts = [helper_text(PYTHON, helper) for helper in helpers_of([root])]
    parts += [[PYTHON.preamble], function_text(PYTHON, "measured", parameters, root)]
    namespace: dict[str, Callable[..., float]] = {}
    exec("\n".join(line for part in parts for line in part), namespace)
    return namespace["measured"]


def result_at(function: Callable[..., float], point: Point) -> float:
    """The result as C would give it, roughly, where Python raises."""
    try:
        return float(function(*point.values()))
    except OverflowError:
        return math.inf
    except (ArithmeticError, ValueError):
        return math.nan
