"""What checking a manuscript finds."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from textwrap import fill

HOLDS = ("proved", "tested")
STATUSES = (*HOLDS, "refuted", "undecided", "skipped")


@dataclass(frozen=True)
class Step:
    """One relation sign, with the two sides around it."""

    status: str
    reason: str = ""
    read_as: str = ""
    conditions: Sequence[str] = ()  # what it was taken to rest on, beyond the stated assumptions
    counterexample: dict[str, str] | None = None
    file: str = ""
    line: int = 0
    chain: int = 0  # the steps of one chain share this number

    def __str__(self) -> str:
        given = f", given {'; '.join(self.conditions)}" if self.conditions else ""
        lines = [f"{self.file}:{self.line}: {self.status}{given}"]
        lines += [f"    {self.read_as}"] if self.read_as else []
        lines += [fill(self.reason, 100, initial_indent="  ", subsequent_indent="  ")]
        return "\n".join(filter(None, lines))


@dataclass(frozen=True)
class Report:
    """The steps of one or more manuscripts, in reading order."""

    steps: list[Step] = field(default_factory=list)

    @property
    def refuted(self) -> list[Step]:
        """The steps that are false."""
        return [step for step in self.steps if step.status == "refuted"]

    @property
    def totals(self) -> dict[str, int]:
        """How many steps have each status."""
        counts = Counter(step.status for step in self.steps)
        return {status: counts[status] for status in STATUSES}

    def as_json(self) -> dict[str, object]:
        """The steps and totals as plain data."""
        return {"steps": [asdict(step) for step in self.steps], "totals": self.totals}

    def text(self, statuses: Sequence[str] = STATUSES) -> str:
        """The steps with these statuses, the refuted ones last, and then the totals."""
        shown = [step for step in self.steps if step.status in statuses]
        shown.sort(key=lambda step: step.status == "refuted")
        totals = ", ".join(f"{count} {status}" for status, count in self.totals.items())
        heading = "1 step" if len(self.steps) == 1 else f"{len(self.steps)} steps"
        return "\n\n".join([*map(str, shown), f"{heading}: {totals}"])

    def __str__(self) -> str:
        return self.text()
