"""Brings observations and rewards of any scale to about 1, from what random play shows."""

from typing import NamedTuple

import numpy as np

from common.envs.gymnasium_env import is_gymnasiums
from common.graph import tf
from common.tuned.any_env.games import GymGames
from common.tuned.any_env.observations import Observations
from common.tuned.layers import flatten, symlog

TRIAL_STEPS = 4_000
PICTURE = 100  # an observation of more numbers than this is treated as one
SPARSE = 0.005  # of the steps
ONE_HOT_LIMIT, EMBEDDING_SIZE = 128, 32


class Scales(NamedTuple):
    mean: np.ndarray  # of each quantity in the observation
    spread: np.ndarray
    reward_unit: float  # 0 until a reward has been seen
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
        frames.append(outcome.frames.copy())
        rewards.extend(outcome.rewards[~outcome.firsts])
        terminals.extend(outcome.terminals[~outcome.firsts])
    games.careful, games.over[:] = False, True
    seen = np.concatenate(frames)
    if not is_gymnasiums(games.envs[0]):  # LunarLander leaves its Box, and no user can fix that
        games.observations.check_trial(seen)
    seen, sizes = seen[:, games.observations.quantities], np.abs(rewards)
    spread = seen.std(axis=0, dtype=np.float64)
    if seen.shape[1] > PICTURE:  # a pixel that seldom changes must not be magnified
        spread = spread.clip(np.ptp(seen.astype(np.float32)) / 4)
    unit = max(10 * sizes.mean(), sizes.max() / 10)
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


def standardised(observations: Observations, scales: Scales, s: tf.Tensor) -> tf.Tensor:
    if len(observations.quantities) < observations.size:
        s = tf.gather(s, observations.quantities, axis=2)
    kind = tf.float64 if s.dtype == tf.float64 else tf.float32  # float32 cannot tell 1e9 from 1e9+1
    mean = tf.cast(kept("mean", scales.mean), kind)
    spread = tf.cast(kept("spread", scales.spread), kind)
    x = tf.cast((tf.cast(s, kind) - mean) / spread, tf.float32)
    # symlog (Hafner et al. 2023) tames values far beyond those that random play reached.
    return x if x.shape[2] > PICTURE else symlog(x)


def one_hot(observations: Observations, s: tf.Tensor) -> tf.Tensor:
    values = tf.gather(tf.cast(s, tf.float64), observations.categories, axis=2)
    rows = tf.cast(values, tf.int64) + observations.offsets.astype(np.int64)
    if (count := observations.n_categories) <= ONE_HOT_LIMIT:
        return tf.reduce_sum(tf.one_hot(rows, count), axis=2)
    # An embedding is a dense layer on a one-hot input, which skips the zeros.
    initializer = tf.random_normal_initializer(stddev=0.3)
    table = tf.get_variable("embedding", [count, EMBEDDING_SIZE], initializer=initializer)
    return tf.gather(table + 0, rows)  # "+ 0" makes its gradient dense, which Adam takes faster


def encode(observations: Observations, scales: Scales, s: tf.Tensor) -> tf.Tensor:
    """From states, (batch, frames, numbers), to rows of floats."""
    kept("reward_unit", scales.reward_unit or 1.0)
    parts = []
    if len(observations.quantities):
        parts.append(flatten(standardised(observations, scales, s)))
    if len(observations.categories):
        parts.append(flatten(one_hot(observations, s)))
    return tf.concat(parts, axis=1)
