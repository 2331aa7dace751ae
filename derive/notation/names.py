"""Which runs of letters are one name, and which names are symbols."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import pairwise

from derive.notation.operators import OPERATORS
from derive.notation.tokens import Token, error_at
from derive.notation.vocabulary import CONSTANTS, FUNCTIONS, GREEK, MATRIX_FUNCTIONS, SYNONYMS

_WORDS = frozenset({*CONSTANTS, *GREEK.values(), *OPERATORS})


@dataclass(frozen=True)
class Scope:
    """What is known about the names in the formulas being read."""

    declared: Collection[str]
    used: Collection[str]  # the names that stand somewhere with no bracket after them
    functions: Collection[str] = ()  # the author's own
    in_model: bool = False

    def is_symbol(self, name: str) -> bool:
        return name in self.declared or name in self.used

    def separate(self, source: str, tokens: list[Token]) -> list[Token]:
        """Split `ab` into `a b` in a model; elsewhere refuse it beside `a` and `b`."""
        separated = []
        for token, following in pairwise(tokens):
            if not self._is_run(token, called=following.kind == "("):
                separated.append(token)
            elif self.in_model:
                separated += [Token("name", c, token.at + i) for i, c in enumerate(token.text)]
            else:
                raise error_at(
                    source,
                    token.at,
                    f"{token.text} would be one name, but its letters are symbols too. "
                    f"For the product write {'*'.join(token.text)}; "
                    f"for a new symbol, declare it: `{token.text} real`.",
                )
        return [*separated, tokens[-1]]

    def _is_run(self, token: Token, called: bool) -> bool:
        name = token.text
        if token.kind != "name" or len(name) == 1 or name in self.declared or name in _WORDS:
            return False
        if called and any(
            name in x for x in (FUNCTIONS, MATRIX_FUNCTIONS, SYNONYMS, self.functions)
        ):
            return False
        return all(self.is_symbol(letter) and letter not in "EI" for letter in name) or all(
            letter in self.declared for letter in name
        )


def bare_names(tokens: Iterable[Token]) -> set[str]:
    """The names that are neither called nor indexed."""
    return {t.text for t, after in pairwise(tokens) if t.kind == "name" and after.kind not in "(["}
