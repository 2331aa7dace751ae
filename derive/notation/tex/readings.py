"""Every way in which a formula can be read."""

from collections.abc import Hashable, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from derive.notation import tree
from derive.notation.tex.cursor import Attempt, Context, Fork, Usage
from derive.notation.tex.ellipsis import DOTS
from derive.notation.tex.parser import Parser
from derive.notation.tex.tokens import Tokens, Unreadable
from derive.notation.tree import Node

MAX_READINGS = 64
MAX_HEIGHT = 130  # levels of a tree


class Reading(NamedTuple):
    """A tree, and the way that it went at each fork."""

    node: Node
    forks: dict[Hashable, Fork]

    def agrees_with(self, other: "Reading") -> bool:
        """Do the two take each symbol that they share in the same sense?"""
        shared = self.forks.keys() & other.forks.keys()
        return all(self.forks[key].usual == other.forks[key].usual for key in shared)


def survey(formulas: Iterable[Tokens], context: Context) -> Usage:
    """How the formulas use their symbols, as far as they can be read."""
    attempt = Attempt(replace(context, liberal=False), surveying=True)
    for tokens in formulas:
        attempt.indices.clear()
        with suppress(Unreadable):
            _parse(tokens, attempt)
    return attempt.seen


def readings(tokens: Tokens, context: Context) -> list[Reading]:
    """The readings, the most usual first. Raises Unreadable if the usual one fails."""
    found: list[Reading] = []
    pending: list[tuple[Hashable, ...]] = [()]
    for unusual in pending:
        if len(pending) > MAX_READINGS and context.liberal:
            return readings(tokens, replace(context, liberal=False))
        if len(pending) > MAX_READINGS:
            raise Unreadable(tokens[0].at, f"it can be read in more than {MAX_READINGS} ways")
        attempt = Attempt(context, unusual)
        try:
            found.append(Reading(_parse(tokens, attempt), attempt.forks))
        except Unreadable:
            if not unusual:
                raise
        keys = list(attempt.forks)
        after = keys.index(unusual[-1]) + 1 if unusual else 0
        pending += [(*unusual, key) for key in keys[after:]]
    return found


def _parse(tokens: Tokens, attempt: Attempt) -> Node:
    at = tokens[0].at if tokens else 0
    try:
        node = Parser(tokens, attempt).whole()
    except RecursionError:
        raise Unreadable(at, "the formula is nested too deeply") from None
    level = [node]
    for _ in range(MAX_HEIGHT):
        level = [child for parent in level for child in tree.children(parent)]
    if level:
        raise Unreadable(at, "the formula is nested too deeply")
    if any(part is DOTS for part in tree.walk(node)):
        raise Unreadable(at, "it is not clear what the dots stand for")
    return node
