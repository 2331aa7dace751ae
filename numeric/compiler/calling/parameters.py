"""The arguments of a function: their names, their nesting, and the values given for them."""

import keyword
import re
from collections.abc import Iterator, Sequence
from inspect import Parameter, Signature
from typing import Any

import numpy as np
import sympy

from numeric.errors import NumericError


class Parameters:
    """`names` has one name for each number or data set."""

    def __init__(self, args: Any) -> None:
        if isinstance(args, set | frozenset):
            raise NumericError("The arguments need an order: give a list, not a set.")
        if isinstance(args, str):
            args = args.replace(",", " ").split()
        self.names: list[str] = []
        self.bases: set[str] = set()
        self._renamed: dict[sympy.Basic, sympy.Basic] = {}
        self.given = given = list(args) if np.iterable(args) and not _is_one(args) else [args]
        self._sizes = [self._declare(arg) for arg in given]
        self._is_flat = all(size is None for size in self._sizes)
        labels: list[str] = []
        for arg in given:
            label = re.sub(
                r"\W+", "_", getattr(arg, "name", arg if isinstance(arg, str) else "values")
            ).strip("_")
            label = label if label.isidentifier() else f"_{label}"
            while label in labels or keyword.iskeyword(label):
                label += "_"
            labels.append(label)
        self.signature = Signature(
            [Parameter(label, Parameter.POSITIONAL_OR_KEYWORD) for label in labels]
        )
        self._spellings = {
            str(arg): label
            for arg, label in zip(given, labels)
            if isinstance(arg, str | sympy.Symbol)
        }

    def _declare(self, arg: Any) -> Any:
        """Add an argument's names. Its size is None for a number, else a list of its parts'."""
        if isinstance(arg, sympy.MatrixSymbol):
            entries = sympy.symarray(f"({arg.name})", arg.shape).tolist()
            self._renamed[arg] = sympy.ImmutableMatrix(entries)
            return self._declare(entries)
        if np.iterable(arg) and not _is_one(arg):
            return [self._declare(part) for part in arg]
        if not isinstance(arg, str | sympy.Expr) or getattr(arg, "is_number", False):
            raise NumericError(f"{arg!r} cannot be an argument: use a symbol.")
        if isinstance(arg, str) or type(arg) is sympy.Symbol or isinstance(arg, sympy.IndexedBase):
            name = arg if isinstance(arg, str) else arg.name
            if isinstance(arg, sympy.IndexedBase):
                self.bases.add(name)
        else:
            name = f"({len(self.names)})"
            self._renamed[arg] = sympy.Symbol(name)
        if name in self.names:
            raise NumericError(f"{name} is given twice among the arguments.")
        self.names.append(name)
        return None

    def explicit(self, expr: Any) -> Any:
        """A formula in symbols of these names, with its matrices written out."""
        # Symbols match by name, but a Dummy must match nothing but itself.
        renamed = {x: sympy.Symbol(f"({x.name} {x.dummy_index})") for x in expr.atoms(sympy.Dummy)}
        renamed |= self._renamed
        if renamed:
            of_matrices = sympy.Trace | sympy.Determinant
            expr = expr.xreplace(renamed).replace(
                lambda x: isinstance(x, of_matrices), lambda x: x.doit()
            )
        return expr.as_explicit() if isinstance(expr, sympy.MatrixExpr) else expr

    def values(self, args: Sequence[Any], keywords: dict[str, Any]) -> Sequence[Any]:
        """One value for each name. A call that does not fit the signature raises TypeError."""
        if keywords or len(args) != len(self._sizes):
            keywords = {self._spellings.get(name, name): x for name, x in keywords.items()}
            args = self.signature.bind(*args, **keywords).args
        return args if self._is_flat else list(_unpacked(args, self._sizes))


def _is_one(arg: Any) -> bool:
    return isinstance(arg, str) or (
        isinstance(arg, sympy.Expr) and not isinstance(arg, sympy.MatrixBase)
    )


def _unpacked(value: Any, sizes: Any) -> Iterator[Any]:
    if sizes is None:
        yield value
        return
    parts = list(value) if np.iterable(value) else [value]
    if len(parts) != len(sizes):
        raise NumericError(f"Expected {len(sizes)} values in an argument, but got {len(parts)}.")
    for part, size in zip(parts, sizes):
        yield from _unpacked(part, size)
