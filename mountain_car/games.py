"""Many games of MountainCar-v0, with its own reward and its 200-step limit."""

import numpy as np
from gymnasium.envs.classic_control import MountainCarEnv

from common.car import STEP_LIMIT, drive
from common.tuned.games import Games, Outcome


class Cars(Games):
    remembered = ("rng", "states", "lengths", "over")

    def __init__(self, envs: int, seed: int) -> None:
        self.rng = np.random.RandomState([seed, 0])
        self.states = np.zeros((envs, 2))
        self.lengths = np.zeros(envs, int)
        self.over = np.ones(envs, bool)
        self.painter = MountainCarEnv(render_mode="rgb_array")

    def step(self, actions: np.ndarray) -> Outcome:
        firsts = self.over
        self.states, arrived = drive(self.states, actions)
        self.lengths += 1
        for i in np.flatnonzero(firsts):
            self.states[i] = self.rng.uniform(-0.6, -0.4), 0.0
            self.lengths[i], arrived[i] = 0, False
        self.over = arrived | (self.lengths == STEP_LIMIT)
        finished = [(-float(steps), steps) for steps in self.lengths[self.over].tolist()]
        return Outcome(self.states, np.where(firsts, 0.0, -1.0), arrived, firsts, finished)

    def render(self) -> np.ndarray:
        self.painter.state = self.states[0]
        return self.painter.render()
