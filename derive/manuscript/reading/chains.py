"""Gather the pieces of a manuscript's displays into chains of relations."""

import re
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from derive.manuscript.reading.passages import Passage
from derive.manuscript.reading.pieces import (
    DECLARING,
    JOINS,
    STEP_SIGNS,
    Piece,
    is_symbol,
    pieces,
    rows,
)
from derive.notation.tex.symbols import letters_in
from derive.notation.tex.tokens import APART, Token, Tokens, flattened, spelled, split

MAX_OPTIONS = 10  # formulas after a quiz question that may be its wrong answers

# Words that put an equation forward without asserting it, if they are in its sentence.
_POSING = re.compile(
    r"\b(solv\w+|roots?|solutions?|if|iff|unless|when|whenever|whether|suppos\w+|assum\w+|set"
    r"|setting|equating|conditions?|constraints?|such that|satisf\w+|requir\w+|not|never|false\w*"
    r"|wrong\w*|incorrect\w*|mistake\w*|erroneous\w*|tempting|contradict\w+|mod|modulo"
    r"|equations?\W*$)(\b|$)[^.!?]*$",
    re.IGNORECASE,
)
# Words after which some of the formulas are meant to be false.
_QUIZ = re.compile(
    r"which of (the following|these)|true (or|/) false|\\(correct)?choice\b|\\wrongchoice"
    r"|\b(find|spot|identify|where is) the (\w+ )?(error|mistake|flaw)|what( i|')s wrong|fallac",
    re.IGNORECASE,
)
_EXPLAINING = re.compile(r"[\s,]*(where|with|since|because)\s*$")
_END_OF_SENTENCE = re.compile(r"[.!?](\s|$)|\n\s*\n(?=\s*\w)")
_REFERENCE = re.compile(
    r"\\(?:eq|auto|[cC])?ref\s*\{([^{}]*)\}|\\@ref\(([^()]*)\)|@(eq-[\w-]+)|\{eq\}`([^`]*)`"
    r"|(?<![\w)])\((\d+(?:\.\d+)*[a-z]?|\*+)\)"
)


def references(text: str) -> list[str]:
    r"""The labels cited in `\eqref{a}`, `\@ref(eq:a)`, `@eq-a` or `(3)`."""
    found = (next(filter(None, groups), "") for groups in _REFERENCE.findall(text))
    return [label.strip() for labels in found for label in labels.split(",")]


class Declaration(NamedTuple):
    r"""A statement of what kind of thing a symbol is, such as `X \sim N(0, 1)` or `n \in S`."""

    passage: Passage
    tokens: Tokens


@dataclass
class WrittenChain:
    """Sides joined by signs, as in `a = b < c`."""

    passage: Passage
    sides: list[list[Token]] = field(default_factory=lambda: [[]])
    signs: list[Token] = field(default_factory=list)
    ranges: list[Tokens] = field(default_factory=list)
    qualified: bool = False  # a condition that is not understood restricts it
    posed: bool = False  # an arrow or the words before it may put it forward as a problem
    special: bool = False  # a remark, or its sentence, gives some symbol a value
    explains: bool = False  # it follows `where`, and is about the chain before it
    lead_in: str = ""  # the words of its sentence so far
    remarks: dict[int, str] = field(default_factory=dict)  # beside a sign, by the sign's place

    def justification(self, place: int) -> str:
        """What is written over a sign or beside its line."""
        return f"{self.signs[place].words} {self.remarks.get(place, '')}".strip()

    def extend(self, tokens: Tokens) -> None:
        r"""Go on with more tokens, as far as any \sim or \in."""
        for token in split(tokens, *DECLARING)[0]:
            if token.text in STEP_SIGNS:
                self.signs.append(token)
                self.sides.append([])
            else:
                self.sides[-1].append(token)


