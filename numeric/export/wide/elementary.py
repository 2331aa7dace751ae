"""Elementary functions of wide numbers. A result's error covers those of its arguments."""

import math

from numeric.export.wide.integers import (
    WIDE_EXACT,
    WIDE_UNKNOWN,
    Wide,
    wide,
    wide_double,
    wide_midpoint_product,
    wide_midpoint_quotient,
    wide_midpoint_sum,
    wide_nearest,
    wide_sign,
    wide_two_to,
    wide_with_error,
)

WIDE_MAX_BITS = 4096
WIDE_MAX_TERMS = 100000


def wide_both(x: float, y: float) -> float:
    """The logarithm of 2^x + 2^y."""
    if x < y:
        return y + math.log2(1 + 2 ** (x - y))
    return x + math.log2(1 + 2 ** (y - x))


def wide_blurred(a: Wide, error: float) -> Wide:
    return a if error <= WIDE_EXACT else wide_with_error(a, wide_both(a.error, error))


def wide_unknown(bits: float) -> Wide:
    return wide_with_error(wide(0, bits), WIDE_UNKNOWN)


def wide_is_settled(a: Wide) -> bool:
    """Whether the error is too small to show in a double."""
    return a.error < max(a.size - 70, -1100)


def wide_is_negligible(term: Wide, total: Wide) -> bool:
    return term.size < total.size - total.bits or total.error > max(total.size, 1e100)


def wide_add(a: Wide, b: Wide) -> Wide:
    return wide_blurred(wide_midpoint_sum(a, b), wide_both(a.error, b.error))


def wide_mul(a: Wide, b: Wide) -> Wide:
    error = wide_both(a.error + wide_both(b.size, b.error), b.error + a.size)
    return wide_blurred(wide_midpoint_product(a, b), WIDE_EXACT if error < -1e199 else error)


def wide_neg(a: Wide) -> Wide:
    return wide_with_error(wide_midpoint_product(a, wide(-1, 128)), a.error)


def wide_div(a: Wide, b: Wide) -> Wide:
    if b.error >= b.size - 8:
        return wide_unknown(max(a.bits, b.bits))
    error = wide_both(a.error, b.error + a.size - b.size) - b.size + 0.01
    return wide_blurred(wide_midpoint_quotient(a, b), error)


def wide_side(a: Wide) -> float:
    """The sign, or 0 if the number may be 0."""
    return wide_sign(a) if a.size > a.error else 0


def wide_doubt(a: Wide) -> Wide:
    """0, unless more bits are needed to tell the sign. At the most bits, a tie is taken as one."""
    if wide_side(a) == 0 and a.error > WIDE_EXACT and (a.bits < WIDE_MAX_BITS or a.error > -2000):
        return wide_unknown(a.bits)
    return wide(0, a.bits)


def wide_floor(a: Wide) -> Wide:
    if a.size > 80:
        return wide_blurred(a, 0)
    n = wide_nearest(a)
    return n + min(wide_side(a - n), 0) + wide_doubt(a - n)


def wide_abs(a: Wide) -> Wide:
    return -a if wide_sign(a) < 0 else a


def wide_max(a: Wide, b: Wide) -> Wide:
    if wide_side(a - b) == 0:
        return wide_blurred(a, (a - b).error + 1)
    return a if wide_side(a - b) > 0 else b


def wide_min(a: Wide, b: Wide) -> Wide:
    return -wide_max(-a, -b)


def wide_is_whole(a: Wide) -> bool:
    return a.error == WIDE_EXACT and wide_sign(a - wide_nearest(a)) == 0


def wide_power(a: Wide, n: float) -> Wide:
    """a^n for a whole n >= 0."""
    result = wide(1, a.bits)
    while n > 0:
        if n > 2 * math.floor(n / 2):
            result = result * a
        n = math.floor(n / 2)
        if n > 0:
            a = a * a
    return result


def wide_sqrt(a: Wide) -> Wide:
    """Newton's method."""
    if wide_side(a) < 0 or a.error >= WIDE_UNKNOWN:
        return wide_unknown(a.bits)
    if a.error >= a.size - 1:
        return wide_with_error(wide(0, a.bits), a.error / 2 + 1 if a.error > -1e199 else a.error)
    root = wide_two_to(a.size / 2, a.bits)
    for _ in range(60):
        step = (a / root - root) * 0.5
        root = wide_with_error(root + step, WIDE_EXACT)
        if step.size < root.size - a.bits / 2 - 4:
            break
    rest = a - root * root
    return wide_with_error(root, wide_both(rest.size, rest.error) - root.size)


