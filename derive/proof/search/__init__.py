"""Untrusted search. It suggests certificates and rewritings, and the kernel checks them."""

from derive.proof.kernel import suggestions


def connect() -> None:
    """Tell the kernel's questions where their answers are. Each search loads on first use."""
    suggestions.SUMS.load = _load_sums
    suggestions.INTEGRALS.load = _load_integrals
    suggestions.MATRICES.load = _load_matrices


def _load_sums() -> None:
    from derive.proof.search.sums import classical, guesses, matching, zeilberger  # noqa: F401


def _load_matrices() -> None:
    from derive.proof.search.matrices import completion  # noqa: F401


def _load_integrals() -> None:
    from derive.proof.search.integrals import strategy  # noqa: F401
