"""The only values that a held function takes: sin(pi/6), 5!, sin(-x), legendre(3, x).

Each rule looks at the form of the arguments alone, and rounds nothing. It holds wherever the call
is defined, and gives `zoo` at a pole. Where no rule applies, or past a size limit, the call stays.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import sympy
from sympy import Add, Basic, Dummy, E, Expr, I, Mul, Rational, S, oo, pi, sqrt, zoo

from numeric.held.classes import HELD, hold

# The largest argument at which each function is computed, within about a second.
MAX_ARGUMENT = {
    **dict.fromkeys(("factorial", "factorial2", "fibonacci", "lucas", "catalan"), 200_000),
    **dict.fromkeys(("gamma", "loggamma", "beta", "subfactorial", "partition"), 20_000),
    **dict.fromkeys(("harmonic", "polygamma", "digamma", "trigamma", "zeta"), 10_000),
    **dict.fromkeys(("bernoulli", "euler", "bell", "genocchi", "tribonacci", "andre"), 2_000),
    **dict.fromkeys(("totient", "mobius", "divisor_sigma"), 10**30),
    "primepi": 10**9,
}
MAX_FACTORS = 100_000  # of a binomial coefficient, or a rising or falling factorial
MAX_DEGREE = 500  # of an orthogonal polynomial that is written out
MAX_PARAMETRIC_DEGREE = 60  # of one with parameters
MAX_ORDER = 200  # of any other polynomial, and of a function such as polygamma
DENOMINATORS = (1, 2, 3, 4, 5, 6, 8, 10, 12)  # of the multiples of pi with a sine in radicals

HALF = S.Half
ODD = "sin tan cot csc sinh tanh coth csch asin atan asinh atanh erf erfi erfinv Si Shi".split()
EVEN = "cos sec cosh sech sinc".split()

POINTS: dict[str, dict[Any, Any]] = {
    **{name: {0: 0} for name in ("fresnels", "fresnelc", "li")},
    **{name: {0: 0, oo: oo} for name in ("sinh", "asinh", "erfi", "Shi")},
    **{name: {0: 0, oo: 1} for name in ("tanh", "erf")},
    **{name: {0: 0, 1: oo} for name in ("atanh", "erfinv")},
    **{name: {oo: oo, -oo: -oo} for name in ("floor", "ceiling")},
    **{name: {oo: oo} for name in ("gamma", "factorial", "harmonic")},
    "log": {1: 0, E: 1, 0: zoo, oo: oo, I: I * pi / 2, -I: -I * pi / 2},
    "sinc": {0: 1},
    "cosh": {0: 1, oo: oo},
    "sech": {0: 1, oo: 0},
    "coth": {0: zoo, oo: 1},
    "csch": {0: zoo, oo: 0},
    "acosh": {1: 0, oo: oo},
    "atan": {oo: pi / 2},
    "acot": {0: pi / 2, 1: pi / 4, -1: -pi / 4},
    "erfc": {0: 1, oo: 0, -oo: 2},
    "erfcinv": {1: 0},
    "Si": {0: 0, oo: pi / 2},
    "Ci": {oo: 0},
    "Ei": {-oo: 0},
    "Abs": {oo: oo, -oo: oo, I: 1},
    "sign": {oo: 1, -oo: -1},
    "LambertW": {0: 0, E: 1, -1 / E: -1},
    "elliptic_k": {0: pi / 2, 1: zoo},
    "elliptic_e": {0: pi / 2, 1: 1},
}

# f(g(x)), by the names of f and g.
COMPOSITIONS: dict[tuple[str, str], Callable[[Expr], Expr]] = {
    **{(f, f"a{f}"): lambda x: x for f in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{(f, f"{f}inv"): lambda x: x for f in ("erf", "erfc")},
    **{pair: lambda x: sqrt(1 - x**2) for pair in (("sin", "acos"), ("cos", "asin"))},
    ("sin", "atan"): lambda x: x / sqrt(1 + x**2),
    ("cos", "atan"): lambda x: 1 / sqrt(1 + x**2),
    ("tan", "asin"): lambda x: x / sqrt(1 - x**2),
    ("tan", "acos"): lambda x: sqrt(1 - x**2) / x,
    ("cosh", "asinh"): lambda x: sqrt(1 + x**2),
}

# f(x + pi/2) is a sign times the cofunction of x.
_QUARTER_TURN = {
    "sin": (1, "cos"),
    "tan": (-1, "cot"),
    "sec": (-1, "csc"),
    "cos": (-1, "sin"),
    "cot": (-1, "tan"),
    "csc": (1, "sec"),
}

Rule = Callable[..., Any]
RULES: dict[str, Rule] = {}


def value_at(name: str, args: Sequence[Basic]) -> Expr | None:
    """The value of a call, or None if it is to stay as it is."""
    if any(x is S.NaN for x in args):
        return S.NaN
    value = _of_one_argument(name, args[0]) if len(args) == 1 else None
    if value is None and name in RULES and not any(map(_is_infinite, args)):
        value = RULES[name](name, *args)
    return None if value is None else S(value)


def _of_one_argument(name: str, x: Any) -> Any:
    if x in POINTS.get(name, ()):
        return POINTS[name][x]
    if (name in ODD or name in EVEN) and x.could_extract_minus_sign():
        return _call(name, -x) * (-1 if name in ODD else 1)
    if type(x) in HELD.values() and (formula := COMPOSITIONS.get((name, type(x).__name__))):
        return formula(*x.args)
    return None


def _is_infinite(x: Basic) -> bool:
    return x is oo or x is S.NegativeInfinity or x is zoo


def _call(name: str, *args: Any) -> Expr:
    return HELD[getattr(sympy, name)](*args)


def _computed(name: str, *numbers: Any) -> Expr:
    """SymPy's exact arithmetic, for arguments that a rule has found to be in its range."""
    return hold(getattr(sympy, name)(*numbers))


