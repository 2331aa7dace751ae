"""Rerun the benchmarks and rewrite docs/benchmarks.md: `python benchmarks/run.py [NAME...]`.

Each runs in a process of its own. With names, the other sections are kept as they are.
"""

import os
import platform
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

HERE = Path(__file__).parent
PAGE = HERE.parent / "docs" / "benchmarks.md"

HEAD = """# Benchmarks

Each ratio is a peer's time over ours, measured side by side in one run: above 1 we are faster.
To rerun them and rewrite this page, install PARI/GP (`apt-get install pari-gp`), then:

```sh
pip install -e ".[benchmark]" && python benchmarks/run.py
```

Measured on {machine}.
"""


def machine() -> str:
    info = Path("/proc/cpuinfo")
    text = info.read_text() if info.exists() else ""
    model = re.search(r"model name\s*: (.*)", text)
    vectors = " with AVX-512" if "avx512f" in text else " with AVX2" if "avx2" in text else ""
    libraries = ", ".join(f"{x} {version(x)}" for x in ("sympy", "numpy", "llvmlite"))
    cpu = model[1] if model else platform.machine()
    return (
        f"{os.cpu_count()} cores of {cpu}{vectors}; Python {platform.python_version()}, {libraries}"
    )


def main(wanted: list[str]) -> None:
    old = PAGE.read_text(encoding="utf-8") if PAGE.exists() else ""
    sections = dict(re.findall(r"<!-- (\w+) -->\n(.*?)(?=\n<!-- |\Z)", old, re.DOTALL))
    scripts = [p for p in sorted(HERE.glob("*.py")) if "\ndef measure(" in p.read_text("utf-8")]
    for script in scripts:
        if script.stem in wanted or not wanted:
            print(script.stem, file=sys.stderr)
            run = subprocess.run([sys.executable, script], stdout=subprocess.PIPE, check=True)
            sections[script.stem] = run.stdout.decode().strip() + "\n"
    parts = [f"<!-- {p.stem} -->\n{sections[p.stem]}" for p in scripts if p.stem in sections]
    PAGE.write_text("\n".join([HEAD.format(machine=machine()), *parts]), encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
