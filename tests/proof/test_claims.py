"""Tables of claims. The proof methods must reject the false ones with no help from the search."""

from pathlib import Path

import pytest

from derive import verify
from derive.proof.refutation import CounterexampleSearch


def claims(name):
    lines = (Path(__file__).parent / name).read_text(encoding="utf-8").splitlines()
    return [line.partition(";")[::2] for line in lines if line and not line.startswith("#")]


@pytest.mark.parametrize(("claim", "assume"), claims("true_claims.txt"))
@pytest.mark.sampled
def test_true_claim_is_proved(claim, assume):
    verdict = verify(claim, assume=assume, timeout=120)

    assert verdict.status == "proved", verdict


@pytest.mark.parametrize(("claim", "assume"), claims("unprovable_claims.txt"))
@pytest.mark.sampled
def test_false_claim_is_not_proved_even_without_the_search(claim, assume, monkeypatch):
    monkeypatch.setattr(CounterexampleSearch, "quick", lambda self: None)
    monkeypatch.setattr(CounterexampleSearch, "thorough", lambda self: None)

    verdict = verify(claim, assume=assume, timeout=120)

    assert verdict.status != "proved", verdict.explain()
