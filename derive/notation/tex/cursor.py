"""A position in a run of tokens, and what one attempt at reading them knows and decides."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from derive.notation import clock
from derive.notation.tex.tokens import Token, Tokens, Unreadable, commands, spelled
from derive.notation.tree import Node

_WITH_ONE_ARGUMENT = commands("mathrm mathcal mathbb mathit mathbf boldsymbol bm bar hat")


@dataclass
class Usage:
    """How the symbols of some formulas are used."""

    values: set[str] = field(default_factory=set)  # with no bracket after them
    functions: set[str] = field(default_factory=set)  # as in f(x) and p(y | m)
    data: set[str] = field(default_factory=set)  # subscripted by the index of a sum
    variables: set[str] = field(default_factory=set)  # of integration
    powers: set[str] = field(default_factory=set)  # the E of E[X^2], with a power inside it
    spans: set[tuple[Node, ...]] = field(default_factory=set)  # the limits of sums

    def update(self, other: "Usage") -> None:
        """Add the uses seen elsewhere."""
        for kind, names in vars(other).items():
            getattr(self, kind).update(names)


@dataclass(frozen=True)
class Context:
    """What settles the meaning of notation."""

    names: Collection[str] = ()  # the declared symbols
    near: Usage = field(default_factory=Usage)  # in the same statement
    far: Usage = field(default_factory=Usage)  # in the same document
    opaque: bool = False  # admit quantities of unknown value: p(A \cup B), a sum with no limits
    liberal: bool = False  # also try the readings that convention rules out


class Fork(NamedTuple):
    """A place where notation has two readings."""

    key: Hashable  # forks with the same key go the same way
    at: int
    usual: bool


@dataclass
class Attempt:
    """One way through the forks. It takes the usual reading except at the keys in `unusual`."""

    context: Context
    unusual: Collection[Hashable] = ()
    surveying: bool = False  # only to see how symbols are used
    forks: dict[Hashable, Fork] = field(default_factory=dict)
    seen: Usage = field(default_factory=Usage)
    indices: list[str] = field(default_factory=list)  # of the sums that are open


class Cursor:
    """Reads a run of tokens from left to right."""

    def __init__(self, tokens: Tokens, attempt: Attempt, at: int = 0) -> None:
        self.tokens, self.attempt, self.context = tokens, attempt, attempt.context
        self.position = 0
        self.end = Token("", tokens[-1].at if tokens else at)

    def over(self, tokens: Tokens) -> Self:
        """A reader of other tokens, within the same attempt."""
        return type(self)(tokens, self.attempt, self.next.at)

    @property
    def next(self) -> Token:
        return self.peek(0)

    def peek(self, ahead: int) -> Token:
        position = self.position + ahead
        return self.tokens[position] if position < len(self.tokens) else self.end

    def take(self) -> Token:
        clock.check()
        token = self.next
        if not token.text:
            raise self.unexpected()
        self.position += 1
        return token

    def splice(self, count: int, tokens: Tokens) -> None:
        """Put other tokens in place of the next few."""
        self.tokens = [
            *self.tokens[: self.position],
            *tokens,
            *self.tokens[self.position + count :],
        ]

    def accept(self, *texts: str) -> bool:
        return self.next.text in texts and bool(self.take())

    def argument(self) -> Tokens:
        """What TeX takes as an argument: one token, or the contents of braces."""
        token = self.take()
        if token.text in _WITH_ONE_ARGUMENT:
            return (token, self.take())
        if token.text == r"\frac":
            return (token, self.take(), self.take())
        return token.inside if token.text == "{" else (token,)

    def scripts(self) -> tuple[Tokens, Tokens]:
        """The subscript and the superscript that follow, in either order."""
        found: dict[str, Tokens] = {}
        while self.next.text in ("_", "^") and self.next.text not in found:
            mark = self.take().text
            found[mark] = self.argument()
        return found.get("_", ()), found.get("^", ())

    def usually(self, key: Hashable = None, *, by_convention: bool = False) -> bool:
        """At a fork: whether to take the more usual of two readings."""
        if by_convention and not self.context.liberal:
            return True
        key = key or (self.next.at, self.position)
        usual = key not in self.attempt.unusual
        self.attempt.forks.setdefault(key, Fork(key, self.next.at, usual))
        return usual

    def surroundings(self) -> str:
        """The token before this place and the one after it: a key for forks that look alike."""
        return spelled(self.tokens[max(self.position - 1, 0) : self.position + 1])

    def refuse(self, reason: str) -> Unreadable:
        return Unreadable(self.next.at, reason)

    def unexpected(self) -> Unreadable:
        if not self.next.text:
            return self.refuse("the formula is incomplete")
        reason = f"{spelled([self.next]):.40} is not known notation here"
        is_command = self.next.text[1:].isalpha() and not self.next.words and not self.next.inside
        return Unreadable(self.next.at, reason, self.next.text if is_command else "")
