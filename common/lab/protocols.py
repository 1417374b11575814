"""The rules under which agents are scored, and whole games played by them."""

from collections.abc import Iterator
from statistics import fmean
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from PIL import Image, ImageOps

from common import car
from common.atari import FRAMES_A_SECOND, Atari
from common.errors import UsageError
from common.player import MOUNTAIN_CAR, Player


class Protocol(NamedTuple):
    name: str
    rules: str
    games: int = 30
    epsilon: float = 0.0
    sticky: float = 0.0
    noops: int = 0
    frame_limit: int = 0


NATURE = Protocol(
    "nature",
    "up to 30 no-ops, epsilon 0.05, 18,000 frames at most, no sticky actions",
    epsilon=0.05,
    noops=30,
    frame_limit=18_000,
)
STICKY = Protocol(
    "sticky",
    "sticky actions 0.25, epsilon 0.001, 108,000 frames at most",
    epsilon=0.001,
    sticky=0.25,
    frame_limit=108_000,
)
GREEDY = Protocol(MOUNTAIN_CAR, "greedy, MountainCar-v0, 200 steps at most", games=100)


class Moment(NamedTuple):
    """One step of a game: what the agent saw, and the points that its action then won."""

    observation: np.ndarray
    reward: float
    lost_life: bool = False


class Arena:
    """Plays the agent's game. A game depends on its seed alone, and always ends."""

    steps_a_second: float  # in real time

    def __init__(self, agent: Player, protocol: Protocol) -> None:
        self.agent, self.protocol = agent, protocol
        self.score = 0.0  # of the game in play

    def play(self, seed: int) -> Iterator[Moment]:
        self.agent.reset()
        self.score = 0.0
        for moment in self.moments(seed):
            self.score += moment.reward
            yield moment

    def final_score(self, seed: int) -> float:
        return float(sum(moment.reward for moment in self.play(seed)))

    def moments(self, seed: int) -> Iterator[Moment]:
        raise NotImplementedError

    def picture(self, moment: Moment) -> np.ndarray:
        raise NotImplementedError

    def action_names(self) -> list[str]:
        raise NotImplementedError


class MountainCarArena(Arena):
    steps_a_second = 30

    def moments(self, seed: int) -> Iterator[Moment]:
        self.env: Any = gym.make("MountainCar-v0", render_mode="rgb_array")
        observation, done = self.env.reset(seed=seed)[0], False
        while not done:
            seen = observation
            observation, reward, arrived, out_of_time, _ = self.env.step(self.agent.act(seen))
            done = arrived or out_of_time
            yield Moment(seen, float(reward))

    def picture(self, moment: Moment) -> np.ndarray:
        return self.env.render()

    def action_names(self) -> list[str]:
        return list(car.ACTIONS)


class AtariArena(Arena):
    def __init__(self, agent: Player, protocol: Protocol) -> None:
        super().__init__(agent, protocol)
        skip = agent.frame_skip
        frames = skip if isinstance(skip, int) else fmean(range(*skip))
        self.steps_a_second = FRAMES_A_SECOND / frames

    def moments(self, seed: int) -> Iterator[Moment]:
        agent, rng = self.agent, np.random.RandomState(seed)
        rules = self.protocol.sticky, self.protocol.noops, self.protocol.frame_limit
        self.env = env = Atari(agent.game, rng, agent.frame_skip, agent.max_pool, *rules)
        screen = env.reset()
        while not env.over:
            seen, action = screen, agent.act(screen)
            if rng.random_sample() < self.protocol.epsilon:
                action = rng.randint(len(env.buttons))
            lives = env.ale.lives()
            screen, reward = env.step(action)
            yield Moment(seen, reward, env.ale.lives() < lives)

    def picture(self, moment: Moment) -> np.ndarray:
        image = Image.fromarray(moment.observation)
        return np.asarray(ImageOps.scale(image, 2, Image.Resampling.NEAREST))

    def action_names(self) -> list[str]:
        return [button.name.lower() for button in self.env.buttons]


def arena_for(agent: Player, protocol: str | None = None) -> Arena:
    if agent.game != MOUNTAIN_CAR:
        return AtariArena(agent, {"nature": NATURE, "sticky": STICKY}[protocol or "nature"])
    if protocol:
        raise UsageError(f"--protocol {protocol} is for Atari games; leave it out for MountainCar")
    return MountainCarArena(agent, GREEDY)
