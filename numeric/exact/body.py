"""The expression under a sum, integral, derivative or limit, as a function of its variable."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

import sympy
from flint import arb
from sympy import Expr, Function, Integral, Limit, Product, Sum, Symbol, oo
from sympy.concrete.expr_with_limits import ExprWithLimits

from numeric.exact.arithmetic import Number, ball, narrow
from numeric.exact.failures import Imprecise, NoValue
from numeric.exact.frame import Closure, Frame
from numeric.exact.scope import Computation, VariableScope, name_of

TAME = (
    *(sympy.exp, sympy.log, sympy.sin, sympy.cos, sympy.atan, sympy.tanh),
    *(sympy.Abs, sympy.sign, sympy.Max, sympy.Min, sympy.Piecewise),
)
REMOTE = arb((1, 2**40))


class Body:
    """A function of one bound variable."""

    def __init__(self, expr: Expr, variable: Symbol, outer: VariableScope) -> None:
        self.variable, self.name = variable, name_of(variable)
        # Symbols match by name here, but SymPy's diff tells them apart by their assumptions.
        twins = (x for x in expr.free_symbols - {variable} if name_of(x) == self.name)
        self.expr = expr = expr.xreplace(dict.fromkeys(twins, variable))
        self.scope = outer.binding(variable)
        self.node = self.scope.node(expr)
        self.cost = self.node.cost + 2

    def __call__(self, frame: Frame, x: Number) -> Number:
        frame.spend(self.cost)
        frame.bind(self.scope.level, x)
        return self.node.run(frame)

    def part(self, expr: Expr, frame: Frame, x: Number) -> Number:
        """The value of another expression in the same variable."""
        frame.spend(10)
        frame.bind(self.scope.level, x)
        return narrow(self.scope.node(expr).run(frame))

    def accurately(self, frame: Frame, x: Number, extra: int = 0, error: Number = 0) -> Number:
        """A ball at x, good to nearly the working precision or to this absolute error, if it can.

        `extra` is the number of bits that x is expected to use up.
        """
        goal = bits = frame.bits
        while bits < goal + extra:
            bits *= 2
        for _ in range(3):
            with suppress(Imprecise):
                value = self._ball(frame, x, bits)
                if value.rel_accuracy_bits() > goal - 24 or value.rad() <= error:
                    return value
                if not frame.rigorous and self.is_approximate:
                    return value
            bits *= 2
        return self._ball(frame, x, bits)

    def _ball(self, frame: Frame, x: Number, bits: int) -> arb:
        if bits == frame.bits:
            return narrow(ball(self(frame, x)))
        with frame.precision(bits):
            return narrow(ball(self(frame, x)))

    def remotely(self, frame: Frame, x: arb) -> Number | None:
        """The value at a point such as 2^(10^12), where any power has overtaken any logarithm.

        None if the body has functions that Arb may not survive there, or the ball says nothing.
        """
        if not all(isinstance(f, TAME) for f in self.expr.atoms(Function, ExprWithLimits)):
            return None
        try:
            return narrow(ball(self(frame, x)))
        except NoValue:
            return None

    @cached_property
    def is_approximate(self) -> bool:
        """Whether each value is itself the end of a limiting process, and dear to improve."""
        return is_limiting(self.expr)

    def varies(self, expr: Expr) -> bool:
        """Whether an expression depends on the variable."""
        return self.name in map(name_of, expr.free_symbols)

    def closed(self, run: Closure, others: Sequence[Computation] = ()) -> Computation:
        """The node of a closure that binds the variable, and reads these other nodes."""
        outside = Computation(run, self.node.levels & ~(1 << self.scope.level), self.cost)
        return Computation.over([outside, *others], run)


def is_limiting(expr: Expr) -> bool:
    """Whether an expression has an integral, a limit, or an infinite sum or product."""
    return expr.has(Integral, Limit) or any(
        binder.has(oo, -oo) for binder in expr.atoms(Sum, Product)
    )
