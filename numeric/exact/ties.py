"""Exact answers where no precision is enough: floor(log(8)/log(2)), or sqrt(2) sqrt(8) < 4."""

import sympy
from flint import arb, fmpq
from sympy import Expr

from numeric.exact.arithmetic import Number, epsilon
from numeric.exact.frame import Frame
from numeric.exact.scope import Computation, VariableScope

MIN_BITS = 180  # bits
MAX_ARGUMENT = 1000  # SymPy works out exact powers and factorials, however long they take
SMALL_FUNCTIONS = (
    sympy.exp,
    sympy.gamma,
    sympy.factorial,
    sympy.Abs,
    *(sympy.sin, sympy.cos, sympy.tan, sympy.asin, sympy.acos, sympy.atan),
)


def settling_ties(expr: Expr, node: Computation, scope: VariableScope) -> Computation:
    """The node, made exact when its ball hugs an integer and algebra shows that it is one."""
    if expr.is_Atom:
        return node
    compute = node.run

    def run(frame: Frame) -> Number:
        x = compute(frame)
        if frame.bits < MIN_BITS or type(x) is not arb or not x.contains_integer():
            return x
        if x.is_exact() or not x.rad() < epsilon(frame.bits // 2):
            return x
        frame.spend(1000)
        constant = _substituted(expr, scope, frame)
        if constant is not None:
            constant = sympy.expand_log(constant, factor=True)
        return fmpq(constant.p, constant.q) if constant is not None and constant.is_Rational else x

    return Computation(run, node.levels, node.cost)


def _substituted(expr: Expr, scope: VariableScope, frame: Frame) -> Expr | None:
    """The expression at the present point, if SymPy can be trusted to form it quickly."""
    if expr.is_Symbol:
        x = scope.variable(expr).run(frame)
        is_short = type(x) is fmpq and x.height_bits() < 128
        return sympy.Rational(int(x.p), int(x.q)) if is_short else None
    if expr.is_Atom:
        return None if expr.is_Float else expr
    if not isinstance(expr, (sympy.Add, sympy.Mul, sympy.Pow, sympy.log, *SMALL_FUNCTIONS)):
        return None
    parts = []
    for arg in expr.args:
        if (part := _substituted(arg, scope, frame)) is None:
            return None
        parts.append(part)
    grows = expr.is_Pow or isinstance(expr, SMALL_FUNCTIONS)
    if grows and (_height(parts[-1]) > MAX_ARGUMENT or _height(parts[0]) > 2**128):
        return None
    if isinstance(expr, sympy.log) and _height(parts[0]) > 2**64:  # it would be factored
        return None
    # SymPy reads the sign of a transcendental number from a few digits, and may take it for 0.
    needs_sign = not (expr.is_Add or expr.is_Mul or (expr.is_Pow and parts[1].is_Integer))
    if needs_sign and any(f.func is not sympy.log for x in parts for f in x.atoms(sympy.Function)):
        return None
    return getattr(sympy, type(expr).__name__)(*parts)


def _height(expr: Expr) -> int:
    return max((max(abs(r.p), r.q) for r in expr.atoms(sympy.Rational)), default=0)
