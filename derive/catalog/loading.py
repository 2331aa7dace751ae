"""Find a model by its catalog name or its path, and build it with its options."""

import ast
import inspect
import os
import re
import runpy
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from fractions import Fraction
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from derive.errors import FalseStep, InputError, suggest
from numeric.files import note_program

if TYPE_CHECKING:
    from derive.model import Model


def catalog() -> dict[str, str]:
    """The name and the one-line summary of each model, found without running it."""
    return {
        name: (ast.get_docstring(ast.parse(path.read_bytes())) or "").partition("\n")[0]
        for name, path in _files().items()
    }


def _files() -> dict[str, Path]:
    paths = sorted(Path(__file__).parent.glob("[a-z]*.py"))
    return {path.stem.replace("_", "-"): path for path in paths if path.stem != "loading"}


def is_line(name: str) -> bool:
    """Whether a name is a model in one line, and no path such as `~/model.py` or `model.py~`."""
    is_law = re.search(r"[\w\])]\s*[~∼]\s*\S", name) and not name.endswith(".py")
    return bool(is_law) and not os.path.isfile(name)


def load(name: str | os.PathLike[str], /, **options: Any) -> "Model":
    """Build a catalog model, or the model in a Python file, checking each step.

    A model file is a program, and is run. It defines `model`, or `build(option=default, ...)`.
    Text with a `~` is itself a model, and takes the options `assume`, `status` and `truncated`.
    """
    from derive.model import Model

    if isinstance(name, str) and is_line(name):
        from derive.theory.likelihood.line import line_model

        return _built("A model in one line", {"build": partial(line_model, name)}, options)
    source = _files().get(str(name))
    path = source or _existing(Path(name))
    note_program(path)
    try:
        if source:
            names = vars(import_module(f"derive.catalog.{path.stem}"))
            model = _built(str(name), names, options)
        else:
            with _importing_from(path.resolve().parent):
                names = runpy.run_path(str(path), run_name=path.stem)
                model = _built(str(name), names, options)
    except FalseStep:
        raise
    except Exception as error:
        if source and not isinstance(error, InputError):
            raise
        raise _located(error, None if source else path) from error
    if not isinstance(model, Model):
        raise InputError(
            f"{name} must set `model = Model(...)`, or define `build()` to return one."
        )
    model.about = model.about or inspect.cleandoc(names.get("__doc__") or "")
    return model


@contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    """Let a model import the files beside it, and forget them after: another has its own.

    The folder comes last on the path, so that a model named `queue.py` hides no library.
    """
    is_new, before = str(folder) not in sys.path, set(sys.modules)
    if is_new:
        sys.path.append(str(folder))
    try:
        yield
    finally:
        for name in set(sys.modules) - before:
            file = Path(getattr(sys.modules[name], "__file__", None) or "")
            package = name.partition(".")[0]
            if file == folder / f"{package}.py" or file.is_relative_to(folder / package):
                note_program(file)
                if is_new and package not in before:
                    del sys.modules[name]
        if is_new:
            sys.path.remove(str(folder))


def _existing(path: Path) -> Path:
    if path.is_file():
        return path
    if path.suffix or len(path.parts) > 1:
        nearby = [p.name for p in path.parent.glob("*.py")]
        raise InputError(f"There is no model file {path}.{suggest(path.name, nearby)}")
    known = [*_files(), *(p.name for p in Path().glob("*.py"))]
    within = [name for name in known if str(path).casefold().rstrip("s") in name]
    advice = suggest(str(path), known) or (within and f" Did you mean {within[0]}?")
    raise InputError(f"There is no model named {path}.{advice or ' `derive list` names them.'}")


def _built(name: str, names: Mapping[str, Any], options: Mapping[str, Any]) -> Any:
    build: Callable[..., Any] = names.get("build") or (lambda: names.get("model"))
    parameters = inspect.signature(build).parameters
    converted = {}
    for option, value in options.items():
        if option not in parameters:
            listed = (
                f" Its options are: {', '.join(parameters)}." if parameters else " It has none."
            )
            raise InputError(
                f"{name} has no option {option}.{suggest(option, parameters) or listed}"
            )
        converted[option] = _converted(option, value, parameters[option].default)
    return build(**converted)


def _converted(option: str, value: Any, default: Any) -> Any:
    """An option typed as text, in the form of its default."""
    if isinstance(value, str) and not isinstance(default, str):
        value = _parsed(value)
    if isinstance(default, tuple) and isinstance(value, int | Fraction | str):
        return (value,)
    kinds = {bool: ("true or false", bool), int: ("a whole number", int)}
    kinds[Fraction] = ("a number, such as 1/2", Fraction)
    wanted, kind = kinds.get(type(default), ("", object))
    if isinstance(value, str | tuple | Fraction) and not isinstance(value, kind):
        raise InputError(f"The option {option} must be {wanted}, not {value}.")
    return value


def _parsed(text: str) -> Any:
    """`3,4` is a tuple, `1,6;3,4` a tuple of tuples, and `0.5` an exact fraction."""
    text = text.strip()
    if ";" in text:
        return tuple(tuple(map(_parsed, part.split(","))) for part in text.split(";"))
    if "," in text:
        return tuple(_parsed(part) for part in text.strip("()[]").split(",") if part.strip())
    if re.fullmatch(
        r"[-+]?(\d{1,4000}/0*[1-9]\d{0,4000}|\d{0,4000}\.?\d{1,4000}(e-?\d{1,3})?)", text
    ):
        number = Fraction(text)
        return number.numerator if number.denominator == 1 else number
    return {"true": True, "false": False}.get(text.lower(), text)


def _located(error: Exception, path: Path | None) -> InputError:
    """Any failure of a user's model file, as an error that names its line."""
    message = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if Path(frame.filename) == path]
    if path is None or not lines or message.startswith(f"{path.name}:"):
        return InputError(message)
    return InputError(f"{path.name}:{lines[-1]}: {message}")
