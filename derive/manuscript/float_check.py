"""A quick look at a step in floating point, at many points at once.

It steers the search among readings, definitions and repairs, where thousands of candidates must be
told apart. It can hold back an alarm, but no verdict rests on it.
"""

import math
import operator
import zlib
from collections.abc import Callable, Collection, Iterable
from enum import Enum
from functools import cache, reduce
from statistics import NormalDist

import numpy as np

from derive.notation import tree
from derive.notation.tex.shapes import free_names
from derive.notation.tree import Node

Array = np.ndarray
Bindings = dict[str, Array]  # bound variables; each has its own axis before that of the points

POINTS = 56
SMALL, POSITIVE, WHOLE, SIGNED = slice(0, 12), slice(0, 30), slice(30, 38), slice(38, 56)
MAX_TERMS = 160
MAX_ARRAY = 400_000  # numbers in one array

_NODES = np.linspace(-3.6, 3.6, 145)  # of the double-exponential rule


class Look(Enum):
    """What a step looks like where both sides are real and finite."""

    TRUE = "true wherever the symbols are positive, small or whole"
    MIXED = "true in places"
    FALSE = "false almost everywhere"
    UNSEEN = "too few points have a value"


class _Unseen(Exception):
    pass


def _each(function: Callable[[float], float]) -> Callable[[Array], Array]:
    def guarded(x: float) -> float:
        try:
            return function(x)
        except (ValueError, OverflowError):
            return math.nan

    return np.vectorize(guarded, otypes=[float])


_gamma = _each(math.gamma)


def _binomial(n: Array, k: Array) -> Array:
    vanishes = (k % 1 == 0) & ((k < 0) | ((n % 1 == 0) & (n >= 0) & (k > n)))
    return np.where(vanishes, 0.0, _gamma(n + 1) / _gamma(k + 1) / _gamma(n - k + 1))


_FUNCTIONS: dict[str, Callable[..., Array]] = {
    **{
        name: getattr(np, name) for name in "sqrt exp sin cos tan sinh cosh tanh floor sign".split()
    },
    **{f"a{name}": getattr(np, f"arc{name}") for name in "sin cos tan sinh cosh tanh".split()},
    "log": lambda x, base=math.e: np.log(x) / np.log(base),
    "root": lambda x, n: x ** (1 / n),
    "Abs": np.abs,
    "ceiling": np.ceil,
    "Mod": np.mod,
    "Max": lambda *x: reduce(np.maximum, x),
    "Min": lambda *x: reduce(np.minimum, x),
    "erf": _each(math.erf),
    "erfc": _each(math.erfc),
    "Phi": _each(lambda z: math.erfc(-z / math.sqrt(2)) / 2),
    "Phi_inv": _each(NormalDist().inv_cdf),
    "gamma": _gamma,
    "factorial": lambda n: _gamma(n + 1),
    "beta": lambda a, b: _gamma(a) * _gamma(b) / _gamma(a + b),
    "binomial": _binomial,
}
_CONSTANTS = {"pi": math.pi, "E": math.e, "oo": math.inf, "EulerGamma": np.euler_gamma, "True": 1.0}
_ARITHMETIC = {tree.Add: np.add, tree.Mul: np.multiply, tree.Div: np.divide, tree.Pow: np.power}
_ORDER = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_ORDER |= {"=": operator.eq, "!=": operator.ne}


@cache
def _noise(label: str) -> Array:
    return np.random.default_rng(zlib.crc32(label.encode(errors="replace"))).random((3, POINTS))


@cache
def _sample(name: str, whole: bool) -> Array:
    size, kind, sign = _noise(name)
    count = np.floor(3 + 6 * size)
    values = np.where(kind < 0.45, 0.08 + 0.84 * size, 1.1 + 3 * size)
    values[SMALL] = 0.08 + 0.84 * size[SMALL]
    values[WHOLE] = count[WHOLE]
    values[SIGNED] *= np.where(sign[SIGNED] < 0.5, -1, 1)
    return count if whole else values


