"""A form of the formula that keeps its digits where the user's function lost them."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from sympy import Expr

from derive.matching.judge import Comparison, Judge
from derive.matching.search import Failure
from numeric.errors import NumericError
from numeric.graph import Node

MAX_ERROR = 1e-10

Candidate = Callable[[dict[str, float]], float]


def stable_form(judge: Judge, failure: Failure) -> str | None:
    """Python source that is accurate at the failing case and at those that passed, if any is."""
    entry, failing = failure.mismatch.entry, failure.mismatch.comparison
    reference = judge.references[entry]
    names = reference.formula.names
    if failing.case.shapes or reference.is_complex or judge.cases.region.complexes:
        return None

    def is_accurate(candidate: Candidate, comparison: Comparison) -> bool:
        got = [*comparison.exact]
        got[entry] = candidate({name: float(comparison.case.numbers[name, ()]) for name in names})
        return not judge.mismatch(replace(comparison, got=got), MAX_ERROR)

    points = [c.case.numbers for c in (failing, *failure.passed)]
    seen = {name: [float(point[name, ()]) for point in points] for name in names}
    for candidate, source in _rewritten(reference.formula.expr, seen):
        if all(is_accurate(candidate, c) for c in (failing, *failure.passed)):
            return source
    return None


def _rewritten(expr: Expr, seen: dict[str, list[float]]) -> Iterator[tuple[Candidate, str]]:
    """The exporter's forms of a formula, each with its source.

    The first is its choice over the range of the values seen. The others take one rewrite each.
    """
    from numeric import export
    from numeric.export.domain import Domain, Range
    from numeric.export.forms import graph_of, portable
    from numeric.export.functions import helper_text, plain_text
    from numeric.export.helpers import helpers_of
    from numeric.export.languages import PYTHON
    from numeric.export.running import as_function, result_at
    from numeric.export.searching import candidates

    domain = Domain({name: Range(min(values), max(values)) for name, values in seen.items()})

    def forms() -> Iterator[Node]:
        if (searched := export.stable_form(expr, domain)) is not None:
            yield portable(graph_of(searched))
        yield from candidates(portable(graph_of(expr)))

    try:
        for root in forms():
            parts = [helper_text(PYTHON, helper) for helper in helpers_of([root])]
            parts.append(plain_text(PYTHON, "stable", [root], domain))
            source = "\n\n".join("\n".join(lines) for lines in parts)
            yield partial(result_at, as_function([root], domain)), source
    except NumericError:
        return
