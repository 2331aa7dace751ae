"""Cut a passage into chains of relations, and the ranges and remarks that go with them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from derive.manuscript.passages import Passage
from derive.notation.tex.symbols import letters_in, starts_symbol
from derive.notation.tex.tokens import (
    APART,
    ENVIRONMENT,
    SIGNS,
    Token,
    Tokens,
    commands,
    spelled,
    split,
)

# Each of these is a step, but says something that no identity does.
LOOSE_SIGNS = commands("propto equiv simeq cong ll gg lesssim gtrsim doteq asymp")
DEFINING_SIGNS = commands("coloneqq eqqcolon triangleq")
STEP_SIGNS = {*SIGNS, r"\approx", *LOOSE_SIGNS, *DEFINING_SIGNS}
# These say what kind of thing a symbol is. They end a chain, and are not steps.
DECLARING = commands("sim in notin subset subseteq to mapsto perp")

_ARROWS = commands("Rightarrow Leftarrow Leftrightarrow implies iff Longrightarrow Longleftrightarrow")
_BREAKS = {",", ";", ":", ".", *_ARROWS, *commands("quad forall land lor therefore vdots")}
_BREAKS |= commands("intertext shortintertext square blacksquare Box checkmark qed")
_ALIGNMENTS = re.compile(r"(split|aligned|alignedat|gathered|multlined|align|equation|eqnarray|gather|multline)\*?")
_JOINS = {"+", "-", "/", r"\cdot", r"\pm", *STEP_SIGNS}
_CONDITIONAL = r"if|iff|for|when|whenever|provided|given|at|unless|under|on|mod|modulo|otherwise"
_REMARK = re.compile(
    rf"\W*$|\s*\(|[\s,.;]*({_CONDITIONAL}|and|or|where|with|so|since|because|as|by|then|thus|hence"
    r"|i\.e\.|such|s\.t\.|but|which|using|from|subject)\b",
    re.IGNORECASE,
)


@dataclass
class Chain:
    """Sides joined by signs, as in `a = b < c`."""

    passage: Passage
    sides: list[list[Token]]
    signs: list[Token] = field(default_factory=list)
    ranges: list[Tokens] = field(default_factory=list)
    qualified: bool = False  # by a remark that may restrict it
    implied: bool = False  # it stands beside an arrow, among the equations of an argument

    def extend(self, tokens: Tokens) -> None:
        for token in tokens:
            if token.text in STEP_SIGNS:
                self.signs.append(token)
                self.sides.append([])
            else:
                self.sides[-1].append(token)


@dataclass
class _Piece:
    """What stands between two commas, wide spaces or remarks."""

    lead: list[Token]
    tokens: list[Token]

    @property
    def signs(self) -> list[str]:
        return [t.text for t in self.tokens if t.text in STEP_SIGNS or t.text in DECLARING]

    @property
    def words(self) -> str:
        return " ".join(token.words for token in self.lead)


def find_chains(passages: list[Passage]) -> tuple[list[Chain], list[Tokens]]:
    r"""The chains in reading order, and the declarations such as `X \sim N(0, 1)`."""
    chains: list[Chain] = []
    declarations: list[Tokens] = []
    last: Chain | None = None
    for passage in passages:
        if passage.fault:
            chains.append(Chain(passage, [[]]))
        first, adjoins = len(chains), not passage.inline and len(passage.before.split()) < 2
        last = last if adjoins and last and last.passage.source is passage.source else None
        for number, row in enumerate(split(list(_laid_flat(passage.tokens)), r"\\")):
            pieces = _pieces(row)
            if last and pieces and _continues(last, row, pieces[0], within=number > 0):
                _append(last, pieces.pop(0).tokens)
                here = [last]
            else:
                here = []
            here = _read_row(passage, pieces, here, chains[first:], declarations)
            chains += [chain for chain in here if chain is not last]
            last = here[-1] if here else last
    return [chain for chain in chains if chain.signs or chain.passage.fault], declarations


def _read_row(
    passage: Passage,
    pieces: list[_Piece],
    here: list[Chain],
    above: list[Chain],
    declarations: list[Tokens],
) -> list[Chain]:
    listed: list[Tokens] = []  # the `a` of `a, b > 0`
    for piece in pieces:
        scope = [chain for chain in here or above if chain.signs]
        conditional = re.search(rf"\b({_CONDITIONAL})\b", piece.words + _remarks(piece.tokens))
        arrow = any(token.text in _ARROWS for token in piece.lead)
        if not DECLARING.isdisjoint(piece.signs) or _is_list(piece.tokens):
            declarations.append(piece.tokens)
        if scope and not arrow and _is_range(piece, bool(conditional), alone=not here):
            rest = piece.tokens[len(split(piece.tokens, *piece.signs)[0]) :]
            for chain in scope:
                chain.ranges += [piece.tokens, *([*name, *rest] for name in listed)]
        elif piece.signs or not scope or not here:
            stated = split(piece.tokens, *DECLARING)[0] if piece.signs else piece.tokens
            here.append(Chain(passage, [[]], implied=arrow, qualified=_is_list(piece.tokens)))
            here[-1].extend(stated)
        else:
            for chain in scope:
                chain.qualified |= bool(conditional)
        for chain in scope[-1:]:
            chain.implied |= arrow
        listed = [*listed, piece.tokens] if _is_symbol(piece.tokens) else []
    return here


def _laid_flat(tokens: Tokens) -> Iterator[Token]:
    """Open the environments that only arrange lines, and spell `:=` as one sign."""
    for before, token, after in zip((None, *tokens), tokens, (*tokens[1:], None)):
        texts = [t.text if t else "" for t in (before, token, after)]
        if token.text == ENVIRONMENT and _ALIGNMENTS.fullmatch(token.words):
            yield from _laid_flat(token.inside[token.words == "alignedat" :])
        elif token.text == "{" and len(token.inside) == 1 and token.inside[0].text in _JOINS:
            yield token if texts[0] in ("^", "_") else token.inside[0]
        elif token.text == "{" and not token.inside and texts[2] not in ("_", "^"):
            continue
        elif texts[1] == "=" and ":" in texts:
            yield token._replace(text=r"\coloneqq")
        elif texts[1] in STEP_SIGNS and texts[0] == r"\not":
            yield token._replace(text=r"\ne" if texts[1] == "=" else r"\simeq")
        elif texts[1] in ("<", ">") and texts[2] == "=":
            yield token._replace(text=r"\le" if texts[1] == "<" else r"\ge")
        elif not _is_part_of_sign(*texts):
            yield token


def _is_part_of_sign(before: str, text: str, after: str) -> bool:
    if text == "=":
        return before in ("<", ">", "=")
    return (text == ":" and "=" in (before, after)) or (text == r"\not" and after in STEP_SIGNS)


def _pieces(row: Tokens) -> list[_Piece]:
    pieces = [_Piece([], [])]
    for i, token in enumerate(row):
        piece = pieces[-1]
        if _is_break(row, i, piece.tokens):
            if piece.tokens:
                pieces.append(_Piece([], []))
            pieces[-1].lead.append(token)
        elif token.text == "(" and piece.lead and not piece.tokens and _is_aside(row, i):
            pieces[-1:] = [*_pieces([Token(r"\quad", token.at), *token.inside]), _Piece([], [])]
        elif token.text not in ("&", r"\quad"):
            piece.tokens.append(token)
    joined: list[_Piece] = []
    for piece in pieces:
        if joined and _goes_on_listing(joined[-1], piece):
            joined[-1].tokens += [*piece.lead[:1], *piece.tokens]
        elif piece.tokens or piece.words.strip():
            joined.append(piece)
    return joined


def _is_break(row: Tokens, i: int, open_piece: Tokens) -> bool:
    token = row[i]
    before = open_piece[-1].text if open_piece else ""
    after = next((t.text for t in row[i + 1 : i + 9] if t.text not in ("&", r"\quad")), "")
    if before in ("^", "_"):
        return False
    if token.text in ("&", r"\quad"):
        if before in _JOINS or (after in _JOINS and not (after == "-" and _opens_chain(row[i:]))):
            return False
        column = token.text == "&" and any(t.text in STEP_SIGNS for t in open_piece)
        return column or token.text == r"\quad"
    if token.text == ".":
        return not (after.isdigit() and row[i + 1].at == token.at + 1)
    if token.text == ",":  # unless it groups thousands
        digits = "".join(t.text for t in row[i + 1 : i + 5] if 0 < t.at - token.at <= 4)
        return not (before.isdigit() and re.fullmatch(r"\d{3}\D*", digits))
    if token.text == r"\text":
        apart = not open_piece and i > 0 and " " in token.words.strip() and after not in _JOINS
        return apart or _REMARK.match(token.words) is not None
    return token.text in _BREAKS


def _opens_chain(tokens: Tokens) -> bool:
    return any(token.text in STEP_SIGNS for token in tokens) and tokens[0].text != "&"


def _is_aside(row: Tokens, i: int) -> bool:
    """A bracket on its own after a wide space: `(4)`, `(0 < p < 1)`."""
    return all(token.text in _BREAKS for token in row[i + 1 : i + 2])


def _goes_on_listing(first: _Piece, piece: _Piece) -> bool:
    r"""Is the piece a further value in `i = 1, \dots, n`?"""
    if first.signs != ["="] or piece.signs or [t.text for t in piece.lead] != [","]:
        return False
    return bool(piece.tokens) and (_is_list(first.tokens) or not letters_in(piece.tokens))


def _is_list(tokens: Tokens) -> bool:
    outline = "".join(token.text[0] for token in tokens)
    return re.search(r",(?!\d{3})", outline) is not None


def _is_symbol(tokens: Tokens) -> bool:
    main = split(tokens, "_")[0]
    return bool(main) and starts_symbol(main[0]) and len(letters_in(main)) == 1 and len(tokens) < 5


def _is_range(piece: _Piece, conditional: bool, alone: bool) -> bool:
    """Does it restrict the symbols of the chain before it, rather than claim something?"""
    if not piece.signs or not piece.tokens or piece.tokens[0].text in STEP_SIGNS:
        return False
    if conditional or _is_list(piece.tokens):
        return True
    if not set(piece.signs) <= {*SIGNS, r"\in"} - {"="}:
        return False
    sides = split(piece.tokens, *piece.signs)
    has_number = any(not letters_in(side) for side in sides) and all(len(x) < 6 for x in sides)
    return any(map(_is_symbol, sides)) or (has_number and bool(letters_in(piece.tokens)) and not alone)


def _remarks(tokens: Tokens) -> str:
    return " ".join(t.words for t in tokens) + (" mod" if r"\mod" in spelled(tokens) else "")


def _continues(chain: Chain, row: Tokens, piece: _Piece, within: bool) -> bool:
    """Does a new line carry on the chain of the line above?"""
    if not piece.tokens or any(t.text in _ARROWS for t in piece.lead):
        return False
    first, side = piece.tokens[0].text, chain.sides[-1]
    if first in STEP_SIGNS or first in _JOINS - {"-"}:
        return True
    if (not side and chain.signs) or (side and side[-1].text in _JOINS):
        return True
    if not within or piece.words.strip():
        return False
    indented = row[0].text in ("&", r"\quad")
    if first == "-":
        return indented or not (piece.signs and chain.signs)
    return indented and not piece.signs


def _append(chain: Chain, tokens: list[Token]) -> None:
    side, first = chain.sides[-1], tokens[0]
    if not side and chain.signs and first.text == chain.signs[-1].text:
        tokens = tokens[1:]  # the sign is repeated after the break
    elif side and first.text == side[-1].text and first.text in ("+", "-"):
        tokens = tokens[1:]
    else:
        tokens = [first._replace(gap=APART), *tokens[1:]]
    chain.extend(split(tokens, *DECLARING)[0])
