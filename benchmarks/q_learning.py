"""Q-learning beside pymdptoolbox."""

from time import process_time

import mdptoolbox.example
import mdptoolbox.mdp
import numpy as np

import numeric

DISCOUNT = 0.9
STEPS = 100_000


def problems():
    """Transition and reward arrays, both indexed by action, state and next state."""
    for states in (3, 30):
        P, R = mdptoolbox.example.forest(S=states)
        yield f"forest, {states} states", P, np.broadcast_to(R.T[:, :, None], P.shape).copy()
    rng = np.random.default_rng(0)
    for states, actions in ((10, 3), (100, 5)):
        shape = (actions, states, states)
        P = rng.multinomial(64, rng.dirichlet(np.full(states, 0.2), shape[:2])) / 64
        yield f"random, {states} states, {actions} actions", P, rng.uniform(-1, 1, shape)


def as_moves(P, R):
    """The same process as `numeric.q_learning` takes it."""
    return {
        s: {
            a: [(P[a, s, to], to, R[a, s, to]) for to in np.flatnonzero(P[a, s]).tolist()]
            for a in range(len(P))
        }
        for s in range(P.shape[1])
    }


def ours(P, R):
    Q = numeric.q_learning(as_moves(P, R), DISCOUNT, STEPS)
    return np.array([list(row.values()) for row in Q.values()])


def theirs(P, R):
    np.random.seed(0)
    learner = mdptoolbox.mdp.QLearning(P, R, DISCOUNT, n_iter=STEPS)
    learner.run()
    return learner.Q


def optimal(P, R):
    """Q* by value iteration."""
    Q = np.zeros(P.shape[:2])
    for _ in range(400):
        Q = (P * (R + DISCOUNT * Q.max(axis=0))).sum(axis=2)
    return Q.T


def timed(learn, P, R):
    """Steps a second, and the largest error."""
    seconds = []
    for _ in range(2):
        start = process_time()
        Q = learn(P, R)
        seconds.append(process_time() - start)
    return STEPS / min(seconds), abs(Q - optimal(P, R)).max()


def measure() -> str:
    lines = [
        "## Q-learning",
        "",
        f"Steps a second of CPU time over {STEPS:,} steps at discount {DISCOUNT}, set-up included, "
        "and the largest error against value iteration. `numeric.q_learning` plays at random; "
        "pymdptoolbox's `QLearning` grows greedy.",
        "",
        "| Process | derive | pymdptoolbox | Ratio | Error, derive | Error, pymdptoolbox |",
        "|---|--:|--:|--:|--:|--:|",
    ]
    for name, P, R in problems():
        (speed, error), (peer, peer_error) = timed(ours, P, R), timed(theirs, P, R)
        lines.append(
            f"| {name} | {speed:,.0f} | {peer:,.0f} | {speed / peer:.0f}x "
            f"| {error:.2g} | {peer_error:.2g} |"
        )
    return "\n".join(lines)


if __name__ == "__main__":
    print(measure())
