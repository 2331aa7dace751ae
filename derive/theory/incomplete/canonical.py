"""The complete-data model as an exponential family: log f = theta . t - K + log h."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import sympy
from sympy import Add, Expr, Symbol

from derive.errors import InputError
from derive.model.probability.outcomes import lookup, outcome
from derive.model.probability.space import Space
from derive.model.probability.variables import Finite, Ranged, Variable
from derive.notation import plain
from derive.proof import Assumptions
from derive.theory.incomplete.logarithms import Logarithms, dependence
from numeric import held

Case = tuple[Expr, ...]


@dataclass(frozen=True)
class Canonical:
    """`statistic` is in terms of the model's variables, and multiplies `atoms` if it was found.

    `cases` pairs the log-probability of each kind of complete outcome with its statistic.
    """

    statistic: list[Expr]
    atoms: list[Expr]
    theta: list[Expr]
    cumulant: Expr
    cases: list[tuple[Expr, Case]]


def canonical_form(
    space: Space,
    variables: Sequence[Variable],
    parameters: Sequence[Symbol],
    facts: Assumptions,
    stated: Sequence[Expr],
) -> Canonical:
    """The smallest canonical statistic, or else the canonical parameter of the one stated."""
    multiples: dict[Expr, Expr] = defaultdict(int)
    for variable in reversed(variables):
        for atom, multiple in _multiples(space, variable, parameters, facts):
            multiples[atom] += multiple
    atoms = list(multiples)
    candidates = list(stated) or [_plainest(multiple) for multiple in multiples.values()]
    letters = {v.symbols[0]: v.letter for v in variables if isinstance(v, Ranged)}
    functions = [space.expanded(f).xreplace(letters) for f in (*candidates, *multiples.values())]
    cases = [(sympy.S.One, *case) for case in space.distribution(*functions)]
    pivots, weights = dependence([dict(enumerate(column)) for column in zip(*cases)])
    if pivots[-1] > len(candidates):
        raise InputError(
            f"The probability of the complete data depends on more than "
            f"{', '.join(map(plain, stated))}. "
            "Leave `statistic` out, and the canonical statistic will be found."
        )
    if len(pivots) == 1:
        raise InputError("The probabilities of this model do not depend on any parameter.")
    of_atoms = weights[1 + len(candidates) :]
    constant, *theta = (
        Add(*(w[i] * atom for w, atom in zip(of_atoms, atoms))) for i in range(len(pivots))
    )
    return Canonical(
        [candidates[j - 1] for j in pivots[1:]],
        [] if stated else [atoms[j - 1] for j in pivots[1:]],
        theta,
        -constant,
        [
            (Add(*map(sympy.Mul, case[-len(atoms) :], atoms)), tuple(case[j] for j in pivots[1:]))
            for case in cases
        ],
    )


def _multiples(
    space: Space, variable: Variable, parameters: Sequence[Symbol], facts: Assumptions
) -> Iterator[tuple[Expr, Expr]]:
    """Each function of the parameter in a variable's log-probability, and what multiplies it."""
    mentioned = space.expanded(sympy.Tuple(*variable.mentions)).free_symbols
    latent = {x for x in mentioned if isinstance(space.variable(x), Ranged)}
    parents = sorted(mentioned & space.random - latent, key=str)
    laws: dict[Case, Expr] = {}
    for values in space.distribution(*parents) if parents else [()]:
        given = dict(zip(parents, values))
        own = variable.weights if isinstance(variable, Finite) else {(): variable.law}
        for key, law in own.items():
            laws[*values, *key] = space.expanded(law).xreplace(given)
    if isinstance(variable, Ranged):
        facts = space.with_value_of(variable.symbols[0], variable.letter, facts)
        facts = space.supported(facts, sympy.Tuple(*latent)) if latent else facts
    logarithms = Logarithms(parameters, facts)
    expanded = {law: logarithms(law) for law in set(laws.values()) if law != 0}
    terms = {case: expanded.get(law, {}) for case, law in laws.items()}
    for atom in dict.fromkeys(atom for each in terms.values() for atom in each if atom != 1):
        table = {case: each.get(atom, sympy.S.Zero) for case, each in terms.items()}
        if isinstance(variable, Finite):
            yield atom, _tabulated(table)(*parents, *variable.symbols)
        elif atom.has(variable.letter, *latent):
            raise InputError(
                f"The law of {variable.name} is not an exponential family: its logarithm holds "
                f"{plain(atom)}, which does not split into data times parameter. "
                "State a mixture through a variable that says which component was drawn."
            )
        else:
            yield atom, _by_cases(parents, table).xreplace({variable.letter: variable.symbols[0]})


def _tabulated(table: dict[Case, Expr]) -> type[sympy.Function]:
    return lookup("power", lambda *case: table.get(tuple(map(outcome, case)), 0))


def _by_cases(parents: list[Symbol], table: dict[Case, Expr]) -> Expr:
    if len(set(table.values())) == 1:
        return next(iter(table.values()))
    pieces = [(x, sympy.And(*map(sympy.Eq, parents, case))) for case, x in table.items() if x != 0]
    return held.Piecewise(*pieces, (0, True))


def _plainest(multiple: Expr) -> Expr:
    """X rather than -X/2, and log(U) - U rather than (log(U) - U)/2."""
    if multiple.is_Add and multiple.has(held.log):
        multiple = multiple.as_content_primitive()[1]
    return multiple.as_coeff_Mul()[1]
