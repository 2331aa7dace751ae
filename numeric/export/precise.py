"""The last resort of an exported function: its formula as written, in wide numbers."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import sympy
from sympy import S

from numeric.compiler.symbolic.lower import Unsupported
from numeric.export.domain import Domain
from numeric.export.languages import ATOM, ORDER, PRODUCT, PYTHON, SUM, C, Names, R
from numeric.export.loops import QUIET_TERMS, BodyWriter
from numeric.export.wide import library
from numeric.export.writer import Text
from numeric.graph import (
    HALF,
    Node,
    add,
    as_node,
    base_and_power,
    call,
    node,
    rewrite,
    select,
    walk,
)
from numeric.rewriting.moves import is_mixture, log_sum_exp
from numeric.rewriting.stable import stabilise

ENTRY = "entry"  # the argument that picks one entry of a vector or a matrix

_FUNCTIONS = """sqrt exp expm1 log log1p sin cos atan2 erf erfc gamma lgamma floor abs pow min max
    polygamma lowergamma uppergamma reciprocal_gamma doubt""".split()
_WIDE = replace(
    PYTHON,
    functions={name: f"wide_{name}({{}})" for name in _FUNCTIONS}
    | {f"hyper{count}": f"wide_hyper({count}, {{}})" for count in range(3)},
    power="wide_power({}, {})",
    whole="int(wide_double({}))",
    loop="for {index} in range(int(wide_double({first})), int(wide_double({last})) + 1):",
)


def _hyperbolic(a: Node, sign: int) -> Node:
    return (call("exp", a) + sign * call("exp", -a)) / 2


def _odd_in(a: Node, value: Node) -> Node:
    return select(node("lt", a, 0, value="rough"), -value, value)


def _tanh(a: Node) -> Node:
    less = call("expm1", -2 * call("abs", a))
    return _odd_in(a, -less / (2 + less))


_DEFINITIONS = {
    "tan": lambda a: call("sin", a) / call("cos", a),
    "atan": lambda a: call("atan2", a, 1),
    "asin": lambda a: call("atan2", a, call("sqrt", 1 - a**2)),
    "acos": lambda a: call("atan2", call("sqrt", 1 - a**2), a),
    "sinh": lambda a: _hyperbolic(a, -1),
    "cosh": lambda a: _hyperbolic(a, 1),
    "tanh": _tanh,
    "asinh": lambda a: _odd_in(a, call("log", call("abs", a) + call("sqrt", 1 + a**2))),
    "acosh": lambda a: call("log", a + call("sqrt", a**2 - 1)),
    "atanh": lambda a: call("log", (1 + a) / (1 - a)) * HALF,
    "mod": lambda a, b: a - b * call("floor", a / b),
    "besseli": lambda v, x: (
        (x / 2) ** v / call("gamma", v + 1) * node("hyper0", 1, 1, v + 1, x**2 / 4)
    ),
    "betainc": lambda a, b, x: x**a * (1 - x) ** b / a * node("hyper2", a + b, 1, a + 1, x),
}


@cache
def reserved() -> frozenset[str]:
    """The names that the wide functions take, in any language."""
    return frozenset({*library.names(), "bits", "value"})


def precise_text(name: str, roots: Sequence[Node], domain: Domain, dialect: str) -> str:
    """Two Python functions. `name` takes the entry, if there are several, and `domain.names`."""
    names = Names(PYTHON.reserved | C.reserved | R.reserved | reserved() | {name})
    inputs = {x: names.new(x) for x in domain.names}
    parameters = {inputs[x]: "list" if x in domain.data else "Wide" for x in domain.names}
    if roots[1:]:
        parameters = {ENTRY: "float"} | parameters
    cell = PYTHON.cell if dialect == "python" else "{}[{}, {}, {}]"
    writer = _WideWriter(replace(_WIDE, cell=cell), names, inputs, domain)
    roots = [log_sum_exp(root) if _divides_by_mixture(root) else root for root in roots]
    roots = rewrite(rewrite(stabilise(roots), _defined), _with_poles_and_ties)
    for i, root in enumerate(roots[:-1]):
        writer.line(f"if {ENTRY} == {i}:")
        with writer.block(""):
            writer.line("return {}", writer.result(root))
    writer.line("return {}", writer.result(roots[-1]))
    typed = "".join(f"{x}: {kind}, " for x, kind in parameters.items())
    passed = "".join(
        f"wide({x}, bits), " if kind == "Wide" else f"{x}, " for x, kind in parameters.items()
    )
    return "\n".join(
        [
            f"def {name}_at({typed}bits: float) -> Wide:",
            *writer.lines,
            f"def {name}({typed.replace(': Wide', ': float').rstrip(', ')}) -> float:",
            '    """Double the precision until the error no longer shows."""',
            "    bits = 128",
            "    while bits <= WIDE_MAX_BITS:",
            f"        value = {name}_at({passed}bits)",
            "        if wide_is_settled(value):",
            "            return wide_double(value) if value.size > -1100 else 0.0",
            "        bits = 2 * bits",
            "    return math.nan",
        ]
    )


def _divides_by_mixture(root: Node) -> bool:
    """Even wide numbers underflow at exp(-1e30), and a posterior probability would be 0/0."""
    divisors = (x for x in walk([root]) if x.op == "log" or base_and_power(x)[1] < 0)
    return any(is_mixture(x.args[0]) for x in divisors)


def _defined(x: Node) -> Node | None:
    if x.op == "hyper" and len(x.args) == x.value + 2:
        *tops, bottom, z = x.args
        if x.value == 1:  # Kummer's transformation keeps the terms positive
            reflected = call("exp", z) * node("hyper1", bottom - tops[0], 1, bottom, -z)
            direct = node("hyper1", *tops, 1, bottom, z)
            return select(node("lt", z, 0, value="rough"), reflected, direct)
        return node(f"hyper{x.value}", *[*tops, 1, 1][:2], bottom, z)
    return _DEFINITIONS[x.op](*x.args) if x.op in _DEFINITIONS else None  # type: ignore[operator]


def _with_poles_and_ties(x: Node) -> Node | None:
    base, n = base_and_power(x)
    if base.op == "gamma" and n < 0:
        return node("reciprocal_gamma", *base.args) ** -n
    if x.op == "select":
        tests = (y for y in _comparisons(x.args[0]) if not y.value)
        return add(x, *(node("doubt", y.args[0] - y.args[1]) for y in tests))
    return None


def _comparisons(condition: Node) -> list[Node]:
    if condition.op in ("and", "or", "not"):
        return [y for arg in condition.args for y in _comparisons(arg)]
    return [condition]


class _WideWriter(BodyWriter):
    """Writes Python in which every number is wide, but for whole factors and counters."""

    def _text(self, x: Node) -> Text:
        if x not in self._named:
            if x.op == "const":
                return self._wide_constant(x.value)
            if x.op in ("lt", "le", "eq"):
                sign = {"lt": "<", "le": "<=", "eq": "=="}[x.op]
                return f"wide_side({self._text(x.args[0] - x.args[1])[0]}) {sign} 0", ORDER
        return super()._text(x)

    def _wide_constant(self, c: sympy.Expr) -> Text:
        if c.is_Integer and abs(c) >= 2**53:
            high, low = divmod(int(c), 2**48)
            return f"({self._wide_constant(S(high))[0]}*{2**48} + {low})", ATOM
        if c.is_Integer or not c.is_finite:
            return f"wide({c if c.is_Integer else 'math.nan'}, bits)", ATOM
        if c is S.Pi:
            return "wide_pi(bits)", ATOM
        if c.is_Rational:
            return "/".join(self._wide_constant(S(n))[0] for n in (c.p, c.q)), PRODUCT
        if c.is_Add or c.is_Mul:
            parts = (self._operand(as_node(part), PRODUCT if c.is_Add else ATOM) for part in c.args)
            return (" + ".join(parts), SUM) if c.is_Add else ("*".join(parts), PRODUCT)
        return self._text(rewrite([_opened(c)], _defined)[0])

    def _constant(self, c: sympy.Expr) -> tuple[list[Text], list[Text]]:
        if c.is_Rational and max(c.p, c.q) < 2**53:
            return super()._constant(c)
        return [(self._operand(as_node(c), ATOM), ATOM)], []

    def _element(self, x: Node) -> str:
        return f"wide({super()._element(x)}, bits)"

    def count(self, x: Node) -> str:
        return self.language.whole.format(self._text(x)[0])

    def _columns(self, loops: Sequence[Node]) -> None:
        return None

    def _is_along_data(self, loops: Sequence[Node]) -> bool:
        return False

    def _enter(self, index: Node, counter: str, is_place: bool = False) -> None:
        super()._enter(index, f"wide({counter}, bits)")

    def _is_negligible(self, loop: Node, term: str, total: str) -> str:
        return f"wide_is_negligible({term}, {total})"

    def _spoil_unless_quiet(self, total: str, quiet: str) -> None:
        tail = f"{total}.size - bits + 16 if {quiet} == {QUIET_TERMS} else WIDE_UNKNOWN"
        self.line("{0} = wide_blurred({0}, {1})", total, tail)


def _opened(c: sympy.Expr) -> Node:
    """A constant such as log(2) as an operation on simpler ones."""
    if c is S.Exp1:
        return node("exp", 1)
    if c is S.EulerGamma:
        return -node("polygamma", 0, 1)
    if c.is_Pow:
        return node("sqrt", c.base) if c.exp == S.Half else node("pow", *c.args)
    name = {"loggamma": "lgamma", "Abs": "abs"}.get(type(c).__name__, type(c).__name__)
    if name == "factorial":
        return node("gamma", c.args[0] + 1)
    if name not in (*_FUNCTIONS, *_DEFINITIONS):
        raise Unsupported(f"{name} has no form at high precision")
    return node(name, *c.args)


def has_precise_form(root: Node, domain: Domain) -> bool:
    """Whether wide numbers have every operation of a graph."""
    try:
        precise_text("f", [root], domain, "python")
    except Unsupported:
        return False
    return not any(x.op == "helper" for x in walk([root]))
