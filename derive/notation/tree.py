"""A formula as it was written: order, brackets, fractions and digits all kept."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial, wraps
from itertools import chain
from operator import is_not
from typing import Any, TypeVar

Answer = TypeVar("Answer")


class _Memo:
    """Room for what `remembered` functions find. It is no field, and is not copied or pickled."""

    __slots__ = ("memo",)
    memo: dict[object, Any]

    def __post_init__(self) -> None:
        object.__setattr__(self, "memo", {})


@dataclass(frozen=True)
class Node(_Memo):
    """A part of a formula. `at` is its offset in the source, and plays no part in equality."""

    at: int = field(default=0, compare=False, repr=False, kw_only=True)

    def __reduce__(self) -> tuple[Any, ...]:
        fields = dict(vars(self))
        return partial(type(self), at=fields.pop("at")), tuple(fields.values())


@dataclass(frozen=True)
class Number(Node):
    """An unsigned literal, exact as written: `12`, `0.69`, `1e-3`."""

    digits: str


@dataclass(frozen=True)
class Name(Node):
    """A symbol, spelled as in plain text: `a`, `lambda_1`, `xbar`, `muhat_0`, `I_rel`."""

    text: str


@dataclass(frozen=True)
class Constant(Node):
    """`pi`, `E`, `I`, `oo`, `EulerGamma`, `True` or `False`."""

    text: str


@dataclass(frozen=True)
class Text(Node):
    """A quoted word: the side of a limit, or a named outcome."""

    text: str


@dataclass(frozen=True)
class Group(Node):
    """Brackets that the author wrote; `bracket` is `(`, `[` or `{`."""

    inner: Node
    bracket: str = "("


@dataclass(frozen=True)
class Neg(Node):
    """A minus sign. `a - b` is `Add((a, Neg(b)))`."""

    operand: Node


@dataclass(frozen=True)
class Add(Node):
    terms: tuple[Node, ...]


@dataclass(frozen=True)
class Mul(Node):
    factors: tuple[Node, ...]


@dataclass(frozen=True)
class Div(Node):
    numerator: Node
    denominator: Node


@dataclass(frozen=True)
class Pow(Node):
    base: Node
    exponent: Node


@dataclass(frozen=True)
class Items(Node):
    """A bracketed list: the `(k, 0, n)` of a sum, a piece of a Piecewise, a row of a Matrix."""

    items: tuple[Node, ...]


@dataclass(frozen=True)
class Call(Node):
    """A function under its SymPy name, with SymPy's arguments.

    That includes `factorial`, `binomial`, `Abs`, `sqrt`, and the binders: `Sum(f, (k, 0, n))`,
    `Product`, `Integral`, `Derivative(f, x)`, `Limit(f, x, a)` and `Subs(f, x, a)`.
    Over a range, `Max` and `Min` are `Maximum` and `Minimum`. `OrderStatistic` has its rank last.
    """

    function: str
    arguments: tuple[Node, ...]


@dataclass(frozen=True)
class Apply(Node):
    """A function that the author named and SymPy does not know: `f(x)`, `W(n + 1)`."""

    function: Name
    arguments: tuple[Node, ...]


@dataclass(frozen=True)
class Index(Node):
    """An element of data: `x[i]`."""

    base: Name
    indices: tuple[Node, ...]


@dataclass(frozen=True)
class Operator(Node):
    """`Pr`, `E`, `Var`, `Cov`, `Density`, `Quantile`, `Entropy` or `KL`, perhaps given something.

    `Density(Z | A, z)` has the arguments `(Z, z)`, and so has a quantile.
    """

    name: str
    arguments: tuple[Node, ...]
    given: tuple[Node, ...] = ()


@dataclass(frozen=True)
class Law(Node):
    """`Gamma(shape=a, rate=b)`. An argument that is given by position has the keyword ""."""

    family: str
    arguments: tuple[Node, ...]
    keywords: tuple[str, ...]


@dataclass(frozen=True)
class Distributed(Node):
    """`X, Y | A ~ Law`: each quantity has the law. `(A, B, C)` is one quantity."""

    quantities: tuple[Node, ...]
    given: tuple[Node, ...]
    law: Law


@dataclass(frozen=True)
class Relation(Node):
    """A chain such as `0 < p <= 1`. The signs are `=`, `!=`, `<`, `<=`, `>` and `>=`."""

    sides: tuple[Node, ...]
    signs: tuple[str, ...]


@dataclass(frozen=True)
class Logic(Node):
    """Conditions joined by `&` or `|`, or one condition under `~`."""

    connective: str
    operands: tuple[Node, ...]


@dataclass(frozen=True)
class Label(Node):
    """A term with a remark under it. The remark has no effect on the value."""

    inner: Node
    remark: str


def remembered(question: Callable[[Node], Answer]) -> Callable[[Node], Answer]:
    """Ask a question of each node only once. The answer must not be changed by whoever gets it."""

    @wraps(question)
    def ask(node: Node) -> Answer:
        if (answer := node.memo.get(question)) is None:
            answer = node.memo[question] = question(node)
        return answer

    return ask


def children(node: Node) -> list[Node]:
    """The parts directly inside a node, in reading order."""
    found: list[Node] = []
    if isinstance(node, _LEAVES):
        return found
    for value in vars(node).values():
        if isinstance(value, Node):
            found.append(value)
        elif type(value) is tuple and value and isinstance(value[0], Node):
            found += value
    return found


def walk(node: Node) -> Iterator[Node]:
    """A node and everything inside it, in reading order."""
    return chain((node,), _descendants(node))


@remembered
def _descendants(node: Node) -> list[Node]:
    found, stack = [], children(node)[::-1]
    while stack:
        found.append(top := stack.pop())
        if not isinstance(top, _LEAVES):
            stack += children(top)[::-1]
    return found


def map_children(node: Node, change: Callable[[Node], Node]) -> Node:
    """The node with `change` applied to each part directly inside it; itself if none changes."""
    if isinstance(node, _LEAVES):
        return node
    changed: dict = {}
    for name, value in vars(node).items():
        if isinstance(value, Node):
            if (part := change(value)) is not value:
                changed[name] = part
        elif type(value) is tuple and value and isinstance(value[0], Node):
            parts = tuple(map(change, value))
            if any(map(is_not, parts, value)):
                changed[name] = parts
    return type(node)(**vars(node) | changed) if changed else node


_LEAVES = (Name, Number, Constant, Text)

for _kind in Node.__subclasses__():  # or each look-up of a tree would go through all of it
    if _kind not in _LEAVES:
        _kind.__hash__ = remembered(_kind.__hash__)  # type: ignore[assignment,method-assign]
