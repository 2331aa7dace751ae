r"""The names of symbols: `\hat\mu_0` is muhat_0, and `I_{\mathrm{rel}}` is I_rel."""

import re
from collections.abc import Collection
from functools import cache
from typing import NamedTuple

from derive.notation import tree
from derive.notation.letters import symbol as typeset
from derive.notation.tex.cursor import Cursor
from derive.notation.tex.tokens import SIGNS, Token, Tokens, commands, flattened, spelled
from derive.notation.vocabulary import GREEK

_GREEK = commands(" ".join(GREEK.values()) + " varrho varsigma varpi varkappa")
_ACCENTS = commands("bar hat tilde check breve dot ddot")
_FONTS = {r"\mathrm": "", r"\mathit": "", r"\mathcal": "cal", r"\mathbb": "bb", r"\mathscr": "scr"}
_UPRIGHT = commands("text operatorname mathrm")
_BOLD = commands("mathbf boldsymbol bm vec pmb bf")
_MARKS = {"*": "star", r"\star": "star", r"\prime": "prime", "'": "prime", r"\dagger": "dagger"}
_IN_SUBSCRIPTS = {",": "_", "|": "_given_", r"\mid": "_given_", "+": "plus", "-": "minus"}
_IN_SUBSCRIPTS |= {".": "dot", r"\cdot": "dot", r"\bullet": "dot", "/": "over", **_MARKS}
_IN_SUBSCRIPTS |= {name: name[1:] for name in _GREEK | commands("max min infty")}
MATRIX_ALGEBRA = "matrix algebra is not checked"


class Symbol(NamedTuple):
    """A letter or word with its decorations."""

    stem: str
    subscript: Tokens = ()
    upright: bool = False
    power: Tokens = ()  # a superscript written before the subscript


def is_letter(token: Token) -> bool:
    """Is it one Latin or Greek letter?"""
    return token.text in _GREEK or (len(token.text) == 1 and token.text.isalpha())


def starts_symbol(token: Token) -> bool:
    """Could the name of a symbol begin here?"""
    return is_letter(token) or any(token.text in x for x in (_ACCENTS, _FONTS, _UPRIGHT, _BOLD))


def is_word_or_letter(tokens: Tokens) -> bool:
    """Do the tokens spell a name with no scripts, perhaps in more braces?"""
    if len(tokens) == 2:
        return any(tokens[0].text in x for x in (_FONTS, _ACCENTS, _BOLD))
    return len(tokens) == 1 and (
        starts_symbol(tokens[0]) or is_word_or_letter(tokens[0].inside) and tokens[0].text == "{"
    )


def read_symbol(cursor: Cursor) -> Symbol:
    """Read a letter or a word, with its accents, primes, stars and subscript."""
    stem, subscript, upright, power = _stem(cursor)
    while True:
        start = cursor.position
        if cursor.accept("'"):
            stem += "prime"
        elif not subscript and cursor.accept("_"):
            subscript = cursor.argument()
        elif not power and cursor.accept("^"):
            above = cursor.argument()
            if mark := _mark(above):
                stem += mark
            elif cursor.next.text == "_":
                power = above
            else:
                cursor.position = start
        if cursor.position == start:
            return Symbol(stem, subscript, upright, power)


def _stem(cursor: Cursor) -> Symbol:
    if cursor.next.text == r"\mathbf" and _is_bold_operator(cursor):
        cursor.take()
        return Symbol(spelled(cursor.argument()), upright=True)
    if cursor.next.text in _BOLD:
        return _bold(cursor)
    if not starts_symbol(cursor.next):
        raise cursor.unexpected()
    token = cursor.take()
    if is_letter(token):
        return Symbol(token.text.lstrip("\\"))
    if token.text in _ACCENTS:
        under = cursor.over(cursor.argument())
        inner = read_symbol(under)
        if under.next.text or inner.power:
            raise under.refuse(f"{token.text} over more than one symbol is not known notation")
        return Symbol(inner.stem + token.text[1:], inner.subscript)
    letters = () if token.words else cursor.argument()
    word = token.words.replace(r"\_", "_") or "".join(t.text.lstrip("\\") for t in letters)
    if not re.fullmatch(r"[A-Za-z]\w*", word) or any(t.inside for t in letters):
        cursor.position -= 1
        raise cursor.unexpected()
    return Symbol(_FONTS.get(token.text, "") + word, upright=token.text in _UPRIGHT)


