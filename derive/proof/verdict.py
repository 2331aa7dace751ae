"""The answer to "is this claim true?"."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal, NoReturn, get_args

from sympy import Expr

from derive.notation import Node, latex
from derive.notation.letters import markdown
from derive.proof.kernel.axioms import Axiom
from derive.proof.kernel.theorem import Theorem, infer
from derive.proof.steps import Step
from numeric.held import release

Status = Literal["proved", "cited", "tested", "undecided", "refuted"]
STRONGEST_FIRST: tuple[Status, ...] = get_args(Status)


@dataclass(frozen=True)
class Verdict:
    """A status with its evidence.

    `conditions` are the written divisors' zeros that a proof excuses, such as "r != 1".
    `left` and `right` are the values of the two sides at `counterexample`.
    """

    status: Status
    reason: str = ""
    conditions: list[str] = field(default_factory=list)
    counterexample: dict[str, Expr] | None = None
    left: Expr | None = None
    right: Expr | None = None
    steps: tuple[Step, ...] = field(default=(), repr=False)
    claim: Node | None = field(default=None, repr=False, compare=False)
    theorem: Theorem | None = field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        if self.status == "proved" and not isinstance(self.theorem, Theorem):
            raise TypeError('Only the kernel says "proved". Call verify, or cite the step.')
        # Users receive plain SymPy. Only the theorem keeps the prover's held expressions.
        point = self.counterexample and {x: release(v) for x, v in self.counterexample.items()}
        steps = tuple(step.released for step in self.steps)
        plain = {"left": release(self.left), "right": release(self.right), "steps": steps}
        vars(self).update(plain, counterexample=point)

    def __bool__(self) -> NoReturn:
        raise TypeError(
            'A verdict has no truth value. Write `verdict.status == "proved"`, '
            "or use derive.assert_equal in a test."
        )

    def __str__(self) -> str:
        provided = f", provided that {' and '.join(self.conditions)}" if self.conditions else ""
        return f"{self.status}{provided}. {self.reason}".rstrip()

    def explain(self) -> str:
        """The status and its reason, then the proof step by step."""
        return "\n".join([str(self), *(f"  {n}. {step}" for n, step in self._numbered_steps())])

    def _repr_markdown_(self) -> str:
        claim = "" if self.claim is None else f"$${latex(self.claim, web=True)}$$"
        status = f"**{self.status}**{markdown(str(self).removeprefix(self.status))}"
        steps = "\n".join(f"{n}. {step.markdown()}" for n, step in self._numbered_steps())
        return "\n\n".join(filter(None, (claim, status, steps)))

    def _numbered_steps(self) -> list[tuple[int, Step]]:
        is_the_reason = [f"{step}." for step in self.steps] == [self.reason]
        return [] if is_the_reason else list(enumerate(self.steps, 1))

    @staticmethod
    def of(theorem: Theorem) -> "Verdict":
        """The verdict "proved", which only a theorem of the kernel gives."""
        conditions = list(theorem.conditions)
        return Verdict("proved", theorem.reason, conditions, steps=theorem.steps, theorem=theorem)

    @staticmethod
    def by(
        axiom: Axiom,
        *premises: "Verdict",
        conditions: Iterable[str] = (),
        steps: Iterable[Step] = (),
    ) -> "Verdict":
        """The verdict that a named rule gives: no stronger than its weakest premise.

        The proof shows `steps` after those of the premises.
        """
        needed = list(dict.fromkeys([*conditions, *(c for p in premises for c in p.conditions)]))
        weakest = max(premises, key=lambda p: STRONGEST_FIRST.index(p.status), default=None)
        if weakest is None or weakest.status == "proved":
            return Verdict.of(
                infer(axiom, (p.theorem for p in premises if p.theorem), needed, steps)
            )
        if weakest.status == "refuted":  # a false premise says nothing of the conclusion
            return Verdict("undecided", f"A premise fails. {weakest.reason}", needed)
        return replace(weakest, conditions=needed)

    @staticmethod
    def combine(verdicts: Iterable["Verdict"]) -> "Verdict":
        """The verdict of a chain: its first weakest link, with the conditions of all links."""
        links = list(verdicts)
        weakest = max(links, key=lambda link: STRONGEST_FIRST.index(link.status), default=None)
        conditions = list(dict.fromkeys(c for link in links for c in link.conditions))
        if weakest is not None and (weakest.status != "proved" or len(links) == 1):
            return replace(weakest, conditions=conditions)
        steps = tuple(dict.fromkeys(step for link in links for step in link.steps))
        whole = Verdict.by(Axiom.CONJUNCTION, *links)
        return replace(whole, reason="Every part is proved." if links else "", steps=steps)
