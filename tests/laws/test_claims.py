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


def test_the_variances_of_many_independent_variables_add_up():
    laws = ", ".join(f"X{k} ~ Beta(a{k}, 2)" for k in range(6))
    value, verdict = derive.closed_form(f"Var[{' + '.join(f'X{k}' for k in range(6))}]", laws)

    shapes = {f"a{k}": k + 1 for k in range(6)}
    expected = sum(2 * a / ((a + 2) ** 2 * (a + 3)) for a in shapes.values())
    assert verdict.status == "proved"
    assert float(value.subs(shapes)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("claim", "status"),
    [
        ("Cov[X + Y, X - 2*Z + 1] = m", "proved"),
        ("Cov[X + Y, Z] = 0", "proved"),
        ("Var[X + W + Y] = Var[X] + Var[W] + Var[Y]", "refuted"),  # W depends on X
        ("Var[X + W + Y] = 5*m + 1", "proved"),
    ],
)
def test_only_independent_parts_are_taken_apart(claim, status):
    laws = "X ~ Poisson(m), Y, Z ~ Exponential(rate=1), W ~ Poisson(X)"

    assert derive.verify(claim, assume=laws).status == status


def test_a_part_with_no_mean_is_not_dropped_from_a_covariance():
    laws = "X ~ Bernoulli(1/2), C ~ Pareto(shape=1, scale=1)"

    assert derive.verify("Cov[X + C, X] = 1/4", assume=laws).status != "proved"
