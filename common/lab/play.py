"""Whole games, played by a trained agent under a protocol."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from statistics import fmean
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from PIL import Image, ImageOps

from common import car
from common.atari import FRAMES_A_SECOND, Atari
from common.lab.protocols import Protocol, protocol_for
from common.player import MOUNTAIN_CAR, Player

TOGETHER = 32  # games for which one pass of the network acts


class Moment(NamedTuple):
    """One step of a game: what the agent saw, and the points that its action then won."""

    observation: np.ndarray
    reward: float
    lost_life: bool = False


class Game:
    """One game, which its seed decides and which always ends. Iterate over it to play it."""

    observation: np.ndarray
    action_names: list[str]
    steps_a_second: float  # in real time

    def __init__(self, agent: Player) -> None:
        self.agent = replace(agent)  # the same network, with a history of its own
        self.score, self.over = 0.0, False

    def __iter__(self) -> Iterator[Moment]:
        while not self.over:
            yield self.step(self.agent.act(self.observation))

    def step(self, action: int) -> Moment:
        raise NotImplementedError

    def picture(self, moment: Moment) -> np.ndarray:
        raise NotImplementedError


class CarGame(Game):
    action_names = list(car.ACTIONS)
    steps_a_second = 30

    def __init__(self, agent: Player, seed: int) -> None:
        super().__init__(agent)
        self.env: Any = gym.make("MountainCar-v0", render_mode="rgb_array")
        self.observation, _ = self.env.reset(seed=seed)

    def step(self, action: int) -> Moment:
        seen = self.observation
        self.observation, reward, arrived, out_of_time, _ = self.env.step(action)
        self.score, self.over = self.score + reward, arrived or out_of_time
        return Moment(seen, reward)

    def picture(self, moment: Moment) -> np.ndarray:
        return self.env.render()


class AtariGame(Game):
    def __init__(self, agent: Player, seed: int, protocol: Protocol) -> None:
        super().__init__(agent)
        self.rng, self.epsilon = np.random.RandomState(seed), protocol.epsilon
        skip, rules = agent.frame_skip, (protocol.sticky, protocol.noops, protocol.frame_limit)
        self.console = Atari(agent.game, self.rng, skip, agent.max_pool, *rules)
        self.observation = self.console.reset()
        self.action_names = [button.name.lower() for button in self.console.buttons]
        frames = skip if isinstance(skip, int) else fmean(range(*skip))
        self.steps_a_second = FRAMES_A_SECOND / frames

    def step(self, action: int) -> Moment:
        if self.rng.random_sample() < self.epsilon:
            action = self.rng.randint(len(self.action_names))
        seen, lives = self.observation, self.console.ale.lives()
        self.observation, reward = self.console.step(action)
        self.score, self.over = self.score + reward, self.console.over
        return Moment(seen, reward, self.console.ale.lives() < lives)

    def picture(self, moment: Moment) -> np.ndarray:
        image = Image.fromarray(moment.observation)
        return np.asarray(ImageOps.scale(image, 2, Image.Resampling.NEAREST))


def new_game(agent: Player, seed: int = 0, protocol: str | None = None) -> Game:
    rules = protocol_for(agent.game, protocol)
    return CarGame(agent, seed) if agent.game == MOUNTAIN_CAR else AtariGame(agent, seed, rules)


def play_out(games: Iterable[Game]) -> Iterator[Game]:
    """Play one agent's games side by side, and give each back, in order, once it is over."""
    waiting = iter(games)
    while batch := list(islice(waiting, TOGETHER)):
        for wanted in batch:
            while not wanted.over:
                playing = [game for game in batch if not game.over]
                states = np.array([game.agent.see(game.observation) for game in playing])
                actions = wanted.agent.evaluate(states).argmax(axis=1)
                for game, action in zip(playing, actions.tolist(), strict=True):
                    game.step(action)
            yield wanted
