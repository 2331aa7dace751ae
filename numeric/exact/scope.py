"""Variables in scope, and the sharing of results between closures."""

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any

import sympy
from sympy import Basic

from numeric.errors import NumericError
from numeric.exact.failures import Undefined
from numeric.exact.frame import Closure, Frame

MIN_REMEMBERED_COST = 24  # a node that costs this much is remembered, in case it occurs again


@dataclass(eq=False)
class Computation:
    """A node of a formula: its closure, the levels of its variables (as bits), and its cost."""

    run: Closure
    levels: int = 0
    cost: int = 0

    @staticmethod
    def over(operands: Sequence["Computation"], run: Closure, cost: int = 1) -> "Computation":
        """The node of a closure that calls these."""
        levels = 0
        for operand in operands:
            levels |= operand.levels
        return Computation(run, levels, cost + sum(operand.cost for operand in operands))

    @property
    def level(self) -> int:
        """The level of the innermost variable that it reads."""
        return max(self.levels.bit_length() - 1, 0)

    def remembered(self) -> "Computation":
        """The same, computed once for each value of its variables and each precision."""
        compute, level = self.run, self.level

        def run(frame: Frame) -> Any:
            memo, key = frame.memo[level], (compute, frame.bits)
            if (result := memo.get(key)) is None:
                result = memo[key] = compute(frame)
            return result

        return Computation(run, self.levels, self.cost)


def name_of(symbol: Any) -> str:
    """What identifies a symbol: its name, whatever SymPy assumes of it."""
    return f"{symbol.name}#{symbol.dummy_index}" if isinstance(symbol, sympy.Dummy) else str(symbol)


class VariableScope:
    """The variables that an expression may use, and the nodes built with them so far."""

    def __init__(
        self, translate: Callable[[Any, "VariableScope"], Computation], names: Sequence[str]
    ) -> None:
        self._translate = translate
        self._built: dict[Basic, Computation] = {}
        self._variables = {name: _argument(index) for index, name in enumerate(names)}
        self.level = 0

    def binding(self, symbol: Basic) -> "VariableScope":
        """The scope inside a sum, integral or limit over this symbol."""
        inner = copy(self)
        inner.level = level = self.level + 1
        inner._built = {}
        node = Computation(lambda frame: frame.bound[level], 1 << level)
        inner._variables = self._variables | {name_of(symbol): node}
        return inner

    def variable(self, symbol: Basic) -> Computation:
        """The node that reads a variable."""
        try:
            return self._variables[name_of(symbol)]
        except KeyError:
            raise NumericError(f"The formula has {symbol}, which is given no value.") from None

    def node(self, expr: Basic) -> Computation:
        """The node of an expression."""
        if node := self._built.get(expr):
            return node
        node = self._translate(expr, self)
        if node.cost >= MIN_REMEMBERED_COST or (node.cost and node.level < self.level):
            node = node.remembered()
            self._built[expr] = Computation(node.run, node.levels, 1)
        else:
            self._built[expr] = node
        return node

    def nodes(self, exprs: Iterable[Basic]) -> list[Computation]:
        """The nodes of several expressions."""
        return [self.node(expr) for expr in exprs]


def _argument(index: int) -> Computation:
    def run(frame: Frame) -> Any:
        if (value := frame.arguments[index]) is None:
            raise Undefined("it has a part that is not a number")
        return value

    return Computation(run, 1)
