"""The first article's open question: does the network find the ball, its velocity and the paddle?

A linear probe (Alain and Bengio 2016) is a weighted sum of the last hidden layer. If it gives a
quantity in games that it was not fitted on, the layer holds that quantity. The truth comes from
the emulator's RAM, which no agent ever sees.
"""

from collections.abc import Callable
from itertools import islice

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from common.lab.play import NotedGame

BALL_X, BALL_Y, PADDLE_X = 99, 101, 72  # addresses in RAM; BALL_Y holds 0 while no ball is in play
QUANTITIES = ["ball x", "ball y", "ball x speed", "ball y speed", "paddle x"]
FIT_GAMES, CHOICE_GAMES, TEST_GAMES = 6, 2, 2
STEPS_A_GAME, SAMPLES_A_GAME = 1200, 350

Sample = tuple[np.ndarray, np.ndarray]  # the network's inputs, and the truth about each


def sample_of(game: NotedGame) -> Sample:
    notes = game.notes[1:STEPS_A_GAME]
    ram = np.array([note.ram for note in notes], float)[:, [BALL_X, BALL_Y, PADDLE_X]]
    before, now = ram[:-1], ram[1:]
    truth = np.column_stack([now[:, :2], (now - before)[:, :2], now[:, 2]])
    in_play = np.flatnonzero((before[:, 1] > 0) & (now[:, 1] > 0))
    kept = np.random.RandomState(game.seed).permutation(in_play)[:SAMPLES_A_GAME]
    return np.array([note.frames for note in notes[1:]])[kept], truth[kept]


def collect(games: list[NotedGame]) -> list[Sample]:
    """Three sets of whole games: to fit on, to choose the penalty on, and to test on."""
    samples = map(sample_of, games)
    sets = [list(islice(samples, n)) for n in (FIT_GAMES, CHOICE_GAMES, TEST_GAMES)]
    return [(np.concatenate([g[0] for g in s]), np.concatenate([g[1] for g in s])) for s in sets]


def linear_probe(features: Callable[[np.ndarray], np.ndarray], sets: list[Sample]) -> np.ndarray:
    """R squared on the test games for each quantity, by ridge regression."""
    xs = [features(states).reshape(len(states), -1).astype(np.float32) for states, _ in sets]
    mean_x, mean_y = xs[0].mean(axis=0), sets[0][1].mean(axis=0)
    fit, choice, test = ((x - mean_x) @ (xs[0] - mean_x).T for x in xs)
    y_fit, y_choice, y_test = (truth - mean_y for _, truth in sets)

    def r_squared(predicted: np.ndarray, truth: np.ndarray) -> np.ndarray:
        return 1 - ((predicted - truth) ** 2).mean(axis=0) / truth.var(axis=0).clip(1e-9)

    ridge = fit.diagonal().mean() * np.eye(len(fit), dtype=np.float32)
    factors = (cho_factor(fit + penalty * ridge) for penalty in (0.01, 0.1, 1, 10, 100))
    weights = [cho_solve(factor, y_fit) for factor in factors]
    best = np.argmax([r_squared(choice @ w, y_choice) for w in weights], axis=0)
    scores = np.array([r_squared(test @ w, y_test) for w in weights])
    return scores[best, np.arange(len(QUANTITIES))]
