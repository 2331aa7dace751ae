"""Model-labelled claims from a first course in probability and Bayesian statistics."""

import json
from pathlib import Path

import pytest

import derive

CASES = list(map(json.loads, (Path(__file__).parent / "claims.jsonl").read_text().splitlines()))


@pytest.mark.sweep
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["claim"][:60])
def test_a_textbook_claim_is_decided(case):
    verdict = derive.verify(case["claim"], assume=case["assume"])

    assert verdict.status == ("proved" if case["true"] else "refuted")
