"""Formulas as graphs of real operations, in which equal subformulas are one node.

| `op`                      | `args`                  | `value`                              |
|---------------------------|-------------------------|--------------------------------------|
| const                     |                         | a real SymPy constant, +-oo or nan   |
| input, index              |                         | its name                             |
| imaginary                 |                         |                                      |
| add, mul                  | two or more; const first|                                      |
| powi                      | base                    | the integer exponent                 |
| pow                       | base, exponent          |                                      |
| select                    | condition, then, else   | "edge" if it is a formula's edge case |
| lt, le, eq                | left, right             | set if near a tie either will do     |
| and, or, not              | conditions              |                                      |
| sum, product              | term, first, last, index|                                      |
| element                   | address, shape, indices |                                      |
| estimate, radius          | a formula               |                                      |
| any other: a function     | its arguments           |                                      |
"""

import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeAlias
from weakref import WeakValueDictionary

import sympy
from sympy import S

CONDITIONS = frozenset({"lt", "le", "eq", "and", "or", "not", "surely", "is_known", "bits"})
LOOPS = frozenset({"sum", "product", "series", "recurrence"})


class Node:
    """One operation on earlier nodes. Build nodes with the functions below; compare with `is`."""

    __slots__ = ("__weakref__", "args", "free", "op", "order", "value")

    def __init__(self, op: str, args: tuple["Node", ...], value: Any) -> None:
        self.op, self.args, self.value = op, args, value
        # The inputs and loop indices that the node depends on.
        self.free: frozenset[Node] = frozenset().union(*(arg.free for arg in args))
        if op in ("input", "index"):
            self.free = frozenset({self})
        elif op in LOOPS:
            self.free -= {args[3]}
        # Operands are sorted by structure alone, so that every process rounds alike.
        label = _label(value) if isinstance(value, sympy.Basic) else value
        digest = hash((zlib.crc32(f"{op} {label}".encode()), *(arg.order[1] for arg in args)))
        depth = max((arg.order[0] for arg in args), default=0) + (op != "const")
        self.order: tuple[int, int] = (depth, digest)

    def __repr__(self) -> str:
        parts = [*self.args, *([] if self.value is None else [self.value])]
        return f"{self.op}({', '.join(map(str, parts))})" if self.args else str(self.value)

    def __add__(self, other: "Operand") -> "Node":
        return add(self, other)

    def __sub__(self, other: "Operand") -> "Node":
        return add(self, mul(-1, other))

    def __rsub__(self, other: "Operand") -> "Node":
        return add(other, -self)

    def __mul__(self, other: "Operand") -> "Node":
        return mul(self, other)

    def __truediv__(self, other: "Operand") -> "Node":
        return mul(self, powi(as_node(other), -1))

    def __rtruediv__(self, other: "Operand") -> "Node":
        return mul(other, powi(self, -1))

    def __neg__(self) -> "Node":
        return mul(-1, self)

    def __pow__(self, exponent: "Operand") -> "Node":
        return power(self, as_node(exponent))

    __radd__ = __add__
    __rmul__ = __mul__


def _label(x: sympy.Basic) -> Any:
    """A constant, told apart without SymPy's hash, which varies, or digits, which may be many."""
    return hash((x.p, x.q)) if x.is_Rational else [type(x).__name__, *map(_label, x.args)]


Operand: TypeAlias = Node | int | sympy.Expr
_NODES: WeakValueDictionary[tuple[Any, ...], Node] = WeakValueDictionary()


def node(op: str, *args: Operand, value: Any = None) -> Node:
    """The node with exactly this operation, operands and value."""
    key = (op, tuple(map(as_node, args)), value)
    return _NODES.get(key) or _NODES.setdefault(key, Node(*key))


def as_node(x: Operand) -> Node:
    """A node itself, or a number as a constant."""
    return x if isinstance(x, Node) else node("const", value=S(x))


ZERO, ONE, HALF = as_node(0), as_node(1), as_node(S.Half)
IMAGINARY = node("imaginary")
TRUE, FALSE = node("le", 0, 0), node("lt", 0, 0)


def terms(x: Node) -> tuple[Node, ...]:
    """The terms of a sum; any other node is its own only term."""
    return x.args if x.op == "add" else (x,)


def factors(x: Node) -> tuple[Node, ...]:
    """The factors of a product; any other node is its own only factor."""
    return x.args if x.op == "mul" else (x,)


def coefficient(x: Node) -> tuple[sympy.Expr, Node]:
    """The constant factor of a node, and the rest."""
    first, *rest = factors(x)
    if first.op != "const":
        return S.One, x
    return first.value, _joined("mul", rest, ONE)


def base_and_power(x: Node) -> tuple[Node, int]:
    """A node as an integer power."""
    return (x.args[0], x.value) if x.op == "powi" else (x, 1)


def is_integer(x: Node) -> bool:
    """Whether a node is an integer constant."""
    return x.op == "const" and x.value.is_Integer


def is_nonfinite(x: Node) -> bool:
    """Whether a node is the constant oo, -oo or nan."""
    return x.op == "const" and x.value in (S.Infinity, S.NegativeInfinity, S.NaN)


def _joined(op: str, parts: Sequence[Node], empty: Node) -> Node:
    if len(parts) < 2:
        return parts[0] if parts else empty
    return node(op, *sorted(parts, key=lambda part: part.order))


def add(*operands: Operand) -> Node:
    """A flat sum, with like terms collected."""
    like: dict[Node, list[tuple[sympy.Expr, Node]]] = {}
    for operand in operands:
        for term in terms(as_node(operand)):
            weight, rest = coefficient(term)
            like.setdefault(rest, []).append((weight, term))
    collected = (
        group[0][1] if len(group) == 1 else mul(sympy.Add(*(weight for weight, _ in group)), rest)
        for rest, group in like.items()
    )
    return _joined("add", [term for term in collected if term is not ZERO], ZERO)


