"""The values of functions at their edges, and the intervals on which they are real."""

from sympy import S, oo, pi


def _odd(values: dict) -> dict:
    return {0: 0, **values, **{-x: -y for x, y in values.items()}}


# The values at which a function's own form is not exact, or has no bound.
VALUES: dict[str, dict] = {
    "abs": {0: 0, oo: oo, -oo: oo},
    "floor": _odd({oo: oo}),
    "sqrt": {0: 0, oo: oo},
    "exp": {-oo: 0, 0: 1, oo: oo},
    "log": {0: -oo, 1: 0, oo: oo},
    **{name: _odd({oo: S.NaN}) for name in ("sin", "tan")},
    "cos": {0: 1, oo: S.NaN, -oo: S.NaN},
    "asin": _odd({1: pi / 2}),
    "acos": {1: 0, -1: pi},
    "atan": _odd({oo: pi / 2}),
    **{name: _odd({oo: oo}) for name in ("sinh", "asinh")},
    "cosh": {0: 1, oo: oo, -oo: oo},
    "acosh": {1: 0, oo: oo},
    **{name: _odd({oo: 1}) for name in ("tanh", "erf")},
    **{name: _odd({1: oo}) for name in ("atanh", "erfinv")},
    "erfc": {-oo: 2, 0: 1, oo: 0},
    "erfcinv": {0: oo, 1: 0, 2: -oo},
    # Not gamma: binomial(oo, 0), which is lowered to a ratio of gammas, would become oo/oo.
    "lgamma": {1: 0, 2: 0, oo: oo},
    "lambertw": {0: 0, oo: oo},
}
# Each of these inverts a real function, so it is real just on this interval.
DOMAINS = {
    **dict.fromkeys(("sqrt", "log"), (0, None)),
    **dict.fromkeys(("asin", "acos", "atanh"), (-1, 1)),
    **dict.fromkeys(("atan", "asinh"), (None, None)),
    "acosh": (1, None),
    "lambertw": (-1 / S.Exp1, None),
}
