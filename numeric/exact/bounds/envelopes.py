"""Asymptotic expansions whose remainder is enclosed on a whole half-line t >= start.

With start = 10, 1/(t + 1) may be held as 1/t + [-1, -0.9]/t^2. Unlike an O() term, that bounds
the tail of a series or integral, and shows its divergence, however late the function settles.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from flint import arb, fmpq

from numeric.exact.arithmetic import ONE, ZERO, Number, ball, magnitude, sign
from numeric.exact.failures import Unknown

Power = tuple[fmpq, fmpq]  # (p, q) is t^p (log t)^q, so that tuples are ordered by growth
Terms = dict[Power, Number]
CONSTANT, LOGARITHM, LINEAR = (ZERO, ZERO), (ZERO, ONE), (ONE, ZERO)
MAX_TERMS = 9
UNIT_INTERVAL = arb(0.5, 0.5)


class NoBound(Unknown):
    """No bound was found. One may be, on a half-line that starts later."""

    def __init__(self) -> None:
        super().__init__("no bound on it could be proved")


def times(a: Power, b: Power, n: Number = 1) -> Power:
    """a b^n."""
    return a[0] + n * b[0], a[1] + n * b[1]


def supremum(power: Power, start: int) -> arb:
    """The greatest value for t >= start of a power that does not grow."""
    (p, q), log = power, arb(start).log()
    if q > 0 and not p * log + q < 0:  # the peak may lie ahead
        log = arb(-q / p)
    return ((p * log).exp() * log**q).upper()


def collected(terms: Iterable[tuple[Power, Number]]) -> Terms:
    """Like terms added up, without those that cancel exactly."""
    total: Terms = {}
    for power, c in terms:
        total[power] = total.get(power, ZERO) + c
    return {power: c for power, c in total.items() if not c == 0}  # noqa: SIM201 (balls)


def _relative(terms: Terms, top: Power, start: int) -> Number:
    """All that the sum of some terms can be, in units of a power that none of them outgrows."""
    return sum(
        c if power == top else c * UNIT_INTERVAL * supremum(times(power, top, -1), start)
        for power, c in terms.items()
    )


def decay(exponent: Terms, power: Power, start: int) -> arb:
    """An upper bound for t >= start on exp(exponent) times a power, if the exponent falls."""
    terms = collected([*exponent.items(), (LOGARITHM, power[0] + max(power[1], ZERO))])
    top = max(exponent)
    rate = ball(_relative(terms, top, start)).upper()
    if not rate < 0:
        raise NoBound
    return (rate / supremum(times(CONSTANT, top, -1), start)).exp().upper()


@dataclass(frozen=True, eq=False)
class Envelope:
    """A real function exp(exponent) * (sum of terms), for all t >= start >= 3.

    The coefficient of `remainder`, the lowest power, may vary with t inside its ball. The others
    are constants. Every power in `exponent` outgrows log t.
    """

    start: int
    terms: Terms
    remainder: Power | None = None
    exponent: Terms = field(default_factory=dict)

    def constant(self, c: Number) -> "Envelope":
        """A constant, on the same half-line."""
        return Envelope(self.start, collected([(CONSTANT, c)]))

    def within(self, c: Number) -> "Envelope":
        """A function of which nothing is known but that it stays in a ball."""
        return Envelope(self.start, collected([(CONSTANT, c)]), CONSTANT)

    @property
    def top(self) -> Power:
        """The leading power."""
        return max(self.terms, default=CONSTANT)

    @property
    def leading(self) -> Number:
        """All the values of the function, in units of exp(exponent) times the leading power."""
        return ZERO + _relative(self.terms, self.top, self.start)

    @property
    def trend(self) -> int:
        """1 if exp(exponent) grows, -1 if it decays, and 0 if there is none."""
        return sign(self.exponent[max(self.exponent)]) if self.exponent and self.terms else 0

    @property
    def vanishes(self) -> bool:
        """Whether the function surely tends to 0."""
        return not self.terms or (self.trend, self.top) < (0, CONSTANT)

    @property
    def is_bounded(self) -> bool:
        """Whether the function is surely bounded."""
        return (self.trend, self.top) <= (0, CONSTANT)

    @property
    def is_linear(self) -> bool:
        """Whether the function is exactly a t + b."""
        return self.terms.keys() <= {LINEAR, CONSTANT} and not (self.exponent or self.remainder)

    def signs(self) -> set[int]:
        """The signs that the function may take."""
        return possible_signs(self.leading)

    def span(self) -> Number:
        """A ball that holds all the values."""
        if not self.is_bounded:
            raise NoBound
        return ZERO + _relative(self.flat(CONSTANT).terms, CONSTANT, self.start)

    def flat(self, power: Power) -> "Envelope":
        """The function with no exponential factor: if that decays, as a multiple of a power."""
        if self.trend > 0:
            raise NoBound
        return self._under({}, power) if self.trend else replace(self, exponent={})

    def _under(self, exponent: Terms, power: Power) -> "Envelope":
        """The function as a varying multiple of one that outgrows it exponentially."""
        gap = _difference(self.exponent, exponent)
        size = decay(gap, times(self.top, power, -1), self.start)
        return Envelope(self.start, {power: self.leading * UNIT_INTERVAL * size}, power, exponent)

    def _made(
        self, terms: Iterable[tuple[Power, Number]], cuts: list[Power | None], exponent: Terms
    ) -> "Envelope":
        """An envelope in which all that lies below the highest cut goes into the remainder."""
        total = collected(terms)
        cuts = [*cuts, *sorted(total, reverse=True)[MAX_TERMS - 1 : -1]]
        cut = max(filter(None, cuts), default=None)
        if cut is not None and (low := {p: total.pop(p) for p in list(total) if p <= cut}):
            total[cut] = _relative(low, cut, self.start)
        return Envelope(self.start, total, cut, exponent)

    def __add__(self, other: "Envelope | Number") -> "Envelope":
        other = other if isinstance(other, Envelope) else self.constant(other)
        if not (self.terms and other.terms):
            return self if self.terms else other
        a, b = _on_one_scale(self, other)
        terms = [*a.terms.items(), *b.terms.items()]
        return self._made(terms, [a.remainder, b.remainder], a.exponent)

    def __mul__(self, other: "Envelope | Number") -> "Envelope":
        other = other if isinstance(other, Envelope) else self.constant(other)
        terms = (
            (times(p, q), c * d) for p, c in self.terms.items() for q, d in other.terms.items()
        )
        cuts = [
            a.remainder and times(a.remainder, b.top) for a, b in ((self, other), (other, self))
        ]
        exponent = self.exponent or other.exponent
        if self.exponent and other.exponent:
            exponent = collected([*self.exponent.items(), *other.exponent.items()])
        return self._made(terms, cuts, exponent)

    def __neg__(self) -> "Envelope":
        return self * -ONE

    def __sub__(self, other: "Envelope | Number") -> "Envelope":
        return self + -other

    def unit(self) -> "Envelope":
        """The function divided by exp(exponent) and by its leading power."""
        inverse = Envelope(self.start, {times(CONSTANT, self.top, -1): ONE})
        return replace(self, exponent={}) * inverse

    def taylor(self, coefficient: Callable[[int, Number], Number]) -> "Envelope":
        """f of a bounded function, given f's Taylor coefficient of each order at any ball."""
        u = self.flat((fmpq(-MAX_TERMS), ZERO))
        if u.remainder is not None and u.remainder >= CONSTANT:
            return u.within(coefficient(0, u.span()))
        centre = u.terms.get(CONSTANT, ZERO)
        offset = replace(u, terms={p: c for p, c in u.terms.items() if p != CONSTANT})
        total = u.within(coefficient(MAX_TERMS, u.span()))  # Lagrange's remainder
        for order in reversed(range(MAX_TERMS)):
            total = total * offset + coefficient(order, centre)
        return total


def possible_signs(x: Number) -> set[int]:
    """The signs of the numbers in a real ball."""
    excluded = {-1: x >= 0, 0: x > 0 or x < 0, 1: x <= 0}
    return {s for s, is_excluded in excluded.items() if not is_excluded}


def _difference(a: Terms, b: Terms) -> Terms:
    return {} if a is b else collected([*a.items(), *((p, -c) for p, c in b.items())])


def _on_one_scale(a: Envelope, b: Envelope) -> tuple[Envelope, Envelope]:
    """Two functions, written with the same exponential factor."""
    if not (gap := _difference(a.exponent, b.exponent)):
        return a, b
    if gap[max(gap)] < 0:
        return _on_one_scale(b, a)
    if gap[max(gap)] > 0:
        return a, b._under(a.exponent, times(a.top, LINEAR, -4))
    # The rates are too close to order, so both are measured against one that is above either.
    raised = [*a.exponent.items(), *((p, magnitude(c)) for p, c in gap.items())]
    above = collected((p, ball(c).upper()) for p, c in collected(raised).items())
    fraction = a.within(UNIT_INTERVAL)
    return replace(a * fraction, exponent=above), replace(b * fraction, exponent=above)
