"""LaTeX as nested tokens: layout dropped, synonyms merged, brackets paired."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from derive.notation.tokens import DEEPEST
from derive.notation.vocabulary import GREEK


class Unreadable(Exception):
    """Notation that is unknown or malformed, at an offset in the source."""

    def __init__(self, at: int, reason: str, command: str = "") -> None:
        super().__init__(reason)
        self.at, self.reason, self.command = at, reason, command  # the unknown command, if any


class Token(NamedTuple):
    """A character, a command, or an opening bracket with all that it encloses."""

    text: str
    at: int
    inside: tuple["Token", ...] = ()
    words: str = ""  # of \text; the name of an environment; what is written over a sign
    gap: int = 0  # the space that the author put before it: APART, TIGHT or none


Tokens = Sequence[Token]
BRACED_ARRAY = "an array in a brace"
_UNSEEN = Token(".", 0)
APART, TIGHT = 1, -1
ENVIRONMENT, EVALUATED, INTERVAL = r"\begin", r"\left.", "[)"
CLOSERS = {"{": "}", "(": ")", "[": "]", r"\{": r"\}", ENVIRONMENT: r"\end", EVALUATED: r"\right|"}
CLOSERS |= {rf"\l{x}": rf"\r{x}" for x in ("vert", "Vert", "floor", "ceil", "angle")}
SIGNS = {"=": "=", "<": "<", ">": ">", r"\le": "<=", r"\ge": ">=", r"\ne": "!="}

_LEXEME = re.compile(
    r"%[^\n]*|\\[A-Za-z]+|\\.|\s+|\.\.\.+|(?:Var|Cov|Pr|exp|log|ln)(?=\(|\[)|.", re.DOTALL
)


def commands(names: str) -> frozenset[str]:
    """The commands with these names."""
    return frozenset("\\" + name for name in names.split())


_SYNONYMS = {
    r"\le": r"\leq \leqslant \leqq ≤",
    r"\ge": r"\geq \geqslant \geqq ≥",
    r"\ne": r"\neq ≠",
    "<": r"\lt",
    ">": r"\gt",
    "-": "− –",
    "*": r"\ast",
    "/": r"\div ÷ \slash",
    "|": r"\vert",
    "[": r"\lbrack",
    "]": r"\rbrack",
    ":": r"\colon",
    r"\{": r"\lbrace",
    r"\}": r"\rbrace",
    r"\|": r"\Vert \parallel",
    r"\cdot": r"\times \cdotp · × ⋅",
    r"\dots": r"\ldots \cdots \dotsb \dotsc \dotsm … ... ....",
    r"\frac": r"\tfrac \dfrac \cfrac \nicefrac \sfrac",
    r"\binom": r"\tbinom \dbinom",
    r"\to": r"\rightarrow \longrightarrow →",
    r"\quad": r"\qquad \hfill",
    r"\\": r"\cr \newline",
    r"\text": r"\textrm \textit \textup \textnormal \textsf \textbf \mbox \hbox \emph "
    r"\textsc \texttt",
    r"\mathrm": r"\mathsf \mathtt \mathup",
    r"\mathbf": r"\symbf \symbfit \symbfup \mathbfit \mathbold",
    r"\int": r"\intop",
    r"\iint": r"\iintop",
    r"\bar": r"\overline",
    r"\hat": r"\widehat",
    r"\tilde": r"\widetilde",
    r"\land": r"\wedge",
    r"\lor": r"\vee",
    r"\lnot": r"\neg",
    r"\infty": "∞",
    r"\approx": "≈",
    r"\mu": "µ",
    r"\%": "％",
    r"\overset": r"\stackrel \underset",
}
_SAME = {letter: "\\" + name for letter, name in GREEK.items()}
_SAME |= {other: usual for usual, others in _SYNONYMS.items() for other in others.split()}
_SAME |= {rf"\up{name}": "\\" + name for name in GREEK.values()}
_GAPS = dict.fromkeys(
    [*commands(", ; : > thinspace enspace space"), "\\ ", "\\\n", "~", "\xa0"], APART
)
_GAPS |= dict.fromkeys(commands("! mathopen"), TIGHT)
_LAYOUT = commands(
    "displaystyle textstyle scriptstyle limits nolimits nonumber notag middle mathclose strut "
    "mathstrut allowbreak displaybreak qedhere relax protect mathop mathrel mathbin mathord "
    "boxed ensuremath smash small footnotesize normalsize large hline shoveleft shoveright lefteqn "
    "xspace scriptscriptstyle Large scriptsize tiny noindent centering negthinspace nobreak $ "
    "cancel bcancel"
) | {rf"\{size}{side}" for size in ("big", "Big", "bigg", "Bigg") for side in ("", "l", "r", "m")}
_OLD_FONTS = {r"\rm": r"\mathrm", r"\sf": r"\mathrm", r"\it": r"\mathit", r"\cal": r"\mathcal"}
_TRANSPARENT = commands("boxed ensuremath shoveleft shoveright lefteqn textcolor cancel bcancel")
_WITH_UNSEEN_ARGUMENT = commands(
    "label tag phantom hphantom vphantom hspace vspace color textcolor overset noalign index"
)
_WITH_WORDS = commands("text operatorname llap intertext shortintertext begin end eqref ref")
_WITH_A_LENGTH = commands("hskip vskip kern mkern mskip rule")
_LENGTH = r" ?-?[\d.]+ ?(pt|em|ex|mu|in|cm|mm)"


def lex(source: str, start: int = 0) -> list[Token]:
    """The characters and commands of LaTeX, with its white space but not its comments."""
    return [
        Token(match[0], start + match.start())
        for match in _LEXEME.finditer(source)
        if match[0][0] != "%"
    ]


def take_argument(stack: list[Token], at: int) -> list[Token]:
    """Pop one token, or the contents of one pair of braces, from tokens in reverse order."""
    while stack and stack[-1].text.isspace():
        stack.pop()
    taken, depth = [], 0
    while stack:
        taken.append(stack.pop())
        depth += {"{": 1, "}": -1}.get(taken[-1].text, 0)
        if depth <= 0:
            return taken[1:-1] if len(taken) > 1 else taken
    raise Unreadable(at, "this { is never closed" if taken else "an argument is missing")


def take_option(stack: list[Token]) -> list[Token] | None:
    """Pop an argument in square brackets, if there is one."""
    if not stack or stack[-1].text != "[":
        return None
    taken = []
    while stack and (token := stack.pop()).text != "]":
        taken.append(token)
    return taken[1:]


def nested(lexemes: Tokens, wide_spaces: bool = False) -> tuple[Token, ...]:
    r"""The tokens that carry meaning, with each bracket holding its contents.

    With `wide_spaces`, a run of spaces is a \quad, as it is in a manuscript.
    """
    levels: list[list[Token]] = [[]]
    for token in _without_sizes(_visible(lexemes, wide_spaces)):
        if token.text in CLOSERS.values():
            levels[-2:] = [_closed(levels, token)]
            continue
        levels[-1].append(token)
        if token.text in CLOSERS:
            levels.append([])
            if len(levels) > DEEPEST:
                raise Unreadable(token.at, f"brackets are nested more than {DEEPEST} deep")
    if len(levels) > 1:
        opener = levels[-2][-1]
        raise Unreadable(opener.at, f"this {opener.text} is never closed")
    return tuple(levels[0])


def _closed(levels: list[list[Token]], closer: Token) -> list[Token]:
    if len(levels) == 1:
        raise Unreadable(closer.at, f"this {closer.text} closes nothing")
    outer, inside = levels[-2], levels[-1]
    opener = outer.pop()
    if opener.text + closer.text in ("[)", "(]"):
        opener = opener._replace(text=INTERVAL, words=opener.text + closer.text)
    elif CLOSERS[opener.text] != closer.text:
        raise Unreadable(opener.at, f"this {opener.text} is never closed")
    if opener.text not in (ENVIRONMENT, "{"):  # a bracket may run over several lines
        inside = [token for token in inside if token.text not in ("&", r"\\", r"\quad")]
    if opener.text == "{" and inside and inside[0].text in _OLD_FONTS:
        font = inside[0]._replace(text=_OLD_FONTS[inside[0].text])
        inside = [font, opener._replace(inside=tuple(inside[1:]))]
    outer.append(opener._replace(inside=tuple(inside)))
    return outer


def _visible(lexemes: Tokens, wide_spaces: bool) -> Iterator[Token]:
    stack, gap, remark = list(reversed(lexemes)), 0, ""
    while stack:
        token = stack.pop()
        text = _SAME.get(token.text, token.text)
        if (
            text in _WITH_UNSEEN_ARGUMENT | _WITH_WORDS | {r"\\"}
            and stack
            and stack[-1].text == "*"
        ):
            stack.pop()
        if text in _WITH_UNSEEN_ARGUMENT:
            unseen = "".join(t.text for t in take_argument(stack, token.at))
            remark = unseen if text == r"\overset" else ""
        if text in _TRANSPARENT | {r"\overset", r"\mathopen", r"\mathclose"}:
            stack += reversed(take_argument(stack, token.at))
        if text == r"\\" and _is_length(stack):
            take_option(stack)
        if text in _WITH_A_LENGTH:
            _take_lengths(stack)
            continue
        if text in _GAPS:
            gap = _GAPS[text]
            if gap == APART and wide_spaces and _take_spaces(stack):
                yield Token(r"\quad", token.at)
        elif text in ("²", "³"):
            yield from (Token("^", token.at), Token("23"[text == "³"], token.at))
        elif not (text.isspace() or text in _LAYOUT or text in _WITH_UNSEEN_ARGUMENT):
            argument = take_argument(stack, token.at) if text in _WITH_WORDS else []
            is_sign = text in SIGNS or text in (r"\approx", r"\propto", r"\sim")
            words = "".join(t.text for t in argument) or (remark if is_sign else "")
            yield Token(text, token.at, words=words, gap=gap)
            gap, remark = 0, ""


def _take_spaces(stack: list[Token]) -> bool:
    r"""Pop the rest of three or more spaces in a row, which part formulas as \quad does."""
    run = list(takewhile(lambda t: t.text.isspace() or _GAPS.get(t.text) == APART, reversed(stack)))
    if is_wide := sum(token.text in _GAPS for token in run) >= 2:
        del stack[-len(run) :]
    return is_wide


def _take_lengths(stack: list[Token]) -> None:
    r"""Pop the rest of `\hskip 2pt` or `\rule[-1ex]{0pt}{5pt}`."""
    ahead = "".join(token.text[0] for token in stack[:-40:-1])
    if match := re.match(rf"{_LENGTH}|([\[{{]{_LENGTH}[\]}}])+", ahead):
        del stack[-match.end() :]


def _is_length(stack: list[Token]) -> bool:
    ahead = "".join(token.text for token in stack[:-12:-1])
    return re.match(rf"\[{_LENGTH}\]", ahead) is not None


def _without_sizes(tokens: Iterable[Token]) -> Iterator[Token]:
    r"""Drop \left and \right, once they have told which bars belong together."""
    kept: list[Token] = []
    opened: list[int] = []
    stream = iter(tokens)
    for token in stream:
        if token.text not in (r"\left", r"\right"):
            kept.append(token)
            continue
        mark = next(stream, token)._replace(gap=token.gap)
        if token.text == r"\left":
            opened.append(len(kept))
        elif opened and mark.text == "|":
            left = opened.pop()
            opener = {"|": r"\lvert", ".": EVALUATED}.get(kept[left].text)
            if opener:
                kept[left] = kept[left]._replace(text=opener)
                mark = mark._replace(text=CLOSERS[opener])
        elif opened:
            left = opened.pop()
            if [t.text for t in (*kept[left : left + 2], mark)] == [r"\{", ENVIRONMENT, "."]:
                kept[left : left + 2] = [_UNSEEN, kept[left + 1]._replace(words=BRACED_ARRAY)]
        kept.append(_UNSEEN if mark.text == "." else mark)
    return (token for token in kept if token is not _UNSEEN)


def split(tokens: Tokens, *marks: str) -> list[Tokens]:
    """The runs of tokens between the marks."""
    cuts = [-1, *(i for i, token in enumerate(tokens) if token.text in marks), len(tokens)]
    return [tokens[a + 1 : b] for a, b in zip(cuts, cuts[1:])]


def spelled(tokens: Tokens) -> str:
    """The tokens as LaTeX again, with no layout."""
    parts = []
    for token in tokens:
        if token.text == INTERVAL:
            parts.append(token.words[0] + spelled(token.inside) + token.words[1])
        else:
            words = f"{{{token.words}}}" if token.words else ""
            parts += [token.text + words, spelled(token.inside), CLOSERS.get(token.text, "")]
    return re.sub(r"(\\[A-Za-z]+)\0+(?=[A-Za-z])|\0", _between, "\0".join(parts))


def _between(match: re.Match[str]) -> str:
    return f"{match[1]} " if match[1] else ""


def flattened(tokens: Tokens) -> Iterator[Token]:
    """The tokens at every depth, in reading order."""
    for token in tokens:
        yield token
        yield from flattened(token.inside)
