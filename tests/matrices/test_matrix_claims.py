"""Textbook claims, and slips in them, get the right verdict."""

import json
from pathlib import Path

import pytest

from derive import verify
from derive.proof.kernel import theorem
from derive.proof.kernel.matrices.shapes import Shapes
from derive.proof.reading import read_with_matrices

LINES = Path(__file__).with_name("claims.jsonl").read_text(encoding="utf-8").splitlines()
CASES = list(map(json.loads, LINES))


def kernel_proves(claim, assume):
    """Whether the kernel proves it on its own, with no second opinion."""
    (node,), facts = read_with_matrices([claim], assume)
    return theorem.of_matrices(node, Shapes(facts, node)) is not None


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_claim_gets_its_verdict(case):
    status = verify(case["claim"], assume=case["assume"]).status

    assert status == ("proved" if case["true"] else "refuted")


@pytest.mark.sweep
def test_the_kernel_alone_proves_no_false_claim():
    false = [case for case in CASES if not case["true"]]

    assert not [case["id"] for case in false if kernel_proves(case["claim"], case["assume"])]
