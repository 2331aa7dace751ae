"""The outcomes that a model allows, and the ways people spell them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from derive.errors import suggest
from derive.inference.data.numerals import number

_RANGES = (
    (r"(?:>=|≥|atleast)(.+)|(.+?)(?:ormore|andover|andabove|plus)", r"\1\2+"),
    (r"(?:≤|atmost)(.+)|(.+?)(?:orless|orfewer)", r"<=\1\2"),
    (r"(\d.*?)(?:–|—|to|\.\.)(\d.*)", r"\1-\2"),
)


@dataclass(frozen=True)
class Outcomes:
    """What may be observed of the variable `name`.

    `labels` are the named outcomes, and `ordered` says that a bare list of counts follows their
    order. `spellings` gives other words for them. `locate` finds the outcome of any other number,
    or gives None; `others` describes those numbers in a message. An outcome with several `parts`
    may have a column for each, and its label joins their values: "1, 0".
    """

    name: str
    labels: Sequence[Hashable]
    ordered: bool = False
    spellings: Mapping[str, Hashable] = field(default_factory=dict)
    locate: Callable[[float], Hashable | None] = lambda value: None
    others: str = ""
    parts: Sequence[str] = ()

    def match(self, text: str) -> Hashable | None:
        """The outcome that a cell spells, or None. Case counts only where labels differ by it."""
        if text in self._exact:
            return self._exact[text]
        key = _fold(text)
        if key in self._folded:
            return self._folded[key]
        return self.locate(key) if isinstance(key, float) else None

    def allows(self, text: str) -> bool:
        """Whether a cell spells an outcome."""
        return self.match(text) is not None

    def holds_part(self, text: str) -> bool:
        """Whether a cell spells an outcome, or one part of one."""
        return self.allows(text) or text in self._part_values

    def refusal(self, text: str) -> str:
        """Why a cell is not an outcome, and what the outcomes are."""
        if not text:
            return "the outcome is blank."
        names = list(map(str, self.labels))
        shown = names if len(names) <= 12 else [*names[:3], "...", names[-1]]
        listed = ", ".join(filter(None, [*shown, self.others]))
        hint = suggest(text, names) if number(text) is None else ""
        return f"{text[:40]!r} is not a possible outcome. The model allows {listed}.{hint}"

    @cached_property
    def _exact(self) -> dict[str, Hashable]:
        exact = {str(label): label for label in self.labels}
        for text, label in list(exact.items()) if self.parts else ():
            typed = tuple(int(x) if x.lstrip("-").isdecimal() else x for x in text.split(", "))
            exact |= {text.replace(", ", ","): label, str(typed): label}
        return {**self.spellings, **exact}

    @cached_property
    def _part_values(self) -> set[str]:
        return {x for label in self.labels if self.parts for x in str(label).split(", ")}

    @cached_property
    def _folded(self) -> dict[str | float, Hashable]:
        pairs = {(_fold(text), label) for text, label in self._exact.items()}
        uses = Counter(key for key, _ in pairs)
        folded = {key: label for key, label in pairs if uses[key] == 1}
        if "o" in folded:  # blood group O is written 0 in much of Europe
            folded.setdefault(0.0, folded["o"])
        return folded


def _fold(text: str) -> str | float:
    """One spelling for all the ways to write an outcome."""
    if (value := number(text)) is not None:
        return value
    text = "".join(unicodedata.normalize("NFKC", text).casefold().split()).removesuffix(".")
    if fraction := re.fullmatch(r"(-?\d{1,9})/([1-9]\d{0,8})", text):
        return int(fraction[1]) / int(fraction[2])
    for pattern, usual in _RANGES:
        if found := re.fullmatch(pattern, text[:100]):
            return found.expand(usual)
    return text
