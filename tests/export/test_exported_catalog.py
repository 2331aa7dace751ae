"""Catalog models in Python, C and R, against the reference evaluator at fresh points."""

import math
import re
import runpy
import shutil
import subprocess
from itertools import islice

import numpy as np
import pytest
import sympy

import derive
from derive.report import code
from numeric.exact import Evaluator
from numeric.export.sampling import DomainSampler


def cases(routine, count=2):
    """Points of moderate size, each with the exact entries."""
    domain, expr = routine.domain.within(12.0, 0.01), routine.expr
    entries = [*expr] if expr.is_Matrix or isinstance(expr, sympy.Tuple) else [expr]
    references = [Evaluator(entry, domain.names) for entry in entries]
    points = islice(DomainSampler(domain).points(seed=2024), 200)
    ordinary = sorted(
        points, key=lambda p: sum(not is_ordinary(domain.range_of(x), p[x]) for x in p)
    )
    for point in ordinary[:count]:
        exact = [reference.double(*point.values()) for reference in references]
        if all(map(math.isfinite, exact)):
            yield point, exact


def is_ordinary(limits, x):
    return all(limits.ends[0] + 0.05 < y < limits.ends[1] - 0.05 for y in np.ravel(x))


def arguments(routine, point):
    theta = [[point[x] for x in routine.theta]] if routine.theta else []
    return theta + [point[x] for x in routine.domain.arguments if x not in routine.theta]


def spelt(name, path):
    return f"{name}_" if re.search(rf"\b{name}_\b", path.read_text()) else name


def listed(x):
    return ", ".join(map(repr, np.ravel(x).tolist()))


def run_python(path, calls):
    functions = runpy.run_path(str(path))
    return [y for r, p in calls for y in np.ravel(functions[spelt(r.name, path)](*arguments(r, p)))]


def run_c(path, calls):
    lines = []
    for r, p in calls:
        args = [f"(double[]){{{listed(x)}}}" if np.ndim(x) else repr(x) for x in arguments(r, p)]
        args += [str(int(p[x])) for x in sorted(r.domain.lengths)]
        count = len(r.expr) if r.expr.is_Matrix or isinstance(r.expr, sympy.Tuple) else 0
        call = f"{spelt(r.name, path)}({', '.join([*args, 'out'] if count else args)});"
        lines.append(call if count else f"out[0] = {call}")
        lines.append(f'for (int i = 0; i < {count or 1}; i++) printf("%.17g\\n", out[i]);')
    caller, program = path.with_name("caller.c"), path.with_name("caller")
    body = "\n".join(lines)
    caller.write_text(
        f'#include "{path.name}"\n#include <stdio.h>\nint main(void) {{double out[400]; {body}}}\n'
    )
    subprocess.run(["gcc", "-std=c99", caller, "-lm", "-o", program], check=True)
    return [*map(float, subprocess.check_output([program]).split())]


def run_r(path, calls):
    def value(x):
        return (
            f"matrix(c({listed(x)}), {len(x)}, byrow = TRUE)"
            if np.ndim(x) == 2
            else f"c({listed(x)})"
        )

    texts = (f"{spelt(r.name, path)}({', '.join(map(value, arguments(r, p)))})" for r, p in calls)
    lines = (f'cat(sprintf("%.17g\\n", as.double(t({text}))))' for text in texts)
    caller = path.with_name("caller.R")
    caller.write_text("\n".join([f'source("{path.name}")', *lines]))
    return [*map(float, subprocess.check_output(["Rscript", caller], cwd=path.parent).split())]


def compare(model, folder, monkeypatch):
    """Export in each language and compare. Gives what was left out, and what had no point."""
    routines, write, calls, exact, untried = [], code.write, [], [], set()
    monkeypatch.setattr(code, "write", lambda r, *more: routines.extend(r) or write(r, *more))
    left_out = derive.export(model, folder / "model.py")
    for routine in (r for r in routines if r.name not in left_out):
        found = [*cases(routine)]
        calls += [(routine, point) for point, _ in found]
        exact += [x for _, entries in found for x in entries]
        untried |= set() if found else {routine.name}
    for suffix, run in {".py": run_python, ".c": run_c, ".R": run_r}.items():
        derive.export(model, path := folder / f"model{suffix}")
        assert run(path, calls) == pytest.approx(exact, rel=1e-9, abs=1e-13), suffix
    return {*left_out}, untried


@pytest.mark.sweep
@pytest.mark.skipif(not all(map(shutil.which, ["gcc", "Rscript"])), reason="needs gcc and R")
@pytest.mark.parametrize("name", ["linkage", "normal-mle", "poisson-mixture"])
def test_a_model_exports_in_full_and_agrees(name, tmp_path, monkeypatch):
    assert compare(derive.load(name), tmp_path, monkeypatch) == (set(), set())
