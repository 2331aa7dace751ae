"""How textbooks name each law, and the ways in which they list its parameters."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import sympy

from derive.api import closed_form
from derive.errors import InputError
from derive.manuscript.claims import unbracketed
from derive.model.families import FAMILIES
from derive.model.families.record import NamedLaw
from derive.notation import from_sympy, plain, read, tree
from derive.notation.tex.shapes import free_names, replaced
from derive.notation.tree import Node

SECONDS = 1.0  # for one closed form

# By the pattern of its names, each way to read the arguments u, v, w. `+ u` shifts the variable.
_CONVENTIONS = {
    "n|normal|norm|gauss(ian)?": "Normal mean=u variance=v; Normal mean=u sd=v;"
    " Normal mean=u precision=v",
    "u|unif|uniform": "Uniform a=u b=v; DiscreteUniform a=u b=v",
    "d(iscrete)?unif(orm)?": "DiscreteUniform a=u b=v",
    "exp|expo|expon|exponential": "Exponential rate=u; Exponential scale=u",
    "ga|gam|gamma": "Gamma shape=u rate=v; Gamma shape=u scale=v",
    "ig|inv(erse)?gam(ma)?": "InverseGamma shape=u scale=v; InverseGamma shape=u scale=1/v",
    "chi(sq|squared?)?": "ChiSquared k=u",
    "bet|beta": "Beta a=u b=v",
    "ln|logn(ormal)?": "LogNormal meanlog=u sdlog=sqrt(v); LogNormal meanlog=u sdlog=v",
    "t|students?t?": "StudentT nu=u",
    "f": "FRatio d1=u d2=v",
    "cauchy": "Cauchy location=u scale=v",
    "laplace|doubleexponential": "Laplace location=u scale=v; Laplace location=u scale=1/v",
    "logistic": "Logistic location=u scale=v",
    "gumbel": "Gumbel location=u scale=v",
    "rayleigh": "Rayleigh scale=u",
    "weibull": "Weibull shape=u scale=v; Weibull shape=v scale=u; Weibull shape=u scale=1/v;"
    " Weibull shape=v scale=1/u; Weibull shape=u scale=v^(-1/u); Weibull shape=u scale=v^(1/u)",
    "pareto": "Pareto shape=u scale=v; Pareto shape=v scale=u; Pareto shape=u scale=v + -v",
    "inv(erse)?gauss(ian)?": "InverseGaussian mean=u shape=v",
    "ber|bern|bernoulli": "Bernoulli p=u",
    "bin|binom|binomial": "Binomial n=u p=v",
    "po|poi|pois|poiss|poisson": "Poisson mean=u",
    "geo|geom|geometric": "Geometric p=u start=1; Geometric p=u start=0;"
    " Geometric p=1-u start=0; Geometric p=1/(1+u) start=0",
    "nb|nbin(om)?|neg(ative)?bin(om|omial)?2?": "NegativeBinomial size=u prob=v;"
    " NegativeBinomial size=u prob=v + u; NegativeBinomial size=u prob=1-v;"
    " NegativeBinomial size=v mean=u; NegativeBinomial size=u prob=v/(1+v);"
    " NegativeBinomial size=u prob=1/(1+v)",
    "hgeom|hyp|hyper(geom|geometric)?": "Hypergeometric population=u marked=v draws=w;"
    " Hypergeometric population=u+v marked=u draws=w; Hypergeometric population=w marked=v draws=u;"
    " Hypergeometric population=v marked=w draws=u",
    "betabin(om|omial)?": "BetaBinomial n=u a=v b=w",
}
# Where a variance is finite. A textbook's formula for a moment leaves this unsaid.
_LIGHT_TAILS = {"Pareto": ("shape", 2), "InverseGamma": ("shape", 2), "StudentT": ("nu", 2)}
_LIGHT_TAILS |= {"FRatio": ("d2", 4), "Hypergeometric": ("population", 1)}
_NOT_OF_A_NAME = re.compile(
    r"%.*|\\(tnote|footnote)\{.*?\}|\\(?!chi|Gamma|ln|log)[A-Za-z]+|\(.*|_.*|^cal"
)
ARGUMENTS = tuple(map(tree.Name, "uvw"))
_VALUE = sympy.Symbol("value")


class LawReading(NamedTuple):
    """One way to take a law as it is written. The variable is `shift` more than the family's."""

    family: str
    keywords: tuple[str, ...]
    arguments: tuple[Node, ...]
    shift: Node | None = None

    def __str__(self) -> str:
        return self.text + (f" shifted by {plain(self.shift)}" if self.shift else "")

    @property
    def text(self) -> str:
        """The family's law, as an assumption spells it."""
        return plain(tree.Law(self.family, self.arguments, self.keywords))

    @property
    def names(self) -> set[str]:
        return free_names(tree.Items(self.arguments))

    @property
    def is_discrete(self) -> bool:
        return FAMILIES[self.family].integer

    def given(self, values: Sequence[Node]) -> "LawReading":
        """A convention, with these values for its u, v and w."""
        changes: dict[Node, Node] = dict(zip(ARGUMENTS, values))
        arguments = tuple(replaced(x, changes) for x in self.arguments)
        return self._replace(
            arguments=arguments, shift=self.shift and replaced(self.shift, changes)
        )

    def density(self, x: Node) -> Node:
        """On the support."""
        return self._filled(_record(self.family, self.keywords)["density"], x)

    def distribution_function(self, x: Node) -> Node | None:
        """On the support, if the family's record has it."""
        formula = _record(self.family, self.keywords).get("cdf")
        return formula and self._filled(formula, x)

    def generating_function(self, t: Node) -> Node | None:
        """The moment generating function, as it is derived to the left of 0."""
        variable, point = tree.Name("Variable"), tree.Name("point")
        growth = tree.Call("exp", (tree.Mul((point, self.shifted(variable))),))
        formula = worked_out(tree.Operator("E", (growth,)), f"Variable ~ {self.text}, point < 0")
        return formula and replaced(formula, {point: t})

    @property
    def ends(self) -> tuple[Node, ...]:
        """The least and the greatest value."""
        record = _record(self.family, self.keywords)
        ends = (self._filled(record[end], tree.Number("0")) for end in ("low", "high"))
        return tuple(self.shifted(x) if x != tree.Constant("oo") else x for x in ends)

    @property
    def light_tails(self) -> list[str]:
        """The condition for a finite variance, unless it is about numbers."""
        word, least = _LIGHT_TAILS.get(self.family, ("", 0))
        bounded = [x for key, x in zip(self.keywords, self.arguments) if key == word]
        return [f"{plain(x)} > {least}" for x in bounded if free_names(x)]

    def shifted(self, variable: Node) -> Node:
        """The text's variable, in terms of the family's."""
        return tree.Add((variable, self.shift)) if self.shift else variable

    def _filled(self, formula: Node, x: Node) -> Node:
        value = tree.Add((x, tree.Neg(self.shift))) if self.shift else x
        words = (tree.Name(f"the_{word}") for word in self.keywords)
        return replaced(formula, {tree.Name("value"): value, **dict(zip(words, self.arguments))})


