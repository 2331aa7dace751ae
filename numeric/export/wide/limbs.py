"""Wide numbers for exported C and R, as digits between -2^19 and 2^19 in base 2^20.

A product of two digits, and a sum of many such, is exact in a double. `integers` has the same
functions for Python.
"""

import math
from copy import copy
from dataclasses import dataclass, field

WIDE_EXACT = -1e200  # the logarithm of 0
WIDE_UNKNOWN = 1e250  # the error of what has no value
WIDE_BASE = 1048576.0
MAX_DIGITS = 216


@dataclass
class Wide:
    """The sum of digits[i] * 2^(20 (exponent - i)), with an error of at most 2^error."""

    bits: float
    error: float
    size: float
    exponent: float
    count: int
    digits: list[float] = field(default_factory=lambda: [0.0] * MAX_DIGITS)


def wide_zero(bits: float) -> Wide:
    return Wide(bits, WIDE_EXACT, WIDE_EXACT, 0, 0)


def wide_length(bits: float) -> int:
    return math.floor(bits / 20) + 2


def wide_rounded(a: Wide, used: int) -> Wide:
    """Carry, and drop leading zeros and the digits beyond the precision."""
    for j in range(1, used):
        i = used - j
        carry = math.floor(a.digits[i] / WIDE_BASE + 0.5)
        a.digits[i] -= carry * WIDE_BASE
        a.digits[i - 1] += carry
    first = 0
    while first < used and a.digits[first] == 0:
        first += 1
    while used > first and a.digits[used - 1] == 0:
        used -= 1
    r = wide_zero(a.bits)
    r.error = a.error
    r.exponent = a.exponent - first
    r.count = min(used - first, wide_length(a.bits))
    if r.count < used - first:
        r.error = max(a.error, 20 * (r.exponent - r.count + 1)) + 1
    for i in range(r.count):
        r.digits[i] = a.digits[first + i]
    if r.count > 0:
        r.size = math.log2(abs(wide_leading(r, 0))) + 20 * r.exponent
    return r


def wide_leading(a: Wide, i: int) -> float:
    """The digits from the ith on, as a double."""
    x = 0.0
    for j in range(5):
        x = x / WIDE_BASE + a.digits[i + 4 - j]
    return x


def wide(x: float, bits: float) -> Wide:
    """A double, exactly."""
    r = wide_zero(bits)
    if not math.isfinite(x):
        return wide_with_error(r, WIDE_UNKNOWN)
    if x == 0:
        return r
    r.exponent = math.floor(math.log2(abs(x)) / 20) + 1
    x = x * 2 ** (-10 * r.exponent) * 2 ** (-10 * r.exponent)
    for i in range(6):
        r.digits[i] = math.floor(x + 0.5)
        x = (x - r.digits[i]) * WIDE_BASE
    return wide_rounded(r, 6)


def wide_double(a: Wide) -> float:
    """The nearest double, or its neighbour."""
    half = 2.0 ** (10 * min(max(a.exponent, -60), 60))
    return wide_leading(a, 0) * half * half


def wide_two_to(k: float, bits: float) -> Wide:
    """2^k: exact for a whole k, and else to double precision."""
    r = wide(2 ** (k - 20 * math.floor(k / 20)), bits)
    r.exponent += math.floor(k / 20)
    r.size = k
    return r


def wide_sign(a: Wide) -> float:
    if a.count == 0:
        return 0
    return 1 if a.digits[0] > 0 else -1


def wide_with_error(a: Wide, error: float) -> Wide:
    r = copy(a)
    r.error = min(max(error, WIDE_EXACT), WIDE_UNKNOWN)
    return r


def wide_nearest(a: Wide) -> Wide:
    """An integer within about 1/2 of the midpoint."""
    r = wide_zero(a.bits)
    r.exponent = a.exponent + 1
    used = math.floor(max(min(a.count, a.exponent + 1), 0))
    for i in range(used):
        r.digits[i + 1] = a.digits[i]
    return wide_rounded(r, used + 1)


def wide_shifted_in(r: Wide, a: Wide, used: int) -> Wide:
    """Add the digits of a to those of r, as far as there is room."""
    shift = math.floor(r.exponent - a.exponent)
    for i in range(min(a.count, used - shift)):
        r.digits[shift + i] += a.digits[i]
    if a.count > 0 and shift + a.count > used:
        r.error = max(r.error, min(a.size, 20 * (r.exponent - used + 1))) + 1
    return r


def wide_midpoint_sum(a: Wide, b: Wide) -> Wide:
    r = wide_zero(max(a.bits, b.bits))
    r.exponent = max(a.exponent, b.exponent) + 1
    if a.count == 0 or b.count == 0:
        r.exponent = (b.exponent if a.count == 0 else a.exponent) + 1
    used = wide_length(r.bits) + 3
    return wide_rounded(wide_shifted_in(wide_shifted_in(r, a, used), b, used), used)


def wide_midpoint_product(a: Wide, b: Wide) -> Wide:
    r = wide_zero(max(a.bits, b.bits))
    r.exponent = a.exponent + b.exponent + 2
    kept = min(a.count + b.count, wide_length(r.bits) + 2)
    for i in range(a.count):
        for j in range(min(b.count, kept - i)):
            r.digits[i + j + 2] += a.digits[i] * b.digits[j]
    if a.count + b.count > kept + 1:
        r.error = 20 * (r.exponent - 2 - kept) + 48
    return wide_rounded(r, kept + 2)


def wide_midpoint_quotient(a: Wide, b: Wide) -> Wide:
    """Long division, with each digit guessed in double precision."""
    r = wide_zero(max(a.bits, b.bits))
    r.exponent = a.exponent - b.exponent + 2
    used = wide_length(r.bits) + 2
    rest = wide_shifted_in(Wide(r.bits, WIDE_EXACT, 0, a.exponent, 0), a, used)
    divisor = wide_leading(b, 0)
    for i in range(used):
        digit = math.floor(wide_leading(rest, i) / divisor + 0.5)
        for j in range(min(b.count, used + 3 - i)):
            rest.digits[i + j] -= digit * b.digits[j]
        rest.digits[i + 1] += rest.digits[i] * WIDE_BASE
        r.digits[i + 2] = digit
    if a.count > 0:
        r.error = 20 * (r.exponent - used)
    return wide_rounded(r, used + 2)
