"""True claims with a slip in them, and a check of each verdict against the oracle.

For a long run: python -m tests.refutation.mutants 10000
"""

import json
import random
import re
import sys
from collections import Counter
from pathlib import Path

import sympy

import derive
from derive.notation import as_node, divisors, to_sympy
from tests.refutation.oracle import ORDERS, Divergent, Unsure, mp, value

TESTS = Path(__file__).parent.parent

# What may be found in a claim or in its assumptions, and what it may become.
SLIPS = [
    (r"(?<=[\w)\] ])\+", ["-"]),
    (r"-", ["+"]),
    (r"(?<![\w.])\d+(?![\w.])", ["({} + 1)", "({} - 1)", "(2*{})"]),
    (r"(?<![\w'])[a-zA-Z](?![\w('\[])", ["({} + 1)", "({} - 1)", "(2*{})", "(-{})"]),
    (r"\b(?=exp\(|log\(|sqrt\(|binomial\(|gamma\(|Sum\(|Integral\()", ["2*", "1/2*"]),
    (r"\bAbs\b", [""]),
    (r"\b(floor|ceiling)\b", ["floor", "ceiling"]),
    (r"<=|>=", ["<", ">"]),
]
LOOSENINGS = [
    (r"\bpositive\b", ["nonnegative", "nonzero", "real"]),
    (r"\b(nonnegative|nonzero|integer)\b", ["real"]),
    (r"([<>])(?!=)", ["{}=", "!="]),
    (r"(?<![\w.])\d+", ["({} - 1)", "({} + 1)"]),
    (r", [^,()]+(?=,|$)|^[^,()]+(, |$)", [""]),
]
GRID = [
    sympy.Rational(x) for x in "0 1 2 3 4 5 7 -1 -2 -3 1/2 1/3 1/5 3/4 3/2 7/3 -1/2 -5/3".split()
]


def true_claims():
    for line in (TESTS / "proof/identities.jsonl").read_text().splitlines():
        case = json.loads(line)
        if case["true"] and len(case["lhs"]) < 300 and "borwein" not in case["id"]:
            yield f"{case['lhs']} = {case['rhs']}", case["assume"]
    for path in ("proof/true_claims.txt", "calculus/claims.txt"):
        for line in (TESTS / path).read_text().splitlines():
            if line and not line.startswith("#"):
                claim, *assume = re.split(r"; | \| ", line, maxsplit=1)
                yield claim, "".join(assume).strip()
    for line in (TESTS / "proof/sums/identities.txt").read_text().splitlines():
        if line.startswith("["):
            assume = line[1:-1]
        elif line and not line.startswith("#"):
            yield line, assume


def slipped(text, slips, chooser):
    pattern, replacements = chooser.choice(slips)
    if not (matches := list(re.finditer(pattern, text))):
        return text
    match = chooser.choice(matches)
    return (
        text[: match.start()] + chooser.choice(replacements).format(match[0]) + text[match.end() :]
    )


def mutants(seed):
    """Distinct claims that differ from a true one by a sign, a limit, a factor or an assumption."""
    chooser = random.Random(seed)
    claims = [pair for pair in true_claims() if "function" not in pair[1]]
    seen = set(claims)
    while True:
        claim, assume = chooser.choice(claims)
        for _ in range(chooser.choice((1, 1, 1, 2))):
            if chooser.random() < 0.35:
                assume = slipped(assume, LOOSENINGS, chooser)
            else:
                claim = slipped(claim, SLIPS, chooser)
        if (claim, assume) not in seen:
            seen.add((claim, assume))
            yield claim, assume


class Labeller:
    def __init__(self, claim, assume):
        self.facts = derive.Assumptions(assume)
        node = as_node(claim, self.facts.names)
        self.claim = to_sympy(node)
        self.conditions = [
            *self.facts.relations,
            *(sympy.Ne(d, 0, evaluate=False) for d in divisors(node)),
        ]
        self.everything = sympy.Tuple(self.claim, *self.conditions)

    def allows(self, point):
        at = {name: value(x, {}) for name, x in point.items()}
        whole = all(point[s.name].is_Integer for s in self.facts.integers if str(s) in point)
        known = (c for c in self.conditions if all(str(s) in point for s in c.free_symbols))
        return whole and all(value(condition, at) for condition in known)

    def holds(self, point):
        """Whether the claim holds at a point. Unsure if the sides are close but not the same."""
        if not self.claim.is_Relational or self.claim.has(sympy.MatrixBase):
            raise Unsure
        at = {name: value(x, {}) for name, x in point.items()}
        sides = []
        for side in self.claim.args:
            try:
                sides.append(value(side, at))
            except Divergent:
                sides.append(None)
        if None in sides:
            if self.claim.rel_op != "==" or sides == [None, None]:
                raise Unsure
            return False
        gap, size = sides[0] - sides[1], abs(sides[0]) + abs(sides[1])
        noise = 1e-10 if self.claim.has(sympy.Integral, sympy.Limit, sympy.Derivative) else 1e-20
        if abs(gap) <= noise * (size + 1):
            if abs(gap) > size / 1000:  # both sides are tiny, perhaps by rounding alone
                raise Unsure
            gap = mp.zero
        if mp.im(gap) and self.claim.rel_op not in ("==", "!="):
            raise Unsure
        return ORDERS[self.claim.rel_op](gap if mp.im(gap) else mp.re(gap), 0)

    def grid(self):
        """Allowed points. Data are left to the counterexamples."""
        chooser = random.Random(0)
        names = sorted(str(s) for s in self.everything.free_symbols)
        seen = []
        for _ in range(0 if self.everything.has(sympy.Indexed) else 150):
            point = {name: chooser.choice(GRID) for name in names}
            for s in self.facts.complexes:
                point[str(s)] = chooser.choice(GRID) + sympy.I * chooser.choice(GRID)
            if point not in seen:
                seen.append(point)
                yield point


def judge(claim, assume):
    """The verdict's status, and whether the oracle "agrees", "objects" or is "unsure"."""
    try:
        verdict = derive.verify(claim, assume=assume)
    except derive.InputError:
        return "unreadable", "unsure", None
    labeller = Labeller(claim, assume)
    if verdict.status == "refuted":
        point = verdict.counterexample
        try:
            is_right = labeller.allows(point) and not labeller.holds(point)
        except (Unsure, Divergent):
            return "refuted", "unsure", point
        return "refuted", "agrees" if is_right else "objects", point
    tried, most = 0, 5 if labeller.claim.has(sympy.Integral, sympy.oo) else 40
    opinion = "unsure"
    for point in labeller.grid() if verdict.status in ("proved", "tested") else ():
        try:
            if labeller.allows(point):
                tried += 1
                if tried > most:
                    break
                if not labeller.holds(point):
                    return verdict.status, "objects", point
                opinion = "agrees"
        except (Unsure, Divergent):
            continue
    return verdict.status, opinion, None


if __name__ == "__main__":
    tally = Counter()
    for claim, assume in mutants(int(sys.argv[2]) if sys.argv[2:] else 1):
        status, opinion, point = judge(claim, assume)
        if status != "unreadable":
            tally[status, opinion] += 1
        if opinion == "objects":
            print(f"{status}: {claim}; {assume}  at {point}", flush=True)
        if tally.total() == int(sys.argv[1]):
            break
    print(
        *(f"{n} {status}, oracle {opinion}" for (status, opinion), n in sorted(tally.items())),
        sep="\n",
    )