@cache
def _record(family: str, keywords: tuple[str, ...]) -> dict[str, Node]:
    symbols = tuple(sympy.Symbol(f"the_{word}") for word in keywords)
    law = NamedLaw(FAMILIES[family], keywords, symbols)
    found = {"density": law.density(_VALUE), "low": law.ends[0], "high": law.ends[1]}
    if (survival := law.survival(_VALUE)) is not None:
        found["cdf"] = 1 - survival
    return {name: unbracketed(from_sympy(formula)) for name, formula in found.items()}


@cache
def conventions(name: str) -> list[LawReading]:
    r"""The usual readings of a law called `Gam`, `\mathcal{N}` or `Negative binomial`."""
    word = re.sub("[^a-z0-9]|distribution", "", _NOT_OF_A_NAME.sub("", name).lower())
    word = word.replace("chi2", "chi")
    texts = next((x for names, x in _CONVENTIONS.items() if re.fullmatch(names, word)), None)
    return [_convention(text) for text in texts.split("; ")] if texts else []


def _convention(text: str) -> LawReading:
    law, _, shift = text.partition(" + ")
    family, *pairs = law.split()
    keywords, values = zip(*(pair.split("=") for pair in pairs))
    *arguments, moved = (unbracketed(read(x)) for x in (*values, shift or "0"))
    return LawReading(family, keywords, tuple(arguments), moved if shift else None)


def law_readings(name: str, arguments: Sequence[Node]) -> list[LawReading]:
    """The usual readings of a law with these arguments. `N(m, s^2)` has only one."""
    found = [x.given(arguments) for x in conventions(name) if len(x.names) == len(arguments)]
    if found and found[0].family == "Normal":
        if isinstance(arguments[1], tree.Pow | tree.Div) or arguments[1] == tree.Number("1"):
            return found[:1]
        return found if plain(arguments[1]).startswith(("tau", "lambda", "beta")) else found[:2]
    if found and found[0].family == "Uniform" and not any(map(free_names, arguments)):
        return found[:1] if list(map(plain, arguments)) == ["0", "1"] else found
    return found


@cache
def worked_out(quantity: Node, assume: str) -> Node | None:
    """The proved closed form of a mean, variance or probability under the assumed laws."""
    with suppress(InputError):
        value, verdict = closed_form(plain(quantity), assume, timeout=SECONDS)
        if verdict.status == "proved" and not verdict.conditions:
            return unbracketed(from_sympy(value))
    return None
