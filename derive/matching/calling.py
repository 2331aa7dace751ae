"""Call the user's function: which parameter takes which symbol, and in what type."""

import ctypes
import inspect
import keyword
import warnings
from collections.abc import Callable, Mapping, Sequence
from inspect import Parameter
from itertools import repeat, takewhile
from typing import Any

import numpy as np

from derive.errors import InputError, suggest
from derive.matching.specification import Specification

Given = Mapping[str, str] | Sequence[str] | None

_NAMED = (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)
_GATHERING = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


class Caller:
    """A function, the symbols that it takes by position, and the symbol for each keyword."""

    def __init__(self, function: Callable[..., Any], formula: Specification, given: Given) -> None:
        self.function, self.formula = function, formula
        name = getattr(function, "__name__", "")
        self.name = name if name.isidentifier() else "function"
        self.known = formula.names | formula.facts.names
        self.positional: list[str] = []
        self.keywords: dict[str, str] = {}
        self.is_order_guessed = False
        self.needs_arrays = False  # it fails on plain numbers, and gets arrays of one element
        self.needs_positions = False  # it has names but refuses keywords, as jax.grad does
        self._types = getattr(function, "argtypes", None) or ()
        self._match(given)

    @property
    def passed(self) -> list[str]:
        """The symbols and data that the function is given."""
        return [*self.positional, *self.keywords.values()]

    def _match(self, given: Given) -> None:
        parameters = _parameters(self.function)
        is_nameless = parameters is None or all(p.kind not in _NAMED for p in parameters.values())
        if isinstance(given, str):
            given = given.replace(",", " ").split()
        if isinstance(given, Sequence):
            self.positional = [self._symbol(name) for name in given]
        elif parameters and (not is_nameless or self._fits(parameters, given)):
            self._match_by_name(parameters, self._renamed(given or {}))
        elif given:
            raise InputError(
                f"{self.name} has no parameter names. List its arguments in order, "
                f"as in given={sorted(self.formula.names)}."
            )
        else:
            self._match_alphabetically()
        self._require_all(parameters or {})

    def _fits(self, parameters: Mapping[str, Parameter], given: Mapping[str, str] | None) -> bool:
        """Whether parameters that are only positional, or **keywords, can be matched by name."""
        if any(p.kind is Parameter.VAR_KEYWORD for p in parameters.values()):
            return bool(given) or len(parameters) == 1
        return bool(given) or self.formula.names - self.formula.lengths <= parameters.keys()

    def _match_alphabetically(self) -> None:
        """The order of `result.function` and of exported code."""
        names = self.formula.names
        self.positional = sorted(
            names if len(self._types) == len(names) else names - self.formula.lengths
        )
        self.is_order_guessed = len(self.positional) > 1

    def _renamed(self, given: Mapping[str, str]) -> dict[str, str]:
        """The symbol for each parameter in `given`, which may have either as its keys."""
        if {*given} <= self.known or not {*given.values()} <= self.known:
            return {parameter: self._symbol(symbol) for symbol, parameter in given.items()}
        return dict(given)

    def _symbol(self, name: str) -> str:
        if name not in self.known:
            raise InputError(
                f"given has {name!r}, which is not a symbol of the formula."
                + (suggest(str(name), self.known) or f" Its symbols are {_listed(self.known)}.")
            )
        return name

    def _match_by_name(self, parameters: Mapping[str, Parameter], renamed: dict[str, str]) -> None:
        takes_any = any(p.kind is Parameter.VAR_KEYWORD for p in parameters.values())
        for parameter in renamed.keys() - parameters.keys() if not takes_any else ():
            raise InputError(
                f"given has {parameter!r}, which is not a parameter of {self.name}."
                + suggest(parameter, parameters)
            )
        needed = self.formula.names - self.formula.lengths
        required = [name for name, p in parameters.items() if _is_required(p)]
        is_single = len(needed) == len(required) == 1 and not needed & parameters.keys()
        if is_single and not renamed and required[0] not in self.known:
            renamed = {required[0]: next(iter(needed))}
        symbols = dict(renamed)
        for symbol in sorted(self.known - {*renamed.values()}):
            parameter = f"{symbol}_" if keyword.iskeyword(symbol) else symbol
            is_used = symbol in self.formula.names or symbol in self._equated
            is_taken = parameter in required or (is_used and parameter in parameters)
            if is_taken or (takes_any and symbol in needed):
                symbols.setdefault(parameter, symbol)
        for name in required:
            if name not in symbols:
                spare = sorted(needed - {*symbols.values()})
                advice = (
                    f'say which symbol it is, as in given={{"{spare[0]}": "{name}"}}'
                    if spare
                    else (f'name it in the assumptions, as in assume="{name} > 0"')
                )
                raise InputError(
                    f"{self.name} needs {name}, which is not in the formula. "
                    f"Fix its value with functools.partial, or {advice}."
                )
        for name in dict.fromkeys([*parameters, *symbols]):
            if name in parameters and parameters[name].kind is Parameter.POSITIONAL_ONLY:
                self.positional += [symbols[name]] if name in symbols else []
            elif name in symbols:
                self.keywords[name] = symbols[name]

    @property
    def _equated(self) -> set[str]:
        """The symbols in the equalities that are assumed, such as q = 1 - p."""
        return {str(x) for gap in self.formula.facts.equalities for x in gap.free_symbols}

    def _require_all(self, parameters: Mapping[str, Parameter]) -> None:
        implied = self.formula.lengths | self._equated
        for symbol in sorted(self.formula.names - implied - {*self.passed}):
            spare = [name for name in parameters if name not in self.keywords] or ["name"]
            raise InputError(
                f"The formula has {symbol}, which {self.name} is not given. If a parameter has "
                f'another name, say so, as in given={{"{symbol}": "{spare[0]}"}}.'
            )
        count = len(self._types) or getattr(self.function, "nin", len(self.positional))
        if count != len(self.positional):
            raise InputError(
                f"{self.name} takes {count} arguments, but would be given "
                f"{_listed(self.positional)}. List the symbols that it takes, in order, as given=."
            )
        if _is_c(self.function) and not self._types:
            raise InputError(
                f"Set {self.name}.argtypes and {self.name}.restype, as in [ctypes.c_double] and "
                "ctypes.c_double. Without them ctypes passes and returns integers."
            )

    def __call__(self, values: Mapping[str, Any]) -> Any:
        """What the function returns. Warnings, such as NumPy's on overflow, are not failures."""
        positional, keywords = self._arguments(values)
        if self._types:
            positional = [*map(_for_c, positional, self._types)]
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            return self.function(*positional, **keywords)

    def _arguments(self, values: Mapping[str, Any]) -> tuple[list[Any], dict[str, Any]]:
        def argument(symbol: str) -> Any:
            is_plain = not self.needs_arrays or symbol in self.formula.lengths
            return values[symbol] if is_plain else np.atleast_1d(values[symbol])

        keywords = {parameter: argument(symbol) for parameter, symbol in self.keywords.items()}
        positional = [*map(argument, self.positional)]
        if self.needs_positions:
            names = list(_parameters(self.function) or ())[len(positional) :]
            positional += [keywords.pop(name) for name in takewhile(keywords.__contains__, names)]
        return positional, keywords

    def is_single(self, returned: Any) -> bool:
        """Whether a result was computed in single precision, as JAX's are by default."""
        is_c_float = getattr(self.function, "restype", None) is ctypes.c_float
        return is_c_float or np.asarray(returned).dtype in (np.float32, np.complex64)

    def line(self, values: Mapping[str, Any]) -> str:
        """The call as Python source."""
        positional, keywords = self._arguments(values)
        parts = [
            *map(_source, positional, self._types or repeat(None)),
            *(f"{k}={_source(x)}" for k, x in keywords.items()),
        ]
        return f"{self.name}({', '.join(parts)})"


