"""How a public function differs from plain Python in C, in R and on arrays."""

import math
from collections.abc import Iterator
from dataclasses import replace

from sympy import Expr, S

from numeric.compiler.symbolic.lower import lower
from numeric.export.arrays import ArrayWriter
from numeric.export.domain import Range
from numeric.export.functions import Plan, PublicFunction
from numeric.export.guards import ENTRY, Guard, guards
from numeric.export.languages import R_ON_VECTORS, Language
from numeric.graph import LOOPS, walk


class CFunction(PublicFunction):
    """Data are pointers, with their lengths last. A vector or a matrix is written to `result`."""

    def head(self) -> str:
        listed = [f"const double *{self.theta}"] if self.theta else []
        for name in self.others:
            listed.append(
                ("const double *" if name in self.domain.data else "double ") + self.inputs[name]
            )
        listed += [f"long {self.inputs[name]}" for name in sorted(self.domain.lengths)]
        if self.plan.shape:
            listed.append(f"double result[{len(self.plan.roots)}]")
        kind = "void" if self.plan.shape else "double"
        return self.language.define.format(
            kind=kind, name=self.plan.name, parameters=", ".join(listed) or "void"
        )

    def _receive(self) -> None:
        start: Expr = S.Zero
        for name in self.plan.theta:
            place = self.writer.count(lower([start])[0])
            if data := self.domain.data.get(name):
                self.line("const double *{} = {} + {};", self.inputs[name], self.theta, place)
            else:
                self.line(self.language.let, self.inputs[name], f"{self.theta}[{place}]")
            start += data.shape[0] if data else 1
        if self.plan.shape:
            self.line(
                "for (int entry = 0; entry < {}; entry++) result[entry] = NAN;",
                str(len(self.plan.roots)),
            )
        for name in self.domain.data:
            self._open_entries(name)
            with self.writer.block(self.language.end):
                self.line(
                    "if (isnan({}[entry_index])) return{};",
                    self.inputs[name],
                    "" if self.plan.shape else " NAN",
                )

    def _open_entries(self, name: str) -> None:
        count = self.writer.count(lower([math.prod(self.domain.data[name].shape)])[0])
        self.line(self.language.rows, index="entry_index", count=count)

    def _missing(self) -> list[str]:
        return [f"isnan({x})" for x in self.numbers]

    def _guard(self, guard: Guard) -> None:
        if not guard.data:
            return super()._guard(guard)
        self._open_entries(guard.data)
        with self.writer.block(self.language.end):
            self.line(self.language.let, "entry", f"{self.inputs[guard.data]}[entry_index]")
            return super()._guard(guard._replace(data=""))

    def _give_all(self, value: str) -> None:
        self.line("return;" if self.plan.shape else "return {};", value)

    def _give(self, values: list[str]) -> None:
        for i, value in enumerate(values if self.plan.shape else ()):
            self.line("result[{}] = {};", str(i), value)
        self._give_all(values[0])


class RFunction(PublicFunction):
    """A function with one value takes vectors: as they are if it has no branch, and else singly."""

    def __init__(self, language: Language, plan: Plan) -> None:
        super().__init__(language, plan)
        self.takes_vectors = bool(self.numbers) and not (
            plan.shape or plan.domain.data or plan.theta
        )
        has_branch = any(x.op in ("select", "helper", *LOOPS) for x in walk(plan.graphs))
        self.is_direct = self.takes_vectors and not (has_branch or plan.errors)

    def _unpack(self, parameters: list[str]) -> None:
        if parameters:
            self._require_length(f"length({self.theta}) != {len(parameters)}", self.theta)
        for i, parameter in enumerate(parameters, 1):
            self.line("{} <- {}[[{}]]", parameter, self.theta, str(i))

    def _highest(self, codes: str) -> str:
        return f"max({codes}, na.rm = TRUE)"

    def _part(self, start: str, end: str, is_array: bool) -> str:
        return f"{self.theta}[({start} + 1):{end}]" if is_array else f"{self.theta}[[{end}]]"

    def _require_length(self, is_wrong: str, subject: str) -> None:
        self.line('if ({}) stop("{} has the wrong length")', is_wrong, subject)

    def _body(self) -> None:
        if self.is_direct:
            return self._direct_body()
        are_vectors = " || ".join(f"length({x}) != 1" for x in self.numbers)
        if self.takes_vectors:
            self.line(
                "if ({}) return(elementwise(sys.function(), {}))",
                are_vectors,
                ", ".join(self.numbers),
            )
        elif self.numbers and not self.plan.theta:
            self._require_length(are_vectors, "an argument that is one number")
        return super()._body()

    def _direct_body(self) -> None:
        self.writer.language = R_ON_VECTORS
        for guard in guards(self.domain):
            test = self.writer.result(guard.condition)
            self.line("if (!all({}, na.rm = TRUE)) {{", test)
            with self.writer.block("}"):
                self.line(self.language.refuse, f"{self.plan.name} needs {guard.text}")
        (root,) = self.plan.roots
        value = self.writer.result(root)
        if len(root.free) < len(self.numbers) or any(x.op == "pow" for x in walk([root])):
            value = f"ifelse(is.na({' + '.join(self.numbers)}), NA_real_, {value})"  # NA^0 is 1
        self.line("{}", value)

    def _not_available(self) -> str:
        return "NA_real_"

    def _missing(self) -> list[str]:
        return [f"anyNA({self.inputs[name]})" for name in self.domain.arguments]

    def _test(self, guard: Guard) -> str:
        if not guard.data:
            return super()._test(guard)
        self.writer.language, self.inputs[ENTRY.value] = R_ON_VECTORS, self.inputs[guard.data]
        text = self.writer.result(guard.condition)
        self.writer.language = self.language
        return f"all({text})"

    def _nested(self, values: list[str]) -> str:
        listed = f"c({', '.join(values)})" if self.plan.shape else values[0]
        return (
            f"matrix({listed}, {self.plan.shape[0]}, byrow = TRUE)"
            if self.plan.shape[1:]
            else listed
        )


