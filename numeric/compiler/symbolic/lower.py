"""From SymPy to the graph, operation for operation."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import count
from typing import Any

import mpmath
import sympy
from sympy import S
from sympy.core.function import AppliedUndef

from numeric.errors import NumericError
from numeric.exact import evaluate
from numeric.exact.closures import DEFINITIONS
from numeric.graph import (
    CONDITIONS,
    FALSE,
    HALF,
    IMAGINARY,
    ONE,
    TRUE,
    ZERO,
    Node,
    add,
    as_node,
    call,
    if_known,
    is_integer,
    mul,
    node,
    power,
    select,
    walk,
)
from numeric.statistical import Defined

MAX_CONSTANT_BITS = 2**16
COMPLEX = ("imaginary", "re", "im", "arg", "conjugate")


class Unsupported(NumericError):
    """The formula has a part with no real operation in the graph."""


def lower(exprs: Sequence[sympy.Basic]) -> list[Node]:
    """The graph of each scalar formula. Symbols become inputs, by name; truth is 1 or 0."""
    roots = list(map(Lowering().formula, exprs))
    if any(x.op in COMPLEX for x in walk(roots)):
        raise Unsupported("it has complex numbers")
    return roots


def data_inputs(name: str, rank: int = 1) -> list[str]:
    """The names of the inputs that stand for indexed data."""
    return [f"(address of {name})", *(f"(length {axis} of {name})" for axis in range(rank))]


class Lowering:
    """Lowers formulas, and what they share only once. `literals` are taken as named inputs."""

    def __init__(
        self, indices: dict[str, Node] | None = None, literals: dict[sympy.Basic, str] | None = None
    ) -> None:
        self.indices, self.literals = indices or {}, literals or {}
        self.seen = {x: node("input", value=name) for x, name in self.literals.items()}
        self.inner: dict[str, Lowering] = {}

    def formula(self, expr: sympy.Basic) -> Node:
        """The graph of a scalar formula."""
        root = self.node(expr)
        return select(root, 1, 0) if root.op in CONDITIONS else root

    def number(self, expr: sympy.Basic) -> Node:
        if (x := self.node(expr)).op in CONDITIONS:
            raise Unsupported("a truth value is used as a number")
        return x

    def condition(self, expr: sympy.Basic) -> Node:
        """A number counts as true unless it is 0."""
        x = self.node(expr)
        return x if x.op in CONDITIONS else node("not", node("eq", x, 0))

    def node(self, expr: sympy.Basic) -> Node:
        if expr not in self.seen:
            self.seen[expr] = self.translated(expr)
        return self.seen[expr]

    def is_number(self, expr: sympy.Expr) -> bool:
        """SymPy's `is_number`, which is not asked where an operand is known to vary."""
        varies = any(x in self.seen and self.seen[x].free for x in expr.args)
        return not varies and expr.is_number

    def translated(self, expr: sympy.Basic) -> Node:
        if isinstance(expr, sympy.Symbol | sympy.Idx):
            return self.indices.get(expr.name) or node("input", value=expr.name)
        if expr is S.ImaginaryUnit:
            return IMAGINARY
        if isinstance(expr, sympy.Expr) and self.is_number(expr) and not expr.has(sympy.I):
            return _constant(expr)
        if isinstance(expr, sympy.Sum | sympy.Product):
            return self.loop(
                "sum" if isinstance(expr, sympy.Sum) else "product", expr.function, expr.limits
            )
        if isinstance(expr, sympy.Indexed):
            data = (node("input", value=name) for name in data_inputs(expr.base.name, expr.rank))
            return node("element", *data, *map(self.number, expr.indices))
        if isinstance(expr, sympy.ITE):
            test, then, otherwise = expr.args
            return select(self.condition(test), self.formula(then), self.formula(otherwise))
        if isinstance(expr, sympy.Piecewise):
            return self.piecewise(expr.args)
        if isinstance(expr, sympy.hyper):
            parts = map(self.node, (*expr.ap, *expr.bq, expr.argument))
            return node("hyper", *parts, value=len(expr.ap))
        if isinstance(expr, Defined):
            return self.node(expr.definition())
        if (name := type(expr).__name__) in _DEFINED and not isinstance(expr, AppliedUndef):
            return self.node(_DEFINED[name](*expr.args))
        for kind in type(expr).__mro__:
            if kind in _OPERATIONS:
                is_logic = isinstance(expr, sympy.And | sympy.Or | sympy.Not)
                return _OPERATIONS[kind](
                    *map(self.condition if is_logic else self.number, expr.args)
                )
        if isinstance(expr, sympy.Function) and not expr.free_symbols:
            return _constant(expr)  # a held function is never a number to SymPy
        raise Unsupported(f"{type(expr).__name__} has no compiled form")

    def piecewise(self, pieces: Sequence[Any]) -> Node:
        result = as_node(S.NaN)
        for value, condition in reversed(pieces):
            x = self.formula(value)
            result = x if condition is S.true else select(self.condition(condition), x, result)
        return result

    def loop(self, op: str, term: sympy.Expr, limits: Sequence[Any]) -> Node:
        if not limits:
            return self.number(term)
        symbol, first, last = limits[-1]
        taken = {index.value for index in self.indices.values()}
        name = next(name for n in count() if (name := symbol.name + "_" * n) not in taken)
        index = node("index", value=name)
        if symbol.name not in self.inner:
            indices = {**self.indices, name: index, symbol.name: index}
            self.inner[symbol.name] = Lowering(indices, self.literals)
        body = self.inner[symbol.name].loop(op, term, limits[:-1])
        return node(op, body, self.node(first), self.node(last), index)


