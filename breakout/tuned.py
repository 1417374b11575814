"""DQN tuned to beat a human at Breakout in a minute or two on a CPU. It plays any Atari game."""

from dataclasses import replace
from functools import partial
from typing import Annotated, ClassVar, Self

import numpy as np
from pydantic import Field, model_validator
from pydantic.dataclasses import dataclass
from pydantic_core import ArgsKwargs

from breakout.games import preprocess, steers_up_and_down
from breakout.shared import AtariSettings, Game, agent_for, moved, player_for, task_for
from common.envs.atari import find_game, first_look
from common.envs.task import Task
from common.graph import tf
from common.program.main import Weights, main
from common.program.player import Player, unmarked
from common.program.settings import Count, Few, Fraction, Positive, Rate, Whole
from common.tuned.layers import conv, dense, flatten, layer_norm
from common.tuned.learner import Network
from common.tuned.loop import Agent, train

__all__ = ["Settings", "build", "player", "task", "train"]

relu = tf.nn.relu

# The defaults are for Breakout. Every other game starts from these, which also win at Pong.
ANY_GAME = {
    "steps": 260_000,
    "gamma": 0.97,
    "n_step": 10,
    "caution": 0.0,
    "learning_rate": 1.6e-3,
    "final_epsilon": 0.005,
    "hold": 1,
    "patience": 500,
    "centre_rows": False,
    "bypass": True,
}


@dataclass(frozen=True)
class Settings(AtariSettings):
    steps: Positive = 120_000
    gamma: Fraction = 0.99
    n_step: Few = 4
    caution: Fraction = 0.15
    learning_rate: Rate = 1e-3
    final_epsilon: Fraction = 0.02
    hold: Few = 2
    patience: Count = 0

    game: Game = "breakout"
    """Any Atari game. For all but Breakout, the defaults are those of --preset any-game."""
    differences: bool = True
    """Frame differences: the newest frame minus each earlier one, so what moves stands out."""
    centre_rows: bool = True
    """Background subtraction (Piccardi 2004): take from each row of the screen its own mean. A
    full row of bricks is then blank, and does not drown out the ball."""
    last_actions: bool = False
    """Show the network the actions that it last chose (Kapturowski et al. 2019). The paddle
    answers half a step late, so the screen alone does not tell where it will stop."""
    turn: bool = True
    """Lay a game on its side if it is steered up and down: the layers expect left and right."""
    pool: bool = True
    """Global max pooling (Oquab et al. 2015): keep each feature's strongest column, so that a
    catch learned in one place works in all."""
    width: Annotated[Whole, Field(ge=1, le=512)] = 64
    """Features for each column of the screen."""
    residual: Annotated[Whole, Field(ge=0, le=8)] = 0
    """Residual layers (He et al. 2016). Each lets a column see one further to both sides."""
    bypass: bool = False
    """A skip connection (Huang et al. 2017) round the pooling, which forgets how far apart two
    things are."""
    layer_norm: bool = True
    """Layer normalisation (Ba et al. 2016), which keeps units alive at a high learning rate."""

    presets: ClassVar = {
        "any-game": ANY_GAME,
        # The last bricks are worth little and take a fine aim, so they need a larger network, a
        # longer horizon, a large memory and a rate that ends near nothing.
        "long": {
            "steps": 1_800_000,
            "last_actions": True,
            "width": 96,
            "residual": 1,
            "shift": 1,
            "average_shifts": True,
            "envs": 32,
            "batch_size": 128,
            "memory_size": 800_000,
            "muon": True,
            "learning_rate": 1.2e-3,
            "final_rate_share": 0.01,
            "gamma": 0.995,
            "n_step": 3,
            "parameter_changing_pointer": 12,
            "action_gap": 0.75,
            "relative_errors": 0.6,
            "caution": 0.12,
            "final_epsilon": 0.03,
            "hold": 1,
            "sticky": 0.1,
        },
    }

    @model_validator(mode="before")
    @classmethod
    def defaults_by_game(cls, given: ArgsKwargs) -> ArgsKwargs:
        values = given.kwargs or {}
        is_breakout = find_game(values.get("game", "breakout")) == "breakout"
        return given if is_breakout else ArgsKwargs(given.args, ANY_GAME | values)

    def at_start(self) -> Self:
        return replace(super().at_start(), turn=turned(self))


