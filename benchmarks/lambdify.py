"""`numeric.lambdify` beside its peers, on one core. The parts are in `compiled/`."""

import json
import os
import subprocess
import sys
import warnings


def part(name: str, **settings: str) -> str:
    """A part, from a new process: the peers size their thread pools when they are imported."""
    threads = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMEXPR_NUM_THREADS"], "1")
    env = os.environ | threads | settings
    command = [sys.executable, __file__, name]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, env=env).stdout


def workloads() -> str:
    wide, narrow = (json.loads(part("workloads", DERIVE_NO_AVX512=flag)) for flag in "01")
    rows = "\n".join(f"| {name} | {wide[name]} | {narrow[name]} |" for name in wide)
    return f"""Whole jobs. A regression is its value, gradient and Hessian, on 100,000 rows of five
covariates. The arrays of edge values have 100,000 elements, a quarter or more of them at an edge.
In the last column we keep to AVX2, while the peers use all that the processor has.

| Job | Gain | Gain without AVX-512 |
|---|---|---|
{rows}
"""


def measure() -> str:
    return f"{part('elementwise')}{workloads()}"


def run_here(name: str) -> str:
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    warnings.simplefilter("ignore")
    from compiled import elementwise, workloads

    return elementwise.report() if name == "elementwise" else json.dumps(workloads.gains())


if __name__ == "__main__":
    print(run_here(sys.argv[1]) if sys.argv[1:] else measure())