def mul(*operands: Operand) -> Node:
    """A flat product. A factor never cancels against a divisor, which would hide a pole."""
    weight = S.One
    powers: Counter[tuple[Node, bool]] = Counter()
    for operand in operands:
        for factor in factors(as_node(operand)):
            if factor.op == "const":
                weight *= factor.value
            else:
                base, n = base_and_power(factor)
                powers[base, n > 0] += n
    parts = [base if n == 1 else node("powi", base, value=n) for (base, _), n in powers.items()]
    if weight is S.Zero:
        return ZERO
    if weight is S.NegativeOne and len(parts) == 1 and parts[0].op == "add":
        return add(*(-term for term in parts[0].args))
    return _joined("mul", parts if weight is S.One else [as_node(weight), *parts], ONE)


def powi(x: Node, n: int) -> Node:
    """An integer power."""
    if n in (0, 1):
        return x if n else ONE
    if x.op == "const" and abs(n) <= 1024:
        return as_node(x.value**n)
    if x.op == "mul":
        return mul(*(powi(factor, n) for factor in x.args))
    if x.op == "powi":
        return powi(x.args[0], x.value * n)
    return node("powi", x, value=n)


def power(x: Node, y: Node) -> Node:
    """Any power; small integer and half-integer exponents need no logarithm."""
    if y.op == "const" and y.value.is_Rational and y.value.q <= 2 and abs(y.value.p) <= 256:
        return powi(x if y.value.q == 1 else call("sqrt", x), y.value.p)
    return node("pow", x, y)


_ON_CONSTANTS = {"sqrt": sympy.sqrt, "log": sympy.log, "lgamma": sympy.loggamma}


def call(function: str, *args: Operand) -> Node:
    """A function of nodes."""
    x = as_node(args[0])
    if x.op == "const" and function in _ON_CONSTANTS and x.value.is_positive:
        return as_node(_ON_CONSTANTS[function](x.value, evaluate=x is ONE))
    if function == "exp" and x is ZERO:
        return ONE
    if function == "gamma" and is_integer(x) and 0 < x.value <= 170:
        return as_node(sympy.gamma(x.value))
    return node(function, *args)


def select(condition: Node, then: Operand, otherwise: Operand) -> Node:
    """One of two values."""
    return node("select", condition, then, otherwise)


def if_known(x: Node, other: Node) -> Node:
    """x, but unknown unless another formula is a real number."""
    return x if other.op == "const" else node("provided", x, node("is_known", other))


def element_parts(x: Node) -> tuple[Node, tuple[Node, ...], tuple[Node, ...]]:
    """The address of an element's data, the length of each axis, and the indices."""
    rank = len(x.args) // 2
    return x.args[0], x.args[1 : 1 + rank], x.args[1 + rank :]


def with_bounds(roots: Sequence[Node]) -> list[Node]:
    """The formulas, however accurate they come out, and then a bound on the error of each."""
    return [node(op, root) for op in ("estimate", "radius") for root in roots]


def either(x: Operand, y: Operand, below: Operand, above: Operand) -> Node:
    """Two forms of one value: the first is the better where x < y."""
    return select(node("lt", x, y, value="rough"), below, above)


def rebuilt(x: Node, args: Sequence[Node]) -> Node:
    """The same operation on other operands."""
    if tuple(args) == x.args:
        return x
    match x.op:
        case "add":
            return add(*args)
        case "mul":
            return mul(*args)
        case "powi":
            return powi(args[0], x.value)
        case "pow":
            return power(*args)
        case "gamma":
            return call("gamma", *args)
        case "select" if args[0].op == "eq" and all(map(is_integer, args[0].args)):
            return args[1] if args[0].args[0] is args[0].args[1] else args[2]
    return node(x.op, *args, value=x.value)


def walk(roots: Iterable[Node]) -> list[Node]:
    """Every node under the roots, once, operands first."""
    done: dict[Node, None] = {}
    stack: list[tuple[Any, Iterator[Node]]] = [(None, iter(roots))]
    while stack:
        for y in stack[-1][1]:
            if y not in done:
                stack.append((y, iter(y.args)))
                break
        else:
            done[stack.pop()[0]] = None
    return list(done)[:-1]


def always_read(roots: Sequence[Node]) -> list[frozenset[Node]]:
    """The inputs that each formula needs, whichever cases hold and however short its loops."""
    read: dict[Node, frozenset[Node]] = {}
    for x in walk(roots):
        parts = [read[arg] for arg in (x.args[1:3] if x.op in LOOPS else x.args)]
        if x.op == "select":
            read[x] = parts[0] | (parts[1] & parts[2])
        elif x.op in ("and", "or"):
            read[x] = frozenset.intersection(*parts)
        else:
            read[x] = frozenset.union(*parts) if parts else x.free
    return [read[root] for root in roots]


def rewrite(roots: Sequence[Node], rule: Callable[[Node], Node | None]) -> list[Node]:
    """Apply a rule once to every node, operands first. The rule returns None to keep a node."""
    new: dict[Node, Node] = {}
    for old in walk(roots):
        x = rebuilt(old, [new[arg] for arg in old.args])
        new[old] = rule(x) or x
    return [new[root] for root in roots]


def substitute(x: Node, old: Node, new: Node) -> Node:
    """A formula with a node in place of an input or index."""
    return rewrite([x], {old: new}.get)[0]
