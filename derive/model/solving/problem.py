"""Reading what `model.solve` is given, and choosing the method."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, TypeAlias

from sympy import Symbol

from derive.errors import InputError, suggest
from derive.model import blame
from derive.model.solving.recurrences import solve_recurrence
from derive.model.solving.solution import Solution
from derive.model.solving.systems import solve_equations
from derive.notation import Formula, as_nodes, plain, tree
from derive.notation.editing import names_in
from derive.notation.tokens import clauses
from derive.notation.tree import Node
from derive.proof import budget

if TYPE_CHECKING:
    from derive.model.model import Model

Listed: TypeAlias = Formula | Iterable[Formula]  # with commas in one string, or one by one

MAX_UNKNOWNS = 200
MAX_SECONDS = 60


def solve(
    model: "Model",
    name: str,
    equations: Listed,
    unknowns: Listed,
    assume: str = "",
    show: bool = True,
    labels: Mapping[str, str] | None = None,
) -> Solution:
    """Solve and add the result. `labels` picks the unknowns that become values, and names them."""
    if name in model.results:
        raise InputError(f"{blame.caller()}: the model has a result named {name} already.")
    try:
        with budget.time_limit(MAX_SECONDS):
            result = _solved(model, name, _listed(equations), _listed(unknowns), assume, labels)
        result.publish(show)
    except (InputError, budget.TooLarge) as error:
        raise InputError(f"{blame.caller()}: cannot solve {name}: {error}") from None
    except budget.OutOfTime:
        raise InputError(f"{blame.caller()}: {name} was not solved in {MAX_SECONDS} s.") from None
    return result


def _solved(
    model: "Model",
    name: str,
    equations: list[Formula],
    unknowns: list[Formula],
    assume: str,
    labels: Mapping[str, str] | None,
) -> Solution:
    names, index = _unknowns(unknowns)
    for unknown in names:
        _reserve(model, unknown)
    called = [x for x in names if index or _is_called(x, equations)]
    assume = model.declared_in(*equations, assume=assume)
    nodes = [e for node in _read(model, equations, names, called, assume) for e in _equations(node)]
    present = set().union(*(model.symbols_in(node) | names_in(node) for node in nodes))
    if absent := [x for x in names if x not in present]:
        raise InputError(f"{absent[0]} is not in the equations.{suggest(absent[0], present)}")
    result = Solution(model, name, nodes, assume)
    labels = labels or {x: x for x in names}
    if not called:
        solve_equations(result, [*map(Symbol, names)], {Symbol(x): y for x, y in labels.items()})
    elif called == names:
        solve_recurrence(result, names, index, labels)
    else:
        raise InputError("the unknowns must be all numbers, or all sequences.")
    return result


def _listed(items: Listed) -> list[Formula]:
    if isinstance(items, str):
        return [clause for clause in clauses(items) if clause.strip()]
    return [x for item in items for x in _listed(item)] if isinstance(items, Iterable) else [items]


def _unknowns(unknowns: Sequence[Formula]) -> tuple[list[str], Symbol | None]:
    """Their names, and the index if they are written with one, as in h(i)."""
    if not 0 < len(unknowns) <= MAX_UNKNOWNS:
        raise InputError(f'give from 1 to {MAX_UNKNOWNS} unknowns, as in unknowns="a, b".')
    names, index = [], None
    for unknown in unknowns:
        text = plain(unknown) if isinstance(unknown, Node) else str(unknown).strip()
        if not (match := re.fullmatch(r"([^\W\d]\w*)(?:[(\[]\s*([^\W\d]\w*)\s*[)\]])?", text)):
            raise InputError(f"{text} is not an unknown. Write a name, or a sequence such as h(i).")
        names.append(plain(as_nodes([match[1]], [match[1]])[0]))
        index = Symbol(match[2]) if match[2] else index
    return list(dict.fromkeys(names)), index


def _reserve(model: "Model", unknown: str) -> None:
    """An unknown has no other meaning. It may take the name of a sequence that no line has used."""
    known = model.definition(unknown)
    if known and known.result and known.parameters and not _is_used(model, unknown):
        del model.definitions[unknown]
    elif known or Symbol(unknown) in model.space.random:
        raise InputError(f"the model has given {unknown} a meaning. Choose another unknown.")


def _is_used(model: "Model", name: str) -> bool:
    lines = [known.body for known in model.definitions.values()]
    for result in model.results.values():
        if name not in getattr(result, "sequences", ()):
            lines += [result.start, *(step.line for step in result.steps)]
    return any(name in names_in(line) for line in lines)


def _is_called(name: str, equations: Sequence[Formula]) -> bool:
    """Is it a sequence? In p(1 - p) it is a factor, and then it also stands alone."""
    text = " , ".join(plain(e) if isinstance(e, Node) else str(e) for e in equations)
    brackets = re.findall(rf"(?<![^\W\d]){re.escape(name)}\b([(\[]?)", text)
    return bool(brackets) and all(brackets)


def _read(
    model: "Model", equations: list[Formula], names: list[str], called: list[str], assume: str
) -> list[Node]:
    """The trees, with h[i] read as h(i) for a sequence h."""
    if not called:
        return [model.read(equation, assume, also=names) for equation in equations]

    def applied(node: Node) -> Node:
        node = tree.map_children(node, applied)
        if isinstance(node, tree.Index) and node.base.text in called:
            node = tree.Apply(node.base, node.indices)
        if isinstance(node, tree.Apply) and node.function.text in called and node.arguments[1:]:
            raise InputError(f"a sequence has one index, unlike {plain(node)}.")
        return node

    functions = [*called, *(x for x, known in model.definitions.items() if known.parameters)]
    declared = {*model.names, *model.referable, *model.assuming(assume).names}
    return [*map(applied, as_nodes(equations, declared, functions=functions, in_model=True))]


def _equations(node: Node) -> list[Node]:
    if isinstance(node, tree.Logic) and node.connective == "&":
        return [equation for part in node.operands for equation in _equations(part)]
    if not (isinstance(node, tree.Relation) and {*node.signs} == {"="}):
        raise InputError(f"{plain(node)} is not an equation. An inequality belongs in `assume`.")
    return [node]
