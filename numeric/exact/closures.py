"""Turn a SymPy expression into nested closures, once."""

import operator
from collections.abc import Callable, Mapping, Sequence
from inspect import signature
from typing import Any

import sympy
from flint import acb, arb, fmpq
from sympy import Basic
from sympy.logic.boolalg import BooleanFunction

from numeric.errors import NumericError
from numeric.exact import arithmetic, binders
from numeric.exact.arithmetic import (
    OO,
    SIGNS,
    ZERO,
    Number,
    difference,
    fit,
    integer,
    is_zero,
    sign,
)
from numeric.exact.combinatorial import RECIPROCALS
from numeric.exact.conversion import from_mpmath, from_python
from numeric.exact.elementary import OF_PI_TIMES, Function
from numeric.exact.failures import NoValue, Undefined, Unknown
from numeric.exact.frame import Closure, Frame
from numeric.exact.functions import COSTLY, FUNCTIONS
from numeric.exact.scope import Computation, VariableScope, name_of
from numeric.exact.ties import settling_ties
from numeric.statistical import Defined

CONSTANTS: dict[Basic, Callable[[], Any]] = {
    sympy.pi: arb.pi,
    sympy.E: arb.const_e,
    sympy.EulerGamma: arb.const_euler,
    sympy.Catalan: arb.const_catalan,
    sympy.GoldenRatio: lambda: (1 + arb(5).sqrt()) / 2,
    sympy.I: lambda: acb(0, 1),
    sympy.oo: lambda: OO,
    -sympy.oo: lambda: -OO,
    sympy.nan: lambda: from_python(float("nan")),
    sympy.zoo: lambda: arithmetic.reciprocal(ZERO),
    sympy.true: lambda: True,
    sympy.false: lambda: False,
}

# Functions from sympy.codegen, and membership of a set, in terms of the others.
DEFINITIONS: dict[str, Callable[..., Basic]] = {
    "log2": lambda x: sympy.log(x) / sympy.log(2),
    "log10": lambda x: sympy.log(x) / sympy.log(10),
    "exp2": lambda x: 2**x,
    "Sqrt": sympy.sqrt,
    "Cbrt": sympy.cbrt,
    "hypot": lambda x, y: sympy.sqrt(x**2 + y**2),
    "fma": lambda x, y, z: x * y + z,
    "logaddexp": lambda x, y: sympy.log(sympy.exp(x) + sympy.exp(y)),
    "logaddexp2": lambda x, y: sympy.log(2**x + 2**y) / sympy.log(2),
    "Contains": lambda x, members: members.as_relational(x),
}

# These jump, so that no precision decides an argument that is exactly at the jump.
JUMPS = {"floor", "ceiling", "frac", "sign", "Heaviside"}


def build(expr: Basic, names: Sequence[str]) -> Computation:
    """The closure of an expression whose arguments have these names."""
    return VariableScope(_translate, names).node(expr)


def _translate(expr: Basic, scope: VariableScope) -> Computation:
    if expr.is_Rational or expr.is_Float:
        number = from_mpmath(expr) if expr.is_Float else fmpq(expr.p, expr.q)
        return Computation(lambda frame: number)
    if expr.is_Atom and expr in CONSTANTS:
        constant = CONSTANTS[expr]
        return Computation(lambda frame: constant())
    for kind, translate in _TRANSLATORS:
        if isinstance(expr, kind):
            return translate(expr, scope)
    return _call(expr, scope)


def _apply(function: Function, operands: Sequence[Computation], cost: int = 4) -> Computation:
    runs = [operand.run for operand in operands]
    if len(runs) == 1:
        only = runs[0]
        return Computation.over(operands, lambda frame: function(frame, only(frame)), cost)
    return Computation.over(
        operands, lambda frame: function(frame, *[run(frame) for run in runs]), cost
    )


def _fold(
    combine: Callable[[Number, Number], Number], expr: Basic, scope: VariableScope
) -> Computation:
    operands = scope.nodes(expr.args)
    first, *rest = (operand.run for operand in operands)

    def run(frame: Frame) -> Number:
        result = first(frame)
        for operand in rest:
            result = combine(result, operand(frame))
        return fit(result, frame.room)

    return Computation.over(operands, run, len(rest))


def _power(expr: sympy.Pow, scope: VariableScope) -> Computation:
    base, exponent = expr.args
    if exponent.is_Rational and exponent < 0 and type(base).__name__ in RECIPROCALS:
        inverse = _apply(RECIPROCALS[type(base).__name__], scope.nodes(base.args))
        return _apply(arithmetic.power, [inverse, scope.node(-exponent)])
    operands = scope.nodes(expr.args)
    if exponent.is_Rational and exponent < 0:
        operands[0] = settling_ties(base, operands[0], scope)
    return _apply(arithmetic.power, operands, 3)