def turned(settings: Settings) -> bool:
    return settings.turn and steers_up_and_down(settings.game)


def layers(settings: Settings, s: tf.Tensor) -> tf.Tensor:
    if settings.last_actions:
        s, actions = s[:, :, :-1], s[:, :, -1, 0]
    earlier, newest = tf.cast(s[:, :-1], tf.float32), tf.cast(s[:, -1:], tf.float32)
    backdrop = tf.reduce_mean(newest, axis=3 if settings.centre_rows else [2, 3], keepdims=True)
    earlier = (newest - earlier) / 16 if settings.differences else (earlier - backdrop) / 64
    x = tf.concat([earlier, (newest - backdrop) / 64], axis=1)
    # To (batch, across, down, frame), where across is the way that the player moves.
    x = tf.transpose(x, [0, 2, 3, 1] if turned(settings) else [0, 3, 2, 1])
    x = relu(conv(x, 32, [8, 8], "convlayer1", stride=4, padding="VALID"))

    # From here on each column of the screen is one position, and every column shares the weights.
    _, across, down, filters = x.shape
    x = tf.reshape(x, [-1, 1, across, down * filters])
    x = conv(x, settings.width, [1, 1], "convlayer2")
    if settings.last_actions:
        chosen = flatten(tf.one_hot(actions, len(first_look(settings.game)[1])))
        x += dense(chosen, settings.width, "actions", scale=0.5)[:, None, None]
    columns = relu(x)
    x = relu(conv(columns, settings.width, [1, 3], "convlayer3"))
    for i in range(settings.residual):
        x += relu(conv(x, settings.width, [1, 3], f"residual{i + 1}"))
    x = relu(conv(x, 128, [1, 3], "convlayer4"))
    x = tf.reduce_max(x, axis=[1, 2]) if settings.pool else flatten(x)
    if settings.bypass:
        x = tf.concat([x, flatten(columns)], axis=1)

    x = dense(x, 128, "FClayer1")
    return relu(layer_norm(x) if settings.layer_norm else x)


def shifted(settings: Settings, states: np.ndarray, cells: int) -> np.ndarray:
    """The states moved the way that the player moves. A row of last actions stays in place."""
    across = -2 if turned(settings) else -1
    if not settings.last_actions:
        return moved(states, cells, across)
    return np.append(moved(states[..., :-1, :], cells, across), states[..., -1:, :], axis=-2)


def random_shift(settings: Settings, rng: np.random.RandomState, states: np.ndarray) -> np.ndarray:
    return shifted(settings, states, rng.randint(-settings.shift, settings.shift + 1))


def every_shift(settings: Settings, states: np.ndarray) -> list[np.ndarray]:
    return [shifted(settings, states, n) for n in range(-settings.shift, settings.shift + 1)]


def with_action(frames: np.ndarray, actions: np.ndarray | int) -> np.ndarray:
    """Each frame with one more row, filled with its action's number."""
    row = np.zeros_like(frames[..., :1, :])
    row[:] = np.expand_dims(actions, (-2, -1))
    return np.concatenate([frames, row], axis=-2)


def network(settings: Settings) -> Network:
    screen, actions = first_look(settings.game)
    see, augment = partial(preprocess, settings.game), partial(random_shift, settings)
    mark = with_action if settings.last_actions else unmarked
    shape = mark(see(screen), 0).shape
    return Network(
        partial(layers, settings), shape, np.uint8, len(actions), see, augment, mark=mark
    )


def build(settings: Settings) -> Agent:
    return agent_for(network(settings), settings)


def task(settings: Settings) -> Task:
    return task_for(network(settings), settings)


def player(settings: Settings, weights: Weights) -> Player:
    return player_for(network(settings), settings, weights, partial(every_shift, settings))


if __name__ == "__main__":
    main(__name__)
