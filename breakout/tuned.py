"""DQN tuned to beat a human at Breakout in minutes on a CPU. It plays any Atari game."""

from functools import cache, partial
from typing import Annotated

import numpy as np
from pydantic import AfterValidator
from pydantic.dataclasses import dataclass

from breakout.games import AtariGames, preprocess
from common.atari import Atari, find_game
from common.graph import tf
from common.player import Player
from common.program import Weights, main
from common.settings import Fraction
from common.tuned.layers import conv, dense, layer_norm
from common.tuned.learner import Learner, Network
from common.tuned.loop import Agent, train
from common.tuned.settings import TunedSettings
from common.tuned.worker import InWorker

__all__ = ["Settings", "build", "player", "train"]


@dataclass(frozen=True)
class Settings(TunedSettings):
    game: Annotated[str, AfterValidator(find_game)] = "breakout"
    """Any Atari game."""
    differences: bool = True
    """Show the network how each frame differs from the last, so that what moves stands out."""
    layer_norm: bool = True
    """Normalise the last hidden layer, which keeps its units alive at a high learning rate."""
    life_ends: bool = True
    """A lost life is terminal for the target, so that a miss costs something at once."""
    sticky: Fraction = 0.0
    """The chance that a frame of training repeats the last action."""

    def memory_bytes(self) -> float:
        return self.memory_steps() * np.prod(shapes(self.game)[0])


def layers(settings: Settings, s: tf.Tensor) -> tf.Tensor:
    frames = tf.unstack(tf.cast(s, tf.float32), axis=1)
    if settings.differences:
        earlier = [(new - old) / 16 for old, new in zip(frames, frames[1:], strict=False)]
    else:
        earlier = [frame / 128 for frame in frames[:-1]]
    x = tf.concat([*earlier, frames[-1] / 128], axis=-1)

    # Two patches are eight cells, so this is the Nature network's 8 x 8 convolution with stride 4.
    x = tf.nn.relu(conv(x, filters=32, size=2, name="convlayer1"))
    x = tf.nn.relu(conv(x, filters=32, size=3, name="convlayer2"))
    x = dense(tf.reshape(x, [-1, x.shape[1:].num_elements()]), 256, "FClayer1")
    return tf.nn.relu(layer_norm(x) if settings.layer_norm else x)


@cache
def shapes(game: str) -> tuple[tuple[int, ...], int]:
    """The shape of the game's frames, and its number of actions."""
    console = Atari(game, np.random.RandomState(0))
    return preprocess(game, console.reset()).shape, len(console.buttons)


def network(settings: Settings) -> Network:
    frame_shape, n_actions = shapes(settings.game)
    return Network(partial(layers, settings), frame_shape, np.uint8, n_actions, threads=1)


def build(settings: Settings) -> Agent:
    rules = settings.game, settings.envs, settings.seed, settings.sticky, settings.life_ends
    return Agent(InWorker(partial(AtariGames, *rules)), network(settings), settings)


def player(settings: Settings, weights: Weights) -> Player:
    learner = Learner(network(settings), settings)
    learner.sess.set_weights(weights)
    see = partial(preprocess, settings.game)
    return Player(learner.q_values, see, settings.frames, settings.game, 4, max_pool=True)


if __name__ == "__main__":
    main(__name__)
