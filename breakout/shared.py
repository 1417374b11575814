"""What the two tuned Atari programs share: some settings, their games, task and player."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Annotated

import numpy as np
from pydantic import AfterValidator, Field
from pydantic.dataclasses import dataclass

from breakout.games import AtariGames, learning_signal
from breakout.lab.task import atari
from common.envs.atari import find_game
from common.envs.task import Task
from common.program.main import Weights
from common.program.player import Player
from common.program.settings import Fraction, Whole
from common.tuned.games import InWorker
from common.tuned.learner import Network, trained
from common.tuned.loop import Agent
from common.tuned.settings import TunedSettings

Game = Annotated[str, AfterValidator(find_game)]
Views = Callable[[np.ndarray], list[np.ndarray]]  # from states to shifted copies of them
Shift = Annotated[Whole, Field(ge=0, le=10)]


@dataclass(frozen=True)
class AtariSettings(TunedSettings):
    game: Game = "breakout"
    """Any one-player Atari game."""
    shift: Shift = 2
    """Random-shift augmentation (Kostrikov et al. 2021): learn from states moved by up to this
    many cells, so that none can be memorised."""
    average_shifts: bool = False
    """Test-time augmentation (Krizhevsky et al. 2012): the trained agent plays by its mean Q
    values over shifted states, so that their errors cancel. Training is the same."""
    life_ends: bool = True
    """A lost life is terminal for the target, so that a miss costs something at once."""
    sticky: Fraction = 0.0
    """Sticky actions (Machado et al. 2018): the chance that a frame repeats the last action."""


def moved(states: np.ndarray, cells: int, axis: int) -> np.ndarray:
    """The states moved along one axis, with the edge repeated to fill the gap."""
    return states.take(np.arange(states.shape[axis]) + cells, axis=axis, mode="clip")


def agent_for(network: Network, settings: AtariSettings) -> Agent:
    rules = settings.game, settings.envs, settings.seed, settings.sticky, settings.life_ends
    return Agent(InWorker(partial(AtariGames, *rules, network.preprocess)), network, settings)


def task_for(network: Network, settings: AtariSettings) -> Task:
    return atari(
        settings.game,
        frame_skip=4,
        max_pool=True,
        gamma=settings.gamma,
        memory_bytes=settings.memory_steps() * math.prod(network.frame_shape),
        learning_signal=partial(learning_signal, settings.life_ends),
    )


def player_for(network: Network, settings: AtariSettings, weights: Weights, views: Views) -> Player:
    agent = trained(network, settings, weights, task_for(network, settings))

    def mean_over_views(states: np.ndarray) -> np.ndarray:
        seen = views(states)
        return np.mean(np.split(agent.evaluate(np.concatenate(seen)), len(seen)), axis=0)

    return replace(agent, evaluate=mean_over_views) if settings.average_shifts else agent
