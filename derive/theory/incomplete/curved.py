"""The observed data as a curved family: minimal sufficiency, and information given an ancillary."""

import sympy
from sympy import Expr, Symbol

from derive.theory.incomplete.ancillarity import (
    Ancillaries,
    Block,
    Partition,
    sufficient_dimension,
    useful_partitions,
)
from derive.theory.incomplete.writer import (
    SectionWriter,
    combined,
    is_short,
    quoted,
    values_in_words,
)
from numeric import held

MAX_LISTED = 16  # partitions that a table lists in full


def write_sufficiency(w: SectionWriter) -> None:
    """The dimension of the minimal sufficient statistic, beside the number of parameters."""
    method, model = w.method, w.model
    if (found := sufficient_dimension(method)) is None and not w.shows_all:
        return
    model.section("The observed data as a curved family")
    if found is None:
        model.say(
            "The logarithm of an observation's probability does not split into data times "
            "parameter, so this method finds no sufficient statistic of fixed dimension."
        )
        return
    dimension, rank = found
    name, size = w.define("dim", dimension), len(method.parameters)
    verdict = {1: "is curved", 0: "is full", -1: "cannot identify them"}[
        int(held.sign(dimension - size))
    ]
    model.say(
        f"The minimal sufficient statistic has the dimension `{name}`, the number of linearly "
        f"independent log-likelihood ratios between observations. With {size} "
        f"parameter{'s' if size > 1 else ''}, the family of the observed data {verdict}."
    )
    w.result(
        "sufficient_dimension", name, (dimension, "the rank of the powers of the factors", rank)
    )


def write_ancillarity(w: SectionWriter, point: dict[Symbol, Expr]) -> None:
    """The information in each block of one ancillary, and a table of all the maximal ones."""
    every, sufficient = Ancillaries(w.method), Ancillaries(w.method, sufficient=True)
    if not sufficient.is_searchable:
        return
    text = (
        "A set of observations is distribution-constant if its probability is free of the "
        "parameter, and a partition into such sets is ancillary."
    )
    if every.is_small and every.partitions:
        text += (
            f" Minimal sets: {len(every.minimal_sets)}. Maximal partitions: "
            f"{len(every.partitions)}, with {len(sufficient.partitions) or 'none'} maximal among "
            "those that are functions of the minimal sufficient statistic."
        )
    elif not every.is_small:
        count = len(sufficient.partitions) or "none"
        text += f" Maximal ones among the functions of the minimal sufficient statistic: {count}."
    else:
        text += " This model has no ancillary."
    w.model.say(text)
    for partition in useful_partitions(sufficient, every)[:1]:
        for k, block in enumerate(partition, 1):
            _write_block(w, k, block, every.probability(block))
    if every.is_small and 1 < len(every.partitions) <= MAX_LISTED:
        _write_partitions(w, every, point if len(point) == 1 else {})


def _write_block(w: SectionWriter, k: int, block: Block, mass: Expr) -> None:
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
    steps = [(summed, "add the cells", proved)] if is_short(summed) else []
    steps.append((mass, "free of the parameter", w.check(summed, mass)))
    w.result(f"block_probability_{k}", name, *steps)
    steps = w.simplified(information) or [(information, "", proved)]
    form, _, verdict = steps[0]
    step = (form, "the variance of the score", combined([proved, verdict]))
    w.result(f"block_information_{k}", informed, step)


def _write_partitions(w: SectionWriter, every: Ancillaries, point: dict[Symbol, Expr]) -> None:
    """With the value of a single parameter, the table has the information in each block."""
    caption, columns = "The maximal ancillaries.", {"probabilities": every.probability}
    if point:
        parts = {y: (p.diff(*point) ** 2 / p).xreplace(point) for y, p in every.mass.items()}
        caption = f"The maximal ancillaries, with the information at {values_in_words(point)}."
        columns["information"] = lambda block: (
            sum(parts[y] for y in block) / every.probability(block)
        )

    def row(partition: Partition) -> list[str]:
        blocks = " ".join(f"{{{', '.join(map(str, block))}}}" for block in partition)
        return [
            blocks.replace("`", "'"),
            *(", ".join(quoted(f(b)) for b in partition) for f in columns.values()),
        ]

    w.model.table(caption, ["blocks", *columns], map(row, every.partitions))
