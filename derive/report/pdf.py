"""PDF, through the user's own TeX."""

import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from derive.errors import InputError

SECONDS = 120


def typeset(source: str, figures: Mapping[str, bytes]) -> bytes:
    """Run pdflatex in a scratch folder, with shell escape off."""
    if (program := shutil.which("pdflatex")) is None:
        raise InputError(
            "A PDF needs pdflatex, which is not on the PATH. Install TeX Live or MiKTeX, "
            "or write a .html or .tex file instead."
        )
    command = [program, "-no-shell-escape", "-interaction=batchmode", "-halt-on-error", "main.tex"]
    environment = {**os.environ, "SOURCE_DATE_EPOCH": "0", "FORCE_SOURCE_DATE": "1"}
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name, content in {"main.tex": source.encode(), **figures}.items():
            (folder / name).write_bytes(content)
        for _ in range(2):  # a long table knows its columns' widths only on the second pass
            run = subprocess.run(
                command, cwd=folder, env=environment, capture_output=True, timeout=SECONDS
            )
            log = "".join(path.read_text(errors="replace") for path in folder.glob("main.log"))
            if run.returncode:
                fault = next((x for x in log.splitlines() if x.startswith("!")), "It left no log.")
                raise InputError(f"pdflatex failed: {fault.lstrip('! ')} Write a .tex to see more.")
            if "Rerun" not in log:
                break
        return (folder / "main.pdf").read_bytes()
