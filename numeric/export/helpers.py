"""Functions that not every standard library has, written once as graphs for all languages."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from inspect import signature

import sympy
from sympy import S

from numeric.export.domain import Range
from numeric.graph import HALF, Node, Operand, add, call, either, node, rewrite, select, walk

ANY = Range()


@dataclass(frozen=True)
class Helper:
    """A function that is written out beside those that call it."""

    name: str
    comment: str
    build: Callable[..., Node]

    def __call__(self, *args: Operand) -> Node:
        return node("helper", *args, value=self)

    def __str__(self) -> str:
        return self.name

    @cached_property
    def parameters(self) -> list[str]:
        """The names of its arguments."""
        return [*signature(self.build).parameters]

    @cached_property
    def graph(self) -> Node:
        """Its formula."""
        return self.build(*(node("input", value=name) for name in self.parameters))


def helper(build: Callable[..., Node]) -> Helper:
    """A helper with the name and the docstring of the function that builds it."""
    return Helper(build.__name__, build.__doc__ or "", build)


k = node("index", value="k")


def _is_pole(x: Node) -> Node:
    return node("and", node("le", x, 0), node("eq", x, call("floor", x)))


def _series(term: Node, falls: bool = False, first: Operand = 0) -> Node:
    """A sum over k. If its terms fall from the first, a run of zeros may end it."""
    return node("sum", term, first, S.Infinity, k, value="falls" if falls else None)


def _exp(*terms: Node) -> Node:
    return call("exp", add(*terms))


@helper
def log_gamma(x: Node) -> Node:
    """The logarithm of the gamma function, infinite at its poles."""
    return select(node("lt", 0, x), call("lgamma", x), select(_is_pole(x), S.Infinity, S.NaN))


@helper
def reciprocal_gamma(x: Node) -> Node:
    """1/gamma(x), which is 0 at the poles."""
    return select(_is_pole(x), 0, 1 / call("gamma", x))


@helper
def times_log(y: Node, x: Node) -> Node:
    """The logarithm of x^y, with 0^0 = 1."""
    return select(
        node("eq", y, 0), 0, select(node("eq", x, 0), y * -S.Infinity, y * call("log", x))
    )


@helper
def times_log1p(y: Node, x: Node) -> Node:
    """The logarithm of (1 + x)^y, with 0^0 = 1."""
    return select(node("eq", x, -1), times_log(y, 0), y * call("log1p", x))


@helper
def sum_of_three(c: Node, x: Node, y: Node) -> Node:
    """c + x + y with the larger of x and y added first, so that 1 - p - q is accurate."""
    x_first, y_first = (node("add", c + u, v) for u, v in ((x, y), (y, x)))
    return select(node("lt", call("abs", y), call("abs", x)), x_first, y_first)


@helper
def exp_remainder(x: Node) -> Node:
    """exp(x) - 1 - x, by its series where x is small."""
    series = add(*(x**n / sympy.factorial(n) for n in range(2, 11)))
    return either(call("abs", x), S.One / 10, series, call("expm1", x) - x)


@helper
def log_remainder(x: Node) -> Node:
    """log(1 + x) - x, by its series where x is small."""
    series = add(*(-((-x) ** n) / n for n in range(2, 11)))
    return either(call("abs", x), S.One / 50, series, call("log1p", x) - x)


FAR_TAIL = 16  # soon after, the square of erfc underflows, which derivatives divide by


@helper
def scaled_erfc(x: Node) -> Node:
    """exp(x^2) erfc(x) by its asymptotic series, for x of 16 or more."""
    series = add(*(sympy.factorial2(2 * n - 1) / (-2 * x**2) ** n for n in range(9)))
    return series / (x * sympy.sqrt(S.Pi))


@helper
def log_erfc(x: Node) -> Node:
    """The logarithm of erfc(x), even where erfc(x) underflows."""
    return either(x, FAR_TAIL, call("log", call("erfc", x)), call("log", scaled_erfc(x)) - x**2)


@helper
def stirling_error(x: Node) -> Node:
    """What Stirling's formula lacks of log gamma(x), for x of 20 or more."""
    return add(*(x ** (1 - n) * (sympy.bernoulli(n) / (n * (n - 1))) for n in (2, 4, 6, 8)))