class Outline:
    r"""The chains of a manuscript in reading order, and its declarations such as `X \sim N`."""

    def __init__(self, passages: list[Passage]) -> None:
        self.passages = passages
        self.declarations: list[Declaration] = []
        self._sentence = ""
        self._chains: list[WrittenChain] = []
        self._last: WrittenChain | None = None  # the one that a new line might continue
        self._posed = self._special = False  # so far in the sentence
        self._quizzed = _quizzed(passages)
        for passage in passages:
            self._read(passage)
        self.chains = [x for x in self._chains if x.signs or x.passage.fault or x.passage.cells]

    def _read(self, passage: Passage) -> None:
        first, before = len(self._chains), passage.before[-300:]
        adjoins = not passage.inline and not re.search(r"(?<![\\\w])[A-Za-z]{2}", before)
        if not (adjoins and self._last and self._last.passage.source is passage.source):
            self._last = None
        if _END_OF_SENTENCE.search(before) or not passage.inline and adjoins:
            self._posed = self._special = False
        self._sentence = _END_OF_SENTENCE.split(self._sentence[-300:] + " " + before.rstrip())[-1]
        self._posed |= _POSING.search(before) is not None
        self._chains += [WrittenChain(passage)] if passage.fault or passage.cells else []
        for number, row in enumerate(rows(passage.tokens)):
            self._read_row(passage, row, self._chains[first:], within=number > 0)
        is_solved = _solves_for_a_symbol(self._chains[first:])
        for chain in self._chains[first:]:
            chain.lead_in = self._sentence
            chain.posed |= self._posed or is_solved
            chain.special |= self._special
            chain.qualified |= id(passage) in self._quizzed
        assigns = [
            len(c.sides[0]) < 5 and len(c.sides[-1]) < 6 for c in self._chains[first:] if c.signs
        ]
        self._special = passage.inline and (self._special or any(assigns))
        self._posed &= passage.inline
        self._sentence = self._sentence if passage.inline else ""

    def _read_row(
        self, passage: Passage, row: Tokens, above: list[WrittenChain], within: bool
    ) -> None:
        found, here, implied = pieces(row), [], False
        if self._last and found and _continues(self._last, row, found[0], within):
            _append(self._last, found.pop(0).tokens)
            here.append(self._last)
        listed: list[Tokens] = []  # the `a` of `a, b > 0`
        for piece in found:
            scope = [chain for chain in here or above if chain.signs]
            implied |= piece.follows_arrow
            if piece.is_list or not DECLARING.isdisjoint(piece.signs):
                self.declarations.append(Declaration(passage, piece.tokens))
            if scope and piece.is_range and not piece.follows_arrow:
                bound = piece.tokens[len(split(piece.tokens, *piece.signs)[0]) :]
                for chain in scope:
                    chain.ranges += [piece.tokens, *([*name, *bound] for name in listed)]
            elif piece.signs or (piece.tokens and not (scope and here)):
                here.append(WrittenChain(passage, qualified=piece.is_list, posed=implied))
                here[-1].extend(piece.tokens)
                here[-1].explains = bool(_EXPLAINING.match(piece.words or _lead_in(passage, above)))
                self._chains.append(here[-1])
            else:
                for chain in scope:
                    chain.qualified |= piece.is_conditional
            for chain in scope[-1:]:
                chain.posed |= piece.follows_arrow
            listed = [*listed, piece.tokens] if is_symbol(piece.tokens) else []
        for chain in here:
            chain.qualified |= _has_a_split_number(found)
            chain.special |= _has_remark_with_values(row, found)
            if chain.signs and (remark := _remark(row)):
                chain.remarks[len(chain.signs) - 1] = remark
        self._last = here[-1] if here else self._last


def _quizzed(passages: list[Passage]) -> set[int]:
    """The ids of the passages that follow a question such as `True or false?`."""
    return {
        id(option)
        for k, first in enumerate(passages)
        if _QUIZ.search(first.before[-300:])
        for option in passages[k : k + MAX_OPTIONS]
    }


def _solves_for_a_symbol(display: list[WrittenChain]) -> bool:
    """Do three equations or more end in `a = ...`, where a is a symbol of the two before?"""
    equations = [chain for chain in display if chain.signs]
    if len(equations) < 3 or equations[-1].explains or not is_symbol(equations[-1].sides[0]):
        return False
    letter = letters_in(equations[-1].sides[0])[0]
    return all(any(letter in letters_in(x) for x in chain.sides) for chain in equations[-3:-1])


def _lead_in(passage: Passage, above: list[WrittenChain]) -> str:
    return passage.before[:40] if passage.inline and not above else ""


def _remark(row: Tokens) -> str:
    """The words and references that follow the mathematics of a line."""
    apart = [t for piece in pieces(row)[1:] for t in flattened([*piece.lead, *piece.tokens])]
    return " ".join(
        t.words if t.text == r"\text" else spelled([t])
        for t in apart
        if t.text in (r"\text", r"\eqref", r"\ref")
    )


def _has_a_split_number(found: list[Piece]) -> bool:
    """Does a stop or comma cut digits off a side, as in `0. 5 + 1 = 1.5` or `1 = 0,5 + 0,5`?"""
    return any(
        [token.text for token in piece.lead] in (["."], [","])
        and not (before.signs and piece.signs)
        and all(token.text.isdigit() for token in (*before.tokens[-1:], *piece.tokens[:1]))
        for before, piece in pairwise(found)
    )


def _has_remark_with_values(row: Tokens, found: list[Piece]) -> bool:
    remarks = [token.words for token in flattened(row)]
    remarks += [spelled(piece.tokens) for piece in found if not piece.signs]
    return any(re.search(r"[=<>]|\\[lg]eq?\b", remark) for remark in remarks)


def _continues(chain: WrittenChain, row: Tokens, piece: Piece, within: bool) -> bool:
    """Does a new line, `within` the same display or not, carry on the chain above?"""
    if not piece.tokens or piece.follows_arrow:
        return False
    first, side = piece.tokens[0].text, chain.sides[-1]
    unfinished = side[-1].text in JOINS if side else bool(chain.signs)
    if unfinished or first in JOINS - {"-"}:
        return True
    if not within or piece.words:
        return False
    indented = row[0].text in ("&", r"\quad")
    if first == "-":
        return not (piece.signs and chain.signs) or indented and row[0].text == "&"
    return indented and not piece.signs


def _append(chain: WrittenChain, tokens: list[Token]) -> None:
    """A sign that ends one line may be written again to open the next."""
    last = chain.sides[-1][-1:] or chain.signs[-1:]
    if last and last[0].text == tokens[0].text and tokens[0].text in JOINS:
        chain.extend(tokens[1:])
    else:
        chain.extend([tokens[0]._replace(gap=APART), *tokens[1:]])
