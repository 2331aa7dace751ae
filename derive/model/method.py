"""The protocol of a general method: the object in `model.method` that fits the model to data."""

from functools import partial
from importlib import import_module
from typing import Any, Protocol, runtime_checkable


@runtime_checkable
class Method(Protocol):
    """What `derive.fit` needs of `model.method`."""

    def fit(self, data: Any) -> Any:
        """A `derive.Fit` of the data. Keyword-only arguments are the options of the fit."""


def fitted_by(module: str) -> Any:
    """A `fit` attribute that is the function `fit(method, data, ...)` of a module.

    The module loads on first use, so that deriving a model needs neither NumPy nor Polars.
    """
    return property(lambda method: partial(import_module(module).fit, method))
