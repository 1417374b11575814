"""What the training loop asks of an environment: several games that step together."""

from typing import NamedTuple

import numpy as np

from common.state import Resumable


class Outcome(NamedTuple):
    """One step of every game. The step after a game's end only starts the next game."""

    frames: np.ndarray
    rewards: np.ndarray  # to learn from
    terminals: np.ndarray  # nothing that follows counts; never set by a time limit
    firsts: np.ndarray  # this frame opens a new game
    finished: list[tuple[float, int]]  # the raw score and the steps of each game that ended


class Games(Resumable):
    actions: np.ndarray

    def step(self, actions: np.ndarray) -> Outcome:
        raise NotImplementedError

    def render(self) -> np.ndarray:
        """The first game's screen."""
        raise NotImplementedError

    # A step comes in two halves, so that games in another process can play while the agent learns.
    def send(self, actions: np.ndarray) -> None:
        self.actions = actions

    def receive(self) -> Outcome:
        return self.step(self.actions)

    def close(self) -> None:
        """Let go of anything that runs in the background."""
