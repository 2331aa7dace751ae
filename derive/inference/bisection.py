"""Bisection, over the integers or over floats, for one bracket or an array of them."""

from collections.abc import Callable
from typing import Any

import numpy as np

HALVINGS = 64  # leaves a bracket narrower than its ends' rounding


def bisect(holds: Callable[[Any], Any], inside: Any, outside: Any) -> Any:
    """The last point from `inside` towards `outside` at which a monotone condition holds.

    >>> bisect(lambda n: n * n <= 200, 0, 100)
    14
    """
    if isinstance(inside, int):
        while abs(outside - inside) > 1:
            middle = (inside + outside) // 2
            inside, outside = (middle, outside) if holds(middle) else (inside, middle)
        return inside
    for _ in range(HALVINGS):
        middle = (inside + outside) / 2
        inside, outside = np.where(holds(middle), (middle, outside), (inside, middle))
    return inside
