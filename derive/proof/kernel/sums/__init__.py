"""Sums and products: what the kernel calls to evaluate one, or to prove a claim about several.

Certificates and closed forms are suggested by the search, through `questions`. They are
checked by `finite.recurrences` and `infinite.table`, which rest on the arithmetic in
`algebra.terms`, the pole count in `algebra.poles` and the identities in `rules`.
"""

from derive.proof.kernel.sums.evaluation import evaluate_product, evaluate_sum, exists
from derive.proof.kernel.sums.relations import prove_zero

__all__ = ["evaluate_product", "evaluate_sum", "exists", "prove_zero"]
