"""The lines that a textbook writes between a sum or an integral and its closed form.

The moves in `integrals.py` and `sums.py` only suggest lines. Each line goes to `verify`, and one
that is not proved quickly is left out.
"""

from derive.model.worked.lines import worked_lines

__all__ = ["worked_lines"]
