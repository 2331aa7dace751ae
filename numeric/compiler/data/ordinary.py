"""Float64 arithmetic for ordinary rows, whose exponentials need no exponent of their own."""

from numeric.compiler.float64.ball import Ball
from numeric.compiler.float64.ranged import Ranged

MAX_EXPONENT, MAX_ERFC_ARGUMENT = 130.0, 11.0


class Ordinary(Ranged):
    """One guard on the argument of an exponential spares the scaling and guards that follow it."""

    def exp(self, x: Ball) -> Ball:
        return super().exp(x.settled().below(MAX_EXPONENT))

    def erfc(self, x: Ball) -> Ball:
        return super().erfc(x.settled().below(MAX_ERFC_ARGUMENT))

    def powers(self, x: Ball, *pairs: Ball) -> Ball:
        terms = [self.mul(y, logarithm) for y, logarithm in zip(pairs[::2], pairs[1::2])]
        return self.exp(self.add(*([x] if x.most else []), *terms))
