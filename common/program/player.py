"""A trained agent, reduced to what it takes to play."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from common.memory import History

if TYPE_CHECKING:  # Gymnasium is slow to import, and `dqn --help` needs none of it
    from common.envs.task import Task

# Adds to a frame the action that the agent chose just before it. It also takes a batch of each.
type Mark = Callable[[np.ndarray, Any], np.ndarray]


def unmarked(frame: np.ndarray, _: Any) -> np.ndarray:
    return frame


@dataclass
class Player:
    """Takes the environment's own observations, one for each agent step, and acts greedily."""

    task: Task
    evaluate: Callable[[np.ndarray], np.ndarray]  # (batch, frames, ...) to (batch, actions)
    preprocess: Callable[[Any], np.ndarray] = np.array
    frames: int = 1
    features: Callable[[np.ndarray], np.ndarray] | None = None  # the last hidden layer
    mark: Mark = unmarked

    def __post_init__(self) -> None:
        self.frame_skip, self.max_pool = self.task.frame_skip, self.task.max_pool
        self.reset()

    def reset(self) -> None:
        """Forget the last game."""
        self.history = History(self.frames)
        self.q_values, self.chosen = np.empty(0), 0

    def see(self, observation: Any) -> np.ndarray:
        """Take in the next observation, and return the state that it completes."""
        self.history.add(self.mark(self.preprocess(observation), self.chosen))
        return np.array(self.history.frames)

    def act(self, observation: Any) -> Any:
        return self.choose(self.evaluate(self.see(self.task.checked(observation))[np.newaxis])[0])

    def choose(self, q_values: np.ndarray) -> Any:
        """The greedy action, as the environment knows it."""
        self.q_values, self.chosen = q_values, int(q_values.argmax())
        return self.task.actions[self.chosen] if self.task.actions else self.chosen
