"""Random experiments, against plain enumeration."""

import math
import operator
from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from derive import InputError, Model
from numeric.exact import evaluate

SIGNS = {"<": operator.lt, "<=": operator.le, "=": operator.eq, "!=": operator.ne}
SIGNS |= {">": operator.gt, ">=": operator.ge}


def combined(template, function, *parts):
    return st.tuples(*parts).map(
        lambda xs: (
            template.format(*(text for text, _ in xs)),
            lambda point: function(*(value(point) for _, value in xs)),
        )
    )


variables = st.sampled_from([(name, operator.itemgetter(i)) for i, name in enumerate("XYZ")])
numbers = st.integers(-3, 7).map(lambda n: (f"({n}/2)", lambda _: Fraction(n, 2)))
quantities = st.recursive(
    variables,
    lambda q: st.one_of(
        combined("({} + {})", operator.add, q, q | numbers),
        combined("({} - {})", operator.sub, q, q),
        combined("{}*{}", operator.mul, q, q | numbers),
        combined("Max({}, {})", max, q, q | numbers),
        combined("Min({}, {})", min, q, q | numbers),
        combined("Abs({})", abs, q),
        combined("floor({}/2)", lambda x: math.floor(Fraction(x, 2)), q),
        combined("ceiling({}/2)", lambda x: math.ceil(Fraction(x, 2)), q),
    ),
    max_leaves=2,
)
comparisons = st.one_of(
    combined(f"({{}} {sign} {{}})", compare, quantities, quantities | numbers)
    for sign, compare in SIGNS.items()
)
events = st.one_of(
    comparisons,
    combined("({} & {})", operator.and_, comparisons, comparisons),
    combined("({} | {})", operator.or_, comparisons, comparisons),
    combined("~{}", operator.not_, comparisons),
)


@st.composite
def experiments(draw, kinds):
    """A model of X, Y and Z, each of which may depend on the one before, and its outcomes."""
    model, joint, parent = Model("Experiment"), {(): Fraction(1)}, "0"
    for name in "XYZ":
        low, size = draw(st.integers(-2, 1)), draw(st.integers(1, 3))
        tilt = draw(st.integers(0, 1))
        if draw(st.sampled_from(kinds)) == "weights":
            odds = [draw(st.integers(1, 3)) for _ in range(size)]
            total = f"({sum(odds)} + {size * tilt}*{parent}^2)"
            weights = {low + i: f"({w} + {tilt}*{parent}^2)/{total}" for i, w in enumerate(odds)}
            model.variable(name, weights=weights)

            def law(u, low=low, odds=odds, tilt=tilt):
                tilted = [w + tilt * u**2 for w in odds]
                return {low + i: Fraction(w, sum(tilted)) for i, w in enumerate(tilted)}
        else:
            start, letter = f"({low} + {tilt}*{parent})", name.lower()
            pmf = f"({letter} - {start} + 1)/{size * (size + 1) // 2}"
            model.variable(name, pmf=pmf, support=f"{start} - 1/2 < {letter} < {start} + {size}")

            def law(u, low=low, size=size, tilt=tilt):
                total = size * (size + 1) // 2
                return {low + tilt * u + i: Fraction(i + 1, total) for i in range(size)}

        joint = {
            (*xs, x): p * q for xs, p in joint.items() for x, q in law(xs[-1] if xs else 0).items()
        }
        parent = name
    return model, joint


def value(model, formula):
    exact = evaluate(model.expr(formula), {}).exact
    return Fraction(exact.p, exact.q)


@pytest.mark.parametrize("kinds", [["weights"], ["pmf"], ["weights", "pmf"]], ids="+".join)
@settings(max_examples=10, deadline=None)
@given(data=st.data(), g=quantities, h=quantities, event=events, condition=events)
def test_operators_agree_with_enumeration(kinds, data, g, h, event, condition):
    model, joint = data.draw(experiments(kinds))
    seen = {point: p for point, p in joint.items() if condition[1](point)}

    def mean(f):
        return sum(f(point) * p for point, p in seen.items()) / sum(seen.values())

    assert value(model, f"Pr({event[0]})") == sum(p for x, p in joint.items() if event[1](x))
    if seen:
        covariance = mean(lambda x: g[1](x) * h[1](x)) - mean(g[1]) * mean(h[1])
        assert value(model, f"Pr({event[0]} | {condition[0]})") == mean(event[1])
        assert value(model, f"Cov[{g[0]}, {h[0]} | {condition[0]}]") == covariance


@settings(max_examples=10, deadline=None)
@given(experiment=experiments(["weights"]), g=quantities, h=quantities)
def test_a_mean_given_a_variable_agrees_with_enumeration(experiment, g, h):
    model, joint = experiment

    def given_h(point):
        alike = {x: p for x, p in joint.items() if h[1](x) == h[1](point)}
        return sum(g[1](x) * p for x, p in alike.items()) / sum(alike.values())

    if len({h[1](point) for point in joint}) > 1:
        expected = sum(given_h(point) ** 2 * p for point, p in joint.items())
        assert value(model, f"E[E[{g[0]} | {h[0]}]^2]") == expected


@pytest.mark.parametrize(
    ("formula", "function"),
    [
        ("Sum(X[i], (i, 1, N))^3", lambda xs: sum(xs) ** 3),
        (
            "N*Sum(X[i], (i, 1, N))*Sum(X[i]^2, (i, 1, N))",
            lambda xs: len(xs) * sum(xs) * sum(x * x for x in xs),
        ),
        (
            "Sum((X[i] - Sum(X[i], (i, 1, N)))^2, (i, 1, N))",
            lambda xs: sum((x - sum(xs)) ** 2 for x in xs),
        ),
        ("2^(1 + 3*Sum(X[i], (i, 1, N)))", lambda xs: Fraction(2) ** (1 + 3 * sum(xs))),
        ("Product(1 + 2X[i], (i, 1, N))^2", lambda xs: math.prod(1 + 2 * x for x in xs) ** 2),
    ],
)
def test_a_random_number_of_copies_agrees_with_enumeration(formula, function):
    law = {-1: Fraction(1, 6), 0: Fraction(1, 3), 2: Fraction(1, 2)}
    model = Model("Compound")
    model.variable("N", weights={0: "1/3", 1: "1/3", 3: "1/3"})
    model.variable("X", weights=law)
    samples = [xs for n in (0, 1, 3) for xs in product(law, repeat=n)]

    expected = sum(function(xs) * math.prod(map(law.get, xs)) for xs in samples) * Fraction(1, 3)
    assert value(model, f"E[{formula}]") == expected


@pytest.mark.parametrize(
    "formula",
    ["E[X[j]*X[k]]", "E[Sum(X[i], (i, 1, x))]", "E[Product(X[i] + X[i + 1], (i, 1, 30))]"],
)
def test_other_uses_of_copies_are_refused(formula):
    model = Model("Coin")
    model.variable("X", weights={0: "1/2", 1: "1/2"})

    with pytest.raises(InputError, match="same entry|nonnegative integer|No method"):
        model.expr(formula)
