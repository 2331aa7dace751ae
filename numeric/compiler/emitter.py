"""From a graph to instructions, in either arithmetic."""

import ctypes
import math
from collections import ChainMap, Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from functools import reduce
from operator import and_, or_
from typing import Any

from numeric.compiler import loops
from numeric.compiler.arithmetic import LARGEST_COUNT, Arithmetic, Number, Truth, fraction
from numeric.compiler.calling.interrupts import Listener
from numeric.compiler.double_double.doubled import nearest, to_integer
from numeric.compiler.float64.ball import Ball
from numeric.compiler.ir import Value, bits_of
from numeric.graph import (
    CONDITIONS,
    LOOPS,
    ZERO,
    Node,
    base_and_power,
    element_parts,
    is_nonfinite,
    node,
    powi,
    walk,
)

_CHEAP = CONDITIONS | {"const", "input", "index", "add", "mul", "powi", "abs", "select"}
_WIDE = 8
_FAR = LARGEST_COUNT / 2
_NOTHING = ctypes.c_double()
_NOT_YET_ENTERED = 10**6


class Emitter:
    """Emits each node once, as far out of the loops as its operands allow.

    The level of an input or index is the depth of the loop in which it changes.
    """

    def __init__(
        self, arithmetic: Arithmetic, roots: Sequence[Node], levels: dict[Node, int]
    ) -> None:
        self.listener = Listener(arithmetic.code, 256 if arithmetic.precision <= 53 else 8)
        self.arithmetic, self.code, self.levels = arithmetic, arithmetic.code, dict(levels)
        self._inputs = {x for x, level in levels.items() if level <= 1}
        self._arrays = {x for x in self._inputs if levels[x]}
        self.active = self.code.constant(1, "i1", arithmetic.width)  # the lanes that matter
        self.repeats = self.code.constant(1, "double", arithmetic.width)  # of the loops we are in
        self.values: ChainMap[Node, Any] = ChainMap()
        self.doubles: dict[Node, Value] = {}  # the inputs as they were given
        nodes = walk(roots)
        self._tight = _decisive(nodes)
        # Edge values lie scattered, so a branch on them would often be mispredicted.
        self._has_edges = arithmetic.precision <= 53 and any(x.op == "surely" for x in nodes)
        self._divisions = Counter(
            base for x in nodes for base, n in map(base_and_power, x.args) if n < 0
        )

    def give(self, x: Node, double: Value) -> None:
        """Set an input."""
        self.doubles[x], self.values[x] = double, self.arithmetic.datum(double)

    def __call__(self, x: Node) -> Any:
        """The number, or the truth, of a node."""
        stack = [x]  # formulas may be deeper than Python's own stack
        while stack:
            y = stack[-1]
            if y in self.values:
                stack.pop()
            elif missing := [need for need in self._needs(y) if need not in self.values]:
                stack += reversed(missing)
            else:
                self.values[y] = self._emit(y)
        return self.values[x]

    def _needs(self, x: Node) -> Sequence[Node]:
        """The operands that are emitted before a node, whatever happens."""
        # Those of a wide node are emitted one at a time, as they are used, to spare registers.
        if x.op == "select" or x.op in LOOPS or len(x.args) > _WIDE:
            return ()
        return [base_and_power(y)[0] if x.op == "mul" else y for y in self._operands(x)]

    def result(self, x: Node, absolute: float) -> tuple[Value, Value]:
        """A formula as a double, and the lanes in which that is good enough."""
        if is_nonfinite(x):
            return self.code.constant(x.value, "double", self.active.width), self.active.lift(1)
        if x.op == "beside":
            value, is_good = self.result(x.args[0], absolute)
            checks = [self.arithmetic.known(self(y)) for y in x.args[1:]]
            return value, reduce(and_, checks, is_good)
        if x.op in ("estimate", "radius"):
            *parts, is_known = self.arithmetic.estimate(self(x.args[0]))
            return parts[x.op == "radius"], is_known
        if x.op == "select" and (case := self._only_case(x)):
            return self.result(case, absolute)
        if x.op != "select" or (x in self.values and not x.value):
            value, is_good = self.arithmetic.result(self(x), absolute)
            # A product that comes out as 0 may have underflowed, unless a factor is exactly 0.
            for is_zero in self._zeros(x) if isinstance(self(x), Ball) else ():
                is_good |= is_zero & self.arithmetic.known(self(x))
            return value, is_good

        def branch(mask: Value, y: Node) -> Sequence[Value]:
            return self._branch(mask, y, self.code.if_needed, lambda: self.result(y, absolute))

        truth, (a, a_good), (b, b_good) = self._branches(x, branch)
        return a.where(truth.holds, b), a_good.where(truth.holds, b_good) & truth.sure

    def _zeros(self, x: Node) -> Iterator[Value]:
        """Where each factor that is often 0, an array or a case, is exactly that."""
        for base, n in map(base_and_power, x.args if x.op == "mul" else ()):
            if n > 0 and base.op == "input" and self.level(base):
                low, high = _range(self(base))
                if low <= 0 <= high:
                    yield self.arithmetic.rough(self(base)).eq(0)
            elif n > 0 and base.op == "select" and ZERO in base.args:
                holds = self(base.args[0]).holds
                yield holds if base.args[1] is ZERO else ~holds

    @contextmanager
    def scope(self, active: Value, known: dict[Node, Number] | None = None) -> Iterator[None]:
        """A branch or loop body: what is emitted in it cannot be used after it."""
        outside, self.active, self.values = self.active, active, self.values.new_child(known)
        yield
        self.active, self.values = outside, self.values.parents

    def level(self, x: Node) -> int:
        """The depth of the innermost loop in which a node changes."""
        if x.free <= self._inputs:
            return int(not x.free.isdisjoint(self._arrays))
        return max(self.levels.get(name, _NOT_YET_ENTERED) for name in x.free)

    def hoist(self, roots: Sequence[Node], level: int) -> None:
        """Emit now whatever does not change at this level."""
        stack, seen = list(reversed(roots)), set()
        while stack:
            x = stack.pop()
            if x not in seen and x not in self.values and x.op != "const":
                seen.add(x)
                if self.level(x) < level and not _is_result_only(x):
                    self(x)
                else:
                    stack += self._operands(x)

    def _operands(self, x: Node) -> Sequence[Node]:
        """The operands, with those of a sum or product that change more slowly taken as one."""
        if x.op not in ("add", "mul"):
            return x.args
        level = self.level(x)
        slower = [arg for arg in x.args if self.level(arg) < level]
        if len(slower) < 2:
            return x.args
        group = node(x.op, *slower)
        if x in self._tight:
            self._tight.add(group)
        return [group, *(arg for arg in x.args if self.level(arg) == level)]

    def _emit(self, x: Node) -> Any:
        ar = self.arithmetic
        match x.op:
            case "const":
                value = fraction(x.value)
                return (
                    ar.provided(ar.constant(Fraction(1)), self.active.lift(0))
                    if value is None
                    else ar.constant(value)
                )
            case "add":
                return self._sum(self._operands(x), x in self._tight)
            case "mul":
                return self._product(x)
            case "powi":
                return self._power(x.args[0], x.value)
            case "select" if case := self._only_case(x):
                return self(case)
            case "select":
                truth, a, b = self._branches(
                    x, lambda mask, y: self._branch(mask, y, ar.if_needed, lambda: self(y))
                )
                return ar.provided(ar.select(truth.holds, a, b), truth.sure)
            case "lt" if x.value:
                a, b = map(self, x.args)
                (a_low, a_high), (b_low, b_high) = _range(a), _range(b)
                holds = ar.rough(a) < ar.rough(b)
                if a_high < b_low or b_high <= a_low:
                    holds = holds.lift(a_high < b_low)
                return Truth(holds, self.active.lift(1))
            case "lt" | "le" | "eq":
                return ar.compare(x.op, *map(self, x.args))
            case "and" | "or":
                return reduce(and_ if x.op == "and" else or_, map(self, x.args))
            case "surely":
                truth = self(x.args[0])
                return Truth(truth.holds & truth.sure, self.active.lift(1))
            case "is_known":
                return Truth(ar.known(self(x.args[0])), self.active.lift(1))
            case "bits":
                return Truth(_has_bits(self.doubles[x.args[0]], x.value), self.active.lift(1))
            case "nearest":
                return ar.count(nearest(ar.rough(self(x.args[0])).at_least(-_FAR).at_most(_FAR)))
            case "not":
                return ~self(x.args[0])
            case "provided":
                truth = self(x.args[1])
                return ar.provided(self(x.args[0]), truth.holds & truth.sure)
            case "beside":
                y, *others = map(self, x.args)
                return ar.provided(y, reduce(and_, map(ar.known, others)))
            case "element":
                return self._element(x)
            case "guess":
                return ar.exact(ar.rough(self(x.args[0])))
            case "within":
                y, error = map(self, x.args)
                return ar.provided(ar.widened(y, ar.upper(error)), ar.known(error))
            case "quotient":
                return self._quotient(*map(self, x.args))
            case "sum" | "product" | "series" | "recurrence":
                outside = dict(self.levels), self.repeats
                result = getattr(loops, f"emit_{x.op}")(self, x)
                self.levels, self.repeats = outside
                return result
        return getattr(ar, x.op)(*map(self, x.args))

    def _sum(self, terms: Sequence[Node], tight: bool) -> Number:
        """A tree of short sums, whose rounding error grows with its depth only."""
        size = -(-len(terms) // 4)
        groups = [terms[i : i + size] for i in range(0, len(terms), size)]
        parts = [self._sum(group, tight) if group[1:] else self(group[0]) for group in groups]
        return self.arithmetic.add(*parts, tight=tight)

    def _product(self, x: Node) -> Number:
        """One division serves every divisor whose reciprocal is not needed elsewhere."""
        ar, tight, top, bottom = self.arithmetic, x in self._tight, None, None
        # The constant goes last, so that products that differ only by it are shared.
        for factor in sorted(self._operands(x), key=lambda y: y.op == "const"):
            base, n = base_and_power(factor)
            if n < 0 and self._divisions[base] == 1 and factor not in self.values:
                y = self(powi(base, -n))
                bottom = ar.mul(bottom, y) if bottom else y
            else:
                top = ar.mul(top, self(factor), tight) if top else self(factor)
        return ar.div(top or ar.constant(Fraction(1)), bottom) if bottom else top

    def _power(self, base: Node, n: int) -> Number:
        if n == -1:
            return self.arithmetic.div(self.arithmetic.constant(Fraction(1)), self(base))
        if 4 < n <= 16 and base.op in ("input", "add"):
            # One guard on the base spares several on its powers.
            self.values[base] = self.arithmetic.limited(self(base), 2.0 ** (200 // n))
        first = n // 2 if n % 2 == 0 else int(math.copysign(1, n))
        halves = (self(base if k == 1 else node("powi", base, value=k)) for k in (first, n - first))
        return self.arithmetic.mul(*halves)

    def _only_case(self, x: Node) -> Node | None:
        """The side of a choice that is taken in every lane, if that is known while compiling."""
        truth = self(x.args[0])
        if truth.holds.truth is None or not truth.sure.truth:
            return None
        return x.args[1 if truth.holds.truth else 2]

    def _branches(self, x: Node, branch: Callable[[Value, Node], Any]) -> tuple[Truth, Any, Any]:
        condition, a, b = x.args
        truth = self(condition)
        first = set(self._pending(a))
        for shared in self._pending(b):
            if shared in first and self.level(shared) <= self.level(x):
                self(shared)
        return truth, branch(truth.holds, a), branch(~truth.holds, b)

    def _branch(
        self, mask: Value, x: Node, if_needed: Callable[..., Any], emit: Callable[[], Any]
    ) -> Any:
        """A costly branch is skipped when no lane takes it."""
        pending = {y.op for y in self._pending(x)}
        if pending <= _CHEAP or (self._has_edges and not pending & LOOPS):
            return emit()
        active = self.active & mask
        with self.scope(active):
            return if_needed(active, emit)

    def _pending(self, x: Node) -> list[Node]:
        """The nodes that emitting this one will emit, outside the bodies of its loops."""
        found: dict[Node, None] = {}
        stack = [x]
        while stack:
            y = stack.pop()
            if y not in found and y not in self.values and y.op != "const":
                found[y] = None
                stack += y.args[1:3] if y.op in LOOPS else y.args
        return list(found)

    def whole(self, x: Number) -> tuple[Value, Value]:
        """A number as a whole double, and the lanes in which it is exactly that."""
        ar = self.arithmetic
        n = nearest(ar.rough(x))
        truth = ar.compare("eq", x, ar.count(n))
        return n, truth.holds & truth.sure & (abs(n) <= LARGEST_COUNT)

    def _element(self, x: Node) -> Number:
        """One of an array of doubles, whose address and shape are themselves given as doubles."""
        ar, (address, lengths, indices) = self.arithmetic, element_parts(x)
        exists, flat = self.active.lift(1), self.repeats.lift(0)
        for length, index in zip(lengths, indices):
            (j, is_whole), n = self.whole(self(index)), ar.rough(self(length))
            exists &= is_whole & (j >= 0) & (j < n)
            flat = flat.fma(n, j)
        # A lane with no such element reads a double that is always there.
        place = to_integer(ar.rough(self(address))) + to_integer(flat) * 8
        place = place.where(exists, ctypes.addressof(_NOTHING))
        return ar.provided(ar.datum(place.cast("inttoptr", "ptr").gather().as_double()), exists)

    def _quotient(self, x: Number, m: Number) -> Number:
        """Guess the floor of x/m, and check that the remainder lies between 0 and m."""
        ar = self.arithmetic
        ratio = ar.rough(x) / ar.rough(m)
        q = nearest(ratio)
        q = (q - 1).where(q > ratio, q)
        low, high = (ar.mul(m, ar.count(n), tight=True) for n in (q, q + 1))
        rising = ar.compare("le", low, x) & ar.compare("lt", x, high)
        truth = rising | (ar.compare("le", x, low) & ar.compare("lt", high, x))
        return ar.provided(ar.count(q), truth.holds & truth.sure & (abs(q) < LARGEST_COUNT))


def _range(x: Number) -> tuple[float, float]:
    """Where the centre of a number lies, as far as is known while compiling."""
    is_ranged = isinstance(x, Ball) and x.scale is None and not x.guards
    return (x.low, x.high) if is_ranged else (-math.inf, math.inf)


def _is_result_only(x: Node) -> bool:
    """Whether a node has no number of its own, and only `Emitter.result` can take it."""
    return x.op in ("beside", "estimate", "radius") or (x.op, x.value) == ("select", "edge")


def _has_bits(x: Value, name: str) -> Value:
    """Whether a double is oo, -oo, nan, 0 or -0."""
    return x.ne(x) if name == "nan" else x.bits().eq(bits_of(float(name.replace("oo", "inf"))))


def _decisive(nodes: list[Node]) -> set[Node]:
    """The sums and products under comparisons, limits and gammas, where being exact counts."""
    found: set[Node] = set()
    for x in reversed(nodes):
        if x.op in LOOPS:
            found.update(x.args[1:3])
        elif (
            x.op in ("le", "eq", "quotient", "gamma", "element")
            or (x.op == "lt" and not x.value)
            or (x in found and x.op in ("add", "mul"))
        ):
            found.update(x.args)
    return found
