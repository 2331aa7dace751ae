"""The proof methods that the kernel may call. Each is imported when first needed."""

from collections.abc import Callable
from functools import cache
from pkgutil import resolve_name
from typing import Any

# (binder, facts) -> Evaluation | None
EVALUATORS: dict[type, list[str]] = {}

# (difference, facts) -> Proof | None, for a difference that holds the class
WHOLE: list[tuple[type | tuple[type, ...], str]] = []

# (binder, facts) -> bool: whether it has a finite value, though none was found
EXISTENCE: dict[type, str] = {}

RULE_TABLES: list[str] = []


@cache
def load(name: str) -> Callable[..., Any]:
    """The function that a table names."""
    return resolve_name(name)
