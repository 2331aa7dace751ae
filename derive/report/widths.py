"""How wide TeX will set a formula, estimated in ems without running TeX."""

import re
from collections.abc import Iterator, Sequence

_TOKEN = re.compile(r"\\(?:begin|end)\{\w+\}|\\[A-Za-z]+|\\.|\S")
_SCRIPT = 0.76
_WIDTHS = {
    **dict.fromkeys(r"+ - \times \land \lor".split(), 1.23),
    **dict.fromkeys(r"= < > \leq \geq \neq \to \propto \approx".split(), 1.34),
    **dict.fromkeys(r"( ) [ ] , ; i j l t".split(), 0.42),
    **dict.fromkeys(r". ! ' \lvert \rvert \, \;".split(), 0.28),
    **dict.fromkeys(r"m w M N W \infty \quad \int".split(), 1.0),
    **dict.fromkeys(r"\left \right \Bigl \Bigr \biggl \biggr \Big".split(), 0.38),
    **dict.fromkeys(r"\log \exp \sin \cos \tan \Pr \det \sinh \cosh \tanh \max \min".split(), 1.8),
    **dict.fromkeys(r"\arcsin \arccos \arctan \iff \implies".split(), 2.9),
    **dict.fromkeys(
        r"\mathopen \mathrm \mathit \bar \hat \tilde \middle \displaystyle".split(), 0.0
    ),
    r"\operatorname": 0.2,
    r"\cdot": 0.73,
    r"\mid": 0.84,
    r"\sqrt": 1.0,
}
_STACKS = {r"\frac": 0.25, r"\tfrac": 0.1, r"\binom": 1.5}
_LIMITS = {r"\sum": 1.45, r"\prod": 1.3, r"\lim": 1.4}


def width(latex: str) -> float:
    """The width in display style, erring a little on the wide side."""
    spaced = re.sub(r"\\text\{[^{}]*\}", lambda text: text[0].replace(" ", r"\;"), latex)
    return _row(_TOKEN.findall(spaced)[::-1])


def text_width(text: str) -> float:
    """The width of words in a roman font."""
    return sum(
        0.32 if c in " fijlrt.,;:'" else 0.78 if c in "mw" or c.isupper() else 0.52 for c in text
    )


def _row(tokens: list[str]) -> float:
    """Consume tokens, last first, up to the end of the group or the cell."""
    total = 0.0
    while tokens and tokens[-1] not in ("}", "&", r"\\") and not tokens[-1].startswith(r"\end"):
        head = tokens[-1]
        base = _atom(tokens)
        scripts = max(_scripts(tokens), default=0.0)
        stacked = head in _LIMITS or head == r"\underbrace"
        total += max(base, scripts) + 0.2 if stacked else base + scripts
    return total


def _scripts(tokens: list[str]) -> Iterator[float]:
    while tokens and tokens[-1] in ("^", "_"):
        tokens.pop()
        yield _SCRIPT * _atom(tokens) + 0.05


def _atom(tokens: list[str]) -> float:
    token = tokens.pop() if tokens else ""
    if token == "{":
        inside = _row(tokens)
        del tokens[-1:]
        return inside
    if token in _STACKS:
        return max(_atom(tokens), _atom(tokens)) + _STACKS[token]
    if token in (r"\underbrace", r"\text"):
        return _atom(tokens)
    if token.startswith(r"\begin"):
        return _array(tokens)
    ordinary = 0.5 if token.isdigit() else 0.78 if token.isupper() else 0.56
    return _LIMITS.get(token) or _WIDTHS.get(token, ordinary)


def _array(tokens: list[str]) -> float:
    columns: dict[int, float] = {}
    column, mark = 0, "&"
    while mark in ("&", r"\\"):
        columns[column] = max(columns.get(column, 0.0), _row(tokens))
        mark = tokens.pop() if tokens else ""
        column = column + 1 if mark == "&" else 0
    return sum(columns.values()) + len(columns) + 1.0


def fair_share(widths: Sequence[float], room: float) -> float:
    """The width to which the widest columns must be cut for all of them to fit."""
    for i, size in enumerate(sorted(widths)):
        if size > room / (len(widths) - i):
            return room / (len(widths) - i)
        room -= size
    return max(widths, default=0.0) + 4
