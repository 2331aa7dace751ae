from pathlib import Path

import pytest
from sympy import Ne

from derive.proof import verify
from derive.proof.claims.claim import claims_in
from derive.proof.kernel import prover
from derive.proof.reading import read_sides


def claims(name):
    lines = Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()
    pairs = (line.rsplit("|", 1) for line in lines if line and not line.startswith("#"))
    return [(claim.strip(), assume.strip()) for claim, assume in pairs]


@pytest.mark.parametrize(("claim", "assume"), claims("claims.txt"))
@pytest.mark.sampled
def test_true_claim_is_proved(claim, assume):
    verdict = verify(claim, assume=assume, timeout=120)

    assert verdict.status == "proved", verdict.reason


@pytest.mark.parametrize(("claim", "assume"), claims("traps.txt"))
def test_kernel_finds_no_proof_of_a_trap(claim, assume):
    # verify would often find a counterexample first, and so hide a faulty method.
    nodes, facts = read_sides([claim], assume)
    (read,) = claims_in(nodes)
    facts = facts.assuming(*(Ne(d, 0) for d in read.divisors))

    if read.right.is_infinite:
        assert prover.evaluate(read.left, facts).value != read.right
    else:
        assert not prover.prove_zero(read.left - read.right, facts)
