r"""Words that an author sets in italics, as in `SD(X)` or `MSE = bias^2 + variance`."""

import re
from collections.abc import Collection, Iterable

from derive.notation.tex.tokens import Token, Tokens, commands

_FUNCTIONS = {"sin", "cos", "tan", "sinh", "cosh", "tanh", "max", "min", "SD", "SE", "Corr"}
_IN_PROSE = re.compile(r"(?<![\\\w{/.:-])[A-Za-z]{2,12}\b")
_TAKE_A_TOKEN = {"_", "^"} | commands(
    "frac binom sqrt bar hat tilde dot vec mathbf boldsymbol bm mathrm mathit mathcal mathbb"
)


def words_of(prose: Iterable[str]) -> set[str]:
    """The words of the prose, and the names of common functions."""
    return _FUNCTIONS.union(*map(_IN_PROSE.findall, prose))


def with_words(tokens: Tokens, words: Collection[str]) -> Tokens:
    """The tokens, with one upright name for each run of letters that spells a word."""
    found: list[Token] = []
    start = 0
    while start < len(tokens):
        token, before = tokens[start], tokens[start - 1].text if start else ""
        end = _end_of_run(tokens, start)
        word = "".join(t.text for t in tokens[start:end])
        is_called = end < len(tokens) and tokens[end].text in ("(", "[")
        is_top = start > 1 and tokens[start - 2].text in (r"\frac", r"\binom")
        if word in words and before not in _TAKE_A_TOKEN and _is_long(word, is_called):
            found.append(Token(r"\operatorname", token.at, words=word, gap=token.gap))
        elif token.inside and (
            is_top or before in (r"\frac", r"\sqrt") or before not in _TAKE_A_TOKEN
        ):
            found.append(token._replace(inside=tuple(with_words(token.inside, words))))
        else:
            found += tokens[start:end]
        start = end
    return tuple(found)


def _end_of_run(tokens: Tokens, start: int) -> int:
    """Where the letters that are typed together end; after one token if it is no letter."""
    end = start + 1
    while (
        end < len(tokens)
        and tokens[end].at == tokens[end - 1].at + 1
        and (tokens[end - 1].text + tokens[end].text).isalpha()
    ):
        end += 1
    return end


def _is_long(word: str, is_called: bool) -> bool:
    """Is it too long to be a product that spells a word by chance, as `at` or `AB` may be?"""
    return len(word) + is_called >= (3 if word.isupper() else 4)
