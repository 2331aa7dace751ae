"""The errors that users see. Each says where, what, and what to do."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A formula, option, model or file that cannot be used as given."""


class FalseStep(AssertionError):
    """A claim that has a counterexample."""


def suggest(word: str, known: Iterable[str]) -> str:
    """The sentence that offers the nearest known word, or nothing if none is near."""
    by_folded = {name.casefold(): name for name in known}
    nearest = get_close_matches(word.casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[nearest[0]]}?" if nearest else ""
