"""Each exercise on random inputs, so that an answer which is right only by chance fails.

Every function here takes an answer and a generator, and returns numbers that depend on the
answer's behaviour alone, not on its style. expected.json has what the solutions give.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

type Rng = np.random.RandomState
ROUNDS = 12
VARIATIONS: dict[str, Callable[[Any, Rng], Any]] = {}


def variation[F: Callable[[Any, Rng], Any]](function: F) -> F:
    VARIATIONS[function.__name__.removeprefix("vary_")] = function
    return function


def results(name: str, answer: Any, seed: int) -> list[Any]:
    return [VARIATIONS[name](answer, np.random.RandomState([seed, i])) for i in range(ROUNDS)]


def values(rng: Rng, *shape: int) -> np.ndarray:
    """Sometimes all negative, as in MountainCar, and sometimes not."""
    return (rng.uniform(-4, 4, shape) + rng.choice([-5, 0, 5])).round(2)


def fraction(rng: Rng) -> float:
    return round(rng.uniform(0.1, 0.95), 2)


@variation
def vary_discounted_return(f: Any, rng: Rng) -> Any:
    return [f(values(rng, n).tolist(), fraction(rng)) for n in (1, rng.randint(2, 12))]


@variation
def vary_bellman_backup(f: Any, rng: Rng) -> Any:
    actions, states = rng.choice([2, 3, 4, 5], 2, replace=False)
    transitions = rng.dirichlet(np.ones(states), (actions, states))
    return f(transitions, values(rng, actions, states), values(rng, states), fraction(rng))


@variation
def vary_has_converged(f: Any, rng: Rng) -> Any:
    old, tolerance = values(rng, 6), rng.choice([1e-3, 0.01, 0.1, 2])
    one = np.eye(6)[rng.randint(6)]
    moves = [1.3 * one, -1.3 * one, 0.8 * one, rng.choice([-0.9, 0.9], 6), 9 * one - 1.5, 0 * one]
    return [f(old.copy(), old + tolerance * move, tolerance) for move in moves]


@variation
def vary_epsilon_greedy(f: Any, rng: Rng) -> Any:
    """Whether each action comes up as often as it should, to within five standard errors."""
    q, epsilon, draws = values(rng, 5)[: rng.randint(2, 6)], rng.choice([0, 0.2, 0.6, 1]), 1500
    q += np.arange(len(q)) / 1000  # no ties
    shares = (
        np.bincount([f(q.copy(), epsilon, rng) for _ in range(draws)], minlength=len(q)) / draws
    )
    due = epsilon / len(q) + (1 - epsilon) * (q == q.max())
    return np.abs(shares - due) <= 5 * np.sqrt(due * (1 - due) / draws) + 1e-9


@variation
def vary_q_update(f: Any, rng: Rng) -> Any:
    q, reward = values(rng, 2).tolist()
    q_next, alpha, gamma = values(rng, rng.randint(2, 6)), fraction(rng), fraction(rng)
    return [f(q, reward, q_next.copy(), ended, alpha, gamma) for ended in (False, True)]


@variation
def vary_to_cell(f: Any, rng: Rng) -> Any:
    low, sizes, n_states = values(rng, 2), rng.uniform(0.1, 5, 2), rng.randint(5, 60)
    inside = (rng.randint(n_states, size=2) + rng.uniform(0.1, 0.9, 2)) / n_states
    return f(low + sizes * inside, low, low + sizes, n_states)


@variation
def vary_td_targets(f: Any, rng: Rng) -> Any:
    batch = rng.randint(4, 7)
    q_next = values(rng, batch, rng.randint(2, 5))
    return f(values(rng, batch), q_next, rng.rand(batch) < 0.4, fraction(rng))


@variation
def vary_copy_op(f: Any, rng: Rng) -> Any:
    shapes = [(2, 2), (2,), (2, 2), (3,), (1, 2)][: rng.randint(1, 6)]
    return try_copy_op(f, *([values(rng, *shape) for shape in shapes] for _ in range(2)))


def try_copy_op(copy_op: Any, *initial_values: list[Any]) -> Any:
    """All the variables' values after the op has run, the primary network's first."""
    from common.graph import Session, new_graph, tf  # slow to import, and few notebooks need it

    with new_graph("cpu", np.random.RandomState(0)) as device:
        primary, target = ([tf.Variable(x * 0) for x in network] for network in initial_values)
        if (op := copy_op(primary[:], target[:])) is None:
            return None
        with Session(device, "") as sess:
            for network, numbers in zip((primary, target), initial_values, strict=True):
                for variable, value in zip(network, numbers, strict=True):
                    variable.load(value, sess)
            sess.run(op)
            return np.concatenate(sess.run([*primary, *target]), axis=None)


@variation
def vary_loss_of(f: Any, rng: Rng) -> Any:
    batch, actions = rng.randint(3, 7), rng.randint(2, 5)
    return f(values(rng, batch, actions), rng.randint(actions, size=batch), values(rng, batch))


@variation
def vary_RingBuffer(f: Any, rng: Rng) -> Any:
    """After each item: how many were drawn, and which of all the items were among them."""
    size = rng.randint(2, 7)
    ring, items, seen = f(size), rng.permutation(2 * size + 2).tolist(), []
    for item in items:
        ring.add(item)
        drawn = list(ring.sample(rng, 150 + item))
        seen.append([len(drawn), None in drawn, sum(2**x for x in set(drawn) - {None})])
    return seen


@variation
def vary_double_targets(f: Any, rng: Rng) -> Any:
    batch, actions = rng.randint(3, 7), rng.randint(2, 5)
    q_primary = values(rng, batch, actions) + np.arange(actions) / 1000  # no ties
    return f(values(rng, batch), q_primary, values(rng, batch, actions), fraction(rng))


@variation
def vary_conv_layer(f: Any, rng: Rng) -> Any:
    ranges = [(20, 90), (1, 9), (8, 65), (2, 9), (1, 6)]
    return f(*(int(rng.randint(*ends)) for ends in ranges))


@variation
def vary_push_frame(f: Any, rng: Rng) -> Any:
    height, width = rng.choice([1, 2, 3], 2)
    return f(values(rng, height, width, 4), values(rng, height, width))


@variation
def vary_motion(f: Any, rng: Rng) -> Any:
    return f(*rng.randint(256, size=(2, 2, 3), dtype=np.uint8))


@variation
def vary_dueling(f: Any, rng: Rng) -> Any:
    batch = rng.randint(2, 5)
    return f(values(rng, batch, 1), values(rng, batch, rng.randint(3, 6)))


@variation
def vary_n_step_target(f: Any, rng: Rng) -> Any:
    n = rng.randint(1, 7)
    rewards, later_value, gamma = values(rng, n).tolist(), values(rng, 1).item(), fraction(rng)
    endings = [[False] * n, [False] * (n - 1) + [True], (rng.rand(n) < 0.4).tolist()]
    return [f(rewards[:], terminals, later_value, gamma) for terminals in endings]


@variation
def vary_whole_game_score(f: Any, rng: Rng) -> Any:
    """The game ends with its last life, and any step may score."""
    steps = rng.randint(10, 30)
    lost_lives = np.isin(np.arange(steps), [*rng.choice(steps, 4), steps - 1])
    return f(rng.choice([0, 0, 1, 4, 7], steps).tolist(), lost_lives.tolist())


@variation
def vary_grid_step(f: Any, rng: Rng) -> Any:
    size = rng.randint(3, 8)
    last = size - 1
    places = [
        (0, 0),
        (0, last),
        (last, 0),
        (last - 1, last),
        (last, last - 1),
        (1, rng.randint(last)),
    ]
    outcomes = [f(*place, action, size) for place in places for action in range(4)]
    return [[*place, reward, terminated] for place, reward, terminated in outcomes]


@variation
def vary_huber_loss(f: Any, rng: Rng) -> Any:
    return f(rng.uniform(-3, 3, rng.randint(4, 9)).round(2))


@variation
def vary_is_terminal(f: Any, rng: Rng) -> Any:
    cases = [(False, False), (False, True), (True, False), (True, True)]
    return [f(*cases[i]) for i in rng.permutation(4)]
