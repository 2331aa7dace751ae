"""The lines that a textbook writes between a question and its closed form.

The moves in `means.py`, `calculus.py`, `integrals.py` and `sums.py` only suggest lines. Each line
is then proved equal to the result, in `lines.py`, and one that is not is left out.
"""

from derive.model.worked.lines import Calculation
from derive.model.worked.moves import has_work_left

__all__ = ["Calculation", "has_work_left"]
