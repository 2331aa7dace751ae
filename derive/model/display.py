"""How a model and its parts show themselves in a terminal and in Jupyter."""

from importlib import import_module


class Displayed:
    """Prints as its report. That layer is above this one, so it is found by name, when needed."""

    def __str__(self) -> str:
        return import_module("derive.report").render(self, "text").rstrip()

    def _repr_markdown_(self) -> str:
        return import_module("derive.report").render(self, "md")
