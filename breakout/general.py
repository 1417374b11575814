"""One network and one set of settings for every Atari game, as in the Nature paper."""

from functools import partial

import numpy as np
from pydantic.dataclasses import dataclass

from breakout.shared import AtariSettings, agent_for, moved, player_for, task_for
from common.envs.atari import first_look
from common.envs.task import Task
from common.graph import tf
from common.preprocessing import cells
from common.program.main import Weights, main
from common.program.player import Player
from common.program.settings import BatchSize, Few, Fraction, MemorySize, Positive, Rate
from common.tuned.histogram import HistogramLearner
from common.tuned.layers import conv, dense, flatten, layer_norm
from common.tuned.learner import Learner, Network
from common.tuned.loop import Agent, train
from common.tuned.settings import Envs, Gap, Share

__all__ = ["Settings", "build", "player", "task", "train"]

relu = tf.nn.relu


@dataclass(frozen=True)
class Settings(AtariSettings):
    steps: Positive = 1_200_000
    envs: Envs = 32
    batch_size: BatchSize = 128
    memory_size: MemorySize = 500_000
    parameter_changing_pointer: Positive = 12
    gamma: Fraction = 0.99
    n_step: Few = 3
    action_gap: Gap = 0.8
    caution: Fraction = 0.05
    relative_errors: Fraction = 0.5
    muon: bool = True
    learning_rate: Rate = 3e-3
    final_rate_share: Share = 0.02
    final_epsilon: Fraction = 0.025
    hold: Few = 3
    average_shifts: bool = True

    histogram: bool = True
    """HL-Gauss (Farebrother et al. 2024): learn each Q value as a histogram, by cross-entropy.
    --huber then does nothing, and --relative-errors sets only the priorities."""
    strips: bool = True
    """Read the screen by columns and by rows. Without it, two plain convolutions follow the first,
    as in the Nature paper."""


def layers(settings: Settings, s: tf.Tensor) -> tf.Tensor:
    earlier, newest = tf.cast(s[:, :-1], tf.float32), tf.cast(s[:, -1:], tf.float32)
    motion = (newest - earlier) / 32
    # Background subtraction (Piccardi 2004). An Atari draws its background a row at a time.
    things = (newest - tf.reduce_mean(newest, axis=3, keepdims=True)) / 64
    # The tanh keeps a flash of the whole screen from drowning out a faint bullet.
    x = 2 * tf.tanh(tf.concat([motion, things], axis=1))
    x = tf.transpose(x, [0, 2, 3, 1])  # to (batch, down, across, frame)
    # Patches that do not overlap (Dosovitskiy et al. 2021) read each cell only once.
    x = relu(conv(x, 32, [4, 4], "convlayer1", stride=4, padding="VALID"))
    x = columns_and_rows(x) if settings.strips else plain_convolutions(x)
    return relu(layer_norm(dense(x, 128, "FClayer1")))


def plain_convolutions(x: tf.Tensor) -> tf.Tensor:
    x = relu(conv(x, 64, [4, 4], "convlayer2", stride=2))
    return flatten(relu(conv(x, 64, [3, 3], "convlayer3", padding="VALID")))


def columns_and_rows(x: tf.Tensor) -> tf.Tensor:
    """In one game things must be lined up from left to right, and in another from top to bottom."""
    by_column = strips(tf.transpose(x, [0, 2, 1, 3]), 64, "columns")
    by_row = strips(x, 48, "rows")
    return tf.concat([by_column, by_row], axis=1)


def strips(x: tf.Tensor, width: int, name: str) -> tf.Tensor:
    """Read the screen as a line of strips that share their weights, with `width` features each."""
    _, count, length, filters = x.shape
    x = tf.reshape(x, [-1, 1, count, length * filters])
    x = relu(conv(x, width, [1, 1], f"{name}_alone"))
    x += relu(conv(x, width, [1, 3], f"{name}_residual"))  # He et al. 2016

    # Global max pooling (Oquab et al. 2015): what is learned in one strip then works in all.
    anywhere = tf.reduce_max(relu(conv(x, width * 3 // 2, [1, 3], f"{name}_pooled")), axis=[1, 2])
    # Pooling forgets where things are, so a few features of each strip go round it.
    in_place = flatten(relu(conv(x, 24, [1, 1], f"{name}_in_place")))
    return tf.concat([anywhere, in_place], axis=1)


def random_shift(most: int, rng: np.random.RandomState, states: np.ndarray) -> np.ndarray:
    down, across = rng.randint(-most, most + 1, size=2)
    return moved(moved(states, down, axis=-2), across, axis=-1)


def mixed_shifts(most: int, rng: np.random.RandomState, states: np.ndarray) -> np.ndarray:
    """Shift each part of a batch its own way, but leave a quarter as the agent will see them."""
    parts = np.array_split(states, 16)
    return np.concatenate(parts[:4] + [random_shift(most, rng, part) for part in parts[4:]])


def straight_shifts(most: int, states: np.ndarray) -> list[np.ndarray]:
    """The states as they are, and moved up, down, left and right."""
    distances = [n for n in range(-most, most + 1) if n]
    return [states, *(moved(states, n, axis) for n in distances for axis in (-1, -2))]


def network(settings: Settings) -> Network:
    screen, actions = first_look(settings.game)
    augment = partial(mixed_shifts, settings.shift)
    learner = HistogramLearner if settings.histogram else Learner
    shape = cells(screen).shape
    return Network(
        partial(layers, settings), shape, np.uint8, len(actions), cells, augment, learner=learner
    )


def build(settings: Settings) -> Agent:
    return agent_for(network(settings), settings)


def task(settings: Settings) -> Task:
    return task_for(network(settings), settings)


def player(settings: Settings, weights: Weights) -> Player:
    views = partial(straight_shifts, settings.shift)
    return player_for(network(settings), settings, weights, views)


if __name__ == "__main__":
    main(__name__)
