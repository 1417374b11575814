"""Each exercise's first trial, and what the right and the usual wrong answers give in it.

Only numbers are here. The solutions are in notebooks/solutions.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from common import car
from course.variations import try_copy_op


class Trial(NamedTuple):
    run: Callable[[Any], Any]
    right: Any
    nudge: str  # for a mistake that we did not foresee
    mistakes: dict[str, Any]  # each hint, and the result that calls for it


class Cause(NamedTuple):
    right: bool
    why: str


def floats(*rows: Any) -> np.ndarray:
    return np.array(rows, float)


def flat(outcome: Any) -> Any:
    return outcome and [*outcome[0], *outcome[1:]]


def try_epsilon_greedy(choose: Any) -> Any:
    """How often each action comes up, to the nearest tenth."""
    rng = np.random.RandomState(0)
    actions = [choose(floats(-3, -1, -2), 0.3, rng) for _ in range(3000)]
    return None if None in actions else (np.bincount(actions, minlength=3) / 3000).round(1)


def try_ring_buffer(ring_buffer: Any) -> Any:
    """What can be drawn after two items, and after six, from a ring of four."""
    ring, drawn = ring_buffer(4), []
    for item in range(1, 7):
        ring.add(item)
        if item in (2, 6):
            drawn += sorted({x or 0 for x in ring.sample(np.random.RandomState(0), 200)})
    return drawn


NO_TERMINAL_CASE = "Nothing follows a terminal step, so its target is the reward alone."
NO_DISCOUNT = "The future is not discounted: multiply it by gamma."

TRIALS = {
    "discounted_return": Trial(
        lambda f: f([1, 0, 4, 8], 0.5),
        3,
        "For rewards [1, 0, 4, 8] and gamma 0.5 it is 1 + 0 + 0.25 x 4 + 0.125 x 8.",
        {
            "That is the plain sum. The reward k steps ahead counts gamma ** k times.": 13,
            "The first reward is not discounted: its power of gamma is 0.": 1.5,
            "The order is reversed: it is the late rewards that should fade.": 10.125,
            "Gamma is applied once for each step of waiting, so its power grows.": 7,
        },
    ),
    "bellman_backup": Trial(
        lambda f: f(
            floats([[1, 0], [0.5, 0.5]], [[0, 1], [0.25, 0.75]]),
            floats([0, 3], [1, 0]),
            floats(4, 8),
            0.5,
        ),
        [5, 6],
        "`transitions @ v` has a row for each action. Return one value for each state.",
        {
            "That is Q. V takes the best action in each state.": [[2, 6], [5, 3.5]],
            "The mean is the value of acting at random. Take the best action.": [3.5, 4.75],
            NO_DISCOUNT: [9, 9],
            "The maximum is over the actions, which are axis 0.": [6, 5],
            "Gamma discounts the next state's value, and not the reward.": [4.5, 4.5],
        },
    ),
    "has_converged": Trial(
        lambda f: [f(floats(0, 0), floats(*new), 0.01) for new in [(-1, -1), (1, -1), (0, 1e-3)]],
        [False, False, True],
        "It should be true only when no value has moved by more than the tolerance.",
        {
            "Every reward here is -1. Which way do the values move?": [True, False, True],
            "A rise and a fall cancel out. Look at the largest change.": [False, True, True],
        },
    ),
    "epsilon_greedy": Trial(
        try_epsilon_greedy,
        [0.1, 0.8, 0.1],
        "Draw `rng.random_sample()`. Below epsilon, any action will do; otherwise take the best.",
        {
            "Here epsilon is the chance of the random action.": [0.2, 0.5, 0.2],
            "It never explores. With chance epsilon, choose at random.": [0, 1, 0],
            "It favours the worst action. The best has the largest Q.": [0.8, 0.1, 0.1],
        },
    ),
    "q_update": Trial(
        lambda f: [f(2.0, -1.0, floats(4, 8, 0), ended, 0.25, 0.5) for ended in (False, True)],
        [2.25, 1.25],
        "Work out the target first. Then move `q` a share alpha of the way to it.",
        {
            NO_TERMINAL_CASE: [2.25, 2.25],
            "That is the target itself. Move only a share alpha of the way.": [3, -1],
            "Alpha is the weight of the target, and 1 - alpha that of the old Q.": [2.75, -0.25],
            "Add alpha times the error, which is the target minus the old Q.": [2.75, 1.75],
            NO_DISCOUNT: [3.25, 1.25],
        },
    ),
    "to_cell": Trial(
        lambda f: f(floats(-0.5, 0.03), car.LOW, car.HIGH, 40),
        [15, 28],
        "A car at -0.5 with velocity 0.03 belongs in cell (15, 28).",
        {"Position is right. How wide should a cell of velocity be?": [15, 2]},
    ),
    "td_targets": Trial(
        lambda f: f(floats(-1, 1), floats([2, 4, 0], [10, 6, 0]), np.array([False, True]), 0.5),
        [1, 1],
        "Return one target for each row. The best next value is `q_next.max(axis=1)`.",
        {
            NO_TERMINAL_CASE: [1, 6],
            "That is the maximum of the whole batch. Take each row's, with axis=1.": [4, 1],
            "The mask is inverted: the future counts where the step is not terminal.": [-1, 6],
            NO_DISCOUNT: [3, 1],
        },
    ),
    "copy_op": Trial(
        lambda f: try_copy_op(f, [1.0, 2.0], [8.0, 9.0]),
        [1, 2, 1, 2],
        "Return a list with one `tf.assign(to, value)` for each pair of variables.",
        {
            "That overwrites what was learned. `tf.assign` takes the target first.": [8, 9, 8, 9],
            "Nothing was copied. Python's = only renames; use `tf.assign`.": [1, 2, 8, 9],
            "Only one pair was copied. Return an op for each.": [1, 2, 1, 9],
        },
    ),
    "loss_of": Trial(
        lambda f: f(floats([1, 5], [2, 7]), np.array([0, 1]), floats(2, 4)),
        5,
        "It should be the mean of (target - Q) squared, with one term for each experience.",
        {"Print the shape of `targets - q_acted`. How many errors should there be?": 11},
    ),
    "RingBuffer": Trial(
        try_ring_buffer,
        [1, 2, 3, 4, 5, 6],
        "Write to slot `count % size`, and draw from the first `min(count, size)` slots.",
        {
            "It draws slots that were never filled.": [0, 1, 2, 3, 4, 5, 6],
            "It never forgets. The fifth item replaces the first.": [1, 2, 1, 2, 3, 4, 5, 6],
            "Once full, it takes nothing new. Overwrite the oldest.": [1, 2, 1, 2, 3, 4],
        },
    ),
    "double_targets": Trial(
        lambda f: f(floats(1, 0), floats([5, 3], [1, 2]), floats([2, 8], [6, 4]), 0.5),
        [2, 2],
        "Take the argmax of each row of `q_primary`, and look it up in that row of `q_target`.",
        {
            "That is plain DQN: the target network both chooses and values.": [5, 3],
            "The primary network chooses, but the target network gives the value.": [3.5, 1],
            "The roles are swapped: the primary network chooses.": [2.5, 0.5],
            "Pair each row with its own action, as in `q[rows, best]`.": [[2, 4], [4, 2]],
        },
    ),
    "conv_layer": Trial(
        lambda f: f(84, 4, 32, 8, 4),
        [20, 8224],
        "A filter covers kernel x kernel x channels inputs. Count the places where it fits.",
        {
            "The side is right, but each filter also has a bias.": [20, 8192],
            "The side is right, but a filter spans all the input's channels.": [20, 2080],
            "Count the filter's first place too, before it has moved.": [19, 8224],
            "With no padding, the filter must fit inside the picture.": [21, 8224],
        },
    ),
    "push_frame": Trial(
        lambda f: f(floats([[1, 2, 3, 4]]), floats([5])),
        [[[2, 3, 4, 5]]],
        "The result has the state's shape: its last three frames, and then the new one.",
        {
            "The oldest frame must go, or the state grows for ever.": [[[1, 2, 3, 4, 5]]],
            "That drops the newest frame and keeps the oldest.": [[[1, 2, 3, 5]]],
            "The new frame goes last: frames are oldest first.": [[[5, 1, 2, 3]]],
        },
    ),
    "motion": Trial(
        lambda f: f(np.array([200, 0], np.uint8), np.array([0, 200], np.uint8)),
        [-200, 200],
        "It should be negative where the ball has left, and positive where it has arrived.",
        {
            "Look at the frames' dtype. What is 0 - 200 in it?": [56, 200],
            "Convert before you subtract, to a type that holds -255 to 255.": [56, -56],
            "Without its sign, it cannot tell leaving from arriving.": [200, 200],
        },
    ),
    "dueling": Trial(
        lambda f: f(floats([10], [20]), floats([1, 3], [4, 8])),
        [[9, 11], [18, 22]],
        "Each row of Q should have that row's value as its mean.",
        {
            "Subtract the mean advantage, or V and A can drift apart.": [[11, 13], [24, 28]],
            "That is the mean of the whole batch. Take each row's.": [[7, 9], [20, 24]],
            "The row means went across the columns. Use keepdims=True.": [[9, 7], [22, 22]],
        },
    ),
    "n_step_target": Trial(
        lambda f: [f([1, 2, 4], [False, ended, False], 16, 0.5) for ended in (False, True)],
        [5, 2],
        "Add up the discounted rewards. Stop after a terminal step, or else add the estimate.",
        {
            "The return stops at a terminal step, and no estimate follows it.": [5, 5],
            "Rewards after a terminal step belong to another episode.": [5, 3],
            "The estimate is n steps away, so it is discounted by gamma ** n.": [11, 2],
            "The terminal step's own reward still counts.": [5, 1],
        },
    ),
    "whole_game_score": Trial(
        lambda f: f([1, 4, 0, 7, 0], [False, False, True, False, True]),
        12,
        "A score is every point of the game, as the screen shows it.",
        {
            "Two habits of training have leaked into the scoring. Which?": 2,
            "One is fixed. But does a game end with its first lost life?": 5,
            "One is fixed. But is every brick worth 1?": 3,
        },
    ),
    "grid_step": Trial(
        lambda f: [flat(f(*case, 3)) for case in [(0, 0, 0), (0, 1, 1), (2, 1, 1)]],
        [[0, 0, -1, False], [0, 2, -1, False], [2, 2, -1, True]],
        "Return `(row, column), reward, terminated`. Actions 0 to 3 go up, right, down and left.",
        {
            "The walker has left the grid. At an edge it stays where it is.": [
                [-1, 0, -1, False],
                [0, 2, -1, False],
                [2, 2, -1, True],
            ],
            "The goal is one corner: both the row and the column must be the last.": [
                [0, 0, -1, False],
                [0, 2, -1, True],
                [2, 2, -1, True],
            ],
        },
    ),
    "huber_loss": Trial(
        lambda f: f(floats(0.5, 3, -3)),
        [0.125, 2.5, 2.5],
        "Return one loss for each error. `np.where` chooses between the two cases.",
        {
            "An error of -3 is as large as one of 3. Compare its size with 1.": [0.125, 2.5, 4.5],
            "Subtract a half from the straight part, so that the two parts meet.": [0.125, 3, 3],
            "The curved part is half the square.": [0.25, 2.5, 2.5],
        },
    ),
    "is_terminal": Trial(
        lambda f: [f(False, False), f(False, True), f(True, False), f(True, True)],
        [False, False, True, True],
        "Only an end that belongs to the problem itself has no future.",
        {
            "When the clock stops a game, was the pole's future really worth 0?": [0, 1, 1, 1],
            "A pole that falls on the very last step has still fallen.": [0, 0, 1, 0],
        },
    ),
}

CAUSES = {
    "A": Cause(False, "Too high a rate would make the loss jump about. This one falls smoothly."),
    "B": Cause(False, "With no terminal case Q would sink to -1 / (1 - gamma), which is -10."),
    "C": Cause(True, "Q is one reward deep: -1, plus what an untrained network says comes next."),
    "D": Cause(False, "With the wrong sign Q would be positive, and would climb toward +10."),
}
