"""Numbers from formulas: fast by default, and never silently wrong."""

from typing import TYPE_CHECKING

from numeric.lazy import lazy_names

if TYPE_CHECKING:
    from numeric.errors import NumericError as NumericError

__all__, __getattr__, __dir__ = lazy_names(
    __name__,
    {
        "NumericError": "errors",
    },
)