def _written_out(name: str, *args: Expr) -> Expr:
    """SymPy's formula for given orders. It is not shown the last argument."""
    mark = Dummy()
    return _computed(name, *args[:-1], mark).xreplace({mark: args[-1]})


def _is_whole(x: Basic, least: int, most: int) -> bool:
    return bool(x.is_Integer and least <= x.p <= most)


def _rule(names: str) -> Callable[[Rule], Rule]:
    def register(rule: Rule) -> Rule:
        RULES.update(dict.fromkeys(names.split(), rule))
        return rule

    return register


@_rule("Abs sign floor ceiling frac")
def _on_rationals(name: str, x: Expr) -> Any:
    return _computed(name, x) if x.is_Rational else None


@_rule("Mod")
def _remainder(name: str, x: Expr, m: Expr) -> Any:
    return x % m if x.is_Rational and m.is_Rational and m != 0 else None


@_rule("re im conjugate arg")
def _on_gaussian_rationals(name: str, z: Expr) -> Any:
    if name == "arg" and z == 0:
        return None
    real, rest = z.as_coeff_Add()
    return _computed(name, z) if real.is_Rational and (rest / I).is_Rational else None


@_rule("transpose adjoint")
def _transposed_number(name: str, x: Expr) -> Any:
    return x if name == "transpose" else _call("conjugate", x)


@_rule("Heaviside")
def _step(name: str, x: Expr, at_zero: Expr) -> Any:
    return (at_zero if x == 0 else int(x.p > 0)) if x.is_Rational else None


@_rule("KroneckerDelta")
def _delta(name: str, i: Expr, j: Expr, *span: Basic) -> Any:
    return int(i == j) if not span and (i - j).is_Rational else None


@_rule("log")
def _logarithm(name: str, x: Expr, *base: Expr) -> Any:
    if base:
        return _call(name, x) / _call(name, *base)
    if isinstance(x, sympy.exp) and x.exp.is_Rational:
        return x.exp
    if x.is_Rational and x.p < 0:
        return _call(name, -x) + I * pi
    return -_call(name, x.q) if x.is_Rational and x.p == 1 else None


@_rule("sin cos tan cot sec csc")
def _circular(name: str, x: Expr) -> Any:
    multiple = next((m for term in Add.make_args(x) if (m := _multiple_of_pi(term))), S.Zero)
    rest, quarters = x - multiple * pi, 2 * multiple.p // multiple.q
    if rest != 0 and (2 * multiple).is_Integer and quarters or rest == 0 and quarters:
        sign = 1
        for _ in range(quarters % 4):
            turned, name = _QUARTER_TURN[name]
            sign *= turned
        return sign * _call(name, x - quarters * pi / 2)
    return _computed(name, x) if rest == 0 and multiple.q in DENOMINATORS else None


