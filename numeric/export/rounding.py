"""A first-order estimate of a graph's rounding error, as another graph, in units of 2^-53.

Small constant factors are ignored, and what the ranges show to be harmless is left out. So the
estimate for (exp(x) - 1)/x is about exp(x)/|x|, and that for x/(1 + x^2) is the value itself.
"""

from collections.abc import Iterable

import sympy
from sympy import S

from numeric.export.domain import Domain
from numeric.export.helpers import opened
from numeric.export.intervals import Intervals
from numeric.graph import (
    HALF,
    LOOPS,
    ONE,
    ZERO,
    Node,
    add,
    as_node,
    base_and_power,
    call,
    coefficient,
    factors,
    mul,
    node,
    select,
    terms,
    walk,
)

MAX_HARMLESS = 16  # a cancellation by this factor is not followed
ROUGH = as_node(100)  # the error of a special function
TINY = sympy.Rational(1, 10**307)  # the rounding of a subnormal number

_TAME = ("sqrt", "abs", "atan", "tanh", "asinh", "erf", "hypot", "atan2")
# The size of the derivative, from the argument and the value.
_SLOPES = {
    "sin": lambda a, y: ONE,
    "cos": lambda a, y: ONE,
    "tan": lambda a, y: 1 + y**2,
    "asin": lambda a, y: 1 / call("sqrt", 1 - a**2),
    "acos": lambda a, y: 1 / call("sqrt", 1 - a**2),
    "acosh": lambda a, y: 1 / call("sqrt", a**2 - 1),
    "atanh": lambda a, y: 1 / (1 - a**2),
    "log1p": lambda a, y: 1 / (1 + a),
    "expm1": lambda a, y: 1 + y,
}


def estimated_error(root: Node, domain: Domain, may_underflow: bool = False) -> Node:
    """The estimate of the absolute error. It is infinite or nan where nothing is known."""
    root, estimate = opened(root), _Estimate(domain, may_underflow)
    for x in reversed(walk([root])):
        if x.op in LOOPS:
            estimate.bounds.enter(x)
    for x in walk([root]):
        estimate.follow(x)
    return estimate.absolute[root]


def jumps_by_rounding(root: Node, domain: Domain) -> bool:
    """Whether a graph takes the floor of a rounded number, which samples seldom show to fail."""
    floors = (x for x in walk([root]) if x.op == "floor")
    return any(estimated_error(x, domain) is not ZERO for x in floors)


