"""The ways in which an expression can fail to give a number. Each message completes a sentence."""

# The one proof of divergence that leaves open whether the value is oo or -oo.
NO_FINITE_VALUE = "the terms of a series or integral do not tend to zero"


class NoValue(Exception):
    """The evaluation stopped without a number."""


class Undefined(NoValue):
    """There is no value: a pole, 0/0, an order between complex numbers."""


class Diverges(NoValue):
    """A series, integral or limit does not settle."""


class Unknown(NoValue):
    """There may be a value, but it could not be computed."""


class Imprecise(Unknown):
    """The balls are too wide to go on. More precision may help."""


class Exhausted(Exception):
    """The work or the time allowed has run out. Code that passes over a `NoValue` stops at this."""
