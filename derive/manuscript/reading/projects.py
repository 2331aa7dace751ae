"""The files of a book that define macros for a chapter which is checked alone."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from derive.manuscript.reading.sources import MAX_BYTES

MAX_LEVELS = 4  # of folders, from the chapter's own upwards
MAX_SEARCHED = 100  # files in one folder

CONFIGURATIONS = ("_config.yml", "_quarto.yml", "myst.yml", "conf.py", "_bookdown.yml")


def markdown_macro_files(chapter: Path) -> list[Path]:
    """The nearest configuration. For bookdown, also the preamble and the chapters before."""
    for folder in _folders(chapter):
        if found := [folder / name for name in CONFIGURATIONS if (folder / name).is_file()]:
            if (folder / "_bookdown.yml").is_file():
                earlier = (x for x in sorted(chapter.parent.glob("*.Rmd")) if x.name < chapter.name)
                shared = [folder / "preamble.tex", folder / "index.Rmd", *earlier]
                found += _containing(shared, rb"\\(newcommand|def|DeclareMathOperator)\b")
            return found
    return []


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
