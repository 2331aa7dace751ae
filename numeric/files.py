"""Writing a file whole or not at all, and never over an input."""

import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from numeric.errors import NumericError

_programs: set[Path] = set()
_inputs: ContextVar[set[Path]] = ContextVar("inputs")


def note_program(path: str | os.PathLike[str]) -> None:
    """Keep a file of code that was run from being overwritten by this process."""
    _programs.add(Path(path).resolve())


def note_input(path: str | os.PathLike[str]) -> None:
    """Keep a file that was read from being overwritten within `one_command`."""
    _inputs.get(set()).add(Path(path).resolve())


@contextmanager
def one_command() -> Iterator[None]:
    """The span in which a file that was read may not be written."""
    token = _inputs.set(set())
    try:
        yield
    finally:
        _inputs.reset(token)


def _is_input(target: Path) -> bool:
    running = {frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe())}
    for path in {*_programs, *_inputs.get(()), *running}:
        with suppress(OSError):
            if target.samefile(path):
                return True
    return False


def replace_file(path: str | os.PathLike[str], content: str | bytes) -> None:
    """Write beside the file and then rename, so that a failure leaves the old one intact."""
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise NumericError(f"Cannot write {path}: there is no folder {Path(path).parent}.")
    if target.exists() and _is_input(target):
        raise NumericError(f"Cannot write {path}: it is an input of this run. Choose another name.")
    draft = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
