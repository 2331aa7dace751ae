"""One printer for NumPy and JAX."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from sympy import S

from numeric.compiler.symbolic.lower import Unsupported
from numeric.export import array_runtime
from numeric.export.helpers import with_helpers
from numeric.export.languages import ATOM, POWER, PYTHON, SUM, Language
from numeric.export.loops import BodyWriter
from numeric.export.writer import TEMPORARIES, Text
from numeric.graph import CONDITIONS, LOOPS, Node, is_integer, node, walk

MAX_SQUARED = 8  # the highest power that is taken by squaring
MIN_SKIPPED = 8  # operations in a case, from which it pays to see whether any element takes it

_SAME = "sqrt exp expm1 log log1p sin cos tan sinh cosh tanh floor abs hypot isfinite".split()
_RENAMED = {name: f"arc{name[1:]}" for name in "asin acos atan atan2 asinh acosh atanh".split()}
_RENAMED |= {"pow": "power", "min": "minimum", "max": "maximum"}
_SPECIAL = {"erf": "erf", "erfc": "erfc", "gamma": "gamma", "lgamma": "gammaln"}


def _language(np: str, preamble: str, special: str, runtime: dict[str, str]) -> Language:
    functions = {name: f"{np}.{_RENAMED.get(name, name)}({{}})" for name in [*_SAME, *_RENAMED]}
    functions |= {name: f"special.{spelt}({{}})" for name, spelt in _SPECIAL.items()}
    functions |= {"sum": f"{np}.sum({{}}, axis=0)", "product": f"{np}.prod({{}}, axis=0)"}
    texts = {name: text.replace("xp.", f"{np}.") for name, text in runtime.items()}
    return replace(
        PYTHON,
        functions=functions,
        reserved=PYTHON.reserved
        | {*texts, "np", "jnp", "jax", "special", "functools", "inspect", "BLOCK"},
        preamble=preamble,
        imports={"special.": special},
        constants={"pi": f"{np}.pi", "oo": f"{np}.inf", "nan": f"{np}.nan"},
        logic={"and": " & ", "or": " | ", "not": f"{np}.logical_not"},
        logic_binds=SUM,
        choice=f"{np}.where({{}}, {{}}, {{}})",
        convert=(
            f"{{0}} = {np}.asarray({{0}}, float).reshape(())",
            f"{{0}} = {np}.asarray({{0}}, float).reshape(len({{0}}))",
            f"{{0}} = {np}.asarray({{0}}, float)",
        ),
        lengths=("len({})", "{}.shape[1]"),
        cell="{}[{}, {}]",
        filled=(
            f"{{0}} = {np}.full({{1}}, {{2}}, float)",
            f"{{0}} = {np}.full(({{1}}, {{1}}), {{2}}, float)",
        ),
        column="{}[:, {}]",
        whole=f"{np}.int64({{}})",
        module=np,
        refusal="gives nan",
        is_vectorised=True,
        runtime=texts,
    )


_IMPORTS = "import functools\nimport inspect\nimport math\n\n"
NUMPY = replace(
    _language(
        "np", f"{_IMPORTS}import numpy as np", "from scipy import special", array_runtime.NUMPY
    ),
    number="{}.0".format,  # NumPy converts a float sooner than an int
    decorator='@np.errstate(all="ignore")',
)
_JAX = _language(
    "jnp",
    _IMPORTS.replace("import inspect\n", "")
    + "import jax\nimport jax.numpy as jnp\nimport numpy as np",
    "from jax.scipy import special",
    array_runtime.JAX,
)
JAX = replace(
    _JAX,
    # At a tie these take the side that abs does, so that derivatives at 0 are right.
    functions={
        **_JAX.functions,
        "max": "greater({})",
        "min": "lesser({})",
        "abs": "magnitude({})",
    },
    decorator="@in_double_precision",
    rough=frozenset({"gamma", "lgamma", "erf", "erfc"}),
    is_differentiated=True,
)
BY_NAME = {"numpy": NUMPY, "jax": JAX}


class ArrayWriter(BodyWriter):
    """Writes operations on whole arrays. A sum over data runs along a new first axis."""

    _axes = 0  # the sums over data that are open

    def has_slow_loop(self, roots: Sequence[Node]) -> bool:
        """Whether some graphs have a loop whose length depends on their arguments."""
        loops = (x for x in with_helpers(roots) if x.op in LOOPS)
        return any(not (is_integer(x.args[2]) or _reads_data(x)) for x in loops)

    def _power(self, base: Node, n: int) -> Text:
        """NumPy is quick at squares only."""
        if n <= 2 or n > MAX_SQUARED:
            return (
                (f"{self._operand(base, ATOM)}**{n}", POWER) if n > 1 else super()._power(base, n)
            )
        x = self.named(base, "factor")
        if (whole := node("powi", base, value=n)) in self._named:
            return self._named[whole], ATOM
        if n % 2:
            return f"({self.named(node('powi', base, value=n - 1), 'factor')}*{x})", ATOM
        return f"{self.named(node('powi', base, value=n // 2), 'factor')}**2", POWER

    def _of_constant(self, function: str, argument: str) -> str:
        return f"math.{function}({argument})"

    def _choice(self, x: Node) -> Text:
        condition, *branches = x.args
        test = self._text(condition)[0]
        are_masked = [self._needs_mask(branch) for branch in branches]
        are_skipped = [self._may_skip(x, branch) for branch in branches]
        if any(are_masked + are_skipped):
            test = self.let("is_first_case", test)
        texts = []
        for i, (branch, template) in enumerate(zip(branches, ("{}, 1.0", "1.0, {}"))):
            if are_skipped[i] and not are_masked[i]:
                texts.append(
                    self._if_taken(branch, ("np.any({})", "not np.all({})")[i].format(test))
                )
                continue
            if not are_masked[i]:
                texts.append(self._operand(branch, 0))
                continue
            with self._scope():
                for y in self._entering(branch):
                    kept = template.format(self._text(y)[0])
                    wanted = f"{y.value}_in_case" if y.op == "input" else "in_case"
                    self._named[y] = self.let(
                        wanted, f"{self.language.module}.where({test}, {kept})"
                    )
                self.share([branch])
                texts.append(self.named(branch, "case"))
        return self.language.choice.format(test, *texts), ATOM

    def _may_skip(self, choice: Node, branch: Node) -> bool:
        """Whether a case is dear, and the result has the same shape without it."""
        others = frozenset().union(*(y.free for y in choice.args if y is not branch))
        size = sum(
            4 if y.op == "helper" else 1 for y in walk([branch]) if y.args and y not in self._named
        )
        return not self.language.is_differentiated and size >= MIN_SKIPPED and branch.free <= others

    def _if_taken(self, branch: Node, is_taken: str) -> str:
        name = self.let("case", "np.nan")
        self.line(self.language.when, is_taken)
        with self.block(""):
            self.line(self.language.assign, name, self.result(branch))
        return name

    def _needs_mask(self, branch: Node) -> bool:
        """A case that is not taken must not run long, or send nan back into a gradient."""
        if branch in self._named or not branch.free:
            return False
        is_linear = all(y.op in ("input", "const", "add", "index") for y in walk([branch]))
        return (self.language.is_differentiated and not is_linear) or self.has_slow_loop([branch])

    def _entering(self, branch: Node) -> list[Node]:
        """The values from outside that a case uses."""
        found, pending = set(), [branch]
        while pending:
            x = pending.pop()
            is_bound = all(y.op == "input" or y in self._named for y in x.free)
            if x in self._named or x.op == "input" or (x.op == "element" and is_bound):
                found.add(x)
            elif x.op != "element":
                pending += x.args[:1] if x.op in LOOPS and _reads_data(x) else x.args
        counts = {y for y in found if y.op == "input" and self.domain.data and self._is_count(y)}
        return [
            x for x in walk([branch]) if x in found - counts and x.op not in ("index", *CONDITIONS)
        ]

    def _is_count(self, x: Node) -> bool:
        return self.domain.range_of(x.value).is_integer

    @contextmanager
    def each(self, index: Node, length: str, is_row: bool = False) -> Iterator[None]:
        """The rows are taken all at once."""
        if not is_row:
            with super().each(index, length):
                yield
            return
        with self._scope():
            places = self.let(index.value, f"{self.language.module}.arange({self.inputs[length]})")
            self._enter(index, places, is_place=True)
            self._axes += 1
            yield
            self._axes -= 1

    def add_to(self, result: str, places: Sequence[str], size: str, term: str, rows: str) -> None:
        self.line("{0} = added({0}, [{1}], {2}, {3})", result, ", ".join(places), term, rows)

    def _suits_arrays(self, loops: list[Node]) -> bool:
        index = loops[0].args[3]
        elements = (x for x in walk(loop.args[0] for loop in loops) if index in x.args)
        return not self._axes and all(is_integer(y) for x in elements for y in x.args[2:])

    def _reduced(self, loops: list[Node]) -> list[str]:
        self._axes += 1
        totals = super()._reduced(loops)
        self._axes -= 1
        return totals

    def _loops(self, loops: list[Node]) -> None:
        along = [x for x in loops if _reads_data(x)]
        if along and (columns := self._columns(along)) and self._suits_arrays(along):
            self._array_totals(along, columns)
        elif along:
            self._along_an_axis(along)
        if others := [x for x in loops if x not in along]:
            self._term_by_term(others)

    def _along_an_axis(self, loops: list[Node]) -> None:
        _, first, last, index = loops[0].args
        if any(x.op == "index" for x in first.free | last.free):
            raise Unsupported("the range of a sum over data depends on another sum's index")
        users = (x for x in walk(loop.args[0] for loop in loops) if index in x.args)
        is_place = all(x.op == "element" for x in users)
        ends = ", ".join(self._text(end)[0] for end in (first, last + 1))
        steps = f"{self.language.module}.arange({ends}, dtype={'int' if is_place else 'float'})"
        axis = f".reshape(-1{', 1' * self._axes})" if self._axes else ""
        with self._scope():
            self._enter(index, self.let(index.value, steps + axis), is_place)
            totals = self._reduced(loops)
        self._named |= dict(zip(loops, totals))

    def _term_by_term(self, loops: list[Node]) -> None:
        _, first, last, index = loop = loops[0].args
        is_series = last.op == "const" and last.value is S.Infinity
        if (first.op == "const" and not first.value.is_finite) or (
            is_series and loops[0].op != "sum"
        ):
            raise Unsupported("only a sum may be infinite, and only upwards")
        ends = [
            self._operand(end, 0)
            for end in (first, self._last_rise(loops) if is_series else loop[2])
        ]
        function, counter = (self.names.new(x, numbered=True) for x in ("terms", index.value))
        self.line("def {}({}):", function, counter)
        with self.block(""):
            self._enter(index, counter)
            self.line("return [{}]", ", ".join(self.results([x.args[0] for x in loops])))
        totals = [self.names.new(TEMPORARIES[x.op], numbered=True) for x in loops]
        flag = loops[0].value == "falls" if is_series else loops[0].op == "product"
        call = f"{'series' if is_series else 'accumulated'}({function}, {', '.join(ends)}, {flag})"
        self.line("[{}] = {}", ", ".join(totals), call)
        self._named |= dict(zip(loops, totals))


def _reads_data(loop: Node) -> bool:
    return any(x.op == "element" and loop.args[3] in x.free for x in walk([loop.args[0]]))
