"""Find the mathematics in a manuscript. Nothing in it is executed."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from derive.errors import InputError, suggest
from derive.files import read_text
from derive.manuscript.reading import includes, projects
from derive.manuscript.reading.divisions import (
    CASE,
    HEADINGS,
    STATEMENT,
    Address,
    Boundary,
    Divisions,
    block_boundary,
)
from derive.manuscript.reading.macros import DEFINING, Endless, Macros
from derive.manuscript.reading.markdown import Layout
from derive.manuscript.reading.sources import SUFFIXES, Source
from derive.manuscript.reading.tables import Row, formula_of, rows_of_laws
from derive.manuscript.reading.words import with_words, words_of
from derive.notation.tex.tokens import Tokens, Unreadable, lex, nested

MAX_INPUTS = 2_000
MAX_DEPTH = 50  # of files within files

_DISPLAYS = "equation|align|alignat|flalign|gather|multline|eqnarray|displaymath|math|dmath"
_VERBATIM = "[vV]erbatim|lstlisting|minted|comment|alltt|tikzpicture|filecontents"
_SHARED = rf"""
    | (?P<definition>{DEFINING})
    | \\(?P<edge>begin|end)\s*\{{(?!(?:{_DISPLAYS}|IEEEeqnarray)\*?\}})(?P<block>\w+)\*?\}}
    | (?:^[ >]*(?:\*\*|__)|\\(?:textbf|paragraph)\{{)(?P<title>[A-Z][a-z]+)(?=[ ~]*[\d.:*}}(])
    | (?P<case>\bCase[ ~](?:\d|\(?[iI]+\b)
        | \b(?:[Ff]irst|second|third|other)[ ]case\b | \bConversely\b
        | ^[ *]*(?:\([a-h]\)|[a-h][.)])[ *])
    | (?P<opener>\$\$?|\\[(\[]|\\begin\s*\{{(?P<environment>(?:{_DISPLAYS}|IEEEeqnarray)\*?)\}})
    | \\[A-Za-z]+ | \\."""
_IN_TEX = re.compile(
    rf"""(?P<comment>%[^\n]*)
    | \\verb\*?(?P<mark>[^A-Za-z\s])[^\n]*?(?P=mark) | \\(?:url|href)\{{[^}}\n]*\}}
    | \\begin\{{(?P<verbatim>(?:{_VERBATIM})\*?)\}}.*?(?:\\end\{{(?P=verbatim)\}}|\Z)
    | \\iffalse\b.*?(?:\\fi\b|\\else\b|\Z) | \\end\{{document\}}.* | ^<<[^\n]*>>=.*?(?:^@|\Z)
    | \\Sexpr\{{[^}}\n]*\}} | \\(?P<heading>{"|".join(HEADINGS)})\b
    | \\(?P<worked>example|exercise|problem|question)\b
    | {includes.INCLUDE}
    {_SHARED}""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_IN_MARKDOWN = re.compile(
    rf"""(?P<comment><!--.*?(?:-->|\Z)|^%[ ]*derive:[^\n]*)
    | {includes.MARKDOWN_INCLUDE}
    | (?P<ticks>`+)[^`\n]+(?P=ticks)
    {_SHARED}""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_DIRECTIVE = re.compile(r"(?:%+|<!--)\s*derive:\s*(\w*)(.*?)(?:-->|$)", re.MULTILINE)
_CLOSERS = {"$": r"\$", "$$": r"\$\$", r"\(": r"\\\)", r"\[": r"\\\]"}
_COLUMNS = re.compile(r"\s*\{\w+\}")
_LABEL = re.compile(r"\\(?:label|tag\*?)\{([^{}]*)\}|\(\\#(eq:[^()]*)\)")
_LABEL_AFTER = re.compile(r"[ ]*(?:\{#(eq-[\w-]+)|\(([\w:.-]+)\)[ ]*$)", re.MULTILINE)
_RELATION = re.compile(r"[=<>]|\\([lg]e|approx|propto)")
_INCLUDE = re.compile(includes.INCLUDE, re.VERBOSE)
_OWN_CLASS = re.compile(r"\\documentclass(?!.*\{subfiles\})")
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
    address: Address = ()
    labels: list[str] = field(default_factory=list)  # by which other steps cite it
    law: str = ""  # for a row of a table of laws: the words that name it
    cells: dict[str, Tokens] = field(default_factory=dict)  # and its formulas, by their headings


def find_passages(path: Path, macro_files: Sequence[Path] = ()) -> list[Passage]:
    """The mathematics of a file and of those that it inputs, with macros expanded."""
    source = Source(path)
    finder = _Finder(path.resolve().parent, projects.repository(path))
    with suppress(InputError):  # a fault elsewhere in the book is not this chapter's
        finder.learn_from_book(source)
    for file in macro_files:
        finder.learn_macros(file)
    passages = list(finder.scan(source, ()))
    words = words_of(passage.before for passage in passages)
    for passage in passages:
        passage.tokens = with_words(passage.tokens, words)
    return passages


class _Finder:
    def __init__(self, folder: Path, repository: Path | None) -> None:
        self.folder, self.repository = folder, repository
        self.macros = Macros()
        self.divisions = Divisions()
        self.inputs = 0
        self.skip = False
        self.assumptions: list[tuple[str, str]] = []

    def learn_from_book(self, chapter: Source) -> None:
        """Take the macros that the rest of its book defines for a chapter."""
        if not chapter.is_tex:
            for file in projects.markdown_macro_files(chapter.path):
                self.learn_macros(file)
        elif not _OWN_CLASS.search(chapter.text) and (main := projects.main_file(chapter.path)):
            self.folder, preamble = main.parent, Source(main)
            preamble.text = preamble.text.partition(r"\begin{document}")[0]
            list(self.scan(preamble, ()))

    def learn_macros(self, path: Path) -> None:
        """Take the macros of a TeX file or a MathJax configuration."""
        if not path.is_file():
            raise InputError(f"{path}: there is no such file of macros.")
        text = read_text(path)
        self.macros.define_from_mathjax(text)
        self.without_definitions(re.sub(r"(?<!\\)%.*", "", text))

    def scan(self, source: Source, callers: tuple[Path, ...]) -> Iterator[Passage]:
        text, pattern = source.text, _IN_TEX
        boundaries: deque[tuple[int, Boundary]] = deque()
        callers = (*callers, source.path.resolve())
        if not source.is_tex:
            layout = Layout(text)
            text, pattern, boundaries = layout.text, _IN_MARKDOWN, deque(layout.boundaries)
            yield from (_left_out(source, at, why) for at, why in layout.unread)
            for script in re.findall(r"(?s)<script\b.*?(?:</script>|\Z)", text):
                self.macros.define_from_mathjax(script)
        position = prose = before = 0  # rows that start before `before` are in comments or code
        table = deque(rows_of_laws(text, source.is_tex))
        while match := pattern.search(text, position):
            position, found = match.end(), match.groupdict()
            while table and table[0].start <= match.start():
                row = table.popleft()
                is_unseen = row.start < before
                yield from () if is_unseen else [self.row(source, text, row)]
            is_hidden = (
                found["comment"]
                or found.get("verbatim")
                or match[0].startswith((r"\iff", r"\end{doc"))
            )
            before = match.end() if is_hidden and "\n" in match[0] else before
            while boundaries and boundaries[0][0] <= match.start():
                self.divisions.cross(boundaries.popleft()[1])
            if found["comment"]:
                self.obey(source, match.start(), match.end())
            elif found["definition"]:
                position = self.macros.define(text, match.start())
            elif boundary := _boundary(found):
                self.divisions.cross(boundary)
            elif found["file"]:
                yield from self.follow(source, match.start(), found, callers)
            elif self.may_include(match[0]):
                for command in self.includes_of(match[0], text, position):
                    yield from self.follow(source, match.start(), command, callers)
            elif opener := self.opener(match):
                span = self.span(text, source.is_tex, opener, position)
                if span is None:
                    continue
                if columns := opener.startswith(("alignat", "IEEE")) and _COLUMNS.match(
                    text, position
                ):
                    position = columns.end()
                inline = opener in ("$", r"\(")
                passage = Passage(source, position, span[0], inline, text[prose : match.start()])
                yield self.filled(passage, text, after=span[1])
                position = prose = span[1]
        yield from (self.row(source, text, row) for row in table if row.start >= before)

    def row(self, source: Source, text: str, row: Row) -> Passage:
        """A row of a table of laws, without the cells that cannot be read."""
        end = max(end for _, end in row.cells.values())
        passage = Passage(source, row.start, end, False, "", address=self.divisions.address)
        passage.law, passage.skip = (
            row.name,
            bool(re.search(r"derive:\s*skip", text[row.start : end])),
        )
        for role, (start, end) in row.cells.items():
            with suppress(Unreadable, Endless):
                lexemes = self.macros.expand(lex(text[start:end], start))
                if formula := formula_of(nested(lexemes, wide_spaces=True)):
                    passage.cells[role] = formula
        return passage

    def opener(self, match: re.Match[str]) -> str:
        r"""The delimiter that this opens, perhaps through a shorthand such as \beq."""
        if macro := self.macros.known.get(match[0]):
            match = _IN_TEX.fullmatch(macro.body.strip()) or match
        return match["environment"] or match["opener"] or ""

    def span(self, text: str, is_tex: bool, opener: str, start: int) -> tuple[int, int] | None:
        """Where the closing delimiter starts and ends; an empty span if it is missing."""
        closer = _CLOSERS.get(opener, rf"\\end\s*\{{{re.escape(opener)}\}}")
        shorthands = [
            re.escape(name) + "(?![A-Za-z])"
            for name, macro in self.macros.known.items()
            if _DELIMITER.fullmatch(macro.body) and re.fullmatch(closer, macro.body.strip())
        ]
        # A formula in the text ends with its paragraph, and any formula where the next begins.
        stop = rf"\\begin\{{(?:{_DISPLAYS})\*?\}}|\\\[" if opener[0] != "$" else r"(?!)"
        if opener == "$" or (opener in _CLOSERS and is_tex):
            stop += r"|\n[ \t]*\n"
        elif opener == "$$":
            stop += r"|\n[ \t]*\n(?=[A-Z][a-z]* [a-z]+ |#)"
        ignored = r"\\(?:text|mbox|Sexpr)\{[^{}\n]*\}|\\." + ("|%.*" if is_tex else "|`r [^`]*`")
        pattern = re.compile(
            f"(?P<closer>{'|'.join([closer, *shorthands])})|(?P<stop>{stop})|{ignored}"
        )
        match = next((m for m in pattern.finditer(text, start) if m.lastgroup), None)
        end = match.start() if match else len(text)
        closed = match is not None and match.lastgroup == "closer"
        if opener == "$" and not is_tex and not (closed and _is_no_price(text, start, end)):
            return None
        return end, match.end() if match and closed else end

    def filled(self, passage: Passage, text: str, after: int) -> Passage:
        source, passage.address = passage.source, self.divisions.address
        rest_of_line = re.compile(r"[^\n$]{0,200}").match(text, after)
        self.obey(source, passage.start, passage.end)
        trailing = rest_of_line and _DIRECTIVE.search(rest_of_line[0])
        passage.skip = self.skip or bool(trailing and trailing[1] == "skip")
        passage.assumptions, self.assumptions = self.assumptions, []
        body = self.without_definitions(text[passage.start : passage.end])
        labels = [
            *_LABEL.finditer(body),
            None if passage.inline else _LABEL_AFTER.match(text, after),
        ]
        passage.labels = [label[1] or label[2] for label in labels if label]
        body = _LABEL.sub(lambda label: " " * len(label[0]), body)
        if passage.inline:  # it may close a bracket that was opened before some words
            body = re.sub(r"^[^()]*\)\s*(?==)", lambda start: " " * len(start[0]), body)
        try:
            if after == passage.end:
                raise Unreadable(passage.start, "this formula is never closed")
            lexemes = lex(body if source.is_tex else _unescaped(body), passage.start)
            passage.tokens = nested(self.macros.expand(lexemes), wide_spaces=True)
        except Unreadable as fault:
            passage.fault = fault if _RELATION.search(body) else None
        except Endless as loop:
            raise InputError(
                f"{source.path}:{source.line(loop.token.at)}: {loop.token.text} never finishes "
                "expanding. Look for a macro that is defined in terms of itself."
            ) from None
        self.skip &= passage.inline and not _RELATION.search(body)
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
                self.skip = match.start() > start or not re.search(
                    r"\$|\\[\])]|\\end|\\(sub)?(in|im|file)|include", line
                )
            else:
                advice = suggest(match[1], ("assume", "skip"))
                raise InputError(f"{place}: after `derive:` comes assume or skip.{advice}")

    def may_include(self, name: str, depth: int = 0) -> bool:
        """Is it a macro that inputs a file, itself or through another?"""
        macro = self.macros.known.get(name)
        if macro is None or depth > 2:
            return False
        inner = set(re.findall(r"\\[A-Za-z]+", macro.body))
        return bool(_INCLUDE.search(macro.body)) or any(
            self.may_include(x, depth + 1) for x in inner
        )

    def includes_of(self, name: str, text: str, start: int, depth: int = 0) -> Iterator[dict]:
        """The commands that input a file in one use of a macro, whose arguments are at `start`."""
        body = re.sub(r"(?<!\\)%.*", "", self.macros.text_of(name, text, start))
        for match in _IN_TEX.finditer(body):
            if match["file"]:
                yield match.groupdict() | {"optional": r"\IfFileExists" in body}
            elif self.may_include(match[0], depth + 1):
                yield from self.includes_of(match[0], body, match.end(), depth + 1)

    def spelled_out(self, name: str) -> str:
        r"""A file name without its macros, as in `\chapterfolder/intro`."""

        def body(match: re.Match[str]) -> str:
            macro = self.macros.known.get(match[1])
            return macro.body if macro and not macro.arity else match[0]

        return re.sub(r'[{}"]', "", re.sub(r"(\\[A-Za-z]+) ?", body, name)).strip()

    def follow(
        self, source: Source, at: int, command: dict, callers: tuple[Path, ...]
    ) -> Iterator[Passage]:
        """The passages of an included file. Of a package, only the macros are taken."""
        name = self.spelled_out(f"{command.get('folder') or '.'}/{command['file'].strip('{} ')}")
        name = re.sub("/+", "/", name).removeprefix("./")
        if command.get("command") in includes.PACKAGES:
            for package in name.split(","):
                path = includes.locate(package.strip(), True, self.folder, source.path.parent)
                if path and self.may_open(path) and path.resolve() not in callers:
                    self.read(path, source, at, callers)
            return
        line = source.text[at - source.column(at) + 1 :].partition("\n")[0]
        path = includes.locate(name, False, self.folder, source.path.parent)
        if re.search(r"derive:\s*skip", line):
            yield _left_out(source, at, f"a comment asks to skip {name}")
        elif path and not self.may_open(path):
            yield _left_out(source, at, f"{name} is outside the document's folder")
        elif path:
            yield from (
                self.read(path, source, at, callers) if path.suffix.lower() in SUFFIXES else ()
            )
        elif "\\" in name or Path(command["file"].strip("{} ")).is_absolute():
            yield _left_out(source, at, f"it is not clear which file {name} is")
        elif not (
            "#" in name
            or includes.belongs_to_tex(name)
            or command.get("optional")
            or r"\IfFileExists" in line
            or source.path.suffix == ".sty"
        ):
            raise InputError(
                f"{source.path}:{source.line(at)}: {name} is included here, but there is no such "
                "file. Supply it, or end this line with the comment `derive: skip`."
            )

    def may_open(self, path: Path) -> bool:
        return path.resolve().is_relative_to(self.repository or self.folder)

    def read(self, path: Path, source: Source, at: int, callers: tuple[Path, ...]) -> list[Passage]:
        self.inputs += 1
        if path.resolve() in callers or self.inputs > MAX_INPUTS or len(callers) > MAX_DEPTH:
            raise InputError(
                f"{source.path}:{source.line(at)}: {path.name} is input in a loop, or too often. "
                "Remove this line."
            )
        shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
        return list(self.scan(Source(shown), callers))


def _left_out(source: Source, at: int, why: str) -> Passage:
    return Passage(source, at, at, False, "", fault=Unreadable(at, why))


def _boundary(found: dict[str, str | None]) -> Boundary | None:
    """The division that a heading, an environment or a bold `Example 3.` begins or ends."""
    if heading := found.get("heading"):
        return Boundary(HEADINGS.index(heading))
    if found["case"]:
        return Boundary(CASE)
    if found["title"] == "Definition":
        return Boundary(STATEMENT, opens=False)
    name = found["block"] or found["title"] or found.get("worked") or ""
    return block_boundary(name, opens=found["edge"] != "end")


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
