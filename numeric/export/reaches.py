"""How far a range without an end is measured, and the order in which it is narrowed."""

import math
import sys
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from numeric.export.crossings import magnified_differences
from numeric.export.domain import Domain
from numeric.graph import Node, base_and_power, factors, walk

MAX_SHAPES = (1e8, 1e7)  # beyond these, rounding b*x costs a gamma density its ninth digit
MAX_REAL_SHAPE = 1e4
MIN_LOG_SCALE = -4


class Reach(NamedTuple):
    """The largest and the smallest size of an argument. Those in `narrower` have their own."""

    largest: float
    smallest: float
    narrower: tuple[tuple[str, float, float], ...] = ()

    def of(self, domain: Domain) -> Domain:
        """A domain with finite ranges."""
        own: dict[str, tuple[float, float]] = {}
        for name, largest, smallest in self.narrower:
            most, least = own.get(name, self[:2])
            own[name] = min(most, largest), max(least, smallest)
        return domain.within(self.largest, self.smallest, own)

    def capping(self, names: Iterable[str], largest: float) -> "Reach":
        """The same, but that some arguments end sooner."""
        return self._replace(narrower=tuple((name, largest, 0.0) for name in sorted(names)))


EVERYWHERE = Reach(sys.float_info.max / 2, 0.0)
WIDER = (EVERYWHERE, Reach(1e50, 0.0), Reach(1e50, 1e-100))
USUAL = Reach(1e15, 1e-100)
NARROWER = (Reach(1e9, 1e-100), *(Reach(largest, 1e-15) for largest in (1e6, 1e4, 1e3, 100.0)))


def common_reach(reaches: Sequence[Reach]) -> Reach:
    """The part that some reaches share."""
    largest, smallest, narrower = zip(*reaches)
    return Reach(min(largest), max(smallest), sum(narrower, ()))


def generous(domain: Domain) -> list[Reach]:
    """The reaches at which plain code is better than the last resort at a wider one."""
    ranges = map(domain.range_of, domain.arguments)
    # The user's own 0 < p < 1 is not narrowed.
    is_given = any(r.high - r.low < math.inf and not r.is_integer for r in ranges)
    return [USUAL, Reach(1e9, 1e-100), *([] if is_given else [Reach(1e9, 1e-30)])]


def shapes_in(root: Node, domain: Domain) -> set[str]:
    """The arguments in exponents and in gamma functions, such as a in x^a/gamma(a)."""
    steep = (x.args[-1] for x in walk([root]) if x.op in ("pow", "gamma", "lgamma"))
    return {y.value for x in steep for y in x.free} & domain.ranges.keys()


def least_scales(root: Node, domain: Domain) -> tuple[tuple[str, float, float], ...]:
    """A narrower reach for each scale that magnifies a difference: s in exp(-(log x - m)^2/s^2)."""
    scales = []
    for factor, _, degree in magnified_differences(root):
        for base, n in map(base_and_power, factors(factor)):
            if n < 0 and base.op == "input" and domain.range_of(base.value).low == 0:
                scales.append((base.value, math.inf, 10.0 ** round(MIN_LOG_SCALE * degree / -n)))
    return tuple(scales)


def moderate_scales(root: Node, domain: Domain) -> Reach:
    """The last reach to try: with s from 1e-4, wide numbers can hold exp(-(x - m)^2/s^2)."""
    exponents = walk(x.args[0] for x in walk([root]) if x.op == "exp")
    divisors = {base.value for base, n in map(base_and_power, exponents) if n < 0}
    names = (name for name, r in domain.ranges.items() if name in divisors and r.low == 0)
    return Reach(1e4, 1e-15, tuple((name, math.inf, 10.0**MIN_LOG_SCALE) for name in names))
