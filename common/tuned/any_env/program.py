"""Joins an environment, the recipe and the one tuned learner into a program."""

import math
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from common.envs.gymnasium_env import Checked, Source, actions_of, make, refuse_old_gym
from common.envs.task import Env, Protocol, Task
from common.events import Events, Tally, Update
from common.graph import tf
from common.program.main import Weights
from common.program.player import Player
from common.tuned import loop, targets
from common.tuned.any_env import recipe
from common.tuned.any_env.games import GymGames
from common.tuned.any_env.inputs import Scales, encode, measure
from common.tuned.any_env.observations import Observations
from common.tuned.learner import Network, trained

REWARD_UNIT = "primary_network/reward_unit"
SCORING_LIMIT = 10_000  # steps in a game, where the environment has no limit
MEMORY_BYTES = 200e6  # for large observations, the replay memory holds fewer steps


class Agent(loop.Agent):
    settings: recipe.Settings

    def longest_holds(self) -> np.ndarray:
        ages = self.memory.ages[(self.memory.time - 1) % self.memory.length]
        return np.where(ages > self.settings.long_episode, loop.LONG_HOLD, super().longest_holds())

    def epsilon_greedy(self, epsilon: float, longest: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        self.steps_to_hold = np.minimum(self.steps_to_hold, longest)  # once a new episode begins
        return super().epsilon_greedy(epsilon, longest)


@dataclass
class AnyEnvironment:
    """DQN for any Gymnasium environment with discrete actions."""

    env: Source
    Settings: type[Any] = recipe.Settings
    layers: Callable[[Any, tf.Tensor], tf.Tensor] = recipe.layers
    target: Callable[[Any, targets.Experiences], tf.Tensor] = targets.td_target
    loss: Callable[[Any, tf.Tensor], tf.Tensor] = targets.td_loss

    @cached_property
    def example(self) -> Env:
        env = make(self.env)
        actions_of(env.action_space)
        refuse_old_gym(env)
        return env

    @cached_property
    def observations(self) -> Observations:
        return Observations(self.example.observation_space)

    @cached_property
    def own_limit(self) -> int | None:
        try:
            return self.example.get_wrapper_attr("_max_episode_steps")
        except AttributeError:
            return None

    def new_env(self, limit: int, drawn: bool = False) -> Checked:
        return Checked(make(self.env, drawn), limit)

    def network(self, settings: Any, scales: Scales) -> Network:
        seen = self.observations
        return Network(
            lambda s: self.layers(settings, encode(seen, scales, s)),
            (seen.size,),
            seen.dtype,
            len(actions_of(self.example.action_space)),
            seen.frame,
            target=self.target,
            loss=self.loss,
        )

    def fitted(self, settings: Any) -> Any:
        most = int(MEMORY_BYTES / self.frame_bytes)
        return replace(settings, memory_size=min(settings.memory_size, max(most, 100)))

    @property
    def frame_bytes(self) -> int:
        return self.observations.size * np.dtype(self.observations.dtype).itemsize

    def build(self, settings: Any) -> loop.Agent:
        new_env = partial(self.new_env, self.own_limit or settings.time_limit)
        games = GymGames(new_env, settings.envs, self.observations, settings.seed)
        scales = measure(games, np.random.RandomState([settings.seed, 1]))
        games.reward_unit = scales.reward_unit
        settings = recipe.adapted(settings, bool(self.observations.n_categories), scales.sparse)
        return Agent(games, self.network(settings, scales), self.fitted(settings))

    def train(self, agent: loop.Agent, settings: Any, start: Tally) -> Events:
        """The learner sees rewards in its own unit. We report Q in the environment's."""
        assert isinstance(agent.games, GymGames)
        games, sess = agent.games, agent.model
        unit = games.reward_unit
        with closing(loop.train(agent, agent.settings, start)) as events:
            for event in events:
                if unit != games.reward_unit:
                    unit = games.reward_unit
                    sess.set_weights(sess.get_weights() | {REWARD_UNIT: np.array(unit)})
                if isinstance(event, Update):
                    event = Update(event.loss, event.mean_q * float(unit or 1))
                yield event

    def task(self, settings: Any) -> Task:
        env, limit = self.example, self.own_limit or max(SCORING_LIMIT, settings.time_limit)
        actions, threshold = (
            actions_of(env.action_space),
            getattr(env.spec, "reward_threshold", None),
        )
        scored = partial(self.new_env, limit)
        rules = f"the best action always, {limit:,} steps at most"
        return Task(
            env.spec.id if env.spec else type(env.unwrapped).__name__,
            [f"action {action}" for action in actions],
            env.observation_space,
            [Protocol("greedy", rules, 100, scored, partial(scored, drawn=True))],
            {} if threshold is None else {"solved": threshold},
            actions=actions,
            largest_reward=math.inf,
            memory_bytes=self.fitted(settings).memory_steps() * self.frame_bytes,
        )

    def player(self, settings: Any, weights: Weights) -> Player:
        settings = recipe.adapted(settings, bool(self.observations.n_categories))
        blank = np.ones(len(self.observations.quantities))  # the weights have the true scales
        network = self.network(settings, Scales(blank, blank, 1))
        player = trained(network, settings, weights, self.task(settings))
        unit = weights[REWARD_UNIT]
        return replace(player, evaluate=lambda states: player.evaluate(states) * unit)
