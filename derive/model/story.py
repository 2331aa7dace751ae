"""The story around a model's results: headings, prose, tables, plots and errata."""

import numbers
from collections.abc import Callable, Iterable
from typing import Any

import sympy
from sympy import Expr

from derive.errors import FalseStep
from derive.model import blame, exhibits
from derive.model.chain import Chain
from derive.model.exhibits import Curve, Prose
from derive.model.probability.variables import Finite, Variable
from derive.model.scope import ModelScope
from derive.notation import Formula, as_node, plain, tree

Item = (
    Chain
    | exhibits.Heading
    | exhibits.Paragraph
    | exhibits.Statement
    | exhibits.Table
    | exhibits.Plot
    | exhibits.Erratum
)


class Story(ModelScope):
    """The methods of `Model` that add to its document, and derive nothing."""

    items: list[Item]

    @property
    def tables(self) -> list[exhibits.Table]:
        """The tables, in order. Each prints, and displays in Jupyter."""
        return [item for item in self.items if isinstance(item, exhibits.Table)]

    @property
    def plots(self) -> list[exhibits.Plot]:
        """The plots, in order. Each displays in Jupyter; `derive.figure` draws one."""
        return [item for item in self.items if isinstance(item, exhibits.Plot)]

    def section(self, title: str) -> None:
        """Start a section."""
        self.items.append(exhibits.Heading(self.prose(title)))

    def say(self, text: str) -> None:
        """Add prose. A blank line starts a new paragraph."""
        self.items += self.paragraphs(text)

    def state(self, formula: Formula) -> None:
        """Show a formula that is laid down, such as a notation. It is not checked."""
        self.items.append(exhibits.Statement(self.read_any(formula)))

    def table(self, caption: str, header: Iterable[Any], rows: Iterable[Iterable[Any]]) -> None:
        """Add a table. A cell is prose, a number or a formula."""
        cells = tuple(tuple(map(self._cell, row)) for row in rows)
        self.items.append(
            exhibits.Table(self.prose(caption), tuple(map(self._cell, header)), cells)
        )

    def plot(
        self,
        caption: str,
        curves: Callable[[], Iterable[Curve]],
        *,
        x: str = "",
        y: str = "",
        log_x: bool = False,
        log_y: bool = False,
    ) -> None:
        """Add a plot. `curves` is called only when it is drawn."""
        caption_, x_, y_ = map(self.prose, (caption, x, y))
        self.items.append(exhibits.Plot(caption_, curves, x_, y_, log_x, log_y, self.prose))

    def erratum(
        self, source: str, printed: Formula, correct: Formula, remark: str = "", assume: str = ""
    ) -> None:
        """Refute a claim that a source printed, and prove its correction (or cite it)."""
        wrong, right = self.read_any(printed, assume), self.read_any(correct, assume)
        refutation, proof = self.verify(wrong, assume=assume), self.verify(right, assume=assume)
        for claim, verdict, wanted in ((wrong, refutation, "refuted"), (right, proof, "proved")):
            if verdict.status not in (wanted, "cited" if claim is right else wanted):
                raise FalseStep(
                    f"{blame.caller()}: an erratum needs {plain(claim)} to be {wanted}, "
                    f"but it is {verdict.status}. {verdict.reason}"
                )
        source_, remark_ = self.prose(source), self.prose(remark)
        self.items.append(exhibits.Erratum(source_, wrong, refutation, right, proof, remark_))

    def prose(self, text: str) -> Prose:
        """Text with the formulas between its backticks read."""
        return exhibits.prose(" ".join(text.split()), self.read_any)

    def paragraphs(self, text: str) -> list[exhibits.Paragraph]:
        """Text split at its blank lines."""
        lines = "\n".join(line.strip() for line in text.splitlines())
        return [exhibits.Paragraph(self.prose(p)) for p in lines.split("\n\n") if p.strip()]

    def _cell(self, value: Any) -> Prose:
        if isinstance(value, str):
            return self.prose(value)
        if isinstance(value, numbers.Real) and not isinstance(value, numbers.Rational | Expr):
            value = sympy.Float(f"{value:.6g}")
        return (as_node(value),)

    def _weights_table(self, variable: Finite) -> exhibits.Table:
        """One row for each name and one for the weights; on its side if that would be too wide."""
        labels = [*map(tree.Name, variable.names), "probability"]
        columns = [labels, *([*values, weight] for values, weight in variable.weights.items())]
        first, *rest = zip(*columns) if len(columns) <= 9 else columns
        names, given = (
            ", ".join(f"`{x}`" for x in xs) for xs in (variable.names, self._parents(variable))
        )
        caption = self.prose(f"The distribution of {names}{f' given {given}' if given else ''}.")
        cells = [tuple(map(self._cell, row)) for row in rest]
        return exhibits.Table(caption, tuple(map(self._cell, first)), tuple(cells))

    def _parents(self, variable: Variable) -> list[str]:
        return sorted(x.name for x in variable.mentions & self.space.random)
