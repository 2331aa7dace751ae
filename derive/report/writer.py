"""What the formats share: one method per kind of block."""

from collections.abc import Iterator
from itertools import groupby

from derive.model.exhibits import Plot, Prose
from derive.notation.tree import Node
from derive.report.document import Display, Document


class DocumentWriter:
    """Writes a document. With a `stem`, plots go into `files`, to be saved beside it."""

    def __init__(self, document: Document, stem: str = "") -> None:
        self.document, self.stem = document, stem
        self.files: dict[str, bytes] = {}

    def whole(self) -> str:
        raise NotImplementedError

    def words(self, text: str) -> str:
        raise NotImplementedError

    def inline(self, node: Node) -> str:
        raise NotImplementedError

    def displays(self, displays: list[Display]) -> str:
        raise NotImplementedError

    def prose(self, parts: Prose) -> str:
        return "".join(self.words(x) if isinstance(x, str) else self.inline(x) for x in parts)

    def blocks(self) -> Iterator[str]:
        """Each block written. Displays that follow one another are set together."""
        for together, run in groupby(self.document.blocks, lambda x: isinstance(x, Display)):
            if together:
                yield self.displays([block for block in run if isinstance(block, Display)])
            else:
                yield from (getattr(self, type(block).__name__)(block) for block in run)

    def saved(self, plot: Plot, kind: str) -> str:
        """Draw a plot into `files`, and give the name of its file."""
        from derive.report.plots import image

        name = f"{self.stem}-figure-{len(self.files) + 1}.{kind}"
        self.files[name] = image(plot, kind)
        return name
