"""Reading the user's files, data and manuscripts alike."""

from pathlib import Path

from derive.errors import InputError
from numeric.files import note_input

ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252", "iso8859-1")


def read_bytes(path: Path) -> bytes:
    """The content of a file, which the running command then will not overwrite."""
    note_input(path)
    return path.read_bytes()


def read_text(path: Path) -> str:
    """The text of a file in one of `ENCODINGS`, with `\\n` ending its lines."""
    import chardet

    raw = read_bytes(path)
    found = chardet.detect(raw, include_encodings=ENCODINGS, max_bytes=len(raw) + 1)
    if found["encoding"] is None or "\0" in (text := raw.decode(found["encoding"], "replace")):
        raise InputError(f"{path} is not a text file. Save it as UTF-8.")
    del raw  # it may be large
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
