"""Frames into states: a replay memory that stores each frame once, and the game in play."""

from collections import deque
from typing import Any, NamedTuple

import numpy as np

from common.preprocessing import as_bytes, as_floats
from common.program.state import Resumable, State

BLOCK_BYTES = 64 * 2**20
type Shape = tuple[int, ...]


class Batch(NamedTuple):
    s: np.ndarray
    action: np.ndarray
    reward: np.ndarray
    s_: np.ndarray
    terminal: np.ndarray


class FrameRing(Resumable):
    """The last `length` frames of each of several games, with the step that led to each frame.

    Neighbouring states share all their frames but one, so states are not stored: they are stacked
    on demand. Time counts the frames added, and time t lives in row t % length.
    """

    remembered: tuple[str, ...] = ("time", "actions", "rewards", "terminals", "ages")

    def __init__(self, length: int, games: int, history: int, shape: Shape, dtype: type) -> None:
        self.length, self.games, self.history = length, games, history
        self.time = 0
        self.frames: np.ndarray = np.zeros((length, games, *shape), dtype)  # takes RAM as it fills
        self.actions = np.zeros((length, games), np.int16)
        self.rewards = np.zeros((length, games), np.float32)
        self.terminals = np.zeros((length, games), bool)
        self.ages = np.zeros((length, games), np.int32)  # 0 for the first frame of an episode

    def append(self, frames: Any, actions: Any, rewards: Any, terminals: Any, firsts: Any) -> None:
        """Each argument has a value for each game."""
        row = self.time % self.length
        self.frames[row], self.actions[row] = frames, actions
        self.rewards[row], self.terminals[row] = rewards, terminals
        self.ages[row] = np.where(firsts, 0, self.ages[row - 1] + 1)
        self.time += 1

    def states(self, times: np.ndarray, games: np.ndarray) -> np.ndarray:
        """(batch, history, ...), oldest first. An episode's first frame stands in for earlier."""
        ages = self.ages[times % self.length, games, None]
        back = np.minimum(np.arange(self.history)[::-1], ages)
        return self.frames[(times[:, None] - back) % self.length, games[:, None]]

    def newest_states(self) -> np.ndarray:
        return self.states(np.full(self.games, self.time - 1), np.arange(self.games))

    def draw(
        self, rng: np.random.RandomState, size: int, ahead: int = 1
    ) -> tuple[np.ndarray, np.ndarray]:
        """Random times and games: states that were acted on, with `ahead` frames stored after."""
        overwritten = self.time - self.length
        earliest = overwritten + self.history - 1 if overwritten > 0 else 0
        slots = np.empty(0, int)
        while len(slots) < size:
            drawn = rng.randint(earliest * self.games, (self.time - ahead) * self.games, size + 8)
            next_ages = self.ages.take((drawn + self.games) % self.ages.size)
            slots = np.concatenate([slots, drawn[next_ages > 0]])  # a last frame leads nowhere
        return np.divmod(slots[:size], self.games)

    # Frames leave and enter in blocks, so that a resume never holds two copies of them all.
    def _blocks(self) -> list[np.ndarray]:
        filled = self.frames[: self.time]
        return np.array_split(filled, filled.nbytes // BLOCK_BYTES + 1)

    def get_state(self) -> State:
        return super().get_state() | {f"frames{i}": b for i, b in enumerate(self._blocks())}

    def set_state(self, state: State) -> None:
        super().set_state(state)
        for i, block in enumerate(self._blocks()):
            block[...] = state.pop(f"frames{i}")


class ReplayMemory(FrameRing):
    """One game's ring as the Breakout listings see it: floats in [0, 1], with frames last."""

    def __init__(
        self, size: int, history: int, shape: Shape, batch_size: int, rng: np.random.RandomState
    ) -> None:
        super().__init__(size, 1, history, shape, np.uint8)
        self.batch_size, self.rng = batch_size, rng

    def begin(self, screen: np.ndarray) -> None:
        """Store the first frame of an episode."""
        self.append(as_bytes(screen), 0, 0, False, firsts=True)

    def add(self, screen: np.ndarray, reward: float, action: int, terminal: bool) -> None:
        """Store a step and the frame that it led to."""
        first = self.time == 0 or self.terminals[(self.time - 1) % self.length]
        self.append(as_bytes(screen), action, reward, terminal, first)

    def ends_with(self, state: np.ndarray) -> bool:
        newest = self.newest_states()[0]
        return self.time > 0 and np.array_equal(newest, as_bytes(np.moveaxis(state, -1, 0)))

    def sample(self) -> Batch:
        times, games = self.draw(self.rng, self.batch_size)
        step = (times + 1) % self.length, games
        s, s_ = frames_last(self.states(times, games)), frames_last(self.states(times + 1, games))
        return Batch(s, self.actions[step], self.rewards[step], s_, self.terminals[step])


def frames_last(states: np.ndarray) -> np.ndarray:
    """From (batch, frames, height, width) bytes to (batch, height, width, frames) floats."""
    return as_floats(np.stack(list(states.swapaxes(0, 1)), axis=-1))


class History:
    """The last few frames of the game in play. Its first frame stands in for earlier ones."""

    def __init__(self, length: int) -> None:
        self.length, self.frames = length, deque[np.ndarray](maxlen=length)

    def add(self, screen: np.ndarray) -> None:
        self.frames.extend([screen] * (1 if self.frames else self.length))

    def get(self) -> np.ndarray:
        """One state, as (height, width, frames)."""
        return np.stack(self.frames, axis=-1)
