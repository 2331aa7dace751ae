"""The search for a point at which a claim is false."""

from derive.proof.refutation.evidence import Counterexample
from derive.proof.refutation.opinion import second_opinion
from derive.proof.refutation.search import CounterexampleSearch

__all__ = ["Counterexample", "CounterexampleSearch", "second_opinion"]
