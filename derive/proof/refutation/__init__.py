"""The search for a point at which a claim is false."""

from derive.proof.refutation.evidence import Counterexample
from derive.proof.refutation.opinion import second_opinion
from derive.proof.refutation.search import Search

__all__ = ["Counterexample", "Search", "second_opinion"]
