import ast
import importlib
import inspect
import pkgutil
import re
import subprocess
import sys
from pathlib import Path

import pytest

import derive
import numeric

ROOT = Path(__file__).parent.parent


def layers():
    """The rank of each package, from the chain of arrows in the architecture page."""
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    chain = re.search(r"^cli.*→.*$", page, re.MULTILINE)[0]
    levels = [re.findall(r"\w+", level) for level in chain.split("→")]
    return {name: rank for rank, level in enumerate(levels) for name in level}


def imports(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def upward(layer, source):
    rank = layers()
    used = {name.split(".")[1] for name in imports(source) if name.startswith("derive.")}
    used |= {getattr(derive, name).__module__.split(".")[1] for name in used & {*derive.__all__}}
    return {name for name in used & rank.keys() if name != layer and rank[name] <= rank[layer]}


def test_imports_run_one_way():
    for path in (ROOT / "derive").rglob("*.py"):
        layer = path.relative_to(ROOT / "derive").parts[0].removesuffix(".py")
        if not layer.startswith("__"):
            assert not upward(layer, path.read_text(encoding="utf-8")), path


def test_an_upward_import_would_be_caught():
    assert upward("proof", "from derive.model import Model") == {"model"}
    assert upward("model", "from derive import write") == {"report"}


def test_numeric_never_imports_derive():
    for path in (ROOT / "numeric").rglob("*.py"):
        assert not [x for x in imports(path.read_bytes()) if x.split(".")[0] == "derive"], path


@pytest.mark.parametrize("package", [derive, numeric])
def test_every_public_name_has_a_docstring(package):
    for name in package.__all__:
        public = getattr(package, name)
        assert public.__doc__, name
        for member, value in vars(public).items() if inspect.isclass(public) else ():
            if not member.startswith("_") and (callable(value) or isinstance(value, property)):
                assert inspect.getdoc(getattr(public, member)), f"{name}.{member}"


@pytest.mark.parametrize("package", [derive, numeric])
def test_no_submodule_shares_a_public_name(package):
    modules = {module.name for module in pkgutil.iter_modules(package.__path__)}

    assert not modules & set(package.__all__)
    assert (Path(importlib.import_module(package.__name__).__file__).parent / "py.typed").exists()


def test_asking_for_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "derive", "--help"]
    run = subprocess.run(command, capture_output=True, text=True, cwd=ROOT, check=True)

    assert "show" in run.stdout
    assert not re.search(r"\b(sympy|numpy|llvmlite|flint|matplotlib)\b", run.stderr)
