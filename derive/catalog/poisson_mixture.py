"""A mixture of Poisson laws: each count is seen, but not the component that it came from.

Hasselblad (1969) fitted two components to the deaths that The Times announced each day. They
overlap so much that EM needs over 500 steps for each digit.
"""

from derive import InputError, Model, incomplete_data


def build(components: int = 2) -> Model:
    """Component `Z` has the mean `lambda_Z`."""
    if components not in (2, 3, 4):
        raise InputError(f"components takes 2, 3 or 4, and not {components}.")
    labels = range(1, components + 1)
    weights = ["w"] if components == 2 else [f"w_{z}" for z in labels[:-1]]
    ranges = [*(f"{w} > 0" for w in weights), f"{' + '.join(weights)} < 1"]
    model = Model("Poisson mixture", ", ".join([*ranges, *(f"lambda_{z} > 0" for z in labels)]))
    model.variable("Z", weights=dict(zip(labels, [*weights, " - ".join(["1", *weights])])))
    model.define("mu", f"Piecewise({', '.join(f'(lambda_{z}, Z = {z})' for z in labels)})")
    model.assume("X ~ Poisson(mu)")
    incomplete_data(model, observed="X")
    return model
