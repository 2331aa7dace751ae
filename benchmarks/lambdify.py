"""`numeric.lambdify` beside its peers, on one core. The parts are in `compiled/`."""

import json
import os
import subprocess
import sys
import warnings
from importlib import import_module


def part(name: str, **settings: str) -> str:
    """A part, from a new process: the peers size their thread pools when they are imported."""
    threads = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMEXPR_NUM_THREADS"], "1")
    env = os.environ | threads | settings
    command = [sys.executable, __file__, name]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, env=env).stdout


def without_avx512() -> dict[str, str]:
    """The settings that keep us and our peers to AVX2."""
    from numpy._core._multiarray_umath import __cpu_dispatch__ as features

    return {
        "DERIVE_NO_AVX512": "1",
        "NPY_DISABLE_CPU_FEATURES": " ".join(x for x in features if "512" in x or x == "X86_V4"),
        "NUMBA_CPU_NAME": "haswell",
        "NUMBA_CPU_FEATURES": "+avx2,+fma",
        "OPENBLAS_CORETYPE": "Haswell",
        "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
    }


def on_both_processors(name: str, heading: str) -> str:
    wide, narrow = json.loads(part(name)), json.loads(part(name, **without_avx512()))
    rows = [f"| {job} | {wide[job]} | {narrow[job]} |" for job in wide]
    return "\n".join(
        [f"| {heading} | Gain with AVX-512 | With AVX2 alone |", "|---|---|---|", *rows]
    )


def measure() -> str:
    return f"""{part("elementwise")}### By field and by processor

The formulas of `benchmarks/compiled/assorted.txt`, on 4,096 points, beside the better of numba
(fastmath) and NumPy. They were written after the compiler was tuned, and one led to a fix. One for
which neither peer is right is left out. With AVX2 alone, the peers keep to it too. We lose on plain
arithmetic, which runs at the speed of division or of memory, and where many points cancel and take
the second tier.

{on_both_processors("assorted", "Field, and number of formulas")}

### Whole jobs

A regression is its value, gradient and Hessian, on 100,000 rows of five covariates. At the optimum
the gradient cancels to about 1e-17 of its terms, and twelve digits of that need triple-doubles; an
optimiser does not need them, and uses `bounds=True`. Near 0, some entries of the Hessian cancel and
take a second pass. The peers and we take turns, so each call starts with cold caches. The arrays of
edge values have 100,000 elements, a quarter or more of them at an edge.

{on_both_processors("workloads", "Job")}
"""


def run_here(name: str) -> str:
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    warnings.simplefilter("ignore")
    module = import_module(f"compiled.{name}")
    return module.report() if name == "elementwise" else json.dumps(module.gains())


if __name__ == "__main__":
    print(run_here(sys.argv[1]) if sys.argv[1:] else measure())
