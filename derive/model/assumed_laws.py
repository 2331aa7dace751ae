"""Laws among the assumptions: `L ~ Gamma(shape=a, rate=b), Y[i] ~ Poisson(L*t[i])`."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

import sympy
from sympy import Expr, Indexed, Symbol
from sympy.logic.boolalg import Boolean

from derive.errors import InputError
from derive.model.families import named_law
from derive.model.inheritance import facts_about, rely_on
from derive.model.probability.entries import entries
from derive.model.probability.joint import add_components
from derive.model.probability.space import Partition
from derive.model.probability.variables import Continuous, Discrete, has_bare, variable_with
from derive.model.unfolding import Unfolding
from derive.notation import as_nodes, from_sympy, plain, to_sympy, tree
from derive.notation.editing import has_operator, names_in
from derive.notation.tokens import clauses
from derive.proof import Assumptions, Verdict, verify
from derive.proof.claims.matrices import states_a_scalar_law
from derive.proof.kernel.axioms import Axiom

if TYPE_CHECKING:
    from derive.model.scope import ModelScope

# Families for several variables at once. Each adds the variables of a statement to a scope.
JOINT: dict[str, Callable[["ModelScope", tree.Distributed], None]] = {}

_BARE_NAME = re.compile(r"[^\W\d]\w*(\[[^\]]*\])?")


def split(assumptions: str) -> tuple[str, list[str]]:
    """The plain assumptions, and the statements of laws. `X, Y ~ Law` is one statement."""
    if not states_a_scalar_law(assumptions):
        return assumptions, []
    others: list[str] = []
    laws: list[str] = []
    waiting: list[str] = []
    for clause in clauses(assumptions):
        waiting.append(clause)
        is_open = any("|" in x for x in waiting) and not re.search("[<=>]", clause)
        if states_a_scalar_law(clause) or not (_BARE_NAME.fullmatch(clause) or is_open):
            (laws if states_a_scalar_law(clause) else others).append(", ".join(waiting))
            waiting = []
    return ", ".join(others + waiting), laws


def declare(scope: "ModelScope", text: str) -> tree.Distributed:
    """Add the variables of one statement, and assume what their law requires."""
    try:
        functions = [name for name, known in scope.definitions.items() if known.parameters]
        subjects = re.findall(r"[^\W\d]\w*", re.split("[~∼|]", text)[0])
        names = {*scope.names, *scope.referable, *subjects}
        (statement,) = as_nodes([text], names, functions=functions, in_model=True)
        assert isinstance(statement, tree.Distributed)
        _check_given(scope, statement)
        verdict, known = rely_on(scope, tree.children(statement.law)), len(scope.space.variables)
        used = filter(Unfolding(scope).depends_on_facts, tree.walk(statement.law))
        premises = facts_about(scope, set().union(*map(scope.symbols_in, used)))
        JOINT.get(statement.law.family, _declare_each)(scope, statement)
        for variable in scope.space.variables[known:]:
            scope.space.doubt(variable, verdict)
            scope.space.premises[variable.symbols[0]] = premises
    except InputError as error:
        raise InputError(f"In the law `{text:.200}`: {error}") from None
    return statement


def _check_given(scope: "ModelScope", statement: tree.Distributed) -> None:
    """`Y | L ~ Poisson(L)` may name the variables that the law mentions."""
    for given in statement.given:
        if (name := getattr(given, "base", given)) not in map(from_sympy, scope.space.random):
            raise InputError(f"{plain(given)} is not an earlier random variable.")
        if not names_in(name) <= names_in(statement.law):
            raise InputError(f"the law does not mention {plain(given)}. Leave it out.")


def _declare_each(scope: "ModelScope", statement: tree.Distributed) -> None:
    law = named_law(statement.law, lambda node: parameter(scope, node), JOINT)
    for quantity in statement.quantities:
        name, index = subject(scope, quantity, statement)
        _check_parents(scope, sympy.Tuple(*law.arguments), index)
        require(scope, law.conditions(), law.counts, index, law.conditions(usually=True))
        add(scope, variable_with(law, name, scope.names, index))


def _check_parents(scope: "ModelScope", parameters: sympy.Tuple, index: Symbol | None) -> None:
    """A member of a family may depend on the members of earlier families with the same index."""
    for entry in entries(parameters, scope.space.random):
        if entry.indices != (index,):
            raise InputError(
                f"a law may mention {plain(entry)} only for a family with the same index, "
                "as in `T[i] ~ Normal(0, 1), Y[i] ~ Poisson(exp(T[i]))`."
            )
    for variable in scope.space.variables:
        if getattr(variable, "index", None) and has_bare(parameters, x := variable.symbols[0]):
            raise InputError(f"{x} is a family. Say which member: {x}[{index or 'i'}].")


def _declare_partition(scope: "ModelScope", statement: tree.Distributed) -> None:
    """`(A, B, C) ~ Multinomial(n, [p, q, r])` or `Dirichlet([a, b, c])`."""
    law, is_multinomial = statement.law, statement.law.family == "Multinomial"
    match statement.quantities, law.arguments:
        case (tree.Items(names),), (*totals, tree.Items(listed)) if (
            len(totals) == is_multinomial and len(names) == len(listed) > 1
        ):
            subjects = [subject(scope, name, statement) for name in names]
        case _:
            usual = (
                "Multinomial(n, [p, q, 1 - p - q])" if is_multinomial else "Dirichlet([a, b, c])"
            )
            raise InputError(f"write (A, B, C) ~ {usual}, with a name for each entry of the list.")
    if any(index for _, index in subjects) or len(set(subjects)) < len(subjects):
        raise InputError("give each component a name of its own, with no index.")
    weights = tuple(parameter(scope, node) for node in listed)
    total = parameter(scope, totals[0]) if totals else sympy.S.One
    _check_parents(scope, sympy.Tuple(total, *weights), None)
    least = sympy.Ge if is_multinomial else sympy.Gt
    require(scope, [least(x, 0, evaluate=False) for x in (total, *weights)], [total])
    if is_multinomial and not scope.facts.implies(whole := sympy.Eq(sympy.Add(*weights), 1)):
        if not whole.free_symbols or whole.free_symbols & scope.space.random:
            raise InputError(f"the probabilities sum to {plain(sympy.Add(*weights))}, not 1.")
        scope.facts = scope.assuming(plain(whole))
    partition = Partition(
        tuple(Symbol(name) for name, _ in subjects), weights, total, is_multinomial
    )
    add_components(scope.space, partition, {*scope.names, *names_in(statement)})
    scope.space.partitions.append(partition)
    scope.in_use |= set(map(str, sympy.Tuple(total, *weights).atoms(Symbol)))


JOINT["Multinomial"] = JOINT["Dirichlet"] = _declare_partition


def parameter(scope: "ModelScope", node: tree.Node) -> Expr:
    """The meaning of an argument of a law."""
    if has_operator(node):
        raise InputError(f"a parameter is a formula, so write out {plain(node)}.")
    return scope.space.expanded(to_sympy(scope.unfolded(node, scope.facts)))


def subject(
    scope: "ModelScope", quantity: tree.Node, statement: tree.Distributed
) -> tuple[str, Symbol | None]:
    """The name of a new variable, and its index if it is a family."""
    match quantity:
        case tree.Name(name):
            index = None
        case tree.Index(tree.Name(name), (tree.Name(letter),)):
            index = Symbol(letter)
        case _:
            raise InputError(
                f"{plain(quantity)} cannot be given this law. "
                "Write a name, such as X, or a name with one index, such as X[i]."
            )
    if name in names_in(statement.law):
        raise InputError(f"the law of {name} cannot mention {name}.")
    if name in scope.facts.names or name in scope.in_use:
        raise InputError(
            f"{name} is used as a constant too. State a law before those that mention it, "
            "and put a condition on a random variable after the | of Pr or E."
        )
    if name in scope.definitions or Symbol(name) in scope.space.random:
        raise InputError(f"there is something named {name} already.")
    if index and any(has_bare(relation, index) for relation in scope.facts.relations):
        raise InputError(f"the index {index} takes every value, so assume nothing of it.")
    return name, index


def add(scope: "ModelScope", variable: Discrete | Continuous) -> None:
    """Add a variable whose law is from a record, so that its total is known to be 1."""
    scope.space.add(variable, Verdict.by(Axiom.DEFINITION))
    scope.in_use |= {x.name for m in variable.mentions for x in m.atoms(Symbol)} - {
        str(variable.index)
    }


def require(
    scope: "ModelScope",
    conditions: list[Boolean],
    counts: list[Expr],
    index: Symbol | None = None,
    usually: list[Boolean] | None = None,
) -> None:
    """Assume what a law needs of its constants, and prove what it needs of random parameters."""
    for count in counts:
        if not _known(scope, count, index).is_integer(count):
            if not isinstance(count, Symbol | Indexed) or count.free_symbols & scope.space.random:
                raise InputError(f"{plain(count)} must be known to be an integer.")
            scope.facts = scope.assuming(f"{plain(count)} integer")
    for condition, usual in zip(conditions, usually or conditions):
        known = _known(scope, condition, index)
        if not known.implies(condition):
            scope.facts = scope.assuming(plain(_about_constants(usual, scope, known, index)))


def _known(scope: "ModelScope", expr: sympy.Basic, index: Symbol | None) -> Assumptions:
    facts = scope.space.supported(scope.facts, expr)
    if index is not None and has_bare(expr, index):
        return facts.assuming(index >= 1, integers=[index])
    return facts


def _about_constants(
    condition: Boolean, scope: "ModelScope", known: Assumptions, index: Symbol | None
) -> Boolean:
    """A condition without its random parts: `L*t[i] > 0` is `t[i] > 0` if L is positive."""

    def varies(expr: sympy.Basic) -> bool:
        return bool(expr.free_symbols & scope.space.random) or has_bare(expr, index)

    if not condition.free_symbols:
        raise InputError(f"it needs {plain(condition)}, which is false.")
    factors = sympy.Mul.make_args(sympy.factor_terms(condition.gts - condition.lts))
    is_safe = known.is_positive if condition.rel_op in "<>" else known.is_nonnegative
    rest = sympy.Mul(*(f for f in factors if not (varies(f) and is_safe(f))))
    if not varies(condition):
        return condition
    if not varies(rest) and rest.free_symbols:
        return (sympy.Gt if condition.rel_op in "<>" else sympy.Ge)(rest, 0, evaluate=False)
    if verify(condition, assume=known, timeout=2).status == "proved":
        return sympy.Ge(0, 0, evaluate=False)
    raise InputError(
        f"it needs {plain(condition)} at every outcome, which does not follow from the "
        "earlier laws and the assumptions."
    )
