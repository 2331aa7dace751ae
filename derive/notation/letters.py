"""Names and words, in LaTeX and in Markdown."""

import re
from collections.abc import Callable
from functools import cache

from derive.notation.vocabulary import GREEK

_GREEK = frozenset(GREEK.values())
_ACCENTED = re.compile(r"(.+?)(bar|hat|tilde|star|prime)")
_PARTS = re.compile(r"([A-Za-z]+)(?:_?([0-9]+)|_(\w+))?", re.ASCII)
_ESCAPES = str.maketrans(
    {
        **{mark: "\\" + mark for mark in "#$%&_{}"},
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",  # or it could open an optional argument
        "]": "{]}",
    }
)
_MARKS = {
    **{mark: "\\" + mark for mark in "#$%&_{}"},
    "\\": r"\backslash ",
    "^": r"{\wedge}",
    "~": r"{\sim}",
    "<": "{<}",
    ">": "{>}",
    "|": r"\vert ",
}


def escape(text: str) -> str:
    """Words for LaTeX's text mode, in which no character is a command."""
    text = re.sub(r"[\s\x00-\x1f\x7f]+", " ", text).translate(_ESCAPES)
    if text.isascii():
        return text
    from pylatexenc.latexencode import unicode_to_latex

    return unicode_to_latex(
        text, non_ascii_only=True, unknown_char_policy="replace", unknown_char_warning=False
    )


def words(text: str, encode: Callable[[str], str] = escape) -> str:
    r"""Words in math mode. Special marks stand outside `\text`, where MathJax has no escapes."""
    parts = re.split(f"([{re.escape(''.join(_MARKS))}])", text)
    return "".join(_MARKS.get(part) or rf"\text{{{encode(part)}}}" for part in parts if part)


def markdown(text: str) -> str:
    """Words for Markdown, in which no character is markup."""
    text = re.sub(r"[\\`*_\[\]#|$~@{}]", r"\\\g<0>", text)
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


@cache
def symbol(name: str) -> str:
    r"""`muhat_0` as `\hat{\mu}_{0}`, `x1` as `x_{1}`, `I_rel` as `I_{\mathrm{rel}}`."""
    in_latex = re.fullmatch(r"\\?([A-Za-z]+)(?:(_)\{?(\w+)\}?)?", name)  # as SymPy's users write
    parts = _PARTS.fullmatch("".join(in_latex.groups("")) if in_latex else name)
    if parts is None:
        return words(name)
    stem, subscript = _stem(parts[1]), parts[2] or parts[3]
    if subscript is None:
        return stem
    return f"{stem}_{{{','.join(_stem(part, 'mathrm') for part in subscript.split('_'))}}}"


def _stem(word: str, font: str = "mathit") -> str:
    if word in _GREEK:
        return "\\" + word
    if len(word) <= 1 or word.isdigit():
        return word
    accented = _ACCENTED.fullmatch(word)
    if accented is None or not (len(accented[1]) == 1 or accented[1] in _GREEK):
        return rf"\{font}{{{word}}}"
    letter, accent = _stem(accented[1]), accented[2]
    marks = {"star": f"{letter}^{{*}}", "prime": f"{letter}'"}
    return marks.get(accent, rf"\{accent}{{{letter}}}")
