"""The parts of a matrix formula that the prover and the evaluator both read from its tree."""

import sympy

from derive.errors import InputError
from derive.notation import Node, plain, tree
from derive.notation.editing import bound_by, names_in
from derive.proof.claims.declarations import Declarations
from derive.proof.claims.matrices import SIZED
from derive.proof.kernel.facts.assumptions import Assumptions

MAX_ORDER = 8  # of a derivative


def is_zero(node: Node) -> bool:
    """A bare 0 on one side of an equation takes the shape of the other."""
    return node == tree.Number("0")


def grid(rows: Node) -> list[tuple[Node, ...]]:
    """The blocks of `[[A, B], [C, D]]`. The flat list `[x, y]` is a column."""
    items = rows.items if isinstance(rows, tree.Items) else ()
    found = [row.items if isinstance(row, tree.Items) else (row,) for row in items]
    if len(set(map(len, found))) != 1 or not found[0]:
        raise InputError(
            f"In {plain(rows):.200}: give rows of equal length, as in [[A, B], [C, D]]."
        )
    return found


def variables_in(derivative: tree.Call) -> list[tree.Name]:
    """The variables of a derivative, each as often as its order."""
    found: list[tree.Name] = []
    for item in derivative.arguments[1:]:
        for part in item.items if isinstance(item, tree.Items) else (item,):
            match part:
                case tree.Name():
                    found.append(part)
                case tree.Number(k) if found and k.isdecimal() and 1 <= int(k[:9]) <= MAX_ORDER:
                    found += [found[-1]] * (int(k) - 1)
                case _:
                    raise error_in(derivative, "differentiate by a whole matrix, vector or scalar.")
    if not found:
        raise error_in(derivative, "name the variable, as in Derivative(x.T*A*x, x).")
    return found


def normal_parameters(law: tree.Law) -> tuple[Node, Node]:
    """The mean and covariance of the law in a claim."""
    named = dict(zip(law.keywords, law.arguments))
    if law.family == "Normal" and sorted(law.keywords) == ["mean", "variance"]:
        return named["mean"], named["variance"]
    if law.family != "MultivariateNormal" or sorted(law.keywords) != ["covariance", "mean"]:
        raise error_in(
            law, "write MultivariateNormal(mean=, covariance=), or Normal(mean=, variance=)."
        )
    return named["mean"], named["covariance"]


def free_names(node: Node) -> set[str]:
    """The names that occur outside every binder of theirs."""
    if isinstance(node, tree.Name):
        return {node.text}
    return set().union(*map(free_names, tree.children(node))) - bound_by(node)


def with_counts(facts: Assumptions, formulas: list[Node]) -> Assumptions:
    """The facts, and that indices are integers and the n of each Identity(n) a positive one."""
    found, free = Declarations(), free_names(tree.Items(tuple(formulas)))
    for node in (part for formula in formulas for part in tree.walk(formula)):
        if isinstance(node, tree.Call) and node.function in SIZED:
            facts.matrices.refuse_in(node.arguments)
            found.declare_sizes(node.arguments)
        elif isinstance(node, tree.Index) or getattr(node, "function", "") == "MatrixElement":
            indices = tree.Items(tuple(tree.children(node)[1:]))
            found.integers |= set(map(sympy.Symbol, names_in(indices) - facts.matrices.names))
        elif getattr(node, "function", "") in ("Sum", "Product"):
            found.integers |= set(map(sympy.Symbol, bound_by(node) - free - facts.matrices.names))
    counting = facts.assuming(*found.relations, integers=found.integers)
    if counting is not facts:
        counting.require_consistency(" The sizes of a matrix are positive integers.")
    return counting


def error_in(node: Node, complaint: str) -> InputError:
    """An error that names the part of the formula at fault."""
    return InputError(f"In {plain(node):.200}: {complaint}")
