"""A third problem in one file: walk to the right end of a corridor."""

import gymnasium as gym
import numpy as np
from pydantic.dataclasses import dataclass

from common.envs.task import Protocol, Task
from common.events import Episode, SavePoint, Step
from common.lab.report.figures import Exhibit, new_figure
from common.program.player import Player
from common.program.settings import EpisodeSettings
from tabular.lab.table import Table

LENGTH = 6


class Corridor(gym.Env):
    observation_space, action_space = gym.spaces.Discrete(LENGTH), gym.spaces.Discrete(2)

    def reset(self, seed=None, options=None):
        self.place = 0
        return self.place, {}

    def step(self, action):
        self.place = max(0, self.place + 2 * action - 1)
        return self.place, -1.0, self.place == LENGTH - 1, False, {}

    def render(self):
        picture = np.zeros((200, 40 * LENGTH, 3), np.uint8)
        picture[80:120, 40 * self.place : 40 * self.place + 40] = 255
        return picture


@dataclass(frozen=True)
class Settings(EpisodeSettings):
    pass


def build(settings):
    return Table((LENGTH, 2), settings.seed, settings.device)


def train(table, settings, start):
    env, q = Corridor(), table.q_table
    for _ in settings.episodes_from(start.episodes):
        (s, _), steps, done = env.reset(), 0, False
        while not done:
            yield Step(env.render, 0.3)
            a = table.rng.randint(2) if table.rng.rand() < 0.3 else q[s].argmax()
            s_, reward, done, _, _ = env.step(a)
            q[s, a], s, steps = reward + q[s_].max(), s_, steps + 1
        yield Episode(-steps, steps, "")
        yield SavePoint()


def pictures(run, agent):
    figure, axes = new_figure()
    axes.plot(agent.evaluate(np.arange(LENGTH)[:, None]))
    yield Exhibit("Values along the corridor", "", figure)


def task(settings):
    greedy = Protocol("greedy", "20 steps", 3, lambda: gym.wrappers.TimeLimit(Corridor(), 20))
    return Task(
        "corridor",
        ["left", "right"],
        Corridor.observation_space,
        [greedy],
        {"random": -17},
        pictures=pictures,
    )


def player(settings, weights):
    return Player(task(settings), lambda states: weights["q_table"][states[:, 0]])
