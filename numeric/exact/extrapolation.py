"""What series and integrals over an infinite range have in common."""

from collections.abc import Sequence
from itertools import pairwise

from flint import arb

from numeric.exact.arithmetic import Infinity, Number, epsilon, magnitude, radius, sign, widen
from numeric.exact.failures import Diverges, Unknown
from numeric.exact.frame import Frame

SLACK = 12  # bits of the working precision that an approximation need not reach
MIN_BITS = 30  # an approximation that is worse than this is not given at all


def window(frame: Frame, u: arb) -> arb:
    """A step that falls smoothly from 1 at u = 0 to 0 at u = 1.

    Cutting a sum or integral off with it leaves almost nothing of an oscillating tail, whatever
    its frequencies. A steady tail leaves powers of the length, which `extrapolate` removes.
    """
    return ((2 * u - 1) * arb(0.7 * frame.bits).sqrt().mid()).erfc() / 2


def extrapolate(values: Sequence[Number]) -> Number | None:
    """The limit of values whose errors are sums of geometric sequences, by Wynn's method."""
    if len(values) < 3:
        return None
    before, last = (magnitude(b.mid() - a.mid()) for a, b in pairwise(values[-3:]))
    if last > 0.95 * before and last > 4 * radius(values[-1]):
        return None
    estimates = []
    previous, column = [arb(0)] * len(values), list(values)
    while len(column) >= 2 and all(x.is_finite() for x in column[-2:]):
        if (len(values) - len(column)) % 2 == 0:
            estimates.append(widen(column[-1], 16 * magnitude(column[-1] - column[-2])))
        steps = [p + 1 / (b - a) for p, (a, b) in zip(previous[1:], pairwise(column))]
        previous, column = column, steps
    return min(estimates, key=radius)


def is_settled(frame: Frame, estimate: Number, scale: arb) -> bool:
    """Whether an estimate is about as good as the working precision allows."""
    return estimate is not None and radius(estimate) <= scale * epsilon(frame.bits - 2 * SLACK)


def best_effort(estimate: Number, scale: arb, what: str) -> Number:
    """An estimate that fell short of the working precision, if it is still of use."""
    if estimate is None or not radius(estimate) < scale * epsilon(MIN_BITS):
        raise Unknown(f"{what} converges too slowly, if at all")
    return widen(estimate, 1000 * radius(estimate))


def has_fallen(remote: Number | None, earlier: Number) -> bool:
    """Whether a remote value, if there is one, is surely far smaller than an earlier one."""
    return remote is not None and bool(magnitude(remote) < earlier.abs_lower() / 4)


def unbounded(frame: Frame, shares: Sequence[Number], remote: Number | None) -> Infinity | None:
    """The infinite total of f, if these values of x f(x), ever further out, never fall."""
    if len(shares) < 3 or shares[-1].contains(0) or has_fallen(remote, shares[-1]):
        return None
    for a, b in pairwise(shares):
        growth = b / a
        if not (growth.real > 1 - epsilon(40) and abs(growth.imag) < growth.real * epsilon(20)):
            return None
    if type(shares[-1]) is not arb:
        raise Diverges("a series or integral grows without bound")
    frame.diverged = True
    return Infinity(sign(shares[-1]))
