"""The LaTeX reader. It never guesses: notation that is unknown or ambiguous is an error."""

import re
from collections.abc import Collection

from derive.errors import InputError
from derive.notation.plain_printer import plain
from derive.notation.tex.cursor import Context
from derive.notation.tex.readings import readings, survey
from derive.notation.tex.tokens import Unreadable, lex, nested
from derive.notation.tokens import LONGEST, error_at
from derive.notation.tree import Node

__all__ = ["read_latex"]

_DELIMITER = re.compile(r"^\s*(\$\$?|\\[(\[])|[.,]?\s*(\$\$?|\\[)\]])\s*$")


def read_latex(text: str, names: Collection[str] = ()) -> Node:
    """The tree of one formula in LaTeX. `names` are the declared symbols."""
    if len(text) > LONGEST:
        raise InputError(f"The formula has {len(text):,} characters; the limit is {LONGEST:,}.")
    try:
        tokens = nested(lex(_DELIMITER.sub(lambda match: " " * len(match[0]), text)))
        context = Context(names, near=survey([tokens], Context(names)))
        first, *others = readings(tokens, context)
    except Unreadable as error:
        raise error_at(text, error.at, f"{error.reason}.") from None
    for other in others:
        if other.node != first.node:
            at = next(fork.at for fork in other.forks.values() if not fork.usual)
            raise error_at(
                text,
                at,
                f"this can be read as {plain(first.node):.200} or as {plain(other.node):.200}. "
                r"Add brackets, or write \cdot for a product.",
            )
    return first.node
