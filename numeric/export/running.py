"""Running the Python text of a graph. The text holds nothing that the user wrote."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from types import SimpleNamespace
from typing import Any

from numeric.export import helpers
from numeric.export.domain import Domain, Point
from numeric.export.functions import helper_text, plain_text
from numeric.export.languages import PYTHON
from numeric.export.precise import precise_text
from numeric.export.wide import library
from numeric.graph import Node

Function = Callable[..., Any]


def _overflowing(function: Callable[..., float]) -> Callable[..., float]:
    def lenient(*args: float) -> float:
        try:
            return function(*args)
        except OverflowError:
            return math.inf

    return lenient


# C, R and NumPy carry on with an infinity where Python raises.
_LIKE_C = replace(PYTHON, power="math.pow({}, {})")
_MATH_LIKE_C = SimpleNamespace(
    **vars(math)
    | {f: _overflowing(getattr(math, f)) for f in "exp expm1 pow cosh sinh gamma".split()}
)


def as_function(graphs: Sequence[Node], domain: Domain, like_c: bool = False) -> Function:
    """A function of `domain.names` that gives the value of one graph, or those of several."""
    language = _LIKE_C if like_c else PYTHON
    namespace: dict[str, Any] = {"math": _MATH_LIKE_C if like_c else math}
    for helper in helpers.helpers_of(graphs):
        exec(_compiled(helper, like_c), namespace)
    exec("\n".join(plain_text(language, "measured", graphs, domain)), namespace)
    return namespace["measured"]


@cache
def _compiled(helper: helpers.Helper, like_c: bool) -> Any:
    return compile(
        "\n".join(helper_text(_LIKE_C if like_c else PYTHON, helper)), "<helper>", "exec"
    )


def as_precise_function(root: Node, domain: Domain) -> Function:
    """The last resort for a graph."""
    namespace = dict(_wide_functions())
    exec(precise_text("measured", [root], domain, "python"), namespace)
    return namespace["measured"]


@cache
def _wide_functions() -> dict[str, Any]:
    namespace: dict[str, Any] = {"math": math}
    exec(library.python_text(), namespace)
    return namespace


def result_at(function: Function, point: Point) -> Any:
    """The result as C would give it, roughly, where Python raises."""
    try:
        return function(*point.values())
    except OverflowError:
        return math.inf
    except (ArithmeticError, ValueError, IndexError):
        return math.nan
