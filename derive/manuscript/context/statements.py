"""What a manuscript says of its random variables: laws, moments, densities and independence."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from derive.manuscript.claims import unbracketed
from derive.manuscript.context.conventions import LawReading, conventions, law_readings
from derive.manuscript.context.ranges import read_range
from derive.manuscript.reading.chains import Declaration, Outline
from derive.manuscript.reading.passages import Passage
from derive.manuscript.reading.pieces import Piece, is_symbol, pieces, rows
from derive.manuscript.reading.sentences import FORMULA, Sentence, numbers_in, sentences
from derive.model.families import FAMILIES
from derive.notation import plain, tree
from derive.notation.tex.cursor import Context
from derive.notation.tex.readings import readings
from derive.notation.tex.symbols import letters_in
from derive.notation.tex.tokens import Tokens, Unreadable, spelled, split
from derive.notation.tree import Node

DENSITY = re.compile(r"densit|\bp\.?[dm]\.?f\b|mass function", re.IGNORECASE)
_INDEPENDENT = re.compile(r"\bindependent|\bi\.?i\.?d\b", re.IGNORECASE)
_DENIED = re.compile(r"\b(not|conditional\w*|given|dependent|pairwise|unless|whether)\b|n't")
_KEYWORDS = "mean|variance|standard deviation|precision|rate|shape|scale"
_VALUE = rf"{FORMULA}|-?\d+(?:\.\d+)?"
_PARAMETER = re.compile(rf"\b({_KEYWORDS})(?: parameter)?(?: of)? ({_VALUE})")
_DESCRIBED = re.compile(
    rf"(?P<subject>{FORMULA}) (?:is|are|be|has|have|follows?|denotes?)\b(?P<kind>[^⟦]{{0,90}}?)"
    rf" ?(?:\bwith )?(?:common |the same )?(?P<parameters>(?:(?:{_KEYWORDS}|parameters?|and|of|,"
    rf"|{_VALUE}) ?){{2,}})"
)
_HAS_DENSITY = re.compile(
    rf"({FORMULA}) (?:has|have|with)\b[^⟦]{{0,40}}density[^⟦]{{0,20}}({FORMULA})"
)
_FILLER = re.compile(
    r"\b(an?|the|independent(ly)?|i\.?i\.?d|identically|and|each|distribut\w+|random|variables?"
    r"|law|as|with|following)\b|(?<=al)ly\b"
)
_ELSEWHERE = re.compile(r"(zero|0|⟧),? (elsewhere|otherwise)")
WHOLE_LINE = tree.Neg(tree.Constant("oo")), tree.Constant("oo")


class StatedDensity(NamedTuple):
    """`function = formula` between two ends, and 0 elsewhere."""

    function: tree.Apply
    formula: Node
    ends: tuple[Node, Node]


@dataclass
class Statement:
    """What one sentence or `\\sim` says of a variable. With no more, it hides earlier ones."""

    variable: str  # "X", or "X[]" for each member of a family
    passage: Passage
    laws: Sequence[LawReading] = ()
    moments: dict[str, Node] = field(default_factory=dict)  # under "E" and "Var"
    density: StatedDensity | None = None
    is_iid: bool = False

    @property
    def line(self) -> int:
        return self.passage.source.line(self.passage.start)


class Independence(NamedTuple):
    """The letters of a sentence that calls them independent."""

    letters: frozenset[str]
    passage: Passage


class Statements:
    """All that a manuscript says of its random variables."""

    def __init__(self, outline: Outline) -> None:
        self.passages = outline.passages
        self.numbers = {id(passage): k for k, passage in enumerate(self.passages)}
        self.sentences = {k: x for x in sentences(self.passages) for k in x.numbers}
        self.laws = [x for declaration in outline.declarations for x in _declared(declaration)]
        _settle_normal_convention(self.laws)
        self.independence = [
            Independence(frozenset({x.variable.removesuffix("[]")}), x.passage)
            for x in self.laws
            if x.is_iid
        ]
        for k, sentence in self.sentences.items():
            if k == sentence.numbers[0]:
                self.laws += [*self._described(sentence), *self._with_density(sentence)]
                self.independence += self._independent(sentence)
        self.laws.sort(key=lambda statement: self.numbers[id(statement.passage)])

    def _independent(self, sentence: Sentence) -> list[Independence]:
        if not _INDEPENDENT.search(sentence.text) or _DENIED.search(sentence.text):
            return []
        passages = [self.passages[k] for k in sentence.numbers]
        subjects = (split(piece.tokens, r"\sim")[0] for x in passages for piece in _pieces(x))
        letters = frozenset(letters_in(x)[0] for x in subjects if is_symbol(x))
        return [Independence(letters, passages[0])]

    def _described(self, sentence: Sentence) -> Iterator[Statement]:
        """`W is normal with mean m and variance v`, where the law may be left out."""
        for match in _DESCRIBED.finditer(sentence.text):
            passage = self.passages[numbers_in(match["subject"])[0]]
            variable = _variable(split(passage.tokens, ",")[-1])
            if not variable or _DENIED.search(match["kind"].replace("independent", "")):
                continue
            with suppress(Unreadable):
                named = {w: self._value(x) for w, x in _PARAMETER.findall(match["parameters"])}
                listed = [self._value(x) for x in re.findall(_VALUE, match["parameters"])]
                laws = _in_words(match["kind"], named, listed) if listed else []
                is_asked = tree.Name(variable) in named.values()  # "the mean of X"
                if (laws or _moments(named)) and not is_asked:
                    yield Statement(variable, passage, laws, _moments(named))

    def _value(self, text: str) -> Node:
        if numbers := numbers_in(text):
            return _read(split(self.passages[numbers[0]].tokens, ">")[0], last=True)
        number = tree.Number(text.lstrip("-"))
        return tree.Neg(number) if text.startswith("-") else number

    def _with_density(self, sentence: Sentence) -> Iterator[Statement]:
        """`S has density g(s) = 3s^2 for 0 < s < 1, and zero elsewhere`."""
        for match in _HAS_DENSITY.finditer(sentence.text):
            subject, number = numbers_in(match[0])
            passage, variable = self.passages[number], _variable(self.passages[subject].tokens)
            following = [self.passages[k] for k in sentence.numbers if k >= number][:2]
            parts = [piece.tokens for x in following for piece in _pieces(x) if piece.tokens]
            is_whole = _ELSEWHERE.search(sentence.text) or len(parts) == 2
            with suppress(Unreadable):
                if variable and parts and (density := _density(parts, bool(is_whole))):
                    yield Statement(variable, passage, density=density)


def _settle_normal_convention(statements: list[Statement]) -> None:
    """A text that writes N(m, s^2), and never N(m, s), means a variance by the 16 of N(3, 16)."""
    normal = [x for x in statements if x.laws and x.laws[0].family == "Normal"]
    spreads = [x.laws[0].arguments[-1] for x in normal]
    has_square = any(isinstance(x, tree.Pow) and isinstance(x.base, tree.Name) for x in spreads)
    has_sd = any(re.fullmatch(r"(sigma|s|sd|se|tau)(_\w+)?", plain(x)) for x in spreads)
    for statement in normal if has_square and not has_sd else ():
        statement.laws = [x for x in statement.laws if "sd" not in x.keywords] or statement.laws


def _pieces(passage: Passage) -> list[Piece]:
    return [piece for row in rows(passage.tokens) for piece in pieces(row)]


def _read(tokens: Tokens, last: bool = False) -> Node:
    """The usual reading. With `last`, of `\\lambda = 3` only the 3."""
    tokens = split(tokens, "=")[-1] if last else tokens
    return unbracketed(readings(tokens, Context(opaque=True))[0].node)


def _variable(tokens: Tokens) -> str:
    """The name of a lone symbol, or `X[]` for one with a running subscript."""
    with suppress(Unreadable):
        if is_symbol(tokens) and isinstance(node := _read(tokens), tree.Name):
            return re.sub(r"_[ijkmnt]$", "[]", node.text)
    return ""


def _declared(declaration: Declaration) -> Iterator[Statement]:
    subject, *rest = split(declaration.tokens, r"\sim")
    own = split(subject, "=")[0]
    if len(rest) != 1 or not (variable := _variable(split(own, "|", r"\mid")[0])):
        return
    laws: list[LawReading] = []
    with suppress(Unreadable):
        laws = _law(rest[0]) if is_symbol(own) else []
    mark = declaration.tokens[len(subject)].words
    yield Statement(
        variable, declaration.passage, laws, is_iid=bool(re.search("i.?i.?d|ind", mark))
    )


def _law(tokens: Tokens) -> list[LawReading]:
    r"""The readings of `\mathrm{Gamma}(a, b)`, `t_\nu` or `\chi^2_k`."""
    inside: Tokens
    if len(tokens) > 1 and tokens[-1].text in ("(", "[") and tokens[-2].text != "_":
        name, inside = tokens[:-1], tokens[-1].inside
    elif len(halves := split(tokens, "_")) == 2 and halves[1]:
        name, inside = [*halves[0], *halves[1][1:]], halves[1][0].inside or halves[1][:1]
    else:
        return []
    if "_" in spelled(name) or "=" in spelled(inside):
        return []
    arguments = [_read(part) for part in split(inside, ",")]
    return law_readings(spelled(name), arguments) if all(map(is_number, arguments)) else []


def is_number(parameter: Node) -> bool:
    """Is it not written as a vector or a covariance matrix would be?"""
    names = [x.text for x in tree.walk(parameter) if isinstance(x, tree.Name)]
    is_transposed = any(getattr(x, "function", "") == "transpose" for x in tree.walk(parameter))
    return not (
        is_transposed or any(re.match("bf|Sigma|Lambda|Omega|[A-JPQRUVX]", x) for x in names)
    )


def _in_words(kind: str, named: dict[str, Node], listed: list[Node]) -> list[LawReading]:
    """The law that some words name, if they say nothing else of it."""
    name = _FILLER.sub("", kind).strip(" ,.")
    usual = conventions(name)
    if not usual or not all(map(is_number, listed)):
        return []
    if not named:
        return law_readings(name, listed)
    family = usual[0].family
    spelling = {"standard deviation": "sd", "mean": "scale" if family == "Exponential" else "mean"}
    keywords = tuple(spelling.get(word, word) for word in named)
    fits = any(set(keywords) == set(x) for x in FAMILIES[family].spellings)
    return [LawReading(family, keywords, tuple(named.values()))] if fits else []


def _moments(named: dict[str, Node]) -> dict[str, Node]:
    found = {"E": named.get("mean"), "Var": named.get("variance")}
    if sd := named.get("standard deviation"):
        found["Var"] = tree.Pow(sd, tree.Number("2"))
    return {name: value for name, value in found.items() if value}


def _density(parts: Sequence[Tokens], is_whole: bool) -> StatedDensity | None:
    """From `f(x) = formula` and the range after it, or from two cases of which one is 0."""
    match _read(parts[0]):
        case tree.Relation((tree.Apply(_, (tree.Name() as x,)) as function, formula), ("=",)):
            pass
        case _:
            return None
    match formula:
        case tree.Call(
            "Piecewise", (tree.Items((formula, where)), tree.Items((tree.Number("0"), _)))
        ):
            bounds: Sequence[Node] = (where,)
        case _ if is_whole and len(parts) > 1:
            stated = read_range(parts[1], Context())
            bounds = () if stated.integers else stated.relations
        case _:
            return None
    ends = list(WHOLE_LINE)
    for bound in bounds:
        if not isinstance(bound, tree.Relation) or x not in bound.sides:
            return None
        for left, sign, right in zip(bound.sides, bound.signs, bound.sides[1:]):
            if sign[0] not in "<>" or x not in (left, right):
                return None
            ends[(left == x) == (sign[0] == "<")] = right if left == x else left
    return StatedDensity(function, formula, (ends[0], ends[1])) if bounds else None
