"""Standalone Python, C and R for formulas, measured against the reference evaluator."""

from numeric.export.domain import Domain, Range
from numeric.export.module import Routine, language_of, source

__all__ = ["Domain", "Range", "Routine", "language_of", "source"]
