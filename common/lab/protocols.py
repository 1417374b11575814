"""The rules under which agents are scored, and whole games played by them."""

import csv
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from common.atari import Atari, find_game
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


def protocol_for(agent: Player, name: str | None = None) -> Protocol:
    if agent.game != MOUNTAIN_CAR:
        return STICKY if name == STICKY.name else NATURE
    if name:
        raise UsageError(f"--protocol {name} is for Atari games; leave it out for MountainCar")
    return GREEDY


def nature_scores() -> dict[str, dict[str, float]]:
    """Random, human and DQN scores by game: Mnih et al. (2015), Extended Data Table 2."""
    lines = Path(__file__).with_name("nature_scores.csv").read_text().splitlines()
    return {
        find_game(row["game"]): {who: float(row[who]) for who in ("random", "human", "dqn")}
        for row in csv.DictReader(lines)
    }


def yardsticks(game: str) -> dict[str, float]:
    if game == MOUNTAIN_CAR:
        return {"random": -200.0, "solved": -110.0, "optimum": -97.1}
    return nature_scores().get(game, {})


class Moment(NamedTuple):
    """One step of a game: what the agent saw, and the points that its action then won."""

    observation: np.ndarray
    reward: float


class Arena:
    """Plays the agent's game. A game depends on its seed alone, and always ends."""

    def __init__(self, agent: Player, protocol: Protocol) -> None:
        self.agent, self.protocol = agent, protocol
        self.env: Any = None

    def play(self, seed: int) -> Iterator[Moment]:
        self.agent.reset()
        return self._drive(seed) if self.agent.game == MOUNTAIN_CAR else self._atari(seed)

    def score(self, seed: int) -> float:
        return sum(moment.reward for moment in self.play(seed))

    def picture(self, moment: Moment) -> np.ndarray:
        return self.env.render() if self.agent.game == MOUNTAIN_CAR else moment.observation

    def _drive(self, seed: int) -> Iterator[Moment]:
        self.env = self.env or gym.make("MountainCar-v0", render_mode="rgb_array")
        observation, done = self.env.reset(seed=seed)[0], False
        while not done:
            seen = observation
            observation, reward, arrived, out_of_time, _ = self.env.step(self.agent.act(seen))
            done = arrived or out_of_time
            yield Moment(seen, reward)

    def _atari(self, seed: int) -> Iterator[Moment]:
        agent, rules, rng = self.agent, self.protocol, np.random.RandomState(seed)
        self.env = env = Atari(
            agent.game,
            rng,
            agent.frame_skip,
            agent.max_pool,
            rules.sticky,
            rules.noops,
            rules.frame_limit,
        )
        screen = env.reset()
        while not env.over:
            seen, action = screen, agent.act(screen)
            if rng.random_sample() < rules.epsilon:
                action = rng.randint(len(env.buttons))
            screen, reward = env.step(action)
            yield Moment(seen, reward)
