"""Limits, from values extremely close to the point."""

from collections.abc import Sequence
from itertools import pairwise

import sympy
from flint import arb, fmpq

from numeric.exact.arithmetic import Infinity, Number, ball, epsilon, magnitude, widen
from numeric.exact.body import REMOTE, Body
from numeric.exact.extrapolation import best_effort, extrapolate, has_fallen, is_settled
from numeric.exact.failures import Diverges, Imprecise, NoValue, Unknown
from numeric.exact.frame import Closure, Frame

# Irregular, so that no wave looks constant on them.
OFFSETS = [fmpq(n, 1009) for n in (1013, 1217, 1399, 1601, 1777, 1949)]
MAX_DOUBLINGS = 12  # doublings


def limit(frame: Frame, body: Body, point: Closure, sides: Sequence[int]) -> Number:
    """The limit at a point from the right (1), the left (-1) or both."""
    frame.rigorous = False
    if isinstance(target := point(frame), Infinity):
        sides = [target.sign]
        sums = body.expr.atoms(sympy.Sum, sympy.Product)
        if any(body.varies(sympy.Tuple(*binder.limits)) for binder in sums):
            return _of_sequence(frame, body, target.sign)
    first, *others = (_one_sided(frame, body, point, side) for side in sides)
    for other in others:
        if Infinity in (type(first), type(other)):
            agree = type(first) is type(other) and first == other
        else:
            agree = (first - other).contains(0)
        if not agree:
            raise Diverges("the limits from the left and from the right differ")
    return first


def _of_sequence(frame: Frame, body: Body, direction: int) -> Number:
    """The limit over whole numbers, which cannot be large because they count terms."""
    values: list[Number] = []
    estimate, scale = None, arb(0)
    for size in range(2, MAX_DOUBLINGS + 1):
        values.append(ball(body(frame, fmpq(direction * 2**size))))
        estimate, scale = extrapolate(values), max(map(magnitude, values))
        if size > 7 and is_settled(frame, estimate, scale):
            break
    odd = ball(body(frame, fmpq(direction * (2**size - 1))))
    if not magnitude(odd - values[-1]) < scale / 32:
        raise Unknown("a sequence does not seem to settle")
    return best_effort(estimate, scale, "a sequence")


def _one_sided(frame: Frame, body: Body, point: Closure, side: int) -> Number:
    """Each sample is at the square of the last distance, where any power law shows plainly."""
    goal = frame.bits

    def sample(size: int, offset: fmpq) -> Number:
        with frame.precision(goal + 2 * size):
            target = point(frame)
            if isinstance(target, Infinity):
                x = side * offset * 2**size
            else:
                x = target + side / (offset * 2**size)
        return body.accurately(frame, x, 0 if body.is_approximate else size, epsilon(2 * size))

    sizes = [goal << doubling >> 1 for doubling in range(4)]
    try:
        rows = [[sample(size, offset) for offset in OFFSETS[:2]] for size in sizes]
        target = point(frame)
        remote, beyond = (
            body.remotely(frame, side * x if isinstance(target, Infinity) else target + side / x)
            for x in (REMOTE, REMOTE * REMOTE)
        )
        value = _settled(frame, rows)
        if value is not None and (remote is None or (remote - value).contains(0)):
            return value
        if (infinity := _infinite(rows)) and _still_grows(remote, beyond, rows[-1][0]):
            return infinity
        spreads = [_spread([sample(size, offset) for offset in OFFSETS]) for size in sizes[::3]]
        whole = [sample(sizes[-1], 1 + fmpq(n, 2 ** sizes[-1])) for n in range(12)]
    except Imprecise:
        raise
    except NoValue as error:
        raise Unknown(f"near the point of a limit, {error}") from error
    # sin(pi n) oscillates over the reals but not over the integers, which the author may mean.
    swings = _spread(whole) > epsilon(20) and _changes_course([whole])
    is_sequence = isinstance(target, Infinity) and not swings
    persists = spreads[-1] > spreads[0] / 2 > epsilon(20) and not has_fallen(remote, spreads[-1])
    if persists and _changes_course(rows) and not is_sequence:
        raise Diverges("a function oscillates near the point of a limit")
    raise Unknown("a limit is approached too slowly, if at all")


def _still_grows(remote: Number | None, beyond: Number | None, earlier: Number) -> bool:
    """Whether two remote values, as far as they say anything, go on rising."""
    if remote is None or beyond is None or has_fallen(remote, earlier):
        return not has_fallen(remote, earlier)
    return beyond.rel_accuracy_bits() < 16 or bool(abs(beyond) > abs(remote))


def _spread(values: Sequence[Number]) -> arb:
    return max((a - b).abs_lower() for a in values for b in values)


def _changes_course(rows: list[list[Number]]) -> bool:
    """Whether the samples, in their order of approach, go both up and down."""
    steps = [(b - a).real for a, b in pairwise(value for row in rows for value in row)]
    return any(step > 0 for step in steps) and any(step < 0 for step in steps)


def _settled(frame: Frame, rows: list[list[Number]]) -> Number | None:
    """The last sample, if the others close in on it."""
    last = rows[-1][0]
    noise = (1 + magnitude(last)) * epsilon(frame.bits - 32)
    errors = [max(magnitude(value - last) for value in row) for row in rows]
    closes_in = all(b <= a / 2**6 + noise for a, b in pairwise(errors[:-1]))
    is_close = sum(errors[-2:]) < (1 + magnitude(last)) * epsilon(24)
    return widen(last, 16 * sum(errors[-2:])) if closes_in and is_close else None


def _infinite(rows: list[list[Number]]) -> Infinity | None:
    """The infinity that the samples grow to, at least as fast as log log x."""
    values = [value for row in rows for value in row]
    for direction in (1, -1) if all(type(value) is arb for value in values) else ():
        gains = [direction * (b[0] - a[0]) for a, b in pairwise(rows)]
        rises = all(direction * (b - a) > 0 for a, b in pairwise(values))
        if rises and all(b > 0.99 * a for a, b in pairwise(gains)):
            return Infinity(direction)
    return None
