"""`derive.fit`: hand the data to the general method that the model was built on."""

from importlib import import_module
from inspect import signature
from numbers import Integral, Real
from typing import Any

from derive.errors import InputError, suggest
from derive.inference.result import Fit

# The class of a model's method, and the module of this package that fits it.
FITTERS = {
    "Likelihood": "sample_fit",
    "Shrinkage": "shrinkage_fit",
    "Survey": "survey_fit",
    "UpperEnd": "serial_fit",
    "IncompleteData": "likelihood_fit",
}

MIN_TAIL = 1e-9  # of a level: nearer to 0 or 1, rounding error decides the interval


def fit(model: Any, data: Any, **options: Any) -> Fit:
    """Fit a model to a file, mapping, array or data frame. The options depend on its method."""
    if isinstance(model, str):
        raise InputError(f"Load the model first: derive.fit(derive.load({model!r}), data).")
    home = FITTERS.get(type(model.method).__name__)
    if home is None:
        raise InputError(
            f"The model {model.title!r} does not say what is observed, so it cannot be fitted. "
            "A model file says so with a general method, such as incomplete_data(model, ...)."
        )
    fitter = import_module(f"{__package__}.{home}").fit
    known = [name for name, p in signature(fitter).parameters.items() if p.kind is p.KEYWORD_ONLY]
    for name in options:
        if name not in known:
            hint = suggest(name, known) or f" It takes {', '.join(known)}."
            raise InputError(f"The fit of {model.title!r} has no option {name!r}.{hint}")
    _check_numbers(options)
    return fitter(model.method, data, **options)


def _check_numbers(options: dict[str, Any]) -> None:
    level, seed = options.get("level", 0.95), options.get("seed", 0)
    if not (isinstance(level, Real) and MIN_TAIL <= float(level) <= 1 - MIN_TAIL):
        raise InputError(
            f"The level must lie between 0 and 1, as 0.95 does, and {MIN_TAIL:g} or more from each."
        )
    if not isinstance(seed, Integral) or int(seed) < 0:
        raise InputError(f"The seed must be a whole number, 0 or more, and is {seed!r}.")