def wide_exp(a: Wide) -> Wide:
    """Taylor's series for a/2^s, squared s times."""
    if wide_sign(a) < 0 and a.size > 56 and a.error < a.size - 2:
        return wide_with_error(wide(0, a.bits), -(2 ** min(a.size, 300)))
    if a.size > 56 or a.error > -1:
        return wide_unknown(a.bits)
    halvings = max(math.floor(a.size + math.sqrt(a.bits)), 0)
    a = a * wide_two_to(-halvings, a.bits)
    term = a
    total = 1 + a
    k = 1
    while term.size > -a.bits:
        k += 1
        term = term * a / k
        total = total + term
    total = wide_blurred(total, wide_both(term.size, a.error))
    for _ in range(halvings):
        total = total * total
    return total


def wide_expm1(a: Wide) -> Wide:
    if wide_both(a.size, a.error) < -a.bits / 2:
        return wide_blurred(a, 2 * wide_both(a.size, a.error))
    return wide_exp(a) - 1


def wide_odd_series(z: Wide, sign: float) -> Wide:
    """atanh z, or atan z if the sign is -1, for |z| < 1/2."""
    square = z * z * sign
    power = z
    total = z
    k = 1
    while power.size > max(z.size - z.bits, -1e199):
        k += 2
        power = power * square
        total = total + power / k
    return wide_blurred(total, wide_both(power.size, z.error))


def wide_log(a: Wide) -> Wide:
    """A guess y, plus 2 atanh((a - e^y)/(a + e^y))."""
    if wide_sign(a) <= 0 or a.error > a.size - 8 or abs(a.size) > 1e17:
        return wide_unknown(a.bits)
    guess = wide(0, a.bits)
    while abs(a.size) > 0.01:
        step = wide(a.size * math.log(2), a.bits)
        guess = guess + step
        a = a * wide_exp(-step)
        if a.error > a.size - 8:
            return wide_unknown(a.bits)
    return guess + 2 * wide_odd_series((a - 1) / (a + 1), 1)


def wide_log1p(a: Wide) -> Wide:
    if wide_both(a.size, a.error) < -a.bits / 2:
        return wide_blurred(a, 2 * wide_both(a.size, a.error))
    return wide_log(1 + a)


def wide_pow(a: Wide, b: Wide) -> Wide:
    if wide_is_whole(b) and b.size < 32:
        result = wide_power(a, abs(wide_double(b)))
        return result if wide_sign(b) >= 0 else 1 / result
    if wide_sign(a) == 0 and a.error == WIDE_EXACT and wide_side(b) > 0:
        return a
    if wide_sign(a) < 0 and wide_is_whole(b):
        return wide_exp(b * wide_log(-a)) * (1 if wide_is_whole(b * 0.5) else -1)
    return wide_exp(b * wide_log(a))


def wide_pi(bits: float) -> Wide:
    """Machin's formula."""
    one = wide(1, bits)
    return 16 * wide_odd_series(one / 5, -1) - 4 * wide_odd_series(one / 239, -1)


def wide_wave(a: Wide, k: float) -> Wide:
    """Taylor's series of the cosine (k = 0) or the sine (k = 1)."""
    if a.size > 2:
        turn = 2 * wide_pi(a.bits)
        a = a - turn * wide_nearest(a / turn)
    if a.error > 0 or a.size > 3:
        return wide_unknown(a.bits)
    term = wide_power(a, k)
    total = term
    square = -(a * a)
    while term.size > max(min(a.size, 0) - a.bits, -1e199):
        term = term * square / ((k + 1) * (k + 2))
        total = total + term
        k += 2
    return wide_blurred(total, wide_both(term.size, a.error + min(a.size, 0)) + 2)


def wide_sin(a: Wide) -> Wide:
    return wide_wave(a, 1)


def wide_cos(a: Wide) -> Wide:
    return wide_wave(a, 0)


def wide_atan2(y: Wide, x: Wide) -> Wide:
    """Halve the angle three times, and take the series."""
    if wide_side(x) < 0:
        half_turn = wide_pi(x.bits) * (-1 if wide_side(y) < 0 else 1)
        return half_turn - wide_atan2(y, -x) + wide_doubt(y)
    for _ in range(3):
        x = x + wide_sqrt(x * x + y * y)
    if (y / x).error > -2:
        return wide_unknown(x.bits)
    return 8 * wide_odd_series(y / x, -1)