def _call(expr: Basic, scope: VariableScope) -> Computation:
    name = type(expr).__name__
    is_undefined = isinstance(expr, sympy.core.function.AppliedUndef)
    if isinstance(expr, Defined):
        return scope.node(expr.definition())
    if name in DEFINITIONS and not is_undefined:
        return scope.node(DEFINITIONS[name](*expr.args))
    if name not in FUNCTIONS or is_undefined:
        raise NumericError(f"{name} has no numerical definition.")
    if name in OF_PI_TIMES and sympy.pi in sympy.Mul.make_args(expr.args[0]):
        return _apply(OF_PI_TIMES[name], scope.nodes([expr.args[0] / sympy.pi]))
    operands = scope.nodes(expr.args)
    if len(operands) > 1:
        try:
            signature(FUNCTIONS[name]).bind(None, *operands)
        except TypeError:
            raise NumericError(f"{name} of {len(operands)} arguments is not supported.") from None
    if name in JUMPS:
        operands[0] = settling_ties(expr.args[0], operands[0], scope)
    return _apply(_charged(FUNCTIONS[name]) if name in COSTLY else FUNCTIONS[name], operands)


def _charged(function: Function) -> Function:
    """The function, counting the work that a costly one takes."""

    def apply(frame: Frame, *numbers: Number) -> Number:
        frame.spend(20 + frame.bits / 16)
        return function(frame, *numbers)

    return apply


def _entry(expr: sympy.Indexed, scope: VariableScope) -> Computation:
    name = name_of(expr.base)

    def entry(frame: Frame, data: Any, *indices: Number) -> Number:
        key = tuple(map(integer, indices))
        try:
            if None in key:
                raise IndexError
            if callable(data):
                return from_python(data(*key))
            if isinstance(data, Mapping):
                return from_python(data[key if len(key) > 1 else key[0]])
            for index in key:
                if index is None or index < 0:
                    raise IndexError
                data = data[index]
            return from_python(data)
        except (LookupError, TypeError):
            raise Unknown(f"{name} has no entry at {', '.join(map(str, indices))}") from None

    return _apply(entry, [scope.variable(expr.base), *scope.nodes(expr.indices)], 2)


def _piecewise(expr: sympy.Piecewise, scope: VariableScope) -> Computation:
    nodes = scope.nodes([part for piece in expr.args for part in piece.args])
    pieces = [(value.run, condition.run) for value, condition in zip(nodes[::2], nodes[1::2])]

    def run(frame: Frame) -> Number:
        for value, condition in pieces:
            if condition(frame):
                return value(frame)
        raise Undefined("no piece applies")

    return Computation.over(nodes, run)


def _relation(expr: sympy.Rel, scope: VariableScope) -> Computation:
    gap = _apply(lambda frame, x, y: difference(x, y), scope.nodes(expr.args), 1)
    gap = settling_ties(
        sympy.Add(expr.lhs, sympy.Mul(-1, expr.rhs, evaluate=False), evaluate=False), gap, scope
    )
    signs = SIGNS[expr.rel_op]
    if expr.rel_op in ("==", "!="):  # these compare complex numbers too
        return _apply(lambda frame, x: is_zero(x) == (0 in signs), [gap], 1)
    return _apply(lambda frame, x: sign(x) in signs, [gap], 1)


def _logic(expr: BooleanFunction, scope: VariableScope) -> Computation:
    if isinstance(expr, sympy.Not):
        return _apply(lambda frame, truth: not truth, scope.nodes(expr.args), 1)
    if not isinstance(expr, sympy.And | sympy.Or):
        return scope.node(expr.to_nnf(simplify=False))
    operands = scope.nodes(expr.args)
    return Computation.over(operands, _decided_by(isinstance(expr, sympy.Or), operands))


def _decided_by(decisive: bool, operands: Sequence[Computation]) -> Closure:
    """Or or And: one operand can decide it even if another has no value."""

    def run(frame: Frame) -> bool:
        failure = None
        for operand in operands:
            try:
                if bool(operand.run(frame)) == decisive:
                    return decisive
            except NoValue as error:
                failure = error
        if failure:
            raise failure
        return not decisive

    return run


_TRANSLATORS: list[tuple[Any, Callable[[Any, VariableScope], Computation]]] = [
    (sympy.Symbol, lambda expr, scope: scope.variable(expr)),
    (sympy.Add, lambda expr, scope: _fold(operator.add, expr, scope)),
    (sympy.Mul, lambda expr, scope: _fold(operator.mul, expr, scope)),
    (sympy.Pow, _power),
    (sympy.Indexed, _entry),
    (sympy.Idx, lambda expr, scope: scope.variable(expr)),
    (sympy.Piecewise, _piecewise),
    (sympy.Rel, _relation),
    (BooleanFunction, _logic),
    (sympy.Tuple, lambda expr, scope: _apply(lambda frame, *xs: xs, scope.nodes(expr.args))),
    (sympy.UnevaluatedExpr, lambda expr, scope: scope.node(expr.args[0])),
    (sympy.Sum, binders.summation),
    (sympy.Product, binders.product),
    (sympy.Integral, binders.integral),
    (sympy.Derivative, binders.derivative),
    (sympy.Subs, binders.substitution),
    (sympy.Limit, binders.limit),
]
