"""Maximum likelihood: what do `n` independent observations say about their law?

The normal law here has mean `mu` and variance `v`. Poisson, exponential and binomial samples go
through the same steps.
"""

from derive import Curve, InputError, Model, maximum_likelihood

MEAN = "(Sum(X[i], (i, 1, n))/n)"

# The assumptions, the parameters, the last one's estimator, and a point at which to plot its bias.
FAMILIES: dict[str, tuple[str, str, str, dict[str, float]]] = {
    "normal": (
        "mu real, X ~ Normal(mean=mu, variance=v)",
        "mu, v",
        f"Sum(X[i]^2, (i, 1, n))/n - {MEAN}^2",
        {"mu": 0, "v": 1},
    ),
    "poisson": ("mu > 0, X ~ Poisson(mu)", "mu", MEAN, {"mu": 1}),
    "exponential": ("X ~ Exponential(rate=r)", "r", f"1/{MEAN}", {"r": 1}),
    "binomial": (
        "m positive integer, 0 < p < 1, X ~ Binomial(m, p)",
        "p",
        f"{MEAN}/m",
        {"m": 10, "p": 0.5},
    ),
}


def build(family: str = "normal") -> Model:
    family = family.lower()
    if family not in FAMILIES:
        raise InputError(f"There is no family {family}. The families are: {', '.join(FAMILIES)}.")
    assume, parameters, estimator, example = FAMILIES[family]

    model = Model(f"Maximum likelihood for a {family} sample".replace("a exp", "an exp"), assume)
    maximum_likelihood(model, "X", parameters)

    last = parameters.split()[-1]
    bias = model[f"bias_{last}"]

    def biases() -> list[Curve]:
        sizes = range(2, 31)
        values = [{**example, "n": n} for n in sizes]
        exact = [bias.function(*(at[x.name] for x in bias.symbols)) for at in values]
        return [Curve("", sizes, exact, "points")]

    model.simulates(bias.name, f"E[{estimator}] - {last}", assume.replace("mean=mu", "mean=0"))
    where = ", ".join(f"`{name} = {value}`" for name, value in example.items())
    model.plot(f"The bias of `{last}hat` at {where}.", biases, x="`n`", y="bias")
    return model
