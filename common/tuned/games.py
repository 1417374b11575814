"""What the training loop asks of an environment: several games that step together."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from common.program.state import Resumable, State
from common.program.worker import Worker


class Outcome(NamedTuple):
    """One step of every game. The step after a game's end only starts the next game."""

    frames: np.ndarray
    rewards: np.ndarray  # to learn from
    terminals: np.ndarray  # nothing that follows counts; never set by a time limit
    firsts: np.ndarray  # this frame opens a new game
    finished: list[tuple[float, int]]  # the raw score and the steps of each game that ended


class Games(Resumable):
    """A step comes in two halves, so that games in another process play while the agent learns."""

    def step(self, actions: np.ndarray) -> Outcome:
        raise NotImplementedError

    def render(self) -> np.ndarray:
        """The first game's screen."""
        raise NotImplementedError

    def send(self, actions: np.ndarray) -> None:
        self.actions = actions

    def receive(self) -> Outcome:
        return self.step(self.actions)

    def close(self) -> None:
        """Let go of anything that runs in the background."""


class InWorker(Worker, Games):
    """Games in another process. The emulator holds Python's lock, so a thread would not help."""

    def __init__(self, make_games: Callable[[], Games]) -> None:
        # After Ctrl-C we still need the worker, to save its games.
        super().__init__(make_games, "the emulator's process", outlives_ctrl_c=True)

    def render(self) -> np.ndarray:
        return self.call("render")

    def send(self, actions: np.ndarray) -> None:
        self.request("step", actions)

    def get_state(self) -> State:
        return self.call("get_state")

    def set_state(self, state: State) -> None:
        self.call("set_state", state)
