"""DQN tuned to beat a human at Breakout in minutes on a CPU. It plays any Atari game."""

import math
from functools import cache, partial
from typing import Annotated, ClassVar

import numpy as np
from pydantic import AfterValidator, Field
from pydantic.dataclasses import dataclass

from breakout.games import AtariGames, preprocess, steers_up_and_down
from common.atari import Atari, find_game
from common.graph import tf
from common.player import Player
from common.program import Weights, main
from common.settings import Fraction, Whole
from common.tuned.layers import conv, dense, flatten, layer_norm
from common.tuned.learner import Learner, Network
from common.tuned.loop import Agent, train
from common.tuned.settings import TunedSettings
from common.tuned.worker import InWorker

__all__ = ["Settings", "build", "player", "train"]

relu = tf.nn.relu


@dataclass(frozen=True)
class Settings(TunedSettings):
    game: Annotated[str, AfterValidator(find_game)] = "breakout"
    """Any Atari game."""
    differences: bool = True
    """Show how the newest frame differs from each earlier one, so that what moves stands out."""
    turn: bool = True
    """Lay a game on its side if it is steered up and down: the layers expect left and right."""
    shift: Annotated[Whole, Field(ge=0, le=10)] = 2
    """Learn from states moved sideways by up to this many cells, so that none can be memorised."""
    pool: bool = True
    """Keep each feature's strongest column, so that a catch learned in one place works in all."""
    bypass: bool = True
    """Also pass the columns on unpooled, since a pool forgets how far apart two things are."""
    layer_norm: bool = True
    """Normalise the last hidden layer, which keeps its units alive at a high learning rate."""
    life_ends: bool = True
    """A lost life is terminal for the target, so that a miss costs something at once."""
    sticky: Fraction = 0.0
    """The chance that a frame of training repeats the last action."""

    # Rare late-game states need a large memory, and a fine aim needs small, steady steps.
    # Most lives are then lost to one random action, so the agent practises with more, and is wary.
    presets: ClassVar = {
        "long": {
            "steps": 2_600_000,
            "gamma": 0.99,
            "memory_size": 800_000,
            "learning_rate": 6e-4,
            "final_rate_share": 0.02,
            "parameter_changing_pointer": 40,
            "n_step": 3,
            "caution": 0.15,
            "final_epsilon": 0.025,
            "hold": 2,
            "patience": 0,
            "bypass": False,
        }
    }
    unrecorded: ClassVar = TunedSettings.unrecorded | {"bypass": False, "turn": False}

    def __post_init__(self) -> None:
        super().__post_init__()
        # A run then records what was done, and --turn makes no difference to the other games.
        object.__setattr__(self, "turn", self.turn and steers_up_and_down(self.game))

    def as_learned(self, reward: float, lost_life: bool) -> tuple[float, bool]:
        return float(np.sign(reward)), lost_life and self.life_ends

    def memory_bytes(self) -> float:
        return self.memory_steps() * math.prod(shapes(self.game)[0])


def layers(settings: Settings, s: tf.Tensor) -> tf.Tensor:
    earlier, newest = tf.cast(s[:, :-1], tf.float32), tf.cast(s[:, -1:], tf.float32)
    backdrop = tf.reduce_mean(newest, axis=[2, 3], keepdims=True)
    earlier = (newest - earlier) / 16 if settings.differences else (earlier - backdrop) / 64
    x = tf.concat([earlier, (newest - backdrop) / 64], axis=1)
    # To (batch, across, down, frame), where across is the way that the player moves.
    x = tf.transpose(x, [0, 2, 3, 1] if settings.turn else [0, 3, 2, 1])
    x = relu(conv(x, 32, [8, 8], "convlayer1", stride=4, padding="VALID"))

    # From here on each column of the screen is one position, and every column shares the weights.
    _, across, down, filters = x.shape
    x = tf.reshape(x, [-1, 1, across, down * filters])
    columns = relu(conv(x, 64, [1, 1], "convlayer2"))
    x = relu(conv(columns, 64, [1, 3], "convlayer3"))
    x = relu(conv(x, 128, [1, 3], "convlayer4"))
    x = tf.reduce_max(x, axis=[1, 2]) if settings.pool else flatten(x)
    if settings.bypass:
        x = tf.concat([x, flatten(columns)], axis=1)

    x = dense(x, 128, "FClayer1")
    return relu(layer_norm(x) if settings.layer_norm else x)


def shifted(settings: Settings, rng: np.random.RandomState, states: np.ndarray) -> np.ndarray:
    """The states moved sideways by a few cells, with the edge repeated to fill the gap."""
    across = -2 if settings.turn else -1
    columns = np.arange(states.shape[across]) + rng.randint(-settings.shift, settings.shift + 1)
    return states.take(columns, axis=across, mode="clip")


@cache
def shapes(game: str) -> tuple[tuple[int, ...], int]:
    """The shape of the game's frames, and its number of actions."""
    console = Atari(game, np.random.RandomState(0))
    return preprocess(game, console.reset()).shape, len(console.buttons)


def network(settings: Settings) -> Network:
    frame_shape, n_actions = shapes(settings.game)
    augment = partial(shifted, settings)
    return Network(partial(layers, settings), frame_shape, np.uint8, n_actions, augment)


def build(settings: Settings) -> Agent:
    rules = settings.game, settings.envs, settings.seed, settings.sticky, settings.life_ends
    return Agent(InWorker(partial(AtariGames, *rules)), network(settings), settings)


def player(settings: Settings, weights: Weights) -> Player:
    learner = Learner(network(settings), settings)
    learner.sess.set_weights(weights)
    see = partial(preprocess, settings.game)
    rules = settings.frames, settings.game
    return Player(learner.q_values, see, *rules, 4, max_pool=True, features=learner.features)


if __name__ == "__main__":
    main(__name__)
