"""The named families of laws: one record for each."""

from collections.abc import Callable, Collection

from sympy import Expr

from derive.errors import InputError, suggest
from derive.model.families.continuous import CONTINUOUS
from derive.model.families.discrete import DISCRETE
from derive.model.families.record import LawFamily, NamedLaw
from derive.notation import plain, to_sympy, tree
from derive.notation.tree import Node

__all__ = ["FAMILIES", "LawFamily", "NamedLaw", "named_law"]

FAMILIES = {family.name: family for family in (*DISCRETE, *CONTINUOUS)}

# Short names, which are offered the full one.
_ABBREVIATIONS = {
    "Normal": "n norm gaussian dnorm",
    "Uniform": "u unif",
    "Exponential": "exp expo expon",
    "Binomial": "b bin",
    "Poisson": "po poi",
    "ChiSquared": "chi2",
    "StudentT": "t",
    "FRatio": "f",
    "NegativeBinomial": "nb negbin nbinom",
    "InverseGamma": "ig invgamma",
}


def named_law(
    law: tree.Law, meaning: Callable[[Node], Expr] = to_sympy, others: Collection[str] = ()
) -> NamedLaw:
    """The law that was written. `others` are further families to suggest."""
    if (family := FAMILIES.get(law.family)) is None:
        word, known = law.family.lower(), [*FAMILIES, *others]
        full = next((name for name, short in _ABBREVIATIONS.items() if word in short.split()), word)
        advice = suggest(full, known) or f" The families are {', '.join(sorted(known))}."
        raise InputError(f"{law.family} is not a known family of laws.{advice}")
    keywords, values = family.keywords_of(law), list(map(meaning, law.arguments))
    for node, value in zip(law.arguments, values):
        if not isinstance(value, Expr) or value.is_Matrix:
            raise InputError(f"A parameter of {family.name} is one number, not {plain(node)}.")
    return family(**dict(zip(keywords, values)))
