"""How the kernel asks an untrusted search for a suggestion, without importing it.

The kernel declares a question by its signature, and the search registers the function that
answers it. An answer is plain data, and whoever asks must check it.

    @SUMS.question  # in the kernel
    def closed_sum(binder: Expr, facts: Assumptions) -> ClosedSum | None: ...

    @closed_sum.answer  # in the search
    def guess(binder: Expr, facts: Assumptions) -> ClosedSum | None: ...
"""

from collections.abc import Callable
from typing import Generic, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")


class Topic:
    """The questions that one search answers. That search is imported when first asked."""

    def __init__(self) -> None:
        self.load: Callable[[], object] = lambda: None  # set by `derive.proof.search`

    def question(self, default: Callable[P, R]) -> "Question[P, R]":
        """Declare a question. Its body is the answer when there is no search."""
        return Question(self, default)


class Question(Generic[P, R]):
    """A function that the kernel calls and a search supplies. A test may replace `search`."""

    def __init__(self, topic: Topic, default: Callable[P, R]) -> None:
        self.topic, self.default, self.__doc__ = topic, default, default.__doc__
        self.search: Callable[P, R] | None = None

    def answer(self, search: Callable[P, R]) -> Callable[P, R]:
        """Register the function that answers this question."""
        self.search = search
        return search

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        if self.search is None:
            self.topic.load()
        return (self.search or self.default)(*args, **kwargs)


SUMS = Topic()
INTEGRALS = Topic()
MATRICES = Topic()
