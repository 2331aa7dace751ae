"""The law of a quantity as a result: its density step by step, and its family if it has one."""

from dataclasses import replace
from typing import TYPE_CHECKING

import sympy
from sympy import Expr, Symbol

from derive.errors import InputError
from derive.model import blame, exhibits
from derive.model.derivation import Derivation
from derive.model.families import NamedLaw
from derive.model.finding import FoundLaw
from derive.model.finding.found import Working
from derive.model.forms import in_textbook_form
from derive.model.implied_ranges import granted
from derive.model.operators.bayes import found_law
from derive.model.probability.variables import Ranged, lower_case
from derive.model.scope import as_text
from derive.model.unfolding import Unfolding
from derive.notation import Formula, from_sympy, plain, to_sympy, tree
from derive.notation.editing import fresh_name, names_in
from derive.notation.tree import Node
from derive.proof import Verdict
from derive.proof.claims.binders import substitute
from derive.proof.search.tidying import tidy
from numeric.held import Integral, Sum, release

if TYPE_CHECKING:
    from derive.model.model import Model


class LawDerivation(Derivation):
    """The density or pmf of a quantity, in `letter`, on its `support`.

    `law` is the named law, such as Gamma(shape=a + 1, rate=b), or None if it has no name here.
    """

    law: NamedLaw | None
    letter: Symbol
    support: tuple[Expr, Expr]


def derive_law(
    model: "Model", name: str, quantity: Formula, at: str, assume: str, show: bool
) -> LawDerivation:
    """Find the law of `Z` or `Z | A`, and add it to the model."""
    if name in model.results:
        raise InputError(f"{blame.caller()}: the model has a result named {name} already.")
    z, given = _read(model, quantity, assume)
    facts, unfolding = model.facts_for(tree.Operator("E", (z,), given), assume), Unfolding(model)
    meant, *conditions = (to_sympy(unfolding.whole(node, facts)) for node in (z, *given))
    for node, condition in zip(given, conditions):
        if isinstance(condition, Expr) or not condition.free_symbols & model.space.random:
            raise InputError(f"After the |, write an event such as Y = y, not {plain(node)}.")
    if not (isinstance(meant, Expr) and meant.free_symbols & model.space.random):
        raise InputError(f"{plain(z)} is not a random quantity.")
    found = found_law(meant, sympy.And(*conditions), model.space, facts)
    letter = _letter(model, z, given, at, found, set(facts.names))
    ranges = [plain(c) for c in found.variable("").support(letter)]
    if found.integer or not ranges:
        ranges.insert(0, f"{letter} {'integer' if found.integer else 'real'}")
    start = tree.Operator("Density", (z, from_sympy(letter)), given)
    # The ranges may name n or y, and a symbol that is named is granted nothing.
    implied = granted(start, model.space, model.assuming(assume))
    result = LawDerivation(model, name, start, as_text([assume, *implied, *ranges]))
    result.law, result.letter = found.named, letter
    result.support = release(found.low), release(found.high)
    _record(result, found, unfolding.qualified(found.verdict))
    model.results[name] = result
    if show:
        model.items += _working(model, found, letter)
        model.items.append(result)
        if found.named and result.verdict.status == "proved":
            model.items.append(exhibits.Statement(tree.Distributed((z,), given, found.named.node)))
    return result


def _working(model: "Model", found: FoundLaw, letter: Symbol) -> list[exhibits.Paragraph]:
    """The theorems and the new variables that lead to the density, as sentences."""
    paragraphs = []
    for step in found.verdict.steps:
        if isinstance(step, Working) and not step.reason.endswith(f"~ {found.named}`"):
            sides = [
                x.xreplace({found.letter: letter}) for x in (step.left, step.right) if x is not None
            ]
            formula = f" `{' = '.join(map(plain, sides))}`" if sides else ""
            paragraphs += model.paragraphs(f"{step.reason[0].upper()}{step.reason[1:]}{formula}.")
    return paragraphs


