"""The law of a quantity from the joint law: by Bayes' rule, or by summing out the rest."""

from collections import defaultdict
from dataclasses import replace

import sympy
from sympy import Expr, Symbol, oo
from sympy.logic.boolalg import Boolean

from derive.errors import InputError
from derive.model.finding import FoundLaw, law_of, new_letter
from derive.model.finding.recognise import kernel_of, named
from derive.model.operators.means import Means
from derive.model.probability.entries import NotDerived
from derive.model.probability.space import Space
from derive.model.probability.variables import Ranged, without_indicators
from derive.model.prover_calls import evaluated
from derive.model.samples.members import separated
from derive.notation import plain
from derive.proof import Assumptions, Verdict
from derive.proof.kernel.axioms import Axiom
from numeric import held


def found_law(
    quantity: Expr, given: Boolean, space: Space, facts: Assumptions, naming: bool = True
) -> FoundLaw:
    """The law by a method that applies, or else by its definition."""
    if found := law_of(quantity, given, space, facts):
        return named(found, facts) if naming else found
    joint = joint_density(quantity, given, space, facts)
    if (naming or given is not sympy.true) and (found := named(joint, facts)).named:
        return found
    return joint if given is sympy.true else _normalised(joint, facts)


def posterior(quantity: Expr, given: Boolean, space: Space, facts: Assumptions) -> FoundLaw | None:
    """The law of a variable given an event, if its kernel shows a named family."""
    if given is sympy.true or not isinstance(space.variable(quantity), Ranged):
        return None
    found = named(joint_density(quantity, given, space, facts), facts)
    return found if found.named else None


def joint_density(quantity: Expr, given: Boolean, space: Space, facts: Assumptions) -> FoundLaw:
    """The density of the quantity together with what is given: prior times likelihood."""
    letter = new_letter(quantity, given, space, facts)
    found = _support(quantity, letter, space, facts)
    means = Means(facts.within(letter, found.low, found.high, integer=found.integer))
    at = sympy.Eq(quantity, letter, evaluate=False)
    written = means.of(*space.given([at, given]), space)
    if written == 0:
        raise _impossible(quantity)
    found, written = _narrowed(found, written, facts)
    inside = facts.within(letter, found.low, found.high, integer=found.integer)
    value, verdict = _evaluated(written, inside)
    doubts = space.doubts_about(sympy.Tuple(quantity, given))
    needed = [] if given is sympy.true else _may_vanish(value, letter, facts)
    if any(facts.sign(x) == 0 for x in needed):
        raise _impossible(quantity)
    conditions = [f"{plain(x)} != 0" for x in needed]
    verdict = Verdict.by(Axiom.DEFINITION, verdict, *means.used, *doubts, conditions=conditions)
    lines = [("by definition", written)] if given is sympy.true else []
    if given is not sympy.true:
        is_posterior = isinstance(space.variable(quantity), Ranged) and not written.has(
            held.Integral
        )
        reason = "prior times likelihood" if is_posterior else "by definition"
        lines += [(reason, _over_its_total(found, written))]
        lines += [
            (
                "keep the kernel",
                _over_its_total(found, _gathered(kernel_of(value, letter), letter, inside)),
            )
        ]
    return replace(found, density=value, verdict=verdict, lines=tuple(lines))


def _impossible(quantity: Expr) -> InputError:
    return InputError(f"{plain(quantity)} has no law here: what is given cannot happen.")


def _may_vanish(density: Expr, x: Symbol, facts: Assumptions) -> list[Expr]:
    """The constant factors that may be 0. What is given cannot happen there."""
    constants = (f for f in sympy.Mul.make_args(density) if x not in f.free_symbols)
    return [f for f in constants if not facts.is_nonzero(f)]


def _support(quantity: Expr, letter: Symbol, space: Space, facts: Assumptions) -> FoundLaw:
    """A range that holds each value of the quantity. The density is still to be found."""
    quantity, space = separated(space.expanded(quantity), space, facts)
    known = space.supported(facts, quantity)
    integer = not space.has_density(quantity)
    if integer and not known.is_integer(quantity):
        raise NotDerived(
            f"{plain(quantity)} is discrete, but is not known to be an integer. "
            "Ask for Pr of one value, or for the law of a multiple of it."
        )
    ends = list(known.bounds(quantity))
    if isinstance(variable := space.variable(quantity), Ranged):
        for i, end in enumerate((variable.low, variable.high)):
            ends[i] = ends[i] if end.free_symbols & space.random else end
    if integer:
        ends = [f(x) if x.is_Rational else x for f, x in zip((held.ceiling, held.floor), ends)]
    return FoundLaw(letter, sympy.S.One, ends[0], ends[1], integer, Verdict.combine([]))


def _narrowed(found: FoundLaw, density: Expr, facts: Assumptions) -> tuple[FoundLaw, Expr]:
    """With the condition under which alone the density is not 0 made part of the range."""
    density, conditions = without_indicators(density)
    part, others = found.variable("").narrowed(conditions, found.letter, facts)
    density = held.Piecewise((density, sympy.And(*others)), (0, True)) if others else density
    return replace(found, low=part.low, high=part.high), density


def _evaluated(expr: Expr, facts: Assumptions) -> tuple[Expr, Verdict]:
    """The closed form if one is proved. None is sought for finite sums over data."""
    if expr.has(held.Integral) or any(
        not x.has(sympy.Indexed) or x.has(oo) for x in expr.atoms(held.Sum)
    ):
        return evaluated(expr, facts, conditional=True, timeout=10)
    return expr, Verdict.combine([])


def _gathered(kernel: Expr, x: Symbol, facts: Assumptions) -> Expr:
    """With the powers of each positive base multiplied together."""
    exponents: dict[Expr, Expr] = defaultdict(int)
    others = []
    for factor in sympy.Mul.make_args(kernel):
        base, exponent = factor.as_base_exp()
        if facts.is_positive(base):
            exponents[base] += exponent
        else:
            others.append(factor)
    return sympy.Mul(*others, *(base ** _collected(e, x) for base, e in exponents.items()))


def _collected(exponent: Expr, x: Symbol) -> Expr:
    """-b x - n x as -(b + n) x."""
    collected = sympy.collect(exponent, x)
    return sympy.factor_terms(collected) if collected.is_Mul else collected


def _total(found: FoundLaw, f: Expr) -> Expr:
    binder = held.Sum if found.integer else held.Integral
    return binder(f, (found.letter, found.low, found.high))


def _over_its_total(found: FoundLaw, f: Expr) -> Expr:
    return sympy.Mul(f, sympy.Pow(_total(found, f), -1))


def _normalised(joint: FoundLaw, facts: Assumptions) -> FoundLaw:
    kernel = kernel_of(joint.density, joint.letter)
    total, verdict = _evaluated(_total(joint, kernel), facts)
    verdict = Verdict.by(Axiom.DEFINITION, joint.verdict, verdict)
    return replace(joint, density=kernel / total, verdict=verdict)
