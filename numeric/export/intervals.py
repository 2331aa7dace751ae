"""Rough bounds on the nodes of a graph, from the ranges of its inputs."""

import math
from functools import reduce

from numeric.exact import Evaluator
from numeric.export.domain import Domain
from numeric.graph import Node

Interval = tuple[float, float]
EVERYTHING = (-math.inf, math.inf)

_RISING = {"exp": math.exp, "expm1": math.expm1, "log": math.log, "log1p": math.log1p}
_RISING |= {"sqrt": math.sqrt, "atan": math.atan, "tanh": math.tanh, "erf": math.erf}
_RISING |= {"sinh": math.sinh, "asinh": math.asinh, "floor": lambda x: float(math.floor(x))}
_FIXED = {"sin": (-1.0, 1.0), "cos": (-1.0, 1.0), "erfc": (0.0, 2.0), "cosh": (1.0, math.inf)}
_FIXED |= {"hypot": (0.0, math.inf), "acos": (0.0, math.pi), "acosh": (0.0, math.inf)}


class Intervals:
    """They serve to leave needless terms out of an error estimate, and so ignore rounding."""

    def __init__(self, domain: Domain) -> None:
        self.domain = domain
        self._found: dict[Node, Interval] = {}

    def __getitem__(self, x: Node) -> Interval:
        if x not in self._found:
            low, high = self._of(x)
            self._found[x] = EVERYTHING if math.isnan(low) or math.isnan(high) else (low, high)
        return self._found[x]

    def sign(self, x: Node) -> int:
        """1 if a node is never negative, -1 if it is never positive, and else 0."""
        return 1 if self[x][0] >= 0 else -1 if self[x][1] <= 0 else 0

    def largest(self, x: Node) -> float:
        """A bound on the size of a node."""
        return max(map(abs, self[x]))

    def least(self, x: Node) -> float:
        """A lower bound on the size of a node."""
        return max(self[x][0], -self[x][1], 0)

    def enter(self, loop: Node) -> None:
        """Take the range of an index from its loop."""
        _, first, last, index = loop.args
        low, high = self._found.get(index, (math.inf, -math.inf))
        self._found[index] = min(low, self[first][0]), max(high, min(self[last][1], 1e9))

    def _of(self, x: Node) -> Interval:
        match x.op:
            case "const":
                value = float(x.value) if x.value.is_Number else Evaluator(x.value).double()
                return value, value
            case "input" if x.value in self.domain.lengths:
                return 0.0, 1e9
            case "input":
                r = self.domain.range_of(x.value)
                return float(r.low), float(r.high)
            case "element":
                return self[x.args[0]]
            case "add":
                return sum(self[y][0] for y in x.args), sum(self[y][1] for y in x.args)
            case "mul":
                return reduce(_product, (self[y] for y in x.args))
            case "powi":
                return self._power(x.args[0], x.value)
            case "abs":
                return self.least(x.args[0]), self.largest(x.args[0])
            case "select":
                return min(self[y][0] for y in x.args[1:]), max(self[y][1] for y in x.args[1:])
            case "min" | "max":
                lows, highs = zip(*(self[y] for y in x.args))
                return (min(lows), min(highs)) if x.op == "min" else (max(lows), max(highs))
            case "pow" | "gamma" | "sum" | "product" if self.sign(x.args[0]) > 0:
                return 0.0, math.inf
            case op if op in _RISING:
                low, high = self[x.args[0]]
                floor = 0.0 if op in ("sqrt", "exp") else -math.inf
                return _at(op, low, floor), _at(op, high, math.inf)
        return _FIXED.get(x.op, EVERYTHING)

    def _power(self, base: Node, n: int) -> Interval:
        ends = (self.least(base), self.largest(base)) if n % 2 == 0 else self[base]
        low, high = (math.prod([end] * min(abs(n), 400 + n % 2)) for end in ends)
        if n > 0:
            return low, high
        if low < 0 < high:
            return EVERYTHING
        return (1 / high if high else -math.inf), (1 / low if low else math.inf)


def _product(a: Interval, b: Interval) -> Interval:
    corners = [x * y if x and y else 0.0 for x in a for y in b]
    return min(corners), max(corners)


def _at(function: str, x: float, otherwise: float) -> float:
    try:
        return _RISING[function](x)
    except (ValueError, OverflowError):
        return otherwise
