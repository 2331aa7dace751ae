"""Each page's examples run in order, in an empty folder, and print what the page shows."""

import contextlib
import doctest
import io
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import derive
import numeric
from derive.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r'^```(\w*)(?: title="([^"]+)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def run_page(text):
    names = {"__name__": "example"}
    for language, title, body in FENCE.findall(text):
        if title:
            Path(title).write_text(body, encoding="utf-8")
        elif language == "console":
            for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", body, re.MULTILINE):
                run_command(command, shown)
        elif language in ("python", "pycon"):
            run_python(body, names)


def run_python(body, names):
    if not body.startswith(">>>"):
        exec(compile(body, "example.py", "exec"), names)
        return
    test = doctest.DocTestParser().get_doctest(body, {}, "example", None, 0)
    test.globs = names
    report = io.StringIO()
    doctest.DocTestRunner(False, False, LOOSELY).run(test, out=report.write, clear_globs=False)
    assert not report.getvalue(), report.getvalue()


def run_command(command, shown):
    program, *arguments = shlex.split(command, comments=True)
    if program == "derive":
        printed = io.StringIO()
        with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
            status = main(arguments)
        output = printed.getvalue()
    else:
        launcher = {"pytest": [sys.executable, "-m", "pytest"], "python": [sys.executable]}
        run = subprocess.run(
            [*launcher.get(program, [program]), *arguments],
            capture_output=True,
            text=True,
            env={**os.environ, "PYTHONPATH": str(ROOT)},
        )
        status, output = run.returncode, run.stdout + run.stderr
    if shown.strip():
        assert doctest.OutputChecker().check_output(shown, output, LOOSELY), f"{command}\n{output}"
    else:
        assert status == 0, f"{command}\n{output}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_of_a_page_run_as_shown(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    run_page(page.read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    "block", ["```python\n>>> 1 + 1\n3\n```", "```console\n$ derive list\nno such model\n```"]
)
def test_an_example_that_shows_the_wrong_output_fails(block):
    with pytest.raises(AssertionError):
        run_page(block)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"\$\$.*?\$\$", "", FENCE.sub("", page.read_text("utf-8")), flags=re.DOTALL)
    for target in re.findall(r"\]\((?!https?:|#)([\w./-]+\.\w+|[\w./-]+/)(?:#[\w-]+)?\)", prose):
        assert (page.parent / target).exists(), target


def test_the_page_of_names_lists_each_public_name_and_no_other():
    page = (ROOT / "docs" / "names.md").read_text(encoding="utf-8")
    public = {f"{x.__name__}.{name}" for x in (derive, numeric) for name in x.__all__}

    assert set(re.findall(r"`((?:derive|numeric)\.\w+)`", page)) == public
