"""The public face of matching: assert_matches."""

import math
from collections.abc import Callable
from numbers import Real
from typing import Any

from derive.errors import InputError
from derive.matching.calling import Caller, Given
from derive.matching.cases import Cases
from derive.matching.judge import Comparison, Judge
from derive.matching.matrices import assert_matches_matrices
from derive.matching.message import SINGLE_PRECISION, message
from derive.matching.search import MismatchSearch
from derive.matching.specification import Subject, specify
from derive.model.matrices.computing import matrix_formula
from derive.proof import Assumptions
from numeric.errors import NumericError


def assert_matches(
    function: Callable[..., Any],
    formula: Subject,
    assume: str | Assumptions = "",
    *,
    rtol: float | None = None,
    atol: float = 0.0,
    given: Given = None,
) -> None:
    """Fail a test unless a function computes a formula, a model's result, or a list of either.

    It is tried at seeded points that `assume` allows, edges and extreme sizes included. Arguments
    go by name: `given={"sigma": "s"}` passes the symbol sigma as s, and `given=["a", "x"]` passes
    symbols by position. Errors that conditioning explains are allowed, on top of `rtol` and `atol`.

    >>> assert_matches(math.log1p, "log(1 + x)", assume="x > -1")
    """
    __tracebackhide__ = True  # pytest then points at the caller's line
    for name, tolerance in {"rtol": 0 if rtol is None else rtol, "atol": atol}.items():
        if not (isinstance(tolerance, Real) and 0 <= float(tolerance) < math.inf):
            raise InputError(f"{name} must be a finite number, at least 0, not {tolerance!r}.")
    if not callable(function):
        raise InputError(
            f"Give the function first and then the formula: {function!r:.80} is not callable."
        )
    if isinstance(formula, list | tuple) and any(matrix_formula(x, assume) for x in formula):
        raise InputError("A list cannot hold symbolic matrices. Test each formula by itself.")
    if of_matrices := matrix_formula(formula, assume):
        tolerance = 1e-9 if rtol is None else rtol
        assert_matches_matrices(function, of_matrices, tolerance, atol, given)
        return
    specification = specify(formula, assume)
    caller = Caller(function, specification, given)
    judge = Judge(caller, Cases(specification, caller.passed), atol)
    search = MismatchSearch(judge, rtol)
    try:
        failure = search.run(_adapted(search, judge))
    except NumericError as error:
        raise InputError(f"The formula cannot be evaluated. {error}") from None
    if failure:
        raise AssertionError(message(failure, judge)) from failure.mismatch.comparison.raised


def _adapted(search: MismatchSearch, judge: Judge) -> Comparison:
    """The first comparison, after learning how to call the function and if it uses float32."""
    __tracebackhide__ = True
    first, caller = search.first(), judge.caller
    if isinstance(first.raised, TypeError | AttributeError | IndexError | ValueError):
        for way in (True, False), (False, True), (True, True), (False, False):
            caller.needs_positions, caller.needs_arrays = way
            if (again := judge.compare(first.case)) and not again.raised:
                first = again
                break
    if first.raised or not caller.is_single(caller(judge.cases.arguments(first.case))):
        return first
    if search.is_default:
        raise AssertionError(SINGLE_PRECISION.format(name=caller.name))
    judge.use_single_precision()
    return search.first()
