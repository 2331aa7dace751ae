"""Cut a line of mathematics at its commas, wide spaces, arrows and remarks."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from derive.notation.tex.symbols import letters_in, starts_symbol
from derive.notation.tex.tokens import (
    ENVIRONMENT,
    SIGNS,
    Token,
    Tokens,
    commands,
    flattened,
    split,
)

DEFINING_SIGNS = commands("coloneqq eqqcolon triangleq")
_LOOSE_SIGNS = commands("approx propto equiv simeq cong ll gg lesssim gtrsim doteq asymp")
STEP_SIGNS = {*SIGNS, *_LOOSE_SIGNS, *DEFINING_SIGNS}
# These say what kind of thing a symbol is. They end a chain, and are not steps.
DECLARING = commands("sim in notin subset subseteq to mapsto perp")
JOINS = {"+", "-", "/", r"\cdot", r"\pm", *STEP_SIGNS}

_ARROWS = commands("implies iff Rightarrow Leftarrow Leftrightarrow")
_ARROWS |= commands("Longrightarrow Longleftarrow Longleftrightarrow")
_BREAKS = {",", ";", ":", ".", *_ARROWS, *commands("quad forall land lor therefore vdots")}
_BREAKS |= commands("intertext shortintertext llap square blacksquare Box checkmark qed")
_DECORATIONS = {"{", *commands("underbrace overbrace bar dot underline mathbf dots")}  # of digits
_SPACING = ("&", r"\quad")
_COMPOUND_SIGNS = {":=": r"\coloneqq", "=:": r"\eqqcolon", "<=": r"\le", ">=": r"\ge", "==": "="}
_COMPOUND_SIGNS[r"\not="] = r"\ne"
_ALIGNMENT = re.compile(r"(split|align(ed)?(at)?|gather(ed)?|multlined?|equation|eqnarray)\*?")
_CONDITIONAL = "if|iff|for|when|whenever|provided|given|at|unless|under|on|mod|modulo|otherwise"
_REMARK = re.compile(
    rf"\W*$|\s*\(|[\s,.;]*({_CONDITIONAL}|and|or|where|with|so|since|because|as|by|then|thus|hence"
    r"|i\.e\.|such|s\.t\.|but|which|using|from|subject)\b",
    re.IGNORECASE,
)


@dataclass
class Piece:
    """A statement, a range or a remark, with the punctuation and words that lead up to it."""

    lead: list[Token] = field(default_factory=list)
    tokens: list[Token] = field(default_factory=list)

    @property
    def signs(self) -> list[str]:
        return [t.text for t in self.tokens if t.text in STEP_SIGNS or t.text in DECLARING]

    @property
    def words(self) -> str:
        return " ".join(token.words for token in self.lead).strip()

    @property
    def follows_arrow(self) -> bool:
        return any(token.text in _ARROWS for token in self.lead)

    @property
    def is_conditional(self) -> bool:
        """Is it introduced by `if` or `for`, or a remark with such a word?"""
        remarks = [] if self.signs else [t.words or t.text for t in flattened(self.tokens)]
        return (
            re.search(rf"\b({_CONDITIONAL}|pmod)\b", " ".join([self.words, *remarks])) is not None
        )

    @property
    def is_list(self) -> bool:
        r"""Does it list values, as in `i = 1, \dots, n`? A comma may also group thousands."""
        return re.search(r",(?!\d{3})", "".join(t.text[0] for t in self.tokens)) is not None

    @property
    def is_range(self) -> bool:
        """After a chain, would it restrict the symbols rather than claim something?"""
        if not self.signs or self.tokens[0].text in STEP_SIGNS:
            return False
        if any(token.text == r"\intertext" for token in self.lead):
            return False  # its words lead to a new line, and do not restrict the one above
        if self.is_conditional or self.is_list:
            return True
        sides = split(self.tokens, *self.signs)
        compares = set(self.signs) <= {*SIGNS, r"\in"} - {"="}
        lettered = {bool(letters_in(side)) for side in sides}
        bounds = lettered == {True, False} and all(len(side) < 6 for side in sides)
        return compares and (bounds or any(map(is_symbol, sides)))


def is_symbol(tokens: Tokens) -> bool:
    """Do the tokens spell one symbol?"""
    stem = split(tokens, "_")[0]
    return (
        0 < len(stem) <= 2
        and starts_symbol(stem[0])
        and len(letters_in(stem)) == 1
        and len(tokens) < 5
    )


def rows(tokens: Tokens) -> list[Tokens]:
    """The lines of a display."""
    return split(list(_laid_flat(tokens)), r"\\")


def _laid_flat(tokens: Tokens) -> Iterator[Token]:
    """Open the environments and braces that only arrange things, and make `:=` one sign."""
    stack = list(reversed(tokens))
    before = ""
    while stack:
        token = stack.pop()
        after = stack[-1].text if stack else ""
        scripted = before in ("^", "_") or after in ("^", "_")
        spacing = token.text == "{" and not scripted and all(t.text in JOINS for t in token.inside)
        if spacing or (token.text == ENVIRONMENT and _ALIGNMENT.fullmatch(token.words)):
            stack += reversed(token.inside[token.words.startswith("alignedat") :])
        elif token.text + after in _COMPOUND_SIGNS:
            yield stack.pop()._replace(text=_COMPOUND_SIGNS[token.text + after])
        else:
            yield token
        before = token.text


def pieces(row: Tokens) -> list[Piece]:
    """The statements, ranges and remarks of a line."""
    found = [Piece()]
    for i, token in enumerate(row):
        piece = found[-1]
        if _is_break(row, i, piece.tokens):
            found += [Piece()] if piece.tokens else []
            found[-1].lead.append(token)
        elif token.text == "(" and piece.lead and not piece.tokens and _stands_alone(row, i):
            found[-1:] = [*pieces([*piece.lead, *token.inside]), Piece()]  # (4), or (0 < p < 1)
        elif token.text not in _SPACING:
            piece.tokens.append(token)
    joined: list[Piece] = []
    for piece in found:
        if joined and _lists_more(joined[-1], piece):
            joined[-1].tokens += [*piece.lead, *piece.tokens]
        elif piece.tokens or piece.words or piece.follows_arrow:
            joined.append(piece)
    return joined


def _is_break(row: Tokens, i: int, so_far: Tokens) -> bool:
    token, before = row[i], so_far[-1].text if so_far else ""
    after = next((t.text for t in row[i + 1 : i + 9] if t.text not in _SPACING), "")
    if before in ("^", "_"):
        return False
    if token.text in _SPACING:
        in_chain = any(t.text in STEP_SIGNS for t in so_far)
        negates = after == "-" and in_chain and any(t.text in STEP_SIGNS for t in row[i:])
        joined = before in JOINS or (after in JOINS and not negates)
        return not joined and (in_chain or token.text == r"\quad")
    if token.text == ".":
        goes_on = after.isdigit() or (before.isdigit() and after in _DECORATIONS)
        return not (goes_on and row[i + 1].at <= token.at + 1)
    if token.text == ":" and before.isdigit() and after.isdigit():
        return False  # odds, or a time
    if token.text == ",":
        digits = "".join(t.text for t in row[i + 1 : i + 5] if t.at <= token.at + 4)
        return not (
            before.isdigit() and re.fullmatch(r"\d{3}\D*", digits) and row[i + 1].at <= token.at + 1
        )
    if token.text == r"\text":
        apart = i > 0 and not so_far and " " in token.words.strip() and after not in JOINS
        return apart or _REMARK.match(token.words) is not None
    return token.text in _BREAKS


def _stands_alone(row: Tokens, i: int) -> bool:
    return all(token.text in _BREAKS or token.text == "&" for token in row[i + 1 : i + 2])


def _lists_more(first: Piece, piece: Piece) -> bool:
    if first.signs != ["="] or piece.signs or [t.text for t in piece.lead] != [","]:
        return False
    return bool(piece.tokens) and (first.is_list or not letters_in(piece.tokens))