@helper
def log_rising(x: Node, d: Node) -> Node:
    """The logarithm of gamma(x + d)/gamma(x), without subtracting two huge numbers."""
    leading = (x - HALF) * call("log1p", d / x) + d * (call("log", x + d) - 1)
    large = leading + stirling_error(x + d) - stirling_error(x)
    is_small = node("lt", node("min", x, x + d), 20)
    return select(is_small, log_gamma(x + d) - log_gamma(x), large)


@helper
def half_deviance(n: Node, m: Node) -> Node:
    """n log(n/m) + m - n, by Loader's series where m is near n."""
    v = (n - m) / (n + m)
    odd_powers = add(*(node("powi", v, value=j) / j for j in range(3, 15, 2)))
    series = node("mul", n - m, v) + 2 * n * odd_powers
    return either(call("abs", v), S.One / 10, series, m - n - times_log(n, m / n))


@helper
def log_gamma_density(a: Node, x: Node) -> Node:
    """The logarithm of x^(a - 1) exp(-x)/gamma(a), without subtracting huge numbers."""
    n = a - 1
    large = -half_deviance(n, x) - stirling_error(n) - call("log", n * (2 * S.Pi)) / 2
    return either(a, 21, times_log(n, x) - x - call("lgamma", a), large)


@cache
def polygamma(order: int) -> Helper:
    """The helper for one derivative of the digamma function."""
    y = sympy.Symbol("y")
    series = sum((sympy.bernoulli(n) / (n * y**n) for n in range(2, 14, 2)), 1 / (2 * y))
    weight = (-1) ** (order + 1) * sympy.factorial(order)

    def build(x: Node) -> Node:
        far = x + 20
        parts = sympy.Add.make_args((sympy.log(y) - series).diff(y, order))
        powers = (part.as_coeff_exponent(y) for part in parts if not part.has(sympy.log))
        asymptotic = add(*(far ** int(n) * c for c, n in powers), 0 if order else call("log", far))
        shifted = asymptotic + node("sum", (x + k) ** (-order - 1), 0, 19, k) * weight
        return select(node("lt", 0, x), shifted, S.NaN)

    name = ("digamma", "trigamma")[order] if order < 2 else f"polygamma{order}"
    return Helper(name, "For x > 0: the asymptotic series at x + 20, stepped back to x.", build)


@helper
def lower_gamma(a: Node, x: Node) -> Node:
    """The integral of t^(a - 1) exp(-t) from 0 to x."""
    series = _series(_exp(times_log(a + k, x), -x, -log_rising(a, k + 1)), falls=True)
    return select(node("le", x, a + 1), series, call("gamma", a) - gamma_tail(a, x))


@helper
def gamma_tail(a: Node, x: Node) -> Node:
    """The integral of t^(a - 1) exp(-t) from an x above a + 1 to infinity, by quadrature."""
    u = k / 16
    t = _exp(u, -call("exp", -u))
    term = _exp((a - 1) * call("log", x + t), -x, -t) * t * (1 + call("exp", -u))
    return node("sum", term, -64, 112, k) / 16


@helper
def upper_gamma(a: Node, x: Node) -> Node:
    """The integral of t^(a - 1) exp(-t) from x to infinity."""
    return select(node("le", x, a + 1), call("gamma", a) - lower_gamma(a, x), gamma_tail(a, x))


@helper
def beta_tail(a: Node, b: Node, x: Node) -> Node:
    """The integral of t^(a - 1) (1 - t)^(b - 1) from 0 to an x below the mean."""
    logs = times_log(a + k, x), times_log1p(b, -x), log_rising(a + b, k), -log_rising(a, k + 1)
    return _series(_exp(*logs), falls=True)


@helper
def incomplete_beta(a: Node, b: Node, x: Node) -> Node:
    """The integral of t^(a - 1) (1 - t)^(b - 1) from 0 to x."""
    whole = _exp(log_gamma(b), -log_rising(a, b))
    is_low = node("lt", x * (a + b + 2), a + 1)
    return select(is_low, beta_tail(a, b, x), whole - beta_tail(b, a, 1 - x))


