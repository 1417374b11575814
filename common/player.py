"""A trained agent, reduced to what it takes to play."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

MOUNTAIN_CAR = "mountain_car"
FrameSkip = int | tuple[int, int]  # a pair is a half-open range to draw from, as in Gymnasium


@dataclass
class Player:
    """Takes the environment's own observations, one for each agent step, and acts greedily."""

    evaluate: Callable[[np.ndarray], np.ndarray]  # (batch, frames, ...) to (batch, actions)
    preprocess: Callable[[np.ndarray], np.ndarray] = np.array
    frames: int = 1
    game: str = MOUNTAIN_CAR
    frame_skip: FrameSkip = 1
    max_pool: bool = False
    features: Callable[[np.ndarray], np.ndarray] | None = None  # the last hidden layer

    def __post_init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        """Forget the last game."""
        self.history: deque[np.ndarray] = deque(maxlen=self.frames)
        self.q_values = np.empty(0)

    def see(self, observation: np.ndarray) -> np.ndarray:
        """Take in the next observation, and return the state that it completes."""
        frame = self.preprocess(observation)
        self.history.extend([frame] * (1 if self.history else self.frames))
        return np.array(self.history)

    def act(self, observation: np.ndarray) -> int:
        self.q_values = self.evaluate(self.see(observation)[np.newaxis])[0]
        return int(self.q_values.argmax())