class ArrayFunction(PublicFunction):
    """NumPy or JAX. Every branch is computed, and elements outside the domain are replaced."""

    def __init__(self, language: Language, plan: Plan) -> None:
        super().__init__(language, plan)
        self.broadcasts = bool(self.numbers) and not (plan.domain.data or plan.theta)

    def _decorator(self) -> str:
        return "@broadcasting" if self.broadcasts else self.language.quietly

    def _receive(self) -> None:
        if not self.broadcasts:
            super()._receive()

    def _body(self) -> None:
        writer, plan, np = self.writer, self.plan, self.language.module
        assert isinstance(writer, ArrayWriter)
        tests = [*self._range_tests()]
        missing = {name: f"{np}.isnan({self.inputs[name]})" for name in self.domain.arguments}
        missing |= {name: f"{missing[name]}.any()" for name in self.domain.data}
        tests += [f"~{missing[name]}" for name in missing if self._may_be_missing(name)]
        is_allowed = writer.names.new("is_allowed")
        self.line("{} = all_of(", is_allowed)
        with writer.block(")"):
            for test in tests:
                self.line("{},", test)
        if writer.has_slow_loop(plan.roots):  # a refused argument must not set its length
            for x in self.numbers:
                self.line("{0} = {1}.where({2}, {0}, 1.0)", x, np, is_allowed)
        values = self._values()
        for i, root in enumerate(plan.roots):
            if root in plan.errors:
                error = writer.named(plan.errors[root], "error")
                how = f"{plan.precisely}, [{self._passed(i)}], {self.broadcasts}"
                values[i] = writer.let(
                    "mended_value", f"mended({values[i]}, {is_allowed}, {error}, {how})"
                )
        outside = f"{np}.nan"
        if plan.outside and plan.outside.value is not S.NaN and missing:
            is_missing = " | ".join(missing.values())
            outside = f"{np}.where({is_missing}, {np}.nan, {writer.result(plan.outside)})"
        if plan.shape and self.broadcasts:  # each entry has the shape of the arguments
            values[0] += f" + 0*{np}.isnan({' + '.join(self.numbers)})"
        elif plan.roots[0].op == "input":  # a copy, and not the caller's own array
            values[0] = f"1*{values[0]}"
        shape = f", {plan.shape}" if plan.shape else ""
        self.line("return assembled({}, [{}], {}{})", is_allowed, ", ".join(values), outside, shape)

    @property
    def _by_extremes(self) -> list[str]:
        """The arguments whose ranges are checked by their least and greatest entries."""
        has_between = "between" in self.language.runtime and self.broadcasts
        return self.domain.arguments if has_between else []

    def _may_be_missing(self, name: str) -> bool:
        return name not in self._by_extremes and not self.domain.range_of(name).is_bounded

    def _range_tests(self) -> Iterator[str]:
        ranges = dict(self.domain.ranges)
        for name in self._by_extremes:
            r = ranges[name]
            ranges[name] = Range(is_integer=r.is_integer)
            low = "-np.inf" if r.low == -math.inf else repr(r.ends[0])
            high = "np.inf" if r.high == math.inf else repr(r.ends[1])
            smallest = f", {r.smallest!r}" if r.smallest else ""
            yield f"between({self.inputs[name]}, {low}, {high}{smallest})"
        for guard in guards(replace(self.domain, ranges=ranges)):
            yield from self._tests(guard)

    def _tests(self, guard: Guard) -> list[str]:
        self.inputs[ENTRY.value] = self.inputs.get(guard.data, "")
        parts = guard.condition.args if guard.condition.op == "and" else [guard.condition]
        texts = self.writer.results(parts)
        return [f"({text}).all()" for text in texts] if guard.data else texts


def public_function(language: Language, plan: Plan) -> PublicFunction:
    """The writer of a function in a language."""
    kinds = {"python": PublicFunction, "c": CFunction, "r": RFunction}
    return (ArrayFunction if language.is_vectorised else kinds[language.dialect])(language, plan)
