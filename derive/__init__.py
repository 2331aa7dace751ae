"""Write a model once: get a checked derivation, formula tests and fast numeric functions."""

from typing import TYPE_CHECKING

from numeric.lazy import lazy_names

if TYPE_CHECKING:
    from derive.errors import FalseStep as FalseStep
    from derive.errors import InputError as InputError

__all__, __getattr__, __dir__ = lazy_names(
    __name__,
    {
        "FalseStep": "errors",
        "InputError": "errors",
    },
)
