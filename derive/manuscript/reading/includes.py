"""Find the file that a manuscript includes."""

import re
from pathlib import Path

from derive.manuscript.reading.sources import SUFFIXES

INCLUDE = r"""
    \\(?P<command>input|include|subfile(?:include)?|SweaveInput|usepackage|RequirePackage
        |(?:sub)?(?:import|inputfrom|includefrom)\*?\s*\{(?P<folder>[^}\n]*)\})
    (?![A-Za-z@])\s*(?:\[[^\]\n]*\]\s*)?(?P<file>\{(?:[^{}\n]|\{[^{}\n]*\})*\}|[\w./-]+)"""
MARKDOWN_INCLUDE = r"""(?:\{\{<\s*include|\{include\})[ ]+["']?(?P<file>[^\s"'>]+)"""
PACKAGES = ("usepackage", "RequirePackage")

_OF_TEX_ITSELF = re.compile(r"glyphtounicode|xy(pic)?|epsf|amssym|pictex|pdfcolor|\w+\.(def|fd)")


def belongs_to_tex(name: str) -> bool:
    """Does the file come with TeX, so that no author has it?"""
    return _OF_TEX_ITSELF.fullmatch(name.removesuffix(".tex")) is not None


def locate(name: str, is_package: bool, root: Path, here: Path) -> Path | None:
    """The file, relative to the document, to the including file, or to a book that holds them."""
    if is_package:
        names = [f"{name}.sty"]
    elif Path(name).suffix.lower() in SUFFIXES:
        names = [name, name.replace(".tex", ".Rnw")]
    else:
        names = [f"{name}.tex", f"{name}.Rnw", name]
    folders = (root, here, *here.resolve().parents[:3])
    try:
        return next((f / x for f in folders for x in names if (f / x).is_file()), None)
    except OSError:  # a name too long for the file system
        return None
