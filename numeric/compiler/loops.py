"""Sums, products, series and recurrences, with each lane running as long as it needs."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import reduce
from itertools import zip_longest
from typing import TYPE_CHECKING

from sympy import S

from numeric.compiler.arithmetic import LARGEST_COUNT, Number
from numeric.compiler.double_double.doubled import nearest, two_to
from numeric.compiler.ir import Value, Variable
from numeric.compiler.primitives import binade
from numeric.graph import ONE, Node, element_parts, is_integer, walk

if TYPE_CHECKING:
    from numeric.compiler.emitter import Emitter

# Longer loops are left to the reference evaluator, so that no element stalls an array.
MAX_TERMS = 2**24
MAX_NESTED_TERMS = 2**27
MAX_TERMS_OF_INFINITE = 2**13
# A series takes this many terms between checks.
STRIDE = 8


class _Range:
    """The limits of a loop node, and its index."""

    def __init__(self, emit: Emitter, x: Node) -> None:
        body, first, last, self.index, *rest = x.args
        self.emit = emit
        self.first, self.is_valid = emit.whole(emit(first))
        self.is_infinite = x.op == "series" and last.op == "const" and last.value is S.Infinity
        if self.is_infinite:
            self.last = self.first + MAX_TERMS_OF_INFINITE
        else:
            self.last, is_whole = emit.whole(emit(last))
            count = self.last - self.first
            self.is_valid &= is_whole & (count >= -1) & (count <= _most_terms(emit, body))
        self.least = int(first.value) if is_integer(first) else -LARGEST_COUNT
        self.runs = self.is_valid & emit.active
        emit.levels[self.index] = level = max([1, *emit.levels.values()]) + 1
        emit.hoist([body, *rest], level)
        self.position = Variable(self.first)
        emit.repeats *= (self.last - self.first).at_least(1)

    @contextmanager
    def at(self, j: Value, live: Value) -> Iterator[None]:
        """Emit with this value of the index."""
        index = self.emit.arithmetic.count(j, self.least)
        with self.emit.scope(live, {self.index: index}):
            yield

    @contextmanager
    def steps(self) -> Iterator[Value]:
        """Repeat for each value of the index, given the lanes that are still running."""
        with self.emit.code.loop() as go_on_if:
            j = self.position.get()
            live = self.runs & (j <= self.last)
            go_on_if(live.any())
            self.emit.listener.step()
            with self.at(j, live):
                yield live
            self.position.set(j + 1)


def _most_terms(emit: Emitter, body: Node) -> Value:
    """How long a loop may be, given those around it. One alone may be as long as its data."""
    most = (MAX_NESTED_TERMS / emit.repeats).at_most(MAX_TERMS)
    for length in (n for x in walk([body]) if x.op == "element" for n in element_parts(x)[1]):
        most = most.at_least(emit.arithmetic.rough(emit(length)) / emit.repeats)
    return most


def emit_product(emit: Emitter, x: Node) -> Number:
    """A product."""
    ar, limits = emit.arithmetic, _Range(emit, x)
    total, scale = ar.cell(ar.constant(Fraction(1))), Variable(limits.first.lift(0))
    with limits.steps() as live:
        product = ar.mul(total.get(), emit(x.args[0]))
        k = _excess(ar.rough(product)).where(live, 0)
        total.set(ar.mul(product, ar.exact(two_to(-k))), live)
        scale.set(scale.get() + k)
    return ar.provided(ar.ldexp(total.get(), scale.get()), limits.is_valid)


def _excess(x: Value) -> Value:
    """A power of two to take out of a running product, to keep it in range."""
    _, k = binade(abs(x))
    return k.at_least(-63).where((abs(k) > 60) & (abs(k) < 900), 0)


def emit_sum(emit: Emitter, x: Node) -> Number:
    """A sum of n terms, in runs of sqrt(n), which keeps its rounding error down."""
    ar, limits = emit.arithmetic, _Range(emit, x)
    zero = ar.constant(Fraction(0))
    length = nearest((limits.last - limits.first).at_least(32**2).intrinsic("sqrt"))
    total, run, left = ar.cell(zero), ar.cell(zero), Variable(length)
    with limits.steps() as live:
        run.set(ar.add(run.get(), emit(x.args[0])), live)
        is_over = live & (left.get() <= 1)
        with emit.code.when(is_over.any()):
            total.set(ar.add(total.get(), run.get()), is_over)
            run.set(zero, is_over)
        left.set(length.where(is_over, left.get() - 1))
    return ar.provided(ar.add(total.get(), run.get()), limits.is_valid)


def emit_series(emit: Emitter, x: Node) -> Number:
    """A hypergeometric sum, which stops once the rest cannot matter."""
    ar, code, limits = emit.arithmetic, emit.code, _Range(emit, x)
    weight, z, linear = x.args[0], x.args[4], x.args[5:]
    with limits.at(limits.first, limits.runs):
        total, term = ar.cell(emit(weight)), ar.cell(ar.constant(Fraction(1)))
    end = limits.last.lift(2.0**60) if limits.is_infinite else limits.last - 1
    far = _ends(limits, end, linear)
    is_valid = limits.is_valid & (limits.last >= limits.first)
    if limits.is_infinite:
        is_valid &= (_greatest_ratio(emit, z, far, far, x.value) < 1) & (weight is ONE)
    running, scale = Variable(limits.runs & is_valid), Variable(end.lift(0))
    with code.loop() as go_on_if:
        j = limits.position.get()
        live = running.get() & (j < limits.last)
        go_on_if(live.any())
        emit.listener.step()
        growth, addend = _stride(limits, x, j, live)
        total.set(ar.add(total.get(), ar.mul(term.get(), addend)), live)
        term.set(ar.mul(term.get(), growth), live)
        limits.position.set(j + STRIDE)
        size, negligible = ar.upper(term.get()), abs(ar.rough(total.get())) * 2.0**-ar.precision
        running.set(running.get() & ar.known(total.get()))
        if weight is ONE:
            with code.when((live & (size <= negligible)).any()):
                near = _ends(limits, j + STRIDE, linear)
                room = 1 - _greatest_ratio(emit, z, near, far, x.value)
                running.set(running.get() & ~(live & (room > 0) & (size <= negligible * room)))
        with code.when((is_large := live & (size > 2.0**61)).any()):
            k = _excess(size).where(is_large, 0)
            for cell in (term, total):
                cell.set(ar.mul(cell.get(), ar.exact(two_to(-k))), is_large)
            scale.set(scale.get() + k)
    if limits.is_infinite:
        is_valid &= ~running.get()
    result = ar.widened(total.get(), abs(ar.rough(total.get())) * 2.0 ** (1 - ar.precision))
    return ar.provided(ar.ldexp(result, scale.get()), is_valid)


def emit_recurrence(emit: Emitter, x: Node) -> Number:
    """y(k + 1) = a y(k) + b y(k - 1), from two first values.

    Ball arithmetic would inflate the error of a solution that oscillates, so only the centres go
    on. The error is the sum of each step's rounding times its influence on the result. The sum of
    the squares of those terms follows the recurrence as a covariance does, and by Cauchy-Schwarz
    it bounds the error.
    """
    ar, limits = emit.arithmetic, _Range(emit, x)
    (y0, error0), (y1, error1) = (ar.centred(emit(y)) for y in x.args[5:])
    before, now, zero = ar.cell(y0), ar.cell(y1), limits.first.lift(0)
    moments = [Variable(m) for m in (error0 * error0, zero, error1 * error1)]
    scale = Variable(zero)
    with limits.steps() as live:
        a, b = emit(x.args[0]), emit(x.args[4])
        y, error = ar.centred(ar.add(ar.mul(a, now.get()), ar.mul(b, before.get())))
        p, q, (old, mixed, new) = ar.rough(a), ar.rough(b), (m.get() for m in moments)
        # The margins outweigh the rounding of the moments themselves.
        squares = (p * p).fma(new, q * q * old).fma(1 + 2.0**-48, error * error)
        after = new * (1 + 2.0**-48), p.fma(new, q * mixed), (p * q * 2).fma(mixed, squares)
        for moment, value in zip(moments, after):
            moment.set(value.where(live, moment.get()))
        before.set(now.get(), live)
        now.set(y, live)
        with emit.code.when((is_large := live & (abs(ar.rough(y)) > 2.0**100)).any()):
            k = _excess(ar.rough(y)).where(is_large, 0)
            for cell in (before, now):
                cell.set(ar.mul(cell.get(), ar.exact(two_to(-k))), is_large)
            for moment in moments:
                moment.set(moment.get() * two_to(-k) * two_to(-k))
            scale.set(scale.get() + k)
    error = (moments[2].get() * (limits.last - limits.first + 3) * 1.01).intrinsic("sqrt")
    result = ar.ldexp(ar.widened(now.get(), error), scale.get())
    return ar.provided(result, limits.is_valid & (error < 2.0**400))


def _stride(limits: _Range, x: Node, j: Value, live: Value) -> tuple[Number, Number]:
    """The last of the next few terms and their weighted sum, both relative to term j."""
    emit, ar = limits.emit, limits.emit.arithmetic
    weight, z, linear = x.args[0], x.args[4], x.args[5:]
    above, below, zero = linear[: x.value], linear[x.value :], ar.constant(Fraction(0))
    growth, addends = None, []
    for i in range(STRIDE):
        here = j + i if i else j
        exists = live & (here < limits.last)
        with limits.at(here, exists):
            ratio = reduce(ar.mul, map(emit, above), emit(z))
            ratio = ar.div(ratio, reduce(ar.mul, map(emit, below))) if below else ratio
        ratio = ar.limited(ratio, 2.0**30)
        ratio = ratio if limits.is_infinite else ar.select(exists, ratio, zero)
        growth = ratio if growth is None else ar.mul(growth, ratio)
        with limits.at(j + (i + 1), exists):
            addends.append(
                growth if weight is ONE else ar.select(exists, ar.mul(growth, emit(weight)), zero)
            )
    return growth, ar.add(*addends)


def _ends(limits: _Range, j: Value, linear: tuple[Node, ...]) -> list[Value]:
    with limits.at(j, limits.runs):
        return [limits.emit.arithmetic.rough(limits.emit(factor)) for factor in linear]


def _greatest_ratio(
    emit: Emitter, z: Node, near: list[Value], far: list[Value], split: int
) -> Value:
    """A bound on the ratio of terms between two values of the index; infinite across a pole.

    A quotient of linear functions is monotone, so it is greatest in size at one of the ends.
    """
    bound = emit.arithmetic.upper(emit(z)) * (1 + 2.0**-20)
    ends, one = list(zip(near, far)), (bound.lift(1), bound.lift(1))
    for (a, b), (c, d) in zip_longest(ends[:split], ends[split:], fillvalue=one):
        has_no_pole = (c * d > 0) & (abs(c) > 0.25) & (abs(d) > 0.25)
        bound = (bound * abs(a / c).at_least(abs(b / d))).where(has_no_pole, float("inf"))
    return bound