def _multiple_of_pi(x: Expr) -> Rational | None:
    multiple, rest = x.as_coeff_Mul()
    return multiple if rest is pi and multiple.is_Rational else None


@_rule("asin acos atan")
def _inverse_circular(name: str, x: Expr) -> Any:
    if not x.is_number:
        return None
    angle = _angles("tan" if name == "atan" else "sin").get(x)
    return pi / 2 - angle if angle is not None and name == "acos" else angle


@cache
def _angles(name: str) -> dict[Expr, Expr]:
    angles = {pi * p / q for q in DENOMINATORS for p in range(-(q // 2), q // 2 + 1)}
    return {_call(name, angle): angle for angle in angles}


@_rule("atan2")
def _angle(name: str, y: Expr, x: Expr) -> Any:
    return _computed(name, y, x) if y.is_Rational and x.is_Rational and (x or y) else None


@_rule("factorial fibonacci lucas")
def _on_integers(name: str, n: Expr, *x: Expr) -> Any:
    if x:
        return _polynomial(name, n, *x) if n != 0 else None
    return _computed(name, n) if _is_whole(n, -MAX_ARGUMENT[name], MAX_ARGUMENT[name]) else None


@_rule("factorial2 subfactorial catalan partition primepi bell bernoulli euler genocchi")
@_rule("tribonacci andre totient mobius")
def _on_whole_numbers(name: str, n: Expr, *x: Expr) -> Any:
    if x:
        return _polynomial(name, n, *x) if len(x) == 1 and isinstance(x[0], Expr) else None
    least = {"factorial2": -1, "totient": 1, "mobius": 1}.get(name, 0)
    return _computed(name, n) if _is_whole(n, least, MAX_ARGUMENT[name]) else None


@_rule("divisor_sigma")
def _sum_of_divisors(name: str, n: Expr, k: Expr = S.One) -> Any:
    in_range = _is_whole(n, 1, MAX_ARGUMENT[name]) and _is_whole(k, 0, MAX_ORDER)
    return _computed(name, n, k) if in_range else None


@_rule("gamma")
def _gamma(name: str, x: Expr) -> Any:
    most = 2 * MAX_ARGUMENT[name]
    return _computed(name, x) if x.is_Rational and _is_whole(2 * x, -most, most) else None


@_rule("loggamma")
def _log_gamma(name: str, x: Expr) -> Any:
    in_range = x.is_Rational and _is_whole(2 * x, 1, 2 * MAX_ARGUMENT[name])
    return _call("log", _call("gamma", x)) if in_range else None


@_rule("binomial")
def _binomial(name: str, n: Expr, k: Expr) -> Any:
    if not k.is_Integer:
        return None
    if k < 2:
        return 0 if k < 0 else n**k
    if n.is_Integer and n >= 0:
        return _computed(name, n, k) if min(k, n - k) <= MAX_FACTORS else None
    return _computed(name, n, k) if n.is_Rational and k <= MAX_FACTORS else None


@_rule("RisingFactorial FallingFactorial")
def _factorial_power(name: str, x: Expr, k: Expr) -> Any:
    most = MAX_FACTORS if x.is_Integer else MAX_FACTORS // 100
    if not _is_whole(k, -most, most):
        return None
    step = 1 if name == "RisingFactorial" else -1
    product = Mul(*(x + step * i for i in range(min(k, 0), max(k, 0))))
    return product if k >= 0 else 1 / product


@_rule("harmonic")
def _harmonic(name: str, n: Expr, *order: Expr) -> Any:
    if order == (1,):
        return _call(name, n)
    if n == 0:
        return 0
    in_range = all(_is_whole(m, -MAX_ORDER, MAX_ORDER) for m in order)
    return _computed(name, n, *order) if in_range and _is_whole(n, 1, MAX_ARGUMENT[name]) else None


@_rule("zeta")
def _zeta(name: str, s: Expr, *shift: Expr) -> Any:
    if shift:
        return _call(name, s) if shift == (1,) else None
    in_range = _is_whole(s, -MAX_ARGUMENT[name], MAX_ARGUMENT[name]) and (s < 2 or s.is_even)
    return _computed(name, s) if in_range else None


@_rule("digamma trigamma")
def _named_polygamma(name: str, x: Expr) -> Any:
    return _call("polygamma", int(name == "trigamma"), x)


@_rule("polygamma")
def _polygamma(name: str, m: Expr, x: Expr) -> Any:
    if not (_is_whole(m, 0, MAX_ORDER) and x.is_Rational and abs(x) <= MAX_ARGUMENT[name]):
        return None
    if x.is_Integer and x <= 0:
        return zoo
    if m == 0:
        return _computed(name, m, x) if x.q in (1, 2, 3, 4, 6) else None
    if x.q > 2 or x < 0:
        return None
    start = Rational(1, x.q)  # the Hurwitz zeta function there, less the terms before x
    tail = _call("zeta", m + 1) * (2 ** (m + 1) - 1 if x.q == 2 else 1)
    tail -= Add(*((start + k) ** -(m + 1) for k in range(x - start)))
    return (-1) ** (m + 1) * _call("factorial", m) * tail


@_rule("polylog")
def _polylogarithm(name: str, s: Expr, z: Expr) -> Any:
    if z == 0:
        return 0
    if s.is_Rational and s > 1 and z in (1, -1):
        return _call("zeta", s) * (1 if z == 1 else 2 ** (1 - s) - 1)
    return pi**2 / 12 - _call("log", 2) ** 2 / 2 if (s, z) == (2, HALF) else None


@_rule("lowergamma uppergamma")
def _incomplete_gamma(name: str, s: Expr, x: Expr) -> Any:
    is_upper = name == "uppergamma"
    if x == 0 and s.is_Rational and s > 0:
        return _call("gamma", s) if is_upper else 0
    if x == 0 and not is_upper and not s.is_number:
        return 0
    if s == 0 and is_upper:
        return _call("expint", 1, x)
    if not (s.is_Rational and _is_whole(2 * s, 1, 2 * MAX_ORDER)):
        return None
    return _written_out(name, s, x)


@_rule("expint")
def _exponential_integral(name: str, order: Expr, x: Expr) -> Any:
    if not _is_whole(order, -MAX_ORDER, 0):
        return None
    return Add(*(sympy.ff(-order, k) * sympy.exp(-x) / x ** (k + 1) for k in range(1 - order)))


@_rule("besselj besseli")
def _bessel(name: str, order: Expr, x: Expr) -> Any:
    if order.is_Integer and order < 0:
        return _call(name, -order, x) * (-1 if name == "besselj" else 1) ** -order
    if order.is_Integer and x.could_extract_minus_sign():
        return _call(name, order, -x) * (-1) ** order
    return int(order == 0) if x == 0 and order.is_Rational and order >= 0 else None


@_rule("legendre laguerre hermite hermite_prob chebyshevt chebyshevu")
def _polynomial(name: str, n: Expr, x: Expr) -> Any:
    most = MAX_ORDER if name in MAX_ARGUMENT else MAX_DEGREE
    return _written_out(name, n, x) if _is_whole(n, 0, most) else None


@_rule("assoc_legendre")
def _associated_legendre(name: str, n: Expr, m: Expr, x: Expr) -> Any:
    in_range = _is_whole(n, 0, MAX_PARAMETRIC_DEGREE) and _is_whole(m, -n.p, n.p)
    return _written_out(name, n, m, x) if in_range else None


@_rule("assoc_laguerre gegenbauer jacobi")
def _polynomial_with_parameters(name: str, n: Expr, *args: Expr) -> Any:
    """The explicit sums of DLMF 18.5, not multiplied out."""
    if not _is_whole(n, 0, MAX_PARAMETRIC_DEGREE):
        return None
    a, x = args[0], args[-1]

    def choose(top: Expr, k: int) -> Expr:
        return _call("ff", top, k) / sympy.factorial(k)

    def term(k: int) -> Expr:
        if name == "assoc_laguerre":
            return choose(n + a, n - k) * (-x) ** k / sympy.factorial(k)
        if name == "gegenbauer":
            weight = (-1) ** k * sympy.binomial(n - k, k) * choose(a + n - k - 1, n - k)
            return weight * (2 * x) ** (n - 2 * k) if 2 * k <= n else S.Zero
        weight = choose(n + a, n - k) * choose(n + args[1], k) / 2**n
        return weight * (x - 1) ** k * (x + 1) ** (n - k)

    return Add(*map(term, range(n + 1)))
