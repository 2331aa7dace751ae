"""The errata of the catalog's sources, as one page: `python -m derive.report.errata`."""

import sys
from collections.abc import Iterable

from derive.catalog.loading import catalog, load
from derive.model import Model
from derive.model.exhibits import Erratum, Heading, Paragraph
from derive.report.document import Block, Document, erratum_blocks
from derive.report.markdown import MarkdownWriter

_OPENING = (
    "The catalog derives the mathematics of Rolf Sundberg's note on shaved dice (Research Report "
    "2016:12, Stockholm University) and of a blog of probability puzzles (2014 to 2016). Each "
    "claim below is refuted, and its correction proved, whenever its model is loaded. This page is "
    "written from those checks."
)


def errata_page(models: Iterable[Model]) -> str:
    """Every erratum of the models, in Markdown."""
    blocks: list[Block] = [Paragraph((_OPENING,))]
    for model in models:
        errata = [item for item in model.items if isinstance(item, Erratum)]
        blocks += [Heading(model.prose(model.title))] * bool(errata)
        blocks += [block for erratum in errata for block in erratum_blocks(erratum)]
    page = MarkdownWriter(Document(("Errata",), "errata", "", tuple(blocks))).whole()
    return f"<!-- python -m derive.report.errata > docs/errata.md -->\n\n{page}"


if __name__ == "__main__":
    sys.stdout.buffer.write(errata_page(map(load, catalog())).encode())
