"""Pell's equation beside PARI's `quadunit`. Needs `gp` (Debian's pari-gp)."""

import random
import subprocess
from statistics import geometric_mean
from time import process_time

from gmpy2 import next_prime

import numeric

PRIMES_PER_DECADE = 8
CATTLE = 410286423278424
MODULUS = 2**61 - 1

# gp's clock counts milliseconds, so a short call is repeated. `quadunit` keeps no cache.
SCRIPT = """n = 0; start = getabstime();
until(getabstime() - start >= 100, n++; u = quadunit(4*{D}); if({negative}, u = u^2));
print(getabstime() - start, " ", n, " ", real(u) % {modulus})"""


def compare(values):
    """Seconds for one first call of ours and for one of PARI's, whose answers must agree."""
    ours, theirs = list(map(time_ours, values)), list(map(time_pari, values))
    if [residue for _, residue in ours] != [residue for _, residue in theirs]:
        raise AssertionError(f"the answers differ for some D in {values}")
    return [(mine, peer) for (mine, _), (peer, _) in zip(ours, theirs)]


def time_ours(D):
    start = process_time()
    x, _ = numeric.pell(D)
    return process_time() - start, x % MODULUS


def time_pari(D):
    # The unit has norm -1, and must be squared, just when a prime is 1 modulo 4.
    script = SCRIPT.format(D=D, negative=int(D % 4 == 1), modulus=MODULUS).replace("\n", " ")
    run = subprocess.run(
        ["gp", "-q", "-s", "2G"], input=script, capture_output=True, text=True, check=True
    )
    milliseconds, calls, residue = map(int, run.stdout.split())
    return milliseconds / calls / 1000, residue


def row(name, times):
    ours, theirs = (geometric_mean(column) for column in zip(*times))
    return f"| {name} | {ours * 1e3:.2f} | {theirs * 1e3:.2f} | {theirs / ours:.1f}x |"


def measure() -> str:
    rng = random.Random(1766319049)
    numeric.pell(2)  # imports
    decades = {
        k: compare(
            [int(next_prime(int(10 ** (k + rng.random())))) for _ in range(PRIMES_PER_DECADE)]
        )
        for k in range(9, 15)
    }
    return "\n".join(
        [
            "## Pell's equation",
            "",
            "`numeric.pell(D)` beside PARI's `quadunit(4D)`, squared where its norm is −1. "
            f"Geometric means of CPU time over {PRIMES_PER_DECADE} random primes in each decade, "
            "one first call each.",
            "",
            "| D | derive (ms) | PARI (ms) | Ratio |",
            "|---|--:|--:|--:|",
            *(row(f"1e{k} to 1e{k + 1}", times) for k, times in decades.items()),
            row("all", [pair for times in decades.values() for pair in times]),
            row("Archimedes' cattle", compare([CATTLE])),
        ]
    )


if __name__ == "__main__":
    print(measure())
