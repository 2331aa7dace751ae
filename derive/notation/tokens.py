"""Plain text as a list of tokens, and errors that point into it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from derive.errors import InputError
from derive.notation.vocabulary import GREEK

LONGEST = 200_000  # characters
DEEPEST = 64  # nested brackets

_TOKEN = re.compile(
    rf"""(?P<number>(?:[0-9]+(?:\.(?!T\b)[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
      | (?P<name>[A-Za-z][A-Za-z0-9_]*|[{"".join(GREEK)}][0-9]*(?:_[A-Za-z0-9]+)?|∞)
      | (?P<text>'[^'\n]*'|"[^"\n]*")
      | (?P<raised>[⁰¹²³⁴⁵⁶⁷⁸⁹]+)
      | (?P<mark>\.T\b|\*\*|==|<=|>=|!=(?!=)|[-+*/^!=<>()\[\],&|~∼−×·≤≥≠])
      | (?P<other>\S)""",
    re.VERBOSE,
)
_FOLLOWS = re.compile(r"""[\w)\]!'"](?<!\band)(?<!\bor)(?<!\bnot)\s*[~∼]\s*[^\W\d]""")
_SAME = {"**": "^", "==": "=", "−": "-", "×": "*", "·": "*", "≤": "<=", "≥": ">=", "≠": "!="}
_SAME |= {"and": "&", "∼": "~"}
_SPELLED = str.maketrans({**GREEK, "∞": "oo"})
_LOWERED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")


class Token(NamedTuple):
    kind: str  # "number", "name", "text", "end", "follows", "family", "keyword", or the mark
    text: str
    at: int


def error_at(source: str, at: int, message: str) -> InputError:
    """An error that shows the formula with a caret under one column."""
    start = max(0, at - 50)
    shown = re.sub(r"\s", " ", source[start : at + 30])
    lead = "..." if start else ""
    caret = " " * (len(lead) + at - start) + "^"
    return InputError(f"column {at + 1}: {message}\n\n    {lead}{shown}\n    {caret}")


def tokenize(source: str) -> list[Token]:
    """The tokens of a formula, closed by an `end` token."""
    if len(source) > LONGEST:
        raise InputError(
            f"The formula has {len(source):,} characters, and the limit is {LONGEST:,}. "
            "Name its parts and state them separately."
        )
    tokens = []
    for match in _TOKEN.finditer(source):
        kind, text, at = str(match.lastgroup), match.group(), match.start()
        if kind == "other":
            raise error_at(source, at, f"{text!r} has no meaning in a formula.")
        if kind == "raised":
            tokens += [Token("^", "^", at), Token("number", text.translate(_LOWERED), at)]
        elif kind == "mark" or text in ("and", "or", "not"):
            tokens.append(Token(_SAME.get(text, text), text, at))
        else:
            tokens.append(Token(kind, text.translate(_SPELLED) if kind == "name" else text, at))
    tokens.append(Token("end", "", len(source)))
    return _with_law(tokens) if states_a_law(source) else tokens


def states_a_law(text: str) -> bool:
    """Is there a `~` between a quantity and a name, as in `X ~ Poisson(m)`? Before, it is "not"."""
    return ("~" in text or "∼" in text) and "\\" not in text and bool(_FOLLOWS.search(text))


def _with_law(tokens: list[Token]) -> list[Token]:
    """Marks the `~`, the family and the keywords of a law, which are no symbols."""
    marked, depth = list(tokens), None
    for i, token in enumerate(tokens[1:-1], 1):
        before, after = tokens[i - 1].kind, tokens[i + 1].kind
        if token.kind == "~" and before in ("name", "number", "text", *")]!") and after == "name":
            marked[i], depth = token._replace(kind="follows"), 0
            marked[i + 1] = tokens[i + 1]._replace(kind="family")
        elif depth == 1 and token.kind == "name" and before in "(," and after == "=":
            marked[i] = token._replace(kind="keyword")
        elif depth is not None:
            depth += (token.kind in "([") - (token.kind in ")]")
    return marked


def clauses(text: str) -> Iterator[str]:
    """The parts of a text between the commas that no bracket encloses."""
    depth, start = 0, 0
    for position, character in enumerate(text + ","):
        depth += (character in "([{") - (character in ")]}")
        parts = character == "," and depth <= 0 and text[position - 1 : position] != "\\"
        if parts or position == len(text):
            if clause := text[start:position].strip():
                yield clause
            start = position + 1
