"""Writing a file whole or not at all."""

import os
from pathlib import Path

from numeric.errors import NumericError


def replace_file(path: str | os.PathLike[str], content: str | bytes) -> None:
    """Write beside the file and then rename, so that a failure leaves the old one intact."""
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise NumericError(f"Cannot write {path}: there is no folder {Path(path).parent}.")
    draft = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
