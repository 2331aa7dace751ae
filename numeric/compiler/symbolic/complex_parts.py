"""Complex formulas as pairs of real ones, so that each part gets an error bound of its own.

Branches are SymPy's principal ones. A function with no form here is known only where its arguments
and value are real.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import mul as times

import sympy
from sympy import S, pi

from numeric.compiler.symbolic.special import provided
from numeric.graph import (
    CONDITIONS,
    HALF,
    IMAGINARY,
    LOOPS,
    ONE,
    ZERO,
    Node,
    Operand,
    add,
    as_node,
    base_and_power,
    call,
    either,
    if_known,
    mul,
    node,
    rebuilt,
    select,
    walk,
)

# The operations that are real, or else undefined, wherever their operands are real.
_STAY_REAL = CONDITIONS | set(
    "const input index element add mul powi select min max floor mod abs exp sin cos tan sinh cosh"
    " tanh atan atan2 asinh erf erfc gamma".split()
)


@dataclass(frozen=True)
class Complex:
    """The real and imaginary parts of a formula."""

    re: Node
    im: Node = ZERO

    def __add__(self, other: "Complex | Operand") -> "Complex":
        z = _complex(other)
        return Complex(self.re + z.re, self.im + z.im)

    def __sub__(self, other: "Complex | Operand") -> "Complex":
        return self + _complex(other) * -1

    def __mul__(self, other: "Complex | Operand") -> "Complex":
        (a, b), z = (self.re, self.im), _complex(other)
        return Complex(a * z.re - b * z.im, a * z.im + b * z.re)

    def __truediv__(self, z: "Complex") -> "Complex":
        if z.im is ZERO:
            return self * (1 / z.re)
        return self * z.conjugate() * (1 / z.norm())

    def __pow__(self, n: int) -> "Complex":
        if self.im is ZERO:
            return Complex(self.re**n)
        if n < 2:
            return self if n == 1 else Complex(ONE) / self**-n
        root = self ** (n // 2)
        return root * root * self if n % 2 else root * root

    def conjugate(self) -> "Complex":
        return Complex(self.re, -self.im)

    def norm(self) -> Node:
        """|z|^2."""
        return self.re**2 + self.im**2

    def size(self) -> Node:
        """|z|."""
        if ZERO in (self.re, self.im):
            return call("abs", self.re + self.im)
        return call("sqrt", self.norm())

    def is_zero(self) -> Node:
        return node("and", node("eq", self.re, 0), node("eq", self.im, 0))

    def mapped(self, change: Callable[[Node], Node]) -> "Complex":
        """A change of each part that leaves 0 as it is."""
        return Complex(*(x if x is ZERO else change(x) for x in (self.re, self.im)))


I = Complex(ZERO, ONE)


def _complex(x: Complex | Operand) -> Complex:
    return x if isinstance(x, Complex) else Complex(as_node(x))


def in_parts(roots: Sequence[Node], inputs: Mapping[Node, Complex]) -> list[Complex]:
    """The formulas, where some inputs are complex."""
    parts = {IMAGINARY: I, **inputs}
    for x in walk(roots):
        if x not in parts:
            parts[x] = _split(x, [parts[arg] for arg in x.args])
    return [parts[root] for root in roots]


def on_real_inputs(roots: Sequence[Node]) -> list[Node]:
    """The formulas with each real function of a complex number, such as |1 + ix|, written out."""
    new: dict[Node, Node] = {}
    is_complex = {IMAGINARY}
    for x in walk(roots):
        new[x] = rebuilt(x, [new[arg] for arg in x.args])
        has_i = not is_complex.isdisjoint(x.args)
        if x.op in ("re", "im", "arg") or (x.op == "abs" and has_i):
            new[x] = in_parts([new[x]], {})[0].re
        elif has_i or x.op == "conjugate":
            is_complex.add(x)
    return [
        _if_real(z.re, [z]) if x in is_complex and (z := in_parts([new[x]], {})[0]) else new[x]
        for x in roots
    ]


def _split(x: Node, args: list[Complex]) -> Complex:
    stays_real = x.op in _STAY_REAL or (x.op in ("sqrt", "log", "pow") and _is_unsigned(args[0].re))
    real = rebuilt(x, [z.re for z in args])
    if stays_real and all(z.im is ZERO for z in args):
        return Complex(real)
    match x.op:
        case "add":
            return Complex(add(*(z.re for z in args)), add(*(z.im for z in args)))
        case "mul":
            reals = mul(*(z.re for z in args if z.im is ZERO))
            return reduce(times, (z for z in args if z.im is not ZERO)) * reals
        case "powi":
            return args[0] ** x.value
        case "select":
            return _cases(args[0].re, *args[1:])
        case "provided":
            return Complex(*(node("provided", y, args[1].re) for y in (args[0].re, args[0].im)))
        case "is_known":
            return Complex(node("and", real, node("is_known", args[0].im)))
        case "eq":
            return Complex(node("and", real, node("eq", args[0].im, args[1].im)))
        case "lt" | "le":
            return Complex(node(x.op, _if_real(args[0].re, args), args[1].re))
        case "sum":
            limits = [_if_real(z.re, [z]) for z in args[1:]]
            return args[0].mapped(lambda term: node("sum", term, *limits))
        case op if op in _FORMS:
            return _FORMS[op](*args)
        case op if op in LOOPS:
            return Complex(node(op, *(_if_real(z.re, [z]) for z in args)))
    return Complex(_if_real(if_known(real, real), args))


def _if_real(x: Node, numbers: Sequence[Complex]) -> Node:
    tests = [node("eq", z.im, 0) for z in numbers if z.im is not ZERO]
    return node("provided", x, node("and", *tests)) if tests else x


def _is_unsigned(x: Node, depth: int = 4) -> bool:
    """Whether a real formula is plainly never negative."""
    if x.op in ("add", "mul"):
        return depth > 0 and all(_is_unsigned(arg, depth - 1) for arg in x.args)
    if x.op == "const":
        return bool(x.value.is_nonnegative)
    base, n = base_and_power(x)
    return n % 2 == 0 or base.op in ("abs", "exp", "cosh", "sqrt")


def _cases(test: Node, z: Complex, w: Complex) -> Complex:
    is_real = z.im is ZERO and w.im is ZERO
    return Complex(select(test, z.re, w.re), ZERO if is_real else select(test, z.im, w.im))


def _real(function: str, x: Node) -> Node:
    """A real function, which at 0 is a constant."""
    return as_node(getattr(sympy, function)(0)) if x is ZERO else call(function, x)


def _angle(y: Node, x: Node) -> Node:
    """The argument of x + iy, which is unknown at 0."""
    if x.op == y.op == "const" and y is not ZERO:
        return as_node(sympy.atan2(y.value, x.value))
    if y is ZERO:
        return select(node("lt", x, 0), pi, provided(ZERO, x))
    return call("atan2", y, x)


def _exp(z: Complex) -> Complex:
    return Complex(_real("cos", z.im), _real("sin", z.im)) * call("exp", z.re)


def _log(z: Complex) -> Complex:
    if z.im is ZERO and _is_unsigned(z.re):
        return Complex(call("log", z.re))
    return Complex(call("log", z.norm()) / 2, _angle(z.im, z.re))


def _sqrt(z: Complex) -> Complex:
    """The larger part first, so that nothing cancels."""
    if z.im is ZERO:
        root = call("sqrt", z.size())
        return _cases(node("lt", z.re, 0), I * root, Complex(root))
    larger = call("sqrt", (z.size() + either(z.re, 0, -1, 1) * z.re) / 2)
    smaller = select(z.is_zero(), 0, z.im / (2 * larger))
    left = Complex(smaller, larger) * select(node("lt", z.im, 0), -1, 1)
    return _cases(node("lt", z.re, 0, value="rough"), left, Complex(larger, smaller))


def _power(z: Complex, w: Complex) -> Complex:
    if z.im is ZERO and w.im is ZERO:
        turn = _cases(node("lt", z.re, 0), _exp(I * (pi * w.re)), Complex(ONE))
        return turn * z.size() ** w.re
    value = _exp(w * _log(z))
    if z.re.op == z.im.op == "const" and z != Complex(ZERO):
        return value
    at_zero = select(w.is_zero(), 1, provided(ZERO, w.re))
    return _cases(z.is_zero(), Complex(at_zero), value)


def _sin(z: Complex) -> Complex:
    a, b = z.re, z.im
    return Complex(_real("sin", a) * _real("cosh", b), _real("cos", a) * _real("sinh", b))


def _cos(z: Complex) -> Complex:
    a, b = z.re, z.im
    return Complex(_real("cos", a) * _real("cosh", b), -_real("sin", a) * _real("sinh", b))


def _tan(z: Complex) -> Complex:
    cos, sinh = _real("cos", z.re), _real("sinh", z.im)
    return Complex(_real("sin", z.re) * cos, sinh * _real("cosh", z.im)) * (1 / (cos**2 + sinh**2))


def _asin(z: Complex) -> Complex:
    """This and the next two are Kahan's forms, from the roots of 1 - z and 1 + z."""
    u, v = _sqrt(z * -1 + 1), _sqrt(z + 1)
    return Complex(_angle(z.re, (u * v).re), _real("asinh", (u.conjugate() * v).im))