@lru_cache(maxsize=1024)
def _constant(expr: sympy.Expr) -> Node:
    floats = expr.atoms(sympy.Float)
    if any(x.num and abs(mpmath.mag(x.num)) > MAX_CONSTANT_BITS for x in floats):
        raise Unsupported("a constant is too large or too small to write out")
    exact = expr.xreplace({x: sympy.Rational(x) for x in floats})
    if not (exact.is_Number or evaluate(exact).sign):
        raise Unsupported("a constant is not known to be a real number")
    return as_node(exact)


def _gamma(x: Node) -> Node:
    return call("gamma", x)


def _is_small(x: Node) -> bool:
    return is_integer(x) and 0 <= x.value <= 16


def _falling(x: Node, k: Node) -> Node:
    if _is_small(k):
        return mul(*(x - j for j in range(k.value)))
    return _gamma(x + 1) / _gamma(x - k + 1)


def _incomplete_beta(a: Node, b: Node, start: Node, end: Node) -> Node:
    if end is ONE:
        return call("betainc", b, a, 1 - start)
    return call("betainc", a, b, end) - (ZERO if start is ZERO else call("betainc", a, b, start))


def _beta(a: Node, b: Node | None = None) -> Node:
    return _gamma(a) * _gamma(b or a) / _gamma(a + (b or a))


def _polygamma(order: Node, x: Node) -> Node:
    if not _is_small(order):
        raise Unsupported("polygamma is compiled for the orders 0 to 16 only")
    return call("polygamma", order, x)


def _unary(function: str) -> Callable[..., Node]:
    def lowered(x: Node, *more: Node) -> Node:
        if more:
            raise Unsupported(f"{function} of two arguments has no compiled form")
        return call(function, x)

    return lowered


def _of_reciprocal(function: str) -> Callable[[Node], Node]:
    return lambda x: call(function, 1 / x)


def _li(x: Node) -> Node:
    return call("Ei", call("log", x))


def _step(x: Node, below: Node, at: Node, above: Node) -> Node:
    return select(node("lt", x, 0), below, select(node("lt", 0, x), above, at))


_DEFINED = DEFINITIONS | {
    "log1p": lambda x: sympy.log(1 + x, evaluate=False),
    "expm1": lambda x: sympy.exp(x, evaluate=False) - 1,
}
_SAME_NAME = """exp log sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh
    erf erfc erfinv erfcinv floor re im arg conjugate
    airyai airybi airyaiprime airybiprime Ei Si Ci Shi Chi erfi fresnels fresnelc"""
