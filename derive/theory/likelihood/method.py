"""The general method: one law for each row, from which a derivation is written and data fitted."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import sympy

from derive.errors import InputError
from derive.model import Model
from derive.model.method import fitted_by
from derive.notation import as_node, plain, to_sympy, tree
from derive.notation.tokens import clauses
from derive.proof.claims.binders import substitute
from derive.theory.likelihood.observation import Observation, ObservedLaw


@dataclass(frozen=True, eq=False)
class MaximumLikelihood:
    """The likelihood of a model. `column` is the name of the response in the data.

    `statement` is the line that is the whole model, or None if `column` is a variable of it.
    """

    fit = fitted_by("derive.inference.regression.fit")

    model: Model
    law: ObservedLaw
    statement: tree.Distributed | None
    column: str
    order: tuple[str, ...] = ()  # names, as the model first mentions them
    _variants: dict[Any, "MaximumLikelihood"] = field(default_factory=dict, repr=False)

    @cached_property
    def observation(self) -> Observation:
        """The log-likelihood of one row, and its derivatives."""
        return Observation(self.law)

    @property
    def title(self) -> str:
        """The model in a line."""
        law = self.law
        censoring = [f"censored unless {law.status}"] if law.status else []
        truncation = [f"seen only if {plain(bound)}" for bound in law.truncated]
        return ", ".join(
            [plain(self.statement) if self.statement else self.model.title, *censoring, *truncation]
        )

    @property
    def names(self) -> list[str]:
        """The parameters, in the order in which they were written."""
        order = {name: k for k, name in enumerate(dict.fromkeys(self.order))}
        return sorted(
            self.observation.parameters,
            key=lambda x: (order.get(x.partition("[")[0], 0), len(x), x),
        )

    @property
    def variable(self) -> str:
        """The name of the model's random variable, if it has one."""
        return "" if self.statement else self.column

    def with_known_values(self) -> Observation:
        """`observation`, with the values that assumptions such as m = 10 give to other symbols."""
        law, known = self.law, self.model.facts.solved
        if not (
            known := {x: v for x, v in known.items() if v.is_number and x not in law.parameters}
        ):
            return self.observation
        density, ends, assumed = substitute(sympy.Tuple(law.density, law.ends, law.assumed), known)
        named = law.named and law.named.replacing(lambda x: substitute(x, known))
        assumed = tuple(x for x in assumed if x.free_symbols)
        return Observation(replace(law, density=density, ends=ends, named=named, assumed=assumed))

    def given(self, status: str = "", truncated: str = "") -> "MaximumLikelihood":
        """The method for values that are censored where `status` is 0, or are `truncated`."""
        if not (status or truncated):
            return self
        if not isinstance(status, str) or status == self.column:
            raise InputError("The status must be the name of a column other than the response.")
        status = re.sub(r"[\s.-]+", "_", status.strip())
        if (status, truncated) not in self._variants:
            law = self.law
            if status in {*law.taken, law.response.name} and status in self.observation.parameters:
                raise InputError(f"{status} is both a parameter and the status. Rename one.")
            names = {*law.taken, self.column, law.response.name}
            bounds = (to_sympy(as_node(clause, names)) for clause in clauses(truncated))
            parts = tuple(x for bound in bounds for x in sympy.ordered(sympy.And.make_args(bound)))
            law = replace(law, status=status or law.status, truncated=parts or law.truncated)
            self._variants[status, truncated] = replace(self, law=law, _variants={})
        return self._variants[status, truncated]