def _parameters(function: Callable[..., Any]) -> Mapping[str, Parameter] | None:
    """The parameters, or None if they have no meaningful names, as for a ufunc or C function."""
    if isinstance(function, np.ufunc) or _is_c(function):
        return None
    try:
        return inspect.signature(getattr(function, "pyfunc", function)).parameters  # np.vectorize
    except (TypeError, ValueError):
        return None


def _is_c(function: Callable[..., Any]) -> bool:
    return hasattr(function, "argtypes")


def _is_required(parameter: Parameter) -> bool:
    return parameter.default is Parameter.empty and parameter.kind not in _GATHERING


def _for_c(value: Any, kind: Any) -> Any:
    """An argument as a C function's `argtypes` ask for it."""
    if isinstance(value, np.ndarray) and issubclass(kind, ctypes._Pointer):
        return value.astype(kind._type_).ctypes.data_as(kind)
    return value


def _source(value: Any, kind: Any = None) -> str:
    if isinstance(value, np.ndarray) and kind and issubclass(kind, ctypes._Pointer):
        return f"(ctypes.{kind._type_.__name__} * {value.size})(*{value.ravel().tolist()})"
    return f"np.array({value.tolist()})" if isinstance(value, np.ndarray) else repr(value)


def _listed(names: Any) -> str:
    return ", ".join(sorted(names)) or "none"
