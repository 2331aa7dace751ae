"""Claims about laws with one small change each, to the claim or to its assumptions."""

import json
import random
import re
from pathlib import Path

CASES = [
    json.loads(line)
    for name in ("course", "claims", "transforms")
    for line in (Path(__file__).parent / f"{name}.jsonl").read_text().splitlines()
]
PARAMETER = r"\b(?:lam|mu|nu|theta|[a-dfhkmnp-z])\b(?![\[(=])"


def exchanges(*groups):
    """Edits that put any word of a group for another."""
    return [(rf"\b{x}", [y for y in group if y != x]) for group in groups for x in group]


# For each kind of change, patterns with their possible replacements.
EDITS = {
    "digit": [(rf"(?<![\w=]){k}\b", [str(k + 1), str(abs(k - 1))]) for k in range(7)],
    "sign": [(r" \+ ", [" - "]), (" - ", [" + "]), (r"(?<=[(=])-", [""])],
    "operator": [(r"\*", ["/", " + "]), ("/", ["*"]), (r"\^", ["*"])],
    "relation": [(" = ", [" <= ", " >= ", " < "]), (" [<>]=? ", [" < ", " <= ", " > ", " >= "])],
    "spelling": exchanges(
        ("variance=", "sd=", "precision="), ("start=0", "start=1"), ("prob=", "mean=")
    )
    + [("rate=", ["scale="]), (r"(?<=Exponential\()scale=", ["rate="])],
    "family": exchanges(
        ("Cauchy", "Laplace", "Logistic", "Gumbel"),
        ("Weibull", "Pareto", "InverseGamma"),
        ("Beta", "Uniform", "FRatio"),
        ("ChiSquared", "StudentT", "Poisson"),
    )
    + [(r"\bBernoulli\(", ["Poisson(", "Binomial(2, "]), (r"\bUniform", ["DiscreteUniform"])]
    + [(r"\bExponential\(", ["Gamma(shape=2, ", "Gamma(shape=1, "])],
    "function": exchanges(
        ("Max", "Min"), ("Cov", "Corr"), ("Sum", "Product"), ("exp", "log", "sqrt")
    )
    + [(r"\bE\[", ["Var["]), (r"\bVar\[", ["E[", "SD["])],
    "range": [
        (r"(?<=\([ij], )1(?=,)", ["0", "2"]),
        (r"(?<=\([ij], 1, )(\w)", [r"\1 + 1", r"\1 - 1", r"2*\1"]),
        (r"\[[ij]\](?=.* ; )", ["[1]", "[n]"]),
    ],
    "variable": [(r"\b([XYABLP])\b(?![\[,]| ~)", [r"(\1 + 1)", r"(-\1)", r"(\1^2)", r"Abs(\1)"])],
    "condition": [
        (r", [^,~;()]*[<>][^,~;()]*(?=,|$)(?!.* ; )", [""]),
        (r"> 0(?=,|$)", [">= 0", "real", "> -1"]),
        (r"0 < (\w) < 1", [r"0 <= \1 <= 1", r"0 < \1 <= 1", r"0 < \1 < 2"]),
        (r"positive integer", ["nonnegative integer"]),
        (r">= [234](?=,|$)", [">= 1"]),
    ],
    "restated": [
        (r"rate=(\w+)\)", [r"scale=1/\1)"]),
        (r"variance=(\w+)\)", [r"sd=sqrt(\1))", r"precision=1/\1)"]),
        (r"sd=(\w+)\)", [r"variance=\1^2)"]),
        (r"Uniform\(0, 1\)", ["Beta(1, 1)"]),
        (r"Exponential\(scale=", ["Weibull(shape=1, scale="]),
        (r"\bBernoulli\(", ["Binomial(1, "]),
    ],
}


def edited(text, kind, rng):
    places = [(m, new) for old, new in EDITS[kind] for m in re.finditer(old, text)]
    if not places:
        return text
    match, new = rng.choice(places)
    return text[: match.start()] + match.expand(rng.choice(new)) + text[match.end() :]


def reparametrised(text, rng):
    """A parameter replaced by the same expression throughout, which keeps a true claim true."""
    name = rng.choice(re.findall(PARAMETER, text) or ["a"])
    declared = rf"\b{name} (?:real|(?:\w+ )?integer)"
    is_count = re.search(rf"\b{name} (\w+ )?integer", text)
    new = rng.choice(["(@ + 1)", "(2*@)"] + ([] if is_count else ["(1/@)", "(@^2)", "(1 - @)"]))
    pattern = rf"(?!{declared})\b{name}\b(?![\[(=])"
    return re.sub(pattern, new.replace("@", name), text)


def mutants(seed):
    """Distinct triples of a kind of change, a claim and its assumptions."""
    rng, seen = random.Random(seed), {f"{x['claim']} ; {x['assume']}" for x in CASES}
    while True:
        case, kind = rng.choice(CASES), rng.choice([*EDITS, "reparametrised"])
        if not case["true"] and rng.random() < 0.6:  # Most changes leave a false claim false.
            continue
        text = f"{case['claim']} ; {case['assume']}"
        text = edited(text, kind, rng) if kind in EDITS else reparametrised(text, rng)
        if text not in seen:
            seen.add(text)
            yield kind, *text.split(" ; ")
