"""What a line or a law inherits from the results that it names."""

from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

import sympy
from sympy import Basic

from derive.errors import InputError
from derive.model.names import Result
from derive.model.unfolding import Unfolding
from derive.notation import plain
from derive.notation.tree import Node
from derive.proof import Assumptions, Verdict

if TYPE_CHECKING:
    from derive.model.scope import ModelScope


def results_in(scope: "ModelScope", node: Node, facts: Assumptions) -> list[Result]:
    """The results whose last lines a formula names, itself or through definitions."""
    unfolding = Unfolding(scope)
    with suppress(InputError):  # reported when the formula is used
        unfolding.names(node, facts, deep=True, random=True)
    return unfolding.named


def facts_about(scope: "ModelScope", names: set[str]) -> list[Basic]:
    """The assumptions on some symbols, other than equalities."""
    about = (r for r in scope.facts.relations if names & set(map(str, r.free_symbols)))
    return [r for r in about if not isinstance(r, sympy.Eq)]


def rely_on(scope: "ModelScope", law: Iterable[Node]) -> Verdict:
    """Assume the conditions of the results that a law names, and give their verdict."""
    results = [x for node in law for x in results_in(scope, node, scope.facts)]
    needs = [plain(c) for x in results for c in x.provisos()]
    scope.facts = scope.assuming(", ".join(needs))
    return Verdict.combine([x.verdict for x in results])
