"""The structure of Markdown: which blocks are code, which are prose, and where divisions begin."""

import re
from itertools import accumulate

from markdown_it import MarkdownIt
from markdown_it.token import Token as Block

from derive.manuscript.reading.divisions import PROOF, Boundary, block_boundary

MAX_NESTING = 20  # of directives

# Authors indent formulas and wrap them in HTML, and MathJax still sets them.
_PARSER = MarkdownIt("commonmark").disable(["code", "html_block", "inline"])
_DIRECTIVE = re.compile(r"\{\s*([\w:-]+)")
_PROSE = re.compile(
    r"prf:\w+|definition|remark|hypothesis|block2?|asis|admonition|attention|caution|danger|error"
    r"|hint|important|note|seealso|tip|warning|margin|sidebar|dropdown|toggle|topic|epigraph|card"
    r"|div|only|figure|(list-)?table|tab-(set|item)|grid(-item(-card)?)?|raw-(la)?tex"
)
_CODE = re.compile(
    r"r|python|julia|stan|bash|sh|sql|ojs|rcpp|tikz|dot|mermaid|code(-\w+)?|literalinclude|raw(-\w+)?"
)
_EQUATION = re.compile(r"\$\$|\\\[|\\begin\{|\$[^$\n]*[\\=][^$\n]*\$")
_DIV = re.compile(r"(?m)^[ \t]*:{3,}[ \t]*(?:\{[ \t]*[#.]?)?((?:prf:)?[A-Za-z]*)(.*)")


class Layout:
    """A Markdown text with its code blanked and its math fences made `$$`. Offsets are kept."""

    def __init__(self, text: str) -> None:
        self._lines = re.sub(r"\{math\}`([^`\n]+)`", r"      $\1$", text).split("\n")
        self._starts = [0, *accumulate(len(line) + 1 for line in self._lines)]
        self.boundaries: list[tuple[int, Boundary]] = []
        self.unread: list[tuple[int, str]] = []  # blocks of an unknown kind that hold formulas
        self._read("\n".join(self._lines), 0, 0)
        self.text = "\n".join(self._lines)
        self._read_divs()
        self.boundaries.sort(key=lambda found: found[0])

    def _read(self, text: str, first: int, depth: int) -> None:
        blocks = _PARSER.parse(text)
        for i, block in enumerate(blocks):
            if block.map and block.type == "fence":
                self._read_fence(block, first + block.map[0], first + block.map[1], depth)
            elif block.map and block.type == "heading_open":
                self._read_heading(block, blocks[i + 1].content, first + block.map[0])

    def _read_heading(self, block: Block, title: str, line: int) -> None:
        if "#" not in block.markup and re.search(r"[$\\]", title):
            return  # a formula with = on a line of its own
        named = block_boundary(re.split(r"\W+", title.lstrip("*_"))[0])
        is_proof = named is not None and named.rank == PROOF
        self._mark(line, named if is_proof else Boundary(int(block.tag[1])))

    def _read_fence(self, block: Block, start: int, end: int, depth: int) -> None:
        directive = _DIRECTIVE.match(block.info.strip().replace("{=", "{raw-"))
        name = directive[1].lower() if directive else ""
        inside = block.content.removesuffix("\n").count("\n") + 1 if block.content else 0
        last = start + inside + 1  # the closing fence, if there is one
        if "math" in (name, block.info.strip()):
            self._as_display(start, last, end)
        elif name == "include":
            self._lines[start] = self._lines[start].replace(block.markup, " " * len(block.markup))
            self._blank(start + 1, end)
        elif name.endswith(("-start", "-end")):
            kind, _, edge = name.rpartition("-")
            self._mark(start, block_boundary(kind, opens=edge == "start"))
            self._blank(start, end)
        elif depth < MAX_NESTING and (block_boundary(name) or _is_prose(name)):
            self._mark(start, block_boundary(name))
            self._mark(last, block_boundary(name, opens=False))
            self._blank(start, start + 1)
            self._blank(last, end)
            self._read(block.content, start + 1, depth + 1)
        else:
            if name and not _CODE.fullmatch(name) and _EQUATION.search(block.content):
                self.unread.append((self._starts[start], f"a {name} block is of no known kind"))
            self._blank(start, end)

    def _as_display(self, start: int, last: int, end: int) -> None:
        for number in range(start + 1, last):
            line = self._lines[number]
            if option := re.fullmatch(r"[\s>]*(?::(\w+):|(label):|---)\s*(\S*)\s*", line):
                label = rf"\label{{{option[3]}}}" if "label" in option.groups()[:2] else ""
                self._lines[number] = (label if len(label) <= len(line) else "").ljust(len(line))
        for number in (start, *range(last, end)):
            self._lines[number] = "$$".rjust(len(self._lines[number]))

    def _read_divs(self) -> None:
        """Quarto's `::: {#thm-name}` and MyST's `:::{prf:proof}`."""
        names = []
        for match in _DIV.finditer(self.text):
            opens = bool(match[1] or match[2].strip())
            names += [match[1]] if opens else []
            name = match[1] if opens else names.pop() if names else ""
            if boundary := block_boundary(name, opens):
                self.boundaries.append((match.start(), boundary))

    def _mark(self, line: int, boundary: Boundary | None) -> None:
        if boundary:
            self.boundaries.append((self._starts[min(line, len(self._lines))], boundary))

    def _blank(self, start: int, end: int) -> None:
        self._lines[start:end] = [" " * len(line) for line in self._lines[start:end]]


def _is_prose(name: str) -> bool:
    return _PROSE.fullmatch(name) is not None
