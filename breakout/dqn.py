"""The article's DQN on Breakout: the MountainCar class with a 52-million-parameter network.

Deep Q-Learning article, "用DQN来玩Atari Breakout". As there, only what differs is shown.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from pydantic.dataclasses import dataclass

import mountain_car.dqn
from breakout.lab.task import atari
from common.envs.old_gym import V0_FRAME_SKIP, episode_seed, old_atari
from common.envs.task import Task
from common.events import Events, SavePoint, Step, Tally
from common.graph import CORES, tf
from common.memory import Batch, History, ReplayMemory
from common.preprocessing import preprocessing_image
from common.program.main import Weights, main
from common.program.player import Player
from common.program.settings import Count, Few, Fraction, MemorySize, Positive, Rate
from mountain_car.dqn import COUNTERS, arguments, finished, xavier_variable


@dataclass(frozen=True)
class Settings(mountain_car.dqn.Settings):
    episodes: Positive = 100_000
    learning_rate: Rate = 0.0001
    parameter_changing_pointer: Positive = 100
    memory_size: MemorySize = 50_000
    learn_start: Count = 1999
    fit_every: Positive = 500
    epsilon_incrementer: Fraction = 0.9 / 500_000
    """What each fit adds to epsilon. With --fit-every, it fixes erratum 19."""
    threads: Few = CORES
    """TensorFlow's threads. A run repeats exactly only with the same number."""

    def warning(self) -> str:
        if self.fit_every < Settings.fit_every:
            return ""
        return "As printed, this listing hardly trains (erratum 19); breakout.tuned does."


class DQN(mountain_car.dqn.DQN):
    batch_size = 32
    remembered = ("sess", "rng", "memory", *COUNTERS)
    memory: ReplayMemory  # type: ignore[assignment]

    def __init__(
        self, *args: Any, epsilon_incrementer: float, threads: int = CORES, **kwargs: Any
    ) -> None:
        self.epsilon_incrementer, self.threads = epsilon_incrementer, threads
        super().__init__(*args, **kwargs)

    def q_network(self, s: tf.Tensor, c: list[str]) -> tf.Tensor:
        with tf.variable_scope("convlayer1"):
            l1 = self.add_layer(s, [5, 5, 4, 32], [32], "convL1", tf.nn.relu, c, isconv=True)

        with tf.variable_scope("convlayer2"):
            l2 = self.add_layer(l1, [5, 5, 32, 64], [64], "convL2", tf.nn.relu, c, isconv=True)

        # Nothing has shrunk the 80 x 80 maps, so this layer has 52 million weights (erratum 23).
        l2 = tf.reshape(l2, [-1, 80 * 80 * 64])
        with tf.variable_scope("FClayer1"):
            l3 = self.add_layer(l2, [80 * 80 * 64, 128], [128], "fclayer1", tf.nn.relu, c)

        with tf.variable_scope("FClayer2"):
            return self.add_layer(l3, [128, self.n_actions], [self.n_actions], "fclayer2", None, c)

    def add_layer(
        self,
        inputs: tf.Tensor,
        w_shape: list[int],
        b_shape: list[int],
        layer: str,
        activation_fn: Callable[[tf.Tensor], tf.Tensor] | None = None,
        c: list[str] | None = None,
        isconv: bool = False,
    ) -> tf.Tensor:
        w = xavier_variable("w" + layer, w_shape, c)
        b = xavier_variable("b" + layer, b_shape, c)
        eps = tf.constant(0.000001, shape=b.shape)
        product = tf.nn.conv2d(inputs, w, 1, "SAME") if isconv else tf.matmul(inputs, w)
        outputs = product + b + eps
        return activation_fn(outputs) if activation_fn else outputs

    # The listing's float64 states take 10 GB (erratum 23). The ring keeps bytes, once each.
    def build_memory(self) -> None:
        self.memory = ReplayMemory(self.experience_limit, 4, (80, 80), self.batch_size, self.rng)

    def store_experience(
        self, obs: np.ndarray, a: int, r: float, obs_: np.ndarray, terminate: bool = False
    ) -> None:
        if not self.memory.ends_with(obs):  # a new episode, whose first state is one frame x 4
            self.memory.begin(obs[..., -1])
        self.memory.add(obs_[..., -1], r, a, terminate)
        self.experience_counter += 1

    def sample(self) -> Batch:
        return self.memory.sample()


def build(settings: Settings) -> DQN:
    return DQN(
        **arguments(settings),
        n_features=[80, 80, 4],
        n_actions=4,
        epsilon_incrementer=settings.epsilon_incrementer,
        threads=settings.threads,
    )


def train(dqn: DQN, settings: Settings, start: Tally) -> Events:
    env = old_atari("Breakout-v0")
    total_steps = start.total_steps - start.episodes  # it misses each last step (erratum 13)

    for episode in settings.episodes_from(start.episodes):
        steps = 0
        screen, _ = env.reset(seed=episode_seed(settings.seed, episode))
        s_rec = History(4)
        s_rec.add(preprocessing_image(screen))  # the first state is one frame, four times
        s = s_rec.get()
        episode_reward = 0.0
        while True:
            yield Step(env.render, dqn.epsilon, random_share=1 - dqn.epsilon)
            action = dqn.epsilon_greedy(s)
            screen, reward, terminate, _, _ = env.step(action)
            obs_ = preprocessing_image(screen)

            s_rec.add(obs_)  # out with the oldest frame, in with the new
            s_ = s_rec.get()
            dqn.store_experience(s, action, float(reward), s_, terminate)
            # One fit in 500 steps, and epsilon rises only with a fit (erratum 19).
            if total_steps > settings.learn_start and total_steps % settings.fit_every == 0:
                yield dqn.fit()
            episode_reward += float(reward)
            if terminate:
                break
            s = s_
            total_steps += 1
            steps += 1
        yield finished(episode, episode_reward, dqn.epsilon, steps)
        yield SavePoint()


# The listing ends here. The rest lets the `dqn` command score and show the agent.


def task(settings: Settings) -> Task:
    stored = min(settings.memory_size, settings.budget)
    learning = {"gamma": settings.gamma, "largest_reward": 7, "memory_bytes": stored * 80 * 80}
    return atari("breakout", V0_FRAME_SKIP, False, **learning)


def player(settings: Settings, weights: Weights) -> Player:
    dqn = build(replace(settings, memory_size=100))
    dqn.sess.set_weights(weights)
    return Player(
        task(settings), lambda s: dqn.q_values(np.moveaxis(s, 1, -1)), preprocessing_image, frames=4
    )


if __name__ == "__main__":
    main(__name__)
