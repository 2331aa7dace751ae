"""What is known of a family of laws, and one law of it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

import sympy
from sympy import Basic, Expr, Symbol
from sympy.logic.boolalg import Boolean

from derive.errors import InputError, suggest
from derive.notation import from_sympy, plain, read, to_sympy, tree
from derive.notation.tokens import clauses
from derive.proof.claims.binders import substitute

VALUE = Symbol("x")  # stands for the variable's value in a record


@dataclass(frozen=True, eq=False)
class LawFamily:
    """A family such as Gamma. Its formulas are text, in `parameters` and the value `x`."""

    name: str
    parameters: str  # the usual spelling: "shape, rate"
    requires: str  # conditions, each of which applies if its keywords were given
    support: str  # the two ends: "0, oo"
    density: str  # or pmf, on the support
    draw: Callable[..., Any]  # draw(rng, count, *parameters), with NumPy
    # Other keywords, each with the parameter that it replaces: {"scale": "rate = 1/scale"}
    alternatives: Mapping[str, str] = field(default_factory=dict)
    by_position: int = 0  # how many parameters may go without a keyword: textbooks agree on these
    integer: bool = False
    counts: str = ""  # the parameters that are integers
    usually: str = ""  # what is assumed in place of `requires`, of a parameter that is left open
    survival: str = ""  # Pr(X > x) on the support, where it is elementary or a normal tail
    # If every moment is finite: quantities such that a polynomial in them bounds each moment.
    growth: str | None = None

    @cached_property
    def spellings(self) -> list[tuple[str, ...]]:
        """Each list of keywords that picks out a law, the usual one first."""
        usual = tuple(clauses(self.parameters))
        replaced = {new: rule.split(" = ")[0] for new, rule in self.alternatives.items()}
        others = [tuple(new if x == old else x for x in usual) for new, old in replaced.items()]
        return [usual, *others]

    def __call__(self, **arguments: Expr | int) -> "NamedLaw":
        """The law with these parameters, as in `FAMILIES["Gamma"](shape=n, rate=a)`."""
        (keywords,) = (s for s in self.spellings if set(s) == arguments.keys())
        return NamedLaw(self, keywords, tuple(sympy.S(arguments[word]) for word in keywords))

    def keywords_of(self, law: tree.Law) -> list[str]:
        """The keyword of each argument as written. A spelling that is not clear is refused."""
        usual, given = self.spellings[0], list(law.keywords)
        is_standard = self.name == "Normal" and plain(law.arguments[-1]) == "1" if given else False
        if is_standard or len(law.arguments) == len(usual):
            for i, word in enumerate(usual[: len(usual) if is_standard else self.by_position]):
                given[i : i + 1] = [x or word for x in given[i : i + 1]]
        if any(sorted(given) == sorted(spelling) for spelling in self.spellings):
            return given
        known = {word for spelling in self.spellings for word in spelling}
        values = [plain(x) for x in law.arguments]
        if len(values) != len(usual) or any(law.keywords):
            values = ["..."] * len(usual)
        offers = " or ".join(
            f"{self.name}({', '.join(f'{word}={x}' for word, x in zip(spelling, values))})"
            for spelling in self.spellings
        )
        if unknown := [word for word in given if word and word not in known]:
            fault = f"{self.name} has no parameter {unknown[0]}.{suggest(unknown[0], known)}"
        elif "" in given and len(given) == len(usual):
            fault = f"Textbooks differ on what {plain(law)} means."
        else:
            fault = f"{plain(law)} does not give each parameter once."
        raise InputError(f"{fault} Write {offers}.")


@dataclass(frozen=True)
class NamedLaw:
    """One law of a family, such as Gamma(shape=a, scale=2), in the spelling that was used."""

    family: LawFamily
    keywords: tuple[str, ...]
    arguments: tuple[Expr, ...]

    def __str__(self) -> str:
        return plain(self.node)

    @property
    def node(self) -> tree.Law:
        """The law as it is written."""
        bare = self.family.by_position
        words = tuple("" if i < bare else word for i, word in enumerate(self.keywords))
        return tree.Law(self.family.name, tuple(map(from_sympy, self.arguments)), words)

    @property
    def parameters(self) -> dict[str, Expr]:
        """The parameters in the family's usual spelling."""
        return {word: self._formula(word) for word in self.family.spellings[0]}

    @property
    def ends(self) -> tuple[Expr, Expr]:
        """The least and the greatest value."""
        low, high = map(self._formula, clauses(self.family.support))
        return low, high

    def density(self, x: Expr) -> Expr:
        """The density or pmf at a point of the support."""
        return self._formula(self.family.density, x)

    def survival(self, x: Expr) -> Expr | None:
        """Pr(X > x) at a point of the support, if the record has it."""
        return self._formula(self.family.survival, x) if self.family.survival else None

    def conditions(self, usually: bool = False) -> list[Boolean]:
        """The relations that the parameters must satisfy. `counts` must be integers too."""
        text = (usually and self.family.usually) or self.family.requires
        values = dict(zip(map(Symbol, self.keywords), self.arguments))
        relations = (r for c in clauses(text) for r in sympy.And.make_args(_read(c)))
        own = sympy.ordered(r for r in relations if r.free_symbols <= values.keys())
        return [r.func(*(substitute(x, values) for x in r.args), evaluate=False) for r in own]

    @property
    def counts(self) -> list[Expr]:
        """The parameters that must be integers."""
        return list(map(self._formula, clauses(self.family.counts)))

    @property
    def growth(self) -> list[Expr] | None:
        """See `LawFamily.growth`."""
        text = self.family.growth
        return None if text is None else list(map(self._formula, clauses(text)))

    def replacing(self, change: Callable[[Expr], Expr]) -> "NamedLaw":
        """The law with a function applied to each parameter."""
        return NamedLaw(self.family, self.keywords, tuple(map(change, self.arguments)))

    def _formula(self, text: str, x: Expr = VALUE) -> Expr:
        values = dict(zip(map(Symbol, self.keywords), self.arguments))
        return substitute(_spelled(self.family, self.keywords, text), values | {VALUE: x})


@cache
def _read(text: str) -> Basic:
    return to_sympy(read(text, ["a", "b", "n", "p", "m", "k", "x", "sd"]))


@cache
def _spelled(family: LawFamily, keywords: tuple[str, ...], text: str) -> Expr:
    """A formula of the record in other keywords. With `sd`, sqrt(variance) becomes sd."""
    formula = _read(text)
    for word in set(keywords) & family.alternatives.keys():
        rule = _read(family.alternatives[word])
        positive = sympy.Dummy(positive=True)  # every alternative keyword is
        formula = substitute(formula, {rule.lhs: rule.rhs.xreplace({Symbol(word): positive})})
        formula = formula.xreplace({positive: Symbol(word)})
    return formula
