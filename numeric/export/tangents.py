"""Sums whose first-order terms cancel, such as (1 + x)^n - 1 - n x and b log(b/c) - b + c.

Each exponential and logarithm is split into its tangent and a remainder. The tangents cancel
symbolically, and the remainders have series. Unlike a power series, this serves several variables.
"""

from collections.abc import Iterator

from numeric.export.helpers import exp_remainder, log_remainder
from numeric.graph import HALF, Node, call, either, node, rebuilt, walk
from numeric.rewriting.expressions import collected, factored
from numeric.rewriting.moves import replaced
from numeric.rewriting.stable import stabilise, with_positive_bases

MAX_NODES = 30


def tangent_forms(root: Node) -> Iterator[Node]:
    """Forms in which one sum has a branch for where its functions are near their tangents."""
    if len(walk([root])) > MAX_NODES:
        return
    (root,) = with_positive_bases(stabilise([root]))
    for x in walk([root]):
        if x.op == "add" and len(x.free) > 1:
            steps: dict[Node, Node] = {}
            split = _split(x, steps)
            if steps and (near := collected(split, *steps)):
                sizes = [call("abs", step) for step in steps.values()]
                size = node("max", *sizes) if sizes[1:] else sizes[0]
                yield replaced(root, x, either(size, HALF, near, x))


def _split(x: Node, steps: dict[Node, Node]) -> Node:
    """x with tangents and remainders. `steps` gets each remainder, with its argument."""
    if x.op in ("add", "mul"):
        return rebuilt(x, [_split(arg, steps) for arg in x.args])
    if x.op not in ("exp", "expm1", "log", "log1p"):
        return x
    (step,) = x.args
    if x.op == "log":
        step = factored(step - 1) or step - 1
    remainder = (log_remainder if x.op in ("log", "log1p") else exp_remainder)(step)
    steps[remainder] = step
    return (1 if x.op == "exp" else 0) + _split(step, steps) + remainder
