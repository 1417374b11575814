"""Experience replay with n-step returns."""

from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from common.memory import FrameRing
from common.tuned.games import Outcome
from common.tuned.settings import TunedSettings


class NStepBatch(NamedTuple):
    """The target for Q(s, action) is `returns + discounts * max Q_target(later_s, .)`."""

    s: np.ndarray
    actions: np.ndarray
    returns: np.ndarray
    discounts: np.ndarray
    later_s: np.ndarray


class Replay(FrameRing):
    remembered = (*FrameRing.remembered, "explored")

    def __init__(self, settings: TunedSettings, shape: tuple[int, ...], dtype: DTypeLike) -> None:
        super().__init__(settings.memory_length, settings.envs, settings.frames, shape, dtype)
        self.n_step, self.gamma = settings.n_step, settings.gamma
        self.explored = np.zeros_like(self.terminals)

    def add(self, actions: np.ndarray, explored: np.ndarray, outcome: Outcome) -> None:
        self.explored[self.time % self.length] = explored
        self.append(outcome.frames, actions, outcome.rewards, outcome.terminals, outcome.firsts)

    def sample(self, rng: np.random.RandomState, size: int) -> NStepBatch:
        return self.batch_at(*self.draw(rng, size, ahead=self.n_step))

    def batch_at(self, times: np.ndarray, games: np.ndarray) -> NStepBatch:
        k = np.arange(self.n_step)
        steps = (times[:, None] + 1 + k) % self.length, games[:, None]
        terminals = self.terminals[steps]

        # A return ends with its episode. It also stops short of an exploring action, since Q is
        # the value of acting greedily from the second step on.
        cut = (self.ages[steps] == 0) | self.explored[steps]
        cut[:, 0] = False
        cut[:, 1:] |= terminals[:, :-1]
        counted = ~np.logical_or.accumulate(cut, axis=1)
        n = counted.sum(axis=1)

        # r_1 + gamma r_2 + ... + gamma^(n-1) r_n
        returns = (self.rewards[steps] * counted) @ self.gamma**k
        discounts = self.gamma**n * ~(terminals & counted).any(axis=1)
        s, later_s = self.states(times, games), self.states(times + n, games)
        return NStepBatch(s, self.actions[steps][:, 0], returns, discounts, later_s)
