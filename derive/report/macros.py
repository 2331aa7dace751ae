"""A model's results as a LaTeX package, in which `\\derived{NAME}` is the last line of each."""

from derive.notation.latex_printer import LatexPrinter
from derive.report.document import Display
from derive.report.tex import NOTICE
from derive.report.writer import DocumentWriter

# Several such packages can be loaded. A name that two of them define must then be qualified.
PREAMBLE = r"""\RequirePackage{amsmath,amssymb}
\DeclareRobustCommand{\derived}[1]{\ifcsname derived@\detokenize{#1}\endcsname
  \ensuremath{\csname derived@\detokenize{#1}\endcsname}%
  \else\PackageError{derive}{No result is named \detokenize{#1}}{}\fi}
\def\derived@define#1#2#3{\@namedef{derived@\detokenize{#1:#2}}{#3}%
  \ifcsname derived@\detokenize{#2}\endcsname\@namedef{derived@\detokenize{#2}}{%
    \PackageError{derive}{Two models have this result. Write, say, \detokenize{#1:#2}}{}}%
  \else\@namedef{derived@\detokenize{#2}}{#3}\fi}
"""


class MacroWriter(DocumentWriter):
    def whole(self) -> str:
        results = [x for x in self.document.blocks if isinstance(x, Display) and x.name]
        return NOTICE + PREAMBLE + "".join(map(self.definition, results))

    def definition(self, result: Display) -> str:
        assert result.last_line is not None
        name, formula = result.key, LatexPrinter().show(result.last_line)
        return rf"\derived@define{{{self.document.slug}}}{{{name}}}{{{formula}}}" + "\n"