def _acos(z: Complex) -> Complex:
    u, v = _sqrt(z * -1 + 1), _sqrt(z + 1)
    return Complex(2 * _angle(u.re, v.re), _real("asinh", (v.conjugate() * u).im))


def _acosh(z: Complex) -> Complex:
    u, v = _sqrt(z - 1), _sqrt(z + 1)
    return Complex(_real("asinh", (u.conjugate() * v).re), 2 * _angle(u.im, v.re))


def _atanh(z: Complex) -> Complex:
    sign = either(z.re, 0, -1, 1)
    a = sign * z.re
    real = sign * call("log", 1 + 4 * a / ((1 - a) ** 2 + z.im**2)) / 4
    angle = (_angle(z.im, 1 + z.re) - _angle(-z.im, 1 - z.re)) / 2
    return Complex(ZERO if z.re is ZERO else real, angle)


def _turned(form: Callable[[Complex], Complex]) -> Callable[[Complex], Complex]:
    """-i f(iz), which makes an odd circular function hyperbolic, and the other way round."""
    return lambda z: form(z * I) * I.conjugate()


def _near_axis(function: str, sign: int) -> Callable[[Complex], Complex]:
    """erf or erfc by a step from the real axis, which is accurate if the step is tiny.

    The step adds i 2/sqrt(pi) exp(-a^2) times the integral of exp(t^2 - 2iat) from 0 to b.
    """

    def form(z: Complex) -> Complex:
        a, b = z.re, z.im
        step = sign * 2 / sympy.sqrt(pi) * call("exp", -(a**2)) * b
        re = node("within", call(function, a), 2 * step * a * b)
        im = step * node("within", 1, 2 * b**2 * (1 + 2 * a**2))
        return Complex(re, im).mapped(lambda x: provided(x, HALF - b**2))

    return form


