"""Check many manuscripts at once, on every core."""

import multiprocessing
import os
import signal
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any

from derive.catalog.loading import load
from derive.errors import InputError
from derive.manuscript.checking import Progress, check
from derive.manuscript.reading.sources import SUFFIXES
from derive.manuscript.results import Report
from derive.model import Model

FEW = 3  # files, which are done before other processes would have started

_load = cache(load)


def manuscripts_in(paths: Iterable[str]) -> list[Path]:
    """The files named, and the manuscripts in the folders named."""
    kinds = set(SUFFIXES) - {".sty", ".txt"}
    found: list[Path] = []
    for path in map(Path, paths):
        inside = (
            [p for p in sorted(path.rglob("*")) if p.suffix.lower() in kinds]
            if path.is_dir()
            else [path]
        )
        if not inside:
            raise InputError(f"{path}: this folder holds no manuscript.")
        found += [
            p for p in inside if not any(part.startswith(".") for part in p.relative_to(path).parts)
        ]
    return list(dict.fromkeys(found))


def check_each(
    paths: list[Path],
    assume: str,
    model: str | None,
    strict: bool,
    macros: Sequence[str] = (),
    progress: Progress = iter,
) -> Iterator[Report | InputError]:
    """The report on each file in turn, or what is wrong with it. A few files show `progress`."""
    scope, rest = (_load(model) if model else Model("Laws")).with_laws(assume)
    scope.assuming(rest)  # one complaint, not one a file
    work = partial(_check_one, assume=assume, model=model, strict=strict, macros=macros)
    if len(paths) <= FEW:
        yield from map(partial(work, progress=progress), paths)
        return
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(
        min(len(paths), os.cpu_count() or 1),
        initializer=signal.signal,
        initargs=(signal.SIGINT, signal.SIG_IGN),  # Ctrl-C is for this process to answer
    )
    try:
        for future in [pool.submit(work, path) for path in paths]:
            yield future.result()
    except BaseException:  # do not wait for the files in hand
        for worker in set(multiprocessing.active_children()) - others:
            worker.terminate()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _check_one(
    path: Path, assume: str, model: str | None, strict: bool, **options: Any
) -> Report | InputError:
    try:
        return check(path, assume, _load(model) if model else None, strict, **options)
    except InputError as error:
        return error
    except OSError as error:
        return InputError(f"{error.filename}: {error.strerror}.")
