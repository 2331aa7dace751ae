"""A hopping robot: the best way along a plank, exactly and by Q-learning.

The robot moves one state left or right, or hops two to the right. The first state is a hole and
the last is its goal; either ends the episode, as does hopping off the end. The blog's table of
rewards is lost, so the default rewards are a reconstruction that gives the blog's policy.
"""

from fractions import Fraction

from derive import InputError, Model, decision_process, show_learning

REWARDS = (-10, 0, 0, -1, 0, 0, 10)
STRIDES = {"left": -1, "right": 1, "hop": 2}


def build(
    rewards: tuple = REWARDS,
    penalty: str = "1",
    discount: str = "gamma",
    retention: Fraction = Fraction(1, 2),
    assume: str = "",
) -> Model:
    """`rewards` pay for entering each state and `penalty` for moving left; any may be a symbol."""
    if not isinstance(rewards, tuple | list) or not 3 <= len(rewards) <= 50:
        raise InputError("rewards takes one entry for each of 3 to 50 states, such as -10,0,g,10.")
    if not isinstance(retention, int | float | Fraction) or not 0 <= retention < 1:
        raise InputError(f"retention must be at least 0 and under 1, not {retention}.")
    ranges = [f"0 <= {discount} < 1"] if str(discount).isidentifier() else []
    model = Model("A hopping robot", assume=", ".join(filter(None, [*ranges, assume])))
    states = [f"S{i}" for i in range(1, len(rewards) + 1)]
    model.table(
        f"The reward for entering each state. Moving left costs a further `{penalty}`.",
        states,
        [map(model.expr, rewards)],
    )

    moves: dict = {state: {} for state in [*states, "off"]}
    for i, state in enumerate(states[1:-1], 1):
        for action, stride in STRIDES.items():
            reward = model.expr([*rewards, 0][i + stride]) - model.expr(penalty) * int(stride < 0)
            moves[state][action] = (list(moves)[i + stride], reward)
    process = decision_process(model, moves, discount)

    model.section("Q-learning")
    model.say(
        "The robot keeps a share `beta` of its old estimate, and takes the rest from the reward "
        "`r` and its estimate for the next state, discounted by `alpha`. Let these estimates be "
        "off by `u` and `v`, each at most `epsilon`. Then the new estimate is closer."
    )
    (
        model.derive(
            "learning_error",
            "Abs(beta*(Qstar + u) + (1 - beta)*(r + alpha*(Vstar + v)) - Qstar)",
            assume="Qstar = r + alpha*Vstar, 0 <= beta < 1, 0 <= alpha < 1, epsilon > 0, "
            "-epsilon <= u <= epsilon, -epsilon <= v <= epsilon",
        )
        .equals("Abs(beta*u + (1 - beta)*alpha*v)", "Bellman's equation")
        .at_most("(beta + (1 - beta)*alpha)*epsilon", "the triangle inequality")
        .less_than("epsilon", "since `alpha < 1`")
    )
    if all(symbol.name == discount for symbol in process.symbols) and not assume:
        at = {symbol.name: Fraction(9, 10) for symbol in process.symbols}
        show_learning(model, process, at, steps=2000, retention=float(retention))

    if (tuple(rewards), str(penalty), discount, assume) == (REWARDS, "1", "gamma", ""):
        _errata(model)
    return model


def _errata(model: Model) -> None:
    model.erratum(
        "the blog",
        printed="Q_S3_hop = gamma*Q_S5_right",
        correct="Q_S3_hop = gamma*Max(Q_S5_left, Q_S5_right, Q_S5_hop)",
        remark="The maximum is taken over the present action, on which the next value does not "
        "depend. That leaves the next action free, here as a step right. It must be over the next.",
    )
    model.erratum(
        "the blog",
        printed="Q_S4_left + 1 = Q_S4_right",
        correct="Q_S4_left + 1 < Q_S4_right",
        remark="Left is said to tie with right when it has no penalty. With these rewards, the "
        "discount alone makes it worse.",
        assume="gamma > 0",
    )
    model.erratum(
        "the blog",
        printed="Q_S5_hop <= 1",
        correct="Q_S5_hop = 10",
        remark="The entries of `Q` are read as chances. They are values.",
    )
