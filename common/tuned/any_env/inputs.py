"""Brings observations and rewards of any scale to about 1, from what random play shows."""

from typing import NamedTuple

import numpy as np

from common.graph import tf
from common.tuned.any_env.games import GymGames
from common.tuned.any_env.observations import Observations
from common.tuned.layers import flatten

TRIAL_STEPS = 4_000
SPARSE = 0.005  # of the steps
ONE_HOT_LIMIT, EMBEDDING_SIZE = 128, 32


class Scales(NamedTuple):
    mean: np.ndarray  # of each quantity in the observation
    spread: np.ndarray
    reward_unit: float
    sparse: bool = False  # almost every step is like every other


def measure(games: GymGames, rng: np.random.RandomState) -> Scales:
    """Play at random, repeating each action for a while so as to go far."""
    frames, rewards, terminals, n = [], [], [], len(games.envs)
    actions, repeats = np.zeros(n, int), np.geomspace(1, 20, n)
    games.careful = True
    for _ in range(max(2, TRIAL_STEPS // n)):
        actions = np.where(
            rng.rand(n) < 1 / repeats, rng.randint(len(games.choices), size=n), actions
        )
        outcome = games.step(actions)
        frames.append(outcome.frames[:, games.observations.quantities])
        rewards.extend(outcome.rewards[~outcome.firsts])
        terminals.extend(outcome.terminals[~outcome.firsts])
    games.careful, games.over[:] = False, True
    seen, sizes = np.concatenate(frames), np.abs(rewards)
    spread = seen.std(axis=0, dtype=np.float64)
    if seen.shape[1] > 100:  # a picture: a pixel that seldom changes must not be magnified
        spread = spread.clip(np.ptp(seen.astype(np.float32)) / 4)
    unit = max(10 * sizes.mean(), sizes.max() / 10) or 1.0
    news = np.logical_or(terminals, rewards != np.median(rewards))
    return Scales(
        seen.mean(axis=0, dtype=np.float64),
        np.where(spread > 0, spread, 1),
        unit,
        news.mean() < SPARSE,
    )


def kept(name: str, value: np.ndarray | float) -> tf.Tensor:
    """A measurement that is stored with the weights, and never trained."""
    return tf.stop_gradient(tf.get_variable(name, None, tf.float64, np.asarray(value, np.float64)))


def encode(observations: Observations, scales: Scales, s: tf.Tensor) -> tf.Tensor:
    """From states, (batch, frames, numbers), to rows of floats."""
    kept("reward_unit", scales.reward_unit)
    parts = []
    if len(observations.quantities):
        x = (
            s
            if len(observations.quantities) == observations.size
            else tf.gather(s, observations.quantities, axis=2)
        )
        kind = tf.float64 if s.dtype == tf.float64 else tf.float32
        mean, spread = (
            tf.cast(kept(name, getattr(scales, name)), kind) for name in ("mean", "spread")
        )
        x = tf.cast((tf.cast(x, kind) - mean) / spread, tf.float32)
        # symlog (Hafner et al. 2023) tames values far beyond those that random play reached.
        parts.append(flatten(tf.sign(x) * tf.log1p(tf.abs(x)) if x.shape[2] <= 100 else x))
    if count := observations.n_categories:
        values = tf.cast(
            tf.gather(tf.cast(s, tf.float64), observations.categories, axis=2), tf.int64
        )
        rows = values + observations.offsets.astype(np.int64)
        if count <= ONE_HOT_LIMIT:
            parts.append(flatten(tf.reduce_sum(tf.one_hot(rows, count), axis=2)))
        else:  # an embedding is a one-hot layer that skips the zeros
            table = tf.get_variable(
                "embedding",
                [count, EMBEDDING_SIZE],
                initializer=tf.random_normal_initializer(stddev=0.3),
            )
            parts.append(flatten(tf.gather(table + 0, rows)))  # "+ 0" makes its gradient dense
    return tf.concat(parts, axis=1)