def _stirling(z: Complex) -> tuple[Complex, list[Complex]]:
    """log gamma(z + n), and the factors z, ..., z + n - 1, for Re z > 0.

    On Re w > 0 the remainder is below 2^k times term k, the first that is left out (DLMF 5.11(ii)).
    It is real on the axis, so Cauchy's bound on its slope bounds its imaginary part.
    """
    n, k = 12, 12
    w = z + n

    def weight(j: int) -> sympy.Expr:
        return sympy.bernoulli(2 * j) / (2 * j * (2 * j - 1))

    tail = reduce(lambda rest, j: rest * w**-2 + weight(j), range(k - 1, 0, -1), Complex(ZERO))
    value = (w - HALF) * _log(w) - w + sympy.log(2 * pi) / 2 + tail / w
    error = abs(weight(k)) * 2**k / S(n - 1) ** (2 * k - 1)
    slack = either(call("abs", z.im), 1, z.im, 1)
    bounded = Complex(node("within", value.re, error), node("within", value.im, error * slack))
    return bounded.mapped(lambda x: provided(x, z.re)), [z + j for j in range(n)]


def _lgamma(z: Complex) -> Complex:
    if z.im is ZERO:
        return Complex(provided(call("lgamma", z.re), z.re))
    value, factors = _stirling(z)
    # Each factor turns by less than a right angle, so a pair does not cross the cut.
    return reduce(lambda y, pair: y - _log(times(*pair)), zip(factors[::2], factors[1::2]), value)


def _gamma(z: Complex) -> Complex:
    is_left = node("lt", z.re, HALF, value="rough")
    value, factors = _stirling(_cases(is_left, z * -1 + 1, z))
    right = _exp(value) / reduce(times, factors)
    return _cases(is_left, Complex(as_node(pi)) / (_sin(z * pi) * right), right)


_FORMS: dict[str, Callable[..., Complex]] = {
    "re": lambda z: Complex(if_known(z.re, z.im)),
    "im": lambda z: Complex(if_known(z.im, z.re)),
    "arg": lambda z: Complex(provided(_angle(z.im, z.re), z.norm())),
    "conjugate": Complex.conjugate,
    "abs": lambda z: Complex(z.size()),
    "exp": _exp,
    "log": _log,
    "sqrt": _sqrt,
    "pow": _power,
    "sin": _sin,
    "cos": _cos,
    "tan": _tan,
    "sinh": _turned(_sin),
    "cosh": lambda z: _cos(z * I),
    "tanh": _turned(_tan),
    "asin": _asin,
    "acos": _acos,
    "atan": _turned(_atanh),
    "asinh": _turned(_asin),
    "acosh": _acosh,
    "atanh": _atanh,
    "erf": _near_axis("erf", 1),
    "erfc": _near_axis("erfc", -1),
    "gamma": _gamma,
    "lgamma": _lgamma,
}
