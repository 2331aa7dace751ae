"""Side-by-side timing."""

import math
import time
import timeit
from functools import partial
from typing import Any


def timer(call: partial[Any]) -> timeit.Timer:
    """Times the call as a user would write it, with no wrapper."""
    names = {f"v{i}": value for i, value in enumerate(call.args)}
    return timeit.Timer(
        f"f({', '.join(names)})", timer=time.process_time, globals={"f": call.func, **names}
    )


def fastest(calls: list[tuple[str, partial[Any]]]) -> dict[str, float]:
    """The least time of each name's calls, which take turns so that they meet the same noise."""
    best = dict.fromkeys((name for name, _ in calls), math.inf)
    timers = [(name, timer(call)) for name, call in calls]
    costs = [max(min(clock.repeat(3, 1)), 1e-7) for _, clock in timers]
    for turn in range(25):
        for (name, clock), cost in zip(timers, costs):
            if turn < 0.15 / cost:
                number = max(1, int(5e-4 / cost))
                best[name] = min(best[name], clock.timeit(number) / number)
    return best
