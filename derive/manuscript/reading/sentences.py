"""The prose of a manuscript as sentences, with `⟦k⟧` in the place of its k-th formula."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from derive.manuscript.reading.passages import Passage

FORMULA = r"⟦\d+⟧"
MAX_PROSE = 1_000  # characters that are kept of the words between two formulas

_END = re.compile(r"(?<!\b[A-Za-z])[.!?]\s|\n\s*\n(?=\s*[A-Z#*\\])|(?<=⟧)\s*\n\s*(?=[A-Z])")
_MARKUP = re.compile(r"\]\([^()\s]*\)|\\(?:emph|textbf|textit)\b|[\[\]{}*~]")


class Sentence(NamedTuple):
    """Its words, and the numbers of its formulas."""

    text: str
    numbers: list[int]


def numbers_in(text: str) -> list[int]:
    """The numbers of the formulas in part of a sentence."""
    return [int(mark[1:-1]) for mark in re.findall(FORMULA, text)]


def sentences(passages: Sequence[Passage]) -> Iterator[Sentence]:
    """The sentences that hold a formula."""
    prose = (re.sub("[⟦⟧]", "", passage.before[-MAX_PROSE:]) for passage in passages)
    for text in _END.split("".join(f"{words}⟦{k}⟧" for k, words in enumerate(prose))):
        if numbers := numbers_in(text):
            yield Sentence(" ".join(_MARKUP.sub(" ", text).split()), numbers)