def _read(model: "Model", quantity: Formula, assume: str) -> tuple[Node, tuple[Node, ...]]:
    if not isinstance(quantity, str) or "|" not in quantity:
        return model.read(quantity, assume), ()
    node = model.read(f"E[{quantity}]", assume)  # there, | means "given"
    if not isinstance(node, tree.Operator):
        raise InputError(f"Write a quantity and what is given, as in X | Y = y, not {quantity}.")
    return node.arguments[0], node.given


def _letter(
    model: "Model", z: Node, given: tuple[Node, ...], at: str, found: FoundLaw, taken: set[str]
) -> Symbol:
    """`at`, or else the lower-case name of the variable, or else any free letter."""
    used = model.symbols_in(tree.Items((z, *given))) | names_in(tree.Items((z, *given)))
    used |= {*taken, *model.definitions, *model.results, *map(str, model.space.random)}
    if at in used:
        raise InputError(f"{at} is in use. Give `at` a new symbol for the value of {plain(z)}.")
    usual = "k" if found.integer else "z"
    wanted = at or (lower_case(z.text) if isinstance(z, tree.Name) else usual)
    return Symbol(fresh_name(used, wanted, usual + ("jmr" if found.integer else "uvw")))


def _kernel(form: Expr, letter: Symbol) -> Expr | None:
    """f, if the form is f over its total."""
    for factor in sympy.Mul.make_args(form):
        total = factor.base if factor.is_Pow and factor.exp == -1 else None
        if isinstance(total, Sum | Integral) and total.limits[-1][0] == letter:
            return form * total
    return None


def _prior_first(result: LawDerivation, joint: Expr) -> Node:
    """A joint density as the prior times the likelihood, if the prior is a factor of it."""
    variable = result.model.space.variable(to_sympy(tree.children(result.start)[0]))
    if isinstance(variable, Ranged):
        prior = substitute(variable.law, {variable.letter: result.letter})
        constant, kernel = prior.as_independent(result.letter, as_Add=False)
        own, factors = ({*sympy.Mul.make_args(x)} for x in (kernel, joint))
        if own < factors:
            likelihood = sympy.Mul(*factors - own) / constant
            return tree.Mul((from_sympy(prior), from_sympy(likelihood)))
    return from_sympy(joint)


def _forms(found: FoundLaw) -> list[tuple[str, Expr]]:
    """The earlier forms of a density. A normal posterior has its square completed."""
    forms, x = list(found.lines), found.letter
    is_normal = found.named is not None and found.named.family.name == "Normal"
    if is_normal and forms and _kernel(forms[-1][1], x) is not None:
        bell = found.density.as_independent(x, as_Add=False)[1]
        forms.append(("complete the square", bell / Integral(bell, (x, found.low, found.high))))
    return forms


def _record(result: LawDerivation, found: FoundLaw, verdict: Verdict) -> None:
    """Each form of the density is a step. One verdict covers them all."""

    def in_letter(form: Expr) -> Expr:
        renamed = form.xreplace({found.letter: result.letter})  # bound copies too, to read alike
        return (
            substitute(form, {found.letter: result.letter}) if form.has(result.letter) else renamed
        )

    for reason, form in ((reason, in_letter(form)) for reason, form in _forms(found)):
        if (kernel := _kernel(form, result.letter)) is None:
            result.record(from_sympy(form), reason, verdict)
            continue
        shown = from_sympy(kernel) if result.steps else _prior_first(result, kernel)
        if (line := tree.Div(from_sympy(kernel), from_sympy(kernel / form))) != result.line:
            result.record(line, reason, verdict)
            result.steps[-1] = replace(result.steps[-1], kernel=shown)
    density = in_letter(found.density)
    if found.named:
        reason = f"the {found.named.family.name} law"
    else:
        reason, density = (
            "closed form" if result.steps else verdict.reason,
            tidy(density, result.facts),
        )
    density, verdict = in_textbook_form(density, verdict, result.model.space, result.facts)
    if (last := from_sympy(density)) == result.line:
        return
    if result.steps and not result.steps[-1].kernel:
        result.work_out(last, verdict, reason)
    else:
        result.record(last, reason, verdict)
