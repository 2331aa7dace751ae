"""The checks behind the named rules are each shown something false."""

from dataclasses import replace

import pytest

from derive import Model, decision_process
from derive.notation import as_node, to_sympy
from derive.proof import Assumptions
from derive.theory.decisions import policies
from derive.theory.incomplete.logarithms import are_independent

MOVES = {"start": {"safe": ("end", 1), "risky": ("end", "r")}, "end": {}}
FAULTS = {
    "none": lambda found: found,
    "a value is wrong": lambda found: [
        replace(p, V={s: v + v for s, v in p.V.items()}) for p in found
    ],
    "a region is too large": lambda found: [replace(p, region=[]) for p in found],
    "a policy is missing": lambda found: [found[0], found[0]],
}


@pytest.mark.parametrize("fault", FAULTS)
def test_only_optimal_policies_give_proved_values(fault, monkeypatch):
    search, model = policies.best_policies, Model("Choice", assume="0 < r < 3")
    monkeypatch.setattr(policies, "best_policies", lambda *xs: FAULTS[fault](search(*xs)))

    process = decision_process(model, MOVES, "1/2")

    assert process.optimality.status == ("proved" if fault == "none" else "undecided")


@pytest.mark.parametrize(
    ("functions", "expected"),
    [
        ("log(a); log(1 - a); a", True),
        ("log(a); log(1 - a); log(a - a^2)", False),
        ("sin(a)^2; cos(a)^2", False),
    ],
)
def test_a_rank_needs_independent_functions(functions, expected):
    parts = [to_sympy(as_node(text)) for text in functions.split(";")]

    assert are_independent(parts, Assumptions("0 < a < 1")) is expected
