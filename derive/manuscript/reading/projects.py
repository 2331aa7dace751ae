"""The files of a book that define macros for a chapter which is checked alone."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from derive.manuscript.reading.sources import MAX_BYTES

MAX_LEVELS = 4  # of folders, from the chapter's own upwards
MAX_SEARCHED = 100  # files in one folder

_CONFIGURATIONS = ("_config.yml", "_quarto.yml", "myst.yml", "conf.py", "mkdocs.yml", "_output.yml")
_HEADER = re.compile(rb"(?<![\w./:-])[\w/-]+\.(?:tex|js|html)\b")
_DEFINES = rb"\\(newcommand|def|DeclareMathOperator)\b|\b[Mm]acros\b"


def markdown_macro_files(chapter: Path) -> list[Path]:
    """The nearest configuration, the headers that it names, and bookdown's earlier chapters."""
    for folder in _folders(chapter):
        found = list(_containing((folder / name for name in _CONFIGURATIONS), b""))
        names = [name.decode() for file in found for name in _HEADER.findall(file.read_bytes())]
        shared = [base / name.lstrip("/") for name in names for base in (folder, folder / "docs")]
        if (folder / "_bookdown.yml").is_file():
            earlier = (x for x in sorted(chapter.parent.glob("*.Rmd")) if x.name < chapter.name)
            shared += [folder / "index.Rmd", *earlier]
        if found or shared:
            return [*found, *_containing(shared, _DEFINES)]
    return []


def repository(document: Path) -> Path | None:
    """The git repository that holds it, a few folders up at most."""
    return next((folder for folder in _folders(document) if (folder / ".git").exists()), None)


def main_file(chapter: Path) -> Path | None:
    r"""The nearest file with a \documentclass that names this chapter in an argument."""
    name = re.escape(chapter.stem.encode(errors="replace"))
    for folder in _folders(chapter):
        documents = _containing(sorted(folder.glob("*.tex")), rb"\\documentclass")
        for file in _containing(documents, rb"(?m)^[^%\n]*[{/]" + name + rb"(\.tex)?\}"):
            return file
    return None


def _containing(files: Iterable[Path], pattern: bytes) -> Iterator[Path]:
    for file in list(files)[:MAX_SEARCHED]:
        with suppress(OSError):
            is_text = file.is_file() and file.stat().st_size <= MAX_BYTES
            if is_text and re.search(pattern, file.read_bytes()):
                yield file


def _folders(chapter: Path) -> Iterator[Path]:
    """Its own folder and those above it, within its repository."""
    for folder in chapter.resolve().parents[:MAX_LEVELS]:
        yield folder
        if (folder / ".git").exists():
            return
