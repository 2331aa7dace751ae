"""How a model and its parts show themselves in a terminal and in Jupyter."""

from collections.abc import Callable
from typing import Any, ClassVar


class Displayed:
    """Prints as its report. The package supplies `render(subject, kind)`, so a model needs none."""

    render: ClassVar[Callable[[Any, str], Any]]

    def __str__(self) -> str:
        return Displayed.render(self, "text").rstrip()

    def _repr_markdown_(self) -> str:
        return Displayed.render(self, "md")
