"""A model's plots, drawn by matplotlib."""

from io import BytesIO
from itertools import cycle

import matplotlib
from matplotlib.figure import Figure
from matplotlib.mathtext import MathTextParser

from derive.model.exhibits import Plot, Prose
from derive.notation import latex, plain
from derive.notation.tree import Node

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_STYLE = {
    "font.family": "STIXGeneral",
    "font.size": 10.5,
    "mathtext.fontset": "cm",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "svg.hashsalt": "derive",  # or each run would name the shapes differently
}
_MARKS = {"line": "-", "dashed": "--", "points": "o"}
_NO_DATE = {"pdf": {"CreationDate": None}, "svg": {"Date": None}, "png": {}}


def figure(plot: Plot) -> Figure:
    """The plot as a matplotlib figure, free of pyplot and of any display."""
    with matplotlib.rc_context(_STYLE):
        drawn = Figure(figsize=(5.2, 3.1), layout="tight")
        axes = drawn.add_subplot(xlabel=_label(plot.x), ylabel=_label(plot.y))
        curves = list(plot.curves())
        bars = [curve for curve in curves if curve.style == "bars"]
        for curve, colour in zip(curves, cycle(_COLOURS)):
            shared = {"color": colour, "label": _label(plot.read(curve.label))}
            if curve.style == "bars":
                axes.bar(curve.xs, curve.ys, alpha=1 if len(bars) == 1 else 0.6, **shared)
            else:
                axes.plot(curve.xs, curve.ys, _MARKS[curve.style], markersize=3.5, **shared)
        if plot.log_x:
            axes.set_xscale("log")
        if plot.log_y:
            axes.set_yscale("log")
        if len(curves) > 1 and any(curve.label for curve in curves):
            axes.legend(fontsize=9)
    return drawn


def image(plot: Plot, kind: str) -> bytes:
    """The plot as a `pdf`, `svg` or `png` file, the same on every run."""
    buffer = BytesIO()
    with matplotlib.rc_context(_STYLE):
        figure(plot).savefig(buffer, format=kind, dpi=130, metadata=_NO_DATE[kind])
    return buffer.getvalue()


def _label(parts: Prose) -> str:
    return "".join(x.replace("$", r"\$") if isinstance(x, str) else _math(x) for x in parts)


def _math(node: Node) -> str:
    """matplotlib reads only part of LaTeX; anything else is shown as plain text."""
    text = f"${latex(node)}$"
    try:
        MathTextParser("path").parse(text)
    except ValueError:
        return plain(node, compact=True)
    return text
