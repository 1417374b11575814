"""Prioritised experience replay (Schaul et al. 2016), with n-step returns (Watkins 1989)."""

from typing import NamedTuple

import numpy as np

from common.memory import FrameRing, Shape
from common.tuned.games import Outcome
from common.tuned.settings import TunedSettings

CANDIDATES = 16  # drawn uniformly for each place in a batch, then resampled by priority


class NStepBatch(NamedTuple):
    """The target for Q(s, action) is `returns + discounts * max Q_target(later_s, .)`."""

    s: np.ndarray
    actions: np.ndarray
    returns: np.ndarray
    discounts: np.ndarray
    later_s: np.ndarray
    importance: np.ndarray  # each experience's weight in the loss
    slots: tuple[np.ndarray, np.ndarray]  # where each is stored


class Replay(FrameRing):
    remembered = (*FrameRing.remembered, "explored", "priorities")

    def __init__(self, settings: TunedSettings, shape: Shape, dtype: type) -> None:
        super().__init__(settings.memory_length, settings.envs, settings.frames, shape, dtype)
        self.n_step, self.gamma, self.priority = settings.n_step, settings.gamma, settings.priority
        self.explored = np.zeros_like(self.terminals)
        self.priorities = np.zeros_like(self.rewards)

    def add(self, actions: np.ndarray, explored: np.ndarray, outcome: Outcome) -> None:
        self.explored[self.time % self.length] = explored
        self.priorities[self.time % self.length] = 1.0  # high, so that what is new is soon seen
        self.append(outcome.frames, actions, outcome.rewards, outcome.terminals, outcome.firsts)

    def unrewarded(self, steps: int) -> np.ndarray:
        """Which games are known to have had no reward in their last `steps` steps."""
        if not 0 < steps <= min(self.time, self.length):
            return np.zeros(self.games, bool)
        recent = self.rewards[np.arange(self.time - steps, self.time) % self.length]
        return np.count_nonzero(recent, axis=0) == 0

    def sample(self, rng: np.random.RandomState, size: int) -> NStepBatch:
        if not self.priority:
            return self.batch_at(*self.draw(rng, size, self.n_step), importance=np.ones(size))
        # Resampling a few candidates comes close to drawing from all, and needs no sum tree.
        times, games = self.draw(rng, size * CANDIDATES, self.n_step)
        priorities = self.priorities[times % self.length, games]
        line = priorities.cumsum()
        kept = line.searchsorted(rng.uniform(0, line[-1], size))
        # Importance-sampling weights, with beta = 0.5.
        importance = priorities[kept] ** -0.5
        return self.batch_at(times[kept], games[kept], importance / importance.mean())

    def reprioritise(self, batch: NStepBatch, td_errors: np.ndarray) -> None:
        self.priorities[batch.slots] = (np.abs(td_errors) + 0.01) ** self.priority

    def batch_at(self, times: np.ndarray, games: np.ndarray, importance: np.ndarray) -> NStepBatch:
        k = np.arange(self.n_step)
        steps = (times[:, None] + 1 + k) % self.length, games[:, None]
        terminals = self.terminals[steps]

        # A return ends with its episode. It also stops short of an exploring action (Watkins's
        # cut), since Q is the value of acting greedily from the second step on.
        cut = (self.ages[steps] == 0) | self.explored[steps]
        cut[:, 0] = False
        cut[:, 1:] |= terminals[:, :-1]
        counted = ~np.logical_or.accumulate(cut, axis=1)
        n = counted.sum(axis=1)

        # r_1 + gamma r_2 + ... + gamma^(n-1) r_n
        returns = (self.rewards[steps] * counted) @ self.gamma**k
        discounts = self.gamma**n * ~(terminals & counted).any(axis=1)
        s, later_s = self.states(times, games), self.states(times + n, games)
        actions, slots = self.actions[steps][:, 0], (times % self.length, games)
        return NStepBatch(s, actions, returns, discounts, later_s, importance, slots)
