"""The options of derive's pytest plugin.

pytest loads this module in every project, whatever pytest's version and whatever the project calls
`derive`. So it stands outside the package, and loads the plugin only for a run that uses it.
"""

from __future__ import annotations

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("derive", "checked derivations")
    group.addoption(
        "--derive", action="store_true", help="check the manuscripts and model files named"
    )
    parser.addini("derive_files", "patterns of manuscripts and model files to check", "args")
    for name, meaning in (
        ("assume", "facts about the symbols"),
        ("model", "the model that they use"),
    ):
        group.addoption(f"--derive-{name}", metavar="TEXT", help=f"for manuscripts: {meaning}")
        parser.addini(f"derive_{name}", f"for manuscripts: {meaning}")
    group.addoption("--derive-strict", action="store_true", help="take every step as an identity")
    parser.addini("derive_strict", "take every step as an identity", "bool")


def pytest_configure(config: pytest.Config) -> None:
    is_asked = config.getoption("derive") or config.getini("derive_files")
    paths = [str(argument).partition("::")[0].lower() for argument in getattr(config, "args", ())]
    if not (is_asked or any(path.endswith(".tex") for path in paths)):
        return
    if hasattr(pytest, "version_tuple"):  # new in pytest 7
        from derive.pytest_plugin import Plugin

        config.pluginmanager.register(Plugin())
    elif is_asked:
        raise pytest.UsageError("derive checks files under pytest 7 or later. Upgrade pytest.")
