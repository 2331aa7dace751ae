"""What checking a manuscript finds."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from textwrap import fill, indent

HOLDS = ("proved", "tested")
FAILS = ("refuted", "doubtful")
STATUSES = (*HOLDS, *FAILS, "undecided", "skipped")
NOT_READ = "Not read: "
MAX_LISTED = 8  # unknown macros, and blocks that were left out, in the summary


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
    column: int = 0
    source: str = ""  # the author's TeX; empty for a block or file that was left out
    unknown_macro: str = ""
    offset: int = 0  # of the sign, in the text of the file
    source_offset: int = 0  # of `source`, likewise

    @property
    def heading(self) -> str:
        """The status, and what it rests on."""
        return self.status + (f", given {'; '.join(self.conditions)}" if self.conditions else "")

    @property
    def excerpt(self) -> str:
        """The author's TeX, with a caret under the sign."""
        sign = self.offset - self.source_offset
        before, (rest, *below) = self.source[:sign], self.source[sign:].split("\n")
        caret = " " * len(before.rpartition("\n")[2]) + "^"
        return "\n".join([before + rest, caret, *below]) if self.source else ""

    def __str__(self) -> str:
        lines = [f"{self.file}:{self.line}:{self.column}: {self.heading}"]
        lines += [indent(self.excerpt, "  | ")] if self.status in FAILS else []
        lines += [f"  Read as {self.read_as}"] if self.read_as else []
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
    def doubtful(self) -> list[Step]:
        """The steps that fail, but may be right for a reason outside them."""
        return [step for step in self.steps if step.status == "doubtful"]

    @property
    def not_read(self) -> list[Step]:
        """The skipped steps whose notation is not known, and the blocks and files left out."""
        return [step for step in self.steps if step.reason.startswith(NOT_READ)]

    @property
    def unknown_macros(self) -> dict[str, int]:
        """How many steps each unknown command kept from being read, the commonest first."""
        return dict(Counter(s.unknown_macro for s in self.steps if s.unknown_macro).most_common())

    @property
    def totals(self) -> dict[str, int]:
        """How many steps have each status."""
        counts = Counter(step.status for step in self.steps)
        return {status: counts[status] for status in STATUSES}

    def as_json(self) -> dict[str, object]:
        """The steps and totals as plain data."""
        steps = [{k: v for k, v in asdict(s).items() if "offset" not in k} for s in self.steps]
        left_out = {"not_read": len(self.not_read), "unknown_macros": self.unknown_macros}
        return {"steps": steps, "totals": self.totals, **left_out}

    def summary(self) -> list[str]:
        """The totals, and what was not read."""
        totals = ", ".join(f"{count} {status}" for status, count in self.totals.items())
        lines = [f"{len(self.steps)} step{'' if len(self.steps) == 1 else 's'}: {totals}"]
        if unread := self.not_read:
            matrices = sum("matrix algebra" in step.reason for step in unread)
            whole = [step for step in unread if not step.source]
            counts = {
                "matrix algebra": matrices,
                "other notation": len(unread) - matrices - len(whole),
                "whole blocks or files": len(whole),
            }
            kinds = ", ".join(f"{kind} {count}" for kind, count in counts.items() if count)
            lines.append(f"{len(unread)} of the skipped could not be read: {kinds}.")
            shown = whole[:MAX_LISTED]
            lines += [f"  {s.file}:{s.line}: {s.reason.removeprefix(NOT_READ)}" for s in shown]
        if macros := list(self.unknown_macros.items())[:MAX_LISTED]:
            listed = ", ".join(f"{name} ({count})" for name, count in macros)
            lines.append(f"Unknown macros: {listed}. Give your own with --macros FILE.")
        return lines

    def text(self, statuses: Sequence[str] = STATUSES) -> str:
        """The steps with these statuses, the failures first, and then the summary."""
        others = [step for step in self.steps if step.status not in FAILS]
        shown = [s for s in (*self.refuted, *self.doubtful, *others) if s.status in statuses]
        return "\n\n".join([*map(str, shown), "\n".join(self.summary())])

    def __str__(self) -> str:
        return self.text()
