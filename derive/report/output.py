"""A model or one result as text, as a file, or as data."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

from derive.errors import InputError
from derive.model import Chain, Model
from derive.model.exhibits import Table
from derive.model.solving.solution import Solution
from derive.model.values import point_of, value_of
from derive.notation import Formula, plain
from derive.report.document import Document, document, parts
from derive.report.writer import DocumentWriter
from numeric.files import replace_file

_WRITERS = {
    "text": ("terminal", "TerminalWriter"),
    "colour": ("terminal", "ColourWriter"),
    "tex": ("tex", "TexWriter"),
    "sty": ("macros", "MacroWriter"),
    "md": ("markdown", "MarkdownWriter"),
    "qmd": ("markdown", "QuartoWriter"),
    "html": ("webpage", "HtmlWriter"),
}
_SUFFIXES = {
    ".tex": "tex",
    ".pdf": "tex",
    ".sty": "sty",
    ".md": "md",
    ".qmd": "qmd",
    ".html": "html",
    ".txt": "text",
}

Values = Mapping[str, Formula]


def render(
    subject: Model | Chain | Table, kind: str, at: Values | None = None, bare: bool = False
) -> str:
    """A model, or one of its results or tables, as `text`, `tex`, `md` or `html`."""
    if isinstance(subject, Table):
        return _writer(kind, Document((), "table", "", (subject,))).whole()
    return _writer(kind, document(subject, at or {}, bare)).whole()


def write(
    subject: Model | Chain,
    path: str | os.PathLike[str],
    at: Values | None = None,
    bare: bool = False,
) -> None:
    """Write a model, or one result, to a `.tex`, `.sty`, `.md`, `.qmd`, `.html` or `.pdf` file.

    One result as `.tex` is ready to `\\input`. The plots of a `.tex` or `.md` go beside it.
    `bare` leaves out the reasons and verdicts.
    """
    for target, content in _files(subject, Path(path), at or {}, bare).items():
        replace_file(target, content)


def stale(
    subject: Model | Chain,
    path: str | os.PathLike[str],
    at: Values | None = None,
    bare: bool = False,
) -> list[Path]:
    """The files that `write` would create or change. Git's line endings on Windows do not count."""
    files = _files(subject, Path(path), at or {}, bare)
    return [
        target
        for target, content in files.items()
        if not target.is_file() or target.read_bytes().splitlines() != content.splitlines()
    ]


def _files(subject: Model | Chain, target: Path, at: Values, bare: bool) -> dict[Path, bytes]:
    suffix = target.suffix.lower()
    if suffix not in _SUFFIXES:
        raise InputError(f"Cannot write {target}: the name must end in {', '.join(_SUFFIXES)}.")
    laid_out = document(subject, at, bare)
    if suffix == ".pdf" and isinstance(subject, Chain):
        laid_out = replace(laid_out, title=subject.model.prose(subject.model.title))
    writer = _writer(_SUFFIXES[suffix], laid_out, re.sub(r"[^A-Za-z0-9]+", "-", target.stem))
    text = writer.whole()
    if suffix == ".pdf":
        from derive.report.pdf import typeset

        return {target: typeset(text, writer.files)}
    return {target: text.encode()} | {target.with_name(x): y for x, y in writer.files.items()}


def summary(subject: Model | Chain, at: Values | None = None, bare: bool = False) -> dict[str, Any]:
    """What `derive show --json` prints."""
    model, results = parts(subject)
    point = point_of(model, at) if at else None
    entries = {}
    for result in results:
        entry: dict[str, Any] = {
            "formula": result.formula,
            "latex": result.latex,
            "status": result.verdict.status,
            "conditions": list(result.verdict.conditions),
            "symbols": [x.name for x in result.symbols],
            "start": plain(result.start),
            "sign": result.sign,
            "steps": [
                {"sign": step.sign, "line": plain(step.line), "status": step.verdict.status}
                for step in result.steps
            ],
        }
        if point is not None:
            values = [value_of(part, point) for part in result.outputs]
            entry["value"] = values if len(values) > 1 else values[0]
        if isinstance(result, Solution):
            entry["unique"] = result.unique
        for record in (entry, *entry["steps"]) if bare else ():
            del record["status"]
        entries[result.name] = entry
    return {"title": model.title, "assumptions": model.facts.text, "results": entries}


def _writer(kind: str, laid_out: Document, stem: str = "") -> DocumentWriter:
    if kind not in _WRITERS:
        raise InputError(f"{kind} is not a format. The formats are: {', '.join(_WRITERS)}.")
    module, name = _WRITERS[kind]
    return getattr(import_module(f"derive.report.{module}"), name)(laid_out, stem)
