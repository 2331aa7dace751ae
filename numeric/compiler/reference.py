"""The last tier: what machine code does not settle goes to the reference evaluator."""

import sys
import time
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import sympy

from numeric.errors import SlowEvaluationWarning
from numeric.exact import Evaluator, Value

WARN_AFTER = 1.0  # seconds


class Reference:
    """One formula, at points that have a value for each name."""

    def __init__(self, entry: sympy.Basic, names: Sequence[str], digits: int | None) -> None:
        self._evaluator, self._digits = Evaluator(entry, names), digits

    def at(self, point: Sequence[Any], kind: np.dtype) -> Any:
        """A float, a complex number or an mpmath number."""
        value = self._value(self._evaluator, point, kind)
        if self._digits:
            return value.mpmath()
        return float(value) if kind == np.float64 else complex(value)

    def _value(self, evaluator: Evaluator, point: Sequence[Any], kind: np.dtype) -> Value:
        if kind == np.float64:
            return evaluator.rounded(*point)
        if self._digits:
            return evaluator.value(*point, digits=self._digits)
        value = evaluator.value(*point)
        for digits in (40, 100, 360, 700):  # until the smaller part is accurate too, or underflows
            if value.status != "number" or not value.rigorous or _is_accurate(value):
                break
            closer = evaluator.value(*point, digits=digits)
            value = closer if closer.status == "number" else value
        return value


def _is_accurate(value: Value) -> bool:
    return all(
        part.rel_accuracy_bits() > 45 or float(part.abs_upper()) < 2.0**-1060
        for part in (value.ball.real, value.ball.imag)
    )


class Stopwatch:
    """Warns once when a call has spent long in the reference evaluator."""

    def __init__(self) -> None:
        self._start: float | None = None
        self._has_warned = False

    def start(self) -> None:
        """Begin timing, unless that has begun."""
        self._start = self._start or time.monotonic()

    def check(self, cause: str) -> None:
        """Warn, if it is time to."""
        if self._start and not self._has_warned and time.monotonic() - self._start > WARN_AFTER:
            self._has_warned = True
            message = f"This call is slow: it uses the reference evaluator, because {cause}"
            warnings.warn(message, SlowEvaluationWarning, stacklevel=_depth_of_caller())


def _depth_of_caller() -> int:
    """The stack level of the first frame outside the compiler."""
    frame, level = sys._getframe(1), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("numeric.compiler"):
        frame, level = frame.f_back, level + 1
    return level
