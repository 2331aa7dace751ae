"""Finite Markov chains. Each question becomes linear equations, which the model solves."""

import re
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import sympy
from sympy import Expr

from derive.errors import InputError, suggest
from derive.model import algebra, blame
from derive.model.algebra import equation
from derive.model.chain import Chain
from derive.model.probability.outcomes import as_meant
from derive.model.solving.linear import solve_system
from derive.model.solving.problem import solve
from derive.model.solving.solution import Solution
from derive.model.solving.systems import gaps_of
from derive.notation import Formula, as_node, from_sympy, plain, to_sympy, tree
from derive.notation.editing import fresh_name
from derive.notation.tree import Node
from derive.proof import Verdict, verify
from derive.proof.kernel import prover
from derive.proof.kernel.axioms import Axiom
from derive.proof.search import tidying

if TYPE_CHECKING:
    from derive.model.model import Model

MAX_WORKED = 6  # states of a chain whose stationary law is found in several steps

State = Hashable
Transitions = Mapping[State, Mapping[State, Formula]] | Sequence[Sequence[Formula]] | Formula


class MarkovChain:
    """A chain in discrete time. `moves[s][t]` is the chance of a step from s to t, if not 0.

    Each method adds a result: with one value if it is told the state, or else one for each state.
    """

    def __init__(
        self, model: "Model", transitions: Transitions, states: Iterable[State] | None = None
    ) -> None:
        self.model = model
        rows = _rows(model, transitions, states)
        self.states = list(dict.fromkeys([*rows, *(t for row in rows.values() for t in row)]))
        self.moves: dict[State, dict[State, Expr]] = {}
        for state in self.states:
            if state not in rows:
                raise self._error(
                    f"state {state} has no row. If it is absorbing, write {{{state!r}: 1}}."
                )
            chances = {t: model.held_expr(as_meant(p)) for t, p in rows[state].items()}
            self.moves[state] = {t: p for t, p in chances.items() if self._is_possible(p)}
            self._check_law(self.moves[state], f"the probabilities of the steps from {state}")
        self._labels = {
            s: re.sub(r"\W+", "_", str(s).replace("-", "m")).strip("_") for s in self.states
        }
        if len({*self._labels.values()} - {""}) < len(self.states):
            self._labels = {s: str(k) for k, s in enumerate(self.states, 1)}

    def show(self) -> None:
        """Add the transition matrix to the model's document, as a table."""
        rows = [[str(s), *(self.moves[s].get(t, 0) for t in self.states)] for s in self.states]
        header = ["from", *(f"to {t}" for t in self.states)]
        self.model.table("The transition probabilities.", header, rows)

    def stationary(self, name: str, state: State | None = None) -> Solution:
        """The stationary law, from the balance equations."""
        pi = self._unknowns("pi", self.states)
        balance = [equation(pi[t], self._inflow(t, pi)) for t in self.states]
        total = equation(algebra.total([*pi.values()]), as_node(1))
        result = self._solve(name, [total, *balance], pi, state)
        if result.unique and 1 < len(pi) <= MAX_WORKED:
            self._add_elimination(result, pi, [total, *balance])
        return result

    def _add_elimination(
        self, result: Solution, pi: Mapping[State, tree.Name], equations: Sequence[tree.Relation]
    ) -> None:
        """Before the one solution: the flows balance, and each share is a multiple of the first."""
        facts, (first, *others) = result.facts, map(to_sympy, pi.values())
        flows = [self._flows(s, pi) for s in self.states[:-1]]
        total, *old = (gap for x in equations for gap in gaps_of(x))
        new = [gap for x in flows for gap in gaps_of(x)]
        found = solve_system(new, others)
        if not found or len(found.values) < len(others) or not facts.is_nonzero(found.minor):
            return
        ratios = {x: tidying.factor(found.values[x] / first, facts) for x in others}
        values, scale = {x: r * first for x, r in ratios.items()}, sympy.Add(1, *ratios.values())
        if 0 in ratios.values() or not facts.is_nonzero(scale):
            return
        # The last balance equation is minus the sum of the others. Each line has one solution.
        zeros = [sympy.Add(*old), *(a - b for a, b in zip(old, new))]
        zeros += [x.xreplace(values).xreplace({first: 1 / scale}) for x in (total, *new)]
        verdict = Verdict.by(Axiom.ELIMINATION, *(verify(x, 0, assume=facts) for x in zeros))
        if verdict.status != "proved" or verdict.conditions:
            return
        last = result.steps.pop()
        reason = "flow out equals flow in; one equation is redundant"
        result.conclude(algebra.joined("&", [equations[0], *flows]), reason, verdict)
        parts = algebra.total([as_node(1), *map(from_sympy, ratios.values())])
        whole = equation(tree.Mul((parts, as_node(first))), as_node(1))
        shares = [equation(as_node(x), from_sympy(value)) for x, value in values.items()]
        result.conclude(algebra.joined("&", [*shares, whole]), f"write each in `{first}`", verdict)
        result.steps.append(last)

    def _flows(self, state: State, law: Mapping[State, Node]) -> tree.Relation:
        """The balance of a state: what leaves for the others, and what comes from them."""
        leaving = sympy.Add(*(p for t, p in self.moves[state].items() if t != state))
        others = {s: x for s, x in law.items() if s != state}
        return equation(algebra.scaled(leaving, law[state]), self._inflow(state, others))

    def after(
        self,
        name: str,
        steps: Formula,
        start: State | Mapping[State, Formula],
        end: State | None = None,
    ) -> Chain:
        """The law after some steps, a symbol or a number, from a state or from an initial law."""
        initial = start if isinstance(start, Mapping) else {start: 1}
        law = {self._state(s): self.model.held_expr(as_meant(p)) for s, p in initial.items()}
        self._check_law(law, "the initial probabilities")
        n = self.model.read(steps)
        if isinstance(n, tree.Number) and to_sympy(n).is_Integer:
            return self._matrix_power(name, n, law, end)
        if not isinstance(n, tree.Name):
            raise self._error(f"the number of steps is a symbol or a whole number, not {plain(n)}.")
        chances = [*law.values(), *(p for row in self.moves.values() for p in row.values())]
        if sympy.Tuple(*chances).has(to_sympy(n)):
            raise self._error(f"{n.text} is in the probabilities. Count the steps by another name.")
        reached = self._reached(law)
        p = self._unknowns("p", [s for s in self.states if s in reached or s == end])

        def at(index: Node) -> dict[State, Node]:
            return {s: tree.Apply(f, (index,)) for s, f in p.items()}

        now, then, first = at(n), at(tree.Add((n, as_node(1)))), at(as_node(0))
        equations = [equation(then[t], self._inflow(t, now)) for t in p]
        equations += [equation(first[s], as_node(law.get(s, 0))) for s in p]
        return self._solve(name, equations, p, end)

    def hitting_probability(
        self, name: str, target: State | Collection[State], start: State | None = None
    ) -> Solution:
        """The chance of ever being in the target, by first-step analysis."""
        goal = self._targets(target)
        h = self._unknowns("h", self._before(goal, start))
        later = {s: self._next(s, h) for s in h if s not in goal and goal & self._reached([s])}
        equations = [equation(h[s], later.get(s, as_node(int(s in goal)))) for s in h]
        return self._solve(name, equations, h, start)

    def hitting_time(
        self, name: str, target: State | Collection[State], start: State | None = None
    ) -> Solution:
        """The mean number of steps to the target, by first-step analysis. It is 0 from inside."""
        goal = self._targets(target)
        t = self._unknowns("t", self._before(goal, start))
        if stuck := [s for s in t if not goal & self._reached([s])]:
            raise self._error(
                f"the target cannot be reached from {stuck[0]}, so the mean time is infinite. "
                "Add that state to the target, or start where it cannot be reached."
            )
        later = {s: algebra.total([as_node(1), self._next(s, t)]) for s in t if s not in goal}
        return self._solve(name, [equation(t[s], later.get(s, as_node(0))) for s in t], t, start)

    def _solve(
        self,
        name: str,
        equations: Sequence[Node],
        unknowns: Mapping[State, tree.Name],
        state: State | None,
    ) -> Solution:
        wanted = unknowns if state is None else [self._state(state)]
        labels = {unknowns[s].text: self._labels[s] for s in wanted}
        return solve(self.model, name, equations, [*unknowns.values()], labels=labels)

    def _matrix_power(
        self, name: str, n: Node, law: Mapping[State, Expr], end: State | None
    ) -> Chain:
        row = sympy.ImmutableMatrix([[law.get(s, 0) for s in self.states]])
        P = sympy.ImmutableMatrix(
            [[self.moves[s].get(t, 0) for t in self.states] for s in self.states]
        )
        line: Node = tree.Mul((from_sympy(row), tree.Pow(from_sympy(P), n)))
        if end is not None:
            column = sympy.ImmutableMatrix([int(s == self._state(end)) for s in self.states])
            line = tree.Call("trace", (tree.Mul((*tree.children(line), from_sympy(column))),))
        return self.model.derive(name, line).simplify("multiply the matrices")

    def _unknowns(self, letter: str, states: Sequence[State]) -> dict[State, tree.Name]:
        """pi_1, pi_2, ..., or another letter if the model has a meaning for one of those."""
        model = self.model
        mine = {
            x for row in self.moves.values() for p in row.values() for x in map(str, p.free_symbols)
        }
        taken = {x.rpartition("_")[0] for x in (*model.names, *model.results, *mine)}
        letter = fresh_name(taken, letter, "uvw")
        return {s: tree.Name(f"{letter}_{self._labels[s]}") for s in states}

    def _inflow(self, state: State, law: Mapping[State, Node]) -> Node:
        sources = (s for s in law if state in self.moves[s])
        return algebra.total([algebra.scaled(self.moves[s][state], law[s]) for s in sources])

    def _next(self, state: State, values: Mapping[State, Node]) -> Node:
        return algebra.total([algebra.scaled(p, values[t]) for t, p in self.moves[state].items()])

    def _reached(self, start: Iterable[State], stop: Collection[State] = ()) -> set[State]:
        """The states on the paths from some others, which end on coming to `stop`."""
        found = list(start)
        for state in found:  # the list grows as it is read
            found += [t for t in self.moves[state] if t not in found and state not in stop]
        return set(found)

    def _before(self, goal: Collection[State], start: State | None) -> list[State]:
        reached = self._reached(self.states if start is None else [self._state(start)], goal)
        return [s for s in self.states if s in reached]

    def _targets(self, target: Any) -> set[State]:
        is_several = isinstance(target, list | set | range | tuple) and target not in self.states
        return set(map(self._state, target if is_several else [target]))

    def _state(self, state: State) -> State:
        if state not in self.states:
            names = [*map(str, self.states)]
            advice = suggest(str(state), {*names} - {str(state)}) or f" It has: {self.states}."
            raise self._error(f"the chain has no state {state!r}.{advice}")
        return state

    def _is_possible(self, chance: Expr) -> bool:
        """Which states can be reached depends on this: 1 - a - b is 0 if a + b = 1 is assumed."""
        facts = self.model.facts
        return chance != 0 and (facts.is_nonzero(chance) or not prover.is_zero(chance, facts))

    def _check_law(self, law: Mapping[State, Expr], what: str) -> None:
        total = sympy.Add(*law.values())
        if total != 1 and self.model.verify(total, 1).status != "proved":
            raise self._error(f"{what} add up to {plain(total)}, which is not shown to be 1.")
        for p in law.values():
            if (
                not self.model.facts.is_nonnegative(p)
                and self.model.verify(sympy.Ge(p, 0, evaluate=False)).status != "proved"
            ):
                raise self._error(f"among {what}, {plain(p)} may be negative. Assume its range.")

    def _error(self, why: str) -> InputError:
        return InputError(f"{blame.caller()}: {why}")


def _rows(
    model: "Model", transitions: Any, states: Iterable[State] | None
) -> Mapping[State, Mapping[State, Formula]]:
    """A row for each state. Those of a matrix are numbered from 1, unless they are named."""
    if isinstance(transitions, Mapping) and all(
        isinstance(r, Mapping) for r in transitions.values()
    ):
        return transitions
    if isinstance(transitions, str):
        is_bare = transitions.lstrip().startswith("[")
        transitions = model.held_expr(f"Matrix({transitions})" if is_bare else transitions)
    rows = transitions.tolist() if hasattr(transitions, "tolist") else transitions
    is_list = isinstance(rows, list | tuple) and all(isinstance(r, list | tuple) for r in rows)
    names = list(range(1, len(rows) + 1) if states is None else states) if is_list else []
    if not names or any(len(x) != len(set(names)) for x in (names, rows, *rows)):
        raise InputError(
            f"{blame.caller()}: give the transitions as a square matrix with a row for each state, "
            'or as in {"dry": {"dry": "1 - a", "wet": "a"}, "wet": {"dry": 1}}.'
        )
    return {state: dict(zip(names, row)) for state, row in zip(names, rows)}
