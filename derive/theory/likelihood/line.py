"""A model in one line: `died[i] ~ Bernoulli(expit(a + b*dose[i]))`."""

import re
from dataclasses import replace
from typing import Any

import sympy
from sympy import Symbol
from sympy.logic.boolalg import Boolean

from derive.errors import InputError
from derive.model import Model, assumed_laws
from derive.model.families import named_law
from derive.notation import as_nodes, plain, tree
from derive.notation.editing import fresh_name, names_in
from derive.proof import Assumptions
from derive.theory.likelihood.derivation import attach
from derive.theory.likelihood.method import MaximumLikelihood
from derive.theory.likelihood.observation import ObservedLaw

_EXAMPLE = "y[i] ~ Poisson(exp(a + b*x[i]))"
_SYMBOL = re.compile(r"(?<![\w.])[^\W\d]\w*+(?!\s*[(=])")


def line_model(text: str, *, assume: str = "", status: str = "", truncated: str = "") -> Model:
    """The model that a line states. Its results are derived when they are first asked for."""
    others, laws = assumed_laws.split(text)
    if len(laws) != 1 or not re.search(r"~\s*\w+\(", laws[0].replace("∼", "~")):
        raise InputError(
            f"A model in one line states one law, with its parameters, as in `{_EXAMPLE}`."
        )
    names = set(_SYMBOL.findall(laws[0])) - {"pi", "oo", "True"}
    (statement,) = as_nodes(laws, names, in_model=True)
    assert isinstance(statement, tree.Distributed)
    statement = replace(statement, law=_with_columns(statement.law))
    assume = ", ".join(filter(None, (others, assume)))
    law = _observed(statement, assume)
    order = tuple(_SYMBOL.findall(laws[0]))
    model = Model(_title(law))
    method = MaximumLikelihood(model, law, statement, law.response.name, order)
    attach(method.given(status, truncated))
    return model


def _title(law: ObservedLaw) -> str:
    """As "Logistic regression", or "Maximum likelihood for the Gamma law" without covariates."""
    assert law.named
    name, arguments = law.named.family.name, law.named.arguments
    if not sympy.Tuple(*arguments).has(law.index):
        return f"Maximum likelihood for the {name} law"
    if name in ("Bernoulli", "Binomial"):
        name = {"expit": "Logistic", "Phi": "Probit"}.get(type(arguments[-1]).__name__, name)
    return f"{name} regression"


def _with_columns(node: Any) -> Any:
    """E[i] is a column, as of expected counts: a law holds no expectations."""
    if isinstance(node, tree.Operator):
        return tree.Index(tree.Name(node.name), node.arguments)
    return tree.map_children(node, _with_columns)


def _observed(statement: tree.Distributed, assume: str) -> ObservedLaw:
    names = names_in(statement.law)
    match statement.quantities, statement.given:
        case (tree.Index(tree.Name(name), (tree.Name(index),)),), ():
            pass
        case (tree.Name(name),), ():
            index = "i" if "i" in names else fresh_name(names, "i")
        case _:
            raise InputError(f"Put one column before the ~, as in `{_EXAMPLE}`.")
    if name in names:
        raise InputError(f"The law of {name} cannot mention {name}.")
    named = named_law(statement.law)
    arguments = sympy.Tuple(*named.arguments)
    for entry in arguments.atoms(sympy.Indexed):
        if (
            stray := arguments.free_symbols
            & set(entry.indices)
            & entry.atoms(Symbol) - {Symbol(index)}
        ):
            raise InputError(f"{plain(entry)} has the index {stray.pop()}, but rows have {index}.")
    facts = Assumptions(assume)
    if unknown := facts.names - names - {name, index}:
        raise InputError(f"The assumptions mention {min(unknown)}, which is not in the model.")
    relations: tuple[Boolean, ...] = (*facts.relations, *facts.entrywise)
    y = Symbol(name)
    law = ObservedLaw(y, Symbol(index), named.density(y), named.ends, named.family.integer, named)
    whole = frozenset(x for x in facts.integers if x.is_Symbol)
    return replace(
        law, assumed=tuple(dict.fromkeys(relations)), integers=whole, taken=frozenset(names)
    )