class Screen:
    """Evaluates trees at fixed points. Unknown functions and data take arbitrary smooth values."""

    def __init__(
        self,
        integers: Collection[str],
        conditions: Iterable[Node] = (),
        negated: Collection[str] = (),
    ) -> None:
        self.integers, self.negated = integers, negated
        self.known: dict[Node, Array] = {}
        self.allowed = np.ones(POINTS, bool)
        for condition in conditions:
            self.allowed &= self.values(condition) != 0

    def values(self, node: Node) -> Array:
        """The value at each point, or nan."""
        try:
            with np.errstate(all="ignore"):
                return np.broadcast_to(self._value(node, {}), POINTS)
        except (_Unseen, TypeError):
            return np.full(POINTS, np.nan)

    def compare(self, left: Node, sign: str, right: Node) -> tuple[Array, Array]:
        """The points that tell something, and those among them where the relation holds."""
        a, b = self.values(left), self.values(right)
        seen = self.allowed & np.isfinite(a) & np.isfinite(b)
        with np.errstate(all="ignore"):
            size = np.maximum(abs(a), abs(b))
            equal = abs(a - b) <= 2e-6 * size
            is_noise = (size == 0) | ((size > 1e-24) & (size < 1e-8))
            equal |= is_noise[seen].all()  # both sides are zero, but for rounding
            holds = np.where(equal, sign in ("=", "<=", ">="), _ORDER[sign](a, b))
        return seen, seen & holds

    def look(self, left: Node, sign: str, right: Node) -> Look:
        """Where the relation seems to hold. A false one holds by chance at a few whole numbers."""
        seen, holds = self.compare(left, sign, right)
        if seen.sum() < 3:
            return Look.UNSEEN
        for part in (POSITIVE, SMALL, WHOLE):
            if holds[part].sum() >= max(3, 0.9 * seen[part].sum()):
                return Look.TRUE
        for_negatives = holds[SIGNED].sum() > 1 and not holds[POSITIVE].any()
        return Look.MIXED if for_negatives or holds.sum() > 0.22 * seen.sum() else Look.FALSE

    def has_gaps(self, node: Node) -> bool:
        """Is it a real number at some of the allowed points, but not at all?"""
        gaps = np.isnan(self.values(node)[self.allowed])
        return bool(gaps.any() and not gaps.all())

    def is_convincing(self, left: Node, right: Node) -> bool:
        """Do the sides agree at so many points that one of thousands of guesses would not?"""
        seen, holds = self.compare(left, "=", right)
        part = POSITIVE if seen[POSITIVE].sum() > 3 else WHOLE
        return holds[part].sum() >= max(4, 0.9 * seen[part].sum())

    def _value(self, node: Node, scope: Bindings) -> Array:
        if scope:
            return self._compute(node, scope)
        if (values := self.known.get(node)) is None:
            values = self.known[node] = self._compute(node, scope)
        return values

    def _compute(self, node: Node, scope: Bindings) -> Array:
        match node:
            case tree.Name(text) if text in scope:
                return scope[text]
            case tree.Name(text):
                return self._signed(text, _sample(text, text in self.integers))
            case tree.Number(digits):
                return np.asarray(float(digits))
            case tree.Constant(text) if text in _CONSTANTS:
                return np.asarray(_CONSTANTS[text])
            case tree.Group(inner) | tree.Label(inner):
                return self._value(inner, scope)
            case tree.Index(head, arguments) | tree.Apply(head, arguments):
                return self._arbitrary(head.text, [self._value(x, scope) for x in arguments])
            case tree.Call(name, arguments) if hasattr(self, name):
                return getattr(self, name)(scope, *arguments)
        return _combined(node, [self._value(child, scope) for child in tree.children(node)])

    def _signed(self, name: str, values: Array) -> Array:
        return -values if name in self.negated else values

    def _arbitrary(self, name: str, arguments: list[Array]) -> Array:
        phase = 9 * _noise(name)[0]
        for place, argument in enumerate(arguments):
            phase = phase + (1 + _noise(f"{name} {place}")[0]) * argument
        values = 0.5 + 0.4 * np.sin(phase)
        if name in self.integers:
            return np.floor(2 + 3 * values)
        return self._signed(name, values * np.where(_noise(name)[1] < 0.7, 1, 4))

    def _axis(self, scope: Bindings, nodes: Array) -> Array:
        """The nodes along an axis that no bound variable uses yet."""
        shape = np.broadcast_shapes((POINTS,), *(values.shape for values in scope.values()))
        if len(nodes) * math.prod(shape) > MAX_ARRAY:
            raise _Unseen
        return nodes.reshape(-1, *[1] * len(shape))

    def _terms(
        self, scope: Bindings, body: Node, span: tree.Items, unit: float
    ) -> tuple[Array, Array]:
        """The terms of a sum or product, and where there are too many to take them all."""
        index, low, high = span.items
        start, end = self._value(low, scope), self._value(high, scope)
        longest = np.nan_to_num(end - start + 1).max()
        k = start + self._axis(scope, np.arange(min(max(longest, 1), MAX_TERMS)))
        values = np.where(k <= end, self._value(body, scope | {_text(index): k}), unit)
        unfinished = end - start >= MAX_TERMS
        # Late terms of a series overflow on the way to being negligible.
        if unfinished.any():
            lost = np.isnan(values[1:]) & np.logical_or.accumulate(abs(values[:-1] - unit) < 1e-40)
            values[1:][lost] = unit
        unsettled = unfinished & ~(abs(values[-1] - unit) < 1e-11)
        # A false step often holds for a sum of one term, so such points tell nothing.
        fewest = 2 if not scope and longest > 2 else 0
        return values, unsettled | ~(end - start + 1 >= fewest)

    # A call with a variable of its own is evaluated by the method of its name.

    def Sum(self, scope: Bindings, body: Node, span: tree.Items) -> Array:
        values, unsettled = self._terms(scope, body, span, 0.0)
        return np.where(unsettled, np.nan, values.sum(axis=0))

    def Product(self, scope: Bindings, body: Node, span: tree.Items) -> Array:
        values, unsettled = self._terms(scope, body, span, 1.0)
        return np.where(unsettled, np.nan, values.prod(axis=0))

    def Integral(self, scope: Bindings, body: Node, span: tree.Items) -> Array:
        variable, *limits = span.items
        a, b = (self._value(limit, scope) for limit in limits)
        x, dx = _quadrature(self._axis(scope, _NODES), a, b)
        values = self._value(body, scope | {_text(variable): x}) * dx
        tail = values[len(values) // 2 :]  # it may overflow on the way to being negligible
        tail[np.isnan(tail) & np.logical_or.accumulate(abs(tail) < 1e-30)] = 0
        fine, coarse = values.sum(axis=0), 2 * values[::2].sum(axis=0)
        error = abs(fine - coarse) * 1e-3 + abs(values[0]) + abs(values[-1])
        return np.where(error < 2e-8 * abs(values).sum(axis=0), fine, np.nan)

    def Subs(self, scope: Bindings, body: Node, variable: Node, point: Node) -> Array:
        return self._value(body, scope | {_text(variable): self._value(point, scope)})

    def Limit(self, scope: Bindings, body: Node, x: Node, point: Node, *side: Node) -> Array:
        """By extrapolation from three points, which must agree."""
        target = self._value(point, scope)
        for step in (1e-2, 1e-5) if np.isinf(target).all() else (1e-5,):
            way = -1 if tree.Text("-") in side else 1
            near = [
                np.where(np.isinf(target), np.sign(target) / h, target + way * h)
                for h in (step, step / 2, step / 4)
            ]
            a, b, c = (self._value(body, scope | {_text(x): at}) for at in near)
            best, other = 2 * c - b, 2 * b - a
            found = np.where(abs(best - other) < 1e-6 * abs(best) + 1e-9, best, np.nan)
            if np.isfinite(found).mean() > 0.3:
                break
        return found

    def Derivative(self, scope: Bindings, body: Node, counted: Node) -> Array:
        """By differences at seven points. The sixth difference shows a pole nearby."""
        variable, order = counted.items if isinstance(counted, tree.Items) else (counted, None)
        times = 1 if order is None else int(order.digits) if isinstance(order, tree.Number) else 9
        if times > 3:
            raise _Unseen
        offsets, step = np.arange(-3.0, 4), 5e-4 * 3 ** (times - 1)
        weights = np.linalg.inv(np.vander(offsets, increasing=True)) * math.factorial(times)
        x = self._value(variable, scope) + step * self._axis(scope, offsets)
        values = self._value(body, scope | {_text(variable): x})
        slope, ripple = ((values * self._axis(scope, weights[k])).sum(axis=0) for k in (times, 6))
        return np.where(abs(ripple) <= 1e-11 * abs(values).max(axis=0), slope / step**times, np.nan)


def _quadrature(t: Array, a: Array, b: Array) -> tuple[Array, Array]:
    """The nodes and weights of the double-exponential rule from a to b."""
    u, du = 1.5 * np.sinh(t), 1.5 * np.cosh(t) * (_NODES[1] - _NODES[0])
    if np.isinf(a).all() and np.isinf(b).all():
        return np.sinh(u / 6), np.sign(b) * np.cosh(u / 6) * du / 6
    if np.isinf(a).all() or np.isinf(b).all():
        end, way = (a, np.sign(b)) if np.isinf(b).all() else (b, np.sign(a))
        return end + way * np.exp(u), np.sign(b - a) * np.exp(u) * du
    return a + (b - a) / (1 + np.exp(-u)), (b - a) * du / (2 + 2 * np.cosh(u))


def _combined(node: Node, parts: list[Array]) -> Array:
    match node:
        case tree.Neg():
            return -parts[0]
        case tree.Add() | tree.Mul() | tree.Div() | tree.Pow():
            return reduce(_ARITHMETIC[type(node)], parts)
        case tree.Call(name) if name in _FUNCTIONS:
            return _FUNCTIONS[name](*parts)
        case tree.Relation(_, (sign,)):
            return _ORDER[sign](*parts)
    raise _Unseen


def _text(node: Node) -> str:
    if not isinstance(node, tree.Name):
        raise _Unseen
    return node.text


def counting_names(*nodes: Node) -> set[str]:
    """The symbols and data in the limits of sums and products, which must be whole."""
    found: set[str] = set()
    for part in (part for node in nodes for part in tree.walk(node)):
        if isinstance(part, tree.Call) and part.function in ("Sum", "Product"):
            for limit in list(tree.children(part.arguments[1]))[1:]:
                found |= free_names(limit)
                found |= {x.base.text for x in tree.walk(limit) if isinstance(x, tree.Index)}
    return found