def _bold(cursor: Cursor) -> Symbol:
    r"""In a manuscript, `\mathbf{x}` is bfx."""
    refusal = cursor.refuse(MATRIX_ALGEBRA)
    cursor.take()
    under = cursor.over(cursor.argument())
    if not (cursor.context.opaque and starts_symbol(under.next)):
        raise refusal
    inner = read_symbol(under)
    if under.next.text or inner.power:
        raise refusal
    return Symbol("bf" + inner.stem.removeprefix("bf"), inner.subscript)


def is_bold(name: str) -> bool:
    """Is it the name of a bold letter, or of a blackboard one such as a design matrix?"""
    return name.startswith(("bf", "bbX", "bbY", "bbW", "bbA", "bbM"))


def has_bold(node: tree.Node) -> bool:
    """Is there a bold letter in it?"""
    return any(isinstance(x, tree.Name) and is_bold(x.text) for x in tree.walk(node))


def _is_bold_operator(cursor: Cursor) -> bool:
    """Is it a bold E or P before a bracket, as some write the mean and the probability?"""
    word, bracket = spelled([cursor.peek(1)]).strip("{}"), cursor.peek(2)
    if word == "P":  # P(x + y) may be a projection
        return any(token.text in (*SIGNS, r"\cap", r"\cup", r"\mid") for token in bracket.inside)
    return word in ("Var", "Cov") or (word == "E" and bracket.text == "[")


def _mark(above: Tokens) -> str:
    """The part of a name that a superscript spells, if it is no power."""
    if above and all(token.text in _MARKS for token in above):
        return "".join(_MARKS[token.text] for token in above)
    return ""


def name_of(symbol: Symbol, cursor: Cursor) -> str:
    """The symbol's name, spelled as it was declared if it was."""
    name = symbol.stem
    if symbol.subscript:
        name += "_" + _subscript(symbol.subscript, cursor)
    return as_declared(name, cursor.context.names)


def as_declared(name: str, names: Collection[str]) -> str:
    """The declared name that prints like this one, or else this one."""
    if name in names:
        return name
    return next((other for other in names if _print(other) == _print(name)), name)


@cache
def _print(name: str) -> str:
    return re.sub(r"\\math(rm|it)|[{}]", "", typeset(name))


def _subscript(tokens: Tokens, cursor: Cursor) -> str:
    parts = []
    for token in tokens:
        if token.text in _ACCENTS:
            parts.append(token.text[1:])
        elif token.text in ("{", "("):
            inner = _subscript(token.inside, cursor)
            accent = parts.pop() if parts and "\\" + parts[-1] in _ACCENTS else ""
            parts.append(inner + accent if token.text == "{" else f"order{inner}")
        elif token.text in _IN_SUBSCRIPTS or token.text.isalnum() or token.text == "_":
            parts.append(_IN_SUBSCRIPTS.get(token.text, token.text))
        elif token.text in _BOLD:
            parts.append("bf")
        elif token.text in _FONTS or token.words:
            parts.append(_FONTS.get(token.text, "") + re.sub(r"\W", "", token.words))
        else:
            raise cursor.refuse(f"the subscript {spelled(tokens):.40} is not known notation")
    return "".join(parts)


def letters_in(tokens: Tokens) -> list[str]:
    """The letters at any depth, but for those of upright words."""
    found = []
    for before, token in zip((None, *tokens), tokens):
        if before is None or before.text not in _FONTS:
            found += [token.text.lstrip("\\")] if is_letter(token) else letters_in(token.inside)
    return found


def is_word(tokens: Tokens) -> bool:
    """Is the subscript a label, such as `rel` or `\\mathrm{a}`, whatever its letters may mean?"""
    if any(token.text in _UPRIGHT for token in flattened(tokens)):
        return True
    run = "".join(token.text for token in tokens)
    return re.fullmatch("[A-Za-z]{3,}", run) is not None and not set(run) <= set("hijklmt")
