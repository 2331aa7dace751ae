"""Find and check the equations in a manuscript."""

from derive.manuscript.checking import check
from derive.manuscript.results import Report, Step

__all__ = ["Report", "Step", "check"]
