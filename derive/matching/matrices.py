"""Compares a function of arrays with a matrix formula, at small exact matrices of unequal sizes."""

import random
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import sympy
from flint import arb, ctx, fmpq

from derive.errors import InputError
from derive.matching.calling import Caller, Given
from derive.matching.specification import Specification
from derive.model.matrices.computing import MatrixFormula
from derive.notation import plain, tree
from derive.proof.kernel.matrices.shapes import SCALAR
from derive.proof.refutation.matrices.evaluation import Instance
from derive.proof.refutation.matrices.numbers import Array, Undefined, Unknown, each
from derive.proof.refutation.matrices.sampler import MatrixSampler

MAX_SIZINGS = 16
DRAWS = 3  # at each choice of sizes
BITS = 256  # of a value that is not rational
CANCELLED = 1e-11  # of the typical value: the error that is excused where terms cancel
NUDGE = 10**-9  # an error is excused if this relative change in the arguments explains it


def assert_matches_matrices(
    function: Callable[..., Any], formula: MatrixFormula, rtol: float, atol: float, given: Given
) -> None:
    """Fail a test unless a function has the formula's value at each instance."""
    __tracebackhide__ = True
    text, facts = plain(formula.node), formula.context.facts
    symbols = tuple(sympy.Symbol(x.name) for x in formula.arguments)
    caller = Caller(function, Specification(text, symbols, (), facts, ()), given)
    with ctx.workprec(BITS):
        cases = list(_cases(formula))
    if not cases:
        raise InputError(
            f"No small matrices were found that satisfy the assumptions and give {text} a value. "
            "Check the assumptions, and use symbolic sizes."
        )
    sizes = [np.abs(expected).max() for _, expected, _ in cases if expected.any()]
    atol += CANCELLED * float(np.median(sizes or [1]))
    for instance, expected, slack in cases:
        values = {name: _argument(instance, name) for name in caller.passed}
        at = "".join(f"\n    {name} = {np.asarray(x).tolist()}" for name, x in values.items())
        heading = f"{caller.name} does not match {text}.\n\nAt{at}\n"
        try:
            found = _called(caller, values)
        except Exception as error:
            raise AssertionError(f"{heading}it raises {error!r}.") from error
        if found.squeeze().shape != expected.squeeze().shape:
            raise AssertionError(f"{heading}its shape is {found.shape}, not {expected.shape}.")
        allowed = atol + rtol * np.abs(expected).max() + slack
        if not np.abs(found.reshape(expected.shape) - expected).max() <= allowed:
            value = expected.reshape(found.shape).tolist()
            raise AssertionError(
                f"{heading}it gives\n    {found.tolist()}\nbut the value is\n    {value}"
            )


def _cases(formula: MatrixFormula) -> Iterator[tuple[Instance, np.ndarray, float]]:
    """Instances, small ones first, each with the exact value and the error that is excused."""
    sampler, rng = MatrixSampler(formula.node, formula.context.shapes), random.Random(0)
    sizings = sampler.sizings
    if len(sizings) > MAX_SIZINGS:
        chosen = rng.sample(range(len(sizings)), MAX_SIZINGS)
        sizings = [sizings[i] for i in sorted(chosen)]
    for sizes in (x for x in sizings for _ in range(DRAWS * MAX_SIZINGS // len(sizings))):
        try:
            if instance := sampler.draw(sizes, 4):
                for matrix in formula.inverted:
                    instance.of(tree.Pow(matrix, tree.Neg(tree.Number("1"))))
                expected = _floats(instance.of(formula.node))
                if np.isfinite(expected).all():
                    yield instance, expected, _slack(formula, instance, expected, sampler, rng)
        except Undefined:
            continue
        except Unknown as operation:
            raise InputError(f"The formula cannot be evaluated: {str(operation):.200}") from None


def _slack(
    formula: MatrixFormula,
    instance: Instance,
    expected: np.ndarray,
    sampler: MatrixSampler,
    rng: random.Random,
) -> float:
    """How far the value moves when each entry is nudged."""

    def nudged(x: Any) -> Any:
        return x * (1 + fmpq(rng.randint(-1000, 1000), round(1000 / NUDGE)))

    fixed = {*sampler.integers, *sampler.solved}
    values = {x: each(nudged, v) for x, v in instance.values.items() if x not in fixed}
    with suppress(Undefined):
        moved = _floats(instance.changing(values).of(formula.node))
        return float(np.abs(moved - expected).max())
    return 0.0


def _floats(exact: Array) -> np.ndarray:
    return each(_float, exact).astype(float)


def _float(x: Any) -> float:
    """A rational or a ball as a double. A ball that is too wide says nothing."""
    if isinstance(x, arb) and 0 in x and x.rad() < 2.0 ** (-BITS // 2):
        return 0.0
    if isinstance(x, arb) and not x.rel_accuracy_bits() > 53:
        raise Undefined
    return float(x)


def _argument(instance: Instance, name: str) -> Any:
    """A number, a flat array for a vector, or a matrix."""
    shape, value = instance.shapes.of(tree.Name(name)), _floats(instance.named(name))
    if shape != SCALAR:
        return value[:, 0] if shape.cols == 1 else value
    is_whole = instance.shapes.facts.is_integer(sympy.Symbol(name))
    return int(value.item()) if is_whole else value.item()


def _called(caller: Caller, values: dict[str, Any]) -> np.ndarray:
    keywords = {parameter: values[name] for parameter, name in caller.keywords.items()}
    with np.errstate(all="ignore"):
        return np.asarray(caller.function(*map(values.get, caller.positional), **keywords))
