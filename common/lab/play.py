"""Whole games, played by a trained agent under a protocol."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from common.program.player import Player

TOGETHER = 32  # games for which one pass of the network acts


class Moment(NamedTuple):
    """One step of a game: what the agent saw, and the points that its action then won."""

    observation: Any
    reward: float
    lost_life: bool


class Game:
    """One game, which its seed decides and which always ends. Iterate over it to play it."""

    def __init__(self, agent: Player, env: Any, seed: int) -> None:
        self.agent = replace(agent)  # the same network, with a history of its own
        self.env, self.steps_a_second = env, env.metadata.get("render_fps") or 30
        self.observation, _ = env.reset(seed=seed)
        self.score, self.over = 0.0, False

    def __iter__(self) -> Iterator[Moment]:
        while not self.over:
            yield self.step(self.agent.act(self.observation))

    def step(self, action: Any) -> Moment:
        seen = self.observation
        self.observation, reward, terminated, truncated, info = self.env.step(action)
        self.score, self.over = self.score + float(reward), terminated or truncated
        return Moment(seen, reward, info.get("lost_life", False))


class NotedGame(Game):
    """Keeps the task's note of each step, so that a report need play a game only once."""

    def __init__(self, agent: Player, seed: int) -> None:
        super().__init__(agent, agent.task.protocol().make_env(), seed)
        self.seed = seed
        self.notes: list[Any] = []
        self.signals: list[tuple[float, bool]] = []  # as in training: reward, and terminal

    def step(self, action: Any) -> Moment:
        self.notes.append(self.agent.task.take_note(self))
        moment = super().step(action)
        self.signals.append(self.agent.task.learning_signal(moment.reward, moment.lost_life))
        return moment


def new_game(agent: Player, seed: int = 0, protocol: str | None = None, drawn: bool = True) -> Game:
    rules = agent.task.protocol(protocol)
    return Game(agent, ((drawn and rules.make_drawn_env) or rules.make_env)(), seed)


def play_out[G: Game](games: Iterable[G]) -> Iterator[G]:
    """Play one agent's games side by side, and give each back, in order, once it is over."""
    waiting = iter(games)
    while batch := list(islice(waiting, TOGETHER)):
        for wanted in batch:
            while not wanted.over:
                playing = [game for game in batch if not game.over]
                states = np.array([game.agent.see(game.observation) for game in playing])
                for game, q_values in zip(playing, wanted.agent.evaluate(states), strict=True):
                    game.step(game.agent.choose(q_values))
            yield wanted
