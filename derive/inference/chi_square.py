"""A test statistic and its p-value."""

from dataclasses import dataclass
from math import inf

import mpmath


@dataclass(frozen=True)
class ChiSquare:
    """A statistic that is referred to the chi-square law."""

    statistic: float
    df: int

    @property
    def p_value(self) -> float | None:
        """The upper tail, or None if there are no degrees of freedom."""
        if self.df < 1 or self.statistic == inf:
            return None if self.df < 1 else 0.0
        return float(
            mpmath.gammainc(self.df / 2, max(self.statistic, 0) / 2, inf, regularized=True)
        )

    def __repr__(self) -> str:
        return f"ChiSquare(statistic={self.statistic!r}, df={self.df}, p_value={self.p_value!r})"

    def as_json(self) -> dict[str, float | None]:
        """The three numbers by name."""
        return {"statistic": self.statistic, "df": self.df, "p_value": self.p_value}
