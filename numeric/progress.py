"""A progress bar that appears only when work turns out to be long."""

from collections.abc import Iterable, Iterator
from operator import length_hint
from time import monotonic
from typing import TypeVar

Item = TypeVar("Item")

PATIENCE = 1.0  # seconds


def progress(items: Iterable[Item], description: str) -> Iterator[Item]:
    """The items, with a bar on a terminal's standard error once they have taken a second."""
    total, remaining, start = length_hint(items) or None, iter(items), monotonic()
    for done, item in enumerate(remaining, 1):
        yield item
        if monotonic() - start > PATIENCE:
            from tqdm import tqdm

            yield from tqdm(remaining, description, total, leave=False, initial=done, disable=None)