_SAME_NAME_AND_ARGUMENTS = """besseli besselj bessely besselk expint lowergamma uppergamma atan2
    jacobi gegenbauer chebyshevt chebyshevu hermite hermite_prob laguerre assoc_laguerre"""
_OF_RECIPROCAL = {
    "asec": "acos",
    "acsc": "asin",
    "asech": "acosh",
    "acsch": "asinh",
    "acoth": "atanh",
}

_OPERATIONS: dict[type, Callable[..., Node]] = {
    **{getattr(sympy, name): _unary(name) for name in _SAME_NAME.split()},
    **{getattr(sympy, name): partial(call, name) for name in _SAME_NAME_AND_ARGUMENTS.split()},
    **{getattr(sympy, name): _of_reciprocal(f) for name, f in _OF_RECIPROCAL.items()},
    sympy.Add: add,
    sympy.Mul: mul,
    sympy.Pow: lambda x, y: if_known(ONE, x) if y is ZERO else power(x, y),
    sympy.UnevaluatedExpr: lambda x: x,
    sympy.Abs: _unary("abs"),
    sympy.sign: lambda x: _step(x, -ONE, ZERO, ONE),
    sympy.Heaviside: lambda x, at=HALF: _step(x, ZERO, at, ONE),
    sympy.KroneckerDelta: lambda i, j, *_: select(node("eq", i, j), 1, 0),
    sympy.Min: partial(node, "min"),
    sympy.Max: partial(node, "max"),
    sympy.ceiling: lambda x: -call("floor", -x),
    sympy.frac: lambda x: x - call("floor", x),
    sympy.Mod: partial(call, "mod"),
    sympy.cot: lambda x: call("cos", x) / call("sin", x),
    sympy.sec: lambda x: 1 / call("cos", x),
    sympy.csc: lambda x: 1 / call("sin", x),
    sympy.coth: lambda x: 1 / call("tanh", x),
    sympy.sech: lambda x: 1 / call("cosh", x),
    sympy.csch: lambda x: 1 / call("sinh", x),
    sympy.sinc: lambda x: select(node("eq", x, 0), 1, call("sin", x) / x),
    sympy.acot: lambda x: select(node("eq", x, 0), sympy.pi / 2, call("atan", 1 / x)),
    sympy.gamma: _gamma,
    sympy.loggamma: _unary("lgamma"),
    sympy.polygamma: _polygamma,
    sympy.harmonic: lambda n, *m: _polygamma(HALF if m else ZERO, n + 1) + S.EulerGamma,
    sympy.factorial: lambda n: _gamma(n + 1),
    sympy.binomial: lambda n, k: _falling(n, k) / _gamma(k + 1),
    sympy.FallingFactorial: _falling,
    sympy.RisingFactorial: lambda x, k: _falling(x + k - 1, k),
    sympy.beta: _beta,
    sympy.betainc: _incomplete_beta,
    sympy.betainc_regularized: lambda a, b, *ends: _incomplete_beta(a, b, *ends) / _beta(a, b),
    sympy.li: _li,
    sympy.Li: lambda x: select(node("eq", x, 2), 0, _li(x) - sympy.li(2)),
    sympy.zeta: lambda s, *a: call("hurwitz_zeta" if a else "zeta", s, *a),
    sympy.legendre: partial(call, "legendre_p"),
    sympy.hankel1: lambda n, x: call("besselj", n, x) + IMAGINARY * call("bessely", n, x),
    sympy.hankel2: lambda n, x: call("besselj", n, x) - IMAGINARY * call("bessely", n, x),
    sympy.LambertW: _unary("lambertw"),
    sympy.StrictLessThan: partial(node, "lt"),
    sympy.LessThan: partial(node, "le"),
    sympy.StrictGreaterThan: lambda x, y: node("lt", y, x),
    sympy.GreaterThan: lambda x, y: node("le", y, x),
    sympy.Equality: partial(node, "eq"),
    sympy.Unequality: lambda x, y: node("not", node("eq", x, y)),
    sympy.And: partial(node, "and"),
    sympy.Or: partial(node, "or"),
    sympy.Not: partial(node, "not"),
    type(S.true): lambda: TRUE,
    type(S.false): lambda: FALSE,
}
