"""Write a model once: get a checked derivation, formula tests and fast numeric functions."""

from typing import Any

import lazy_loader

from derive.display import Displayed

# The public names are listed in __init__.pyi, and each loads on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def _render(subject: Any, kind: str) -> str | bytes:
    """What a model, a result, a table or a plot prints as. Reports load on first use."""
    if kind == "png":
        from derive.report.plots import image

        return image(subject, kind)
    from derive.report import render

    return render(subject, kind)


Displayed.render = _render
__version__ = "0.2.0"
