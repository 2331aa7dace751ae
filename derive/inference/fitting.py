"""`derive.fit`: hand the data to the general method that the model was built on."""

from importlib import import_module
from inspect import signature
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
    if not 0 < options.get("level", 0.5) < 1:
        raise InputError("The level must lie between 0 and 1, as 0.95 does.")
    return fitter(model.method, data, **options)
