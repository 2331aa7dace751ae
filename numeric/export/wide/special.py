"""Gamma, error and hypergeometric functions of wide numbers."""

import math

from numeric.export.wide.elementary import (
    WIDE_MAX_TERMS,
    wide_abs,
    wide_blurred,
    wide_exp,
    wide_is_negligible,
    wide_is_whole,
    wide_log,
    wide_pi,
    wide_pow,
    wide_power,
    wide_side,
    wide_sin,
    wide_sqrt,
    wide_unknown,
)
from numeric.export.wide.integers import Wide, wide, wide_double, wide_sign, wide_two_to


def wide_hyper(count: float, a: Wide, b: Wide, c: Wide, z: Wide) -> Wide:
    """0F1(c; z), 1F1(a; c; z) or 2F1(a, b; c; z), by the count of upper parameters."""
    term = wide(1, z.bits)
    total = term
    for k in range(WIDE_MAX_TERMS):
        ratio = z / ((c + k) * (k + 1))
        if count > 0:
            ratio = ratio * (a + k)
        if count > 1:
            ratio = ratio * (b + k)
        term = term * ratio
        total = total + term
        if wide_is_negligible(term, total) and ratio.size < 0 and k + wide_double(c) > 0:
            return wide_blurred(total, term.size + 16)
    return wide_unknown(z.bits)


def wide_lowergamma(a: Wide, x: Wide) -> Wide:
    if wide_double(x) > max(2 * wide_double(a) + 4 * x.bits, 20 * x.bits):
        return wide_gamma(a) - wide_uppergamma(a, x)
    return wide_pow(x, a) * wide_exp(-x) / a * wide_hyper(1, wide(1, x.bits), a, a + 1, x)


def wide_uppergamma(a: Wide, x: Wide) -> Wide:
    """Far out, the asymptotic series."""
    if wide_double(x) < 2 * abs(wide_double(a)) + 2 * x.bits:
        return wide_gamma(a) - wide_lowergamma(a, x)
    term = wide(1, x.bits)
    total = term
    k = 0
    while not wide_is_negligible(term, total):
        k += 1
        term = term * (a - k) / x
        total = total + term
    return wide_blurred(total, term.size + 2) * wide_exp((a - 1) * wide_log(x) - x)


def wide_erf(a: Wide) -> Wide:
    if a.size > 3:
        return (1 - wide_erfc(wide_abs(a))) * wide_sign(a)
    one = wide(1, a.bits)
    series = wide_hyper(1, one, one, one * 1.5, a * a)
    return 2 * a * series * wide_exp(-(a * a)) / wide_sqrt(wide_pi(a.bits))


def wide_erfc(a: Wide) -> Wide:
    if a.size <= 3:
        return 1 - wide_erf(a)
    root = wide_sqrt(wide_pi(a.bits))
    if wide_double(a * a) < 2 * a.bits + 1:
        tail = 1 - wide_lowergamma(wide(0.5, a.bits), a * a) / root
    else:
        tail = wide_uppergamma(wide(0.5, a.bits), a * a) / root
    return tail if wide_sign(a) > 0 else 2 - tail


def wide_gamma(a: Wide) -> Wide:
    x = wide_double(a)
    if wide_is_whole(a) and x > 0 and x < 3000:
        product = wide(1, a.bits)
        part = 1.0
        for k in range(1, math.floor(x)):
            part = part * k
            if part > 1e12:
                product = product * part
                part = 1.0
        return product * part
    if wide_sign(a) <= 0 or a.error > a.size - 8:
        if wide_side(a) == 0 or wide_is_whole(a):
            return wide_unknown(a.bits)
        return wide_pi(a.bits) / (wide_sin(wide_pi(a.bits) * a) * wide_gamma(1 - a))
    if a.size > min(a.bits / 16, 15):
        return wide_exp(wide_lgamma(a))
    # The integral up to a point beyond which the rest does not show.
    far = math.floor(x + a.bits + math.sqrt(2 * x * a.bits))
    part_of_it = wide_lowergamma(a, wide(far, a.bits))
    return wide_blurred(part_of_it, part_of_it.size - a.bits)


def wide_reciprocal_gamma(a: Wide) -> Wide:
    if wide_is_whole(a) and wide_sign(a) <= 0:
        return wide(0, a.bits)
    return 1 / wide_gamma(a)


def wide_lgamma(a: Wide) -> Wide:
    """Stirling's series, for a large argument."""
    if wide_sign(a) <= 0 or a.size <= min(a.bits / 16, 15):
        return wide_log(wide_gamma(a))
    y = 1 / (a * a)
    series = y * (y * (y * 43867 / 244188 - wide(3617, a.bits) / 122400) + 1 / wide(156, a.bits))
    series = y * (y * (series - wide(691, a.bits) / 360360) + 1 / wide(1188, a.bits))
    series = y * (y * (series - 1 / wide(1680, a.bits)) + 1 / wide(1260, a.bits))
    series = (y * (series - 1 / wide(360, a.bits)) + 1 / wide(12, a.bits)) / a
    leading = (a - 0.5) * wide_log(a) - a + wide_log(2 * wide_pi(a.bits)) * 0.5
    return wide_blurred(leading + series, 1 - 19 * a.size)


def wide_polygamma(order: Wide, a: Wide) -> Wide:
    """A central difference of the log-gamma function, whose error is of the order of step^2."""
    n = wide_double(order) + 1
    shift = math.floor(min(a.bits, 19 * a.size if a.size > 15 else a.bits) / (n + 2))
    if wide_side(a) <= 0:
        return wide_unknown(a.bits)
    step = wide_two_to(math.floor(a.size) - shift, a.bits)
    total = wide(0, a.bits)
    weight = 1.0
    for k in range(math.floor(n) + 1):
        total = total + weight * wide_lgamma(a + step * (n / 2 - k))
        weight = -weight * (n - k) / (k + 1)
    total = total / wide_power(step, n)
    return wide_blurred(total, (max(total.size, 0) if n == 1 else total.size) - 2 * shift + n + 4)
