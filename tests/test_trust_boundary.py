"""What "proved" rests on, read from the source: the kernel's imports, and who may say the word."""

import ast
import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest

from derive import Verdict, verify
from derive.proof.kernel.theorem import Theorem

ROOT = Path(__file__).parent.parent
FILES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for package in ("derive", "numeric")
    for path in (ROOT / package).rglob("*.py")
}
# These only gather public names. They count as imported when such a name is.
FRONT_DOORS = {"derive", "derive.proof", "numeric"}
UNTRUSTED = re.compile(r"derive\.proof\.(search|refutation)\b")


@cache
def syntax(module):
    return ast.parse(FILES[module].read_bytes())


@cache
def nodes(tree):
    kinds = ast.Import, ast.ImportFrom, ast.Call, ast.Assign, ast.Return, ast.Attribute
    return [node for node in ast.walk(tree) if isinstance(node, kinds)]


def imported_by(tree):
    """The modules that some code imports, at its top or inside a function."""
    for node in nodes(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "a relative import would be missed"
            for name in (f"{node.module}.{alias.name}" for alias in node.names):
                yield name if name in FILES else node.module


@cache
def imports(module):
    return set(imported_by(syntax(module))) & FILES.keys()


def packages_above(module):
    parts = module.split(".")
    return {".".join(parts[:depth]) for depth in range(1, len(parts))}


def reachable(starts, successors):
    found, waiting = set(), list(starts)
    while waiting:
        if (node := waiting.pop()) not in found:
            found.add(node)
            waiting += successors(node)
    return found


@cache
def trusted():
    kernel = [module for module in FILES if module.startswith("derive.proof.kernel")]
    return reachable(kernel, lambda m: imports(m) | packages_above(m) - FRONT_DOORS)


def imports_by_string(tree):
    names = {name_of(call.func) for call in calls(tree)}
    libraries = {name.split(".")[0] for name in imported_by(tree)}
    by_machinery = libraries & {"importlib", "pkgutil", "runpy"} or "__import__" in names
    return bool(by_machinery) or ("sys", "modules") in attributes(tree)


def test_the_kernel_imports_no_search_and_no_refutation():
    assert {"derive.proof.algebra.rational", "derive.proof.claims.claim"} <= trusted()
    assert not {(m, x) for m in trusted() for x in imports(m) if UNTRUSTED.match(x)}
    assert not trusted() & FRONT_DOORS


def test_the_kernel_imports_nothing_by_string():
    assert not [module for module in trusted() if imports_by_string(syntax(module))]


def test_a_hidden_import_would_be_caught():
    local = ast.parse("def f():\n    from derive.proof.search import tidying")

    assert list(imported_by(local)) == ["derive.proof.search.tidying"]
    assert imports_by_string(ast.parse("from pkgutil import resolve_name"))
    assert imports_by_string(ast.parse("__import__('derive.proof.search')"))


def test_the_manual_counts_the_trusted_lines():
    lines = sum(len(FILES[module].read_bytes().splitlines()) for module in trusted())
    page = (ROOT / "docs" / "verdicts.md").read_text(encoding="utf-8")
    stated = re.search(r"about ([\d,]+) lines", page)[1]

    assert int(stated.replace(",", "")) == pytest.approx(lines, rel=0.05)


def name_of(node):
    return getattr(node, "id", None) or getattr(node, "attr", None)


def attributes(tree):
    return {(name_of(x.value), x.attr) for x in nodes(tree) if isinstance(x, ast.Attribute)}


def calls(tree):
    return (node for node in nodes(tree) if isinstance(node, ast.Call))


def makes_a_theorem(tree):
    """Whether it calls the class, or reaches for a private name of its module."""
    used = [name for owner, name in attributes(tree) if owner == "theorem"]
    for node in nodes(tree):
        if isinstance(node, ast.ImportFrom) and node.module.endswith(".theorem"):
            used += [alias.name for alias in node.names]
    is_private = any(name.startswith("_") for name in used)
    return is_private or any(name_of(call.func) == "Theorem" for call in calls(tree))


def writes_proved(tree):
    """Whether it passes "proved" to a constructor or to `replace`, or assigns it."""

    def may_be_it(node):
        if isinstance(node, ast.IfExp):
            return may_be_it(node.body) or may_be_it(node.orelse)
        return isinstance(node, ast.Constant) and node.value == "proved"

    values = [node.value for node in nodes(tree) if isinstance(node, ast.Assign | ast.Return)]
    for call in calls(tree):
        values += [*call.args, *(keyword.value for keyword in call.keywords)]
    return any(map(may_be_it, values))


def test_only_one_module_makes_a_theorem():
    assert [m for m in FILES if makes_a_theorem(syntax(m))] == ["derive.proof.kernel.theorem"]


def test_only_the_verdict_of_a_theorem_says_proved():
    assert [m for m in FILES if writes_proved(syntax(m))] == ["derive.proof.verdict"]


def test_a_second_source_of_proofs_would_be_caught():
    assert writes_proved(ast.parse('Step("proved" if agrees else "tested")'))
    assert writes_proved(ast.parse('replace(verdict, status="proved")'))
    assert makes_a_theorem(
        ast.parse("from derive.proof.kernel.theorem import Conjecture, _theorem")
    )


def test_a_proved_verdict_cannot_be_written_by_hand():
    with pytest.raises(TypeError, match="kernel"):
        Verdict("proved")
    with pytest.raises(TypeError, match="kernel"):
        replace(verify("1 + 1 = 3"), status="proved")
    with pytest.raises(TypeError, match="kernel"):
        Theorem(object(), "by hand", (), ())


def cycles(package):
    """The groups of a package's subpackages that import each other, directly or not."""

    def child(module):
        return module.removeprefix(f"{package}.").split(".")[0]

    inside = [module for module in FILES if package in packages_above(module)]
    edges = {child(module): set() for module in inside}
    for module in inside:
        edges[child(module)] |= {child(x) for x in imports(module) if x in inside}
    folders = {name for name in edges if FILES[f"{package}.{name}"].name == "__init__.py"}
    reach = {name: reachable([name], edges.get) & folders for name in folders}
    groups = {frozenset(b for b in reach[a] if a in reach[b]) for a in folders}
    return {" ".join(sorted(group)) for group in groups if len(group) > 1}


NEEDED_CYCLES = {
    # A model makes the results of both, and a result's annotations name its model.
    "derive.model": {"matrices solving"},
}


def test_no_folders_import_each_other_without_need():
    packages = [module for module, path in FILES.items() if path.name == "__init__.py"]

    assert {p: found for p in packages if (found := cycles(p))} == NEEDED_CYCLES
