"""The laws in force at a step, as rewritings of its densities, means and probabilities."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice, product

from derive.manuscript.claims import WrittenClaim, is_numeral
from derive.manuscript.context.conventions import LawReading, law_readings, worked_out
from derive.manuscript.context.definitions import Rewriting
from derive.manuscript.context.probability import is_whole
from derive.manuscript.context.statements import WHOLE_LINE, StatedDensity, Statement, is_number
from derive.manuscript.float_check import counting_names
from derive.manuscript.linear import MOMENTS, is_moment, is_unknown
from derive.notation import plain, tree
from derive.notation.tex.shapes import free_names, map_operands, replaced, variable_of
from derive.notation.tree import Node

MAX_COMBINATIONS = 6  # of the readings of the laws in one step


@dataclass
class LawsInForce:
    """The latest statement on each variable, and the sets of letters that are independent."""

    statements: dict[str, Statement] = field(default_factory=dict)
    independent: Sequence[frozenset[str]] = ()
    recent: set[str] = field(default_factory=set)  # the variables that were described just now
    sentence: str = ""  # that the step stands in

    def of(self, node: Node) -> Statement | None:
        """What is stated of `X`, `X_1` or `X[i]`."""
        if isinstance(node, tree.Index):
            return self.statements.get(f"{node.base.text}[]") if len(node.indices) == 1 else None
        if not isinstance(node, tree.Name):
            return None
        family = re.sub(r"_([ijkmnt]|\d)$", "[]", node.text)
        return self.statements.get(node.text) or self.statements.get(family)

    def are_independent(self, letters: set[str]) -> bool:
        return any(letters <= stated for stated in self.independent)

    def subject_of(self, node: Node) -> tuple[Statement, Node] | None:
        """For `f_X(u)`, `p(x)` or `Pr(X = k)`, the statement on X and the point."""
        match node:
            case tree.Operator("p", (point,), given) if (statement := self.of(point)) and given:
                # The density of y given its own parameters, and not that of a parameter given y.
                known = {plain(x.base if isinstance(x, tree.Pow) else x) for x in given}
                names = statement.laws[0].names if statement.laws else set()
                is_all = all(x in known or not self.of(tree.Name(x)) for x in names)
                return (statement, point) if known <= names and is_all else None
            case tree.Operator("Pr", (tree.Relation((variable, point), ("=",)),), ()):
                statement = self.of(variable)
                is_mass = statement and all(law.is_discrete for law in statement.laws)
                is_symbol = isinstance(point, tree.Name) and not self.of(point)
                return (statement, point) if statement and is_mass and is_symbol else None
            case tree.Apply(tree.Name(name), (point,)) if re.match("[fp](_|$)", name):
                letter = name[2:] or (plain(point).upper() if isinstance(point, tree.Name) else "")
                statement = self.statements.get(letter)
                return (statement, point) if statement else None
        return None

    def rewritings(self, claim: WrittenClaim) -> list[Rewriting]:
        """One for each way to read the laws that the claim is about."""
        parts = list(claim.parts())
        found = list(_named_densities(parts))
        if not self.statements:
            return found
        about = {x.variable: x for x in self._concerned(parts)}
        named = [x for x in about.values() if x.laws]
        for laws in islice(product(*(x.laws for x in named)), MAX_COMBINATIONS if named else 0):
            chosen = {x.variable: law for x, law in zip(named, laws)}
            name = ", ".join(f"{x.replace('[]', '[i]')} ~ {law}" for x, law in chosen.items())
            if any(map(is_moment, parts)):
                name = ", ".join([name, *(text for law in laws for text in law.light_tails)])
            if any(x[1] == "M" for x in filter(None, map(self._customary, parts))):
                name = f"that the generating function exists; {name}"
            line = max(x.line for x in named)
            found.append(Rewriting(name, partial(self._under, chosen), line, is_last=False))
        for statement in self.statements.values():
            if statement.density and (
                statement.variable in about or statement.density.function.function in parts
            ):
                name = f"the density of {statement.variable}"
                found.append(Rewriting(name, partial(_integrated, statement), statement.line))
        return found

    def _customary(self, node: Node) -> tuple[Statement, str, Node] | None:
        """For `F_X(x)` or `M_X(t)`, the statement on X, the letter and the symbol."""
        match node:
            case tree.Apply(tree.Name(name), (tree.Name() as point,)) if name[:2] in ("F_", "M_"):
                statement = self.statements.get(name[2:])
                return (statement, name[0], point) if statement else None
        return None

    def _concerned(self, parts: list[Node]) -> Iterator[Statement]:
        for part in parts:
            if subject := self.subject_of(part):
                yield subject[0]
            elif meaning := self._customary(part):
                yield meaning[0]
            elif isinstance(part, tree.Operator) and part.name in (*MOMENTS, "Pr"):
                yield from filter(None, map(self.of, _atoms(part)))

    def _under(self, chosen: dict[str, LawReading], node: Node) -> Node:
        if (subject := self.subject_of(node)) and subject[0].variable in chosen:
            density, point = chosen[subject[0].variable].density(subject[1]), subject[1]
            if isinstance(point, tree.Index):  # the x_i of `y_i ~ Poisson(a x_i)` varies with y[i]
                members = [x for x in free_names(density) if re.fullmatch(r"[^_]+_[ijkt]", x)]
                data = {tree.Name(x): tree.Index(tree.Name(x[:-2]), point.indices) for x in members}
                return replaced(density, dict[Node, Node](data.items()))
            return density
        if (meaning := self._customary(node)) and (law := chosen.get(meaning[0].variable)):
            _, letter, point = meaning
            value = (
                law.distribution_function(point)
                if letter == "F"
                else law.generating_function(point)
            )
            return value or node
        if isinstance(node, tree.Operator):
            is_known = node.name in (*MOMENTS, "Pr")
            return (self._worked_out(node, chosen) if is_known else None) or node
        return map_operands(node, partial(self._under, chosen))

    def _worked_out(self, node: tree.Operator, chosen: dict[str, LawReading]) -> Node | None:
        """The closed form, if every symbol in the operator is a variable or is plainly a number."""
        inner = [x for x in tree.walk(node) if is_unknown(x)]
        if any(not isinstance(x, tree.Operator) or x.name not in (*MOMENTS, "Pr") for x in inner):
            return None
        stated = {atom: self.of(atom) for atom in _atoms(node)}
        laws = {a: chosen[x.variable] for a, x in stated.items() if x and x.variable in chosen}
        parameters = set().union(*(law.names for law in laws.values()))
        others = (stated.keys() - laws.keys()) - set(map(tree.Name, parameters))
        if not laws or any(stated[x] or not re.fullmatch("[a-z]", plain(x)) for x in others):
            return None
        if any(self.of(tree.Name(name)) or re.search("_[ijkt]$", name) for name in parameters):
            return None  # a random parameter, or one that varies over a family
        is_summed = any(map(variable_of, tree.walk(node)))
        letters = {re.sub(r"[_\[].*", "", plain(atom)) for atom in laws}
        if (len(laws) > 1 or is_summed) and not self.are_independent(letters):
            return None
        members = [plain(atom) for atom in laws if "[]" in getattr(stated[atom], "variable", "")]
        if len(members) > 1 and (not is_summed or any("[" not in x for x in members)):
            return None  # X_i and X_j may be the same member
        subjects = {
            f"{atom.base.text}[i]" if isinstance(atom, tree.Index) else plain(atom): law
            for atom, law in laws.items()
        }
        assume = [f"{name} ~ {law.text}" for name, law in subjects.items()]
        assume += [text for law in laws.values() for text in law.light_tails]
        assume += [f"{count} positive integer" for count in sorted(counting_names(node))]
        shifted = replaced(node, {atom: law.shifted(atom) for atom, law in laws.items()})
        return worked_out(shifted, ", ".join(assume))


def _atoms(node: Node) -> Iterator[Node]:
    """The symbols and the elements of data in a formula."""
    if isinstance(node, tree.Name | tree.Index):
        yield node
    else:
        for part in tree.children(node):
            yield from _atoms(part)


def density_call(node: Node) -> tuple[str, Node, list[LawReading]] | None:
    r"""The name, the point and the readings of `\mathcal{N}(x \mid m, v)` or `Gam(x; a, b)`."""
    match node:
        case tree.Apply(tree.Name(name), (x, *arguments)) if arguments:
            pass
        case tree.Operator(name, (x,), given) if given:
            arguments = list(given)
        case _:
            return None
    is_named = (len(name) > 1 or name == "N") and all(map(is_number, (x, *arguments)))
    laws = law_readings(name, arguments) if is_named and not is_numeral(x) else []
    return (name, x, laws) if laws else None


def _named_densities(parts: list[Node]) -> Iterator[Rewriting]:
    """Each name is read in one way throughout the step."""
    calls = {name: laws for name, _, laws in filter(None, map(density_call, parts))}
    choices = product(*(range(len(laws)) for laws in calls.values()))
    for choice in islice(choices, MAX_COMBINATIONS if calls else 0):
        chosen = dict(zip(calls, choice))
        laws = ", ".join(str(calls[name][k]) for name, k in chosen.items())
        yield Rewriting(f"the density of {laws}", partial(_densities, chosen), is_last=False)


def _densities(chosen: dict[str, int], node: Node) -> Node:
    if (call := density_call(node)) and call[0] in chosen:
        name, x, laws = call
        return laws[min(chosen[name], len(laws) - 1)].density(x)
    match node:
        case tree.Call("Sum" | "Integral" as total, (body, tree.Items((x, tree.Text())) as span)):
            call = density_call(body)
            is_own = call and call[1] == x and plain(x) not in call[2][0].names and is_whole(span)
            if call and is_own and call[2][0].is_discrete == (total == "Sum"):
                return tree.Number("1")
    return map_operands(node, partial(_densities, chosen))


def _integrated(statement: Statement, node: Node) -> Node:
    """Means, and integrals over the whole line, as integrals over the support of a density."""
    assert isinstance(density := statement.density, StatedDensity)
    variable, (x,) = tree.Name(statement.variable), density.function.arguments

    def mean(body: Node) -> Node:
        weighted = tree.Mul((replaced(body, {variable: x}), density.formula))
        return tree.Call("Integral", (weighted, tree.Items((x, *density.ends))))

    match node:
        case tree.Operator("E" | "Var" as name, (body,), ()) if free_names(body) == {variable.text}:
            if not any(map(is_unknown, tree.walk(body))):
                two = tree.Number("2")
                spread = tree.Add((mean(tree.Pow(body, two)), tree.Neg(tree.Pow(mean(body), two))))
                return mean(body) if name == "E" else spread
        case tree.Call("Integral", (body, tree.Items((y, *ends)))) if tuple(ends) == WHOLE_LINE:
            at_y = replaced(density.function, {x: y})
            if at_y in (body.factors if isinstance(body, tree.Mul) else (body,)):
                inside = replaced(body, {at_y: replaced(density.formula, {x: y})})
                return tree.Call("Integral", (inside, tree.Items((y, *density.ends))))
    return map_operands(node, partial(_integrated, statement))
