"""Bellman's equations of a finite decision process, solved and checked in a model."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import sympy

from derive.errors import InputError
from derive.model import Curve, Model
from derive.model.solving.solved_value import SolvedValue
from derive.notation import Formula, from_sympy, plain, tree
from derive.notation.layout import times
from derive.notation.tree import Node
from derive.theory.decisions.policies import Action, State, evaluate, policy_iteration
from derive.theory.decisions.process import DecisionProcess, written
from numeric.exact import Evaluator


def decision_process(
    model: Model, moves: Mapping[State, Mapping[Action, Any]], discount: Formula = "gamma"
) -> DecisionProcess:
    """Derive the optimal values, as the results `V_STATE` and `Q_STATE_ACTION`.

    `moves[state][action]` is (next state, reward), or a list of (probability, next state, reward).
    A state with no moves ends the episode.
    """
    process = DecisionProcess(model, moves, discount)
    _check_names(process)
    model.section("Bellman's equations")
    model.say(
        "The value `Q` of an action is its mean reward plus the discounted value `V` of the next "
        "state. The value of a state is that of its best action, or 0 if the episode has ended. "
        "With a discount under 1 these equations are a contraction, so they have just one "
        "solution. Policy iteration proposes these values."
    )
    for state in process.Q:
        model.define(_name("V", state), process.V[state])
    model.say("They solve the equations:")
    for state, values in process.Q.items():
        for action, value in values.items():
            name, backup = _name("Q", state, action), _backup(process, state, action)
            model.define(name, backup, show=False)
            result = model.derive(name, name).by_definition("Bellman's equation")
            if plain(backup) != plain(value):
                _equals(process, result, value, "substitute")
        best = tree.Call("Max", tuple(tree.Name(_name("Q", state, action)) for action in values))
        result = model.derive(_name("V", state), best if len(values) > 1 else best.arguments[0])
        _equals(process, result, process.V[state], f"which is `{result.name}`")
        model.simulates(result.name, partial(process.returns, state))
    _keep_to_the_range(model, process)
    _show_policies(model, process)
    return process


def _keep_to_the_range(model: Model, process: DecisionProcess) -> None:
    """Outside the model's assumptions another policy may be best, so there `V` names nothing."""
    for state in process.Q:
        result = model[name := _name("V", state)]
        value = SolvedValue(result, name, process.V[state], model.facts, result.verdict)
        model.definitions[name] = replace(model.definitions[name], result=value)


def show_learning(
    model: Model,
    process: DecisionProcess,
    at: Mapping[str, Any],
    steps: int = 20_000,
    retention: float | None = None,
) -> None:
    """Add a table and a plot of how a seeded run of Q-learning nears the exact values."""
    moves, discount = process.at(at)
    _, exact = evaluate(moves, discount, policy_iteration(moves, discount))
    pairs = [(state, action) for state in exact for action in exact[state]]

    def error(steps: int) -> float:
        learnt = process.learn(steps, at, retention=retention)
        return max(abs(learnt[s][a] - float(exact[s][a])) for s, a in pairs)

    where = "".join(f", `{name} = {value}`" for name, value in at.items())
    counts = [max(steps // 2**k, 1) for k in range(7, -1, -1)]
    model.table(
        f"The largest error of Q-learning from random play{where}.",
        ["steps", "largest error"],
        [[count, float(f"{error(count):.2g}")] for count in counts[1::2]],
    )
    model.plot(
        "Q-learning converges to the exact values.",
        lambda: [Curve("", counts, [max(error(count), 1e-16) for count in counts])],
        x="steps",
        y="largest error",
        log_x=True,
        log_y=True,
    )


def _equals(process: DecisionProcess, result: Any, value: sympy.Expr, reason: str) -> None:
    """One policy is checked afresh by the prover; several by the verification theorem."""
    if len(process.policies) == 1:
        result.equals(value, reason)
    else:
        result.record(value, reason, process.optimality)


def _show_policies(model: Model, process: DecisionProcess) -> None:
    model.section("The best policy")
    for policy in process.policies:
        where = " and ".join(f"`{plain(c)}`" for c in process.conditions(policy))
        actions = list(dict.fromkeys(action for values in policy.Q.values() for action in values))
        rows = [
            [
                str(state),
                *(written(values[a]) if a in values else "" for a in actions),
                " or ".join(map(str, policy.best_actions(state))),
            ]
            for state, values in policy.Q.items()
        ]
        caption = f"The optimal `Q` {f'where {where}' if where else 'everywhere'}."
        model.table(caption, ["state", *map(str, actions), "best"], rows)
    if len(process.symbols) == 1:
        (x,) = process.symbols
        points = ", ".join(_breakpoint(x, point) for point in process.breakpoints)
        model.say(
            f"The best policy changes at {points}."
            if points
            else f"One policy is best for every `{x}`."
        )
        model.plot("The value of each state.", lambda: _curves(model, process), x=f"`{x}`", y="`V`")


def _breakpoint(x: sympy.Symbol, point: sympy.Expr) -> str:
    for root in point.atoms(sympy.CRootOf):
        polynomial = sympy.minimal_polynomial(point, x) if point != root else root.poly(x)
        return f"the root of `{plain(polynomial)}` near {float(point):.6g}"
    return f"`{x} = {plain(point)}`"


def _curves(model: Model, process: DecisionProcess) -> Iterator[Curve]:
    (x,) = process.symbols
    low, high = map(float, model.facts.bounds(x))
    marks = [float(point) for point in process.breakpoints] or [min(max(low, 0), high)]
    low, high = max(low, min(marks) - 5), min(high, max(marks) + 5)
    xs = [low + (high - low) * (i + 0.5) / 100 for i in range(100)]
    for value in dict.fromkeys(process.V[state] for state in process.Q):
        label = ", ".join(str(state) for state in process.Q if process.V[state] == value)
        yield Curve(label, xs, list(map(Evaluator(value, [x]).double, xs)))


def _backup(process: DecisionProcess, state: State, action: Action) -> Node:
    """The right side of Bellman's equation for an action."""
    terms = []
    for p, following, reward in process.moves[state][action]:
        gain = [from_sympy(reward)] if reward != 0 else []
        if following in process.Q:
            gain.append(times([from_sympy(process.discount), tree.Name(_name("V", following))]))
        if gain:
            total = tree.Add(tuple(gain)) if len(gain) > 1 else gain[0]
            terms.append(total if p == 1 else times([from_sympy(p), total]))
    return tree.Add(tuple(terms)) if len(terms) > 1 else (terms or [tree.Number("0")])[0]


def _name(letter: str, *labels: State | Action) -> str:
    words = re.findall("[A-Za-z0-9]+", " ".join(map(str, labels)).replace("-", "m"))
    return "_".join([letter, *words])


def _check_names(process: DecisionProcess) -> None:
    labels = [(s,) for s in process.Q] + [(s, a) for s in process.Q for a in process.Q[s]]
    seen: dict[tuple[int, str], tuple] = {}
    for label in labels:
        if (other := seen.setdefault((len(label), _name("", *label)), label)) != label:
            raise InputError(f"{other} and {label} must differ in their Latin letters or digits.")
