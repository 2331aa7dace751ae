"""Decide a step of a real text, where most equations are not identities.

A step that fails as an identity may be a definition, a constraint, an equation to solve or a known
result. It is called false only if there is evidence that it was meant as an identity, no reading or
definition saves it, and `verify` finds a counterexample within the obvious ranges.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from derive.errors import InputError
from derive.manuscript import rounding
from derive.manuscript.claims import (
    Claim,
    has_calculus,
    is_named_quantity,
    is_numeral,
    quantities,
    unbracketed,
)
from derive.manuscript.definitions import Definition, Expansion, Glossary, expansions, imbalance, means
from derive.manuscript.results import Step
from derive.manuscript.screen import Look
from derive.manuscript.slips import Repair, reordered, repairs, tidied
from derive.manuscript.trial import Trial
from derive.notation import plain, to_sympy, tree
from derive.notation.tree import Node
from derive.proof.rational import cancel

HOLDS = ("proved", "tested")
SHORT = 8  # symbols and numbers; a shorter equation is one slip from an identity by chance
LONG = 14  # a longer step within a calculation is not an equation to solve

DEFINITION = Step("skipped", "It defines a quantity, or states a result from elsewhere.")
EQUATION = Step("skipped", "It is no identity: a constraint, an equation or a known result.")
CONDITION = Step("skipped", "It states a condition or a bound from elsewhere.")
UNSTATED = Step("undecided", "It is no identity, but may follow from facts that are not written.")


@dataclass
class Judge:
    """The circumstances of one step."""

    trial: Trial
    glossary: Glossary
    earlier: Sequence[Node] = ()  # the sides before its left one, as long as they are equal to it
    alone: bool = True  # it is the only step of its chain
    calculating: bool = False  # it follows a step that holds or that names the quantity
    posed: bool = False  # the words around it may put it forward as a problem or a special case
    constrained: Sequence[Collection[str]] = ()  # the quantities of each constraint in the text

    def strictly(self, readings: Sequence[Claim]) -> Step:
        """The verdict on a claimed identity: refuted only if it is under every reading."""
        return best_reading(readings, lambda c: self.rounded(c, inputs_too=False) or self.exactly(c))

    def exactly(self, claim: Claim) -> Step:
        if claim.sign == "~":
            half = rounding.tolerance(claim.right)
            if not half or claim.names:
                return Step("skipped", "It is an approximation.")
            claim = rounding.correctly_rounded(claim.left, claim.right, half)
        used = means(claim)
        return _citing(self.trial.exactly(claim.map(Expansion(claim, tuple(used)).applied_to)), used)

    def fairly(self, readings: Sequence[Claim]) -> Step:
        """The verdict on a step that may not have been meant as an identity."""
        if readings[0].sign != "=":
            return best_reading(readings, self.approximation if readings[0].sign == "~" else self.inequality)
        index, step = self.equation([reading.map(unbracketed) for reading in readings])
        return replace(step, read_as=str(readings[index]))

    def approximation(self, claim: Claim) -> Step:
        for expansion in self.expansions(claim):
            if step := self.rounded(expansion.claim, inputs_too=True):
                return _citing(step, expansion.used)
        return Step("skipped", "It is an approximation.")

    def inequality(self, claim: Claim) -> Step:
        if not quantities(claim.left) + quantities(claim.right):
            step = self.trial.exactly(claim)
            doubtful = self.posed or all(map(is_numeral, claim.sides)) or not claim.is_explicit
            return CONDITION if doubtful and step.status == "refuted" else step
        if claim.sign == "!=" or any(map(is_named_quantity, claim.sides)) and claim.size < 4:
            return CONDITION
        if self.trial.look(claim) is not Look.TRUE:
            return CONDITION
        bound = not all(map(quantities, claim.sides)) and not self.calculating
        step = self.trial.exactly(claim) if bound else self.trial.prove(claim)
        return step if step.status in HOLDS else CONDITION

    def equation(self, claims: list[Claim]) -> tuple[int, Step]:
        """The verdict, and the reading under which it was reached."""
        first = claims[0]
        defines = any(map(is_named_quantity, first.sides))
        fallback = DEFINITION if defines else UNSTATED if self.calculating else EQUATION
        looks = [self.trial.look(claim) for claim in claims]
        for index, claim in enumerate(claims):
            if looks[index] is Look.TRUE:
                return index, _unrefuted(self.trial.prove(claim), fallback)
        for index, claim in enumerate(claims):
            if step := self.rounded(claim, inputs_too=True):
                return index, step
        if self.alone and (isinstance(first.left, tree.Name | tree.Index) or any(map(is_numeral, first.sides)) and defines):
            return 0, fallback
        tried = []
        for index, claim in enumerate(claims[:4]):
            for expansion in islice(self.expansions(claim), 1, None):
                step = self.with_definitions(expansion)
                if step:
                    return index, _unrefuted(step, fallback)
                tried.append((index, expansion))
        for index, claim in enumerate(claims[:4]):
            if looks[index] is not Look.FALSE and not defines:
                step = self.trial.prove(claim)
                if step.status in HOLDS or looks[index] is Look.MIXED or self.posed:
                    return index, _unrefuted(step, fallback)
        if self.posed or Look.MIXED in looks:
            return 0, fallback
        suspects = [(i, Expansion(claim)) for i, claim in enumerate(claims[:4])]
        usable = [(i, e) for i, e in tried if not any(d.solved for d in e.used)]
        suspects += sorted(usable, key=lambda pair: (imbalance(pair[1].claim), len(pair[1].used)))[:5]
        for index, expansion in suspects:
            if evidence := self.evidence(claims[index], expansion):
                return index, self.refuted(claims, expansion, evidence)
        return 0, fallback

    def expansions(self, claim: Claim) -> Iterator[Expansion]:
        return expansions(claim, lambda c: [*self.glossary.concerning(c), *means(c)])

    def with_definitions(self, expansion: Expansion) -> Step | None:
        claim, used = expansion
        if len(used) == 1 and claim.left == claim.right == used[0].value:
            return Step("skipped", f"It restates {used[0]}.")
        if self.trial.look(claim) is Look.TRUE:
            return _citing(self.trial.prove(claim), used)
        step = self.rounded(claim, inputs_too=True)
        return step and _citing(step, used)

    def rounded(self, claim: Claim, inputs_too: bool) -> Step | None:
        """The verdict if the step holds once printed decimals are taken as rounded."""
        if claim.sign not in ("=", "~") or not claim.is_explicit:
            return None
        for exact, printed in (claim.sides, claim.sides[::-1]):
            half = rounding.tolerance(printed, whole=claim.sign == "~")
            for value in (exact, *self.earlier) if half else ():
                if half and not quantities(value):
                    step = self.trial.exactly(rounding.correctly_rounded(value, printed, half))
                    if step.status in HOLDS:
                        return replace(step, reason=f"{plain(printed)} is correctly rounded.")
        if any(isinstance(part, tree.Number) and "." in part.digits for part in claim.parts()):
            screen = self.trial.screen(claim)
            differs = screen.look(claim.left, "=", claim.right) is not Look.TRUE
            if differs and rounding.agrees_but_for_rounding(claim, screen, inputs_too):
                return Step("tested", "The sides agree within the rounding of their decimals.")
        return None

    def evidence(self, written: Claim, expansion: Expansion) -> str | None:
        """Why the step was meant as an identity, if it was."""
        claim, used = expansion
        left, right = map(quantities, claim.sides)
        if used and self.alone and (written.size < SHORT or any(map(is_numeral, written.sides))):
            return None
        if means(claim) or (used and self.trial.look(claim) is not Look.FALSE):
            return None
        if min((left + right).values(), default=2) > 1 and (repair := self.repair(written, expansion)):
            return f"It would hold with {repair}."
        if not claim.is_explicit or left.keys() != right.keys() or any(map(is_named_quantity, written.sides)):
            return None
        if any(d.source.startswith("from") for d in used):
            return None
        if not left:
            return None if all(map(is_numeral, claim.sides)) else "Both sides are numbers."
        defined = [d for d in self.glossary.concerning(written) if not isinstance(d.quantity, tree.Name) or not d.quantity.text.endswith("bar")]
        if defined or any(set(names) <= left.keys() for names in self.constrained):
            return None
        if has_calculus(claim.left) != has_calculus(claim.right):
            return "One side claims to be the value of the other."
        if self.calculating and written.size >= LONG:
            return "It continues a calculation, in the same symbols."
        if written.size >= SHORT - 2 and _differ_by_one_term(claim):
            return "The sides differ by one term, which vanishes only if a symbol is 0."
        return None

    def repair(self, written: Claim, expansion: Expansion) -> Repair | None:
        """One change of a sign, digit or exponent that makes the step an identity.

        If it makes the two sides the same, the step is more likely an equation or a symmetry.
        """
        if self.alone and written.size < SHORT - 3:
            return None
        form = reordered if self.alone or written.size < SHORT else _as_it_is
        for fixed, changing in (written.sides, written.sides[::-1]):
            other = expansion.applied_to(fixed)
            for repair in repairs(changing):
                claim = Claim(other, "=", expansion.applied_to(repair.side))
                if not self.trial.is_convincing(claim):
                    continue
                alike = form(tidied(repair.side)) == form(tidied(fixed))
                if alike or (any(map(is_named_quantity, written.sides)) and self.alone and reordered(tidied(claim.left)) == reordered(tidied(claim.right))):
                    return None
                return repair
        return None

    def refuted(self, claims: list[Claim], expansion: Expansion, evidence: str) -> Step:
        step = self.trial.refute(expansion.claim)
        if step.status in HOLDS:
            return _citing(step, expansion.used)
        others = (self.trial.refute(c.map(expansion.applied_to)) for c in claims[:8] if len(claims) > 1)
        if step.status != "refuted" or any(other.status != "refuted" for other in others):
            return Step("undecided", f"No counterexample is certain. {evidence}")
        return _citing(replace(step, reason=f"{step.reason} {evidence}"), expansion.used)


def best_reading(readings: Sequence[Claim], decide: Callable[[Claim], Step]) -> Step:
    """The most favourable verdict, so that a step is refuted only if it is under every reading."""
    steps = []
    for reading in readings:
        steps.append(replace(decide(reading.map(unbracketed)), read_as=str(reading)))
        if steps[-1].status == "proved":
            break
    return min(steps, key=lambda step: (*HOLDS, "undecided", "skipped", "refuted").index(step.status))


def _as_it_is(node: Node) -> Node:
    return node


def _citing(step: Step, used: Sequence[Definition]) -> Step:
    return replace(step, conditions=[*map(str, used), *step.conditions]) if used else step


def _unrefuted(step: Step, fallback: Step) -> Step:
    if step.status != "refuted":
        return step
    if fallback.status == "skipped":
        return fallback
    return Step("undecided", f"It holds for some values only. {step.reason}")


def _differ_by_one_term(claim: Claim) -> bool:
    try:
        difference = cancel(to_sympy(claim.left) - to_sympy(claim.right))
    except InputError:
        return False
    return all(base.is_Symbol or base.is_Rational for base in difference.as_numer_denom()[0].as_powers_dict())