@helper
def bessel_i(v: Node, x: Node) -> Node:
    """The modified Bessel function of the first kind, for x >= 0."""
    return _series(_exp(times_log(v + 2 * k, x / 2), -log_gamma(k + 1), -log_gamma(v + k + 1)))


@helper
def kummer(a: Node, b: Node, z: Node) -> Node:
    """The confluent hypergeometric function 1F1, for 0 < a < b, as a series of positive terms."""
    top = select(node("lt", z, 0), b - a, a)
    logs = log_rising(top, k), -log_rising(b, k), times_log(k, call("abs", z)), -log_gamma(k + 1)
    # The terms rise until k^2 + (b - |z|) k = top |z|, and those far before that are negligible.
    half = (call("abs", z) - b) / 2
    peak = half + call("sqrt", half**2 + top * call("abs", z))
    first = node("max", 0, call("floor", peak - 10 * call("sqrt", peak + b)))
    return _series(_exp(*logs, node("min", z, 0)), first=first)


@helper
def gauss(a: Node, b: Node, c: Node, z: Node) -> Node:
    """The hypergeometric function 2F1, for positive parameters and 0 <= z < 1."""
    logs = log_rising(a, k), log_rising(b, k), -log_rising(c, k), -log_gamma(k + 1)
    return _series(_exp(*logs, times_log(k, z)))


@helper
def erf_step(y: Node, p: Node) -> Node:
    """One step of Halley's method for erf(y) = p."""
    change = (call("erf", y) - p) * call("exp", y**2) * (sympy.sqrt(S.Pi) / 2)
    return y - change / (1 + y * change)


@helper
def erfc_step(y: Node, q: Node) -> Node:
    """One step of Newton's method for log erfc(y) = log q."""
    tail = call("erfc", y)
    slope = _exp(y**2, call("log", tail)) * (sympy.sqrt(S.Pi) / 2)
    return y + call("log", tail / q) * slope


@helper
def erf_centre(p: Node) -> Node:
    """The y for which erf(y) = p, for |p| <= 1/2."""
    return erf_step(erf_step(erf_step(p * (sympy.sqrt(S.Pi) / 2), p), p), p)


@helper
def erfc_tail(q: Node) -> Node:
    """The y for which erfc(y) = q, for q <= 1/2."""
    square = -call("log", q)
    y = call("sqrt", square - call("log", 1 + square * S.Pi) / 2)
    return erfc_step(erfc_step(erfc_step(erfc_step(erfc_step(y, q), q), q), q), q)


@helper
def inverse_erfc(q: Node) -> Node:
    """The y for which erfc(y) = q."""
    upper = select(node("lt", q, 3 * HALF), erf_centre(1 - q), -erfc_tail(2 - q))
    return select(node("lt", q, HALF), erfc_tail(q), upper)


@helper
def inverse_erf(p: Node) -> Node:
    """The y for which erf(y) = p."""
    tail = select(node("lt", p, 0), -erfc_tail(1 + p), erfc_tail(1 - p))
    return select(node("lt", call("abs", p), HALF), erf_centre(p), tail)


_OPENED = (
    log_gamma_density,
    half_deviance,
    stirling_error,
    exp_remainder,
    log_remainder,
    log_erfc,
    scaled_erfc,
)


def opened(root: Node) -> Node:
    """A graph with the `_OPENED` helpers written out, so that their sums can be examined."""

    def body(x: Node) -> Node | None:
        if x.op != "helper" or x.value not in _OPENED:
            return None
        return opened(x.value.build(*x.args))

    return rewrite([root], body)[0]


def helpers_of(roots: Iterable[Node]) -> list[Helper]:
    """The helpers that some graphs call, each after those that it calls."""
    found: dict[Helper, None] = {}
    for x in walk(roots):
        if x.op == "helper" and x.value not in found:
            found |= dict.fromkeys([*helpers_of([x.value.graph]), x.value])
    return list(found)


def with_helpers(roots: Sequence[Node]) -> list[Node]:
    """Every node that some graphs run."""
    return walk([*roots, *(helper.graph for helper in helpers_of(roots))])


NAMES = frozenset(
    [
        *(x.name for x in [*globals().values()] if isinstance(x, Helper)),
        *("digamma", "trigamma", *(f"polygamma{order}" for order in range(17))),
    ]
)
