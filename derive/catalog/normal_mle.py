"""Maximum likelihood: what do `n` independent observations say about their law?

The normal law here has mean `mu` and variance `v`. Poisson, exponential and binomial samples go
through the same steps.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from derive import Curve, InputError, Model, maximum_likelihood


class Example(NamedTuple):
    assume: str
    parameters: str
    law: dict[str, Any]
    example: dict[str, float]


FAMILIES = {
    "normal": Example(
        "mu real, v > 0",
        "mu, v",
        {"density": "exp(-(x - mu)^2/(2v))/sqrt(2*pi*v)"},
        {"mu": 0, "v": 1},
    ),
    "poisson": Example("mu > 0", "mu", {"pmf": "exp(-mu)*mu^x/x!", "support": "x >= 0"}, {"mu": 1}),
    "exponential": Example("r > 0", "r", {"density": "r*exp(-r*x)", "support": "x > 0"}, {"r": 1}),
    "binomial": Example(
        "m positive integer, 0 < p < 1",
        "p",
        {"pmf": "binomial(m, x)*p^x*(1 - p)^(m - x)", "support": "0 <= x <= m"},
        {"m": 10, "p": 0.5},
    ),
}

# The error of the last estimate, from whole samples laid along the rows.
ERRORS: dict[str, Callable[..., Any]] = {
    "normal": lambda rng, shape, v, mu=0: rng.normal(mu, v**0.5, shape).var(axis=1) - v,
    "poisson": lambda rng, shape, mu: rng.poisson(mu, shape).mean(axis=1) - mu,
    "exponential": lambda rng, shape, r: 1 / rng.exponential(1 / r, shape).mean(axis=1) - r,
    "binomial": lambda rng, shape, m, p: rng.binomial(m, p, shape).mean(axis=1) / m - p,
}


def build(family: str = "normal") -> Model:
    family = family.lower()
    if family not in FAMILIES:
        raise InputError(f"There is no family {family}. The families are: {', '.join(FAMILIES)}.")
    assume, parameters, law, example = FAMILIES[family]

    model = Model(f"Maximum likelihood for a {family} sample".replace("a exp", "an exp"), assume)
    model.variable("X", **law)
    maximum_likelihood(model, "X", parameters)

    last = parameters.split()[-1]
    bias = model[f"bias_{last}"]

    def errors(rng: Any, size: int, n: int, **values: float) -> Any:
        return ERRORS[family](rng, (size, n), **values)

    def biases() -> list[Curve]:
        sizes = range(2, 31)
        values = [{**example, "n": n} for n in sizes]
        exact = [bias.function(*(at[x.name] for x in bias.symbols)) for at in values]
        return [Curve("", sizes, exact, "points")]

    model.simulates(bias.name, errors)
    where = ", ".join(f"`{name} = {value}`" for name, value in example.items())
    model.plot(f"The bias of `{last}hat` at {where}.", biases, x="`n`", y="bias")
    return model
