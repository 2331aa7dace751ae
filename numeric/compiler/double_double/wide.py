"""The second tier, as a kernel sees it: numbers in memory, and calls to `enclosures`.

Each operation is compiled once in a process, so a formula's own code is short.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from fractions import Fraction
from functools import cache, partialmethod, reduce
from inspect import get_annotations

from numeric.compiler import primitives
from numeric.compiler.arithmetic import LEAST_RADIUS, TOLERANCE, Truth, split_exponent
from numeric.compiler.double_double import enclosures
from numeric.compiler.double_double.doubled import Doubled, ldexp
from numeric.compiler.double_double.enclosures import NOT_REAL, REAL, SCALE_OF_ZERO, Enclosure
from numeric.compiler.ir import LANES, Code, Value
from numeric.compiler.jit import Library, Target

_WORDS = len(fields(Enclosure)) * LANES


@dataclass(frozen=True)
class Slot:
    """Where in the workspace an enclosure is, in words."""

    offset: int


class Wide:
    """`arithmetic.Arithmetic` describes the methods. `words` is the size of workspace needed."""

    width = LANES
    precision = Doubled.precision

    def __init__(self, code: Code, workspace: Value) -> None:
        self.code, self._workspace, self.words = code, workspace, 0

    def _new(self) -> Slot:
        self.words += _WORDS
        return Slot(self.words - _WORDS)

    def _address(self, x: Slot) -> Value:
        return self._workspace.offset(x.offset)

    def _load(self, x: Slot) -> Enclosure:
        # LLVM's quick instruction selector takes no call that vector code follows in its block.
        self.code.new_block()
        return _load(self._address(x))

    def apply(
        self, operation: Callable[..., Enclosure], *args: Slot | Value, into: Slot | None = None
    ) -> Slot:
        """Call one of the operations."""
        result = into or self._new()
        operands = (x.offset if isinstance(x, Slot) else x for x in (result, *args))
        address = _subroutine(operation, self.code.target).address("main")
        self.code.call(address, "void", self._workspace, *operands)
        return result

    def constant(self, x: Fraction) -> Slot:
        m, k = split_exponent(x) if x else (x, SCALE_OF_ZERO)
        head = float(m)
        tail = float(m - Fraction(head))
        radius = 0 if Fraction(head) == m else enclosures.UNIT / 16
        parts = (
            self.code.constant(part, "double", LANES) for part in (head, tail, radius, k, REAL)
        )
        slot = self._new()
        _store(self._address(slot), Enclosure(*parts))
        return slot

    def exact(self, x: Value) -> Slot:
        return self.apply(enclosures.exact, x, x.lift(0))

    def datum(self, x: Value) -> Slot:
        return self.apply(enclosures.given, x, x.lift(0))

    def count(self, x: Value, least: float = 0) -> Slot:
        return self.exact(x)

    def positive(self, x: Slot) -> Slot:
        return x

    def rough(self, x: Slot) -> Value:
        return enclosures.to_nearest_double(self._load(x))

    def upper(self, x: Slot) -> Value:
        y = self._load(x)
        return ldexp(abs(y.head) + y.radius, y.scale.at_least(-900))

    def known(self, x: Slot) -> Value:
        return self._load(x).state.eq(REAL)

    def provided(self, x: Slot, mask: Value) -> Slot:
        return self.apply(_provided, x, mask.cast("uitofp", "double"))

    def limited(self, x: Slot, bound: float) -> Slot:
        return x

    def centred(self, x: Slot) -> tuple[Slot, Value]:
        y = self._load(x)
        radius = (ldexp(y.radius, y.scale) + LEAST_RADIUS).where(y.radius > 0, 0)
        return self.apply(_centre, x), radius

    def add(self, *terms: Slot, tight: bool = False) -> Slot:
        return reduce(lambda x, y: self.apply(enclosures.add, x, y), terms)

    def mul(self, x: Slot, y: Slot, tight: bool = False) -> Slot:
        return self.apply(enclosures.mul, x, y)

    def ldexp(self, x: Slot, k: Value) -> Slot:
        return self.apply(_ldexp, x, k)

    def compare(self, relation: str, x: Slot, y: Slot) -> Truth:
        gap = self._load(self.apply(_difference, x, y))
        holds = {"lt": Value.__lt__, "le": Value.__le__, "eq": Value.eq}[relation](gap.head, 0)
        return Truth(holds, gap.state.eq(REAL) & (abs(gap.head) >= gap.radius * 2))

    def select(self, mask: Value, x: Slot, y: Slot, into: Slot | None = None) -> Slot:
        return self.apply(_select, mask.cast("uitofp", "double"), x, y, into=into)

    def if_needed(self, mask: Value, compute: Callable[[], Slot]) -> Slot:
        with self.code.when(mask.any()):
            return compute()

    def cell(self, x: Slot) -> "SlotCell":
        return SlotCell(self, self.apply(_copy, x))

    def estimate(self, x: Slot) -> tuple[Value, Value, Value]:
        y = self._load(x)
        value, is_settled = self.result(x, 0.0)
        error = abs(value).fma(2.0**-52, ldexp(y.radius, y.scale) + 2.0**-1022)
        is_finite = error < math.inf
        return value, error.where(is_finite, 0), is_settled | is_finite

    def unscaled(self, x: Slot, limit: float) -> tuple[Value, Value, Value, Value]:
        """The head, radius and tail of a number up to a limit, and the lanes in which they hold.

        Unless the number is exact and not tiny, the radius is at least 1/limit. The head of what is
        not real is nan.
        """
        y = self._load(x)
        head, radius, tail = (ldexp(part, y.scale) for part in (y.head, y.radius, y.tail))
        is_exact = y.is_zero | (y.radius.eq(0) & y.tail.eq(0) & (abs(head) >= 2.0**-300))
        is_real = y.state.eq(REAL)
        is_known = (is_real & (abs(head) + radius <= limit)) | y.state.eq(NOT_REAL)
        radius = radius.where(is_exact, radius + 1 / limit)
        return head.where(is_real, math.nan), radius, tail, is_known | y.state.ne(y.state)

    def result(self, x: Slot, absolute: float) -> tuple[Value, Value]:
        limits = (self.code.constant(bound / 2, "double", LANES) for bound in (TOLERANCE, absolute))
        place = self._address(self.apply(_rounded, x, *limits))
        self.code.new_block()
        return place.load("double", LANES), place.offset(LANES).load("double", LANES) > 0

    def erfinv_ratio(self, w: Slot) -> Slot:
        """Only a guess."""
        return self.exact(primitives.erfinv_ratio(self.rough(w))[0])

    def div(self, x: Slot, y: Slot) -> Slot:
        return self.apply(enclosures.div, x, y)

    def widened(self, x: Slot, error: Value) -> Slot:
        return self.apply(enclosures.widened, x, error)

    abs = partialmethod(apply, enclosures.absolute)
    sqrt = partialmethod(apply, enclosures.sqrt)
    exp = partialmethod(apply, enclosures.exp)
    expm1 = partialmethod(apply, enclosures.expm1)
    log = partialmethod(apply, enclosures.log)
    log1p = partialmethod(apply, enclosures.log1p)
    sin = partialmethod(apply, enclosures.sin)
    cos = partialmethod(apply, enclosures.cos)
    atan = partialmethod(apply, enclosures.atan)
    erf = partialmethod(apply, enclosures.erf)
    erfc = partialmethod(apply, enclosures.erfc)
    lgamma = partialmethod(apply, enclosures.lgamma)
    legendre = partialmethod(apply, enclosures.legendre)
    is_gamma_pole = partialmethod(apply, enclosures.is_gamma_pole)


@dataclass(frozen=True)
class SlotCell:
    """An enclosure that changes in a loop."""

    arithmetic: Wide
    slot: Slot

    def get(self) -> Slot:
        """The present number, until the next `set`."""
        return self.slot

    def set(self, x: Slot, mask: Value) -> None:
        """Replace the number in some lanes."""
        self.arithmetic.select(mask, x, self.slot, into=self.slot)


def _copy(x: Enclosure) -> Enclosure:
    return x


def _rounded(y: Enclosure, relative: Value, absolute: Value) -> Enclosure:
    """The nearest double as the head, and as the tail 1 where that is within either error."""
    is_close = (y.radius <= abs(y.head) * relative) | (ldexp(y.radius, y.scale) <= absolute)
    is_close &= (y.scale < 1024) | y.is_narrow
    is_settled = (y.state.eq(REAL) & is_close) | y.state.eq(NOT_REAL) | y.state.ne(y.state)
    value = enclosures.to_nearest_double(y).where(y.state.eq(REAL), math.nan)
    return replace(y, head=value, tail=value.lift(1).where(is_settled, 0))


def _centre(x: Enclosure) -> Enclosure:
    return enclosures.enclosure(x.mid, x.radius.lift(0), x.scale, 2 * x.state)


def _difference(x: Enclosure, y: Enclosure) -> Enclosure:
    return enclosures.add(x, replace(y, head=-y.head, tail=-y.tail))


def _provided(x: Enclosure, flag: Value) -> Enclosure:
    return x.provided(flag > 0)


def _select(flag: Value, x: Enclosure, y: Enclosure) -> Enclosure:
    return x.where(flag > 0, y)


def _ldexp(x: Enclosure, k: Value) -> Enclosure:
    return replace(x, scale=x.scale + k)


def _load(address: Value) -> Enclosure:
    return Enclosure(*(address.offset(i).load("double", LANES) for i in range(0, _WORDS, LANES)))


def _store(address: Value, x: Enclosure) -> None:
    for i, part in enumerate(vars(x).values()):
        address.offset(i * LANES).store(part)


@cache
def _subroutine(operation: Callable[..., Enclosure], target: Target) -> Library:
    """An operation that takes the workspace, and the offsets of its result and its enclosures."""
    *kinds, _ = get_annotations(operation, eval_str=True).values()
    types = ("i64" if k is Enclosure else ("double", LANES) for k in kinds)
    code = Code(target, "void", "ptr", "i64", *types)
    workspace, result, *args = code.parameters
    operands = (_load(workspace.offset(x)) if x.kind == "i64" else x for x in args)
    _store(workspace.offset(result), operation(*operands))
    code.leave()
    return code.close().compile()
