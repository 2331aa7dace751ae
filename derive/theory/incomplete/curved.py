"""The observed data as a curved family: minimal sufficiency, and information given an ancillary."""

import sympy
from sympy import Expr, Symbol

from derive.proof import Verdict
from derive.theory.incomplete.ancillarity import (
    Ancillaries,
    Block,
    Partition,
    sufficient_dimension,
    useful_partitions,
)
from derive.theory.incomplete.writer import (
    Writer,
    combined,
    is_short,
    line,
    quoted,
)

MOST_LISTED = 16  # cells, and partitions, that a table lists in full


def write_sufficiency(w: Writer) -> None:
    """The dimension of the minimal sufficient statistic, beside the number of parameters."""
    method, model = w.method, w.model
    model.section("The observed data as a curved family")
    dimension = sufficient_dimension(method)
    if dimension is None:
        model.say(
            "The logarithm of an observation's probability does not split into data times "
            "parameter, so this method finds no sufficient statistic of fixed dimension."
        )
        return
    name, size = w.define("dim", dimension), len(method.parameters)
    verdict = {1: "is curved", 0: "is full", -1: "cannot identify them"}[
        int(sympy.sign(dimension - size))
    ]
    model.say(
        f"The minimal sufficient statistic has the dimension `{name}`, the number of linearly "
        f"independent log-likelihood ratios between observations. With {size} "
        f"parameter{'s' * (size > 1)}, the family of the observed data {verdict}."
    )
    rank = Verdict("proved", "the exact rank of the powers of the irreducible factors")
    w.result(
        "sufficient_dimension", name, (dimension, "the rank of the powers of the factors", rank)
    )


def write_ancillarity(w: Writer, point: dict[Symbol, Expr]) -> None:
    """The information in each block of one ancillary, and a table of all the maximal ones."""
    method, model = w.method, w.model
    if not method.is_finite or not Ancillaries(method, sufficient=True).is_searchable:
        return
    partitions, every = useful_partitions(method), Ancillaries(method)
    is_listed = len(every.parts) <= 12
    if not partitions:
        among = "" if is_listed else " that the minimal sufficient statistic can tell apart"
        model.say(
            f"No smaller set of observations{among} has a probability free of the parameter, so there is no ancillary to condition on."
        )
        return
    text = "A set of observations is distribution-constant if its probability is free of the parameter, and a partition into such sets is ancillary."
    if is_listed:
        text += f" Here there are {len(every.minimal_sets)} minimal sets, and {len(every.partitions)} maximal partition{'s' * (len(every.partitions) > 1)}."
    if found := len(Ancillaries(method, sufficient=True).partitions):
        text += f" Within the minimal sufficient statistic there {'is one' if found == 1 else f'are {found}'}."
    model.say(f"{text} The information given a block shows how far it is an index of precision.")
    for k, block in enumerate(partitions[0], 1):
        _write_block(w, k, block, every.probability(block))
    if is_listed and 1 < len(every.partitions) <= MOST_LISTED:
        _write_partitions(w, every, point)


def _write_block(w: Writer, k: int, block: Block, mass: Expr) -> None:
    method = w.method
    cells = [each for each in method.observations if each.cell.label in block]
    summed, information = (
        sympy.Add(*map(method.probability, cells)),
        method.score_variance(cells) / mass,
    )
    name, informed = w.define(f"P_{k}", summed), w.define(f"I_{k}", information)
    w.model.say(
        f"Block {k} is where {w.cells(cells)}. "
        f"It has the probability `{name}` and the information `{informed}`."
    )
    proved = combined(each.verdict for each in cells)
    steps = [(summed, "add the cells", proved)] * is_short(summed)
    steps.append((mass, "free of the parameter", w.check(summed, mass)))
    w.result(f"block_probability_{k}", name, *steps)
    steps = w.simplified(information) or [(information, "", proved)]
    form, _, verdict = steps[0]
    step = (form, "the variance of the score", combined([proved, verdict]))
    w.result(f"block_information_{k}", informed, step)


def _write_partitions(w: Writer, every: Ancillaries, point: dict[Symbol, Expr]) -> None:
    method = w.method
    valued = len(method.parameters) == 1 == len(point)
    slopes = (
        {label: mass.diff(*point).xreplace(point) for label, mass in every.mass.items()}
        if valued
        else {}
    )

    def information(block: Block) -> Expr:
        parts = (slopes[label] ** 2 / every.mass[label].xreplace(point) for label in block)
        return sympy.Add(*parts) / every.probability(block)

    def row(k: int, partition: Partition) -> list[object]:
        blocks = " | ".join(", ".join(map(str, block)) for block in partition).replace("`", "'")
        columns = [every.probability, information][: 1 + valued]
        return [
            k,
            blocks,
            *(", ".join(quoted(value(block)) for block in partition) for value in columns),
        ]

    where = (
        f", with the information at {quoted(*(line('x = v', x=x, v=v) for x, v in point.items()))}"
        * valued
    )
    header = ["", "blocks", "probabilities", "information"][: 3 + valued]
    w.model.table(
        f"The maximal ancillaries{where}.",
        header,
        (row(*each) for each in enumerate(every.partitions, 1)),
    )
