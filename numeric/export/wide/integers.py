"""Wide numbers for exported Python. `limbs` has the same functions for C and R."""

import math

# The operators are in `elementary`, which follows this text in an exported file.
# ruff: noqa: F821
# mypy: disable-error-code="name-defined"

WIDE_EXACT = -1e200  # the logarithm of 0
WIDE_UNKNOWN = 1e250  # the error of what has no value


class Wide:
    """mantissa * 2^exponent, rounded to some bits, with an error of at most 2^error."""

    def __init__(self, mantissa: int, exponent: int, bits: float) -> None:
        self.error, self.bits = WIDE_EXACT, bits
        if (excess := mantissa.bit_length() - int(bits)) > 0:
            if mantissa & ((1 << excess) - 1):
                self.error = exponent + excess
            mantissa, exponent = mantissa >> excess, exponent + excess
        self.mantissa, self.exponent = mantissa, exponent
        self.size = math.log2(abs(mantissa)) + exponent if mantissa else WIDE_EXACT

    def __add__(self, other: "Wide | float") -> "Wide":
        return wide_add(self, other if isinstance(other, Wide) else wide(other, 128))

    def __mul__(self, other: "Wide | float") -> "Wide":
        return wide_mul(self, other if isinstance(other, Wide) else wide(other, 128))

    def __truediv__(self, other: "Wide | float") -> "Wide":
        return wide_div(self, other if isinstance(other, Wide) else wide(other, 128))

    def __rtruediv__(self, other: float) -> "Wide":
        return wide(other, 128) / self

    def __neg__(self) -> "Wide":
        result = Wide(-self.mantissa, self.exponent, self.bits)
        result.error = self.error
        return result

    def __sub__(self, other: "Wide | float") -> "Wide":
        return self + -other

    def __rsub__(self, other: float) -> "Wide":
        return -self + other

    __radd__, __rmul__ = __add__, __mul__


def wide(x: float, bits: float) -> Wide:
    """A double, exactly."""
    if not math.isfinite(x):
        return wide_with_error(Wide(0, 0, bits), WIDE_UNKNOWN)
    numerator, denominator = float(x).as_integer_ratio()
    return Wide(numerator, 1 - denominator.bit_length(), bits)


def wide_double(a: Wide) -> float:
    """The nearest double."""
    excess = max(a.mantissa.bit_length() - 80, 0)
    if a.size >= 1024:
        return wide_sign(a) * math.inf
    return math.ldexp(a.mantissa >> excess, max(a.exponent + excess, -2000))


def wide_two_to(k: float, bits: float) -> Wide:
    """2^k: exact for a whole k, and else to double precision."""
    fraction = wide(2.0 ** (k % 1), bits)
    return Wide(fraction.mantissa, fraction.exponent + math.floor(k), bits)


def wide_sign(a: Wide) -> float:
    return (a.mantissa > 0) - (a.mantissa < 0)


def wide_with_error(a: Wide, error: float) -> Wide:
    result = Wide(a.mantissa, a.exponent, a.bits)
    result.error = min(max(error, WIDE_EXACT), WIDE_UNKNOWN)
    return result


def wide_nearest(a: Wide) -> Wide:
    """The integer nearest to the midpoint."""
    if a.exponent >= 0:
        return Wide(a.mantissa, a.exponent, a.bits)
    return Wide(((a.mantissa >> (-a.exponent - 1)) + 1) >> 1, 0, a.bits)


def wide_midpoint_sum(a: Wide, b: Wide) -> Wide:
    bits = max(a.bits, b.bits)
    if a.size < b.size:
        a, b = b, a
    if not b.mantissa or b.size < a.size - bits - 64:
        return wide_with_error(Wide(a.mantissa, a.exponent, bits), b.size)
    low = min(a.exponent, b.exponent)
    return Wide((a.mantissa << (a.exponent - low)) + (b.mantissa << (b.exponent - low)), low, bits)


def wide_midpoint_product(a: Wide, b: Wide) -> Wide:
    return Wide(a.mantissa * b.mantissa, a.exponent + b.exponent, max(a.bits, b.bits))


def wide_midpoint_quotient(a: Wide, b: Wide) -> Wide:
    bits = max(a.bits, b.bits)
    shift = int(bits) + 2 + b.mantissa.bit_length()
    quotient, remainder = divmod(a.mantissa << shift, b.mantissa)
    return Wide(2 * quotient + bool(remainder), a.exponent - b.exponent - shift - 1, bits)
