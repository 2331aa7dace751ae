"""How a public function differs from plain Python in C, in R and on arrays."""

import math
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
            listed.append(f"double result[{'' if self.scatter else len(self.plan.roots)}]")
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
        if self.scatter:
            self._fill("NAN")
        elif self.plan.shape:
            self.line(self.language.filled[0], self.result, str(len(self.plan.roots)), "NAN")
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

    def _give_result(self) -> None:
        self.line("return;")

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
    """NumPy or JAX. Elements outside the domain are replaced."""

    def __init__(self, language: Language, plan: Plan) -> None:
        super().__init__(language, plan)
        self.broadcasts = bool(self.numbers) and not (plan.domain.data or plan.theta)
        # Its decorator then converts the arguments, and checks their least and greatest entries.
        self.is_screened = self.broadcasts and "over_ranges" in language.runtime

    def _decorator(self) -> str:
        if not self.is_screened:
            return self.language.decorator
        listed = (
            f"    ({_ends(self.domain.ranges[name])}),  # {self.inputs[name]}"
            for name in self.domain.arguments
        )
        return "\n".join(["@over_ranges(", *listed, ")"])

    def _receive(self) -> None:
        if not self.broadcasts:
            super()._receive()
        elif not self.is_screened:
            for x in self.numbers:
                self.line("{0} = {1}.asarray({0}, float)", x, self.language.module)

    def _body(self) -> None:
        writer, plan, np = self.writer, self.plan, self.language.module
        assert isinstance(writer, ArrayWriter)
        is_allowed = self._is_allowed()
        if is_allowed != "True" and writer.has_slow_loop(plan.roots):
            for x in self.numbers:  # a refused argument must not set the length of a loop
                self.line("{0} = {1}.where({2}, {0}, 1.0)", x, np, is_allowed)
        if self.scatter:
            self._fill("0.0")
            self.scatter.write(self.result, plan.roots)
            return self.line("return {0}.where({1}, {2}, {0}.nan)", np, is_allowed, self.result)
        values = self._values()
        for i, root in enumerate(plan.roots):
            if root in plan.errors:
                error = writer.named(plan.errors[root], "error")
                how = f"{plan.precisely}, [{self._passed(i)}], {self.broadcasts}"
                values[i] = writer.let(
                    "mended_value", f"mended({values[i]}, {is_allowed}, {error}, {how})"
                )
        if self.broadcasts and (plan.shape or len(plan.roots[0].free) < len(self.numbers)):
            values[0] = f"{values[0]} + 0*{np}.isnan({' + '.join(self.numbers)})"  # for the shape
        elif plan.roots[0].op == "input":  # a copy, and not the caller's own array
            values[0] = f"1*{values[0]}"
        if is_allowed == "True" and self.is_screened and not plan.shape:
            is_chosen = plan.errors or plan.roots[0].op in ("select", "helper", *LOOPS)
            return self.line("return {}", f"{values[0]}[()]" if is_chosen else values[0])
        shape = f", {plan.shape}" if plan.shape else ""
        listed = f"{is_allowed}, [{', '.join(values)}], {self._outside()}{shape}"
        return self.line("return assembled({})", listed)

    def _is_missing(self, name: str) -> str:
        test = f"{self.language.module}.isnan({self.inputs[name]})"
        return f"{test}.any()" if name in self.domain.data else test

    def _outside(self) -> str:
        np, outside = self.language.module, self.plan.outside
        if not outside or outside.value is S.NaN or not self.domain.arguments:
            return f"{np}.nan"
        is_missing = " | ".join(map(self._is_missing, self.domain.arguments))
        return f"{np}.where({is_missing}, {np}.nan, {self.writer.result(outside)})"

    def _is_allowed(self) -> str:
        """The name of the condition that the arguments are in the domain, or "True"."""
        domain = self.domain
        if self.is_screened:
            ranges = {name: Range(is_integer=r.is_integer) for name, r in domain.ranges.items()}
            tests = [
                x for guard in guards(replace(domain, ranges=ranges)) for x in self._tests(guard)
            ]
        else:
            tests = [x for guard in guards(domain) for x in self._tests(guard)]
            unbounded = (name for name in domain.arguments if not domain.range_of(name).is_bounded)
            tests += [f"~{self._is_missing(name)}" for name in unbounded]
        if not tests:
            return "True"
        name = self.writer.names.new("is_allowed")
        self.line("{} = all_of(", name)
        with self.writer.block(")"):
            for test in tests:
                self.line("{},", test)
        return name

    def _tests(self, guard: Guard) -> list[str]:
        self.inputs[ENTRY.value] = self.inputs.get(guard.data, "")
        parts = guard.condition.args if guard.condition.op == "and" else [guard.condition]
        texts = self.writer.results(parts)
        return [f"({text}).all()" for text in texts] if guard.data else texts


def _ends(r: Range) -> str:
    """A range as `over_ranges` takes it."""
    low = "-np.inf" if r.low == -math.inf else repr(r.ends[0])
    high = "np.inf" if r.high == math.inf else repr(r.ends[1])
    return f"{low}, {high}, {r.smallest or 0!r}"


def public_function(language: Language, plan: Plan) -> PublicFunction:
    """The writer of a function in a language."""
    kinds = {"python": PublicFunction, "c": CFunction, "r": RFunction}
    return (ArrayFunction if language.is_vectorised else kinds[language.dialect])(language, plan)
