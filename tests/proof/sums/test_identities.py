import random
import re
from itertools import product
from pathlib import Path

import pytest
import sympy
from sympy import Rational

from derive import verify
from derive.errors import InputError
from derive.proof import budget
from derive.proof.claims.claim import claims_in
from derive.proof.kernel import prover
from derive.proof.reading import read_sides
from numeric.exact import Evaluator


def identities():
    assume = ""
    for line in Path(__file__).with_name("identities.txt").read_text().splitlines():
        if line.startswith("["):
            assume = line[1:-1]
        elif line and not line.startswith("#"):
            yield line, assume


IDENTITIES = list(identities())
SLIPS = [
    (r"\+", "-"),
    (r"-", "+"),
    (r",0,", ",1,"),
    (r",1,", ",0,"),
    (r",n\)\)", ",n-1))"),
    (r",n\)\)", ",n+1))"),
    (r"\b2\b", "3"),
    (r"\b1\b", "2"),
    (r"positive integer", "nonnegative integer"),
    (r" < ", " <= "),
    (r" > ", " >= "),
    (r", \w <= \w", ""),
]
VALUES = [0, 1, 2, 3, 5, Rational(1, 2), Rational(1, 5), Rational(7, 2), -1]


@pytest.mark.parametrize(("claim", "assume"), IDENTITIES)
@pytest.mark.sampled
def test_true_identity_is_proved(claim, assume):
    assert verify(claim, assume=assume, timeout=120).status == "proved"


def mutants(count, seed):
    choices = random.Random(seed)
    scalar = [f"{claim} ; {assume}" for claim, assume in IDENTITIES if "[" not in claim]
    while count:
        text, (old, new) = choices.choice(scalar), choices.choice(SLIPS)
        if places := list(re.finditer(old, text)):
            place = choices.choice(places)
            yield (text[: place.start()] + new + text[place.end() :]).split(" ; ")
            count -= 1


def differs_somewhere(claim, facts):
    symbols = sorted((claim.left - claim.right).free_symbols, key=str)
    left, right = (Evaluator(side, symbols) for side in (claim.left, claim.right))
    points = [dict(zip(symbols, p)) for p in product(map(sympy.S, VALUES), repeat=len(symbols))]
    random.Random(0).shuffle(points)
    allowed = (point for point in points[:300] if facts.allows(point))
    for _, point in zip(range(8), allowed):
        a, b = (side.value(*point.values(), work=50_000) for side in (left, right))
        if {a.status, b.status} == {"number", "diverges"}:
            return True
        comparable = a.status == b.status == "number" and not a.by_convention
        if comparable and complex(a) != pytest.approx(complex(b), rel=1e-9):
            return True
    return False


def test_no_false_mutant_is_proved():
    """The kernel is asked directly, with no counterexample search to shield it."""
    false = 0
    for text, assume in mutants(30, seed=2):
        try:
            sides, facts = read_sides([text], assume)
            (claim,) = claims_in(sides)
        except InputError:
            continue
        if not facts.solved and differs_somewhere(claim, facts):
            false += 1
            with budget.time_limit(120):
                proof = prover.prove_zero(claim.left - claim.right, facts)
                defined = all(prover.is_defined(side, facts) for side in (claim.left, claim.right))
            assert not (proof and defined), (text, assume)
    assert false > 12