class _Estimate:
    """Products have a relative error and sums an absolute one. Each gives the other."""

    def __init__(self, domain: Domain, may_underflow: bool) -> None:
        self.domain, self.bounds, self.may_underflow = domain, Intervals(domain), may_underflow
        self.relative: dict[Node, Node] = {}
        self.absolute: dict[Node, Node] = {}
        self.whole: set[Node] = set()

    def follow(self, x: Node) -> None:
        """Find the errors of a node from those of its operands."""
        if x.op in ("lt", "le", "eq", "and", "or", "not"):
            return
        if self._is_exact(x):
            self.relative[x] = self.absolute[x] = ZERO
        elif (relative := self._relative(x)) is not None:
            self.relative[x] = relative
            self.absolute[x] = self._from_one_factor(x) or self._size(x) * relative
        else:
            self.absolute[x] = self._absolute(x)
            self.relative[x] = self.absolute[x] / self._size(x)

    def _size(self, x: Node) -> Node:
        weight, unit = coefficient(x)
        if x.op == "const":
            return as_node(abs(x.value))
        sign = self.bounds.sign(unit)
        return abs(weight) * (sign * unit if sign else call("abs", unit))

    def _is_exact(self, x: Node) -> bool:
        is_whole = x.op in ("add", "mul") or (x.op == "powi" and x.value > 0)
        if x.op in ("input", "element"):
            is_whole = self.domain.range_of((x.args or [x])[0].value).is_integer
        elif x.op in ("const", "index"):
            is_whole = x.op == "index" or x.value.is_Integer
        else:
            is_whole = is_whole and self.whole.issuperset(x.args)
        if is_whole and self.bounds.largest(x) < 2**53:
            self.whole.add(x)
        if x.op == "const":
            return not x.value.is_finite or (x.value.is_Rational and _is_double(x.value))
        weight, unit = coefficient(x)
        is_scaled = (
            unit is not x and weight.is_Rational and abs(weight.p) * weight.q in (1, 2, 4, 8)
        )
        if is_scaled or x.op in ("abs", "floor", "min", "max"):
            return all(self.relative.get(y) is ZERO for y in ([unit] if is_scaled else x.args))
        return x in self.whole or x.op in ("input", "element", "index")

    def _joined(self, errors: Iterable[Node]) -> Node:
        """The sum of some relative errors, with only the largest of their constant parts."""
        parts = [term for error in errors for term in terms(error)]
        constant = max([S.One, *(term.value for term in parts if term.op == "const")], key=float)
        return add(constant, *(term for term in parts if term.op != "const"))

    def _scaled(self, factor: Node, error: Node) -> Node:
        """|factor| times an error, as a constant if that is small."""
        if error.op == "const" and self.bounds.largest(factor) <= MAX_HARMLESS:
            return error
        return self._size(factor) * error

    def _spread(self, a: Node) -> Node:
        """The absolute error of an exponent, which is the relative error of the power."""
        is_plain = self.relative[a].op == "const"
        return self._scaled(a, self.relative[a]) if is_plain else self.absolute[a]

    def _relative(self, x: Node) -> Node | None:
        """The relative error, for the operations that pass it on."""
        if x.op == "const":
            return ONE
        operands = x.args[1:] if x.op == "select" else x.args[:1] if x.op in LOOPS else x.args
        a, errors = operands[0], [self.relative[y] for y in operands]
        is_plain = all(error.op == "const" for error in errors)
        match x.op:
            case "mul":
                return self._joined([*errors, *self._underflows(x)])
            case "powi":
                scaled = errors[0] * abs(x.value) if abs(x.value) > 4 else errors[0]
                return self._joined([scaled, *self._underflows(x)])
            case "exp" | "sinh" | "cosh":
                own = errors if x.op == "sinh" else []
                return self._joined([*own, self._spread(a)])
            case "pow":
                log = call("log", self._size(a))
                by_exponent = call("abs", log) * self.absolute[x.args[1]]
                return self._joined([self._scaled(x.args[1], errors[0]), by_exponent])
            case "erfc":
                slope = (1 + call("max", 0, 2 * a)) * self.absolute[a]
                is_flat = node("lt", a + self.absolute[a] / 10**14, -7)  # the value is 2
                return self._joined([ROUGH, TINY / x, select(is_flat, 0, slope)])
            case "gamma":
                poles = ZERO if self.bounds.sign(a) > 0 else 3 / call("abs", call("sin", S.Pi * a))
                return self._joined([ROUGH, *errors, (6 + poles) * self.absolute[a]])
            case "product":
                return 1 + node("sum", self._joined(errors), *x.args[1:])
            case "helper" if x.value.name == "sum_of_three" and all(e is ZERO for e in errors[1:]):
                return ONE if self.relative[a] is ZERO else None
            case "helper" if x.value.name in _BY_SERIES:  # exponentials of about x log x
                growth = add(*(self._size(y) for y in x.args))
                return (ROUGH + 20 * growth) * self._joined(errors)
            case "helper" if x.value.name.startswith(("polygamma", "trigamma", "reciprocal")):
                return ROUGH * self._joined(errors)
            case op if op in _TAME:
                return self._joined(errors)
        return self._joined(errors) if is_plain and self._is_harmless(x, operands) else None

    def _is_harmless(self, x: Node, operands: tuple[Node, ...]) -> bool:
        """Whether an operation keeps the few roundings of its operands few."""
        bounds, a = self.bounds, operands[0]
        if x.op == "add":
            is_exact = len(operands) == 2 and all(self.relative[y] is ZERO for y in operands)
            signs = {bounds.sign(y) for y in operands}
            most = sum(map(bounds.largest, operands))
            is_clear = most < MAX_HARMLESS * bounds.least(x)
            return is_exact or signs in ({1}, {-1}) or is_clear
        if x.op == "select":
            return self._doubt(x.args[0]) is ZERO
        if x.op in ("min", "max") or (x.op == "sum" and bounds.sign(a)):
            return True
        if x.op in (*_SLOPES, "log") and self.relative[a] is ZERO:
            return True
        low, high = bounds[a]
        return {
            "log": low >= 2 or high <= 0.5,
            "log1p": low >= -0.9,
            "expm1": high <= MAX_HARMLESS,
            "sin": bounds.largest(a) <= 3,
        }.get(x.op, False)

    def _absolute(self, x: Node) -> Node:
        a, size = x.args[0], self._size(x)
        match x.op:
            case "add" if len(x.args) == 2 and self.relative[a] is ZERO is self.relative[x.args[1]]:
                return size
            case "helper" if x.value.name == "sum_of_three":
                return add(*map(self._rounded, x.args))
            case "add" | "min" | "max":
                return add(*map(self._rounded, x.args))
            case "select" if a.value == "series":  # its first term dominates
                return select(a, size, self.absolute[x.args[2]])
            case "select":
                return self._doubt(a) + select(a, *(self.absolute[y] for y in x.args[1:]))
            case "sum":
                count = ROUGH if x.value else call("sqrt", call("abs", x.args[2] - x.args[1]))
                return node("sum", self._rounded(a), *x.args[1:], value=x.value) + count * size
            case "floor":
                gap = a - call("floor", a + HALF)
                return select(self._is_clear(gap, self.absolute[a]), 0, self.absolute[a] + 10**16)
            case "log":
                return size + self.relative[a]
            case "helper" if x.value.name in ("times_log", "times_log1p"):
                b = x.args[1]
                slope = self.relative[b] if x.value.name == "times_log" else self._slope("log1p", b)
                return size * self._joined([self.relative[a]]) + self._size(a) * slope
            case "lgamma" | "helper":  # logarithms of gamma functions, and others that pass 0
                sizes = [self._size(y) for y in x.args[-1:] if self.relative[y] is not ZERO]
                floor = 40 if x.op == "helper" and x.value.name == "log_rising" else 2
                floor = 0 if x.op == "lgamma" and a in self.whole else floor
                return add(size, floor, *sizes) * self._joined(self.relative[y] for y in x.args)
        return size + self._slope(x.op, a, x)

    def _slope(self, op: str, a: Node, value: Node = ZERO) -> Node:
        return _SLOPES[op](a, value) * self.absolute[a]

    def _rounded(self, term: Node) -> Node:
        """The error of a term, at least that of adding it."""
        return self._size(term) if self.relative[term] is ZERO else self.absolute[term]

    def _from_one_factor(self, x: Node) -> Node | None:
        """The absolute error of a product with one doubtful factor, which may then be 0."""
        doubtful = [f for f in factors(x) if self.relative[f].op != "const"]
        if x.op != "mul" or len(doubtful) != 1 or self._underflows(x):
            return None
        return (
            self._size(mul(*(f for f in x.args if f is not doubtful[0])))
            * self.absolute[doubtful[0]]
        )

    def _underflows(self, x: Node) -> list[Node]:
        """Terms that are large where a product, or a part of it, is subnormal or 0."""
        if not self.may_underflow:  # only a steep factor that the others may scale up again
            steep = (f for f in factors(x) if base_and_power(f)[0].op in ("exp", "pow", "erfc"))
            return [
                TINY / self._size(f)
                for f in steep
                if self.bounds.least(f) < 1e-300
                and self.bounds.largest(mul(*(y for y in factors(x) if y is not f))) > 1e17
            ]
        powers = [base_and_power(factor) for factor in factors(coefficient(x)[1])]
        above = mul(*(base**n for base, n in powers if n > 0))
        below = mul(*(base**-n for base, n in powers if n < 0))
        parts = dict.fromkeys([x, above, below, *(base for base, _ in powers)])
        risky = (y for y in parts if y.args and y.op not in ("add", "element"))
        return [TINY / self._size(y) for y in risky if self.bounds.least(y) < 1e-300]

    def _doubt(self, condition: Node) -> Node:
        """Infinity where rounding may have decided a condition."""
        if condition.op in ("and", "or", "not"):
            return add(*map(self._doubt, condition.args))
        left, right = condition.args
        error = self.absolute[left] + self.absolute[right]
        if condition.value or error is ZERO:
            return ZERO
        return select(self._is_clear(left - right, error), 0, S.Infinity)

    def _is_clear(self, gap: Node, error: Node) -> Node:
        return node("le", error, 10**14 * call("abs", gap))


_BY_SERIES = "lower_gamma upper_gamma incomplete_beta bessel_i kummer gauss".split()


def _is_double(x: sympy.Rational) -> bool:
    return x.q & (x.q - 1) == 0 and abs(x.p) < 2**53
