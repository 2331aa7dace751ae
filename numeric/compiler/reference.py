"""The last tier: what machine code does not settle goes to the reference evaluator."""

import math
import sys
import time
import warnings
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import sympy

from numeric import held
from numeric.compiler.symbolic.expressions import transformed
from numeric.errors import SlowEvaluationWarning
from numeric.exact import Evaluator, Value
from numeric.exact.combinatorial import RECIPROCALS

WARN_AFTER = 1.0  # seconds


class Reference:
    """One formula, at points that have a value for each name."""

    def __init__(self, entry: sympy.Basic, names: Sequence[str], digits: int | None) -> None:
        self._entry, self._names, self._digits = entry, names, digits
        self._evaluator = Evaluator(entry, names)
        self._at_poles: dict[frozenset[str], Evaluator] = {}

    def at(self, point: Sequence[Any], kind: np.dtype) -> Any:
        """A float, a complex number or an mpmath number."""
        value = self._value(self._evaluator, point, kind)
        if value.status == "undefined" and kind != np.complex128:
            value = self._value(self._with_poles(point), point, kind)
        if self._digits:
            return value.mpmath()
        return float(value) if kind == np.float64 else complex(value)

    def _with_poles(self, point: Sequence[Any]) -> Evaluator:
        negative_zeros = frozenset(
            name
            for name, x in zip(self._names, point)
            if isinstance(x, float) and x == 0 and math.copysign(1, x) < 0
        )
        if negative_zeros not in self._at_poles:
            rule = partial(_at_pole, negative_zeros)
            limiting = sympy.Integral | sympy.Limit | sympy.Derivative
            entry = transformed(held.hold(self._entry), rule, limiting)
            self._at_poles[negative_zeros] = Evaluator(entry, self._names)
        return self._at_poles[negative_zeros]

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


def _at_pole(negative_zeros: frozenset[str], x: Any) -> Any:
    """A power or an angle with the value that NumPy gives it at 0."""
    if isinstance(x, sympy.atan2):
        at_origin = sympy.And(*(sympy.Eq(arg, 0, evaluate=False) for arg in x.args))
        return held.Piecewise((0, at_origin), (x, True))
    if not x.is_Pow or (x.exp.is_Number and x.exp > 0) or type(x.base).__name__ in RECIPROCALS:
        return None
    if x.base.is_Number and x.base != 0:
        return None
    at_pole = sympy.Eq(x.base, 0, evaluate=False)
    if not x.exp.is_Number:
        at_pole = sympy.And(at_pole, sympy.Lt(x.exp, 0, evaluate=False), evaluate=False)
    is_odd = x.exp.is_Integer and x.exp % 2 == 1
    sign = -1 if is_odd and x.base.is_Symbol and x.base.name in negative_zeros else 1
    return held.Piecewise((sign * sympy.oo, at_pole), (x, True))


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
