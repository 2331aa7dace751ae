"""Find the mathematics in a manuscript. Nothing in it is executed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from derive.errors import InputError, suggest
from derive.manuscript.reading.macros import DEFINING, Endless, Macros
from derive.manuscript.reading.sources import TEX, Source
from derive.notation.tex.tokens import Tokens, Unreadable, lex, nested

MAX_INPUTS = 2_000

_DISPLAYS = "equation|align|alignat|flalign|gather|multline|eqnarray|displaymath|math|dmath"
_VERBATIM = "[vV]erbatim|lstlisting|minted|comment|alltt|tikzpicture|filecontents"
_SHARED = rf"""
    | (?P<definition>{DEFINING})
    | (?P<opener>\$\$?|\\[(\[]|\\begin\s*\{{(?P<environment>(?:{_DISPLAYS}|IEEEeqnarray)\*?)\}})
    | \\[A-Za-z]+ | \\."""
_IN_TEX = re.compile(
    rf"""(?P<comment>%[^\n]*)
    | \\verb\*?(?P<mark>[^A-Za-z\s])[^\n]*?(?P=mark) | \\(?:url|href)\{{[^}}\n]*\}}
    | \\begin\{{(?P<verbatim>(?:{_VERBATIM})\*?)\}}.*?(?:\\end\{{(?P=verbatim)\}}|\Z)
    | \\iffalse\b.*?(?:\\fi\b|\\else\b|\Z) | \\end\{{document\}}.* | ^<<[^\n]*>>=.*?(?:^@|\Z)
    | \\(?P<command>input|include|subfile|usepackage)\b\s*(?P<file>\{{[^}}\n]*\}}|[\w./-]+)
    {_SHARED}""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_IN_MARKDOWN = re.compile(
    rf"""(?P<comment><!--.*?(?:-->|\Z)|^%[ ]*derive:[^\n]*)
    | (?P<fenced>^[ \t>]*```[ ]*\{{?math\}}?[ ]*$)
    | ^[ \t>]*(?P<fence>```+|~~~+)[^`\n]*$.*?(?:^[ \t>]*(?P=fence)|\Z)
    | (?P<ticks>`+)[^`\n]+(?P=ticks)
    {_SHARED}""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_DIRECTIVE = re.compile(r"(?:%+|<!--)\s*derive:\s*(\w*)(.*?)(?:-->|$)", re.MULTILINE)
_CLOSERS = {"$": r"\$", "$$": r"\$\$", r"\(": r"\\\)", r"\[": r"\\\]"}
_COLUMNS = re.compile(r"\s*\{\w+\}")
_DELIMITER = re.compile(r"\s*(\\(begin|end)\s*\{\w+\*?\}|\\[\[\]])\s*")


@dataclass
class Passage:
    """A display, or a piece of mathematics in a sentence."""

    source: Source
    start: int
    end: int
    inline: bool
    before: str  # the prose since the last passage
    tokens: Tokens = ()
    fault: Unreadable | None = None
    skip: bool = False
    assumptions: list[tuple[str, str]] = field(default_factory=list)  # new here: place and text


def find_passages(path: Path) -> list[Passage]:
    """The mathematics of a file and of those that it inputs, with macros expanded."""
    return list(_Finder(path.resolve().parent).scan(Source(path), ()))


class _Finder:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.macros = Macros()
        self.inputs = 0
        self.skip = False
        self.assumptions: list[tuple[str, str]] = []

    def scan(self, source: Source, callers: tuple[Path, ...]) -> Iterator[Passage]:
        text, pattern = source.text, _IN_TEX if source.is_tex else _IN_MARKDOWN
        position = prose = 0
        while match := pattern.search(text, position):
            position, found = match.end(), match.groupdict()
            if found["comment"]:
                self.obey(source, match.start(), match.end())
            elif found["definition"]:
                position = self.macros.define(text, match.start())
            elif found.get("file"):
                yield from self.follow(source, match, (*callers, source.path.resolve()))
            elif opener := self.opener(match):
                span = self.span(source, opener, position)
                if span is None:
                    continue
                if columns := opener.startswith(("alignat", "IEEE")) and _COLUMNS.match(
                    text, position
                ):
                    position = columns.end()
                inline = opener in ("$", r"\(")
                passage = Passage(source, position, span[0], inline, text[prose : match.start()])
                yield self.filled(passage, after=span[1])
                position = prose = span[1]

    def opener(self, match: re.Match[str]) -> str:
        r"""The delimiter that this opens, perhaps through a shorthand such as \beq."""
        if match.groupdict().get("fenced"):
            return "```"
        if macro := self.macros.known.get(match[0]):
            match = _IN_TEX.fullmatch(macro.body.strip()) or match
        return match["environment"] or match["opener"] or ""

    def span(self, source: Source, opener: str, start: int) -> tuple[int, int] | None:
        """Where the closing delimiter starts and ends; an empty span if it is missing."""
        text = source.text
        closer = _CLOSERS.get(opener, rf"\\end\s*\{{{re.escape(opener)}\}}")
        closer = "```" if opener == "```" else closer
        shorthands = [
            re.escape(name) + "(?![A-Za-z])"
            for name, macro in self.macros.known.items()
            if _DELIMITER.fullmatch(macro.body) and re.fullmatch(closer, macro.body.strip())
        ]
        # A formula in the text ends with its paragraph, and any formula where the next begins.
        stop = rf"\\begin\{{(?:{_DISPLAYS})\*?\}}|\\\[" if opener[0] != "$" else r"(?!)"
        if opener == "$" or (opener in _CLOSERS and source.is_tex):
            stop += r"|\n[ \t]*\n"
        elif opener == "$$":
            stop += r"|\n[ \t]*\n(?=[A-Z][a-z]* [a-z]+ |#)"
        ignored = r"\\(?:text|mbox)\{[^{}\n]*\}|\\." + ("|%.*" if source.is_tex else "")
        pattern = re.compile(
            f"(?P<closer>{'|'.join([closer, *shorthands])})|(?P<stop>{stop})|{ignored}"
        )
        match = next((m for m in pattern.finditer(text, start) if m.lastgroup), None)
        end = match.start() if match else len(text)
        closed = match is not None and match.lastgroup == "closer"
        if opener == "$" and not source.is_tex and not (closed and _is_no_price(text, start, end)):
            return None
        return end, match.end() if match and closed else end

    def filled(self, passage: Passage, after: int) -> Passage:
        source, text = passage.source, passage.source.text
        rest_of_line = re.compile(r"[^\n$]{0,200}").match(text, after)
        self.obey(source, passage.start, passage.end)
        trailing = rest_of_line and _DIRECTIVE.search(rest_of_line[0])
        passage.skip = self.skip or bool(trailing and trailing[1] == "skip")
        passage.assumptions, self.assumptions = self.assumptions, []
        body = self.without_definitions(text[passage.start : passage.end])
        try:
            if after == passage.end:
                raise Unreadable(passage.start, "this formula is never closed")
            lexemes = lex(body if source.is_tex else _unescaped(body), passage.start)
            passage.tokens = nested(self.macros.expand(lexemes))
        except Unreadable as fault:
            passage.fault = fault
        except Endless as loop:
            raise InputError(
                f"{source.path}:{source.line(loop.token.at)}: {loop.token.text} never finishes "
                "expanding. Look for a macro that is defined in terms of itself."
            ) from None
        self.skip &= passage.inline and not re.search(r"[=<>]|\\[lg]e", body)
        return passage

    def without_definitions(self, body: str) -> str:
        """In Markdown, macros are defined inside a formula."""
        while match := re.search(DEFINING, body):
            start, end = match.start(), self.macros.define(body, match.start())
            body = body[:start] + " " * (end - start) + body[end:]
        return body

    def obey(self, source: Source, start: int, end: int) -> None:
        """Take note of the comments that are addressed to us."""
        for match in _DIRECTIVE.finditer(source.text, start, end):
            place = f"{source.path}:{source.line(match.start())}"
            line = source.text[source.text.rfind("\n", 0, start) + 1 : match.start()]
            if match[1] == "assume":
                self.assumptions.append((place, match[2].strip().strip("$")))
            elif match[1] == "skip":  # after a formula on its line, it was meant for that one
                self.skip = match.start() > start or not re.search(r"\$|\\[\])]|\\end", line)
            else:
                advice = suggest(match[1], ("assume", "skip"))
                raise InputError(f"{place}: after `derive:` comes assume or skip.{advice}")

    def follow(
        self, source: Source, match: re.Match[str], callers: tuple[Path, ...]
    ) -> Iterator[Passage]:
        place = f"{source.path}:{source.line(match.start())}"
        name, package = match["file"].strip("{} "), match["command"] == "usepackage"
        if Path(name).suffix.lower() not in TEX:
            name += ".sty" if package else ".tex"
        path = next(
            (p for p in (self.folder / name, source.path.parent / name) if p.is_file()), None
        )
        if path is None or not path.resolve().is_relative_to(self.folder):
            if not package:
                why = Unreadable(match.start(), f"{name} is not a file in the document's folder")
                yield Passage(source, match.start(), match.end(), False, "", fault=why)
            return
        self.inputs += 1
        if path.resolve() in callers or self.inputs > MAX_INPUTS or len(callers) > 50:
            raise InputError(f"{place}: {name} is input in a loop, or too often. Remove this line.")
        shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
        passages = list(self.scan(Source(shown), callers))
        yield from () if package else passages


def _is_no_price(text: str, start: int, end: int) -> bool:
    """In Markdown, `$5 or $10` is not a formula."""
    body = text[start:end]
    if not body or text[end + 1 : end + 2].isdigit():
        return False
    return not body[-1].isspace() or body[0].isspace()


def _unescaped(body: str) -> str:
    """Undo what Markdown asks of a formula, keeping every offset."""
    body = re.sub(
        r"(?m)(?<=\n)[ \t]*(> ?)+(?=.*\n[ \t]*>)|\A`|`\Z", lambda m: " " * len(m[0]), body
    )
    body = re.sub(r"\n[ \t>]*\Z", "", body)
    return re.sub(r"\\([_*])", r" \1", re.sub(r"(?<=\d)%", "％", body))
