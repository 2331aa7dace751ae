"""The text of a failure: its kind, the simplest point, both values, and what to do."""

import cmath
import math
import textwrap
from typing import Any

import numpy as np

from derive.matching.judge import Judge, Mismatch
from derive.matching.search import Cause, Failure
from derive.matching.stable import stable_form

SINGLE_PRECISION = (
    "{name} returns float32, which has about 7 digits, and the default tolerance is for double "
    "precision.\nJAX computes in float32 unless you first call "
    'jax.config.update("jax_enable_x64", True).\nTo test it in single precision, pass rtol=1e-4.'
)


def message(failure: Failure, judge: Judge) -> str:
    """All that the user is told of a failure."""
    caller, mismatch = judge.caller, failure.mismatch
    formula, values = caller.formula, judge.cases.arguments(mismatch.comparison.case)
    where = ", ".join(f"{name} = {_plain(values[name])}" for name in sorted(values))
    entry = ""
    if len(formula.entries) > 1:
        shape = [length for length in formula.shape if length != 1]
        entry = str([int(i) for i in np.unravel_index(mismatch.entry, shape)])
    paragraphs = [
        f"{caller.name} does not match the formula: {failure.cause.value}.",
        f"    {textwrap.shorten(formula.text, 400, placeholder=' ...')}",
        f"At {where or 'its one point'}{f', in entry {entry}' if entry else ''}:\n"
        + _values(mismatch),
        f"To reproduce:\n    {caller.line(values)}  # should be {_number(mismatch.exact)}"
        + (f" at {entry}" if entry else ""),
        _advice(failure, judge),
    ]
    if caller.is_order_guessed and not failure.passed:
        paragraphs.append(
            f"{caller.name} has no parameter names, so it was given its arguments in alphabetical "
            f"order, as by given={caller.positional}. Pass another order if that is wrong."
        )
    return "\n\n".join(filter(None, paragraphs))


def _values(mismatch: Mismatch) -> str:
    raised = mismatch.comparison.raised
    got = (
        f"raises {type(raised).__name__}: {raised}" if raised else f"gives  {_number(mismatch.got)}"
    )
    lines = [f"    the function {got}", f"    the formula is      {_number(mismatch.exact)}"]
    if math.isfinite(mismatch.error):
        lines.append(f"    relative error      {mismatch.error:.2g}")
    return "\n".join(lines)


def _advice(failure: Failure, judge: Judge) -> str:
    mismatch = failure.mismatch
    if failure.cause is Cause.WRONG_FORMULA:
        advice = "Rounding does not explain the difference."
        if mismatch.error < 1e-3:
            advice += " If the function is meant as an approximation, pass rtol."
        return advice
    if failure.cause is Cause.NO_VALUE:
        return "If the function need not work there, leave the point out with assume."
    is_range = not cmath.isfinite(mismatch.got)
    advice = (
        "A step overflows, although the result does not. "
        if is_range
        else "Rounding or underflow on the way costs digits that the arguments determine. "
    )
    advice += "If that does not matter, narrow assume or pass rtol or atol."
    if form := stable_form(judge, failure):
        advice += "\nThis form is accurate there, and at the points that passed:\n\n"
        advice += textwrap.indent(form, "    ")
    return advice


def _number(x: complex) -> str:
    return repr(x) if x.imag else repr(float(x.real))


def _plain(value: Any) -> str:
    return str(value.tolist()) if isinstance(value, np.ndarray) else repr(value).removesuffix(".0")
