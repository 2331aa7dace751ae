"""The LaTeX that we print, as MathML for a web page."""

import re

from latex2mathml.converter import convert


def mathml(latex: str, display: str = "block") -> str:
    """One <math> element. It must not be given a user's own TeX, which it does not escape."""
    # The converter would set a single upright letter, such as the constant e, in italics.
    latex = re.sub(r"\\mathrm(\{[A-Za-z]\})", r"\\text\1", latex)
    # It would put an element inside an <mo>, after which a browser shows the rest as plain text.
    latex = latex.replace(r"\mathopen{}", "")
    latex = re.sub(r"\\(iff|implies)\b", r"\\;\g<0>\\;", latex)
    mathml = convert(latex, display=display) if latex else ""
    # Chromium draws nothing for a stretchy bar.
    return mathml.replace('<mo stretchy="true">&#x000AF;', '<mo stretchy="false">&#x002C9;')
