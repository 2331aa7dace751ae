"""`derive.fit`: hand the data to the general method that the model was built on."""

from functools import lru_cache
from inspect import signature
from numbers import Integral, Real
from typing import Any

from derive.errors import InputError, suggest
from derive.inference.result import Fit
from derive.model.method import Method
from derive.theory.likelihood.line import line_model

MIN_TAIL = 1e-9  # of a level: nearer to 0 or 1, rounding error decides the interval


def fit(model: Any, data: Any, **options: Any) -> Fit:
    """Fit a model, or a line such as "y[i] ~ Poisson(r*t[i])", to a file, mapping or data frame.

    The options depend on the model's method.
    """
    if isinstance(model, str):
        model = _line(model, options.pop("assume", ""))
    if not isinstance(model.method, Method):
        raise InputError(
            f"The model {model.title!r} does not say what is observed, so it cannot be fitted. "
            "A model file says so with a general method, such as incomplete_data(model, ...)."
        )
    _check_names(model, options)
    _check_numbers(options)
    return model.method.fit(data, **options)


@lru_cache(maxsize=32)
def _line(text: str, assume: str) -> Any:
    """A model in one line. It is kept, so that a second fit derives and compiles nothing."""
    if "~" not in text and "∼" not in text:
        raise InputError(f"Load the model first: derive.fit(derive.load({text!r}), data).")
    return line_model(text, assume=assume)


def _check_names(model: Any, options: dict[str, Any]) -> None:
    arguments = signature(model.method.fit).parameters.values()
    known = [each.name for each in arguments if each.kind is not each.VAR_KEYWORD][1:]
    if any(each.kind is each.VAR_KEYWORD for each in arguments):
        return
    for name in options:
        if name not in known:
            hint = suggest(name, known) or f" It takes {', '.join(known) or 'none'}."
            raise InputError(f"The fit of {model.title!r} has no option {name!r}.{hint}")


def _check_numbers(options: dict[str, Any]) -> None:
    level, seed = options.get("level", 0.95), options.get("seed", 0)
    if not (isinstance(level, Real) and MIN_TAIL <= float(level) <= 1 - MIN_TAIL):
        raise InputError(
            f"The level must lie between 0 and 1, as 0.95 does, and {MIN_TAIL:g} or more from each."
        )
    if not isinstance(seed, Integral) or int(seed) < 0:
        raise InputError(f"The seed must be a whole number, 0 or more, and is {seed!r}.")
